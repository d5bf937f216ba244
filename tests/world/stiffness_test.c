// Rigid means rigid: at any mass ratio, scale and rate, under a motor as under weight.
#include "tests/world/structure.h"

TestSuite(stiffness, .timeout = 120);

static const vec3 X = {1, 0, 0}, Y = {0, 1, 0}, Z = {0, 0, 1};
static const point ORIGIN = {0, 0, 0};

enum { POST };

typedef struct chain {
    physd_joint_type type;
    uint32_t links, rate_hz;
    float length, weight, degrees; // the angle is from the vertical
} chain;

static void swing(chain c, double stretch_allowed) {
    structure s = structure_open(c.rate_hz);
    const float angle = c.degrees * PI / 180, each = c.length / (float)c.links;
    const vec3 down = {sinf(angle), -cosf(angle), 0};
    const bool rods = c.type == PHYSD_JOINT_DISTANCE;
    const float radius = c.length / 10, reach = c.length + (rods ? 0 : radius);
    for (uint32_t i = 0; i <= c.links - rods; i++) {
        const bool last = i == c.links - rods;
        const point top = point_add(ORIGIN, vec3_scale(down, each * (float)i));
        physd_body_def def =
            last ? loose_at(SPHERE(radius), point_add(ORIGIN, vec3_scale(down, reach)), c.weight)
                 : loose_at(BOX(each / 4, each, each / 4),
                            point_add(top, vec3_scale(down, rods ? each : each / 2)), 1);
        def.rotation = quat_from_turn((vec3){0, 0, angle});
        rig_join(&s.rig, joint_between(c.type, i, structure_add(&s, def), top, Z));
    }
    const uint32_t ball = s.rig.bodies - 1;
    const double start = structure_energy(&s), drop = (double)(reach * (1 - cosf(angle))),
                 scale = GRAVITY * drop * (double)(c.weight + (float)c.links / 2);
    double stretch = 0, gain = 0, furthest = 0;
    const double seconds = 3 * 2 * M_PI * sqrt((double)reach / GRAVITY);
    for (uint32_t tick = 0; tick < seconds * c.rate_hz; tick++) {
        rig_step(&s.rig, 1);
        const point at = rig_body(&s.rig, ball).position;
        stretch = fmax(stretch, distance_between(at, ORIGIN) / (double)reach - 1);
        gain = fmax(gain, (structure_energy(&s) - start) / scale);
        furthest = fmin(furthest, at.x / (double)(reach * down.x));
    }
    expect_below(stretch, stretch_allowed);
    expect_below(gain, 0.002);
    expect_below(furthest, -0.9);
    rig_close(&s.rig);
}

Test(stiffness, a_chain_swings_a_wrecking_ball) {
    swing((chain){PHYSD_JOINT_BALL, 20, 60, 5, 300, 60}, 0.01);
    swing((chain){PHYSD_JOINT_BALL, 20, 60, 5, 1000, 60}, 0.01);
    swing((chain){PHYSD_JOINT_BALL, 50, 60, 5, 50000, 60}, 0.02);
    swing((chain){PHYSD_JOINT_BALL, 50, 20, 5, 50000, 60}, 0.02);
    swing((chain){PHYSD_JOINT_BALL, 50, 240, 12, 50000, 90}, 0.02);
    swing((chain){PHYSD_JOINT_BALL, 200, 60, 20, 10000, 45}, 0.02);
    swing((chain){PHYSD_JOINT_BALL, 20, 60, 0.1f, 1000, 60}, 0.01);
    swing((chain){PHYSD_JOINT_BALL, 20, 60, 1000, 1000, 60}, 0.01);
    swing((chain){PHYSD_JOINT_BALL, 10, 60, 5, 1e6f, 60}, 0.02);
    swing((chain){PHYSD_JOINT_HINGE, 30, 60, 5, 10000, 90}, 0.01);
    swing((chain){PHYSD_JOINT_DISTANCE, 30, 60, 5, 10000, 60}, 0.01);
}

// The weight falls freely until the chain, which starts in a zigzag, is taut.
Test(stiffness, a_slack_chain_catches_a_falling_weight) {
    for (uint32_t run = 0; run < 24; run++) {
        enum { LINKS = 20 };
        const float weight = run % 3 == 0 ? 100 : run % 3 == 1 ? 1000 : 50000, each = 0.25f;
        structure s = structure_open(run / 3 % 2 ? 20 : 60);
        point top = ORIGIN;
        for (uint32_t i = 0; i < LINKS; i++) {
            physd_body_def def = loose_at(BOX(0.06f, each, 0.06f), top, 1);
            def.rotation =
                quat_from_turn((vec3){0.2f * (float)(i % 3) - 0.2f, 0,
                                      (i % 2 ? 1.f : -1.f) * (0.6f + 0.03f * (float)run)});
            const vec3 along = quat_rotate(def.rotation, (vec3){0, -each, 0});
            def.position = point_add(top, vec3_scale(along, 0.5f));
            rig_join(&s.rig, joint_between(PHYSD_JOINT_BALL, i, structure_add(&s, def), top, X));
            top = point_add(top, along);
        }
        const uint32_t ball = structure_add(&s, loose_at(SPHERE(0.5f), top, weight));
        rig_join(&s.rig, joint_between(PHYSD_JOINT_BALL, LINKS, ball, top, X));
        const double start = structure_energy(&s);
        double furthest = 0, gain = 0;
        for (uint32_t tick = 0; tick < 4 * s.rate_hz; tick++) {
            rig_step(&s.rig, 1);
            furthest = fmax(furthest, distance_between(rig_body(&s.rig, ball).position, ORIGIN));
            gain = fmax(gain, structure_energy(&s) - start);
        }
        expect_near(furthest, 5, 0.1);
        expect_below(gain / (GRAVITY * 5 * (double)weight), 0.002);
        rig_close(&s.rig);
    }
}

Test(stiffness, a_welded_beam_stands_out_from_a_wall) {
    const struct {
        uint32_t blocks, rate_hz;
        float length, tip_mass;
    } beams[] = {{10, 60, 0.5f, 10},   {10, 20, 0.5f, 10},   {100, 60, 0.5f, 10},
                 {10, 60, 0.5f, 1e5f}, {10, 60, 0.003f, 10}, {10, 240, 100, 10}};
    for (uint32_t n = 0; n < sizeof beams / sizeof *beams; n++) {
        structure s = structure_open(beams[n].rate_hz);
        const float each = beams[n].length;
        const uint32_t tip = beams[n].blocks;
        for (uint32_t i = 0; i < tip; i++) {
            const point start = {(double)each * i, 0, 0};
            const uint32_t block =
                structure_add(&s, loose_at(BOX(each, 0.4f * each, 0.4f * each),
                                           point_add(start, (vec3){each / 2, 0, 0}),
                                           i + 1 < tip ? 10 : beams[n].tip_mass));
            rig_join(&s.rig, joint_between(PHYSD_JOINT_FIXED, i, block, start, X));
        }
        double sag = 0;
        for (uint32_t tick = 0; tick < 2 * s.rate_hz; tick++) {
            rig_step(&s.rig, 1);
            sag = fmax(sag, fabs(rig_body(&s.rig, tip).position.y) / ((double)each * tip));
        }
        const double weight = GRAVITY * (10 * (tip - 1) + (double)beams[n].tip_mass);
        expect_below(sag, 0.02);
        expect_near(rig_load(&s.rig, 0).force.y, weight, 0.01 * weight);
        rig_close(&s.rig);
    }
}

Test(stiffness, locks_that_a_hinge_implies_change_nothing) {
    for (uint32_t locks = 0; locks < 8; locks++) {
        structure s = structure_open(60);
        physd_body_def def = loose_at(BOX(1, 0.1f, 0.1f), (point){0.5, 0, 0}, 1);
        const uint32_t plain = structure_add(&s, def);
        def.locks = (locks & 1 ? PHYSD_LOCK_Z : 0) | (locks & 2 ? PHYSD_LOCK_ANGULAR_X : 0) |
                    (locks & 4 ? PHYSD_LOCK_ANGULAR_Y : 0);
        const uint32_t locked = structure_add(&s, def);
        rig_join(&s.rig, joint_between(PHYSD_JOINT_HINGE, POST, plain, ORIGIN, Z));
        rig_join(&s.rig, joint_between(PHYSD_JOINT_HINGE, POST, locked, ORIGIN, Z));
        rig_step(&s.rig, 29); // a quarter of its period, 1.18 * 2 pi sqrt(I / (m g l)) / 4
        expect_near(rig_body(&s.rig, locked).position.x, 0, 0.02);
        rig_step(&s.rig, 120);
        expect_below(
            distance_between(rig_body(&s.rig, plain).position, rig_body(&s.rig, locked).position),
            0.001);
        rig_close(&s.rig);
    }
}

Test(stiffness, a_driven_door_stops_at_half_a_turn) {
    for (uint32_t run = 0; run < 6; run++) {
        const float way = run & 1 ? -1 : 1;
        structure s = structure_open(run < 2 ? 60 : run < 4 ? 20 : 240);
        const uint32_t door = structure_add(&s, loose_at(BOX(1, 2, 0.05f), (point){0.5, 0, 0}, 20));
        physd_joint_def def = joint_between(PHYSD_JOINT_HINGE, POST, door, ORIGIN, Y);
        def.lower = -PI;
        def.upper = PI;
        def.motor_speed = 3 * way;
        def.max_motor_force = run < 4 ? 500 : 1e6f;
        const uint32_t hinge = rig_join(&s.rig, def);
        for (uint32_t leg = 0; leg < 2; leg++) {
            rig_step(&s.rig, 4 * s.rate_hz);
            expect_near(rig_load(&s.rig, hinge).coordinate, def.motor_speed / 3 * PI, 0.001);
            expect_near(rig_body(&s.rig, door).position.x, -0.5, 0.001);
            expect_below(vec3_length(rig_body(&s.rig, door).angular_velocity), 0.001);
            def.motor_speed *= -1;
            rig_set_joint(&s.rig, hinge, PHYSD_SET_JOINT_MOTOR_SPEED, def);
        }
        rig_close(&s.rig);
    }
}

Test(stiffness, a_motor_on_a_light_hub_turns_a_heavy_boom_with_just_its_torque) {
    structure s = structure_open(60);
    const uint32_t hub = structure_add(&s, loose_at(SPHERE(0.1f), ORIGIN, 1));
    const uint32_t boom = structure_add(&s, loose_at(BOX(10, 0.3f, 0.3f), (point){5, 0, 0}, 3000));
    physd_joint_def def = joint_between(PHYSD_JOINT_HINGE, POST, hub, ORIGIN, Y);
    def.motor_speed = 1;
    def.max_motor_force = 50000;
    def.lower = -2;
    def.upper = 2;
    rig_join(&s.rig, def);
    rig_join(&s.rig, joint_between(PHYSD_JOINT_FIXED, hub, boom, ORIGIN, X));
    rig_step(&s.rig, 60);
    expect_near(rig_body(&s.rig, boom).angular_velocity.y, 50000 / (3000 * 100 / 3.0), 0.005);
    rig_step(&s.rig, 90);
    expect_near(rig_body(&s.rig, boom).angular_velocity.y, 1, 0.001);
    rig_step(&s.rig, 60);
    expect_near(rig_load(&s.rig, 0).coordinate, 2, 0.002);
    expect_near(rig_body(&s.rig, boom).position.y, 0, 0.01);
    rig_close(&s.rig);
}

Test(stiffness, wheels_keep_their_camber_and_steering_at_speed) {
    for (uint32_t run = 0; run < 3; run++) {
        structure s = structure_open(run == 0 ? 60 : run == 1 ? 20 : 240);
        rig *r = &s.rig;
        rig_add(r, static_at(BOX(4000, 1, 4000), 0, -0.5, 0));
        physd_body_def def = dynamic_at(BOX(1.6f, 0.5f, 4), 0, 0.5, 0);
        def.mass = 1300;
        def.velocity.z = 50;
        const uint32_t chassis = rig_add(r, def);
        physd_joint_def axle;
        for (uint32_t i = 0; i < 4; i++) {
            def = dynamic_at(CYLINDER(0.35f, 0.25f), i & 1 ? 0.9 : -0.9, 0.35, i & 2 ? -1.4 : 1.4);
            def.rotation = quat_from_turn((vec3){0, 0, PI / 2});
            def.mass = 20;
            def.friction = 1;
            def.velocity.z = 50;
            def.angular_velocity.x = 50 / 0.35f;
            axle = joint_between(PHYSD_JOINT_WHEEL, chassis, rig_add(r, def), def.position, X);
            axle.stiffness = 40000;
            axle.damping = 4000;
            rig_join(r, axle);
        }
        rig_step(r, s.rate_hz / 2);
        axle.steering_angle = 0.3f;
        for (uint32_t i = 0; i < 2; i++)
            rig_set_joint(r, i, PHYSD_SET_JOINT_STEERING_ANGLE, axle);
        rig_step(r, s.rate_hz / 10);
        float widest = 0;
        for (uint32_t tick = 0; tick < 3 * s.rate_hz; tick++) {
            rig_step(r, 1);
            for (uint32_t i = 0; i < 4; i++)
                widest = max_f(widest, vec3_length(vec3_cross(
                                           X, quat_rotate(structure_offset(&s, i).rotation, X))));
        }
        expect_below(widest, M_PI / 180);
        rig_close(r);
    }
}

Test(stiffness, a_whip_stays_whole_as_it_cracks) {
    structure s = structure_open(60);
    for (uint32_t i = 0; i < 40; i++)
        rig_join(&s.rig,
                 joint_between(PHYSD_JOINT_HINGE, i,
                               structure_add(&s, loose_at(BOX(0.5f, 0.1f, 0.1f),
                                                          (point){0.25 + 0.5 * i, 0, 0}, 1)),
                               (point){0.5 * i, 0, 0}, Z));
    float gap = 0;
    double gain = 0;
    for (uint32_t tick = 0; tick < 600; tick++) {
        rig_step(&s.rig, 1);
        gain = fmax(gain, structure_energy(&s) / (40 * GRAVITY * 10));
        for (uint32_t i = 0; i < 40; i++)
            gap = max_f(gap, vec3_length(structure_offset(&s, i).position));
    }
    expect_below(gap, 0.01);
    expect_below(gain, 0.002);
    rig_close(&s.rig);
}

Test(stiffness, a_ball_that_is_whirled_round_keeps_its_speed) {
    for (uint32_t run = 0; run < 6; run++) {
        const physd_joint_type types[] = {PHYSD_JOINT_BALL, PHYSD_JOINT_HINGE,
                                          PHYSD_JOINT_DISTANCE};
        const float arm = run < 3 ? 1 : 200, speed = run < 3 ? 20 : 100;
        structure s = structure_open(60);
        rig_gravity(&s.rig, (vec3){0});
        physd_body_def def = loose_at(SPHERE(0.05f), (point){(double)arm, 0, 0}, 1);
        def.velocity.y = speed;
        def.angular_velocity.z = speed / arm;
        const uint32_t ball = structure_add(&s, def);
        rig_join(&s.rig, joint_between(types[run % 3], POST, ball, ORIGIN, Z));
        rig_step(&s.rig, 600);
        const motion_row end = rig_body(&s.rig, ball);
        expect_near(vec3_length(end.velocity), speed, 0.03f * speed);
        expect_near(distance_between(end.position, ORIGIN), arm, 0.005f * arm);
        rig_close(&s.rig);
    }
}

Test(stiffness, a_flail_keeps_most_of_its_speed) {
    structure s = structure_open(60);
    rig_gravity(&s.rig, (vec3){0});
    for (uint32_t i = 0; i <= 10; i++) {
        physd_body_def def = loose_at(i < 10 ? BOX(0.2f, 0.05f, 0.05f) : SPHERE(0.1f),
                                      (point){0.1 + 0.2 * i, 0, 0}, i < 10 ? 1 : 1000);
        def.velocity.y = 6 * (float)def.position.x;
        def.angular_velocity.z = 6;
        rig_join(&s.rig, joint_between(PHYSD_JOINT_BALL, i, structure_add(&s, def),
                                       (point){0.2 * i, 0, 0}, X));
    }
    rig_step(&s.rig, 600);
    expect_near(vec3_length(rig_body(&s.rig, 11).velocity), 6 * 2.1, 0.6);
    rig_close(&s.rig);
}

// They are on long levers, where floats have few digits to spare.
Test(stiffness, small_fast_bodies_stay_on_a_distant_anchor) {
    for (uint32_t run = 0; run < 9; run++) {
        const physd_joint_type types[] = {PHYSD_JOINT_BALL, PHYSD_JOINT_HINGE, PHYSD_JOINT_FIXED};
        const point anchor = {0, run < 3 ? 10 : run < 6 ? 100 : 1000, 0};
        structure s = structure_open(60);
        rig_gravity(&s.rig, (vec3){0});
        physd_body_def def = loose_at(BOX(0.1f, 0.05f, 0.2f), (point){1, 0, 0}, 1);
        def.velocity = (vec3){30, 5, 10};
        def.angular_velocity = (vec3){3, 10, -5};
        const uint32_t a = structure_add(&s, def);
        def.position.x = 2;
        def.velocity = (vec3){-20, 0, 15};
        rig_join(&s.rig, joint_between(types[run % 3], a, structure_add(&s, def), anchor, Z));
        const double start = structure_energy(&s);
        double gain = 0;
        float gap = 0;
        for (uint32_t tick = 0; tick < 300; tick++) {
            rig_step(&s.rig, 1);
            gain = fmax(gain, structure_energy(&s) / start - 1);
            gap = max_f(gap, vec3_length(structure_offset(&s, 0).position));
        }
        expect_below(gain, 0.002);
        expect_below(gap, 0.01 * anchor.y);
        rig_close(&s.rig);
    }
}

Test(stiffness, a_parked_car_on_light_wheels_does_not_tremble) {
    for (uint32_t run = 0; run < 3; run++) {
        rig r = rig_open();
        rig_add_floor(&r);
        physd_body_def def = dynamic_at(BOX(1.6f, 0.5f, 3.6f), 0, 0.9, 0);
        def.mass = 1500;
        def.can_sleep = false;
        const uint32_t chassis = rig_add(&r, def);
        for (uint32_t i = 0; i < 4; i++) {
            def = dynamic_at(CYLINDER(0.45f, 0.3f), i & 1 ? 1 : -1, 0.45, i & 2 ? -1.3 : 1.3);
            def.rotation = quat_from_turn((vec3){0, 0, PI / 2});
            def.mass = run == 0 ? 20 : run == 1 ? 5 : 1;
            physd_joint_def axle =
                joint_between(PHYSD_JOINT_WHEEL, chassis, rig_add(&r, def), def.position, X);
            axle.stiffness = 25000;
            axle.damping = 2500;
            rig_join(&r, axle);
        }
        rig_impulse(&r, chassis, (vec3){300, 0, 0});
        rig_step(&r, 300);
        float fastest = 0;
        for (uint32_t tick = 0; tick < 60; tick++) {
            rig_step(&r, 1);
            const motion_row car = rig_body(&r, chassis);
            fastest = max_f(fastest, hypotf(car.velocity.x, car.velocity.y) +
                                         vec3_length(car.angular_velocity));
        }
        expect_below(fastest, 0.002);
        expect_near(rig_body(&r, chassis).position.y, 0.9 - 375 * GRAVITY / 25000, 0.005);
        rig_close(&r);
    }
}

// So slow a structure keeps its rows for a whole tick.
Test(stiffness, a_slight_swing_does_not_grow) {
    for (uint32_t run = 0; run < 6; run++) {
        const physd_joint_type types[] = {PHYSD_JOINT_BALL, PHYSD_JOINT_HINGE,
                                          PHYSD_JOINT_DISTANCE};
        structure s = structure_open(run < 3 ? 60 : 20);
        for (uint32_t i = 0; i < 5; i++) {
            physd_body_def def = loose_at(BOX(0.1f, 0.4f, 0.1f), (point){0, -0.2 - 0.4 * i, 0}, 1);
            def.velocity.x = i % 2 ? 0.002f : -0.002f;
            rig_join(&s.rig, joint_between(types[run % 3], i, structure_add(&s, def),
                                           (point){0, -0.4 * i, 0}, Z));
        }
        float fastest = 0;
        for (uint32_t tick = 0; tick < 10 * s.rate_hz; tick++) {
            rig_step(&s.rig, 1);
            fastest = max_f(fastest, fabsf(rig_body(&s.rig, 5).velocity.x));
        }
        expect_below(fastest, 0.002 * sqrt(5)); // with all the energy in that one link
        rig_close(&s.rig);
    }
}
