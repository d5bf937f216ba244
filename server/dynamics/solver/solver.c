// The stages of a partition's tick.
#include "server/dynamics/solver/solver.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/solver/impacts.h"
#include "server/dynamics/solver/lockstep.h"
#include "server/dynamics/tuning.h"

enum { GRAIN = 16 }; // bundles: a few microseconds of work

void solver_over_bodies(solver *s, job *kernel) {
    workers_run(s->pool, kernel, s, 0, s->body_count, GRAIN);
}

static void over_items(solver *s, const bundle_array *a, job *kernel, uint32_t begin,
                       uint32_t end) {
    workers_run(s->pool, kernel, s, begin, end, a->kind->plan ? 1 : GRAIN);
}

static job *kernel_of(const constraint_kernels *k, pass which) {
    return (job *[]){k->prepare,
                     k->start,
                     k->solve,
                     k->relax,
                     k->impacts.detect,
                     k->impacts.bounce,
                     k->impacts.conclude,
                     k->impacts.rebound}[which];
}

// From a spring's frequency, in cycles a substep, by implicit Euler.
static softness soften(float frequency, float damping_ratio, float h) {
    const float omega = 2 * PI * frequency, sum = 2 * damping_ratio + omega;
    return (softness){.bias_rate = omega / (sum * h), .give = 1 / (1 + omega * sum)};
}

// Runs the colours from `c` on that are of its level of strain and are split, or are not, as it is.
// Returns the next.
static const color *over_run(solver *s, const color *first, pass which) {
    const color lead = *first, *end = first;
    while (end < s->colors + s->color_count && end->splits == lead.splits &&
           end->rounds == lead.rounds)
        end++;
    velocity_row *shifts = which >= PASS_DETECT ? s->lags : s->moves;
    s->contact_softness = lead.splits && lead.rounds > 1 ? s->cargo_softness : s->usual_softness;
    s->splitting = lead.splits;
    if (lead.splits) {
        hubs_split(s, s->velocities);
        hubs_split(s, shifts);
    }
    for (ptrdiff_t i = 0; i < end - first; i++) {
        const color *c = lead.splits && s->backward ? end - 1 - i : first + i;
        const bundle_array *a = &s->constraints[c->feature];
        job *const kernel = kernel_of(a->kernels, which);
        if (kernel)
            over_items(s, a, kernel, c->begin, c->end);
    }
    if (lead.splits) {
        hubs_merge(s, s->velocities);
        hubs_merge(s, shifts);
    }
    return end;
}

void solver_over_colors(solver *s, pass which) {
    for (const color *c = s->colors; c < s->colors + s->color_count;)
        c = over_run(s, c, which);
}

// The colours with more rounds start earlier, and all end together.
static void over_rounds(solver *s, pass which) {
    for (uint32_t left = s->most_rounds; left > 0; left--) {
        s->backward = left % 2 == 0;
        for (const color *c = s->colors; c < s->colors + s->color_count;) {
            s->first_round = c->rounds == left;
            s->last_round = left == 1;
            c = c->rounds >= left ? over_run(s, c, which) : c + 1;
        }
    }
}

// They are loaded as kinematic bodies, which is what their stand-ins remain.
static void give_yielding_mass(const solver *s) {
    for (uint32_t row = 0; s->sim->yielding.bodies.count > 0 && row < s->member_count; row++) {
        if (!body_yields(s->sim, s->slots[row]))
            continue;
        const struct yielding_body *given = &s->sim->yielding.all[s->slots[row]];
        for (uint32_t axis = 0; axis < 3; axis++)
            s->responses[row].columns[axis][3] = 1 / given->mass;
        wide3 *gain = &s->bodies[row / LANES].gain.linear;
        gain->x[row % LANES] = given->gravity.x * s->h;
        gain->y[row % LANES] = given->gravity.y * s->h;
        gain->z[row % LANES] = given->gravity.z * s->h;
    }
}

void solver_begin(solver *s) {
    s->touch_gap = TOUCH_BEGIN_GAP / (float)(s->subdivision * s->subdivision);
    s->usual_softness = soften(CONTACT_FREQUENCY, CONTACT_DAMPING_RATIO, s->h);
    s->cargo_softness = soften(CONTACT_FREQUENCY, HUB_DAMPING_RATIO, s->h);
    solver_over_bodies(s, KERNELS(body_kernels)->load);
    give_yielding_mass(s);
    hubs_share_mass(s);
    solver_over_colors(s, PASS_PREPARE);
}

// Solving with bias pushes errors out, and relaxing takes back the speed that this left over
// (Catto, "Solver2D", 2024).
void solver_substep(solver *s) {
    for (uint32_t i = 0; i < s->subdivision; i++, s->substep++) {
        if (s->subdivision > 1) // the bodies begin with the whole of the hook's kicks
            lockstep_add_kicks(s, 1 / (float)s->subdivision - (i == 0 ? 1.f : 0));
        if (s->can_bounce)
            impacts_solve(s);
        solver_over_bodies(s, KERNELS(body_kernels)->accelerate);
        if (s->substep == 0)
            solver_over_colors(s, PASS_START);
        over_rounds(s, PASS_SOLVE);
        solver_over_bodies(s, KERNELS(body_kernels)->move);
        over_rounds(s, PASS_RELAX);
    }
}

void solver_end(solver *s) {
    for (const bundle_array *a = s->constraints; a < s->constraints + FEATURES_MAX; a++)
        if (a->count > 0 && a->kernels->store)
            over_items(s, a, a->kernels->store, 0, a->count);
    solver_over_bodies(s, KERNELS(body_kernels)->store);
}
