// The inside of a moment, and what a world knows of its past.
#pragma once

#include "proto/id.h"
#include "server/world/kept.h"
#include "server/participant/law_state.h"
#include "server/world/moment.h"
#include "server/world/shelf.h"

typedef enum shelf_kind {
    SHELF_MATERIALS, // of material
    SHELF_SHAPES,    // of shape_state; the shape is the record's
    SHELF_BODIES,    // of kept_body
    SHELF_JOINTS,    // of kept_joint
    SHELVES,
} shelf_kind;

typedef struct checkpoint {
    uint32_t name;
    moment *moment;
} checkpoint;

// What a world must have room for.
typedef struct moment_needs {
    uint32_t slots[SHELVES];
    uint32_t pairs, extra_pairs, lasting_forces;
} moment_needs;

struct moment {
    atomic_uint references;
    moment *original; // if not NULL, all but the shelf of shapes is borrowed from that
    moment_info info;
    moment_needs needs;
    environment environment;
    shelf shelves[SHELVES];
    lasting_force *lasting_forces;
    uint32_t lasting_force_count;
    law_state laws;

    checkpoint *checkpoints; // NULL unless it was captured with them
    uint32_t checkpoint_count;
};

// Zeroed, with one reference. NULL for want of memory.
moment *moment_create(recycler *spares);
void moment_release_to(moment *m, recycler *spares);

typedef struct history {
    moment_needs room; // that this world has

    // The world as it was when last captured or restored, and the slots that have changed since.
    shelf kept[SHELVES];
    slot_set unkept[SHELVES];
    slot_set ahead; // more bodies, that world_capture_ahead has yet to keep

    const record **wanted;    // for each body that is being put back
    uint32_t *spent[SHELVES]; // as in a record
    uint32_t latest_spent;
    uint32_t generation_floor;
    recycler spares;
    bool reenacting;

    checkpoint *checkpoints;
    uint32_t checkpoint_count;
    moment *captured; // by the check of an order to keep a checkpoint
} history;

void history_reserve(world *w, memory *m);
void history_release(history *h);

// Notes the slots that the simulation says have changed.
void history_note_changes(world *w);

// Completes `unkept`, once the changes are noted.
void history_list_unkept(world *w);

// As world_finish_shape, for the checkpoints.
physd_status history_finish_shape(history *h, physd_shape_id id, const shape *built,
                                  physd_error *error);

// As world_restore, for a moment of this world's own whose laws have been prepared.
void history_go_to(world *w, const moment *m);

// The generation that a slot's next must follow, given that of its last occupant.
static inline uint32_t history_newest(const history *h, shelf_kind kind, uint32_t slot,
                                      uint32_t generation) {
    return generation_latest(generation, h->spent[kind][slot]);
}
