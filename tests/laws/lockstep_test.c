// A tick that is taken substep by substep gives the same bits as one that is not.
#include "tests/laws/puppet.h"

TestSuite(lockstep, .timeout = 120);

enum { HEAP = 1100, LONERS = 700, DICE = 6, BODIES = 1 + HEAP + DICE + LONERS };

// One island that the threads share, and several groups of small ones.
static rig open_yard(uint32_t threads) {
    world_config config = world_config_defaults();
    config.max_bodies = 2048;
    config.threads = threads;
    config.laws = puppet_laws;
    rig r = rig_open_with(config);
    rig_add_floor(&r);
    for (int i = 0; i < HEAP; i++) {
        const int layer = i / 121, row = i / 11 % 11;
        rig_add(&r, dynamic_at(CUBE, i % 11 * 1.01 + layer % 2 * 0.5, 0.5 + layer,
                               row * 1.01 + layer % 2 * 0.5));
    }
    for (int i = 0; i < DICE; i++) {
        physd_body_def die = dynamic_at(BOX(0.016f, 0.016f, 0.016f), 20, 0.02 * (i + 1), 0);
        die.restitution = 0.5f;
        die.mass = 1000; // or a poke would spin it beyond the cap
        rig_add(&r, die);
    }
    for (int i = 0; i < LONERS; i++) {
        const int row = i / 27;
        rig_add(&r, dynamic_at(BOX(1, 0.5f, 0.7f), -2.0 - 1.5 * (i % 27), 0.25, 1.5 * row));
    }
    rig_join(&r, joint_between(PHYSD_JOINT_HINGE, BODIES - 1, BODIES - 2, (point){-38, 0.3, 37.5},
                               (vec3){0, 0, 1}));
    return r;
}

static void expect_same_bodies(const rig *a, const rig *b) {
    for (uint32_t slot = 0; slot < BODIES; slot++) {
        const motion_row of_a = rig_body(a, slot), of_b = rig_body(b, slot);
        if (memcmp((const char *)&of_a, (const char *)&of_b, sizeof of_a) != 0)
            cr_assert_fail("body %u differs", slot);
    }
}

Test(lockstep, a_law_that_pushes_nothing_changes_nothing) {
    rig plain = open_yard(1), lawful = open_yard(2);
    rig_puppet(&lawful, (puppet){0});
    for (int i = 0; i < 2; i++) {
        rig *r = i ? &lawful : &plain;
        rig_impulse(r, 500, (vec3){30, 0, 10});
        rig_step(r, 12);
    }
    expect_same_bodies(&plain, &lawful);
    rig_line(&lawful, "{'op': 'remove_law', 'law': 0}");
    cr_expect_eq(rig_hash(&plain), rig_hash(&lawful));
    rig_close(&plain);
    rig_close(&lawful);
}

static physd_law_result poke_about(puppet *self, physd_substep *step) {
    (void)self;
    dice d = {step->tick * 4 + step->index};
    for (int i = 0; i < 3 && step->tick > 40; i++) {
        const uint32_t slot = roll_below(&d, BODIES);
        physd_add_force(step, slot, physd_fix3_of(PHYSD_FIX(90), PHYSD_FIX(300), 0));
        physd_add_torque(step, slot, physd_fix3_of(0, PHYSD_FIX(20), 0));
    }
    return PHYSD_LAW_OK;
}

Test(lockstep, islands_that_wake_in_mid_tick_do_so_alike_on_any_threads) {
    rig one = open_yard(1), three = open_yard(3);
    for (int i = 0; i < 2; i++) {
        rig *r = i ? &three : &one;
        rig_puppet(r, (puppet){.act = poke_about});
        rig_step(r, 40);
        cr_assert_lt(world_summarize(r->world).awake, HEAP + LONERS / 2);
        rig_step(r, 10);
        cr_assert_gt(world_summarize(r->world).awake, HEAP);
    }
    cr_expect_eq(rig_hash(&one), rig_hash(&three));
    rig_close(&one);
    rig_close(&three);
}

static physd_law_result push_along_x(puppet *self, physd_substep *step) {
    physd_add_force(step, self->number, self->vector);
    return PHYSD_LAW_OK;
}

// At 20 Hz the crate's island takes three steps for each substep. Friction holds up to 4.9 N.
Test(lockstep, a_steady_force_is_steady_in_a_subdivided_island) {
    for (int force = 4; force <= 6; force += 2) {
        world_config config = world_config_defaults();
        config.max_bodies = 16;
        config.rate_hz = 20;
        config.laws = puppet_laws;
        rig r = rig_open_with(config);
        rig_add_floor(&r);
        const uint32_t crate = rig_add(&r, dynamic_at(BOX(1, 0.5f, 1), 0, 0.25, 0));
        rig_puppet(&r, (puppet){push_along_x, .number = crate, .vector.x = PHYSD_FIX(force)});
        rig_step(&r, 40);
        const double way = fmax(force - 0.5 * GRAVITY, 0) * 2 * 2 / 2;
        expect_near(rig_body(&r, crate).position.x, way, 0.01 * way + 0.001);
        rig_close(&r);
    }
}
