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

Test(creep, a_crate_slides_down_a_slope_that_is_barely_too_steep) {
    const struct {
        uint32_t rate_hz;
        float size, degrees;
    } samples[] = {{60, 1, 0.5f},  {60, 1, 0.1f},     {20, 1, 0.5f},  {240, 1, 0.3f},
                   {60, 30, 0.5f}, {60, 0.02f, 0.2f}, {60, 1, -0.5f}, {20, 0.02f, -0.5f}};
    for (uint32_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        rig r = rig_open_at(samples[i].rate_hz);
        const float size = samples[i].size, angle = atanf(0.5f) + samples[i].degrees * PI / 180;
        const quat tilt = quat_from_turn((vec3){0, 0, angle});
        physd_body_def def = static_at(BOX(200, 2, 200), 0, 0, 0);
        def.rotation = tilt;
        rig_add(&r, def);
        def = dynamic_at(BOX(size, size / 2, size), 0, 0, 0);
        def.rotation = tilt;
        def.position = point_add(def.position, quat_rotate(tilt, (vec3){0, 1 + size / 4, 0}));
        const uint32_t crate = rig_add(&r, def);
        rig_step(&r, 5 * samples[i].rate_hz);
        const double acceleration = GRAVITY * (double)max_f(sinf(angle) - cosf(angle) / 2, 0);
        const double way = acceleration * 5 * 5 / 2;
        expect_near(distance_between(rig_body(&r, crate).position, def.position), way,
                    0.05 * way + 0.001);
        cr_expect_eq(is_asleep(rig_body(&r, crate)), way == 0, "sample %u", i);
        rig_close(&r);
    }
}

// A solid ball gains 5/7 of what the slope gives.
Test(creep, a_ball_that_is_rolled_up_a_slight_slope_comes_back) {
    for (uint32_t i = 0; i < 10; i++) {
        rig r = rig_open();
        const float pull = 0.03f, speed = 0.008f * (float)i;
        rig_gravity(&r, (vec3){-pull, (float)-GRAVITY, 0});
        rig_add_floor(&r);
        physd_body_def def = dynamic_at(SPHERE(0.5f), 0, 0.5, 0);
        def.velocity.x = speed;
        def.angular_velocity.z = -speed / 0.5f;
        const uint32_t ball = rig_add(&r, def);
        rig_step(&r, 600);
        expect_near(rig_body(&r, ball).velocity.x, speed - 10 * pull * 5 / 7, 0.005);
        rig_close(&r);
    }
}

Test(creep, a_grain_that_drifts_by_its_own_size_each_second_stays_awake) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    physd_body_def def = dynamic_at(SPHERE(0.002f), 0, 0, 0);
    def.velocity.x = 0.004f;
    rig_add(&r, def);
    rig_step(&r, 300);
    expect_near(rig_body(&r, 0).position.x, 0.02, 1e-5);
    rig_close(&r);
}
