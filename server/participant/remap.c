// Sums wrap, so a move that went out of range is undone exactly by making it again, negated.
#include "server/participant/law_api.h"

#include "server/participant/field.h"

static void deposit(physd_fix *cell, physd_fix amount, bool undo, bool *overflow) {
    *cell = undo ? physd_fix_sub(*cell, amount) : physd_fix_add_checked(*cell, amount, overflow);
}

// ---- Between grids ------------------------------------------------------------------------------

typedef struct nesting {
    const physd_grid *fine, *coarse;
    uint32_t ratio;
    bool refines;
} nesting;

static bool nest(const physd_grid *from, const physd_grid *to, nesting *out) {
    const bool refines = to->cell < from->cell;
    const physd_grid *fine = refines ? to : from, *coarse = refines ? from : to;
    *out = (nesting){fine, coarse, fine->counts[0] / coarse->counts[0], refines};
    bool nested = coarse->cell % fine->cell == 0 && coarse->cell / fine->cell == out->ratio;
    for (int i = 0; i < 3; i++)
        nested &= fine->origin.axis[i] == coarse->origin.axis[i] &&
                  fine->counts[i] == (uint64_t)coarse->counts[i] * out->ratio;
    return nested;
}

// Returns whether a cell overflowed.
static bool transfer(const nesting *n, const physd_fix *amounts, physd_fix *out, bool undo) {
    const uint32_t r = n->ratio, parts = r * r * r, *counts = n->fine->counts;
    bool overflow = false;
    for (uint32_t fine = 0; fine < grid_cells(n->fine); fine++) {
        const uint32_t x = fine % counts[0], y = fine / counts[0] % counts[1],
                       z = fine / counts[0] / counts[1];
        const uint32_t coarse = physd_grid_index(n->coarse, x / r, y / r, z / r);
        if (n->refines) {
            const physd_fix rest = x % r || y % r || z % r ? 0 : amounts[coarse] % parts;
            deposit(&out[fine], amounts[coarse] / parts + rest, undo, &overflow);
        } else {
            deposit(&out[coarse], amounts[fine], undo, &overflow);
        }
    }
    return overflow;
}

physd_remap_status remap_grid(const physd_grid *from, const physd_fix *amounts, uint32_t count,
                              const physd_grid *to, physd_fix *out, uint32_t out_count) {
    nesting n;
    if (!grid_is_valid(from) || !grid_is_valid(to))
        return PHYSD_REMAP_INVALID_LAYOUT;
    if (count != grid_cells(from) || out_count != grid_cells(to))
        return PHYSD_REMAP_WRONG_LENGTH;
    if (!nest(from, to, &n))
        return PHYSD_REMAP_NOT_NESTED;
    if (!transfer(&n, amounts, out, false))
        return PHYSD_REMAP_OK;
    transfer(&n, amounts, out, true);
    return PHYSD_REMAP_OUT_OF_RANGE;
}

// ---- From bodies --------------------------------------------------------------------------------

static bool cell_of(physd_substep *step, uint32_t slot, const physd_grid *grid, uint32_t *cell) {
    physd_law_body body;
    return physd_get_body(step, slot, PHYSD_PART_POSE, &body) == PHYSD_OK &&
           physd_grid_locate(grid, body.center, cell);
}

physd_remap_status remap_bodies(physd_substep *step, const uint32_t *slots,
                                const physd_fix *amounts, uint32_t count, const physd_grid *to,
                                physd_fix *out, uint32_t out_count, uint32_t *culprit) {
    if (!grid_is_valid(to))
        return PHYSD_REMAP_INVALID_LAYOUT;
    if (out_count != grid_cells(to))
        return PHYSD_REMAP_WRONG_LENGTH;
    bool overflow = false;
    uint32_t done = 0, cell = 0;
    for (; done < count && cell_of(step, slots[done], to, &cell); done++)
        deposit(&out[cell], amounts[done], false, &overflow);
    if (done == count && !overflow)
        return PHYSD_REMAP_OK;
    for (uint32_t i = 0; i < done && cell_of(step, slots[i], to, &cell); i++)
        deposit(&out[cell], amounts[i], true, &overflow);
    if (done == count)
        return PHYSD_REMAP_OUT_OF_RANGE;
    *culprit = slots[done];
    return PHYSD_REMAP_BODY_OUTSIDE;
}
