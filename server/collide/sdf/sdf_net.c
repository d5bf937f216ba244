// The surface net of a grid of distances: its vertices, its triangles and their neighbours.
#include "server/collide/sdf/sdf_grid.h"
#include "server/collide/shapes/convex.h"

// ---- Vertices -----------------------------------------------------------------------------------

// The zero of the line between two samples: t = from / (from - to).
static float crossing(float from, float to) {
    return from == SDF_BORDER || to == SDF_BORDER ? 0.5f : from / (from - to);
}

// The mean of the places where the surface crosses a cell's edges.
static vec3 vertex_of(const sdf_grid *grid, const int32_t at[3]) {
    const float *lowest = &grid->distances[grid_index(grid->strides, at)];
    float corners[8];
    uint32_t solid = 0;
    for (int32_t i = 0; i < 8; i++) {
        corners[i] = lowest[grid_index(grid->strides, (int32_t[]){i & 1, i >> 1 & 1, i >> 2})];
        solid |= (uint32_t)(corners[i] < 0) << i;
    }
    if (solid == 0 || solid == 0xff)
        return (vec3){0};
    vec3 sum = {0};
    float count = 0;
    for (int32_t i = 0; i < 8; i++)
        FOR_EACH_BIT (axis, ~i & 7) {
            const int32_t j = i | 1 << axis;
            if ((solid >> i ^ solid >> j) & 1) {
                const vec3 corner = vec3_of_index((int32_t[]){i & 1, i >> 1 & 1, i >> 2});
                const vec3 along = vec3_along(axis, crossing(corners[i], corners[j]));
                sum = vec3_add(sum, vec3_add(corner, along));
                count++;
            }
        }
    const vec3 within = {sum.x / count, sum.y / count, sum.z / count};
    return vec3_add_scaled(sdf_place(grid, vec3_of_index(at)), within, grid->spacing);
}

static void mark_cuts(sdf_grid *grid, const int32_t at[3]) {
    const int32_t block[3] = {at[0] / SDF_BLOCK, at[1] / SDF_BLOCK, at[2] / SDF_BLOCK};
    const int32_t within[3] = {at[0] % SDF_BLOCK, at[1] % SDF_BLOCK, at[2] % SDF_BLOCK};
    const uint64_t bit = 1ULL << ((within[2] * SDF_BLOCK + within[1]) * SDF_BLOCK + within[0]);
    uint64_t *cut = grid->blocks[grid_index(grid->block_strides, block)].cut;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (sdf_is_cut(grid, grid_index(grid->strides, at), axis) != !!(cut[axis] & bit)) {
            cut[axis] ^= bit;
            grid->cut_count += cut[axis] & bit ? 1 : -1;
        }
}

// It writes only what differs, so the pages of cells far from the surface stay untouched.
grid_box sdf_update_net(sdf_grid *grid, grid_box changed) {
    grid_box cells = changed, moved = {{INT32_MAX, INT32_MAX, INT32_MAX}, {-1, -1, -1}};
    for (uint32_t axis = 0; axis < 3; axis++)
        cells.low[axis]--;
    FOR_EACH_IN_BOX (at, cells) {
        mark_cuts(grid, at);
        const vec3 vertex = vertex_of(grid, at);
        const uint32_t cell = grid_index(grid->strides, at);
        vec3 *kept = &grid->vertices[cell];
        if (vertex.x == kept->x && vertex.y == kept->y && vertex.z == kept->z)
            continue;
        grid->vertex_hash +=
            hash_words(cell, &vertex, sizeof vertex) - hash_words(cell, kept, sizeof *kept);
        *kept = vertex;
        for (uint32_t axis = 0; axis < 3; axis++) {
            moved.low[axis] = at[axis] < moved.low[axis] ? at[axis] : moved.low[axis];
            moved.high[axis] = at[axis] > moved.high[axis] ? at[axis] : moved.high[axis];
        }
    }
    return moved;
}

// ---- Triangles ----------------------------------------------------------------------------------

// A quad's diagonal runs from the vertex of its sample's cell to that of this cell.
static uint32_t far_cell(const sdf_grid *grid, uint32_t sample, uint32_t axis) {
    return sample - (grid->strides[0] + grid->strides[1] + grid->strides[2] - grid->strides[axis]);
}

void sdf_cells(const sdf_grid *grid, uint32_t slot, uint32_t cells[3]) {
    const uint32_t sample = slot / 6, axis = slot / 2 % 3;
    const bool second = slot % 2, faces_up = sdf_is_solid(grid, sample);
    const uint32_t side = faces_up == second ? next_corner(axis) : next_corner(next_corner(axis));
    cells[second ? 2 : 0] = far_cell(grid, sample, axis);
    cells[1] = sample - grid->strides[side];
    cells[second ? 0 : 2] = sample;
}

void sdf_corners(const sdf_grid *grid, uint32_t slot, vec3 corners[3]) {
    uint32_t cells[3];
    sdf_cells(grid, slot, cells);
    for (uint32_t k = 0; k < 3; k++)
        corners[k] = grid->vertices[cells[k]];
}

// Finds the far corner of the neighbour across a triangle's edge, which passes through the face
// between two cells. With two cut edges on that face, the neighbour is the other's quad. With four
// the surface is not manifold there, and it returns false, as at the border of a mesh.
static bool wing_beyond(const sdf_grid *grid, uint32_t own_edge, const uint32_t side[2],
                        vec3 *wing) {
    const uint32_t face = max_u32(side[0], side[1]), apart = face - min_u32(side[0], side[1]);
    const uint32_t u = apart == grid->strides[0] ? 1 : apart == grid->strides[1] ? 2 : 0;
    const uint32_t v = next_corner(u);
    const uint32_t edges[4] = {3 * face + u, 3 * (face + grid->strides[v]) + u, 3 * face + v,
                               3 * (face + grid->strides[u]) + v};
    uint32_t others = 0, other = 0;
    for (uint32_t i = 0; i < 4; i++)
        if (edges[i] != own_edge && sdf_is_cut(grid, edges[i] / 3, edges[i] % 3)) {
            others++;
            other = edges[i];
        }
    const uint32_t sample = other / 3;
    const bool shared = sample == side[0] || sample == side[1];
    *wing = grid->vertices[shared ? far_cell(grid, sample, other % 3) : sample];
    return others == 1;
}

uint32_t sdf_wings(const sdf_grid *grid, uint32_t slot, vec3 wings[3]) {
    uint32_t cells[3], twin[3];
    sdf_cells(grid, slot, cells);
    sdf_cells(grid, slot ^ 1, twin);
    wings[2] = grid->vertices[twin[1]];
    return (uint32_t)wing_beyond(grid, slot / 2, cells, &wings[0]) |
           (uint32_t)wing_beyond(grid, slot / 2, cells + 1, &wings[1]) << 1 | 4;
}

uint32_t sdf_sample_number(const sdf_grid *grid, uint32_t sample) {
    const uint32_t x = sample % grid->strides[1], y = sample % grid->strides[2] / grid->strides[1],
                   z = sample / grid->strides[2];
    return ((z - 1) * (grid->counts[1] - 2) + y - 1) * (grid->counts[0] - 2) + x - 1;
}

uint32_t sdf_sample_behind(const sdf_grid *grid, uint32_t slot) {
    const uint32_t lower = slot / 6, upper = lower + grid->strides[slot / 2 % 3];
    return sdf_sample_number(grid, sdf_is_solid(grid, lower) ? lower : upper);
}
