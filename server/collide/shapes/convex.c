#include "server/collide/shapes/convex.h"

void convex_place(convex *c, const shape *s, pose at) {
    c->kind = (convex_kind)s->type;
    c->type = shape_types[s->type];
    c->radius = 0;
    c->origin = at.position;
    c->axes = c->kind == CONVEX_SPHERE ? MAT3_IDENTITY : mat3_from_quat(at.rotation);
    c->half = s->half;
    c->type->measure(c, s);
}

float reach_of_corner(const convex *c) {
    return vec3_length(core_support(c, c->origin));
}

// Where the lines are nearest, then clamped to each segment in turn (Ericson, "Real-Time Collision
// Detection", 5.1.9). Cross products keep their digits where the segments are nearly parallel.
vec3 segments_nearest(const segment *a, const segment *b) {
    const vec3 across = vec3_cross(a->direction, b->direction);
    const float sine_squared = vec3_length_squared(across);
    const vec3 moment = vec3_cross(vec3_sub(b->center, a->center), a->direction);
    const float along = sine_squared > 1e-12f ? vec3_dot(moment, across) / sine_squared : 0;
    return segment_nearest(b, segment_nearest(a, segment_at(b, along)));
}
