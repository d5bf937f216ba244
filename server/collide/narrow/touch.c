#include "server/collide/narrow/touch.h"

#include "server/collide/shapes/part.h"

void touch_carry_back(const encounter *e, float time, touch *out) {
    if (time == 0)
        return;
    const float closed = -vec3_dot(out->normal, e->motion) * time;
    for (uint32_t i = 0; i < out->set.count; i++) {
        manifold_point *p = &out->set.points[i];
        *p = (manifold_point){vec3_add_scaled(p->position, e->motion, -time),
                              p->separation + closed};
    }
}

static void touch_at(const encounter *e, gap g, float time, touch *out) {
    out->normal = g.normal;
    if (time == 0) {
        points_of_gap(e->a, e->b, g, e->margin, &out->set);
        return;
    }
    const convex moved = convex_moved(e->b, vec3_scale(e->motion, time));
    points_of_gap(e->a, &moved, g, e->margin, &out->set);
    touch_carry_back(e, time, out);
}

void touch_solids(const encounter *e, collide_cache *cache, touch *out) {
    gap g;
    if (!gap_of_edges(e->a, e->b, cache->feature, &g))
        g = gap_between(e->a, e->b, e->margin, TIE_SHARE * e->slop);
    cache->feature = g.edges;
    out->clearance = g.separation;
    out->set.count = 0;
    float time;
    if (g.separation <= e->margin && steer(e, &g, &time) != COURSE_PASSES)
        touch_at(e, g, time, out);
}

// ---- Triangles ----------------------------------------------------------------------------------

// What lies beyond a triangle's edges.
typedef struct surroundings {
    uint32_t joined;  // a bit for each edge that has a neighbour
    uint32_t exposed; // for each that has none, or one that falls away
    vec3 wings[3];
    vec3 planes[3 + FLOORS]; // of those that bend either way, turned away from the triangle
    uint32_t plane_count;
} surroundings;

INLINE bool rises(vec3 step, vec3 up) {
    const float height = vec3_dot(step, up);
    return height > 0 && height * height > FLAT_ANGLE * FLAT_ANGLE * vec3_length_squared(step);
}

static void look_around(const convex *triangle, triangle_source source, surroundings *s) {
    s->joined = part_wings(source.surface, source.slot, s->wings);
    if (source.turned) { // the first edge is then the last
        const vec3 first = s->wings[0];
        s->wings[0] = s->wings[2];
        s->wings[2] = first;
        s->joined = (s->joined & 2) | (s->joined & 1) << 2 | s->joined >> 2;
    }
    s->exposed = ~s->joined & 7;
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
        s->exposed |= (uint32_t)falls << k;
    }
}

// The edge that a gap meets a triangle at, or the two beside a corner, or all for the face, as
// bits.
static uint32_t edges_met(const convex *triangle, gap g, vec3 at, float slop) {
    const vec3 top = core_support(triangle, g.normal);
    uint32_t corners = 0;
    for (uint32_t k = 0; k < 3; k++)
        corners |= (uint32_t)!rises(vec3_sub(top, triangle->corners[k]), g.normal) << k;
    if (corners == 7)
        return 7;
    // On a curved piece the point is better known than the normal.
    for (uint32_t k = 0; k < 3 && !g.of_face; k++) {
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

// Whether the surface itself can be touched along a gap to one of its triangles. It cannot where it
// goes on flat or hollow. Nor can it where a neighbour stands further out, and so has a better
// contact; but an overlap past the slop shows that the neighbour has not held.
static bool is_exposed(const encounter *e, const surroundings *s, gap g, float time) {

    const vec3 at = gap_mirrored(g).point;
    const uint32_t edges = edges_met(e->a, g, at, e->slop);
    if (!(edges & s->exposed) || edges == 7)
        return edges == 7;
    const convex moved = convex_moved(e->b, vec3_scale(e->motion, time));
    FOR_EACH_BIT (k, edges & s->joined)
        if (rises(vec3_sub(s->wings[k], g.of_face ? core_support(e->a, g.normal) : at), g.normal))
            return g.separation < -e->slop ||
                   (g.of_face && !gap_meets_face(&moved, gap_mirrored(g)));
    return true;
}

// Holds `b` by the triangle's own normal, where it is over the triangle after `time` ticks.
static void touch_face(const encounter *e, float time, float least_separation, touch *out) {
    const convex moved = convex_moved(e->b, vec3_scale(e->motion, time));
    // A crate that has sunk into a table top reaches a hair's breadth down its side.
    for (uint32_t i = 0; i < e->plane_count; i++)
        if (vec3_dot(e->planes[i], e->a->normal) < ALIGNED_COSINE &&
            gap_along(e->a, &moved, e->planes[i]).separation >= -e->slop)
            return;
    out->normal = e->a->normal;
    patch side;
    patch_facing(&moved, vec3_neg(out->normal), e->a, &side);
    points_over_triangle(e->a, &side, bleed_for(e->b, out->normal, 0), e->margin, &out->set);
    // A piece that leans on a cliff reaches far below the top, and a hair's breadth under it.
    for (uint32_t i = 0; i < out->set.count; i++)
        if (out->set.points[i].separation < least_separation &&
            !triangle_covers(e->a, moved.origin, e->slop))
            out->set.count = 0;
    touch_carry_back(e, time, out);
}

void touch_triangle(const encounter *e, triangle_source source, touch *out) {
    const convex *triangle = e->a;
    out->set.count = 0;
    gap g = gap_between(triangle, e->b, e->margin, TIE_SHARE * e->slop);
    out->clearance = g.separation;
    if (g.separation > e->margin)
        return;

    surroundings around = {0};
    look_around(triangle, source, &around);
    for (uint32_t i = 0; i < e->plane_count; i++)
        around.planes[around.plane_count++] = e->planes[i];
    encounter among = *e;
    among.planes = around.planes;
    among.plane_count = around.plane_count;
    const float least_separation = min_f(g.separation, 0) - e->slop;
    float time;
    const course heading = steer(&among, &g, &time);
    if (heading == COURSE_MEETS && !is_exposed(e, &around, g, time))
        touch_face(&among, time, least_separation, out);
    else if (heading != COURSE_PASSES)
        touch_at(e, g, time, out);
}
