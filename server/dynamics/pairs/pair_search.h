// Finds the boxes that have come to overlap.
#pragma once

#include "server/dynamics/pairs/candidates.h"
#include "server/dynamics/pairs/crowd.h"
#include "server/dynamics/pairs/pair_budget.h"

typedef struct pair_search {
    candidates candidates;
    crowd crowd;
    uint32_t *crowded;    // slots, as the threads come upon them
    slot_set bystanders;  // they overlap the crowd
    scratch claims;       // on the room for pairs, when that runs out
    pair_degree *degrees; // by slot
    slot_set held;        // they lack a pair with the level, so they stand still
} pair_search;

// Brings the active list up to date.
void pair_search_run(simulation *sim);
