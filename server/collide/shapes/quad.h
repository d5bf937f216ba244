// Four floats and four vectors at once, for the loops over a polytope's corners and planes.
#pragma once

#include "server/base/math/lanes.h"
#include "server/base/math/vec.h"

enum { QUAD = 4 };

typedef half_lanes quad;
typedef int32_t quad_mask __attribute__((vector_size(16)));

typedef struct quad3 {
    quad x, y, z;
} quad3;

INLINE uint32_t quads_for(uint32_t count) {
    return (count + QUAD - 1) / QUAD;
}
INLINE quad quad_splat(float s) {
    return (quad){s, s, s, s};
}
INLINE quad quad_of(vec3 v) {
    return (quad){v.x, v.y, v.z, 0};
}
INLINE quad quad_abs(quad q) {
    return (quad)((quad_mask)q & INT32_MAX);
}
INLINE quad quad_clamp(quad q, float low, float high) {
    return half_min(half_max(q, quad_splat(low)), quad_splat(high));
}
INLINE quad quad_where(quad_mask m, quad q) {
    return (quad)(m & (quad_mask)q);
}
INLINE quad quad_select(quad_mask m, quad yes, quad no) {
    return (quad)((m & (quad_mask)yes) | (~m & (quad_mask)no));
}
INLINE quad quad_negate_where(quad_mask m, quad q) {
    return (quad)((quad_mask)q ^ (m & INT32_MIN));
}
INLINE uint32_t quad_bits(quad_mask m) {
    return half_bits((quad)m);
}

// The largest lane, in every lane.
INLINE quad quad_largest(quad q) {
    q = half_max(q, __builtin_shufflevector(q, q, 2, 3, 0, 1));
    return half_max(q, __builtin_shufflevector(q, q, 1, 0, 3, 2));
}

INLINE quad3 quad3_splat(vec3 v) {
    return (quad3){quad_splat(v.x), quad_splat(v.y), quad_splat(v.z)};
}
INLINE quad3 quad3_sub(quad3 a, quad3 b) {
    return (quad3){a.x - b.x, a.y - b.y, a.z - b.z};
}
INLINE quad3 quad3_add_scaled(quad3 a, quad3 b, quad s) {
    return (quad3){a.x + b.x * s, a.y + b.y * s, a.z + b.z * s};
}
INLINE quad3 quad3_cross(quad3 a, quad3 b) {
    return (quad3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
INLINE quad3 quad3_select(quad_mask m, quad3 yes, quad3 no) {
    return (quad3){quad_select(m, yes.x, no.x), quad_select(m, yes.y, no.y),
                   quad_select(m, yes.z, no.z)};
}
INLINE quad quad3_dots(quad3 a, quad3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
INLINE quad quad3_dot(const quad3 *q, vec3 v) {
    return q->x * v.x + q->y * v.y + q->z * v.z;
}
INLINE vec3 quad3_get(const quad3 *array, uint32_t index) {
    const quad3 *q = &array[index / QUAD];
    return (vec3){q->x[index % QUAD], q->y[index % QUAD], q->z[index % QUAD]};
}
INLINE void quad3_set(quad3 *array, uint32_t index, vec3 v) {
    quad3 *q = &array[index / QUAD];
    q->x[index % QUAD] = v.x;
    q->y[index % QUAD] = v.y;
    q->z[index % QUAD] = v.z;
}

// Finds the place of the largest in a run of quads, without a branch.
typedef struct quad_peak {
    quad value, index, next_index;
} quad_peak;

INLINE quad_peak peak_begin(void) {
    return (quad_peak){quad_splat(-INFINITY), quad_splat(0), {0, 1, 2, 3}};
}
INLINE void peak_add(quad_peak *peak, quad q) {
    peak->index = half_max(peak->index, quad_where(q > peak->value, peak->next_index));
    peak->value = half_max(peak->value, q);
    peak->next_index += (float)QUAD;
}
INLINE float peak_value(const quad_peak *peak) {
    return quad_largest(peak->value)[0];
}
INLINE uint32_t peak_index(const quad_peak *peak) {
    return (uint32_t)quad_largest(
        quad_where(peak->value == quad_largest(peak->value), peak->index))[0];
}
