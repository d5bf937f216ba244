// The stages of a partition's tick.
#include "server/dynamics/solver/solver.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/solver/lockstep.h"
#include "server/dynamics/tuning.h"

#include <string.h>

enum { GRAIN = 16 }; // bundles: a few microseconds of work

static void over_bundles(solver *s, job *kernel, uint32_t begin, uint32_t end) {
    workers_run(s->pool, kernel, s, begin, end, GRAIN);
}

static void over_items(solver *s, const bundle_array *a, job *kernel, uint32_t begin,
                       uint32_t end) {
    workers_run(s->pool, kernel, s, begin, end, a->kind->plan ? 1 : GRAIN);
}

typedef enum pass {
    PASS_PREPARE,
    PASS_BOUNCE,
    PASS_REBOUND,
    PASS_START,
    PASS_SOLVE,
    PASS_RELAX
} pass;

// Runs the colours from `c` on that are of its level of strain and are split, or are not, as it is.
// Returns the next.
static const color *over_run(solver *s, const color *c, pass which) {
    const color lead = *c, *end = s->colors + s->color_count;
    velocity_row *shifts = which == PASS_BOUNCE || which == PASS_REBOUND ? s->lags : s->moves;
    if (lead.splits) {
        hubs_split(s, s->velocities);
        hubs_split(s, shifts);
    }
    for (; c < end && c->splits == lead.splits && c->rounds == lead.rounds; c++) {
        const bundle_array *a = &s->constraints[c->feature];
        const constraint_kernels *k = a->kernels;
        job *const kernel =
            (job *[]){k->prepare, k->bounce, k->rebound, k->start, k->solve, k->relax}[which];
        if (kernel)
            over_items(s, a, kernel, c->begin, c->end);
    }
    if (lead.splits) {
        hubs_merge(s, s->velocities);
        hubs_merge(s, shifts);
    }
    return c;
}

static void over_colors(solver *s, pass which) {
    for (const color *c = s->colors; c < s->colors + s->color_count;)
        c = over_run(s, c, which);
}

// The colours with more rounds start earlier, and all end together.
static void over_rounds(solver *s, pass which) {
    for (uint32_t left = s->most_rounds; left > 0; left--) {
        for (const color *c = s->colors; c < s->colors + s->color_count;) {
            s->first_round = c->rounds == left;
            s->last_round = left == 1;
            c = c->rounds >= left ? over_run(s, c, which) : c + 1;
        }
    }
}

// Impacts are taken one after another, each by Newton's law, until none is left in the coming
// substep. None adds energy, and a blow passes down a row of balls as it does in Newton's cradle.
//
// A body whose velocity changes by dv at the part t of the substep ends up where it would if it had
// that change from the start, less t dv h. Its lag sums those -t dv, and it is set back by that.
static void bounce(solver *s) {
    const size_t size = (size_t)s->body_count * LANES * sizeof(velocity_row);
    memcpy(s->approaches, s->velocities, size);
    memset(s->lags, 0, size);
    uint32_t round = 0;
    for (; round < BOUNCE_ROUNDS; round++) {
        s->first_round = round == 0;
        s->bounced = false;
        over_colors(s, PASS_BOUNCE);
        if (!s->bounced)
            break;
    }
    if (round == 0)
        return;
    over_bundles(s, KERNELS(body_kernels)->rebound, 0, s->body_count);
    over_colors(s, PASS_REBOUND);
}

// From a spring's frequency, in cycles a substep, by implicit Euler.
static softness soften(float frequency, float damping_ratio, float h) {
    const float omega = 2 * PI * frequency, sum = 2 * damping_ratio + omega;
    return (softness){.bias_rate = omega / (sum * h), .give = 1 / (1 + omega * sum)};
}

void solver_begin(solver *s) {
    s->touch_gap = TOUCH_BEGIN_GAP / (float)(s->subdivision * s->subdivision);
    s->contact_softness = soften(CONTACT_FREQUENCY, CONTACT_DAMPING_RATIO, s->h);
    over_bundles(s, KERNELS(body_kernels)->load, 0, s->body_count);
    hubs_share_mass(s);
    over_colors(s, PASS_PREPARE);
}

// Solving with bias pushes errors out, and relaxing takes back the speed that this left over
// (Catto, "Solver2D", 2024).
void solver_substep(solver *s) {
    for (uint32_t i = 0; i < s->subdivision; i++, s->substep++) {
        if (s->subdivision > 1) // the bodies begin with the whole of the hook's kicks
            lockstep_add_kicks(s, 1 / (float)s->subdivision - (i == 0 ? 1.f : 0));
        if (s->can_bounce)
            bounce(s);
        over_bundles(s, KERNELS(body_kernels)->accelerate, 0, s->body_count);
        if (s->substep == 0)
            over_colors(s, PASS_START);
        over_rounds(s, PASS_SOLVE);
        over_bundles(s, KERNELS(body_kernels)->move, 0, s->body_count);
        over_rounds(s, PASS_RELAX);
    }
}

void solver_end(solver *s) {
    for (const bundle_array *a = s->constraints; a < s->constraints + FEATURES_MAX; a++)
        if (a->count > 0)
            over_items(s, a, a->kernels->store, 0, a->count);
    over_bundles(s, KERNELS(body_kernels)->store, 0, s->body_count);
}
