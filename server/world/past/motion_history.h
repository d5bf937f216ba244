// What a world keeps of its last ticks, for set_history.
//
// Each tick is kept as immutable records of the bodies in the chosen layers, on trees that share
// with the tick before all that has not changed. So a tick costs in proportion to what moved, any
// body at any tick is found at once, and a checkpoint keeps them all by their roots.
#pragma once

#include "server/dynamics/state/saved_body.h"
#include "server/state/record_tree.h"

// What most ticks change of a body. It overrides the body's saved_body, which is renewed only with
// its settings, or while it has one of the RENEWING_FLAGS. It has no padding.
typedef struct body_motion {
    point center;
    quat rotation;
    vec3 velocity, angular_velocity;
    uint32_t generation; // 0 if no body of the chosen layers is there
    float radius;        // of a ball about the centre that holds it, also between two ticks
    uint16_t teleports, flags;
    uint32_t reserved;
} body_motion;

enum {
    // It has joints or a vehicle. Only such a body is kept with its contacts, which a replay of it
    // needs to start warm.
    BODY_ARTICULATED = BODY_FLAGS_END,
    BODY_OFF_CENTER = 2 * BODY_FLAGS_END, // its centre of mass is not its shape's origin
    RENEWING_FLAGS = BODY_STEERED | BODY_CHARACTER | BODY_ARTICULATED,
};

enum { PAGE_MOTIONS = 16 }; // of neighbouring slots, in one record

// Of the kinds of a saved world, a past tick has bodies, joints and vehicles.
enum {
    PAST_MOTIONS = SAVED_KINDS, // by page
    PAST_FORCES,                // of lasting_force, in their order
    PAST_KINDS,
    KEPT_CONTACTS = PAST_KINDS, // of a replay
};

typedef struct past_tick {
    record_tree records[PAST_KINDS];
    uint64_t bytes; // in the records that the tick before does not have
} past_tick;

typedef struct kept_contact {
    uint32_t a, b;
    saved_contact saved;
} kept_contact;

// Bodies that have been rewound, and are not yet back at the present.
typedef struct body_replay {
    uint64_t tick;         // that they have reached
    physd_body_id *bodies; // by ascending slot
    uint32_t count;
    record_tree contacts; // of kept_contact: those of their last step, in the order of their pairs
} body_replay;

typedef struct motion_history {
    uint32_t ticks; // 0 if nothing is kept
    uint64_t mask;
    past_tick *past_ticks; // the last is the world's tick
    uint32_t count;
    past_tick latest; // the next, as far as the orders since then have been taken in
    body_replay replay;
} motion_history;

static inline const body_motion *past_tick_page(const past_tick *m, uint32_t page) {
    static const body_motion absent[PAGE_MOTIONS];
    const record *r = record_tree_get(m->records[PAST_MOTIONS], page);
    return r ? (const body_motion *)r->contents : absent;
}

static inline const body_motion *past_tick_motion(const past_tick *m, uint32_t slot) {
    return past_tick_page(m, slot / PAGE_MOTIONS) + slot % PAGE_MOTIONS;
}

// NULL for an empty slot.
static inline const void *past_tick_slot(const past_tick *m, uint32_t kind, uint32_t slot) {
    return record_contents(record_tree_get(m->records[kind], slot));
}

// In a world that is at the tick `now`.
static inline uint64_t motion_history_first_tick(const motion_history *t, uint64_t now) {
    return now + 1 - t->count;
}

static inline const past_tick *motion_history_at(const motion_history *t, uint64_t now,
                                                 uint64_t tick) {
    return &t->past_ticks[tick - motion_history_first_tick(t, now)];
}

past_tick past_tick_copy(const past_tick *m);
void past_tick_release(const past_tick *m, recycler *spares);

// Of the records in `m` that `before` does not share.
uint64_t past_tick_bytes(const past_tick *m, const past_tick *before);

// Into an empty history whose two arrays have the room.
void motion_history_copy(motion_history *to, const motion_history *from);

void motion_history_drop_oldest(motion_history *t, uint32_t count, recycler *spares);
void motion_history_end_replay(motion_history *t, recycler *spares);

// Leaves only its two arrays.
void motion_history_empty(motion_history *t, recycler *spares);

// Of its settings and of which bodies are rewound; 0 if nothing is kept.
uint64_t motion_history_hash(const motion_history *t);
