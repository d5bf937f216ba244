// Floats in lanes, in three widths with one set of operations:
//
//   float4   four, for code that is compiled once
//   lanes    eight, for the solver, whose bundles must be alike under every instruction set
//   vfloat   as many as a register holds, for the other kernels (isa.h)
//
// C's operators work lane by lane, also with a scalar on one side. A mask has all ones or all zeros
// in each lane. Every operation is exactly rounded, so all builds give the same bits.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

#if defined(__AVX2__)
enum { SIMD_WIDTH = 8 };
#else
enum { SIMD_WIDTH = 4 };
#endif

enum { FLOAT4_LANES = 4, LANES = 8 };

typedef float float4 __attribute__((vector_size(16)));
typedef int32_t int4 __attribute__((vector_size(16)));

typedef float lanes __attribute__((vector_size(32), aligned(32)));
typedef int32_t lanes_mask __attribute__((vector_size(32), aligned(32)));

typedef float vfloat __attribute__((vector_size(4 * SIMD_WIDTH), may_alias));
typedef int32_t vint __attribute__((vector_size(4 * SIMD_WIDTH), may_alias));
typedef uint32_t vuint __attribute__((vector_size(4 * SIMD_WIDTH), may_alias));

// ---- Operations at any width --------------------------------------------------------------------

#define BY_WIDTH(name, v) __builtin_choose_expr(sizeof(v) == 16, float4_##name, float8_##name)

#define lanes_min(a, ...) ((__typeof__(a))BY_WIDTH(min, a)(a, __VA_ARGS__)) // a < b ? a : b
#define lanes_max(a, ...) ((__typeof__(a))BY_WIDTH(max, a)(a, __VA_ARGS__)) // a > b ? a : b
#define lanes_clamp(a, low, high) lanes_min(lanes_max(a, low), high)
#define lanes_sqrt(a) ((__typeof__(a))BY_WIDTH(sqrt, a)(a))
#define lanes_abs(a) ((__typeof__(a))((__typeof__((a) < 0))(a)&INT32_MAX))
#define lanes_select(mask, ...) BY_WIDTH(select, mask)(mask, __VA_ARGS__)      // mask ? yes : no
#define lanes_where(mask, a) ((__typeof__(a))((__typeof__(mask))(a) & (mask))) // mask ? a : 0
#define lanes_negate_where(mask, a) ((__typeof__(a))((__typeof__(mask))(a) ^ (INT32_MIN & (mask))))
#define lanes_bits(mask) BY_WIDTH(bits, mask)(mask) // the sign of each lane

// ---- Four lanes ---------------------------------------------------------------------------------

INLINE float4 float4_splat(float s) {
    return (float4){s, s, s, s};
}

// These two take any alignment.
INLINE float4 float4_load(const void *from) {
    float4 v;
    memcpy(&v, from, sizeof v);
    return v;
}
INLINE void float4_store(void *to, float4 v) {
    memcpy(to, &v, sizeof v);
}

INLINE float4 float4_select(int4 mask, float4 yes, float4 no) {
    return (float4)((mask & (int4)yes) | (~mask & (int4)no));
}

// A streaming store goes past the cache, to a multiple of 16. The fence orders those before it.
#if defined(__x86_64__)
#define float4_min _mm_min_ps
#define float4_max _mm_max_ps
#define float4_sqrt _mm_sqrt_ps
#define float4_stream _mm_stream_ps
#define stream_fence _mm_sfence

INLINE uint32_t float4_bits(int4 mask) {
    return (uint32_t)_mm_movemask_ps((float4)mask);
}
#else
#define float4_sqrt vsqrtq_f32
#define float4_stream float4_store
#define stream_fence() ((void)0)

// NEON's own min and max treat signed zeros otherwise.
INLINE float4 float4_min(float4 a, float4 b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}
INLINE float4 float4_max(float4 a, float4 b) {
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}
INLINE uint32_t float4_bits(int4 mask) {
    return vaddvq_u32((uint32x4_t)(mask < 0) & (uint32x4_t){1, 2, 4, 8});
}
#endif

// ---- Eight lanes --------------------------------------------------------------------------------

INLINE lanes lanes_splat(float s) {
    return (lanes){s, s, s, s, s, s, s, s};
}

#if defined(__AVX2__)
#define float8_min _mm256_min_ps
#define float8_max _mm256_max_ps
#define float8_sqrt _mm256_sqrt_ps

INLINE lanes_mask lanes_less(lanes a, lanes b) {
    return a < b;
}
INLINE lanes float8_select(lanes_mask mask, lanes yes, lanes no) {
    return _mm256_blendv_ps(no, yes, (lanes)mask);
}
INLINE uint32_t float8_bits(lanes_mask mask) {
    return (uint32_t)_mm256_movemask_ps((lanes)mask);
}

#else // By halves: compilers split 8-lane arithmetic well, but not comparisons and the rest.

typedef union lanes_halves {
    lanes whole;
    float4 half[2];
} lanes_halves;

INLINE float4 low_half(lanes v) {
    return ((lanes_halves){v}).half[0];
}
INLINE float4 high_half(lanes v) {
    return ((lanes_halves){v}).half[1];
}
INLINE lanes join_halves(float4 low, float4 high) {
    return ((lanes_halves){.half = {low, high}}).whole;
}

INLINE lanes_mask lanes_less(lanes a, lanes b) {
    return (lanes_mask)join_halves((float4)(low_half(a) < low_half(b)),
                                   (float4)(high_half(a) < high_half(b)));
}
INLINE lanes float8_min(lanes a, lanes b) {
    return join_halves(float4_min(low_half(a), low_half(b)),
                       float4_min(high_half(a), high_half(b)));
}
INLINE lanes float8_max(lanes a, lanes b) {
    return join_halves(float4_max(low_half(a), low_half(b)),
                       float4_max(high_half(a), high_half(b)));
}
INLINE lanes float8_sqrt(lanes a) {
    return join_halves(float4_sqrt(low_half(a)), float4_sqrt(high_half(a)));
}
INLINE lanes float8_select(lanes_mask mask, lanes yes, lanes no) {
    return (lanes)((mask & (lanes_mask)yes) | (~mask & (lanes_mask)no));
}
INLINE uint32_t float8_bits(lanes_mask mask) {
    return float4_bits((int4)low_half((lanes)mask)) | float4_bits((int4)high_half((lanes)mask))
                                                          << 4;
}
#endif

// ---- A register ---------------------------------------------------------------------------------

// A register is one float4 or two. Loads, stores and shuffles treat each by itself, which is cheap,
// so a kernel reads as if there were one. With one, `high` goes unused.
enum { HIGH_HALF = SIMD_WIDTH - 4 }; // from a lane of the first float4 to the same lane of the last

#define TO_VFLOAT(integers) __builtin_convertvector((vint)(integers), vfloat)
#define TO_VINT(reals) __builtin_convertvector(reals, vint)

INLINE vint vint_select(vint mask, vint yes, vint no) {
    return (mask & yes) | (~mask & no);
}

#if defined(__AVX2__)
// Lanes 0 to 3 are those of `a`, and 4 to 7 those of `b`.
#define SHUFFLE(a, b, ...) \
    __builtin_shufflevector(a, b, IN_HALF(0, __VA_ARGS__), IN_HALF(4, __VA_ARGS__))
#define IN_HALF(n, i, j, k, l)                                                 \
    (n) + (i) + (i) / 4 * 4, (n) + (j) + (j) / 4 * 4, (n) + (k) + (k) / 4 * 4, \
        (n) + (l) + (l) / 4 * 4

INLINE vfloat load_halves(const void *low, const void *high) {
    return _mm256_loadu2_m128(high, low);
}
INLINE void store_halves(void *low, void *high, vfloat v) {
    _mm256_storeu2_m128(high, low, v);
}
INLINE vint vint_min(vint a, vint b) {
    return (vint)_mm256_min_epi32((__m256i)a, (__m256i)b);
}
INLINE vint vint_max(vint a, vint b) {
    return (vint)_mm256_max_epi32((__m256i)a, (__m256i)b);
}
#else
#define SHUFFLE __builtin_shufflevector

INLINE vfloat load_halves(const void *low, const void *high) {
    (void)high;
    return float4_load(low);
}
INLINE void store_halves(void *low, void *high, vfloat v) {
    (void)high;
    float4_store(low, v);
}
INLINE vint vint_min(vint a, vint b) {
    return vint_select(a < b, a, b);
}
INLINE vint vint_max(vint a, vint b) {
    return vint_select(a > b, a, b);
}
#endif

// A 4 × 4 matrix in each half: four rows of 16 bytes, or else their four columns.
typedef struct simd_tile {
    vfloat at[4];
} simd_tile;

// Intel's cores do two of these shuffles in the time of one unpacking. A compiler drops those for
// what goes unused.
INLINE simd_tile tile_transpose(simd_tile t) {
    const vfloat a = SHUFFLE(t.at[0], t.at[1], 0, 1, 4, 5),
                 b = SHUFFLE(t.at[2], t.at[3], 0, 1, 4, 5);
    const vfloat c = SHUFFLE(t.at[0], t.at[1], 2, 3, 6, 7),
                 d = SHUFFLE(t.at[2], t.at[3], 2, 3, 6, 7);
    return (simd_tile){{SHUFFLE(a, b, 0, 2, 4, 6), SHUFFLE(a, b, 1, 3, 5, 7),
                        SHUFFLE(c, d, 0, 2, 4, 6), SHUFFLE(c, d, 1, 3, 5, 7)}};
}

// The columns of SIMD_WIDTH rows that lie `stride` bytes apart.
INLINE simd_tile columns_load(const void *first, size_t stride) {
    const char *row = first;
    simd_tile rows;
    UNROLLED
    for (size_t i = 0; i < 4; i++, row += stride)
        rows.at[i] = load_halves(row, row + HIGH_HALF * stride);
    return tile_transpose(rows);
}

INLINE void columns_store(void *first, size_t stride, simd_tile columns) {
    char *row = first;
    const simd_tile rows = tile_transpose(columns);
    UNROLLED
    for (size_t i = 0; i < 4; i++, row += stride)
        store_halves(row, row + HIGH_HALF * stride, rows.at[i]);
}
