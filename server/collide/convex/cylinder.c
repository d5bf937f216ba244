// The cylinder. A new convex type can follow this file.
#include "server/collide/cast/ray_interval.h"
#include "server/collide/narrow/support_face.h"

static vec3 cylinder_half(const physd_shape_def *def) {
    return (vec3){def->radius, def->height / 2, 0};
}

static shape_mass cylinder_mass(vec3 half) {
    return tube_mass(half.x, half.y, false);
}

static bool cylinder_cast_ray(const shape *s, const ray *r, cast_hit *hit) {
    const ray_interval caps =
        slab_interval(r->origin.y, r->direction.y, s->half.y, (vec3){0, 1, 0});
    return hit_on_entering(intersect(tube_interval(s->half.x, *r), caps), r, hit);
}

static float cylinder_distance(const shape *s, vec3 p) {
    const float across = vec3_length((vec3){p.x, 0, p.z});
    return distance_to_box((vec3){across - s->half.x, fabsf(p.y) - s->half.y, -FLT_MAX});
}

static void cylinder_measure(convex *c, const shape *s) {
    c->inner = min_f(s->half.x, s->half.y);
    c->outer = vec3_length(s->half);
}

// A disc of radius 1 and normal n reaches sqrt(1 - n[k]^2) along axis k.
static aabb cylinder_bounds(const convex *c) {
    const vec3 s = vec3_mul(c->axes.y, c->axes.y);
    const vec3 disc = {sqrtf(s.y + s.z), sqrtf(s.z + s.x), sqrtf(s.x + s.y)};
    return aabb_around(
        c->origin, vec3_add_scaled(vec3_scale(disc, c->half.x), vec3_abs(c->axes.y), c->half.y));
}

static float cylinder_reach(const convex *c) {
    const vec3 center = convex_to_local(c, (vec3){0});
    const float across = vec3_length((vec3){center.x, 0, center.z}) + c->half.x;
    return vec3_length((vec3){across, fabsf(center.y) + c->half.y, 0});
}

static vec3 cylinder_support(const convex *c, vec3 direction) {
    const vec3 half = c->half;
    const float across = sqrtf(direction.x * direction.x + direction.z * direction.z);
    const float scale = across > 1e-18f ? half.x / across : 0;
    return (vec3){direction.x * scale, copysignf(half.y, direction.y), direction.z * scale};
}

static float cylinder_roundness(const convex *c, vec3 normal) {
    return fabsf(vec3_dot(c->axes.y, normal)) <= SQRT_HALF ? c->half.x : 0;
}

// An octagon on the rim. Its first corner is where the rim matters most: beside a small neighbour,
// where two more close in, or else at the foremost point. A cap that lies flat keeps its corners
// where they are from tick to tick.
void cap_face(const convex *c, float radius, vec3 direction, const convex *other,
              support_face *out) {
    const vec3 normal = vec3_scale(c->axes.y, copysignf(1, vec3_dot(c->axes.y, direction)));
    const vec3 center = vec3_add_scaled(c->origin, normal, c->half.y);
    const vec3 lean = vec3_reject(direction, normal);
    vec3 first = c->axes.x;
    float near_sine = SQRT_HALF;
    if (other->kind != CONVEX_TRIANGLE && other->outer < SQRT_HALF * radius) {
        first = vec3_normalize_or(vec3_reject(vec3_sub(other->origin, center), normal), first);
        near_sine = other->outer / radius;
    } else if (vec3_length(lean) * radius > TIE_SHARE * pair_slop(other, c)) {
        first = vec3_normalize_or(lean, first);
    }
    first = vec3_normalize_or(vec3_reject(first, normal), c->axes.x);
    const float near_cosine = sqrtf(1 - near_sine * near_sine);
    const float cosines[8] = {1, near_cosine, 0, -SQRT_HALF, -1, -SQRT_HALF, 0, near_cosine};
    const float sines[8] = {0, near_sine, 1, SQRT_HALF, 0, -SQRT_HALF, -1, -near_sine};
    const vec3 u = vec3_scale(first, radius), v = vec3_cross(normal, u);
    out->normal = normal;
    out->count = 8;
    for (uint32_t i = 0; i < 8; i++)
        out->corners[i] = vec3_add_scaled(vec3_add_scaled(center, u, cosines[i]), v, sines[i]);
}

static void cylinder_face(const convex *c, vec3 direction, const convex *other, support_face *out) {
    if (cylinder_roundness(c, direction) == 0)
        cap_face(c, c->half.x, direction, other, out);
    else
        side_line(c, vec3_normalize_or(vec3_reject(direction, c->axes.y), c->axes.x), other, out);
}

static separating_axis cylinder_test_faces(const convex *a, const convex *b, float limit) {
    (void)limit;
    return axis_of_slab(b, a->axes.y, a->origin, a->half.y);
}

static bool cylinder_covers(const convex *c, vec3 p) {
    return p.x * p.x + p.z * p.z <= c->half.x * c->half.x;
}

const shape_type cylinder_type = {
    .solid = true,
    .convex = true,
    .curved = true,
    .revolved = true,
    .slabs = 1 << 1,
    .scaling = SCALES_X_AS_Z,
    .dimensions = 2,
    .least_half = {9e-4f, 4e-4f, 0},
    .half = cylinder_half,
    .mass = cylinder_mass,
    .cast_ray = cylinder_cast_ray,
    .distance = cylinder_distance,
    .measure = cylinder_measure,
    .bounds = cylinder_bounds,
    .reach = cylinder_reach,
    .support = cylinder_support,
    .face = cylinder_face,
    .roundness = cylinder_roundness,
    .test_faces = cylinder_test_faces,
    .covers = cylinder_covers,
};
