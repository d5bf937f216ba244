// The inside of a saved world, and what a world knows of its past.
#pragma once

#include "server/features/character/state.h"
#include "server/features/joint/state.h"
#include "server/features/vehicle/state.h"
#include "server/orders/slot_ids.h"
#include "server/participant/law_state.h"
#include "server/world/past/motion_history.h"
#include "server/world/saved_world.h"

typedef struct checkpoint {
    uint32_t name;
    saved_world *saved;
} checkpoint;

// What a world must have room for.
typedef struct world_needs {
    uint32_t slots[SAVED_KINDS];
    uint32_t pairs, extra_pairs, lasting_forces;
} world_needs;

struct saved_world {
    atomic_uint references;
    saved_world *original; // if not NULL, all but the tree of shapes is borrowed from that
    saved_world_info info;
    world_needs needs;
    environment environment;
    record_tree records[SAVED_KINDS];
    lasting_force *lasting_forces;
    uint32_t lasting_force_count, ignored_count;
    law_state laws;
    motion_history past;

    checkpoint *checkpoints; // NULL unless it was captured with them
    uint32_t checkpoint_count;
};

// Zeroed, with one reference. NULL for want of memory.
saved_world *saved_world_create(recycler *spares);
void saved_world_release_to(saved_world *m, recycler *spares);

typedef struct history {
    world_needs room; // that this world has

    // The world as it was when last captured or restored, and the slots that have changed since.
    record_tree saved[SAVED_KINDS];
    slot_set dirty[SAVED_KINDS];
    slot_set ahead; // more bodies, that world_capture_ahead has yet to save

    const record **wanted; // for each body that is being restored
    slot_ids ids;
    recycler spares;
    bool reenacting; // see world_reenact

    checkpoint *checkpoints;
    uint32_t checkpoint_count;
    saved_world *captured; // by the check of an order to keep a checkpoint
} history;

void history_reserve(world *w, memory *m);
void history_release(history *h);

// Notes the slots that the simulation says have changed.
void history_note_changes(world *w);

// Of one slot. With no cursor, a body has no pairs. NULL for want of memory.
record *history_record(world *w, pair_cursor *bodies, saved_kind kind, uint32_t slot);

// Completes `dirty`, once the changes are noted.
void history_list_dirty(world *w);

// As world_finish_shape, for the checkpoints.
physd_status history_finish_shape(history *h, physd_shape_id id, const shape *built,
                                  physd_error *error);

// As world_restore, for a saved world of this world's own whose laws have been prepared.
void history_go_to(world *w, const saved_world *m);
