// Building a signed-distance shape, copying it and reshaping the copy.
#include "server/collide/sdf/sdf.h"

#include "proto/error.h"
#include "proto/schema.h"
#include "proto/sdf_rules.h"
#include "server/collide/shapes/part.h"

static uint32_t blocks_for(int32_t samples) {
    return (samples + SDF_BLOCK - 1) / SDF_BLOCK;
}

// Takes the grid's counts, origin and spacing as they are.
static bool allocate(geometry *g) {
    sdf_grid *grid = &g->sdf;
    grid->strides[0] = grid->block_strides[0] = 1;
    for (uint32_t axis = 0; axis < 2; axis++) {
        grid->strides[axis + 1] = grid->strides[axis] * grid->counts[axis];
        grid->block_strides[axis + 1] = grid->block_strides[axis] * blocks_for(grid->counts[axis]);
    }
    const size_t samples = sdf_sample_count(grid);
    grid->distances = MEMORY_ARRAY(&g->memory, float, samples);
    grid->vertices = MEMORY_ARRAY(&g->memory, vec3, samples);
    grid->blocks = MEMORY_ARRAY(&g->memory, sdf_block,
                                (size_t)grid->block_strides[2] * blocks_for(grid->counts[2]));
    g->bends = grid->bends = MEMORY_ARRAY(&g->memory, uint8_t, 6 * samples);
    const vec3 cells = vec3_of_index(sdf_interior(grid).high);
    g->bounds = (aabb){grid->origin, vec3_add_scaled(grid->origin, cells, grid->spacing)};
    return !g->memory.failed;
}

// Brings all that follows from the samples up to date, and returns as sdf_reshape does.
static aabb update_surface(geometry *g, grid_box changed) {
    sdf_grid *grid = &g->sdf;
    const grid_box moved = sdf_update_net(grid, changed);
    if (grid_box_is_empty(moved))
        return AABB_EMPTY;
    // A triangle's `bends` change if it, or one beside it, has one of those vertices.
    grid_box near;
    for (uint32_t axis = 0; axis < 3; axis++) {
        near.low[axis] = moved.low[axis] > 0 ? moved.low[axis] - 1 : 0;
        near.high[axis] = (int32_t)min_u32(moved.high[axis] + 2, grid->counts[axis] - 2);
    }
    const shape whole = {.type = PHYSD_SHAPE_SDF, .geometry = g};
    FOR_EACH_IN_BOX (at, near)
        for (uint32_t axis = 0, sample = grid_index(grid->strides, at); axis < 3; axis++)
            for (uint32_t half = 0; half < 2 && sdf_is_cut(grid, sample, axis); half++) {
                const uint32_t slot = 6 * sample + 2 * axis + half;
                grid->bends[slot] = surface_bend(&whole, slot);
            }
    return (aabb){sdf_place(grid, vec3_sub(vec3_of_index(moved.low), vec3_splat(1))),
                  sdf_place(grid, vec3_add(vec3_of_index(moved.high), vec3_splat(2)))};
}

// ---- Building -----------------------------------------------------------------------------------

static physd_status lay_out(geometry *g, vec3 origin, const double counts[3], float spacing,
                            physd_error *error) {
    TRY(check_sdf_grid(counts, spacing, error));
    g->sdf = (sdf_grid){.origin = origin, .spacing = spacing};
    for (uint32_t axis = 0; axis < 3; axis++)
        g->sdf.counts[axis] = (int32_t)counts[axis] + 2;
    if (!allocate(g))
        return geometry_out_of_memory(error);
    for (size_t i = 0; i < sdf_sample_count(&g->sdf); i++)
        g->sdf.distances[i] = SDF_BORDER;
    return PHYSD_OK;
}

static physd_status take_distances(const physd_shape_def *def, geometry *g, physd_error *error) {
    const uint32_t layers = def->distances.count / def->columns / def->rows;
    TRY(lay_out(g, def->origin, (double[]){def->columns, def->rows, layers}, def->spacing, error));
    const grid_box interior = sdf_interior(&g->sdf);
    uint32_t i = 0;
    FOR_EACH_IN_BOX (at, interior)
        memcpy(&g->sdf.distances[grid_index(g->sdf.strides, at)], array_item(&def->distances, i++),
               sizeof(float));
    return PHYSD_OK;
}

// Unless its box is given, the grid lies on multiples of the spacing, as a field's is likely to.
static physd_status lay_out_around(const physd_shape_def *def, const shape *source, geometry *g,
                                   physd_error *error) {
    enum { MARGIN = 2 }; // cells
    double counts[3];
    if (!vec3_is_zero(def->size)) {
        sdf_counts_for_size(def, counts);
        return lay_out(g, def->origin, counts, def->spacing, error);
    }
    const aabb bounds = shape_bounds(source, POSE_IDENTITY);
    const double spacing = (double)def->spacing;
    double low[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        low[axis] = floor((double)vec3_at(bounds.min, axis) / spacing + SDF_CELL_SLACK) - MARGIN;
        counts[axis] =
            ceil((double)vec3_at(bounds.max, axis) / spacing - SDF_CELL_SLACK) + MARGIN - low[axis];
    }
    const vec3 origin =
        vec3_scale((vec3){(float)low[0], (float)low[1], (float)low[2]}, def->spacing);
    return lay_out(g, origin, counts, def->spacing, error);
}

static physd_status sample_source(const physd_shape_def *def, geometry *g, physd_error *error) {
    shape source;
    if (shape_create(def->source, &source, error) != PHYSD_OK)
        return error_prefix(error, "source.");
    physd_status status =
        source.type == PHYSD_SHAPE_PLANE || source.type == SHAPE_MIXED_COMPOUND
            ? error_set(error, PHYSD_INVALID,
                        "source must be a solid, a mesh or a heightfield; for a plane use a box, "
                        "and for a compound with meshes one mesh")
            : lay_out_around(def, &source, g, error);
    if (status == PHYSD_OK && !sdf_sample(&g->sdf, &source))
        status = geometry_out_of_memory(error);
    shape_release(&source);
    return status;
}

static physd_status sdf_build(const physd_shape_def *def, geometry *g, physd_error *error) {
    TRY(def->source ? sample_source(def, g, error) : take_distances(def, g, error));
    const sdf_grid *grid = &g->sdf;
    update_surface(g, sdf_interior(grid));
    if (grid->cut_count == 0 && def->source && def->fields.count == 0)
        return error_set(error, PHYSD_INVALID,
                         "source has no sample inside it at a spacing of %g; lower the spacing, "
                         "and see that a mesh's triangles run counter-clockwise",
                         (double)def->spacing);
    g->field_count = def->fields.count;
    for (uint32_t i = 0; i < def->fields.count; i++)
        memcpy(&g->fields[i], array_item(&def->fields, i), sizeof *g->fields);
    g->hash = hash_words(0, g->fields, g->field_count * sizeof *g->fields);
    g->hash = hash_words(g->hash, grid->counts, sizeof grid->counts);
    g->hash = hash_words(g->hash, &g->bounds, sizeof g->bounds);
    g->hash = hash_words(g->hash, grid->distances, sdf_sample_count(grid) * sizeof(float));
    return PHYSD_OK;
}

static part_name sdf_part_name(const shape *s, uint32_t slot) {
    return (part_name){sdf_sample_behind(&s->geometry->sdf, slot), s->material};
}
static void sdf_begin_walk(item_walk *walk) {
    walk->kind = WALK_SDF;
    sdf_walk_begin(&walk->sdf, &walk->shape->geometry->sdf, walk->start, walk->direction);
}
static void corners_of(const geometry *g, uint32_t slot, vec3 corners[3]) {
    sdf_corners(&g->sdf, slot, corners);
}
static uint32_t wings_of(const geometry *g, uint32_t slot, vec3 wings[3]) {
    return sdf_wings(&g->sdf, slot, wings);
}

const shape_type sdf_type = {
    .scaling = SCALES_EVENLY,
    .build = sdf_build,
    .distance = sdf_distance,
    .part_name = sdf_part_name,
    .begin_walk = sdf_begin_walk,
    .corners = corners_of,
    .wings = wings_of,
};

// ---- Copies -------------------------------------------------------------------------------------

sdf_fields sdf_fields_of(const shape *s) {
    const geometry *g = s->type == PHYSD_SHAPE_SDF ? shape_original(s).geometry : NULL;
    return g ? (sdf_fields){g->fields, g->field_count} : (sdf_fields){0};
}

const sdf_grid *sdf_grid_of(const shape *s) {
    return &s->geometry->sdf;
}

shape shape_original(const shape *s) {
    return s->geometry && s->geometry->original.geometry ? s->geometry->original : *s;
}

// Only cells beside a cut edge have vertices and bends. That edge may belong to the next sample up,
// so a block with one copies the layer of cells below it too.
static void copy_surface(sdf_grid *to, const sdf_grid *from, const int32_t block[3]) {
    const uint32_t index = grid_index(from->block_strides, block);
    const uint64_t *cut = from->blocks[index].cut;
    if (!(cut[0] | cut[1] | cut[2]))
        return;
    to->blocks[index] = from->blocks[index];
    grid_box cells;
    for (uint32_t axis = 0; axis < 3; axis++) {
        cells.low[axis] = block[axis] > 0 ? block[axis] * SDF_BLOCK - 1 : 0;
        cells.high[axis] = (int32_t)min_u32((block[axis] + 1) * SDF_BLOCK, from->counts[axis]) - 1;
    }
    FOR_EACH_IN_BOX (at, cells) {
        const size_t cell = grid_index(from->strides, at);
        to->vertices[cell] = from->vertices[cell];
        memcpy(&to->bends[6 * cell], &from->bends[6 * cell], 6);
    }
}

bool sdf_copy(const shape *s, shape *out) {
    const shape original = shape_original(s);
    const sdf_grid *from = &original.geometry->sdf;
    shape copy = original;
    if (!(copy.geometry = geometry_create()))
        return false;
    geometry *g = copy.geometry;
    g->sdf = *from;
    if (!allocate(g)) {
        shape_release(&copy);
        return false;
    }
    shape_retain(&original);
    g->original = original;
    g->hash = original.geometry->hash;
    memcpy(g->sdf.distances, from->distances, sdf_sample_count(from) * sizeof(float));
    grid_box blocks = {0};
    for (uint32_t axis = 0; axis < 3; axis++)
        blocks.high[axis] = (int32_t)blocks_for(from->counts[axis]) - 1;
    FOR_EACH_IN_BOX (block, blocks)
        copy_surface(&g->sdf, from, block);
    *out = copy;
    return true;
}

aabb sdf_reshape(const shape *copy, grid_box box, const float *offsets) {
    sdf_grid *grid = &copy->geometry->sdf;
    const float *built = copy->geometry->original.geometry->sdf.distances;
    bool changed = false;
    FOR_EACH_IN_BOX (at, box) {
        const uint32_t sample = grid_index(grid->strides, at);
        const float distance = built[sample] + *offsets++;
        changed |= distance != grid->distances[sample];
        grid->distances[sample] = distance;
    }
    return changed ? update_surface(copy->geometry, box) : AABB_EMPTY;
}
