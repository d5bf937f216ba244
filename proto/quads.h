// A vector of one or two quads of floats, as the instruction set has room for. Shuffles keep within
// each quad, where they are cheap, so a kernel reads as if there were one. It is for the kernels
// that turn rows of 16 bytes into columns. Every operation is exactly rounded, so all builds give
// the same bits.
#pragma once

#include "proto/quad.h"

#include <stddef.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

#ifdef __AVX2__
enum { QUADS = 2 };
#else
enum { QUADS = 1 };
#endif

enum {
    GROUP = 4 * QUADS, // places in a vector
    LAST = GROUP - 4,  // from a place of the first quad to the same of the last
};

typedef float floats __attribute__((vector_size(16 * QUADS), may_alias));
typedef int32_t ints __attribute__((vector_size(16 * QUADS), may_alias));
typedef uint32_t words __attribute__((vector_size(16 * QUADS), may_alias));

#define TO_FLOATS(whole) __builtin_convertvector((ints)(whole), floats)
#define TO_INTS(real) __builtin_convertvector(real, ints)

// Places 0 to 3 are those of `a`, and 4 to 7 those of `b`. The last quad is loaded from `last` and
// stored to it. `signs` has a bit for each place.
#ifdef __AVX2__

#define IN_QUAD(q, ...) IN_QUAD_OF(4 * (q), __VA_ARGS__)
#define IN_QUAD_OF(n, i, j, k, l)                                              \
    (n) + (i) + (i) / 4 * 4, (n) + (j) + (j) / 4 * 4, (n) + (k) + (k) / 4 * 4, \
        (n) + (l) + (l) / 4 * 4
#define SHUFFLE(a, b, ...) \
    __builtin_shufflevector(a, b, IN_QUAD(0, __VA_ARGS__), IN_QUAD(1, __VA_ARGS__))

INLINE floats quads_load(const void *first, const void *last) {
    return _mm256_loadu2_m128(last, first);
}

INLINE void quads_store(void *first, void *last, floats v) {
    _mm256_storeu2_m128(last, first, v);
}

INLINE uint64_t signs(ints v) {
    return (uint32_t)_mm256_movemask_ps((floats)v);
}

#else

#define SHUFFLE __builtin_shufflevector

INLINE floats quads_load(const void *first, const void *last) {
    (void)last;
    return *(const float4 *)first;
}

INLINE void quads_store(void *first, void *last, floats v) {
    (void)last;
    *(float4 *)first = v;
}

INLINE uint64_t signs(ints v) {
#ifdef __x86_64__
    return (uint32_t)_mm_movemask_ps((floats)v);
#else
    const ints bits = (v < 0) & (ints){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

#endif

INLINE floats quads_repeat(float4 quad) {
    return quads_load(&quad, &quad);
}

#define SPREAD(v, place) SHUFFLE(v, v, place, place, place, place)

// Four vectors: the same quad of each of a group's rows, or else the four members of that quad.
typedef struct square {
    floats at[4];
} square;

// A compiler drops the shuffles for what goes unused.
INLINE square transposed(square s) {
    const floats a = SHUFFLE(s.at[0], s.at[1], 0, 4, 1, 5),
                 b = SHUFFLE(s.at[2], s.at[3], 0, 4, 1, 5);
    const floats c = SHUFFLE(s.at[0], s.at[1], 2, 6, 3, 7),
                 d = SHUFFLE(s.at[2], s.at[3], 2, 6, 3, 7);
    return (square){{SHUFFLE(a, b, 0, 1, 4, 5), SHUFFLE(a, b, 2, 3, 6, 7),
                     SHUFFLE(c, d, 0, 1, 4, 5), SHUFFLE(c, d, 2, 3, 6, 7)}};
}

// Of a quad at `first`, and of those that follow it `stride` bytes apart.
INLINE square columns_load(const void *first, size_t stride) {
    const char *row = first;
    square rows;
    UNROLLED
    for (size_t i = 0; i < 4; i++, row += stride)
        rows.at[i] = quads_load(row, row + LAST * stride);
    return transposed(rows);
}

INLINE void columns_store(void *first, size_t stride, square columns) {
    char *row = first;
    const square rows = transposed(columns);
    UNROLLED
    for (size_t i = 0; i < 4; i++, row += stride)
        quads_store(row, row + LAST * stride, rows.at[i]);
}

INLINE ints choose(ints mask, ints yes, ints no) {
    return (mask & yes) | (~mask & no);
}

#if defined(__AVX2__)
#define least _mm256_min_ps
#define most _mm256_max_ps
#define root _mm256_sqrt_ps
#elif defined(__x86_64__)
#define least _mm_min_ps
#define most _mm_max_ps
#define root _mm_sqrt_ps
#else
INLINE floats least(floats a, floats b) {
    return (floats)choose(a < b, (ints)a, (ints)b);
}

INLINE floats most(floats a, floats b) {
    return (floats)choose(a > b, (ints)a, (ints)b);
}

INLINE floats root(floats a) {
    for (int i = 0; i < GROUP; i++)
        a[i] = __builtin_sqrtf(a[i]);
    return a;
}
#endif

// A store that goes past the cache, to an address that is a multiple of 16. `quads_end_stream`
// orders them before the stores that follow.
INLINE void quad_stream(void *to, float4 v) {
#ifdef __x86_64__
    _mm_stream_ps(to, v);
#else
    *(float4 *)to = v;
#endif
}

INLINE void quads_end_stream(void) {
#ifdef __x86_64__
    _mm_sfence();
#endif
}
