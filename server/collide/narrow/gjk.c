// The nearest points of two cores (Gilbert, Johnson and Keerthi, 1988).
//
// The simplex is kept in doubles: its corners may be a kilometre long and pass the origin by a
// millimetre.
#include "server/base/math/dvec.h"
#include "server/collide/narrow/separating_axis.h"

typedef struct corner {
    dvec between; // from a point of a to a point of b
    vec3 on_b;
} corner;

// The point of a simplex that is nearest to the origin, in weights of some of its corners.
typedef struct barycentric {
    dvec nearest;
    double squared;
    uint32_t count;
    uint8_t corners[3];
    double weights[3];
} barycentric;

INLINE barycentric closest_on_corner(const corner *s, uint8_t i) {
    return (barycentric){s[i].between, dvec_dot(s[i].between, s[i].between), 1, {i}, {1}};
}

// Here and below, corner i is the newest. It was found beyond the others, so it has a weight.
INLINE barycentric closest_on_edge(const corner *s, uint8_t i, uint8_t j) {
    const dvec edge = dvec_sub(s[j].between, s[i].between);
    const double along = -dvec_dot(s[i].between, edge), squared = dvec_dot(edge, edge);
    if (along <= 0)
        return closest_on_corner(s, i);
    if (along >= squared)
        return closest_on_corner(s, j);
    const double share = along / squared;
    const dvec nearest = dvec_add_scaled(s[i].between, edge, share);
    return (barycentric){nearest, dvec_dot(nearest, nearest), 2, {i, j}, {1 - share, share}};
}

static barycentric closest_on_triangle(const corner *s, uint8_t i, uint8_t j, uint8_t k) {
    const dvec p = s[i].between, to_j = dvec_sub(s[j].between, p), to_k = dvec_sub(s[k].between, p);
    const dvec normal = dvec_cross(to_j, to_k), moment = dvec_cross(normal, p);
    const double squared = dvec_dot(normal, normal);
    const double share_j = -dvec_dot(moment, to_k), share_k = dvec_dot(moment, to_j);
    if (share_j > 0 && share_k > 0 && share_j + share_k < squared) {
        const double scale = 1 / squared, height = dvec_dot(normal, p);
        return (barycentric){dvec_scale(normal, height * scale),
                             height * height * scale,
                             3,
                             {i, j, k},
                             {1 - (share_j + share_k) * scale, share_j * scale, share_k * scale}};
    }
    const barycentric first = closest_on_edge(s, i, j), second = closest_on_edge(s, i, k);
    return first.squared <= second.squared ? first : second;
}

static barycentric closest_on_tetrahedron(const corner *s) {
    const dvec apex = s[3].between;
    barycentric best = {0};
    for (uint8_t j = 0; j < 3; j++) {
        const uint8_t k = (uint8_t)next_corner(j);
        const dvec normal = dvec_area(apex, s[j].between, s[k].between);
        const double inward = dvec_dot(normal, dvec_sub(s[next_corner(k)].between, apex));
        if (inward * dvec_dot(normal, apex) < 0)
            continue; // the origin is on the inner side
        const barycentric face = closest_on_triangle(s, 3, j, k);
        if (best.count == 0 || face.squared < best.squared)
            best = face;
    }
    return best;
}

INLINE corner corner_against(const convex *a, const convex *b, vec3 normal) {
    const vec3 on_b = core_support(b, vec3_neg(normal));
    return (corner){dvec_sub(dvec_from(on_b), dvec_from(core_support(a, normal))), on_b};
}

// Of a simplex whose last corner is the newest.
INLINE barycentric closest_on_simplex(const corner *s, uint32_t count) {
    return count == 1   ? closest_on_corner(s, 0)
           : count == 2 ? closest_on_edge(s, 1, 0)
           : count == 3 ? closest_on_triangle(s, 2, 0, 1)
                        : closest_on_tetrahedron(s);
}

INLINE void keep_corners(corner *simplex, const barycentric *best) {
    corner kept[3];
    for (uint32_t i = 0; i < best->count; i++)
        kept[i] = simplex[best->corners[i]];
    for (uint32_t i = 0; i < best->count; i++)
        simplex[i] = kept[i];
}

INLINE dvec point_on_b(const convex *b, const corner *simplex, const barycentric *best,
                       dvec normal) {
    dvec on_b = dvec_scale(normal, -(double)b->radius);
    for (uint32_t i = 0; i < best->count; i++)
        on_b = dvec_add_scaled(on_b, dvec_from(simplex[i].on_b), best->weights[i]);
    return on_b;
}

bool gjk_distance(const convex *a, const convex *b, vec3 guess, float limit, separating_axis *out) {
    const double radii = (double)(a->radius + b->radius), far = (double)limit + radii;
    corner simplex[4] = {corner_against(a, b, guess)};
    barycentric best = closest_on_corner(simplex, 0);
    double distance = 0;
    dvec normal = {0};
    for (uint32_t step = 0;; step++) {
        distance = sqrt(best.squared);
        if (distance <= (double)TOUCHING)
            return false;
        normal = dvec_scale(best.nearest, 1 / distance);
        const corner newest = corner_against(a, b, dvec_round(normal));
        const double least = dvec_dot(newest.between, normal);
        if (least > far || step == GJK_STEPS) {
            distance = least;
            break;
        }
        if (distance - least <= (double)ROUNDING * distance)
            break;
        simplex[best.count] = newest;
        const barycentric next = closest_on_simplex(simplex, best.count + 1);
        if (next.squared >= best.squared)
            break;
        best = next;
        keep_corners(simplex, &best);
    }
    const dvec on_b = point_on_b(b, simplex, &best, normal);
    *out = (separating_axis){dvec_round(normal), (float)(distance - radii), dvec_round(on_b), false,
                             0};
    return true;
}

// Whenever a support plane has a gap, `b` advances to close that and takes the simplex along (van
// den Bergen, "Ray Casting against General Convex Objects", 2004).
cast_outcome gjk_cast(const convex *a, const convex *b, vec3 way, float reach, float margin,
                      separating_axis *axis, float *time) {
    const double radii = (double)(a->radius + b->radius), accuracy = (double)margin / 8;
    const double goal = radii + (double)margin;
    const dvec motion = dvec_from(way);
    corner simplex[4] = {corner_against(a, b, vec3_sub(b->origin, a->origin))};
    barycentric best = closest_on_corner(simplex, 0);
    double gone = 0;
    for (uint32_t step = 0; step < GJK_STEPS && best.count > 0; step++) {
        const double distance = sqrt(best.squared);
        if (distance < goal - accuracy)
            break;
        const dvec normal = dvec_scale(best.nearest, 1 / distance);
        corner *newest = &simplex[best.count];
        *newest = corner_against(a, b, dvec_round(normal));
        newest->between = dvec_add_scaled(newest->between, motion, gone);
        const double least = dvec_dot(newest->between, normal), closing = -dvec_dot(normal, motion);
        const bool is_new = distance - least > accuracy;
        if (least > goal + accuracy) {
            if (least - goal > closing * ((double)reach - gone))
                return CAST_MISSES;
            const double advance = (least - goal) / closing;
            gone += advance;
            for (corner *c = simplex; c <= newest; c++)
                c->between = dvec_add_scaled(c->between, motion, advance);
        } else if (!is_new) {
            // The normal is exact across a face of the difference, or across the width of a radius.
            if (gone == 0 || closing < (double)SLIDING_SLOPE || (best.count < 3 && radii == 0))
                break;
            gone += (distance - radii) / closing;
            const dvec on_b = dvec_add_scaled(point_on_b(b, simplex, &best, normal), motion, gone);
            *axis = (separating_axis){dvec_round(normal), 0, dvec_round(on_b), false, 0};
            *time = (float)gone;
            return *time <= reach ? CAST_TOUCHES : CAST_MISSES;
        }
        best = closest_on_simplex(simplex, best.count + is_new);
        keep_corners(simplex, &best);
    }
    *time = (float)gone;
    return CAST_NEARS;
}
