// Points, vectors and segments on the floor.
#pragma once

#include "server/laws/triple.h"

// x and z. C's operators work on it, also with a double on one side.
typedef double flat __attribute__((vector_size(16)));

static inline flat flat_of(triple v) {
    return (flat){v[0], v[2]};
}

static inline triple flat_at_height(flat v, double y) {
    return (triple){v[0], y, v[1]};
}

static inline double flat_dot(flat a, flat b) {
    return a[0] * b[0] + a[1] * b[1];
}

static inline double flat_length(flat a) {
    return sqrt(flat_dot(a, a));
}

// A quarter turn clockwise, seen from above.
static inline flat flat_right(flat a) {
    return (flat){-a[1], a[0]};
}

// Zero stays zero.
static inline flat flat_unit(flat a) {
    const double length = flat_length(a);
    return length > 0 ? a / length : (flat){0};
}

static inline bool flat_within(flat p, flat min, flat max) {
    return in_range(p[0], min[0], max[0]) && in_range(p[1], min[1], max[1]);
}

// A list of x and z.
static inline flat flat_read(physd_setting s, const char *key, double limit) {
    const physd_setting list = physd_key(s, key);
    physd_read_count(list, 2, 2);
    const double x = physd_read_double(physd_item(list, 0), NULL, PHYSD_REQUIRED, -limit, limit);
    return (flat){x, physd_read_double(physd_item(list, 1), NULL, PHYSD_REQUIRED, -limit, limit)};
}

// Where a point lies along the line from a to b: 0 at a, and 1 at b.
static inline double flat_along(flat a, flat b, flat p) {
    return flat_dot(p - a, b - a) / flat_dot(b - a, b - a);
}

// To the point, from the nearest one of the segment.
static inline flat flat_away(flat a, flat b, flat p) {
    return p - (a + (b - a) * clamped(flat_along(a, b, p), 0, 1));
}

// Whether the way from p to q crosses or touches the segment from a to b. Along its line is not.
static inline bool flat_crosses(flat a, flat b, flat p, flat q) {
    const flat across = flat_right(b - a), aside = flat_right(q - p);
    const double from = flat_dot(p - a, across), to = flat_dot(q - a, across);
    return from * to <= 0 && from != to && flat_dot(a - p, aside) * flat_dot(b - p, aside) <= 0;
}
