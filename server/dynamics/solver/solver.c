// The stages of a partition's tick.
#include "server/dynamics/solver/solver.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

#include <string.h>

enum {
    GRAIN = 16,     // bundles: a few microseconds of work
    WAVE_ROWS = 64, // by which a wave moves at a time
};

static void over_bundles(solver *s, job *kernel, uint32_t begin, uint32_t end) {
    workers_run(s->pool, kernel, s, begin, end, GRAIN);
}

typedef enum pass { PASS_PREPARE, PASS_SOLVE, PASS_RELAX } pass;

static void solve_round(solver *s, const color *c, uint32_t left, pass which, uint32_t begin,
                        uint32_t end) {
    const constraint_kernels *k = s->constraints[c->feature].kernels;
    s->first_round = c->rounds == left;
    s->last_round = left == 1;
    over_bundles(s,
                 which == PASS_SOLVE   ? k->solve
                 : which == PASS_RELAX ? k->relax
                                       : k->prepare,
                 begin, end);
}

// The colours with more rounds start earlier, and all end together.
static void over_colors(solver *s, uint32_t rounds, pass which) {
    for (uint32_t left = rounds; left > 0; left--)
        for (const color *c = s->colors; c < s->colors + s->color_count; c++)
            if (c->rounds >= left)
                solve_round(s, c, left, which, c->begin, c->end);
}

// The same work with the same result, for a partition that is too large for the cache. A front
// moves along the rows, and each round of each colour follows the one before as closely as the rows
// that they share allow. So a bundle goes through all its rounds while it is at hand.
static void in_a_wave(solver *s, pass which) {
    memset(s->progress, 0, (size_t)s->most_rounds * s->color_count * sizeof *s->progress);
    for (uint32_t front = 0; front < s->member_count;) {
        uint32_t *done = s->progress, free_below = front += WAVE_ROWS;
        for (uint32_t left = s->most_rounds; left > 0; left--) {
            for (const color *c = s->colors; c < s->colors + s->color_count; c++, done++) {
                if (c->rounds < left)
                    continue;
                const span *spans = s->constraints[c->feature].spans;
                uint32_t end = c->begin + *done;
                while (end < c->end && spans[end].last < free_below)
                    end++;
                solve_round(s, c, left, which, c->begin + *done, end);
                *done = end - c->begin;
                if (end < c->end)
                    free_below = min_u32(free_below, spans[end].first);
            }
        }
    }
}

static void solve_pass(solver *s, pass which) {
    if (s->progress && (!s->pool || s->sim->config.threads == 1))
        in_a_wave(s, which);
    else
        over_colors(s, s->most_rounds, which);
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

    s->joint_softness = soften(JOINT_FREQUENCY, JOINT_DAMPING_RATIO, s->h);
    over_bundles(s, KERNELS(body_kernels)->load, 0, s->body_count);
    over_colors(s, 1, PASS_PREPARE);
}

// Solving with bias pushes errors out, and relaxing takes back the speed that this left over
// (Catto, "Solver2D", 2024).
void solver_substep(solver *s) {
    over_bundles(s, KERNELS(body_kernels)->accelerate, 0, s->body_count);
    solve_pass(s, PASS_SOLVE);
    over_bundles(s, KERNELS(body_kernels)->move, 0, s->body_count);
    solve_pass(s, PASS_RELAX);
    s->substep++;
}

void solver_end(solver *s) {
    for (const color *c = s->colors; s->must_finish && c < s->colors + s->color_count; c++)
        if (s->constraints[c->feature].kernels->finish)
            over_bundles(s, s->constraints[c->feature].kernels->finish, c->begin, c->end);
    for (const bundle_array *a = s->constraints; a < s->constraints + FEATURES_MAX; a++)
        if (a->count > 0)
            over_bundles(s, a->kernels->store, 0, a->count);
    over_bundles(s, KERNELS(body_kernels)->store, 0, s->body_count);
}
