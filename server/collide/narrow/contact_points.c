// Contact points: one support face clipped to the other, and the four of them that matter most.
#include "server/collide/narrow/support_face.h"

// ---- Clipping -----------------------------------------------------------------------------------

typedef struct polygon {
    uint32_t count;
    vec3 corners[2 * SUPPORT_FACE_CORNERS];
} polygon;

// Cuts off what is beyond a plane (Sutherland and Hodgman, 1974). False if nothing is.
INLINE bool cut(const vec3 *corners, uint32_t count, vec3 outward, vec3 base, float offset,
                polygon *out) {
    float heights[2 * SUPPORT_FACE_CORNERS], highest = 0;
    for (uint32_t i = 0; i < count; i++) {
        heights[i] = vec3_dot(vec3_sub(corners[i], base), outward) - offset;
        highest = max_f(highest, heights[i]);
    }
    if (highest == 0)
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0, before = count - 1; i < count && kept + 1 < 2 * SUPPORT_FACE_CORNERS;
         before = i++) {
        const bool inside = heights[i] <= 0, closes_line = count == 2 && i == 0;
        if (inside != (heights[before] <= 0) && !closes_line) {
            const uint32_t in = inside ? i : before, beyond = inside ? before : i;
            out->corners[kept++] = vec3_lerp(corners[in], corners[beyond],
                                             heights[in] / (heights[in] - heights[beyond]));
        }
        if (inside)
            out->corners[kept++] = corners[i];
    }
    out->count = kept;
    return true;
}

typedef struct clipping {
    vec3 toward;    // from the face to the other face
    bool face_is_b; // so the points are carried over to it
    float overhang; // widens the face
    float margin;
} clipping;

// The corners of what is over `face` of another face.
static void clip(const support_face *face, const support_face *other, const clipping *how,
                 point_set *out) {
    polygon buffers[2];
    buffers[0].count = buffers[1].count = 0;
    const vec3 *corners = other->corners;
    uint32_t count = other->count, spare = 0;
    for (uint32_t i = 0, before = face->count - 1; i < face->count && count > 0; before = i++) {
        const vec3 outward =
            vec3_cross(vec3_sub(face->corners[i], face->corners[before]), how->toward);
        const float offset = how->overhang > 0 ? how->overhang * vec3_length(outward) : 0;
        if (cut(corners, count, outward, face->corners[i], offset, &buffers[spare])) {
            corners = buffers[spare].corners;
            count = buffers[spare].count;
            spare ^= 1;
        }
    }
    const vec3 rise = vec3_scale(face->normal, 1 / vec3_dot(face->normal, how->toward));
    for (uint32_t i = 0; i < count; i++) {
        const float separation = vec3_dot(vec3_sub(corners[i], face->corners[0]), rise);
        out->points[out->count] = (manifold_point){
            how->face_is_b ? vec3_add_scaled(corners[i], how->toward, -separation) : corners[i],
            separation};
        out->count += separation <= how->margin;
    }
}

// ---- Lines that lie side by side ----------------------------------------------------------------

// The edge of a face that is foremost in a direction.
INLINE segment support_edge(const support_face *p, vec3 direction) {
    uint32_t best = 0;
    float foremost = -FLT_MAX;
    for (uint32_t i = 0; i < p->count; i++) {
        const vec3 sum = vec3_add(p->corners[i], p->corners[i + 1 < p->count ? i + 1 : 0]);
        best = vec3_dot(sum, direction) > foremost ? i : best;
        foremost = max_f(vec3_dot(sum, direction), foremost);
    }
    return segment_between(p->corners[best], p->corners[best + 1 < p->count ? best + 1 : 0]);
}

// The ends of the interval that two lines share, where they have not drifted `drift` apart.
static void points_of_edges(const segment *a, const segment *b, vec3 normal, float drift,
                            float margin, point_set *out) {
    if (fabsf(vec3_dot(a->direction, b->direction)) < ALIGNED_COSINE)
        return;
    for (int32_t end = -1; end <= 1; end += 2) {
        const vec3 on_b = segment_nearest(b, segment_at(a, (float)end * a->half));
        const vec3 between = vec3_sub(on_b, segment_nearest(a, on_b));
        const float separation = vec3_dot(between, normal);
        if (separation <= margin &&
            vec3_length_squared(vec3_reject(between, normal)) <= drift * drift)
            out->points[out->count++] = (manifold_point){on_b, separation};
    }
}

// ---- The points of an axis ----------------------------------------------------------------------

static void points_of_faces(const support_face *of_a, const support_face *of_b, vec3 normal,
                            float slop, float margin, point_set *out) {
    const float cosine_a = vec3_dot(of_a->normal, normal),
                cosine_b = -vec3_dot(of_b->normal, normal);
    if (cosine_a >= ALIGNED_COSINE && cosine_a + ROUNDING >= cosine_b) {
        clip(of_a, of_b, &(clipping){normal, false, 0, margin}, out);
    } else if (cosine_b >= ALIGNED_COSINE) {
        clip(of_b, of_a, &(clipping){vec3_neg(normal), true, 0, margin}, out);
    } else if (of_a->count == 2 || of_b->count == 2) {
        const segment edge_a = support_edge(of_a, normal),
                      edge_b = support_edge(of_b, vec3_neg(normal));
        points_of_edges(&edge_a, &edge_b, normal, slop, margin, out);
    }
}

void contact_points(const convex *a, const convex *b, separating_axis axis, float margin,
                    point_set *out) {
    out->count = 0;
    if (a->kind == CONVEX_SPHERE || b->kind == CONVEX_SPHERE) {
        const vec3 on_b = b->kind == CONVEX_SPHERE ? axis.point
                                                   : vec3_add_scaled(a->origin, axis.normal,
                                                                     a->radius + axis.separation);
        out->points[out->count++] = (manifold_point){on_b, axis.separation};
        return;
    }
    support_face of_a, of_b;
    convex_support_face(a, axis.normal, b, &of_a);
    convex_support_face(b, vec3_neg(axis.normal), a, &of_b);
    const float slop = pair_slop(a, b), tie = TIE_SHARE * slop;
    points_of_faces(&of_a, &of_b, axis.normal, slop, margin, out);
    float deepest = FLT_MAX;
    for (uint32_t i = 0; i < out->count; i++)
        deepest = min_f(deepest, out->points[i].separation);
    if (deepest <= axis.separation + (axis.of_face ? slop : tie / 8))
        return;
    if (axis.of_face) {
        // The parts are nearest beside the face, or where a face was thinned out.
        const vec3 push = vec3_scale(axis.normal, max_f(tie - axis.separation, 0));
        const convex pushed = convex_moved(b, push);
        separating_axis nearest;
        if (!gjk_distance(a, &pushed, axis.normal, FLT_MAX, &nearest))
            return;
        axis.point = vec3_sub(nearest.point, push);
        axis.separation =
            nearest.separation * vec3_dot(nearest.normal, axis.normal) - vec3_length(push);
        if (nearest.separation - vec3_length(push) > min_f(margin, deepest - tie))
            return;
        // A round side is only pushed through its axis, or its spin would be taken for a blow.
        if (of_a.count == 2 || of_b.count == 2) {
            const support_face *side = of_b.count == 2 ? &of_b : &of_a;
            const segment line = segment_between(side->corners[0], side->corners[1]);
            const vec3 on_side = side == &of_b ? axis.point : axis_mirrored(axis).point;
            const vec3 step = vec3_sub(segment_nearest(&line, on_side), on_side);
            axis.point = vec3_add(axis.point, vec3_reject(step, axis.normal));
        }
    }
    out->points[out->count++] = (manifold_point){axis.point, axis.separation};
}

// The tangent plane of a round side, as far as that falls away from it by `sag`: d^2 / 2R = sag.
static void tangent_patch(const convex *c, vec3 outward, float sag, support_face *out) {
    const bool is_tube = c->half.y > 0 && !c->type->tapered && faces_side(c, outward);
    const float reach = sqrtf(2 * roundness_toward(c, outward) * sag);
    const vec3 normal = is_tube ? vec3_direction(vec3_reject(outward, c->axes.y)) : outward;
    const vec3 along = is_tube ? c->axes.y : vec3_perpendicular(normal);
    const vec3 center =
        is_tube ? vec3_add_scaled(c->origin, normal, c->half.x) : convex_support(c, normal);
    const vec3 length = vec3_scale(along, is_tube ? c->half.y : reach),
               width = vec3_scale(vec3_cross(normal, along), reach);
    out->count = 4;
    out->normal = normal;
    for (uint32_t i = 0; i < 4; i++)
        out->corners[i] =
            vec3_add_scaled(vec3_add_scaled(center, length, i % 3 ? 1 : -1), width, i < 2 ? -1 : 1);
}

// The same along a tapered side, which is wider where it is further from the axis.
static void tapered_patch(const convex *c, vec3 outward, float sag, support_face *out) {
    const vec3 normal = tapered_side(c, outward);
    const vec3 sideways = vec3_direction(vec3_cross(normal, c->axes.y));
    support_face line;
    convex_support_face(c, normal, c, &line);
    out->count = 4;
    out->normal = normal;
    for (uint32_t i = 0; i < 4; i++) {
        const float reach = sqrtf(2 * max_f(i % 3 ? c->half.z : c->half.x, sag) * sag);
        out->corners[i] =
            vec3_add_scaled(line.corners[i % 3 != 0], sideways, i < 2 ? -reach : reach);
    }
}

static bool is_flat_to(const convex *c, vec3 outward, const convex *other) {
    return roundness_toward(c, outward) > FLAT_RADIUS_RATIO * other->outer &&
           other->kind != CONVEX_SPHERE && (c->type->slabs == 0 || faces_side(c, outward));
}

bool points_on_patch(const convex *a, const convex *b, separating_axis axis, float margin,
                     point_set *out) {
    const bool of_b = is_flat_to(b, vec3_neg(axis.normal), a);
    if (!of_b && !is_flat_to(a, axis.normal, b))
        return false;
    const convex *large = of_b ? b : a, *small = of_b ? a : b;
    const vec3 outward = of_b ? vec3_neg(axis.normal) : axis.normal;
    support_face patch, side;
    const bool tapers =
        large->type->tapered && faces_side(large, outward) && large->side_cosine > SIDE_SINE;
    (tapers ? tapered_patch : tangent_patch)(large, outward, PATCH_SAG_SHARE * pair_slop(a, b),
                                             &patch);
    convex_support_face(small, vec3_neg(outward), large, &side);
    out->count = 0;
    clip(&patch, &side, &(clipping){outward, of_b, 0, margin}, out);
    for (uint32_t i = 0; i < out->count; i++)
        if (out->points[i].separation <= axis.separation + pair_slop(a, b))
            return true;
    return false;
}

vec3 witness_point(const convex *a, const convex *b, separating_axis axis) {
    // The points along a round side may be a little beside the other part.
    if (!axis.of_face &&
        roundness_toward(a, axis.normal) + roundness_toward(b, vec3_neg(axis.normal)) > 0)
        return axis_mirrored(axis).point;
    point_set set;
    contact_points(a, b, axis, axis.separation + TIE_SHARE * pair_slop(a, b), &set);
    vec3 sum = {0};
    for (uint32_t i = 0; i < set.count; i++)
        sum = vec3_add(
            sum, vec3_add_scaled(set.points[i].position, axis.normal, -set.points[i].separation));
    return set.count ? vec3_scale(sum, 1 / (float)set.count) : axis_mirrored(axis).point;
}

void points_over_triangle(const convex *triangle, const support_face *p, float overhang,
                          float margin, point_set *out) {
    support_face face;
    face.count = 3;
    face.normal = triangle->normal;
    memcpy(face.corners, triangle->corners, sizeof triangle->corners);
    out->count = 0;
    clip(&face, p, &(clipping){triangle->normal, false, overhang, margin}, out);
}

// ---- Reducing -----------------------------------------------------------------------------------

// The index of the highest score above `floor`, or `count`. A later point must win clearly, so that
// equal ones do not take turns from tick to tick.
INLINE uint32_t best_of(const float *scores, const float *weights, uint32_t count, float floor) {
    uint32_t best = count;
    float bar = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (scores[i] > floor && scores[i] * weights[i] > bar) {
            best = i;
            bar = 1.02f * scores[i] * weights[i];
        }
    }
    return best;
}

INLINE float area_left_of(vec3 from, vec3 to, vec3 p, vec3 normal) {
    return vec3_dot(vec3_cross(normal, vec3_sub(to, from)), vec3_sub(p, from));
}

// Of points in a row, the one that hangs lowest under the line through two of them, or `count`. A
// part that rocks on those two would sink in there.
static uint32_t sagging_point(const manifold_point *points, uint32_t count,
                              const manifold_point ends[2], float least_sag) {
    const vec3 row = vec3_sub(ends[1].position, ends[0].position);
    const vec3 slope =
        vec3_scale(row, (ends[1].separation - ends[0].separation) / vec3_length_squared(row));
    uint32_t lowest = count;
    for (uint32_t i = 0; i < count; i++) {
        const float sag = ends[0].separation - points[i].separation +
                          vec3_dot(slope, vec3_sub(points[i].position, ends[0].position));
        lowest = sag > least_sag ? i : lowest;
        least_sag = max_f(sag, least_sag);
    }
    return lowest;
}

// The deepest of a level row may be in its middle, which would leave one end of the part hanging.
static void reach_end_of_row(const manifold_point *points, uint32_t count, float tie,
                             manifold_point ends[2]) {
    const float level = ends[0].separation + tie;
    const vec3 outward = vec3_sub(ends[0].position, ends[1].position);
    for (const manifold_point *p = points; p < points + count; p++)
        if (p->separation <= level &&
            vec3_dot(vec3_sub(p->position, ends[0].position), outward) > 0)
            ends[0] = *p;
}

uint32_t points_reduce(const manifold_point *points, uint32_t count, vec3 normal, float slop,
                       manifold_point out[MANIFOLD_POINTS]) {
    uint32_t deepest = 0;
    for (uint32_t i = 1; i < count; i++)
        if (points[i].separation < points[deepest].separation - TIE_SHARE * slop)
            deepest = i;
    out[0] = points[deepest];
    if (count == 1)
        return 1;

    // Points that bear load come before those that hover.
    float weights[POINT_SET_SIZE], scores[POINT_SET_SIZE];
    const vec3 first = out[0].position;
    const float level = max_f(out[0].separation, 0);
    for (uint32_t i = 0; i < count; i++) {
        weights[i] = slop / (slop + max_f(points[i].separation - level, 0));
        scores[i] = vec3_length_squared(vec3_reject(vec3_sub(points[i].position, first), normal));
    }
    uint32_t pick = best_of(scores, weights, count, slop * slop);
    if (pick == count)
        return 1;
    out[1] = points[pick];

    if (count == 2)
        return 2;

    const vec3 second = out[1].position;
    const float least_area = slop * sqrtf(scores[pick]);
    for (uint32_t i = 0; i < count; i++)
        scores[i] = fabsf(area_left_of(first, second, points[i].position, normal));
    pick = best_of(scores, weights, count, least_area);
    if (pick == count)
        pick = sagging_point(points, count, out, TIE_SHARE * slop);
    if (pick == count) {
        reach_end_of_row(points, count, TIE_SHARE * slop, out);
        return 2;
    }
    out[2] = points[pick];

    const vec3 third = out[2].position;
    const vec3 down = area_left_of(first, second, third, normal) > 0 ? vec3_neg(normal) : normal;
    for (uint32_t i = 0; i < count; i++) {
        const vec3 p = points[i].position;
        scores[i] =
            max_f(area_left_of(first, second, p, down),
                  max_f(area_left_of(second, third, p, down), area_left_of(third, first, p, down)));
    }
    pick = best_of(scores, weights, count, least_area);
    if (pick == count)
        return 3;
    out[3] = points[pick];
    return 4;
}
