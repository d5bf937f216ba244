// A triangle is culled if a plane separates it from the whole path of the part. Any plane that does
// so is proof, so those that are tried need only be good guesses.
#include "server/collide/narrow/cull.h"

#include "server/collide/tree/tree_turned.h"

// Moves triangles into the frame of `center`. Returns room for the rounding of all that follows.
INLINE float4 center_on(vec3 center, float outer, const vec3x4 corners[3], vec3x4 moved[3]) {
    float4 size = float4_splat(vec3_largest(vec3_abs(center)) + outer);
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++) {
        const vec3x4 c = moved[k] = vec3x4_sub(corners[k], vec3x4_splat(center));
        size =
            lanes_max(lanes_max(size, lanes_abs(c.x)), lanes_max(lanes_abs(c.y), lanes_abs(c.z)));
    }
    return 4 * ROUNDING * size;
}

// Whether triangles lie further than `reach` below `bottom`, as seen along normals of any length.
INLINE int4 are_below(const vec3x4 c[3], vec3x4 normal, float4 bottom, float4 reach) {
    const float4 top = lanes_max(lanes_max(vec3x4_dots(c[0], normal), vec3x4_dots(c[1], normal)),
                                 vec3x4_dots(c[2], normal));
    const float4 squared = lanes_max(vec3x4_dots(normal, normal), float4_splat(1e-24f));
    return bottom - top > reach * lanes_sqrt(squared);
}

// The triangles' own normals, turned toward the origin.
INLINE vec3x4 faces_of(const vec3x4 c[3]) {
    const vec3x4 normal = vec3x4_cross(vec3x4_sub(c[1], c[0]), vec3x4_sub(c[2], c[0]));
    const int4 away = vec3x4_dots(normal, c[0]) > 0;
    return (vec3x4){lanes_negate_where(away, normal.x), lanes_negate_where(away, normal.y),
                    lanes_negate_where(away, normal.z)};
}

// ---- Round parts -------------------------------------------------------------------------------

// Four triangles and the part, about the part's centre at the start.
typedef struct culling {
    vec3x4 corners[3];
    vec3 segment_half; // from the middle of the core to one end
    vec3 travel;
    float4 reach; // from the core, with room for rounding
} culling;

INLINE int4 are_behind(const culling *s, vec3x4 normal) {
    const float4 bottom = lanes_min(vec3x4_dot(&normal, s->travel), float4_splat(0)) -
                          lanes_abs(vec3x4_dot(&normal, s->segment_half));
    return are_below(s->corners, normal, bottom, s->reach);
}

typedef struct edges {
    vec3x4 from, along;
    float4 inverse; // of the squared length
} edges;

INLINE edges edges_from(const culling *s, uint32_t corner) {
    const vec3x4 along = vec3x4_sub(s->corners[next_corner(corner)], s->corners[corner]);
    return (edges){s->corners[corner], along,
                   1 / lanes_max(vec3x4_dots(along, along), float4_splat(1e-24f))};
}

// To points, from the nearest points of edges.
INLINE vec3x4 offsets_from(const edges *e, vec3x4 p) {
    const vec3x4 offset = vec3x4_sub(p, e->from);
    return vec3x4_add_scaled(
        offset, e->along,
        -lanes_clamp(vec3x4_dots(offset, e->along) * e->inverse, float4_splat(0), float4_splat(1)));
}

// A second guess at a separating plane. Its normal runs from the triangle's nearest edge to the end
// of the core that is lower over the face, at that end's closest approach.
INLINE vec3x4 edge_normals(const culling *s, vec3x4 face, const round_path *path,
                           float max_distance) {
    const float4 toward =
        lanes_negate_where(vec3x4_dot(&face, s->segment_half) > 0, float4_splat(1));
    const vec3x4 end = {toward * s->segment_half.x, toward * s->segment_half.y,
                        toward * s->segment_half.z};
    vec3x4 best = {0};
    float4 least = float4_splat(INFINITY);
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++) {
        const edges e = edges_from(s, k);
        vec3x4 way = offsets_from(&e, end);
        if (max_distance > 0) {
            const float4 run = lanes_clamp(-vec3x4_dot(&way, path->direction), float4_splat(0),
                                           float4_splat(max_distance));
            way = offsets_from(&e, vec3x4_add_scaled(end, vec3x4_splat(path->direction), run));
        }
        const float4 squared = vec3x4_dots(way, way);
        best = vec3x4_select(squared < least, way, best);
        least = lanes_min(squared, least);
    }
    return best;
}

uint32_t cull_for_round(const void *context, const vec3x4 corners[3], uint32_t given,
                        float max_distance) {
    const round_path *path = context;
    const convex *piece = path->piece;
    culling s;
    const float4 rounding =
        center_on(vec3_add(path->origin, piece->origin), piece->outer, corners, s.corners);
    s.segment_half = vec3_scale(piece->axes.y, piece->half.y);
    s.travel = vec3_scale(path->direction, max_distance);
    s.reach = piece->radius + path->margin + rounding;

    const vec3x4 face = faces_of(s.corners);
    const uint32_t left = given & lanes_bits(~are_behind(&s, face));
    return left ? left & lanes_bits(~are_behind(&s, edge_normals(&s, face, path, max_distance)))
                : 0;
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

INLINE float4 box_reach(const vec3x4 *normal, const mat3 *axes, vec3 half) {
    return lanes_abs(vec3x4_dot(normal, axes->x)) * half.x +
           lanes_abs(vec3x4_dot(normal, axes->y)) * half.y +
           lanes_abs(vec3x4_dot(normal, axes->z)) * half.z;
}

uint32_t cull_for_tumbling(const void *context, const vec3x4 corners[3], uint32_t given,
                           float max_distance) {
    (void)max_distance;
    const tumbling_path *path = context;
    const convex *from = &path->ends[0], *to = &path->ends[1];
    const vec3 travel = vec3_sub(to->origin, from->origin);
    vec3x4 c[3];
    const float4 rounding = center_on(vec3_add(path->origin, from->origin),
                                      from->outer + vec3_largest(vec3_abs(travel)), corners, c);
    float radius;
    const vec3 half = core_box(from, &radius);
    const vec3x4 face = faces_of(c);
    const float4 bottom = lanes_min(-box_reach(&face, &from->axes, half),
                                    vec3x4_dot(&face, travel) - box_reach(&face, &to->axes, half));
    return given & lanes_bits(~are_below(c, face, bottom, radius - path->depth + rounding));
}

// ---- Large solids ------------------------------------------------------------------------------

// m: a solid that reaches this far from its middle lies over many triangles of most meshes.
#define LARGE_SOLID 1.5f

// Whether a face of the box separates each triangle from it. Most often that is its bottom.
INLINE bool are_outside(const turned_box *box, const vec3x4 corners[3]) {
    vec3x4 c[3];
    const float4 rounding = center_on(box->center, 0, corners, c);
    const vec3 axes[] = {box->axes.y, box->axes.x, box->axes.z};
    const float halves[] = {box->half.y, box->half.x, box->half.z};
    uint32_t left = (1 << FLOAT4_LANES) - 1;
    for (uint32_t k = 0; left && k < 3; k++) {
        const float4 p = vec3x4_dot(&c[0], axes[k]), q = vec3x4_dot(&c[1], axes[k]),
                     r = vec3x4_dot(&c[2], axes[k]);
        left &= ~lanes_bits(lanes_max(lanes_min(lanes_min(p, q), r),
                                      -lanes_max(lanes_max(p, q), r)) > halves[k] + rounding);
    }
    return !left;
}

bool floats_over_mesh(const shape *mesh, const shape *solid, pose at, vec3 motion, float padding) {
    if (mesh->type != PHYSD_SHAPE_MESH || shape_is_scaled(mesh) ||
        shape_rough_size(solid) < LARGE_SOLID)
        return false;
    const aabb path =
        aabb_sweep(shape_bounds(solid, POSE_IDENTITY), quat_unrotate(at.rotation, motion));
    const turned_box box = turned_box_around(pose_apply(at, aabb_center(path)), aabb_half(path),
                                             mat3_from_quat(at.rotation), padding);
    tree_findings near;
    if (!tree_find_in_turned(&mesh->geometry->tree, &box, 1, &near))
        return false;
    for (uint32_t i = 0; i < near.count; i++)
        if (!are_outside(&box, mesh->geometry->packets[near.items[i]].corners))
            return false;
    return true;
}
