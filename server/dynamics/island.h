// Islands: bodies that are tied by contacts and joints, and so sleep and wake together.
//
// Awake islands are found afresh each tick, by union-find. That costs a few nanoseconds a contact,
// splits them the moment they part, and leaves no history for a snapshot to keep. A sleeping island
// lasts, as a ring through its bodies, and costs nothing.
#pragma once

#include "server/base/math/vec.h"
#include "server/base/slot_set.h"

typedef struct simulation simulation;

// The constraints that one item of a feature, such as a pair or a joint, puts between two bodies.
typedef struct island_edge {
    // Slots. If it moves neither, it is in the island of the edge before. If they are the same, it
    // ties that body to the world.
    uint32_t a, b;
    uint32_t item;
    uint16_t count, feature;
} island_edge;

// A node is an index into `awake`.
typedef struct island_node {
    uint32_t root;   // the island's lowest node
    uint32_t weight; // at a root: its island's bodies and constraints
    uint32_t partition;
    float size;          // of a dynamic body, as it matters for stacking
    uint8_t subdivision; // at a root: the steps that its island takes for each substep
    bool restless;
    bool takes_lane; // at a root: its island is solved side by side with others, as joints are
    bool outgrew_box, left_bounds;
} island_node;

// The calm_ticks of a body that has been told to sleep. Whatever wakes a body resets that.
#define SLEEP_REQUESTED UINT32_MAX

typedef struct resting_pose {
    point center;
    quat rotation;
} resting_pose;

typedef struct islands {
    slot_list awake; // in this tick
    island_node *nodes;
    island_edge *edges; // by feature, and then in the order of their slots
    uint32_t edge_count;
    float least_inner;           // of the dynamic bodies that are awake
    slot_set sleep_requests;     // for the coming tick
    resting_pose *resting_poses; // of those, by slot
} islands;

// Wakes a body's island, and starts its wait for sleep again.
// For a body that is not dynamic, wakes what is jointed to it.
void island_wake(simulation *sim, uint32_t slot);

// Only wakes the island of a body that can sleep.
void island_wake_ring(simulation *sim, uint32_t slot);

// Wakes the islands that have a contact with something awake or newly placed, and finds all that
// are then awake.
void islands_find(simulation *sim);

// Puts the islands to sleep that have no restless body.
void islands_sleep(simulation *sim);

// Stops a body, and has it fall asleep in the next tick if all of its island are to. Until then it
// is awake, so that it gets the pairs and the contacts by which others will wake it.
void island_request_sleep(simulation *sim, uint32_t slot);

// Before the islands are found, and after they are solved: takes the bodies whose requests are
// granted back to where they were.
void sleep_requests_begin(simulation *sim);
void sleep_requests_end(simulation *sim);
