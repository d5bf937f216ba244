// Joints against the closed forms of mechanics.
#include "tests/world/rig.h"

TestSuite(joint, .timeout = 60);

static const vec3 X = {1, 0, 0}, Y = {0, 1, 0}, Z = {0, 0, 1};
static const point ORIGIN = {0, 0, 0};

enum { POST, BOB };

// A static post at the origin, and a body that never sleeps.
static rig post_and(physd_body_def def) {
    rig r = rig_open();
    physd_body_def post = static_at(SPHERE(0.01f), 0, 0, 0);
    post.mask = 0;
    rig_add(&r, post);
    def.can_sleep = false;
    rig_add(&r, def);
    return r;
}

// The mean time between the crossings of `level` by a coordinate of the bob, doubled.
static double period_of(rig *r, uint32_t axis, float level, uint32_t ticks) {
    double first = 0, last = 0;
    uint32_t crossings = 0;
    float before = vec3_at(point_sub(rig_body(r, BOB).position, ORIGIN), axis) - level;
    for (uint32_t tick = 0; tick < ticks; tick++) {
        rig_step(r, 1);
        const float now = vec3_at(point_sub(rig_body(r, BOB).position, ORIGIN), axis) - level;
        if (before * now < 0) {
            last = (tick + (double)(before / (before - now))) * DT;
            first = crossings++ == 0 ? last : first;
        }
        before = now;
    }
    return 2 * (last - first) / (crossings - 1);
}

// The integrator's velocity is that of half a substep ago, so the height is taken then too.
static double energy_of(motion_row bob, double moment) {
    return (double)vec3_length_squared(bob.velocity) / 2 +
           moment * (double)vec3_length_squared(bob.angular_velocity) / 2 +
           GRAVITY * (bob.position.y - (double)bob.velocity.y * DT / 8);
}

Test(joint, a_pendulum_has_its_period_on_a_ball_a_hinge_and_a_rod) {
    const physd_joint_type types[] = {PHYSD_JOINT_BALL, PHYSD_JOINT_HINGE, PHYSD_JOINT_DISTANCE};
    for (uint32_t i = 0; i < 3; i++) {
        rig r = post_and(dynamic_at(SPHERE(0.3f), 2 * sin(0.1), -2 * cos(0.1), 0));
        rig_join(&r, joint_between(types[i], POST, BOB, ORIGIN, Z));
        const double inertia = 4 + (types[i] == PHYSD_JOINT_DISTANCE ? 0 : 0.4 * 0.09);
        expect_near(period_of(&r, 0, 0, 600),
                    2 * M_PI * sqrt(inertia / (GRAVITY * 2)) * (1 + 0.01 / 16), 0.003);
        rig_close(&r);
    }
}

Test(joint, a_wide_swing_gains_no_energy_and_keeps_most) {
    const physd_joint_type types[] = {PHYSD_JOINT_BALL, PHYSD_JOINT_HINGE, PHYSD_JOINT_DISTANCE};
    for (uint32_t i = 0; i < 6; i++) {
        const float radius = i < 3 ? 0.2f : 0.02f;
        rig r = post_and(dynamic_at(SPHERE(radius), 1, 0, 0));
        rig_join(&r, joint_between(types[i % 3], POST, BOB, ORIGIN, Z));
        double most = 0, stretch = 0, energy = 0;
        for (uint32_t tick = 0; tick < 600; tick++) {
            rig_step(&r, 1);
            energy = energy_of(rig_body(&r, BOB), 0.4 * (double)(radius * radius));
            most = fmax(most, energy);
            stretch = fmax(stretch, fabs(distance_between(rig_body(&r, BOB).position, ORIGIN) - 1));
        }
        expect_below(most / GRAVITY, 0.01);
        expect_below(-energy / GRAVITY, 0.15);
        expect_below(stretch, 0.002);
        rig_close(&r);
    }
}

Test(joint, a_fixed_joint_holds_a_cantilever_and_reports_its_load) {
    physd_body_def beam = dynamic_at(BOX(4, 0.2f, 0.2f), 2, 0, 0);
    beam.mass = 10;
    rig r = post_and(beam);
    const uint32_t j =
        rig_join(&r, joint_between(PHYSD_JOINT_FIXED, POST, BOB, ORIGIN, (vec3){1, 2, 3}));
    rig_step(&r, 120);
    expect_below(distance_between(rig_body(&r, BOB).position, beam.position), 0.001);
    expect_near(rig_load(&r, j).force.y, 10 * GRAVITY, 0.05);
    expect_near(rig_load(&r, j).torque.z, 10 * GRAVITY * 2, 0.1);
    rig_close(&r);
}

Test(joint, a_joint_breaks_above_its_force_or_torque_and_says_so) {
    for (uint32_t i = 0; i < 4; i++) {
        const bool weak = i & 1, by_torque = i & 2;
        rig r = post_and(dynamic_at(CUBE, 2, 0, 0));
        physd_joint_def def = joint_between(PHYSD_JOINT_FIXED, POST, BOB, ORIGIN, X);
        *(by_torque ? &def.break_torque : &def.break_force) =
            (by_torque ? 2.f : 1.f) * (weak ? 9.f : 11.5f);
        const uint32_t j = rig_join(&r, def);
        rig_step(&r, 60);
        cr_expect_eq(rig_joint(&r, j).present, !weak);
        cr_expect_eq(rig_count(&r, PHYSD_EVENT_JOINT_BROKE, POST, BOB), weak);
        cr_expect_eq(rig_body(&r, BOB).position.y < -1, weak);
        rig_close(&r);
    }
}

Test(joint, a_motor_accelerates_the_whole_inertia_up_to_its_speed) {
    rig r = post_and(dynamic_at(SPHERE(0.1f), 2, 0, 0));
    physd_joint_def def = joint_between(PHYSD_JOINT_HINGE, POST, BOB, ORIGIN, Y);
    def.motor_speed = 3;
    def.max_motor_force = 8;
    const uint32_t j = rig_join(&r, def);
    rig_step(&r, 60);
    expect_near(rig_body(&r, BOB).angular_velocity.y, 8 / 4.004, 0.01);
    expect_near(rig_load(&r, j).coordinate, 4 / 4.004, 0.01);
    rig_step(&r, 60);
    expect_near(rig_body(&r, BOB).angular_velocity.y, 3, 0.005);
    def.motor_speed = 0;
    rig_set_joint(&r, j, PHYSD_SET_JOINT_MOTOR_SPEED, def);
    rig_step(&r, 120);
    expect_near(rig_body(&r, BOB).angular_velocity.y, 0, 0.001);
    rig_close(&r);
}

// The extremes of the coordinate, as the bob is thrown one way and then the other.
static void expect_limits(physd_joint_type type, vec3 axis, vec3 throw, float lower, float upper) {
    physd_body_def bob = dynamic_at(SPHERE(0.3f), 1, 0, 0);
    bob.gravity_scale = 0;
    rig r = post_and(bob);
    physd_joint_def def =
        joint_between(type, POST, BOB, type == PHYSD_JOINT_WHEEL ? bob.position : ORIGIN, axis);
    def.lower = lower;
    def.upper = upper;
    const uint32_t j = rig_join(&r, def);
    float least = INFINITY, most = -INFINITY;
    for (uint32_t tick = 0; tick < 240; tick++) {
        const float way = tick == 0 ? 1.f : tick == 120 ? -1.f : 0;
        if (type == PHYSD_JOINT_BALL || type == PHYSD_JOINT_HINGE)
            rig_do(&r, &(order){.apply_torque_impulse = {OP_APPLY_TORQUE_IMPULSE, slot_id(BOB),
                                                         vec3_scale(throw, way)}});
        else
            rig_impulse(&r, BOB, vec3_scale(throw, way));
        rig_step(&r, 1);
        least = min_f(least, rig_load(&r, j).coordinate);
        most = max_f(most, rig_load(&r, j).coordinate);
    }
    expect_near(least, lower, 0.01);
    expect_near(most, upper, 0.01);
    rig_close(&r);
}

Test(joint, limits_hold) {
    expect_limits(PHYSD_JOINT_HINGE, Y, (vec3){0, 20, 0}, -0.5f, 1);
    expect_limits(PHYSD_JOINT_HINGE, Y, (vec3){0, 20, 0}, -3.1f, 3.1f);
    expect_limits(PHYSD_JOINT_HINGE, vec3_neg(X), (vec3){1, 0, 0}, -2, 0.1f);
    expect_limits(PHYSD_JOINT_BALL, X, (vec3){1, 0, 0}, -0.3f, 0.7f);
    expect_limits(PHYSD_JOINT_SLIDER, (vec3){1, 1, 1}, (vec3){50, 0, 0}, -2, 3);
    expect_limits(PHYSD_JOINT_DISTANCE, X, (vec3){30, 0, 0}, 0.5f, 4);
    expect_limits(PHYSD_JOINT_WHEEL, Z, (vec3){0, 10, 0}, -0.2f, 0.1f);
}

Test(joint, a_ball_joint_stays_in_its_cone) {
    rig r = post_and(dynamic_at(CAPSULE(0.1f, 1), 0, 0.5, 0));
    physd_joint_def def = joint_between(PHYSD_JOINT_BALL, POST, BOB, ORIGIN, Y);
    def.cone_angle = 0.6f;
    rig_join(&r, def);
    dice d = {5};
    double widest = 0;
    for (uint32_t tick = 0; tick < 600; tick++) {
        if (tick % 40 == 0)
            rig_impulse(&r, BOB, roll_vec3(&d, 3));
        rig_step(&r, 1);
        widest = fmax(widest, acos((double)quat_rotate(rig_body(&r, BOB).rotation, Y).y));
    }
    expect_near(widest, 0.6, 0.01);
    rig_close(&r);
}

Test(joint, a_slider_moves_along_its_axis_only) {
    rig r = post_and(dynamic_at(CUBE, 0, 0, 1));
    const vec3 axis = {0.6f, -0.8f, 0};
    const uint32_t j = rig_join(&r, joint_between(PHYSD_JOINT_SLIDER, POST, BOB, ORIGIN, axis));
    rig_step(&r, 60);
    const float way = (float)(0.8 * GRAVITY / 2 * (1 + DT / 4));
    expect_near(rig_load(&r, j).coordinate, way, 0.005);
    expect_below(distance_between(rig_body(&r, BOB).position,
                                  point_add((point){0, 0, 1}, vec3_scale(axis, way))),
                 0.005);
    expect_below(vec3_length(quat_to_turn(rig_body(&r, BOB).rotation)), 0.001);
    rig_close(&r);
}

Test(joint, springs_have_their_period_and_their_sag) {
    const physd_joint_type types[] = {PHYSD_JOINT_SLIDER, PHYSD_JOINT_DISTANCE, PHYSD_JOINT_WHEEL};
    for (uint32_t i = 0; i < 3; i++) {
        rig r = post_and(dynamic_at(SPHERE(0.3f), 0, -2, 0));
        physd_joint_def def =
            joint_between(types[i], POST, BOB, ORIGIN, types[i] == PHYSD_JOINT_WHEEL ? X : Y);
        def.stiffness = 25;
        const uint32_t j = rig_join(&r, def);
        const float rest = -2 - (float)GRAVITY / 25;
        expect_near(period_of(&r, 1, rest, 400), 2 * M_PI / 5, 0.005);
        def.damping = 10;
        rig_set_joint(&r, j, PHYSD_SET_JOINT_DAMPING, def);
        rig_step(&r, 200);
        expect_near(rig_body(&r, BOB).position.y, rest, 0.001);
        rig_close(&r);
    }
    for (physd_joint_type type = PHYSD_JOINT_BALL; type <= PHYSD_JOINT_HINGE; type++) {
        physd_body_def bob = dynamic_at(SPHERE(0.1f), 1, 0, 0);
        bob.gravity_scale = 0;
        rig r = post_and(bob);
        physd_joint_def def = joint_between(type, POST, BOB, ORIGIN, Z);
        def.stiffness = 16 * 1.004f;
        def.target = 0.5f;
        rig_join(&r, def);
        expect_near(period_of(&r, 1, sinf(0.5f), 400), 2 * M_PI / 4, 0.005);
        rig_close(&r);
    }
}

static void swing_chain(uint32_t links, float weight, double stretch_allowed) {
    rig r = post_and(dynamic_at(BOX(0.5f, 0.1f, 0.1f), 0.25, 0, 0));
    rig_join(&r, joint_between(PHYSD_JOINT_BALL, POST, BOB, ORIGIN, X));
    for (uint32_t i = 1; i <= links; i++) {
        physd_body_def def = dynamic_at(i < links ? BOX(0.5f, 0.1f, 0.1f) : BOX(0.5f, 0.5f, 0.5f),
                                        0.25 + 0.5 * i, 0, 0);
        def.mass = i < links ? 1 : weight;
        def.mask = 0;
        rig_join(&r,
                 joint_between(PHYSD_JOINT_BALL, i, rig_add(&r, def), (point){0.5 * i, 0, 0}, X));
    }
    double furthest = 0, most_energy = 0;
    for (uint32_t tick = 0; tick < 600; tick++) {
        rig_step(&r, 1);
        furthest = fmax(furthest, distance_between(rig_body(&r, links + 1).position, ORIGIN));
        double energy = 0;
        for (uint32_t i = 0; i <= links; i++)
            energy += energy_of(rig_body(&r, BOB + i), 0) * (i < links ? 1 : (double)weight);
        most_energy = fmax(most_energy, energy);
    }
    const double length = 0.25 + 0.5 * links;
    expect_below(furthest / length - 1, stretch_allowed);
    expect_below(most_energy / (GRAVITY * length * ((double)weight + links / 2.0)), 0.001);
    rig_close(&r);
}

Test(joint, a_chain_holds_a_weight_without_stretching_or_gaining_energy) {
    swing_chain(20, 1, 0.02);
    swing_chain(80, 1, 0.02);
    swing_chain(10, 30, 0.02);
    swing_chain(10, 100, 0.02);
    swing_chain(20, 100, 0.03);
}

Test(joint, jointed_bodies_do_not_collide_unless_told_or_parted) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    physd_body_def cube = dynamic_at(CUBE, 0, 0, 0);
    cube.linear_damping = 10; // so that they stay where they part
    const uint32_t a = rig_add(&r, cube);
    cube.position.x = 0.8;
    const uint32_t b = rig_add(&r, cube);
    physd_joint_def def = joint_between(PHYSD_JOINT_SLIDER, a, b, ORIGIN, X);
    const uint32_t j = rig_join(&r, def);
    rig_step(&r, 60);
    expect_near(rig_body(&r, b).position.x, 0.8, 1e-6);
    def.collide = true;
    rig_set_joint(&r, j, PHYSD_SET_JOINT_COLLIDE, def);
    rig_step(&r, 60);
    expect_near(rig_load(&r, j).coordinate, 0.2, 0.01);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, a, b), 1);
    rig_remove(&r, a);
    cr_expect_not(rig_joint(&r, j).present);
    rig_close(&r);
}

Test(joint, what_hangs_from_a_body_wakes_and_follows_when_that_moves) {
    for (physd_body_type type = PHYSD_BODY_STATIC; type <= PHYSD_BODY_KINEMATIC; type++) {
        rig r = rig_open();
        physd_body_def hook = static_at(SPHERE(0.1f), 0, 0, 0);
        hook.type = type;
        rig_add(&r, hook);
        rig_add(&r, dynamic_at(CUBE, 0, -2, 0));
        rig_join(&r, joint_between(PHYSD_JOINT_BALL, BOB, POST, ORIGIN, X));
        rig_step(&r, 120);
        cr_expect(is_asleep(rig_body(&r, BOB)));
        hook.position.y = 1;
        if (type == PHYSD_BODY_STATIC)
            rig_set(&r, POST, PHYSD_SET_BODY_POSITION, hook);
        else
            rig_move_kinematic(&r, POST, hook.position, QUAT_IDENTITY, 100);
        rig_step(&r, 200);
        expect_near(rig_body(&r, BOB).position.y, -1, 0.002);
        rig_remove(&r, POST);
        rig_step(&r, 30);
        expect_near(rig_body(&r, BOB).velocity.y, -GRAVITY / 2, 0.01);
        rig_close(&r);
    }
}

Test(joint, a_car_sits_on_its_springs_drives_and_turns_by_its_geometry) {
    rig r = rig_open();
    rig_add_floor(&r);
    physd_body_def def = dynamic_at(BOX(1.6f, 0.5f, 4), 0, 0.8, 0);
    def.mass = 1200;
    const uint32_t chassis = rig_add(&r, def);
    physd_joint_def axle;
    for (uint32_t i = 0; i < 4; i++) {
        def = dynamic_at(CYLINDER(0.4f, 0.25f), i & 1 ? 0.8 : -0.8, 0.4, i & 2 ? -1.5 : 1.5);
        def.rotation = quat_from_turn((vec3){0, 0, PI / 2});
        def.mass = 20;
        def.friction = 2;
        axle = joint_between(PHYSD_JOINT_WHEEL, chassis, rig_add(&r, def), def.position, X);
        axle.stiffness = 30000;
        axle.damping = 3000;
        rig_join(&r, axle);
    }
    rig_step(&r, 180);
    expect_near(rig_body(&r, chassis).position.y, 0.8 - 300 * GRAVITY / 30000, 0.005);
    axle.motor_speed = 10;
    axle.max_motor_force = 400;

    for (uint32_t rear = 2; rear < 4; rear++)
        rig_set_joint(&r, rear, PHYSD_SET_JOINT_MOTOR_SPEED | PHYSD_SET_JOINT_MAX_MOTOR_FORCE,
                      axle);
    rig_step(&r, 300);
    expect_near(rig_body(&r, chassis).velocity.z, 4, 0.05);
    expect_near(rig_body(&r, chassis).position.x, 0, 0.1);
    axle.max_motor_force = 0;          // coasting, or the rear axle would be a locked one
    for (uint32_t i = 0; i < 4; i++) { // each front wheel at right angles to a centre 15 m away
        axle.steering_angle = atanf(3 / (i & 1 ? 14.2f : 15.8f));
        rig_set_joint(
            &r, i, i < 2 ? PHYSD_SET_JOINT_STEERING_ANGLE : PHYSD_SET_JOINT_MAX_MOTOR_FORCE, axle);
    }
    rig_step(&r, 90);
    const motion_row car = rig_body(&r, chassis);
    const double radius = hypot(15, 1.5);
    expect_near(vec3_length(car.velocity) / car.angular_velocity.y, radius, 0.07 * radius);
    rig_close(&r);
}

Test(joint, a_parked_car_falls_asleep) {
    for (uint32_t run = 0; run < 4; run++) {
        rig r = rig_open();
        rig_add_floor(&r);
        physd_body_def def = dynamic_at(BOX(1.6f, 0.5f, 3.6f), 0, 0.9, 0);
        def.mass = run & 1 ? 900 : 1500;
        const uint32_t chassis = rig_add(&r, def);
        for (uint32_t i = 0; i < 4; i++) {
            def = dynamic_at(CYLINDER(0.45f, 0.3f), i & 1 ? 1 : -1, 0.45, i & 2 ? -1.3 : 1.3);
            def.rotation = quat_from_turn((vec3){0, 0, PI / 2});
            def.mass = run & 2 ? 25 : 15;
            physd_joint_def axle =
                joint_between(PHYSD_JOINT_WHEEL, chassis, rig_add(&r, def), def.position, X);
            axle.stiffness = 25000;
            axle.damping = 2500;
            rig_join(&r, axle);
        }
        rig_step(&r, 300);
        cr_expect(is_asleep(rig_body(&r, chassis)), "run %u", run);
        rig_close(&r);
    }
}

Test(joint, a_heavy_body_that_only_comes_near_puts_little_load_on_a_bridge) {
    enum { PLANKS = 12 };
    physd_body_def plank = dynamic_at(BOX(0.95f, 0.1f, 2), 0.5, 0, 0);
    plank.mass = 30;
    plank.linear_damping = 3;
    rig r = post_and(plank);
    for (uint32_t i = 0; i <= PLANKS; i++) {
        plank.position.x = i + 1.5;
        if (i + 1 < PLANKS)
            rig_add(&r, plank);
        rig_join(&r, joint_between(PHYSD_JOINT_HINGE, i, i < PLANKS ? i + 1 : POST,
                                   (point){i, 0, 0}, Z));
    }
    rig_step(&r, 300);
    const float at_rest = vec3_length(rig_load(&r, 6).force);
    physd_body_def boulder = dynamic_at(SPHERE(1), 0, 0, 0);
    boulder.position = point_add(rig_body(&r, 6).position, (vec3){0, 1.065f, 0});
    boulder.mass = 1500;
    boulder.gravity_scale = 0;
    rig_add(&r, boulder);
    float most = 0;
    for (uint32_t tick = 0; tick < 4; tick++) {
        rig_step(&r, 1);
        most = max_f(most, vec3_length(rig_load(&r, 6).force));
    }
    expect_below(most / at_rest, 2);
    rig_close(&r);
}

// The hub has more pairs and more joints than any spoke, and is the first body of half the joints.
Test(joint, a_hub_collides_with_just_the_spokes_that_are_not_jointed_to_it) {
    enum { SPOKES = 12 };
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    const uint32_t hub = rig_add(&r, dynamic_at(BOX(50, 1, 50), 0, 0, 0));
    for (uint32_t i = 0; i < SPOKES; i++)
        rig_add(&r, dynamic_at(CUBE, 2 * i, 1, 0));
    rig_step(&r, 1);
    cr_expect_eq(world_summarize(r.world).contacts, SPOKES);
    for (uint32_t spoke = 1; spoke <= SPOKES; spoke++)
        rig_join(&r, joint_between(PHYSD_JOINT_FIXED, spoke % 2 ? hub : spoke,
                                   spoke % 2 ? spoke : hub, (point){0}, (vec3){1, 0, 0}));
    rig_step(&r, 1);
    cr_expect_eq(world_summarize(r.world).contacts, 0);
    for (uint32_t slot = 0; slot < SPOKES / 2; slot++)
        rig_do(&r, &(order){.remove_joint = {OP_REMOVE_JOINT, {slot, PHYSD_ANY_GENERATION}}});
    rig_step(&r, 1);
    cr_expect_eq(world_summarize(r.world).contacts, SPOKES / 2);
    rig_close(&r);
}
