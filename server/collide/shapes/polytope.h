// The corners, faces and edges of a convex solid with flat faces, in its own frame.
#pragma once

#include "server/collide/shapes/quad.h"

enum {
    POLYTOPE_CORNERS = 256, // so that a byte names one
    POLYTOPE_FACES = 2 * POLYTOPE_CORNERS,
    POLYTOPE_EDGES = 3 * POLYTOPE_CORNERS,
};

typedef struct plane_quad {
    quad3 normal;
    quad offset; // from the origin, along the normal
} plane_quad;

typedef struct polytope_edge {
    uint8_t from, to;
    uint16_t left, right; // faces, seen from outside
} polytope_edge;

// Spare lanes of the last quad hold the origin, which is inside, and planes that are far outside.
typedef struct polytope {
    uint32_t corner_count, face_count, edge_count;
    const quad3 *corners;
    const plane_quad *planes;
    const polytope_edge *edges;
    // Hulls only. List i runs from starts[i] to starts[i + 1].
    const uint16_t *face_starts, *corner_starts;
    const uint8_t *face_corners; // counter-clockwise
    const uint16_t *corner_faces;
} polytope;

#define SPARE_PLANE_OFFSET 1e30f

INLINE vec3 polytope_normal(const polytope *p, uint32_t face) {
    return quad3_get(&p->planes[face / QUAD].normal, face % QUAD);
}
INLINE float polytope_offset(const polytope *p, uint32_t face) {
    return p->planes[face / QUAD].offset[face % QUAD];
}

// How far a point is above each of four planes.
INLINE quad plane_heights(const plane_quad *planes, vec3 p) {
    return quad3_dot(&planes->normal, p) - planes->offset;
}

// The corner that is furthest along a direction.
INLINE uint32_t polytope_support(const polytope *p, vec3 direction) {
    quad_peak peak = peak_begin();
    for (uint32_t i = 0; i < quads_for(p->corner_count); i++)
        peak_add(&peak, quad3_dot(&p->corners[i], direction));
    return peak_index(&peak);
}

// How far a point is above the highest plane; below 0 inside.
INLINE float polytope_height(const polytope *p, vec3 at) {
    quad highest = plane_heights(p->planes, at);
    for (uint32_t i = 1; i < quads_for(p->face_count); i++)
        highest = half_max(highest, plane_heights(&p->planes[i], at));
    return quad_largest(highest)[0];
}
