// Rays against any shape: the search through its parts, and the test of a triangle.
#include "server/base/math/dvec.h"
#include "server/collide/cast/cast.h"
#include "server/collide/sdf/sdf.h"
#include "server/collide/shapes/part.h"

static bool ray_child(const compound_child *child, ray r, cast_hit *hit) {
    const ray local = {pose_unapply(child->pose, r.origin),
                       quat_unrotate(child->pose.rotation, r.direction), r.max_distance};
    if (!shape_types[child->shape.type]->cast_ray(&child->shape, &local, hit))
        return false;
    hit->normal =
        hit->inside ? vec3_neg(r.direction) : quat_rotate(child->pose.rotation, hit->normal);
    return true;
}

// A frame that looks along a ray.
typedef struct view {
    vec3 origin;
    mat3 axes;
} view;

// Each corner is projected along the ray on its own, so neighbours agree on it, and the sides of
// the edges are then found exactly. No ray can pass between two triangles (Woop, Benthin and Wald,
// "Watertight Ray/Triangle Intersection", 2013).
static bool ray_triangle(const vec3 corners[3], const ray *r, const view *along, cast_hit *hit) {
    dvec seen[3];
    for (uint32_t k = 0; k < 3; k++)
        seen[k] = dvec_from(mat3_apply_transposed(&along->axes, vec3_sub(corners[k], r->origin)));
    const double u = seen[1].x * seen[2].y - seen[1].y * seen[2].x;
    const double v = seen[2].x * seen[0].y - seen[2].y * seen[0].x;
    const double w = seen[0].x * seen[1].y - seen[0].y * seen[1].x;
    if (((u < 0) | (v < 0) | (w < 0)) == ((u > 0) | (v > 0) | (w > 0)))
        return false;
    // The plane gives a better distance, unless the ray all but lies in it.
    const dvec area = triangle_area(corners);
    const double squared = dvec_dot(area, area), approach = dvec_dot(area, dvec_from(r->direction));
    const float distance =
        (float)(approach * approach > (double)(FLAT_ANGLE * FLAT_ANGLE) * squared
                    ? dvec_dot(area, dvec_sub(dvec_from(corners[0]), dvec_from(r->origin))) /
                          approach
                    : (u * seen[0].z + v * seen[1].z + w * seen[2].z) / (u + v + w));
    if (distance < 0 || distance > r->max_distance)
        return false;
    const dvec normal = dvec_normalize(area);
    hit->inside = false;
    hit->distance = fabsf(distance);
    hit->normal = dvec_round(approach > 0 ? dvec_scale(normal, -1) : normal);
    return true;
}

// The same projection, to the bit. Rounding the products may lose a side, but cannot change it.
static uint32_t cull_for_ray(const void *context, const vec3x4 corners[3], uint32_t given,
                             float max_distance) {
    (void)max_distance;
    const view *along = context;
    float4 x[3], y[3];
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++) {
        const vec3x4 offset = vec3x4_sub(corners[k], vec3x4_splat(along->origin));
        x[k] = vec3x4_dot(&offset, along->axes.x);
        y[k] = vec3x4_dot(&offset, along->axes.y);
    }
    const float4 u = x[1] * y[2] - y[1] * x[2], v = x[2] * y[0] - y[2] * x[0],
                 w = x[0] * y[1] - y[0] * x[1];
    return given &
           lanes_bits((lanes_min(lanes_min(u, v), w) >= 0) | (lanes_max(lanes_max(u, v), w) <= 0));
}

// The slots of a mesh are in no order that the caller knows.
static bool comes_before(const shape *s, uint32_t slot, uint32_t other) {
    return shape_types[s->type]->in_packets
               ? part_name_of(s, slot).number < part_name_of(s, other).number
               : slot < other;
}

INLINE bool ray_part(const shape *target, uint32_t slot, const ray *r, const view *along,
                     cast_hit *hit) {
    compound_child room;
    const compound_child *child = part_as_child(target, slot, &room);
    if (child)
        return ray_child(child, *r, hit);
    vec3 corners[3];
    part_corners(target, slot, corners);
    return ray_triangle(corners, r, along, hit);
}

// Of hits at one distance, that on the first part wins.
__attribute__((flatten)) bool ray_parts(const shape *target, ray r, cast_hit *hit) {
    const vec3 side = vec3_perpendicular(r.direction);
    const view along = {r.origin, {side, vec3_cross(r.direction, side), r.direction}};
    // Projecting moves a corner by a rounding of its distance, which the search must allow for.
    const aabb bounds = shape_own_bounds(target);
    const float reach = vec3_largest(
        vec3_add(vec3_abs(vec3_sub(r.origin, aabb_center(bounds))), aabb_half(bounds)));
    part_walk walk;
    part_walk_begin(&walk, target, aabb_around(r.origin, vec3_splat(ROUNDING * reach)),
                    r.direction);
    if (shape_types[target->type]->in_packets || target->type == SHAPE_MIXED_COMPOUND)
        part_walk_cull(&walk, cull_for_ray, &along);
    bool found = false;
    for (uint32_t slot; part_walk_next(&walk, r.max_distance, &slot);) {
        cast_hit candidate;
        if (!ray_part(target, slot, &r, &along, &candidate))
            continue;
        if (!found || candidate.distance < hit->distance || comes_before(target, slot, hit->part))
            *hit = (cast_hit){.distance = candidate.distance,
                              .normal = candidate.normal,
                              .part = slot,
                              .inside = candidate.inside};
        found = true;
        r.max_distance = hit->distance;
    }
    return found;
}

bool cast_ray(const shape *target, const ray *r, cast_hit *hit) {
    part_name name = {0, target->material};
    if (shape_is_one_part(target)) {
        if (!shape_types[target->type]->cast_ray(target, r, hit))
            return false;
    } else if (sdf_starts_inside(target, *r, hit)) {
        return true;
    } else if (ray_parts(target, *r, hit)) {
        name = part_name_of(target, hit->part);
    } else {
        return false;
    }
    hit->point = vec3_add_scaled(r->origin, r->direction, hit->distance);
    hit->part = name.number;
    hit->material = name.material;
    return true;
}
