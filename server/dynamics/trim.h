// Gives back the memory that a busy spell needed, once the world has long been calm.
//
// A level that is dropped in has all its bodies awake for a moment. Without this, the room for that
// moment's work would be a quarter of what they take ever after.
#pragma once

#include "server/dynamics/simulation.h"

typedef struct trimmer {
    uint32_t peak;       // of the awake bodies and their pairs, since memory was last given back
    uint32_t calm_ticks; // in a row, with far fewer
    uint32_t step;       // of giving back; there is one a tick, so that no tick takes long
} trimmer;

// Before each tick. The work arrays of `more` are trimmed too.
void trim_when_calm(trimmer *t, simulation *sim, memory *more);
