// Eight floats at once. A kernel is written once over this type and compiled for each instruction
// set. Every operation here is exactly rounded, so all builds give the same bits.
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { LANES = 8 };

// Without FMA a kernel is slow whatever is inlined, and forcing it all takes minutes to compile.
#if defined(ISA) && defined(__x86_64__) && !defined(__FMA__)
#define INLINE static inline
#ifndef __clang__ // gcc then loses sight of which lanes are set; it still checks the wide kernels
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#else
#define INLINE static inline __attribute__((always_inline))
#endif

#define UNROLLED _Pragma("GCC unroll 6")

// Runs the statement for each set bit of `bits`, lowest first.
#define FOR_EACH_BIT(index, bits)                                                        \
    for (uint32_t index##_left = (bits), index; /* NOLINT(bugprone-macro-parentheses) */ \
         index##_left && ((index) = (uint32_t)__builtin_ctz(index##_left), 1);           \
         index##_left &= index##_left - 1)

// The usual arithmetic operators work lane by lane, also with a float on one side.
typedef float lanes __attribute__((vector_size(32), aligned(32)));
// All ones or all zeros in each lane.
typedef int32_t lanes_mask __attribute__((vector_size(32), aligned(32)));

INLINE lanes lanes_splat(float s) {
    return (lanes){s, s, s, s, s, s, s, s};
}

typedef float half_lanes __attribute__((vector_size(16)));

#if defined(__x86_64__)
INLINE half_lanes half_min(half_lanes a, half_lanes b) {
    return _mm_min_ps(a, b);
}
INLINE half_lanes half_max(half_lanes a, half_lanes b) {
    return _mm_max_ps(a, b);
}
INLINE half_lanes half_sqrt(half_lanes a) {
    return _mm_sqrt_ps(a);
}
INLINE uint32_t half_bits(half_lanes m) {
    return (uint32_t)_mm_movemask_ps(m);
}
#else // NEON's own min and max treat signed zeros otherwise.
INLINE half_lanes half_min(half_lanes a, half_lanes b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}
INLINE half_lanes half_max(half_lanes a, half_lanes b) {
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}
INLINE half_lanes half_sqrt(half_lanes a) {
    return vsqrtq_f32(a);
}
INLINE uint32_t half_bits(half_lanes m) {
    return vaddvq_u32((uint32x4_t)m & (uint32x4_t){1, 2, 4, 8});
}
#endif

#if defined(__AVX2__)

INLINE lanes_mask lanes_less(lanes a, lanes b) {
    return a < b;
}
INLINE lanes lanes_min(lanes a, lanes b) {
    return _mm256_min_ps(a, b);
}
INLINE lanes lanes_max(lanes a, lanes b) {
    return _mm256_max_ps(a, b);
}
INLINE lanes lanes_sqrt(lanes a) {
    return _mm256_sqrt_ps(a);
}
INLINE lanes lanes_select(lanes_mask m, lanes yes, lanes no) {
    return _mm256_blendv_ps(no, yes, (lanes)m);
}
INLINE uint32_t lanes_bits(lanes_mask m) {
    return (uint32_t)_mm256_movemask_ps((lanes)m);
}

#else // Four lanes at a time: compilers split 8-lane arithmetic well, but not the rest.

typedef union lanes_halves {
    lanes whole;
    half_lanes half[2];
} lanes_halves;

INLINE half_lanes low_half(lanes v) {
    return ((lanes_halves){v}).half[0];
}
INLINE half_lanes high_half(lanes v) {
    return ((lanes_halves){v}).half[1];
}
INLINE lanes join_halves(half_lanes low, half_lanes high) {
    return ((lanes_halves){.half = {low, high}}).whole;
}

INLINE lanes_mask lanes_less(lanes a, lanes b) {
    return (lanes_mask)join_halves((half_lanes)(low_half(a) < low_half(b)),
                                   (half_lanes)(high_half(a) < high_half(b)));
}
INLINE lanes lanes_min(lanes a, lanes b) {
    return join_halves(half_min(low_half(a), low_half(b)), half_min(high_half(a), high_half(b)));
}
INLINE lanes lanes_max(lanes a, lanes b) {
    return join_halves(half_max(low_half(a), low_half(b)), half_max(high_half(a), high_half(b)));
}
INLINE lanes lanes_sqrt(lanes a) {
    return join_halves(half_sqrt(low_half(a)), half_sqrt(high_half(a)));
}
INLINE lanes lanes_select(lanes_mask m, lanes yes, lanes no) {
    return (lanes)((m & (lanes_mask)yes) | (~m & (lanes_mask)no));
}
INLINE uint32_t lanes_bits(lanes_mask m) {
    return half_bits(low_half((lanes)m)) | half_bits(high_half((lanes)m)) << 4;
}

#endif

INLINE lanes lanes_abs(lanes a) {
    return (lanes)((lanes_mask)a & INT32_MAX);
}
INLINE lanes lanes_clamp(lanes a, lanes low, lanes high) {
    return lanes_min(lanes_max(a, low), high);
}
INLINE lanes_mask lanes_positive(lanes a) {
    return lanes_less(lanes_splat(0), a);
}

// `a` where the mask is set, else 0.
INLINE lanes lanes_where(lanes_mask m, lanes a) {
    return (lanes)(m & (lanes_mask)a);
}
