// PRES, against the geometry of a ball's cap.
#include "tests/laws/ground.h"

TestSuite(pressure, .timeout = 120);

#define YIELD 2e4
#define RADIUS 0.4

static rig open_mud(vec3 size, float cell) {
    rig r = ground_open(size, cell);
    rig_law(&r, "pressure", "{" GROUND_SETTINGS "'yield_pressure': %g}", YIELD);
    return r;
}

static uint32_t add_ball(rig *r, float mass, double x, double drop) {
    physd_body_def def = dynamic_at(SPHERE((float)RADIUS), x, RADIUS + drop, 0.007);
    def.mass = mass;
    def.rolling_resistance = 0.01f;
    return rig_add(r, def);
}

Test(pressure, a_light_ball_and_a_wide_crate_leave_no_mark) {
    rig r = open_mud((vec3){3, 0.4f, 1.6f}, 0.04f);
    add_ball(&r, 5, -0.8, 0);
    ground_add(&r, BOX(0.8f, 0.4f, 0.8f), 900, (point){0.6, 0.2, 0}); // 69% of the yield
    rig_step(&r, 90);
    cr_expect_eq(rig_observe_fix(&r, 0, "removed_volume"), 0);
    expect_near(ground_height(&r, -0.8, 0), 0, 1e-6);
    cr_expect(is_asleep(rig_body(&r, 1)) && is_asleep(rig_body(&r, 2)));
    cr_expect_eq(rig_observe(&r, 0, "sinking"), 0);
    rig_close(&r);
}

Test(pressure, a_heavy_ball_sinks_until_the_pressure_is_the_yield) {
    static const float masses[] = {150, 300};
    for (uint32_t i = 0; i < 2; i++) {
        rig r = open_mud((vec3){1.2f, 0.4f, 1.2f}, 0.04f);
        const uint32_t ball = add_ball(&r, masses[i], 0.013, 0);
        for (uint32_t tick = 0; tick < 900 && !is_asleep(rig_body(&r, ball)); tick++)
            rig_step(&r, 1);
        cr_expect(is_asleep(rig_body(&r, ball)));
        const double depth = RADIUS - rig_body(&r, ball).position.y;
        const double area = M_PI * (2 * RADIUS * depth - depth * depth);
        expect_near((double)masses[i] * GRAVITY / area, YIELD, 0.1 * YIELD);

        rig_remove(&r, ball);
        rig_step(&r, 30);
        expect_near(ground_height(&r, 0.013, 0.007), -depth, 0.003);
        const double cap = M_PI * depth * depth * (RADIUS - depth / 3);
        const double lost = ground_volume_lost(&r, 0.4, 0.4, 0.02);
        cr_expect(lost > cap && lost < cap + area * 0.004); // it fits to a tenth of a cell
        expect_near(rig_observe(&r, 0, "removed_volume"), lost, 0.03 * lost);
        rig_close(&r);
    }
}

// Its dent has more facets that touch it than a pair has manifolds.
Test(pressure, a_ball_does_not_rock_in_the_dent_that_fits_it) {
    rig r = open_mud((vec3){1.2f, 0.4f, 1.2f}, 0.04f);
    const uint32_t ball = add_ball(&r, 300, 0.011, 0);
    rig_step(&r, 300);
    float fastest = 0;
    for (uint32_t tick = 0; tick < 400 && !is_asleep(rig_body(&r, ball)); tick++) {
        rig_step(&r, 1);
        fastest = max_f(fastest, vec3_length(rig_body(&r, ball).velocity));
    }
    cr_expect(is_asleep(rig_body(&r, ball)));
    expect_below(fastest, 0.05);
    rig_close(&r);
}

Test(pressure, a_ball_that_slept_before_the_law_came_sinks_too) {
    rig r = ground_open((vec3){1.2f, 0.4f, 1.2f}, 0.1f);
    const uint32_t ball = add_ball(&r, 300, 0, 0);
    rig_step(&r, 40);
    cr_assert(is_asleep(rig_body(&r, ball)));
    rig_law(&r, "pressure", "{" GROUND_SETTINGS "'yield_pressure': %g}", YIELD);
    rig_step(&r, 50);
    cr_expect_eq(rig_observe(&r, 0, "sinking"), 1);
    expect_below(rig_body(&r, ball).position.y, RADIUS - 0.01);
    rig_close(&r);
}

// Its edges take turns at bearing, so it is slower than the ground gives way.
Test(pressure, a_crate_that_is_too_heavy_for_its_face_does_not_hang_on_its_edges) {
    rig r = open_mud((vec3){1.2f, 0.6f, 1.2f}, 0.1f);
    const uint32_t crate = ground_add(&r, BOX(0.6f, 0.6f, 0.6f), 2000, (point){0.013, 0.3, 0.02});
    const double most = 0.05 * (1 - YIELD * 0.36 / (2000 * GRAVITY));
    for (uint32_t second = 0; second < 3; second++) {
        const double before = rig_body(&r, crate).position.y;
        rig_step(&r, 60);
        const double sunk = before - rig_body(&r, crate).position.y;
        cr_expect(sunk > most / 3 && sunk < 1.1 * most, "%g m of %g", sunk, most);
    }
    expect_near(ground_height(&r, 0, 0), rig_body(&r, crate).position.y - 0.3, 0.003);
    rig_close(&r);
}

Test(pressure, a_crater_holds_the_energy_of_its_blow) {
    rig r = open_mud((vec3){1.2f, 0.4f, 1.2f}, 0.04f);
    const uint32_t ball = add_ball(&r, 10, 0, 0.5);
    rig_impulse(&r, ball, (vec3){0, -40, 0});
    rig_step(&r, 120);
    const double fall = RADIUS + 0.5 - rig_body(&r, ball).position.y;
    const double volume = 10 * (4 * 4 / 2. + GRAVITY * fall) / YIELD;
    expect_near(ground_volume_lost(&r, 0.4, 0.4, 0.02), volume, 0.1 * volume);
    rig_close(&r);
}

Test(pressure, goes_on_the_same_after_a_jump_in_time) {
    rig r = open_mud((vec3){1.2f, 0.4f, 1.2f}, 0.05f);
    add_ball(&r, 200, 0, 0.1);
    rig_step(&r, 15);
    expect_same_again(&r, 30);
    rig_close(&r);
}

Test(pressure, bad_settings_are_named) {
    rig r = ground_open((vec3){1, 0.4f, 1}, 0.1f);
    rig_grid_field(&r, 5, PHYSD_FIELD_SUM, (point){0}, 1, 2, 2, 2);
    static const char *const cases[][2] = {
        {"{'collider': 0, 'field': 1}", "yield_pressure"},
        {"{'field': 1, 'yield_pressure': 1}", "collider"},
        {"{'collider': 0, 'field': 5, 'yield_pressure': 1}", "field must be a replace field"},
        {"{" GROUND_SETTINGS "'yield_pressure': 1, 'sink_speed': 3}", "sink_speed"},
    };
    for (uint32_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(&r, rig_try_law(&r, "pressure", "%s", cases[i][0]), PHYSD_INVALID,
                       cases[i][1]);
    rig_close(&r);
}

Test(pressure, its_scene_bears_the_light_and_swallows_the_heavy) {
    rig r = rig_open();
    rig_load_scene(&r, "tools/scenes/mud.json");
    rig_step(&r, 70);
    expect_near(rig_body(&r, 1).position.y, 0.4, 0.002); // the beach ball
    expect_near(rig_body(&r, 4).position.y, 0.4, 0.002); // the crate
    expect_below(rig_body(&r, 2).position.y, 0.38);      // the boulder
    rig_close(&r);
}
