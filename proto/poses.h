// The little that the client does with poses. Questions into the past share it, to see bodies as
// they were drawn. It needs no libm: without errno, the square root is one instruction.
#pragma once

#include "proto/physd_types.h"

// In doubles, so that no length which a float can have overflows or vanishes when squared.
static inline physd_quat rotation_of_any_length(physd_quat q) {
    const double x = (double)q.x, y = (double)q.y, z = (double)q.z, w = (double)q.w;
    const double scale = 1 / __builtin_sqrt(x * x + y * y + z * z + w * w);
    return (physd_quat){(float)(x * scale), (float)(y * scale), (float)(z * scale),
                        (float)(w * scale)};
}

// Along the shorter arc. Over the angle of one tick this is as good as a slerp.
static inline physd_quat rotation_between(physd_quat a, physd_quat b, float fraction) {
    const float alike = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    const float of_a = alike < 0 ? fraction - 1 : 1 - fraction;
    return rotation_of_any_length(
        (physd_quat){a.x * of_a + b.x * fraction, a.y * of_a + b.y * fraction,
                     a.z * of_a + b.z * fraction, a.w * of_a + b.w * fraction});
}

// The rotation b, then a.
static inline physd_quat rotation_product(physd_quat a, physd_quat b) {
    return (physd_quat){a.w * b.x + b.w * a.x + (a.y * b.z - a.z * b.y),
                        a.w * b.y + b.w * a.y + (a.z * b.x - a.x * b.z),
                        a.w * b.z + b.w * a.z + (a.x * b.y - a.y * b.x),
                        a.w * b.w - (a.x * b.x + a.y * b.y + a.z * b.z)};
}

static inline physd_vec3 rotation_apply(physd_quat q, physd_vec3 v) {
    const physd_quat turned = rotation_product(rotation_product(q, (physd_quat){v.x, v.y, v.z, 0}),
                                               (physd_quat){-q.x, -q.y, -q.z, q.w});
    return (physd_vec3){turned.x, turned.y, turned.z};
}

// About a unit axis. The series of tan(a / 16), for an angle a within one turn, gives an eighth of
// the rotation, which is then squared three times.
static inline physd_quat rotation_about(physd_vec3 axis, float angle) {
    const float turn = 6.2831853f, x = (angle - turn * (float)(int64_t)(angle / turn)) / 16;
    const float t = x * (1 + x * x * (1 / 3.f + x * x * (2 / 15.f + x * x * 17 / 315)));
    physd_quat q = {axis.x * t, axis.y * t, axis.z * t, 1};
    for (int i = 0; i < 3; i++)
        q = rotation_product(q, q);
    return rotation_of_any_length(q);
}

static inline physd_point point_between(physd_point a, physd_point b, float fraction) {
    const double t = (double)fraction;
    return (physd_point){a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t};
}
