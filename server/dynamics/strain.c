// Which constraints are strained: see tuning.h. The verdict on each depends on its island alone.
#include "server/dynamics/link.h"

#include "server/base/math/vec.h"
#include "server/base/union_find.h"
#include "server/dynamics/tuning.h"

#include <float.h>

static void strain(link *l, uint8_t level, float firmness, float mass_ratio) {
    l->strain = level > l->strain ? level : l->strain;
    l->firmness = max_f(l->firmness, min_f(firmness, l->firmest));
    l->mass_ratio = max_f(l->mass_ratio, mass_ratio);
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
static bool spread_burdens(const link *links, uint32_t count, row_state *rows) {
    enum { MAX_SWEEPS = 8 };
    uint32_t sweeps = 0;
    for (bool spread = true; spread && sweeps < MAX_SWEEPS; sweeps++) {
        spread = false;
        for (uint32_t i = 0; i < count; i++) {
            const link *l = &links[sweeps % 2 ? count - 1 - i : i];
            if (l->phase == PHASE_STATIC || l->idle)
                continue;
            row_state *a = &rows[l->rows[0]], *b = &rows[l->rows[1]];
            const bool by_joint = l->phase == PHASE_JOINTS;
            spread |= pass_burden(a, b, by_joint) || pass_burden(b, a, by_joint);
        }
    }
    return sweeps > 1;
}

static void strain_by_burden(link *l, const row_state *rows) {
    float ratio = 1;
    for (uint32_t side = l->phase == PHASE_STATIC; side < 2; side++) {
        const row_state *row = &rows[l->rows[side]];
        ratio = row->burden > row->mass ? max_f(ratio, row->burden / row->mass) : ratio;
    }
    float threshold = STRAIN_MASS_RATIO;
    for (uint32_t level = 1; level <= STRAIN_LEVELS && ratio >= threshold; level++) {
        strain(l, (uint8_t)level, ratio / STRAIN_SLACK, ratio);
        threshold *= 3;
    }
}

// ---- Large structures ---------------------------------------------------------------------------

static void strain_large_structures(link *links, uint32_t count, row_state *rows) {
    const union_find structures = UNION_FIND(rows, structure);
    for (const link *l = links; l < links + count; l++)
        if (l->phase == PHASE_JOINTS)
            union_find_join(structures, l->rows[0], l->rows[1]);
    for (const link *l = links; l < links + count; l++)
        if (l->phase == PHASE_JOINTS)
            rows[union_find_root(structures, l->rows[0])].joint_count++;
    for (link *l = links; l < links + count; l++) {
        const uint32_t joints = l->phase == PHASE_JOINTS
                                    ? rows[union_find_root(structures, l->rows[0])].joint_count
                                    : 0;
        if (joints >= LARGE_STRUCTURE_JOINTS)
            strain(l, 1, min_f((float)joints / LARGE_STRUCTURE_JOINTS, LARGE_STRUCTURE_FIRMNESS),
                   LARGE_STRUCTURE_HARDSHIP);
    }
}

void strain_links(link *links, uint32_t count, row_state *rows, uint32_t member_count,
                  bool has_joints) {
    if (has_joints)
        strain_large_structures(links, count, rows);
    if (are_unlike(rows, member_count) && spread_burdens(links, count, rows))
        for (link *l = links; l < links + count; l++)
            strain_by_burden(l, rows);
}
