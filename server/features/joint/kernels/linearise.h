// What a row asks of its impulse and its speed, as one linear equation.
#pragma once

#include "server/features/joint/kernels/damping.h"

INLINE equation at_speed(lanes speed, lanes corrects) {
    return (equation){LANES_ONE, LANES_ZERO, speed, corrects};
}

INLINE equation choose(lanes_mask m, equation yes, equation no) {
    return (equation){
        lanes_select(m, yes.by_speed, no.by_speed), lanes_select(m, yes.by_impulse, no.by_impulse),
        lanes_select(m, yes.value, no.value), lanes_select(m, yes.corrects, no.corrects)};
}

// Where a row would end the substep at no speed of its own.
INLINE lanes position_ahead(const solver *s, const joint_bundle *j, const constraint_row *r) {
    return j->forest->iteration > 0 ? r->position + s->h * wide3_dot(r->linear, j->curvature)
                                    : r->position;
}

INLINE equation lock_equation(const solver *s, const joint_bundle *j, const constraint_row *r) {
    const lanes fastest = lanes_splat(JOINT_PULL_SPEED);
    return at_speed(lanes_clamp(-position_ahead(s, j, r) * s->inverse_h * j->correction_rate,
                                -fastest, fastest),
                    LANES_ONE);
}

// A spring's impulse is pull - drag * speed.
typedef struct spring {
    lanes pull, drag;
} spring;

INLINE spring spring_of(const solver *s, const joint_bundle *j, uint32_t index, lanes mass) {
    const constraint_row *r = &j->row[index];
    if (j->type == PHYSD_JOINT_DISTANCE &&
        index != AXIS_X) { // the stiffness across a rod: see damping.h
        const constraint_row *rod = &j->row[AXIS_X];
        const lanes per_impulse = s->h / lanes_max(rod->position, lanes_splat(1e-3f)),
                    stiffness = lanes_abs(rod->impulse) * per_impulse,
                    explicit = GEOMETRIC_EXPLICIT * mass;
        if (j->forest->calm)
            return (spring){LANES_ZERO, calm_damping(s) * stiffness};
        const lanes steady = lanes_min(stiffness, j->steady_impulse * per_impulse);
        return (spring){lanes_max(steady - explicit, LANES_ZERO) * row_speed(r, &j->first_motion),
                        lanes_max(stiffness - explicit, LANES_ZERO)};
    }
    const wide4 *given = &j->axes[index].spring;
    const lanes stiffness = given->v.x * s->h;
    return (spring){stiffness * (given->v.z - r->position),
                    given->v.y * s->h +
                        lanes_max(stiffness * s->h - SPRING_EXPLICIT * mass, LANES_ZERO)};
}

typedef struct speed_range {
    lanes least, greatest;
    lanes_mask fixed, near; // its limits are equal; that, or one is in reach
} speed_range;

// A row may use up the room that is left before a limit, and no more. Its mobility is a guess, so a
// limit that the present speed is far from does not count.
INLINE speed_range within_limits(const solver *s, const joint_bundle *j, uint32_t index,
                                 lanes present) {
    const wide4 *bounds = &j->axes[index].bounds;
    const bool is_cone = j->axis_of[index] == AXIS_CONE;
    const lanes lower = is_cone ? lanes_splat(-2 * UNLIMITED) : bounds->v.x,
                upper = is_cone ? LANES_ZERO : bounds->v.y,
                position = position_ahead(s, j, &j->row[index]);
    const lanes fastest = lanes_splat(JOINT_PULL_SPEED), never = lanes_splat(FLT_MAX);
    const lanes least = lanes_min((lower - position) * s->inverse_h, fastest),
                greatest = lanes_max((upper - position) * s->inverse_h, -fastest);
    const lanes_mask fixed = ~lanes_less(lower, upper),
                     low = fixed | lanes_less(lanes_min(present, LANES_ZERO) - LIMIT_REACH, least),
                     high =
                         fixed | lanes_less(greatest, lanes_max(present, LANES_ZERO) + LIMIT_REACH);
    return (speed_range){lanes_select(low, least, -never), lanes_select(high, greatest, never),
                         fixed, low | high};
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

    const speed_range allowed = within_limits(s, j, index, present);
    *speed = lanes_clamp(unstopped, allowed.least, allowed.greatest);
    const lanes_mask stopped =
        lanes_less(*speed, unstopped) | lanes_less(unstopped, *speed) | allowed.fixed;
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

// Most limits are far off. If a row has nothing else, in any lane, its equation is impulse = 0, and
// to leave it out changes no bit.
INLINE bool leave_out(const solver *s, joint_bundle *j, uint32_t index, const motion *m) {
    constraint_row *r = &j->row[index];
    axis_lanes *axis = &j->axes[index];
    const lanes acts = axis->bounds.w + axis->spring.v.x + axis->spring.v.y + lanes_abs(r->impulse);
    if (j->type == PHYSD_JOINT_DISTANCE || j->forest->iteration > 0 ||
        lanes_bits(lanes_positive(acts) | ~j->active |
                   within_limits(s, j, index, row_speed(r, m)).near))
        return false;
    r->equation = (equation){.by_impulse = LANES_ONE};
    axis->mobility = LANES_ONE;
    axis->compliance = LANES_ZERO;
    return true;
}

INLINE bool stays_out(const solver *s, const joint_bundle *j, uint32_t index, lanes speed) {
    return index >= j->solved_count && !lanes_bits(within_limits(s, j, index, speed).near);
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
