// The axis along which two convex parts are furthest apart, or penetrate least.
//
// Contacts, overlaps, casts and sweeps are all built on this one question. Along a unit normal n,
// separation = min(b . n) - max(a . n), so whichever method picks n, it never overstates distance.
#pragma once

#include "server/collide/shapes/convex.h"

typedef struct separating_axis {
    vec3 normal;      // from a to b
    float separation; // below 0 where they overlap
    vec3 point;       // on the surface of b
    // The normal is that of a face. The point is then only the lowest under the face's plane, which
    // may be far from the face.
    bool of_face;
    uint32_t edges : 24; // the pair that it lies across, for sat_cached_edges; or 0
} separating_axis;

#define NO_AXIS ((separating_axis){.normal = {0, 1, 0}, .separation = -FLT_MAX})

// It may stop at any separation above `limit`. Faces win by up to `tie`, those of `a` first.
separating_axis axis_between(const convex *a, const convex *b, float limit, float tie);

// Along a given unit vector.
INLINE separating_axis axis_along(const convex *a, const convex *b, vec3 normal) {
    const vec3 lowest = convex_support(b, vec3_neg(normal));
    return (separating_axis){normal, vec3_dot(vec3_sub(lowest, convex_support(a, normal)), normal),
                             lowest, false, 0};
}

// The same axis with a and b exchanged.
INLINE separating_axis axis_mirrored(separating_axis axis) {
    return (separating_axis){vec3_neg(axis.normal), axis.separation,
                             vec3_add_scaled(axis.point, axis.normal, -axis.separation),
                             axis.of_face, 0};
}

INLINE separating_axis axis_wider(separating_axis a, separating_axis b) {
    return b.separation > a.separation ? b : a;
}

// Moves `b` by up to `reach` times `motion`, until it touches `a`. `axis` is theirs at the start,
// and becomes that at the time of impact.
bool advance_to_contact(const convex *a, const convex *b, vec3 motion, float reach,
                        separating_axis *axis, float *time);

// ---- The methods --------------------------------------------------------------------------------

// Of the face with this normal whose plane is `offset` from `base`.
INLINE separating_axis axis_of_plane(const convex *b, vec3 normal, vec3 base, float offset) {
    const vec3 lowest = convex_support(b, vec3_neg(normal));
    return (separating_axis){normal, vec3_dot(vec3_sub(lowest, base), normal) - offset, lowest,
                             true, 0};
}

// Of the one of two opposite faces that is turned to `b`.
INLINE separating_axis axis_of_slab(const convex *b, vec3 direction, vec3 middle, float half) {
    const float side = copysignf(1, vec3_dot(vec3_sub(b->origin, middle), direction));
    return axis_of_plane(b, vec3_scale(direction, side), middle, half);
}

// The best axis over the flat faces of `a`, or NO_AXIS if it has none.
INLINE separating_axis sat_faces(const convex *a, const convex *b, float limit) {
    return convex_is_round(a) ? NO_AXIS : a->type->test_faces(a, b, limit);
}

// Whether the lowest point under the plane of a face of `a` is over that face.
INLINE bool axis_meets_face(const convex *a, separating_axis face) {
    if (a->kind == CONVEX_TRIANGLE)
        return triangle_covers(a, face.point, 0);
    return !convex_is_round(a) && a->type->covers(a, convex_to_local(a, axis_mirrored(face).point));
}

// Whether the search may end at a face of `a`. A corner that is over a face, or no more than `tie`
// into it, has no better way out.
INLINE bool axis_is_final(const convex *a, separating_axis face, float limit, float tie) {
    return face.separation > limit || (face.separation > -tie && axis_meets_face(a, face));
}

separating_axis tapered_and_sphere(const convex *a, const convex *sphere);

// Of boxes, hulls and triangles.
separating_axis sat_polytopes(const convex *a, const convex *b, float limit, float tie);
separating_axis sat_boxes(const convex *a, const convex *b, float limit, float tie);

// Across the edges of an earlier axis. False unless they still cross, and are the nearest features.
bool sat_cached_edges(const convex *a, const convex *b, uint32_t edges, separating_axis *out);

// Between the nearest points, searching from a normal. False if the cores overlap.
bool gjk_distance(const convex *a, const convex *b, vec3 guess, float limit, separating_axis *out);

// The least penetration of all, where axis_between may settle for one that is only locally least.
// Neither part is a plane, and `limit` is not above 0.
separating_axis epa_penetration(const convex *a, const convex *b, float limit);

typedef enum cast_outcome {
    CAST_MISSES,
    CAST_NEARS,   // they are apart until `time`, and the rest is for advance_to_contact
    CAST_TOUCHES, // at `time`, squarely enough for the axis to be exact
} cast_outcome;

// As advance_to_contact, in a single run of GJK that ends `margin` short. `way` is of unit length.
cast_outcome gjk_cast(const convex *a, const convex *b, vec3 way, float reach, float margin,
                      separating_axis *axis, float *time);
