#include "server/base/math/trig.h"

static const double half_pi = 1.57079632679489661923;

// Taylor series in double: within an eighth of a circle their first terms are more than enough.
sin_cos trig_sin_cos(float angle) {
    const int64_t quarters = (int64_t)((double)angle / half_pi + (angle < 0 ? -0.5 : 0.5));
    const double x = (double)angle - (double)quarters * half_pi, xx = x * x;
    const float s =
        (float)(x *
                (1 + xx * (-1. / 6 + xx * (1. / 120 + xx * (-1. / 5040 + xx * (1. / 362880))))));
    const float c =
        (float)(1 +
                xx * (-1. / 2 +
                      xx * (1. / 24 + xx * (-1. / 720 + xx * (1. / 40320 - xx * (1. / 3628800))))));
    const sin_cos by_quarter[] = {{s, c}, {c, -s}, {-s, -c}, {-c, s}};
    return by_quarter[quarters & 3];
}

// For 0 to 1. Two halvings of the angle bring it where the series is quick.
static double arc_tangent(double t) {
    t /= 1 + sqrt(1 + t * t);
    t /= 1 + sqrt(1 + t * t);
    const double tt = t * t;
    return 4 * t * (1 + tt * (-1. / 3 + tt * (1. / 5 + tt * (-1. / 7 + tt * (1. / 9)))));
}

float trig_atan2(float y, float x) {
    const double up = fabs((double)y), across = fabs((double)x);
    if (up == 0 && across == 0)
        return 0;
    double angle = up > across ? half_pi - arc_tangent(across / up) : arc_tangent(up / across);
    if (x < 0)
        angle = 2 * half_pi - angle;
    return (float)(y < 0 ? -angle : angle);
}

quat quat_from_turn(vec3 turn) {
    const float angle = vec3_length(turn);
    if (angle == 0)
        return QUAT_IDENTITY;
    const sin_cos half = trig_sin_cos(angle / 2);
    const vec3 v = vec3_scale(turn, half.sin / angle);
    return (quat){v.x, v.y, v.z, half.cos};
}

vec3 quat_to_turn(quat q) {
    const vec3 v = q.w < 0 ? vec3_neg(quat_vector(q)) : quat_vector(q);
    const float sine = vec3_length(v);
    return sine == 0 ? v : vec3_scale(v, 2 * trig_atan2(sine, fabsf(q.w)) / sine);
}
