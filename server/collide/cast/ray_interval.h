// A ray against a convex shape, as the intersection of its intervals in slabs, balls and tubes.
#pragma once

#include "server/base/math/vec3x4.h"
#include "server/collide/cast/cast.h"

typedef struct ray_interval {
    float enter, leave;
    vec3 normal; // where it enters; of any length
} ray_interval;

#define MISS ((ray_interval){.enter = FLT_MAX, .leave = -FLT_MAX})
#define WHOLE_LINE ((ray_interval){.enter = -FLT_MAX, .leave = FLT_MAX})

INLINE ray_interval intersect(ray_interval a, ray_interval b) {
    ray_interval later = b.enter > a.enter ? b : a;
    later.leave = min_f(a.leave, b.leave);
    return later;
}

INLINE ray_interval slab_interval(float origin, float direction, float half, vec3 axis) {
    if (fabsf(direction) < 1e-20f)
        return fabsf(origin) <= half ? WHOLE_LINE : MISS;
    const float inverse = 1 / direction, side = copysignf(half, direction);
    return (ray_interval){(-side - origin) * inverse, (side - origin) * inverse,
                          vec3_scale(axis, -direction)};
}

// A ball about the origin; or a tube, for vectors with its axis taken out. With p the closest
// point, at t0, t = t0 +- sqrt((r^2 - |p|^2) / |d|^2), which keeps the digits that b^2 - 4ac loses.
INLINE ray_interval ball_interval(vec3 origin, vec3 direction, float radius) {
    const float speed_squared = vec3_length_squared(direction);
    if (speed_squared < 1e-20f)
        return vec3_length_squared(origin) <= radius * radius ? WHOLE_LINE : MISS;
    const float inverse = 1 / speed_squared, middle = -vec3_dot(origin, direction) * inverse;
    const vec3 nearest = vec3_add_scaled(origin, direction, middle);
    const float room = radius * radius - vec3_length_squared(nearest);
    if (room < 0)
        return MISS;
    const float half = sqrtf(room * inverse);
    return (ray_interval){middle - half, middle + half, vec3_add_scaled(nearest, direction, -half)};
}

INLINE ray_interval tube_interval(float radius, ray r) {
    return ball_interval((vec3){r.origin.x, 0, r.origin.z}, (vec3){r.direction.x, 0, r.direction.z},
                         radius);
}

INLINE bool hit_on_entering(ray_interval inside, const ray *r, cast_hit *hit) {
    if (inside.enter > min_f(inside.leave, r->max_distance) || inside.leave < 0)
        return false;
    const vec3 back = vec3_neg(r->direction);
    hit->inside = inside.enter < 0;
    hit->distance = inside.enter > 0 ? inside.enter : 0;
    hit->normal = hit->inside ? back : vec3_normalize_or(inside.normal, back);
    return true;
}
