// Signed distances to one shape: its closest point, and the depth of an overlap.
#pragma once

#include "server/collide/cast/cast.h"

// Both work in the target's frame. A hit's distance is below 0 by the depth where it is `inside`,
// and its normal is then the way out.

bool closest_point(const shape *target, vec3 p, float max_distance, cast_hit *hit);

// Of the part that a convex shape overlaps most deeply.
bool deepest_overlap(const shape *target, const shape *probe, pose at, cast_hit *hit);
