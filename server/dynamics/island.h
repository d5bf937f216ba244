// Islands: bodies that are tied by contacts and joints, and so sleep and wake together.
//
// Awake islands are found afresh each tick, by union-find. That costs a few nanoseconds a contact,
// splits them the moment they part, and leaves no history for a snapshot to keep. A sleeping island
// lasts, as a ring through its bodies, and costs nothing.
#pragma once

#include "server/base/slot_set.h"

typedef struct simulation simulation;

// A pair with contacts, or a joint: all that the solver's plan needs to know of it.
typedef struct tie {
    uint32_t a, b;          // slots; `b` responds, so a joint's may be the other way round
    uint32_t item;          // the pair's index or the joint's slot
    uint32_t contact_count; // 0 for a joint
} tie;

enum { JOINT_WEIGHT = 2 }; // the solver's memory for a joint, over that for a contact or a body

// A node is an index into `awake`.
typedef struct island_node {
    uint32_t root;   // the island's lowest node
    uint32_t weight; // at a root: its island's bodies and constraints
    uint32_t group;
    bool restless;
    bool outgrew_box, left_bounds;
} island_node;

typedef struct islands {
    slot_list awake; // in this tick
    island_node *nodes;
    tie *ties; // the pairs in the roster's order, then the joints by slot
    uint32_t tie_count;
    bool has_breakable; // joints among the ties
} islands;

// Wakes a body's island, and starts its wait for sleep again.
// For a body that is not dynamic, wakes what is jointed to it.
void island_wake(simulation *sim, uint32_t slot);

// Wakes the islands that have a contact with something awake or newly placed, and finds all that
// are then awake.
void islands_find(simulation *sim);

// Puts the islands to sleep that have no restless body.
void islands_sleep(simulation *sim);
