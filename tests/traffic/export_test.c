// physctl export, and the world that its scene makes.
#include "proto/check.h"
#include "server/runtime/snapshot_file.h"
#include "server/world/export/export.h"
#include "server/world/history/history.h"
#include "tests/traffic/churn.h"

#include <fcntl.h>
#include <string.h>

TRAFFIC_SUITE(exporting);

static path export_of(physd_connection *c) {
    const path saved = private_path("saved");
    settle(c);
    MUST(c, physd_snapshot_file(c, saved.text, PATIENCE_MS, NULL, 0));
    return output_of("physctl", WORDS("export", saved.text), "scene.json");
}

typedef void comparison(physd_connection *original, physd_connection *copy);

static void compare_with_export(physd_connection *c, comparison *compare) {
    const daemon_process d = daemon_start(WORDS(export_of(c).text, "--manual"));
    physd_connection *copy = connect_to_daemon();
    compare(c, copy);
    disconnect(copy);
    daemon_stop(&d);
}

static void compare_hashes(physd_connection *original, physd_connection *copy) {
    const physd_traffic t = tables_at(original, 1), u = tables_at(copy, 1);
    cr_assert(t.clock.agents == 3 && u.clock.agents == 3);
    cr_assert_eq(t.clock.network, u.clock.network);
    run_ticks(original, 20 * SECOND);
    run_ticks(copy, 20 * SECOND);
    cr_assert_eq(hash_of(original), hash_of(copy));
}

// Nothing is at its default, and the hash covers every definition.
TRAFFIC_TEST(exporting, traffic_that_has_yet_to_move_comes_back_bit_for_bit) {
    const physd_point bend[] = {{0.1, 0, 0}, {70.3, 1, 0}, {140, 2, 30.7}};
    physd_road_def road = physd_road_defaults(bend, 3);
    road.lanes = 3, road.lane_width = 2.9f, road.speed_limit = 11;
    MUST(c, physd_add_road(c, 0, &road));
    add_road(c, 5, POINT(140, 2, 50), POINT(-20, 0, 20), 2);
    add_link(c, 3, 0, 2, 5, 1, 7);
    physd_link_def link = physd_link_defaults(5, 0);
    link.speed_limit = 3.3f;
    MUST(c, physd_add_link(c, 9, &link));

    const physd_vec3 points[] = {{1.1f, 0, -2}, {-3, 0, 0.7f}};
    physd_layout_def layouts[] = {physd_grid_layout(2, 3), physd_spread_layout(4, 0.6f),
                                  physd_points_layout(points, 2)};
    layouts[0].spacing = 1.3f, layouts[0].row_spacing = 2.4f;
    for (uint32_t i = 0; i < 3; i++) {
        physd_zone_def zone = box(40.5f + 30.f * (float)i, 60 + 30.f * (float)i, &layouts[i]);
        zone.policy = i == 1 ? PHYSD_ZONE_SHARED : zone.policy;
        zone.lanes = i == 1 ? NUMBERS(0, 2) : zone.lanes;
        zone.gated = i > 0, zone.open = i == 1;
        zone.blend_distance = 4.4f, zone.dwell_seconds = 0.3f;
        MUST(c, physd_add_zone(c, 2 * i, &zone));
    }
    for (uint32_t i = 0; i < 3; i++) {
        physd_agent_def agent = bike(i, 10.25f);
        agent.speed = 2.5f, agent.min_gap = 0.7f, agent.max_speed = 9.1f;
        agent.acceleration = 1.9f, agent.braking = 4.2f, agent.user = UINT64_MAX - i;
        agent.route = i ? NUMBERS(0, 5) : agent.route;
        agent.loop = i == 2;
        MUST(c, physd_add_agent(c, 100 * i, &agent));
    }
    compare_with_export(c, compare_hashes);
}

static void compare_zone(const physd_traffic *t, const physd_traffic *u, uint32_t zone) {
    physd_zone_state a = {0}, b = {0};
    cr_assert_eq(physd_zone(t, zone, &a, sizeof a), physd_zone(u, zone, &b, sizeof b));
    cr_assert(a.road == b.road && a.start == b.start && a.end == b.end && a.lanes == b.lanes &&
              a.cells == b.cells && a.policy == b.policy && a.gated == b.gated && a.open == b.open);
}

// The copy shows the end of the step that the original is within, which covers at most 20 / 15 m.
static void compare_places(physd_connection *original, physd_connection *copy) {
    const physd_traffic t = tables_at(original, 1), u = tables_at(copy, 1);
    cr_assert(t.clock.network == u.clock.network && t.clock.agents == u.clock.agents);
    for (uint32_t zone = 0; zone < CHURN_ZONES; zone++)
        compare_zone(&t, &u, zone);
    for (uint32_t agent = 0; agent < t.agent_rows; agent++) {
        physd_agent_state a, b;
        if (!physd_agent(&t, agent, &a, sizeof a))
            continue;
        cr_assert(physd_agent(&u, agent, &b, sizeof b) && a.length == b.length);
        const bool on_link = a.link != NOBODY;
        const double ahead = b.distance - (on_link ? 0 : a.distance);
        cr_assert(a.road == b.road ? a.lane == b.lane && ahead > -1e-3 && ahead < 1.4
                                   : t.roads[a.road].length - a.distance < 1.4,
                  "agent %u", agent);
    }
}

// Links and roads come and go, so some routes are broken, and some zones fade.
TRAFFIC_TEST(exporting, a_city_in_any_state_gives_a_scene_that_loads_with_everyone_in_place) {
    churn run = {.seed = 6};
    churn_build(c);
    for (uint32_t step = 1; step <= 3000; step++) {
        run.edits_roads = step > 1500;
        churn_order(&run, c);
        run_ticks(c, 3);
        if (step % 500 == 0)
            compare_with_export(c, compare_places);
    }
}

static void compare_ends(physd_connection *original, physd_connection *copy) {
    run_ticks(original, 40 * SECOND);
    run_ticks(copy, 40 * SECOND);
    for (uint32_t agent = 0; agent < 2; agent++)
        cr_assert(agent_of(original, agent).road == 2 && agent_of(copy, agent).road == 2);
    cr_assert(agent_of(copy, 0).arrived);
}

TRAFFIC_TEST(exporting, a_route_goes_on_from_where_its_agent_is_as_far_as_there_are_links) {
    for (uint32_t i = 0; i < 4; i++)
        add_road(c, i, POINT(50 * i, 0, 0), POINT(50 * i + 40, 0, 0), 1);
    for (uint32_t i = 0; i < 4; i++)
        add_link(c, i, i, 0, (i + 1) % 4, 0, 0);
    physd_agent_def def = bike(0, 30);
    def.route = NUMBERS(1, 2);
    MUST(c, physd_add_agent(c, 0, &def));
    def = bike(0, 20);
    def.route = NUMBERS(3, 0, 1, 2);
    def.loop = true;
    MUST(c, physd_add_agent(c, 1, &def));
    while (agent_of(c, 1).road == 0 || agent_of(c, 1).link != NOBODY)
        run_ticks(c, STEP);
    MUST(c, physd_remove_link(c, 2));
    compare_with_export(c, compare_ends);
}

static physd_status count_order(void *context, const order *o, physd_error *error) {
    REQUIRE(order_check(o, error) == PHYSD_OK, "%s", error->message);
    ++*(uint32_t *)context;
    return PHYSD_OK;
}

TRAFFIC_TEST(exporting, a_state_that_is_spoilt_is_refused_or_gives_sound_orders) {
    churn run = {.seed = 7};
    churn_build(c);
    for (uint32_t step = 0; step < 200; step++, run_ticks(c, STEP))
        churn_order(&run, c);
    const path saved = private_path("saved");
    MUST(c, physd_snapshot_file(c, saved.text, PATIENCE_MS, NULL, 0));
    saved_world *m = NULL;
    physd_error error;
    cr_assert_eq(snapshot_load_path(AT_FDCWD, saved.text, &m, &error), PHYSD_OK);
    blob *state = m->laws.laws[0].state;
    const physd_reader in = {state->bytes, state->size, 0};
    uint32_t orders = 0, refusals = 0;
    for (size_t at = 0; at < state->size; at += 3) {
        state->bytes[at] ^= 0xc1;
        const physd_status status = export_traffic(in, count_order, &orders, &error);
        REQUIRE(status == PHYSD_OK || strstr(error.message, "state is damaged"), "byte %zu", at);
        refusals += status != PHYSD_OK;
        state->bytes[at] ^= 0xc1;
    }
    cr_assert(orders > 0 && refusals > 100);
    saved_world_release(m);
}
