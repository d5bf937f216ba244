#include "server/participant/colliders.h"

#include "server/base/math/dvec.h"
#include "server/collide/sdf/sdf.h"
#include "server/dynamics/pairs/broad_phase.h"

// The flattest grid that is allowed has the most, at just over a million.
enum { MOST_BLOCKS = 1 << 21 };

// In cells. A sample this near the centre of a field's cell takes that cell's value alone, so that
// a deep cut does not leak into its neighbours by the rounding of a float.
#define CENTERED 1e-3

colliders colliders_create(memory *m, uint32_t max_bodies, slot_set *redrawn) {
    return (colliders){.stale_blocks = slot_set_create_unlisted(m, MOST_BLOCKS),
                       .disturbed = slot_set_create(m, max_bodies),
                       .redrawn = redrawn,
                       .round = 1};
}

void colliders_destroy(colliders *all) {
    memory_free(&all->contacts.memory);
}

// ---- A field as a collider sees it --------------------------------------------------------------

// A sample of the collider lies at `start` plus its indices times `steps`, in the field's cells,
// whose centres are at whole numbers.
typedef struct field_view {
    shared_field *field;
    dvec start, steps[3];
} field_view;

static field_view view_of(shared_field *f, const body *b) {
    const physd_grid *cells = &f->view.grid;
    const sdf_grid *grid = sdf_grid_of(&b->shape);
    const double cell = physd_fix_to_double(cells->cell), spacing = (double)grid->spacing;
    const mat3 axes = mat3_from_quat(b->rotation);
    const dvec corner = {physd_fix_to_double(cells->origin.x), physd_fix_to_double(cells->origin.y),
                         physd_fix_to_double(cells->origin.z)};
    field_view o = {f, .start = dvec_scale(dvec_sub(b->center, corner), 1 / cell)};
    o.start = dvec_sub(o.start, (dvec){0.5, 0.5, 0.5});
    for (uint32_t i = 0; i < 3; i++) {
        o.steps[i] = dvec_scale(dvec_from(i == 0   ? axes.x
                                          : i == 1 ? axes.y
                                                   : axes.z),
                                spacing / cell);
        o.start =
            dvec_add_scaled(o.start, o.steps[i], (double)vec3_at(grid->origin, i) / spacing - 0.5);
    }
    return o;
}

// Trilinear between the centres of its cells, clamped out to the faces of its box, and 0 beyond.
static double view_sample(const field_view *o, const int32_t at[3]) {
    dvec p = o->start;
    for (uint32_t i = 0; i < 3; i++)
        p = dvec_add_scaled(p, o->steps[i], at[i]);
    const physd_grid *grid = &o->field->view.grid;
    const double place[3] = {p.x, p.y, p.z};
    double beyond[3], sum = 0;
    grid_box cells;
    for (uint32_t i = 0; i < 3; i++) {
        if (!(place[i] >= -0.5 && place[i] < grid->counts[i] - 0.5))
            return 0;
        cells.low[i] = (int32_t)(place[i] + CENTERED);
        beyond[i] = place[i] - cells.low[i];
        if (beyond[i] < CENTERED || cells.low[i] + 1U == grid->counts[i])
            beyond[i] = 0;
        cells.high[i] = cells.low[i] + (beyond[i] > 0);
    }
    FOR_EACH_IN_BOX (cell, cells) {
        const physd_fix value = o->field->values[physd_grid_index(grid, cell[0], cell[1], cell[2])];
        double weight = 1;
        for (uint32_t i = 0; i < 3; i++)
            weight *= cell[i] == cells.low[i] ? 1 - beyond[i] : beyond[i];
        sum += value ? weight * physd_fix_to_double(value) : 0;
    }
    return sum;
}

// ---- Finding what is stale ----------------------------------------------------------------------

static void mark_samples(colliders *all, const sdf_grid *grid, grid_box samples) {
    grid_box blocks;
    for (uint32_t i = 0; i < 3; i++) {
        blocks.low[i] = samples.low[i] / SDF_BLOCK;
        blocks.high[i] = samples.high[i] / SDF_BLOCK;
    }
    FOR_EACH_IN_BOX (block, blocks)
        slot_set_add(&all->stale_blocks, grid_index(grid->block_strides, block));
}

// Of the samples that a run of cells along X counts toward.
static void mark_run(colliders *all, const sdf_grid *grid, const field_view *o, uint32_t first,
                     uint32_t length) {
    const uint32_t *counts = o->field->view.grid.counts;
    const uint32_t x = first % counts[0], y = first / counts[0] % counts[1],
                   z = first / counts[0] / counts[1];
    const dvec middle = dvec_sub((dvec){x + (length - 1) / 2., y, z}, o->start);
    const double reach = 1 - CENTERED / 2;
    const dvec half = {reach + (length - 1) / 2., reach, reach};
    grid_box samples = sdf_interior(grid);
    for (uint32_t i = 0; i < 3; i++) {
        const dvec along = dvec_scale(o->steps[i], 1 / dvec_dot(o->steps[i], o->steps[i]));
        const double center = dvec_dot(middle, along);
        const double radius = dvec_dot(half, (dvec){fabs(along.x), fabs(along.y), fabs(along.z)});
        const double low = fmax(ceil(center - radius), 1),
                     high = fmin(floor(center + radius), samples.high[i]);
        if (!(low <= high))
            return;
        samples.low[i] = (int32_t)low;
        samples.high[i] = (int32_t)high;
    }
    mark_samples(all, grid, samples);
}

static void mark_changes(colliders *all, const sdf_grid *grid, const field_view *o,
                         slot_list changed) {
    enum { LONGEST_RUN = 8 }; // the box around a longer one is loose, if the body is turned
    for (uint32_t i = 0, length; i < changed.count; i += length) {
        const uint32_t first = changed.slots[i], columns = o->field->view.grid.counts[0];
        const uint32_t most =
            min_u32(min_u32(LONGEST_RUN, changed.count - i), columns - first % columns);
        for (length = 1; length < most && changed.slots[i + length] == first + length;)
            length++;
        mark_run(all, grid, o, first, length);
    }
}

// ---- Reshaping ----------------------------------------------------------------------------------

// Returns the bounds of what moved, in the shape's frame.
static aabb reshape_block(const shape *copy, uint32_t block, const field_view *views,
                          uint32_t count) {
    const sdf_grid *grid = sdf_grid_of(copy);
    grid_box samples = sdf_interior(grid);
    for (uint32_t i = 3; i-- > 0; block %= grid->block_strides[i]) {
        const uint32_t first = block / grid->block_strides[i] * SDF_BLOCK;
        samples.low[i] = (int32_t)max_u32(first, 1);
        samples.high[i] = (int32_t)min_u32(first + SDF_BLOCK - 1, samples.high[i]);
    }
    float offsets[SDF_BLOCK * SDF_BLOCK * SDF_BLOCK], *next = offsets;
    FOR_EACH_IN_BOX (at, samples) {
        double sum = 0;
        for (const field_view *o = views; o < views + count; o++)
            sum += view_sample(o, at);
        *next++ = (float)sum;
    }
    return sdf_reshape(copy, samples, offsets);
}

// False if there is no memory.
static bool give_copy(body *b) {
    shape copy;
    if (!sdf_copy(&b->shape, &copy))
        return false;
    shape_release(&b->shape);
    b->shape = copy;
    return true;
}

// `rearranged` says that fields have come or gone.
static void reshape(colliders *all, simulation *sim, uint32_t slot, const field_list *fields,
                    bool rearranged, reshaping how) {
    body *b = &sim->bodies[slot];
    const bool fresh = shape_original(&b->shape).geometry == b->shape.geometry;
    if (fresh && !give_copy(b)) {
        sim->shortages |= SHORT_OF_MEMORY;
        return;
    }
    const sdf_grid *grid = sdf_grid_of(&b->shape);
    const sdf_fields named = sdf_fields_of(&b->shape);
    bool whole = slot_set_has(&sim->unsampled, slot);
    field_view views[LIMIT_SDF_FIELDS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < named.count; i++) {
        shared_field *f = fields_find(fields, named.ids[i]);
        whole |= rearranged && (!f || f->round != all->round);
        if (f && f->view.layout == PHYSD_FIELD_GRID)
            views[count++] = view_of(f, b);
    }
    if (whole && !fresh)
        mark_samples(all, grid, sdf_interior(grid));
    else
        for (const field_view *o = views; o < views + count; o++)
            mark_changes(all, grid, o,
                         slot_set_list(fresh ? &o->field->nonzero : &o->field->reshaped));

    for (uint32_t block = 0; slot_set_take_lowest(&all->stale_blocks, &block);) {
        const aabb moved = reshape_block(&b->shape, block, views, count);
        if (moved.min.x > moved.max.x)
            continue;
        slot_set_add(all->redrawn, slot);
        if (how == RESHAPE_AND_WAKE)
            broad_phase_list_near(sim, b, moved, &all->disturbed);
    }
    if (all->disturbed.count > 0)
        features_on_body(sim, BODY_JUMPED, slot);
    FOR_EACH_SLOT (other, slot_set_take(&all->disturbed))
        pairs_disturb_by(sim, other, slot);
    slot_set_remove(&sim->unsampled, slot);
}

void colliders_reshape(colliders *all, simulation *sim, const field_list *fields, reshaping how) {
    bool rearranged = fields->count != all->field_count, changed = false;
    for (uint32_t i = 0; i < fields->count; i++) {
        rearranged |= fields->all[i]->round != all->round;
        changed |= fields->all[i]->reshaped.count > 0;
    }
    if (!rearranged && !changed && sim->unsampled.count == 0)
        return;
    FOR_EACH_SLOT (slot, slot_set_list(&sim->reshapable))
        reshape(all, sim, slot, fields, rearranged, how);
    all->round++;
    all->field_count = fields->count;
    for (uint32_t i = 0; i < fields->count; i++) {
        fields->all[i]->round = all->round;
        slot_set_clear(&fields->all[i]->reshaped);
    }
}
