// What a game does to move bodies: impulses, forces and kinematic moves.
#pragma once

#include "server/base/math/vec.h"
#include "server/base/slot_set.h"

typedef struct simulation simulation;

// About the centre of mass, in world axes. In groups of four floats, for the solver.
typedef struct load {
    _Alignas(16) vec3 force;
    _Alignas(16) vec3 torque;
} load;

// What is added to the world's gravity for one body, in this tick. A group of four floats too.
typedef struct gravity_shift {
    _Alignas(16) vec3 by;
} gravity_shift;

// A force that has more ticks to go.
typedef struct lasting_force {
    uint32_t slot, ticks_left;
    vec3 force, torque;
} lasting_force;

// Dropping a body's lasting forces only notes that, and one pass then takes out all that were.
typedef struct dropped_forces {
    slot_set slots;
    uint32_t *below;   // by slot: its forces before this index are dropped
    uint32_t *tallies; // by slot: how many of the first `tallied` are its own, and not dropped
    uint32_t tallied, count;
} dropped_forces;

typedef struct kinematic_target {
    point position;
    quat rotation;
    uint64_t ticks_left;
} kinematic_target;

typedef struct drives {
    load *loads; // by slot, for the bodies in `loaded`
    slot_set loaded;
    gravity_shift *gravity_shifts; // by slot; zero but for the bodies in `gravity_shifted`
    slot_set gravity_shifted;
    lasting_force *lasting_forces; // max_bodies may act, and as many again be dropped
    uint32_t lasting_force_count;
    dropped_forces dropped_forces;
    kinematic_target *targets; // by slot, for BODY_STEERED
    slot_set kinematic;        // the awake ones
} drives;

// Only a dynamic body feels these. The turning parts are about its centre of mass.
void drive_impulse(simulation *sim, uint32_t slot, vec3 linear, vec3 angular);
void drive_force(simulation *sim, uint32_t slot, vec3 force, vec3 torque, uint32_t ticks);

// The speed that a unit of impulse along `direction`, at `lever` from its centre, gives that point.
float drive_mobility(const simulation *sim, uint32_t slot, vec3 lever, vec3 direction);

void drive_to(simulation *sim, uint32_t slot, kinematic_target target);

// Drops a body's forces and its target.
void drive_cancel(simulation *sim, uint32_t slot);

// Gives a body this load and this target for the coming tick, or none, as far as it can have them.
void drive_replace(simulation *sim, uint32_t slot, const load *push,
                   const kinematic_target *target);

// Spends a tick of the lasting forces on some bodies, on their copies in another simulation.
void drive_spend_lasting_forces(simulation *sim, const slot_set *bodies, simulation *copies);

// The lasting forces that are not dropped.
uint32_t drive_acting_count(const simulation *sim);

// Takes the dropped forces out of the lasting ones. It must come before they are read or replaced.
void drive_forget_dropped(simulation *sim);

// A body's velocity once the forces given so far have acted for a tick.
vec3 drive_expected_velocity(const simulation *sim, uint32_t slot);

// Before the tick: sums the forces.
void drive_begin_tick(simulation *sim);

// After the solver: moves the kinematic bodies, and clears the forces.
void drive_end_tick(simulation *sim);
