// Eight joints of one type in the solver. A bundle's variant is that type.
#pragma once

#include "server/dynamics/solver/solver.h"
#include "server/features/joint/joint.h"

// A direction that a joint acts in: what a unit of its impulse does.
typedef struct wrench {
    wide3 linear; // to b; a gets the opposite
    arms arms;
} wrench;

typedef struct lock_lanes {
    arms arms;
    lanes bias; // the speed that undoes its error
    lanes impulse;
    lanes slack; // the speed at which it yields to a unit of impulse
    lanes inverse_pivot;
} lock_lanes;

typedef struct axis_lanes {
    wrench wrench;
    wide3 torque;
    lanes position;
    // The axis together with the reactions that keep the locks shut. Along this a door turns about
    // its hinge, not about its centre, so a motor or a spring feels the true inertia at once.
    wrench free_wrench;
    lanes reactions[JOINT_LOCKS - 1];
    lanes mobility, mass;
    wide4 bounds, spring; // as in joint_axis
    lanes impulses[4];
} axis_lanes;

// Balls come in crowds, so what they need stands together, from `anchors` to their third lock.
typedef struct joint_bundle {
    // For aiming, once a substep.
    wide4 frames[2];  // in the world, at the start of the tick
    wide3 torque;     // on b about its anchor, so far in this tick
    wide3 anchors[2]; // from the centres, at the start of the tick
    wide3 offset;     // from a's centre to b's
    wide3 force;
    lanes keep;
    wrench overdue; // what the bodies' own warm start lacks, since the joint has turned

    // For every round.
    bundle_head head;
    axis_lanes *axes; // JOINT_AXES of them, kept apart since they are large and often unused
    uint32_t lock_count;
    uint32_t axes_used;           // a bit for each with features
    uint8_t features[JOINT_AXES]; // of any lane
    wide3 inverse_masses[2];
    lock_lanes locks[JOINT_LOCKS];
    lanes coupling[BELOW_DIAGONAL(JOINT_LOCKS, 0)]; // L of the locks' L D L^T

    // What each lock acts along or about, unless that is one of the world's axes.
    wide3 directions[JOINT_LOCKS];
} joint_bundle;

typedef struct joint_kernels {
    constraint_kernels stages;
} joint_kernels;

DECLARE_KERNELS(joint_kernels);
