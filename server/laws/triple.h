// Points and vectors in double, which are as repeatable as Fix128 where no books must balance.
#pragma once

#include "proto/physd_law.h"

#include <math.h>

// x, y, z and a zero. C's operators work on it, also with a double on one side.
typedef double triple __attribute__((vector_size(32), aligned(32)));

// libm's differ between machines on zeros of two signs.
static inline double least(double a, double b) {
    return a < b ? a : b;
}

static inline double greatest(double a, double b) {
    return a > b ? a : b;
}

static inline double clamped(double value, double min, double max) {
    return greatest(least(value, max), min);
}

// False for NaN.
static inline bool in_range(double value, double min, double max) {
    return value >= min && value <= max;
}

static inline triple triple_all(double value) {
    return (triple){value, value, value};
}

static inline double triple_dot(triple a, triple b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline triple triple_cross(triple a, triple b) {
    return (triple){a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                    a[0] * b[1] - a[1] * b[0]};
}

static inline double triple_length(triple v) {
    return sqrt(triple_dot(v, v));
}

// Zero stays zero.
static inline triple triple_unit(triple v) {
    const double length = triple_length(v);
    return length > 0 ? v * (1 / length) : v;
}

// The part of `v` that is at right angles to a unit vector.
static inline triple triple_across(triple v, triple unit) {
    return v - unit * triple_dot(v, unit);
}

static inline bool triple_within(triple p, triple min, triple max) {
    return in_range(p[0], min[0], max[0]) && in_range(p[1], min[1], max[1]) &&
           in_range(p[2], min[2], max[2]);
}

static inline triple triple_from_fix(physd_fix3 v) {
    return (triple){physd_fix_to_double(v.x), physd_fix_to_double(v.y), physd_fix_to_double(v.z)};
}

static inline physd_fix3 triple_to_fix(triple v) {
    return physd_fix3_of(physd_fix_from_double(v[0]), physd_fix_from_double(v[1]),
                         physd_fix_from_double(v[2]));
}

enum { TRIPLE_BYTES = 3 * sizeof(double) }; // in a law's state

static inline void triple_put(physd_writer *out, triple v) {
    physd_put(out, &v, TRIPLE_BYTES);
}

static inline triple triple_get(physd_reader *in) {
    triple v = {0};
    physd_get(in, &v, TRIPLE_BYTES);
    return v;
}

static inline triple triple_read(physd_setting s, const char *key, double fallback, double limit) {
    return triple_from_fix(physd_read_fix3(s, key, fallback, -limit, limit));
}
