// What the solver does with eight floats at once, beyond the operations of proto/base/simd.h.
#pragma once

#include "proto/base/simd.h"
#include "server/base/math/vec.h"

// Without FMA a kernel is slow whatever is inlined, and forcing it all takes minutes to compile.
#if defined(ISA) && defined(__x86_64__) && !defined(__FMA__)
#undef INLINE
#define INLINE static inline
#ifndef __clang__ // gcc then loses sight of which lanes are set; it still checks the wide kernels
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#endif

// Runs the statement for each set bit of `bits`, lowest first.
#define FOR_EACH_BIT(index, bits)                                                        \
    for (uint32_t index##_left = (bits), index; /* NOLINT(bugprone-macro-parentheses) */ \
         index##_left && ((index) = (uint32_t)__builtin_ctz(index##_left), 1);           \
         index##_left &= index##_left - 1)

#define LANES_ZERO ((lanes){0})
#define LANES_ONE lanes_splat(1)

INLINE lanes_mask lanes_positive(lanes a) {
    return lanes_less(LANES_ZERO, a);
}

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

// Good to a millionth of a radian. The polynomial, for the first eighth of the circle, is 4.4.49 of
// Abramowitz and Stegun's handbook.
INLINE lanes lanes_atan2(lanes y, lanes x) {
    static const float terms[] = {-0.0161657367f, 0.0429096138f, -0.0752896400f, 0.1065626393f,
                                  -0.1420889944f, 0.1999355085f, -0.3333314528f, 1};
    const lanes up = lanes_abs(y), across = lanes_abs(x);
    const lanes t = lanes_min(up, across) / lanes_max(lanes_max(up, across), lanes_splat(1e-30f));
    lanes sum = lanes_splat(0.0028662257f);
    UNROLLED
    for (uint32_t i = 0; i < sizeof terms / sizeof *terms; i++)
        sum = lanes_fma(sum, t * t, lanes_splat(terms[i]));
    const lanes acute = lanes_select(lanes_less(across, up), PI / 2 - sum * t, sum * t);
    return lanes_negate_where(lanes_less(y, LANES_ZERO),
                              lanes_select(lanes_less(x, LANES_ZERO), PI - acute, acute));
}
