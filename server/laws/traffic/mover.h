// The movement loop. It sees an agent's path only as the outlook that was drawn from its segments:
// where it ends, where it slows, whom to follow, and where agents may stand abreast. It knows
// nothing of roads or zones.
#pragma once

#include "server/laws/traffic/units.h"

enum {
    SIZE_SHIFT = 6, // an agent's own sizes are in units of 2^6
    LOOKAHEAD_STEPS = 6,
    MOVER_LEADERS = 2,  // that an outlook has room for
    FAR_AHEAD = 1 << 30 // further than any agent looks
};

typedef enum mover_flag {
    MOVER_STALE = 1 << 0,    // its outlook must be drawn again
    MOVER_ABREAST = 1 << 1,  // it has such a stretch before it
    MOVER_CROWDED = 1 << 2,  // it has more leaders than its outlook holds
    MOVER_AT_LINK = 1 << 3,  // its arc is the last of a lane, or nearly
    MOVER_CHANGING = 1 << 4, // its route needs another lane
    MOVER_QUEUED = 1 << 5,
    // The feeder need not look at it...
    MOVER_PATIENT = 1 << 6,  // ...in every step
    MOVER_ASLEEP = 1 << 7,   // ...until it is woken
    MOVER_DWELLING = 1 << 8, // ...before `rest_until`
    MOVER_RESTS = MOVER_ASLEEP | MOVER_DWELLING,
} mover_flag;

typedef struct leader {
    uint32_t agent;  // the second of two may be PHYSD_NO_INDEX
    uint32_t offset; // turns a reading of its odometer into one of the follower's
} leader;

// One cache line, and all of an agent that most steps touch. The odometer and the speed are those
// at the end of its latest step.
typedef struct mover {
    uint32_t odometer;
    uint16_t speed, top_speed; // in PHYSD_SPEED_UNIT
    uint16_t half_length, gap;
    float acceleration, braking;
    uint16_t flags; // mover_flag bits

    uint16_t slow_speed; // that it must be down to on a later segment,
    uint32_t slow_stop;  // and where it would halt if it braked on from there
    uint32_t end;
    uint32_t abreast_from, abreast_to; // the room that it leaves shrinks to none between these
    leader leaders[MOVER_LEADERS];
    uint32_t milestone; // where the outlook is next out of date
    uint32_t rest_until;
} mover;

_Static_assert(sizeof(mover) == 64, "one cache line");

static inline float lesser(float a, float b) {
    return a < b ? a : b;
}

static inline float greater(float a, float b) {
    return a > b ? a : b;
}

static inline float mover_speed(const mover *m) {
    return (float)m->speed * PHYSD_SPEED_UNIT;
}

static inline float braking_distance(float speed, float braking) {
    return speed * speed / (2 * braking);
}

// Between the centres of two agents that touch, and that stand in a queue.
static inline int32_t mover_touch(const mover *m, const mover *ahead) {
    return (m->half_length + ahead->half_length) << SIZE_SHIFT;
}

static inline int32_t mover_spacing(const mover *m, const mover *ahead) {
    return mover_touch(m, ahead) + (m->gap << SIZE_SHIFT);
}

// A follower must allow for the harder of the two's brakes.
static inline float leader_braking_distance(const mover *m, const mover *ahead) {
    return braking_distance(mover_speed(ahead), greater(m->braking, ahead->braking));
}

// A path that ends further off than this does not hold the agent back for LOOKAHEAD_STEPS, less
// one.
static inline int32_t mover_lookahead(const mover *m, float dt) {
    const float speed = mover_speed(m) + m->acceleration * dt;
    const float distance = braking_distance(speed, m->braking) + LOOKAHEAD_STEPS * speed * dt + 1;
    return (int32_t)(lesser(distance, 2e4f) * UNITS_PER_METRE);
}

// ---- A step -------------------------------------------------------------------------------------

// What an agent's path and its leaders leave to it.
typedef struct allowance {
    int32_t room; // that it can advance without touching anything
    float stop;   // m: where it must be able to stop
    float follow; // m: where it would like to be able to, after its headway
} allowance;

static inline allowance mover_allowance(const mover *m) {
    const int32_t room = span(m->odometer, m->end);
    return (allowance){room, metres(room), metres(FAR_AHEAD)};
}

// For a leader, `at` units ahead, that is in the abreast stretch or past it.
allowance mover_allow_abreast(const mover *m, const mover *ahead, int32_t at, allowance usual);

static inline void mover_follow(const mover *m, const mover *ahead, uint32_t offset,
                                allowance *allowed) {
    const int32_t at = span(m->odometer, ahead->odometer + offset);
    const int32_t room = at - mover_touch(m, ahead);
    const float stop = metres(at - mover_spacing(m, ahead)) + leader_braking_distance(m, ahead);
    allowance own = {room, stop, stop};
    if (m->flags & MOVER_ABREAST && at >= span(m->odometer, m->abreast_from))
        own = mover_allow_abreast(m, ahead, at, own);
    allowed->room = allowed->room < own.room ? allowed->room : own.room;
    allowed->stop = lesser(allowed->stop, own.stop);
    allowed->follow = lesser(allowed->follow, own.follow);
}

// The steps of a block of agents, which are worked out together. It begins zeroed, and a place that
// has no agent may keep what it last held.
typedef struct __attribute__((aligned(16))) strides {
    int32_t room[PHYSD_AGENT_BLOCK];
    float stop[PHYSD_AGENT_BLOCK], follow[PHYSD_AGENT_BLOCK];
    int32_t slow_room[PHYSD_AGENT_BLOCK];
    uint32_t speeds[PHYSD_AGENT_BLOCK]; // the speed, and the top speed above it
    int32_t slow_speed[PHYSD_AGENT_BLOCK];
    float acceleration[PHYSD_AGENT_BLOCK], braking[PHYSD_AGENT_BLOCK];

    // The results. The speed at the start differs only after a dead stop.
    int32_t first[PHYSD_AGENT_BLOCK], next[PHYSD_AGENT_BLOCK], advance[PHYSD_AGENT_BLOCK];
} strides;

static inline void strides_set(strides *s, uint32_t i, const mover *m, allowance allowed) {
    s->room[i] = allowed.room;
    s->stop[i] = allowed.stop;
    s->follow[i] = allowed.follow;
    s->slow_room[i] = span(m->odometer, m->slow_stop);
    s->speeds[i] = m->speed | (uint32_t)m->top_speed << 16;
    s->slow_speed[i] = m->slow_speed;
    s->acceleration[i] = m->acceleration;
    s->braking[i] = m->braking;
}

// For the places that have a bit in `present`, at least.
void strides_solve(strides *s, uint64_t present, float dt);
