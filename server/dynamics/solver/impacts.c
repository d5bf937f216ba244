#include "server/dynamics/solver/impacts.h"

#include "server/dynamics/solver/partition.h"
#include "server/dynamics/tuning.h"

#include <string.h>

// Returns whether any constraint had an impulse to give.
static bool finds_work(solver *s, pass which) {
    s->unsettled = false;
    solver_over_colors(s, which);
    hubs_share_least(s, s->impact_times);
    return s->unsettled;
}

// Gauss-Seidel, over-relaxed by 2 / (1 + a / (a + k)) in sweep k. So an easy impact is over before
// that harms it, and one through a mass ratio R takes some sqrt(R) sweeps and not R.
static void sweep_to_targets(solver *s, uint32_t most) {
    for (uint32_t k = 0; k < most; k++) {
        s->first_round = k == 0;
        s->impact_overshoot =
            k + 1 < most ? 2 / (1 + BOUNCE_EASING / (BOUNCE_EASING + (float)k)) : 1;
        s->backward = k % 2;
        if (!finds_work(s, PASS_BOUNCE))
            break;
    }
    s->backward = false;
}

// A partition over PARTITION_WEIGHT is one island, so this depends on no other.
static uint32_t sweeps_allowed(const solver *s, uint32_t round) {
    const uint32_t first =
        BOUNCE_SWEEPS_MAX * PARTITION_WEIGHT / max_u32(s->weight, PARTITION_WEIGHT);
    return max_u32(first / ((1 + round) * (1 + round)), BOUNCE_SWEEPS_MIN);
}

void impacts_solve(solver *s) {
    const uint32_t rows = s->body_count * LANES;
    memset(s->lags, 0, rows * sizeof *s->lags);
    for (uint32_t row = 0; row < rows; row++)
        s->impact_times[row] = 1;
    uint32_t round = 0;
    for (; round < BOUNCE_ROUNDS; round++) {
        s->first_round = round == 0;
        if (!finds_work(s, PASS_DETECT))
            break;
        memcpy(s->approaches, s->velocities, rows * sizeof *s->velocities);
        sweep_to_targets(s, sweeps_allowed(s, round));
        solver_over_colors(s, PASS_CONCLUDE);
        solver_over_bodies(s, KERNELS(body_kernels)->conclude);
    }
    if (round == 0)
        return;
    solver_over_bodies(s, KERNELS(body_kernels)->rebound);
    solver_over_colors(s, PASS_REBOUND);
}
