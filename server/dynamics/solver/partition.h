// Partitions: the solver's units of work, and the loop that takes them through a tick.
//
// Small islands of one subdivision are packed into partitions that fit the L2 cache. One thread
// runs all substeps of such a partition in one go, in memory that it uses again for the next, with
// no barrier. An island too big for that is a partition by itself, and the threads share each of
// its colours.
//
// With a hook, all partitions take each substep together instead, so that it can see and push every
// body in between (see lockstep.h). An island that it wakes joins at that substep.
//
// An island's result depends on that island alone: not on its partition, on the lanes that it lands
// in, or on a hook that leaves it alone.
#pragma once

#include "server/base/math/vec.h"
#include "server/base/slot_set.h"

typedef struct simulation simulation;

// In bodies and contacts, each of which has the solver touch some 350 bytes.
enum {
    PARTITION_WEIGHT = 900, // fills most of a 512 KiB cache
    SHARED_WEIGHT = 3000,   // from here on, a colour is worth a barrier
    CONSTRAINT_WEIGHT_MAX = 2,
};

typedef struct partition {
    uint32_t first_member, member_count; // in `partitions.members`
    uint32_t first_edge, edge_count;     // in `partitions.edges`
    uint32_t weight;
    uint32_t lanes;      // its islands that take one
    uint8_t subdivision; // of all its islands
    bool planned;
    bool failed; // for want of memory, so it stands still for the tick
    bool shown;  // its constraints have the impulses of the last substep
} partition;

typedef struct substep_hook {
    void (*run)(void *context, uint32_t substep); // NULL for none
    void *context;
} substep_hook;

typedef struct solver_place {
    uint32_t partition, row;
} solver_place;

// What the hook has added to a body's velocities.
typedef struct velocity_kick {
    vec3 linear, angular;
} velocity_kick;

typedef struct partitions {
    partition *all;
    uint32_t count;
    uint32_t *members;        // slots, ascending within a partition
    uint32_t *edges;          // indices of the islands' edges, likewise
    uint32_t *island_weights; // by slot, for the members that have a constraint
    struct solver *solvers;   // one for each thread; with a hook, one for each partition
    uint32_t solvers_used;

    substep_hook hook;
    uint32_t substep;
    slot_set packed;      // with a hook: the bodies that are in a partition
    solver_place *places; // by slot, for those
    slot_set kicked;      // before this substep, if their partition may be subdivided
    velocity_kick *kicks; // by slot, for those
} partitions;

void partitions_create(simulation *sim, memory *m, size_t max_constraints);
void partitions_destroy(partitions *all);

// Takes the dynamic bodies of the islands through all substeps of a tick.
void partitions_solve(simulation *sim);
