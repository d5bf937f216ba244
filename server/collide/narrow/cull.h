// Culls the triangles that a moving part stays clear of, four at a time.
#pragma once

#include "server/collide/cast/sweep.h"
#include "server/collide/shapes/part.h"

// Of a sphere or a capsule. It misses most of what its box meets, since it has no corners.
typedef struct round_path {
    const convex *piece;
    vec3 origin;    // of the part's frame, in the surface's
    vec3 direction; // of unit length, or zero
    float margin;   // how near counts as meeting
} round_path;

uint32_t cull_for_round(const void *context, const vec3x4 corners[3], uint32_t given,
                        float max_distance);

// Does nothing unless the part is round and the walk is over a surface. `path` must outlast it.
static inline void part_walk_cull_round(part_walk *walk, const round_path *path) {
    if (convex_is_round(path->piece))
        part_walk_cull(walk, cull_for_round, path);
}

// Of any solid part that moves and turns evenly. One that slides on the ground stays within the
// depth of nearly every triangle under it.
typedef struct tumbling_path {
    convex ends[2];
    vec3 origin; // of the part's frame, in the surface's
    float depth; // to which it may sink unnoticed, less how far a point can stray from its chord
} tumbling_path;

// Of one part of a sweep's shape, from time 0 to 1.
tumbling_path tumbling_path_of(const sweep *s, uint32_t slot, vec3 origin, float depth);

uint32_t cull_for_tumbling(const void *context, const vec3x4 corners[3], uint32_t given,
                           float max_distance);

// True only if a large solid, posed in a mesh's frame, stays further than `padding` from it as it
// moves. A car's body does, though the upright box around it meets the whole slope below.
bool floats_over_mesh(const shape *mesh, const shape *solid, pose at, vec3 motion, float padding);
