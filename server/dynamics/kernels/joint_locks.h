// The algebra of a joint: wrenches, and its locks as one factorised system.
#pragma once

#include "server/dynamics/kernels/joint_geometry.h"

enum { LOWER, UPPER, MOTOR, SPRING }; // an axis's impulses

// ---- Wrenches -----------------------------------------------------------------------------------

#define NO_WRENCH ((wrench){WIDE3_ZERO, {WIDE3_ZERO, WIDE3_ZERO}})

INLINE wrench add_wrench(wrench sum, const wrench *w, lanes impulse) {
    return (wrench){wide3_add_scaled(sum.linear, w->linear, impulse),
                    {wide3_add_scaled(sum.arms.b, w->arms.b, impulse),
                     wide3_add_scaled(sum.arms.a, w->arms.a, impulse)}};
}

INLINE lanes speed_along(const wrench *w, const ends *v) {
    return wide3_dot(w->linear, relative_velocity(v, true)) + spin_speed(&w->arms, v, true);
}

// The velocity of b relative to a that a unit of impulse makes without turning them.
INLINE wide3 drift_from(const joint_bundle *j, const wrench *w) {
    return wide3_mul(w->linear, wide3_add(j->inverse_masses[0], j->inverse_masses[1]));
}

INLINE lanes coupling(const joint_bundle *j, const wrench *one, const wrench *other) {
    return wide3_dot(drift_from(j, one), other->linear) +
           spin_coupling(&one->arms, &other->arms, true);
}

INLINE void apply(const joint_bundle *j, ends *v, const wrench *w, lanes impulse) {
    const wide3 linear = wide3_scale(w->linear, impulse);
    v->b.linear = wide3_add_product(v->b.linear, linear, j->inverse_masses[1]);
    v->a.linear = wide3_add_product(v->a.linear, wide3_neg(linear), j->inverse_masses[0]);
    spin_up(v, &w->arms, impulse, true);
}

INLINE lanes axis_impulse(const axis_lanes *axis) {
    return axis->impulses[LOWER] - axis->impulses[UPPER] + axis->impulses[MOTOR] +
           axis->impulses[SPRING];
}

// ---- Locks --------------------------------------------------------------------------------------

// Wherever these are hot, `type` and `i` are constants, and a ball's directions fold away.
INLINE wrench lock_wrench(const joint_bundle *j, physd_joint_type type, uint32_t i) {
    return (wrench){type == PHYSD_JOINT_BALL ? world_axis(i) : j->directions[i], j->locks[i].arms};
}

INLINE lanes along_lock(const joint_bundle *j, physd_joint_type type, uint32_t i, wide3 v) {
    return type != PHYSD_JOINT_BALL ? wide3_dot(j->directions[i], v)
           : i == 0                 ? v.x
           : i == 1                 ? v.y
                                    : v.z;
}

INLINE lanes lock_coupling(const joint_bundle *j, physd_joint_type type, uint32_t i,
                           const wrench *w) {
    return along_lock(j, type, i, drift_from(j, w)) +
           spin_coupling(&w->arms, &j->locks[i].arms, true);
}

INLINE wrench locks_wrench(const joint_bundle *j, physd_joint_type type, const lanes *impulses) {
    wrench sum = NO_WRENCH;
    UNROLLED
    for (uint32_t i = 0; i < lock_counts[type]; i++) {
        const wrench own = lock_wrench(j, type, i);
        sum = add_wrench(sum, &own, impulses[i]);
    }
    if (type == PHYSD_JOINT_BALL)
        sum.linear = (wide3){impulses[0], impulses[1], impulses[2]};
    return sum;
}

// All the joint's impulses in one, and their torque about the anchor.
INLINE wrench total_wrench(const joint_bundle *j, physd_joint_type type, wide3 *torque) {
    lanes impulses[JOINT_LOCKS];
    UNROLLED
    for (uint32_t i = 0; i < lock_counts[type]; i++) {
        impulses[i] = j->locks[i].impulse;
        if (type != PHYSD_JOINT_BALL)
            *torque = wide3_add_scaled(*torque, j->torques[i], impulses[i]);
    }
    wrench sum = locks_wrench(j, type, impulses);
    FOR_EACH_BIT (i, j->axes_used) {
        sum = add_wrench(sum, &j->axes[i].wrench, axis_impulse(&j->axes[i]));
        *torque = wide3_add_scaled(*torque, j->axes[i].torque, axis_impulse(&j->axes[i]));
    }
    return sum;
}

// The locks on sliding come first, and those on turning from here on.
INLINE uint32_t first_turning(physd_joint_type type) {
    return type == PHYSD_JOINT_SLIDER || type == PHYSD_JOINT_WHEEL ? 2 : 3;
}

// A lock that the others imply, or that no body can move along, gets no impulse.
//
// A lock on sliding is as soft as the bodies' whole masses make it. By its own mobility it would
// be far softer wherever a small body sits on a long arm.
INLINE void factor_locks(joint_bundle *j, physd_joint_type type) {
    UNROLLED
    for (uint32_t row = 0; row < lock_counts[type]; row++) {
        const wrench own = lock_wrench(j, type, row);
        const lanes diagonal = lock_coupling(j, type, row, &own);
        lanes pivot = diagonal, unscaled[JOINT_LOCKS];
        UNROLLED
        for (uint32_t column = 0; column < row; column++) {
            unscaled[column] = lock_coupling(j, type, column, &own);
            for (uint32_t k = 0; k < column; k++)
                unscaled[column] -= unscaled[k] * j->coupling[BELOW_DIAGONAL(column, k)];
            j->coupling[BELOW_DIAGONAL(row, column)] =
                unscaled[column] * j->locks[column].inverse_pivot;
            pivot -= unscaled[column] * j->coupling[BELOW_DIAGONAL(row, column)];
        }
        j->locks[row].slack =
            (1 - j->keep) * lanes_min(along_lock(j, type, row, drift_from(j, &own)), pivot);
        j->locks[row].inverse_pivot =
            lanes_inverse_above(pivot, lanes_max(diagonal * JOINT_PIVOT_MIN, LEAST_MOBILITY));
    }
}

// Turns speeds along the locks into the impulses that would make them.
INLINE void speeds_to_impulses(const joint_bundle *j, lanes *x, uint32_t count) {
    UNROLLED
    for (uint32_t row = 1; row < count; row++) {
        UNROLLED
        for (uint32_t column = 0; column < row; column++)
            x[row] = lanes_fma(-j->coupling[BELOW_DIAGONAL(row, column)], x[column], x[row]);
    }
    UNROLLED
    for (uint32_t i = 1; i <= count; i++) {
        const uint32_t column = count - i;
        x[column] *= j->locks[column].inverse_pivot;
        UNROLLED
        for (uint32_t row = column + 1; row < count; row++)
            x[column] = lanes_fma(-j->coupling[BELOW_DIAGONAL(row, column)], x[row], x[column]);
    }
}
