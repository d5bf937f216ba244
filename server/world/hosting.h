// What a world's host needs to know of its memory, and to tell it of its threads.
#pragma once

#include "server/world/world.h"

// The rows of TABLE_LAW_BLOCK that the present laws may publish.
uint32_t world_law_blocks(const world *w);

// In the child of a fork, which has none of the workers. The world goes on with the caller's thread
// alone, to the same results.
void world_forget_threads(world *w);
