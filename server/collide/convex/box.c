// The box.
#include "server/collide/cast/ray_interval.h"
#include "server/collide/narrow/support_face.h"

static vec3 box_half(const physd_shape_def *def) {
    return shape_box(def->size).half;
}

static shape_mass box_mass(vec3 half) {
    const vec3 spread = vec3_scale(vec3_mul(half, half), 1.f / 3);
    const vec3 inertia = {spread.y + spread.z, spread.z + spread.x, spread.x + spread.y};
    return (shape_mass){8 * half.x * half.y * half.z, {0, 0, 0}, inertia, QUAT_IDENTITY};
}

static bool box_cast_ray(const shape *s, const ray *r, cast_hit *hit) {
    const ray_interval x = slab_interval(r->origin.x, r->direction.x, s->half.x, (vec3){1, 0, 0});
    const ray_interval y = slab_interval(r->origin.y, r->direction.y, s->half.y, (vec3){0, 1, 0});
    const ray_interval z = slab_interval(r->origin.z, r->direction.z, s->half.z, (vec3){0, 0, 1});
    return hit_on_entering(intersect(y, intersect(x, z)), r, hit);
}

static float box_distance(const shape *s, vec3 p) {
    return distance_to_box(vec3_sub(vec3_abs(p), s->half));
}

static void box_measure(convex *c, const shape *s) {
    c->inner = vec3_smallest(s->half);
    c->outer = vec3_length(s->half);
}

static aabb box_bounds(const convex *c) {
    const mat3 extent = {vec3_abs(c->axes.x), vec3_abs(c->axes.y), vec3_abs(c->axes.z)};
    return aabb_around(c->origin, mat3_apply(&extent, c->half));
}

static void box_face(const convex *box, vec3 direction, const convex *other, support_face *out) {
    (void)other;
    const vec3 local = mat3_apply_transposed(&box->axes, direction), size = vec3_abs(local);
    const vec3 axes[3] = {box->axes.x, box->axes.y, box->axes.z};
    const uint32_t i = size.z > max_f(size.x, size.y) ? 2 : size.y > size.x;
    const uint32_t j = next_corner(i), k = next_corner(j);
    const float side = copysignf(1, vec3_at(local, i));
    out->normal = vec3_scale(axes[i], side);
    const vec3 center = vec3_add_scaled(box->origin, out->normal, vec3_at(box->half, i));
    const vec3 u = vec3_scale(axes[j], vec3_at(box->half, j));
    const vec3 v = vec3_scale(axes[k], vec3_at(box->half, k) * side);
    const vec3 ahead = vec3_add(center, u), behind = vec3_sub(center, u);
    out->count = 4;
    out->corners[0] = vec3_add(ahead, v);
    out->corners[1] = vec3_add(behind, v);
    out->corners[2] = vec3_sub(behind, v);
    out->corners[3] = vec3_sub(ahead, v);
}

static separating_axis box_test_faces(const convex *a, const convex *b, float limit) {
    (void)limit;
    return axis_wider(axis_of_slab(b, a->axes.y, a->origin, a->half.y),
                      axis_wider(axis_of_slab(b, a->axes.x, a->origin, a->half.x),
                                 axis_of_slab(b, a->axes.z, a->origin, a->half.z)));
}

static bool box_covers(const convex *c, vec3 p) {
    return vec3_largest(vec3_sub(vec3_abs(p), c->half)) <= ROUNDING * c->outer;
}

const shape_type box_type = {
    .solid = true,
    .convex = true,
    .slabs = 7,
    .dimensions = 3,
    .least_half = {4e-4f, 4e-4f, 4e-4f},
    .half = box_half,
    .mass = box_mass,
    .cast_ray = box_cast_ray,
    .distance = box_distance,
    .measure = box_measure,
    .bounds = box_bounds,
    .reach = reach_of_corner,
    .face = box_face,
    .test_faces = box_test_faces,
    .covers = box_covers,
};
