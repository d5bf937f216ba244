// Eight bodies, each in one fluid.
//
// A body's motion y has six numbers: its velocity times the root of its mass, and its spin (see
// solver.h). An impulse then simply adds to it. The fluid's force is
//     buoyancy + speed (Q.drive - Q y) + damping_time (K.drive - K y),
// where Q is the drag for each unit of speed, and K the stiffness of the waterplane. Each substep
// takes it at the end, by implicit Euler, which is stable for any mass.
#pragma once

#include "server/dynamics/solver/solver.h"

enum { MOTIONS = 6, SYMMETRIC_ENTRIES = MOTIONS * (MOTIONS + 1) / 2 };

// Where an entry of a symmetric matrix is kept, for column <= row.
#define ENTRY(row, column) BELOW_DIAGONAL((row) + 1, column)

// It resists the body's motion relative to that of something else, which gives the drive.
typedef struct resistance {
    lanes matrix[SYMMETRIC_ENTRIES];
    lanes drive[MOTIONS];
} resistance;

typedef struct medium_bundle {
    bundle_head head;
    wide3 root_mass, inv_root_mass; // by axis; 0 along a locked one
    lanes impulse[MOTIONS];         // of this substep

    // This substep's equation: (1 + h (speed Q + damping_time K)) y = y without the fluid + push.
    lanes factors[SYMMETRIC_ENTRIES]; // L of its L D L^T, with 1 / D on the diagonal
    lanes push[MOTIONS];
    lanes speed;

    lanes buoyancy[MOTIONS];
    resistance drag, waterplane;
    lanes damping_time;
    wide3 lift, moment;   // buoyancy for each unit of volume, and the first moment of that volume
    wide3 center, flow;   // of the submerged volume, and the fluid's velocity there
    wide3 carriage;       // the sensor's velocity at the body
    lanes gyration;       // the squared radius at which turning counts as speed
    lanes least_speed;    // see MEDIUM_LINEAR_FROUDE
    lanes radius, leeway; // of the body; and how much further it may move before all this expires
    wide3x3 spin_to_world;
} medium_bundle;

typedef struct medium_kernels {
    constraint_kernels stages;
} medium_kernels;

DECLARE_KERNELS(medium_kernels);
