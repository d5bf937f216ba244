// A partition's joints while they are being planned.
#pragma once

#include "server/base/sort.h"
#include "server/features/joint/bundle.h"

// A row of the solver, as a vertex of the graph of joints.
typedef struct vertex {
    uint32_t tree, structure; // parents, in two union-finds
    uint32_t root;            // at a tree's lowest row
    uint32_t degree, joints;  // in its tree: how many are left, and their indices, xored
    uint32_t height;

    // At a structure's lowest row.
    uint32_t joint_count, loop_count, rounds;
    uint32_t forest, index; // within that
    float mass, size_squared;
    float turn_squared, slide_squared; // the greatest speeds: of a body, and between two
} vertex;

// A joint, or a root, as it is eliminated.
typedef struct planned_joint {
    uint32_t rows[2]; // of the child and the parent
    joint *joint;     // NULL for a root
    uint32_t height;
    uint16_t layout; // its type, from 1, and its locks
    uint8_t axes_used;
    uint8_t role;
    uint8_t side; // of a gear
    bool flipped; // a is the child
} planned_joint;

// The sums over some bodies that give their inertia as one, about their structure's first centre.
typedef struct composite {
    double mass, first[3];
    double second[6]; // the inertia tensor: xx, yy, zz, then xy, yz, zx
    uint32_t anchors; // ends that do not respond
    uint32_t wheels;  // on the body of this row
    double unsprung;  // their mass
} composite;

typedef struct joint_plan {
    solver *solver;
    const row_state *masses;
    vertex *vertices;
    composite *composites; // by row: it and all below it
    bool has_tuned;
    planned_joint *joints; // a tree's stand after all those below them
    keyed *wholes;         // the lowest rows of the structures, by forest
    keyed *order, *spare;  // of the joints
    uint32_t row_count, count;
    uint32_t forest_count, structure_count, bundle_count;
    forest *forests;
    structure *structures;
    joint_bundle *bundles;
    node *nodes;
} joint_plan;

// Derives the stiffness and the damping of the springs that were given a frequency.
void joints_tune(const joint_plan *p);
