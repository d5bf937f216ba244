// Axis-aligned bounding boxes.
#pragma once

#include "server/base/math/vec.h"

#include <float.h>

typedef struct aabb {
    vec3 min, max;
} aabb;

// Overlaps nothing, and changes nothing in a union.
#define AABB_EMPTY ((aabb){{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}})

static inline aabb aabb_around(vec3 center, vec3 half) {
    return (aabb){vec3_sub(center, half), vec3_add(center, half)};
}
static inline vec3 aabb_center(aabb b) {
    return vec3_scale(vec3_add(b.min, b.max), 0.5f);
}
static inline vec3 aabb_half(aabb b) {
    return vec3_scale(vec3_sub(b.max, b.min), 0.5f);
}
static inline aabb aabb_union(aabb a, aabb b) {
    return (aabb){vec3_min(a.min, b.min), vec3_max(a.max, b.max)};
}
static inline aabb aabb_include(aabb b, vec3 p) {
    return aabb_union(b, (aabb){p, p});
}
static inline aabb aabb_grow(aabb b, float margin) {
    return (aabb){vec3_sub(b.min, vec3_splat(margin)), vec3_add(b.max, vec3_splat(margin))};
}

// All that the box passes through as it moves by `delta`.
static inline aabb aabb_sweep(aabb b, vec3 delta) {
    return aabb_union(b, (aabb){vec3_add(b.min, delta), vec3_add(b.max, delta)});
}

static inline bool aabb_overlaps(aabb a, aabb b) {
    return (a.min.x <= b.max.x) & (a.min.y <= b.max.y) & (a.min.z <= b.max.z) &
           (b.min.x <= a.max.x) & (b.min.y <= a.max.y) & (b.min.z <= a.max.z);
}

static inline bool aabb_contains(aabb outer, aabb inner) {
    return (outer.min.x <= inner.min.x) & (outer.min.y <= inner.min.y) &
           (outer.min.z <= inner.min.z) & (inner.max.x <= outer.max.x) &
           (inner.max.y <= outer.max.y) & (inner.max.z <= outer.max.z);
}

// Half the surface: in proportion to the chance that a ray or a box meets it.
static inline float aabb_area(aabb b) {
    const vec3 d = vec3_sub(b.max, b.min);
    return d.x * d.y + d.y * d.z + d.z * d.x;
}

// The box around `b` once that is moved by `p`.
static inline aabb aabb_transform(aabb b, pose p) {
    const mat3 r = mat3_from_quat(p.rotation);
    const mat3 extent = {vec3_abs(r.x), vec3_abs(r.y), vec3_abs(r.z)};
    return aabb_around(vec3_add(p.position, mat3_apply(&r, aabb_center(b))),
                       mat3_apply(&extent, aabb_half(b)));
}

// A box given relative to `origin`, in world coordinates, with room for what floats lose there.
static inline aabb aabb_at(aabb b, point origin) {
    const vec3 o = point_sub(origin, (point){0});
    const vec3 reach = vec3_add(vec3_abs(o), vec3_max(vec3_abs(b.min), vec3_abs(b.max)));
    const vec3 slack = vec3_scale(reach, 2 * FLT_EPSILON);
    return (aabb){vec3_add(o, vec3_sub(b.min, slack)), vec3_add(o, vec3_add(b.max, slack))};
}
