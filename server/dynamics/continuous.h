// Sweeps: the net under speculative contacts, which are laid before the solver has had its say.
// A body that the solver sent into something unforeseen is put back to where it met it, with its
// velocity, and the next tick's contact does the rest.
#pragma once

#include "server/dynamics/body.h"

// Where a fast body is stopped.
typedef struct sweep_stop {
    float time;
    vec3 carried; // the rest of the tick's motion of what it hit
    uint32_t obstacle;
} sweep_stop;

// Takes the held bodies back to where they began the tick, and stops them.
void continuous_hold(simulation *sim);

// The `fast` bodies, against those that move.
void continuous_sweep_fast(simulation *sim);

// One body against the static ones. It changes only that body, so threads can share the work.
void continuous_sweep_static(const simulation *sim, uint32_t slot);

// Whether two bodies that are apart went through each other in the last tick.
bool continuous_crossed(const body *a, const body *b);
