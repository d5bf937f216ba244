// A short cut for ground that is flat or gently rolling, which most of a level is.
//
// There a part can only touch along the triangles' own normals, and with the same face on all of
// them. So that support face is found once and clipped to each, with no separating-axis test.
#pragma once

#include "server/collide/narrow/part_contact.h"

// The support face that a part turns to the ground. It begins with `up` zeroed.
typedef struct ground_face {
    vec3 up;
    float headroom;    // how far the rest of the part is above this face's lowest point
    support_face core; // without the radius of a round part
} ground_face;

// As collide_triangle, for a triangle whose neighbours turn away by at most `bend` radians. Returns
// false if the short cut does not apply.
bool collide_flat_ground(const part_pair *e, float bend, ground_face *s, part_contact *out);
