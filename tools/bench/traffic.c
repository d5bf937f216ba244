// Traffic in a city grid: the tick, the scatter transform, and the zones' tables.
#include "tools/bench/baselines.h"
#include "tools/bench/bench.h"

#include "server/laws/traffic/zones/zones.h"
#include "server/world/state.h"
#include "shm/clock.h"
#include "tools/examples/parts/city_grid.h"

#include <math.h>

#define METRES_PER_AGENT 25.0 // of lane
#define DOWNTOWN_BLOCK 120.f
#define ARTERIAL_BLOCK 520.f

enum { ROADS_PER_ZONE = 3, TIMED_TICKS = 200, REPEATS = 9 };

static physd_connection *open_world(traffic_room room) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.max_table_mib = traffic_room_mib(room);
    physd_connection *c = NULL;
    physd_error error;
    if (physd_connect(&options, &c, &error) != PHYSD_OK)
        die("%s", error.message);
    must(c, physd_add_law(c, "traffic", traffic_room_settings(room).text));
    return c;
}

static physd_traffic tables(physd_connection *c) {
    physd_traffic t;
    must_settle(c);
    must(c, physd_traffic_tables(c, 0.5f, &t, sizeof t));
    return t;
}

// ---- The tick -----------------------------------------------------------------------------------

static physd_connection *open_city(uint32_t agents, float block) {
    const double per_junction = 8 * ((double)block - 20) / METRES_PER_AGENT; // it has 8 lanes
    const uint32_t side = (uint32_t)ceil(sqrt(agents / per_junction) + 0.5);
    const city plan = {side, side, agents, ROADS_PER_ZONE, 1, block};
    physd_connection *c = open_world(city_room(&plan));
    const city_builder builder = city_orders(c);
    city_build(&plan, &builder);
    must_settle(c);
    return c;
}

// A jam would be cheap to step, so a time counts only while the traffic flows.
static void check_flow(physd_connection *c) {
    const physd_traffic t = tables(c);
    uint32_t moving = 0;
    for (uint32_t agent = 0; agent < t.agent_rows; agent++)
        moving += t.agents[agent].speed > 0;
    if (moving < t.agent_rows / 4 * 3)
        die("only %u of %u agents are moving", moving, t.agent_rows);
}

static void time_ticks(physd_connection *c, uint32_t untimed, uint32_t timed, const char *name,
                       bool has_target) {
    double times[TIMED_TICKS], sum = 0;
    must(c, physd_step(c, untimed));
    for (uint32_t tick = 0; tick < timed; tick++) {
        const uint64_t start_ns = clock_now_ns();
        must(c, physd_step(c, 1));
        sum += times[tick] = (double)(clock_now_ns() - start_ns);
    }
    check_flow(c);
    report_figure("traffic",
                  (figure){name, "real time", sum / timed, 1e9 / 60, .target = has_target});
    if (has_target)
        report_figure("traffic",
                      (figure){"its longest tick", "the median", percentile(times, timed, 1),
                               percentile(times, timed, 0.5), .target = 2});
}

static void time_city(float block, const char *name) {
    physd_connection *c = open_city(1000000, block);
    time_ticks(c, 500, TIMED_TICKS, name, true);
    physd_close(c, 0, NULL);
}

void measure_downtown(const settings *set) {
    (void)set;
    time_city(DOWNTOWN_BLOCK, "1,000,000 agents downtown");
}

void measure_arterials(const settings *set) {
    (void)set;
    time_city(ARTERIAL_BLOCK, "1,000,000 agents on arterials");
}

void measure_metropolis(const settings *set) {
    (void)set;
    physd_connection *c = open_city(4000000, DOWNTOWN_BLOCK);
    time_ticks(c, 140, 20, "4,000,000 agents downtown", false);
    physd_close(c, 0, NULL);
}

// ---- Scatter ------------------------------------------------------------------------------------

void measure_scatter(const settings *set) {
    enum { AGENTS = 4000000 };
    (void)set;
    physd_connection *c = open_city(AGENTS, DOWNTOWN_BLOCK);
    must(c, physd_step(c, 20));
    memory m = {0};
    physd_transform *out = must_allocate(&m, AGENTS, sizeof *out);
    const physd_traffic t = tables(c);
    double times[REPEATS];
    for (uint32_t i = 0; i < REPEATS; i++) {
        const uint64_t start_ns = clock_now_ns();
        physd_scatter(&t, (physd_point){0}, 0, AGENTS, out);
        times[i] = (double)(clock_now_ns() - start_ns);
    }
    report_figure("traffic",
                  (figure){"scattering 4,000,000 agents", "memcpy", percentile(times, REPEATS, 0.5),
                           bare_copy_ns(AGENTS * sizeof *out, REPEATS), .target = 4});
    memory_free(&m);
    physd_close(c, 0, NULL);
}

// ---- Zones --------------------------------------------------------------------------------------

enum { ZONES = 10000, HOLDERS = 40 }; // of each

static void must_apply(world *w, const order *o) {
    physd_error error;
    if (world_apply(w, o, NULL, NULL, &error) != PHYSD_OK)
        die("%s", error.message);
}

// Each on a road of its own, which runs in a direction of its own. They go to both worlds.
static void add_zones(physd_connection *c, world *w) {
    const physd_layout_def grid = physd_grid_layout(8, 8);
    for (uint32_t i = 0; i < ZONES; i++) {
        const physd_point ends[] = {{0, i, 0}, {200 * cos(i), i, 200 * sin(i)}};
        const physd_road_def road_def = physd_road_defaults(ends, 2);
        physd_zone_def zone_def = physd_zone_defaults(i, 10, 190, &grid);
        zone_def.policy = PHYSD_ZONE_EXCLUSIVE;
        must(c, physd_add_road(c, i, &road_def));
        must(c, physd_add_zone(c, i, &zone_def));
        must_apply(w, &(order){.add_road = {OP_ADD_ROAD, i, road_def}});
        must_apply(w, &(order){.add_zone = {OP_ADD_ZONE, i, zone_def}});
    }
}

static double table_bytes(physd_connection *c) {
    for (uint32_t i = 0; i < ZONES * HOLDERS; i++) {
        const physd_agent_def def =
            physd_agent_defaults(i / HOLDERS, (float)(180 - i % HOLDERS * 4));
        must(c, physd_add_agent(c, i, &def));
    }
    const physd_traffic t = tables(c);
    if (physd_holders(&t, PHYSD_NO_INDEX, NULL, 0) != ZONES * HOLDERS)
        die("not every agent has a cell");
    return (double)(t.cell_rows * sizeof *t.cells + t.agent_rows * sizeof *t.seats +
                    t.zone_rows *
                        (sizeof *t.zones + sizeof *t.zone_spans + sizeof *t.zone_details));
}

// The law's own function, with none of an order's other work.
static double bake_ns(world *w) {
    traffic *t = w->laws.active.laws.all[0]->self;
    double times[REPEATS];
    for (uint32_t i = 0; i < REPEATS; i++) {
        (void)world_take_changes(w);
        const uint64_t start_ns = clock_now_ns();
        for (uint32_t id = 0; id < ZONES; id++)
            zone_bake(t, id);
        times[i] = (double)(clock_now_ns() - start_ns);
    }
    return percentile(times, REPEATS, 0.5);
}

void measure_zones(const settings *set) {
    (void)set;
    physd_connection *c = open_world(traffic_room_for((traffic_room){0}));
    const world_config config = world_config_defaults();
    world *w = NULL;
    physd_error error;
    if (world_create(&config, &w, &error) != PHYSD_OK)
        die("%s", error.message);
    add_zones(c, w);
    report_figure("traffic", (figure){"tables of 10,000 zones", "10 MB", table_bytes(c), 1e7,
                                      .target = 1, .unit = IN_BYTES});
    const size_t cell_bytes = (size_t)ZONES * PHYSD_MAX_CELLS * sizeof(physd_cell_row);
    report_figure("traffic", (figure){"baking 640,000 cells", "memcpy", bake_ns(w),
                                      bare_copy_ns(cell_bytes, REPEATS), .target = 4});
    world_destroy(w);
    physd_close(c, 0, NULL);
}
