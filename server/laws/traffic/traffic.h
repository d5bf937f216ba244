// The inside of the traffic law, for the files that make it up.
//
// An agent drives on *tracks*: lanes and links. Its path is a chain of *segments*, one for each
// track that it is on or has been let onto, and each track lists its segments in the order in which
// their agents will pass. Nobody overtakes within a list, so that order alone says who follows
// whom, across junctions and through merges. A *claim* on a zone's cell is a segment too.
//
// Agents are stepped by number and not by lane, so that their rows are published in long runs.
#pragma once

#include "proto/physd_law.h"
#include "server/laws/traffic/block_step.h"
#include "server/laws/traffic/network/geometry.h"
#include "server/laws/traffic/pool.h"
#include "server/laws/traffic/records.h"

#define NONE PHYSD_NO_INDEX

enum {
    RING_SEGMENTS = 32,   // of one agent, claims included
    EXCLUSIVE_CLAIMS = 2, // of one agent
    LINK_ARCS = 2,
};

// ---- Segments, by index. 0 is none --------------------------------------------------------------

typedef enum claim_flag {
    CLAIM_EXCLUSIVE = 1 << 0,
    CLAIM_HOLDS = 1 << 1,  // the zone keeps its agents at its middle
    CLAIM_QUEUED = 1 << 2, // it has no cell yet
    CLAIM_SERVED = 1 << 3, // the dwell is over
    CLAIM_PASSED = 1 << 4, // the path goes on past the middle
    CLAIM_GHOST = 1 << 5,  // the zone was removed with the agent in it,
    CLAIM_FADED = 1 << 6,  // and is no longer drawn
} claim_flag;

typedef struct segment {
    uint32_t agent;
    uint32_t next;          // of the same agent
    uint32_t ahead, behind; // in the list of its track, or the queue of its zone
    uint32_t origin, end;   // on the agent's odometer
    union {
        uint32_t track, zone;
    };
    uint16_t speed_limit; // of a track
    uint8_t flags, cell;  // of a claim
} segment;

typedef struct segment_list {
    uint32_t head, tail;
} segment_list;

// ---- The network --------------------------------------------------------------------------------

typedef struct track {
    segment_list segments;
    uint32_t finger; // where the last search by position ended
    uint32_t way;    // its road or link
    uint32_t length;
    uint32_t first_arc, last_arc;
    uint16_t speed_limit;
    uint8_t lane;
    bool on_link;
} track;

// What roads, links and zones begin with.
typedef struct entity {
    uint64_t term; // of the hash
    bool present;
    bool noted; // a rehearsal has saved it, to put it back
} entity;

typedef struct run {
    uint32_t first, count;
} run;

typedef struct road {
    entity is;
    road_record def;
    uint32_t length;
    uint32_t first_track;
    uint32_t first_out, first_in; // links, by ascending number
    uint32_t first_zone;          // by ascending start
    uint32_t removals;            // within the rehearsal
    run points, arcs;
} road;

typedef struct road_link {
    entity is;
    link_record def;
    uint32_t track;
    uint32_t next_out, next_in;
    float bend_speed;
    uint32_t from_track, to_track;
    uint32_t rival; // the first into the same lane that has a higher priority, or NONE
    bool has_more_rivals;
} road_link;

typedef struct zone {
    entity is;
    zone_record def;
    uint32_t start, end; // in units
    uint32_t next;
    run cells;
    uint64_t occupancy;
    uint32_t holders, queued;
    segment_list queue; // while it fades, its ghosts
    uint32_t fade_start, fade_ticks;
    bool dirty; // it is among those that may have cells to give
} zone;

// ---- Agents -------------------------------------------------------------------------------------

// Where the feeder has stopped.
typedef enum obstacle {
    OBSTACLE_ENTRY,    // the start of a zone
    OBSTACLE_HOLD,     // its middle
    OBSTACLE_LANE_END, // with or without a road to go on to
} obstacle;

typedef struct driver {
    uint32_t path, last; // segments. The last is on a lane; the first few may be behind it
    uint32_t claims;     // by ascending origin
    uint32_t frontier;   // where its obstacle is, on its odometer
    uint32_t zone;       // the obstacle's
    run route;
    uint32_t next_road; // in the route: the one after that of its last segment
    uint32_t next_link; // the one that it would take from there, or NONE
    uint32_t beside;    // a hint: a segment near it, in the lane that it wants
    uint16_t max_speed;
    uint8_t segments;
    uint8_t obstacle;
    bool loop;
    uint64_t def_term, term; // of the hash
} driver;

_Static_assert(sizeof(driver) == 64 && sizeof(segment) == 32 && sizeof(track) == 32,
               "none straddles two cache lines");

// An agent as the orders rehearsed so far will leave it.
typedef struct rehearsed_agent {
    entity is;
    uint32_t road, removals;
} rehearsed_agent;

// Where an agent was when an edit took it off its track.
typedef struct lane_place {
    uint32_t agent, road, lane, position;
} lane_place;

// ---- The law ------------------------------------------------------------------------------------

// The client library knows them by this order.
typedef enum traffic_table {
    ROWS_CLOCK,
    ROWS_AGENTS,
    ROWS_SEATS,
    ROWS_AGENT_DETAILS,
    ROWS_ROADS,
    ROWS_LINKS,
    ROWS_ARCS,
    ROWS_BENDS,
    ROWS_ZONES,
    ROWS_ZONE_SPANS,
    ROWS_ZONE_DETAILS,
    ROWS_CELLS,
    TRAFFIC_TABLES,
} traffic_table;

// The pools.
typedef enum store {
    STORE_POINTS,
    STORE_ARCS,
    STORE_TRACKS,
    STORE_CELLS,
    STORE_ROUTES,
    STORES,
} store;

typedef struct numbers {
    uint32_t *items, count;
} numbers;

typedef struct traffic {
    uint64_t tick;
    uint64_t hash, network_hash; // of zones and agents; of roads and links
    motion_sums motion;
    float dt;
    uint32_t rate_hz, step_ticks, shift_steps;
    uint32_t capacities[TRAFFIC_SUBJECTS], counts[TRAFFIC_SUBJECTS];

    agent_state *states;
    horizon *horizons;
    driver *drivers;
    agent_record *agent_defs; // as last given
    uint64_t *present;        // a word for each block of agents
    worklist *worklists;      // likewise
    segment *segments;
    uint32_t segments_end, spare_segment;

    road *roads;
    road_link *links;
    zone *zones;
    numbers dirty, fading; // zones

    pool pools[STORES];
    physd_point *points;
    track *tracks;
    physd_cell_row *cell_plans; // beside the cells of a list of points: x to the right, z forward
    uint32_t *routes;
    physd_table *tables[TRAFFIC_TABLES];

    // While an order is served.
    physd_request *request;
    physd_point *new_points, *new_items;
    lane_place *lifted;
    uint32_t lifted_count;

    bool rehearsing;
    rehearsed_agent *rehearsed_agents;
    unsigned char *undo;
    size_t undo_size;

    struct traffic *shadow; // in which a saved state is tried out
} traffic;

#define ROWS(t, table, type) ((type *)(t)->tables[table]->rows)

// Rows that the caller is about to write.
static inline void *rows_to_write(const traffic *t, traffic_table which, uint32_t first,
                                  uint32_t count) {
    physd_table *table = t->tables[which];
    if (table->count < first + count)
        table->count = first + count;
    physd_rows_changed(table, first, count);
    return (char *)table->rows + (size_t)first * table->stride;
}

#define ROW_TO_WRITE(t, table, type, index) ((type *)rows_to_write(t, table, index, 1))

static inline uint32_t blocks_for(uint32_t agents) {
    return (agents + PHYSD_AGENT_BLOCK - 1) / PHYSD_AGENT_BLOCK;
}

// In the words of its block.
static inline uint64_t agent_bit(uint32_t agent) {
    return (uint64_t)1 << agent % PHYSD_AGENT_BLOCK;
}

static inline bool agent_is_present(const traffic *t, uint32_t agent) {
    return t->present[agent / PHYSD_AGENT_BLOCK] & agent_bit(agent);
}

// Also has the agent looked at in its next step, whatever was foreseen for it.
static inline void horizon_invalidate(traffic *t, uint32_t agent) {
    t->worklists[agent / PHYSD_AGENT_BLOCK].stale |= agent_bit(agent);
}

static inline bool horizon_is_stale(const traffic *t, uint32_t agent) {
    return t->worklists[agent / PHYSD_AGENT_BLOCK].stale & agent_bit(agent);
}

static inline uint16_t to_speed(float speed) {
    return (uint16_t)(speed / PHYSD_SPEED_UNIT);
}

static inline float middle_lane(const road_record *def) {
    return (float)(def->lanes - 1) / 2;
}

static inline arc_rows arcs_from(const traffic *t, uint32_t first) {
    return (arc_rows){ROWS(t, ROWS_ARCS, physd_arc_row) + first,
                      ROWS(t, ROWS_BENDS, physd_bend_row) + first};
}

static inline arc_rows arcs_to_write(const traffic *t, uint32_t first, uint32_t count) {
    return (arc_rows){rows_to_write(t, ROWS_ARCS, first, count),
                      rows_to_write(t, ROWS_BENDS, first, count)};
}

// Steps the blocks of agents whose turn it is, and gives out the cells that came free.
void traffic_tick(traffic *t);

// Those of a block that have a bit in the mask, which is read once.
#define FOR_EACH_AGENT(agent, block, mask)                                                 \
    for (uint64_t agent##_left = (mask); agent##_left; agent##_left &= agent##_left - 1)   \
        for (uint32_t agent##_once = 1, (agent) = (block)*PHYSD_AGENT_BLOCK +              \
                                                  (uint32_t)__builtin_ctzll(agent##_left); \
             agent##_once; agent##_once = 0)
#define FOR_EACH_ZONE(id, t, road_id) \
    for (uint32_t id = (t)->roads[road_id].first_zone; (id) != NONE; (id) = (t)->zones[id].next)
#define FOR_EACH_LINK_OUT(id, t, road_id) \
    for (uint32_t id = (t)->roads[road_id].first_out; (id) != NONE; (id) = (t)->links[id].next_out)
#define FOR_EACH_LINK_IN(id, t, road_id) \
    for (uint32_t id = (t)->roads[road_id].first_in; (id) != NONE; (id) = (t)->links[id].next_in)
#define FOR_EACH_SEGMENT(id, t, first) \
    for (uint32_t id = (first); (id); (id) = (t)->segments[id].next)
