// Contact points: one patch clipped to the other, and the four of them that matter most.
#include "server/collide/narrow/patch.h"

// ---- Clipping -----------------------------------------------------------------------------------

typedef struct polygon {
    uint32_t count;
    vec3 corners[2 * PATCH_CORNERS];
} polygon;

// Cuts off what is beyond a plane (Sutherland and Hodgman, 1974). False if nothing is.
INLINE bool cut(const vec3 *corners, uint32_t count, vec3 outward, vec3 base, float offset,
                polygon *out) {
    float heights[2 * PATCH_CORNERS], highest = 0;
    for (uint32_t i = 0; i < count; i++) {
        heights[i] = vec3_dot(vec3_sub(corners[i], base), outward) - offset;
        highest = max_f(highest, heights[i]);
    }
    if (highest == 0)
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0, before = count - 1; i < count && kept + 1 < 2 * PATCH_CORNERS;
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
    vec3 toward;    // from the face to the other patch
    bool face_is_b; // so the points are carried over to it
    float bleed;    // widens the face
    float margin;
} clipping;

// The corners of what is over `face` of another patch.
static void clip(const patch *face, const patch *other, const clipping *how, point_set *out) {
    polygon buffers[2];
    buffers[0].count = buffers[1].count = 0;
    const vec3 *corners = other->corners;
    uint32_t count = other->count, spare = 0;
    for (uint32_t i = 0, before = face->count - 1; i < face->count && count > 0; before = i++) {
        const vec3 outward =
            vec3_cross(vec3_sub(face->corners[i], face->corners[before]), how->toward);
        const float offset = how->bleed > 0 ? how->bleed * vec3_length(outward) : 0;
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

// The edge of a patch that is foremost in a direction.
INLINE segment ridge_of(const patch *p, vec3 direction) {
    uint32_t best = 0;
    float foremost = -FLT_MAX;
    for (uint32_t i = 0; i < p->count; i++) {
        const vec3 sum = vec3_add(p->corners[i], p->corners[i + 1 < p->count ? i + 1 : 0]);
        best = vec3_dot(sum, direction) > foremost ? i : best;
        foremost = max_f(vec3_dot(sum, direction), foremost);
    }
    return segment_between(p->corners[best], p->corners[best + 1 < p->count ? best + 1 : 0]);
}

// The ends of the stretch that two lines share, where they have not drifted `drift` apart.
static void points_of_ridges(const segment *a, const segment *b, vec3 normal, float drift,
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

// ---- The points of a gap ------------------------------------------------------------------------

static void points_of_patches(const patch *of_a, const patch *of_b, vec3 normal, float slop,
                              float margin, point_set *out) {
    const float cosine_a = vec3_dot(of_a->normal, normal),
                cosine_b = -vec3_dot(of_b->normal, normal);
    if (cosine_a >= ALIGNED_COSINE && cosine_a + ROUNDING >= cosine_b) {
        clip(of_a, of_b, &(clipping){normal, false, 0, margin}, out);
    } else if (cosine_b >= ALIGNED_COSINE) {
        clip(of_b, of_a, &(clipping){vec3_neg(normal), true, 0, margin}, out);
    } else if (of_a->count == 2 || of_b->count == 2) {
        const segment ridge_a = ridge_of(of_a, normal), ridge_b = ridge_of(of_b, vec3_neg(normal));
        points_of_ridges(&ridge_a, &ridge_b, normal, slop, margin, out);
    }
}

void points_of_gap(const convex *a, const convex *b, gap g, float margin, point_set *out) {
    out->count = 0;
    if (a->kind == CONVEX_SPHERE || b->kind == CONVEX_SPHERE) {
        const vec3 on_b = b->kind == CONVEX_SPHERE
                              ? g.point
                              : vec3_add_scaled(a->origin, g.normal, a->radius + g.separation);
        out->points[out->count++] = (manifold_point){on_b, g.separation};
        return;
    }
    patch of_a, of_b;
    patch_facing(a, g.normal, b, &of_a);
    patch_facing(b, vec3_neg(g.normal), a, &of_b);
    const float slop = pair_slop(a, b), tie = TIE_SHARE * slop;
    points_of_patches(&of_a, &of_b, g.normal, slop, margin, out);
    float deepest = FLT_MAX;
    for (uint32_t i = 0; i < out->count; i++)
        deepest = min_f(deepest, out->points[i].separation);
    if (deepest <= g.separation + (g.of_face ? slop : tie / 8))
        return;
    if (g.of_face) {
        // The pieces are nearest beside the face, or where a patch falls short of its outline.
        const vec3 push = vec3_scale(g.normal, max_f(tie - g.separation, 0));
        const convex pushed = convex_moved(b, push);
        gap nearest;
        if (!gap_of_nearest(a, &pushed, g.normal, FLT_MAX, &nearest))
            return;
        g.point = vec3_sub(nearest.point, push);
        g.separation = nearest.separation * vec3_dot(nearest.normal, g.normal) - vec3_length(push);
        if (nearest.separation - vec3_length(push) > min_f(margin, deepest - tie))
            return;
        // A round side is only pushed through its axis, or its spin would be taken for a blow.
        if (of_a.count == 2 || of_b.count == 2) {
            const patch *side = of_b.count == 2 ? &of_b : &of_a;
            const segment line = segment_between(side->corners[0], side->corners[1]);
            const vec3 step = vec3_sub(segment_nearest(&line, g.point), g.point);
            g.point = vec3_add(g.point, vec3_reject(step, g.normal));
        }
    }
    out->points[out->count++] = (manifold_point){g.point, g.separation};
}

vec3 touching_point(const convex *a, const convex *b, gap g) {
    // The points along a round side may be a little beside the other piece.
    if (!g.of_face && roundness_toward(a, g.normal) + roundness_toward(b, g.normal) > 0)
        return gap_mirrored(g).point;
    point_set set;
    points_of_gap(a, b, g, g.separation + TIE_SHARE * pair_slop(a, b), &set);
    vec3 sum = {0};
    for (uint32_t i = 0; i < set.count; i++)
        sum = vec3_add(
            sum, vec3_add_scaled(set.points[i].position, g.normal, -set.points[i].separation));
    return set.count ? vec3_scale(sum, 1 / (float)set.count) : gap_mirrored(g).point;
}

void points_over_triangle(const convex *triangle, const patch *p, float bleed, float margin,
                          point_set *out) {
    patch face;
    face.count = 3;
    face.normal = triangle->normal;
    memcpy(face.corners, triangle->corners, sizeof triangle->corners);
    out->count = 0;
    clip(&face, p, &(clipping){triangle->normal, false, bleed, margin}, out);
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
// piece that rocks on those two would sink in there.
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

// The deepest of a level row may be in its middle, which would leave one end of the piece hanging.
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
