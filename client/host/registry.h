// Who is in each of a host's slots. Every order is entered here before the engine hears of it, and
// entries can be taken back, so a whole group can be tried before any of it applies.
#pragma once

#include "client/space.h"
#include "proto/messages.h"

typedef struct slot_entry {
    uint32_t generation;
    uint8_t type;  // of the body, shape or joint
    uint8_t shape; // physd_shape_type, of a body
    bool present;
    bool character;
    physd_body_id ends[2]; // of a joint, which is gone if either of them is
} slot_entry;

typedef struct registry {
    slot_entry *slots[SLOT_KIND_COUNT];
    uint32_t capacities[SLOT_KIND_COUNT];
    uint32_t used[SLOT_KIND_COUNT]; // no later slot ever had an entry
    buffer undo;
} registry;

// Refuses an order that does not fit the slots. A failure may leave entries to take back.
physd_status registry_enter(registry *l, const order *o, physd_error *error);

// Both concern the entries since the last call of either.
void registry_undo(registry *l);
void registry_commit(registry *l);

bool registry_has(const registry *l, slot_kind kind, any_id id);
