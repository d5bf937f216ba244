// The solver's memory: a row for each body, and bundles of eight bodies, contacts or joints.
//
// A bundle that is not full repeats its first lane. The copies compute and write just what that
// lane does, so no kernel needs a mask. What most bundles need comes first in them; the rest is
// never touched, and so never cached.
#pragma once

#include "server/base/math/wide.h"
#include "server/dynamics/joint.h"
#include "server/dynamics/pair.h"

// ---- Rows, in groups of four floats -------------------------------------------------------------

typedef struct velocity_row {
    _Alignas(32) float linear[4];
    float spin[4];
} velocity_row;

// Each column of S, with the inverse mass along one axis beside it.
typedef struct response_row {
    _Alignas(16) float columns[3][4];
} response_row;

// Since the start of the tick.
typedef struct shift_row {
    _Alignas(32) float rotation[4];
    float translation[4];
} shift_row;

// ---- Bodies -------------------------------------------------------------------------------------

typedef struct velocity {
    wide3 linear, spin;
} velocity;

typedef struct response {
    wide3 inverse_mass;
    wide3x3 spin_to_world; // S
} response;

typedef struct body_bundle {
    wide3x3 spin_to_world;
    velocity gain;                   // in a substep, from gravity and forces
    lanes linear_keep, angular_keep; // what damping leaves in a substep
    lanes max_speed, max_angular_speed;
    velocity unconstrained; // what this substep's would be without constraints
    wide4 rotation;         // since the start of the tick
    wide3 translation;
    lanes turned;
    wide3 first_spin;
    lanes_mask gyroscopic;
    wide4 principal_axes; // in the world, at the start of the tick
    wide3 moments;
    wide3 imbalance; // for each moment, the difference of the other two over it
} body_bundle;

// ---- Constraints --------------------------------------------------------------------------------

// Where an entry of a triangular matrix is kept, row by row.
#define BELOW_DIAGONAL(row, column) ((row) * ((row)-1) / 2 + (column))

// What the plan says of a bundle.
typedef struct bundle_head {
    uint32_t rows[2][LANES]; // of a and b
    lanes firmness;          // how many times stiffer than usual
    lanes overshoot;         // of each round but the last
    places items;            // the contacts or joints
    uint32_t kind;           // a joint type, or the most points of any contact
    bool one_body;           // a is static, and has no row
} bundle_head;

// For each body, the spin that a unit of impulse gives it.
typedef struct arms {
    wide3 b, a;
} arms;

typedef struct point_lanes {
    lanes mass, separation;
    lanes impulse, total; // of this substep, and of the tick
    lanes lever;          // from the middle, where friction acts
    arms arms;
} point_lanes;

// Friction acts once for the manifold, not for each point: along two tangents at its middle, and
// as a twist about the normal. This is known from Erin Catto's engines.
typedef struct contact_bundle {
    bundle_head head;
    bool rolls, conveys, heeded;
    wide3 normal, tangents[2];
    wide3 inverse_mass_b, inverse_mass_a;
    lanes mobility; // along the normal, without turning
    lanes keep;     // 1 - give
    lanes friction;
    lanes slide_mass, slide_impulses[2];
    lanes twist_mass, twist_impulse;
    arms slide_arms[2], twist_arms;
    point_lanes points[MANIFOLD_POINTS];
    lanes couplings[BELOW_DIAGONAL(MANIFOLD_POINTS, 0)]; // the speed that one point gives another

    lanes belt_speeds[2];
    lanes rolling_arm, roll_mass, roll_impulses[2];
    arms roll_arms[2];
    lanes approaches[MANIFOLD_POINTS], restitution;
} contact_bundle;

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
