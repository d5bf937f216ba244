// The separating-axis test: two polytopes are furthest apart along a face of one of them, or across
// an edge of each.
#include "server/collide/narrow/separating_axis.h"

// A face of `b` must beat a pair of edges by less than a face of `a` must, so that a contact on a
// triangle's edge is known for one.
#define SECOND_TIE(tie) ((tie) / 8)

enum { EDGE_BITS = 12 };
enum { FEW_EDGE_PAIRS = 64 }; // are tried in less time than it takes to weed them out

// ---- Boxes and triangles as polytopes -----------------------------------------------------------

// Bit k of a corner is set on the plus side of axis k. Face 2k is that side, and 2k + 1 the other.
static const polytope_edge box_edges[] = {
    {0, 1, 3, 5}, {2, 3, 5, 2}, {4, 5, 4, 3}, {6, 7, 2, 4}, {0, 2, 5, 1}, {1, 3, 0, 5},
    {4, 6, 1, 4}, {5, 7, 4, 0}, {0, 4, 1, 3}, {1, 5, 3, 0}, {2, 6, 2, 1}, {3, 7, 0, 2},
};
static const polytope_edge triangle_edges[] = {{0, 1, 0, 1}, {1, 2, 0, 1}, {2, 0, 0, 1}};

// Has what edges need: corners and normals.
static const polytope *polytope_of(const convex *c, polytope_room *s) {
    if (c->kind == CONVEX_HULL)
        return convex_polytope(c, s);
    s->view.corners = s->corners;
    s->view.planes = s->planes;
    if (c->kind == CONVEX_BOX) {
        const float4 x = (float4){-1, 1, -1, 1} * c->half.x, y = (float4){-1, -1, 1, 1} * c->half.y;
        s->corners[0] = (vec3x4){x, y, float4_splat(-c->half.z)};
        s->corners[1] = (vec3x4){x, y, float4_splat(c->half.z)};
        s->planes[0].normal = (vec3x4){.x = {1, -1, 0, 0}, .y = {0, 0, 1, -1}};
        s->planes[1].normal = (vec3x4){.z = {1, -1, 0, 0}};
        s->view.corner_count = 8;
        s->view.edge_count = 12;
        s->view.edges = box_edges;
    } else {
        const vec3 n = c->normal,
                   p[3] = {vec3_sub(c->corners[0], c->origin), vec3_sub(c->corners[1], c->origin),
                           vec3_sub(c->corners[2], c->origin)};
        s->corners[0] =
            (vec3x4){{p[0].x, p[1].x, p[2].x}, {p[0].y, p[1].y, p[2].y}, {p[0].z, p[1].z, p[2].z}};
        s->planes[0].normal = (vec3x4){{n.x, -n.x}, {n.y, -n.y}, {n.z, -n.z}};
        s->view.corner_count = s->view.edge_count = 3;
        s->view.edges = triangle_edges;
    }
    return &s->view;
}

// ---- Edges --------------------------------------------------------------------------------------

// Lists the edges of `c` that come within `reach` of the plane of the other shape's face. An edge
// that stays further off is as far from the whole shape.
static uint32_t edges_near(const convex *c, const polytope *p, separating_axis face, float reach,
                           uint16_t *edges) {
    const vec3 up = mat3_apply_transposed(&c->axes, face.normal);
    const float ceiling =
        vec3_dot(vec3_sub(face.point, c->origin), face.normal) - face.separation + reach;
    int4 near[POLYTOPE_CORNERS / FLOAT4_LANES];
    for (uint32_t i = 0; i < float4_count(p->corner_count); i++)
        near[i] = vec3x4_dot(&p->corners[i], up) <= ceiling;
    uint32_t count = 0;
    for (uint32_t i = 0; i < p->edge_count; i++) {
        const uint32_t from = p->edges[i].from, to = p->edges[i].to;
        edges[count] = (uint16_t)i;
        count += (near[from / FLOAT4_LANES][from % FLOAT4_LANES] |
                  near[to / FLOAT4_LANES][to % FLOAT4_LANES]) &
                 1;
    }
    return count;
}

// Keeps the edges that might give more than a separation. Along a normal n of an edge through e,
// the other part is no further off than its inner ball: n . (centre - e) - inner. Over an arc of
// angle A, a dot product that is above 0 peaks at no more than that of an end, over cos(A / 2).
static uint32_t edges_facing(const convex *c, const polytope *p, const convex *other,
                             float separation, uint16_t *edges, uint32_t count) {
    const vec3 center = convex_to_local(c, other->origin);
    const float rounding =
        4 * ROUNDING * (c->outer + other->outer + vec3_largest(vec3_abs(center)));
    const float needed = separation + other->inner - rounding;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        const polytope_edge edge = p->edges[edges[kept] = edges[i]];
        const vec3 toward = vec3_sub(center, vec3x4_get(p->corners, edge.from));
        const vec3 left = polytope_normal(p, edge.left), right = polytope_normal(p, edge.right);
        const float height = max_f(vec3_dot(left, toward), vec3_dot(right, toward));
        const float cosine_squared = (1 + vec3_dot(left, right)) / 2 - ROUNDING;
        kept += (height >= needed) |
                ((height >= 0) & (height * height >= needed * needed * cosine_squared));
    }
    return kept;
}

INLINE segment edge_segment(const convex *c, const polytope *p, uint32_t edge) {
    return segment_between(convex_from_local(c, vec3x4_get(p->corners, p->edges[edge].from)),
                           convex_from_local(c, vec3x4_get(p->corners, p->edges[edge].to)));
}

INLINE separating_axis axis_across(const convex *a, const convex *b, vec3 normal, segment on_a,
                                   segment on_b, float limit) {
    separating_axis axis = axis_along(a, b, normal);
    axis.point = segments_nearest(&on_a, &on_b);
    // Parts that are apart may be nearest at a corner, with the edges crossing only further on.
    const vec3 crossing = axis_mirrored(axis).point;
    if (axis.separation > 0 && axis.separation <= limit &&
        vec3_length(vec3_sub(crossing, segment_nearest(&on_a, crossing))) > pair_slop(a, b))
        gjk_distance(a, b, normal, limit, &axis);
    return axis;
}

// The normals of the faces beside four edges.
typedef struct edge_x4 {
    vec3x4 left, right;
} edge_x4;

// On the Gauss map an edge is the arc between its faces' normals. Two edges form a face of the
// Minkowski difference only where their arcs cross (Gregorius, "The Separating Axis Test", 2013).
static separating_axis sat_edges(const convex *a, const convex *b, separating_axis face_a,
                                 separating_axis face_b, float limit) {
    // The deepest points are no further apart than any overlap found so far. Nearest points may be
    // further than any separation, but edges matter only once they are about to touch.
    const float over_faces = max_f(face_a.separation, face_b.separation);
    const float reach =
        max_f(-over_faces, min_f(limit, over_faces + PATH_PADDING)) + pair_slop(a, b);
    polytope_room storage_a, storage_b;
    const polytope *pa = polytope_of(a, &storage_a), *pb = polytope_of(b, &storage_b);
    uint16_t edges_a[POLYTOPE_EDGES], edges_b[POLYTOPE_EDGES];
    uint32_t count_a = edges_near(a, pa, face_b, reach, edges_a);
    uint32_t count_b = count_a ? edges_near(b, pb, face_a, reach, edges_b) : 0;
    if (count_a * count_b > FEW_EDGE_PAIRS) {
        count_a = edges_facing(a, pa, b, over_faces, edges_a, count_a);
        count_b = edges_facing(b, pb, a, over_faces, edges_b, count_b);
    }
    edge_x4 arcs[POLYTOPE_EDGES / FLOAT4_LANES];
    arcs[count_b / FLOAT4_LANES] = (edge_x4){0};
    for (uint32_t j = 0; j < count_b; j++) {
        vec3x4_set(&arcs[j / FLOAT4_LANES].left, j % FLOAT4_LANES,
                   polytope_normal(pb, pb->edges[edges_b[j]].left));
        vec3x4_set(&arcs[j / FLOAT4_LANES].right, j % FLOAT4_LANES,
                   polytope_normal(pb, pb->edges[edges_b[j]].right));
    }

    // All that follows is in the frame of b.
    const mat3 turn = {mat3_apply_transposed(&b->axes, a->axes.x),
                       mat3_apply_transposed(&b->axes, a->axes.y),
                       mat3_apply_transposed(&b->axes, a->axes.z)};
    const vec3 shift = convex_to_local(b, a->origin);
    float widest = -FLT_MAX;
    vec3 toward_a = {0};
    uint32_t best_a = 0, best_b = 0;
    for (uint32_t i = 0; i < count_a && count_b > 0; i++) {
        const polytope_edge edge = pa->edges[edges_a[i]];
        const vec3 from = vec3x4_get(pa->corners, edge.from);
        const vec3 local = vec3_sub(vec3x4_get(pa->corners, edge.to), from);
        const vec3 along = mat3_apply(&turn, local);
        const vec3 start = vec3_add(shift, mat3_apply(&turn, from));
        const vec3 into_left = mat3_apply(&turn, vec3_cross(polytope_normal(pa, edge.left), local));
        const vec3 into_right =
            mat3_apply(&turn, vec3_cross(local, polytope_normal(pa, edge.right)));
        for (uint32_t j = 0; j < float4_count(count_b); j++) {
            const edge_x4 *arc = &arcs[j];
            const float4 left = vec3x4_dot(&arc->left, along),
                         right = vec3x4_dot(&arc->right, along);
            const float4 of_left = lanes_abs(right), of_right = lanes_abs(left);
            const vec3x4 across = {arc->left.x * of_left + arc->right.x * of_right,
                                   arc->left.y * of_left + arc->right.y * of_right,
                                   arc->left.z * of_left + arc->right.z * of_right};
            const int4 crossing = (left * right < 0) & (vec3x4_dot(&across, into_left) >= 0) &
                                  (vec3x4_dot(&across, into_right) >= 0);
            FOR_EACH_BIT (lane, lanes_bits(crossing)) {
                const uint32_t other = edges_b[j * FLOAT4_LANES + lane];
                const vec3 n = vec3_normalize_or(vec3x4_get(&across, lane), (vec3){0});
                const float separation =
                    vec3_dot(n, vec3_sub(start, vec3x4_get(pb->corners, pb->edges[other].from)));
                if (separation > widest && !vec3_is_zero(n)) {
                    widest = separation;
                    toward_a = n;
                    best_a = edges_a[i];
                    best_b = other;
                }
            }
        }
    }
    if (widest <= over_faces)
        return NO_AXIS;
    separating_axis axis =
        axis_across(a, b, vec3_neg(mat3_apply(&b->axes, toward_a)), edge_segment(a, pa, best_a),
                    edge_segment(b, pb, best_b), limit);
    axis.edges = ((best_a + 1) << EDGE_BITS | best_b) & ((1U << 2 * EDGE_BITS) - 1);
    return axis;
}

static bool has_edges(const convex *c) {
    return c->kind == CONVEX_BOX || c->kind == CONVEX_HULL;
}

bool sat_cached_edges(const convex *a, const convex *b, uint32_t edges, separating_axis *out) {
    if (edges == 0 || !has_edges(a) || !has_edges(b))
        return false;
    polytope_room storage_a, storage_b;
    const polytope *pa = polytope_of(a, &storage_a), *pb = polytope_of(b, &storage_b);
    const uint32_t edge_a = (edges >> EDGE_BITS) - 1, edge_b = edges % (1U << EDGE_BITS);
    if (edge_a >= pa->edge_count || edge_b >= pb->edge_count)
        return false;
    const segment on_a = edge_segment(a, pa, edge_a), on_b = edge_segment(b, pb, edge_b);
    const vec3 across = vec3_normalize_or(vec3_cross(on_a.direction, on_b.direction), a->axes.y);
    const float side = copysignf(1, vec3_dot(across, vec3_sub(on_a.center, a->origin)));
    *out = axis_across(a, b, vec3_scale(across, side), on_a, on_b, 0);
    out->edges = edges & ((1U << 2 * EDGE_BITS) - 1);
    // The edges themselves must hold the two witness points.
    const vec3 end = axis_mirrored(*out).point;
    return out->separation > -pair_slop(a, b) &&
           vec3_length(vec3_sub(end, segment_nearest(&on_a, end))) <= CAST_ACCURACY;
}

INLINE separating_axis choose(separating_axis face_a, separating_axis face_b, separating_axis edges,
                              float tie) {
    const separating_axis other =
        edges.separation > face_b.separation + SECOND_TIE(tie) ? edges : face_b;
    return other.separation > face_a.separation + tie ? other : face_a;
}

separating_axis sat_polytopes(const convex *a, const convex *b, float limit, float tie) {
    const separating_axis face_a = sat_faces(a, b, limit);
    if (axis_is_final(a, face_a, limit, tie))
        return face_a;
    const separating_axis face_b = sat_faces(b, a, limit);
    if (axis_is_final(b, face_b, limit, tie))
        return face_a.separation + tie >= face_b.separation ? face_a : axis_mirrored(face_b);
    return choose(face_a, axis_mirrored(face_b), sat_edges(a, b, face_a, face_b, limit), tie);
}

// ---- Two boxes ----------------------------------------------------------------------------------

INLINE vec3 box_axis(const convex *box, uint32_t k) {
    return k == 0 ? box->axes.x : k == 1 ? box->axes.y : box->axes.z;
}

// The edge along axis k that is foremost in a direction.
INLINE segment box_edge(const convex *box, uint32_t k, vec3 direction) {
    const vec3 along = box_axis(box, k), corner = core_support(box, direction);
    return (segment){vec3_add(box->origin, vec3_reject(vec3_sub(corner, box->origin), along)),
                     along, vec3_at(box->half, k)};
}

static float4 next_lanes(float4 q) {
    return __builtin_shufflevector(q, q, 1, 2, 0, 3);
}

// The fifteen directions of Gottschalk's "OBBTree" (1996), with the axes of b in three lanes.
separating_axis sat_boxes(const convex *a, const convex *b, float limit, float tie) {
    const mat3 *m = &b->axes;
    const vec3x4 axes_b = {
        {m->x.x, m->y.x, m->z.x}, {m->x.y, m->y.y, m->z.y}, {m->x.z, m->y.z, m->z.z}};
    const float4 cosines[3] = {vec3x4_dot(&axes_b, a->axes.x), vec3x4_dot(&axes_b, a->axes.y),
                               vec3x4_dot(&axes_b, a->axes.z)};
    const float4 sizes[3] = {lanes_abs(cosines[0]), lanes_abs(cosines[1]), lanes_abs(cosines[2])};
    const vec3 between = vec3_sub(b->origin, a->origin);
    const vec3 t = mat3_apply_transposed(&a->axes, between);
    const float4 half_b = {b->half.x, b->half.y, b->half.z}, spare = {0, 0, 0, INFINITY};

    float4 over_a = -spare;
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++) {
        const float4 reach = sizes[i] * half_b;
        over_a[i] = fabsf(vec3_at(t, i)) - vec3_at(a->half, i) - (reach[0] + reach[1] + reach[2]);
    }
    const float4 over_b = lanes_abs(vec3x4_dot(&axes_b, between)) - half_b - spare -
                          (sizes[0] * a->half.x + sizes[1] * a->half.y + sizes[2] * a->half.z);
    argmax faces = argmax_begin(), edges = argmax_begin();
    argmax_add(&faces, over_a);
    const float widest_a = argmax_value(&faces);
    const uint32_t i_a = argmax_index(&faces);
    const separating_axis face_a =
        axis_of_slab(b, box_axis(a, i_a), a->origin, vec3_at(a->half, i_a));
    if (widest_a > limit)
        return face_a;

#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t j = next_corner(i), k = next_corner(j);
        const float4 sine_squared = cosines[j] * cosines[j] + cosines[k] * cosines[k];
        const float4 span = lanes_abs(cosines[j] * vec3_at(t, k) - cosines[k] * vec3_at(t, j)) -
                            (sizes[k] * vec3_at(a->half, j) + sizes[j] * vec3_at(a->half, k)) -
                            (next_lanes(half_b) * next_lanes(next_lanes(sizes[i])) +
                             next_lanes(next_lanes(half_b)) * next_lanes(sizes[i]));
        const float4 floor = float4_splat(PARALLEL_SINE_SQUARED);
        argmax_add(&edges, span / lanes_sqrt(lanes_max(sine_squared, floor)) -
                               lanes_where(sine_squared < floor, float4_splat(INFINITY)));
    }
    argmax_add(&faces, over_b);
    if (max_f(argmax_value(&faces), argmax_value(&edges)) <= widest_a + tie)
        return face_a;

    separating_axis face_b = NO_AXIS, across = NO_AXIS;
    if (argmax_value(&faces) > widest_a) {
        const uint32_t j = argmax_index(&faces) % FLOAT4_LANES;
        face_b = axis_mirrored(axis_of_slab(a, box_axis(b, j), b->origin, vec3_at(b->half, j)));
    }
    if (argmax_value(&edges) > argmax_value(&faces)) {
        const uint32_t i = argmax_index(&edges) / FLOAT4_LANES,
                       j = argmax_index(&edges) % FLOAT4_LANES;
        vec3 n = vec3_normalize_or(vec3_cross(box_axis(a, i), box_axis(b, j)), face_a.normal);
        n = vec3_scale(n, copysignf(1, vec3_dot(n, between)));
        across = axis_across(a, b, n, box_edge(a, i, n), box_edge(b, j, vec3_neg(n)), limit);
    }
    return choose(face_a, face_b, across, tie);
}
