// A general cast takes microseconds, so triangles and flat faces have closed forms here.
#include "server/features/vehicle/wheel_cast.h"

#include "server/collide/cast/cast.h"
#include "server/collide/shapes/part.h"
#include "server/features/vehicle/tuning.h"

#define NO_LIFT float4_splat(-FLT_MAX)

// From the frame of a wheel at that lift to the shape's.
static vec3 on_wheel(const wheel_cast *c, float lift, vec3 p) {
    return vec3_add(c->center, mat3_apply(&c->axes, (vec3){p.x, p.y + lift, p.z}));
}

// ---- Triangles, four at a time, in the wheel's frame --------------------------------------------

// The lift at which each lane touches, and where: from the wheel's centre.
typedef struct touches {
    float4 lift;
    vec3x4 point;
} touches;

// The part of an edge that is within the wheel's width is a segment in its plane. On the point
// (y, z) the centre rests at y + sqrt(r^2 - z^2), which is highest where the radius is square to
// the segment, or else at its nearer end.
INLINE void touch_edge(const wheel_cast *c, vec3x4 from, vec3x4 to, touches *best) {
    const vec3x4 d = vec3x4_sub(to, from);
    const float4 tiny = float4_splat(1e-12f), zero = {0}, one = float4_splat(1);
    const float4 per_x = 1 / lanes_select(lanes_abs(d.x) > tiny, d.x, tiny);
    const float4 left = (c->half_width - from.x) * per_x, right = (-c->half_width - from.x) * per_x;
    const float4 first = lanes_max(lanes_min(left, right), zero),
                 last = lanes_min(lanes_max(left, right), one);
    const float4 dz = lanes_select(lanes_abs(d.z) > tiny, d.z, tiny);
    const float4 square = c->radius * d.y / lanes_sqrt(d.y * d.y + dz * dz);
    const float4 t = lanes_clamp((lanes_negate_where(dz < 0, square) - from.z) / dz, first, last);
    const float4 y = from.y + d.y * t, z = from.z + d.z * t;
    const float4 depth = lanes_sqrt(lanes_max(c->radius * c->radius - z * z, zero));
    const int4 higher = (first <= last) & (depth > LEAST_COSINE * c->radius) & (y < c->highest) &
                        (y + depth > best->lift);
    *best = (touches){lanes_select(higher, y + depth, best->lift),
                      vec3x4_select(higher, (vec3x4){from.x + d.x * t, -depth, z}, best->point)};
}

// Whether each triangle, seen from above, covers a point. `n` is its normal, by its winding.
INLINE int4 covers(const vec3x4 corners[3], float4 x, float4 z, vec3x4 n) {
    int4 inside = {-1, -1, -1, -1};
    UNROLLED
    for (uint32_t k = 0; k < 3; k++) {
        const vec3x4 *a = &corners[k], *b = &corners[next_corner(k)];
        inside &= ((b->z - a->z) * (x - a->x) - (b->x - a->x) * (z - a->z)) * n.y >= 0;
    }
    return inside;
}

INLINE int4 straddles(float4 a, float4 b, float4 c, float half) {
    return (lanes_min(lanes_min(a, b), c) <= half) & (lanes_max(lanes_max(a, b), c) >= -half);
}

// The wheel rests on a triangle's plane with the lowest point of a rim. If the triangle does not
// cover that point, it can only hold the wheel lower, by an edge.
// Returns the lane that replaced `hit`, which is in the wheel's frame, or FLOAT4_LANES for none.
static uint32_t touch_triangles(const wheel_cast *c, const vec3x4 given[3], uint32_t present,
                                wheel_hit *hit) {
    vec3x4 p[3];
    UNROLLED
    for (uint32_t k = 0; k < 3; k++) {
        const vec3x4 offset = vec3x4_sub(given[k], vec3x4_splat(c->center));
        p[k] = (vec3x4){vec3x4_dot(&offset, c->axes.x), vec3x4_dot(&offset, c->axes.y),
                        vec3x4_dot(&offset, c->axes.z)};
    }
    present &= lanes_bits(straddles(p[0].x, p[1].x, p[2].x, c->half_width) &
                          straddles(p[0].z, p[1].z, p[2].z, c->radius));
    if (!present)
        return FLOAT4_LANES;
    const vec3x4 area = vec3x4_cross(vec3x4_sub(p[1], p[0]), vec3x4_sub(p[2], p[0]));
    const int4 facing_down = area.y < 0;
    const vec3x4 n = {lanes_negate_where(facing_down, area.x), lanes_abs(area.y),
                      lanes_negate_where(facing_down, area.z)};
    const float4 in_plane = lanes_sqrt(n.y * n.y + n.z * n.z) + 1e-30f;
    const float4 on_plane =
        (vec3x4_dots(n, p[0]) + c->half_width * lanes_abs(n.x) + c->radius * in_plane) /
        (n.y + 1e-30f);
    present &= lanes_bits((n.y * n.y > LEAST_COSINE * LEAST_COSINE * vec3x4_dots(n, n)) &
                          (on_plane > hit->lift));
    if (!present)
        return FLOAT4_LANES;
    const float4 scale = -c->radius / in_plane;
    const vec3x4 rim = {lanes_negate_where(n.x > 0, float4_splat(c->half_width)), n.y * scale,
                        n.z * scale};
    const int4 on_face = covers(p, rim.x, rim.z, area) & (on_plane + rim.y < c->highest);
    touches best = {lanes_select(on_face, on_plane, NO_LIFT), rim};
    if (present & ~lanes_bits(on_face)) {
        UNROLLED
        for (uint32_t k = 0; k < 3; k++)
            touch_edge(c, p[k], p[next_corner(k)], &best);
    }
    uint32_t highest = FLOAT4_LANES;
    FOR_EACH_BIT (lane, present) {
        if (best.lift[lane] <= hit->lift)
            continue;
        const bool flush = on_plane[lane] - best.lift[lane] < SEAM_DEPTH * c->radius;
        const vec3 at = vec3x4_get(&best.point, lane);
        const vec3 normal = flush ? vec3x4_get(&n, lane) : (vec3){0, -at.y, -at.z};
        *hit = (wheel_hit){best.lift[lane], at, normal, .on_face = flush};
        highest = lane;
    }
    return highest;
}

static wheel_hit in_shape(const wheel_cast *c, const wheel_hit *own, uint32_t material) {
    return (wheel_hit){own->lift, on_wheel(c, own->lift, own->point),
                       mat3_apply(&c->axes, vec3_normalize_or(own->normal, (vec3){0, 1, 0})),
                       material, own->on_face};
}

// ---- Solids -------------------------------------------------------------------------------------

// A convex shape or a plane lies wholly behind the plane that a ray finds. So if the wheel rests on
// that plane at a point of the shape, that is where it rests on the shape.
static bool rests_on_face(const shape *target, const wheel_cast *c, float lowest, wheel_hit *out) {
    const ray down = {vec3_add_scaled(c->center, c->axes.y, c->highest), vec3_neg(c->axes.y),
                      c->highest - lowest + (c->radius + c->half_width) / LEAST_COSINE};
    cast_hit plane;
    if (!cast_ray(target, &down, &plane) || plane.inside)
        return false;
    const vec3 n = mat3_apply_transposed(&c->axes, plane.normal);
    if (n.y < LEAST_COSINE)
        return false;
    const float scale = c->radius / sqrtf(n.y * n.y + n.z * n.z);
    const vec3 rim = {-copysignf(c->half_width, n.x), -n.y * scale, -n.z * scale};
    const float lift = c->highest - plane.distance - vec3_dot(n, rim) / n.y;
    const vec3 touch = on_wheel(c, lift, rim);
    *out = (wheel_hit){lift, touch, plane.normal, plane.material, true};
    return lift <= lowest ||
           shape_distance(target, touch) < 1e-3f * c->radius + ROUNDING * vec3_length(touch);
}

// A cylinder's axis is its Y. Any rotation that takes that to the axle, either way round, will do.
static bool rests_anywhere(const shape *target, const wheel_cast *c, float lowest, wheel_hit *out) {
    const vec3 axle = c->axes.x.y < 0 ? vec3_neg(c->axes.x) : c->axes.x;
    const quat rotation = quat_normalize((quat){axle.z, 0, -axle.x, 1 + axle.y});
    const shape cylinder = {.type = PHYSD_SHAPE_CYLINDER, .half = {c->radius, c->half_width, 0}};
    const float start = c->highest + c->radius;
    const ray down = {vec3_add_scaled(c->center, c->axes.y, start), vec3_neg(c->axes.y),
                      start - lowest};
    cast_hit touch;
    if (!cast_shape(target, &cylinder, rotation, down, &touch) || touch.inside)
        return false;
    *out = (wheel_hit){start - touch.distance, touch.point, touch.normal, touch.material, false};
    return vec3_dot(touch.normal, c->axes.y) > LEAST_COSINE &&
           vec3_dot(vec3_sub(touch.point, c->center), c->axes.y) < c->highest;
}

static bool cast_at_convex(const shape *target, const wheel_cast *c, wheel_hit *hit) {
    wheel_hit found;
    if (!rests_on_face(target, c, hit->lift, &found)) {
        const float half = (c->highest - hit->lift) / 2;
        const vec3 middle = vec3_add_scaled(c->center, c->axes.y, hit->lift + half);
        if (shape_distance(target, middle) > half + c->radius + c->half_width ||
            !rests_anywhere(target, c, hit->lift, &found))
            return false;
    }
    if (found.lift <= hit->lift)
        return false;
    *hit = found;
    return true;
}

static bool cast_at_child(const compound_child *child, wheel_cast c, wheel_hit *hit) {
    const quat turn = child->pose.rotation;
    c.center = pose_unapply(child->pose, c.center);
    c.axes = (mat3){quat_unrotate(turn, c.axes.x), quat_unrotate(turn, c.axes.y),
                    quat_unrotate(turn, c.axes.z)};
    if (!cast_at_convex(&child->shape, &c, hit))
        return false;
    hit->point = pose_apply(child->pose, hit->point);
    hit->normal = quat_rotate(turn, hit->normal);
    return true;
}

// ---- Any shape ----------------------------------------------------------------------------------

typedef struct surface_cast {
    const wheel_cast *wheel;
    const part_walk *walk;
    wheel_hit *hit;
    uint32_t *slot; // of the triangle that was hit
} surface_cast;

static uint32_t touch_and_cull(const void *context, const vec3x4 corners[3], uint32_t present,
                               float max_distance) {
    (void)max_distance;
    const surface_cast *cast = context;
    const uint32_t lane = touch_triangles(cast->wheel, corners, present, cast->hit);
    if (lane < FLOAT4_LANES)
        *cast->slot = cast->walk->slots[lane];
    return 0;
}

static bool cast_wheel(const shape *target, const wheel_cast *c, wheel_hit *hit) {
    if (shape_is_one_part(target))
        return cast_at_convex(target, c, hit);
    part_walk walk;
    part_walk_begin(&walk, target, aabb_grow(wheel_cast_bounds(c, hit->lift), CAST_ACCURACY),
                    (vec3){0});
    wheel_hit best = *hit;
    uint32_t triangle = UINT32_MAX;
    const surface_cast cast = {c, &walk, &best, &triangle};
    part_walk_cull(&walk, touch_and_cull, &cast);
    bool found = false;
    for (uint32_t slot; part_walk_next(&walk, 0, &slot);) { // every triangle is culled
        compound_child room;
        found |= cast_at_child(part_as_child(target, slot, &room), *c, hit);
    }
    if (best.lift <= hit->lift)
        return found;
    *hit = in_shape(c, &best, part_name_of(target, triangle).material);
    return true;
}

// The wheels search a mesh together, unless it is so fine that they find too much.
static bool search_mesh(const shape *target, const wheel_cast *casts, const wheel_hit *hits,
                        uint32_t count, tree_findings *out) {
    if (target->type != PHYSD_SHAPE_MESH || shape_is_scaled(target))
        return false;
    turned_box boxes[PHYSD_MAX_WHEELS];
    for (uint32_t i = 0; i < count; i++)
        boxes[i] = wheel_cast_box(&casts[i], hits[i].lift);
    return count > 0 && tree_find_in_turned(&target->geometry->tree, boxes, count, out);
}

uint32_t cast_wheels(const shape *target, const wheel_cast *casts, wheel_hit *hits,
                     uint32_t count) {
    uint32_t found = 0;
    tree_findings near;
    if (!search_mesh(target, casts, hits, count, &near)) {
        for (uint32_t i = 0; i < count; i++)
            found |= (uint32_t)cast_wheel(target, &casts[i], &hits[i]) << i;
        return found;
    }
    for (const struct tree_finding *f = near.all; f < near.all + near.count; f++) {
        const triangle_packet *q = &target->geometry->packets[f->item];
        const uint32_t lane =
            touch_triangles(&casts[f->box], q->corners, q->present, &hits[f->box]);
        if (lane < FLOAT4_LANES) {
            hits[f->box].material = q->materials[lane];
            found |= 1U << f->box;
        }
    }
    FOR_EACH_BIT (i, found)
        hits[i] = in_shape(&casts[i], &hits[i], hits[i].material);
    return found;
}
