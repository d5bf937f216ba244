// Rays against each kind of shape.
#include "server/collide/cast/cast.h"
#include "server/collide/sdf/sdf.h"
#include "server/collide/shapes/part.h"
#include "server/collide/shapes/precise.h"

// The stretch of a ray that is inside a convex shape, narrowed by one of its bounds at a time.
typedef struct stretch {
    float enter, leave;
    vec3 normal; // where it enters; of any length
} stretch;

#define MISS ((stretch){.enter = FLT_MAX, .leave = -FLT_MAX})
#define WHOLE_LINE ((stretch){.enter = -FLT_MAX, .leave = FLT_MAX})

static stretch both(stretch a, stretch b) {
    stretch later = b.enter > a.enter ? b : a;
    later.leave = min_f(a.leave, b.leave);
    return later;
}

static stretch through_slab(float origin, float direction, float half, vec3 axis) {
    if (fabsf(direction) < 1e-20f)
        return fabsf(origin) <= half ? WHOLE_LINE : MISS;
    const float inverse = 1 / direction, side = copysignf(half, direction);
    return (stretch){(-side - origin) * inverse, (side - origin) * inverse,
                     vec3_scale(axis, -direction)};
}

// Through a ball about the origin; or a tube, for vectors with its axis taken out. Going by the
// nearest approach keeps the digits that the usual quadratic loses for a ray from afar.
static stretch through_round(vec3 origin, vec3 direction, float radius) {
    const float speed_squared = vec3_length_squared(direction);
    if (speed_squared < 1e-20f)
        return vec3_length_squared(origin) <= radius * radius ? WHOLE_LINE : MISS;
    const float inverse = 1 / speed_squared, middle = -vec3_dot(origin, direction) * inverse;
    const vec3 nearest = vec3_add_scaled(origin, direction, middle);
    const float room = radius * radius - vec3_length_squared(nearest);
    if (room < 0)
        return MISS;
    const float half = sqrtf(room * inverse);
    return (stretch){middle - half, middle + half, vec3_add_scaled(nearest, direction, -half)};
}

static stretch through_box(vec3 half, ray r) {
    return both(through_slab(r.origin.y, r.direction.y, half.y, (vec3){0, 1, 0}),
                both(through_slab(r.origin.x, r.direction.x, half.x, (vec3){1, 0, 0}),
                     through_slab(r.origin.z, r.direction.z, half.z, (vec3){0, 0, 1})));
}

static stretch through_tube(float radius, ray r) {
    return through_round((vec3){r.origin.x, 0, r.origin.z}, (vec3){r.direction.x, 0, r.direction.z},
                         radius);
}

static stretch through_cylinder(vec3 half, ray r) {
    return both(through_tube(half.x, r),
                through_slab(r.origin.y, r.direction.y, half.y, (vec3){0, 1, 0}));
}

// A ray that is in the capsule's tube beyond one end can only come in by the ball at that end.
static stretch through_capsule(vec3 half, ray r) {
    const stretch tube = through_tube(half.x, r);
    if (tube.enter > tube.leave)
        return MISS;
    const float height = r.origin.y + r.direction.y * max_f(tube.enter, 0);
    if (fabsf(height) <= half.y)
        return tube;
    return through_round((vec3){r.origin.x, r.origin.y - copysignf(half.y, height), r.origin.z},
                         r.direction, half.x);
}

static stretch through_hull(const geometry *g, ray r) {
    const polytope *hull = &g->hull;
    const vec3 origin = vec3_sub(r.origin, g->mass.center);
    quad_peak enter = peak_begin();
    quad leave = quad_splat(FLT_MAX);
    quad_mask beside = {0};
    for (uint32_t i = 0; i < quads_for(hull->face_count); i++) {
        const quad height = plane_heights(&hull->planes[i], origin);
        const quad sinking = -quad3_dot(&hull->planes[i].normal, r.direction);
        const quad_mask in = sinking > 0, out = sinking < 0;
        const quad distance = height / sinking;
        peak_add(&enter, quad_select(in, distance, quad_splat(-FLT_MAX)));
        leave = half_min(leave, quad_select(out, distance, leave));
        beside |= ~(in | out) & (height > 0);
    }
    if (quad_bits(beside))
        return MISS;
    return (stretch){peak_value(&enter), -quad_largest(-leave)[0],
                     polytope_normal(hull, peak_index(&enter))};
}

static stretch through(const shape *s, ray r) {
    switch (s->type) {
    case PHYSD_SHAPE_SPHERE:
        return through_round(r.origin, r.direction, s->half.x);
    case PHYSD_SHAPE_BOX:
        return through_box(s->half, r);
    case PHYSD_SHAPE_CAPSULE:
        return through_capsule(s->half, r);
    case PHYSD_SHAPE_CYLINDER:
        return through_cylinder(s->half, r);
    default:
        return through_hull(s->geometry, r);
    }
}

// Sets the distance, the normal and `inside`.
__attribute__((flatten)) static bool ray_convex(const shape *s, const ray *path, cast_hit *hit) {
    const ray r = *path;
    const stretch inside = through(s, r);
    if (inside.enter > min_f(inside.leave, r.max_distance) || inside.leave < 0)
        return false;
    const vec3 back = vec3_neg(r.direction);
    hit->inside = inside.enter < 0;
    hit->distance = inside.enter > 0 ? inside.enter : 0;
    hit->normal = hit->inside ? back : vec3_normalize_or(inside.normal, back);
    return true;
}

static bool ray_child(const compound_child *child, ray r, cast_hit *hit) {
    const ray local = {pose_unapply(child->pose, r.origin),
                       quat_unrotate(child->pose.rotation, r.direction), r.max_distance};
    if (!ray_convex(&child->shape, &local, hit))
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
    const double squared = dvec_dot(area, area), sinking = dvec_dot(area, dvec_from(r->direction));
    const float distance =
        (float)(sinking * sinking > (double)(FLAT_ANGLE * FLAT_ANGLE) * squared
                    ? dvec_dot(area, dvec_sub(dvec_from(corners[0]), dvec_from(r->origin))) /
                          sinking
                    : (u * seen[0].z + v * seen[1].z + w * seen[2].z) / (u + v + w));
    if (distance < 0 || distance > r->max_distance)
        return false;
    const dvec normal = dvec_normalize(area);
    hit->inside = false;
    hit->distance = fabsf(distance);
    hit->normal = dvec_round(sinking > 0 ? dvec_scale(normal, -1) : normal);
    return true;
}

// The same projection, to the bit. Rounding the products may lose a side, but cannot change it.
static uint32_t sift_for_ray(const void *context, const quad3 corners[3], uint32_t given,
                             float max_distance) {
    (void)max_distance;
    const view *along = context;
    quad x[3], y[3];
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++) {
        const quad3 offset = quad3_sub(corners[k], quad3_splat(along->origin));
        x[k] = quad3_dot(&offset, along->axes.x);
        y[k] = quad3_dot(&offset, along->axes.y);
    }
    const quad u = x[1] * y[2] - y[1] * x[2], v = x[2] * y[0] - y[2] * x[0],
               w = x[0] * y[1] - y[0] * x[1];
    return given &
           quad_bits((half_min(half_min(u, v), w) >= 0) | (half_max(half_max(u, v), w) <= 0));
}

// The slots of a mesh are in no order that the caller knows.
static bool comes_before(const shape *s, uint32_t slot, uint32_t other) {
    return s->type == PHYSD_SHAPE_MESH
               ? part_name_of(s, slot).number < part_name_of(s, other).number
               : slot < other;
}

INLINE bool ray_part(const shape *target, uint32_t slot, const ray *r, const view *along,
                     cast_hit *hit) {
    if (target->type == PHYSD_SHAPE_COMPOUND)
        return ray_child(&target->geometry->children[slot], *r, hit);
    vec3 corners[3];
    part_corners(target, slot, corners);
    return ray_triangle(corners, r, along, hit);
}

// Of hits at one distance, that on the first part wins.
__attribute__((flatten)) bool ray_parts(const shape *target, ray r, cast_hit *hit) {
    const vec3 side = vec3_perpendicular(r.direction);
    const view along = {r.origin, {side, vec3_cross(r.direction, side), r.direction}};
    // Projecting moves a corner by a rounding of its distance, which the search must allow for.
    const aabb bounds = target->geometry->bounds;
    const float reach = vec3_largest(
        vec3_add(vec3_abs(vec3_sub(r.origin, aabb_center(bounds))), aabb_half(bounds)));
    part_walk walk;
    part_walk_begin(&walk, target, aabb_around(r.origin, vec3_splat(ROUNDING * reach)),
                    r.direction);
    if (target->type == PHYSD_SHAPE_MESH)
        part_walk_sift(&walk, sift_for_ray, &along);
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
    if (shape_is_convex(target)) {
        if (!ray_convex(target, r, hit))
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
