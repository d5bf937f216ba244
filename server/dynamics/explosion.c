#include "server/dynamics/explosion.h"

#include "server/collide/cast/cast.h"
#include "server/collide/cast/exposure.h"
#include "server/collide/shapes/part.h"
#include "server/dynamics/query.h"

// A body at rest may be sunk in a static one, and so may the point of an impact. So the line of
// sight starts this far within the body, and a surface that passes this near the centre hides
// nothing.
#define COVER_SKIN (2 * SLOP_MAX)

_Static_assert(EXPOSURE_SAMPLES == 64, "a word has a bit for each");

// From a sample to the centre.
typedef struct sight_line {
    vec3 direction;
    float length;
} sight_line;

// Returns those of the bits `open` whose lines the body does not cross.
static uint64_t left_open_by(const body *cover, point center, const sight_line *lines,
                             uint64_t open) {
    const pose at = body_pose(cover, center);
    const mat3 axes = mat3_from_quat(at.rotation);
    const vec3 end = mat3_apply_transposed(&axes, vec3_neg(at.position));
    for (uint64_t left = open; left; left &= left - 1) {
        const sight_line *line = &lines[__builtin_ctzll(left)];
        const vec3 direction = mat3_apply_transposed(&axes, line->direction);
        const ray sight = {vec3_add_scaled(end, direction, -line->length), direction, line->length};
        cast_hit hit;
        if (cast_ray(&cover->shape, &sight, &hit) &&
            vec3_dot(vec3_sub(hit.point, end), hit.normal) > COVER_SKIN)
            open ^= left & -left;
    }
    return open;
}

// A bit for each sample that has no cover. The box around the samples, moved to the centre, passes
// over all their lines.
static uint64_t open_samples(const simulation *sim, point center, pose at, const exposure *seen,
                             float skin) {
    const mat3 axes = mat3_from_quat(at.rotation);
    const vec3 base = pose_apply(at, vec3_scale(seen->direction, skin));
    sight_line lines[EXPOSURE_SAMPLES];
    aabb box = AABB_EMPTY;
    for (uint32_t i = 0; i < seen->count; i++) {
        const vec3 p = vec3_add(base, mat3_apply(&axes, seen->points[i]));
        const float length = max_f(vec3_length(p), TOUCHING);
        lines[i] = (sight_line){vec3_scale(p, -1 / length), length};
        box = aabb_include(box, p);
    }
    tree_cast walk;
    tree_cast_begin(&walk, &sim->trees[TREE_STATIC], aabb_at(box, center),
                    vec3_neg(aabb_center(box)));
    uint64_t open = UINT64_MAX >> (EXPOSURE_SAMPLES - seen->count);
    for (uint32_t slot; open && tree_cast_next(&walk, 1, &slot);)
        open = left_open_by(&sim->bodies[slot], center, lines, open);
    return open;
}

static float strength_at(const explosion *e, vec3 p) {
    return e->falloff > 0 ? clamp_f((e->radius - vec3_length(p)) / e->falloff, 0, 1) : 1;
}

// J = impulse * sum(area * strength) * direction, at the samples' weighted mean.
static void push_body(simulation *sim, const explosion *e, uint32_t slot,
                      character_pusher *push_character) {
    const body *b = &sim->bodies[slot];
    const pose at = body_pose(b, e->center);
    const vec3 viewpoint = pose_unapply(at, (vec3){0});
    const float skin = min_f(COVER_SKIN, b->extent.inner);
    vec3 linear = {0}, angular = {0}; // in the body's frame
    for (uint32_t part = 0; part < solid_part_count(&b->shape); part++) {
        exposure seen;
        expose_part(&b->shape, part, viewpoint, e->radius, &seen);
        if (seen.count == 0)
            continue;
        float area = 0;
        vec3 moment = {0};
        for (uint64_t open = open_samples(sim, e->center, at, &seen, skin); open;
             open &= open - 1) {
            const vec3 p = seen.points[__builtin_ctzll(open)];
            const float share = seen.area * strength_at(e, vec3_sub(p, viewpoint));
            area += share;
            moment = vec3_add_scaled(moment, vec3_sub(p, b->local_center), share);
        }
        const vec3 push = vec3_scale(seen.direction, e->impulse);
        linear = vec3_add_scaled(linear, push, area);
        angular = vec3_add(angular, vec3_cross(moment, push));
    }
    if (b->flags & BODY_CHARACTER)
        push_character(sim, slot, quat_rotate(at.rotation, linear));
    else if (!vec3_is_zero(linear) || !vec3_is_zero(angular))
        drive_impulse(sim, slot, quat_rotate(at.rotation, linear),
                      quat_rotate(at.rotation, angular));
}

void explosion_apply(simulation *sim, const explosion *e, slot_set *room,
                     character_pusher *push_character) {
    const physd_filter filter = {sizeof filter, .mask = e->mask};
    nearby walk;
    nearby_begin(&walk, sim, NULL,
                 aabb_at(aabb_around((vec3){0}, vec3_splat(e->radius)), e->center), &filter);
    for (uint32_t slot; nearby_next(&walk, &slot);)
        if ((body_responds(sim, slot) || sim->bodies[slot].flags & BODY_CHARACTER) &&
            !sim->rare_settings[slot].query_only)
            slot_set_add(room, slot);
    FOR_EACH_SLOT (slot, slot_set_take(room))
        push_body(sim, e, slot, push_character);
}
