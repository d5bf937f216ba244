// The piece of a convex part that lies in a region: its volume, its spread and its waterplane.
#pragma once

#include "server/features/medium/region.h"

// Where the piece meets the region's surface, as seen from above.
typedef struct waterplane {
    float area;
    vec3 center;
    vec3 radii[2]; // of gyration: the second moment of area is area (r0 r0^T + r1 r1^T)
} waterplane;

typedef struct submerged {
    float volume;
    vec3 center;
    mat3 axes;
    vec3 variances; // along each axis: the mean squared distance from the centre
    vec3 areas;     // across each axis, of the box with that volume and those variances
    waterplane waterplane;
} submerged;

// `mass` is the part's, in the frame that it is placed in. False if nothing of it is in the region.
bool submerge(const convex *part, const shape_mass *mass, const region *r, vec3 up, submerged *out);
