#include "server/laws/traffic/state/state.h"

#include "server/laws/traffic/hash.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/placement.h"
#include "server/laws/traffic/rows.h"
#include "server/laws/traffic/zones/zones.h"

#define PUT(out, ...) physd_put(out, &(__VA_ARGS__), sizeof(__VA_ARGS__))

static void put_order(physd_writer *out, state_head *head, traffic_subject subject, uint32_t number,
                      const void *def, size_t size, const void *items, uint32_t count) {
    traffic_order o;
    memset(&o, 0, sizeof o);
    o.subject = (uint16_t)subject;
    o.number = number;
    o.count = count;
    memcpy(&o.zone, def, size);
    PUT(out, o);
    physd_put(out, items, count * traffic_item_size(subject));
    head->orders++;
}

// Those that fade come first, since later zones may lie where they did.
static void put_zones(const traffic *t, physd_writer *out, state_head *head, bool fading) {
    for (uint32_t id = 0; id < t->tables[ROWS_ZONES]->count; id++) {
        const zone *z = &t->zones[id];
        if (fading ? !z->fade_ticks : !z->is.present)
            continue;
        put_order(out, head, TRAFFIC_ZONE, id, &z->def, sizeof z->def,
                  &t->cell_plans[z->cells.first], zone_item_count(z));
        PUT(out, (saved_fade){z->fade_start, z->fade_ticks});
    }
}

static void put_network(const traffic *t, physd_writer *out, state_head *head) {
    for (uint32_t id = 0; id < t->tables[ROWS_ROADS]->count; id++) {
        const road *r = &t->roads[id];
        if (r->is.present)
            put_order(out, head, TRAFFIC_ROAD, id, &r->def, sizeof r->def,
                      &t->points[r->points.first], r->points.count);
    }
    for (uint32_t id = 0; id < t->tables[ROWS_LINKS]->count; id++)
        if (t->links[id].is.present)
            put_order(out, head, TRAFFIC_LINK, id, &t->links[id].def, sizeof(link_record), NULL, 0);
    put_zones(t, out, head, true);
    put_zones(t, out, head, false);
}

static saved_way way_of(const track *k) {
    return (saved_way){k->way, k->on_link ? TRAFFIC_LINK : TRAFFIC_ROAD, k->lane};
}

static saved_place place_of(const traffic *t, uint32_t agent) {
    const lane_place place = placement_find(t, agent);
    driver d = t->drivers[agent];
    for (uint32_t id = path_lane(t, agent); id != d.last;
         id = t->segments[t->segments[id].next].next)
        route_retreat(&d);
    return (saved_place){place.road, place.lane, place.position, d.next_road};
}

static void put_agent(const traffic *t, physd_writer *out, uint32_t agent) {
    const agent_state *m = &t->states[agent];
    const driver *d = &t->drivers[agent];
    const physd_agent_row *row = &ROWS(t, ROWS_AGENTS, physd_agent_row)[agent];
    saved_agent saved = {
        .def = t->agent_defs[agent],
        .number = agent,
        .route_count = d->route.count,
        .next_road = d->next_road,
        .odometer = m->odometer,
        .origin = t->segments[d->path].origin,
        .rest_until = m->flags & AGENT_DWELLING ? t->horizons[agent].rest_until : 0,
        .step_start = rows_step_start(t, agent),
        .speed = m->speed,
        .flags = m->flags & AGENT_SAVED,
        .step_speeds = {row->speed, row->next_speed},
        .shift = row->shift,
        .shift_left = row->shift_left,
        .place = place_of(t, agent),
    };
    FOR_EACH_SEGMENT (id, t, d->claims)
        saved.claims++;
    saved.segments = (uint8_t)(d->segments - saved.claims);
    PUT(out, saved);
    physd_put(out, &t->routes[d->route.first], d->route.count * sizeof *t->routes);
    FOR_EACH_SEGMENT (id, t, d->path) {
        const saved_way way = way_of(&t->tracks[t->segments[id].track]);
        PUT(out, way);
    }
    FOR_EACH_SEGMENT (id, t, d->claims) {
        const segment *c = &t->segments[id];
        PUT(out, (saved_claim){c->zone, c->origin, c->end, c->flags, c->cell});
    }
}

static void put_list(const traffic *t, physd_writer *out, state_head *head, saved_way way,
                     segment_list l) {
    if (!l.head)
        return;
    head->lists++;
    PUT(out, way);
    const size_t count_at = out->size;
    uint32_t count = 0;
    PUT(out, count);
    for (uint32_t id = l.head; id; id = t->segments[id].behind, count++)
        PUT(out, (saved_member){t->segments[id].agent, t->segments[id].origin});
    PUT(&((physd_writer){out->bytes, out->capacity, count_at}), count);
}

static void put_lists(const traffic *t, physd_writer *out, state_head *head) {
    for (uint32_t id = 0; id < t->tables[ROWS_ROADS]->count; id++)
        for (uint32_t lane = 0; t->roads[id].is.present && lane < t->roads[id].def.lanes; lane++) {
            const track *k = &t->tracks[t->roads[id].first_track + lane];
            put_list(t, out, head, way_of(k), k->segments);
        }
    for (uint32_t id = 0; id < t->tables[ROWS_LINKS]->count; id++)
        if (t->links[id].is.present)
            put_list(t, out, head, (saved_way){id, TRAFFIC_LINK, 0},
                     t->tracks[t->links[id].track].segments);
    for (uint32_t id = 0; id < t->tables[ROWS_ZONES]->count; id++)
        put_list(t, out, head, (saved_way){id, TRAFFIC_ZONE, 0}, t->zones[id].queue);
}

void state_write(const traffic *t, physd_writer *out) {
    physd_writer at_head = *out;
    const size_t start = out->size;
    state_head head = {
        .tick = t->tick, .version = STATE_VERSION, .agents = t->counts[TRAFFIC_AGENT]};
    PUT(out, head);
    put_network(t, out, &head);
    for (uint32_t agent = 0; agent < t->tables[ROWS_AGENTS]->count; agent++)
        if (agent_is_present(t, agent))
            put_agent(t, out, agent);
    put_lists(t, out, &head);

    head.size = out->size - start + sizeof(uint64_t);
    PUT(&at_head, head);
    const uint64_t checksum =
        out->size <= out->capacity ? digest(0, out->bytes + start, out->size - start) : 0;
    PUT(out, checksum);
}
