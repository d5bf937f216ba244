// A character's mass: what bodies do to it in a tick, and it to them.
//
// One that has pairs yields to its contacts, as a mass that cannot turn and that starts the tick
// with its ground's velocity. Its weight and its friction go through its contact with that ground,
// so a plank or a truck bears them like any load. Of the motion that the solver proposes, it takes
// only what other bodies caused. So standing and being carried stay exact.
#pragma once

#include "server/features/character/character.h"

// Before the search for pairs: decides whether it is braced.
void character_brace(simulation *sim, uint32_t slot);

// After it: gives it a mass and a weight for this tick, if it has pairs.
void character_yield(simulation *sim, uint32_t slot);

// Of a pair with a character, as the narrow phase has just made them. Safe on any thread.
void character_adapt_contacts(const simulation *sim, pair *p, contact *all, uint32_t count);

// After the solver: notes what bodies did to it. Returns whether any pressed on it. If they moved
// it over its ground, gives how far.
bool character_take_shove(simulation *sim, uint32_t slot, vec3 *slip);

// Between ticks. It has no momentum of its own, so this only adds to what its next move reports.
void character_take_impulse(simulation *sim, uint32_t slot, vec3 impulse);

// How far a body took a point along in the last tick.
vec3 carried_by(const body *carrier, point from);
