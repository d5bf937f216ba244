// Pairs among bodies that have too many neighbours to pair with all of them.
//
// N bodies at one spot have N^2 / 2 overlaps. So a body whose box overlaps more than a limit is
// "crowded", and two crowded bodies are a pair only if one of them picks the other. Each picks a
// few: the largest, which may be what it stands on, and the nearest. It picks again every tick. A
// body that is not crowded still pairs with everything, so a deck has a pair for each crate on it.
//
// Cutting a search short gives the same bodies on every run only in a tree that owes nothing to
// history. So the crowded get a tree of their own, which is built afresh from their state.
#pragma once

#include "server/base/slot_set.h"
#include "server/dynamics/body.h"

typedef struct crowd {
    slot_set members; // in this tick
    scratch room;
    struct crowd_node *nodes;  // a complete binary tree: node i has the children 2i and 2i + 1
    struct crowd_leaf *leaves; // by falling size, and then along a Z-order curve
    uint32_t count, width;     // of the leaves; the width is a power of two, and the first's node
} crowd;

// The most boxes that a body's box may overlap.
uint32_t crowd_limit(const body *b);

// Builds the tree of the members. False if there is no memory.
bool crowd_build(simulation *sim);

// Whether the box overlaps a member's.
bool crowd_overlaps(const crowd *c, aabb box);

// Adds the members' picks to the candidates.
void crowd_pick(simulation *sim);

// Has the members that had to leave some out pick again in the next tick, and destroys the pairs
// that they have given up.
void crowd_end_search(simulation *sim);
