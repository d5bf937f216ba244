// The little that the client does with quaternions. It needs no libm: without errno, the square
// root is one instruction.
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
