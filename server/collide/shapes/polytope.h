// The corners, faces and edges of a convex solid with flat faces, in its own frame.
#pragma once

#include "server/base/math/vec3x4.h"

enum {
    POLYTOPE_CORNERS = 256, // so that a byte names one
    POLYTOPE_FACES = 2 * POLYTOPE_CORNERS,
    POLYTOPE_EDGES = 3 * POLYTOPE_CORNERS,
};

typedef struct plane_x4 {
    vec3x4 normal;
    float4 offset; // from the origin, along the normal
} plane_x4;

typedef struct polytope_edge {
    uint8_t from, to;
    uint16_t left, right; // faces, seen from outside
} polytope_edge;

// Spare lanes of the last four hold the origin, which is inside, and planes that are far outside.
typedef struct polytope {
    uint32_t corner_count, face_count, edge_count;
    const vec3x4 *corners;
    const plane_x4 *planes;
    const polytope_edge *edges;
    // Hulls only. List i runs from starts[i] to starts[i + 1].
    const uint16_t *face_starts, *corner_starts;
    const uint8_t *face_corners; // counter-clockwise
    const uint16_t *corner_faces;
} polytope;

#define SPARE_PLANE_OFFSET 1e30f

// For a polytope that lasts only for one query.
typedef struct polytope_room {
    polytope view;
    vec3x4 corners[POLYTOPE_CORNERS / FLOAT4_LANES];
    plane_x4 planes[POLYTOPE_FACES / FLOAT4_LANES];
    polytope_edge edges[POLYTOPE_EDGES];
} polytope_room;

const polytope *polytope_scaled(const polytope *p, vec3 scale, polytope_room *room);

INLINE vec3 polytope_normal(const polytope *p, uint32_t face) {
    return vec3x4_get(&p->planes[face / FLOAT4_LANES].normal, face % FLOAT4_LANES);
}
INLINE float polytope_offset(const polytope *p, uint32_t face) {
    return p->planes[face / FLOAT4_LANES].offset[face % FLOAT4_LANES];
}

// How far a point is above each of four planes.
INLINE float4 plane_heights(const plane_x4 *planes, vec3 p) {
    return vec3x4_dot(&planes->normal, p) - planes->offset;
}

// The corner that is furthest along a direction.
INLINE uint32_t polytope_support(const polytope *p, vec3 direction) {
    argmax peak = argmax_begin();
    for (uint32_t i = 0; i < float4_count(p->corner_count); i++)
        argmax_add(&peak, vec3x4_dot(&p->corners[i], direction));
    return argmax_index(&peak);
}

// How far a point is above the highest plane; below 0 inside.
INLINE float polytope_height(const polytope *p, vec3 at) {
    float4 highest = plane_heights(p->planes, at);
    for (uint32_t i = 1; i < float4_count(p->face_count); i++)
        highest = lanes_max(highest, plane_heights(&p->planes[i], at));
    return float4_largest(highest)[0];
}
