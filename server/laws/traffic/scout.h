// Brings into the cache what the agents on the coming blocks' agendas will need. It changes no
// result.
//
// An agent at a junction follows a chain of a dozen indices, each a miss in a large city. The scout
// follows the chains of a whole batch of blocks, one link for each block that is stepped before it,
// so that the misses overlap and nothing waits for them.
#pragma once

#include "server/laws/traffic/traffic.h"

enum { SCOUT_BLOCKS = 8 }; // in a batch, and so the links in the longest chain

typedef struct party {
    uint32_t count;
    uint32_t agents[SCOUT_BLOCKS * PHYSD_AGENT_BLOCK];
} party;

// Those that will draw their outlooks, find their arcs, be fed, or look at the lane beside.
typedef struct scout {
    party redrawing, leaving, feeding, changing;
} scout;

// Takes on the blocks `first`, `first + step_ticks`... that are below `end`. That is depth 0.
void scout_begin(const traffic *t, scout *s, uint32_t first, uint32_t end, uint32_t step);
void scout_go_on(const traffic *t, scout *s, uint32_t depth);
