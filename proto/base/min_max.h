// The smaller and the larger of two numbers. libm's differ between machines on zeros of two signs.
#pragma once

#include <stdint.h>

#define DEFINE_MIN_MAX(suffix, type)                  \
    static inline type min_##suffix(type a, type b) { \
        return a < b ? a : b;                         \
    }                                                 \
    static inline type max_##suffix(type a, type b) { \
        return a > b ? a : b;                         \
    }

DEFINE_MIN_MAX(f, float)
DEFINE_MIN_MAX(d, double)
DEFINE_MIN_MAX(u32, uint32_t)
DEFINE_MIN_MAX(u64, uint64_t)

static inline float clamp_f(float value, float low, float high) {
    return min_f(max_f(value, low), high);
}

static inline double clamp_d(double value, double low, double high) {
    return max_d(min_d(value, high), low);
}
