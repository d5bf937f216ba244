// The part that contacts take in impacts. See solver/impacts.h for the method.
#pragma once

#include "server/dynamics/solver/impacts.h"
#include "server/features/contact/kernels/iterate.h"

// A target that every speed meets.
#define NO_TARGET lanes_splat(-1e18f)

INLINE lanes parting_speed(const contact_bundle *c, const point_lanes *p, const ends *v, bool two) {
    return wide3_dot(c->normal, relative_velocity(v, two)) + spin_speed(&p->arms, v, two);
}

INLINE lanes_mask against_immovable(bool two, const contact_bundle *c) {
    return two ? lanes_less(wide3_length(c->inverse_mass_a), LEAST_MOBILITY) : ~(lanes_mask){0};
}

// A point that still closes though it is deep and loaded, or though a kinematic body has already
// pushed it in this tick, is being crushed. Hit after hit would shoot its body out.
INLINE lanes_mask is_crushed(bool two, const contact_bundle *c, const point_lanes *p) {
    const lanes_mask deep =
        lanes_positive(p->impulse) & lanes_less(p->separation, lanes_splat(-BOUNCE_DEPTH_MAX));
    return two ? deep | (against_immovable(two, c) & lanes_positive(p->total)) : deep;
}

// Finds the first hit of each lane in the coming substep. Returns the lanes that have one.
INLINE lanes_mask find_hits(bool two, const solver *s, contact_bundle *c, lanes *time) {
    const ends v = gather_ends(s->velocities, &c->head, two);
    const lanes least = BOUNCE_SPEED + BOUNCE_SUBSTEPS * c->pressing;
    const lanes_mask may_hit = lanes_positive(c->restitution) |
                               (((lanes_mask){1, 2, 4, 8, 16, 32, 64, 128} & c->head.landing) != 0);
    lanes closing[MANIFOLD_POINTS], gaps[MANIFOLD_POINTS]; // in a substep, over h
    lanes_mask quick[MANIFOLD_POINTS], any = {0};
    for (uint32_t i = 0; i < point_count(c); i++) {
        const point_lanes *p = &c->points[i];
        closing[i] = c->pull - parting_speed(c, p, &v, two);
        any |= quick[i] = may_hit & ~is_crushed(two, c, p) & lanes_positive(p->mass) &
                          lanes_less(least, closing[i]);
    }
    if (!lanes_bits(any))
        return any;
    const ends lag = gather_ends(s->lags, &c->head, two);
    for (uint32_t i = 0; i < point_count(c); i++) {
        const point_lanes *p = &c->points[i];
        gaps[i] = p->separation * s->inverse_h + parting_speed(c, p, &lag, two);
        const lanes arrival = gaps[i] / lanes_max(closing[i], least);
        *time = lanes_select(quick[i], lanes_clamp(arrival, LANES_ZERO, *time), *time);
    }
    // A point that ends the substep as good as touching counts too, since relaxing would stop it.
    const lanes reach = s->touch_gap * s->inverse_h + c->pressing;
    any = (lanes_mask){0};
    for (uint32_t i = 0; i < point_count(c); i++) {
        const lanes_mask hit = quick[i] & lanes_less(gaps[i] - *time * closing[i], reach);
        // The integrator's velocity is that of the middle of the substep.
        c->impact.speeds[i] = lanes_where(hit, closing[i] + (*time - 0.5f) * c->pull);
        any |= hit;
    }
    return any;
}

INLINE void detect_hits(bool two, solver *s, contact_bundle *c) {
    if (s->first_round && s->substep % s->subdivision == 0)
        memset(c->impact.shown, 0, sizeof c->impact.shown);
    lanes time = LANES_ONE;
    c->impact.hit = c->bounces ? find_hits(two, s, c, &time) : (lanes_mask){0};
    FOR_EACH_BIT (lane, lanes_bits(c->impact.hit))
        impacts_join(s, c->head.rows[!two][lane], c->head.rows[1][lane], time[lane]);
}

// The lanes that do not bounce, or that rest under a load.
INLINE lanes_mask find_supports(const solver *s, const contact_bundle *c) {
    if (!c->bounces)
        return ~(lanes_mask){0};
    lanes borne = LANES_ZERO;
    for (const point_lanes *p = c->points; p < c->points + point_count(c); p++)
        borne += p->impulse;
    return ~lanes_positive(c->restitution) |
           lanes_less(lanes_splat(SUPPORT_ACCELERATION * s->h), borne * c->mobility);
}

INLINE lanes_mask rebounding(const contact_bundle *c) {
    return c->bounces ? c->impact.hit & lanes_positive(c->restitution) : (lanes_mask){0};
}

// See BOUNCE_MASS_RATIO_MAX.
INLINE lanes most_impulse(bool two, const contact_bundle *c) {
    const lanes_mask bounded = rebounding(c) & against_immovable(two, c);
    lanes momentum = LANES_ZERO;
    for (uint32_t i = 0; lanes_bits(bounded) && i < point_count(c); i++)
        momentum = lanes_max(momentum, c->points[i].mass * c->impact.speeds[i]);
    return lanes_select(bounded, 2 * BOUNCE_MASS_RATIO_MAX * momentum, lanes_splat(FLT_MAX));
}

static float support_tolerance(const solver *s, uint32_t row) {
    const float weight = (float)s->sim->partitions.island_weights[s->slots[row]];
    return clamp_f(SUPPORT_TOLERANCE * weight, BOUNCE_TOLERANCE, SUPPORT_TOLERANCE_MAX);
}

// From the parting speed u, a hit must reach u + (1 + e) times its speed, and a support -|u|.
INLINE void set_targets(bool two, const solver *s, contact_bundle *c) {
    contact_impact *impact = &c->impact;
    const ends v = gather_ends(s->approaches, &c->head, two);
    const lanes_mask supports = find_supports(s, c);
    for (uint32_t i = 0; i < point_count(c); i++) {
        const point_lanes *p = &c->points[i];
        const lanes u = parting_speed(c, p, &v, two);
        const lanes_mask touches =
            lanes_positive(p->mass) & lanes_less(p->separation, lanes_splat(s->touch_gap));
        impact->targets[i] = lanes_select(supports & touches, -lanes_abs(u), NO_TARGET);
        if (lanes_bits(impact->hit))
            impact->targets[i] =
                lanes_select(impact->hit & lanes_positive(impact->speeds[i]),
                             u + (1 + c->restitution) * impact->speeds[i], impact->targets[i]);
        impact->impulses[i] = LANES_ZERO;
    }
    impact->most = most_impulse(two, c);
    for (uint32_t lane = 0; lane < LANES; lane++)
        impact->tolerance[lane] =
            impact->hit[lane] ? BOUNCE_TOLERANCE : support_tolerance(s, c->head.rows[1][lane]);
    impact->friction = (friction_impulses){0};
    impact->pushed = false;
}

// Returns the lanes in which a point is too slow, or is pushed though it is too fast.
INLINE lanes_mask measure_misses(bool two, const contact_bundle *c, bundle_state *h) {
    lanes_mask off = {0};
    for (uint32_t i = 0; i < point_count(c); i++) {
        const point_lanes *p = &c->points[i];
        const lanes impulse = h->impulses[i] = c->impact.impulses[i];
        h->speeds[i] = parting_speed(c, p, &h->v, two) - c->impact.targets[i];
        h->targets[i] = (point_target){impulse, p->mass, c->impact.most};
        off |=
            (lanes_less(c->impact.tolerance, -h->speeds[i]) & lanes_less(impulse, c->impact.most)) |
            (lanes_less(c->impact.tolerance, h->speeds[i]) & lanes_positive(impulse));
    }
    return off;
}

INLINE bearing impact_bearing(const contact_bundle *c, lanes_mask wanted) {
    bearing borne = {LANES_ZERO, LANES_ZERO};
    for (uint32_t i = 0; i < point_count(c); i++) {
        const lanes impulse = lanes_where(wanted, c->impact.impulses[i]);
        borne =
            (bearing){borne.load + impulse, lanes_fma(impulse, c->points[i].lever, borne.twisting)};
    }
    return borne;
}

// The other lanes keep their bits, however often this is done.
INLINE void rub_lanes(bool two, contact_bundle *c, ends *v, lanes_mask wanted) {
    friction_impulses *all = &c->impact.friction, some = {.twist = lanes_where(wanted, all->twist)};
    for (uint32_t i = 0; i < 2; i++) {
        some.slide[i] = lanes_where(wanted, all->slide[i]);
        some.roll[i] = lanes_where(wanted, all->roll[i]);
    }
    solve_friction(c, &some, v, impact_bearing(c, wanted), LANES_ONE, two);
    all->twist = lanes_select(wanted, some.twist, all->twist);
    for (uint32_t i = 0; i < 2; i++) {
        all->slide[i] = lanes_select(wanted, some.slide[i], all->slide[i]);
        all->roll[i] = lanes_select(wanted, some.roll[i], all->roll[i]);
    }
}

// The first sweep goes over the points often enough that a face which lands flat leaves flat.
// Over-relaxing friction, or the cargo of a hub, would keep the sweeps from converging.
INLINE void bounce(bool two, solver *s, contact_bundle *c) {
    if (s->first_round)
        set_targets(two, s, c);
    bundle_state h;
    h.v = gather_ends(s->velocities, &c->head, two);
    const lanes_mask off = measure_misses(two, c, &h);
    if (!lanes_bits(off))
        return;
    const uint32_t sweeps = s->first_round ? BOUNCE_MANIFOLD_SWEEPS : MANIFOLD_SWEEPS;
    for (uint32_t sweep = 0; sweep < (point_count(c) > 1 ? sweeps : 1); sweep++)
        WITH_POINTS(c, sweep_points, c, &h, true);
    const lanes over = lanes_splat(s->splitting ? 1 : s->impact_overshoot);
    lanes added = LANES_ZERO;
    for (uint32_t i = 0; i < point_count(c); i++) {
        lanes *impulse = &c->impact.impulses[i];
        const lanes relaxed = lanes_fma(h.impulses[i] - *impulse, over, *impulse);
        const lanes next =
            lanes_select(off, lanes_clamp(relaxed, LANES_ZERO, c->impact.most), *impulse);
        spin_up(&h.v, &c->points[i].arms, next - *impulse, two);
        added += next - *impulse;
        *impulse = next;
    }
    push_ends(&h.v, c, wide3_scale(c->normal, added), two);
    const lanes_mask rubbing = off & ~rebounding(c);
    if (lanes_bits(rubbing))
        rub_lanes(two, c, &h.v, rubbing);
    scatter_ends(s->velocities, &c->head, &h.v, two);
    c->impact.pushed = true;
    FOR_EACH_BIT (lane, lanes_bits(off))
        impacts_join(s, c->head.rows[!two][lane], c->head.rows[1][lane], 1);
}

// A bounce's friction comes last: solved together with Newton's law, it could add energy (Kane,
// 1984).
INLINE void conclude_impact(bool two, solver *s, contact_bundle *c) {
    contact_impact *impact = &c->impact;
    for (uint32_t i = 0; i < point_count(c); i++) {
        c->points[i].total += impact->impulses[i];
        impact->shown[i] += impact->impulses[i];
    }
    if (!lanes_bits(impact->hit))
        return;
    for (uint32_t i = 0; i < point_count(c); i++)
        c->approaches[i] = lanes_max(c->approaches[i], lanes_where(impact->hit, impact->speeds[i]));
    ends v = gather_ends(s->velocities, &c->head, two);
    rub_lanes(two, c, &v, rebounding(c));
    scatter_ends(s->velocities, &c->head, &v, two);
}
