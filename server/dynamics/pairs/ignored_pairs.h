// The pairs of bodies that have been told not to collide.
//
// Each has an index, under which it is saved. No outcome depends on that index.
#pragma once

#include "server/base/slot_set.h"
#include "server/dynamics/edge.h"

typedef struct simulation simulation;

typedef struct ignored_pair {
    uint32_t a, b; // slots, the lower first; both 0 at an index that is free
} ignored_pair;

typedef struct ignored_pairs {
    ignored_pair *all;
    edge *edges;
    uint32_t *lists; // by body
    uint32_t count, used;
    slot_set free;    // indices below `used`
    slot_set changed; // indices, for whoever saves them
    uint64_t hash;    // a sum over the pairs
} ignored_pairs;

ignored_pairs ignored_pairs_create(memory *m, uint32_t capacity, uint32_t max_bodies);

bool ignored_pairs_has(const ignored_pairs *t, uint32_t a, uint32_t b);

// NULL frees the index. It wakes nothing.
void ignored_pairs_put(ignored_pairs *t, uint32_t index, const ignored_pair *next);

// For a body that is being removed.
void ignored_pairs_forget(ignored_pairs *t, uint32_t slot);

// The caller has seen to it that there is room.
void bodies_set_ignored(simulation *sim, uint32_t a, uint32_t b, bool ignored);
