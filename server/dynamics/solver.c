// The stages of a group's tick.
#include "server/dynamics/solver.h"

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

static void solve_round(solver *s, const color *c, uint32_t left, job *kernel, uint32_t begin,
                        uint32_t end) {
    s->first_round = c->rounds == left;
    s->last_round = left == 1;
    over_bundles(s, kernel, begin, end);
}

// The colours with more rounds start earlier, and all end together.
static void over_colors(solver *s, uint32_t rounds, job *joints, job *contacts) {
    for (uint32_t left = rounds; left > 0; left--)
        for (const color *c = s->colors; c < s->colors + s->color_count; c++)
            if (c->rounds >= left)
                solve_round(s, c, left, c->joints ? joints : contacts, c->begin, c->end);
}

// The same work with the same result, for a group that is too large for the cache. A front moves
// along the rows, and each round of each colour follows the one before as closely as the rows that
// they share allow. So a bundle goes through all its rounds while it is at hand.
static void in_a_wave(solver *s, job *joints, job *contacts) {
    memset(s->progress, 0, (size_t)s->most_rounds * s->color_count * sizeof *s->progress);
    for (uint32_t front = 0; front < s->member_count;) {
        uint32_t *done = s->progress, free_below = front += WAVE_ROWS;
        for (uint32_t left = s->most_rounds; left > 0; left--) {
            for (const color *c = s->colors; c < s->colors + s->color_count; c++, done++) {
                if (c->rounds < left)
                    continue;
                const span *spans = c->joints ? s->joint_spans : s->contact_spans;
                uint32_t end = c->begin + *done;
                while (end < c->end && spans[end].last < free_below)
                    end++;
                solve_round(s, c, left, c->joints ? joints : contacts, c->begin + *done, end);
                *done = end - c->begin;
                if (end < c->end)
                    free_below = min_u32(free_below, spans[end].first);
            }
        }
    }
}

static void solve_pass(solver *s, job *joints, job *contacts) {
    if (s->progress && (!s->pool || s->sim->config.threads == 1))
        in_a_wave(s, joints, contacts);
    else
        over_colors(s, s->most_rounds, joints, contacts);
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
    over_colors(s, 1, KERNELS(joint_kernels)->prepare, KERNELS(contact_kernels)->prepare);
}

// Solving with bias pushes errors out, and relaxing takes back the speed that this left over
// (Catto, "Solver2D", 2024).
void solver_substep(solver *s) {
    over_bundles(s, KERNELS(body_kernels)->accelerate, 0, s->body_count);
    solve_pass(s, KERNELS(joint_kernels)->solve, KERNELS(contact_kernels)->solve);
    over_bundles(s, KERNELS(body_kernels)->move, 0, s->body_count);
    solve_pass(s, KERNELS(joint_kernels)->relax, KERNELS(contact_kernels)->relax);
    s->substep++;
}

void solver_end(solver *s) {
    for (const color *c = s->colors; s->bounces && c < s->colors + s->color_count; c++)
        if (!c->joints)
            over_bundles(s, KERNELS(contact_kernels)->bounce, c->begin, c->end);
    over_bundles(s, KERNELS(contact_kernels)->store, 0, s->contact_count);
    over_bundles(s, KERNELS(joint_kernels)->store, 0, s->joint_count);
    over_bundles(s, KERNELS(body_kernels)->store, 0, s->body_count);
}
