// The movement loop's kernels, on random blocks of agents.
#include "server/laws/traffic/block_step.h"

#include <criterion/criterion.h>
#include <string.h>

enum { AGENTS = PHYSD_AGENT_BLOCK, METRE = 16384, ROUNDS = 2000 };

typedef struct crowd {
    agent_state states[AGENTS];
    horizon horizons[AGENTS];
    physd_agent_row rows[AGENTS];
    worklist next;
    motion_sums sums;
} crowd;

static uint32_t below(uint64_t *seed, uint32_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 32) * bound >> 32);
}

static agent_state any_mover(uint64_t *seed) {
    agent_state m = {.odometer = below(seed, UINT32_MAX)};
    m.speed = (uint16_t)(below(seed, 4) ? below(seed, 10000) : 0);
    m.flags = (uint16_t)(below(seed, 2 * AGENT_HALTING) & ~(AGENT_ABREAST | AGENT_MORE_LEADERS));
    m.half_length = (uint16_t)below(seed, 1000);
    m.gap = (uint16_t)below(seed, 500);
    m.braking = 0.5f + (float)below(seed, 100) / 10;
    return m;
}

static horizon any_horizon(uint64_t *seed, const agent_state *states, uint32_t agent) {
    const uint32_t at = states[agent].odometer;
    horizon o = {.end = at + below(seed, 60 * METRE), .rest_until = 100};
    o.top_speed = (uint16_t)below(seed, 10000);
    o.slow_speed = (uint16_t)below(seed, 10000);
    o.slow_stop = at + below(seed, 100 * METRE);
    o.acceleration = 0.2f + (float)below(seed, 50) / 10;
    for (leader *l = o.leaders; l < o.leaders + HORIZON_LEADERS; l++) {
        l->agent = below(seed, AGENTS);
        l->offset = at + below(seed, 80 * METRE) - states[l->agent].odometer;
    }
    o.expiry = at + below(seed, 4 * METRE);
    o.arc_origin = at - below(seed, 30 * METRE);
    o.arc_end = at + below(seed, 4 * METRE) - METRE;
    return o;
}

// Returns those that are present.
static uint64_t fill(uint64_t *seed, crowd *c) {
    const uint64_t present = UINT64_MAX >> below(seed, 20) & ~((uint64_t)1 << below(seed, AGENTS));
    memset(c, 0, sizeof *c);
    for (uint32_t i = 0; i < AGENTS; i++)
        if (present >> i & 1)
            c->states[i] = any_mover(seed);
    for (uint32_t i = 0; i < AGENTS; i++)
        if (present >> i & 1) {
            c->horizons[i] = any_horizon(seed, c->states, i);
            c->rows[i] = (physd_agent_row){1, .shift = -1, .shift_left = (uint8_t)below(seed, 4)};
        }
    return present;
}

static agent_block platoon_of(crowd *c, uint64_t present, uint32_t tick) {
    return (agent_block){c->states,          c->horizons,    c->rows,
                         .present = present, .dt = 1.f / 15, .next_tick = tick};
}

Test(block_step, every_build_gives_the_same_bits_and_leaves_the_absent_alone) {
    const block_step_kernels *builds[] = {&block_step_kernels_generic, KERNELS(block_step_kernels)};
    uint64_t seed = 1;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        crowd crowds[2];
        block_step s[2];
        const uint64_t present = fill(&seed, &crowds[0]);
        crowds[1] = crowds[0];
        for (int k = 0; k < 2; k++) {
            const agent_block p = platoon_of(&crowds[k], present, round % 200);
            builds[k]->plan(&p, &s[k]);
            builds[k]->take(&p, &s[k], &crowds[k].next, &crowds[k].sums);
        }
        bool same = !memcmp((char *)&crowds[0], (char *)&crowds[1], sizeof *crowds) &&
                    s[0].off_arc == s[1].off_arc && s[0].behind_queue == s[1].behind_queue;
        for (uint32_t i = 0; i < AGENTS; i++) {
            const physd_agent_row *row = &crowds[0].rows[i];
            same &= present >> i & 1 ||
                    !(crowds[0].states[i].odometer || row->next_speed || row->offset != 0);
        }
        cr_assert(same, "round %u", round);
    }
}

static bool is_planned_as_alone(const crowd *c, const block_step *s, uint32_t i) {
    const horizon *o = &c->horizons[i];
    allowance a = path_allowance(&c->states[i], o);
    for (const leader *l = o->leaders; l < o->leaders + HORIZON_LEADERS; l++)
        follow_leader(&c->states[i], o, &c->states[l->agent], l->offset, 1.f / 15, &a);
    return a.room == s->room[i] && a.stop == s->stop[i] && a.follow == s->follow[i];
}

static bool is_foreseen(const crowd *c, uint32_t i, const agent_block *p) {
    const agent_state *m = &c->states[i];
    const horizon *o = &c->horizons[i];
    const bool rests = m->flags & AGENT_ASLEEP || (m->flags & AGENT_HALTING && m->speed) ||
                       (m->flags & AGENT_DWELLING && p->next_tick < o->rest_until);
    const bool near = !rests && span(m->odometer, o->end) <= agent_lookahead(m, o, p->dt);
    return (c->next.near >> i & 1) == near &&
           (c->next.due >> i & 1) == (span(o->expiry, m->odometer) >= 0);
}

Test(block_step, a_block_is_planned_and_foreseen_as_each_agent_would_be_alone) {
    uint64_t seed = 2;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        crowd c;
        block_step s;
        const agent_block p = platoon_of(&c, fill(&seed, &c), round % 200);
        bool agrees = true;
        KERNELS(block_step_kernels)->plan(&p, &s);
        for (uint32_t i = 0; i < AGENTS; i++)
            agrees &= !(p.present >> i & 1) || is_planned_as_alone(&c, &s, i);
        KERNELS(block_step_kernels)->take(&p, &s, &c.next, &c.sums);
        for (uint32_t i = 0; i < AGENTS; i++)
            agrees &= !(p.present >> i & 1) || is_foreseen(&c, i, &p);
        cr_assert(agrees, "round %u", round);
    }
}
