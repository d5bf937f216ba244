// The public vocabulary of lane traffic: definitions, and the flat tables that are published.
// See docs/traffic.md. Roads, links, zones and agents are numbered by the caller, each from 0.
#ifndef PHYSD_TRAFFIC_TYPES_H
#define PHYSD_TRAFFIC_TYPES_H

#include "physd_types.h"

#define PHYSD_TRAFFIC_KIND 0x4c414e45 // "LANE"
#define PHYSD_NO_INDEX UINT32_MAX     // no road, link, zone, cell or agent

#define PHYSD_CELL_BITS 6
#define PHYSD_MAX_CELLS (1 << PHYSD_CELL_BITS) // of one zone
#define PHYSD_MAX_LANES 64                     // of one road
#define PHYSD_DEFAULT_FADE 0.5f                // s, of a zone that is removed
#define PHYSD_MAX_ROAD_POINTS 65536
#define PHYSD_MAX_ROUTE 65536 // roads

// ---- Definitions --------------------------------------------------------------------------------

// A road is one-way. Its lanes are centred on its centreline, and lane 0 is the rightmost.
typedef struct physd_road_def {
    uint32_t struct_size;
    uint32_t lanes;
    physd_array centerline; // of physd_point, in the direction of travel
    float lane_width;
    float speed_limit;
} physd_road_def;

// The members of a physd_road_def that physd_set_road takes.
typedef enum physd_road_change {
    PHYSD_SET_ROAD_CENTERLINE = 1 << 0,
    PHYSD_SET_ROAD_LANES = 1 << 1,
    PHYSD_SET_ROAD_LANE_WIDTH = 1 << 2,
    PHYSD_SET_ROAD_SPEED_LIMIT = 1 << 3,
} physd_road_change;

// A curve from the end of one lane to the start of another.
typedef struct physd_link_def {
    uint32_t struct_size;
    uint32_t from, from_lane;
    uint32_t to, to_lane;
    uint32_t priority; // where links merge, the lower gives way
    float speed_limit; // or PHYSD_NONE, for what its roads and its bend allow
} physd_link_def;

// The members of a physd_link_def that physd_set_link takes.
typedef enum physd_link_change {
    PHYSD_SET_LINK_PRIORITY = 1 << 0,
    PHYSD_SET_LINK_SPEED_LIMIT = 1 << 1,
    PHYSD_SET_LINK_FROM = 1 << 2,
    PHYSD_SET_LINK_FROM_LANE = 1 << 3,
    PHYSD_SET_LINK_TO = 1 << 4,
    PHYSD_SET_LINK_TO_LANE = 1 << 5,
} physd_link_change;

typedef enum physd_layout_type {
    PHYSD_LAYOUT_GRID = 0,   // rows, columns, spacing, row_spacing
    PHYSD_LAYOUT_SPREAD = 1, // cells, spacing
    PHYSD_LAYOUT_POINTS = 2, // points
} physd_layout_type;

// Cells around a zone's middle. A grid's are numbered from the front row, and from the left.
typedef struct physd_layout_def {
    uint32_t struct_size;
    physd_layout_type type;
    uint32_t rows, columns;
    uint32_t cells;
    float spacing;     // across the road
    float row_spacing; // along it
    uint32_t reserved;
    physd_array points; // of physd_vec3: x to the right, z forward; y is ignored
} physd_layout_def;

typedef enum physd_zone_policy {
    PHYSD_ZONE_SHARED = 0,    // no limit: the cell is the agent's number modulo the cells
    PHYSD_ZONE_EXCLUSIVE = 1, // one agent to a cell; the others queue before the zone
} physd_zone_policy;

typedef struct physd_zone_def {
    uint32_t struct_size;
    uint32_t road;
    float start, end;  // along the road
    physd_array lanes; // of uint32_t; none for all of them
    const physd_layout_def *layout;
    physd_zone_policy policy;
    float blend_distance;
    float dwell_seconds;
    uint32_t gated; // 1 if it has a gate
    bool open;      // of that gate
    uint8_t reserved[7];
} physd_zone_def;

// The members of a physd_zone_def that physd_set_zone takes.
typedef enum physd_zone_change {
    PHYSD_SET_ZONE_ROAD = 1 << 0,
    PHYSD_SET_ZONE_START = 1 << 1,
    PHYSD_SET_ZONE_END = 1 << 2,
    PHYSD_SET_ZONE_LANES = 1 << 3,
    PHYSD_SET_ZONE_POLICY = 1 << 4,
    PHYSD_SET_ZONE_LAYOUT = 1 << 5,
    PHYSD_SET_ZONE_BLEND_DISTANCE = 1 << 6,
    PHYSD_SET_ZONE_DWELL_SECONDS = 1 << 7,
    PHYSD_SET_ZONE_OPEN = 1 << 8, // gives it a gate, if it had none
} physd_zone_change;

typedef struct physd_agent_def {
    uint32_t struct_size;
    uint32_t road, lane;
    float speed;
    float distance; // of its centre, along the road
    float length;
    float min_gap; // that it leaves to the agent ahead, standing
    float max_speed;
    float acceleration, braking; // m/s^2
    bool loop;                   // after the last road of its route comes the first
    uint8_t reserved[7];
    physd_array route; // of uint32_t: the roads to take, with or without the one that it is on
    uint64_t user;     // the caller's own bits
} physd_agent_def;

// The members of a physd_agent_def that physd_set_agent takes.
typedef enum physd_agent_change {
    PHYSD_SET_AGENT_ROAD = 1 << 0,
    PHYSD_SET_AGENT_LANE = 1 << 1,
    PHYSD_SET_AGENT_DISTANCE = 1 << 2,
    PHYSD_SET_AGENT_SPEED = 1 << 3,
    PHYSD_SET_AGENT_LENGTH = 1 << 4,
    PHYSD_SET_AGENT_MIN_GAP = 1 << 5,
    PHYSD_SET_AGENT_MAX_SPEED = 1 << 6,
    PHYSD_SET_AGENT_ACCELERATION = 1 << 7,
    PHYSD_SET_AGENT_BRAKING = 1 << 8,
    PHYSD_SET_AGENT_ROUTE = 1 << 9,
    PHYSD_SET_AGENT_LOOP = 1 << 10,
    PHYSD_SET_AGENT_USER = 1 << 11,
} physd_agent_change;

// ---- Published rows. These never grow: more is published in further tables ----------------------

// Agents step in blocks: block b in each tick whose number, from 0, equals b modulo `step_ticks`.
#define PHYSD_AGENT_BLOCK 64

typedef struct physd_traffic_clock {
    uint64_t tick; // ticks run since the traffic began
    float step_seconds;
    uint32_t step_ticks;
    uint32_t shift_steps; // that a change of lane takes
    uint32_t agents, roads, links, zones;
    uint32_t network; // a hash of the roads and links, to tell that they have changed
} physd_traffic_clock;

#define PHYSD_SPEED_UNIT (1.f / 512)      // m/s
#define PHYSD_DISTANCE_UNIT (1.f / 16384) // m
#define PHYSD_NOT_STEPPED 255 // as `shift_left`: it was just put there, and stays this step

// One step of an agent, during which its speed changes evenly.
typedef struct physd_agent_row {
    uint32_t arc; // 0 if there is no such agent
    float offset; // into the arc at the step's start; below 0 on the lane before a link
    uint16_t speed, next_speed;
    int16_t shift; // the lane that it is changing from, less `lane`
    uint8_t lane;
    uint8_t shift_left; // steps of the change, this one included
} physd_agent_row;

// A zone and one of its cells, in one word.
typedef uint32_t physd_seat;

#define PHYSD_NO_SEAT UINT32_MAX

static inline physd_seat physd_seat_of(uint32_t zone, uint32_t cell) {
    return zone << PHYSD_CELL_BITS | cell;
}

static inline uint32_t physd_seat_zone(physd_seat seat) {
    return seat >> PHYSD_CELL_BITS;
}

static inline uint32_t physd_seat_cell(physd_seat seat) {
    return seat % PHYSD_MAX_CELLS;
}

// What changes seldom about an agent.
typedef struct physd_agent_detail_row {
    uint64_t user;
    float length;
    physd_seat next;         // after its current seat; it may get there within the step
    physd_seat exclusive[2]; // all that it holds in exclusive zones
    uint32_t queued;         // the zone whose queue it is in
    uint32_t last_road;      // 1 once its path ends where its route does
} physd_agent_detail_row;

#define PHYSD_ARC_WAY 0xffffffU // the number of its road or link
#define PHYSD_ARC_ON_LINK (1U << 29)
#define PHYSD_ARC_LAST (1U << 30) // else the next arc follows it
#define PHYSD_ARC_BENT (1U << 31) // else its bend is all zeros, and need not be read

// A piece of a road or a link, in one cache line. At u metres into it, lane n has the x, y, z and
// heading `origin + residue + u * slope + n * across`, and what its bend adds.
typedef struct physd_arc_row {
    float origin[4];
    float residue[3]; // what floats cannot hold of the origin. Add it after subtracting the eye
    uint32_t start;   // along its road or link, in PHYSD_DISTANCE_UNIT
    float slope[4];
    float across[2]; // x and z, from one lane to the next
    float length;
    uint32_t tag; // the bits above
} physd_arc_row;

// Of the arc with the same index. It adds `u^2 * curve + n * (u * veer[0] + u^2 * veer[1])`.
typedef struct physd_bend_row {
    float curve[4];
    float veer[2][2]; // x and z
} physd_bend_row;

static inline uint32_t physd_arc_way(const physd_arc_row *arc) {
    return arc->tag & PHYSD_ARC_WAY;
}

// In metres.
static inline double physd_arc_start(const physd_arc_row *arc) {
    return arc->start * (double)PHYSD_DISTANCE_UNIT;
}

static inline physd_point physd_point_from_floats(const float rounded[3], const float residue[3]) {
    const physd_point sum = {(double)rounded[0] + (double)residue[0],
                             (double)rounded[1] + (double)residue[1],
                             (double)rounded[2] + (double)residue[2]};
    return sum;
}

static inline void physd_point_to_floats(physd_point p, float rounded[3], float residue[3]) {
    const double exact[3] = {p.x, p.y, p.z};
    for (int i = 0; i < 3; i++) {
        rounded[i] = (float)exact[i];
        residue[i] = (float)(exact[i] - (double)rounded[i]);
    }
}

typedef struct physd_road_row {
    double length;
    uint32_t first_arc, arc_count; // none if there is no such road
    uint32_t lanes;
    float lane_width, speed_limit;
    uint32_t reserved;
} physd_road_row;

typedef struct physd_link_row {
    uint32_t first_arc, arc_count; // none if there is no such link
    uint32_t from, to;
    uint16_t from_lane, to_lane;
    uint32_t priority;
    float length, speed_limit;
} physd_link_row;

typedef struct physd_cell_row {
    float x, z; // from the zone's middle, in world axes
} physd_cell_row;

typedef struct physd_zone_row {
    uint32_t first_cell, cell_count; // none if there is no such zone
    uint32_t entry_arc, exit_arc;
} physd_zone_row;

typedef struct physd_zone_span_row {
    float middle[3];
    float length;
    float residue[3];    // of the middle, as of an arc's origin
    float blend;         // at most half of the length
    uint32_t start;      // along its road, in PHYSD_DISTANCE_UNIT
    uint32_t fade_start; // the low half of the clock's tick when it was removed...
    uint32_t fade_ticks; // ...if this is not 0
    uint32_t reserved;
} physd_zone_span_row;

typedef struct physd_zone_detail_row {
    uint64_t lanes;     // a bit for each
    uint64_t occupancy; // a bit for each cell that is held, if it is exclusive
    uint32_t holders, queue;
    uint32_t road;
    float blend_distance, dwell_seconds;
    uint8_t policy; // physd_zone_policy
    uint8_t gated, open;
    uint8_t reserved;
} physd_zone_detail_row;

#endif
