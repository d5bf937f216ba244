// Where cells lie, and how agents are drawn on their way to them.
#include "client/traffic/scatter.h"
#include "tests/traffic/churn.h"

#include <string.h>

TRAFFIC_SUITE(scatter);

static double smoothstep(double from, double to, double x) {
    const double t = fmin(fmax((x - from) / (to - from), 0), 1);
    return 3 * t * t - 2 * t * t * t;
}

static double weight(double d, double length, double blend) {
    const double b = fmin(blend, length / 2);
    if (b == 0)
        return d > 0 && d < length;
    return fmin(smoothstep(0, b, d), 1 - smoothstep(length - b, length, d));
}

static physd_point blended(physd_point lane, physd_point cell, double w) {
    return POINT(lane.x + (cell.x - lane.x) * w, lane.y, lane.z + (cell.z - lane.z) * w);
}

// Shared, with no dwell and no gate.
static void add_plain_zone(physd_connection *c, uint32_t zone, float start, float end, float blend,
                           physd_layout_def layout) {
    physd_zone_def def = physd_zone_defaults(0, start, end, &layout);
    def.blend_distance = blend;
    MUST(c, physd_add_zone(c, zone, &def));
}

// ---- Cells --------------------------------------------------------------------------------------

// The road runs along -Z, so its right is +X.
TRAFFIC_TEST(scatter, cells_are_centred_on_the_middle_and_turned_with_the_road) {
    add_road(c, 0, POINT(5, 2, 0), POINT(5, 2, -100), 1);
    const physd_vec3 points[] = {{3, 9, 0}, {-1, 0, 4}};
    add_plain_zone(c, 0, 10, 20, 3, physd_grid_layout(2, 3));
    add_plain_zone(c, 1, 20, 30, 3, physd_spread_layout(4, 0.5f));
    add_plain_zone(c, 2, 40, 60, 3, physd_points_layout(points, 2));
    for (uint32_t i = 0; i < 6; i++)
        ASSERT_NEAR(apart(cell_of(c, 0, i), POINT(4 + i % 3, 2, i < 3 ? -16 : -14)), 0, 1e-6);
    for (uint32_t i = 0; i < 4; i++)
        ASSERT_NEAR(apart(cell_of(c, 1, i), POINT(4.25 + 0.5 * i, 2, -25)), 0, 1e-6);
    ASSERT_NEAR(apart(cell_of(c, 2, 0), POINT(8, 2, -50)), 0, 1e-6);
    ASSERT_NEAR(apart(cell_of(c, 2, 1), POINT(4, 2, -54)), 0, 1e-6);
}

TRAFFIC_TEST(scatter, the_tables_are_flat_and_an_edit_bakes_only_its_zone) {
    cr_assert(sizeof(physd_cell_row) == 8 && sizeof(physd_zone_row) == 16 &&
              sizeof(physd_seat) == 4 && sizeof(physd_agent_row) == 16);
    add_straight(c, 200, 1);
    add_plain_zone(c, 0, 10, 20, 3, physd_grid_layout(8, 8));
    add_plain_zone(c, 5, 45, 105, 3, physd_spread_layout(3, 2));
    add_bike(c, 8, 0, 70);
    settle(c);
    physd_traffic t = tables_at(c, 1);
    const physd_zone_row row = t.zones[5], other = t.zones[0];
    cr_assert_eq(t.seats[8], 5 << 6 | 2);
    cr_assert(t.cells[row.first_cell + 2].x == 0 && t.cells[row.first_cell + 2].z == 2);
    const physd_arc_row *entry = &t.arcs[row.entry_arc], *exit = &t.arcs[row.exit_arc];
    cr_assert(physd_arc_start(entry) <= 45 && physd_arc_start(entry + 1) > 45);
    cr_assert(physd_arc_start(exit) <= 105 && physd_arc_start(exit + 1) > 105);

    physd_cell_row before[PHYSD_MAX_CELLS];
    memcpy(before, &t.cells[other.first_cell], sizeof before);
    const physd_layout_def wider = physd_spread_layout(9, 3);
    const physd_zone_def def = box(0, 0, &wider);
    MUST(c, physd_set_zone(c, 5, &def, PHYSD_SET_ZONE_LAYOUT));
    ASSERT_NEAR(cell_of(c, 5, 8).z, 12, 1e-6);
    t = tables_at(c, 1);
    cr_assert_eq(t.zones[0].first_cell, other.first_cell);
    cr_assert_arr_eq(before, &t.cells[other.first_cell], sizeof before);
}

// ---- The blend ----------------------------------------------------------------------------------

// Drives agent 1 through zone 0 at 3 m/s, and returns the greatest weight seen.
static double expect_formula(physd_connection *c, double start, double end, double blend) {
    physd_agent_def def = bike(0, (float)start - 3);
    def.speed = def.max_speed = 3;
    MUST(c, physd_add_agent(c, 1, &def));
    const physd_point cell = cell_of(c, 0, 1);
    double most = 0;
    for (physd_agent_state a; (a = agent_of(c, 1)).distance < end + 1; run_ticks(c, 1)) {
        const double d = a.distance - start, w = weight(d, end - start, blend);
        const bool at_an_edge = fabs(d) < 1e-3 || fabs(end - a.distance) < 1e-3;
        const double error = apart(a.display_position, blended(a.position, cell, w));
        REQUIRE(error < 1e-3 || (blend == 0 && at_an_edge), "it is %g m off, %g m in", error, d);
        most = fmax(most, w);
    }
    return most;
}

TRAFFIC_TEST(scatter, the_drawn_position_follows_the_formula_and_keeps_the_lanes_height) {
    add_road(c, 0, POINT(0, 0, 0), POINT(120, 50, 0), 1);
    add_plain_zone(c, 0, 35, 55, 3, physd_grid_layout(2, 2));
    cr_assert_eq(expect_formula(c, 35, 55, 3), 1);
}

TRAFFIC_TEST(scatter, a_zone_shorter_than_its_blend_is_reached_at_its_middle) {
    add_straight(c, 100, 1);
    add_plain_zone(c, 0, 40, 42, 10, physd_spread_layout(2, 3));
    cr_assert_gt(expect_formula(c, 40, 42, 10), 0.99);

    MUST(c, physd_set_gate(c, 0, false));
    add_bike(c, 0, 0, 0);
    add_bike(c, 3, 0, 10);
    run_ticks(c, 15 * SECOND);
    ASSERT_NEAR(apart(agent_of(c, 0).display_position, POINT(41, 0, -1.5)), 0, 1e-4);
    ASSERT_NEAR(apart(agent_of(c, 3).display_position, POINT(41, 0, 1.5)), 0, 1e-4);
}

TRAFFIC_TEST(scatter, a_blend_of_zero_snaps) {
    add_straight(c, 100, 1);
    add_plain_zone(c, 0, 40, 45, 0, physd_spread_layout(2, 3));
    cr_assert_eq(expect_formula(c, 40, 45, 0), 1);
}

// The polygon lies within 50 (1 - cos(pi / 256)) = 4 mm of the circle.
TRAFFIC_TEST(scatter, on_a_curve_the_cells_lie_along_the_tangent_at_the_middle) {
    add_bend(c, 0, 50, M_PI / 2, 1);
    add_plain_zone(c, 0, 20, 50, 5, physd_grid_layout(2, 2));
    const double angle = 35. / 50;
    for (uint32_t i = 0; i < 4; i++) {
        const double radius = i % 2 ? 50.5 : 49.5, ahead = i < 2 ? 1 : -1;
        const physd_point expected = {radius * sin(angle) + ahead * cos(angle), 0,
                                      radius * cos(angle) - ahead * sin(angle)};
        ASSERT_NEAR(apart(cell_of(c, 0, i), expected), 0, 0.006);
    }
    cr_assert_eq(expect_formula(c, 20, 50, 5), 1);
    const physd_agent_state a = agent_of(c, 1);
    ASSERT_NEAR(apart(a.position, POINT(0, 0, 0)), 50, 0.005);
    ASSERT_NEAR(a.heading, M_PI / 2 + a.distance / 50, 1e-3);
}

TRAFFIC_TEST(scatter, it_is_as_exact_500_km_out_and_marks_empty_numbers) {
    add_road(c, 0, POINT(5e5, 0, 5e5), POINT(5e5 + 100, 0, 5e5), 1);
    add_plain_zone(c, 0, 40, 50, 3, physd_spread_layout(2, 0.01f));
    add_bike(c, 65, 0, 45);
    settle(c);
    const physd_traffic t = tables_at(c, 1);
    physd_transform drawn[5];
    physd_scatter(&t, POINT(5e5 + 45, 0, 5e5), 63, 5, drawn);
    ASSERT_NEAR(drawn[2].position.z, 0.005, 1e-6);
    for (uint32_t i = 0; i < 5; i++)
        cr_assert_eq(drawn[i].position.x == PHYSD_NONE, i != 2);
}

// ---- In bulk ------------------------------------------------------------------------------------

static void expect_as_inspected(const physd_traffic *t, physd_point origin,
                                const physd_transform *drawn) {
    for (uint32_t agent = 0; agent < t->agent_rows; agent++) {
        physd_agent_state a;
        const physd_vec3 p = drawn[agent].position;
        const physd_point at = {origin.x + (double)p.x, origin.y + (double)p.y,
                                origin.z + (double)p.z};
        REQUIRE(physd_agent(t, agent, &a, sizeof a)
                    ? apart(at, a.display_position) < 1e-4 && drawn[agent].heading == a.heading
                    : p.x == PHYSD_NONE && drawn[agent].heading == PHYSD_NONE,
                "tick %llu: agent %u is drawn elsewhere", (unsigned long long)t->clock.tick, agent);
    }
}

// The run has links, changes of lane, zones that touch and zones that fade.
TRAFFIC_TEST(scatter, each_kernel_draws_the_bits_that_agents_get_one_by_one) {
    enum { BLOCKS = 4, AGENTS = BLOCKS * PHYSD_AGENT_BLOCK, MOST = CHURN_AGENTS * CHURN_APART };
    const physd_point origin = {70.1, -3.3, 40.7};
    const split_origin from = split_origin_of(origin);
    churn run = {.seed = 4, .look = 1};
    churn_build(c);
    churn_add_plain_zones(c);
    add_bike(c, MOST - 1, 0, 0);
    for (uint32_t step = 0; step < 3000; step++) {
        churn_order(&run, c);
        run_ticks(c, 3);
        const physd_traffic t = tables_at(c, (float)(step % 5) / 4);
        physd_transform singly[MOST], bulk[MOST];
        for (uint32_t agent = 0; agent < MOST; agent++)
            physd_scatter(&t, origin, agent, 1, &singly[agent]);
        expect_as_inspected(&t, origin, singly);
        const uint32_t first = step % 70;
        physd_scatter(&t, origin, first, MOST - first, bulk);
        REQUIRE(!memcmp((char *)bulk, (char *)&singly[first], (MOST - first) * sizeof *bulk),
                "step %u", step);
        scatter_kernels_generic.blocks(&t, &from, 0, BLOCKS, bulk);
        REQUIRE(!memcmp((char *)bulk, (char *)singly, AGENTS * sizeof *bulk), "step %u", step);
    }
}

TRAFFIC_TEST(scatter, a_large_result_is_whole_at_any_alignment) {
    enum { AGENTS = 70000 };
    add_bend(c, 0, 100, 2, 3);
    for (uint32_t i = 0; i < 100; i++)
        add_bike(c, AGENTS - 1 - i * 701, i % 3, (float)i * 1.9f);
    run_ticks(c, SECOND);
    const physd_traffic t = tables_at(c, 0.3f);
    static _Alignas(64) float room[4 * AGENTS + 5];
    for (uint32_t shift = 0; shift <= 4; shift++) {
        memset(room, 0, sizeof room);
        physd_scatter(&t, POINT(0, 0, 0), 0, AGENTS, (physd_transform *)&room[shift]);
        expect_as_inspected(&t, POINT(0, 0, 0), (physd_transform *)&room[shift]);
        cr_assert_eq(room[shift + 4 * AGENTS], 0);
    }
}

// ---- At 144 Hz ----------------------------------------------------------------------------------

// Were progress only linear between steps, each would change the velocity by 3 / 15 m/s in one
// frame, which reads as 29 m/s^2. Rounding to the odometer's 61 micrometres reads as up to 1.3.
TRAFFIC_TEST(scatter, starting_and_stopping_show_no_steps_in_velocity) {
    add_bend(c, 0, 200, 0.6, 3);
    add_bike(c, 70, 0, 0);
    const smoothness seen = draw_for(c, 70, 15);
    cr_assert(agent_of(c, 70).arrived);
    cr_assert_lt(seen.acceleration, 8);
}

// The blend itself asks for up to 6 * offset * (speed / blend)^2, and the offset is 10 m at the
// entry: 7.7 m/s^2 at 3.6 m/s. A jump of 1 mm would read as 21.
TRAFFIC_TEST(scatter, the_way_through_a_dwell_on_a_curve_is_smooth) {
    add_bend(c, 0, 30, 2, 1);
    const physd_layout_def spread = physd_spread_layout(2, 3);
    physd_zone_def def = physd_zone_defaults(0, 20, 40, &spread);
    def.policy = PHYSD_ZONE_EXCLUSIVE;
    def.dwell_seconds = 1;
    def.blend_distance = 10;
    MUST(c, physd_add_zone(c, 0, &def));
    physd_agent_def agent = bike(0, 0);
    agent.max_speed = 3.6f;
    MUST(c, physd_add_agent(c, 130, &agent));
    const smoothness seen = draw_for(c, 130, 22);
    cr_assert(agent_of(c, 130).arrived && seen.offset > 1.5);
    cr_assert_lt(seen.acceleration, 12);
    cr_assert_lt(seen.speed, 2 * 3.6);
}

TRAFFIC_TEST(scatter, the_way_from_one_zone_straight_into_the_next_is_smooth) {
    add_straight(c, 100, 1);
    add_plain_zone(c, 0, 20, 40.1f, 10, physd_spread_layout(2, 3));
    add_plain_zone(c, 1, 40.1f, 60, 10, physd_spread_layout(3, 3));
    physd_agent_def agent = bike(0, 0);
    agent.max_speed = 3.6f;
    MUST(c, physd_add_agent(c, 3, &agent));
    cr_assert_lt(draw_for(c, 3, 20).acceleration, 12);
}

// ---- Removal ------------------------------------------------------------------------------------

enum { MID_BLEND = 30 };

static void add_agents_in_mid_blend(physd_connection *c) {
    add_straight(c, 300, 10);
    add_plain_zone(c, 0, 100, 160, 20, physd_grid_layout(6, 5));
    physd_zone_def def = box(0, 0, NULL);
    MUST(c, physd_set_zone(c, 0, &def, PHYSD_SET_ZONE_POLICY | PHYSD_SET_ZONE_OPEN));
    for (uint32_t i = 0; i < MID_BLEND; i++) {
        physd_agent_def agent = bike(i % 10, 90 - 6.f * floorf((float)i / 10));
        agent.max_speed = 2;
        MUST(c, physd_add_agent(c, i * 9, &agent));
    }
    run_ticks(c, 13 * SECOND);
    cr_assert_eq(zone_of(c, 0).holders, MID_BLEND);
}

TRAFFIC_TEST(scatter, removing_a_zone_fades_30_agents_in_mid_blend_back_to_their_lanes) {
    add_agents_in_mid_blend(c);
    physd_point cells[MID_BLEND];
    for (uint32_t i = 0; i < MID_BLEND; i++) {
        const physd_agent_state a = agent_of(c, i * 9);
        cr_assert(a.distance > 101 && a.distance < 119);
        cells[i] = cell_of(c, 0, a.cell);
    }
    MUST(c, physd_remove_zone(c, 0, PHYSD_DEFAULT_FADE));
    for (uint32_t tick = 0; tick <= SECOND; tick++, run_ticks(c, 1)) {
        for (uint32_t i = 0; i < MID_BLEND; i++) {
            const physd_agent_state a = agent_of(c, i * 9);
            const double w = weight(a.distance - 100, 60, 20) * (1 - smoothstep(0, 30, tick));
            REQUIRE(a.zone == NOBODY && a.speed == 2, "agent %u did not drive on", i);
            REQUIRE(apart(a.display_position, blended(a.position, cells[i], w)) < 1e-3,
                    "agent %u is off at tick %u", i, tick);
        }
    }
    const physd_traffic t = tables_at(c, 1);
    cr_assert(t.clock.zones == 0 && t.zones[0].cell_count == 0 && t.seats[0] == PHYSD_NO_SEAT);
    run_ticks(c, 30 * SECOND);
    cr_assert_gt(agent_of(c, 9 * 29).distance, 160);
}

TRAFFIC_TEST(scatter, a_fade_of_zero_snaps) {
    add_agents_in_mid_blend(c);
    MUST(c, physd_remove_zone(c, 0, 0));
    for (uint32_t i = 0; i < MID_BLEND; i++)
        cr_assert_eq(apart(agent_of(c, i * 9).display_position, agent_of(c, i * 9).position), 0);
}
