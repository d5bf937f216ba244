// Points and vectors in double, which are as repeatable as Fix128 where no books must balance.
#pragma once

#include "proto/base/min_max.h"
#include "proto/physd_law.h"

#include <math.h>

// x, y, z and a zero. C's operators work on it, also with a double on one side.
typedef double double3 __attribute__((vector_size(32), aligned(32)));

// False for NaN.
static inline bool in_range(double value, double min, double max) {
    return value >= min && value <= max;
}

static inline double3 double3_all(double value) {
    return (double3){value, value, value};
}

static inline double double3_dot(double3 a, double3 b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double3 double3_cross(double3 a, double3 b) {
    return (double3){a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                     a[0] * b[1] - a[1] * b[0]};
}

static inline double double3_length(double3 v) {
    return sqrt(double3_dot(v, v));
}

// Zero stays zero.
static inline double3 double3_unit(double3 v) {
    const double length = double3_length(v);
    return length > 0 ? v * (1 / length) : v;
}

// The part of `v` that is at right angles to a unit vector.
static inline double3 double3_across(double3 v, double3 unit) {
    return v - unit * double3_dot(v, unit);
}

static inline bool double3_within(double3 p, double3 min, double3 max) {
    return in_range(p[0], min[0], max[0]) && in_range(p[1], min[1], max[1]) &&
           in_range(p[2], min[2], max[2]);
}

static inline double3 double3_from_fix(physd_fix3 v) {
    return (double3){physd_fix_to_double(v.x), physd_fix_to_double(v.y), physd_fix_to_double(v.z)};
}

static inline physd_fix3 double3_to_fix(double3 v) {
    return physd_fix3_of(physd_fix_from_double(v[0]), physd_fix_from_double(v[1]),
                         physd_fix_from_double(v[2]));
}

enum { DOUBLE3_BYTES = 3 * sizeof(double) }; // in a law's state

static inline void double3_put(physd_writer *out, double3 v) {
    physd_put(out, &v, DOUBLE3_BYTES);
}

static inline double3 double3_get(physd_reader *in) {
    double3 v = {0};
    physd_get(in, &v, DOUBLE3_BYTES);
    return v;
}

static inline double3 double3_read(physd_setting s, const char *key, double fallback,
                                   double limit) {
    return double3_from_fix(physd_read_fix3(s, key, fallback, -limit, limit));
}
