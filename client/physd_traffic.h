// libphysd's calls for lane traffic, waiting zones and the scatter transform. physd.h includes
// this, and its conventions hold. Unlike those of bodies, these reads show an order only once the
// frame reflects it.
#ifndef PHYSD_TRAFFIC_H
#define PHYSD_TRAFFIC_H

#include "proto/physd_traffic_types.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct physd_connection;

// ---- Orders -------------------------------------------------------------------------------------
//
// The first starts the traffic law, unless physd_add_law has. `changes` is in the bits of
// physd_road_change and its kin.

void physd_road_def_init(physd_road_def *def, size_t size);
void physd_link_def_init(physd_link_def *def, size_t size);
void physd_layout_def_init(physd_layout_def *def, size_t size);
void physd_zone_def_init(physd_zone_def *def, size_t size);
void physd_agent_def_init(physd_agent_def *def, size_t size);

// A road's links, zones and agents go with it.
physd_status physd_add_road(struct physd_connection *c, uint32_t road, const physd_road_def *def);
physd_status physd_set_road(struct physd_connection *c, uint32_t road, const physd_road_def *def,
                            uint64_t changes);
physd_status physd_remove_road(struct physd_connection *c, uint32_t road);

// Agents on a link that is removed or moved are put at the start of the lane that it led to.
physd_status physd_add_link(struct physd_connection *c, uint32_t link, const physd_link_def *def);
physd_status physd_set_link(struct physd_connection *c, uint32_t link, const physd_link_def *def,
                            uint64_t changes);
physd_status physd_remove_link(struct physd_connection *c, uint32_t link);

physd_status physd_add_zone(struct physd_connection *c, uint32_t zone, const physd_zone_def *def);
physd_status physd_set_zone(struct physd_connection *c, uint32_t zone, const physd_zone_def *def,
                            uint64_t changes);
physd_status physd_set_gate(struct physd_connection *c, uint32_t zone, bool open);

// Frees its cells and its queue at once. Its agents are drawn back to their lanes over the fade.
physd_status physd_remove_zone(struct physd_connection *c, uint32_t zone, float fade_seconds);

physd_status physd_add_agent(struct physd_connection *c, uint32_t agent,
                             const physd_agent_def *def);
physd_status physd_set_agent(struct physd_connection *c, uint32_t agent, const physd_agent_def *def,
                             uint64_t changes);
physd_status physd_remove_agent(struct physd_connection *c, uint32_t agent);

// ---- The tables of a frame, and the scatter transform -------------------------------------------

// Each table is indexed by the number of its road, link, zone or agent.
typedef struct physd_traffic {
    uint32_t struct_size; // as it was given to physd_traffic_tables
    float fraction;       // of the last tick, at which to draw
    physd_traffic_clock clock;
    uint32_t agent_rows, road_rows, link_rows, zone_rows; // one more than the highest number
    uint32_t arc_rows, cell_rows;
    const physd_agent_row *agents;
    const physd_seat *seats; // each agent's current one
    const physd_agent_detail_row *agent_details;
    const physd_road_row *roads;
    const physd_link_row *links;
    const physd_arc_row *arcs;
    const physd_bend_row *bends;
    const physd_zone_row *zones;
    const physd_zone_span_row *zone_spans;
    const physd_zone_detail_row *zone_details;
    const physd_cell_row *cells;
} physd_traffic;

// The mirror's own tables, which are valid until the next update or wait, and empty in a world with
// no traffic. `fraction` is as for physd_interpolated_poses, so agents and bodies are drawn at one
// moment. The calls below are pure functions of these tables, and any thread may make them.
physd_status physd_traffic_tables(struct physd_connection *c, float fraction, physd_traffic *out,
                                  size_t size);

// This struct never grows. The heading is a turn about Y: forward is (sin heading, 0, cos heading).
typedef struct physd_transform {
    physd_vec3 position;
    float heading;
} physd_transform;

// Where to draw `count` agents from number `first`, relative to `origin`. A number that has no
// agent gets PHYSD_NONE in all four members. `out` is only written, so it may be a mapped buffer of
// the graphics card; a large one is filled quickest if it is aligned to 16 bytes.
void physd_scatter(const physd_traffic *t, physd_point origin, uint32_t first, uint32_t count,
                   physd_transform *out);

// ---- Inspection. Each gives false if there is no such thing -------------------------------------

typedef struct physd_agent_state {
    uint32_t road, lane; // on a link, those that it leads to
    uint32_t link;       // or PHYSD_NO_INDEX, like the next three
    uint32_t zone, cell; // its current seat, which it holds from before it enters the zone
    uint32_t queued;     // the zone whose queue it is in
    double distance;     // along the link, or else the road
    physd_point position, display_position; // simulated, and scattered
    float heading, speed, length;
    bool arrived; // it stands at the end of its route
    uint8_t reserved[3];
    uint64_t user;
} physd_agent_state;

bool physd_agent(const physd_traffic *t, uint32_t agent, physd_agent_state *out, size_t size);

typedef struct physd_zone_state {
    uint32_t road;
    physd_zone_policy policy;
    double start, end;
    uint64_t lanes;     // a bit for each
    uint64_t occupancy; // a bit for each cell that is held, if it is exclusive
    uint32_t cells;
    uint32_t holders, queue; // agents that hold a cell, and that wait for one
    float blend_distance, dwell_seconds;
    bool gated, open;
    uint8_t reserved[2];
    physd_point middle;
} physd_zone_state;

bool physd_zone(const physd_traffic *t, uint32_t zone, physd_zone_state *out, size_t size);
bool physd_cell_position(const physd_traffic *t, uint32_t zone, uint32_t cell, physd_point *out);

// This struct never grows.
typedef struct physd_holder {
    uint32_t agent, zone, cell;
} physd_holder;

// Who holds which cell of a zone, or of all for PHYSD_NO_INDEX, by agent. It looks at every agent.
// Returns how many there are, and writes those that fit.
uint32_t physd_holders(const physd_traffic *t, uint32_t zone, physd_holder *holders,
                       uint32_t capacity);

// A point of a lane or a link. `lane` may be fractional: -0.5 is the road's right edge. `heading`
// may be NULL.
bool physd_lane_position(const physd_traffic *t, uint32_t road, float lane, double distance,
                         physd_point *out, float *heading);
bool physd_link_position(const physd_traffic *t, uint32_t link, double distance, physd_point *out,
                         float *heading);

#pragma GCC visibility pop

// ---- Shorthands. Those that take an array borrow it ---------------------------------------------

// Their parameters may be named like anything in the file that includes them.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"

static inline physd_road_def physd_road_defaults(const physd_point *centerline, uint32_t count) {
    physd_road_def def;
    physd_road_def_init(&def, sizeof def);
    const physd_array points = {centerline, count, sizeof *centerline};
    def.centerline = points;
    return def;
}

static inline physd_link_def physd_link_defaults(uint32_t from, uint32_t to) {
    physd_link_def def;
    physd_link_def_init(&def, sizeof def);
    def.from = from;
    def.to = to;
    return def;
}

static inline physd_layout_def physd_layout_defaults(physd_layout_type type) {
    physd_layout_def def;
    physd_layout_def_init(&def, sizeof def);
    def.type = type;
    return def;
}

static inline physd_layout_def physd_grid_layout(uint32_t rows, uint32_t columns) {
    physd_layout_def def = physd_layout_defaults(PHYSD_LAYOUT_GRID);
    def.rows = rows;
    def.columns = columns;
    return def;
}

static inline physd_layout_def physd_spread_layout(uint32_t cells, float spacing) {
    physd_layout_def def = physd_layout_defaults(PHYSD_LAYOUT_SPREAD);
    def.cells = cells;
    def.spacing = spacing;
    return def;
}

static inline physd_layout_def physd_points_layout(const physd_vec3 *points, uint32_t count) {
    physd_layout_def def = physd_layout_defaults(PHYSD_LAYOUT_POINTS);
    const physd_array cells = {points, count, sizeof *points};
    def.points = cells;
    return def;
}

static inline physd_zone_def physd_zone_defaults(uint32_t road, float start, float end,
                                                 const physd_layout_def *layout) {
    physd_zone_def def;
    physd_zone_def_init(&def, sizeof def);
    def.road = road;
    def.start = start;
    def.end = end;
    def.layout = layout;
    return def;
}

static inline physd_agent_def physd_agent_defaults(uint32_t road, float distance) {
    physd_agent_def def;
    physd_agent_def_init(&def, sizeof def);
    def.road = road;
    def.distance = distance;
    return def;
}

// A list of lanes, or a route.
static inline physd_array physd_numbers(const uint32_t *numbers, uint32_t count) {
    const physd_array array = {numbers, count, sizeof *numbers};
    return array;
}

#pragma GCC diagnostic pop

#ifdef __cplusplus
}
#endif

#endif
