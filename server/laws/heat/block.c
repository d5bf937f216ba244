#include "server/laws/heat/block.h"

static const double farthest = 1e7; // m, as for bodies

// How many of the planes origin + offset + i * cell lie at or before the coordinate.
static uint32_t planes_before(const physd_grid *grid, int axis, physd_fix offset, physd_fix at) {
    if (at - offset < grid->origin.axis[axis])
        return 0;
    const physd_ufix along = (physd_ufix)physd_fix_sub(at - offset, grid->origin.axis[axis]);
    const physd_ufix cells = along / (physd_ufix)grid->cell;
    return cells < grid->counts[axis] ? (uint32_t)cells + 1 : grid->counts[axis];
}

cell_block block_under(const physd_grid *grid, physd_fix3 min, physd_fix3 max) {
    cell_block b;
    for (int i = 0; i < 3; i++) {
        b.first[i] = planes_before(grid, i, grid->cell, min.axis[i]);
        b.end[i] = planes_before(grid, i, 0, max.axis[i]);
    }
    return b;
}

static cell_block read_box(physd_setting s, const physd_grid *grid) {
    const physd_fix3 min = physd_read_fix3(s, "min", PHYSD_REQUIRED, -farthest, farthest);
    const physd_fix3 max = physd_read_fix3(s, "max", PHYSD_REQUIRED, -farthest, farthest);
    cell_block b;
    for (int i = 0; i < 3; i++) {
        b.first[i] = planes_before(grid, i, grid->cell / 2, min.axis[i] - 1);
        b.end[i] = planes_before(grid, i, grid->cell / 2, max.axis[i]);
        if (b.end[i] <= b.first[i]) {
            physd_refuse_setting(s, "max", "and min enclose no centre of the grid's cells along %c",
                                 'x' + i);
            return (cell_block){0};
        }
    }
    return b;
}

cell_block block_read(physd_setting s, const physd_grid *grid) {
    if (!physd_given(s, "position"))
        return block_given(s) ? read_box(s, grid) : block_whole(grid);
    if (physd_given(s, "min") || physd_given(s, "max"))
        physd_refuse_setting(s, "position", "cannot go with min and max; give one or the other");
    const physd_fix3 at = physd_read_fix3(s, "position", PHYSD_REQUIRED, -farthest, farthest);
    const cell_block b = block_under(grid, at, at);
    if (block_size(b) == 0)
        physd_refuse_setting(s, "position", "is outside the grid");
    return b;
}

bool block_given(physd_setting s) {
    return physd_given(s, "position") || physd_given(s, "min") || physd_given(s, "max");
}

bool block_is_within(cell_block block, const physd_grid *grid) {
    for (int i = 0; i < 3; i++)
        if (block.first[i] > block.end[i] || block.end[i] > grid->counts[i])
            return false;
    return true;
}

static bool same_grid(const physd_grid *a, const physd_grid *b) {
    for (int i = 0; i < 3; i++)
        if (a->origin.axis[i] != b->origin.axis[i] || a->counts[i] != b->counts[i])
            return false;
    return a->cell == b->cell;
}

const physd_field *block_read_field(physd_setting s, const char *key, physd_field_mode mode,
                                    const physd_grid *like) {
    const physd_field *field = physd_read_field(s, key, PHYSD_FIELD_GRID);
    if (field->mode != mode)
        physd_refuse_setting(s, key, "must name a %s field, which field %u is not",
                             mode == PHYSD_FIELD_SUM ? "sum" : "replace", field->id);
    if (like && !same_grid(&field->grid, like))
        physd_refuse_setting(s, key, "must have the origin, cell and counts of temperature_field");
    return field;
}
