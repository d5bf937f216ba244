// Conservative advancement with turning (Mirtich, 1996), one pair of convex parts at a time.
#include "server/collide/cast/sweep.h"

#include "server/base/math/trig.h"
#include "server/collide/narrow/cull.h"
#include "server/collide/narrow/support_face.h"
#include "server/collide/sdf/sdf.h"
#include "server/collide/shapes/part.h"

pose sweep_pose(const sweep *s, float time) {
    const quat rotation = vec3_is_zero(s->turn)
                              ? s->rotation
                              : quat_mul(quat_from_turn(vec3_scale(s->turn, time)), s->rotation);
    const vec3 center = vec3_add_scaled(s->center, s->translation, time);
    return (pose){vec3_sub(center, quat_rotate(rotation, s->local_center)), rotation};
}

// Two sweeps in the frame of `a` at time 0, moved so that the centre of `b` starts at the origin,
// and seen from a frame that travels with `a`.
typedef struct toi_query {
    sweep a, b;
    vec3 origin; // in the frame of the shape a
    float depth;
    float max_time; // shrinks as impacts are found
    float approach; // of the present part of b; above 0 until it is needed
    impact first;
} toi_query;

// A bound on the speed of a surface along n: |(w x r) . n| <= |w x n| |r|, for an arm r.
static float turning_speed(const sweep *s, const convex *part, vec3 center, vec3 direction) {
    const float across = vec3_length(vec3_cross(s->turn, direction));
    if (across == 0)
        return 0;
    float arm = 0;
    if (part->kind == CONVEX_TRIANGLE) {
        for (uint32_t k = 0; k < 3; k++)
            arm = max_f(arm, vec3_length(vec3_sub(part->corners[k], center)));
        return across * arm;
    }
    // Spinning about its own axis does not change the outline of a round shape.
    const float tumbling = part->type->revolved
                               ? min_f(across, vec3_length(vec3_cross(s->turn, part->axes.y)))
                               : across;
    return across * vec3_length(vec3_sub(part->origin, center)) +
           tumbling * (part->outer - part->radius);
}

// A bound on how fast the separation falls: the lesser of that for a fixed plane and that for one
// that turns with `a`. The second is tighter near the pivot of a long shape.
static float closing_speed(const toi_query *c, const convex *a, const convex *b, vec3 normal,
                           float time) {
    const vec3 center_b = vec3_scale(c->b.translation, time);
    const float standing = turning_speed(&c->a, a, c->a.center, normal) +
                           turning_speed(&c->b, b, center_b, normal) -
                           vec3_dot(c->b.translation, normal);
    if (vec3_is_zero(c->a.turn))
        return standing;
    const float speed = vec3_length(c->b.translation);
    const float arm_b = vec3_length(vec3_sub(b->origin, center_b)) + b->outer - b->radius;
    const float arm_a = vec3_length(vec3_sub(center_b, c->a.center)) + speed * (1 - time) + arm_b;
    return min_f(standing, speed + vec3_length(c->a.turn) * arm_a + vec3_length(c->b.turn) * arm_b);
}

// A part of `a` after some time, from where it was at time 0.
static convex turned_part(const toi_query *c, const convex *start, float time) {
    convex part = *start;
    if (time == 0 || vec3_is_zero(c->a.turn))
        return part;
    const mat3 turn = mat3_from_quat(quat_from_turn(vec3_scale(c->a.turn, time)));
    const vec3 shift = vec3_sub(c->a.center, mat3_apply(&turn, c->a.center));
    part.origin = vec3_add(shift, mat3_apply(&turn, part.origin));
    if (part.kind == CONVEX_TRIANGLE) {
        for (uint32_t k = 0; k < 3; k++)
            part.corners[k] = vec3_add(shift, mat3_apply(&turn, part.corners[k]));
        part.normal = mat3_apply(&turn, part.normal);
    } else {
        part.axes = (mat3){mat3_apply(&turn, part.axes.x), mat3_apply(&turn, part.axes.y),
                           mat3_apply(&turn, part.axes.z)};
    }
    return part;
}

// The least separation of a part from the surface at time 0, or 0 if they are apart.
static float start_separation(const toi_query *c, const convex *b) {
    float least = 0;
    part_walk walk;
    part_walk_begin(&walk, c->a.shape, bounds_at(convex_bounds(b), c->origin), (vec3){0});
    for (uint32_t slot; part_walk_next(&walk, 0, &slot);) {
        convex triangle;
        part_place(&triangle, c->a.shape, slot, c->origin);
        least = min_f(least, axis_between(&triangle, b, least, 0).separation);
    }
    return least;
}

// The separation that counts as an impact: `depth` below that at the start, which on a floor is the
// least over all its triangles. It stays above -inner, the most that a triangle can penetrate.
static float target_separation(toi_query *c, const convex *a, const convex *b, float separation) {
    float start = min_f(separation, 0);
    if (a->kind != CONVEX_TRIANGLE)
        return start - c->depth;
    const float over_plane = sat_faces(a, b, FLT_MAX).separation;
    if (over_plane < start && over_plane > -b->inner) {
        c->approach = c->approach > 0 ? start_separation(c, b) : c->approach;
        start = min_f(start, max_f(over_plane, c->approach));
    }
    return max_f(start - c->depth, (start - b->inner) / 2 - max_f(c->depth - b->inner / 2, 0));
}

// The time that it finds depends on no other part, so their order does not decide which is first.
static bool advance_parts(toi_query *c, const convex *start_a, uint32_t slot_b) {
    float time = 0, goal = 0, accuracy = 0;
    for (uint32_t step = 0; time <= c->max_time; step++) {
        const convex a = turned_part(c, start_a, time);
        convex b;
        part_place_solid(&b, c->b.shape, slot_b, sweep_pose(&c->b, time));
        const separating_axis axis = axis_between(&a, &b, FLT_MAX, 0);
        if (step == 0) {
            goal = target_separation(c, &a, &b, axis.separation);
            accuracy = max_f(SWEEP_ACCURACY * (min_f(axis.separation, 0) - goal), CAST_ACCURACY);
            accuracy = min_f(accuracy, max_f(SWEEP_ACCURACY * c->depth, CAST_ACCURACY));
        }
        const float room = axis.separation - goal,
                    speed = closing_speed(c, &a, &b, axis.normal, time);
        if (room >= speed * (1 - time) && room >= 0)
            return false;
        if (room <= accuracy || step == SWEEP_STEPS) {
            c->max_time = time;
            c->first = (impact){time, witness_point(&a, &b, axis), axis.normal};
            return true;
        }
        time += room / speed;
    }
    return false;
}

// A box in the frame of `a` that holds a part of `b` throughout, if it moves by the translation.
static aabb swept_bounds(const toi_query *c, const convex *b) {
    const float arm = vec3_length(b->origin) + b->outer;
    const float swing_b = min_f(vec3_length(c->b.turn), 2) * (arm - b->radius);
    const float swing_a = min_f(vec3_length(c->a.turn), 2) *
                          (vec3_length(c->a.center) + vec3_length(c->b.translation) + arm);
    const aabb swung = aabb_grow(convex_bounds(b), swing_b);
    const aabb within = {vec3_max(swung.min, vec3_splat(-arm)),
                         vec3_min(swung.max, vec3_splat(arm))};
    return bounds_at(aabb_grow(within, swing_a), c->origin);
}

// A part that is on its way out of a signed-distance shape must not be stopped by the surface.
static bool sweep_part(toi_query *c, uint32_t slot_b) {
    const shape *a = c->a.shape;
    const float unnoticed = (1 - SWEEP_ACCURACY) * c->depth - CAST_ACCURACY; // no goal is above it
    const tumbling_path path = tumbling_path_of(&c->b, slot_b, c->origin, unnoticed);
    if (sdf_contains(a, vec3_add(c->origin, path.ends[0].origin)))
        return false;
    c->approach = 1;
    part_walk walk;
    part_walk_begin(&walk, a, swept_bounds(c, &path.ends[0]), c->b.translation);
    if (!shape_is_solid(a) && vec3_is_zero(c->a.turn))
        part_walk_cull(&walk, cull_for_tumbling, &path);
    bool found = false;
    for (uint32_t slot; part_walk_next(&walk, c->max_time, &slot);) {
        convex part;
        part_place(&part, a, slot, c->origin);
        found |= advance_parts(c, &part, slot_b);
    }
    return found;
}

bool sweep_impact(const sweep *a, const sweep *b, float depth, impact *out) {
    if (shape_goes_first(b->shape, a->shape)) {
        if (!sweep_impact(b, a, depth, out))
            return false;
        out->normal = vec3_neg(out->normal);
        return true;
    }
    if (!shape_is_solid(b->shape))
        return false;
    const quat frame = a->rotation;
    const vec3 between = quat_unrotate(frame, vec3_sub(b->center, a->center));
    toi_query c = {
        .a = {.shape = a->shape,
              .center = vec3_neg(between),
              .turn = quat_unrotate(frame, a->turn)},
        .b = {.shape = b->shape,
              .local_center = b->local_center,
              .rotation = quat_mul(quat_conjugate(frame), b->rotation),
              .translation = quat_unrotate(frame, vec3_sub(b->translation, a->translation)),
              .turn = quat_unrotate(frame, b->turn)},
        .origin = vec3_add(a->local_center, between),
        .depth = depth,
        .max_time = 1,
    };
    bool found = false;
    for (uint32_t slot_b = 0; slot_b < solid_part_count(b->shape); slot_b++)
        found |= sweep_part(&c, slot_b);
    if (found) {
        const vec3 origin = vec3_add_scaled(b->center, a->translation, c.first.time);
        *out = (impact){c.first.time, pose_apply((pose){origin, frame}, c.first.point),
                        quat_rotate(frame, c.first.normal)};
    }
    return found;
}
