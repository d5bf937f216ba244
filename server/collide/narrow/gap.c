// Chooses the method for a pair, and has those for round shapes.
#include "server/collide/narrow/gap.h"

// ---- Spheres and capsules -----------------------------------------------------------------------

// From the nearest points of two cores. `fallback` is the normal if those are one.
INLINE gap gap_of_points(const convex *a, vec3 on_a, const convex *b, vec3 on_b, vec3 fallback) {
    const vec3 between = vec3_sub(on_b, on_a);
    const float distance = vec3_length(between);
    const vec3 normal = distance > TOUCHING ? vec3_scale(between, 1 / distance) : fallback;
    return (gap){normal, distance - a->radius - b->radius,
                 vec3_add_scaled(on_b, normal, -b->radius), false, 0};
}

static gap gap_of_spines(const convex *a, const convex *b) {
    const segment spine_a = convex_spine(a), spine_b = convex_spine(b);
    if (b->kind == CONVEX_SPHERE)
        return gap_of_points(a, segment_nearest(&spine_a, b->origin), b, b->origin,
                             a->kind == CONVEX_SPHERE ? a->axes.y : a->axes.x);
    const vec3 on_b = segments_nearest(&spine_a, &spine_b);
    return gap_of_points(a, segment_nearest(&spine_a, on_b), b, on_b,
                         vec3_normalize_or(vec3_cross(a->axes.y, b->axes.y), a->axes.x));
}

// `excess` leads from the nearest point of `a` to the sphere's centre, in the frame of `a`.
INLINE gap gap_outside(const convex *a, const convex *sphere, vec3 excess, bool of_face) {
    const float distance = vec3_length(excess);
    const vec3 normal = mat3_apply(&a->axes, vec3_scale(excess, 1 / distance));
    return (gap){normal, distance - sphere->radius,
                 vec3_add_scaled(sphere->origin, normal, -sphere->radius), of_face, 0};
}

static gap gap_of_box_and_sphere(const convex *box, const convex *sphere) {
    const vec3 center = convex_to_local(box, sphere->origin);
    const vec3 excess =
        vec3_sub(center, vec3_min(vec3_max(center, vec3_neg(box->half)), box->half));
    if (vec3_length_squared(excess) <= TOUCHING * TOUCHING)
        return gap_over_faces(box, sphere, FLT_MAX);
    return gap_outside(box, sphere, excess,
                       (excess.x != 0) + (excess.y != 0) + (excess.z != 0) == 1);
}

static gap gap_of_cylinder_and_sphere(const convex *cylinder, const convex *sphere) {
    const vec3 center = convex_to_local(cylinder, sphere->origin);
    const vec3 outward = vec3_normalize_or((vec3){center.x, 0, center.z}, (vec3){1, 0, 0});
    const float past_side = vec3_dot(center, outward) - cylinder->half.x;
    const float past_cap = fabsf(center.y) - cylinder->half.y;
    if (past_side > TOUCHING && past_cap > TOUCHING)
        return gap_outside(
            cylinder, sphere,
            (vec3){outward.x * past_side, copysignf(past_cap, center.y), outward.z * past_side},
            false);
    if (past_cap > past_side)
        return gap_over_faces(cylinder, sphere, FLT_MAX);
    return gap_along(cylinder, sphere, mat3_apply(&cylinder->axes, outward));
}

static gap gap_of_rim_and_sphere(const convex *triangle, const convex *sphere, vec3 fallback) {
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
    return gap_of_points(triangle, nearest, sphere, sphere->origin, fallback);
}

// ---- Overlapping cores --------------------------------------------------------------------------

// Pushes `b` clear along the normal, and takes the direction between the nearest points there for
// the next normal. The gap can only widen, and a few rounds find the best that is near the first.
static gap gap_by_pushing(const convex *a, const convex *b, gap g, float limit) {
    const float clear = CLEARING_SHARE * pair_inner(a, b);
    for (uint32_t step = 0; step < PUSH_STEPS && g.separation <= limit; step++) {
        const float distance = max_f(clear - g.separation - a->radius - b->radius, 0);
        const vec3 push = vec3_scale(g.normal, distance);
        const convex pushed = convex_moved(b, push);
        gap nearest;
        if (!gap_of_nearest(a, &pushed, g.normal, FLT_MAX, &nearest))
            break;
        const gap next = gap_along(a, b, nearest.normal);
        const bool settled =
            distance == 0 || next.separation <= g.separation ||
            vec3_length_squared(vec3_sub(next.normal, g.normal)) < PARALLEL_SINE_SQUARED;
        g = gap_wider(g, next);
        g.point = vec3_sub(nearest.point, push);
        if (settled)
            break;
    }
    return g;
}

// Of a sphere or capsule `b` and a box, hull or triangle.
static gap gap_of_polytope_and_round(const convex *a, const convex *b, float limit) {
    const gap face = gap_over_faces(a, b, limit);
    const bool core_is_clear = face.separation > -b->radius;
    if (face.separation > limit || (core_is_clear && gap_meets_face(a, face)))
        return face;
    if (b->kind == CONVEX_SPHERE && a->kind == CONVEX_TRIANGLE)
        return triangle_covers(a, b->origin, 0) ? face : gap_of_rim_and_sphere(a, b, face.normal);
    gap nearest;
    if (gap_of_nearest(a, b, face.normal, limit, &nearest))
        return nearest;
    return gap_by_pushing(a, b, face, limit);
}

// ---- Curved parts -------------------------------------------------------------------------------

static convex shrunk(const convex *c, float by) {
    convex smaller = *c;
    if (c->type->curved)
        smaller.half = vec3_max(vec3_sub(c->half, vec3_splat(by)), vec3_splat(0));
    return smaller;
}

// A normal near the best, from the nearest points of thinner parts.
static vec3 rough_normal(const convex *a, const convex *b, vec3 guess, float limit) {
    const float amounts[] = {SLOP_SHARE * pair_inner(a, b), max_f(a->inner, b->inner) / 2, FLT_MAX};
    for (uint32_t i = 0; i < sizeof amounts / sizeof *amounts; i++) {
        const convex thin_a = shrunk(a, amounts[i]), thin_b = shrunk(b, amounts[i]);
        gap nearest;
        if (gap_of_nearest(&thin_a, &thin_b, guess, limit + 3 * amounts[i], &nearest))
            return nearest.normal;
    }
    const mat3 *axes = a->type->curved ? &a->axes : &b->axes;
    return vec3_normalize_or(vec3_reject(vec3_sub(b->origin, a->origin), axes->y), axes->x);
}

static gap snapped_to_side(const convex *a, const convex *b, const convex *cylinder, gap g) {
    if (cylinder->kind != CONVEX_CYLINDER ||
        fabsf(vec3_dot(g.normal, cylinder->axes.y)) > SIDE_SINE)
        return g;
    gap side =
        gap_along(a, b, vec3_normalize_or(vec3_reject(g.normal, cylinder->axes.y), g.normal));
    side.point = g.point;
    return side.separation + CAST_ACCURACY >= g.separation ? side : g;
}

static gap gap_of_curved(const convex *a, const convex *b, float limit, float tie) {
    const gap face_a = gap_over_faces(a, b, limit);
    if (gap_is_settled(a, face_a, limit, tie))
        return face_a;
    const gap face_b = gap_over_faces(b, a, limit);
    if (gap_is_settled(b, face_b, limit, tie))
        return gap_mirrored(face_b);
    const gap face = face_a.separation + tie >= face_b.separation ? face_a : gap_mirrored(face_b);

    gap g = gap_along(a, b, rough_normal(a, b, face.normal, limit));
    g = gap_by_pushing(a, b, g, limit);
    g = snapped_to_side(a, b, b, snapped_to_side(a, b, a, g));
    return face.separation + CAST_ACCURACY >= g.separation ? face : g;
}

// ---- Any pair -----------------------------------------------------------------------------------

gap gap_between(const convex *a, const convex *b, float limit, float tie) {
    if ((a->kind == CONVEX_SPHERE && b->kind != CONVEX_SPHERE) ||
        (a->kind == CONVEX_CAPSULE && !convex_is_round(b)))
        return gap_mirrored(gap_between(b, a, limit, tie));
    if (convex_is_round(a))
        return gap_of_spines(a, b);
    if (b->kind == CONVEX_SPHERE && a->kind == CONVEX_BOX)
        return gap_of_box_and_sphere(a, b);
    if (b->kind == CONVEX_SPHERE && a->kind == CONVEX_CYLINDER)
        return gap_of_cylinder_and_sphere(a, b);
    if (a->type->curved || b->type->curved)
        return gap_of_curved(a, b, limit, tie);
    if (convex_is_round(b))
        return gap_of_polytope_and_round(a, b, limit);
    if (a->kind == CONVEX_BOX && b->kind == CONVEX_BOX)
        return gap_of_boxes(a, b, limit, tie);
    return gap_of_polytopes(a, b, limit, tie);
}

// Conservative advancement (Mirtich, 1996): `b` cannot touch before it reaches the gap's plane.
// That ends in a few steps for polytopes, and is Newton's method for round shapes.
bool gap_close(const convex *a, const convex *b, vec3 motion, float reach, gap *g, float *time) {
    const float speed = vec3_length(motion);
    *time = 0;
    for (uint32_t step = 0; step < CAST_STEPS && g->separation > 0; step++) {
        const float closing = -vec3_dot(g->normal, motion);
        if (g->separation > closing * (reach - *time))
            return false;
        const float advance = g->separation / closing;
        *time += advance;
        const convex moved = convex_moved(b, vec3_scale(motion, *time));
        const gap next = gap_between(a, &moved, speed * (reach - *time) + CAST_ACCURACY, 0);
        const float accuracy = CAST_ACCURACY + ROUNDING * speed * *time;
        if (next.separation <= accuracy && vec3_dot(next.normal, motion) >= 0) {
            // It only grazes, or rounding has picked a plane that it is leaving.
            g->separation = 0;
            g->point = next.point;
            g->of_face = g->of_face || next.of_face; // the point may then be far off
            return true;
        }
        *g = next;
        if (next.separation * speed <= accuracy * -vec3_dot(next.normal, motion))
            break;
    }
    return true;
}
