// The side that a convex piece turns in a direction, and the points where two such sides meet.
#pragma once

#include "server/collide/narrow/gap.h"
#include "server/collide/narrow/manifold.h"

enum {
    PATCH_CORNERS = 32, // a larger face is thinned
    POINT_SET_SIZE = 2 * PATCH_CORNERS + 1,
};

#define SQRT_HALF 0.70710678f

// A face, a line along a round side, or a single point.
typedef struct patch {
    uint32_t count;
    vec3 normal;                 // of a face
    vec3 corners[PATCH_CORNERS]; // counter-clockwise
} patch;

// `other` is the piece that it is to meet.
INLINE void patch_facing(const convex *c, vec3 direction, const convex *other, patch *out) {
    c->type->face(c, direction, other, out);
}

// The `face` of a round part: its axis, moved out to the surface.
void side_line(const convex *c, vec3 outward, const convex *other, patch *out);

// Contact points before they are cut down to a manifold's.
typedef struct point_set {
    uint32_t count;
    manifold_point points[POINT_SET_SIZE];
} point_set;

// The points of a gap that are within `margin`. There may be none.
void points_of_gap(const convex *a, const convex *b, gap g, float margin, point_set *out);

// Where two pieces touch, on `a`. On a face it is the middle of what touches.
vec3 touching_point(const convex *a, const convex *b, gap g);

// The points where a patch is over a triangle or within `bleed` of it, along the triangle's normal.
void points_over_triangle(const convex *triangle, const patch *p, float bleed, float margin,
                          point_set *out);

// The radius of the side that a piece turns along a normal; 0 for a flat one.
static inline float roundness_toward(const convex *c, vec3 normal) {
    return c->type->curved ? c->type->roundness(c, normal) : c->radius;
}

// A round side on a ridge that bends by this angle is over neither of its triangles. They cover it
// if they bleed by half the arc, and around a peak by somewhat more.
static inline float bleed_for(const convex *c, vec3 normal, float bend) {
    return (0.75f * bend + 4 * FLAT_ANGLE) * roundness_toward(c, normal);
}

// Keeps the deepest point and those that span the most area with it. Returns their count.
uint32_t points_reduce(const manifold_point *points, uint32_t count, vec3 normal, float slop,
                       manifold_point out[MANIFOLD_POINTS]);
