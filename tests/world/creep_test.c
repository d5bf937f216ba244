// A body that is driven more slowly than the speed of sleep must keep going.
#include "tests/world/rig.h"

TestSuite(creep, .timeout = 120);

Test(creep, a_slow_motor_runs_to_its_limit_and_only_then_sleeps) {
    const physd_joint_type types[] = {PHYSD_JOINT_HINGE, PHYSD_JOINT_SLIDER};
    for (uint32_t i = 0; i < 2; i++) {
        rig r = rig_open();
        const uint32_t floor = rig_add_floor(&r), cube = rig_add(&r, dynamic_at(CUBE, 0, 3, 0));
        physd_joint_def def =
            joint_between(types[i], floor, cube, (point){0, 3, 0}, (vec3){0, 1, 0});
        def.motor_speed = 0.02f;
        def.max_motor_force = 100;
        def.upper = 0.2f;
        const uint32_t motor = rig_join(&r, def);
        rig_step(&r, 300);
        expect_near(rig_load(&r, motor).coordinate, 0.02 * 300 * DT, 0.002);
        rig_step(&r, 600);
        expect_near(rig_load(&r, motor).coordinate, 0.2, 0.005);
        cr_expect(is_asleep(rig_body(&r, cube)));
        rig_close(&r);
    }
}

Test(creep, a_slow_belt_carries_its_load_until_it_is_stopped) {
    rig r = rig_open();
    physd_body_def def = static_at(BOX(9, 1, 9), 0, -0.5, 0);
    def.surface_velocity.x = 0.02f;
    const uint32_t belt = rig_add(&r, def), cube = rig_add(&r, dynamic_at(CUBE, 0, 0.5, 0));
    rig_step(&r, 600);
    expect_near(rig_body(&r, cube).position.x, 0.02 * 600 * DT, 0.002);
    def.surface_velocity.x = 0;
    rig_set(&r, belt, PHYSD_SET_BODY_SURFACE_VELOCITY, def);
    rig_step(&r, 60);
    cr_expect(is_asleep(rig_body(&r, cube)));
    rig_close(&r);
}
