// What a substep hook sees and does: any body, as it is at the head of the substep.
#pragma once

#include "server/base/math/vec.h"

typedef struct simulation simulation;
typedef struct solver solver;

typedef struct placement {
    point center;
    quat rotation;
} placement;

placement lockstep_placement(const simulation *sim, uint32_t slot);
vec3 lockstep_velocity(const simulation *sim, uint32_t slot);
vec3 lockstep_angular_velocity(const simulation *sim, uint32_t slot);

// Brings the `impulses` and `slide_impulse` of a body's contacts up to the last substep.
void lockstep_show_impulses(simulation *sim, uint32_t slot);

// Of a body that responds and has been woken. The angular velocity may come out a few bits off.
void lockstep_set_velocity(simulation *sim, uint32_t slot, vec3 linear);
void lockstep_set_angular_velocity(simulation *sim, uint32_t slot, vec3 angular);

// Adds a part of what the hook last did to the velocities of a solver's bodies. A subdivided one
// spreads that over its own substeps, or a steady force would be a train of blows.
void lockstep_add_kicks(const solver *s, float part);
