// Engines, gearboxes and differentials, and the vehicles that are not cars.
#include "tests/vehicles/garage.h"

TestSuite(drivetrain, .timeout = 120);

#define RPM (2 * PI / 60)

static const physd_torque_point flat[] = {{0, 1}};

// With one gear, whose ratio is all in the final drive.
static design geared_car(float torque, float ratio) {
    static const float direct[] = {1};
    design d = plain_car_design();
    d.def.engine.max_torque = torque;
    d.def.engine.torque_curve = ARRAY(flat);
    d.def.gearbox.ratios = ARRAY(direct);
    d.def.gearbox.final_drive = ratio;
    return d;
}

static void shift(track *t, float gear, float clutch) {
    rig_do(
        &t->r,
        &(order){
            .drive = {
                OP_DRIVE, {t->vehicle, PHYSD_ANY_GENERATION}, .gear = gear, true, clutch, true}});
}

// a = (T G / r) / (m + (4 I_wheel + I_engine G^2) / r^2)
Test(drivetrain, it_accelerates_by_its_torque_over_all_that_has_inertia) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        design d = geared_car(150, 8);
        d.def.engine.inertia = 0.3f;
        for (uint32_t i = 0; i < 4; i++)
            d.wheels[i].inertia = 2;
        d.body.velocity.z = 12;
        track_add(&t, &d);
        track_drive(&t, 1, 0, 0, 0);
        track_run(&t, 1);
        const float before = track_speed(&t);
        track_run(&t, 2);
        const float mass = MASS + (4 * 2 + 0.3f * 64) / (RADIUS * RADIUS);
        expect_near((track_speed(&t) - before) / 2 / (150 * 8 / RADIUS / mass), 1, 0.015);
        expect_near(track_vehicle(&t).rpm * RPM / (track_wheel(&t, 2).speed / RADIUS), 8, 0.01);
        rig_close(&t.r);
    }
}

// The curve gives the same power P at any speed, so P = rho CdA v^3 / 2, but for the tyres' slip.
Test(drivetrain, top_speed_follows_from_power_and_drag) {
    physd_torque_point curve[16];
    for (uint32_t i = 0; i < 16; i++)
        curve[i] = (physd_torque_point){3000 + 200 * (float)i, 3000 / (3000 + 200 * (float)i)};
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        design d = geared_car(300, 3);
        d.def.engine.torque_curve = ARRAY(curve);
        d.def.drag_area = 1.2f;
        d.body.velocity.z = 40;
        track_add(&t, &d);
        track_drive(&t, 1, 0, 0, 0);
        track_run(&t, 80);
        expect_near(track_speed(&t) / cbrtf(300 * 3000 * RPM / (0.6125f * 1.2f)), 1, 0.01);
        rig_close(&t.r);
    }
}

Test(drivetrain, the_limiter_holds_the_engine_steady) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        const design d = geared_car(200, 12);
        track_add(&t, &d);
        track_drive(&t, 1, 0, 0, 0);
        track_run(&t, 10);
        for (uint32_t i = 0; i < 5; i++, rig_step(&t.r, 1)) {
            expect_near(track_vehicle(&t).rpm, 6500, 1);
            expect_near(track_speed(&t), 6500 * RPM / 12 * RADIUS, 0.02);
        }
        rig_close(&t.r);
    }
}

Test(drivetrain, an_automatic_goes_up_through_its_gears_and_then_brakes_into_reverse) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        const design d = car_design(1);
        track_add(&t, &d);
        track_run(&t, 2);
        cr_expect(is_asleep(track_body(&t)) && track_vehicle(&t).gear == 0);
        expect_near(track_vehicle(&t).rpm, 800, 0.1);
        track_drive(&t, 1, 0, 0, 0);
        int32_t gear = 0;
        for (uint32_t tenth = 1; tenth <= 600; tenth++) {
            track_run(&t, 0.1);
            const vehicle_row v = track_vehicle(&t);
            cr_assert(v.gear == gear || v.gear == gear + 1, "from gear %d to %d", gear, v.gear);
            gear = v.gear;
            if (tenth == 70)
                expect_near(v.speed, 30, 3);
        }
        cr_expect_eq(gear, 6);
        track_drive(&t, -1, 0, 0, 0);
        track_run(&t, 12);
        cr_expect(track_vehicle(&t).gear == -1 && track_vehicle(&t).speed < -10);
        rig_close(&t.r);
    }
}

Test(drivetrain, a_manual_stays_in_its_gear_and_its_pedal_frees_the_engine) {
    track t = track_open(60, 1);
    design d = plain_car_design();
    d.def.gearbox.manual = true;
    d.def.gearbox.ratios = ARRAY(((float[]){3, 2}));
    d.def.gearbox.reverse_ratio = 6;
    d.def.gearbox.final_drive = 5;
    track_add(&t, &d);
    track_drive(&t, 1, 0, 0, 0);
    for (uint32_t i = 0; i < 2; i++) {
        shift(&t, (float)i, (float)i);
        track_run(&t, 2);
        expect_near(track_vehicle(&t).rpm, 6500, 1);
        expect_below(track_speed(&t), 1e-4);
    }
    for (uint32_t i = 0; i < 3; i++) {
        shift(&t, (float[]){1, 2, -1}[i], 0);
        track_run(&t, 25);
        expect_near(track_vehicle(&t).speed, 6500 * RPM * RADIUS / 5 / ((float[]){3, 2, -6})[i],
                    0.05);
    }
    rig_close(&t.r);
}

Test(drivetrain, a_shut_throttle_brakes_by_the_engine_and_never_creeps) {
    track t = track_open(60, 1);
    design d = geared_car(200, 8);
    d.def.engine.braking_torque = 60;
    d.def.engine.inertia = 0.01f;
    d.body.velocity.z = 25;
    track_add(&t, &d);
    track_drive(&t, 0.01f, 0, 0, 0);
    rig_step(&t.r, 1);
    track_drive(&t, 0, 0, 0, 0);
    track_run(&t, 1);
    const float force = track_wheel(&t, 2).forward_force + track_wheel(&t, 3).forward_force;
    expect_near(force / (-60 * track_vehicle(&t).rpm / 6500 * 8 / RADIUS), 1, 0.05);
    track_drive(&t, 0, 0, 1, 0);
    track_run(&t, 5);
    track_drive(&t, 0, 0, 0, 0);
    track_run(&t, 2);
    cr_expect(is_asleep(track_body(&t)));
    rig_close(&t.r);
}

// The left wheels are on ice, and the car is tied down.
static track pull_on_split_ground(uint32_t rate, physd_differential_def rear, bool aided) {
    track t = track_open_empty(rate);
    for (int side = -1; side <= 1; side += 2) {
        physd_body_def ground = static_at(BOX(10, 2, 100), 5 * side, -1, 0);
        ground.friction = side > 0 ? 0.1f : 1;
        rig_add(&t.r, ground);
    }
    design d = geared_car(100, 6);
    rear.wheels = ARRAY(((uint32_t[]){2, 3}));
    d.def.differentials = (physd_array){&rear, 1, sizeof rear};
    d.def.traction_control = aided;
    d.body.lock_rotation = true;
    d.body.locks = PHYSD_LOCK_X | PHYSD_LOCK_Z;
    track_add(&t, &d);
    track_drive(&t, 1, 0, 0, 0);
    track_run(&t, 20);
    return t;
}

Test(drivetrain, a_differential_moves_as_much_torque_off_the_ice_as_its_lock_allows) {
    const float ice = 0.08f * MASS / 4 * (float)GRAVITY, whole = 100 * 6 / RADIUS;
    const struct {
        physd_differential_def differential;
        bool aided;
        float force; // of the wheel that grips
    } cases[] = {
        {{.lock = 0}, false, ice},
        {{.lock = 0.5f}, false, 3 * ice},
        {{.preload = 100}, false, ice + 100 / RADIUS},
        {{.split = 0.25f}, false, 3 * ice},
        {{.lock = 0}, true, whole / 2},
    };
    FOR_EACH_RATE (rate) {
        for (uint32_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            track t = pull_on_split_ground(rate, cases[i].differential, cases[i].aided);
            expect_near(track_wheel(&t, 3).forward_force / cases[i].force, 1, 0.03);
            rig_close(&t.r);
        }
        track t = pull_on_split_ground(rate, (physd_differential_def){.lock = 1}, false);
        expect_near((track_wheel(&t, 2).forward_force + track_wheel(&t, 3).forward_force) / whole,
                    1, 0.01);
        expect_near(track_wheel(&t, 2).speed, 0, 1e-3);
        rig_close(&t.r);
    }
}

Test(drivetrain, a_centre_differential_splits_the_torque_between_the_axles) {
    track t = track_open(60, 1);
    design d = geared_car(200, 8);
    const physd_differential_def all[] = {{.wheels = ARRAY(((uint32_t[]){0, 1}))},
                                          {.wheels = ARRAY(((uint32_t[]){3, 2}))},
                                          {ARRAY(((uint32_t[]){0, 1, 2, 3})), .split = 0.3f}};
    d.wheels[0].driven = d.wheels[1].driven = true;
    d.def.differentials = ARRAY(all);
    d.body.locks = PHYSD_LOCK_Z;
    track_add(&t, &d);
    track_drive(&t, 1, 0, 0, 0);
    track_run(&t, 3);
    for (uint32_t i = 0; i < 4; i++)
        expect_near(track_wheel(&t, i).forward_force / (200 * 8 / RADIUS), i < 2 ? 0.15 : 0.35,
                    0.005);
    rig_close(&t.r);
}

// ---- Other vehicles -----------------------------------------------------------------------------

Test(drivetrain, a_toy_and_a_truck_drive_turn_and_stop) {
    FOR_EACH_RATE (rate) {
        for (uint32_t i = 0; i < 2; i++) {
            track t = track_open(rate, 0.8f);
            const design d = i ? truck_design() : car_design(0.1f);
            track_add(&t, &d);
            track_drive(&t, 1, 0, 0, 0);
            track_run(&t, 2);
            cr_expect(track_speed(&t) > 6 && fabsf(track_heading(&t)) < 1e-3f, "%g m/s",
                      (double)track_speed(&t));
            track_drive(&t, 0.3f, 0.3f, 0, 0);
            track_run(&t, 1);
            cr_expect(track_heading(&t) > 0.2f && track_upright(&t) > 0.99f);
            track_drive(&t, 0, 0, 1, 0);
            track_run(&t, 6);
            cr_expect(is_asleep(track_body(&t)), "vehicle %u at %u Hz", i, rate);
            rig_close(&t.r);
        }
    }
}

Test(drivetrain, a_tank_turns_on_the_spot_and_runs_straight) {
    float first = 0;
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 0.8f);
        const design d = tank_design();
        track_add(&t, &d);
        track_drive(&t, 0, 1, 0, 0);
        track_run(&t, 3);
        first = first == 0 ? track_heading(&t) : first;
        expect_near(track_heading(&t), 1.8, 0.6);
        expect_near(track_heading(&t) / first, 1, 0.03);
        expect_below(distance_between(track_body(&t).position, d.body.position), 0.05);
        for (uint32_t i = 0; i < d.wheel_count; i++)
            expect_near(track_wheel(&t, i).speed, i % 2 ? -1.5 : 1.5, 0.03);
        track_drive(&t, 1, 0, 0, 0);
        track_run(&t, 1);
        const float heading = track_heading(&t);
        track_run(&t, 15);
        expect_near(track_heading(&t), heading, 0.002);
        expect_near(track_speed(&t), 17, 3);
        track_drive(&t, 1, -1, 0, 0);
        track_run(&t, 2);
        expect_near(track_heading(&t) - heading, -0.4, 0.15);
        expect_below(track_sideslip(&t), 0.3);
        track_drive(&t, 0, 0, 1, 0);
        track_run(&t, 8);
        cr_expect(is_asleep(track_body(&t)));
        rig_close(&t.r);
    }
}

static float lean_of(const track *t) {
    return asinf(quat_rotate(track_body(t).rotation, (vec3){1, 0, 0}).y);
}

Test(drivetrain, a_motorcycle_stands_and_leans_as_far_as_its_turn_needs) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        const design d = motorcycle_design();
        track_add(&t, &d);
        rig_impulse(&t.r, t.body, (vec3){200, 0, 0});
        track_run(&t, 3);
        cr_expect(is_asleep(track_body(&t)) && track_upright(&t) > 0.9999f, "at %u Hz", rate);
        FOR_EACH_OF (float, speed, 8, 16, 32) {
            track_cruise(&t, speed, 0, 10);
            track_cruise(&t, speed, 0.8f, 5);
            const float sideways = -track_body(&t).angular_velocity.y * track_speed(&t);
            expect_near(sideways, 0.8 * 0.7 * GRAVITY, 0.8);
            expect_near(lean_of(&t), atanf(sideways / (float)GRAVITY), 0.06);
        }
        track_drive(&t, 0, 0, 1, 0);
        track_run(&t, 8);
        cr_expect(is_asleep(track_body(&t)) && track_upright(&t) > 0.999f, "at %u Hz", rate);
        rig_close(&t.r);
    }
}

// Cones stand 25 m apart on x = 0.
Test(drivetrain, a_motorcycle_rides_a_slalom) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        design d = motorcycle_design();
        d.body.velocity.z = 15;
        track_add(&t, &d);
        float most_lean = 0;
        for (uint32_t cone = 0; cone < 12;) {
            const motion_row b = track_body(&t);
            const float k = PI / 25, phase = k * (float)b.position.z, w = k * 15;
            const float off = (float)b.position.x - 1.2f * sinf(phase),
                        drift = b.velocity.x - 1.2f * w * cosf(phase);
            const float wanted = -1.2f * w * w * sinf(phase + 0.35f * w) - off - 1.2f * drift;
            track_cruise(&t, 15, clamp_f(-wanted / 6, -1, 1), 0);
            most_lean = max_f(most_lean, fabsf(lean_of(&t)));
            if (b.position.z < 25 * (cone + 0.5))
                continue;
            cr_expect(cone < 2 || (cone % 2 ? -b.position.x : b.position.x) > 0.7,
                      "cone %u at %u Hz: %g", cone, rate, b.position.x);
            cone++;
        }
        expect_near(most_lean, 0.5, 0.15);
        rig_close(&t.r);
    }
}

Test(drivetrain, a_trailer_follows_on_its_hitch_and_the_pair_sleeps) {
    FOR_EACH_RATE (rate) {
        track t = track_open(rate, 1);
        design trailer = car_design(1);
        const design car = car_design(1);
        trailer.def.type = PHYSD_VEHICLE_TRAILER;
        trailer.shape.size.z = 2.5f;
        trailer.body.mass = 600;
        trailer.body.position.z = -4.6;
        trailer.wheel_count = 2;
        trailer.wheels[0].position.z = trailer.wheels[1].position.z = -0.2f;
        track_add(&t, &trailer);
        const track towed = t;
        track_add(&t, &car);
        rig_join(&t.r, joint_between(PHYSD_JOINT_BALL, t.body, towed.body, (point){0, 0.5, -2.2},
                                     (vec3){0, 1, 0}));
        track_cruise(&t, 2, 0.4f, 20);
        // Each axle points across the line to the centre of the turn.
        const float radius = WHEELBASE / tanf(0.24f), overhang = 2.2f - WHEELBASE / 2, bar = 2.6f;
        const float angle = atanf(overhang / radius) + asinf(bar / hypotf(radius, overhang));
        expect_near(remainderf(track_heading(&t) - track_heading(&towed), 2 * PI), angle, 0.01);
        track_cruise(&t, 25, 0, 20);
        expect_near(remainderf(track_heading(&t) - track_heading(&towed), 2 * PI), 0, 0.005);
        cr_expect(track_vehicle(&towed).rpm == 0 && track_vehicle(&towed).speed > 24);
        track_drive(&t, 0, 0, 1, 0);
        track_run(&t, 10);
        cr_expect(is_asleep(track_body(&towed)), "at %u Hz", rate);
        rig_close(&t.r);
    }
}
