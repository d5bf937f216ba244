// MEDM, against the solution of its two equations.
#include "tests/laws/law_rig.h"
#include "tests/laws/puppet.h"

TestSuite(drag_medium, .timeout = 60);

static uint32_t add_drifter(rig *r, double x, float mass, vec3 drift) {
    physd_body_def def = dynamic_at(SPHERE(0.1f), x, 100 * x, 0);
    def.mass = mass;
    def.velocity = drift;
    def.gravity_scale = 0;
    def.can_sleep = false;
    return rig_add(r, def);
}

Test(drag_medium, the_relative_velocity_decays_exponentially) {
    rig r = rig_open();
    add_drifter(&r, 0, 2, (vec3){3, 0, 0});
    rig_law(&r, "drag_medium",
            "{'mass': 10, 'velocity': [-1, 0, 0], 'bodies': [{'body': 0, 'coefficient': 1.5}]}");
    for (int second = 1; second <= 4; second++) {
        rig_step(&r, 60);
        const double expected = 4 * exp(-1.5 * (1 / 2.0 + 1 / 10.0) * second);
        expect_near((double)rig_body(&r, 0).velocity.x - rig_observe(&r, 0, "velocity_x"), expected,
                    0.01 * expected);
    }
    rig_close(&r);
}

// Notes the bodies' momentum at the start of each tick.
static physd_law_result sum_momentum(puppet *self, physd_substep *step) {
    physd_fix3 sum = {0};
    physd_law_body b;
    for (uint32_t slot = 0; physd_get_body(step, slot, PHYSD_PART_VELOCITY, &b) == PHYSD_OK; slot++)
        sum = physd_fix3_add(sum, physd_fix3_scale(b.velocity, b.mass));
    if (step->index == 0)
        memcpy(self->notes, sum.axis, sizeof sum);
    return PHYSD_LAW_OK;
}

Test(drag_medium, momentum_is_constant_to_the_bit) {
    rig r = rig_open_knowing(puppet_laws);
    add_drifter(&r, 0, 1, (vec3){3, 0.25f, 0});
    add_drifter(&r, 1, 7, (vec3){-2, 0, 5});
    add_drifter(&r, 2, 1000, (vec3){0, 0, 0});
    rig_law(&r, "drag_medium",
            "{'mass': 3, 'velocity': [1, 2, 0], 'bodies': [{'body': 0, 'coefficient': 9.1},"
            "{'body': 1, 'coefficient': 40.3}, {'body': 2, 'coefficient': 77.7}]}");
    const puppet *witness = rig_puppet(&r, (puppet){.act = sum_momentum});
    const physd_fix totals[] = {PHYSD_FIX(3 - 14 + 3), PHYSD_FIX(0.25 + 6), PHYSD_FIX(35)};
    const char *const channels[] = {"momentum_x", "momentum_y", "momentum_z"};
    uint32_t wrong = 0;
    for (int tick = 0; tick < 1000; tick++) {
        physd_fix mediums[3];
        for (int i = 0; i < 3; i++)
            mediums[i] = rig_observe_fix(&r, 0, channels[i]);
        rig_step(&r, 1);
        for (int i = 0; i < 3; i++)
            wrong += mediums[i] + witness->notes[i] != totals[i];
    }
    cr_expect_eq(wrong, 0);
    expect_near(rig_body(&r, 0).velocity.z, 35.0 / 1011, 1e-7);
    rig_close(&r);
}

Test(drag_medium, the_next_body_in_a_slot_is_not_coupled) {
    rig r = rig_open();
    add_drifter(&r, 0, 1, (vec3){0});
    rig_law(&r, "drag_medium",
            "{'mass': 1, 'velocity': [1, 0, 0], 'bodies': [{'body': 0, 'coefficient': 1}]}");
    rig_remove(&r, 0);
    r.bodies = 0;
    add_drifter(&r, 0, 1, (vec3){0});
    rig_step(&r, 5);
    cr_expect_eq(rig_body(&r, 0).velocity.x, 0);
    expect_refusal(&r,
                   rig_try_law(&r, "drag_medium",
                               "{'mass': 1, 'bodies': [{'body': 4, 'coefficient': 1},"
                               "{'body': 4, 'coefficient': 2}]}"),
                   PHYSD_INVALID, "bodies[1].body is 4 again");
    rig_close(&r);
}

Test(drag_medium, a_state_is_set_only_if_it_fits_and_not_by_a_rehearsal) {
    rig r = rig_open();
    rig_law(&r, "drag_medium", "{'mass': 2}");
    const physd_fix128 momentum[3] = {{6, 0}};
    order o = {.set_law_state = {OP_SET_LAW_STATE, 0, {momentum, sizeof momentum, 1}}};
    rig_accepted(&r, world_dry_run(r.world, &o, NULL, &r.error));
    world_end_dry_run(r.world);
    cr_expect_eq(rig_observe(&r, 0, "velocity_x"), 0);
    rig_do(&r, &o);
    cr_expect_eq(rig_observe(&r, 0, "velocity_x"), 3);
    o.set_law_state.state.count--;
    expect_refusal(&r, rig_try(&r, &o, NULL), PHYSD_INVALID, "expected 48 bytes, found 47");
    rig_close(&r);
}
