#include "server/collide/cast/nearest.h"

#include "server/collide/narrow/cull.h"
#include "server/collide/narrow/support_face.h"
#include "server/collide/sdf/sdf.h"

// The search for the part that is least separated from a probe.
typedef struct search {
    const shape *target;
    convex probe;
    vec3 origin; // of the probe's frame, in the target's
    float limit; // on the separation; it falls to the least so far
    bool found;
    uint32_t slot;
    convex part;
    separating_axis axis;
} search;

static void search_begin(search *s, const shape *target, const shape *probe, pose at, float limit) {
    s->target = target;
    s->origin = at.position;
    s->limit = limit;
    s->found = false;
    convex_place(&s->probe, probe, (pose){.rotation = at.rotation});
}

// Any axis that gives more than the limit rules a part out. Two guesses spare most the search for
// the best: the line between the centres, and the normal of the nearest part so far.
static bool is_ruled_out(const search *s, const convex *part) {
    if (convex_is_round(&s->probe) || part->kind == CONVEX_PLANE)
        return false;
    const vec3 between = vec3_normalize_or(vec3_sub(s->probe.origin, part->origin), part->axes.y);
    return axis_along(part, &s->probe, between).separation > s->limit ||
           (s->found && axis_along(part, &s->probe, s->axis.normal).separation > s->limit);
}

// A depth from axis_between is the least of all, unless a side is curved, or the core of a capsule
// is within a polytope.
static separating_axis best_axis(const convex *a, const convex *b, float limit) {
    if (a->kind == CONVEX_PLANE || a->kind == CONVEX_SPHERE || b->kind == CONVEX_SPHERE)
        return axis_between(a, b, limit, 0);
    if (a->type->curved || b->type->curved)
        return epa_penetration(a, b, limit);
    const separating_axis axis = axis_between(a, b, limit, 0);
    const bool is_core_within =
        convex_is_round(a) != convex_is_round(b) && axis.separation < -a->radius - b->radius;
    return is_core_within && axis.separation <= limit ? epa_penetration(a, b, limit) : axis;
}

static void try_part(search *s, uint32_t slot) {
    convex part;
    part_place(&part, s->target, slot, s->origin);
    if (is_ruled_out(s, &part))
        return;
    const separating_axis axis = best_axis(&part, &s->probe, s->limit);
    if (axis.separation > s->limit || (s->found && axis.separation == s->limit && slot >= s->slot))
        return;
    s->found = true;
    s->limit = axis.separation;
    s->slot = slot;
    s->part = part;
    s->axis = axis;
}

// `box` is about the origin. To go `outward`, the probe must be a ball there.
static void try_parts_in(search *s, aabb box, bool outward) {
    part_walk walk;
    part_walk_begin(&walk, s->target, bounds_at(box, s->origin), (vec3){0});
    if (outward)
        part_walk_outward(&walk, s->origin);
    round_path round = {&s->probe, s->origin, {0, 0, 0}, 0};
    part_walk_cull_round(&walk, &round);
    for (uint32_t slot;; try_part(s, slot)) {
        round.margin = max_f(s->limit, -s->probe.radius) + CAST_ACCURACY;
        if (!part_walk_next(&walk, outward ? round.margin + s->probe.radius : 0, &slot))
            return;
    }
}

static void describe(const search *s, vec3 on_part, cast_hit *hit) {
    const part_name name = part_name_of(s->target, s->slot);
    *hit = (cast_hit){s->limit,       vec3_add(s->origin, on_part),
                      s->axis.normal, name.number,
                      name.material,  s->limit <= 0};
}

// ---- The closest point --------------------------------------------------------------------------

// Searches ever larger balls, until one holds the nearest so far. Of a ball of radius r, only so
// much can be in the target's bounds as reaches sqrt(r^2 - the other axes' gaps^2) along an axis.
static void try_growing_balls(search *s) {
    const aabb bounds = shape_own_bounds(s->target);
    const vec3 gap = vec3_max(
        vec3_max(vec3_sub(bounds.min, s->origin), vec3_sub(s->origin, bounds.max)), (vec3){0});
    const float least = vec3_length(gap), rounding = 4 * ROUNDING * least;
    float radius = -FLT_MAX, beyond = shape_rough_size(s->target) / 1024 + CAST_ACCURACY + rounding;
    while (radius < s->limit + s->probe.radius) {
        radius = min_f(least + beyond, s->limit + s->probe.radius);
        beyond *= 2;
        const float spare = max_f((radius + rounding - least) * (radius + least), 0);
        const vec3 half = {sqrtf(spare + gap.x * gap.x), sqrtf(spare + gap.y * gap.y),
                           sqrtf(spare + gap.z * gap.z)};
        try_parts_in(s, aabb_around((vec3){0}, half), false);
    }
}

// The narrow phase needs a probe with an inside, and any ball gives the same answer.
bool closest_point(const shape *target, vec3 p, float max_distance, cast_hit *hit) {
    const shape ball = shape_sphere(SLOP_MAX);
    const bool is_buried = sdf_contains(target, p);
    search s;
    search_begin(&s, target, &ball, (pose){p, QUAT_IDENTITY},
                 (is_buried ? (float)LIMIT_DISTANCE : max_distance) - SLOP_MAX);
    if (shape_is_one_part(target))
        try_part(&s, 0);
    else if (parts_are_in_one_tree(target))
        try_parts_in(&s, aabb_around((vec3){0}, vec3_splat(max_distance)), true);
    else
        try_growing_balls(&s);
    if (!s.found)
        return false;
    s.limit += SLOP_MAX;
    const vec3 on_part = vec3_scale(s.axis.normal, -s.limit);
    if (is_buried) {
        s.limit = -s.limit;
        s.axis.normal = vec3_neg(s.axis.normal);
    }
    describe(&s, on_part, hit);
    return true;
}

// ---- Overlaps -----------------------------------------------------------------------------------

// A probe whose centre is inside a signed-distance shape leaves by the surface nearest to that.
static bool overlap_buried(const search *s, cast_hit *hit) {
    const vec3 center = vec3_add(s->origin, s->probe.origin);
    if (!sdf_contains(s->target, center) || !closest_point(s->target, center, 0, hit))
        return false;
    const vec3 lowest = convex_support(&s->probe, vec3_neg(hit->normal));
    hit->distance += vec3_dot(vec3_sub(lowest, s->probe.origin), hit->normal);
    return true;
}

bool deepest_overlap(const shape *target, const shape *probe, pose at, cast_hit *hit) {
    search s;
    search_begin(&s, target, probe, at, 0);
    if (shape_is_one_part(target))
        try_part(&s, 0);
    else if (overlap_buried(&s, hit))
        return true;
    else
        try_parts_in(&s, convex_bounds(&s.probe), false);
    if (s.found)
        describe(&s, witness_point(&s.part, &s.probe, s.axis), hit);
    return s.found;
}
