// A part is sampled by a grid of parallel rays over its outline. The outline's area comes from its
// support points, so that it does not depend on how the grid falls.
#include "server/collide/cast/exposure.h"

#include "server/base/math/trig.h"
#include "server/collide/cast/nearest.h"
#include "server/collide/shapes/part.h"

// Rays along each side of the grid: over a whole outline, and over as much of one as is in range.
enum { WHOLE_SIDE = 4, CLIPPED_SIDE = 8 };

_Static_assert(CLIPPED_SIDE *CLIPPED_SIDE <= EXPOSURE_SAMPLES, "each ray may give a sample");

// An outline is refined until a step adds less than this share of the rectangle around it.
#define OUTLINE_ACCURACY 0.01f

// One convex shape, in its own frame, and the view of it.
typedef struct view {
    const shape *shape;
    convex part;
    vec3 eye;
    mat3 axes; // X and Y span the outline, and Z leads from the eye into the part
} view;

// ---- The outline --------------------------------------------------------------------------------

// The area between a chord and the outline, which runs anticlockwise from a to b. What is left at
// the end counts as a parabola's segment, 4/3 of its inscribed triangle (Archimedes).
static float area_beyond(const view *v, vec3 a, vec3 b, float accuracy) {
    const vec3 outward = vec3_cross(vec3_sub(b, a), v->axes.z);
    const vec3 apex = core_support(&v->part, outward);
    const float triangle = vec3_dot(vec3_sub(apex, a), outward) / 2;
    if (triangle <= accuracy)
        return 4 * triangle / 3;
    return triangle + area_beyond(v, a, apex, accuracy) + area_beyond(v, apex, b, accuracy);
}

// `left` and `right` are its ends along X. A round part shows a disc, drawn out along its segment.
static float outline_area(const view *v, vec3 left, vec3 right, float accuracy) {
    const convex *part = &v->part;
    if (!convex_is_round(part))
        return area_beyond(v, left, right, accuracy) + area_beyond(v, right, left, accuracy);
    const float length = 2 * part->half.y * vec3_length(vec3_cross(part->axes.y, v->axes.z));
    return part->radius * (PI * part->radius + 2 * length);
}

// Of the part's own axes, that which looks longest. The grid then fits a rod or a box closely.
static vec3 longest_across(const convex *part, vec3 along) {
    const vec3 half = aabb_half(convex_bounds(part));
    const vec3 seen =
        vec3_mul(vec3_mul(half, half), vec3_sub(vec3_splat(1), vec3_mul(along, along)));
    const vec3 axis = seen.x >= max_f(seen.y, seen.z) ? MAT3_IDENTITY.x
                      : seen.y >= seen.z              ? MAT3_IDENTITY.y
                                                      : MAT3_IDENTITY.z;
    return vec3_normalize_or(vec3_reject(axis, along), vec3_perpendicular(along));
}

// ---- Sampling -----------------------------------------------------------------------------------

// The rays start beside the eye. The window is in the view's X and Y.
static void sample_window(const view *v, aabb window, uint32_t side, float back, exposure *out) {
    const vec3 cell = vec3_scale(vec3_sub(window.max, window.min), 1 / (float)side);
    out->area = cell.x * cell.y;
    const vec3 first = {window.min.x + cell.x / 2, window.min.y + cell.y / 2, -back};
    const vec3 corner = vec3_add(v->eye, mat3_apply(&v->axes, first));
    ray r = {.direction = v->axes.z, .max_distance = FLT_MAX};
    for (uint32_t row = 0; row < side; row++) {
        const vec3 start = vec3_add_scaled(corner, v->axes.y, cell.y * (float)row);
        for (uint32_t column = 0; column < side; column++) {
            r.origin = vec3_add_scaled(start, v->axes.x, cell.x * (float)column);
            cast_hit hit;
            if (shape_types[v->shape->type]->cast_ray(v->shape, &r, &hit))
                out->points[out->count++] = vec3_add_scaled(r.origin, r.direction, hit.distance);
        }
    }
}

static void sample_view(const view *v, const cast_hit *closest, float range, exposure *out) {
    const vec3 right = convex_support(&v->part, v->axes.x),
               top = convex_support(&v->part, v->axes.y);
    const vec3 left = convex_support(&v->part, vec3_neg(v->axes.x));
    const vec3 bottom = convex_support(&v->part, vec3_neg(v->axes.y));
    const aabb outline = {{vec3_dot(vec3_sub(left, v->eye), v->axes.x),
                           vec3_dot(vec3_sub(bottom, v->eye), v->axes.y), 0},
                          {vec3_dot(vec3_sub(right, v->eye), v->axes.x),
                           vec3_dot(vec3_sub(top, v->eye), v->axes.y), 0}};
    const float gap = max_f(closest->distance, 0), back = gap - closest->distance;
    const aabb in_range =
        aabb_around((vec3){0}, vec3_splat(sqrtf(max_f(range * range - gap * gap, 0))));
    if (!aabb_contains(in_range, outline)) {
        const aabb window = {vec3_max(outline.min, in_range.min),
                             vec3_min(outline.max, in_range.max)};
        sample_window(v, window, CLIPPED_SIDE, back, out);
        return;
    }
    sample_window(v, outline, WHOLE_SIDE, back, out);
    if (out->count == 0) // a sliver has slipped between the rays
        out->points[out->count++] = closest->point;
    const float accuracy = OUTLINE_ACCURACY * out->area * WHOLE_SIDE * WHOLE_SIDE + FLT_MIN;
    out->area = outline_area(v, left, right, accuracy) / (float)out->count;
}

static void expose_convex(const shape *s, vec3 eye, float range, exposure *out) {
    cast_hit closest;
    out->count = 0;
    if (!closest_point(s, eye, range, &closest))
        return;
    view v = {.shape = s, .eye = eye};
    convex_place(&v.part, s, POSE_IDENTITY);
    out->direction = v.axes.z = vec3_neg(closest.normal);
    v.axes.x = longest_across(&v.part, v.axes.z);
    v.axes.y = vec3_cross(v.axes.z, v.axes.x);
    sample_view(&v, &closest, range, out);
    // From within, the area fades to nothing at the middle, where all sides face the eye alike.
    out->area *= clamp_f(1 + closest.distance / v.part.inner, 0, 1);
}

static bool is_hidden(const shape *solid, vec3 viewpoint, vec3 p) {
    const vec3 way = vec3_sub(p, viewpoint);
    const ray sight = {viewpoint, vec3_normalize_or(way, (vec3){0, 1, 0}),
                       (1 - 20 * ROUNDING) * vec3_length(way) - GRAZE};
    cast_hit hit;
    return !shape_is_convex(solid) && cast_ray(solid, &sight, &hit) && !hit.inside;
}

void expose_part(const shape *solid, uint32_t slot, vec3 viewpoint, float range, exposure *out) {
    compound_child room = {.shape = *solid, .pose = POSE_IDENTITY};
    const compound_child *part =
        shape_is_convex(solid) ? &room : child_of_solid(solid, slot, &room);
    expose_convex(&part->shape, pose_unapply(part->pose, viewpoint), range, out);
    if (out->count == 0)
        return;
    out->direction = quat_rotate(part->pose.rotation, out->direction);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < out->count; i++) {
        const vec3 p = out->points[kept] =
            shape_is_convex(solid) ? out->points[i] : pose_apply(part->pose, out->points[i]);
        kept += vec3_length_squared(vec3_sub(p, viewpoint)) <= range * range &&
                !is_hidden(solid, viewpoint, p);
    }
    out->count = kept;
}
