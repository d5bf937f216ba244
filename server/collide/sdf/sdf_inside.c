// What is inside a signed-distance shape, and how far from its surface.
#include "server/base/math/dvec.h"
#include "server/collide/sdf/sdf.h"
#include "server/collide/shapes/part.h"

// The cell that a point is in, or nearest to, and where in it. With a `margin` of 1, only the cells
// between the caller's samples count.
INLINE uint32_t cell_at(const sdf_grid *grid, vec3 p, int32_t margin, int32_t at[3],
                        float within[3]) {
    const vec3 place = sdf_locate(grid, p);
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; axis++) {
        const float held =
            clamp_f(vec3_at(place, axis), (float)margin, (float)(grid->counts[axis] - 1 - margin));
        at[axis] = (int32_t)min_u32((uint32_t)held, grid->counts[axis] - 2);
        within[axis] = held - (float)at[axis];
    }
    return grid_index(grid->strides, at);
}

static uint32_t corner_of(const sdf_grid *grid, uint32_t cell, int32_t i) {
    return cell + grid_index(grid->strides, (int32_t[]){i & 1, i >> 1 & 1, i >> 2});
}

// A cell whose corners have one sign holds no triangle. In any other, a ray goes to the corner with
// the largest |distance|: the point is inside if that ray first meets the back of a triangle, or
// meets none and the corner is solid.
static bool contains(const shape *s, vec3 p) {
    if (!aabb_contains(s->geometry->bounds, (aabb){p, p}))
        return false;
    const sdf_grid *grid = &s->geometry->sdf;
    int32_t at[3], furthest = 0, solid = 0;
    const uint32_t cell = cell_at(grid, p, 0, at, (float[3]){0});
    for (int32_t i = 0; i < 8; i++) {
        const float distance = grid->distances[corner_of(grid, cell, i)];
        solid += distance < 0;
        if (fabsf(distance) > fabsf(grid->distances[corner_of(grid, cell, furthest)]))
            furthest = i;
    }
    if (solid % 8 == 0)
        return solid;
    for (uint32_t axis = 0; axis < 3; axis++)
        at[axis] += furthest >> axis & 1;
    const vec3 way = vec3_sub(sdf_place(grid, vec3_of_index(at)), p);
    const ray path = {p, vec3_normalize_or(way, (vec3){0, 1, 0}), vec3_length(way)};
    cast_hit hit;
    if (!ray_parts(s, path, &hit))
        return sdf_is_solid(grid, corner_of(grid, cell, furthest));
    vec3 corners[3];
    sdf_corners(grid, hit.part, corners);
    return hit.distance > 0 && vec3_dot(triangle_normal(corners), hit.normal) < 0;
}

bool sdf_contains(const shape *s, vec3 p) {
    if (s->type != PHYSD_SHAPE_SDF)
        return false;
    const shape plain = shape_unscaled(s);
    return contains(&plain, shape_unscale(s, p));
}

bool sdf_starts_inside(const shape *s, ray path, cast_hit *hit) {
    if (!sdf_contains(s, path.origin))
        return false;
    const sdf_grid *grid = &s->geometry->sdf;
    const vec3 half = vec3_splat(grid->spacing / 2);
    const uint32_t nearest = cell_at(grid, vec3_add(shape_unscale(s, path.origin), half), 1,
                                     (int32_t[3]){0}, (float[3]){0});
    *hit = (cast_hit){.point = path.origin,
                      .normal = vec3_neg(path.direction),
                      .part = sdf_sample_number(grid, nearest),
                      .material = s->material,
                      .inside = true};
    return true;
}

// Trilinear, and clamped to the caller's samples, since the border's FLT_MAX cannot be blended.
static float interpolated(const sdf_grid *grid, vec3 p) {
    float t[3], along[4];
    const float *lowest = &grid->distances[cell_at(grid, p, 1, (int32_t[3]){0}, t)];
    const uint32_t x = t[0] > 0, y = t[1] > 0 ? grid->strides[1] : 0,
                   z = t[2] > 0 ? grid->strides[2] : 0;
#pragma GCC unroll 4
    for (int32_t i = 0; i < 4; i++) {
        const float *pair = lowest + (i & 1 ? y : 0) + (i & 2 ? z : 0);
        along[i] = (1 - t[0]) * pair[0] + t[0] * pair[x];
    }
    return (1 - t[2]) * ((1 - t[1]) * along[0] + t[1] * along[1]) +
           t[2] * ((1 - t[1]) * along[2] + t[1] * along[3]);
}

// The nearest exit along the gradient, by central differences. Fields can leave that at zero or
// pointing anywhere, so the six axes are tried too, upward first.
vec3 sdf_exit_direction(const shape *s, vec3 p, float *distance) {
    const sdf_grid *grid = &s->geometry->sdf;
    const vec3 at = shape_unscale(s, p);
    vec3 slope = {0};
    for (uint32_t axis = 0; axis < 3; axis++) {
        const vec3 step = vec3_along(axis, grid->spacing);
        const float rise =
            interpolated(grid, vec3_add(at, step)) - interpolated(grid, vec3_sub(at, step));
        slope = vec3_add(slope, vec3_along(axis, clamp_f(rise, -1e9f, 1e9f)));
    }
    const vec3 up = {0, 1, 0};
    const vec3 ways[] = {vec3_normalize_or(shape_unscale(s, slope), up),
                         up,
                         {1, 0, 0},
                         {-1, 0, 0},
                         {0, 0, 1},
                         {0, 0, -1},
                         {0, -1, 0}};
    vec3 best = up;
    float least = FLT_MAX;
    for (const vec3 *way = ways; way < ways + sizeof ways / sizeof *ways; way++) {
        cast_hit hit;
        if (ray_parts(s, (ray){p, *way, least}, &hit) && hit.distance < least) {
            best = *way;
            least = hit.distance;
        }
    }
    *distance = least < FLT_MAX ? least : 0;
    return best;
}

float sdf_distance(const shape *s, vec3 p) {
    const aabb bounds = s->geometry->bounds;
    p = shape_unscale(s, p);
    const float within = interpolated(&s->geometry->sdf, p);
    const vec3 beyond = vec3_sub(p, vec3_min(vec3_max(p, bounds.min), bounds.max));
    return fabsf(scale_factors(s->scale).x) *
           (vec3_is_zero(beyond) ? within : max_f(within, 0) + vec3_length(beyond));
}
