// Which constraints are strained: see tuning.h. The verdict on each depends on its island alone.
#include "server/dynamics/solver/solver.h"

#include "server/dynamics/simulation.h"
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

// `fall` is the speed that gravity gives in one of the world's substeps, so that a contact's
// impulse over it is the mass that it has carried. What lies on a heavy body is burdened by that at
// most.
static bool pass_burden(const constraint *c, row_state *rows, uint32_t to_side, float fall) {
    const row_state *from = &rows[c->rows[!to_side]];
    row_state *to = &rows[c->rows[to_side]];
    const bool by_joint = c->phase == PHASE_EQUALITY, is_under = c->upper >> !to_side & 1;
    const float carried = c->impulse / fall;
    const float burden = c->upper >> to_side & 1 ? min_f(from->burden, carried) : from->burden;
    const float least = by_joint ? JOINTED_STRAIN_MASS_RATIO : STRAIN_MASS_RATIO;
    if (to->mass == 0 || burden < least * to->mass || burden <= to->burden ||
        (from->reach == 0 && !by_joint))
        return false;
    to->burden = burden;
    to->reach = (uint16_t)(from->reach - !by_joint);
    to->presumed = (from->presumed || !is_under) && carried < burden / (by_joint ? 8 : 3);
    return true;
}

// Sweeps run both ways, so a few of them get down a chain in whichever order it was made.
static void spread_burdens(const constraint *all, uint32_t count, row_state *rows, float fall) {
    enum { MAX_SWEEPS = 8 };
    uint32_t sweeps = 0;
    for (bool spread = true; spread && sweeps < MAX_SWEEPS; sweeps++) {
        spread = false;
        for (uint32_t i = 0; i < count; i++) {
            const constraint *c = &all[sweeps % 2 ? count - 1 - i : i];
            if (c->phase == PHASE_STATIC || c->idle)
                continue;
            spread |= pass_burden(c, rows, 1, fall) || pass_burden(c, rows, 0, fall);
        }
    }
}

static void strain_by_burden(constraint *c, const row_state *rows) {
    for (uint32_t side = c->phase == PHASE_STATIC; side < 2; side++) {
        const row_state *row = &rows[c->rows[side]];
        if (row->burden == row->mass)
            continue;
        const float ratio = row->burden / row->mass;
        const uint32_t highest = row->presumed ? STRAIN_PRESUMED_LEVELS : STRAIN_LEVELS;
        float threshold = STRAIN_MASS_RATIO;
        for (uint32_t level = 1; level <= highest && ratio >= threshold; level++) {
            c->strain = (uint8_t)max_u32(c->strain, level);
            threshold *= 3;
        }
        const float firmest = row->jointed ? (float)strain_rounds(c->strain) : FLT_MAX;
        c->firmness = max_f(c->firmness, min_f(ratio / STRAIN_SLACK, firmest));
        c->mass_ratio = max_f(c->mass_ratio, ratio);
    }
}

// Equalities come last.
static void strain_jointed_blows(constraint *all, uint32_t count, row_state *rows) {
    constraint *end = all + count;
    for (; end > all && end[-1].phase == PHASE_EQUALITY; end--)
        rows[end[-1].rows[0]].jointed = rows[end[-1].rows[1]].jointed = true;
    for (constraint *c = all; end < all + count && c < end; c++) {
        if (c->strikes &&
            (rows[c->rows[1]].jointed || (c->phase != PHASE_STATIC && rows[c->rows[0]].jointed))) {
            c->strain = (uint8_t)max_u32(c->strain, JOINTED_BLOW_STRAIN);
            c->mass_ratio = max_f(c->mass_ratio, JOINTED_BLOW_MASS_RATIO);
        }
    }
}

// See LANDING_WEIGHT.
static bool lands(const solver *s, const constraint *c, const row_state *rows) {
    if (c->rows[0] >= s->member_count ||
        s->sim->partitions.island_weights[s->slots[c->rows[1]]] > LANDING_WEIGHT)
        return false;
    for (uint32_t side = 0; side < 2; side++)
        if ((c->flush ||
             rows[c->rows[!side]].mass >= LANDING_MASS_RATIO * rows[c->rows[side]].mass) &&
            vec3_length(s->sim->bodies[s->slots[c->rows[side]]].velocity) < TREMOR_SPEED)
            return true;
    return false;
}

void strain_constraints(const solver *s, constraint *all, uint32_t count, row_state *rows) {
    for (constraint *c = all; c < all + count; c++) {
        if (c->impulse > VIOLENT_SPEED * rows[c->rows[1]].mass) // its warm start may repeat a blow
            c->strain = VIOLENT_STRAIN;
        if (c->strikes)
            c->lands = lands(s, c, rows);
    }
    strain_jointed_blows(all, count, rows);
    if (!are_unlike(rows, s->member_count))
        return;
    const float gravity = max_f(vec3_length(s->sim->environment.gravity), NOMINAL_GRAVITY);
    spread_burdens(all, count, rows, gravity * s->h * (float)s->subdivision);
    for (constraint *c = all; c < all + count; c++)
        strain_by_burden(c, rows);
}

uint32_t strain_rounds(uint32_t level) {
    static const uint16_t rounds[1 + STRAIN_LEVELS] = {1, STRAIN_ROUNDS};
    return rounds[level];
}
