// Driving, with no zones: stopping, following, links, merges and changes of lane.
#include "tests/traffic/street.h"

TRAFFIC_SUITE(movement);

// Runs until the agent has arrived, and asserts that it never went back or braked harder than the
// default 3 m/s^2. Returns the seconds taken.
static double drive_to_end(physd_connection *c, uint32_t agent, uint32_t most_seconds) {
    physd_agent_state last = agent_of(c, agent);
    uint32_t ticks = 0;
    for (; !last.arrived; ticks++) {
        REQUIRE(ticks < most_seconds * SECOND, "it is stuck at %g on %u", last.distance, last.road);
        run_ticks(c, 1);
        const physd_agent_state now = agent_of(c, agent);
        REQUIRE(now.link != last.link || now.road != last.road ||
                    now.distance >= last.distance - 1e-4,
                "it went back");
        REQUIRE((last.speed - now.speed) * SECOND < 3.1f, "it braked at %g m/s^2 at %g on %u",
                (double)(last.speed - now.speed) * SECOND, now.distance, now.road);
        last = now;
    }
    return (double)ticks / SECOND;
}

// 14 / 2.5 s to get up to speed and 14 / 3 s to stop, each at half the speed. Easing off the
// brake takes a few steps more.
TRAFFIC_TEST(movement, an_agent_with_no_route_brakes_evenly_to_the_end_of_its_road) {
    add_straight(c, 200, 1);
    add_bike(c, 0, 0, 0);
    const double seconds = drive_to_end(c, 0, 30);
    ASSERT_NEAR(seconds, 200. / 14 + 14 / 2.5 / 2 + 14 / 3. / 2, 6. * STEP / SECOND);
    run_ticks(c, SECOND);
    cr_assert_eq(agent_of(c, 0).speed, 0);
    ASSERT_NEAR(agent_of(c, 0).distance, 200, 1e-4);
    ASSERT_NEAR(apart(agent_of(c, 0).position, POINT(200, 0, 0)), 0, 1e-4);
    ASSERT_NEAR(agent_of(c, 0).heading, M_PI / 2, 1e-6);
}

TRAFFIC_TEST(movement, the_speed_is_the_lesser_of_its_own_and_the_roads) {
    add_straight(c, 1000, 2);
    physd_agent_def slow = bike(1, 0);
    slow.max_speed = 5;
    add_bike(c, 0, 0, 0);
    MUST(c, physd_add_agent(c, 1, &slow));
    run_ticks(c, 10 * SECOND);
    cr_assert(agent_of(c, 0).speed == 14 && agent_of(c, 1).speed == 5);
    ASSERT_NEAR(agent_of(c, 0).position.z, 1.75, 1e-6);
    ASSERT_NEAR(agent_of(c, 1).position.z, -1.75, 1e-6);

    physd_road_def road = physd_road_defaults(NULL, 0);
    road.speed_limit = 8;
    slow.max_speed = 20;
    MUST(c, physd_set_road(c, 0, &road, PHYSD_SET_ROAD_SPEED_LIMIT));
    MUST(c, physd_set_agent(c, 1, &slow, PHYSD_SET_AGENT_MAX_SPEED));
    run_ticks(c, SECOND);
    ASSERT_NEAR(agent_of(c, 0).speed, 14 - 3, 0.2);
    run_ticks(c, 2 * SECOND);
    cr_assert(agent_of(c, 0).speed == 8 && agent_of(c, 1).speed == 8);
}

// The numbers put neighbours in different blocks, which step in different ticks.
TRAFFIC_TEST(movement, a_column_follows_a_slow_leader_and_closes_up_without_oscillating) {
    enum { COUNT = 12, APART = 64 };
    add_straight(c, 500, 1);
    for (uint32_t i = 0; i < COUNT; i++) {
        physd_agent_def def = bike(0, 300 - 25.f * (float)i);
        def.max_speed = i ? 14 : 6;
        MUST(c, physd_add_agent(c, i * APART, &def));
    }
    run_ticks(c, 30 * SECOND);
    float speeds[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        speeds[i] = agent_of(c, i * APART).speed;
    ASSERT_NEAR(speeds[3], 6, 0.02);
    for (uint32_t step = 0; step < 30 * SECOND / STEP; step++) {
        run_ticks(c, STEP);
        for (uint32_t i = 1; i < COUNT; i++) {
            const physd_agent_state a = agent_of(c, i * APART);
            REQUIRE(agent_of(c, (i - 1) * APART).distance - a.distance > 2.99, "%u is too close",
                    i);
            REQUIRE(a.speed <= speeds[i] + 0.01f, "%u sped up again to %g", i, (double)a.speed);
            speeds[i] = a.speed;
        }
    }
    for (uint32_t i = 0; i < COUNT; i++) {
        cr_assert_eq(agent_of(c, i * APART).speed, 0);
        ASSERT_NEAR(agent_of(c, i * APART).distance, 500 - 3.0 * i, 0.05 * i + 1e-4);
    }
}

TRAFFIC_TEST(movement, agents_added_on_one_spot_leave_it_in_the_order_added) {
    add_straight(c, 100, 1);
    for (uint32_t i = 0; i < 10; i++)
        add_bike(c, 9 - i, 0, 0);
    run_ticks(c, 40 * SECOND);
    for (uint32_t i = 0; i < 10; i++)
        ASSERT_NEAR(agent_of(c, 9 - i).distance, 100 - 3.0 * i, 0.5);
}

TRAFFIC_TEST(movement, each_tick_steps_one_block_in_four) {
    add_straight(c, 10000, 1);
    for (uint32_t i = 0; i < 8 * PHYSD_AGENT_BLOCK; i++)
        add_bike(c, i, 0, 19.f * (float)i);
    for (uint32_t tick = 1; tick <= STEP; tick++) {
        run_ticks(c, 1);
        const physd_traffic t = tables_at(c, 1);
        uint32_t started = 0;
        for (uint32_t i = 0; i < t.agent_rows; i++)
            started += t.agents[i].next_speed > 0;
        cr_assert_eq(started, tick * 2 * PHYSD_AGENT_BLOCK);
    }
}

Test(movement, the_step_is_the_whole_number_of_ticks_nearest_to_15_hz) {
    static const uint32_t cases[][2] = {{60, 4}, {50, 3}, {144, 10}, {20, 1}, {5, 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        physd_options options = physd_options_defaults();
        options.place = PHYSD_PLACE_EMBEDDED;
        options.rate_hz = cases[i][0];
        physd_connection *c = connect_with(options);
        add_straight(c, 50, 1);
        add_bike(c, 0, 0, 0);
        run_ticks(c, 12 * cases[i][0]);
        cr_assert_eq(tables_at(c, 1).clock.step_ticks, cases[i][1]);
        cr_assert(agent_of(c, 0).arrived);
        disconnect(c);
    }
}

// ---- Links --------------------------------------------------------------------------------------

// A bend of 10 m allows about sqrt(3 * 10) m/s.
TRAFFIC_TEST(movement, a_route_takes_it_round_a_corner_slowly_and_smoothly) {
    add_straight(c, 100, 1);
    add_road(c, 1, POINT(110, 0, 10), POINT(110, 0, 100), 1);
    add_road(c, 2, POINT(120, 0, 0), POINT(200, 0, 0), 1);
    add_link(c, 0, 0, 0, 2, 0, 0);
    add_link(c, 1, 0, 0, 1, 0, 0);
    physd_agent_def def = bike(0, 0);
    def.route = NUMBERS(1);
    MUST(c, physd_add_agent(c, 0, &def));
    while (agent_of(c, 0).link == NOBODY)
        run_ticks(c, 1);
    cr_assert_eq(agent_of(c, 0).link, 1);
    ASSERT_NEAR(agent_of(c, 0).speed, sqrt(30), 0.3);
    drive_to_end(c, 0, 30);
    ASSERT_NEAR(apart(agent_of(c, 0).position, POINT(110, 0, 100)), 0, 1e-4);

    def.distance = 50;
    MUST(c,
         physd_set_agent(c, 0, &def,
                         PHYSD_SET_AGENT_ROAD | PHYSD_SET_AGENT_DISTANCE | PHYSD_SET_AGENT_ROUTE));
    cr_assert_lt(draw_for(c, 0, 14).acceleration, 9);
    cr_assert_eq(agent_of(c, 0).road, 1);
}

// Its braking distance spans five roads at once.
TRAFFIC_TEST(movement, a_chain_of_short_roads_is_driven_like_one_long_one) {
    uint32_t route[25];
    for (uint32_t i = 0; i < 25; i++) {
        add_road(c, i, POINT(8. * i, 0, 0), POINT(8. * i + 8, 0, 0), 1);
        if (i)
            add_link(c, i, i - 1, 0, i, 0, 0);
        route[i] = i;
    }
    physd_agent_def def = bike(0, 0);
    def.route = physd_numbers(route, 25);
    MUST(c, physd_add_agent(c, 0, &def));
    const double seconds = drive_to_end(c, 0, 30);
    ASSERT_NEAR(seconds, 200. / 14 + 14 / 2.5 / 2 + 14 / 3. / 2, 6. * STEP / SECOND);
    ASSERT_NEAR(agent_of(c, 0).position.x, 200, 1e-3);
}

TRAFFIC_TEST(movement, a_road_linked_to_itself_is_driven_for_ever) {
    add_bend(c, 0, 20, 6, 1);
    add_link(c, 0, 0, 0, 0, 0, 0);
    physd_agent_def def = bike(0, 0);
    def.route = NUMBERS(0);
    def.loop = true;
    MUST(c, physd_add_agent(c, 0, &def));
    run_ticks(c, 60 * SECOND);
    cr_assert_gt(agent_of(c, 0).speed, 7);
    ASSERT_NEAR(apart(agent_of(c, 0).position, POINT(0, 0, 0)), 20, 0.1);
}

// It would stop with its centre at the end of its road, and its nose 4 m along the link.
TRAFFIC_TEST(movement, one_at_the_end_of_its_route_stops_short_of_one_that_stands_beyond) {
    add_straight(c, 100, 1);
    add_road(c, 1, POINT(110, 0, 0), POINT(200, 0, 0), 1);
    add_link(c, 0, 0, 0, 1, 0, 0);
    physd_agent_def def = bike(0, 90), bus = bike(0, 0);
    def.route = NUMBERS(1);
    def.max_speed = 2;
    MUST(c, physd_add_agent(c, 0, &def));
    while (agent_of(c, 0).link == NOBODY || agent_of(c, 0).distance < 2)
        run_ticks(c, 1);
    def.max_speed = 0;
    bus.length = 8;
    MUST(c, physd_set_agent(c, 0, &def, PHYSD_SET_AGENT_MAX_SPEED));
    MUST(c, physd_add_agent(c, 1, &bus));
    run_ticks(c, 30 * SECOND);
    ASSERT_NEAR(agent_of(c, 1).distance, 100 + agent_of(c, 0).distance - 1 - 1 - 4, 0.05);
}

// Road 0 and road 1 both lead to road 2. Returns the place in which agent 0, from road 1, arrives.
static uint32_t merge_into_a_stream(physd_connection *c, uint32_t priority) {
    enum { STREAM = 8 };
    add_straight(c, 300, 1);
    add_road(c, 1, POINT(300, 0, 60), POINT(300, 0, 10), 1);
    add_road(c, 2, POINT(310, 0, 0), POINT(500, 0, 0), 1);
    add_link(c, 0, 0, 0, 2, 0, 1);
    add_link(c, 1, 1, 0, 2, 0, priority);
    for (uint32_t i = 0; i <= STREAM; i++) {
        physd_agent_def def = bike(0, i ? 280 - 20.f * (float)i : 30);
        def.road = !i;
        def.speed = i ? 14 : 0;
        def.route = NUMBERS(2);
        MUST(c, physd_add_agent(c, i, &def));
    }
    float slowest = 14;
    for (uint32_t step = 0; step < 60 * SECOND / STEP; step++) {
        run_ticks(c, STEP);
        for (uint32_t i = 1; i <= STREAM; i++) {
            const physd_agent_state a = agent_of(c, i);
            REQUIRE(apart(a.position, agent_of(c, 0).position) > 2, "agent %u was hit", i);
            slowest = a.road == 0 ? fminf(slowest, a.speed) : slowest;
        }
    }
    cr_assert_eq(slowest > 13.9f, priority == 0, "the stream slowed to %g", (double)slowest);
    return (uint32_t)lround((190 - agent_of(c, 0).distance) / 3);
}

TRAFFIC_TEST(movement, the_lower_priority_waits_for_the_whole_stream) {
    cr_assert_eq(merge_into_a_stream(c, 0), 8);
}

TRAFFIC_TEST(movement, equal_priorities_take_turns) {
    cr_assert_lt(merge_into_a_stream(c, 1), 5);
}

TRAFFIC_TEST(movement, the_higher_priority_goes_first) {
    cr_assert_lt(merge_into_a_stream(c, 2), 3);
}

// ---- Changing lanes -----------------------------------------------------------------------------

static void add_fork(physd_connection *c, double length, uint32_t lanes) {
    add_straight(c, length, lanes);
    add_road(c, 1, POINT(length + 15, 0, 15), POINT(length + 15, 0, 100), 1);
    add_road(c, 2, POINT(length + 15, 0, -15), POINT(length + 15, 0, -100), 1);
    add_link(c, 0, 0, 0, 1, 0, 0);
    add_link(c, 1, 0, lanes - 1, 2, 0, 0);
}

static void add_turner(physd_connection *c, uint32_t agent, uint32_t lane, float distance,
                       uint32_t road) {
    physd_agent_def def = bike(lane, distance);
    def.route = NUMBERS(road);
    MUST(c, physd_add_agent(c, agent, &def));
}

// A smoothstep over 3.5 m in 2 s starts at 6 * 3.5 / 4 m/s^2.
TRAFFIC_TEST(movement, it_changes_lane_smoothly_where_its_route_needs_that) {
    add_fork(c, 300, 3);
    add_turner(c, 0, 0, 0, 2);
    add_turner(c, 1, 0, 100, 1);
    cr_assert_lt(draw_for(c, 0, 8).acceleration, 10);
    cr_assert(agent_of(c, 0).lane == 2 && agent_of(c, 1).lane == 0);
    ASSERT_NEAR(agent_of(c, 0).position.z, -3.5, 1e-5);
    drive_to_end(c, 0, 60);
    cr_assert_eq(agent_of(c, 0).road, 2);
}

TRAFFIC_TEST(movement, it_changes_lane_only_into_a_gap) {
    add_fork(c, 300, 2);
    add_turner(c, 0, 0, 10, 2);
    for (uint32_t i = 1; i <= 20; i++) {
        physd_agent_def parked = bike(1, 4.f * (float)i);
        parked.max_speed = 0;
        MUST(c, physd_add_agent(c, i, &parked));
    }
    while (agent_of(c, 0).lane == 0)
        run_ticks(c, 1);
    cr_assert(agent_of(c, 0).distance > 83 &&
              agent_of(c, 0).distance < 83 + 14 * 9 / 15.); // it looks in one step of 8
}

// The zone makes it wait with its centre at the very end of its lane.
TRAFFIC_TEST(movement, it_cuts_in_smoothly_from_the_end_of_a_zone) {
    add_fork(c, 30, 2);
    const physd_layout_def cell = physd_spread_layout(1, 1);
    physd_zone_def def = box(0, 30, &cell);
    def.lanes = NUMBERS(0);
    def.open = true;
    def.blend_distance = 15;
    MUST(c, physd_add_zone(c, 0, &def));
    add_turner(c, 0, 0, 15, 2);
    cr_assert_lt(draw_for(c, 0, 25).speed, 15);
    cr_assert(agent_of(c, 0).arrived && agent_of(c, 0).road == 2);
}

TRAFFIC_TEST(movement, two_that_each_need_the_others_lane_both_get_through) {
    add_fork(c, 30, 2);
    add_turner(c, 0, 0, 0, 2);
    add_turner(c, 1, 1, 0, 1);
    cr_assert_lt(draw_for(c, 0, 30).acceleration, 12);
    cr_assert(agent_of(c, 0).arrived && agent_of(c, 0).road == 2);
    cr_assert(agent_of(c, 1).arrived && agent_of(c, 1).road == 1);
}
