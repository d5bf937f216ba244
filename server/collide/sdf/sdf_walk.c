// Finding the triangles of a signed-distance shape that a moving box meets.
#include "server/base/math/dvec.h"
#include "server/collide/sdf/sdf_grid.h"
#include "server/collide/tolerance.h"

_Static_assert(SDF_BLOCK == 4, "the masks and shifts here are for blocks of four");

typedef struct interval {
    float from, to;
} interval;

// Narrows an interval of distances to those at which the moving box overlaps `box`.
INLINE interval slab_test(const sdf_walk *walk, aabb box, interval when) {
    const vec3 ahead = vec3_mul(vec3_sub(box.min, walk->start.max), walk->inverse);
    const vec3 behind = vec3_mul(vec3_sub(box.max, walk->start.min), walk->inverse);
    return (interval){max_f(when.from, vec3_largest(vec3_min(ahead, behind))),
                      min_f(when.to, vec3_smallest(vec3_max(ahead, behind)))};
}

// 1 / speed, kept finite so that the slab test never takes 0 times infinity.
static float finite_inverse(float speed) {
    return fabsf(speed) > 1e-25f ? 1 / speed : 1e25f;
}

// The samples that have edges.
static grid_box edge_samples(const sdf_grid *grid) {
    grid_box all = sdf_interior(grid);
    all.low[0] = all.low[1] = all.low[2] = 0;
    return all;
}

// A quad is within one spacing of its edge's sample, on every axis.
static aabb quad_bounds(const sdf_grid *grid, grid_box samples) {
    return aabb_grow((aabb){sdf_place(grid, vec3_of_index(samples.low)),
                            sdf_place(grid, vec3_of_index(samples.high))},
                     grid->spacing);
}

// Those of `among` whose quads the box may meet in an interval, which is not empty.
static grid_box samples_met(const sdf_walk *walk, interval when, grid_box among) {
    const vec3 first = vec3_scale(walk->direction, when.from),
               last = vec3_scale(walk->direction, when.to);
    const vec3 low = sdf_locate(walk->grid, vec3_add(walk->start.min, vec3_min(first, last)));
    const vec3 high = sdf_locate(walk->grid, vec3_add(walk->start.max, vec3_max(first, last)));
    grid_box met;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const float least = (float)among.low[axis], most = (float)among.high[axis];
        met.low[axis] = (int32_t)clamp_f(vec3_at(low, axis), least, most);
        met.high[axis] = (int32_t)clamp_f(vec3_at(high, axis) + 1, least, most);
    }
    return met;
}

void sdf_walk_begin(sdf_walk *walk, const sdf_grid *grid, aabb start, vec3 direction) {
    const aabb whole = quad_bounds(grid, edge_samples(grid));
    const vec3 size = vec3_abs(direction);
    // All of it is worked out in floats, from numbers as large as these.
    const float largest = vec3_largest(vec3_max(vec3_abs(whole.min), vec3_abs(whole.max))) +
                          vec3_largest(vec3_max(vec3_abs(start.min), vec3_abs(start.max)));
    *walk = (sdf_walk){.grid = grid,
                       .start = aabb_grow(start, ROUNDING * largest),
                       .direction = direction,
                       .inverse = {finite_inverse(direction.x), finite_inverse(direction.y),
                                   finite_inverse(direction.z)},
                       .axis = size.z >= max_f(size.x, size.y) ? 2 : size.y > size.x};
    const interval inside = slab_test(walk, whole, (interval){0, FLT_MAX});
    if (inside.from > inside.to)
        return;
    const grid_box met = samples_met(walk, inside, edge_samples(grid));
    const int32_t low = met.low[walk->axis] / SDF_BLOCK, high = met.high[walk->axis] / SDF_BLOCK;
    walk->step = vec3_at(direction, walk->axis) < 0 ? -1 : 1;
    walk->layer = (walk->step > 0 ? low : high) - walk->step;
    walk->last_layer = walk->step > 0 ? high : low;
}

static bool next_layer(sdf_walk *walk, float max_distance) {
    while (walk->layer != walk->last_layer) {
        walk->layer += walk->step;
        grid_box layer = edge_samples(walk->grid);
        layer.low[walk->axis] = walk->layer * SDF_BLOCK;
        layer.high[walk->axis] =
            (int32_t)min_u32(layer.high[walk->axis], (walk->layer + 1) * SDF_BLOCK - 1);
        const interval when =
            slab_test(walk, quad_bounds(walk->grid, layer), (interval){0, max_distance});
        if (when.from > max_distance)
            break;
        if (when.from > when.to)
            continue;
        walk->samples = samples_met(walk, when, layer);
        for (uint32_t axis = 0; axis < 3; axis++) {
            walk->block[axis] = walk->blocks.low[axis] = walk->samples.low[axis] / SDF_BLOCK;
            walk->blocks.high[axis] = walk->samples.high[axis] / SDF_BLOCK;
        }
        return true;
    }
    return false;
}

// The bits of the present block's samples that are among those met.
static uint64_t block_mask(const sdf_walk *walk) {
    static const uint64_t at_least[3][SDF_BLOCK + 1] = {
        {UINT64_MAX, 0xeeeeeeeeeeeeeeee, 0xcccccccccccccccc, 0x8888888888888888, 0},
        {UINT64_MAX, 0xfff0fff0fff0fff0, 0xff00ff00ff00ff00, 0xf000f000f000f000, 0},
        {UINT64_MAX, 0xffffffffffff0000, 0xffffffff00000000, 0xffff000000000000, 0},
    };
    uint64_t mask = UINT64_MAX;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const int32_t first = walk->block[axis] * SDF_BLOCK;
        const int32_t from = walk->samples.low[axis] - first;
        const uint32_t end = min_u32(walk->samples.high[axis] - first + 1, SDF_BLOCK);
        mask &= at_least[axis][from > 0 ? from : 0] & ~at_least[axis][end];
    }
    return mask;
}

static bool next_block(sdf_walk *walk, float max_distance) {
    uint32_t axis = 0;
    for (; axis < 3 && walk->block[axis] == walk->blocks.high[axis]; axis++)
        walk->block[axis] = walk->blocks.low[axis];
    if (axis < 3)
        walk->block[axis]++;
    else if (!next_layer(walk, max_distance))
        return false;
    const uint64_t *cut =
        walk->grid->blocks[grid_index(walk->grid->block_strides, walk->block)].cut;
    const uint64_t mask = cut[0] | cut[1] | cut[2] ? block_mask(walk) : 0;
    walk->left = (sdf_block){{cut[0] & mask, cut[1] & mask, cut[2] & mask}};
    return true;
}

// Gives the first slot of the next edge whose quad the box meets.
static bool next_quad(sdf_walk *walk, float max_distance, uint32_t *slot) {
    const sdf_grid *grid = walk->grid;
    for (uint64_t *left = walk->left.cut;;) {
        while (!(left[0] | left[1] | left[2]))
            if (!next_block(walk, max_distance))
                return false;
        const uint32_t axis = left[0] ? 0 : left[1] ? 1 : 2;
        const int32_t bit = __builtin_ctzll(left[axis]);
        left[axis] &= left[axis] - 1;
        const int32_t at[3] = {walk->block[0] * SDF_BLOCK + (bit & 3),
                               walk->block[1] * SDF_BLOCK + (bit >> 2 & 3),
                               walk->block[2] * SDF_BLOCK + (bit >> 4)};
        const uint32_t sample = grid_index(grid->strides, at);
        const uint32_t u = grid->strides[(axis + 1) % 3], v = grid->strides[(axis + 2) % 3];
        const vec3 *own = &grid->vertices[sample];
        aabb box = aabb_include((aabb){*own, *own}, *(own - u - v));
        box = aabb_include(aabb_include(box, *(own - u)), *(own - v));
        const interval when = slab_test(walk, box, (interval){0, max_distance});
        *slot = 6 * sample + 2 * axis;
        if (when.from <= when.to)
            return true;
    }
}

// Vertices come together around a sample that is all but 0, and leave triangles without area.
bool sdf_walk_next(sdf_walk *walk, float max_distance, uint32_t *slot) {
    for (;;) {
        *slot = walk->waiting;
        if (!walk->waiting && !next_quad(walk, max_distance, slot))
            return false;
        walk->waiting = walk->waiting ? 0 : *slot + 1;
        vec3 corners[3];
        sdf_corners(walk->grid, *slot, corners);
        const dvec area = triangle_area(corners);
        if (dvec_dot(area, area) > (double)(TOUCHING * TOUCHING) * (double)(TOUCHING * TOUCHING))
            return true;
    }
}
