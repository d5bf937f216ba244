// Which constraints are strained: see tuning.h. The verdict on each depends on its island alone.
#include "server/dynamics/solver/constraint.h"

#include "server/base/math/vec.h"
#include "server/base/union_find.h"
#include "server/dynamics/tuning.h"

#include <float.h>

static void strain(constraint *c, uint8_t level, float firmness, float mass_ratio) {
    c->strain = level > c->strain ? level : c->strain;
    c->firmness = max_f(c->firmness, min_f(firmness, c->firmest));
    c->mass_ratio = max_f(c->mass_ratio, mass_ratio);
}

// ---- Light bodies under heavy ones --------------------------------------------------------------

static bool are_unlike(const row_state *rows, uint32_t count) {
    float least = FLT_MAX, most = 0;
    for (const row_state *row = rows; row < rows + count; row++) {
        least = min_f(least, row->mass);
        most = max_f(most, row->mass);
    }
    return most >= STRAIN_MASS_RATIO * least;
}

static bool pass_burden(const row_state *from, row_state *to, bool by_joint) {
    const bool is_source = from->burden == from->mass;
    const uint32_t reach = is_source ? STRAIN_REACH : from->reach;
    if (to->mass == 0 || from->burden < STRAIN_MASS_RATIO * to->mass ||
        from->burden <= to->burden || (reach == 0 && !by_joint))
        return false;
    to->burden = from->burden;
    to->reach = reach - !by_joint;
    return true;
}

// Sweeps run both ways, so a few of them get down a chain in whichever order it was made.
static bool spread_burdens(const constraint *all, uint32_t count, row_state *rows) {
    enum { MAX_SWEEPS = 8 };
    uint32_t sweeps = 0;
    for (bool spread = true; spread && sweeps < MAX_SWEEPS; sweeps++) {
        spread = false;
        for (uint32_t i = 0; i < count; i++) {
            const constraint *c = &all[sweeps % 2 ? count - 1 - i : i];
            if (c->phase == PHASE_STATIC || c->idle)
                continue;
            row_state *a = &rows[c->rows[0]], *b = &rows[c->rows[1]];
            const bool by_joint = c->phase == PHASE_EQUALITY;
            spread |= pass_burden(a, b, by_joint) || pass_burden(b, a, by_joint);
        }
    }
    return sweeps > 1;
}

static void strain_by_burden(constraint *c, const row_state *rows) {
    float ratio = 1;
    for (uint32_t side = c->phase == PHASE_STATIC; side < 2; side++) {
        const row_state *row = &rows[c->rows[side]];
        ratio = row->burden > row->mass ? max_f(ratio, row->burden / row->mass) : ratio;
    }
    float threshold = STRAIN_MASS_RATIO;
    for (uint32_t level = 1; level <= STRAIN_LEVELS && ratio >= threshold; level++) {
        strain(c, (uint8_t)level, ratio / STRAIN_SLACK, ratio);
        threshold *= 3;
    }
}

// ---- Large structures ---------------------------------------------------------------------------

static void strain_large_structures(constraint *all, uint32_t count, row_state *rows) {
    const union_find structures = UNION_FIND(rows, structure);
    for (const constraint *c = all; c < all + count; c++)
        if (c->phase == PHASE_EQUALITY)
            union_find_join(structures, c->rows[0], c->rows[1]);
    for (const constraint *c = all; c < all + count; c++)
        if (c->phase == PHASE_EQUALITY)
            rows[union_find_root(structures, c->rows[0])].joint_count++;
    for (constraint *c = all; c < all + count; c++) {
        const uint32_t joints = c->phase == PHASE_EQUALITY
                                    ? rows[union_find_root(structures, c->rows[0])].joint_count
                                    : 0;
        if (joints >= LARGE_STRUCTURE_JOINTS)
            strain(c, 1, min_f((float)joints / LARGE_STRUCTURE_JOINTS, LARGE_STRUCTURE_FIRMNESS),
                   LARGE_STRUCTURE_MASS_RATIO);
    }
}

void strain_constraints(constraint *all, uint32_t count, row_state *rows, uint32_t member_count,
                        bool has_equalities) {
    if (has_equalities)
        strain_large_structures(all, count, rows);
    if (are_unlike(rows, member_count) && spread_burdens(all, count, rows))
        for (constraint *c = all; c < all + count; c++)
            strain_by_burden(c, rows);
}
