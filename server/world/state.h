// The inside of a world, for the files that make it up.
#pragma once

#include "proto/error.h"
#include "server/participant/participants.h"
#include "server/world/history.h"
#include "server/world/hosting.h"
#include "server/world/props.h"
#include "server/world/slack.h"

typedef struct shared_shape {
    shape shape; // once it is ready
    shape_row row;
} shared_shape;

// What the checks know of a slot. See rehearsal.h.
typedef struct body_view {
    uint32_t generation;
    uint32_t lifetime; // tells the occupants within one rehearsal apart
    uint8_t type;
    bool present, solid, character;
} body_view;

typedef struct joint_view {
    uint32_t generation;
    uint32_t bodies[2], lifetimes[2];
    joint_settings settings;
    uint8_t type;
    bool present;
} joint_view;

typedef struct rehearsal {
    bool under_way;
    bool cleared;
    bool past_first;       // some order has been rehearsed
    const moment *rewound; // if not NULL, it stands in for the world
    uint32_t lifetimes, lasting_forces;
    slot_set noted_bodies, noted_joints, noted_shapes;
    slot_set removed_bodies;       // which the world's own laws have yet to forget
    slot_set released_checkpoints; // by index
    body_view *bodies;
    joint_view *joints;
    shared_shape *shapes;
    bool has_lineup; // else the laws and fields are as they were
    law_set active;
    props props;
} rehearsal;

// The hash is a sum, so that a change to one body changes one term.
typedef struct state_hash {
    uint64_t sum;
    struct body_hash {
        uint64_t settings, whole;
    } * bodies;
    uint64_t *joints, *shapes;
} state_hash;

struct world {
    simulation sim;
    participants laws;
    void *traffic_order; // room for the largest
    world_config config;
    shared_shape *shapes;
    slot_set present_shapes;
    rehearsal rehearsal;
    state_hash hash;
    history history;
    slack slack;
    workers *no_threads; // a pool of the caller alone, for world_forget_threads
    slot_set unpublished[TABLE_COUNT];
    struct {
        memory memory; // of their set in `unpublished`
        uint32_t reserved;
        law_block_reserver *reserve_in_host; // or NULL
        void *host;
    } law_blocks;

    // For answers.
    physd_hit *hits, *unsorted_hits;
    scratch hit_room; // holds `hits`: one for each body, or each ray of the largest batch so far
    keyed *hit_order, *hit_order_spare;
    physd_moved moved;
    physd_body_id *found;
    slot_set found_slots;

    memory memory;
};

// An order on its way through the world.
typedef struct request {
    world *world;
    const order *order;
    const shape *built;
    world_answer *answer;
    physd_error *error;
} request;

// `check`, if there is one, may refuse, and changes nothing but the rehearsal. `apply` follows it,
// and cannot fail.
typedef struct handler {
    physd_status (*check)(const request *r);
    void (*apply)(const request *r);
} handler;

// Each file of handlers has a table by op, in which the others' entries are empty.
extern const handler body_handlers[OP_END], character_handlers[OP_END], joint_handlers[OP_END],
    setting_handlers[OP_END], question_handlers[OP_END], traffic_handlers[OP_END],
    law_handlers[OP_END], field_handlers[OP_END], checkpoint_handlers[OP_END];

// What a rewind to the moment would leave in the slot.
shared_shape history_shape_at(const world *w, const moment *m, uint32_t slot);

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
