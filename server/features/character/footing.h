// Where a character stands, and on what.
#pragma once

#include "server/features/character/mover.h"

// The impulses that bore its weight would throw a light body that it leaves.
void footing_unload(simulation *sim, uint32_t slot);

// After a teleport, it does not know where it stands.
void footing_lose(simulation *sim, uint32_t slot);

// Puts it where a mover has ended. Unlike a teleport, this is smoothed over in drawing, and keeps
// the contacts that it can. Returns whether anything has changed for them.
bool footing_take(simulation *sim, uint32_t slot, const mover *m);

// Looks for its ground where it is.
void footing_find(simulation *sim, uint32_t slot);

// Whether it has ground that may move it, as most of a level cannot.
static inline bool footing_may_carry(const simulation *sim, const character *c) {
    return c->footing == FOOTING_GROUND &&
           (sim->bodies[c->ground].type != PHYSD_BODY_STATIC ||
            !vec3_is_zero(sim->rare_settings[c->ground].surface_velocity));
}

// How far its ground took it along in the last tick, from `center`.
vec3 footing_carried(const simulation *sim, uint32_t slot, point center);
