// Pairs among bodies with many neighbours, and how they are thinned out in a heap.
//
// A body whose box overlaps many others is "crowded". That changes only where its pairs are found:
// in a tree of the crowded, which is built afresh from their state. It owes nothing to history, so
// a search that is cut short gives the same bodies on every run.
//
// N bodies at one spot have N^2 / 2 overlaps. So a crowded body is "heaped" if it lies deep within
// several of its own kind, or flies apart from them in a blast. These pairs exist only while they
// are picked, anew in each tick, from the largest and the nearest:
// - two heaped dynamic bodies;
// - a dynamic body and a heaped one that is not dynamic;
// - a heaped sensor and its visitor.
#pragma once

#include "server/base/slot_set.h"
#include "server/dynamics/body.h"

typedef struct crowd {
    slot_set members, heaped; // in this tick
    uint32_t partner_limit;   // in a shortage, a body with more is heaped too; else UINT32_MAX
    scratch room;
    struct crowd_node *nodes;  // a complete binary tree: node i has the children 2i and 2i + 1
    struct crowd_leaf *leaves; // by falling size, and then along a Z-order curve
    uint32_t count, width;     // of the leaves; the width is a power of two, and the first's node
} crowd;

// Builds the tree of the members. False if there is no memory.
bool crowd_build(simulation *sim);

// Whether the box overlaps a member's, or that of one that is dynamic or a character.
bool crowd_overlaps(const crowd *c, aabb box, bool only_movable);

// Adds the pairs among the members to the candidates. Gives up once those are more than `most`.
void crowd_find_pairs(simulation *sim, uint64_t most);

// Has the members that had to leave some out pick again in the next tick, and destroys the pairs
// that they have given up.
void crowd_end_search(simulation *sim);
