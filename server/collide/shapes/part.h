// Any shape as a set of convex parts, and the search for those that are near a box.
//
// A part is known by its slot: its place among a compound's flattened children, the lanes of a
// mesh's packets, a heightfield's half cells or a signed-distance shape's half quads. A convex
// shape or a plane has the one slot 0. In a compound with surfaces, each child's slots follow those
// of the one before.
#pragma once

#include "server/collide/shapes/convex.h"

typedef struct part_name {
    uint32_t number; // the caller's child or triangle
    uint16_t material;
} part_name;

static inline part_name part_name_of(const shape *s, uint32_t slot) {
    return shape_is_one_part(s) ? (part_name){0, s->material}
                                : shape_types[s->type]->part_name(s, slot);
}

// A child of a compound of solids. `room` takes it if the compound is scaled.
INLINE const compound_child *child_of_solid(const shape *s, uint32_t index, compound_child *room) {
    const compound_child *child = &s->geometry->children[index];
    if (!shape_is_scaled(s))
        return child;
    *room = child_scaled(child, s->scale);
    return room;
}

// Of a compound with surfaces, before its scale.
const compound_child *child_with_slot(const geometry *g, uint32_t slot);

// The convex child that a part is, as above; NULL for a triangle. The shape has many parts.
INLINE const compound_child *part_as_child(const shape *s, uint32_t slot, compound_child *room) {
    if (s->type != SHAPE_MIXED_COMPOUND)
        return s->type == PHYSD_SHAPE_COMPOUND ? child_of_solid(s, slot, room) : NULL;
    const compound_child *child = child_with_slot(s->geometry, slot);
    return shape_is_solid(&child->shape)
               ? child_of_solid(s, (uint32_t)(child - s->geometry->children), room)
               : NULL;
}

// Of a solid, whose frame is at `at`.
void part_place_solid(convex *c, const shape *s, uint32_t slot, pose at);

// Of any shape, in a frame with the shape's axes whose origin is at `origin` in the shape's. A
// triangle's normal is that of its front, or of its back if the shape is mirrored.
void part_place(convex *c, const shape *s, uint32_t slot, vec3 origin);

static inline uint32_t solid_part_count(const shape *s) {
    return shape_is_convex(s) ? 1 : s->geometry->child_count;
}

static inline float shape_rough_size(const shape *s) {
    return vec3_largest(s->geometry ? aabb_half(shape_own_bounds(s)) : s->half);
}

// Whether `a` must be the one of a pair whose parts are searched, while the work is done about the
// other: it is a surface, or the larger of two solids.
static inline bool shape_goes_first(const shape *a, const shape *b) {
    if (!shape_is_solid(a) || !shape_is_solid(b))
        return shape_is_solid(b);
    return shape_rough_size(a) > shape_rough_size(b);
}

static inline void mesh_corners(const geometry *g, uint32_t slot, vec3 corners[3]) {
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++)
        corners[k] = vec3x4_get(&g->packets[slot / FLOAT4_LANES].corners[k], slot % FLOAT4_LANES);
}

// Of a triangle, in the shape's frame. Most are of a mesh, so that is in line.
INLINE void part_corners(const shape *s, uint32_t slot, vec3 corners[3]) {
    if (s->type == PHYSD_SHAPE_MESH)
        mesh_corners(s->geometry, slot, corners);
    else
        shape_types[s->type]->corners(s->geometry, slot, corners);
    if (shape_is_scaled(s))
        for (uint32_t k = 0; k < 3; k++)
            corners[k] = vec3_mul(corners[k], s->scale);
}

// The far corner of the neighbour across each edge. Returns a bit for each edge that has one.
static inline uint32_t part_wings(const shape *s, uint32_t slot, vec3 wings[3]) {
    const uint32_t present = shape_types[s->type]->wings(s->geometry, slot, wings);
    FOR_EACH_BIT (k, shape_is_scaled(s) ? present : 0)
        wings[k] = vec3_mul(wings[k], s->scale);
    return present;
}

// The most that a neighbour turns from a triangle, in BEND_STEPs.
uint8_t surface_bend(const shape *s, uint32_t slot);

// The bends by slot; NULL if none are kept, or a scale has changed the angles.
static inline const uint8_t *surface_bends(const shape *s) {
    const vec3 size = vec3_abs(s->scale);
    return vec3_smallest(size) == vec3_largest(size) ? s->geometry->bends : NULL;
}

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

// Goes over the items near a box, before the shape's scale: a compound's children, a mesh's packets
// and the slots of any other.
typedef struct item_walk {
    enum { WALK_DONE, WALK_WHOLE, WALK_OVERLAP, WALK_CAST, WALK_NEAR, WALK_GRID, WALK_SDF } kind;
    const shape *shape;
    aabb start;
    vec3 direction;
    union {
        tree_overlap overlap;
        tree_cast cast;
        grid_walk grid;
        sdf_walk sdf;
    };
} item_walk;

// Gives every part that a box in the shape's frame meets as it moves, and may give more.
typedef struct part_walk {
    cull_function *cull; // or NULL
    const void *context;
    uint32_t slots[FLOAT4_LANES],
        waiting;                 // triangles that were taken together, and a bit for each left
    const compound_child *child; // the surface in a compound that `in_child` goes over, or NULL
    item_walk items, in_child;
} part_walk;

// A box that is given about `origin` in a shape's frame, with room for rounding.
static inline aabb bounds_at(aabb box, vec3 origin) {
    return aabb_at(aabb_grow(box, CAST_ACCURACY), point_add((point){0}, origin));
}

// Takes the walk's box and direction to what they are before the shape's scale.
void item_walk_unscale(item_walk *walk);

INLINE void item_walk_begin(item_walk *walk, const shape *s, aabb start, vec3 direction) {
    walk->shape = s;
    if (shape_is_one_part(s)) {
        walk->kind = WALK_WHOLE;
        return;
    }
    walk->start = start;
    walk->direction = direction;
    if (shape_is_scaled(s))
        item_walk_unscale(walk);
    if (shape_types[s->type]->begin_walk) {
        shape_types[s->type]->begin_walk(walk);
    } else if (vec3_is_zero(direction)) {
        walk->kind = WALK_OVERLAP;
        tree_overlap_begin(&walk->overlap, &s->geometry->tree, walk->start);
    } else {
        walk->kind = WALK_CAST;
        tree_cast_begin(&walk->cast, &s->geometry->tree, walk->start, walk->direction);
    }
}

// Distances are in lengths of `direction`, which is zero for a box that stands still.
INLINE void part_walk_begin(part_walk *walk, const shape *s, aabb start, vec3 direction) {
    walk->cull = NULL;
    walk->waiting = 0;
    walk->child = NULL;
    item_walk_begin(&walk->items, s, start, direction);
}

// Whether its parts can be walked nearest first: one tree holds them all.
static inline bool parts_are_in_one_tree(const shape *s) {
    return s->type == PHYSD_SHAPE_MESH || s->type == PHYSD_SHAPE_COMPOUND;
}

// Has a walk of such a shape go outward from a point in its box. Distances are then from that.
static inline void part_walk_outward(part_walk *walk, vec3 p) {
    const shape *s = walk->items.shape;
    walk->items.kind = WALK_NEAR;
    tree_cast_begin(&walk->items.cast, &s->geometry->tree,
                    bounds_at((aabb){0}, shape_unscale(s, p)), (vec3){0});
}

// Has the walk leave out the triangles that a function culls, if the shape has any.
static inline void part_walk_cull(part_walk *walk, cull_function *cull, const void *context) {
    walk->cull = shape_types[walk->items.shape->type]->corners ? cull : NULL;
    walk->context = context;
}

// `max_distance` may shrink from call to call.
bool part_walk_next(part_walk *walk, float max_distance, uint32_t *slot);
