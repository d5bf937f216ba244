// Bodies in water and wind, against hydrostatics and the drag equation.
#include "tests/world/water.h"

TestSuite(floating, .timeout = 300);

static const uint32_t rates[] = {60, 20, 30, 240};
#define EACH_RATE(rate)                                                                       \
    for (uint32_t rate##_index = 0, rate; rate##_index < 4 && ((rate) = rates[rate##_index]); \
         rate##_index++)

static double tilt_of(const rig *r, uint32_t slot) {
    const vec3 up = quat_rotate(rig_body(r, slot).rotation, (vec3){0, 1, 0});
    return atan2(hypot((double)up.x, (double)up.z), (double)up.y);
}

// ---- Draught ------------------------------------------------------------------------------------

// The root in 0 to 2 of a rising function, by bisection.
static double depth_for(double (*share_at)(double), double share) {
    double low = 0, high = 2;
    while (high - low > 1e-9)
        *(share_at((low + high) / 2) < share ? &low : &high) = (low + high) / 2;
    return low;
}

static double share_of_ball(double depth) {
    return depth * depth * (3 - depth) / 4;
}

static double share_of_disc(double depth) {
    return (acos(1 - depth) - (1 - depth) * sqrt(depth * (2 - depth))) / M_PI;
}

static double share_of_capsule(double depth) { // of radius 1 and height 8, lying
    return (6 * share_of_disc(depth) + 4 * share_of_ball(depth) / 3) / (6 + 4.0 / 3);
}

// It is dropped, a little askew; a ship less so, or it would glide for minutes.
static void expect_floats_at(physd_body_def def, double height, double tolerance,
                             const char *name) {
    EACH_RATE(rate) {
        rig r = rig_open_at(rate);
        add_lake(&r, MEDIUM());
        physd_body_def askew = def;
        askew.rotation = quat_mul(
            quat_from_turn((vec3){def.shape->size.z > 50 ? 0.01f : 0.1f, 0, 0.15f}), def.rotation);
        const uint32_t slot = rig_add(&r, askew);
        const double seconds = run_to_sleep(&r, slot, rate, 120), y = rig_body(&r, slot).position.y;
        cr_expect(seconds < 120 && fabs(y - height) < tolerance,
                  "%s of density %g at %u Hz is at %g, not %g, and sleeps after %g s", name,
                  (double)def.density, rate, y, height, seconds);
        rig_close(&r);
    }
}

Test(floating, balls_of_any_size_and_density_sleep_at_their_draught) {
    const double balls[][2] = {{0.25, 0.01}, {0.25, 0.001}, {0.0125, 0.24}, {0.5, 0.5}, {5, 0.9}};
    for (uint32_t i = 0; i < 5; i++) {
        const double radius = balls[i][0], share = balls[i][1];
        expect_floats_at(afloat_at(SPHERE((float)radius), share, 0, radius + 1, 0),
                         radius * (1 - depth_for(share_of_ball, share)), 0.005 * radius, "a ball");
    }
}

Test(floating, slabs_from_a_cork_to_a_ship_sleep_at_their_draught) {
    const struct {
        vec3 size;
        double share;
    } slabs[] = {{{0.02f, 0.01f, 0.04f}, 0.25},
                 {{1, 0.02f, 2}, 0.01},
                 {{1, 0.002f, 1}, 0.1},
                 {{2, 0.5f, 4}, 0.6},
                 {{30, 15, 200}, 0.5}};
    for (uint32_t i = 0; i < 5; i++) {
        const double height = (double)slabs[i].size.y, share = slabs[i].share;
        expect_floats_at(afloat_at(SHAPE(BOX, .size = slabs[i].size), share, 0, height + 0.5, 0),
                         height * (0.5 - share), 0.01 * height * share + 1e-5, "a slab");
    }
}

Test(floating, logs_and_capsules_lie_at_their_draught) {
    const double shares[] = {0.02, 0.3, 0.8};
    for (uint32_t i = 0; i < 3; i++) {
        physd_body_def def = afloat_at(CYLINDER(0.25f, 2), shares[i], 0, 1, 0);
        def.rotation = quat_from_turn((vec3){PI / 2, 0, 0});
        expect_floats_at(def, 0.25 * (1 - depth_for(share_of_disc, shares[i])), 0.004, "a log");
        def.shape = CAPSULE(0.25f, 2);
        expect_floats_at(def, 0.25 * (1 - depth_for(share_of_capsule, shares[i])), 0.004,
                         "a capsule");
    }
    expect_floats_at(afloat_at(CYLINDER(1, 0.2f), 0.3, 0, 1, 0), 0.04, 0.001, "a disc");
}

// A prism whose keel is at y = 0, twice as wide as it is deep: the draught goes with the root.
static const vec3 vee[] = {{0, 0, -3}, {0, 0, 3}, {-1, 1, -3}, {1, 1, -3}, {-1, 1, 3}, {1, 1, 3}};

Test(floating, hulls_and_compounds_sleep_at_their_draught) {
    physd_body_def boat = afloat_at(SHAPE(HULL, .points = ARRAY(vee)), 0.36, 0, 0.3, 0);
    boat.center_offset.y = -0.3f;
    expect_floats_at(boat, -0.6, 0.005, "a boat");
    const physd_child parts[] = {
        {BOX(0.5f, 0.5f, 4), {-1, 0, 0}, QUAT_IDENTITY},
        {BOX(4, 0.5f, 0.5f), {1, 0, 0}, quat_from_turn((vec3){0, PI / 2, 0})},
        {BOX(2.5f, 0.2f, 2), {0, 0.35f, 0}, QUAT_IDENTITY}};
    expect_floats_at(afloat_at(SHAPE(COMPOUND, .children = ARRAY(parts)), 0.2, 0, 1, 0),
                     0.25 - 0.2 * 3 / 4, 0.002, "a catamaran");
}

// Ballast keeps them upright. Below its tip, a cone's volume goes with the cube of the draught.
Test(floating, tapered_scaled_and_mirrored_shapes_sleep_at_their_draught) {
    physd_body_def buoy =
        afloat_at(SHAPE(CYLINDER, .radius = 0.5f, .height = 0.5f, .tapered = 1), 0.216, 0, 1, 0);
    buoy.scale = (vec3){3, -2, -3};
    expect_floats_at(buoy, 0.5 - 0.6, 0.003, "a cone on its tip");
    buoy.scale.y = 2;
    buoy.density = 1000 - 343;
    buoy.center_offset.y = -0.25f;
    expect_floats_at(buoy, 0.7 - 0.5, 0.003, "a cone on its base");

    const physd_child halves[] = {
        {SHAPE(HULL, .points = ARRAY(vee), .scale = {1, -1, 0.5f}), {-2, 0, 0}, QUAT_IDENTITY},
        {SHAPE(HULL, .points = ARRAY(vee), .scale = {-1, 1, 0.5f}), {2, 0, 0}, {1, 0, 0, 0}}};
    physd_body_def boat = afloat_at(SHAPE(COMPOUND, .children = ARRAY(halves)), 0.36, 0, 0.3, 0);
    boat.scale = (vec3){0.5f, -0.4f, 1};
    expect_floats_at(boat, -0.6 * 0.4, 0.002, "a mirrored catamaran");
}

Test(floating, it_is_the_same_far_from_the_origin) {
    rig r = rig_open();
    rig_add(&r, filled_at(MEDIUM(), BOX(50, 10, 50), 5e5, 2e5 - 5, -5e5));
    const uint32_t cork =
        rig_add(&r, afloat_at(BOX(0.02f, 0.01f, 0.04f), 0.25, 5e5, 2e5 + 0.1, -5e5));
    expect_below(run_to_sleep(&r, cork, 60, 10), 10);
    expect_near(rig_body(&r, cork).position.y - 2e5, 0.0025, 3e-5);
    rig_close(&r);
}

// ---- Bobbing, rolling and capsizing -------------------------------------------------------------

// Between the first and the third time that a velocity turns from below 0 to above.
static double period_of(rig *r, uint32_t slot, uint32_t rate_hz, bool of_roll) {
    double turns[3], before = 0;
    for (uint32_t tick = 0, count = 0; count < 3; tick++) {
        if (tick > 60 * rate_hz)
            return HUGE_VAL;
        rig_step(r, 1);
        const motion_row row = rig_body(r, slot);
        const double now = (double)(of_roll ? row.angular_velocity.z : row.velocity.y);
        if (before < 0 && now >= 0)
            turns[count++] = (tick - now / (now - before)) / rate_hz;
        before = now;
    }
    return (turns[2] - turns[0]) / 2;
}

Test(floating, it_bobs_and_rolls_with_the_periods_of_physics) {
    const double beams[] = {0.4, 3, 30};
    for (uint32_t i = 0; i < 3 * 2; i++) {
        EACH_RATE(rate) {
            const bool rolls = i % 2;
            const double beam = beams[i / 2], height = beam / 2, draught = height / 2;
            const double metacentric = draught / 2 + beam * beam / (12 * draught) - height / 2;
            const double length =
                rolls ? (beam * beam + height * height) / (12 * metacentric) : draught;
            rig r = rig_open_at(rate);
            add_lake(&r, MEDIUM());
            physd_body_def def = afloat_at(BOX((float)beam, (float)height, 3 * (float)beam), 0.5, 0,
                                           rolls ? 0 : draught / 5, 0);
            def.rotation = quat_from_turn((vec3){0, 0, rolls ? 0.05f : 0});
            def.can_sleep = false;
            const double period = period_of(&r, rig_add(&r, def), rate, rolls);
            const double expected = 2 * M_PI * sqrt(length / GRAVITY);
            cr_expect(fabs(period / expected - 1) < 0.025, "beam %g, roll %d, %u Hz: %g s, not %g",
                      beam, rolls, rate, period, expected);
            rig_close(&r);
        }
    }
}

// The metacentre of this barge is 0.4167 m over the middle of its hull.
Test(floating, a_boat_rights_itself_unless_its_centre_is_over_the_metacentre) {
    const float cases[][2] = {{0, 0.9f}, {-0.45f, 2.8f}, {0.39f, 0.1f}, {0.7f, 0.02f}};
    for (uint32_t i = 0; i < 4; i++) {
        EACH_RATE(rate) {
            rig r = rig_open_at(rate);
            add_lake(&r, MEDIUM());
            physd_body_def def = afloat_at(BOX(2, 1, 6), 0.5, 0, 0, 0);
            def.center_offset.y = cases[i][0];
            def.rotation = quat_from_turn((vec3){0, 0, cases[i][1]});
            if (i == 1) // it is ballasted, and so deep that it is unstable upside down
                def.density = 850;
            const uint32_t boat = rig_add(&r, def);
            expect_below(run_to_sleep(&r, boat, rate, 90), 90);
            expect_near(tilt_of(&r, boat), i == 3 ? M_PI : 0, 0.02);
            rig_close(&r);
        }
    }
}

// A square beam of half the density floats on its edge.
Test(floating, a_square_beam_turns_to_its_stable_angle) {
    rig r = rig_open();
    add_lake(&r, MEDIUM());
    physd_body_def def = afloat_at(BOX(0.3f, 0.3f, 3), 0.5, 0, 0, 0);
    def.rotation = quat_from_turn((vec3){0, 0, 0.1f});
    const uint32_t beam = rig_add(&r, def);
    expect_below(run_to_sleep(&r, beam, 60, 60), 60);
    expect_near(tilt_of(&r, beam), M_PI / 4, 0.03);
    rig_close(&r);
}

Test(floating, without_drag_nothing_gains_energy) {
    const physd_shape_def shapes[] = {*SPHERE(0.25f), *BOX(1, 0.004f, 1), *BOX(1, 0.5f, 1)};
    physd_medium_def frictionless = medium_def_defaults;
    frictionless.drag = 0;
    for (uint32_t i = 0; i < 3 * 3; i++) {
        EACH_RATE(rate) {
            rig r = rig_open_at(rate);
            add_lake(&r, &frictionless);
            const double shares[] = {0.002, 0.02, 0.5};
            const uint32_t slot = rig_add(&r, afloat_at(&shapes[i / 3], shares[i % 3], 0, 1, 0));
            double highest = 0;
            for (uint32_t tick = 0; tick < 20 * rate; tick++) {
                rig_step(&r, 1);
                highest = fmax(highest, rig_body(&r, slot).position.y);
            }
            cr_expect(highest < 1.01, "case %u at %u Hz rose to %g", i, rate, highest);
            rig_close(&r);
        }
    }
}

// ---- Drag ---------------------------------------------------------------------------------------

Test(floating, things_sink_and_rise_at_their_terminal_speed) {
    const double shares[] = {2.5, 0.01, 1e-4};
    for (uint32_t i = 0; i < 3; i++) {
        EACH_RATE(rate) {
            rig r = rig_open_at(rate);
            add_lake(&r, MEDIUM(.drag = 1.05f));
            const uint32_t cube =
                rig_add(&r, afloat_at(BOX(0.5f, 0.5f, 0.5f), shares[i], 0, -100, 0));
            const double terminal = sqrt(2 * GRAVITY * 0.5 * fabs(1 - shares[i]) / 1.05);
            for (uint32_t tick = 0; tick < 4 * rate; tick++) {
                rig_step(&r, 1);
                expect_below(fabsf(rig_body(&r, cube).velocity.y), 1.02 * terminal);
            }
            expect_near(rig_body(&r, cube).velocity.y, shares[i] > 1 ? -terminal : terminal,
                        0.002 * terminal);
            rig_close(&r);
        }
    }
}

// dv/dt = -k v^2 gives v = v0 / (1 + k v0 t), with k = density drag area / 2 m.
Test(floating, wind_carries_a_plate_off_as_the_drag_equation_says) {
    for (uint32_t edge_on = 0; edge_on < 2; edge_on++) {
        EACH_RATE(rate) {
            rig r = rig_open_at(rate);
            rig_gravity(&r, (vec3){0});
            add_lake(&r, MEDIUM(.density = 1.2f, .flow = {20, 0, 0}));
            const uint32_t plate =
                rig_add(&r, dynamic_at(edge_on ? BOX(1, 1, 0.05f) : BOX(0.05f, 1, 1), 0, -50, 0));
            rig_step(&r, rate);
            const double left = 20 / (1 + 0.6 * (edge_on ? 0.05 : 1) * 20);
            expect_near(20 - rig_body(&r, plate).velocity.x, left, 0.02 * left);
            rig_close(&r);
        }
    }
}

Test(floating, a_vane_turns_into_the_wind_and_stops) {
    rig r = rig_open();
    add_lake(&r, MEDIUM(.density = 1.2f, .flow = {10, 0, 0}));
    const physd_child parts[] = {{SPHERE(0.1f), {0, 0, 0}, QUAT_IDENTITY},
                                 {BOX(0.005f, 0.3f, 0.3f), {0, 0, 0.6f}, QUAT_IDENTITY}};
    physd_body_def def = dynamic_at(SHAPE(COMPOUND, .children = ARRAY(parts)), 0, -50, 0);
    def.locks = 0x3F & ~PHYSD_LOCK_ANGULAR_Y;
    const uint32_t vane = rig_add(&r, def);
    expect_below(run_to_sleep(&r, vane, 60, 60), 60);
    expect_near(quat_rotate(rig_body(&r, vane).rotation, (vec3){0, 0, 1}).x, 1, 0.001);
    rig_close(&r);
}

Test(floating, a_current_carries_a_raft_however_slowly_and_lets_a_stone_sleep) {
    const float speeds[] = {2, 0.01f};
    for (uint32_t i = 0; i < 2; i++) {
        rig r = rig_open();
        add_lake(&r, MEDIUM(.flow = {speeds[i], 0, 0}));
        rig_add(&r, static_at(BOX(10, 2, 10), 0, -6, 0));
        const uint32_t stone = rig_add(&r, afloat_at(CUBE, 2.5, 0, -4.5, 0));
        const uint32_t raft = rig_add(&r, afloat_at(BOX(2, 0.4f, 2), 0.4, 0, 0, 0));
        rig_add(&r, dynamic_at(BOX(0.4f, 0.4f, 0.4f), 0, 0.4, 0));
        rig_step(&r, 60 * 60);
        expect_near(rig_body(&r, raft).velocity.x, speeds[i], 0.01f * speeds[i]);
        cr_expect(is_asleep(rig_body(&r, stone)));
        rig_close(&r);
    }
}

// ---- Loads --------------------------------------------------------------------------------------

// The raft is 2 m square and 0.4 m thick, and its load takes it half way down.
Test(floating, a_light_raft_bears_a_heavy_load_by_contact_or_by_joint) {
    const float masses[] = {400, 16, 2};
    for (uint32_t i = 0; i < 3 * 2; i++) {
        EACH_RATE(rate) {
            rig r = rig_open_at(rate);
            add_lake(&r, MEDIUM());
            physd_body_def raft = dynamic_at(BOX(2, 0.4f, 2), 0, 0.2, 0),
                           load = dynamic_at(BOX(1, 0.3f, 1), 0, 0.55, 0);
            raft.mass = masses[i / 2];
            load.mass = 800 - raft.mass;
            const uint32_t first = rig_add(&r, raft);
            rig_add(&r, load);
            if (i % 2)
                rig_join(&r, joint_between(PHYSD_JOINT_FIXED, first, first + 1, load.position,
                                           (vec3){1, 0, 0}));
            const double seconds = run_to_sleep(&r, first, rate, 20);
            const double y = rig_body(&r, first).position.y;
            cr_expect(seconds < 20 && fabs(y) < 0.003 && tilt_of(&r, first) < 0.01,
                      "case %u at %u Hz: at %g after %g s", i, rate, y, seconds);
            rig_close(&r);
        }
    }
}

Test(floating, a_buoy_pulls_its_mooring_with_its_buoyancy_and_its_drag) {
    EACH_RATE(rate) {
        rig r = rig_open_at(rate);
        add_lake(&r, MEDIUM(.flow = {1, 0, 0}));
        const uint32_t anchor = rig_add(&r, static_at(SPHERE(0.1f), 0, -10, 0));
        physd_body_def def = afloat_at(BOX(0.5f, 0.5f, 0.5f), 0.01, 0, -7, 0);
        def.lock_rotation = true;
        const uint32_t buoy = rig_add(&r, def);
        const uint32_t rope = rig_join(&r, joint_between(PHYSD_JOINT_DISTANCE, anchor, buoy,
                                                         (point){0, -10, 0}, (vec3){1, 0, 0}));
        expect_below(run_to_sleep(&r, buoy, rate, 30), 30);
        expect_near(rig_load(&r, rope).force.y, -0.99 * 125 * GRAVITY, 10);
        expect_near(rig_load(&r, rope).force.x, -125, 6);
        rig_close(&r);
    }
}

Test(floating, a_beach_ball_comes_to_rest_under_a_ceiling) {
    EACH_RATE(rate) {
        rig r = rig_open_at(rate);
        add_lake(&r, MEDIUM());
        rig_add(&r, static_at(BOX(10, 0.1f, 10), 0, -1.95, 0));
        const uint32_t ball = rig_add(&r, afloat_at(SPHERE(0.25f), 0.01, 0, -5, 0));
        double highest = -5;
        for (uint32_t tick = 0; tick < 3 * rate; tick++) {
            rig_step(&r, 1);
            highest = fmax(highest, rig_body(&r, ball).position.y);
        }
        expect_below(highest, -2.25 + 0.03);
        expect_near(rig_body(&r, ball).position.y, -2.25, 0.012);
        cr_expect(is_asleep(rig_body(&r, ball)));
        rig_close(&r);
    }
}
