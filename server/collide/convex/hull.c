// The convex hull, once it is built.
#include "server/collide/cast/ray_interval.h"
#include "server/collide/narrow/support_face.h"
#include "server/collide/shapes/part.h"

// The plane n . x = d becomes (n / s) . x = d, which is then normalised.
const polytope *polytope_scaled(const polytope *p, vec3 scale, polytope_room *room) {
    room->view = *p;
    room->view.corners = room->corners;
    room->view.planes = room->planes;
    for (uint32_t i = 0; i < float4_count(p->corner_count); i++) {
        const vec3x4 *c = &p->corners[i];
        room->corners[i] = (vec3x4){c->x * scale.x, c->y * scale.y, c->z * scale.z};
    }
    const vec3 inverse = {1 / scale.x, 1 / scale.y, 1 / scale.z};
    for (uint32_t i = 0; i < float4_count(p->face_count); i++) {
        const vec3x4 *own = &p->planes[i].normal;
        const vec3x4 n = {own->x * inverse.x, own->y * inverse.y, own->z * inverse.z};
        const float4 squared = vec3x4_dots(n, n); // 0 in a spare lane
        const float4 by = 1 / lanes_sqrt(lanes_select(squared > 0, squared, float4_splat(1)));
        room->planes[i] = (plane_x4){{n.x * by, n.y * by, n.z * by}, p->planes[i].offset * by};
    }
    if (scale_mirrors(scale)) {
        room->view.edges = room->edges;
        for (uint32_t i = 0; i < p->edge_count; i++) {
            const polytope_edge e = p->edges[i];
            room->edges[i] = (polytope_edge){e.from, e.to, e.right, e.left};
        }
    }
    return &room->view;
}

// Distances along the ray are the same before the scale.
static bool hull_cast_ray(const shape *s, const ray *r, cast_hit *hit) {
    const polytope *hull = &s->geometry->hull;
    const vec3 origin = vec3_sub(shape_unscale(s, r->origin), s->geometry->mass.center);
    const vec3 direction = shape_unscale(s, r->direction);
    argmax enter = argmax_begin();
    float4 leave = float4_splat(FLT_MAX);
    int4 beside = {0};
    for (uint32_t i = 0; i < float4_count(hull->face_count); i++) {
        const float4 height = plane_heights(&hull->planes[i], origin);
        const float4 approach = -vec3x4_dot(&hull->planes[i].normal, direction);
        const int4 in = approach > 0, out = approach < 0;
        const float4 distance = height / approach;
        argmax_add(&enter, lanes_select(in, distance, float4_splat(-FLT_MAX)));
        leave = lanes_min(leave, lanes_select(out, distance, leave));
        beside |= ~(in | out) & (height > 0);
    }
    if (lanes_bits(beside))
        return false;
    const ray_interval inside = {argmax_value(&enter), -float4_largest(-leave)[0],
                                 shape_unscale(s, polytope_normal(hull, argmax_index(&enter)))};
    return hit_on_entering(inside, r, hit);
}

// The search needs a part with an inside, and any ball gives the same answer.
static float hull_distance(const shape *s, vec3 p) {
    const shape probe = shape_sphere(SLOP_MAX);
    convex ball, hull;
    convex_place(&ball, &probe, POSE_IDENTITY);
    part_place(&hull, s, 0, p);
    return axis_between(&hull, &ball, FLT_MAX, 0).separation + SLOP_MAX;
}

__attribute__((noinline)) static void measure_scaled(convex *c) {
    polytope_room room;
    const polytope *hull = convex_polytope(c, &room);
    float4 farthest = float4_splat(0);
    for (uint32_t i = 0; i < float4_count(hull->corner_count); i++)
        farthest = lanes_max(farthest, vec3x4_dots(hull->corners[i], hull->corners[i]));
    c->inner = -polytope_height(hull, (vec3){0});
    c->outer = sqrtf(float4_largest(farthest)[0]);
}

static void hull_measure(convex *c, const shape *s) {
    const vec3 center = s->geometry->mass.center;
    c->hull = &s->geometry->hull;
    c->scale = s->scale;
    c->origin = convex_from_local(c, shape_is_scaled(s) ? vec3_mul(center, s->scale) : center);
    c->inner = s->geometry->inner;
    c->outer = s->geometry->outer;
    if (shape_is_scaled(s))
        measure_scaled(c);
}

// Of a hull that is scaled.
static vec3 hull_support(const convex *c, vec3 direction) {
    const uint32_t corner = polytope_support(c->hull, vec3_mul(direction, c->scale));
    return vec3_mul(vec3x4_get(c->hull->corners, corner), c->scale);
}

static aabb hull_bounds(const convex *c) {
    polytope_room room;
    const polytope *hull = convex_polytope(c, &room);
    const mat3 *m = &c->axes;
    const vec3 rows[3] = {
        {m->x.x, m->y.x, m->z.x}, {m->x.y, m->y.y, m->z.y}, {m->x.z, m->y.z, m->z.z}};
    float4 least[3] = {0}, most[3] = {0};
    for (uint32_t i = 0; i < float4_count(hull->corner_count); i++) {
#pragma GCC unroll 3
        for (uint32_t k = 0; k < 3; k++) {
            const float4 along = vec3x4_dot(&hull->corners[i], rows[k]);
            least[k] = lanes_min(least[k], along);
            most[k] = lanes_max(most[k], along);
        }
    }
    const vec3 low = {-float4_largest(-least[0])[0], -float4_largest(-least[1])[0],
                      -float4_largest(-least[2])[0]};
    const vec3 high = {float4_largest(most[0])[0], float4_largest(most[1])[0],
                       float4_largest(most[2])[0]};
    return (aabb){vec3_add(c->origin, low), vec3_add(c->origin, high)};
}

static float hull_reach(const convex *c) {
    polytope_room room;
    const polytope *hull = convex_polytope(c, &room);
    float reach = 0;
    for (uint32_t i = 0; i < hull->corner_count; i++)
        reach = max_f(reach, vec3_length(convex_from_local(c, vec3x4_get(hull->corners, i))));
    return reach;
}

// The best aligned of the faces around the foremost corner, so that the corner is in the result.
static void hull_face(const convex *c, vec3 direction, const convex *other, support_face *out) {
    (void)other;
    polytope_room room;
    const polytope *hull = convex_polytope(c, &room);
    const vec3 local = mat3_apply_transposed(&c->axes, direction);
    const uint32_t foremost = polytope_support(hull, local);
    uint32_t face = 0;
    float best = -FLT_MAX;
    for (uint32_t i = hull->corner_starts[foremost]; i < hull->corner_starts[foremost + 1]; i++) {
        const float cosine = vec3_dot(polytope_normal(hull, hull->corner_faces[i]), local);
        face = cosine > best ? hull->corner_faces[i] : face;
        best = max_f(cosine, best);
    }
    const uint8_t *corners = &hull->face_corners[hull->face_starts[face]];
    const uint32_t count = hull->face_starts[face + 1] - hull->face_starts[face];
    const uint32_t stride =
        count <= SUPPORT_FACE_CORNERS ? 1 : count / (SUPPORT_FACE_CORNERS - 1) + 1;
    out->normal = mat3_apply(&c->axes, polytope_normal(hull, face));
    out->count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (stride == 1 || i % stride == 0 || corners[i] == foremost)
            out->corners[out->count++] =
                convex_from_local(c, vec3x4_get(hull->corners, corners[i]));
    for (uint32_t i = 0; scale_mirrors(c->scale) && i < out->count / 2; i++) {
        const vec3 first = out->corners[i];
        out->corners[i] = out->corners[out->count - 1 - i];
        out->corners[out->count - 1 - i] = first;
    }
}

// Branch and bound: separation(face) <= height of p above the face, for any point p of `b`. So each
// support point lowers the bound of all faces at once, and only the face with the highest is tried.
static separating_axis hull_test_faces(const convex *a, const convex *b, float limit) {
    polytope_room room;
    const polytope *hull = convex_polytope(a, &room);
    const uint32_t packets = float4_count(hull->face_count);
    float4 ceilings[POLYTOPE_FACES / FLOAT4_LANES];
    for (uint32_t i = 0; i < packets; i++)
        ceilings[i] = float4_splat(FLT_MAX);
    separating_axis best = NO_AXIS;
    vec3 core = core_support(b, vec3_sub(a->origin, b->origin));
    while (best.separation <= limit) {
        const vec3 local = convex_to_local(a, core);
        argmax peak = argmax_begin();
        for (uint32_t i = 0; i < packets; i++) {
            ceilings[i] = lanes_min(ceilings[i], plane_heights(&hull->planes[i], local));
            argmax_add(&peak, ceilings[i]);
        }
        const uint32_t face = argmax_index(&peak);
        if (argmax_value(&peak) - b->radius <= best.separation || face >= hull->face_count)
            break;
        const vec3 normal = mat3_apply(&a->axes, polytope_normal(hull, face));
        const separating_axis axis =
            axis_of_plane(b, normal, a->origin, polytope_offset(hull, face));
        best = axis_wider(best, axis);
        if (axis.separation + b->radius + ROUNDING * a->outer >= argmax_value(&peak))
            break;
        ceilings[face / FLOAT4_LANES][face % FLOAT4_LANES] = -FLT_MAX;
        core = vec3_add_scaled(axis.point, normal, b->radius);
    }
    return best;
}

static bool hull_covers(const convex *c, vec3 p) {
    polytope_room room;
    return polytope_height(convex_polytope(c, &room), p) <= ROUNDING * c->outer;
}

const shape_type hull_type = {
    .solid = true,
    .convex = true,
    .build = hull_build,
    .cast_ray = hull_cast_ray,
    .distance = hull_distance,
    .measure = hull_measure,
    .bounds = hull_bounds,
    .reach = hull_reach,
    .support = hull_support,
    .face = hull_face,
    .test_faces = hull_test_faces,
    .covers = hull_covers,
};
