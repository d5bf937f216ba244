#include "server/collide/narrow/part_contact.h"

#include "server/collide/shapes/part.h"

void contact_rewind(const part_pair *e, float time, part_contact *out) {
    if (time == 0)
        return;
    const float closed = -vec3_dot(out->normal, e->motion) * time;
    for (uint32_t i = 0; i < out->set.count; i++) {
        manifold_point *p = &out->set.points[i];
        *p = (manifold_point){vec3_add_scaled(p->position, e->motion, -time),
                              p->separation + closed};
    }
}

INLINE void points_at(const part_pair *e, const convex *b, separating_axis axis, point_set *out) {
    const bool has_curve = e->a->type->revolved || b->type->revolved;
    if (!has_curve || e->a->kind == CONVEX_TRIANGLE ||
        !points_on_patch(e->a, b, axis, e->margin, out))
        contact_points(e->a, b, axis, e->margin, out);
}

static void contact_at(const part_pair *e, separating_axis axis, float time, part_contact *out) {
    out->normal = axis.normal;
    if (time == 0) {
        points_at(e, e->b, axis, &out->set);
        return;
    }
    const convex moved = convex_moved(e->b, vec3_scale(e->motion, time));
    points_at(e, &moved, axis, &out->set);
    contact_rewind(e, time, out);
}

// A plane has no edge to pass by, and its normal is the only one.
void collide_plane(const part_pair *e, part_contact *out) {
    out->normal = e->a->axes.y;
    out->clearance = sat_faces(e->a, e->b, e->margin).separation;
    out->set.count = 0;
    if (out->clearance > e->margin)
        return;
    support_face side;
    convex_support_face(e->b, vec3_neg(out->normal), e->a, &side);
    for (uint32_t i = 0; i < side.count; i++) {
        const float separation = vec3_dot(vec3_sub(side.corners[i], e->a->origin), out->normal);
        out->set.points[out->set.count] = (manifold_point){side.corners[i], separation};
        out->set.count += separation <= e->margin;
    }
}

void collide_solids(const part_pair *e, collide_cache *cache, part_contact *out) {
    separating_axis axis;
    if (!sat_cached_edges(e->a, e->b, cache->feature, &axis))
        axis = axis_between(e->a, e->b, e->margin, TIE_SHARE * e->slop);
    cache->feature = axis.edges;
    out->clearance = axis.separation;
    out->set.count = 0;
    float time;
    if (axis.separation <= e->margin && choose_normal(e, &axis, &time) != APPROACH_PASSES)
        contact_at(e, axis, time, out);
}

// ---- Triangles ----------------------------------------------------------------------------------

// What lies beyond a triangle's edges.
typedef struct adjacency {
    uint32_t joined; // a bit for each edge that has a neighbour
    uint32_t active; // for each that has none, or one that falls away
    vec3 wings[3];
    vec3 planes[3 + FLOORS]; // of those that bend either way, turned away from the triangle
    uint32_t plane_count;
} adjacency;

INLINE bool rises(vec3 step, vec3 up) {
    const float height = vec3_dot(step, up);
    return height > 0 && height * height > FLAT_ANGLE * FLAT_ANGLE * vec3_length_squared(step);
}

static void find_adjacency(const convex *triangle, triangle_source source, adjacency *s) {
    s->joined = part_wings(source.surface, source.slot, s->wings);
    if (source.turned) { // the first edge is then the last
        const vec3 first = s->wings[0];
        s->wings[0] = s->wings[2];
        s->wings[2] = first;
        s->joined = (s->joined & 2) | (s->joined & 1) << 2 | s->joined >> 2;
    }
    s->active = ~s->joined & 7;
    FOR_EACH_BIT (k, s->joined) {
        const vec3 from = triangle->corners[k],
                   edge = vec3_sub(triangle->corners[next_corner(k)], from);
        s->wings[k] = vec3_sub(s->wings[k], source.origin);
        const vec3 step = vec3_sub(s->wings[k], from);
        const vec3 outward = vec3_add_scaled(
            step, edge, -vec3_dot(step, edge) / max_f(vec3_length_squared(edge), FLT_MIN));
        const bool falls = rises(outward, vec3_neg(triangle->normal));
        if (!falls && !rises(outward, triangle->normal))
            continue;
        const vec3 inward = vec3_sub(triangle->corners[next_corner(next_corner(k))], from);
        const vec3 normal = vec3_normalize_or(vec3_cross(edge, outward), triangle->normal);
        const vec3 away = vec3_dot(normal, inward) > 0 ? vec3_neg(normal) : normal;
        s->planes[s->plane_count++] = away;
        s->active |= (uint32_t)falls << k;
    }
}

// A bit for the edge that an axis meets, for the two beside a corner, or for all around the face.
static uint32_t edges_met(const convex *triangle, separating_axis axis, vec3 at, float slop) {
    const vec3 top = core_support(triangle, axis.normal);
    uint32_t corners = 0;
    for (uint32_t k = 0; k < 3; k++)
        corners |= (uint32_t)!rises(vec3_sub(top, triangle->corners[k]), axis.normal) << k;
    if (corners == 7)
        return 7;
    // On a curved part the point is better known than the normal.
    for (uint32_t k = 0; k < 3 && !axis.of_face; k++) {
        const segment edge =
            segment_between(triangle->corners[k], triangle->corners[next_corner(k)]);
        const vec3 offset = vec3_sub(at, edge.center);
        if (fabsf(vec3_dot(offset, edge.direction)) < edge.half - slop &&
            vec3_length_squared(vec3_reject(offset, edge.direction)) <
                TIE_SHARE * TIE_SHARE * slop * slop)
            return 1U << k;
    }
    const uint32_t ends = (corners >> 1 | corners << 2) & 7;
    return corners & ends ? corners & ends : corners | ends;
}

// The internal-edge test: whether an axis meets the face or an active edge. A flat or concave edge
// is not active, nor is one whose neighbour is further along the normal and so has a better
// contact, unless a penetration past the slop shows that the neighbour has not held.
static bool is_active(const part_pair *e, const adjacency *s, separating_axis axis, float time) {
    const vec3 at = axis_mirrored(axis).point;
    const uint32_t edges = edges_met(e->a, axis, at, e->slop);
    if (!(edges & s->active) || edges == 7)
        return edges == 7;
    const convex moved = convex_moved(e->b, vec3_scale(e->motion, time));
    FOR_EACH_BIT (k, edges & s->joined)
        if (rises(vec3_sub(s->wings[k], axis.of_face ? core_support(e->a, axis.normal) : at),
                  axis.normal))
            return axis.separation < -e->slop ||
                   (axis.of_face && !axis_meets_face(&moved, axis_mirrored(axis)));
    return true;
}

// Holds `b` by the triangle's own normal, where it is over the triangle after `time` ticks.
static void contact_with_face(const part_pair *e, float time, float least_separation,
                              part_contact *out) {
    const convex moved = convex_moved(e->b, vec3_scale(e->motion, time));
    // Skips a side that `b` overlaps only by being sunk, within the slop, into the top beside it.
    for (uint32_t i = 0; i < e->plane_count; i++)
        if (vec3_dot(e->planes[i], e->a->normal) < ALIGNED_COSINE &&
            axis_along(e->a, &moved, e->planes[i]).separation >= -e->slop)
            return;
    out->normal = e->a->normal;
    support_face side;
    convex_support_face(&moved, vec3_neg(out->normal), e->a, &side);
    points_over_triangle(e->a, &side, overhang_for(e->b, out->normal, 0), e->margin, &out->set);
    // Drops points deeper than the true penetration, as of a part that leans on a cliff.
    for (uint32_t i = 0; i < out->set.count; i++)
        if (out->set.points[i].separation < least_separation &&
            !triangle_covers(e->a, moved.origin, e->slop))
            out->set.count = 0;
    contact_rewind(e, time, out);
}

void collide_triangle(const part_pair *e, triangle_source source, part_contact *out) {
    const convex *triangle = e->a;
    out->set.count = 0;
    separating_axis axis = axis_between(triangle, e->b, e->margin, TIE_SHARE * e->slop);
    out->clearance = axis.separation;
    if (axis.separation > e->margin)
        return;

    adjacency around = {0};
    find_adjacency(triangle, source, &around);
    for (uint32_t i = 0; i < e->plane_count; i++)
        around.planes[around.plane_count++] = e->planes[i];
    part_pair among = *e;
    among.planes = around.planes;
    among.plane_count = around.plane_count;
    const float least_separation = min_f(axis.separation, 0) - e->slop;
    float time;
    const approach heading = choose_normal(&among, &axis, &time);
    if (heading == APPROACH_MEETS && !is_active(e, &around, axis, time))
        contact_with_face(&among, time, least_separation, out);
    else if (heading != APPROACH_PASSES)
        contact_at(e, axis, time, out);
}
