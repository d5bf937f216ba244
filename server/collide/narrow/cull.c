// A triangle is culled if a plane separates it from the whole path of the part. Any plane that does
// so is proof, so those that are tried need only be good guesses.
#include "server/collide/narrow/cull.h"

// Moves triangles into the frame of `center`. Returns room for the rounding of all that follows.
INLINE quad center_on(vec3 center, float outer, const quad3 corners[3], quad3 moved[3]) {
    quad size = quad_splat(vec3_largest(vec3_abs(center)) + outer);
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++) {
        const quad3 c = moved[k] = quad3_sub(corners[k], quad3_splat(center));
        size = half_max(half_max(size, quad_abs(c.x)), half_max(quad_abs(c.y), quad_abs(c.z)));
    }
    return 4 * ROUNDING * size;
}

// Whether triangles lie further than `reach` below `bottom`, as seen along normals of any length.
INLINE quad_mask are_below(const quad3 c[3], quad3 normal, quad bottom, quad reach) {
    const quad top = half_max(half_max(quad3_dots(c[0], normal), quad3_dots(c[1], normal)),
                              quad3_dots(c[2], normal));
    const quad squared = half_max(quad3_dots(normal, normal), quad_splat(1e-24f));
    return bottom - top > reach * half_sqrt(squared);
}

// The triangles' own normals, turned toward the origin.
INLINE quad3 faces_of(const quad3 c[3]) {
    const quad3 normal = quad3_cross(quad3_sub(c[1], c[0]), quad3_sub(c[2], c[0]));
    const quad_mask away = quad3_dots(normal, c[0]) > 0;
    return (quad3){quad_negate_where(away, normal.x), quad_negate_where(away, normal.y),
                   quad_negate_where(away, normal.z)};
}

// ---- Round parts -------------------------------------------------------------------------------

// Four triangles and the part, about the part's centre at the start.
typedef struct culling {
    quad3 corners[3];
    vec3 segment_half; // from the middle of the core to one end
    vec3 travel;
    quad reach; // from the core, with room for rounding
} culling;

INLINE quad_mask are_behind(const culling *s, quad3 normal) {
    const quad bottom = half_min(quad3_dot(&normal, s->travel), quad_splat(0)) -
                        quad_abs(quad3_dot(&normal, s->segment_half));
    return are_below(s->corners, normal, bottom, s->reach);
}

typedef struct edges {
    quad3 from, along;
    quad inverse; // of the squared length
} edges;

INLINE edges edges_from(const culling *s, uint32_t corner) {
    const quad3 along = quad3_sub(s->corners[next_corner(corner)], s->corners[corner]);
    return (edges){s->corners[corner], along,
                   1 / half_max(quad3_dots(along, along), quad_splat(1e-24f))};
}

// The shortest ways from edges to points.
INLINE quad3 ways_from(const edges *e, quad3 p) {
    const quad3 offset = quad3_sub(p, e->from);
    return quad3_add_scaled(offset, e->along,
                            -quad_clamp(quad3_dots(offset, e->along) * e->inverse, 0, 1));
}

// From each triangle's nearest edge to the end of the core that is lower over the face, where that
// comes nearest on its way.
INLINE quad3 rims_of(const culling *s, quad3 face, const round_path *path, float max_distance) {
    const quad toward = quad_negate_where(quad3_dot(&face, s->segment_half) > 0, quad_splat(1));
    const quad3 end = {toward * s->segment_half.x, toward * s->segment_half.y,
                       toward * s->segment_half.z};
    quad3 best = {0};
    quad least = quad_splat(INFINITY);
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++) {
        const edges e = edges_from(s, k);
        quad3 way = ways_from(&e, end);
        if (max_distance > 0) {
            const quad run = quad_clamp(-quad3_dot(&way, path->direction), 0, max_distance);
            way = ways_from(&e, quad3_add_scaled(end, quad3_splat(path->direction), run));
        }
        const quad squared = quad3_dots(way, way);
        best = quad3_select(squared < least, way, best);
        least = half_min(squared, least);
    }
    return best;
}

uint32_t cull_for_round(const void *context, const quad3 corners[3], uint32_t given,
                        float max_distance) {
    const round_path *path = context;
    const convex *piece = path->piece;
    culling s;
    const quad rounding =
        center_on(vec3_add(path->origin, piece->origin), piece->outer, corners, s.corners);
    s.segment_half = vec3_scale(piece->axes.y, piece->half.y);
    s.travel = vec3_scale(path->direction, max_distance);
    s.reach = piece->radius + path->margin + rounding;

    const quad3 face = faces_of(s.corners);
    const uint32_t left = given & quad_bits(~are_behind(&s, face));
    return left ? left & quad_bits(~are_behind(&s, rims_of(&s, face, path, max_distance))) : 0;
}

// ---- Tumbling parts ----------------------------------------------------------------------------

// An arc of radius r and angle a leaves its chord by at most r a^2 / 8, its sagitta.
tumbling_path tumbling_path_of(const sweep *s, uint32_t slot, vec3 origin, float depth) {
    tumbling_path path;
    const convex *from = &path.ends[0];
    part_place_solid(&path.ends[0], s->shape, slot, sweep_pose(s, 0));
    part_place_solid(&path.ends[1], s->shape, slot, sweep_pose(s, 1));
    const float arm = vec3_length(vec3_sub(from->origin, s->center)) + from->outer - from->radius;
    path.origin = origin;
    path.depth = depth - arm * vec3_length_squared(s->turn) / 8;
    return path;
}

// A box that holds the part when it is grown by `*radius`.
INLINE vec3 core_box(const convex *c, float *radius) {
    *radius = c->kind == CONVEX_HULL ? c->outer : c->radius;
    if (c->type->revolved)
        return (vec3){c->half.x - c->radius, c->half.y, c->half.x - c->radius};
    return c->kind == CONVEX_HULL ? (vec3){0} : c->half;
}

INLINE quad box_reach(const quad3 *normal, const mat3 *axes, vec3 half) {
    return quad_abs(quad3_dot(normal, axes->x)) * half.x +
           quad_abs(quad3_dot(normal, axes->y)) * half.y +
           quad_abs(quad3_dot(normal, axes->z)) * half.z;
}

uint32_t cull_for_tumbling(const void *context, const quad3 corners[3], uint32_t given,
                           float max_distance) {
    (void)max_distance;
    const tumbling_path *path = context;
    const convex *from = &path->ends[0], *to = &path->ends[1];
    const vec3 travel = vec3_sub(to->origin, from->origin);
    quad3 c[3];
    const quad rounding = center_on(vec3_add(path->origin, from->origin),
                                    from->outer + vec3_largest(vec3_abs(travel)), corners, c);
    float radius;
    const vec3 half = core_box(from, &radius);
    const quad3 face = faces_of(c);
    const quad bottom = half_min(-box_reach(&face, &from->axes, half),
                                 quad3_dot(&face, travel) - box_reach(&face, &to->axes, half));
    return given & quad_bits(~are_below(c, face, bottom, radius - path->depth + rounding));
}
