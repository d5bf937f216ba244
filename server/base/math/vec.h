// Vectors, quaternions, matrices and poses, one at a time.
//
// Only +, -, *, / and sqrt appear here. IEEE 754 fixes their results, so they are the same on every
// processor as long as the compiler fuses nothing.
#pragma once

#include "proto/base/min_max.h"
#include "proto/physd_types.h"

#include <math.h>

#define PI 3.14159265358979323846f

typedef physd_vec3 vec3;
typedef physd_point point;
typedef physd_quat quat;

// By columns.
typedef struct mat3 {
    vec3 x, y, z;
} mat3;

// Takes one frame into another that is near enough for floats.
typedef struct pose {
    vec3 position;
    quat rotation;
} pose;

#define QUAT_IDENTITY ((quat){0, 0, 0, 1})
#define POSE_IDENTITY ((pose){.rotation = {0, 0, 0, 1}})

// ---- Vectors ------------------------------------------------------------------------------------

static inline vec3 vec3_splat(float s) {
    return (vec3){s, s, s};
}
static inline float vec3_at(vec3 v, uint32_t axis) {
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}
static inline vec3 vec3_add(vec3 a, vec3 b) {
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}
static inline vec3 vec3_sub(vec3 a, vec3 b) {
    return (vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}
static inline vec3 vec3_mul(vec3 a, vec3 b) {
    return (vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}
static inline vec3 vec3_neg(vec3 v) {
    return (vec3){-v.x, -v.y, -v.z};
}
static inline vec3 vec3_scale(vec3 v, float s) {
    return (vec3){v.x * s, v.y * s, v.z * s};
}

// a + b * s
static inline vec3 vec3_add_scaled(vec3 a, vec3 b, float s) {
    return vec3_add(a, vec3_scale(b, s));
}
static inline vec3 vec3_lerp(vec3 a, vec3 b, float t) {
    return vec3_add_scaled(a, vec3_sub(b, a), t);
}
static inline vec3 vec3_abs(vec3 v) {
    return (vec3){fabsf(v.x), fabsf(v.y), fabsf(v.z)};
}
static inline vec3 vec3_min(vec3 a, vec3 b) {
    return (vec3){min_f(a.x, b.x), min_f(a.y, b.y), min_f(a.z, b.z)};
}
static inline vec3 vec3_max(vec3 a, vec3 b) {
    return (vec3){max_f(a.x, b.x), max_f(a.y, b.y), max_f(a.z, b.z)};
}
static inline float vec3_smallest(vec3 v) {
    return min_f(min_f(v.x, v.y), v.z);
}
static inline float vec3_largest(vec3 v) {
    return max_f(max_f(v.x, v.y), v.z);
}
static inline bool vec3_is_zero(vec3 v) {
    return v.x == 0 && v.y == 0 && v.z == 0;
}
static inline float vec3_dot(vec3 a, vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
static inline vec3 vec3_cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static inline float vec3_length_squared(vec3 v) {
    return vec3_dot(v, v);
}
static inline float vec3_length(vec3 v) {
    return sqrtf(vec3_dot(v, v));
}

// `v` at unit length, or `fallback` if it is too short to have a direction.
static inline vec3 vec3_normalize_or(vec3 v, vec3 fallback) {
    const float squared = vec3_length_squared(v);
    return squared > 1e-30f ? vec3_scale(v, 1 / sqrtf(squared)) : fallback;
}

// Any finite vector but zero at unit length, however long or short it is.
static inline vec3 vec3_direction(vec3 v) {
    const double x = (double)v.x, y = (double)v.y, z = (double)v.z;
    const double s = 1 / sqrt(x * x + y * y + z * z);
    return (vec3){(float)(x * s), (float)(y * s), (float)(z * s)};
}

// The part of `v` across a unit vector.
static inline vec3 vec3_reject(vec3 v, vec3 unit) {
    return vec3_add_scaled(v, unit, -vec3_dot(v, unit));
}

static inline vec3 vec3_clamp_length(vec3 v, float limit) {
    const float squared = vec3_length_squared(v);
    return squared > limit * limit ? vec3_scale(v, limit / sqrtf(squared)) : v;
}

// Some unit vector at right angles to a unit vector.
static inline vec3 vec3_perpendicular(vec3 unit) {
    const vec3 v = fabsf(unit.x) > 0.5f ? (vec3){unit.y, -unit.x, 0} : (vec3){0, unit.z, -unit.y};
    return vec3_scale(v, 1 / vec3_length(v));
}

// ---- Points -------------------------------------------------------------------------------------

// a - b. Subtracting in double first is what makes far places behave like the origin.
static inline vec3 point_sub(point a, point b) {
    return (vec3){(float)(a.x - b.x), (float)(a.y - b.y), (float)(a.z - b.z)};
}
static inline point point_add(point p, vec3 v) {
    return (point){p.x + (double)v.x, p.y + (double)v.y, p.z + (double)v.z};
}

// ---- Quaternions --------------------------------------------------------------------------------

static inline vec3 quat_vector(quat q) {
    return (vec3){q.x, q.y, q.z};
}
static inline quat quat_conjugate(quat q) {
    return (quat){-q.x, -q.y, -q.z, q.w};
}

// The rotation b, then a.
static inline quat quat_mul(quat a, quat b) {
    return (quat){
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
        a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x,
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
    };
}

// In double, so that any finite quaternion but zero will do.
static inline quat quat_normalize(quat q) {
    const double x = (double)q.x, y = (double)q.y, z = (double)q.z, w = (double)q.w;
    const double s = 1 / sqrt(x * x + y * y + z * z + w * w);
    return (quat){(float)(x * s), (float)(y * s), (float)(z * s), (float)(w * s)};
}

static inline vec3 quat_rotate(quat q, vec3 v) {
    const vec3 t = vec3_scale(vec3_cross(quat_vector(q), v), 2);
    return vec3_add(vec3_add_scaled(v, t, q.w), vec3_cross(quat_vector(q), t));
}
static inline vec3 quat_unrotate(quat q, vec3 v) {
    return quat_rotate(quat_conjugate(q), v);
}

// ---- Matrices -----------------------------------------------------------------------------------

static inline mat3 mat3_from_quat(quat q) {
    const float xx = q.x * q.x, yy = q.y * q.y, zz = q.z * q.z;
    const float xy = q.x * q.y, xz = q.x * q.z, yz = q.y * q.z;
    const float wx = q.w * q.x, wy = q.w * q.y, wz = q.w * q.z;
    return (mat3){
        {1 - 2 * (yy + zz), 2 * (xy + wz), 2 * (xz - wy)},
        {2 * (xy - wz), 1 - 2 * (xx + zz), 2 * (yz + wx)},
        {2 * (xz + wy), 2 * (yz - wx), 1 - 2 * (xx + yy)},
    };
}
static inline vec3 mat3_apply(const mat3 *m, vec3 v) {
    return vec3_add_scaled(vec3_add_scaled(vec3_scale(m->x, v.x), m->y, v.y), m->z, v.z);
}
static inline vec3 mat3_apply_transposed(const mat3 *m, vec3 v) {
    return (vec3){vec3_dot(m->x, v), vec3_dot(m->y, v), vec3_dot(m->z, v)};
}

// ---- Poses --------------------------------------------------------------------------------------

static inline vec3 pose_apply(pose p, vec3 v) {
    return vec3_add(p.position, quat_rotate(p.rotation, v));
}
static inline vec3 pose_unapply(pose p, vec3 v) {
    return quat_unrotate(p.rotation, vec3_sub(v, p.position));
}

// `inner`, which is given in the frame `outer`, in the frame that `outer` is given in.
static inline pose pose_mul(pose outer, pose inner) {
    return (pose){pose_apply(outer, inner.position), quat_mul(outer.rotation, inner.rotation)};
}

// `p` as seen from `frame`.
static inline pose pose_relative(pose frame, pose p) {
    return (pose){pose_unapply(frame, p.position),
                  quat_mul(quat_conjugate(frame.rotation), p.rotation)};
}
