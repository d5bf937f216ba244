// The convex hull of a cloud of points, as triangles.
#pragma once

#include "server/base/math/dvec.h"
#include "server/collide/shapes/polytope.h"

typedef struct quickhull_triangle {
    uint8_t corners[3];     // counter-clockwise
    uint16_t neighbours[3]; // across the edge that starts at each corner
} quickhull_triangle;

typedef struct quickhull {
    uint32_t corner_count, triangle_count;
    vec3 corners[POLYTOPE_CORNERS];
    quickhull_triangle triangles[POLYTOPE_FACES];
    double tolerance; // points this near a plane count as lying in it
} quickhull;

// Takes the furthest points first, and stops when it has POLYTOPE_CORNERS. Refuses a flat cloud.
physd_status quickhull_build(const physd_array *points, quickhull *out, physd_error *error);
