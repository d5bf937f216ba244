// The convex hull of a cloud of points, as triangles.
#pragma once

#include "server/collide/shapes/polytope.h"
#include "server/collide/shapes/precise.h"

typedef struct wrap_triangle {
    uint8_t corners[3];     // counter-clockwise
    uint16_t neighbours[3]; // across the edge that starts at each corner
} wrap_triangle;

typedef struct wrap {
    uint32_t corner_count, triangle_count;
    vec3 corners[POLYTOPE_CORNERS];
    wrap_triangle triangles[POLYTOPE_FACES];
    double tolerance; // points this near a plane count as lying in it
} wrap;

// Takes the furthest points first, and stops when it has POLYTOPE_CORNERS. Refuses a flat cloud.
physd_status wrap_points(const physd_array *points, wrap *out, physd_error *error);
