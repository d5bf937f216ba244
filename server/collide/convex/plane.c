// The plane: all that lies below y = 0. It has no mass, so it is always the first of a pair.
//
// As a part, its origin is the point of it that is nearest to the query's.
#include "server/collide/cast/ray_interval.h"
#include "server/collide/narrow/support_face.h"

#define PLANE_REACH ((float)(4 * LIMIT_POSITION)) // from anywhere in the world to anywhere else

// A depth like the reach would round the top of a floor's box by metres.
static physd_status plane_build(const physd_shape_def *def, geometry *g, physd_error *error) {
    (void)def, (void)error;
    g->bounds =
        (aabb){{-PLANE_REACH, (float)-LIMIT_SIZE, -PLANE_REACH}, {PLANE_REACH, 0, PLANE_REACH}};
    return PHYSD_OK;
}

static float plane_distance(const shape *s, vec3 p) {
    return shape_unscale(s, p).y;
}

static bool plane_cast_ray(const shape *s, const ray *r, cast_hit *hit) {
    const float height = plane_distance(s, r->origin), climb = plane_distance(s, r->direction);
    if (height >= 0 && climb >= 0)
        return false;
    const vec3 up = shape_unscale(s, (vec3){0, 1, 0});
    return hit_on_entering((ray_interval){height < 0 ? -FLT_MAX : height / -climb, FLT_MAX, up}, r,
                           hit);
}

static void plane_measure(convex *c, const shape *s) {
    if (shape_is_scaled(s))
        c->axes = (mat3){c->axes.x, vec3_neg(c->axes.y), vec3_neg(c->axes.z)};
    c->origin = vec3_scale(c->axes.y, vec3_dot(c->origin, c->axes.y));
    c->inner = c->outer = PLANE_REACH;
}

// That of a vast cylinder, so that no direction but the normal separates anything from it.
static vec3 plane_support(const convex *c, vec3 direction) {
    (void)c;
    const vec3 across = {direction.x, 0, direction.z};
    if (vec3_length(across) <= CAST_LEVEL_ANGLE * direction.y)
        return (vec3){0};
    const vec3 rim = vec3_scale(vec3_normalize_or(across, (vec3){0}), PLANE_REACH);
    return (vec3){rim.x, direction.y < 0 ? -PLANE_REACH : 0, rim.z};
}

// A square that has all of the other part over it.
static void plane_face(const convex *c, vec3 direction, const convex *other, support_face *out) {
    (void)direction;
    const vec3 under = convex_to_local(c, other->origin);
    const float half = 2 * other->outer;
    out->normal = c->axes.y;
    out->count = 4;
    for (uint32_t i = 0; i < 4; i++)
        out->corners[i] = convex_from_local(
            c, (vec3){under.x + (i < 2 ? -half : half), 0, under.z + (i % 3 ? half : -half)});
}

static separating_axis plane_test_faces(const convex *a, const convex *b, float limit) {
    (void)limit;
    return axis_of_plane(b, a->axes.y, a->origin, 0);
}

static bool plane_covers(const convex *c, vec3 p) {
    (void)c, (void)p;
    return true;
}

const shape_type plane_type = {
    .build = plane_build,
    .cast_ray = plane_cast_ray,
    .distance = plane_distance,
    .measure = plane_measure,
    .support = plane_support,
    .face = plane_face,
    .test_faces = plane_test_faces,
    .covers = plane_covers,
};
