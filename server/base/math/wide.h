// Vectors, quaternions and matrices in eight lanes, and the transposes that bring them there.
#pragma once

#include "server/base/math/lanes.h"
#include "server/base/math/vec.h"

typedef struct wide3 {
    lanes x, y, z;
} wide3;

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

#if defined(__AVX2__)

// Transposes the low halves, and the high halves. Intel's cores do two of these shuffles in the
// time of one unpacking.
INLINE wide4 transpose_halves(lanes a, lanes b, lanes c, lanes d) {
    const lanes ab_low = _mm256_shuffle_ps(a, b, 0x44), ab_high = _mm256_shuffle_ps(a, b, 0xee);
    const lanes cd_low = _mm256_shuffle_ps(c, d, 0x44), cd_high = _mm256_shuffle_ps(c, d, 0xee);
    return (wide4){{_mm256_shuffle_ps(ab_low, cd_low, 0x88),
                    _mm256_shuffle_ps(ab_low, cd_low, 0xdd),
                    _mm256_shuffle_ps(ab_high, cd_high, 0x88)},
                   _mm256_shuffle_ps(ab_high, cd_high, 0xdd)};
}

INLINE lanes load_halves(const void *low, const void *high) {
    return _mm256_loadu2_m128(high, low);
}
INLINE void store_halves(void *low, void *high, lanes v) {
    _mm256_storeu2_m128(high, low, v);
}

#else

INLINE void transpose_four(half_lanes m[4]) {
    const half_lanes ab_low = __builtin_shufflevector(m[0], m[1], 0, 4, 1, 5);
    const half_lanes ab_high = __builtin_shufflevector(m[0], m[1], 2, 6, 3, 7);
    const half_lanes cd_low = __builtin_shufflevector(m[2], m[3], 0, 4, 1, 5);
    const half_lanes cd_high = __builtin_shufflevector(m[2], m[3], 2, 6, 3, 7);
    m[0] = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
    m[1] = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
    m[2] = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
    m[3] = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
}

INLINE wide4 transpose_halves(lanes a, lanes b, lanes c, lanes d) {
    half_lanes low[] = {low_half(a), low_half(b), low_half(c), low_half(d)};
    half_lanes high[] = {high_half(a), high_half(b), high_half(c), high_half(d)};
    transpose_four(low);
    transpose_four(high);
    return (wide4){
        {join_halves(low[0], high[0]), join_halves(low[1], high[1]), join_halves(low[2], high[2])},
        join_halves(low[3], high[3])};
}

INLINE lanes load_halves(const void *low, const void *high) {
    lanes_halves v;
    memcpy(&v.half[0], low, sizeof v.half[0]);
    memcpy(&v.half[1], high, sizeof v.half[1]);
    return v.whole;
}

INLINE void store_halves(void *low, void *high, lanes v) {
    const lanes_halves split = {v};
    memcpy(low, &split.half[0], sizeof split.half[0]);
    memcpy(high, &split.half[1], sizeof split.half[1]);
}

#endif

// One struct for each lane. The same one may stand in several.
typedef struct places {
    char *at[LANES];
} places;

INLINE places places_in(void *array, size_t stride, const uint32_t indices[LANES]) {
    places p;
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < LANES; lane++)
        p.at[lane] = (char *)array + indices[lane] * stride;
    return p;
}

INLINE wide4 gather(const places *p, size_t offset) {
    return transpose_halves(load_halves(p->at[0] + offset, p->at[4] + offset),
                            load_halves(p->at[1] + offset, p->at[5] + offset),
                            load_halves(p->at[2] + offset, p->at[6] + offset),
                            load_halves(p->at[3] + offset, p->at[7] + offset));
}

INLINE void scatter(const places *p, size_t offset, wide4 value) {
    const wide4 t = transpose_halves(value.v.x, value.v.y, value.v.z, value.w);
    store_halves(p->at[0] + offset, p->at[4] + offset, t.v.x);
    store_halves(p->at[1] + offset, p->at[5] + offset, t.v.y);
    store_halves(p->at[2] + offset, p->at[6] + offset, t.v.z);
    store_halves(p->at[3] + offset, p->at[7] + offset, t.w);
}

// ---- Numbers ------------------------------------------------------------------------------------

#define LANES_ZERO ((lanes){0})
#define LANES_ONE lanes_splat(1)
#define WIDE3_ZERO ((wide3){{0}, {0}, {0}})

// a * b + c, rounded once.
#if defined(__FMA__)
INLINE lanes lanes_fma(lanes a, lanes b, lanes c) {
    return _mm256_fmadd_ps(a, b, c);
}
#elif defined(__aarch64__)
INLINE lanes lanes_fma(lanes a, lanes b, lanes c) {
    return join_halves(vfmaq_f32(low_half(c), low_half(a), low_half(b)),
                       vfmaq_f32(high_half(c), high_half(a), high_half(b)));
}
#else // The same bits, slowly. Inlining eight calls would only make the kernels huge.
__attribute__((noinline, unused)) static lanes lanes_fma(lanes a, lanes b, lanes c) {
    for (uint32_t lane = 0; lane < LANES; lane++)
        c[lane] = fmaf(a[lane], b[lane], c[lane]);
    return c;
}
#endif

// 1 / a where a is above `floor`, else 0: nothing can move what has no mobility.
INLINE lanes lanes_inverse_above(lanes a, lanes floor) {
    const lanes_mask usable = lanes_less(floor, a);
    return lanes_where(usable, 1 / lanes_select(usable, a, LANES_ONE));
}

// What to scale a vector by to keep it within `limit`, given its squared length.
INLINE lanes lanes_shrink(lanes squared, lanes limit) {
    return lanes_min(limit / lanes_sqrt(lanes_max(squared, lanes_splat(1e-36f))), LANES_ONE);
}

INLINE lanes lanes_negate_where(lanes_mask m, lanes a) {
    return (lanes)((lanes_mask)a ^ (m & INT32_MIN));
}

// Good to a millionth of a radian. The polynomial, for the first eighth of the circle, is 4.4.49 of
// Abramowitz and Stegun's handbook.
INLINE lanes lanes_atan2(lanes y, lanes x) {
    static const float terms[] = {-0.0161657367f, 0.0429096138f, -0.0752896400f, 0.1065626393f,
                                  -0.1420889944f, 0.1999355085f, -0.3333314528f, 1};
    const lanes up = lanes_abs(y), across = lanes_abs(x);
    const lanes t = lanes_min(up, across) / lanes_max(lanes_max(up, across), lanes_splat(1e-30f));
    lanes sum = lanes_splat(0.0028662257f);
#pragma GCC unroll 8
    for (uint32_t i = 0; i < sizeof terms / sizeof *terms; i++)
        sum = lanes_fma(sum, t * t, lanes_splat(terms[i]));
    const lanes acute = lanes_select(lanes_less(across, up), PI / 2 - sum * t, sum * t);
    return lanes_negate_where(lanes_less(y, LANES_ZERO),
                              lanes_select(lanes_less(x, LANES_ZERO), PI - acute, acute));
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

INLINE wide3 wide3x3_apply(const wide3x3 *m, wide3 v) {
    return wide3_add_scaled(wide3_add_scaled(wide3_scale(m->x, v.x), m->y, v.y), m->z, v.z);
}

INLINE wide3 wide3x3_apply_transposed(const wide3x3 *m, wide3 v) {
    return (wide3){wide3_dot(m->x, v), wide3_dot(m->y, v), wide3_dot(m->z, v)};
}
