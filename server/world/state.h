// The inside of a world, for the files that make it up.
#pragma once

#include "server/dynamics/trim.h"
#include "server/orders/slots.h"
#include "server/participant/participants.h"
#include "server/world/history/history.h"
#include "server/world/orders/prebuilt.h"
#include "server/world/past/past.h"
#include "server/world/world.h"

typedef struct shared_shape {
    shape shape; // once it is ready
    shape_row row;
} shared_shape;

typedef struct shape_view {
    slot_view slot;
    bool ready;
    shape shape;
} shape_view;

// A body's, as they were given.
typedef struct shape_and_scale {
    shape shape;
    vec3 scale;
} shape_and_scale;

// What a dry run has done besides filling and emptying slots.
typedef struct staged_changes {
    const saved_world *rewound; // or NULL
    uint32_t lasting_forces, ignored_pairs;
    slot_set removed_bodies;       // which the world's own laws have yet to forget
    slot_set released_checkpoints; // by index
    bool has_laws;                 // else the laws and fields are as they were
    law_set laws;
    prebuilt prebuilt;
    shape_and_scale *body_shapes; // by slot, of those whose view is `reshaped`
    shape linked;                 // for the order in hand, if that needs it; also outside a dry run
} staged_changes;

// The hash is a sum, so that a change to one body changes one term.
typedef struct state_hash {
    uint64_t sum;
    struct body_hash {
        uint64_t settings, whole;
    } * bodies;
    uint64_t *joints, *vehicles, *shapes;
} state_hash;

struct world {
    simulation sim;
    participants laws;
    void *traffic_order; // room for the largest
    world_config config;
    shared_shape *shapes;
    slot_set present_shapes;
    handler handlers[OP_END];
    dry_run dry_run;
    staged_changes staged;
    state_hash hash;
    history history;
    world_past past;
    trimmer trimmer;
    workers *no_threads; // a pool of the caller alone, for world_forget_threads
    slot_set unpublished[TABLE_COUNT];
    struct {
        memory memory; // of their set in `unpublished`
        uint32_t reserved;
        law_block_reserver *reserve_in_caller; // or NULL
        void *caller;
    } law_blocks;

    // For answers.
    physd_hit *hits, *unsorted_hits;
    scratch hit_room; // holds `hits`: one for each body, or each ray of the largest batch so far
    keyed *hit_order, *hit_order_spare;
    physd_body_id *found;
    slot_set found_slots;

    memory memory;
};

extern const handler body_handlers[OP_END], shape_handlers[OP_END], setting_handlers[OP_END],
    question_handlers[OP_END], traffic_handlers[OP_END], law_handlers[OP_END],
    field_handlers[OP_END], checkpoint_handlers[OP_END];
extern const slot_type shape_slots, material_slots;

bool world_reserve_hits(world *w, uint32_t count);

// For answers that list so many bodies. On failure the world keeps the room that it had.
bool world_reserve_answers(world *w, memory *m, uint32_t bodies);

void world_release_shape(world *w, uint32_t slot);

// The shape that the order brings or names. The caller takes no reference.
physd_status find_shape(const request *r, shape *out);

// What a rewind to the saved world would leave in the slot.
shared_shape history_shape_at(const world *w, const saved_world *m, uint32_t slot);

// Raises the event that a shared shape is ready.
void world_announce_shape(world *w, uint32_t slot);

// After anything that may have changed a field, or placed a collider that names one.
static inline void world_reshape(world *w, reshaping how) {
    if (w->sim.reshapable.count > 0)
        colliders_reshape(&w->laws.colliders, &w->sim, &w->laws.active.fields, how);
}

// Brings the hash up to date with what has changed, and passes those rows on to be published.
void world_digest_changes(world *w);
uint64_t world_hash(world *w);
