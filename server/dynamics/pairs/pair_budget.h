// Which pairs are to exist, when there is no room for all.
//
// Pairs with the level come first, and those of sensors last. The others go by the number of pairs
// that the less busy of their bodies wants, so a heap loses its pairs before a stack of crates
// does. A body that cannot have all its pairs with the level stands still, rather than fall
// through.
#pragma once

#include "server/base/slot_set.h"

typedef struct simulation simulation;

// The pairs that a body wants: with the level, and with all but the sensors that it visits.
typedef struct pair_degree {
    uint32_t level, all;
} pair_degree;

// Destroys pairs and drops candidates until all fit. Their bodies try again in the next tick.
void pair_budget_enforce(simulation *sim);

// For want of memory: drops all candidates, and holds these bodies still until the next tick.
void pair_budget_defer(simulation *sim, slot_list slots);
