// Groups: the solver's units of work.
//
// Small islands are packed into groups that fit the L2 cache. One thread runs all substeps of such
// a group in one go, in memory that it uses again for the next, with no barrier. An island too big
// for that is a group by itself, and the threads share each of its colours.
//
// An island's result depends on that island alone, not on its group or on the lanes it lands in.
#pragma once

#include "server/base/slot_set.h"

#include <stdint.h>

typedef struct simulation simulation;

// In bodies and contacts, each of which has the solver touch some 350 bytes.
enum {
    GROUP_WEIGHT = 900,   // fills most of a 512 KiB cache
    SHARED_WEIGHT = 3000, // from here on, a colour is worth a barrier
};

// Ranges of `groups.members` and `groups.ties`.
typedef struct group {
    uint32_t first_member, member_count;
    uint32_t first_tie, tie_count;
    uint32_t weight;
} group;

// Where one thread solves.
typedef struct workbench {
    scratch plan, bundles;
    bool ran_out;
} workbench;

typedef struct groups {
    group *all;
    uint32_t count;
    uint32_t *members; // slots, ascending within a group
    uint32_t *ties;    // indices of the islands' ties, ascending within a group
    workbench *benches;
    uint32_t bench_count;
} groups;

// `max_weight` is that of all ties.
groups groups_create(memory *m, uint32_t max_bodies, size_t max_weight, uint32_t threads);
void groups_destroy(groups *all);

// Sorts the dynamic bodies of the islands into groups. `except` holds whole islands, or is NULL.
void groups_pack(simulation *sim, const slot_set *except);

// Takes the dynamic bodies of the islands through all substeps of a tick.
void groups_solve(simulation *sim);
