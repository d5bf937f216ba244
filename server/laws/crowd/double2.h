// Points, vectors and segments on the floor.
#pragma once

#include "server/laws/double3.h"

// x and z. C's operators work on it, also with a double on one side.
typedef double double2 __attribute__((vector_size(16)));

static inline double2 double2_of(double3 v) {
    return (double2){v[0], v[2]};
}

static inline double3 double2_at_height(double2 v, double y) {
    return (double3){v[0], y, v[1]};
}

static inline double double2_dot(double2 a, double2 b) {
    return a[0] * b[0] + a[1] * b[1];
}

static inline double double2_length(double2 a) {
    return sqrt(double2_dot(a, a));
}

// A quarter turn clockwise, seen from above.
static inline double2 double2_right(double2 a) {
    return (double2){-a[1], a[0]};
}

// Zero stays zero.
static inline double2 double2_unit(double2 a) {
    const double length = double2_length(a);
    return length > 0 ? a / length : (double2){0};
}

static inline bool double2_within(double2 p, double2 min, double2 max) {
    return in_range(p[0], min[0], max[0]) && in_range(p[1], min[1], max[1]);
}

// A list of x and z.
static inline double2 double2_read(physd_setting s, const char *key, double limit) {
    const physd_setting list = physd_key(s, key);
    physd_read_count(list, 2, 2);
    const double x = physd_read_double(physd_item(list, 0), NULL, PHYSD_REQUIRED, -limit, limit);
    return (double2){x,
                     physd_read_double(physd_item(list, 1), NULL, PHYSD_REQUIRED, -limit, limit)};
}

// Where a point lies along the line from a to b: 0 at a, and 1 at b.
static inline double double2_along(double2 a, double2 b, double2 p) {
    return double2_dot(p - a, b - a) / double2_dot(b - a, b - a);
}

// To the point, from the nearest one of the segment.
static inline double2 double2_away(double2 a, double2 b, double2 p) {
    return p - (a + (b - a) * clamp_d(double2_along(a, b, p), 0, 1));
}

// Whether the way from p to q crosses or touches the segment from a to b. Along its line is not.
static inline bool double2_crosses(double2 a, double2 b, double2 p, double2 q) {
    const double2 across = double2_right(b - a), aside = double2_right(q - p);
    const double from = double2_dot(p - a, across), to = double2_dot(q - a, across);
    return from * to <= 0 && from != to &&
           double2_dot(a - p, aside) * double2_dot(b - p, aside) <= 0;
}
