// The stages of a partition's tick.
#include "server/dynamics/solver/solver.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

enum { GRAIN = 16 }; // bundles: a few microseconds of work

static void over_bundles(solver *s, job *kernel, uint32_t begin, uint32_t end) {
    workers_run(s->pool, kernel, s, begin, end, GRAIN);
}

static void over_items(solver *s, const bundle_array *a, job *kernel, uint32_t begin,
                       uint32_t end) {
    workers_run(s->pool, kernel, s, begin, end, a->kind->plan ? 1 : GRAIN);
}

typedef enum pass { PASS_PREPARE, PASS_SOLVE, PASS_RELAX } pass;

// The colours with more rounds start earlier, and all end together.
static void over_colors(solver *s, pass which) {
    for (uint32_t left = which == PASS_PREPARE ? 1 : s->most_rounds; left > 0; left--) {
        for (const color *c = s->colors; c < s->colors + s->color_count; c++) {
            const bundle_array *a = &s->constraints[c->feature];
            job *const kernels[] = {a->kernels->prepare, a->kernels->solve, a->kernels->relax};
            s->first_round = c->rounds == left;
            s->last_round = left == 1;
            if (c->rounds >= left)
                over_items(s, a, kernels[which], c->begin, c->end);
        }
    }
}

// From a spring's frequency, in cycles a substep, by implicit Euler.
static softness soften(float frequency, float damping_ratio, float h) {
    const float omega = 2 * PI * frequency, sum = 2 * damping_ratio + omega;
    return (softness){.bias_rate = omega / (sum * h), .give = 1 / (1 + omega * sum)};
}

void solver_begin(solver *s) {
    s->h = s->sim->dt / (float)s->sim->config.substeps;
    s->inverse_h = 1 / s->h;
    s->contact_softness = soften(CONTACT_FREQUENCY, CONTACT_DAMPING_RATIO, s->h);
    over_bundles(s, KERNELS(body_kernels)->load, 0, s->body_count);
    over_colors(s, PASS_PREPARE);
}

// Solving with bias pushes errors out, and relaxing takes back the speed that this left over
// (Catto, "Solver2D", 2024).
void solver_substep(solver *s) {
    over_bundles(s, KERNELS(body_kernels)->accelerate, 0, s->body_count);
    for (const bundle_array *a = s->constraints; a < s->constraints + FEATURES_MAX; a++)
        if (s->substep == 0 && a->count > 0 && a->kernels->start)
            over_items(s, a, a->kernels->start, 0, a->count);
    over_colors(s, PASS_SOLVE);
    over_bundles(s, KERNELS(body_kernels)->move, 0, s->body_count);
    over_colors(s, PASS_RELAX);
    s->substep++;
}

void solver_end(solver *s) {
    for (const color *c = s->colors; s->must_finish && c < s->colors + s->color_count; c++)
        if (s->constraints[c->feature].kernels->finish)
            over_bundles(s, s->constraints[c->feature].kernels->finish, c->begin, c->end);
    for (const bundle_array *a = s->constraints; a < s->constraints + FEATURES_MAX; a++)
        if (a->count > 0)
            over_items(s, a, a->kernels->store, 0, a->count);
    over_bundles(s, KERNELS(body_kernels)->store, 0, s->body_count);
}
