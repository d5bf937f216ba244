// THRM, against solutions of the heat equation.
#include "tests/laws/trial.h"

TestSuite(heat, .timeout = 60);

enum { TEMPERATURE = 1, SOURCES = 2 };

#define FIELDS "'temperature_field': 1, 'source_field': 2, "
#define UNIT_MATTER "'density': 1, 'specific_heat': 1, " // so conductivity is diffusivity

// The grid's lower corner is the origin.
static rig open_grid(double cell, uint32_t nx, uint32_t ny, uint32_t nz) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    rig_grid_field(&r, TEMPERATURE, PHYSD_FIELD_REPLACE, (point){0}, cell, nx, ny, nz);
    rig_grid_field(&r, SOURCES, PHYSD_FIELD_SUM, (point){0}, cell, nx, ny, nz);
    return r;
}

static double temperature_of(const rig *r, uint32_t cell) {
    return physd_fix_to_double(rig_field(r, TEMPERATURE)->values[cell]);
}

typedef struct body_reading {
    uint32_t body;
    float temperature;
} body_reading;

static body_reading reading(rig *r, uint32_t row) {
    const physd_array table = rig_table(r, 0, "bodies");
    cr_assert_lt(row, table.count);
    return ((const body_reading *)table.items)[row];
}

Test(heat, a_point_spreads_with_a_variance_of_two_alpha_t) {
    enum { N = 31 };
    const double cell = 0.1, alpha = 0.5, seconds = 6 * DT;
    rig r = open_grid(cell, N, N, N);
    rig_law(&r, "heat", "{" FIELDS UNIT_MATTER "'conductivity': %g}", alpha);
    tell(&r, 0, "{'type': 'add_heat', 'position': [1.55, 1.55, 1.55], 'heat': 1}");
    rig_step(&r, 6);
    cr_expect_eq(rig_observe(&r, 0, "inner_steps"), 3); // 2 h (6 alpha / cell^2) is 2.5

    double total = 0, moments[3] = {0};
    for (int i = 0; i < N * N * N; i++) {
        const int from_middle[] = {i % N - N / 2, i / N % N - N / 2, i / N / N - N / 2};
        total += temperature_of(&r, i);
        for (int axis = 0; axis < 3; axis++)
            moments[axis] += temperature_of(&r, i) * pow(from_middle[axis] * cell, 2);
    }
    for (int axis = 0; axis < 3; axis++)
        expect_near(moments[axis] / total, 2 * alpha * seconds, 0.001 * 2 * alpha * seconds);
    const double peak = 1 / pow(4 * M_PI * alpha * seconds, 1.5);
    expect_near(rig_observe(&r, 0, "max_temperature"), peak, 0.02 * peak);
    cr_expect_geq(rig_observe(&r, 0, "min_temperature"), 0);
    cr_expect(rig_observe_fix(&r, 0, "heat") == PHYSD_FIX_ONE);
    rig_close(&r);
}

#define PATCHWORK                                                                       \
    FIELDS                                                                              \
    "'temperature': 11.3, 'conductivity': 7e4, 'regions': ["                            \
    "{'min': [0, 0, 0], 'max': [0.3, 0.5, 0.2], 'temperature': 900.1, 'density': 7.7}," \
    "{'position': [0.55, 0.25, 0.35], 'temperature': -80, 'conductivity': 3.3}],"       \
    "'bodies': [{'body': 0, 'heat_capacity': 901.7, 'conductance': 333, 'temperature': 250}]"

static rig open_patchwork(const char *more) {
    rig r = open_grid(0.1, 7, 6, 5);
    physd_body_def drifter = dynamic_at(SPHERE(0.12f), -0.2, 0.3, 0.2);
    drifter.velocity = (vec3){1, 0, 0.1f};
    rig_add(&r, drifter);
    rig_law(&r, "heat", "{" PATCHWORK "%s}", more);
    return r;
}

static physd_fix all_heat(rig *r) {
    return rig_observe_fix(r, 0, "heat") + rig_observe_fix(r, 0, "body_heat");
}

Test(heat, an_insulated_total_is_constant_to_the_bit) {
    rig r = open_patchwork("");
    const physd_fix total = all_heat(&r), in_body = rig_observe_fix(&r, 0, "body_heat");
    for (int tick = 0; tick < 12; tick++) {
        rig_step(&r, 1);
        cr_assert(all_heat(&r) == total, "at tick %d", tick);
    }
    cr_expect(rig_observe_fix(&r, 0, "body_heat") < in_body);
    expect_below(rig_observe(&r, 0, "max_temperature"), 250);
    rig_close(&r);
}

Test(heat, the_ledger_accounts_for_every_bit_that_comes_in) {
    rig r = open_patchwork(", 'heaters': [{'min': [0, 0, 0], 'max': [1, 0.1, 1], 'power': 1e4}],"
                           "'boundaries': [{'side': 'all', 'temperature': 5, 'transfer': 40}]");
    const physd_fix before = all_heat(&r);
    rig_set_sample(&r, SOURCES, 100, PHYSD_FIX(123.456));
    rig_step(&r, 6);
    cr_expect(rig_observe_fix(&r, 0, "from_sources") == PHYSD_FIX(123.456));
    expect_near(rig_observe(&r, 0, "from_heaters"), 1e4 * 6 * DT, 1e-6);
    cr_expect_lt(rig_observe(&r, 0, "from_boundaries"), 0);
    cr_expect(all_heat(&r) - before == rig_observe_fix(&r, 0, "from_sources") +
                                           rig_observe_fix(&r, 0, "from_heaters") +
                                           rig_observe_fix(&r, 0, "from_boundaries"));
    rig_close(&r);
}

// In the steady state the layers and the film are resistances in series.
Test(heat, a_wall_of_two_layers_has_the_steady_profile) {
    rig r = open_grid(0.1, 1, 10, 1);
    rig_law(&r, "heat",
            "{" FIELDS UNIT_MATTER "'conductivity': 4,"
            "'regions': [{'min': [0, 0.5, 0], 'max': [1, 1, 1], 'conductivity': 1}],"
            "'boundaries': [{'side': '-y', 'temperature': 100},"
            "{'side': '+y', 'temperature': 20, 'transfer': 5}]}");
    rig_step(&r, 180);
    const double flux = (100 - 20) / (0.5 / 4 + 0.5 / 1 + 1.0 / 5);
    for (uint32_t i = 0; i < 10; i++) {
        const double y = 0.1 * i + 0.05, resistance = y < 0.5 ? y / 4 : 0.5 / 4 + (y - 0.5) / 1;
        expect_near(temperature_of(&r, i), 100 - flux * resistance, 1e-3);
    }
    rig_close(&r);
}

Test(heat, a_body_and_its_cells_near_each_other_exponentially) {
    rig r = open_grid(1, 2, 1, 1);
    rig_add(&r, static_at(SPHERE(0.3f), 1, 0.5, 0.5));
    rig_add(&r, static_at(SPHERE(0.3f), 5, 0.5, 0.5));
    rig_law(&r, "heat",
            "{" FIELDS "'density': 10, 'specific_heat': 15, 'bodies': ["
            "{'body': 1, 'heat_capacity': 100, 'conductance': 50, 'temperature': 0, 'power': 200},"
            "{'body': 0, 'heat_capacity': 100, 'conductance': 50, 'temperature': 80}]}");
    rig_step(&r, 120);
    const double apart = 80 * exp(-50 * (1 / 100.0 + 1 / 300.0) * 2);
    expect_near((double)reading(&r, 0).temperature - temperature_of(&r, 0), apart, 0.005 * apart);
    expect_near(reading(&r, 1).temperature, 200 * 2 / 100.0, 1e-5); // it is outside the grid
    rig_close(&r);
}

Test(heat, a_huge_conductance_does_not_overshoot) {
    rig r = open_grid(1, 1, 1, 1);
    rig_add(&r, static_at(SPHERE(0.3f), 0.5, 0.5, 0.5));
    rig_law(&r, "heat", "{" FIELDS "'density': 3, 'specific_heat': 1}");
    tell(&r, 0,
         "{'type': 'set_body', 'body': 0, 'heat_capacity': 1, 'conductance': 1e12, "
         "'temperature': 80}");
    rig_step(&r, 1);
    expect_near(reading(&r, 0).temperature, 20, 1e-5);
    expect_near(temperature_of(&r, 0), 20, 1e-5);
    rig_close(&r);
}

Test(heat, a_removed_body_leaves_nothing_to_its_successor) {
    rig r = open_patchwork("");
    rig_remove(&r, 0);
    cr_expect_eq(rig_table(&r, 0, "bodies").count, 0);
    cr_expect_eq(rig_observe(&r, 0, "body_heat"), 0);
    expect_order_refused(&r, 0, "{'type': 'remove_body', 'body': 0}", PHYSD_NOT_FOUND,
                         "body 0 is not coupled");
    rig_close(&r);
}

static physd_status rehearse_order(rig *r, const char *text) {
    const order o = {.law_order = {OP_LAW_ORDER, 0, {text, (uint32_t)strlen(text), 1}}};
    return world_dry_run(r->world, &o, NULL, &r->error);
}

// Else the group would pass, the body would go, and only then would the law refuse.
Test(heat, a_group_is_tried_as_its_removals_will_leave_the_law) {
    static const char warm[] = "{\"type\": \"set_body\", \"body\": 0, \"temperature\": 1}";
    const order removal = {.remove = {OP_REMOVE, {0, PHYSD_ANY_GENERATION}}};
    rig r = open_patchwork("");
    for (int is_copied_first = 0; is_copied_first < 2; is_copied_first++) {
        if (is_copied_first)
            cr_assert_eq(rehearse_order(&r, warm), PHYSD_OK);
        cr_assert_eq(world_dry_run(r.world, &removal, NULL, &r.error), PHYSD_OK);
        expect_refusal(&r, rehearse_order(&r, warm), PHYSD_INVALID, "heat_capacity is missing");
        world_end_dry_run(r.world);
    }
    cr_expect_eq(rehearse_order(&r, warm), PHYSD_OK, "the real law forgot the body");
    world_end_dry_run(r.world);
    rig_close(&r);
}

Test(heat, a_heater_stops_at_its_temperature_and_can_be_moved) {
    rig r = open_grid(1, 2, 1, 1);
    rig_law(&r, "heat",
            "{" FIELDS UNIT_MATTER "'conductivity': 0,"
            "'heaters': [{'position': [0, 0, 0], 'power': 60, 'temperature': 45}]}");
    rig_step(&r, 30);
    expect_near(temperature_of(&r, 0), 30, 1e-6);
    rig_step(&r, 30);
    expect_near(temperature_of(&r, 0), 45, 0);
    tell(&r, 0, "{'type': 'set_heater', 'heater': 0, 'position': [1, 0, 0]}");
    tell(&r, 0, "{'type': 'set_heater', 'heater': 5, 'position': [0, 0, 0], 'power': -1e12}");
    rig_step(&r, 10);
    expect_near(temperature_of(&r, 1), 10, 1e-6);
    expect_near(temperature_of(&r, 0), -10000, 0);
    tell(&r, 0, "{'type': 'set_temperature', 'temperature': 7}");
    expect_near(rig_observe(&r, 0, "mean_temperature"), 7, 0);
    rig_close(&r);
}

Test(heat, a_source_past_the_limit_is_a_fault_that_leaves_the_heat_alone) {
    rig r = open_patchwork("");
    const physd_fix before = all_heat(&r);
    rig_set_sample(&r, SOURCES, 3, PHYSD_FIX_ONE);
    rig_set_sample(&r, SOURCES, 9, PHYSD_FIX_MAX);
    cr_expect_eq(world_step(r.world, &r.error), PHYSD_FAULT_RAISED);
    cr_expect_eq(rig_fault(&r).code, PHYSD_FAULT_LAW);
    cr_expect_eq(rig_fault(&r).tag, PHYSD_LAW_OUT_OF_RANGE);
    rig_line(&r, "{'op': 'clear_fault'}");
    cr_expect(all_heat(&r) == before);
    rig_close(&r);
}

Test(heat, bad_settings_are_named) {
    static const char *const cases[][2] = {
        {"'source_field': 2", "temperature_field is missing"},
        {"'temperature_field': 2", "temperature_field must name a replace field"},
        {"'temperature_field': 1, 'source_field': 3", "source_field must have the origin, cell"},
        {"'temperature_field': 4", "has 2146689 cells; heat takes at most 2097152"},
        {FIELDS "'capacity_field': 1", "capacity_field must not be temperature_field"},
        {FIELDS UNIT_MATTER "'conductivity': 1e9", "conductivity needs 5e+09 inner steps"},
        {FIELDS "'density': 1e-3, 'specific_heat': 1e-3", "and density give a cell 1e-09 J/K"},
        {FIELDS "'regions': [{'min': [0, 0, 0], 'max': [1, 0.04, 1]}]",
         "regions[0].max and min enclose no centre of the grid's cells along y"},
        {FIELDS "'heaters': [{'position': [0.41, 0, 0], 'power': 1}]",
         "heaters[0].position is outside the grid"},
        {FIELDS "'boundaries': [{'side': 'top', 'temperature': 0}]", "boundaries[0].side cannot"},
        {FIELDS "'bodies': [{'body': 0, 'heat_capacity': 1, 'conductance': 1, 'temperature': 0},"
                "{'body': 0}]",
         "bodies[1].body is 0 again"},
    };
    rig r = open_grid(0.1, 4, 4, 4);
    rig_grid_field(&r, 3, PHYSD_FIELD_SUM, (point){0}, 0.1, 4, 4, 5);
    rig_grid_field(&r, 4, PHYSD_FIELD_REPLACE, (point){0}, 0.1, 129, 129, 129);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(&r, rig_try_law(&r, "heat", "{%s}", cases[i][0]), PHYSD_INVALID,
                       cases[i][1]);
    rig_close(&r);
}

Test(heat, a_bad_order_changes_nothing) {
    rig r = open_patchwork("");
    expect_order_refused(&r, 0, "{'type': 'add_heat', 'heat': 1e9}", PHYSD_INVALID,
                         "heat would take a cell to");
    expect_order_refused(&r, 0, "{'type': 'set_temperature', 'temperature': 1, 'mini': 3}",
                         PHYSD_INVALID, "mini is not a key here");
    expect_order_refused(&r, 0, "{'type': 'set_body', 'body': 9, 'temperature': 1}", PHYSD_INVALID,
                         "heat_capacity is missing");
    expect_order_refused(&r, 0, "{'type': 'set_heater', 'heater': 1}", PHYSD_INVALID,
                         "power is missing");
    expect_order_refused(&r, 0, "{'type': 'melt'}", PHYSD_INVALID, "type cannot be \"melt\"");
    rig_close(&r);
}

static void meddle(rig *r) {
    tell(r, 0, "{'type': 'set_heater', 'heater': 3, 'power': 500}");
    tell(r, 0, "{'type': 'remove_body', 'body': 0}");
}

Test(heat, a_rewind_is_exact) {
    rig r = open_patchwork("");
    rig_step(&r, 3);
    expect_exact_rewind(&r, meddle);
    rig_close(&r);
}
