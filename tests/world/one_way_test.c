// Bodies that are solid from one side only.
#include "tests/world/rig.h"

TestSuite(one_way, .timeout = 60);

static const uint32_t rates[] = {20, 60, 240};

// Its top is at `top`.
static physd_body_def platform_at(const physd_shape_def *s, float thickness, point top) {
    physd_body_def def = static_at(s, top.x, top.y - (double)thickness / 2, top.z);
    def.one_way = (vec3){0, 3, 0};
    return def;
}

// Throws a body of this size up from two sizes below the top, so that its underside rises to
// `clearance` sizes above that. Returns the height of the underside in the end, in sizes.
static double throw_up(const physd_shape_def *thrown, float size, float thickness, uint32_t rate,
                       double clearance) {
    const point top = {40000, 300, -7000};
    rig r = rig_open_at(rate);
    rig_add(&r, platform_at(BOX(9 * size, thickness, 9 * size), thickness, top));
    physd_body_def def = dynamic_at(thrown, top.x, top.y - 1.5 * (double)size, top.z);
    def.velocity.y = (float)sqrt(2 * GRAVITY * (2 + clearance) * (double)size);
    rig_add(&r, def);
    const uint32_t rising = (uint32_t)((double)def.velocity.y / GRAVITY * rate);
    rig_step(&r, rising);
    expect_near(rig_body(&r, 1).velocity.y, (double)def.velocity.y - GRAVITY * rising / rate, 0.01);
    rig_step(&r, rising + rate);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, 0, 1), clearance > 0);
    const double underside = (rig_body(&r, 1).position.y - top.y) / (double)size - 0.5;
    rig_close(&r);
    return underside;
}

Test(one_way, what_clears_it_from_below_lands_on_it_and_what_does_not_falls_back) {
    static const float sizes[] = {0.1f, 1, 10};
    for (uint32_t i = 0; i < 3 * 3 * 2; i++) {
        const float size = sizes[i % 3], thickness = (i / 9 ? 0.02f : 0.8f) * size;
        const physd_shape_def *shapes[] = {BOX(size, size, size), SPHERE(size / 2),
                                           CAPSULE(size / 4, size)};
        const physd_shape_def *thrown = shapes[(i + i / 3) % 3];
        const uint32_t rate = rates[i / 3 % 3];
        if (thrown->type != PHYSD_SHAPE_CAPSULE) // which may topple
            expect_near(throw_up(thrown, size, thickness, rate, 0.4), 0, 0.01);
        expect_below(throw_up(thrown, size, thickness, rate, -0.3), -2);
    }
}

Test(one_way, a_bullet_is_stopped_only_from_its_side) {
    static const vec3 corners[] = {{-9, 0, -9}, {-9, 0, 9}, {9, 0, 9}, {9, 0, -9}};
    static const physd_triangle halves[] = {{{0, 1, 2}}, {{0, 2, 3}}};
    const physd_shape_def *sheets[] = {
        BOX(18, 0.02f, 18), SHAPE(MESH, .vertices = ARRAY(corners), .triangles = ARRAY(halves))};
    for (uint32_t i = 0; i < 2 * 2 * 3 * 3; i++) {
        const bool from_its_side = i % 2;
        rig r = rig_open_at(rates[i / 4 % 3]);
        rig_gravity(&r, (vec3){0});
        physd_body_def sheet = platform_at(sheets[i / 2 % 2], 0, (point){0});
        sheet.type = i / 12 == 1 ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_STATIC;
        sheet.rotation = quat_from_turn((vec3){0, 0, -(float)M_PI / 2}); // its side is +X
        physd_body_def bullet = dynamic_at(SPHERE(0.05f), from_its_side ? 7.3 : -7.3, 1, 2);
        bullet.velocity.x = from_its_side ? -200 : 200;
        bullet.fast = i / 12 > 0;
        rig_add(&r, sheet), rig_add(&r, bullet);
        rig_step(&r, rates[i / 4 % 3] / 4);
        expect_near(rig_body(&r, 1).position.x, from_its_side ? 0.055 : 42.7, 0.01);
        rig_close(&r);
    }
}

// No contact foresees this blow, so the sweep has to stop the ball.
Test(one_way, a_ball_that_is_struck_toward_it_does_not_get_through) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    rig_add(&r, platform_at(BOX(9, 0.02f, 9), 0.02f, (point){0}));
    physd_body_def ball = dynamic_at(SPHERE(0.1f), 0, 0.6, 0),
                   hammer = dynamic_at(SPHERE(0.1f), 0, 0.81, 0);
    ball.restitution = 1, hammer.velocity.y = -100, hammer.mask = ball.layer = 2;
    rig_add(&r, ball), rig_add(&r, hammer);
    for (uint32_t tick = 0; tick < 10; tick++) {
        rig_step(&r, 1);
        cr_assert_gt(rig_body(&r, 1).position.y, 0);
    }
    rig_close(&r);
}

Test(one_way, a_fall_that_starts_inside_it_is_not_held_up) {
    rig r = rig_open();
    rig_add(&r, platform_at(BOX(9, 6, 9), 6, (point){0}));
    physd_body_def def = dynamic_at(SPHERE(0.2f), 0, 0.1, 0);
    def.velocity.y = -20;
    rig_add(&r, def);
    rig_step(&r, 30);
    expect_near(rig_body(&r, 1).position.y, 0.1 - 10 - GRAVITY / 8, 0.02);
    rig_close(&r);
}

Test(one_way, its_sides_stop_nothing_and_a_flush_top_takes_what_slides_on) {
    rig r = rig_open();
    physd_body_def floor = static_at(BOX(10, 1, 10), -5, -0.5, 0);
    physd_body_def bridge = platform_at(BOX(10, 0.2f, 10), 0.2f, (point){5, 0, 0});
    physd_body_def bar = platform_at(BOX(1, 0.6f, 10), 0.6f, (point){3, 0.7, 0});
    physd_body_def crate = dynamic_at(CUBE, -2, 0.5, 0);
    crate.friction = 0, crate.velocity.x = 5;
    rig_add(&r, floor), rig_add(&r, bridge), rig_add(&r, bar), rig_add(&r, crate);
    rig_step(&r, 120);
    expect_near(rig_body(&r, 3).position.x, 8, 0.02);
    expect_near(rig_body(&r, 3).position.y, 0.5, 0.002);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, 2, 3), 0);
    rig_close(&r);
}

Test(one_way, a_heavy_landing_presses_nothing_through_and_ignoring_it_drops_a_body) {
    rig r = rig_open();
    rig_add(&r, platform_at(BOX(9, 0.05f, 9), 0.05f, (point){0}));
    rig_add(&r, dynamic_at(CUBE, 0, 0.5, 0));
    physd_body_def anvil = dynamic_at(CUBE, 0, 6, 0);
    anvil.mass = 1000;
    rig_add(&r, anvil);
    rig_step(&r, 300);
    expect_near(rig_body(&r, 1).position.y, 0.5, 0.01);
    rig_remove(&r, 2);
    for (uint32_t ignores = 2; ignores-- > 0;) {
        rig_do(&r, &(order){.ignore_pair = {OP_IGNORE_PAIR, slot_id(0), slot_id(1), ignores}});
        rig_step(&r, 10);
    }
    expect_near(rig_body(&r, 1).velocity.y, -GRAVITY * 20 * DT, 0.02);
    rig_close(&r);
}

Test(one_way, a_lift_goes_down_through_a_crate_and_takes_it_up) {
    rig r = rig_open();
    rig_add_floor(&r);
    physd_body_def lift = platform_at(BOX(3, 0.2f, 3), 0.2f, (point){0, 2, 0});
    lift.type = PHYSD_BODY_KINEMATIC;
    rig_add(&r, lift), rig_add(&r, dynamic_at(CUBE, 0, 0.5, 0));
    rig_move_kinematic(&r, 1, (point){0, -0.3, 0}, QUAT_IDENTITY, 90);
    rig_step(&r, 90);
    expect_below(distance_between(rig_body(&r, 2).position, (point){0, 0.5, 0}), 0.001);
    rig_move_kinematic(&r, 1, (point){0, 2.9, 0}, QUAT_IDENTITY, 120);
    rig_step(&r, 180);
    expect_near(rig_body(&r, 2).position.y, 3.5, 0.002);
    rig_close(&r);
}

Test(one_way, turning_its_side_over_drops_a_sleeper) {
    rig r = rig_open();
    rig_add(&r, platform_at(BOX(9, 0.2f, 9), 0.2f, (point){0}));
    rig_add(&r, dynamic_at(CUBE, 0, 0.5, 0));
    rig_step(&r, 60);
    cr_assert(is_asleep(rig_body(&r, 1)));
    rig_set(&r, 0, PHYSD_SET_BODY_ONE_WAY, (physd_body_def){.one_way = {0, -1, 0}});
    rig_step(&r, 60);
    expect_near(rig_body(&r, 1).velocity.y, -GRAVITY, 0.01);
    rig_close(&r);
}

Test(one_way, a_sensor_notices_only_what_comes_from_its_side) {
    for (uint32_t i = 0; i < 4; i++) {
        rig r = rig_open();
        rig_gravity(&r, (vec3){0});
        physd_body_def line = platform_at(BOX(4, 0.1f, 4), 0, (point){0});
        line.sensor = true;
        const float way = i % 2 ? -1 : 1;
        physd_body_def runner = dynamic_at(SPHERE(0.2f), 0, -2 * (double)way, 0);
        runner.velocity.y = way * (i / 2 ? 200 : 4);
        rig_add(&r, line), rig_add(&r, runner);
        rig_step(&r, 60);
        cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, 0, 1), i % 2);
        cr_expect_eq(rig_count(&r, PHYSD_EVENT_END, 0, 1), i % 2);
        rig_close(&r);
    }
}
