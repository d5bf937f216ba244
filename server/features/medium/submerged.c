// The part's surface goes through the region's planes one triangle at a time. Where a plane cuts a
// triangle, a triangle from the cut to a fixed point on the plane closes the piece on either side.
// What arrives inside is thus a closed surface, and by the divergence theorem its moments are the
// signed sums of those of the tetrahedra between its triangles and the origin.
#include "server/features/medium/submerged.h"

// Points are (x, y, z, 1), and a plane is (normal, -offset).
typedef struct clipper {
    // The frame that it works in. Its origin is on the first plane, so a thin piece keeps digits.
    vec3 origin;
    mat3 axes;
    const region_node *nodes;
    float4 planes[REGION_PLANES];
    float4 level[2]; // two horizontal directions, p and q

    float4 first;  // the integrals of x, y and z times 24, and of 1 times 18
    float4 second; // of their squares, times 120
    // Of the waterplane.
    float area;       // times 2
    float p, q;       // their integrals, times 6
    float pp, pq, qq; // times 24
} clipper;

INLINE float4 with_w(vec3 v, float w) {
    return (float4){v.x, v.y, v.z, w};
}

INLINE vec3 without_w(float4 v) {
    return (vec3){v[0], v[1], v[2]};
}

INLINE float dot4(float4 a, float4 b) {
    const float4 product = a * b;
    const float4 pairs = product + __builtin_shufflevector(product, product, 2, 3, 0, 1);
    return pairs[0] + pairs[1];
}

static float4 in_frame(const clipper *k, vec3 p) {
    return with_w(mat3_apply_transposed(&k->axes, vec3_sub(p, k->origin)), 1);
}

// ---- Clipping -----------------------------------------------------------------------------------

static void add_to_waterplane(clipper *k, float4 a, float4 b, float4 c) {
    const vec3 p = {dot4(a, k->level[0]), dot4(b, k->level[0]), dot4(c, k->level[0])};
    const vec3 q = {dot4(a, k->level[1]), dot4(b, k->level[1]), dot4(c, k->level[1])};
    const float area = (p.y - p.x) * (q.z - q.x) - (p.z - p.x) * (q.y - q.x);
    const float sum_p = p.x + p.y + p.z, sum_q = q.x + q.y + q.z;
    k->area += area;
    k->p += area * sum_p;
    k->q += area * sum_q;
    k->pp += area * (sum_p * sum_p + vec3_dot(p, p));
    k->pq += area * (sum_p * sum_q + vec3_dot(p, q));
    k->qq += area * (sum_q * sum_q + vec3_dot(q, q));
}

#define YZX(v) __builtin_shufflevector(v, v, 1, 2, 0, 3)

INLINE void add_tetrahedron(clipper *k, float4 a, float4 b, float4 c) {
    const float4 turned = b * YZX(c) - YZX(b) * c, sum = a + b + c;
    const float volume = dot4(a, YZX(turned)); // a . (b x c)
    k->first += sum * volume;
    k->second += ((a * a + b * b) + (c * c + sum * sum)) * volume;
}

static void split(clipper *k, uint32_t node, float4 a, float4 b, float4 c, bool is_cap);

// The corners are counter-clockwise from outside. A cap lies on one of the planes.
INLINE void clip(clipper *k, uint32_t node, float4 a, float4 b, float4 c, bool is_cap) {
    while (node < REGION_IN) {
        const float4 plane = k->planes[node];
        const bool above[3] = {dot4(a, plane) > 0, dot4(b, plane) > 0, dot4(c, plane) > 0};
        if (above[0] != above[1] || above[1] != above[2]) {
            if (above[1] == above[2])
                split(k, node, a, b, c, is_cap);
            else if (above[2] == above[0])
                split(k, node, b, c, a, is_cap);
            else
                split(k, node, c, a, b, is_cap);
            return;
        }
        node = k->nodes[node].next[above[0]];
    }
    if (node == REGION_OUT)
        return;
    add_tetrahedron(k, a, b, c);
    if (is_cap)
        add_to_waterplane(k, a, b, c);
}

// The corner a is alone on its side of the node's plane.
static void split(clipper *k, uint32_t node, float4 a, float4 b, float4 c, bool is_cap) {
    const float4 plane = k->planes[node];
    const float height = dot4(a, plane);
    const float4 ab = a + (b - a) * (height / (height - dot4(b, plane)));
    const float4 ac = a + (c - a) * (height / (height - dot4(c, plane)));
    const float4 apex = with_w(without_w(plane * -plane[3]), 1);
    const uint32_t own = k->nodes[node].next[height > 0], other = k->nodes[node].next[height <= 0];
    clip(k, own, a, ab, ac, is_cap);
    clip(k, own, apex, ac, ab, true);
    clip(k, other, ab, b, c, is_cap);
    clip(k, other, ab, c, ac, is_cap);
    clip(k, other, apex, ab, ac, true);
}

static void clip_face(clipper *k, const float4 *corners, const uint8_t *face, uint32_t count,
                      bool clockwise) {
    for (uint32_t i = 2; i < count; i++)
        clip(k, 0, corners[face[0]], corners[face[i - !clockwise]], corners[face[i - clockwise]],
             false);
}

// ---- Surfaces -----------------------------------------------------------------------------------

static void clip_box(clipper *k, const convex *box) {
    static const uint8_t faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                        {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    const float4 center = in_frame(k, box->origin), half = with_w(box->half, 0);
    float4 corners[8];
    UNROLLED
    for (uint32_t i = 0; i < 8; i++)
        corners[i] = center + half * (float4){i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1, 0};
    for (uint32_t i = 0; i < 6; i++)
        clip_face(k, corners, faces[i], 4, false);
}

static void clip_hull(clipper *k, const convex *c) {
    polytope_room room;
    const polytope *hull = convex_polytope(c, &room);
    float4 corners[POLYTOPE_CORNERS];
    for (uint32_t i = 0; i < hull->corner_count; i++)
        corners[i] = in_frame(k, convex_from_local(c, vec3x4_get(hull->corners, i)));
    for (const uint16_t *start = hull->face_starts; start < hull->face_starts + hull->face_count;
         start++)
        clip_face(k, corners, &hull->face_corners[start[0]], start[1] - start[0],
                  scale_mirrors(c->scale));
}

enum { SIDES = 16, LATITUDES = 9, RINGS = LATITUDES + 4 };

// Of a solid of revolution, from its lower pole to its upper: radii in x, and heights in y.
typedef struct outline {
    vec3 points[RINGS];
    uint32_t count;
    float tolerance;
} outline;

static void add_support(outline *o, const clipper *k, const convex *c, float cosine, float sine) {
    const vec3 support = convex_support(c, mat3_apply(&k->axes, (vec3){cosine, sine, 0}));
    const vec3 p = mat3_apply_transposed(&k->axes, vec3_sub(support, c->origin));
    if (o->count == 0)
        o->points[o->count++] = (vec3){0, p.y, 0};
    if (vec3_length(vec3_sub(p, o->points[o->count - 1])) > o->tolerance)
        o->points[o->count++] = (vec3){p.x, p.y, 0};
}

// Its support points at every 22.5 degrees. Those that are a hair beside the poles, and to either
// side of its flank's normal, find the ends of a flat cap and of a straight flank.
static outline outline_of(const clipper *k, const convex *c) {
    static const float hair = 1e-4f,
                       sines[LATITUDES] = {-1, -0.92387953f, -0.70710678f, -0.38268343f,
                                           0,  0.38268343f,  0.70710678f,  0.92387953f,
                                           1};
    const float flank_cosine = c->type->tapered ? c->side_cosine : 1,
                flank_sine = c->type->tapered ? c->side_sine : 0;
    outline o = {.tolerance = 1e-2f * c->inner};
    for (uint32_t i = 0; i < LATITUDES; i++) {
        if (i > 0 && sines[i - 1] < flank_sine && flank_sine <= sines[i]) {
            add_support(&o, k, c, flank_cosine + hair * flank_sine,
                        flank_sine - hair * flank_cosine);
            add_support(&o, k, c, flank_cosine - hair * flank_sine,
                        flank_sine + hair * flank_cosine);
        }
        if (fabsf(sines[i] - flank_sine) > hair)
            add_support(&o, k, c, max_f(sqrtf(1 - sines[i] * sines[i]), hair), sines[i]);
    }
    const vec3 last = o.points[o.count - 1];
    o.count += last.x > o.tolerance;
    o.points[o.count - 1] = (vec3){0, last.y, 0};
    return o;
}

// As a stack of 16-sided frustums, widened to the true volume. A side faces the frame's X.
static void clip_revolved(clipper *k, const convex *c, float volume) {
    static const float cosines[SIDES / 2] = {0.98078528f,  0.83146961f,  0.55557023f,
                                             0.19509032f,  -0.19509032f, -0.55557023f,
                                             -0.83146961f, -0.98078528f};
    const outline o = outline_of(k, c);
    const uint32_t count = o.count;
    float stacked = 0;
    for (const vec3 *p = o.points; p + 1 < o.points + count; p++)
        stacked += (p[0].x * p[0].x + p[0].x * p[1].x + p[1].x * p[1].x) * (p[1].y - p[0].y) / 3;
    const float widening = sqrtf(volume / (stacked * SIDES * cosines[0] * cosines[3]));

    const float4 center = in_frame(k, c->origin);
    float4 rings[RINGS][SIDES];
    for (uint32_t side = 0; side < SIDES; side++) {
        const float scale = side < SIDES / 2 ? widening : -widening;
        const uint32_t j = side % (SIDES / 2);
        const float4 outward = {cosines[j] * scale, 1, fabsf(cosines[(j + 4) % 8]) * scale, 0};
        for (uint32_t i = 0; i < count; i++)
            rings[i][side] =
                center + outward * (float4){o.points[i].x, o.points[i].y, o.points[i].x, 0};
    }
    for (uint32_t i = 1; i < count; i++) {
        const float4 *lower = rings[i - 1], *upper = rings[i];
        for (uint32_t side = 0, before = SIDES - 1; side < SIDES; before = side++) {
            if (i > 1)
                clip(k, 0, lower[before], upper[side], lower[side], false);
            if (i + 1 < count)
                clip(k, 0, lower[before], upper[before], upper[side], false);
        }
    }
}

// ---- Results ------------------------------------------------------------------------------------

// The radii are the columns of the Cholesky factor of the covariance.
static waterplane waterplane_of(const clipper *k) {
    if (!(k->area > 0))
        return (waterplane){0};
    const float p = k->p / (3 * k->area), q = k->q / (3 * k->area), scale = 1 / (12 * k->area);
    const float along_p = sqrtf(max_f(k->pp * scale - p * p, 0));
    const float qq = max_f(k->qq * scale - q * q, 0), most = sqrtf(qq);
    const float lean = along_p > 0 ? clamp_f((k->pq * scale - p * q) / along_p, -most, most) : 0;
    const vec3 to_p = mat3_apply(&k->axes, without_w(k->level[0])),
               to_q = mat3_apply(&k->axes, without_w(k->level[1]));
    return (waterplane){k->area / 2,
                        vec3_add_scaled(vec3_add_scaled(k->origin, to_p, p), to_q, q),
                        {vec3_add_scaled(vec3_scale(to_p, along_p), to_q, lean),
                         vec3_scale(to_q, sqrtf(max_f(qq - lean * lean, 0)))}};
}

static mat3 frame_about(vec3 y, vec3 toward_x) {
    const vec3 any = vec3_perpendicular(y), z = vec3_cross(any, y);
    const vec3 x = vec3_normalize_or(
        vec3_add_scaled(vec3_scale(any, vec3_dot(toward_x, any)), z, vec3_dot(toward_x, z)), any);
    return (mat3){x, y, vec3_cross(x, y)};
}

// A solid of revolution is turned to face the first plane, so its sides give it no torque.
static submerged clip_part(const convex *part, const shape_mass *mass, const region *r, vec3 up) {
    const region_node *first = &r->nodes[0];
    const float height = vec3_dot(mass->center, first->normal) - first->offset;
    clipper k = {.origin = vec3_add_scaled(mass->center, first->normal, -height),
                 .axes = part->type->revolved ? frame_about(part->axes.y, first->normal)
                                              : mat3_from_quat(mass->axes)};
    k.nodes = r->nodes;
    for (uint32_t i = 0; i < r->count; i++)
        k.planes[i] = with_w(mat3_apply_transposed(&k.axes, r->nodes[i].normal),
                             vec3_dot(k.origin, r->nodes[i].normal) - r->nodes[i].offset);
    const vec3 own_up = mat3_apply_transposed(&k.axes, up), across = vec3_perpendicular(own_up);
    k.level[0] = with_w(across, 0);
    k.level[1] = with_w(vec3_cross(own_up, across), 0);
    if (part->type->revolved)
        clip_revolved(&k, part, mass->volume);
    else if (part->kind == CONVEX_BOX)
        clip_box(&k, part);
    else
        clip_hull(&k, part);
    const float volume = k.first[3] / 18;
    if (!(volume > 0))
        return (submerged){0};
    const float4 center = k.first / (24 * volume);
    const float4 variances =
        lanes_max(k.second / (120 * volume) - center * center, float4_splat(0));
    return (submerged){volume, vec3_add(k.origin, mat3_apply(&k.axes, without_w(center))), k.axes,
                       without_w(variances), .waterplane = waterplane_of(&k)};
}

// A spherical cap of depth d: the integrals over its discs, of squared radius z (2 r - z).
static submerged clip_ball(const convex *ball, const region_node *plane, vec3 up) {
    const vec3 n = plane->normal;
    const float r = ball->radius,
                d = clamp_f(plane->offset - vec3_dot(ball->origin, n) + r, 0, 2 * r);
    const float weight = r - d / 3, mean = d * (2 * r / 3 - d / 4) / weight;
    const float along = d * d * (r / 2 - d / 5) / weight - mean * mean;
    const float across = d * (r * r / 3 - r * d / 4 + d * d / 20) / weight;
    const float squared = d * (2 * r - d), gyration = sqrtf(squared) / 2;
    const mat3 axes = frame_about(n, (vec3){0});
    return (submerged){
        PI * d * d * weight,
        vec3_add_scaled(ball->origin, n, mean - r),
        axes,
        {across, along, across},
        .waterplane = {PI * squared * max_f(vec3_dot(n, up), 0),
                       vec3_add_scaled(ball->origin, n, d - r),
                       {vec3_scale(axes.x, gyration), vec3_scale(axes.z, gyration)}}};
}

// The moments of inertia lose the thickness of a sheet, so that is bounded by the ball inside it.
static vec3 whole_variances(const convex *part, const shape_mass *mass) {
    const vec3 i = mass->inertia;
    return vec3_max(vec3_sub(vec3_splat((i.x + i.y + i.z) / 2), i),
                    vec3_splat(part->inner * part->inner / 5));
}

// A box with a side s has the variance s^2 / 12 along it.
static vec3 areas_of(float volume, vec3 variances) {
    const vec3 squares = vec3_max(vec3_scale(variances, 12), vec3_splat(FLT_MIN));
    return (vec3){volume / sqrtf(squares.x), volume / sqrtf(squares.y), volume / sqrtf(squares.z)};
}

bool submerge(const convex *part, const shape_mass *mass, const region *r, vec3 up,
              submerged *out) {
    const vec3 variances = whole_variances(part, mass), areas = areas_of(mass->volume, variances);
    if (r->count == 0) {
        *out = (submerged){mass->volume, mass->center, mat3_from_quat(mass->axes), variances,
                           .areas = areas};
        return true;
    }
    *out = part->kind == CONVEX_SPHERE && r->count == 1 && r->cell_count == 1
               ? clip_ball(part, &r->nodes[0], up)
               : clip_part(part, mass, r, up);
    out->areas = vec3_min(areas_of(out->volume, out->variances), areas);
    return out->volume > MEDIUM_LEAST_SHARE * mass->volume;
}
