// Media: water, wind and other gravity, in the shapes of sensors.
//
// A medium is one of its sensor's settings, and the feature keeps nothing from tick to tick. A
// fluid is a soft constraint on each body in it, so it is solved in that body's island, together
// with the contacts and joints that load the body.
#pragma once

#include "server/dynamics/simulation.h"

#define NO_MEDIUM UINT32_MAX

static inline const medium *medium_of(const simulation *sim, uint32_t slot) {
    return &sim->rare_settings[slot].medium;
}

// Where media overlap, the densest prevails, then the smallest, then that of the lowest slot.
bool medium_prevails(const simulation *sim, uint32_t slot, uint32_t over);

// Goes over the media that a body is paired with, in that order. Starts and ends with NO_MEDIUM.
uint32_t medium_next(const simulation *sim, uint32_t visitor, uint32_t after);

// At a body's centre, as that is now.
vec3 medium_gravity_at(const simulation *sim, uint32_t visitor);
