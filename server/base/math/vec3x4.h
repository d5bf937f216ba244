// Four vectors at once, for the loops over a polytope's corners and planes.
#pragma once

#include "server/base/math/lanes.h"

typedef struct vec3x4 {
    float4 x, y, z;
} vec3x4;

// How many float4 hold `count` values.
INLINE uint32_t float4_count(uint32_t count) {
    return (count + FLOAT4_LANES - 1) / FLOAT4_LANES;
}
INLINE float4 float4_of(vec3 v) {
    return (float4){v.x, v.y, v.z, 0};
}

// The largest lane, in every lane.
INLINE float4 float4_largest(float4 q) {
    q = lanes_max(q, __builtin_shufflevector(q, q, 2, 3, 0, 1));
    return lanes_max(q, __builtin_shufflevector(q, q, 1, 0, 3, 2));
}

INLINE vec3x4 vec3x4_splat(vec3 v) {
    return (vec3x4){float4_splat(v.x), float4_splat(v.y), float4_splat(v.z)};
}
INLINE vec3x4 vec3x4_sub(vec3x4 a, vec3x4 b) {
    return (vec3x4){a.x - b.x, a.y - b.y, a.z - b.z};
}
INLINE vec3x4 vec3x4_add_scaled(vec3x4 a, vec3x4 b, float4 s) {
    return (vec3x4){a.x + b.x * s, a.y + b.y * s, a.z + b.z * s};
}
INLINE vec3x4 vec3x4_cross(vec3x4 a, vec3x4 b) {
    return (vec3x4){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
INLINE vec3x4 vec3x4_select(int4 m, vec3x4 yes, vec3x4 no) {
    return (vec3x4){lanes_select(m, yes.x, no.x), lanes_select(m, yes.y, no.y),
                    lanes_select(m, yes.z, no.z)};
}
INLINE float4 vec3x4_dots(vec3x4 a, vec3x4 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
INLINE float4 vec3x4_dot(const vec3x4 *q, vec3 v) {
    return q->x * v.x + q->y * v.y + q->z * v.z;
}
INLINE vec3 vec3x4_get(const vec3x4 *array, uint32_t index) {
    const vec3x4 *q = &array[index / FLOAT4_LANES];
    return (vec3){q->x[index % FLOAT4_LANES], q->y[index % FLOAT4_LANES],
                  q->z[index % FLOAT4_LANES]};
}
INLINE void vec3x4_set(vec3x4 *array, uint32_t index, vec3 v) {
    vec3x4 *q = &array[index / FLOAT4_LANES];
    q->x[index % FLOAT4_LANES] = v.x;
    q->y[index % FLOAT4_LANES] = v.y;
    q->z[index % FLOAT4_LANES] = v.z;
}

// Finds the index of the largest value, four at a time and without a branch.
typedef struct argmax {
    float4 value, index, next_index;
} argmax;

INLINE argmax argmax_begin(void) {
    return (argmax){float4_splat(-INFINITY), float4_splat(0), {0, 1, 2, 3}};
}
INLINE void argmax_add(argmax *peak, float4 q) {
    peak->index = lanes_max(peak->index, lanes_where(q > peak->value, peak->next_index));
    peak->value = lanes_max(peak->value, q);
    peak->next_index += (float)FLOAT4_LANES;
}
INLINE float argmax_value(const argmax *peak) {
    return float4_largest(peak->value)[0];
}
INLINE uint32_t argmax_index(const argmax *peak) {
    return (uint32_t)float4_largest(
        lanes_where(peak->value == float4_largest(peak->value), peak->index))[0];
}
