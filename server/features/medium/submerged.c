// The part's surface goes through the region's planes one triangle at a time. Where a plane cuts a
// triangle, a triangle from the cut to a fixed point on the plane closes the piece on either side.
// What arrives inside is thus a closed surface, and by the divergence theorem its moments are the
// signed sums of those of the tetrahedra between its triangles and the origin.
#include "server/features/medium/submerged.h"

typedef struct clipper {
    // The frame that it works in. The origin is on the first plane, so a thin piece keeps its
    // digits.
    vec3 origin;
    mat3 axes;
    region_node nodes[REGION_PLANES];
    mat3 level; // two horizontal directions, and up

    float volume;       // times 6
    vec3 first, second; // the integrals of x, y and z times 24, and of their squares times 120
    // Of the waterplane, along the horizontal directions p and q.
    float area;       // times 2
    float p, q;       // their integrals, times 6
    float pp, pq, qq; // times 24
} clipper;

static vec3 in_frame(const clipper *k, vec3 p) {
    return mat3_apply_transposed(&k->axes, vec3_sub(p, k->origin));
}

// ---- Clipping -----------------------------------------------------------------------------------

static void add_to_waterplane(clipper *k, vec3 a, vec3 b, vec3 c) {
    const mat3 corners = {a, b, c};
    const vec3 p = mat3_apply_transposed(&corners, k->level.x);
    const vec3 q = mat3_apply_transposed(&corners, k->level.y);
    const float area = (p.y - p.x) * (q.z - q.x) - (p.z - p.x) * (q.y - q.x);
    const float sum_p = p.x + p.y + p.z, sum_q = q.x + q.y + q.z;
    k->area += area;
    k->p += area * sum_p;
    k->q += area * sum_q;
    k->pp += area * (sum_p * sum_p + vec3_dot(p, p));
    k->pq += area * (sum_p * sum_q + vec3_dot(p, q));
    k->qq += area * (sum_q * sum_q + vec3_dot(q, q));
}

static void add_tetrahedron(clipper *k, vec3 a, vec3 b, vec3 c) {
    const float volume = vec3_dot(a, vec3_cross(b, c));
    const vec3 sum = vec3_add(vec3_add(a, b), c);
    const vec3 squares = vec3_add(vec3_add(vec3_mul(a, a), vec3_mul(b, b)),
                                  vec3_add(vec3_mul(c, c), vec3_mul(sum, sum)));
    k->volume += volume;
    k->first = vec3_add_scaled(k->first, sum, volume);
    k->second = vec3_add_scaled(k->second, squares, volume);
}

// The corners are counter-clockwise from outside. A cap lies on one of the planes.
static void clip(clipper *k, uint32_t node, const vec3 t[3], bool is_cap);

INLINE void pass_on(clipper *k, uint32_t node, const vec3 t[3], bool is_cap) {
    if (node < REGION_IN) {
        clip(k, node, t, is_cap);
    } else if (node == REGION_IN) {
        add_tetrahedron(k, t[0], t[1], t[2]);
        if (is_cap)
            add_to_waterplane(k, t[0], t[1], t[2]);
    }
}

static void clip(clipper *k, uint32_t node, const vec3 t[3], bool is_cap) {
    const region_node *plane = &k->nodes[node];
    const float heights[3] = {vec3_dot(t[0], plane->normal) - plane->offset,
                              vec3_dot(t[1], plane->normal) - plane->offset,
                              vec3_dot(t[2], plane->normal) - plane->offset};
    const bool above[3] = {heights[0] > 0, heights[1] > 0, heights[2] > 0};
    if (above[0] == above[1] && above[1] == above[2]) {
        pass_on(k, plane->next[above[0]], t, is_cap);
        return;
    }
    // The corner a is alone on its side.
    const uint32_t a = above[1] == above[2] ? 0 : above[0] == above[2] ? 1 : 2;
    const uint32_t b = next_corner(a), c = next_corner(b);
    const vec3 ab = vec3_lerp(t[a], t[b], heights[a] / (heights[a] - heights[b]));
    const vec3 ac = vec3_lerp(t[a], t[c], heights[a] / (heights[a] - heights[c]));
    const vec3 apex = vec3_scale(plane->normal, plane->offset);
    const uint32_t own = plane->next[above[a]], other = plane->next[!above[a]];
    pass_on(k, own, (vec3[]){t[a], ab, ac}, is_cap);
    pass_on(k, own, (vec3[]){apex, ac, ab}, true);
    pass_on(k, other, (vec3[]){ab, t[b], t[c]}, is_cap);
    pass_on(k, other, (vec3[]){ab, t[c], ac}, is_cap);
    pass_on(k, other, (vec3[]){apex, ab, ac}, true);
}

static void clip_face(clipper *k, const vec3 *corners, const uint8_t *face, uint32_t count,
                      bool clockwise) {
    for (uint32_t i = 2; i < count; i++)
        clip(
            k, 0,
            (vec3[]){corners[face[0]], corners[face[i - !clockwise]], corners[face[i - clockwise]]},
            false);
}

// ---- Surfaces -----------------------------------------------------------------------------------

static void clip_box(clipper *k, const convex *box) {
    static const uint8_t faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                        {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    const vec3 center = in_frame(k, box->origin), half = box->half;
    vec3 corners[8];
    for (uint32_t i = 0; i < 8; i++)
        corners[i] = vec3_add(center, (vec3){i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y,
                                             i & 4 ? half.z : -half.z});
    for (uint32_t i = 0; i < 6; i++)
        clip_face(k, corners, faces[i], 4, false);
}

static void clip_hull(clipper *k, const convex *c) {
    polytope_room room;
    const polytope *hull = convex_polytope(c, &room);
    vec3 corners[POLYTOPE_CORNERS];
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

    const vec3 center = in_frame(k, c->origin);
    vec3 rings[RINGS][SIDES];
    for (uint32_t side = 0; side < SIDES; side++) {
        const float scale = side < SIDES / 2 ? widening : -widening;
        const uint32_t j = side % (SIDES / 2);
        const vec3 outward = {cosines[j] * scale, 0, fabsf(cosines[(j + 4) % 8]) * scale};
        for (uint32_t i = 0; i < count; i++)
            rings[i][side] = vec3_add_scaled((vec3){center.x, center.y + o.points[i].y, center.z},
                                             outward, o.points[i].x);
    }
    for (uint32_t i = 1; i < count; i++) {
        const vec3 *lower = rings[i - 1], *upper = rings[i];
        for (uint32_t side = 0, before = SIDES - 1; side < SIDES; before = side++) {
            if (i > 1)
                clip(k, 0, (vec3[]){lower[before], upper[side], lower[side]}, false);
            if (i + 1 < count)
                clip(k, 0, (vec3[]){lower[before], upper[before], upper[side]}, false);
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
    const vec3 to_p = mat3_apply(&k->axes, k->level.x), to_q = mat3_apply(&k->axes, k->level.y);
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
    for (uint32_t i = 0; i < r->count; i++) {
        k.nodes[i] = r->nodes[i];
        k.nodes[i].normal = mat3_apply_transposed(&k.axes, r->nodes[i].normal);
        k.nodes[i].offset -= vec3_dot(k.origin, r->nodes[i].normal);
    }
    k.level.z = mat3_apply_transposed(&k.axes, up);
    k.level.x = vec3_perpendicular(k.level.z);
    k.level.y = vec3_cross(k.level.z, k.level.x);
    if (part->type->revolved)
        clip_revolved(&k, part, mass->volume);
    else if (part->kind == CONVEX_BOX)
        clip_box(&k, part);
    else
        clip_hull(&k, part);
    if (!(k.volume > 0))
        return (submerged){0};
    const vec3 center = vec3_scale(k.first, 1 / (4 * k.volume));
    const vec3 variances =
        vec3_sub(vec3_scale(k.second, 1 / (20 * k.volume)), vec3_mul(center, center));
    return (submerged){k.volume / 6, vec3_add(k.origin, mat3_apply(&k.axes, center)), k.axes,
                       vec3_max(variances, (vec3){0}), .waterplane = waterplane_of(&k)};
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
