// Car following. It sees an agent's path only as its horizon, which the feeder works out from its
// segments: where it ends, where it slows, whom to follow, and where agents may stand abreast. It
// knows nothing of roads or zones.
#pragma once

#include "server/laws/traffic/units.h"

enum {
    SIZE_SHIFT = 6, // an agent's own sizes are in units of 2^6
    LOOKAHEAD_STEPS = 6,
    HORIZON_LEADERS = 2, // that a horizon has room for
    FAR_AHEAD = 1 << 30  // further than any agent looks
};

typedef enum agent_flag {
    AGENT_ABREAST = 1 << 0,      // it has such a stretch before it
    AGENT_MORE_LEADERS = 1 << 1, // it has leaders that its horizon does not hold
    AGENT_AT_LINK = 1 << 2,      // its arc is the last of a lane, or nearly
    AGENT_CHANGING = 1 << 3,     // its route needs another lane
    AGENT_QUEUED = 1 << 4,
    AGENT_OVERLAPS = 1 << 5, // the tail of one that is ahead of it may be behind its own
    // The feeder need not look at it...
    AGENT_RETRIES = 1 << 6,     // ...in every step
    AGENT_ASLEEP = 1 << 7,      // ...until it is woken
    AGENT_DWELLING = 1 << 8,    // ...before `rest_until`
    AGENT_HALTING = 1 << 9,     // ...until it stands
    AGENT_DROPS_BACK = 1 << 10, // it uses its abreast stretch only to brake in
    AGENT_RESTS = AGENT_ASLEEP | AGENT_DWELLING,
    AGENT_SAVED = AGENT_RESTS | AGENT_OVERLAPS, // the others follow from the rest of a state
} agent_flag;

// All that others see of an agent, which is little, so that a whole district's stay in the cache.
// The odometer and the speed are those at the end of its latest step.
typedef struct agent_state {
    uint32_t odometer;
    uint16_t speed; // in PHYSD_SPEED_UNIT
    uint16_t flags; // agent_flag bits
    uint16_t half_length, gap;
    float braking;
} agent_state;

// One that has nobody to follow follows itself, from FAR_AHEAD, which spares the step a branch.
typedef struct leader {
    uint32_t agent;
    uint32_t offset; // turns a reading of its odometer into one of the follower's
} leader;

static inline bool is_nobody(leader l, uint32_t follower) {
    return l.agent == follower && l.offset == FAR_AHEAD;
}

// The rest of what a step reads, four members at a time. Places are readings of the odometer.
typedef struct horizon {
    uint32_t end;
    uint16_t top_speed;
    uint16_t slow_speed; // that it must be down to on a later segment,
    uint32_t slow_stop;  // and where it would halt if it braked on from there
    float acceleration;

    leader leaders[HORIZON_LEADERS];

    uint32_t expiry;              // where the horizon is next out of date
    uint32_t rest_until;          // a tick
    uint32_t arc_origin, arc_end; // between which its row keeps its arc

    uint32_t abreast_from, abreast_to; // the room that it leaves shrinks to none between these
} horizon;

_Static_assert(sizeof(agent_state) == 16 && sizeof(horizon) == 56,
               "the kernels read them by 16 bytes");

static inline float agent_speed(const agent_state *m) {
    return (float)m->speed * PHYSD_SPEED_UNIT;
}

// v^2 / 2b. The macros take floats or vectors of them.
#define BRAKING_DISTANCE(speed, braking) ((speed) * (speed) / (2 * (braking)))

// A path that ends further off than this, in metres, does not hold an agent back for
// LOOKAHEAD_STEPS, less one. `speed` is the most that its next step can end with.
#define LOOKAHEAD(speed, braking, dt) \
    (BRAKING_DISTANCE(speed, braking) + (speed) * ((float)LOOKAHEAD_STEPS * (dt)) + 1)
#define LONGEST_LOOKAHEAD 2e4f

static inline int32_t agent_lookahead(const agent_state *m, const horizon *o, float dt) {
    const float speed = agent_speed(m) + o->acceleration * dt;
    return (int32_t)(min_f(LOOKAHEAD(speed, m->braking, dt), LONGEST_LOOKAHEAD) * UNITS_PER_METRE);
}

// Between the centres of two agents that touch, and that stand in a queue.
static inline int32_t touching_distance(const agent_state *m, const agent_state *ahead) {
    return (m->half_length + ahead->half_length) << SIZE_SHIFT;
}

static inline int32_t queuing_distance(const agent_state *m, const agent_state *ahead) {
    return touching_distance(m, ahead) + (m->gap << SIZE_SHIFT);
}

// A leader's odometer is up to a step ahead of where it is drawn. One that stands may be beside it,
// and so waits until it is clear of where that step began.
#define LAG(leader_speed, dt) ((leader_speed) * ((dt) * (float)UNITS_PER_METRE))

// A follower must allow for the harder of the two's brakes.
static inline float leader_braking_distance(const agent_state *m, const agent_state *ahead) {
    return BRAKING_DISTANCE(agent_speed(ahead), max_f(m->braking, ahead->braking));
}

// ---- One agent's allowance, for those that the kernel leaves ------------------------------------

// What an agent's path and its leaders leave to it.
typedef struct allowance {
    int32_t room; // that it can advance without touching anything
    float stop;   // m: where it must be able to stop
    float follow; // m: where it would like to be able to, after its headway
} allowance;

static inline allowance path_allowance(const agent_state *m, const horizon *o) {
    const int32_t room = span(m->odometer, o->end);
    return (allowance){room, metres(room), metres(FAR_AHEAD)};
}

void follow_leader(const agent_state *m, const horizon *o, const agent_state *ahead,
                   uint32_t offset, float dt, allowance *allowed);
