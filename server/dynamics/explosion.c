#include "server/dynamics/explosion.h"

#include "server/collide/cast/exposure.h"
#include "server/collide/shapes/part.h"
#include "server/dynamics/query.h"

// A body at rest may be sunk in a static one, and so may the point of an impact. So the line of
// sight starts this far within the body, and a surface that passes this near the centre hides
// nothing.
#define COVER_SKIN (2 * SLOP_MAX)

// `p` is relative to the centre.
static bool is_covered(const simulation *sim, point center, vec3 p) {
    const cast sight = {.origin = point_add(center, p),
                        .direction = vec3_normalize_or(vec3_neg(p), (vec3){0, 1, 0}),
                        .max_distance = vec3_length(p)};
    physd_hit hit;
    query_nearest_static(sim, &sight, &hit);
    return hit.found && vec3_dot(point_sub(hit.point, center), hit.normal) > COVER_SKIN;
}

static float strength_at(const explosion *e, vec3 p) {
    return e->falloff > 0 ? clamp_f((e->radius - vec3_length(p)) / e->falloff, 0, 1) : 1;
}

// J = impulse * sum(area * strength) * direction, at the samples' weighted mean.
static void push_body(simulation *sim, const explosion *e, uint32_t slot) {
    const body *b = &sim->bodies[slot];
    const pose at = body_pose(b, e->center);
    const vec3 viewpoint = pose_unapply(at, (vec3){0});
    const float skin = min_f(COVER_SKIN, b->extent.inner);
    vec3 linear = {0}, angular = {0}; // in the body's frame
    for (uint32_t part = 0; part < solid_part_count(&b->shape); part++) {
        exposure seen;
        expose_part(&b->shape, part, viewpoint, e->radius, &seen);
        for (const vec3 *p = seen.points; p < seen.points + seen.count; p++) {
            if (is_covered(sim, e->center,
                           pose_apply(at, vec3_add_scaled(*p, seen.direction, skin))))
                continue;
            const float size = e->impulse * seen.area * strength_at(e, vec3_sub(*p, viewpoint));
            const vec3 push = vec3_scale(seen.direction, size);
            linear = vec3_add(linear, push);
            angular = vec3_add(angular, vec3_cross(vec3_sub(*p, b->local_center), push));
        }
    }
    if (!vec3_is_zero(linear) || !vec3_is_zero(angular))
        drive_impulse(sim, slot, quat_rotate(at.rotation, linear),
                      quat_rotate(at.rotation, angular));
}

void explosion_apply(simulation *sim, const explosion *e, slot_set *room) {
    const physd_filter filter = {sizeof filter, .mask = e->mask};
    nearby walk;
    nearby_begin(&walk, sim, aabb_at(aabb_around((vec3){0}, vec3_splat(e->radius)), e->center),
                 &filter);
    for (uint32_t slot; nearby_next(&walk, &slot);)
        if (body_responds(sim, slot) && !sim->rare_settings[slot].query_only)
            slot_set_add(room, slot);
    FOR_EACH_SLOT (slot, slot_set_take(room))
        push_body(sim, e, slot);
}
