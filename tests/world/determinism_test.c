// The same orders give the same bits.
#include "proto/base/float_mode.h"
#include "proto/base/isa.h"
#include "server/base/math/lanes.h"
#include "tests/world/crowd.h"

#include <fenv.h>
#include <string.h>

TestSuite(determinism, .timeout = 240);

typedef struct outcome {
    uint64_t hash, events;
} outcome;

static outcome finish(rig *r) {
    outcome result = {rig_hash(r), 0};
    cr_expect_gt(r->event_count, 50);
    for (const physd_event *e = r->events; e < r->events + r->event_count; e++)
        result.events = ((result.events * 31 + e->tick) * 31 + e->a.slot) * 31 +
                        (uint64_t)e->b.slot * 8 + e->kind;
    rig_close(r);
    return result;
}

static outcome run(crowd_plan plan, uint32_t ticks, uint32_t threads, const char *simd) {
    world_config config = world_config_defaults();
    config.threads = threads;
    config.simd = simd;
    rig r = rig_open_with(config);
    crowd_add(&r, plan);
    rig_step(&r, ticks);
    return finish(&r);
}

static void expect_same(outcome one, outcome other) {
    cr_expect_eq(one.hash, other.hash);
    cr_expect_eq(one.events, other.events);
}

// The first crowd is many groups. The second is one island, whose colours the threads share.
Test(determinism, threads_and_instruction_sets_change_nothing) {
    const crowd_plan plans[] = {{900, 30, 1, 0}, {900, 5, 2, 0}};
    const char *best = isa_name();
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t ticks = i == 0 ? 90 : 25;
        const outcome alone = run(plans[i], ticks, 1, best);
        expect_same(run(plans[i], ticks, 2, NULL), alone);
        expect_same(run(plans[i], ticks, 4, NULL), alone);
        expect_same(run(plans[i], ticks, 1, "generic"), alone);
    }
}

Test(determinism, the_order_of_adding_changes_nothing_and_the_scene_does) {
    const outcome forward = run((crowd_plan){50, 2, 3, 0}, 200, 1, NULL);
    for (uint64_t shuffle = 1; shuffle < 4; shuffle++)
        expect_same(run((crowd_plan){50, 2, 3, shuffle}, 200, 1, NULL), forward);
    cr_expect_neq(run((crowd_plan){50, 2, 4, 0}, 200, 1, NULL).hash, forward.hash);
}

Test(determinism, questions_and_the_callers_rounding_mode_change_nothing) {
    const crowd_plan plan = {50, 2, 5, 0};
    rig r = rig_open();
    crowd_add(&r, plan);
    fesetround(FE_UPWARD);
    const float_mode callers = float_mode_get();
    for (uint32_t tick = 0; tick < 100; tick++) {
        rig_ray(&r, (point){0, 20, 0}, (vec3){0, -1, 0}, 100);
        rig_hash(&r);
        rig_step(&r, 1);
    }
    cr_expect_eq(float_mode_get(), callers);
    fesetround(FE_TONEAREST);
    expect_same(finish(&r), run(plan, 100, 1, NULL));
}

static void expect_same_body(const rig *one, const rig *other, uint32_t slot) {
    const motion_row a = rig_body(one, slot), b = rig_body(other, slot);
    cr_expect_arr_eq(&a, &b, sizeof a, "body %u differs", slot);
}

// The strangers land in the same bundles, and need other code of the kernels.
Test(determinism, an_island_owes_nothing_to_the_bodies_that_share_its_lanes) {
    rig alone = rig_open(), crowded = rig_open();
    crowd_add(&alone, (crowd_plan){40, 2, 6, 0});
    crowd_add(&crowded, (crowd_plan){40, 2, 6, 0});
    physd_body_def belt = static_at(BOX(20, 1, 20), 500, -0.5, 0);
    belt.surface_velocity.x = 0.5f;
    rig_add(&crowded, belt);
    for (uint32_t i = 0; i < 24; i++) {
        physd_body_def def = dynamic_at(crowd_shape(i), 500 + i % 3, 1 + 0.4 * i, 0);
        def.mass = i % 6 ? 1 : 300;
        def.rolling_resistance = def.restitution = 0.3f;
        const uint32_t slot = rig_add(&crowded, def);
        physd_joint_def tie =
            joint_between(i / 2 % 3, slot - 1, slot, def.position, (vec3){0, 1, 0});
        tie.stiffness = tie.max_motor_force = tie.upper = 1;
        if (i % 2)
            rig_join(&crowded, tie);
    }
    rig_step(&alone, 150);
    rig_step(&crowded, 150);
    for (uint32_t slot = 0; slot < alone.bodies; slot++)
        expect_same_body(&alone, &crowded, slot);
    rig_close(&alone);
    rig_close(&crowded);
}

static rig hundred_cubes(void) {
    rig r = rig_open();
    rig_do(&r, &(order){.set_bounds = {OP_SET_BOUNDS, {-99, -99, -99}, {99, 99, 99}}});
    rig_add_floor(&r);
    for (uint32_t y = 0; y < 4; y++)
        for (uint32_t x = 0; x < 25; x++)
            rig_add(&r, dynamic_at(CUBE, 1.5 * x, 0.5 + y, 0));
    rig_step(&r, 5);
    return r;
}

Test(determinism, refused_orders_and_a_lost_ball_leave_the_others_bit_for_bit) {
    rig clean = hundred_cubes(), abused = hundred_cubes();
    order bad[] = {
        {.apply_force = {OP_APPLY_FORCE, slot_id(7), {INFINITY, 0, 0}, {0, 0, 0}, false, 1}},
        {.set_body = {OP_SET_BODY, slot_id(7), dynamic_at(NULL, 0, 9, 0),
                      PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_VELOCITY}},
        order_to_add(200, dynamic_at(CUBE, 0, 0, 0)),
        order_to_add(200, dynamic_at(CUBE, 0, 0, 0)),
        order_to_add(7, dynamic_at(CUBE, 0, 0, 0)),
        order_to_add(5000, dynamic_at(CUBE, 0, 0, 0)),
        order_to_remove(200),
        {.add_joint = {OP_ADD_JOINT,
                       {0, PHYSD_ANY_GENERATION},
                       joint_between(PHYSD_JOINT_BALL, 7, 200, (point){0}, (vec3){1, 0, 0})}},
    };
    bad[1].set_body.def.velocity.y = NAN;
    bad[2].add_body.def.rotation.w = 0;
    bad[3].add_body.def.mass = 0;
    const char *const causes[] = {"force", "velocity",     "quaternion", "mass",
                                  "taken", "--max-bodies", "slot 200",   "slot 200"};
    for (uint32_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        cr_expect_neq(rig_try(&abused, &bad[i], NULL), PHYSD_OK);
        cr_expect_not_null(strstr(abused.error.message, causes[i]), "%s", abused.error.message);
    }
    cr_expect_eq(rig_hash(&abused), rig_hash(&clean));

    physd_body_def ball = dynamic_at(SPHERE(0.5f), -5, 5, 0);
    ball.velocity.x = -400;
    rig_add(&abused, ball);
    rig_step(&clean, 20);
    rig_step(&abused, 20);
    cr_expect_eq(rig_last(&abused, PHYSD_EVENT_PARKED).a.slot, 101);
    for (uint32_t slot = 0; slot < clean.bodies; slot++)
        expect_same_body(&clean, &abused, slot);
    rig_close(&clean);
    rig_close(&abused);
}

Test(determinism, the_hash_follows_the_state_and_not_the_way_to_it) {
    rig r = rig_open();
    const uint64_t empty = rig_hash(&r);
    physd_body_def def = dynamic_at(CUBE, 0, 0, 0), other = def;
    const uint32_t slot = rig_add(&r, def);
    const uint64_t start = rig_hash(&r);
    other.shape = SPHERE(1);
    other.position.x = 2;
    other.mass = other.velocity.z = other.friction = other.linear_damping = 2;
    other.mask = other.user = 5;
    other.label = "x";
    other.fast = true;
    FOR_EACH_BIT (bit, PHYSD_SET_BODY_SHAPE | PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_MASS |
                           PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_FRICTION |
                           PHYSD_SET_BODY_LINEAR_DAMPING | PHYSD_SET_BODY_MASK |
                           PHYSD_SET_BODY_USER | PHYSD_SET_BODY_LABEL | PHYSD_SET_BODY_FAST) {
        rig_set(&r, slot, 1U << bit, other);
        cr_expect_neq(rig_hash(&r), start, "change %u", bit);
        rig_set(&r, slot, 1U << bit, def);
        cr_expect_eq(rig_hash(&r), start, "change %u", bit);
    }
    rig_remove(&r, slot);
    cr_expect_eq(rig_hash(&r), empty);
    rig_close(&r);
}
