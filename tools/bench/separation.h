// Signed distances to a stage's bodies, by a search over directions. It shares no code with either
// engine's collision.
#pragma once

#include "server/base/math/vec.h"
#include "tools/bench/stage.h"

// A convex shape, with all that it passes on a straight way.
typedef struct swept_shape {
    const physd_shape_def *def; // a sphere, a box, a capsule or a hull
    pose at;
    vec3 travel;
} swept_shape;

// Below 0 by the depth, where they overlap; of a mesh, that of the deepest triangle. It may be any
// larger number once it is beyond `limit`.
float separation_from(const stage *s, uint32_t body, const swept_shape *probe, float limit);
