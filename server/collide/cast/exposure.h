// What a solid shows to a point: the area that faces it, as a few weighted samples of its surface.
#pragma once

#include "server/collide/shapes/shape.h"

enum { EXPOSURE_SAMPLES = 64 };

typedef struct exposure {
    vec3 direction; // from the viewpoint into the part, at its closest point
    float area;     // for each sample, as projected along that
    uint32_t count;
    vec3 points[EXPOSURE_SAMPLES];
} exposure;

// Of one part of a solid, in the solid's frame. It leaves out what is further than `range` from the
// viewpoint, and what other parts hide.
void expose_part(const shape *solid, uint32_t slot, vec3 viewpoint, float range, exposure *out);
