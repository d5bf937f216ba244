// One convex part of a shape, placed in the frame that a query works in.
//
// Every part is a core, grown by a radius: a sphere is a grown point and a capsule a grown
// segment. Queries put their frame's origin in the smaller shape, where floats are finest.
#pragma once

#include "server/collide/shapes/geometry.h"
#include "server/collide/tolerance.h"

// The parts for which the narrow phase has closed forms. Another type need not join them: its kind
// is then its physd_shape_type, and it is reached through its row.
typedef enum convex_kind {
    CONVEX_SPHERE = PHYSD_SHAPE_SPHERE,
    CONVEX_BOX = PHYSD_SHAPE_BOX,
    CONVEX_CAPSULE = PHYSD_SHAPE_CAPSULE,
    CONVEX_CYLINDER = PHYSD_SHAPE_CYLINDER,
    CONVEX_HULL = PHYSD_SHAPE_HULL,
    CONVEX_TRIANGLE = PHYSD_SHAPE_MESH, // of any surface
    CONVEX_PLANE = PHYSD_SHAPE_PLANE,
} convex_kind;

typedef struct convex {
    const shape_type *type;
    convex_kind kind;
    float radius;
    vec3 origin; // its centre
    mat3 axes;
    float inner, outer; // radii of balls about the origin, inside and around a solid
    union {
        struct {
            vec3 half; // as in a shape; but a tapered one is turned to have its wide end down
            float side_cosine,
                side_sine; // of a tapered side's normal, across the axis and along it
        };
        struct {
            const polytope *hull; // before the scale; see convex_polytope
            vec3 scale;           // if its type is scaled_hull_type
        };
        struct {
            vec3 corners[3]; // not relative to the origin: a triangle is never moved
            vec3 normal;
        };
    };
} convex;

#define MAT3_IDENTITY ((mat3){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})

// Of a convex shape or a plane.
void convex_place(convex *c, const shape *s, pose at);

INLINE aabb convex_bounds(const convex *c) {
    return c->type->bounds(c);
}

// Of a hull, with its scale; `room` takes it if it has one. If it is mirrored, its `face_corners`
// run clockwise.
INLINE const polytope *convex_polytope(const convex *c, polytope_room *room) {
    return c->type == &hull_type ? c->hull : polytope_scaled(c->hull, c->scale, room);
}

// The rest of the `measure` of a hull that has a scale.
void scaled_hull_measure(convex *c, const shape *s);

// The `reach` of a core that is a box, a segment or a point.
float reach_of_corner(const convex *c);

INLINE bool convex_is_round(const convex *c) {
    return c->type->round;
}

INLINE vec3 convex_to_local(const convex *c, vec3 p) {
    return mat3_apply_transposed(&c->axes, vec3_sub(p, c->origin));
}
INLINE vec3 convex_from_local(const convex *c, vec3 p) {
    return vec3_add(c->origin, mat3_apply(&c->axes, p));
}

INLINE convex convex_moved(const convex *c, vec3 by) {
    convex moved = *c;
    moved.origin = vec3_add(c->origin, by);
    return moved;
}

// The half thickness of the thinner solid. Only `a` may be a triangle or a plane, here and in every
// pair.
INLINE float pair_inner(const convex *a, const convex *b) {
    return a->kind == CONVEX_TRIANGLE ? b->inner : min_f(a->inner, b->inner);
}
INLINE float pair_slop(const convex *a, const convex *b) {
    return min_f(SLOP_MAX, SLOP_SHARE * pair_inner(a, b));
}

INLINE uint32_t next_corner(uint32_t corner) {
    return corner == 2 ? 0 : corner + 1;
}

// Turns a triangle over if a point is behind it, by exchanging its last two corners. True if so.
INLINE bool triangle_turn_to(convex *triangle, vec3 p) {
    if (vec3_dot(vec3_sub(p, triangle->corners[0]), triangle->normal) >= 0)
        return false;
    const vec3 second = triangle->corners[1];
    triangle->corners[1] = triangle->corners[2];
    triangle->corners[2] = second;
    triangle->normal = vec3_neg(triangle->normal);
    return true;
}

// Whether a point is over or under a triangle, or within `overhang` of being so.
bool triangle_covers(const convex *triangle, vec3 p, float overhang);

// A point of the core that is furthest along a direction of any length. The common kinds are
// inline, since GJK and the separating-axis test spend most of their time here.
INLINE vec3 core_support(const convex *c, vec3 direction) {
    if (c->kind == CONVEX_SPHERE)
        return c->origin;
    if (c->kind == CONVEX_CAPSULE)
        return vec3_add_scaled(c->origin, c->axes.y,
                               copysignf(c->half.y, vec3_dot(c->axes.y, direction)));
    if (c->kind == CONVEX_TRIANGLE) {
        const float first = vec3_dot(c->corners[0], direction);
        const float second = vec3_dot(c->corners[1], direction);
        const float third = vec3_dot(c->corners[2], direction);
        return c->corners[third > max_f(first, second) ? 2 : second > first];
    }
    const vec3 d = mat3_apply_transposed(&c->axes, direction);
    if (c->kind == CONVEX_BOX)
        return convex_from_local(c, (vec3){copysignf(c->half.x, d.x), copysignf(c->half.y, d.y),
                                           copysignf(c->half.z, d.z)});
    if (c->kind == CONVEX_HULL && c->type == &hull_type)
        return convex_from_local(c, vec3x4_get(c->hull->corners, polytope_support(c->hull, d)));
    return convex_from_local(c, c->type->support(c, d));
}

// The same on the surface, for a direction of unit length.
INLINE vec3 convex_support(const convex *c, vec3 direction) {
    return vec3_add_scaled(core_support(c, direction), direction, c->radius);
}

// The signed distance to a box, from how far a point is beyond each pair of faces.
INLINE float distance_to_box(vec3 beyond) {
    return vec3_length(vec3_max(beyond, (vec3){0})) + min_f(vec3_largest(beyond), 0);
}

// ---- Segments -----------------------------------------------------------------------------------

typedef struct segment {
    vec3 center;
    vec3 direction; // of unit length
    float half;
} segment;

// The core of a capsule; of no length for a sphere.
INLINE segment convex_segment(const convex *c) {
    return (segment){c->origin, c->axes.y, c->half.y};
}

INLINE segment segment_between(vec3 from, vec3 to) {
    const vec3 along = vec3_sub(to, from);
    const float length = vec3_length(along);
    return (segment){vec3_lerp(from, to, 0.5f),
                     length > 0 ? vec3_scale(along, 1 / length) : (vec3){0, 1, 0}, length / 2};
}

INLINE vec3 segment_at(const segment *s, float along) {
    return vec3_add_scaled(s->center, s->direction, clamp_f(along, -s->half, s->half));
}
INLINE vec3 segment_nearest(const segment *s, vec3 p) {
    return segment_at(s, vec3_dot(vec3_sub(p, s->center), s->direction));
}

// The point of `b` that is nearest to `a`.
vec3 segments_nearest(const segment *a, const segment *b);
