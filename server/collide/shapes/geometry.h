// What lies behind a hull, a compound, a mesh, a heightfield and a signed-distance shape.
#pragma once

#include "proto/limit.h"
#include "server/collide/sdf/sdf_grid.h"
#include "server/collide/shapes/polytope.h"
#include "server/collide/shapes/shape.h"
#include "server/collide/tree/tree.h"

#include <stdatomic.h>

// A convex shape or a surface in a compound, however deep it was nested.
typedef struct compound_child {
    shape shape;
    pose pose;
    uint32_t part;       // the top-level child that it came from
    uint32_t first_slot; // of its parts among the compound's
} compound_child;

// A top-level child as it was built or found, and the scale that the compound gives it.
typedef struct compound_source {
    shape shape;
    vec3 scale;
} compound_source;

#define NO_WING UINT32_MAX

// Up to four triangles of a mesh that lie close together, with all that a ray needs of them. A
// triangle's slot is its packet times 4, plus its lane. Spare lanes repeat the last triangle.
typedef struct triangle_packet {
    _Alignas(CACHE_LINE) vec3x4 corners[3];
    uint32_t parts[FLOAT4_LANES]; // the caller's numbers for them
    uint16_t materials[FLOAT4_LANES];
    uint32_t present; // a bit for each lane that is not spare
} triangle_packet;

// The wing vertices, as in a winged-edge mesh: the far corner of the neighbour across the edge that
// starts at each corner, or NO_WING.
typedef struct mesh_wings {
    uint32_t vertices[3];
} mesh_wings;

#define BEND_STEP (1.f / 2048) // radians; a border counts as the most that a byte holds

typedef struct heightfield {
    uint32_t columns, rows; // of samples
    float spacing;
    const float *heights;
    const uint16_t *materials; // by cell, or NULL
    const uint8_t *holes;      // a bit for each cell, or NULL
} heightfield;

struct geometry {
    // Of a hull, about its centre of mass.
    polytope hull;
    shape_mass mass; // of solids
    float inner;     // as in shape_extent
    float outer;     // of a hull, about its centre of mass
    aabb bounds;

    compound_child *children;
    uint32_t child_count;
    uint32_t slot_count; // of a mesh, a heightfield or a compound; see part.h
    compound_source *sources;
    uint32_t source_count;
    enum { COMPOUND_WRITTEN_OUT, COMPOUND_UNLINKED, COMPOUND_LINKED } linkage;
    bool has_surfaces;

    const triangle_packet *packets;
    const mesh_wings *wings; // by slot
    const vec3 *vertices;

    heightfield field;

    sdf_grid sdf;
    uint32_t fields[LIMIT_SDF_FIELDS], field_count;
    shape original; // of a copy that is reshaped; see sdf.h

    shape traced; // by an outline
    struct tracing *tracing;

    const uint8_t *bends; // by triangle: the most that a neighbour turns from it, in BEND_STEPs

    tree tree; // of children or packets
    physd_shape_def definition;
    uint64_t hash;
    atomic_uint references;
    memory memory; // holds this struct too
};

// These take a shape that has a geometry.
static inline bool shape_is_scaled(const shape *s) {
    return s->scale.x != 0;
}

static inline vec3 shape_unscale(const shape *s, vec3 p) {
    return shape_is_scaled(s) ? (vec3){p.x / s->scale.x, p.y / s->scale.y, p.z / s->scale.z} : p;
}

static inline shape shape_unscaled(const shape *s) {
    return (shape){.type = s->type, .material = s->material, .geometry = s->geometry};
}

static inline aabb shape_own_bounds(const shape *s) {
    const aabb b = s->geometry->bounds;
    if (!shape_is_scaled(s))
        return b;
    const vec3 one = vec3_mul(b.min, s->scale), other = vec3_mul(b.max, s->scale);
    return (aabb){vec3_min(one, other), vec3_max(one, other)};
}

// The child as it lies in a compound that is scaled, which must not shear it.
compound_child child_scaled(const compound_child *child, vec3 scale);

typedef physd_shape_def source_definer(void *context, const compound_source *source);

// A compound's definition, with each child's shape as `define` gives it. It has no children if `m`
// fails.
physd_shape_def compound_redefine(const shape *s, source_definer *define, void *context, memory *m);

physd_status hull_build(const physd_shape_def *def, geometry *g, physd_error *error);

// Zeroed, with one reference; NULL if there is no memory.
geometry *geometry_create(void);

// The last step in making a shape: scales it if `status` is good, and else releases it.
physd_status shape_finish(shape s, physd_status status, vec3 scale, shape *out, physd_error *error);

physd_status geometry_keep_definition(const physd_shape_def *def, geometry *g, physd_error *error);
physd_status geometry_out_of_memory(physd_error *error);

// Folds whole 32-bit words into a hash.
uint64_t hash_words(uint64_t hash, const void *words, size_t size);

// Of the polytope, in its own frame.
shape_mass polytope_mass(const polytope *p);
shape_mass compound_mass(const compound_child *children, uint32_t count);
shape_mass mass_scaled(shape_mass mass, vec3 scale);

// Of a solid of revolution about Y, from pieces whose squared radius is a quadratic in y:
// r^2 = a + b y + c y^2, from one height to another.
typedef struct lathe_piece {
    double from, to, a, b, c;
} lathe_piece;

shape_mass lathe_mass(const lathe_piece *pieces, uint32_t count);

// Of a tube of radius r and half length h, with or without half a ball on each end.
shape_mass tube_mass(float r, float h, bool capped);
