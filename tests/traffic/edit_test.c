// Refusals, edits of the network while it is driven on, groups, and jumps in time.
#include "tests/traffic/churn.h"

TRAFFIC_SUITE(edits);

TRAFFIC_TEST(edits, a_bad_zone_is_refused_with_its_reason) {
    add_straight(c, 100, 2);
    physd_layout_def layout = physd_grid_layout(2, 2);
    physd_zone_def def = box(20, 30, &layout);
    def.lanes = NUMBERS(1);
    MUST(c, physd_add_zone(c, 0, &def));
    REFUSED(c, PHYSD_SLOT_TAKEN, "zone 0 already", physd_add_zone(c, 0, &def));

    def = box(29, 40, &layout);
    REFUSED(c, PHYSD_INVALID, "overlap zone 0", physd_add_zone(c, 1, &def));
    def.lanes = NUMBERS(0, 2);
    REFUSED(c, PHYSD_INVALID, "lane 2, but road 0 has only 2", physd_add_zone(c, 1, &def));
    def.lanes = NUMBERS(0);
    MUST(c, physd_add_zone(c, 1, &def));
    def.lanes = NUMBERS(0, 1);
    REFUSED(c, PHYSD_INVALID, "overlap zone 0", physd_set_zone(c, 1, &def, PHYSD_SET_ZONE_LANES));

    def = box(50, 50, &layout);
    REFUSED(c, PHYSD_INVALID, "end must be after start", physd_add_zone(c, 2, &def));
    REFUSED(c, PHYSD_INVALID, "end must be after start",
            physd_set_zone(c, 0, &def, PHYSD_SET_ZONE_START));
    def.end = 100.1f;
    REFUSED(c, PHYSD_INVALID, "off road 0, which is 100 m", physd_add_zone(c, 2, &def));
    def = box(-1, 10, &layout);
    REFUSED(c, PHYSD_INVALID, "start must be at least 0", physd_add_zone(c, 2, &def));
    def.start = 0;
    def.road = 1;
    REFUSED(c, PHYSD_NOT_FOUND, "no such road", physd_add_zone(c, 2, &def));
    def.road = 0;

    layout = physd_grid_layout(13, 5);
    REFUSED(c, PHYSD_INVALID, "at most 64 cells (got 65)", physd_add_zone(c, 2, &def));
    REFUSED(c, PHYSD_INVALID, "at most 64 cells",
            physd_set_zone(c, 0, &def, PHYSD_SET_ZONE_LAYOUT));
    layout = physd_spread_layout(65, 1);
    REFUSED(c, PHYSD_INVALID, "cells must be at most 64", physd_add_zone(c, 2, &def));
    layout.cells = 0;
    REFUSED(c, PHYSD_INVALID, "cells must be at least 1", physd_add_zone(c, 2, &def));
    layout = physd_points_layout(NULL, 0);
    REFUSED(c, PHYSD_INVALID, "points must not be empty", physd_add_zone(c, 2, &def));
    REFUSED(c, PHYSD_NOT_FOUND, "no zone 2", physd_remove_zone(c, 2, 0));
}

TRAFFIC_TEST(edits, bad_roads_links_and_agents_are_refused_with_their_reasons) {
    const physd_point upright[] = {{0, 0, 0}, {0, 50, 0}}, stub[] = {{0, 0, 0}, {30, 0, 0}};
    physd_road_def road = physd_road_defaults(upright, 2);
    REFUSED(c, PHYSD_INVALID, "length of centerline", physd_add_road(c, 0, &road));
    add_straight(c, 100, 2);
    add_road(c, 1, POINT(110, 0, 0), POINT(200, 0, 0), 1);
    road = physd_road_defaults(stub, 2);
    REFUSED(c, PHYSD_OUT_OF_RANGE, "max_roads", physd_add_road(c, 1 << 16, &road));

    physd_agent_def agent = bike(2, 10);
    REFUSED(c, PHYSD_INVALID, "lane 2", physd_add_agent(c, 0, &agent));
    agent = bike(0, 101);
    REFUSED(c, PHYSD_INVALID, "off road 0", physd_add_agent(c, 0, &agent));
    agent.distance = 0;
    agent.route = NUMBERS(1);
    REFUSED(c, PHYSD_INVALID, "road 0 to road 1, and no link", physd_add_agent(c, 0, &agent));
    REFUSED(c, PHYSD_NOT_FOUND, "no agent 0", physd_remove_agent(c, 0));
    physd_link_def link = physd_link_defaults(0, 1);
    link.to_lane = 1;
    REFUSED(c, PHYSD_INVALID, "to_lane names lane 1", physd_add_link(c, 0, &link));
    REFUSED(c, PHYSD_INVALID, "no order of traffic",
            physd_kind_order(c, PHYSD_TRAFFIC_KIND, "x", 1));

    add_link(c, 0, 0, 1, 1, 0, 0);
    REFUSED(c, PHYSD_INVALID, "link 0 needs more",
            physd_set_road(c, 0, &road, PHYSD_SET_ROAD_LANES));
    const physd_layout_def layout = physd_grid_layout(1, 1);
    const physd_zone_def zone = box(20, 40, &layout);
    MUST(c, physd_add_zone(c, 0, &zone));
    REFUSED(c, PHYSD_INVALID, "zone 0 ends at 40",
            physd_set_road(c, 0, &road, PHYSD_SET_ROAD_CENTERLINE));
}

// Agent 0 drives from road 0 to road 1, over a link of 40 m.
static void add_crossing(physd_connection *c) {
    add_straight(c, 50, 1);
    add_road(c, 1, POINT(90, 0, 0), POINT(200, 0, 0), 1);
    add_link(c, 0, 0, 0, 1, 0, 0);
    physd_agent_def def = bike(0, 0);
    def.route = NUMBERS(1);
    MUST(c, physd_add_agent(c, 0, &def));
}

TRAFFIC_TEST(edits, an_agent_waits_for_a_missing_link_and_is_put_off_a_removed_one) {
    add_crossing(c);
    MUST(c, physd_remove_link(c, 0));
    run_ticks(c, 15 * SECOND);
    ASSERT_NEAR(agent_of(c, 0).distance, 49, 1e-4);
    add_link(c, 3, 0, 0, 1, 0, 0);
    run_ticks(c, 3 * SECOND);
    cr_assert_eq(agent_of(c, 0).link, 3);
    MUST(c, physd_remove_link(c, 3));
    cr_assert(agent_of(c, 0).road == 1 && agent_of(c, 0).distance == 0);
    MUST(c, physd_remove_road(c, 1));
    settle(c);
    const physd_traffic_clock clock = tables_at(c, 1).clock;
    cr_assert(clock.agents == 0 && clock.roads == 1 && clock.links == 0);
}

TRAFFIC_TEST(edits, a_road_that_is_moved_takes_its_agents_zones_and_links_along) {
    add_crossing(c);
    const physd_layout_def layout = physd_grid_layout(1, 1);
    const physd_zone_def zone = box(20, 40, &layout);
    MUST(c, physd_add_zone(c, 0, &zone));
    run_ticks(c, 10 * SECOND);
    const physd_point moved[] = {{0, 0, 7}, {60, 0, 7}};
    const physd_road_def road = physd_road_defaults(moved, 2);
    MUST(c, physd_set_road(c, 0, &road, PHYSD_SET_ROAD_CENTERLINE));
    cr_assert_eq(agent_of(c, 0).cell, 0);
    ASSERT_NEAR(apart(agent_of(c, 0).display_position, POINT(30, 0, 7)), 0, 1e-4);
    MUST(c, physd_remove_zone(c, 0, 0));
    cr_assert_lt(draw_for(c, 0, 20).speed, 14.1);
    cr_assert(agent_of(c, 0).arrived && agent_of(c, 0).road == 1);
}

CONTRACT(edits, a_group_applies_wholly_or_not_at_all) {
    for (uint32_t spoiled = 2; spoiled-- > 0;) {
        const uint64_t before = hash_of(c);
        MUST(c, physd_begin_group(c));
        add_crossing(c);
        if (spoiled) {
            MUST(c, physd_remove_road(c, 0));
            MUST(c, physd_remove_agent(c, 0)); // which went with its road
        }
        const physd_status status = physd_end_group(c);
        if (spoiled)
            expect_reason(c, status, PHYSD_NOT_FOUND, "no agent 0", __LINE__);
        cr_assert_eq(hash_of(c) == before, spoiled);
    }
    MUST(c, physd_begin_group(c));
    MUST(c, physd_remove_road(c, 0));
    MUST(c, physd_remove_road(c, 1));
    add_crossing(c);
    MUST(c, physd_end_group(c));
    run_ticks(c, 25 * SECOND);
    cr_assert(agent_of(c, 0).arrived);
}

// ---- Jumps in time ------------------------------------------------------------------------------

// Returns a sum over the hashes, and over where everyone is drawn.
static double run_on(churn *run, physd_connection *c, uint32_t steps) {
    double sum = 0;
    for (uint32_t step = 0; step < steps; step++) {
        settle(c);
        const physd_traffic t = tables_at(c, 0.5f);
        physd_agent_state a;
        for (uint32_t agent = 0; agent < t.agent_rows; agent += CHURN_APART)
            if (physd_agent(&t, agent, &a, sizeof a))
                sum += a.display_position.x + a.display_position.z + a.cell % 64 + a.queued % 64;
        sum += (double)(frame_of(c).hash % 1024);

        churn_order(run, c);
        run_ticks(c, 3);
    }
    return sum;
}

TRAFFIC_TEST(edits, after_a_rewind_the_same_orders_give_the_same_run) {
    churn run = {.seed = 4};
    churn_build(c);
    for (uint32_t round = 0; round < 120; round++) {
        run.edits_roads = round > 80;
        churn again = run;
        MUST(c, physd_checkpoint(c, 0));
        const double first = run_on(&run, c, 50);
        const uint64_t hash = hash_of(c);
        MUST(c, physd_rewind(c, 0));
        const double second = run_on(&again, c, 50);
        REQUIRE(hash_of(c) == hash && fabs(first - second) < 0.01, "round %u: %.4f, then %.4f",
                round, first, second);
    }
}

Test(edits, a_daemon_started_from_a_snapshot_goes_on_alike_and_observers_see_its_zones) {
    physd_connection *c = connect_embedded();
    churn run = {.seed = 5};
    churn_build(c);
    run_on(&run, c, 2000);
    const path file = private_path("traffic.snapshot");
    MUST(c, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
    const daemon_process d = daemon_start(WORDS(file.text, "--manual"));
    physd_connection *other = connect_to_daemon();
    churn again = run;
    const double first = run_on(&run, c, 200), second = run_on(&again, other, 200);
    ASSERT_NEAR(first, second, 0.01);
    cr_assert_eq(hash_of(c), hash_of(other));

    physd_options options = physd_options_defaults();
    options.observer = true;
    physd_connection *observer = connect_with(options);
    const physd_traffic own = tables_at(c, 1), seen = tables_at(observer, 1);
    cr_assert_gt(physd_holders(&own, NOBODY, NULL, 0), 0);
    cr_assert_eq(physd_holders(&seen, NOBODY, NULL, 0), physd_holders(&own, NOBODY, NULL, 0));
    disconnect(observer);
    disconnect(other);
    disconnect(c);
    daemon_stop(&d);
}
