// Chooses the method for a pair, and has those for round shapes.
#include "server/collide/narrow/separating_axis.h"

#include "server/collide/narrow/support_face.h"

// ---- Spheres and capsules -----------------------------------------------------------------------

// From the nearest points of two cores. `fallback` is the normal if those are one.
INLINE separating_axis axis_of_points(const convex *a, vec3 on_a, const convex *b, vec3 on_b,
                                      vec3 fallback) {
    const vec3 between = vec3_sub(on_b, on_a);
    const float distance = vec3_length(between);
    const vec3 normal = distance > TOUCHING ? vec3_scale(between, 1 / distance) : fallback;
    return (separating_axis){normal, distance - a->radius - b->radius,
                             vec3_add_scaled(on_b, normal, -b->radius), false, 0};
}

static separating_axis segment_and_segment(const convex *a, const convex *b) {
    const segment core_a = convex_segment(a), core_b = convex_segment(b);
    if (b->kind == CONVEX_SPHERE)
        return axis_of_points(a, segment_nearest(&core_a, b->origin), b, b->origin,
                              a->kind == CONVEX_SPHERE ? a->axes.y : a->axes.x);
    const vec3 on_b = segments_nearest(&core_a, &core_b);
    return axis_of_points(a, segment_nearest(&core_a, on_b), b, on_b,
                          vec3_normalize_or(vec3_cross(a->axes.y, b->axes.y), a->axes.x));
}

// `excess` leads from the nearest point of `a` to the sphere's centre, in the frame of `a`.
INLINE separating_axis axis_to_sphere(const convex *a, const convex *sphere, vec3 excess,
                                      bool of_face) {
    const float distance = vec3_length(excess);
    const vec3 normal = mat3_apply(&a->axes, vec3_scale(excess, 1 / distance));
    return (separating_axis){normal, distance - sphere->radius,
                             vec3_add_scaled(sphere->origin, normal, -sphere->radius), of_face, 0};
}

static separating_axis box_and_sphere(const convex *box, const convex *sphere) {
    const vec3 center = convex_to_local(box, sphere->origin);
    const vec3 excess =
        vec3_sub(center, vec3_min(vec3_max(center, vec3_neg(box->half)), box->half));
    if (vec3_length_squared(excess) <= TOUCHING * TOUCHING)
        return sat_faces(box, sphere, FLT_MAX);
    return axis_to_sphere(box, sphere, excess,
                          (excess.x != 0) + (excess.y != 0) + (excess.z != 0) == 1);
}

static separating_axis cylinder_and_sphere(const convex *cylinder, const convex *sphere) {
    const vec3 center = convex_to_local(cylinder, sphere->origin);
    const vec3 outward = vec3_normalize_or((vec3){center.x, 0, center.z}, (vec3){1, 0, 0});
    const float past_side = vec3_dot(center, outward) - cylinder->half.x;
    const float past_cap = fabsf(center.y) - cylinder->half.y;
    if (past_side > TOUCHING && past_cap > TOUCHING)
        return axis_to_sphere(
            cylinder, sphere,
            (vec3){outward.x * past_side, copysignf(past_cap, center.y), outward.z * past_side},
            false);
    if (past_cap > past_side)
        return sat_faces(cylinder, sphere, FLT_MAX);
    return axis_along(cylinder, sphere, mat3_apply(&cylinder->axes, outward));
}

static separating_axis edges_and_sphere(const convex *triangle, const convex *sphere,
                                        vec3 fallback) {
    vec3 nearest = triangle->corners[0];
    float least = FLT_MAX;
    for (uint32_t k = 0; k < 3; k++) {
        const vec3 from = triangle->corners[k];
        const vec3 edge = vec3_sub(triangle->corners[next_corner(k)], from);
        const float share = vec3_dot(vec3_sub(sphere->origin, from), edge) /
                            max_f(vec3_length_squared(edge), FLT_MIN);
        const vec3 p = vec3_add_scaled(from, edge, clamp_f(share, 0, 1));
        const float squared = vec3_length_squared(vec3_sub(sphere->origin, p));
        if (squared < least) {
            least = squared;
            nearest = p;
        }
    }
    return axis_of_points(triangle, nearest, sphere, sphere->origin, fallback);
}

// ---- Overlapping cores --------------------------------------------------------------------------

// Penetration depth by iterated GJK, in place of EPA: push `b` clear along n, and let the closest
// points give the next n. The separation only grows, to a local maximum.
static separating_axis refine_penetration(const convex *a, const convex *b, separating_axis axis,
                                          float limit) {
    const float clear = CLEARING_SHARE * pair_inner(a, b);
    for (uint32_t step = 0; step < PUSH_STEPS && axis.separation <= limit; step++) {
        const float distance = max_f(clear - axis.separation - a->radius - b->radius, 0);
        const vec3 push = vec3_scale(axis.normal, distance);
        const convex pushed = convex_moved(b, push);
        separating_axis nearest;
        if (!gjk_distance(a, &pushed, axis.normal, FLT_MAX, &nearest))
            break;
        const separating_axis next = axis_along(a, b, nearest.normal);
        const bool settled =
            distance == 0 || next.separation <= axis.separation ||
            vec3_length_squared(vec3_sub(next.normal, axis.normal)) < PARALLEL_SINE_SQUARED;
        axis = axis_wider(axis, next);
        axis.point = vec3_sub(nearest.point, push);
        if (settled)
            break;
    }
    return axis;
}

// Of a sphere or capsule `b` and a box, hull or triangle.
static separating_axis polytope_and_round(const convex *a, const convex *b, float limit) {
    const separating_axis face = sat_faces(a, b, limit);
    const bool core_is_clear = face.separation > -b->radius;
    if (face.separation > limit || (core_is_clear && axis_meets_face(a, face)))
        return face;
    if (b->kind == CONVEX_SPHERE && a->kind == CONVEX_TRIANGLE)
        return triangle_covers(a, b->origin, 0) ? face : edges_and_sphere(a, b, face.normal);
    separating_axis nearest;
    if (gjk_distance(a, b, face.normal, limit, &nearest))
        return nearest;
    return refine_penetration(a, b, face, limit);
}

// ---- Curved parts -------------------------------------------------------------------------------

static convex shrunk(const convex *c, float by) {
    convex smaller = *c;
    if (c->type->tapered) // toward its origin, which keeps the slope of its side
        smaller.half = vec3_scale(c->half, 1 - min_f(by, c->inner) / c->inner);
    else if (c->type->curved)
        smaller.half = vec3_max(vec3_sub(c->half, vec3_splat(by)), vec3_splat(0));
    return smaller;
}

// A normal near the best, from the nearest points of thinner parts.
static vec3 rough_normal(const convex *a, const convex *b, vec3 guess, float limit) {
    const float amounts[] = {SLOP_SHARE * pair_inner(a, b), max_f(a->inner, b->inner) / 2, FLT_MAX};
    for (uint32_t i = 0; i < sizeof amounts / sizeof *amounts; i++) {
        const convex thin_a = shrunk(a, amounts[i]), thin_b = shrunk(b, amounts[i]);
        separating_axis nearest;
        if (gjk_distance(&thin_a, &thin_b, guess, limit + 3 * amounts[i], &nearest))
            return nearest.normal;
    }
    const mat3 *axes = a->type->curved ? &a->axes : &b->axes;
    return vec3_normalize_or(vec3_reject(vec3_sub(b->origin, a->origin), axes->y), axes->x);
}

static separating_axis snapped_to_side(const convex *a, const convex *b, const convex *revolved,
                                       separating_axis axis) {
    const float sign = revolved == a ? 1 : -1;
    const vec3 outward = vec3_scale(axis.normal, sign);
    if (!revolved->type->curved || !faces_side(revolved, outward))
        return axis;
    separating_axis side = axis_along(
        a, b,
        revolved->type->tapered
            ? vec3_scale(tapered_side(revolved, outward), sign)
            : vec3_normalize_or(vec3_reject(axis.normal, revolved->axes.y), axis.normal));
    side.point = axis.point;
    return side.separation + CAST_ACCURACY >= axis.separation ? side : axis;
}

// Out of a tapered part there are ways by either end and by the side, each the best near it.
static separating_axis out_by_side(const convex *a, const convex *b, const convex *tapered,
                                   separating_axis axis, float limit) {
    if (!tapered->type->tapered || axis.separation > -pair_slop(a, b))
        return axis;
    separating_axis start = NO_AXIS;
    static const float turn[8] = {1, 1, 0, -1, -1, -1, 0, 1};
    for (uint32_t i = 0; i < 8; i++) {
        const vec3 way = mat3_apply(&tapered->axes, (vec3){turn[i], 0, turn[(i + 2) % 8]});
        const vec3 side = tapered_side(tapered, way);
        start = axis_wider(start, axis_along(a, b, tapered == a ? side : vec3_neg(side)));
    }
    return axis_wider(axis, refine_penetration(a, b, start, limit));
}

static separating_axis curved_and_any(const convex *a, const convex *b, float limit, float tie) {
    const separating_axis face_a = sat_faces(a, b, limit);
    if (axis_is_final(a, face_a, limit, tie))
        return face_a;
    const separating_axis face_b = sat_faces(b, a, limit);
    if (axis_is_final(b, face_b, limit, tie))
        return axis_mirrored(face_b);
    const separating_axis face =
        face_a.separation + tie >= face_b.separation ? face_a : axis_mirrored(face_b);

    separating_axis axis = axis_along(a, b, rough_normal(a, b, face.normal, limit));
    axis = refine_penetration(a, b, axis, limit);
    axis = out_by_side(a, b, b, out_by_side(a, b, a, axis, limit), limit);
    axis = snapped_to_side(a, b, b, snapped_to_side(a, b, a, axis));
    return face.separation + CAST_ACCURACY >= axis.separation ? face : axis;
}

// ---- Any pair -----------------------------------------------------------------------------------

separating_axis axis_between(const convex *a, const convex *b, float limit, float tie) {
    if ((a->kind == CONVEX_SPHERE && b->kind != CONVEX_SPHERE) ||
        (a->kind == CONVEX_CAPSULE && !convex_is_round(b)))
        return axis_mirrored(axis_between(b, a, limit, tie));
    if (a->kind == CONVEX_PLANE)
        return sat_faces(a, b, limit);
    if (convex_is_round(a))
        return segment_and_segment(a, b);
    if (b->kind == CONVEX_SPHERE && a->kind == CONVEX_BOX)
        return box_and_sphere(a, b);
    if (b->kind == CONVEX_SPHERE && a->kind == CONVEX_CYLINDER)
        return cylinder_and_sphere(a, b);
    if (a->type->curved || b->type->curved)
        return a->type->tapered && b->kind == CONVEX_SPHERE ? tapered_and_sphere(a, b)
                                                            : curved_and_any(a, b, limit, tie);
    if (convex_is_round(b))
        return polytope_and_round(a, b, limit);
    if (a->kind == CONVEX_BOX && b->kind == CONVEX_BOX)
        return sat_boxes(a, b, limit, tie);
    return sat_polytopes(a, b, limit, tie);
}

// Conservative advancement (Mirtich, 1996): time += separation / -(normal . motion). That ends in a
// few steps for polytopes, and is Newton's method for round shapes.
bool advance_to_contact(const convex *a, const convex *b, vec3 motion, float reach,
                        separating_axis *axis, float *time) {
    const float speed = vec3_length(motion);
    *time = 0;
    for (uint32_t step = 0; step < CAST_STEPS && axis->separation > 0; step++) {
        const float closing = -vec3_dot(axis->normal, motion);
        if (axis->separation > closing * (reach - *time))
            return false;
        const float advance = axis->separation / closing;
        *time += advance;
        const convex moved = convex_moved(b, vec3_scale(motion, *time));
        const separating_axis next =
            axis_between(a, &moved, speed * (reach - *time) + CAST_ACCURACY, 0);
        const float accuracy = CAST_ACCURACY + ROUNDING * speed * *time;
        if (next.separation <= accuracy && vec3_dot(next.normal, motion) >= 0) {
            // It only grazes, or rounding has picked a plane that it is leaving.
            axis->separation = 0;
            axis->point = next.point;
            axis->of_face = axis->of_face || next.of_face; // the point may then be far off
            return true;
        }
        *axis = next;
        if (next.separation * speed <= accuracy * -vec3_dot(next.normal, motion))
            break;
    }
    return true;
}
