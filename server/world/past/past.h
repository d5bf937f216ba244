// The past of a running world: keeping its history, asking questions of that, and replaying some
// bodies against it.
#pragma once

#include "proto/limit.h"
#include "server/dynamics/query.h"
#include "server/orders/request.h"
#include "server/world/past/motion_history.h"
#include "server/world/world.h"

// The history is cut into at most this many spans of ticks.
enum { SPANS_MAX = 10, SPAN_TICKS_MAX = LIMIT_HISTORY_TICKS / (SPANS_MAX - 2) };

// A ball that moves evenly through a span. What it sweeps holds a body all through that.
typedef struct moving_ball {
    vec3 center;           // at the span's first tick
    float radius;          // 0 until it has held the body
    vec3 shift;            // in each tick
    uint16_t since, until; // the ticks of the span between which it moves with the body
} moving_ball;

// Where the bodies were during one span, but for those that have been just as they are now since it
// began. It is built when a question first needs it, and no answer depends on when that was.
typedef struct span_index {
    slot_set members;
    slot_set renewed;   // those whose settings may not be as they are now
    moving_ball *balls; // by slot, of the members
    tree tree;
    // A short cut past the record trees, by page and then by tick. NULL for a page at rest.
    const body_motion **pages;
    uint32_t pages_used;  // entries of that, beyond which all are NULL
    uint64_t first, last; // the ticks that it has taken in
    uint64_t version;     // of the history, when it was last brought up to date
} span_index;

// The world at a tick with a fraction. It lasts until the next order or tick.
typedef struct past_view {
    stand_ins stand_ins;
    const simulation *sim;
    const span_index *index;
    uint64_t mask;
    const past_tick *start, *end; // the same at a whole tick
    float fraction;
    float ticks_in_span;
    const body_motion *const *pages; // the index's, from the first page's entry for `start` on
    uint32_t stride;                 // to the next page's
} past_view;

typedef struct world_past {
    motion_history kept;
    slot_set pending[PAST_MOTIONS + 1]; // slots, by kind, that `latest` has yet to take in
    uint64_t version;                   // rises as `latest` changes
    uint64_t first_version;             // since the history was last replaced or cut anew
    bool lacked_memory;                 // for what could not be refused

    // As a dry run would leave the history. It borrows the ticks, or has none after a restart.
    motion_history draft;
    bool is_drafted;
    memory memory; // of all that

    // These are made when they are first needed, and keep nothing that matters.
    span_index *spans;
    past_view view;           // of the question in hand
    slot_set grown, entering; // members of the span that is being brought up to date
    simulation *stage;        // in which rewound bodies move; empty between orders
    slot_set staged;          // the rewound bodies on it
    slot_set staged_joints;
    memory span_memory, stage_memory;
} world_past;

extern const handler past_handlers[OP_END];

// ---- keep.c -------------------------------------------------------------------------------------

// It must come before the world is given a history. False for want of memory.
bool past_reserve(world *w);
void past_release(world *w);

void past_set_history(world *w, uint32_t ticks, uint64_t mask);

// Notes the slots that the simulation says have changed.
void past_note_changes(world *w);

// Has `latest` take in the orders since the last tick. False for want of memory.
bool past_catch_up(world *w);

// False if it has lacked memory since the last tick.
bool past_end_tick(world *w);

// Saving is false for want of memory. Restoring comes when the rest of the world is back.
bool past_save(world *w, motion_history *out);
void past_restore(world *w, const motion_history *saved);
void past_release_saved(motion_history *saved, recycler *spares);

// ---- view.c -------------------------------------------------------------------------------------

// It must come before past_view_at. False for want of memory.
bool past_prepare_views(world *w);
void past_release_views(world_past *p);

// For a time that the history has.
past_view past_view_at(world *w, uint64_t tick, float fraction);

// Gives a body of the past the geometry that fields have reshaped, if it still has that shape.
shape past_shape(const simulation *sim, uint32_t slot, const shape *saved);

static inline bool motion_is_continuous(const body_motion *from, const body_motion *to) {
    return from->generation == to->generation && from->teleports == to->teleports;
}

// ---- replay.c -----------------------------------------------------------------------------------

// It must come before the others. False for want of memory or a thread.
bool body_replay_prepare(world *w);
void body_replay_release(world_past *p);

// Of bodies that the history has at that tick.
void body_replay_rewind(world *w, const physd_array *bodies, uint64_t tick);

void body_replay_step(world *w);

// Applies an order to a rewound character, among the bodies as they were then. The order reaches
// no further than `distance` from it.
void body_replay_apply(const request *r, void (*apply)(const request *r), uint32_t slot,
                       float distance);

bool body_replay_has(const body_replay *r, uint32_t slot, uint32_t generation);

// ---- orders.c -----------------------------------------------------------------------------------

// Refuses a question's `at` if the history lacks it, and else readies its view.
physd_status past_check_question(const request *r, double at);

// What such a question is to see in place of the present bodies.
const stand_ins *past_stand_ins(world *w, double at);
