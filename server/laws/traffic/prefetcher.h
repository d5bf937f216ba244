// Brings into the cache what the agents on the coming blocks' worklists will need. It changes no
// result.
//
// An agent at a junction follows a chain of a dozen indices, each a miss in a large city. The
// prefetcher follows the chains of a whole batch of blocks, one link for each block that is stepped
// before it, so that the misses overlap and nothing waits for them.
#pragma once

#include "server/laws/traffic/traffic.h"

enum { PREFETCH_BLOCKS = 8 }; // in a batch, and so the links in the longest chain

typedef struct prefetch_list {
    uint32_t count;
    uint32_t agents[PREFETCH_BLOCKS * PHYSD_AGENT_BLOCK];
} prefetch_list;

// Those that will refresh their horizons, find their arcs, be fed, or look at the lane beside.
typedef struct prefetcher {
    prefetch_list refreshing, leaving, feeding, changing;
} prefetcher;

// Takes on the blocks `first`, `first + step_ticks`... that are below `end`. That is depth 0.
void prefetcher_begin(const traffic *t, prefetcher *s, uint32_t first, uint32_t end, uint32_t step);
void prefetcher_advance(const traffic *t, prefetcher *s, uint32_t depth);
