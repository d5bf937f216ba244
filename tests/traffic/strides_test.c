// The movement loop's kernels, on random blocks of agents.
#include "server/laws/traffic/strides.h"

#include <criterion/criterion.h>
#include <string.h>

enum { AGENTS = PHYSD_AGENT_BLOCK, METRE = 16384, ROUNDS = 2000 };

typedef struct crowd {
    mover movers[AGENTS];
    outlook outlooks[AGENTS];
    physd_agent_row rows[AGENTS];
    agenda next;
    motion_sums sums;
} crowd;

static uint32_t below(uint64_t *seed, uint32_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 32) * bound >> 32);
}

static mover any_mover(uint64_t *seed) {
    mover m = {.odometer = below(seed, UINT32_MAX)};
    m.speed = (uint16_t)(below(seed, 4) ? below(seed, 10000) : 0);
    m.flags = (uint16_t)(below(seed, 2 * MOVER_HALTING) & ~(MOVER_ABREAST | MOVER_CROWDED));
    m.half_length = (uint16_t)below(seed, 1000);
    m.gap = (uint16_t)below(seed, 500);
    m.braking = 0.5f + (float)below(seed, 100) / 10;
    return m;
}

static outlook any_outlook(uint64_t *seed, const mover *movers, uint32_t agent) {
    const uint32_t at = movers[agent].odometer;
    outlook o = {.end = at + below(seed, 60 * METRE), .rest_until = 100};
    o.top_speed = (uint16_t)below(seed, 10000);
    o.slow_speed = (uint16_t)below(seed, 10000);
    o.slow_stop = at + below(seed, 100 * METRE);
    o.acceleration = 0.2f + (float)below(seed, 50) / 10;
    for (leader *l = o.leaders; l < o.leaders + MOVER_LEADERS; l++) {
        l->agent = below(seed, AGENTS);
        l->offset = at + below(seed, 80 * METRE) - movers[l->agent].odometer;
    }
    o.milestone = at + below(seed, 4 * METRE);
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
            c->movers[i] = any_mover(seed);
    for (uint32_t i = 0; i < AGENTS; i++)
        if (present >> i & 1) {
            c->outlooks[i] = any_outlook(seed, c->movers, i);
            c->rows[i] = (physd_agent_row){1, .shift = -1, .shift_left = (uint8_t)below(seed, 4)};
        }
    return present;
}

static platoon platoon_of(crowd *c, uint64_t present, uint32_t tick) {
    return (platoon){c->movers,          c->outlooks,    c->rows,
                     .present = present, .dt = 1.f / 15, .next_tick = tick};
}

Test(strides, every_build_gives_the_same_bits_and_leaves_the_absent_alone) {
    const stride_kernels *builds[] = {&stride_kernels_generic, KERNELS(stride_kernels)};
    uint64_t seed = 1;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        crowd crowds[2];
        strides s[2];
        const uint64_t present = fill(&seed, &crowds[0]);
        crowds[1] = crowds[0];
        for (int k = 0; k < 2; k++) {
            const platoon p = platoon_of(&crowds[k], present, round % 200);
            builds[k]->plan(&p, &s[k]);
            builds[k]->take(&p, &s[k], &crowds[k].next, &crowds[k].sums);
        }
        bool same = !memcmp((char *)&crowds[0], (char *)&crowds[1], sizeof *crowds) &&
                    s[0].off_arc == s[1].off_arc && s[0].behind_queue == s[1].behind_queue;
        for (uint32_t i = 0; i < AGENTS; i++) {
            const physd_agent_row *row = &crowds[0].rows[i];
            same &= present >> i & 1 ||
                    !(crowds[0].movers[i].odometer || row->next_speed || row->offset != 0);
        }
        cr_assert(same, "round %u", round);
    }
}

static bool is_planned_as_alone(const crowd *c, const strides *s, uint32_t i) {
    const outlook *o = &c->outlooks[i];
    allowance a = mover_allowance(&c->movers[i], o);
    for (const leader *l = o->leaders; l < o->leaders + MOVER_LEADERS; l++)
        mover_follow(&c->movers[i], o, &c->movers[l->agent], l->offset, 1.f / 15, &a);
    return a.room == s->room[i] && a.stop == s->stop[i] && a.follow == s->follow[i];
}

static bool is_foreseen(const crowd *c, uint32_t i, const platoon *p) {
    const mover *m = &c->movers[i];
    const outlook *o = &c->outlooks[i];
    const bool rests = m->flags & MOVER_ASLEEP || (m->flags & MOVER_HALTING && m->speed) ||
                       (m->flags & MOVER_DWELLING && p->next_tick < o->rest_until);
    const bool near = !rests && span(m->odometer, o->end) <= mover_lookahead(m, o, p->dt);
    return (c->next.near >> i & 1) == near &&
           (c->next.due >> i & 1) == (span(o->milestone, m->odometer) >= 0);
}

Test(strides, a_block_is_planned_and_foreseen_as_each_agent_would_be_alone) {
    uint64_t seed = 2;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        crowd c;
        strides s;
        const platoon p = platoon_of(&c, fill(&seed, &c), round % 200);
        bool agrees = true;
        KERNELS(stride_kernels)->plan(&p, &s);
        for (uint32_t i = 0; i < AGENTS; i++)
            agrees &= !(p.present >> i & 1) || is_planned_as_alone(&c, &s, i);
        KERNELS(stride_kernels)->take(&p, &s, &c.next, &c.sums);
        for (uint32_t i = 0; i < AGENTS; i++)
            agrees &= !(p.present >> i & 1) || is_foreseen(&c, i, &p);
        cr_assert(agrees, "round %u", round);
    }
}
