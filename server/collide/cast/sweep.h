// The time of impact of two shapes that move and turn.
#pragma once

#include "server/collide/shapes/shape.h"

// A shape's motion over the times 0 to 1, at steady velocities, in a frame whose origin is near.
typedef struct sweep {
    const shape *shape;
    vec3 local_center; // the point that it turns about, in the shape's frame
    vec3 center;       // where that point is at time 0
    quat rotation;     // at time 0
    vec3 translation;
    vec3 turn; // the axis times the angle
} sweep;

pose sweep_pose(const sweep *s, float time);

typedef struct impact {
    float time;
    vec3 point;
    vec3 normal; // from a to b
} impact;

// The first time, from 0 to 1, at which the shapes come to overlap by about `depth`, which is
// at least 0 and less than the `inner` extent of either solid. Parts that already overlap at time 0
// count only once they sink in `depth` further, so sliding over a floor, its seams and its inner
// edges is no impact. It errs early, never late. Allocates nothing.
bool sweep_impact(const sweep *a, const sweep *b, float depth, impact *out);
