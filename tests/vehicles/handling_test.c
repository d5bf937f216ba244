// Suspension, tyres and brakes against closed forms, at each rate.
#include "tests/vehicles/garage.h"

TestSuite(handling, .timeout = 120);

#define G ((float)GRAVITY)

static float load_on(const track *t, uint32_t one, uint32_t other) {
    return track_wheel(t, one).load + track_wheel(t, other).load;
}

static float yaw_rate(const track *t) {
    return -track_body(t).angular_velocity.y;
}

Test(handling, wheels_at_rest_bear_the_weight_by_the_lever_rule_where_they_were_put) {
    FOR_EACH_RATE (rate) {
        FOR_EACH_OF (float, scale, 0.125f, 0.35f, 0.98f, 2.744f) {
            track t = track_open(rate, 1);
            design d = car_design(scale);
            d.body.center_offset = vec3_scale((vec3){0.1f, 0, 0.4f}, scale);
            d.body.position.y += 0.05 * (double)scale;
            track_add(&t, &d);
            track_run(&t, 6);
            const float weight = d.body.mass * G;
            expect_near(load_on(&t, 0, 1) / weight, 0.5f + 0.4f / WHEELBASE, 0.005);
            expect_near(load_on(&t, 2, 3) / weight, 0.5f - 0.4f / WHEELBASE, 0.005);
            expect_near(load_on(&t, 0, 2) / weight, 0.5f + 0.1f / TRACK, 0.005);
            expect_near(track_body(&t).position.y, HEIGHT * scale, 0.002f * scale);
            cr_expect(is_asleep(track_body(&t)), "at %u Hz, scale %g", rate, (double)scale);
            rig_close(&t.r);
        }
    }
}

// Each wheel bounces its own share of the mass, so the whole heaves as one of them would.
Test(handling, a_spring_has_its_frequency_and_its_damping) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        design d = car_design(1);
        for (uint32_t i = 0; i < 4; i++) {
            d.wheels[i].frequency = 1.25f;
            d.wheels[i].damping_ratio = 0.15f;
        }
        d.body.position.y -= 0.05;
        track_add(&t, &d);
        const double omega = 2 * M_PI * 1.25, decay = 0.15 * omega,
                     w = omega * sqrt(1 - 0.15 * 0.15);
        for (uint32_t tick = 1; tick <= rate; tick++) {
            rig_step(&t.r, 1);
            const double s = (double)tick / rate;
            const double x = -0.05 * exp(-decay * s) * (cos(w * s) + decay / w * sin(w * s));
            if (tick % (rate / 10) == 0)
                expect_near(track_body(&t).position.y - (double)HEIGHT, x, 0.0015);
        }
        rig_close(&t.r);
    }
}

// Stiff springs keep the centre of mass where the formulas have it.
static design stiff_car(void) {
    design d = plain_car_design();
    for (uint32_t i = 0; i < 4; i++)
        d.wheels[i].frequency = 3;
    return d;
}

Test(handling, braking_moves_m_a_h_over_l_to_the_front) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        design d = stiff_car();
        d.body.velocity.z = 30;
        track_add(&t, &d);
        track_drive(&t, 0, 0, 0.3f, 0);
        track_run(&t, 2);
        const float before = track_speed(&t);
        track_run(&t, 1);
        const float moved = MASS * (before - track_speed(&t)) * HEIGHT / WHEELBASE;
        cr_expect_gt(moved, 1000);
        expect_near((load_on(&t, 0, 1) - load_on(&t, 2, 3)) / 2 / moved, 1, 0.02);
        rig_close(&t.r);
    }
}

Test(handling, a_turn_moves_m_a_h_over_t_to_the_outside_and_a_bar_takes_it_to_its_axle) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        design d = stiff_car();
        const float spring = MASS / 4 * (6 * PI) * (6 * PI);
        const physd_anti_roll_bar_def bar = {ARRAY(((uint32_t[]){0, 1})), .stiffness = spring / 2};
        d.def.anti_roll_bars = (physd_array){&bar, 1, sizeof bar};
        d.body.velocity.z = 15;
        track_add(&t, &d);
        track_cruise(&t, 15, 0.1f, 8);
        const float moved = MASS * track_speed(&t) * yaw_rate(&t) * HEIGHT / TRACK;
        cr_expect_gt(moved, 1500);
        expect_near((load_on(&t, 0, 2) - load_on(&t, 1, 3)) / 2 / moved, 1, 0.02);
        expect_near((track_wheel(&t, 0).load - track_wheel(&t, 1).load) / 2 / moved, 2. / 3, 0.02);
        rig_close(&t.r);
    }
}

static double braking_distance(uint32_t rate, float friction, float speed, bool abs) {
    track t = track_open(rate, friction);
    design d = car_design(1);
    d.def.abs = abs;
    d.def.drag_area = 0;
    d.body.velocity.z = speed;
    track_add(&t, &d);
    track_drive(&t, 0, 0, 1, 0);
    track_run(&t, 0.5);
    expect_near(track_wheel(&t, 0).slip_ratio, abs ? -0.12 : -1, 0.01);
    track_run(&t, (double)(speed / (0.7f * friction * G)) + 2);
    const motion_row end = track_body(&t);
    cr_expect(is_asleep(end) && fabs(end.position.x) < 0.05, "at %u Hz", rate);
    rig_close(&t.r);
    return end.position.z;
}

Test(handling, with_abs_it_stops_in_v_squared_over_2_mu_g_and_locked_it_slides_further) {
    FOR_EACH_RATE (rate) {
        FOR_EACH_OF (float, friction, 0.3f, 0.75f, 1.2f) {
            const double ideal = 30 * 30 / (2 * (double)friction * GRAVITY);
            expect_near(braking_distance(rate, friction, 30, true) / ideal, 1.03, 0.03);
            expect_near(braking_distance(rate, friction, 30, false) / ideal, 1 / 0.81, 0.05);
        }
    }
}

Test(handling, a_slow_turn_has_the_radius_that_its_steering_gives) {
    FOR_EACH_RATE (rate) {
        FOR_EACH_OF (float, steer, -1, -0.3f, 0.4f) {
            track t = track_open(rate, 1);
            const design d = plain_car_design();
            track_add(&t, &d);
            track_cruise(&t, 1, steer, 5);
            const float ahead = quat_unrotate(track_body(&t).rotation, track_body(&t).velocity).z;
            expect_near(ahead / yaw_rate(&t) * tanf(0.6f * steer) / WHEELBASE, 1, 0.01);
            rig_close(&t.r);
        }
    }
}

// steer = L / R + K a / g, with K = W / C of the front less that of the rear, and a cornering
// stiffness C = 2 mu W / peak_slip.
Test(handling, it_understeers_as_the_bicycle_model_does) {
    FOR_EACH_RATE (rate) {
        FOR_EACH_OF (float, speed, 10, 25, 40) {
            track t = track_open(rate, 1);
            design d = plain_car_design();
            const physd_differential_def open = {.wheels = ARRAY(((uint32_t[]){2, 3}))};
            d.def.differentials = (physd_array){&open, 1, sizeof open};
            for (uint32_t i = 0; i < 4; i++)
                d.wheels[i].slip_curves.lateral = (physd_slip_curve){i < 2 ? 0.2f : 0.1f, 1, 0.8f};
            d.body.velocity.z = speed;
            track_add(&t, &d);
            const float gradient = (0.2f - 0.1f) / 2,
                        angle = 0.15f * (WHEELBASE * G / (speed * speed) + gradient);
            track_cruise(&t, speed, angle / 0.6f, 8);
            const float v = track_speed(&t), turn = yaw_rate(&t);
            expect_near((angle - WHEELBASE * turn / v) / (v * turn / G) / gradient, 1, 0.03);
            rig_close(&t.r);
        }
    }
}

Test(handling, a_tyre_has_the_force_of_its_curve_and_less_grip_under_more_load) {
    FOR_EACH_OF (float, slip, 0.02f, 0.036f, 0.065f, 0.117f, 0.21f, 0.38f, 0.68f, 1.22f) {
        FOR_EACH_OF (float, burden, 1, 2) {
            track t = track_open(60, 0.8f);
            design d = stiff_car();
            for (uint32_t i = 0; i < 4; i++)
                d.wheels[i].slip_curves.lateral = (physd_slip_curve){0.15f, 1.2f, 0.7f};
            d.body.lock_rotation = true;
            track_add(&t, &d);
            for (uint32_t tick = 0; tick < 120; tick++) {
                const vec3 down = {0, (1 - burden) * MASS * G, 0};
                rig_do(&t.r,
                       &(order){.apply_load = {OP_APPLY_LOAD, slot_id(t.body), down, .ticks = 1}});
                d.body.velocity = (vec3){-20 * slip, track_body(&t).velocity.y, 20};
                rig_set(&t.r, t.body, PHYSD_SET_BODY_VELOCITY, d.body);
                rig_step(&t.r, 1);
            }
            const wheel_row w = track_wheel(&t, 0);
            const float p = tanf(w.slip_angle) / 0.15f, rise = 2 * p / (1 + p * p);
            const float grip = p < 1 ? 1.2f * rise : 0.7f + 0.5f * rise * rise;
            expect_near(w.slip_angle, atanf(slip), 0.02);
            expect_near(w.side_force / w.load, 0.8f * grip / (0.9f + 0.1f * burden), 0.01);
            rig_close(&t.r);
        }
    }
}

static track park_on_slope(uint32_t rate, float degrees, float heading, point at, bool sleeps) {
    track t = track_open_empty(rate);
    physd_body_def slope = static_at(BOX(400, 2, 400), at.x, at.y, at.z);
    slope.rotation = quat_from_turn((vec3){-degrees * PI / 180, 0, 0});
    slope.friction = 0.6f;
    rig_add(&t.r, slope);
    design d = car_design(1);
    d.body.position = point_add(at, quat_rotate(slope.rotation, (vec3){30, 1 + HEIGHT, 50}));
    d.body.rotation = quat_mul(slope.rotation, quat_from_turn((vec3){0, heading, 0}));
    d.body.can_sleep = sleeps;
    track_add(&t, &d);
    track_drive(&t, 0, 0, 1, 0);
    track_run(&t, 5);
    return t;
}

Test(handling, braked_on_a_slope_it_neither_creeps_nor_trembles) {
    FOR_EACH_RATE (rate) {
        for (uint32_t i = 0; i < 4; i++) {
            const point at = {i == 3 ? 5e5 : 0, 0, 0};
            track t = park_on_slope(rate, 20, (float[]){0, PI / 2, PI, 0.7f}[i], at, false);
            const point start = track_body(&t).position;
            float fastest = 0;
            for (uint32_t second = 0; second < 60; second++) {
                track_run(&t, 1);
                fastest = max_f(fastest, track_speed(&t));
            }
            expect_below(distance_between(start, track_body(&t).position), 1e-4);
            expect_below(fastest, 1e-3);
            rig_close(&t.r);
        }
    }
}

Test(handling, parked_on_the_level_its_tyres_push_straight_up) {
    FOR_EACH_RATE (rate) {
        for (uint32_t drop = 0; drop < 2; drop++) {
            track t = track_open(rate, 1);
            design d = rate % 20 ? truck_design() : car_design(1);
            d.body.position.y += 0.5 * drop;
            track_add(&t, &d);
            track_run(&t, 5);
            for (uint32_t i = 0; i < d.wheel_count; i++) {
                const wheel_row w = track_wheel(&t, i);
                expect_below(fabsf(w.side_force) + fabsf(w.forward_force), 0.03f * w.load);
            }
            rig_close(&t.r);
        }
    }
}

Test(handling, parked_on_a_slope_it_sleeps_and_let_go_it_rolls) {
    track t = park_on_slope(60, 20, 0, (point){0}, true);
    cr_expect(is_asleep(track_body(&t)));
    track_drive(&t, 0, 0, 1, 0);
    cr_expect(is_asleep(track_body(&t)), "controls that are as they were woke it");
    track_drive(&t, 0, 0, 0, 0);
    track_run(&t, 1);
    const float angle = 20 * PI / 180;
    expect_near(track_vehicle(&t).speed, -G * (sinf(angle) - 0.013f * cosf(angle)) / 1.04f, 0.05);
    rig_close(&t.r);

    t = park_on_slope(60, 35, PI / 2, (point){0}, true);
    cr_expect_gt(track_speed(&t), 2, "it holds where friction cannot");
    rig_close(&t.r);
}

Test(handling, downforce_adds_to_the_load) {
    track t = track_open(60, 1);
    design d = stiff_car();
    d.def.downforce_area = 3;
    d.body.velocity.z = 50;
    track_add(&t, &d);
    track_run(&t, 2);
    const float v = track_speed(&t);
    expect_near((load_on(&t, 0, 1) + load_on(&t, 2, 3) - MASS * G) / (0.6125f * 3 * v * v), 1,
                0.01);
    rig_close(&t.r);
}

// ---- At the limit -------------------------------------------------------------------------------

typedef struct manoeuvre {
    float speed, throttle, steer, brake, handbrake, seconds;
} manoeuvre;

typedef struct outcome {
    float turned, speed, most_sideslip, least_upright;
    double distance;
} outcome;

static outcome perform(uint32_t rate, design d, float friction, manoeuvre m) {
    track t = track_open(rate, friction);
    d.body.velocity.z = m.speed;
    track_add(&t, &d);
    track_run(&t, 0.5);
    const point start = track_body(&t).position;
    track_drive(&t, m.throttle, m.steer, m.brake, m.handbrake);
    outcome o = {.least_upright = 1};
    for (uint32_t tick = 0; tick < (uint32_t)(m.seconds * (float)rate); tick++) {
        const float before = track_heading(&t);
        rig_step(&t.r, 1);
        o.turned += remainderf(track_heading(&t) - before, 2 * PI);
        o.least_upright = min_f(o.least_upright, track_upright(&t));
        if (track_speed(&t) > 10)
            o.most_sideslip = max_f(o.most_sideslip, track_sideslip(&t));
    }
    o.speed = track_speed(&t);
    o.distance = distance_between(start, track_body(&t).position);
    rig_close(&t.r);
    return o;
}

static const manoeuvre manoeuvres[] = {
    {0, 1, 0, 0, 0, 10},     {0, 1, 0.2f, 0, 0, 6},      {30, 0, 1, 0, 0, 3},
    {30, 1, 0.1f, 0, 0, 3},  {45, 0, 0.05f, 1, 0, 3},    {30, 0, 0.15f, 0.3f, 0, 3},
    {50, 0, 0.04f, 0, 0, 4}, {20, 0.5f, -0.4f, 0, 0, 3},
};

Test(handling, given_only_its_wheels_a_car_neither_spins_nor_tips) {
    for (const manoeuvre *m = manoeuvres; m < manoeuvres + sizeof manoeuvres / sizeof *m; m++) {
        for (uint32_t i = 0; i < 4; i++) {
            const outcome o =
                perform(60, i % 2 ? plain_car_design() : car_design(1), i < 2 ? 1 : 0.5f, *m);
            cr_expect(o.most_sideslip < 0.3f && o.least_upright > 0.99f,
                      "manoeuvre %d, car %u: a sideslip of %g", (int)(m - manoeuvres), i,
                      (double)o.most_sideslip);
        }
    }
}

Test(handling, results_agree_at_all_rates) {
    for (const manoeuvre *m = manoeuvres; m < manoeuvres + sizeof manoeuvres / sizeof *m; m++) {
        const outcome fine = perform(240, car_design(1), 1, *m);
        FOR_EACH_RATE (rate) {
            const outcome o = perform(rate, car_design(1), 1, *m);
            expect_near(o.turned, fine.turned, 0.03f * fabsf(fine.turned) + 0.002f);
            expect_near(o.speed, fine.speed, 0.03f * fine.speed);
            expect_near(o.distance, fine.distance, 0.03 * fine.distance);
        }
    }
}

Test(handling, the_handbrake_swings_it_round) {
    const manoeuvre plain = {20, 0, 0.4f, 0, 0, 1.5f}, pulled = {20, 0, 0.4f, 0, 1, 1.5f};
    const outcome fine = perform(240, car_design(1), 1, pulled);
    cr_expect(fine.turned > 2 && fine.most_sideslip > 1, "it turned by %g", (double)fine.turned);
    expect_below(perform(240, car_design(1), 1, plain).turned, 1);
    FOR_EACH_RATE (rate)
        expect_near(perform(rate, car_design(1), 1, pulled).turned / fine.turned, 1, 0.05);
}
