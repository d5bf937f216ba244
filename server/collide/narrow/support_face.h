// The support face of a convex part in a direction, and the contact points of two such faces.
#pragma once

#include "server/collide/narrow/manifold.h"
#include "server/collide/narrow/separating_axis.h"

enum {
    SUPPORT_FACE_CORNERS = 32, // a larger face is thinned
    POINT_SET_SIZE = 2 * SUPPORT_FACE_CORNERS + 1,
};

#define SQRT_HALF 0.70710678f

// A face, a line along a round side, or a single point.
typedef struct support_face {
    uint32_t count;
    vec3 normal;                        // of a face
    vec3 corners[SUPPORT_FACE_CORNERS]; // counter-clockwise
} support_face;

// `other` is the part that it is to meet.
INLINE void convex_support_face(const convex *c, vec3 direction, const convex *other,
                                support_face *out) {
    c->type->face(c, direction, other, out);
}

// The `face` of a round part: its axis, moved out to the surface.
void side_line(const convex *c, vec3 outward, const convex *other, support_face *out);

// The flat end of a revolved part that is turned to the direction.
void cap_face(const convex *c, float radius, vec3 direction, const convex *other,
              support_face *out);

// The unit vector across a revolved part's axis that is nearest to a direction, even one along it.
INLINE vec3 radial_toward(const convex *c, vec3 direction) {
    const vec3 own = {vec3_dot(direction, c->axes.x), 0, vec3_dot(direction, c->axes.z)};
    return mat3_apply(&c->axes, vec3_normalize_or(own, (vec3){1, 0, 0}));
}

// The normal of a tapered part's side, where that is turned to the direction.
INLINE vec3 tapered_side(const convex *c, vec3 direction) {
    return vec3_add_scaled(vec3_scale(radial_toward(c, direction), c->side_cosine), c->axes.y,
                           c->side_sine);
}

// Whether a unit vector is within a degree of the normal of a revolved part's straight side.
INLINE bool faces_side(const convex *c, vec3 normal) {
    if (!c->type->tapered)
        return fabsf(vec3_dot(normal, c->axes.y)) <= SIDE_SINE;
    return vec3_length_squared(vec3_sub(normal, tapered_side(c, normal))) <= SIDE_SINE * SIDE_SINE;
}

// Contact points before they are cut down to a manifold's.
typedef struct point_set {
    uint32_t count;
    manifold_point points[POINT_SET_SIZE];
} point_set;

// The points along an axis that are within `margin`. There may be none.
void contact_points(const convex *a, const convex *b, separating_axis axis, float margin,
                    point_set *out);

// The same where one part is round and larger than the other, which then rests on a flat patch
// of it. False for any other pair.
bool points_on_patch(const convex *a, const convex *b, separating_axis axis, float margin,
                     point_set *out);

// Where two parts touch, on `a`. On a face it is the middle of what touches.
vec3 witness_point(const convex *a, const convex *b, separating_axis axis);

// The points where a face is over a triangle or within `overhang` of it, along its normal.
void points_over_triangle(const convex *triangle, const support_face *p, float overhang,
                          float margin, point_set *out);

// The radius of the side that has this outward normal; 0 for a flat one.
static inline float roundness_toward(const convex *c, vec3 normal) {
    return c->type->curved ? c->type->roundness(c, normal) : c->radius;
}

// A side of radius r on a ridge of angle `bend` touches along an arc of r * bend that is over
// neither triangle. Each must reach out by half of that, and around a peak by somewhat more.
static inline float overhang_for(const convex *c, vec3 normal, float bend) {
    return (0.75f * bend + 4 * FLAT_ANGLE) * roundness_toward(c, vec3_neg(normal));
}

// Keeps the deepest point and those that span the most area with it. Returns their count.
uint32_t points_reduce(const manifold_point *points, uint32_t count, vec3 normal, float slop,
                       manifold_point out[MANIFOLD_POINTS]);
