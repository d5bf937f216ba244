// Sizing the traffic law for a scene.
#include "proto/formats/scene.h"

#include "proto/formats/words.h"
#include "proto/traffic_room.h"

#include <math.h>
#include <string.h>

static void cover(uint32_t *end, uint32_t number) {
    *end = *end > number ? *end : number + 1;
}

// A long run takes up to twice its length in the law's pools.
static void add_run(uint32_t *total, double count) {
    const double sum = *total + (count > 64 ? 2 * count : count);
    *total = sum < 1 << 30 ? (uint32_t)sum : 1 << 30;
}

// At most: one for each corner, and one for each 64 m of each straight.
static double count_arcs(const physd_array *points) {
    double arcs = 0;
    for (uint32_t i = 1; i < points->count; i++) {
        const physd_point *a = array_item(points, i - 1), *b = array_item(points, i);
        arcs += 2 + (fabs(b->x - a->x) + fabs(b->y - a->y) + fabs(b->z - a->z)) / 64;
    }
    return arcs;
}

static void add_needs(traffic_room *needed, const order *o) {
    if (o->op == OP_ADD_ROAD) {
        cover(&needed->roads, o->add_road.road);
        add_run(&needed->arcs, count_arcs(&o->add_road.def.centerline));
    } else if (o->op == OP_ADD_LINK) {
        cover(&needed->links, o->add_link.link);
        add_run(&needed->arcs, 2);
    } else if (o->op == OP_ADD_ZONE) {
        cover(&needed->zones, o->add_zone.zone);
    } else if (o->op == OP_ADD_AGENT) {
        cover(&needed->agents, o->add_agent.agent);
        add_run(&needed->route_roads, o->add_agent.def.route.count);
    }
}

physd_status scene_make_room_for_traffic(scene *s, physd_error *error) {
    traffic_room needed = {0};
    scene_entry *first_road = NULL;
    for (scene_entry *e = s->entries; e < s->entries + s->count; e++) {
        if (e->order.op == OP_ADD_LAW && same_name(e->order.add_law.type, "traffic"))
            return PHYSD_OK;
        first_road = !first_road && e->order.op == OP_ADD_ROAD ? e : first_road;
        add_needs(&needed, &e->order);
    }
    const traffic_room usual = traffic_room_for((traffic_room){0}), room = traffic_room_for(needed);
    if (!first_road || memcmp(&room, &usual, sizeof room) == 0)
        return PHYSD_OK;
    const char *settings = arena_copy_text(&s->memory, traffic_room_settings(room).text, error);
    if (!settings)
        return PHYSD_NO_MEMORY;
    memmove(first_road + 1, first_road,
            (size_t)(s->entries + s->count++ - first_road) * sizeof *first_road);
    first_road->index = SCENE_NO_INDEX;
    first_road->order = (order){.add_law = {OP_ADD_LAW, "traffic", settings}};
    s->needs.table_mib = traffic_room_mib(room) - traffic_room_mib(usual);
    return PHYSD_OK;
}
