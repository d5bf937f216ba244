// The directions that some planes through one point leave open.
#pragma once

#include "server/base/math/vec.h"

enum { CONE_PLANES = 24 };

typedef struct cone {
    vec3 normals[CONE_PLANES]; // of unit length, or zero
    uint32_t count;
} cone;

// The nearest vector to `wish` that goes into none of the planes.
vec3 cone_clip(const cone *c, vec3 wish);
