// Wheels in the solver: in and out, and their suspension.
#pragma once

#include "server/dynamics/solver/kernels/kernel.h"
#include "server/features/vehicle/bundle.h"
#include "server/features/vehicle/tuning.h"

// The four floats from `member` on, of each lane's wheel.
#define OF_WHEELS(c, member) gather(&(c)->head.items, offsetof(wheel, member))

INLINE wheel_bundle *wheels(const solver *s) {
    return (wheel_bundle *)s->constraints[FEATURE_WHEEL].bundles;
}

INLINE lanes speed_along(const wheel_bundle *c, const wheel_axis *axis, const ends *v, bool two) {
    return wide3_dot(axis->direction, wide3_sub(relative_velocity(v, two), c->ground_velocity)) +
           spin_speed(&axis->arms, v, two);
}

INLINE void push_linearly(const wheel_bundle *c, ends *v, wide3 impulse, bool two) {
    v->b.linear = wide3_add_product(v->b.linear, impulse, c->inverse_mass_b);
    if (two)
        v->a.linear = wide3_add_product(v->a.linear, wide3_neg(impulse), c->inverse_mass_a);
}

INLINE void set_impulse(const wheel_bundle *c, wheel_axis *axis, ends *v, lanes impulse, bool two) {
    const lanes change = impulse - axis->impulse;
    axis->impulse = impulse;
    spin_up(v, &axis->arms, change, two);
    push_linearly(c, v, wide3_scale(axis->direction, change), two);
}

// ---- In -----------------------------------------------------------------------------------------

INLINE void prepare_axes(const solver *s, wheel_bundle *c, bool two) {
    const response b = gather_response(s->responses, c->head.rows[1]);
    const response a = two ? gather_response(s->responses, c->head.rows[0]) : b;
    const wide3 normal = OF_WHEELS(c, contact.normal).v, anchor = OF_WHEELS(c, contact.anchor).v;
    const wide3 ahead = wide3_cross(OF_WHEELS(c, contact.axle).v, normal);
    c->inverse_mass_b = b.inverse_mass;
    if (two)
        c->inverse_mass_a = a.inverse_mass;
    c->ground_velocity = OF_WHEELS(c, contact.ground_velocity).v;
    c->yaw_arm = arm_of(&b.spin_to_world, normal);
    c->normal.direction = normal;
    c->forward.direction = wide3_scale(ahead, lanes_inverse_above(wide3_length(ahead), LANES_ZERO));
    c->side.direction = wide3_cross(normal, c->forward.direction);
    wheel_axis *const axes[] = {&c->normal, &c->forward, &c->side};
    for (uint32_t i = 0; i < 3; i++) {
        const wide3 d = axes[i]->direction;
        arms *along = &axes[i]->arms;
        along->b = arm_of(&b.spin_to_world, wide3_cross(anchor, d));
        if (two)
            along->a =
                arm_of(&a.spin_to_world, wide3_cross(d, OF_WHEELS(c, contact.ground_anchor).v));
        const wide3 inverse_mass = two ? wide3_add(a.inverse_mass, b.inverse_mass) : b.inverse_mass;
        axes[i]->mobility =
            lanes_max(wide3_dot(wide3_mul(d, d), inverse_mass) + spin_coupling(along, along, two),
                      LEAST_MOBILITY);
        axes[i]->impulse = LANES_ZERO;
    }
}

// For its partner on a bar, and in the end for the next tick.
INLINE void note_lift(const wheel_bundle *c) {
    const lanes lift = sane(c->deflection / c->cosine);
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane++)
        ((wheel *)c->head.items.at[lane])->lift = lift[lane];
}

// The spring is explicit, and so has no damping that depends on the step. A damping of at least
// h k, which is that of implicit Euler, keeps it stable.
INLINE void prepare_suspension(const solver *s, wheel_bundle *c, bool two) {
    const wide4 spring = OF_WHEELS(c, tuning.preload), reach = OF_WHEELS(c, tuning.travel);
    const wide4 bounds = OF_WHEELS(c, contact.least_lift);
    const lanes cosine = c->cosine = OF_WHEELS(c, contact.axle).w;
    c->preload = spring.v.x * s->h;
    c->stiffness = spring.v.y * s->h;
    c->bar_stiffness = spring.w * s->h;
    c->damping = lanes_max(spring.v.z, c->stiffness + 2 * c->bar_stiffness) * s->h;
    c->travel = reach.v.x * cosine;
    c->droop = reach.v.y * cosine;

    const ends v = gather_ends(s->velocities, &c->head, two);
    const lanes parting = speed_along(c, &c->normal, &v, two);
    const lanes seconds = OF_WHEELS(c, contact.seconds).v.x;
    const lanes last = OF_WHEELS(c, contact.ground_velocity).w * cosine;
    c->deflection = lanes_clamp(last + parting * seconds, bounds.v.x * cosine, bounds.v.y * cosine);
    c->rise = (last - c->deflection) / seconds + parting;
    c->last_substep = lanes_select(lanes_less(seconds, lanes_splat(s->sim->dt)),
                                   seconds * s->inverse_h - 1, lanes_splat(FLT_MAX));
    note_lift(c);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        wheel *w = (wheel *)c->head.items.at[lane];
        c->partners.at[lane] = (char *)(w + w->tuning.to_partner);
    }
}

// ---- Substeps -----------------------------------------------------------------------------------

// For the impulse J = preload + k x + c (rise - speed), where speed = free speed + mobility J.
INLINE void aim_spring(wheel_bundle *c) {
    lanes other;
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane++)
        other[lane] = ((const wheel *)c->partners.at[lane])->lift;
    const lanes twist =
        lanes_min(c->deflection, c->travel) - lanes_clamp(other * c->cosine, -c->droop, c->travel);
    const lanes scale = lanes_where(lanes_less(-c->droop, c->deflection),
                                    1 / (1 + c->damping * c->normal.mobility));
    c->spring_mass = c->damping * scale;
    c->spring_aim = (c->preload + c->stiffness * c->deflection + c->bar_stiffness * twist +
                     c->damping * c->rise) *
                    scale;
}

// The ground pushes as hard as the spring does, or as the bump stop needs. That is a contact.
INLINE void solve_suspension(const solver *s, wheel_bundle *c, ends *v, bool relax, bool two) {
    const lanes mobility = c->normal.mobility, gap = c->travel - c->deflection;
    const lanes unloaded = speed_along(c, &c->normal, v, two) - mobility * c->normal.impulse;
    const lanes push = lanes_max(gap * s->usual_softness.bias_rate, lanes_splat(-PUSH_OUT_SPEED));
    const lanes_mask apart = lanes_positive(gap);
    const lanes bias = lanes_select(apart, gap * s->inverse_h, relax ? LANES_ZERO : push);
    const lanes keep =
        relax ? LANES_ONE : lanes_select(apart, LANES_ONE, lanes_splat(1 - s->usual_softness.give));
    const lanes stop = -keep * (unloaded + bias) / mobility;
    const lanes spring = c->spring_aim - c->spring_mass * unloaded;
    set_impulse(c, &c->normal, v, lanes_max(lanes_max(spring, stop), LANES_ZERO), two);
}

INLINE void follow_body(const solver *s, wheel_bundle *c, bool two) {
    const ends moved = gather_ends(s->moves, &c->head, two);
    c->deflection += (c->rise - speed_along(c, &c->normal, &moved, two)) * s->h;
    c->deflection = lanes_select(lanes_less(c->last_substep, lanes_splat((float)s->substep + 0.5f)),
                                 lanes_splat(OUT_OF_REACH), c->deflection);
    c->yaw = wide3_dot(c->yaw_arm, moved.b.spin) * s->h;
    note_lift(c);
}
