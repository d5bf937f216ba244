// Who gets which cell, who waits, and for how long.
#include "tests/traffic/street.h"

TRAFFIC_SUITE(zones);

static void add_box(physd_connection *c, float start, float end, uint32_t rows, uint32_t columns) {
    const physd_layout_def grid = physd_grid_layout(rows, columns);
    const physd_zone_def def = box(start, end, &grid);
    MUST(c, physd_add_zone(c, 0, &def));
}

// In lane 0, 4 m apart, with agent 0 in front.
static void add_column(physd_connection *c, uint32_t count, float front) {
    for (uint32_t i = 0; i < count; i++)
        add_bike(c, i, 0, front - 4.f * (float)i);
}

static void expect_zone(physd_connection *c, uint32_t holders, uint32_t queue) {
    const physd_zone_state z = zone_of(c, 0);
    cr_assert(z.holders == holders && z.queue == queue, "%u hold cells and %u queue, not %u and %u",
              z.holders, z.queue, holders, queue);
}

static void expect_in_cell(physd_connection *c, uint32_t agent, uint32_t cell, double middle) {
    const physd_agent_state a = agent_of(c, agent);
    REQUIRE(a.cell == cell && a.speed == 0, "agent %u has cell %d", agent, (int)a.cell);
    REQUIRE(fabs(a.distance - middle) < 1e-4, "agent %u is at %.6f", agent, a.distance);
    REQUIRE(apart(a.display_position, cell_of(c, a.zone, cell)) < 1e-4, "%u is drawn off", agent);
}

CONTRACT(zones, of_80_agents_64_get_a_cell_each_and_16_queue_until_the_gate_opens) {
    add_straight(c, 700, 1);
    add_box(c, 400, 420, 8, 8);
    add_column(c, 80, 350);
    run_ticks(c, 120 * SECOND);
    expect_zone(c, 64, 16);
    cr_assert_eq(zone_of(c, 0).occupancy, UINT64_MAX);
    for (uint32_t i = 0; i < 64; i++)
        expect_in_cell(c, i, i, 410);
    for (uint32_t i = 64; i < 80; i++) {
        const physd_agent_state a = agent_of(c, i);
        cr_assert(a.zone == NOBODY && a.cell == NOBODY && a.queued == 0 && a.speed == 0);
        ASSERT_NEAR(a.distance, 399 - 3.0 * (i - 64), 0.05 * (i - 63));
    }

    MUST(c, physd_set_gate(c, 0, true));
    run_ticks(c, 180 * SECOND);
    expect_zone(c, 0, 0);
    cr_assert_eq(zone_of(c, 0).occupancy, 0);
    for (uint32_t i = 0; i < 80; i++)
        ASSERT_NEAR(agent_of(c, i).distance, 700 - 3.0 * i, 0.05 * i + 1e-4);
}

TRAFFIC_TEST(zones, a_freed_cell_goes_to_the_first_who_came_whatever_its_lane) {
    add_straight(c, 300, 2);
    add_box(c, 200, 210, 1, 3);
    static const uint32_t lanes[] = {0, 0, 0, 1, 0, 1, 1, 0};
    for (uint32_t i = 0; i < 8; i++) {
        add_bike(c, 100 - 9 * i, lanes[i], 150);
        run_ticks(c, 12 * SECOND);
    }
    expect_zone(c, 3, 5);
    for (uint32_t i = 3, gone = 1; i < 8; gone = i++) {
        MUST(c, physd_remove_agent(c, 100 - 9 * gone));
        cr_assert_eq(agent_of(c, 100 - 9 * i).cell, 1);
        expect_zone(c, 3, 7 - i);
    }
}

TRAFFIC_TEST(zones, the_lowest_free_cell_is_given_and_kept) {
    add_straight(c, 300, 1);
    add_box(c, 200, 210, 2, 3);
    add_column(c, 5, 150);
    run_ticks(c, 20 * SECOND);
    MUST(c, physd_remove_agent(c, 3));
    MUST(c, physd_remove_agent(c, 1));
    cr_assert_eq(zone_of(c, 0).occupancy, 0x15);
    add_bike(c, 7, 0, 0);
    run_ticks(c, 5 * SECOND);
    cr_assert_eq(agent_of(c, 7).cell, NOBODY, "it is given only as the agent comes near");
    run_ticks(c, 20 * SECOND);
    expect_in_cell(c, 7, 1, 205);
    expect_in_cell(c, 4, 4, 205);

    const physd_traffic t = tables_at(c, 1);
    physd_holder holders[4];
    cr_assert_eq(physd_holders(&t, 0, holders, 4), 4);
    cr_assert(holders[3].agent == 7 && holders[3].zone == 0 && holders[3].cell == 1);
    cr_assert_eq(physd_holders(&t, 1, NULL, 0), 0);
}

TRAFFIC_TEST(zones, an_agent_put_in_front_of_a_holder_takes_its_place_in_the_order) {
    add_straight(c, 300, 1);
    add_box(c, 200, 210, 1, 1);
    add_bike(c, 0, 0, 0);
    while (agent_of(c, 0).cell == NOBODY)
        run_ticks(c, STEP);
    add_bike(c, 1, 0, 196);
    cr_assert_eq(agent_of(c, 0).cell, NOBODY);
    run_ticks(c, 20 * SECOND);
    expect_in_cell(c, 1, 0, 205);
    expect_zone(c, 1, 1);
}

TRAFFIC_TEST(zones, agents_added_inside_get_cells_from_the_front) {
    add_straight(c, 300, 1);
    add_box(c, 200, 240, 1, 2);
    for (uint32_t i = 0; i < 4; i++)
        add_bike(c, i, 0, 202 + 4.f * (float)i);
    cr_assert(agent_of(c, 3).cell != NOBODY && agent_of(c, 2).cell != NOBODY);
    run_ticks(c, 10 * SECOND);
    expect_zone(c, 2, 2);
    MUST(c, physd_remove_agent(c, 3));
    cr_assert(agent_of(c, 1).cell != NOBODY && agent_of(c, 0).queued == 0);
}

TRAFFIC_TEST(zones, a_zone_leaves_the_other_lanes_alone) {
    add_straight(c, 100, 3);
    const physd_layout_def spread = physd_spread_layout(1, 1);
    physd_zone_def def = box(40, 50, &spread);
    def.lanes = NUMBERS(0, 1);
    MUST(c, physd_add_zone(c, 0, &def));
    add_bike(c, 0, 1, 0);
    add_bike(c, 1, 2, 0);
    cr_assert_eq(draw_for(c, 1, 15).offset < 1e-4, true);
    cr_assert(agent_of(c, 1).arrived);
    ASSERT_NEAR(apart(agent_of(c, 0).display_position, POINT(45, 0, 1.75)), 0, 1e-4);
}

TRAFFIC_TEST(zones, a_shared_zone_takes_any_number_by_their_ids) {
    add_straight(c, 300, 1);
    const physd_layout_def spread = physd_spread_layout(3, 1);
    physd_zone_def def = box(200, 210, &spread);
    def.policy = PHYSD_ZONE_SHARED;
    MUST(c, physd_add_zone(c, 0, &def));
    add_column(c, 20, 150);
    run_ticks(c, 40 * SECOND);
    expect_zone(c, 20, 0);
    for (uint32_t i = 0; i < 20; i++)
        expect_in_cell(c, i, i % 3, 205);
}

TRAFFIC_TEST(zones, each_dwells_its_time_at_the_middle_beside_the_others) {
    add_straight(c, 200, 1);
    const physd_layout_def spread = physd_spread_layout(4, 1);
    physd_zone_def def = physd_zone_defaults(0, 60, 80, &spread);
    def.dwell_seconds = 10;
    MUST(c, physd_add_zone(c, 0, &def));
    add_bike(c, 0, 0, 40);
    add_bike(c, 1, 0, 0);
    uint32_t stood[2] = {0}, together = 0;
    for (uint32_t tick = 0; tick < 40 * SECOND; tick++) {
        run_ticks(c, 1);
        bool both = true;
        for (uint32_t i = 0; i < 2; i++) {
            const bool there = fabs(agent_of(c, i).distance - 70) < 1e-4;
            stood[i] += there;
            both &= there;
        }
        together += both;
    }
    for (uint32_t i = 0; i < 2; i++) // its arrival is seen at the next step
        cr_assert(stood[i] >= 10 * SECOND && stood[i] <= 10 * SECOND + 2 * STEP);
    cr_assert_gt(together, 5 * SECOND);
    cr_assert(agent_of(c, 0).arrived);
}

TRAFFIC_TEST(zones, with_a_dwell_and_a_gate_it_waits_for_both) {
    add_straight(c, 100, 1);
    add_box(c, 20, 30, 1, 1);
    physd_zone_def def = box(0, 0, NULL);
    def.dwell_seconds = 5;
    MUST(c, physd_set_zone(c, 0, &def, PHYSD_SET_ZONE_DWELL_SECONDS));
    add_bike(c, 0, 0, 25);
    run_ticks(c, SECOND);
    MUST(c, physd_set_gate(c, 0, true));
    run_ticks(c, 3 * SECOND);
    MUST(c, physd_set_gate(c, 0, false));
    run_ticks(c, 10 * SECOND);
    expect_in_cell(c, 0, 0, 25);
    MUST(c, physd_set_gate(c, 0, true));
    run_ticks(c, SECOND);
    cr_assert_gt(agent_of(c, 0).speed, 2);
}

// From 14 m/s it takes 12.25 m to stop at 8 m/s^2.
TRAFFIC_TEST(zones, a_gate_that_closes_stops_all_who_can_stop) {
    add_straight(c, 300, 2);
    add_box(c, 100, 140, 2, 2);
    MUST(c, physd_set_gate(c, 0, true));
    add_bike(c, 0, 0, 8);
    add_bike(c, 1, 1, 0);
    while (agent_of(c, 0).distance < 110)
        run_ticks(c, 1);
    MUST(c, physd_set_gate(c, 0, false));
    for (float speed = 14; speed > 0;) {
        run_ticks(c, 1);
        REQUIRE((speed - agent_of(c, 1).speed) * SECOND < 8, "it braked too hard");
        speed = agent_of(c, 1).speed;
    }
    run_ticks(c, 20 * SECOND);
    cr_assert(agent_of(c, 0).arrived);
    expect_in_cell(c, 1, 1, 120);
}

TRAFFIC_TEST(zones, it_holds_cells_in_two_close_zones_and_the_current_one_is_published) {
    add_straight(c, 200, 1);
    const physd_layout_def spread = physd_spread_layout(2, 4);
    for (uint32_t zone = 0; zone < 2; zone++) {
        physd_zone_def def =
            physd_zone_defaults(0, 100 + 8.f * (float)zone, 108 + 8.f * (float)zone, &spread);
        def.policy = PHYSD_ZONE_EXCLUSIVE;
        MUST(c, physd_add_zone(c, zone, &def));
    }
    add_bike(c, 0, 0, 0);
    while (agent_of(c, 0).distance < 104)
        run_ticks(c, 1);
    cr_assert(agent_of(c, 0).zone == 0 && agent_of(c, 0).speed == 14);
    cr_assert(zone_of(c, 0).holders == 1 && zone_of(c, 1).holders == 1);
    while (agent_of(c, 0).distance < 112)
        run_ticks(c, 1);
    cr_assert(agent_of(c, 0).zone == 1 && zone_of(c, 0).holders == 0);
}

TRAFFIC_TEST(zones, a_zone_that_is_a_whole_road_is_entered_and_left) {
    add_straight(c, 50, 1);
    add_road(c, 1, POINT(55, 0, 0), POINT(65, 0, 0), 1);
    add_link(c, 0, 0, 0, 1, 0, 0);
    const physd_layout_def spread = physd_spread_layout(1, 1);
    physd_zone_def def = box(0, 10, &spread);
    def.road = 1;
    MUST(c, physd_add_zone(c, 0, &def));
    for (uint32_t i = 0; i < 2; i++) {
        physd_agent_def agent = bike(0, 20 - 10.f * (float)i);
        agent.route = NUMBERS(1);
        MUST(c, physd_add_agent(c, i, &agent));
    }
    run_ticks(c, 15 * SECOND);
    expect_in_cell(c, 0, 0, 5);
    cr_assert(agent_of(c, 1).link == 0 && agent_of(c, 1).queued == 0);
    MUST(c, physd_set_gate(c, 0, true));
    run_ticks(c, 15 * SECOND);
    cr_assert(agent_of(c, 0).arrived && agent_of(c, 0).cell == NOBODY && agent_of(c, 1).cell == 0);
}

// ---- Edits --------------------------------------------------------------------------------------

static void set_cells(physd_connection *c, uint32_t cells) {
    const physd_layout_def spread = physd_spread_layout(cells, 1);
    const physd_zone_def def = box(0, 0, &spread);
    MUST(c, physd_set_zone(c, 0, &def, PHYSD_SET_ZONE_LAYOUT));
}

TRAFFIC_TEST(zones, shrinking_leaves_nobody_with_a_cell_that_is_gone) {
    add_straight(c, 300, 1);
    add_box(c, 200, 210, 2, 4);
    add_column(c, 10, 150);
    run_ticks(c, 30 * SECOND);
    set_cells(c, 3);
    expect_zone(c, 3, 7);
    for (uint32_t i = 0; i < 10; i++)
        cr_assert_eq(agent_of(c, i).cell, i < 3 ? i : NOBODY);
    set_cells(c, 9);
    expect_zone(c, 9, 1);
    run_ticks(c, 10 * SECOND);
    for (uint32_t i = 0; i < 9; i++)
        expect_in_cell(c, i, i, 205);

    const physd_zone_def shared = physd_zone_defaults(0, 0, 0, NULL);
    MUST(c, physd_set_zone(c, 0, &shared, PHYSD_SET_ZONE_POLICY));
    set_cells(c, 2);
    run_ticks(c, 10 * SECOND);
    for (uint32_t i = 0; i < 10; i++)
        expect_in_cell(c, i, i % 2, 205);
}

TRAFFIC_TEST(zones, a_zone_that_is_moved_on_takes_its_agents_along) {
    add_straight(c, 300, 1);
    add_box(c, 100, 110, 1, 2);
    add_column(c, 3, 50);
    run_ticks(c, 20 * SECOND);
    const physd_zone_def moved = box(200, 220, NULL);
    MUST(c, physd_set_zone(c, 0, &moved, PHYSD_SET_ZONE_START | PHYSD_SET_ZONE_END));
    expect_zone(c, 0, 0);
    run_ticks(c, 25 * SECOND);
    expect_zone(c, 2, 1);
    expect_in_cell(c, 1, 1, 210);
}

TRAFFIC_TEST(zones, removing_a_full_zone_lets_all_drive_on_in_order) {
    add_straight(c, 300, 1);
    add_box(c, 100, 110, 2, 2);
    add_column(c, 7, 50);
    run_ticks(c, 25 * SECOND);
    MUST(c, physd_remove_zone(c, 0, PHYSD_DEFAULT_FADE));
    for (uint32_t i = 0; i < 7; i++)
        cr_assert(agent_of(c, i).cell == NOBODY && agent_of(c, i).queued == NOBODY);
    run_ticks(c, 40 * SECOND);
    for (uint32_t i = 0; i < 7; i++)
        ASSERT_NEAR(agent_of(c, i).distance, 300 - 3.0 * i, 0.4);
}

TRAFFIC_TEST(zones, one_that_loses_its_cell_before_setting_off_stays_first_in_the_queue) {
    add_straight(c, 100, 1);
    const physd_layout_def one = physd_spread_layout(1, 1), two = physd_spread_layout(2, 1);
    const physd_zone_def narrow = box(50, 60, &one), wide = box(50, 60, &two);
    MUST(c, physd_add_zone(c, 0, &narrow));
    for (uint32_t i = 0; i < 3; i++)
        add_bike(c, i, 0, 30 - 10 * (float)i);
    run_ticks(c, 20 * SECOND);
    MUST(c, physd_set_zone(c, 0, &wide, PHYSD_SET_ZONE_LAYOUT));
    cr_assert_eq(agent_of(c, 1).cell, 1);
    MUST(c, physd_set_zone(c, 0, &narrow, PHYSD_SET_ZONE_LAYOUT));
    MUST(c, physd_set_gate(c, 0, true));
    run_ticks(c, 30 * SECOND);
    for (uint32_t i = 0; i < 3; i++)
        cr_assert_gt(agent_of(c, i).distance, 60, "agent %u", i);
}

// Both stand with their centres at 55, and the bus, which came first, reaches back to 49.
TRAFFIC_TEST(zones, one_that_comes_up_behind_a_heap_stops_short_of_its_longest) {
    add_straight(c, 57, 1);
    const physd_layout_def two = physd_spread_layout(2, 3);
    const physd_zone_def def = box(53, 57, &two);
    physd_agent_def bus = bike(0, 55);
    bus.length = 12, bus.max_speed = 0;
    MUST(c, physd_add_zone(c, 0, &def));
    MUST(c, physd_add_agent(c, 0, &bus));
    add_bike(c, 1, 0, 55);
    MUST(c, physd_remove_zone(c, 0, 0));
    add_bike(c, 2, 0, 0);
    run_ticks(c, 30 * SECOND);
    ASSERT_NEAR(agent_of(c, 2).distance, 49 - 1 - 1, 0.1);
}
