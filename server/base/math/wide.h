// Vectors, quaternions and matrices in eight lanes, and the transposes that bring them there.
#pragma once

#include "server/base/math/lanes.h"

typedef struct wide3 {
    lanes x, y, z;
} wide3;

#define WIDE3_ZERO ((wide3){{0}, {0}, {0}})

// A quaternion, or a vector with a number beside it.
typedef struct wide4 {
    wide3 v;
    lanes w;
} wide4;

// By columns.
typedef struct wide3x3 {
    wide3 x, y, z;
} wide3x3;

// ---- Transposes: four floats from each of eight places, to and from four lanes ------------------

// One struct for each lane. The same one may stand in several.
typedef struct places {
    char *at[LANES];
} places;

INLINE places places_in(void *array, size_t stride, const uint32_t indices[LANES]) {
    places p;
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane++)
        p.at[lane] = (char *)array + indices[lane] * stride;
    return p;
}

// A wide4, as the registers that hold it.
typedef union wide4_registers {
    wide4 whole;
    vfloat members[4][LANES / SIMD_WIDTH];
} wide4_registers;

INLINE wide4 gather(const places *p, size_t offset) {
    wide4_registers value;
    UNROLLED
    for (uint32_t part = 0; part < LANES / SIMD_WIDTH; part++) {
        char *const *at = p->at + part * SIMD_WIDTH;
        simd_tile t;
        UNROLLED
        for (uint32_t i = 0; i < 4; i++)
            t.at[i] = load_halves(at[i] + offset, at[i + HIGH_HALF] + offset);
        t = tile_transpose(t);
        UNROLLED
        for (uint32_t i = 0; i < 4; i++)
            value.members[i][part] = t.at[i];
    }
    return value.whole;
}

INLINE void scatter(const places *p, size_t offset, wide4 value) {
    const wide4_registers v = {value};
    UNROLLED
    for (uint32_t part = 0; part < LANES / SIMD_WIDTH; part++) {
        char *const *at = p->at + part * SIMD_WIDTH;
        const simd_tile t = tile_transpose((simd_tile){
            {v.members[0][part], v.members[1][part], v.members[2][part], v.members[3][part]}});
        UNROLLED
        for (uint32_t i = 0; i < 4; i++)
            store_halves(at[i] + offset, at[i + HIGH_HALF] + offset, t.at[i]);
    }
}

// Adds to what is there, lane after lane, so that several may have the same place.
INLINE void scatter_add(const places *p, size_t offset, wide4 value) {
    typedef float four __attribute__((vector_size(16), may_alias));
    four parts[LANES];
    scatter(&(places){{(char *)&parts[0], (char *)&parts[1], (char *)&parts[2], (char *)&parts[3],
                       (char *)&parts[4], (char *)&parts[5], (char *)&parts[6], (char *)&parts[7]}},
            0, value);
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane++)
        *(four *)(p->at[lane] + offset) += parts[lane];
}

// ---- Vectors ------------------------------------------------------------------------------------

INLINE wide3 wide3_splat(vec3 v) {
    return (wide3){lanes_splat(v.x), lanes_splat(v.y), lanes_splat(v.z)};
}
INLINE vec3 wide3_lane(const wide3 *v, uint32_t lane) {
    return (vec3){v->x[lane], v->y[lane], v->z[lane]};
}
INLINE wide3 wide3_add(wide3 a, wide3 b) {
    return (wide3){a.x + b.x, a.y + b.y, a.z + b.z};
}
INLINE wide3 wide3_sub(wide3 a, wide3 b) {
    return (wide3){a.x - b.x, a.y - b.y, a.z - b.z};
}
INLINE wide3 wide3_mul(wide3 a, wide3 b) {
    return (wide3){a.x * b.x, a.y * b.y, a.z * b.z};
}
INLINE wide3 wide3_neg(wide3 v) {
    return (wide3){-v.x, -v.y, -v.z};
}
INLINE wide3 wide3_scale(wide3 v, lanes s) {
    return (wide3){v.x * s, v.y * s, v.z * s};
}

// a + b * s
INLINE wide3 wide3_add_scaled(wide3 a, wide3 b, lanes s) {
    return (wide3){lanes_fma(b.x, s, a.x), lanes_fma(b.y, s, a.y), lanes_fma(b.z, s, a.z)};
}
INLINE wide3 wide3_add_product(wide3 a, wide3 b, wide3 c) {
    return (wide3){lanes_fma(b.x, c.x, a.x), lanes_fma(b.y, c.y, a.y), lanes_fma(b.z, c.z, a.z)};
}
INLINE lanes wide3_dot(wide3 a, wide3 b) {
    return lanes_fma(a.z, b.z, lanes_fma(a.y, b.y, a.x * b.x));
}
INLINE lanes wide3_length(wide3 v) {
    return lanes_sqrt(wide3_dot(v, v));
}
INLINE wide3 wide3_cross(wide3 a, wide3 b) {
    return (wide3){lanes_fma(a.y, b.z, -(a.z * b.y)), lanes_fma(a.z, b.x, -(a.x * b.z)),
                   lanes_fma(a.x, b.y, -(a.y * b.x))};
}
INLINE wide3 wide3_select(lanes_mask m, wide3 yes, wide3 no) {
    return (wide3){lanes_select(m, yes.x, no.x), lanes_select(m, yes.y, no.y),
                   lanes_select(m, yes.z, no.z)};
}

// Two unit vectors across a unit vector (Duff et al., "Building an Orthonormal Basis, Revisited").
INLINE void wide3_tangents(wide3 n, wide3 tangents[2]) {
    const lanes sign = lanes_negate_where(lanes_less(n.z, LANES_ZERO), LANES_ONE);
    const lanes a = -1 / (sign + n.z), b = n.x * n.y * a;
    tangents[0] = (wide3){1 + sign * n.x * n.x * a, sign * b, -sign * n.x};
    tangents[1] = (wide3){b, sign + n.y * n.y * a, -n.y};
}

// ---- Quaternions and matrices -------------------------------------------------------------------

INLINE wide4 wide4_conjugate(wide4 q) {
    return (wide4){wide3_neg(q.v), q.w};
}

// The rotation b, then a.
INLINE wide4 wide4_mul(wide4 a, wide4 b) {
    return (wide4){wide3_add_scaled(wide3_add_scaled(wide3_cross(a.v, b.v), a.v, b.w), b.v, a.w),
                   a.w * b.w - wide3_dot(a.v, b.v)};
}

INLINE wide4 wide4_normalize(wide4 q) {
    const lanes scale = 1 / lanes_sqrt(lanes_fma(q.w, q.w, wide3_dot(q.v, q.v)));
    return (wide4){wide3_scale(q.v, scale), q.w * scale};
}

INLINE wide3 wide4_rotate(wide4 q, wide3 v) {
    const wide3 t = wide3_cross(wide3_add(q.v, q.v), v);
    return wide3_add(wide3_add_scaled(v, t, q.w), wide3_cross(q.v, t));
}

INLINE wide3x3 wide3x3_from_quat(wide4 q) {
    const wide3 twice = wide3_add(q.v, q.v), square = wide3_mul(twice, q.v),
                w = wide3_scale(twice, q.w);
    const lanes xy = twice.x * q.v.y, xz = twice.x * q.v.z, yz = twice.y * q.v.z;
    return (wide3x3){
        {1 - (square.y + square.z), xy + w.z, xz - w.y},
        {xy - w.z, 1 - (square.x + square.z), yz + w.x},
        {xz + w.y, yz - w.x, 1 - (square.x + square.y)},
    };
}

INLINE wide3 wide3x3_column(const wide3x3 *m, uint32_t index) {
    return index == 0 ? m->x : index == 1 ? m->y : m->z;
}

INLINE wide3 wide3x3_apply(const wide3x3 *m, wide3 v) {
    return wide3_add_scaled(wide3_add_scaled(wide3_scale(m->x, v.x), m->y, v.y), m->z, v.z);
}

INLINE wide3 wide3x3_apply_transposed(const wide3x3 *m, wide3 v) {
    return (wide3){wide3_dot(m->x, v), wide3_dot(m->y, v), wide3_dot(m->z, v)};
}
