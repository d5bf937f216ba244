// The traffic's saved state: the orders that would build its network, then its agents with their
// paths and claims, then the order of each list, then a checksum. It holds no index of a pool.
#pragma once

#include "server/laws/traffic/records.h"

enum { STATE_VERSION = 1 };

typedef struct state_head {
    uint64_t size; // of all of it
    uint64_t tick;
    uint32_t version;
    uint32_t orders, agents, lists;
} state_head;

// It follows a zone's order and items.
typedef struct saved_fade {
    uint32_t start, ticks; // 0 ticks for a zone that is there
} saved_fade;

// Where an order would have to put an agent. This follows from its path, and is for those who read
// a state with no law at hand.
typedef struct saved_place {
    uint32_t road, lane, position;
    uint32_t next_road; // in its route
} saved_place;

// The route follows it, then its segments, then its claims.
typedef struct saved_agent {
    agent_record def;
    uint32_t number, route_count, next_road;
    uint32_t odometer, origin; // of its first segment
    uint32_t rest_until;
    uint32_t step_start;
    uint16_t speed, flags, step_speeds[2];
    int16_t shift;
    uint8_t shift_left, segments;
    uint32_t claims, reserved;
    saved_place place;
} saved_agent;

// A lane of a road, or else a link or a zone.
typedef struct saved_way {
    uint32_t number;
    uint16_t subject, lane;
} saved_way;

typedef struct saved_claim {
    uint32_t zone, origin, end;
    uint16_t flags, cell;
} saved_claim;

// A list is its way and a count, and then these, from its head.
typedef struct saved_member {
    uint32_t agent, origin;
} saved_member;

_Static_assert(sizeof(saved_agent) == 112, "it has no hidden padding");
