// Which constraints are strained: see tuning.h. The verdict on each depends on its island alone.
#include "server/dynamics/solver/constraint.h"

#include "server/base/math/vec.h"
#include "server/dynamics/tuning.h"

#include <float.h>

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
        c->strain = (uint8_t)level;
        c->firmness = max_f(c->firmness, ratio / STRAIN_SLACK);
        c->mass_ratio = ratio;
        threshold *= 3;
    }
}

void strain_constraints(constraint *all, uint32_t count, row_state *rows, uint32_t member_count) {
    if (are_unlike(rows, member_count) && spread_burdens(all, count, rows))
        for (constraint *c = all; c < all + count; c++)
            strain_by_burden(c, rows);
}

uint32_t strain_rounds(uint32_t level) {
    static const uint8_t rounds[1 + STRAIN_LEVELS] = {1, STRAIN_ROUNDS};
    return rounds[level];
}
