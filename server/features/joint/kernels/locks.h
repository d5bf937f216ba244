// The algebra of a joint: wrenches, and its locks as one factorised system.
#pragma once

#include "server/features/joint/kernels/geometry.h"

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

INLINE void push_apart(const joint_bundle *j, ends *v, wide3 impulse) {
    v->b.linear = wide3_add_product(v->b.linear, impulse, j->inverse_masses[1]);
    v->a.linear = wide3_add_product(v->a.linear, wide3_neg(impulse), j->inverse_masses[0]);
}

INLINE void apply(const joint_bundle *j, ends *v, const wrench *w) {
    push_apart(j, v, w->linear);
    v->b.spin = wide3_add(v->b.spin, w->arms.b);
    v->a.spin = wide3_add(v->a.spin, w->arms.a);
}

INLINE lanes axis_impulse(const axis_lanes *axis) {
    return axis->impulses[LOWER] - axis->impulses[UPPER] + axis->impulses[MOTOR] +
           axis->impulses[SPRING];
}

// ---- Locks --------------------------------------------------------------------------------------

// The locks on sliding come first, and those on turning from here on.
INLINE uint32_t first_turning(physd_joint_type type) {
    return type == PHYSD_JOINT_SLIDER || type == PHYSD_JOINT_WHEEL ? 2 : 3;
}

// Whether its locks on sliding are the world's axes.
INLINE bool is_pinned(physd_joint_type type) {
    return first_turning(type) == 3;
}

// Wherever these are hot, `type` and `i` are constants, and the choices fold away.
INLINE lanes along_lock(const joint_bundle *j, physd_joint_type type, uint32_t i, wide3 v) {
    return !is_pinned(type) ? wide3_dot(j->directions[i], v) : i == 0 ? v.x : i == 1 ? v.y : v.z;
}

// The speed along a lock, of which `turning` comes from the spins.
INLINE lanes lock_speed(const joint_bundle *j, physd_joint_type type, uint32_t i, wide3 drift,
                        lanes turning) {
    return i < first_turning(type) ? along_lock(j, type, i, drift) + turning : turning;
}

INLINE wrench locks_wrench(const joint_bundle *j, physd_joint_type type, const lanes *impulses) {
    if (lock_count(type) == 0)
        return NO_WRENCH;
    wrench sum = {
        is_pinned(type) ? (wide3){impulses[0], impulses[1], impulses[2]}
                        : wide3_add_scaled(wide3_scale(j->directions[0], impulses[0]),
                                           j->directions[1], impulses[1]),
        {wide3_scale(j->locks[0].arms.b, impulses[0]),
         wide3_scale(j->locks[0].arms.a, impulses[0])},
    };
    UNROLLED
    for (uint32_t i = 1; i < lock_count(type); i++)
        sum.arms = (arms){wide3_add_scaled(sum.arms.b, j->locks[i].arms.b, impulses[i]),
                          wide3_add_scaled(sum.arms.a, j->locks[i].arms.a, impulses[i])};
    return sum;
}

// All the joint's impulses in one, and their torque about the anchor.
INLINE wrench total_wrench(const joint_bundle *j, physd_joint_type type, wide3 *torque) {
    lanes impulses[JOINT_LOCKS] = {0};
    UNROLLED
    for (uint32_t i = 0; i < lock_count(type); i++) {
        impulses[i] = j->locks[i].impulse;
        if (i >= first_turning(type))
            *torque = wide3_add_scaled(*torque, j->directions[i], impulses[i]);
    }
    wrench sum = locks_wrench(j, type, impulses);
    FOR_EACH_BIT (i, j->axes_used) {
        sum = add_wrench(sum, &j->axes[i].wrench, axis_impulse(&j->axes[i]));
        *torque = wide3_add_scaled(*torque, j->axes[i].torque, axis_impulse(&j->axes[i]));
    }
    return sum;
}

// How the locks answer one another, in the places that their factors will take.
INLINE void couple_locks(joint_bundle *j, physd_joint_type type) {
    const wide3 mobility = wide3_add(j->inverse_masses[0], j->inverse_masses[1]);
    UNROLLED
    for (uint32_t row = 0; row < lock_count(type); row++) {
        lock_lanes *own = &j->locks[row];
        UNROLLED
        for (uint32_t column = 0; column < row; column++)
            j->coupling[BELOW_DIAGONAL(row, column)] =
                spin_coupling(&own->arms, &j->locks[column].arms, true);
        own->slack = row >= first_turning(type) ? LANES_ZERO
                     : is_pinned(type)
                         ? along_lock(j, type, row, mobility)
                         : along_lock(j, type, row, wide3_mul(j->directions[row], mobility));
        own->inverse_pivot = own->slack + spin_coupling(&own->arms, &own->arms, true);
    }
    if (!is_pinned(type))
        j->coupling[0] += along_lock(j, type, 0, wide3_mul(j->directions[1], mobility));
}

// A lock that the others imply, or that no body can move along, gets no impulse.
//
// A lock on sliding is as soft as the bodies' whole masses make it. By its own mobility it would
// be far softer wherever a small body sits on a long arm.
INLINE void factor_locks(physd_joint_type type, joint_bundle *j) {
    UNROLLED
    for (uint32_t row = 0; row < lock_count(type); row++) {
        lock_lanes *own = &j->locks[row];
        const lanes diagonal = own->inverse_pivot;
        lanes pivot = diagonal, unscaled[JOINT_LOCKS];
        UNROLLED
        for (uint32_t column = 0; column < row; column++) {
            lanes *factor = &j->coupling[BELOW_DIAGONAL(row, column)];
            unscaled[column] = *factor;
            UNROLLED
            for (uint32_t k = 0; k < column; k++)
                unscaled[column] = lanes_fma(-unscaled[k], j->coupling[BELOW_DIAGONAL(column, k)],
                                             unscaled[column]);
            *factor = unscaled[column] * j->locks[column].inverse_pivot;
            pivot = lanes_fma(-unscaled[column], *factor, pivot);
        }
        own->slack = (1 - j->keep) * lanes_min(own->slack, pivot);
        own->inverse_pivot =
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
