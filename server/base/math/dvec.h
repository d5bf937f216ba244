// Vectors of doubles, for the few sums in which floats would cancel to nothing.
#pragma once

#include "server/base/math/lanes.h"

typedef point dvec;

static inline dvec dvec_from(vec3 v) {
    return (dvec){(double)v.x, (double)v.y, (double)v.z};
}
static inline vec3 dvec_round(dvec v) {
    return (vec3){(float)v.x, (float)v.y, (float)v.z};
}
static inline dvec dvec_sub(dvec a, dvec b) {
    return (dvec){a.x - b.x, a.y - b.y, a.z - b.z};
}
static inline dvec dvec_scale(dvec v, double s) {
    return (dvec){v.x * s, v.y * s, v.z * s};
}
static inline dvec dvec_add_scaled(dvec a, dvec b, double s) {
    return (dvec){a.x + b.x * s, a.y + b.y * s, a.z + b.z * s};
}
static inline double dvec_dot(dvec a, dvec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
static inline dvec dvec_cross(dvec a, dvec b) {
    return (dvec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static inline double dvec_length(dvec v) {
    return sqrt(dvec_dot(v, v));
}

// Zero stays zero.
static inline dvec dvec_normalize(dvec v) {
    const double length = dvec_length(v);
    return length > 0 ? dvec_scale(v, 1 / length) : v;
}

// Along a triangle's normal, and twice as long as its area.
static inline dvec dvec_area(dvec a, dvec b, dvec c) {
    return dvec_cross(dvec_sub(b, a), dvec_sub(c, a));
}
static inline dvec triangle_area(const vec3 corners[3]) {
    return dvec_area(dvec_from(corners[0]), dvec_from(corners[1]), dvec_from(corners[2]));
}
// Floats will do unless the triangle is narrow: they lose a digit for every tenfold of its length.
INLINE vec3 triangle_normal(const vec3 corners[3]) {
    const vec3 u = vec3_sub(corners[1], corners[0]), v = vec3_sub(corners[2], corners[0]);
    const vec3 area = vec3_cross(u, v);
    const float squared = vec3_length_squared(area);
    if (100 * squared > vec3_length_squared(u) * vec3_length_squared(v))
        return vec3_scale(area, 1 / sqrtf(squared));
    return dvec_round(dvec_normalize(triangle_area(corners)));
}
