// Fast bodies.
#include "tests/world/rig.h"

TestSuite(fast, .timeout = 120);

static rig weightless(void) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    return r;
}

Test(fast, two_fast_balls_stop_at_each_other) {
    for (uint32_t i = 0; i < 20; i++) {
        rig r = weightless();
        const float radius = i % 2 ? 0.02f : 0.1f, speed = 100 + 20 * (float)i;
        for (int32_t side = -1; side <= 1; side += 2) {
            physd_body_def def = dynamic_at(SPHERE(radius), side * (5.5 + 0.13 * i), 0, 0);
            def.velocity.x = (float)-side * speed;
            def.fast = true;
            rig_add(&r, def);
        }
        rig_step(&r, 30);
        expect_near(rig_body(&r, 0).position.x, -radius, 0.02);
        expect_near(rig_body(&r, 1).position.x, radius, 0.02);
        cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, 0, 1), 1);
        rig_close(&r);
    }
}

// Returns the tick in which the ball is struck.
static uint32_t swing_bat(float spin, float distance, float ahead) {
    rig r = weightless();
    physd_body_def bar = dynamic_at(BOX(4, 0.1f, 0.1f), 0, 0, 0);
    bar.type = PHYSD_BODY_KINEMATIC;
    bar.angular_velocity.z = spin;
    bar.friction = 0;
    rig_add(&r, bar);
    physd_body_def def = dynamic_at(SPHERE(0.05f), (double)(distance * cosf(ahead)),
                                    (double)(distance * sinf(ahead)), 0);
    def.restitution = 1;
    def.fast = true;
    const uint32_t ball = rig_add(&r, def);
    uint32_t tick = 0;
    for (; tick < 30 && vec3_is_zero(rig_body(&r, ball).velocity); tick++)
        rig_step(&r, 1);
    expect_near(vec3_length(rig_body(&r, ball).velocity), 2 * spin * distance,
                0.2f * spin * distance);
    rig_step(&r, distance > 1 ? 10 : 0); // from further in, the bar's tip would catch it again
    expect_near(vec3_length(rig_body(&r, ball).velocity), 2 * spin * distance,
                0.2f * spin * distance);
    rig_close(&r);
    return tick;
}

Test(fast, a_turning_bar_strikes_a_ball_to_twice_its_speed) {
    cr_expect_eq(swing_bat(30, 1.5f, 0.75f), 2);
    for (uint32_t i = 0; i < 24; i++) {
        const float spin = 10 + 10 * (float)(i % 4), distance = i % 3 ? 1.5f : 0.8f,
                    ahead = 0.3f + 0.047f * (float)i;
        const double ticks = (double)((ahead - asinf(0.1f / distance)) / spin) / DT;
        expect_near(swing_bat(spin, distance, ahead), ticks + 0.6, 0.65);
    }
}

Test(fast, a_ball_through_a_thin_sensor_begins_and_ends_once) {
    for (uint32_t i = 0; i < 24; i++) {
        rig r = weightless();
        physd_body_def gate = static_at(BOX(0.2f, 4, 4), 0, 0, 0);
        gate.sensor = true;
        physd_body_def def = dynamic_at(SPHERE(i < 12 ? 0.25f : 0.01f), -5 - 0.15 * i, 0, 0);
        def.velocity.x = i % 3 == 0 ? 100 : i % 3 == 1 ? 20 : 450;
        const uint32_t ball = rig_add(&r, def), sensor = rig_add(&r, gate);
        rig_step(&r, 40);
        cr_expect(rig_count(&r, PHYSD_EVENT_BEGIN, sensor, ball) == 1 &&
                      rig_count(&r, PHYSD_EVENT_END, sensor, ball) == 1,
                  "run %u", i);
        cr_expect(rig_last(&r, PHYSD_EVENT_END).sensor &&
                  rig_last(&r, PHYSD_EVENT_END).a.slot == sensor);
        expect_near(rig_body(&r, ball).velocity.x, def.velocity.x, 0);
        rig_close(&r);
    }
}

// A closed room of side 8: of thin boxes, or a mesh that faces inward.
static void add_room(rig *r, bool mesh) {
    vec3 corners[8];
    for (uint32_t i = 0; i < 8; i++)
        corners[i] = (vec3){i & 1 ? 4 : -4, i & 2 ? 4 : -4, i & 4 ? 4 : -4};
    const physd_triangle walls[] = {
        {{0, 2, 6}}, {{0, 6, 4}}, {{1, 7, 3}}, {{1, 5, 7}}, {{0, 5, 1}}, {{0, 4, 5}},
        {{2, 3, 7}}, {{2, 7, 6}}, {{0, 1, 3}}, {{0, 3, 2}}, {{4, 7, 5}}, {{4, 6, 7}},
    };
    if (mesh)
        rig_add(r, static_at(SHAPE(MESH, .vertices = ARRAY(corners), .triangles = ARRAY(walls)), 0,
                             0, 0));
    for (int32_t side = -4; !mesh && side <= 4; side += 8) {
        rig_add(r, static_at(BOX(0.02f, 8, 8), side, 0, 0));
        rig_add(r, static_at(BOX(8, 0.02f, 8), 0, side, 0));
        rig_add(r, static_at(BOX(8, 8, 0.02f), 0, 0, side));
    }
}

Test(fast, nothing_gets_out_of_a_closed_room) {
    const vec3 spike[] = {
        {0.3f, 0, 0}, {-0.1f, 0.1f, 0}, {-0.1f, -0.1f, 0.1f}, {-0.1f, -0.1f, -0.1f}};
    const physd_child parts[] = {
        {BOX(0.6f, 0.05f, 0.05f), {0, 0, 0}, {0, 0, 0, 1}},
        {SPHERE(0.08f), {0.3f, 0, 0}, {0, 0, 0, 1}},
    };
    const physd_shape_def *const shapes[] = {
        SPHERE(0.02f),
        SPHERE(0.3f),
        BOX(0.1f, 0.1f, 0.1f),
        BOX(1, 0.03f, 0.4f),
        CAPSULE(0.03f, 1),
        CYLINDER(0.2f, 0.04f),
        SHAPE(HULL, .points = ARRAY(spike)),
        SHAPE(COMPOUND, .children = ARRAY(parts)),
    };
    for (uint32_t seed = 0; seed < 4; seed++) {
        rig r = rig_open();
        dice d = {seed};
        add_room(&r, seed & 1);
        const uint32_t first = r.bodies;
        for (uint32_t i = 0; i < 32; i++) {
            physd_body_def def = dynamic_at(shapes[i % 8], 0, 0, 0);
            def.position = point_add(def.position, roll_vec3(&d, 3));
            def.rotation = roll_rotation(&d);
            def.angular_velocity = roll_vec3(&d, 60);
            def.restitution = roll(&d, 0, 1);
            def.mass = roll(&d, 0.5f, 3);
            rig_add(&r, def);
        }
        for (uint32_t tick = 0; tick < 120; tick++) {
            for (uint32_t slot = first + tick % 16; slot < r.bodies; slot += 16)
                rig_impulse(&r, slot, roll_vec3(&d, tick % 3 ? 40 : 400));
            rig_step(&r, 1);
        }
        for (uint32_t slot = first; slot < r.bodies; slot++)
            cr_expect_lt(vec3_largest(vec3_abs(point_sub(rig_body(&r, slot).position, (point){0}))),
                         4, "seed %u: shape %u got out", seed, (slot - first) % 8);
        rig_close(&r);
    }
}

Test(fast, a_ball_that_is_shot_at_a_thin_wall_by_another_stays_before_it) {
    rig r = weightless();
    rig_add(&r, static_at(BOX(0.02f, 10, 10), 1, 0, 0));
    physd_body_def def = dynamic_at(SPHERE(0.05f), 0, 0, 0);
    const uint32_t struck = rig_add(&r, def);
    def.position = (point){-3, 0.03, 0};
    def.velocity.x = 300;
    def.mass = 5;
    def.fast = true;
    const uint32_t cue = rig_add(&r, def);
    rig_step(&r, 10);
    expect_below(20, fabsf(rig_body(&r, struck).velocity.y));
    expect_below(rig_body(&r, struck).position.x, 1);
    expect_below(rig_body(&r, cue).position.x, 1);
    rig_close(&r);
}

Test(fast, a_fast_bullet_hands_its_momentum_to_a_thin_moving_plate) {
    for (uint32_t i = 0; i < 10; i++) {
        rig r = weightless();
        physd_body_def def = dynamic_at(BOX(0.02f, 1, 1), 0, 0, 0);
        def.velocity.x = -3;
        const uint32_t plate = rig_add(&r, def);
        def = dynamic_at(SPHERE(0.005f), -10 - 0.7 * i, 0, 0);
        def.velocity.x = 400;
        def.mass = 0.01f;
        def.fast = true;
        const uint32_t bullet = rig_add(&r, def);
        rig_step(&r, 10);
        expect_near(rig_body(&r, plate).velocity.x, 1 / 1.01, 0.01);
        expect_below(rig_body(&r, bullet).position.x, rig_body(&r, plate).position.x);
        rig_close(&r);
    }
}
