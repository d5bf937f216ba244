// A short cut for ground that is flat or gently rolling, which most of a level is.
//
// There a piece can only touch along the triangles' own normals, and with the same side on all of
// them. So that side is found once and cut to each triangle, with no search for a gap.
#pragma once

#include "server/collide/narrow/touch.h"

// The side that a piece turns to the ground. It begins with `up` zeroed.
typedef struct sole {
    vec3 up;
    float headroom; // how far the rest of the piece is above the sole's lowest point
    patch core;     // without the radius of a round piece

} sole;

// As touch_triangle, for a triangle whose neighbours turn away by at most `bend` radians. Returns
// false if the short cut does not apply.
bool touch_gentle_triangle(const encounter *e, float bend, sole *s, touch *out);
