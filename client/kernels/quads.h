// A vector of one or two quads of floats, as the instruction set has room for. Shuffles keep within
// each quad, where they are cheap, so a kernel reads as if there were one.
#pragma once

#include "client/scatter.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

#define WITH_ISA(name, isa) name##_##isa
#define WITH_EXPANDED_ISA(name, isa) WITH_ISA(name, isa)
#define FOR_THIS_ISA(name) WITH_EXPANDED_ISA(name, ISA)

#ifdef __AVX2__
enum { QUADS = 2 };
#else
enum { QUADS = 1 };
#endif

typedef float floats __attribute__((vector_size(16 * QUADS), may_alias));
typedef int32_t ints __attribute__((vector_size(16 * QUADS), may_alias));
typedef uint32_t words __attribute__((vector_size(16 * QUADS), may_alias));

#define TO_FLOATS(whole) __builtin_convertvector((ints)(whole), floats)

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

// One place of each of four vectors.
#define COLUMN_PAIR(a, b, first) SHUFFLE(a, b, first, (first) + 4, (first) + 1, (first) + 5)
#define COLUMN(rows, n)                                                                   \
    SHUFFLE(COLUMN_PAIR((rows)[0], (rows)[1], (n) / 2 * 2),                               \
            COLUMN_PAIR((rows)[2], (rows)[3], (n) / 2 * 2), (n) % 2 * 2, (n) % 2 * 2 + 1, \
            (n) % 2 * 2 + 4, (n) % 2 * 2 + 5)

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
