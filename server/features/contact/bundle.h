// Eight contacts in the solver.
#pragma once

#include "server/dynamics/solver/solver.h"
#include "server/features/features.h"

typedef struct point_lanes {
    lanes mass, separation;
    lanes impulse, total; // of this substep, and of the tick
    lanes lever;          // from the middle, where friction acts
    arms arms;
} point_lanes;

typedef struct friction_impulses {
    lanes slide[2], twist, roll[2];
} friction_impulses;

// In the impact that is being solved.
typedef struct contact_impact {
    lanes_mask hit;
    bool pushed;
    lanes speeds[MANIFOLD_POINTS];  // at which the points hit, or 0
    lanes targets[MANIFOLD_POINTS]; // the least speeds at which they may part
    lanes tolerance, most;          // of a point's speed, and of its impulse
    lanes impulses[MANIFOLD_POINTS];
    friction_impulses friction;
    lanes shown[MANIFOLD_POINTS]; // the impulses of all impacts in this substep of the world's
} contact_impact;

// Friction acts once for the manifold, not for each point: along two tangents at its middle, and
// as a twist about the normal. This is known from Erin Catto's engines.
typedef struct contact_bundle {
    bundle_head head;
    bool rolls, conveys, heeded, bounces;
    wide3 normal, tangents[2];
    wide3 inverse_mass_b, inverse_mass_a;
    lanes mobility; // along the normal, without turning
    lanes keep;     // 1 - give
    lanes friction;
    lanes slide_mass, twist_mass;
    friction_impulses held;
    arms slide_arms[2], twist_arms;
    point_lanes points[MANIFOLD_POINTS];
    lanes couplings[BELOW_DIAGONAL(MANIFOLD_POINTS, 0)]; // the speed that one point gives another

    lanes belt_speeds[2];
    lanes rolling_arm, roll_mass;
    arms roll_arms[2];
    lanes approaches[MANIFOLD_POINTS], restitution;
    lanes pull;     // how much faster gravity and forces make them close, each substep
    lanes pressing; // the most that those give either body, along the normal
    contact_impact impact;
} contact_bundle;

typedef struct contact_kernels {
    constraint_kernels stages;
} contact_kernels;

DECLARE_KERNELS(contact_kernels);

// A bundle's variant is the number of points that its largest manifold lacks.
static inline uint32_t point_count(const contact_bundle *c) {
    return MANIFOLD_POINTS - c->head.variant;
}
