// Single bodies against the closed forms of mechanics.
#include "tests/world/rig.h"

TestSuite(motion, .timeout = 60);

static const double h = DT / 4;

Test(motion, free_fall) {
    rig r = rig_open();
    const uint32_t ball = rig_add(&r, dynamic_at(SPHERE(0.5f), 0, 100, 0));
    rig_step(&r, 120);
    expect_near(rig_body(&r, ball).velocity.y, -GRAVITY * 2, 1e-3);
    // Semi-implicit Euler is half a substep ahead of the parabola.
    expect_near(rig_body(&r, ball).position.y, 100 - GRAVITY * 2 * (2 + h) / 2, 1e-3);
    rig_close(&r);
}

static double rebound_height(const physd_shape_def *s, float restitution, double drop) {
    rig r = rig_open();
    rig_add_floor(&r);
    physd_body_def def = dynamic_at(s, 0, 0.5 + drop, 0);
    def.restitution = restitution;
    const uint32_t slot = rig_add(&r, def);
    for (uint32_t i = 0; i < 600 && rig_body(&r, slot).velocity.y <= 0.5f; i++)
        rig_step(&r, 1);
    double top = 0;
    for (; rig_body(&r, slot).velocity.y > 0; rig_step(&r, 1))
        top = fmax(top, rig_body(&r, slot).position.y);
    top = fmax(top, rig_body(&r, slot).position.y);
    expect_below(vec3_length(rig_body(&r, slot).angular_velocity), 0.05);
    rig_close(&r);
    return top - 0.5;
}

Test(motion, a_bounce_returns_the_square_of_its_restitution) {
    for (uint32_t i = 0; i < 12; i++) {
        const double drop = 1 + 0.37 * i, e = i % 3 == 0 ? 1 : i % 3 == 1 ? 0.8 : 0.5;
        const double expected = e * e * drop;
        expect_near(rebound_height(SPHERE(0.5f), (float)e, drop), expected * 0.99,
                    expected * 0.01 + 0.002);
        expect_near(rebound_height(CUBE, (float)e, drop), expected * 0.99,
                    expected * 0.015 + 0.002);
    }
}

Test(motion, equal_balls_swap_velocities_and_unequal_ones_keep_momentum) {
    for (uint32_t mass = 1; mass <= 27; mass *= 3) {
        rig r = rig_open();
        rig_gravity(&r, (vec3){0});
        physd_body_def def = dynamic_at(SPHERE(0.5f), -2, 0, 0);
        def.restitution = 1;
        def.velocity.x = 4;
        const uint32_t cue = rig_add(&r, def);
        def = dynamic_at(def.shape, 0, 0, 0);
        def.mass = (float)mass;
        const uint32_t struck = rig_add(&r, def);
        rig_step(&r, 60);
        expect_near(rig_body(&r, cue).velocity.x, 4 * (1.0 - mass) / (1.0 + mass), 1e-3);
        expect_near(rig_body(&r, struck).velocity.x, 8 / (1.0 + mass), 1e-3);
        rig_close(&r);
    }
}

Test(motion, sliding_stops_where_friction_says) {
    const vec3 velocities[] = {{5, 0, 0}, {3, 0, -4}, {0, 0, 12}};
    for (uint32_t i = 0; i < 3; i++) {
        rig r = rig_open();
        rig_add_floor(&r);
        physd_body_def def = dynamic_at(BOX(2, 1, 0.9f + (float)i), 0, 0.5, 0);
        def.velocity = velocities[i];
        def.friction = 0.18f; // with the floor's 0.5, 0.3
        const uint32_t box = rig_add(&r, def);
        rig_step(&r, 400);
        const double seconds = (double)vec3_length(def.velocity) / (0.3 * GRAVITY);
        const vec3 way = vec3_scale(def.velocity, (float)seconds / 2);
        expect_below(distance_between(rig_body(&r, box).position, point_add(def.position, way)),
                     0.005f * vec3_length(way));
        cr_expect(is_asleep(rig_body(&r, box)));
        rig_close(&r);
    }
}

// How far a body gets down a slope in two seconds.
static double run_down(const physd_shape_def *s, double degrees, float rolling_resistance) {
    rig r = rig_open();
    physd_body_def slope = static_at(BOX(200, 2, 20), 0, 0, 0);
    slope.rotation = quat_from_turn((vec3){0, 0, (float)(degrees * M_PI / 180)});
    rig_add(&r, slope);
    physd_body_def def = dynamic_at(s, 0, 0, 0);
    def.position = point_add(def.position, quat_rotate(slope.rotation, (vec3){0, 1.5f, 0}));
    def.rotation =
        s->type == PHYSD_SHAPE_CYLINDER ? quat_from_turn((vec3){PI / 2, 0, 0}) : slope.rotation;
    def.rolling_resistance = rolling_resistance;
    def.can_sleep = false;
    const uint32_t slot = rig_add(&r, def);
    rig_step(&r, 120);
    const double distance = distance_between(rig_body(&r, slot).position, def.position);
    rig_close(&r);
    return distance;
}

Test(motion, a_box_holds_on_a_slope_up_to_the_angle_of_friction) {
    expect_below(run_down(CUBE, 10, 0), 0.002);
    expect_below(run_down(CUBE, 26, 0), 0.002); // atan 0.5 is 26.57 degrees
    for (uint32_t degrees = 28; degrees < 45; degrees += 5) {
        const double angle = degrees * M_PI / 180,
                     expected = 2 * GRAVITY * (sin(angle) - 0.5 * cos(angle));
        expect_near(run_down(CUBE, degrees, 0), expected, 0.01 * expected);
    }
}

Test(motion, round_bodies_roll_by_their_inertia_and_rolling_resistance) {
    const double angle = 20 * M_PI / 180, fall = 2 * GRAVITY;
    expect_near(run_down(SPHERE(0.5f), 20, 0), fall * sin(angle) * 5 / 7, 0.02);
    expect_near(run_down(CYLINDER(0.5f, 1), 20, 0), fall * sin(angle) * 2 / 3, 0.03);
    expect_near(run_down(SPHERE(0.5f), 20, 0.1f), fall * (sin(angle) - 0.1 * cos(angle)) * 5 / 7,
                0.02);
    expect_below(run_down(SPHERE(0.5f), 5, 0.1f), 0.005);
}

Test(motion, damping_decays_exponentially) {
    rig r = rig_open();
    physd_body_def def = dynamic_at(SPHERE(0.5f), 0, 0, 0);
    def.gravity_scale = 0;
    def.velocity.x = def.angular_velocity.y = 10;
    def.linear_damping = 1;
    def.angular_damping = 2;
    const uint32_t ball = rig_add(&r, def);
    rig_step(&r, 60);
    expect_near(rig_body(&r, ball).velocity.x, 10 * exp(-1), 1e-3);
    expect_near(rig_body(&r, ball).angular_velocity.y, 10 * exp(-2), 1e-3);
    expect_near(rig_body(&r, ball).velocity.y, 0, 0);
    rig_close(&r);
}

Test(motion, forces_add_up_and_last_their_ticks) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    const uint32_t ball = rig_add(&r, dynamic_at(SPHERE(0.5f), 0, 0, 0));
    order o = order_of(OP_APPLY_FORCE);
    o.apply_force.body = slot_id(ball);
    o.apply_force.force.x = 30;
    rig_do(&r, &o);
    rig_do(&r, &o);
    o.apply_force =
        (apply_force_order){OP_APPLY_FORCE, slot_id(ball), {0, 0, 6}, {0.5, 0, 0}, true, 10};
    rig_do(&r, &o);
    rig_step(&r, 30);
    expect_near(rig_body(&r, ball).velocity.x, 60 * DT, 1e-5);
    expect_near(rig_body(&r, ball).velocity.z, 6 * 10 * DT, 1e-5);
    expect_near(rig_body(&r, ball).angular_velocity.y, -3 * 10 * DT / 0.1, 1e-4);
    rig_close(&r);
}

Test(motion, an_impulse_off_centre_spins_by_the_given_inertia_about_the_given_centre) {
    rig r = rig_open();
    physd_body_def def = dynamic_at(CUBE, 0, 0, 0);
    def.mass = 2;
    def.inertia = (vec3){3, 4, 5};
    def.center_offset.x = -1;
    const uint32_t box = rig_add(&r, def);
    rig_do(&r, &(order){.apply_impulse = {
                            OP_APPLY_IMPULSE, slot_id(box), {0, 10, 0}, {0.5, 0, 0}, true}});
    expect_near(rig_body(&r, box).velocity.y, 5, 1e-6);
    expect_near(rig_body(&r, box).angular_velocity.z, 1.5 * 10 / 5, 1e-5);
    expect_near(rig_body(&r, box).position.x, 0, 0);
    rig_close(&r);
}

typedef struct spin_state {
    vec3 momentum;
    float energy;
} spin_state;

static spin_state spin_of(motion_row body, vec3 size) {
    const vec3 squared = vec3_mul(size, size);
    const vec3 moments = vec3_scale(
        (vec3){squared.y + squared.z, squared.x + squared.z, squared.x + squared.y}, 1.f / 12);
    const vec3 local = quat_unrotate(body.rotation, body.angular_velocity);
    return (spin_state){quat_rotate(body.rotation, vec3_mul(local, moments)),
                        vec3_dot(local, vec3_mul(local, moments)) / 2};
}

// Returns the least cosine between the body's main axis of spin and where that started.
static float tumble(vec3 size, vec3 spin, vec3 axis) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    physd_body_def def = dynamic_at(BOX(size.x, size.y, size.z), 0, 0, 0);
    def.angular_velocity = spin;
    const uint32_t box = rig_add(&r, def);
    const spin_state start = spin_of(rig_body(&r, box), size);
    float least_cosine = 1, drift = 0, most_energy = 0, least_energy = INFINITY;
    for (uint32_t i = 0; i < 600; i++) {
        rig_step(&r, 1);
        const spin_state now = spin_of(rig_body(&r, box), size);
        least_cosine =
            min_f(least_cosine, vec3_dot(quat_rotate(rig_body(&r, box).rotation, axis), axis));
        drift = max_f(drift, vec3_length(vec3_sub(now.momentum, start.momentum)));
        most_energy = max_f(most_energy, now.energy);
        least_energy = min_f(least_energy, now.energy);
    }
    expect_below(drift / vec3_length(start.momentum), 0.01);
    expect_below(most_energy / start.energy, 1.01);
    expect_below(1 - least_energy / start.energy, 0.1);
    rig_close(&r);
    return least_cosine;
}

Test(motion, a_spinning_box_tumbles_about_its_middle_axis_only) {
    expect_below(tumble((vec3){0.2f, 1, 2}, (vec3){1, 20, 1}, (vec3){0, 1, 0}), -0.9);
    expect_below(-tumble((vec3){0.2f, 1, 2}, (vec3){20, 1, 1}, (vec3){1, 0, 0}),
                 -cos(10 * M_PI / 180));
    tumble((vec3){0.2f, 1, 2}, (vec3){3, 60, 3}, (vec3){0, 1, 0});
    tumble((vec3){0.05f, 0.06f, 3}, (vec3){10, 5, 40}, (vec3){0, 0, 1});
}

Test(motion, locked_axes_stay_put) {
    rig r = rig_open();
    physd_body_def slope = static_at(BOX(100, 2, 100), 0, -1, 0);
    slope.rotation = quat_from_turn((vec3){0.4f, 0, 0.3f});
    rig_add(&r, slope);
    physd_body_def def = dynamic_at(SPHERE(0.5f), 0, 2, 0);
    def.locks = PHYSD_LOCK_Z | PHYSD_LOCK_ANGULAR_X | PHYSD_LOCK_ANGULAR_Y;
    def.velocity.z = 3;
    const uint32_t flat = rig_add(&r, def);
    def = dynamic_at(CUBE, 10, 6, 0);
    def.lock_rotation = true;
    const uint32_t upright = rig_add(&r, def);
    rig_step(&r, 180);
    const motion_row ball = rig_body(&r, flat);
    expect_below(ball.position.x, -0.5);
    expect_below(1, ball.angular_velocity.z);
    cr_expect(ball.position.z == 0 && ball.rotation.x == 0 && ball.rotation.y == 0);
    cr_expect(vec3_is_zero(quat_vector(rig_body(&r, upright).rotation)));
    rig_close(&r);
}

Test(motion, a_conveyor_and_a_platform_carry_what_lies_on_them) {
    for (uint32_t kinematic = 0; kinematic < 2; kinematic++) {
        rig r = rig_open();
        physd_body_def belt = static_at(BOX(100, 1, 100), 0, -0.5, 0);
        belt.rotation = quat_from_turn((vec3){0, PI / 2, 0}); // its Z is the world's X
        belt.type = kinematic ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_STATIC;
        belt.velocity.x = kinematic ? 2 : 0;
        belt.surface_velocity.z = kinematic ? 0 : 2;
        rig_add(&r, belt);
        const uint32_t box = rig_add(&r, dynamic_at(CUBE, 0, 0.5, 0));
        rig_step(&r, 180);
        expect_near(rig_body(&r, box).velocity.x, 2, 1e-3);
        expect_near(rig_body(&r, box).position.x, 2 * 3 - 2 * 2 / (2 * 0.5 * GRAVITY), 0.02);
        rig_close(&r);
    }
}

Test(motion, a_kinematic_move_arrives_exactly_and_stops) {
    rig r = rig_open();
    physd_body_def def = dynamic_at(BOX(4, 1, 4), 0, 0, 0);
    def.type = PHYSD_BODY_KINEMATIC;
    const uint32_t lift = rig_add(&r, def), box = rig_add(&r, dynamic_at(CUBE, 0, 1, 0));
    rig_step(&r, 120);
    cr_expect(is_asleep(rig_body(&r, box)));
    rig_move_kinematic(&r, lift, (point){0, 0.1, 0}, quat_from_turn((vec3){0, 0.1f, 0}), 600);
    rig_step(&r, 300);
    expect_near(rig_body(&r, lift).position.y, 0.05, 1e-6);
    cr_expect(!is_asleep(rig_body(&r, lift)) && !is_asleep(rig_body(&r, box)));
    rig_step(&r, 400);
    expect_near(rig_body(&r, lift).position.y, 0.1, 0);
    expect_near(rig_body(&r, box).position.y, 1.1, 1e-3);
    expect_near(quat_to_turn(rig_body(&r, box).rotation).y, 0.1, 1e-3);
    cr_expect(vec3_is_zero(rig_body(&r, lift).velocity) && is_asleep(rig_body(&r, box)));
    rig_close(&r);
}

Test(motion, materials_override_the_body_where_they_are_defined) {
    rig r = rig_open();
    rig_add(&r, static_at(SHAPE(BOX, .size = {100, 2, 100}, .material = 7), 0, -1, 0));
    rig_do(&r, &(order){.set_material = {OP_SET_MATERIAL, 7, 0.02f, 0, 0}});
    physd_body_def def = dynamic_at(SHAPE(BOX, .size = {1, 1, 1}, .material = 8), 0, 0.5, 0);
    def.velocity.x = 5;
    const uint32_t box = rig_add(&r, def);
    rig_step(&r, 60);
    expect_near(rig_body(&r, box).velocity.x, 5 - sqrt(0.02 * 0.5) * GRAVITY, 0.01);
    cr_expect_eq(rig_ray(&r, (point){-5, 1, 0}, (vec3){0, -1, 0}, 5).material, 7);
    rig_close(&r);
}
