// A general cast takes microseconds, so triangles and flat faces have closed forms.
#include "server/features/vehicle/wheel_cast.h"

#include "server/collide/cast/cast.h"
#include "server/collide/shapes/part.h"
#include "server/features/vehicle/tuning.h"

// From the frame of a wheel at that lift to the shape's.
static vec3 on_wheel(const wheel_cast *c, float lift, vec3 p) {
    return vec3_add(c->center, mat3_apply(&c->axes, (vec3){p.x, p.y + lift, p.z}));
}

INLINE void take_to_shape(wheel_hit *out, const wheel_cast *c, const wheel_hit *own) {
    out->lift = own->lift;
    out->point = on_wheel(c, own->lift, own->point);
    out->normal = mat3_apply(&c->axes, vec3_normalize_or(own->normal, (vec3){0, 1, 0}));
    out->on_face = own->on_face;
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
    *out = (wheel_hit){lift, touch, plane.normal, plane.material, .on_face = true};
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
    *out = (wheel_hit){start - touch.distance, touch.point, touch.normal, touch.material,
                       .on_face = false};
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
    wheel_trial t = {cast->wheel, corners, .present = present};
    KERNELS(wheel_trial_kernels)->try_all(&t, 1);
    if (t.hit.lift > cast->hit->lift) {
        *cast->hit = t.hit;
        *cast->slot = cast->walk->slots[t.lane];
    }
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
    take_to_shape(hit, c, &best);
    hit->material = part_name_of(target, triangle).material;
    return true;
}

// The wheels search a mesh together, unless it is so fine that they find too much.
static bool search_mesh(const shape *target, const wheel_cast *casts, const wheel_hit *hits,
                        uint32_t count, tree_findings *out) {
    if (target->type != PHYSD_SHAPE_MESH || shape_is_scaled(target))
        return false;
    _Static_assert(PHYSD_MAX_WHEELS <= TREE_BOXES_MAX, "each wheel has a box");
    turned_box boxes[PHYSD_MAX_WHEELS];
    for (uint32_t i = 0; i < count; i++)
        boxes[i] = wheel_cast_box(&casts[i], hits[i].lift);
    return count > 0 && tree_find_in_turned(&target->geometry->tree, boxes, count, out);
}

static uint32_t cast_at_packets(const triangle_packet *packets, const tree_findings *near,
                                const wheel_cast *casts, wheel_hit *hits) {
    wheel_trial trials[TREE_FINDINGS_MAX];
    uint16_t best[PHYSD_MAX_WHEELS] = {0};
    uint32_t found = 0;
    for (uint32_t i = 0; i < near->count; i++) {
        trials[i].wheel = &casts[near->boxes[i]];
        trials[i].corners = packets[near->items[i]].corners;
        trials[i].present = (1 << FLOAT4_LANES) - 1; // a spare lane repeats another
    }
    if (near->count > 0)
        KERNELS(wheel_trial_kernels)->try_all(trials, near->count);
    for (uint32_t i = 0; i < near->count; i++) {
        const uint32_t own = near->boxes[i];
        const bool higher = trials[i].hit.lift > hits[own].lift;
        hits[own].lift = max_f(trials[i].hit.lift, hits[own].lift);
        best[own] = (uint16_t)max_u32(best[own], i * higher);
        found |= (uint32_t)higher << own;
    }
    FOR_EACH_BIT (i, found) {
        const wheel_trial *t = &trials[best[i]];
        const triangle_packet *q = &packets[near->items[best[i]]];
        take_to_shape(&hits[i], t->wheel, &t->hit);
        hits[i].material = q->materials[t->lane];
        hits[i].packet = q;
    }
    return found;
}

uint32_t cast_wheels(const shape *target, const wheel_cast *casts, wheel_hit *hits,
                     uint32_t count) {
    tree_findings near;
    if (search_mesh(target, casts, hits, count, &near))
        return cast_at_packets(target->geometry->packets, &near, casts, hits);
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found |= (uint32_t)cast_wheel(target, &casts[i], &hits[i]) << i;
    return found;
}
