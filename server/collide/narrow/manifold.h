// Where two shapes touch, or are about to.
#pragma once

#include "server/collide/shapes/shape.h"

enum {
    MANIFOLD_POINTS = 4,
    MANIFOLDS_PER_PAIR = 8, // two convex shapes have at most one
};

typedef struct manifold_point {
    vec3 position;    // on the surface of b
    float separation; // along the normal; below 0 where the shapes overlap
} manifold_point;

// Points that share a normal and a pair of materials.
typedef struct manifold {
    vec3 normal; // from a to b
    uint32_t count;
    uint16_t material_a, material_b;
    uint32_t part_a, part_b; // the child or triangle of each, where they are deepest
    manifold_point points[MANIFOLD_POINTS];
} manifold;

// What one call leaves for the next on the same pair, to start from. It begins zeroed.
typedef struct collide_cache {
    uint32_t feature;
} collide_cache;

// Two shapes, posed in any one frame whose origin is near them. Results are in that frame.
typedef struct shape_pair {
    const shape *a, *b;
    pose pose_a, pose_b;
    float margin; // points further apart than this are of no interest
    // How far b is expected to move relative to a in this tick. A feature that b will only graze
    // or pass by must not stop it, so this decides between normals where there is a choice.
    vec3 motion;
} shape_pair;

typedef struct collide_result {
    uint32_t count;
    // With no manifold: the shapes are at least this far apart. 0 if that is not known.
    float clearance;
} collide_result;

// Any two shapes in either order. Two surfaces never meet. Allocates nothing.
collide_result collide_shapes(const shape_pair *pair, collide_cache *cache,
                              manifold out[MANIFOLDS_PER_PAIR]);

// The part of that for shapes that have many parts. `b` is a solid.
collide_result collide_many_parts(const shape_pair *pair, manifold *out);
