// Roads, links, zones and cells, all as flat pieces with four corners.
#include "tools/physctl/view/session.h"

#include "shm/clock.h"
#include "tools/physctl/view/census.h"

enum { MOST_ARCS = 40000, MOST_ZONES = 1000 };

#define PIECE_TURN 0.08f // radians, the most that a piece bends
#define CELL_SIZE 0.5f
#define ROADS_EVERY_NS (500 * NS_PER_MS)

typedef enum piece_kind {
    PIECE_ROAD,
    PIECE_LINK,
    PIECE_ZONE,
    PIECE_CLOSED_ZONE,
    PIECE_CELL,
    PIECE_HELD_CELL,
} piece_kind;

// A cut across a piece.
typedef struct piece_edge {
    physd_vec3 right, left;
    float along; // metres, for the markings
} piece_edge;

typedef struct piece_record {
    piece_edge start, end;
    float kind, lanes;
} piece_record;

// Some lanes of a road, or a link.
typedef struct strip {
    piece_kind kind;
    uint32_t way, first_lane, lanes;
} strip;

typedef struct paver {
    const physd_traffic *t;
    physd_point focus;
    message *m;
} paver;

static piece_edge edge_through(physd_vec3 p, float heading, float width, float along) {
    const float x = cosf(heading) * width / 2, z = -sinf(heading) * width / 2;
    return (piece_edge){{p.x - x, p.y, p.z - z}, {p.x + x, p.y, p.z + z}, along};
}

static piece_edge edge_at(const paver *p, const strip *s, double distance) {
    const bool on_link = s->kind == PIECE_LINK;
    const physd_road_row *road = &p->t->roads[on_link ? p->t->links[s->way].to : s->way];
    const float lane = (float)s->first_lane + (float)(s->lanes - 1) / 2;
    physd_point middle = {0};
    float heading = 0;
    if (on_link)
        physd_link_position(p->t, s->way, distance, &middle, &heading);
    else
        physd_lane_position(p->t, s->way, lane, distance, &middle, &heading);
    return edge_through(seen_from(p->focus, middle), heading, (float)s->lanes * road->lane_width,
                        (float)distance);
}

// The part of an arc that lies between two distances along its way.
static void pave_arc(const paver *p, const strip *s, const physd_arc_row *arc, double from,
                     double to) {
    from = fmax(from, physd_arc_start(arc));
    to = fmin(to, physd_arc_start(arc) + (double)arc->length);
    const float twist = p->t->bends[arc - p->t->arcs].curve[3];
    const float turn = (fabsf(arc->slope[3]) + fabsf(twist) * arc->length) * arc->length;
    const int pieces = from < to ? 1 + (int)fminf(turn / PIECE_TURN, 16) : 0;
    for (int i = 0; i < pieces; i++)
        MESSAGE_ADD(p->m, piece_record, edge_at(p, s, from + (to - from) * i / pieces),
                    edge_at(p, s, from + (to - from) * (i + 1) / pieces), (float)s->kind,
                    (float)s->lanes);
}

// ---- Roads and links ----------------------------------------------------------------------------

// Ways are numbered with the links first, so that roads are drawn over them.
static const physd_arc_row *arcs_of(const physd_traffic *t, uint32_t number, strip *s,
                                    uint32_t *count) {
    if (number < t->link_rows) {
        *s = (strip){PIECE_LINK, number, 0, 1};
        *count = t->links[number].arc_count;
        return &t->arcs[t->links[number].first_arc];
    }
    const physd_road_row *road = &t->roads[number - t->link_rows];
    *s = (strip){PIECE_ROAD, number - t->link_rows, 0, road->lanes};
    *count = road->arc_count;
    return &t->arcs[road->first_arc];
}

static int ring_of(const paver *p, const physd_arc_row *arc) {
    return census_ring(seen_from(p->focus, physd_point_from_floats(arc->origin, arc->residue)));
}

static void pave_ways(const paver *p) {
    const uint32_t ways = p->t->link_rows + p->t->road_rows;
    census arcs = {0};
    strip s;
    uint32_t count;
    for (uint32_t way = 0; way < ways; way++)
        for (const physd_arc_row *arc = arcs_of(p->t, way, &s, &count); count-- > 0; arc++)
            arcs.rings[ring_of(p, arc)]++;
    const int horizon = census_horizon(&arcs, MOST_ARCS);
    for (uint32_t way = 0; way < ways; way++)
        for (const physd_arc_row *arc = arcs_of(p->t, way, &s, &count); count-- > 0; arc++)
            if (ring_of(p, arc) < horizon)
                pave_arc(p, &s, arc, 0, HUGE_VAL);
}

// ---- Zones --------------------------------------------------------------------------------------

static void pave_cell(const paver *p, physd_point centre, float heading, bool held) {
    const physd_vec3 c = seen_from(p->focus, centre);
    const float x = sinf(heading) * CELL_SIZE / 2, z = cosf(heading) * CELL_SIZE / 2;
    MESSAGE_ADD(p->m, piece_record,
                edge_through((physd_vec3){c.x - x, c.y, c.z - z}, heading, CELL_SIZE, 0),
                edge_through((physd_vec3){c.x + x, c.y, c.z + z}, heading, CELL_SIZE, CELL_SIZE),
                held ? PIECE_HELD_CELL : PIECE_CELL, 1);
}

static void pave_zone(const paver *p, uint32_t number, const physd_zone_state *zone) {
    const physd_zone_row *row = &p->t->zones[number];
    for (uint32_t lane = 0; lane < p->t->roads[zone->road].lanes; lane++) {
        const strip s = {zone->gated && !zone->open ? PIECE_CLOSED_ZONE : PIECE_ZONE, zone->road,
                         lane, 1};
        for (uint32_t arc = row->entry_arc; zone->lanes >> lane & 1 && arc <= row->exit_arc; arc++)
            pave_arc(p, &s, &p->t->arcs[arc], zone->start, zone->end);
    }
    physd_point at;
    float heading = 0;
    physd_lane_position(p->t, zone->road, 0, (zone->start + zone->end) / 2, &at, &heading);
    for (uint32_t cell = 0; physd_cell_position(p->t, number, cell, &at); cell++)
        pave_cell(p, at, heading, zone->occupancy >> cell & 1);
}

static void pave_zones(const paver *p) {
    census zones = {0};
    physd_zone_state zone;
    for (uint32_t i = 0; i < p->t->zone_rows; i++)
        if (physd_zone(p->t, i, &zone, sizeof zone))
            zones.rings[census_ring(seen_from(p->focus, zone.middle))]++;
    const int horizon = census_horizon(&zones, MOST_ZONES);
    for (uint32_t i = 0; i < p->t->zone_rows; i++)
        if (physd_zone(p->t, i, &zone, sizeof zone) &&
            census_ring(seen_from(p->focus, zone.middle)) < horizon)
            pave_zone(p, i, &zone);
}

// ---- Sending ------------------------------------------------------------------------------------

// Nothing tells when a road has changed, so they are paved again now and then, and compared.
static void repave(sitting *world, pavement *last, section_kind kind, uint64_t every_ns,
                   void (*pave)(const paver *p), message *m) {
    last->stale |= world->is_new;
    if (!last->stale || clock_now_ns() < last->made_ns + every_ns)
        return;
    last->stale = false;
    last->made_ns = clock_now_ns();
    physd_traffic t;
    physd_traffic_tables(world->c, 1, &t, sizeof t);
    message_begin(m, kind);
    message_add(m, &world->wishes.focus, sizeof world->wishes.focus);
    pave(&(paver){&t, world->wishes.focus, m});
    message_end(m);
    message_drop_repeat(m, &last->section);
}

void send_roads(sitting *world, message *m) {
    repave(world, &world->roads, SECTION_ROADS, ROADS_EVERY_NS, pave_ways, m);
    repave(world, &world->zones, SECTION_ZONES, ROADS_EVERY_NS / 5, pave_zones, m);
}
