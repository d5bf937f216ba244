// The pairs that a tick's search has found, in no order, and perhaps more than once.
#pragma once

#include "server/base/memory.h"
#include "server/base/sort.h"

typedef struct candidates {
    scratch room;
    keyed *all; // pair keys; as many again follow, for sorting
    uint32_t capacity;
    _Atomic uint64_t count; // may pass the capacity
} candidates;

// Empties the list. False if there is no memory for this many.
bool candidates_reset(candidates *c, uint64_t capacity);

// Threads may share this.
void candidates_add(candidates *c, uint32_t a, uint32_t b);

// Puts them in the active list's order, each once.
void candidates_sort(candidates *c);
