// One round of Gauss-Seidel over a batch of contacts.
#pragma once

#include "server/features/contact/kernels/prepare.h"

// What the points of a manifold bear.
typedef struct bearing {
    lanes load;
    lanes twisting; // each point's load times its lever
} bearing;

// A point wants the impulse `aim`, less `mass` times the speed that the other points leave it, and
// gets that between 0 and `most`.
typedef struct point_target {
    lanes aim, mass, most;
} point_target;

// A point that is apart may close its gap in this substep, and no more. One that overlaps is a
// spring.
INLINE point_target push_out(const solver *s, const contact_bundle *c, const point_lanes *p) {
    const lanes_mask apart = lanes_positive(p->separation);
    const lanes push =
        lanes_max(p->separation * s->contact_softness.bias_rate, lanes_splat(-PUSH_OUT_SPEED));
    const lanes bias = lanes_select(apart, p->separation * s->inverse_h, push);
    const lanes keep = lanes_select(apart, LANES_ONE, c->keep);
    return (point_target){.aim = keep * lanes_fma(-p->mass, bias, p->impulse),
                          .mass = keep * p->mass};
}

// Rigid, and with no push. A point that is still well apart is not braked ahead of time: it would
// then arrive too slowly to bounce, and count as a touch before it is one.
INLINE point_target hold(const solver *s, const point_lanes *p) {
    const lanes bias = lanes_max(p->separation, LANES_ZERO) * s->inverse_h;
    const lanes_mask far = lanes_less(lanes_splat(s->touch_gap), p->separation);
    return (point_target){lanes_fma(-p->mass, bias, p->impulse), p->mass,
                          lanes_select(far, p->impulse, lanes_splat(FLT_MAX))};
}

// A bundle in the course of a round.
typedef struct bundle_state {
    ends v;
    point_target targets[MANIFOLD_POINTS];
    lanes speeds[MANIFOLD_POINTS], impulses[MANIFOLD_POINTS];
    bearing borne;
} bundle_state;

INLINE void measure_points(uint32_t count, bool two, const solver *s, const contact_bundle *c,
                           bundle_state *h, bool relax) {
    const ends v = gather_ends(s->velocities, &c->head, two);
    const lanes sliding = wide3_dot(c->normal, relative_velocity(&v, two));
    h->v = v;
    UNROLLED
    for (uint32_t i = 0; i < count; i++) {
        const point_lanes *p = &c->points[i];
        h->targets[i] = relax ? hold(s, p) : push_out(s, c, p);
        h->speeds[i] = sliding + spin_speed(&p->arms, &v, two);
        h->impulses[i] = p->impulse;
    }
}

// The points are swept among themselves, through their couplings, and the bodies updated once.
INLINE void sweep_points(uint32_t count, const contact_bundle *restrict c, bundle_state *restrict h,
                         bool relax) {
    UNROLLED
    for (uint32_t i = 0; i < count; i++) {
        const point_target *target = &h->targets[i];
        const lanes wanted = lanes_fma(-target->mass, h->speeds[i], target->aim);
        const lanes impulse =
            lanes_max(relax ? lanes_min(wanted, target->most) : wanted, LANES_ZERO);
        const lanes change = impulse - h->impulses[i];
        h->impulses[i] = impulse;
        UNROLLED
        for (uint32_t k = 0; k < count; k++)
            if (k != i)
                h->speeds[k] =
                    lanes_fma(c->couplings[k > i ? BELOW_DIAGONAL(k, i) : BELOW_DIAGONAL(i, k)],
                              change, h->speeds[k]);
    }
}

INLINE void apply_points(uint32_t count, bool two, const solver *s, contact_bundle *c,
                         bundle_state *h, bool relax) {
    ends v = h->v;
    bearing borne = {LANES_ZERO, LANES_ZERO};
    lanes added = LANES_ZERO;
    UNROLLED
    for (uint32_t i = 0; i < count; i++) {
        point_lanes *p = &c->points[i];
        lanes impulse = h->impulses[i];
        if (!s->last_round)
            impulse = lanes_max(lanes_fma(impulse - p->impulse, c->head.overshoot, p->impulse),
                                LANES_ZERO);
        const lanes change = impulse - p->impulse;
        spin_up(&v, &p->arms, change, two);
        added += change;
        p->impulse = impulse;
        if (relax)
            p->total += s->first_round ? impulse : change;
        borne = (bearing){borne.load + impulse, lanes_fma(impulse, p->lever, borne.twisting)};
    }
    push_ends(&v, c, wide3_scale(c->normal, added), two);
    h->v = v;
    h->borne = borne;
}

// Stops a motion in the tangent plane, with an impulse of at most `limit`. Gives the changes.
INLINE void resist_in_plane(ends *v, const arms along[2], const lanes speeds[2], lanes mass,
                            lanes limit, lanes impulses[2], lanes changes[2], bool two) {
    const lanes x = lanes_fma(-mass, speeds[0] + spin_speed(&along[0], v, two), impulses[0]);
    const lanes y = lanes_fma(-mass, speeds[1] + spin_speed(&along[1], v, two), impulses[1]);
    const lanes scale = lanes_shrink(lanes_fma(x, x, y * y), limit);
    const lanes held[2] = {x * scale, y * scale};
    for (uint32_t i = 0; i < 2; i++) {
        changes[i] = held[i] - impulses[i];
        impulses[i] = held[i];
        spin_up(v, &along[i], changes[i], two);
    }
}

INLINE void solve_friction(const contact_bundle *c, friction_impulses *held, ends *v, bearing borne,
                           lanes over, bool two) {
    lanes twist_limit = c->friction * borne.twisting, changes[2];
    if (c->rolls) {
        const lanes limit = c->rolling_arm * borne.load, still[2] = {0};
        resist_in_plane(v, c->roll_arms, still, c->roll_mass * over, limit, held->roll, changes,
                        two);
        twist_limit += limit;
    }
    const lanes twist = lanes_clamp(
        lanes_fma(-c->twist_mass * over, spin_speed(&c->twist_arms, v, two), held->twist),
        -twist_limit, twist_limit);
    spin_up(v, &c->twist_arms, twist - held->twist, two);
    held->twist = twist;

    const wide3 relative = relative_velocity(v, two);
    lanes speeds[2] = {wide3_dot(c->tangents[0], relative), wide3_dot(c->tangents[1], relative)};
    if (c->conveys) {
        speeds[0] -= c->belt_speeds[0];
        speeds[1] -= c->belt_speeds[1];
    }
    resist_in_plane(v, c->slide_arms, speeds, c->slide_mass * over, c->friction * borne.load,
                    held->slide, changes, two);
    push_ends(v, c, along_tangents(c, changes), two);
}

// The arms stay as they were at the start of the tick, so a separation changes by just the speed
// at which the bodies were moved.
INLINE void follow_move(bool two, const solver *s, velocity_row *moves, contact_bundle *c) {
    const ends moved = gather_ends(moves, &c->head, two);
    const lanes sliding = wide3_dot(c->normal, relative_velocity(&moved, two));
    for (point_lanes *p = c->points; p < c->points + point_count(c); p++)
        p->separation = lanes_fma(sliding + spin_speed(&p->arms, &moved, two), lanes_splat(s->h),
                                  p->separation);
}

INLINE void finish_with_friction(bool two, const solver *s, contact_bundle *c,
                                 const bundle_state *h) {
    ends v = h->v;
    solve_friction(c, &c->held, &v, h->borne, overshoot(s, &c->head), two);
    scatter_ends(s->velocities, &c->head, &v, two);
}

// These call a function with first arguments that describe the bundle, and that are constants in
// each of its copies: whether both bodies move, the number of points, or the points and then that.
// Three points are solved as four.
#define WITH_PARTNER(c, function, ...) \
    ((c)->head.one_body ? function(false, __VA_ARGS__) : function(true, __VA_ARGS__))
#define WITH_POINTS(c, function, ...)                 \
    (point_count(c) == 1   ? function(1, __VA_ARGS__) \
     : point_count(c) == 2 ? function(2, __VA_ARGS__) \
                           : function(4, __VA_ARGS__))
#define WITH_POINTS_AND_PARTNER(c, function, ...)                      \
    ((c)->head.one_body ? WITH_POINTS(c, function, false, __VA_ARGS__) \
                        : WITH_POINTS(c, function, true, __VA_ARGS__))

INLINE void iterate(solver *s, contact_bundle *batch, uint32_t count, bool relax) {
    bundle_state states[BATCH];
    for (uint32_t n = 0; n < count; n++) {
        if (relax && s->first_round)
            WITH_PARTNER(&batch[n], follow_move, s, s->moves, &batch[n]);
        WITH_POINTS_AND_PARTNER(&batch[n], measure_points, s, &batch[n], &states[n], relax);
    }
    for (uint32_t sweep = 0; sweep < MANIFOLD_SWEEPS; sweep++)
        for (uint32_t n = 0; n < count; n++)
            if (sweep == 0 || point_count(&batch[n]) > 1)
                WITH_POINTS(&batch[n], sweep_points, &batch[n], &states[n], relax);
    for (uint32_t n = 0; n < count; n++)
        WITH_POINTS_AND_PARTNER(&batch[n], apply_points, s, &batch[n], &states[n], relax);
    for (uint32_t n = 0; n < count; n++)
        WITH_PARTNER(&batch[n], finish_with_friction, s, &batch[n], &states[n]);
}
