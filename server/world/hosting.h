// What a world's host needs to know of its memory, and to tell it of its threads.
#pragma once

#include "server/world/world.h"

// Has the host make room to publish this many rows of TABLE_LAW_BLOCK, before the laws that need
// them are added. If it returns false, they are refused.
typedef bool law_block_reserver(void *context, uint32_t count);
void world_set_law_block_reserver(world *w, law_block_reserver *reserve_in_host, void *context);

// In the child of a fork, which has none of the workers. The world goes on with the
// caller's thread alone, to the same results.
void world_forget_threads(world *w);
