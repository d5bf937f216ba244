// Lane traffic as a law: its settings, its memory, and what the world calls. See docs/traffic.md.
#include "server/laws/builtin.h"
#include "server/laws/traffic/hash.h"
#include "server/laws/traffic/orders.h"
#include "server/laws/traffic/rows.h"
#include "server/laws/traffic/state/state.h"
#include "server/laws/traffic/traffic.h"

#define SHIFT_SECONDS 2 // that a change of lane takes

enum { LANES_PER_ROAD = 8 }; // on average, at most

// ---- Making one ---------------------------------------------------------------------------------

typedef struct settings {
    double rate;
    uint32_t capacities[TRAFFIC_SUBJECTS];
    uint32_t arcs, route_roads;
} settings;

static uint32_t read_capacity(physd_setting s, const char *key, uint32_t usual, uint32_t most) {
    return physd_read_u32(s, key, usual, 1, most);
}

static settings read_settings(physd_setting s) {
    settings out = {.rate = physd_read_double(s, "rate", 15, 1, 60)};
    out.capacities[TRAFFIC_ROAD] = read_capacity(s, "max_roads", TRAFFIC_MAX_ROADS);
    out.capacities[TRAFFIC_LINK] = read_capacity(s, "max_links", TRAFFIC_MAX_LINKS);
    out.capacities[TRAFFIC_ZONE] = read_capacity(s, "max_zones", TRAFFIC_MAX_ZONES);
    out.capacities[TRAFFIC_AGENT] = read_capacity(s, "max_agents", TRAFFIC_MAX_AGENTS);
    out.arcs = read_capacity(s, "max_arcs", TRAFFIC_MAX_ARCS);
    out.route_roads = read_capacity(s, "max_route_roads", TRAFFIC_MAX_ROUTE_ROADS);
    return out;
}

// The shadow publishes nothing, and its refusals go unheard.
static void ignore_rows(physd_table *table, uint32_t first, uint32_t count) {
    (void)table, (void)first, (void)count;
}

static physd_status ignore_refusal(physd_request *request, physd_status status, const char *format,
                                   ...) {
    (void)request, (void)format;
    return status;
}

static const physd_law_host deaf_host = {.rows_changed = ignore_rows, .refuse = ignore_refusal};

static void add_tables(traffic *t, physd_setup *setup, bool published) {
    const uint32_t agents = t->capacities[TRAFFIC_AGENT], zones = t->capacities[TRAFFIC_ZONE];
    const struct {
        const char *name, *columns;
        uint32_t stride, capacity;
    } tables[TRAFFIC_TABLES] = {
        {"clock", "tick:u64 step_seconds:f32 step_ticks:u32", sizeof(physd_traffic_clock), 1},
        {"agents", "arc:u32 offset:f32 speed:u16 next_speed:u16", sizeof(physd_agent_row),
         blocks_for(agents) * PHYSD_AGENT_BLOCK},
        {"seats", "seat:u32", sizeof(physd_seat), agents},
        {"agent_details", "user:u64 length:f32", sizeof(physd_agent_detail_row), agents},
        {"roads", "length:f64 first_arc:u32 arc_count:u32 lanes:u32", sizeof(physd_road_row),
         t->capacities[TRAFFIC_ROAD]},
        {"links", "first_arc:u32 arc_count:u32 from:u32 to:u32", sizeof(physd_link_row),
         t->capacities[TRAFFIC_LINK]},
        {"arcs", "origin:f32*4 residue:f32*3 start:u32 slope:f32*4", sizeof(physd_arc_row),
         t->pools[STORE_ARCS].capacity},
        {"bends", "curve:f32*4 veer:f32*4", sizeof(physd_bend_row), t->pools[STORE_ARCS].capacity},
        {"zones", "first_cell:u32 cell_count:u32 entry_arc:u32 exit_arc:u32",
         sizeof(physd_zone_row), zones},
        {"zone_spans", "middle:f32*3 length:f32 residue:f32*3 blend:f32 start:u32",
         sizeof(physd_zone_span_row), zones},
        {"zone_details", "lanes:u64 occupancy:u64 holders:u32 queue:u32",
         sizeof(physd_zone_detail_row), zones},
        {"cells", "x:f32 z:f32", sizeof(physd_cell_row), t->pools[STORE_CELLS].capacity},
    };
    for (traffic_table i = 0; i < TRAFFIC_TABLES; i++) {
        const uint32_t stride = tables[i].stride, capacity = tables[i].capacity;
        t->tables[i] =
            published ? physd_add_table(setup, tables[i].name, tables[i].columns, stride, capacity)
                      : PHYSD_NEW(setup, physd_table, 1);
        if (!published && t->tables[i])
            *t->tables[i] = (physd_table){&deaf_host, physd_allocate(setup, capacity, stride),
                                          stride, capacity, 0};
    }
}

static void reserve(traffic *t, physd_setup *setup, const settings *s) {
    const size_t roads = s->capacities[TRAFFIC_ROAD], links = s->capacities[TRAFFIC_LINK],
                 zones = s->capacities[TRAFFIC_ZONE], agents = s->capacities[TRAFFIC_AGENT];
    const size_t blocks = blocks_for(s->capacities[TRAFFIC_AGENT]);
    t->states = PHYSD_NEW(setup, agent_state, blocks * PHYSD_AGENT_BLOCK);
    t->horizons = PHYSD_NEW(setup, horizon, blocks * PHYSD_AGENT_BLOCK);
    t->drivers = PHYSD_NEW(setup, driver, agents);
    t->agent_defs = PHYSD_NEW(setup, agent_record, agents);
    t->present = PHYSD_NEW(setup, uint64_t, blocks);
    t->worklists = PHYSD_NEW(setup, worklist, blocks);
    t->segments = PHYSD_NEW(setup, segment, agents * RING_SEGMENTS + 1);
    t->roads = PHYSD_NEW(setup, road, roads);
    t->links = PHYSD_NEW(setup, road_link, links);
    t->zones = PHYSD_NEW(setup, zone, zones);
    t->dirty.items = PHYSD_NEW(setup, uint32_t, zones);
    t->fading.items = PHYSD_NEW(setup, uint32_t, zones);

    const size_t capacities[STORES] = {
        [STORE_POINTS] = 2 * (size_t)s->arcs + 1,
        [STORE_ARCS] = (size_t)s->arcs + 1,
        [STORE_TRACKS] = LANES_PER_ROAD * roads + links + 2 * PHYSD_MAX_LANES,
        [STORE_CELLS] = PHYSD_MAX_CELLS * (zones + 2),
        [STORE_ROUTES] = (size_t)s->route_roads + 1,
    };
    for (store i = 0; i < STORES; i++)
        t->pools[i] = pool_create(setup, (uint32_t)capacities[i]);
    t->points = PHYSD_NEW(setup, physd_point, capacities[STORE_POINTS]);
    t->tracks = PHYSD_NEW(setup, track, capacities[STORE_TRACKS]);
    t->cell_plans = PHYSD_NEW(setup, physd_cell_row, capacities[STORE_CELLS]);
    t->routes = PHYSD_NEW(setup, uint32_t, capacities[STORE_ROUTES]);

    t->new_points = PHYSD_NEW(setup, physd_point, PHYSD_MAX_ROAD_POINTS);
    t->new_items = PHYSD_NEW(setup, physd_point, PHYSD_MAX_ROAD_POINTS);
    t->lifted = PHYSD_NEW(setup, lane_place, agents);
    t->rehearsed_agents = PHYSD_NEW(setup, rehearsed_agent, agents);
    t->undo = physd_allocate(setup, 1,
                             roads * UNDO_BYTES(road) + links * UNDO_BYTES(road_link) +
                                 zones * UNDO_BYTES(zone) + agents * UNDO_BYTES(rehearsed_agent));
}

static traffic *make(physd_setup *setup, const settings *s, bool published) {
    traffic *t = PHYSD_NEW(setup, traffic, 1);
    if (!t)
        return NULL;
    const uint32_t ticks = (uint32_t)(setup->rate_hz / s->rate + 0.5);
    t->rate_hz = setup->rate_hz;
    t->step_ticks = ticks ? ticks : 1;
    t->dt = (float)t->step_ticks / (float)t->rate_hz;
    t->shift_steps = (uint32_t)(SHIFT_SECONDS / t->dt + 0.5f);
    memcpy(t->capacities, s->capacities, sizeof t->capacities);
    reserve(t, setup, s);
    add_tables(t, setup, published);
    return t;
}

static void *create(physd_setup *setup) {
    const settings s = read_settings(setup->settings);
    traffic *t = physd_refused(setup) ? NULL : make(setup, &s, true);
    if (t)
        t->shadow = make(setup, &s, false);
    if (!t || physd_refused(setup))
        return NULL;
    rows_show_clock(t);
    return t;
}

// ---- Running it ---------------------------------------------------------------------------------

static physd_law_result substep(void *self, physd_substep *step) {
    if (step->index == 0)
        traffic_tick(self);
    return PHYSD_LAW_OK;
}

static void observe(const void *self, physd_sink *sink) {
    static const char *const channels[TRAFFIC_SUBJECTS] = {"roads", "links", "zones", "agents"};
    const traffic *t = self;
    for (traffic_subject s = 0; s < TRAFFIC_SUBJECTS; s++)
        physd_observe(sink, channels[s], physd_fix_from_int(t->counts[s]));
}

static physd_status order(void *self, physd_request *request) {
    traffic *t = self;
    traffic_order o;
    physd_reader in = {request->bytes, request->size, 0};
    physd_get(&in, &o, sizeof o);
    t->request = request;
    if (o.subject >= TRAFFIC_SUBJECTS || o.verb >= TRAFFIC_VERBS ||
        request->size != sizeof o + o.count * traffic_item_size(o.subject))
        return REFUSE(t, PHYSD_INVALID, "that is no order of traffic; use add_road and its kin");
    return traffic_serve(t, &o, in.bytes + sizeof o);
}

static physd_status rehearse(void *self, physd_request *request) {
    ((traffic *)self)->rehearsing = true;
    return order(self, request);
}

static void end_rehearsal(void *self) {
    traffic_end_rehearsal(self);
}

// ---- Its state ----------------------------------------------------------------------------------

static uint64_t hash(const void *self) {
    const traffic *t = self;
    return digest(t->hash + t->network_hash + splitmix_finalize(t->tick), &t->motion,
                  sizeof t->motion);
}

static void write_state(const void *self, physd_writer *out) {
    state_write(self, out);
}

static bool load(traffic *t, physd_reader *in) {
    physd_request unheard = {.host = &deaf_host};
    t->request = &unheard;
    const bool sound = state_read(t, in);
    t->request = NULL;
    return sound;
}

static physd_state_verdict check_state(const void *self, physd_reader *in, size_t *expected) {
    const physd_state_verdict seal = state_check_seal(in, expected);
    if (seal != PHYSD_STATE_OK)
        return seal;
    return load(((const traffic *)self)->shadow, in) ? PHYSD_STATE_OK : PHYSD_STATE_INVALID_VALUE;
}

static void read_state(void *self, physd_reader *in) {
    load(self, in);
}

const physd_law traffic_law = {
    PHYSD_LAW_HEAD,
    .kind = PHYSD_TRAFFIC_KIND,
    .flags = PHYSD_LAW_STARTS_ON_ORDER,
    .name = "traffic",
    .create = create,
    .substep = substep,
    .observe = observe,
    .write_state = write_state,
    .check_state = check_state,
    .read_state = read_state,
    .hash = hash,
    .order = order,
    .rehearse = rehearse,
    .end_rehearsal = end_rehearsal,
};
