// A triangle is held back if a plane parts it from the whole path of the piece. Any plane that does
// so is proof, so the two that are tried need only be good guesses.
#include "server/collide/sieve.h"

// Four triangles and the piece, about the piece's centre at the start.
typedef struct sifting {
    quad3 corners[3];
    vec3 spine; // half of it
    vec3 travel;
    quad reach; // from the spine, with room for rounding
} sifting;

// Whether the triangles lie wholly behind the path, as seen along normals of any length.
INLINE quad_mask are_behind(const sifting *s, quad3 normal) {
    const quad top =
        half_max(half_max(quad3_dots(s->corners[0], normal), quad3_dots(s->corners[1], normal)),
                 quad3_dots(s->corners[2], normal));
    const quad gap = half_min(quad3_dot(&normal, s->travel), quad_splat(0)) -
                     quad_abs(quad3_dot(&normal, s->spine)) - top;
    const quad squared = half_max(quad3_dots(normal, normal), quad_splat(1e-24f));
    return gap > s->reach * half_sqrt(squared);
}

// The triangles' own normals, turned toward the piece.
INLINE quad3 faces_of(const sifting *s) {
    const quad3 *c = s->corners;
    const quad3 normal = quad3_cross(quad3_sub(c[1], c[0]), quad3_sub(c[2], c[0]));
    const quad_mask away = quad3_dots(normal, c[0]) > 0;
    return (quad3){quad_negate_where(away, normal.x), quad_negate_where(away, normal.y),
                   quad_negate_where(away, normal.z)};
}

typedef struct edges {
    quad3 from, along;
    quad inverse; // of the squared length
} edges;

INLINE edges edges_from(const sifting *s, uint32_t corner) {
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

// From each triangle's nearest edge to the end of the spine that is lower over the face, where that
// comes nearest on its way.
INLINE quad3 rims_of(const sifting *s, quad3 face, const round_path *path, float max_distance) {
    const quad toward = quad_negate_where(quad3_dot(&face, s->spine) > 0, quad_splat(1));
    const quad3 end = {toward * s->spine.x, toward * s->spine.y, toward * s->spine.z};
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

uint32_t sift_for_round(const void *context, const quad3 corners[3], uint32_t given,
                        float max_distance) {
    const round_path *path = context;
    const convex *piece = path->piece;
    const vec3 center = vec3_add(path->origin, piece->origin);
    sifting s;
    quad size = quad_splat(vec3_largest(vec3_abs(center)) + piece->outer);
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++) {
        const quad3 c = s.corners[k] = quad3_sub(corners[k], quad3_splat(center));
        size = half_max(half_max(size, quad_abs(c.x)), half_max(quad_abs(c.y), quad_abs(c.z)));
    }
    s.spine = vec3_scale(piece->axes.y, piece->half.y);
    s.travel = vec3_scale(path->direction, max_distance);
    s.reach = piece->radius + path->margin + 4 * ROUNDING * size;

    const quad3 face = faces_of(&s);
    const uint32_t left = given & quad_bits(~are_behind(&s, face));
    return left ? left & quad_bits(~are_behind(&s, rims_of(&s, face, path, max_distance))) : 0;
}
