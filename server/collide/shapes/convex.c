#include "server/collide/shapes/convex.h"

void convex_place(convex *c, const shape *s, pose at) {
    c->kind = (convex_kind)s->type;
    c->radius = 0;
    c->origin = at.position;
    c->axes = s->type == PHYSD_SHAPE_SPHERE ? MAT3_IDENTITY : mat3_from_quat(at.rotation);
    c->half = s->half;
    switch (c->kind) {
    case CONVEX_BOX:
        c->inner = vec3_smallest(s->half);
        c->outer = vec3_length(s->half);
        break;
    case CONVEX_CYLINDER:
        c->inner = min_f(s->half.x, s->half.y);
        c->outer = vec3_length(s->half);
        break;
    case CONVEX_HULL:
        c->hull = &s->geometry->hull;
        c->origin = convex_from_local(c, s->geometry->mass.center);
        c->inner = s->geometry->inner;
        c->outer = s->geometry->outer;
        break;
    default:
        c->radius = c->inner = s->half.x;
        c->outer = s->half.x + s->half.y;
    }
}

static vec3 hull_reach(const convex *c, vec3 *low) {
    const mat3 *m = &c->axes;
    const vec3 rows[3] = {
        {m->x.x, m->y.x, m->z.x}, {m->x.y, m->y.y, m->z.y}, {m->x.z, m->y.z, m->z.z}};
    quad least[3] = {0}, most[3] = {0};
    for (uint32_t i = 0; i < quads_for(c->hull->corner_count); i++) {
#pragma GCC unroll 3
        for (uint32_t k = 0; k < 3; k++) {
            const quad along = quad3_dot(&c->hull->corners[i], rows[k]);
            least[k] = half_min(least[k], along);
            most[k] = half_max(most[k], along);
        }
    }
    *low = (vec3){-quad_largest(-least[0])[0], -quad_largest(-least[1])[0],
                  -quad_largest(-least[2])[0]};
    return (vec3){quad_largest(most[0])[0], quad_largest(most[1])[0], quad_largest(most[2])[0]};
}

// How far a disc of radius 1 reaches along each axis.
static vec3 disc_reach(vec3 normal) {
    const vec3 s = vec3_mul(normal, normal);
    return (vec3){sqrtf(s.y + s.z), sqrtf(s.z + s.x), sqrtf(s.x + s.y)};
}

aabb convex_bounds(const convex *c) {
    switch (c->kind) {
    case CONVEX_BOX: {
        const mat3 extent = {vec3_abs(c->axes.x), vec3_abs(c->axes.y), vec3_abs(c->axes.z)};
        return aabb_around(c->origin, mat3_apply(&extent, c->half));
    }
    case CONVEX_HULL: {
        vec3 low;
        const vec3 high = hull_reach(c, &low);
        return (aabb){vec3_add(c->origin, low), vec3_add(c->origin, high)};
    }
    default: {
        const vec3 across = c->kind == CONVEX_CYLINDER ? disc_reach(c->axes.y) : vec3_splat(1);
        return aabb_around(c->origin, vec3_add_scaled(vec3_scale(across, c->half.x),
                                                      vec3_abs(c->axes.y), c->half.y));
    }
    }
}

bool triangle_covers(const convex *triangle, vec3 p, float bleed) {
    for (uint32_t k = 0; k < 3; k++) {
        const vec3 edge = vec3_sub(triangle->corners[next_corner(k)], triangle->corners[k]);
        const float outside =
            vec3_dot(vec3_cross(edge, triangle->normal), vec3_sub(p, triangle->corners[k]));
        if (outside > 0 && outside * outside > bleed * bleed * vec3_length_squared(edge))
            return false;
    }
    return true;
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
