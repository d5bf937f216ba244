// What decides the id of a slot's next occupant.
#pragma once

#include "proto/id.h"
#include "server/state/record_tree.h"

typedef struct slot_ids {
    uint32_t capacities[SAVED_KINDS];
    uint32_t *spent[SAVED_KINDS]; // by slot: the newest generation that a rewind has taken away
    uint32_t latest_spent;
    uint32_t floor; // every new generation follows it
} slot_ids;

// The generation that a slot's next must follow, given that of its last occupant.
static inline uint32_t slot_newest(const slot_ids *ids, saved_kind kind, uint32_t slot,
                                   uint32_t last) {
    return generation_latest(last, ids->spent[kind][slot]);
}

// The generation of an add: its own, unless it has left that to the world.
static inline uint32_t slot_next_generation(const slot_ids *ids, saved_kind kind, any_id asked,
                                            uint32_t last) {
    if (asked.generation != PHYSD_ANY_GENERATION)
        return asked.generation;
    const uint32_t newest = slot_newest(ids, kind, asked.slot, last);
    return generation_after(generation_latest(newest, ids->floor), ID_TAG_WORLD);
}
