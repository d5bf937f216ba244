// Any shape as a set of convex parts, and the search for those that are near a box.
//
// A part is known by its slot: its place among a compound's flattened children, the lanes of a
// mesh's packets, a heightfield's half cells or a signed-distance shape's half quads. A convex
// shape has the one slot 0.
#pragma once

#include "server/collide/shapes/convex.h"

typedef struct part_name {
    uint32_t number; // the caller's child or triangle
    uint16_t material;
} part_name;

static inline part_name part_name_of(const shape *s, uint32_t slot) {
    return shape_is_convex(s) ? (part_name){0, s->material}
                              : shape_types[s->type]->part_name(s, slot);
}

// Of a solid, whose frame is at `at`.
void part_place_solid(convex *c, const shape *s, uint32_t slot, pose at);

// Of any shape, in a frame with the shape's axes whose origin is at `origin` in the shape's. A
// triangle's normal is that of its front.
void part_place(convex *c, const shape *s, uint32_t slot, vec3 origin);

static inline uint32_t solid_part_count(const shape *s) {
    return shape_is_convex(s) ? 1 : s->geometry->child_count;
}

static inline float shape_rough_size(const shape *s) {
    return vec3_largest(s->geometry ? aabb_half(s->geometry->bounds) : s->half);
}

// Whether `a` must be the one of a pair whose parts are searched, while the work is done about the
// other: it is a surface, or the larger of two solids.
static inline bool shape_goes_first(const shape *a, const shape *b) {
    if (!shape_is_solid(a) || !shape_is_solid(b))
        return shape_is_solid(b);
    return shape_rough_size(a) > shape_rough_size(b);
}

// Of a surface, in its own frame.
static inline void part_corners(const shape *s, uint32_t slot, vec3 corners[3]) {
    shape_types[s->type]->corners(s->geometry, slot, corners);
}

// The far corner of the neighbour across each edge. Returns a bit for each edge that has one.
static inline uint32_t part_wings(const shape *s, uint32_t slot, vec3 wings[3]) {
    return shape_types[s->type]->wings(s->geometry, slot, wings);
}

// The most that a neighbour turns from a triangle, in BEND_STEPs.
uint8_t surface_bend(const shape *s, uint32_t slot);

// Fills in the `bends` of a surface that has this many slots. False if there is no memory.
bool surface_measure_bends(geometry *g, physd_shape_type type, uint32_t count);

// ---- Heightfields -------------------------------------------------------------------------------

// Goes over the cells strip by strip, along the ground axis that the box moves faster on.
typedef struct grid_walk {
    const heightfield *field;
    double low[3], high[3], direction[3]; // along the strips' axis, across it, and up
    double enter, leave;                  // the field's bounds
    bool along_z;
    int32_t strip, last_strip, step;
    int32_t cell, last_cell; // of this strip, with the heights that the box has over it
    float bottom, top;
    uint32_t waiting; // the second slot of a cell, or 0
} grid_walk;

bool grid_walk_next(grid_walk *walk, float max_distance, uint32_t *slot);

// ---- Walks --------------------------------------------------------------------------------------

// Tests four triangles at once, in the shape's frame. Returns those of the bits `given` that may be
// of use.
typedef uint32_t cull_function(const void *context, const vec3x4 corners[3], uint32_t given,
                               float max_distance);

// Gives every part that a box in the shape's frame meets as it moves, and may give more.
typedef struct part_walk {
    enum { WALK_DONE, WALK_WHOLE, WALK_OVERLAP, WALK_CAST, WALK_GRID, WALK_SDF } kind;
    union {
        tree_overlap overlap;
        tree_cast cast;
        grid_walk grid;
        sdf_walk sdf;
    };
    const shape *shape;
    aabb start;
    vec3 direction;
    cull_function *cull; // or NULL
    const void *context;
    uint32_t slots[FLOAT4_LANES],
        waiting; // triangles that were taken together, and a bit for each left
} part_walk;

// A box that is given about `origin` in a shape's frame, with room for rounding.
static inline aabb bounds_at(aabb box, vec3 origin) {
    return aabb_at(aabb_grow(box, CAST_ACCURACY), point_add((point){0}, origin));
}

// Distances are in lengths of `direction`, which is zero for a box that stands still.
INLINE void part_walk_begin(part_walk *walk, const shape *s, aabb start, vec3 direction) {
    walk->shape = s;
    walk->start = start;
    walk->direction = direction;
    walk->cull = NULL;
    walk->waiting = 0;
    if (shape_is_convex(s)) {
        walk->kind = WALK_WHOLE;
    } else if (shape_types[s->type]->begin_walk) {
        shape_types[s->type]->begin_walk(walk, start, direction);
    } else if (vec3_is_zero(direction)) {
        walk->kind = WALK_OVERLAP;
        tree_overlap_begin(&walk->overlap, &s->geometry->tree, start);
    } else {
        walk->kind = WALK_CAST;
        tree_cast_begin(&walk->cast, &s->geometry->tree, start, direction);
    }
}

// Has a walk over a surface leave out the triangles that a function culls.
static inline void part_walk_cull(part_walk *walk, cull_function *cull, const void *context) {
    walk->cull = cull;
    walk->context = context;
}

// `max_distance` may shrink from call to call.
bool part_walk_next(part_walk *walk, float max_distance, uint32_t *slot);
