// Moving shapes and overlaps.
#include "server/collide/cast/cast.h"

#include "server/collide/narrow/cull.h"
#include "server/collide/narrow/ghost_contacts.h"
#include "server/collide/narrow/support_face.h"
#include "server/collide/sdf/sdf.h"
#include "server/collide/shapes/part.h"

// How far a part can come along its path before it is near a part. Starting from there keeps the
// digits of a cast from afar.
static float safe_advance(const shape *target, uint32_t slot, const convex *moving, ray path) {
    convex part;
    part_place(&part, target, slot, path.origin);
    const vec3 back = vec3_neg(path.direction);
    return max_f(0.99f * (axis_along(&part, moving, back).separation - moving->outer), 0);
}

// Whether a plane that lies along the path keeps two touching parts apart, to within `slop`.
// Besides their faces, it may be the one where they touch, or one through an edge of a triangle.
static bool only_grazes(const convex *part, const convex *moved, vec3 direction,
                        separating_axis axis, float slop) {
    vec3 planes[4] = {vec3_normalize_or(vec3_reject(axis.normal, direction), axis.normal)};
    uint32_t count = 1;
    for (uint32_t k = 0; k < 3 && part->kind == CONVEX_TRIANGLE; k++) {
        const vec3 edge = vec3_sub(part->corners[next_corner(k)], part->corners[k]);
        const vec3 normal = vec3_normalize_or(vec3_cross(edge, direction), axis.normal);
        planes[count++] = vec3_dot(normal, axis.normal) < 0 ? vec3_neg(normal) : normal;
    }
    return moves_level_with(&(part_pair){part, moved, direction, 0, slop, planes, count}, axis);
}

// Goes on from `*distance`. A part that merely touches is free to leave, or to slide along.
static bool close_in(const convex *part, const convex *moving, ray path, float slop,
                     separating_axis *axis, float *distance, bool *inside) {
    const convex near = convex_moved(moving, vec3_scale(path.direction, *distance));
    const float reach = path.max_distance - *distance;
    *axis = axis_between(part, &near, reach, 0);
    *inside = axis->separation < -slop;
    if (axis->separation <= 0 && !*inside && vec3_dot(axis->normal, path.direction) > -ROUNDING &&
        reach > 0)
        return false;
    float further;
    if (!advance_to_contact(part, &near, path.direction, reach, axis, &further))
        return false;
    *distance += further;
    return true;
}

// GJK is quicker than a search for the best axis at each step, unless a closed form finds that.
static bool suits_gjk(const convex *part, const convex *moving) {
    return !convex_is_round(moving) && part->kind != CONVEX_PLANE;
}

// Sets all but the part and the material.
static bool cast_at_part(const shape *target, uint32_t slot, const convex *moving, ray path,
                         cast_hit *hit) {
    const float run = safe_advance(target, slot, moving, path);
    if (run > path.max_distance)
        return false;
    const vec3 origin = vec3_add_scaled(path.origin, path.direction, run);
    const float reach = path.max_distance - run;
    convex part;
    part_place(&part, target, slot, origin);
    const float size = part.kind == CONVEX_PLANE ? 0 : part.outer;
    const float slop = CAST_ACCURACY + ROUNDING / 2 * (vec3_length(path.origin) + size);
    separating_axis axis;
    float distance = 0;
    bool inside = false;
    const cast_outcome outcome =
        suits_gjk(&part, moving) ? gjk_cast(&part, moving, path.direction, reach,
                                            2 * (slop + ROUNDING * moving->outer), &axis, &distance)
                                 : CAST_NEARS;
    if (outcome == CAST_MISSES ||
        (outcome == CAST_NEARS && !close_in(&part, moving, (ray){origin, path.direction, reach},
                                            slop, &axis, &distance, &inside)))
        return false;
    const convex moved = convex_moved(moving, vec3_scale(path.direction, distance));
    // It is not stopped by the edge of the next part of the same floor.
    if (!inside && reach > 0 &&
        only_grazes(&part, &moved, path.direction, axis, slop + ROUNDING * (run + distance)))
        return false;
    hit->distance = min_f(run + distance, path.max_distance);
    hit->point = vec3_add(origin, witness_point(&part, &moved, axis));
    hit->normal = inside ? vec3_neg(path.direction) : axis.normal;
    hit->inside = inside;
    return true;
}

// Itself if it is round, and else the ball around it.
static convex round_bound(const convex *c) {
    if (convex_is_round(c))
        return *c;
    const shape ball = shape_sphere(c->outer);
    convex around;
    convex_place(&around, &ball, (pose){c->origin, QUAT_IDENTITY});
    return around;
}

bool cast_shape(const shape *target, const shape *moving, quat rotation, ray path, cast_hit *hit) {
    convex piece;
    convex_place(&piece, moving, (pose){.rotation = rotation});
    if (shape_is_one_part(target)) {
        hit->part = 0;
        hit->material = target->material;
        return cast_at_part(target, 0, &piece, path, hit);
    }
    const vec3 center = vec3_add(path.origin, piece.origin);
    if (sdf_starts_inside(target, (ray){center, path.direction, 0}, hit))
        return true;
    part_walk walk;
    part_walk_begin(&walk, target, bounds_at(convex_bounds(&piece), path.origin), path.direction);
    const convex bound = round_bound(&piece);
    const round_path round = {&bound, path.origin, path.direction, CAST_ACCURACY};
    part_walk_cull_round(&walk, &round);
    bool found = false;
    for (uint32_t slot; part_walk_next(&walk, path.max_distance, &slot);) {
        cast_hit candidate;
        if (!cast_at_part(target, slot, &piece, path, &candidate) ||
            (found && candidate.distance >= hit->distance && !candidate.inside))
            continue;
        const part_name name = part_name_of(target, slot);
        *hit = candidate;
        hit->part = name.number;
        hit->material = name.material;
        if (hit->inside)
            return true;
        found = true;
        path.max_distance = hit->distance;
    }
    return found;
}

bool shapes_overlap(const shape *a, const shape *b, pose b_in_a) {
    if (shape_goes_first(b, a))
        return shapes_overlap(b, a, pose_relative(b_in_a, POSE_IDENTITY));
    if (!shape_is_solid(b))
        return false;
    for (uint32_t slot_b = 0; slot_b < solid_part_count(b); slot_b++) {
        convex of_a, of_b;
        part_place_solid(&of_b, b, slot_b, (pose){.rotation = b_in_a.rotation});
        if (sdf_contains(a, vec3_add(b_in_a.position, of_b.origin)))
            return true;
        part_walk walk;
        part_walk_begin(&walk, a, bounds_at(convex_bounds(&of_b), b_in_a.position), (vec3){0});
        for (uint32_t slot; part_walk_next(&walk, 0, &slot);) {
            part_place(&of_a, a, slot, b_in_a.position);
            separating_axis nearest;
            // A point or a flat box has no inside for the faster methods to work from.
            if (of_b.inner == 0 ? !gjk_distance(&of_a, &of_b, of_b.axes.y, 0, &nearest) ||
                                      nearest.separation <= 0
                                : axis_between(&of_a, &of_b, 0, 0).separation <= 0)
                return true;
        }
    }
    return false;
}
