#include "server/world/export/export.h"

#include "proto/check.h"
#include "proto/definitions.h"
#include "proto/error.h"
#include "server/base/memory.h"
#include "server/laws/traffic/saved.h"

#include <stdlib.h>

typedef struct traffic_exporter {
    physd_reader in;
    order_visitor *visit;
    void *context;
    physd_error *error;
    void *items;     // of the record in hand
    uint32_t *route; // as it is given
    uint64_t *joins; // for each link, its two roads
    uint32_t join_count;
} traffic_exporter;

#define GET(e, object) physd_get(&(e)->in, &(object), sizeof(object))

static physd_status damaged(const traffic_exporter *e) {
    return error_set(e->error, PHYSD_INVALID, "the traffic's state is damaged");
}

static physd_status give(const traffic_exporter *e, order o) {
    if (e->in.at > e->in.size || order_check(&o, e->error) != PHYSD_OK)
        return damaged(e);
    return e->visit(e->context, &o, e->error);
}

static physd_status get_items(traffic_exporter *e, traffic_subject subject, uint32_t count) {
    if (count > PHYSD_MAX_ROAD_POINTS)
        return damaged(e);
    physd_get(&e->in, e->items, count * traffic_item_size(subject));
    return PHYSD_OK;
}

// ---- The network --------------------------------------------------------------------------------

static physd_status give_road(const traffic_exporter *e, const traffic_order *o) {
    const physd_road_def def = {
        .struct_size = sizeof def,
        .lanes = o->road.lanes,
        .centerline = {e->items, o->count, sizeof(physd_point)},
        .lane_width = o->road.lane_width,
        .speed_limit = o->road.speed_limit,
    };
    return give(e, (order){.add_road = {OP_ADD_ROAD, o->number, def}});
}

static uint64_t join_of(uint32_t from, uint32_t to) {
    return (uint64_t)from << 32 | to;
}

static physd_status give_link(traffic_exporter *e, const traffic_order *o) {
    const physd_link_def def = {
        .struct_size = sizeof def,
        .from = o->link.from,
        .from_lane = o->link.from_lane,
        .to = o->link.to,
        .to_lane = o->link.to_lane,
        .priority = o->link.priority,
        .speed_limit = o->link.speed_limit,
    };
    e->joins[e->join_count++] = join_of(def.from, def.to);
    return give(e, (order){.add_link = {OP_ADD_LINK, o->number, def}});
}

// `points` is room for the cells of a list.
static physd_layout_def layout_of(const traffic_order *o, const physd_cell_row *cells,
                                  physd_vec3 *points) {
    const layout_record *l = &o->zone.layout;
    physd_layout_def def = *(const physd_layout_def *)layout_def_schema.defaults;
    if (l->rows == 0) {
        def.type = PHYSD_LAYOUT_POINTS;
        def.points = (physd_array){points, o->count, sizeof *points};
        for (uint32_t i = 0; i < o->count; i++)
            points[i] = (physd_vec3){cells[i].x, 0, cells[i].z};
        return def;
    }
    def.spacing = l->spacing;
    if (l->rows == 1 && l->row_spacing == 1) {
        def.type = PHYSD_LAYOUT_SPREAD;
        def.cells = l->columns;
        return def;
    }
    def.rows = l->rows;
    def.columns = l->columns;
    def.row_spacing = l->row_spacing;
    return def;
}

static physd_status give_zone(traffic_exporter *e, const traffic_order *o) {
    saved_fade fade;
    GET(e, fade);
    if (o->count > PHYSD_MAX_CELLS)
        return damaged(e);
    if (fade.ticks) // it has been removed
        return PHYSD_OK;
    const zone_record *z = &o->zone;
    physd_vec3 points[PHYSD_MAX_CELLS];
    uint32_t lanes[PHYSD_MAX_LANES], lane_count = 0;
    for (uint64_t left = z->lanes; left; left &= left - 1)
        lanes[lane_count++] = (uint32_t)__builtin_ctzll(left);
    const physd_layout_def layout = layout_of(o, e->items, points);
    const physd_zone_def def = {
        .struct_size = sizeof def,
        .road = z->road,
        .start = z->start,
        .end = z->end,
        .lanes = {lanes, lane_count, sizeof *lanes},
        .layout = &layout,
        .policy = z->policy,
        .blend_distance = z->blend_distance,
        .dwell_seconds = z->dwell_seconds,
        .open = z->gate == GATE_OPEN,
        .gated = z->gate != GATE_NONE,
    };
    return give(e, (order){.add_zone = {OP_ADD_ZONE, o->number, def}});
}

static physd_status give_piece(traffic_exporter *e) {
    traffic_order o;
    GET(e, o);
    if (o.subject >= TRAFFIC_AGENT)
        return damaged(e);
    TRY(get_items(e, o.subject, o.count));
    if (o.subject == TRAFFIC_ROAD)
        return give_road(e, &o);
    return o.subject == TRAFFIC_LINK ? give_link(e, &o) : give_zone(e, &o);
}

// ---- Agents -------------------------------------------------------------------------------------

static int compare_joins(const void *a, const void *b) {
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static bool are_linked(const traffic_exporter *e, uint32_t from, uint32_t to) {
    const uint64_t join = join_of(from, to);
    return bsearch(&join, e->joins, e->join_count, sizeof join, compare_joins);
}

// From the agent's own road, if its route has that. A route may outlive a link that it needs, but a
// new one may not name it, so it ends where the agent would have stopped.
static void set_route(const traffic_exporter *e, const saved_agent *saved, physd_agent_def *def) {
    const uint32_t *roads = e->items, count = saved->route_count, next = saved->place.next_road;
    if (count == 0)
        return;
    const uint32_t previous = (next + count - 1) % count;
    const bool has_own = (next > 0 || def->loop) && roads[previous] == def->road;
    const uint32_t first = has_own ? previous : next, most = def->loop ? count : count - first;
    uint32_t taken = 0;
    for (uint32_t from = def->road; taken < most; from = e->route[taken++]) {
        e->route[taken] = roads[(first + taken) % count];
        if ((taken > 0 || !has_own) && !are_linked(e, from, e->route[taken]))
            break;
    }
    def->route = (physd_array){e->route, taken, sizeof *e->route};
    def->loop = def->loop && taken == count && are_linked(e, e->route[count - 1], e->route[0]);
}

static physd_status give_agent(traffic_exporter *e) {
    saved_agent saved;
    GET(e, saved);
    TRY(get_items(e, TRAFFIC_AGENT, saved.route_count));
    if (saved.place.next_road > saved.route_count || saved.claims > UINT8_MAX)
        return damaged(e);
    e->in.at += saved.segments * sizeof(saved_way) + saved.claims * sizeof(saved_claim);
    physd_agent_def def = {
        .struct_size = sizeof def,
        .road = saved.place.road,
        .lane = saved.place.lane,
        .distance = (float)saved.place.position * PHYSD_DISTANCE_UNIT,
        .speed = (float)saved.speed * PHYSD_SPEED_UNIT,
        .length = saved.def.length,
        .min_gap = saved.def.min_gap,
        .max_speed = saved.def.max_speed,
        .acceleration = saved.def.acceleration,
        .braking = saved.def.braking,
        .loop = saved.def.loop,
        .user = saved.def.user,
    };
    set_route(e, &saved, &def);
    return give(e, (order){.add_agent = {OP_ADD_AGENT, saved.number, def}});
}

static physd_status give_all(traffic_exporter *e, const state_head *head) {
    for (uint32_t i = 0; i < head->orders; i++)
        TRY(give_piece(e));
    qsort(e->joins, e->join_count, sizeof *e->joins, compare_joins);
    for (uint32_t i = 0; i < head->agents; i++)
        TRY(give_agent(e));
    return PHYSD_OK;
}

physd_status export_traffic(physd_reader state, order_visitor *visit, void *context,
                            physd_error *error) {
    traffic_exporter e = {.in = state, .visit = visit, .context = context, .error = error};
    state_head head;
    GET(&e, head);
    if (head.version != STATE_VERSION || head.size != state.size ||
        head.orders > state.size / sizeof(traffic_order))
        return damaged(&e);
    memory m = {0};
    e.items = memory_array(&m, PHYSD_MAX_ROAD_POINTS, sizeof(physd_point));
    e.route = memory_array(&m, PHYSD_MAX_ROUTE, sizeof *e.route);
    e.joins = memory_array(&m, head.orders, sizeof *e.joins);
    const physd_status status =
        m.failed ? error_set(error, PHYSD_NO_MEMORY, "there is no memory to list the traffic")
                 : give_all(&e, &head);
    memory_free(&m);
    return status;
}

uint32_t export_traffic_agent_count(physd_reader state) {
    state_head head;
    physd_get(&state, &head, sizeof head);
    return head.agents;
}
