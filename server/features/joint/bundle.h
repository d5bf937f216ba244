// Joints in the solver.
//
// Bodies that are jointed form a structure. A spanning tree of it is solved directly, in linear
// time: each body, from the leaves up, is eliminated together with the joint to its parent, which
// inherits its inertia as the joint lets that through (Featherstone, 1983; Baraff, 1996). The
// joints that close loops are iterated around that, by conjugate gradients. Limits, motors and
// springs are rows of the same system, each linearised in the state that it is guessed to be in.
//
// Newton's method repeats a solve whose guesses prove wrong.
//
// Any eight joints of one type and one height in their trees share a bundle, whatever structures
// they belong to. A bundle that is not full repeats its lanes.
#pragma once

#include "server/dynamics/solver/solver.h"
#include "server/features/joint/joint.h"

// A linear part and then an angular one, which is in the body's spin (see solver.h).
typedef struct spatial {
    lanes at[6];
} spatial;

// What the joints below a body pass to it, in groups of four floats.
typedef struct node {
    _Alignas(32) float inertia[24]; // a lower triangle, and in the last three its spin's damping
    _Alignas(32) float steady_damping[4];
    velocity_row impulse; // that is yet to be applied
    velocity_row change;  // of its velocity, by the last solve
} node;

typedef struct structure {
    float linear_pivot, angular_pivot; // the least
    float calm_speed;                  // rad/s, or sizes a second
    float inverse_size;                // 1/m, but at least 1
    float loop_correction;             // the part of their errors that a substep undoes
    uint32_t solves;                   // the most of a substep, by Newton's method
    uint32_t iterations;               // the most, for its loops
    float saved, spent, debt;          // energy, by its corrections
    float residual, next_residual, curvature, step; // of conjugate gradients
    bool calm;                                      // it has barely moved in this tick
    bool due;                                       // for the solve in hand
    bool is_mesh;
    bool iterating, searched; // its loops: are being, and have been
    bool active;              // as its lanes are
} structure;

enum { CHILD, PARENT };

// by_speed * speed + by_impulse * impulse = value, at the end of the substep.
typedef struct equation {
    lanes by_speed, by_impulse, value;
    lanes corrects; // 1 if its value is the speed that undoes an error, else 0
} equation;

// The motions of a child and its parent, as far as a row sees them.
typedef struct motion {
    wide3 relative, spins[2];
} motion;

// One direction in which a joint acts.
typedef struct constraint_row {
    // As it is aimed. First its Jacobian: what a unit of its impulse does to the child, and the
    // spin that it gives the parent, which gets -linear.
    _Alignas(CACHE_LINE) wide3 torque; // about the anchor
    lanes position;
    lanes incoming; // its speed before the substep
    wide3 linear, arms[2];

    lanes impulse, step;
    lanes total;      // of the impulses since it was aimed
    lanes correction; // the speed at which it undid its error
    equation equation;
    lanes scale, gain; // 1 / (by_speed * pivot + by_impulse), and that times by_speed
    union {
        struct { // in a tree: the factors
            spatial child, parent;
            lanes couplings[JOINT_AXES - 1];
        };
        struct { // in a loop: conjugate gradients
            lanes compliance, residual, direction, response;
        };
    };
} constraint_row;

// For a row that is no lock.
typedef struct axis_lanes {
    wide4 bounds, spring; // as in joint_axis
    lanes mobility, compliance, speed;
} axis_lanes;

// A gear takes two lanes side by side, one for each of its joints, which share an impulse.
typedef struct gear_lanes {
    wide3 axis; // of the joint's coordinate, in a's frame
    lanes_mask turns, is_distance;
    lanes factor;     // -ratio for joint a, and 1 for b
    lanes coordinate; // when it was last aimed
    lanes error;
} gear_lanes;

// A root is a body that is eliminated with no joint.
typedef enum joint_role { ROLE_BRANCH, ROLE_ROOT, ROLE_LOOP } joint_role;

typedef struct joint_bundle {
    struct forest *forest;
    uint32_t rows[2][LANES]; // of the child and the parent
    uint32_t structures[LANES];
    uint8_t lane_count, role, type, locks, axes_used;
    uint8_t row_count, lock_count; // the locks come first
    uint8_t solved_count;          // of rows; the limits of the rest are far off
    uint8_t axis_of[JOINT_AXES];   // each row's
    uint8_t sides;                 // a bit for each lane that is the side of a gear's joint b
    bool damped;                   // its child is, in some lane
    places items;
    places sinks[2];   // the nodes that it adds to; a spare one for a lane that repeats or is idle
    lanes_mask active; // the lanes whose structures are being solved
    lanes sign;        // 1 where b is the child, else -1

    // The child: its whole inertia as L D L^T, and its response to the impulses from below.
    lanes factors[BELOW_DIAGONAL(6, 0)];
    spatial inverse_pivots, free_change;
    spatial given; // the change of its velocity that joints have made in this substep
    wide3 damping, steady_damping, damping_impulse;
    wide3 mass;
    wide3x3 inertia;    // its own, in its spin: the identity until it turns
    lanes_mask tumbles; // it can turn freely, and its moments differ

    // The joint, at the start of the tick. The first three are by a and b, in world axes.
    wide4 frames[2];
    wide3 anchors[2]; // from the centres
    wide3 offset;     // from a's centre to b's
    motion first_motion;
    wide3 inverse_masses[2];
    wide3x3 spin_to_world[2];
    lanes mobilities[2];                                         // the greatest inverse moment
    lanes linear_pivot, angular_pivot, inverse_size, calm_speed; // of its structure
    lanes correction_rate; // the part of its errors that a substep undoes

    // The joint, now.
    wide3 levers[2];    // from the centres to where the force acts
    lanes held_impulse; // its size
    wide3 tension;      // the linear impulse that the damping was made for
    lanes stiffness;    // the square of the geometric stiffness that this gives, at most
    wide3 curvature;    // the speed at which its pivot opens
    lanes taken_back;   // the part of its corrections that relaxing undoes
    lanes steady_impulse, least_impulse; // as in `joint`: of the last tick, and of this so far
    wide3 force, torque;                 // on the child, so far in this tick

    constraint_row row[JOINT_AXES];
    axis_lanes axes[JOINT_AXES]; // by row
    union {
        wide4 target_rotation; // of a ball
        gear_lanes gear;
    };
} joint_bundle;

// Structures that one thread solves together: the bundles of their trees, from the leaves up, and
// then those of their loops.
typedef struct forest {
    joint_bundle *trees, *loops, *end;
    structure *structures;
    uint32_t structure_count;
    uint32_t leaked;    // in how many substeps
    uint32_t iteration; // of Newton's method
    bool aimed;         // those that are due have been, and wait to be factored
    bool calm;          // they began the tick so
    uint32_t rounds;    // of their contacts; 0 if they have none
    node *nodes;        // by row
    node spare;
} forest;

bool joints_plan(solver *s, const constraint *all, uint32_t count, const row_state *rows);

typedef struct joint_kernels {
    constraint_kernels stages;
} joint_kernels;

DECLARE_KERNELS(joint_kernels);
