// The convex hull, once it is built.
#include "server/collide/cast/ray_interval.h"
#include "server/collide/narrow/support_face.h"
#include "server/collide/shapes/part.h"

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

static void hull_measure(convex *c, const shape *s) {
    c->hull = &s->geometry->hull;
    if (shape_is_scaled(s)) {
        scaled_hull_measure(c, s);
        return;
    }
    c->origin = convex_from_local(c, s->geometry->mass.center);
    c->inner = s->geometry->inner;
    c->outer = s->geometry->outer;
}

static aabb hull_bounds(const convex *c) {
    const polytope *hull = c->hull;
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
    const polytope *hull = c->hull;
    float reach = 0;
    for (uint32_t i = 0; i < hull->corner_count; i++)
        reach = max_f(reach, vec3_length(convex_from_local(c, vec3x4_get(hull->corners, i))));
    return reach;
}

// The best aligned of the faces around the foremost corner, so that the corner is in the result.
static void hull_face(const convex *c, vec3 direction, const convex *other, support_face *out) {
    (void)other;
    const polytope *hull = c->hull;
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
}

// Branch and bound: separation(face) <= height of p above the face, for any point p of `b`. So each
// support point lowers the bound of all faces at once, and only the face with the highest is tried.
static separating_axis hull_test_faces(const convex *a, const convex *b, float limit) {
    const polytope *hull = a->hull;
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
    return polytope_height(c->hull, p) <= ROUNDING * c->outer;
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
    .face = hull_face,
    .test_faces = hull_test_faces,
    .covers = hull_covers,
};
