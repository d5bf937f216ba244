// Watches every world that an input leads to, by whichever way, and keeps it small.
//
// A refused order or snapshot must leave the state hash as it was. A tick must raise no fault but a
// law's, and all that it publishes must be finite.
#pragma once

#include "server/world/saved_world.h"

// Renews the allowance of ticks. Once that is spent, a world refuses to tick.
void watch_begin(void);

// For an input whose worlds are made by orders alone. As each one ends, its snapshot must load in
// another world, and the two must take the same next tick.
void watch_for_snapshots(void);

world_config tiny_config(void);
world *tiny_world(void);

// Runs ticks, and reads all that they publish.
void tick_and_read(world *w, uint32_t ticks);
