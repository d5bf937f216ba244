#include "tests/traffic/churn.h"

#include <string.h>

static uint32_t below(churn *run, uint32_t bound) {
    run->seed = run->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((run->seed >> 32) * bound >> 32);
}

static float between(churn *run, float low, float high) {
    return low + (high - low) * (float)below(run, 1000) / 1000;
}

// ---- The circuit: 0, then 1 or 2, then 3 and 4 --------------------------------------------------

static const struct {
    physd_point from, to;
    uint32_t lanes;
} roads[CHURN_ROADS] = {
    {{0, 0, 0}, {150, 0, 0}, 2},      {{165, 0, 10}, {165, 0, 90}, 1},
    {{175, 0, 10}, {175, 0, 90}, 2},  {{155, 0, 100}, {143, 0, 100}, 2},
    {{143, 0, 100}, {-10, 0, 15}, 3},
};

static const uint32_t links[][5] = {
    {0, 0, 1, 0, 0}, {0, 1, 2, 0, 0}, {0, 1, 2, 1, 0}, {1, 0, 3, 0, 0},
    {2, 0, 3, 0, 1}, {2, 1, 3, 1, 0}, {3, 0, 4, 0, 0}, {3, 1, 4, 2, 0},
    {4, 0, 0, 0, 0}, {4, 1, 0, 0, 0}, {4, 2, 0, 1, 0},
};

enum { LINKS = sizeof links / sizeof *links };

// Where each zone may lie. Some touch each other, and some the ends of their roads.
static const struct {
    uint32_t road;
    float start, end;
} sites[CHURN_ZONES] = {{0, 40, 70}, {0, 70, 80}, {0, 130, 150}, {1, 0, 20},
                        {2, 50, 80}, {3, 0, 12},  {4, 90, 130}};

static void build_road(physd_connection *c, uint32_t i) {
    add_road(c, i, roads[i].from, roads[i].to, roads[i].lanes);
}

static void build_link(physd_connection *c, uint32_t i) {
    add_link(c, i, links[i][0], links[i][1], links[i][2], links[i][3], links[i][4]);
}

void churn_build(physd_connection *c) {
    for (uint32_t i = 0; i < CHURN_ROADS; i++)
        build_road(c, i);
    for (uint32_t i = 0; i < LINKS; i++)
        build_link(c, i);
}

void churn_add_plain_zones(physd_connection *c) {
    static const float places[][3] = {{0, 0, 38}, {0, 82, 90}, {0, 90, 128}, {1, 60, 80},
                                      {2, 3, 45}, {4, 0, 88},  {4, 160, 175}};
    const physd_layout_def grid = physd_grid_layout(2, 2);
    for (uint32_t i = 0; i < sizeof places / sizeof *places; i++) {
        physd_zone_def def =
            physd_zone_defaults((uint32_t)places[i][0], places[i][1], places[i][2], &grid);
        def.lanes = i % 2 ? NUMBERS(0) : def.lanes;
        MUST(c, physd_add_zone(c, CHURN_ZONES + i, &def));
    }
}

// ---- Orders -------------------------------------------------------------------------------------

static void order_agent(churn *run, physd_connection *c) {
    const uint32_t index = below(run, CHURN_AGENTS), agent = index * CHURN_APART;
    const uint32_t road = below(run, CHURN_ROADS), fork = road == 1 || road == 2 ? road : 0;
    const uint32_t route[] = {0, fork ? fork : 1 + below(run, 2), 3, 4};
    physd_agent_def def = physd_agent_defaults(road, 0);
    def.distance = between(run, 0, (float)apart(roads[road].from, roads[road].to));
    def.lane = below(run, roads[road].lanes);
    def.length = between(run, 1, 6);
    def.max_speed = between(run, 5, 16);
    def.acceleration = between(run, 1, 4);
    def.braking = between(run, 2, 5);
    def.route = physd_numbers(route, 4);
    def.loop = true;
    const uint32_t kind = below(run, 12);
    run->disturbed |= (uint64_t)(kind > 1) << index;
    if (kind == 0)
        MUST(c, physd_remove_agent(c, agent));
    else if (kind == 1)
        MUST(c, physd_set_agent(c, agent, &def, PHYSD_SET_AGENT_ROUTE | PHYSD_SET_AGENT_MAX_SPEED));
    else if (kind == 2)
        MUST(c, physd_set_agent(c, agent, &def, 2 * PHYSD_SET_AGENT_USER - 1));
    else
        MUST(c, physd_add_agent(c, agent, &def));
}

static void order_zone(churn *run, physd_connection *c) {
    const uint32_t zone = below(run, CHURN_ZONES), lane = below(run, roads[sites[zone].road].lanes);
    const float third = (sites[zone].end - sites[zone].start) / 3;
    physd_layout_def layout = physd_grid_layout(1 + below(run, 3), 1);
    layout.columns += below(run, 2);
    layout.spacing += (float)run->look;
    physd_zone_def def =
        physd_zone_defaults(sites[zone].road, sites[zone].start, sites[zone].end, &layout);
    def.start += fmaxf(between(run, -third, third), 0);
    def.end -= fmaxf(between(run, -third, third), 0);
    def.lanes = physd_numbers(&lane, below(run, 2));
    def.policy = below(run, 4) ? PHYSD_ZONE_EXCLUSIVE : PHYSD_ZONE_SHARED;
    def.dwell_seconds = below(run, 3) ? 0 : between(run, 0, 3);
    def.blend_distance *= (float)run->look;
    def.gated = below(run, 2);
    const uint32_t kind = below(run, 16), changes = below(run, 2 * PHYSD_SET_ZONE_OPEN);
    if (kind < 2)
        MUST(c, physd_remove_zone(c, zone, (float)kind / 2));
    else if (kind < 4)
        MUST(c, physd_set_zone(c, zone, &def, changes));
    else if (kind < 7)
        MUST(c, physd_add_zone(c, zone, &def));
    else
        MUST(c, physd_set_gate(c, zone, kind > 7));
}

static void order_network(churn *run, physd_connection *c) {
    const uint32_t road = below(run, CHURN_ROADS), link = below(run, LINKS);
    physd_point ends[] = {roads[road].from, roads[road].to};
    ends[1].x += (double)between(run, -1, 5);
    physd_road_def def = physd_road_defaults(ends, 2);
    def.lanes = roads[road].lanes + below(run, 2);
    def.speed_limit = between(run, 4, 20);
    physd_link_def moved = physd_link_defaults(0, 0);
    moved.to_lane = below(run, 2);
    moved.priority = below(run, 3);
    const uint32_t kind = below(run, 24);
    if (kind == 0)
        MUST(c, physd_remove_road(c, road));
    else if (kind == 1)
        MUST(c, physd_remove_link(c, link));
    else if (kind < 4)
        MUST(c, physd_set_road(c, road, &def, below(run, 2 * PHYSD_SET_ROAD_SPEED_LIMIT)));
    else if (kind < 6)
        MUST(c, physd_set_link(c, link, &moved,
                               kind == 4 ? PHYSD_SET_LINK_TO_LANE : PHYSD_SET_LINK_PRIORITY));
    else if (kind < 11)
        build_road(c, road);
    else
        build_link(c, link);
}

static void order_any(churn *run, physd_connection *c) {
    const uint32_t kind = below(run, run->edits_roads ? 4 : 2);
    (kind == 0 ? order_agent : kind == 1 ? order_zone : order_network)(run, c);
}

// A group is refused at most once, and so was rehearsed truly: after a rehearsal that passed
// wrongly, its orders would be refused one by one.
static void order_group(churn *run, physd_connection *c) {
    const uint64_t before = hash_of(c);
    MUST(c, physd_begin_group(c));
    for (uint32_t i = 0; i < 3; i++)
        order_any(run, c);
    MUST(c, physd_end_group(c));
    MUST(c, physd_sync(c, PATIENCE_MS));
    physd_error error;
    if (physd_next_refusal(c, &error)) {
        REQUIRE(strstr(error.message, "the whole group"), "%s", error.message);
        REQUIRE(hash_of(c) == before, "a refused group changed the world");
    }
}

void churn_order(churn *run, physd_connection *c) {
    run->disturbed = 0;
    if (below(run, run->edits_roads ? 2 : 6))
        return;
    if (run->edits_roads && below(run, 2)) {
        order_group(run, c);
        return;
    }
    order_any(run, c);
    MUST(c, physd_sync(c, PATIENCE_MS));
    physd_error error;
    if (physd_next_refusal(c, &error))
        run->disturbed = 0;
    else
        run->accepted++;
}
