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
    uint32_t joint_count, rounds;
    uint32_t forest, index; // within that
    float mass, size_squared;
    bool turns;
} vertex;

// A joint, or a root, as it is eliminated.
typedef struct planned_joint {
    uint32_t rows[2]; // of the child and the parent
    joint *joint;     // NULL for a root
    uint32_t height;
    uint8_t role;
    bool flipped; // a is the child
} planned_joint;

typedef struct joint_plan {
    solver *solver;
    const row_state *masses;
    vertex *vertices;
    planned_joint *joints; // a tree's stand after all those below them
    keyed *order, *spare;
    uint32_t row_count, count;
    uint32_t forest_count, structure_count, bundle_count;
    forest *forests;
    structure *structures;
    joint_bundle *bundles;
    node *nodes;
} joint_plan;
