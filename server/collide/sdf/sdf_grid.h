// The samples of a signed-distance shape, and the triangles that stand for its surface.
//
// The surface is a surface net (Gibson, 1998). A cell is the cube between eight samples; one whose
// corners differ in sign has a vertex. An edge joins two neighbouring samples; where they differ in
// sign it is "cut", and has a quad through the vertices of its four cells. So contacts, casts and
// sweeps are those of a mesh, and only the signs and ratios of the samples matter to them: they
// hold whatever fields make of the distances.
//
// A cell has the index of its lowest sample, an edge that of its lower sample times 3 plus its
// axis, and a triangle's slot is twice its edge's index, or one more.
#pragma once

#include "server/base/math/aabb.h"

#include <stddef.h>

// The layer of samples around the caller's. It closes the shape at the faces of its grid.
#define SDF_BORDER FLT_MAX

enum { SDF_BLOCK = 4 }; // samples a side, so that a block has a bit for each in one word

// Samples or blocks, from `low` up to and with `high`. It is empty if any low is above its high.
typedef struct grid_box {
    int32_t low[3], high[3];
} grid_box;

#define FOR_EACH_IN_BOX(at, box)                                                        \
    for (int32_t at[3] = {0, 0, (box).low[2]}; /* NOLINT(bugprone-macro-parentheses) */ \
         (at)[2] <= (box).high[2]; (at)[2]++)                                           \
        for ((at)[1] = (box).low[1]; (at)[1] <= (box).high[1]; (at)[1]++)               \
            for ((at)[0] = (box).low[0]; (at)[0] <= (box).high[0]; (at)[0]++)

typedef struct sdf_block {
    uint64_t cut[3]; // by axis: a bit for each sample's edge, X varying fastest
} sdf_block;

typedef struct sdf_grid {
    int32_t counts[3]; // with the border, so that the caller's first sample is at 1, 1, 1
    uint32_t strides[3];
    uint32_t block_strides[3];
    vec3 origin; // the grid's lower corner, half a spacing from the caller's first sample
    float spacing;
    float *distances;
    vec3 *vertices; // by cell; zero for one that has none
    sdf_block *blocks;
    uint8_t *bends; // the geometry's
    uint32_t cut_count;
    uint64_t vertex_hash; // a sum over the cells
} sdf_grid;

static inline uint32_t grid_index(const uint32_t strides[3], const int32_t at[3]) {
    return at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2];
}

static inline bool grid_box_is_empty(grid_box box) {
    return box.low[0] > box.high[0] || box.low[1] > box.high[1] || box.low[2] > box.high[2];
}

static inline size_t sdf_sample_count(const sdf_grid *grid) {
    return (size_t)grid->strides[2] * grid->counts[2];
}

static inline bool sdf_is_solid(const sdf_grid *grid, uint32_t sample) {
    return grid->distances[sample] < 0;
}

static inline bool sdf_is_cut(const sdf_grid *grid, uint32_t sample, uint32_t axis) {
    return sdf_is_solid(grid, sample) != sdf_is_solid(grid, sample + grid->strides[axis]);
}

// The caller's samples.
static inline grid_box sdf_interior(const sdf_grid *grid) {
    return (grid_box){{1, 1, 1}, {grid->counts[0] - 2, grid->counts[1] - 2, grid->counts[2] - 2}};
}

// From a place that is given in samples to the shape's frame, and back.
static inline vec3 sdf_place(const sdf_grid *grid, vec3 at) {
    return vec3_add_scaled(grid->origin, vec3_sub(at, vec3_splat(0.5f)), grid->spacing);
}
static inline vec3 sdf_locate(const sdf_grid *grid, vec3 p) {
    return vec3_add_scaled(vec3_splat(0.5f), vec3_sub(p, grid->origin), 1 / grid->spacing);
}

static inline vec3 vec3_of_index(const int32_t at[3]) {
    return (vec3){(float)at[0], (float)at[1], (float)at[2]};
}
static inline vec3 vec3_along(uint32_t axis, float length) {
    return (vec3){axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0};
}

// ---- Triangles ----------------------------------------------------------------------------------

// Counter-clockwise, seen from outside. The last edge is the diagonal of the quad.
void sdf_cells(const sdf_grid *grid, uint32_t slot, uint32_t cells[3]);
void sdf_corners(const sdf_grid *grid, uint32_t slot, vec3 corners[3]);
uint32_t sdf_wings(const sdf_grid *grid, uint32_t slot, vec3 wings[3]);

// The caller's number for a sample, and for the solid one behind a triangle.
uint32_t sdf_sample_number(const sdf_grid *grid, uint32_t sample);
uint32_t sdf_sample_behind(const sdf_grid *grid, uint32_t slot);

// Brings the vertices and the cut edges up to date with a box of samples that has changed. Returns
// the cells whose vertices moved.
grid_box sdf_update_net(sdf_grid *grid, grid_box changed);

// ---- Walking ------------------------------------------------------------------------------------

// Goes over the blocks layer by layer, along the axis that the box moves fastest on.
typedef struct sdf_walk {
    const sdf_grid *grid;
    aabb start;              // in the shape's frame
    vec3 direction, inverse; // 1 / direction
    uint32_t axis;
    int32_t layer, last_layer, step;
    grid_box samples, blocks; // that this layer's stretch of the path may meet
    int32_t block[3];
    sdf_block left;   // of that block
    uint32_t waiting; // the second slot of an edge, or 0
} sdf_walk;

void sdf_walk_begin(sdf_walk *walk, const sdf_grid *grid, aabb start, vec3 direction);
bool sdf_walk_next(sdf_walk *walk, float max_distance, uint32_t *slot);
