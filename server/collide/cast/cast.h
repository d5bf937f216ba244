// Rays, moving shapes and overlaps against one shape. Nothing here allocates.
#pragma once

#include "server/collide/shapes/shape.h"

typedef struct ray {
    vec3 origin;
    vec3 direction; // of unit length
    float max_distance;
} ray;

typedef struct cast_hit {
    float distance;
    vec3 point;    // on the target
    vec3 normal;   // out of the target
    uint32_t part; // the child or triangle
    uint32_t material;
    bool inside; // it began in the target: the distance is 0, and the normal opposes the direction
} cast_hit;

// The nearest hit. All is in the target's frame. A ray of length 0 tests a point.
bool cast_ray(const shape *target, const ray *r, cast_hit *hit);

// The same for the parts of a shape that is not convex, but with no point, and the slot in `part`.
bool ray_parts(const shape *target, ray r, cast_hit *hit);

// The first touch of a convex shape that has the given rotation and whose origin follows `path`.
// All is in the target's frame.
bool cast_shape(const shape *target, const shape *moving, quat rotation, ray path, cast_hit *hit);

// Whether any two shapes share a point, with `b` posed in the frame of `a`. Two surfaces never do.
// Spheres and boxes of size 0 are points.
bool shapes_overlap(const shape *a, const shape *b, pose b_in_a);
