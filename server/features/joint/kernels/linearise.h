// What a row asks of its impulse and its speed, as one linear equation.
#pragma once

#include "server/features/joint/kernels/spatial.h"

INLINE equation at_speed(lanes speed, lanes corrects) {
    return (equation){LANES_ONE, LANES_ZERO, speed, corrects};
}

INLINE equation choose(lanes_mask m, equation yes, equation no) {
    return (equation){
        lanes_select(m, yes.by_speed, no.by_speed), lanes_select(m, yes.by_impulse, no.by_impulse),
        lanes_select(m, yes.value, no.value), lanes_select(m, yes.corrects, no.corrects)};
}

INLINE equation lock_equation(const solver *s, const joint_bundle *j, const constraint_row *r) {
    const lanes fastest = lanes_splat(JOINT_PULL_SPEED);
    const lanes ahead = j->forest->iteration > 0 ? wide3_dot(r->linear, j->curvature) : LANES_ZERO;
    return at_speed(
        lanes_clamp(r->position * -s->inverse_h * j->correction_rate - ahead, -fastest, fastest),
        LANES_ONE);
}

// A spring's impulse is pull - drag * speed.
typedef struct spring {
    lanes pull, drag;
} spring;

INLINE spring spring_of(const solver *s, const joint_bundle *j, uint32_t index, lanes mass) {
    const constraint_row *r = &j->row[index];
    if (j->type == PHYSD_JOINT_DISTANCE && index != AXIS_X) { // see "Geometric stiffness"
        const constraint_row *rod = &j->row[AXIS_X];
        const lanes per_impulse = (j->forest->calm ? CALM_DAMPING * s->h : s->h) /
                                  lanes_max(rod->position, lanes_splat(1e-3f));
        const lanes drag = lanes_max(
            lanes_abs(rod->impulse) * per_impulse - GEOMETRIC_EXPLICIT * mass, LANES_ZERO);
        const lanes steady =
            lanes_max(j->steady_impulse * per_impulse - GEOMETRIC_EXPLICIT * mass, LANES_ZERO);
        return (spring){j->forest->calm ? LANES_ZERO
                                        : lanes_min(drag, steady) * row_speed(r, &j->first_motion),
                        drag};
    }
    const wide4 *given = &j->axes[index].spring;
    const lanes stiffness = given->v.x * s->h;
    return (spring){stiffness * (given->v.z - r->position),
                    given->v.y * s->h +
                        lanes_max(stiffness * s->h - SPRING_EXPLICIT * mass, LANES_ZERO)};
}

// A spring, a motor and limits give an impulse that falls piecewise linearly with the speed. This
// finds the piece on which the row ends if its speed answers its impulse by its mobility, and moves
// `speed` there.
INLINE equation axis_equation(const solver *s, const joint_bundle *j, uint32_t index, lanes present,
                              lanes *speed) {
    const axis_lanes *axis = &j->axes[index];
    const constraint_row *r = &j->row[index];
    const lanes mobility = axis->mobility, mass = 1 / mobility,
                free_speed = *speed - mobility * r->impulse;
    const spring k = spring_of(s, j, index, mass);
    const lanes strength = axis->spring.w * s->h;

    const lanes wanted = axis->bounds.v.z, most = axis->bounds.w * s->h;
    const lanes needed =
        (wanted - free_speed) * mass - lanes_clamp(k.pull - k.drag * wanted, -strength, strength);
    const lanes motor = lanes_clamp(needed, -most, most), driven = free_speed + mobility * motor;
    const lanes elastic = (k.pull - k.drag * driven) / (1 + k.drag * mobility);
    const lanes sprung = lanes_clamp(elastic, -strength, strength),
                unstopped = driven + mobility * sprung;
    const lanes_mask holds = lanes_less(lanes_abs(elastic), strength);
    const lanes value = motor + lanes_select(holds, k.pull, sprung);
    equation e = choose(lanes_less(lanes_abs(needed), most), at_speed(wanted, LANES_ZERO),
                        (equation){lanes_where(holds, k.drag), LANES_ONE, value, LANES_ZERO});

    // It may use up the room that is left before a limit, and no more.
    const bool is_cone = j->axis_of[index] == AXIS_CONE;
    const lanes lower = is_cone ? lanes_splat(-2 * UNLIMITED) : axis->bounds.v.x,
                upper = is_cone ? LANES_ZERO : axis->bounds.v.y,
                fastest = lanes_splat(JOINT_PULL_SPEED);
    const lanes least = lanes_min((lower - r->position) * s->inverse_h, fastest),
                greatest = lanes_max((upper - r->position) * s->inverse_h, -fastest);
    // The mobility is a guess, so a limit that the present speed is far from does not count.
    const lanes never = lanes_splat(FLT_MAX);
    const lanes_mask fixed = ~lanes_less(lower, upper);
    const lanes_mask low = lanes_less(lanes_min(present, LANES_ZERO) - LIMIT_REACH, least),
                     high = lanes_less(greatest, lanes_max(present, LANES_ZERO) + LIMIT_REACH);
    *speed = lanes_clamp(unstopped, lanes_select(fixed | low, least, -never),
                         lanes_select(fixed | high, greatest, never));
    const lanes_mask stopped =
        lanes_less(*speed, unstopped) | lanes_less(unstopped, *speed) | fixed;
    e = choose(stopped, at_speed(*speed, LANES_ONE), e);
    e.by_impulse = lanes_max(e.by_impulse, e.by_speed * axis->compliance);
    if (j->forest->iteration < NEWTON_ITERATIONS / 2)
        return e;
    // Guesses that go round in circles end with the limits that are reached holding fast.
    const lanes_mask sticks = lanes_positive(r->equation.corrects) &
                              lanes_less(lanes_abs(r->equation.value), lanes_splat(LIMIT_REACH));
    *speed = lanes_select(sticks, r->equation.value, *speed);
    return choose(sticks, r->equation, e);
}

INLINE lanes least_pivot(const joint_bundle *j, uint32_t index) {
    return row_turns(j, index) ? j->angular_pivot : j->linear_pivot;
}

// The row's equation for this substep, with at least some compliance.
INLINE void linearise(const solver *s, joint_bundle *j, uint32_t index, lanes present, lanes speed,
                      lanes mobility, lanes compliance) {
    constraint_row *r = &j->row[index];
    if (index < j->lock_count) {
        equation e = lock_equation(s, j, r);
        e.by_impulse = compliance;
        r->equation = choose(j->active, e, r->equation);
        return;
    }
    axis_lanes *axis = &j->axes[index];
    axis->mobility = mobility;
    axis->compliance = compliance;
    r->equation = choose(j->active, axis_equation(s, j, index, present, &speed), r->equation);
}

INLINE void set_pivot(constraint_row *r, lanes pivot) {
    r->scale = 1 / lanes_fma(r->equation.by_speed, pivot, r->equation.by_impulse);
    r->gain = r->equation.by_speed * r->scale;
}

// The step of the impulse that satisfies the equation.
INLINE lanes row_step(const joint_bundle *j, const constraint_row *r, lanes speed, bool relax) {
    const equation *e = &r->equation;
    return lanes_fma(-r->gain, speed,
                     r->scale * lanes_fma(-e->by_impulse, r->impulse,
                                          relax ? lanes_fma(-j->taken_back, r->correction, e->value)
                                                : e->value));
}

// ---- Geometric stiffness ------------------------------------------------------------------------
//
// A force F on a lever r turns a body back with a stiffness of about |F| |r|. For a light link of a
// taut chain that is far too stiff to integrate explicitly, so the excess is made implicit, which
// is a damping of its spin (Tournier and others, 2015; Andrews and others, 2017). What is damped
// is the change since the tick began, so that a steady swing or whirl loses nothing.

INLINE wide3 linear_impulse(const joint_bundle *j) {
    wide3 sum = WIDE3_ZERO;
    for (uint32_t i = 0; i < j->row_count; i++)
        if (!row_turns(j, i))
            sum = wide3_add_scaled(sum, j->row[i].linear, j->row[i].impulse);
    return sum;
}

// A bound on the square of h^2 stiffness / inertia, for either body.
INLINE lanes stiffness_bound(const solver *s, const joint_bundle *j, wide3 impulse) {
    lanes most = LANES_ZERO;
    for (uint32_t side = 0; side < 2; side++)
        most = lanes_max(most, wide3_dot(j->levers[side], j->levers[side]) * j->mobilities[side] *
                                   j->mobilities[side]);
    return most * wide3_dot(impulse, impulse) * (s->h * s->h);
}

// For one body of the joint: h^2 stiffness / inertia about each principal axis, and how much of
// that is safe to leave explicit. To turn, the body must also move itself or its partner.
typedef struct turning {
    wide3 stiffness, explicit;
} turning;

INLINE turning turning_of(const solver *s, const joint_bundle *j, uint32_t side) {
    const wide3 lever = j->levers[side], other = j->levers[!side],
                sliding = wide3_add(j->inverse_masses[CHILD], j->inverse_masses[PARENT]);
    const lanes mass = lanes_inverse_above(lanes_max(sliding.x, lanes_max(sliding.y, sliding.z)) +
                                               wide3_dot(other, other) * j->mobilities[!side],
                                           LEAST_MOBILITY);
    lanes stiffness[3], explicit[3];
    UNROLLED
    for (uint32_t i = 0; i < 3; i++) {
        const wide3 column = wide3x3_column(&j->spin_to_world[side], i);
        const wide3 arm = wide3_cross(lever, column), force = wide3_cross(j->tension, column);
        stiffness[i] = s->h * lanes_sqrt(wide3_dot(arm, arm) * wide3_dot(force, force));
        explicit[i] = GEOMETRIC_EXPLICIT * (1 + wide3_dot(arm, arm) * mass);
    }
    return (turning){{stiffness[0], stiffness[1], stiffness[2]},
                     {explicit[0], explicit[1], explicit[2]}};
}

INLINE wide3 implicit_part(const turning *t, lanes scale) {
    const wide3 v = wide3_add_scaled(wide3_neg(t->explicit), t->stiffness, scale);
    return (wide3){lanes_max(v.x, LANES_ZERO), lanes_max(v.y, LANES_ZERO),
                   lanes_max(v.z, LANES_ZERO)};
}

INLINE void add_geometric_damping(const solver *s, joint_bundle *j) {
    const wide3 now = linear_impulse(j);
    const lanes size = wide3_length(now),
                before = j->forest->iteration > 0
                             ? j->held_impulse
                             : lanes_min(j->held_impulse * HELD_DECAY, size * HELD_RATIO);
    const lanes held = j->held_impulse =
        lanes_select(j->active, lanes_max(size, before), j->held_impulse);
    j->tension = wide3_select(
        j->active, wide3_scale(now, held * lanes_inverse_above(size, lanes_splat(1e-18f))),
        j->tension);
    j->stiffness = lanes_select(j->active, stiffness_bound(s, j, j->tension), j->stiffness);
    const float factor = j->forest->calm ? CALM_DAMPING : 1, least = GEOMETRIC_EXPLICIT / factor;
    const lanes_mask taut = lanes_less(lanes_splat(least * least), j->stiffness);
    if (!lanes_bits(taut))
        return;
    const lanes steady = lanes_where(taut, lanes_shrink(held * held, j->steady_impulse));
    for (uint32_t side = 0; side < 2; side++) {
        const turning t = turning_of(s, j, side);
        const wide3 d = implicit_part(
            &t,
            lanes_where(taut, j->forest->calm ? lanes_splat(factor)
                                              : lanes_select(lanes_less(steady, lanes_splat(0.5f)),
                                                             lanes_splat(2), LANES_ONE)));
        scatter_add(&j->sinks[side], offsetof(node, inertia[20]),
                    (wide4){{LANES_ZERO, d.x, d.y}, d.z});
        if (!j->forest->calm)
            scatter_add(&j->sinks[side], offsetof(node, steady_damping),
                        (wide4){implicit_part(&t, steady), LANES_ZERO});
    }
}
