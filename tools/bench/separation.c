// separation = the greatest, over unit n, of min(b . n) - max(a . n).
#include "tools/bench/separation.h"

#include "server/base/math/aabb.h"

// How far it reaches along a unit vector.
static float extent(const swept_shape *s, vec3 way) {
    const physd_shape_def *def = s->def;
    const vec3 local = quat_unrotate(s->at.rotation, way), *points = def->points.items;
    float most = def->points.count ? -FLT_MAX
                                   : def->radius + vec3_dot(def->size, vec3_abs(local)) / 2 +
                                         max_f(def->height / 2 - def->radius, 0) * fabsf(local.y);
    for (uint32_t i = 0; i < def->points.count; i++)
        most = max_f(most, vec3_dot(points[i], local));
    return most + vec3_dot(s->at.position, way) + max_f(vec3_dot(s->travel, way), 0);
}

static aabb bounds_of(const swept_shape *s) {
    return (aabb){
        {-extent(s, (vec3){-1, 0, 0}), -extent(s, (vec3){0, -1, 0}), -extent(s, (vec3){0, 0, -1})},
        {extent(s, (vec3){1, 0, 0}), extent(s, (vec3){0, 1, 0}), extent(s, (vec3){0, 0, 1})}};
}

// The items of a sequence that fills a cube evenly (Roberts, 2018).
static vec3 scattered(uint32_t i) {
    return (vec3){(float)fmod(i * 0.8191725134, 1) - 0.5f, (float)fmod(i * 0.6710436067, 1) - 0.5f,
                  (float)fmod(i * 0.5497004779, 1) - 0.5f};
}

// It tries all around, and then ever nearer to the best so far.
static float separation(const swept_shape *a, const swept_shape *b, float limit) {
    enum { AROUND = 4000, NEARER = 4000 };
    float best = -FLT_MAX, spread = 1;
    vec3 normal = {0};
    for (uint32_t i = 1; i < AROUND + NEARER && best <= limit; i++) {
        spread *= i < AROUND ? 1 : 0.998f;
        const vec3 way =
            vec3_direction(vec3_add_scaled(i < AROUND ? (vec3){0} : normal, scattered(i), spread));
        const float gap = -extent(b, vec3_neg(way)) - extent(a, way);
        normal = gap > best ? way : normal;
        best = max_f(best, gap);
    }
    return best;
}

// The mesh is at the origin.
static float separation_from_mesh(const physd_shape_def *mesh, const swept_shape *probe,
                                  float limit) {
    const aabb near = aabb_grow(bounds_of(probe), max_f(limit, 0));
    const vec3 *vertices = mesh->vertices.items;
    const physd_triangle *triangles = mesh->triangles.items;
    float least = FLT_MAX;
    for (const physd_triangle *t = triangles; t < triangles + mesh->triangles.count; t++) {
        const vec3 c[] = {vertices[t->corners[0]], vertices[t->corners[1]],
                          vertices[t->corners[2]]};
        if (!aabb_overlaps(near, aabb_include(aabb_include((aabb){c[0], c[0]}, c[1]), c[2])))
            continue;
        const physd_shape_def flat = physd_hull(c, 3);
        const swept_shape triangle = {&flat, .at = POSE_IDENTITY};
        least = min_f(least, separation(&triangle, probe, min_f(least, limit)));
    }
    return least;
}

float separation_from(const stage *s, uint32_t body, const swept_shape *probe, float limit) {
    const stage_body *b = &s->bodies[body];
    const swept_shape target = {&s->shapes[b->shape],
                                .at = {point_sub(b->position, (point){0}), b->rotation}};
    return target.def->type == PHYSD_SHAPE_MESH ? separation_from_mesh(target.def, probe, limit)
                                                : separation(&target, probe, limit);
}
