// The direction in which two convex pieces are furthest apart, or overlap least.
//
// Contacts, overlaps, casts and sweeps are all built on this one question. Whichever method answers
// it, the separation is that of two planes which hold the pieces between them, so it never
// overstates their distance.
#pragma once

#include "server/collide/shapes/convex.h"

typedef struct gap {
    vec3 normal;      // from a to b
    float separation; // below 0 where they overlap
    vec3 point;       // on the surface of b
    // The normal is that of a face. The point is then only the lowest under the face's plane, which
    // may be far from the face.
    bool of_face;
    uint32_t edges : 24; // the pair that it lies across, for gap_of_edges; or 0
} gap;

#define NO_GAP ((gap){.normal = {0, 1, 0}, .separation = -FLT_MAX})

// The search may stop at any gap wider than `limit`. Faces win by up to `tie`, those of `a` first.
gap gap_between(const convex *a, const convex *b, float limit, float tie);

// The gap along a given unit vector.
INLINE gap gap_along(const convex *a, const convex *b, vec3 normal) {
    const vec3 lowest = convex_support(b, vec3_neg(normal));
    return (gap){normal, vec3_dot(vec3_sub(lowest, convex_support(a, normal)), normal), lowest,
                 false, 0};
}

// The same gap with a and b exchanged.
INLINE gap gap_mirrored(gap g) {
    return (gap){vec3_neg(g.normal), g.separation,
                 vec3_add_scaled(g.point, g.normal, -g.separation), g.of_face, 0};
}

INLINE gap gap_wider(gap a, gap b) {
    return b.separation > a.separation ? b : a;
}

// Moves `b` by up to `reach` times `motion`, until it touches `a`. `g` is their gap at the start
// and becomes that at the touch.
bool gap_close(const convex *a, const convex *b, vec3 motion, float reach, gap *g, float *time);

// ---- The methods --------------------------------------------------------------------------------

// Over the face with this normal whose plane is `offset` from `base`.
INLINE gap gap_over_plane(const convex *b, vec3 normal, vec3 base, float offset) {
    const vec3 lowest = convex_support(b, vec3_neg(normal));
    return (gap){normal, vec3_dot(vec3_sub(lowest, base), normal) - offset, lowest, true, 0};
}

// Over the one of two opposite faces that is turned to `b`.
INLINE gap gap_over_slab(const convex *b, vec3 direction, vec3 middle, float half) {
    const float side = copysignf(1, vec3_dot(vec3_sub(b->origin, middle), direction));
    return gap_over_plane(b, vec3_scale(direction, side), middle, half);
}

// The widest gap over the flat faces of `a`, or NO_GAP if it has none.
INLINE gap gap_over_faces(const convex *a, const convex *b, float limit) {
    return convex_is_round(a) ? NO_GAP : a->type->test_faces(a, b, limit);
}

// Whether the lowest point under the plane of a face of `a` is over that face.
INLINE bool gap_meets_face(const convex *a, gap face) {
    if (a->kind == CONVEX_TRIANGLE)
        return triangle_covers(a, face.point, 0);
    return !convex_is_round(a) && a->type->covers(a, convex_to_local(a, gap_mirrored(face).point));
}

// Whether the search may end at a face of `a`. A corner that is over a face, or no more than `tie`
// into it, has no better way out.
INLINE bool gap_is_settled(const convex *a, gap face, float limit, float tie) {
    return face.separation > limit || (face.separation > -tie && gap_meets_face(a, face));
}

// Of boxes, hulls and triangles.
gap gap_of_polytopes(const convex *a, const convex *b, float limit, float tie);
gap gap_of_boxes(const convex *a, const convex *b, float limit, float tie);

// Across the edges of an earlier gap. False unless they still cross, and are the nearest features.
bool gap_of_edges(const convex *a, const convex *b, uint32_t edges, gap *out);

// Between the nearest points, searching from a normal. False if the cores overlap.
bool gap_of_nearest(const convex *a, const convex *b, vec3 guess, float limit, gap *out);
