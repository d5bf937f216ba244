// Sine, cosine and arc tangent from plain arithmetic. libm's differ between machines.
#pragma once

#include "server/base/math/vec.h"

typedef struct sin_cos {
    float sin, cos;
} sin_cos;

// Good to a float's last place or so, for angles up to a million radians.
sin_cos trig_sin_cos(float angle);

// In -pi to pi; 0 for the origin.
float trig_atan2(float y, float x);

// A turn is an axis times an angle.
quat quat_from_turn(vec3 turn);

// The shortest turn that gives a unit quaternion's rotation.
vec3 quat_to_turn(quat q);
