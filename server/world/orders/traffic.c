// The ops of traffic. Each becomes an order to the law, which checks and applies it.
#include "server/laws/traffic/records.h"
#include "server/world/orders/laws.h"

#include <string.h>

static traffic_order *begin(const request *r, traffic_subject subject, traffic_verb verb,
                            uint32_t number, field_mask changes) {
    traffic_order *o = memset(r->world->traffic_order, 0, sizeof *o);
    o->subject = (uint16_t)subject;
    o->verb = (uint16_t)verb;
    o->number = number;
    o->changes = (uint32_t)changes;
    return o;
}

static physd_status send(const request *r, const traffic_order *o) {
    const size_t size = sizeof *o + o->count * traffic_item_size(o->subject);
    return world_law_order(r, PHYSD_TRAFFIC_KIND, (physd_array){o, (uint32_t)size, 1});
}

static void append_items(traffic_order *o, const physd_array *items) {
    const size_t size = traffic_item_size(o->subject);
    for (; o->count < items->count; o->count++)
        memcpy((char *)(o + 1) + o->count * size, array_item(items, o->count), size);
}

static physd_status send_road(const request *r, traffic_order *o, const physd_road_def *def) {
    o->road = (road_record){def->lanes, def->lane_width, def->speed_limit};
    if (o->changes & PHYSD_SET_ROAD_CENTERLINE)
        append_items(o, &def->centerline);
    return send(r, o);
}

static physd_status send_link(const request *r, traffic_order *o, const physd_link_def *def) {
    o->link = (link_record){def->priority,  def->speed_limit, def->from,
                            def->from_lane, def->to,          def->to_lane};
    return send(r, o);
}

static void put_layout(traffic_order *o, const physd_layout_def *def) {
    physd_cell_row *cells = (physd_cell_row *)(o + 1);
    switch (def->type) {
    case PHYSD_LAYOUT_GRID:
        o->zone.layout = (layout_record){def->rows, def->columns, def->spacing, def->row_spacing};
        break;
    case PHYSD_LAYOUT_SPREAD:
        o->zone.layout = (layout_record){1, def->cells, def->spacing, 1};
        break;
    default:
        o->zone.layout = (layout_record){0, 0, 1, 1};
        for (; o->count < def->points.count; o->count++) {
            const physd_vec3 *p = array_item(&def->points, o->count);
            cells[o->count] = (physd_cell_row){p->x, p->z};
        }
    }
}

static physd_status send_zone(const request *r, traffic_order *o, const physd_zone_def *def) {
    const bool gated = def->gated || o->verb == TRAFFIC_SET;
    o->zone = (zone_record){
        .road = def->road,
        .start = def->start,
        .end = def->end,
        .policy = def->policy,
        .blend_distance = def->blend_distance,
        .dwell_seconds = def->dwell_seconds,
        .gate = def->open ? GATE_OPEN
                : gated   ? GATE_CLOSED
                          : GATE_NONE,
    };
    for (uint32_t i = 0; o->changes & PHYSD_SET_ZONE_LANES && i < def->lanes.count; i++)
        o->zone.lanes |= (uint64_t)1 << *(const uint32_t *)array_item(&def->lanes, i);
    if (o->changes & PHYSD_SET_ZONE_LAYOUT)
        put_layout(o, def->layout);
    return send(r, o);
}

static physd_status send_agent(const request *r, traffic_order *o, const physd_agent_def *def) {
    o->agent = (agent_record){
        .user = def->user,
        .road = def->road,
        .lane = def->lane,
        .distance = def->distance,
        .speed = def->speed,
        .length = def->length,
        .min_gap = def->min_gap,
        .max_speed = def->max_speed,
        .acceleration = def->acceleration,
        .braking = def->braking,
        .loop = def->loop,
    };
    if (o->changes & PHYSD_SET_AGENT_ROUTE)
        append_items(o, &def->route);
    return send(r, o);
}

#define ADD_AND_SET(noun, NOUN)                                                           \
    static physd_status add_##noun(const request *r) {                                    \
        const add_##noun##_order *o = &r->order->add_##noun;                              \
        return send_##noun(r, begin(r, TRAFFIC_##NOUN, TRAFFIC_ADD, o->noun, ALL_FIELDS), \
                           &o->def);                                                      \
    }                                                                                     \
    static physd_status set_##noun(const request *r) {                                    \
        const set_##noun##_order *o = &r->order->set_##noun;                              \
        return send_##noun(r, begin(r, TRAFFIC_##NOUN, TRAFFIC_SET, o->noun, o->changes), \
                           &o->def);                                                      \
    }

ADD_AND_SET(road, ROAD)
ADD_AND_SET(link, LINK)
ADD_AND_SET(zone, ZONE)
ADD_AND_SET(agent, AGENT)

#define REMOVE(noun, NOUN)                                                                         \
    static physd_status remove_##noun(const request *r) {                                          \
        return send(r, begin(r, TRAFFIC_##NOUN, TRAFFIC_REMOVE, r->order->remove_##noun.noun, 0)); \
    }

REMOVE(road, ROAD)
REMOVE(link, LINK)
REMOVE(agent, AGENT)

static physd_status remove_zone(const request *r) {
    traffic_order *o = begin(r, TRAFFIC_ZONE, TRAFFIC_REMOVE, r->order->remove_zone.zone, 0);
    o->zone.fade_seconds = r->order->remove_zone.fade_seconds;
    return send(r, o);
}

#define HANDLERS(noun, NOUN)                                                    \
    [OP_ADD_##NOUN] = {add_##noun, NULL}, [OP_SET_##NOUN] = {set_##noun, NULL}, \
    [OP_REMOVE_##NOUN] = {remove_##noun, NULL}

const handler traffic_handlers[OP_END] = {
    HANDLERS(road, ROAD),
    HANDLERS(link, LINK),
    HANDLERS(zone, ZONE),
    HANDLERS(agent, AGENT),
};
