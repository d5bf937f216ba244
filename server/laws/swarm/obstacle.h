// A body, as many small things strike it within one substep.
//
// Each blow changes a copy of the body's velocity, which the next one meets. Without that, a dozen
// blows on a light body would each stop the same motion, and together reverse it tenfold.
#pragma once

#include "server/laws/swarm/swarm.h"

typedef struct obstacle {
    physd_substep *step;
    uint32_t slot;
    double3 min, max, center;
    double3 velocity, spin;
    double3 inverse_mass, inverse_inertia[3];
    double3 impulse, angular_impulse; // taken so far
    double spare_speed, spare_spin;   // the changes that it may still take
    bool struck;
} obstacle;

typedef struct obstacle_touch {
    double3 normal; // out of the body
    double3 lever;  // from the centre of mass to the point, crossed with the normal
    double overlap;
    double speed;    // of the surface, along the normal
    double mobility; // the speed that a unit impulse takes from it
} obstacle_touch;

// The bodies on those layers that come within `margin` of the box around the points.
physd_indices obstacles_near(physd_substep *step, const double3 *points, uint32_t count,
                             double3 margin, uint64_t mask);

// False if there is no such body.
bool obstacle_begin(obstacle *o, physd_substep *step, uint32_t slot);

// Whether a ball overlaps the body.
bool obstacle_touches(const obstacle *o, double3 center, double radius, obstacle_touch *out);

// Gives the body an impulse against the normal, and returns it. It is less than was asked if that
// much would come near the world's caps on speed, which would be a fault.
double obstacle_strike(obstacle *o, const obstacle_touch *touch, double impulse);

// Hands all the blows to the world, as a force and a torque.
void obstacle_end(const obstacle *o);
