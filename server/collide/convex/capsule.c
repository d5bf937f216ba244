// The capsule, and the sphere, which is a capsule of no length.
#include "server/collide/cast/ray_interval.h"
#include "server/collide/narrow/support_face.h"

static vec3 sphere_half(const physd_shape_def *def) {
    return shape_sphere(def->radius).half;
}
static vec3 capsule_half(const physd_shape_def *def) {
    return shape_capsule(def->radius, def->height).half;
}

static shape_mass capsule_mass(vec3 half) {
    return tube_mass(half.x, half.y, true);
}

// A ray that is in the capsule's tube beyond one end can only come in by the ball at that end.
INLINE ray_interval capsule_interval(vec3 half, ray r) {
    const ray_interval tube = tube_interval(half.x, r);
    if (tube.enter > tube.leave)
        return MISS;
    const float height = r.origin.y + r.direction.y * max_f(tube.enter, 0);
    if (fabsf(height) <= half.y)
        return tube;
    return ball_interval((vec3){r.origin.x, r.origin.y - copysignf(half.y, height), r.origin.z},
                         r.direction, half.x);
}

static bool sphere_cast_ray(const shape *s, const ray *r, cast_hit *hit) {
    return hit_on_entering(ball_interval(r->origin, r->direction, s->half.x), r, hit);
}
static bool capsule_cast_ray(const shape *s, const ray *r, cast_hit *hit) {
    return hit_on_entering(capsule_interval(s->half, *r), r, hit);
}

static float capsule_distance(const shape *s, vec3 p) {
    return vec3_length((vec3){p.x, p.y - clamp_f(p.y, -s->half.y, s->half.y), p.z}) - s->half.x;
}

static void capsule_measure(convex *c, const shape *s) {
    c->radius = c->inner = s->half.x;
    c->outer = s->half.x + s->half.y;
}

static aabb capsule_bounds(const convex *c) {
    return aabb_around(c->origin,
                       vec3_add_scaled(vec3_splat(c->half.x), vec3_abs(c->axes.y), c->half.y));
}

void side_line(const convex *c, vec3 outward, const convex *other, support_face *out) {
    (void)other;
    const vec3 center = vec3_add_scaled(c->origin, outward, c->half.x);
    out->normal = (vec3){0};
    out->count = c->half.y > 0 ? 2 : 1;
    out->corners[0] = vec3_add_scaled(center, c->axes.y, -c->half.y);
    out->corners[1] = vec3_add_scaled(center, c->axes.y, c->half.y);
}

#define ROUND_TYPE                                                                            \
    .solid = true, .convex = true, .round = true, .revolved = true, .scaling = SCALES_EVENLY, \
    .least_half = {9e-4f, 0, 0}, .mass = capsule_mass, .distance = capsule_distance,          \
    .measure = capsule_measure, .bounds = capsule_bounds, .reach = reach_of_corner,           \
    .face = side_line

const shape_type sphere_type = {ROUND_TYPE, .dimensions = 1, .half = sphere_half,
                                .cast_ray = sphere_cast_ray};
const shape_type capsule_type = {ROUND_TYPE, .dimensions = 2, .half = capsule_half,
                                 .cast_ray = capsule_cast_ray};
