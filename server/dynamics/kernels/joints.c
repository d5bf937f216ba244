// Solving joints, eight of a type at a time.
//
// A joint's locks are solved together and exactly, by a Cholesky factorisation. Its limits, motors
// and springs then act along what the locks leave free.
#include "server/dynamics/kernels/joint_prepare.h"

// An axis while its spring, its motor and its limits take their turns. The bodies get their sum.
typedef struct axis_turn {
    axis_lanes *axis;
    lanes speed, added;
} axis_turn;

INLINE void set_impulse(axis_turn *t, uint32_t which, lanes impulse) {
    lanes *held = &t->axis->impulses[which];
    const lanes change = which == UPPER ? *held - impulse : impulse - *held;
    *held = impulse;
    t->speed = lanes_fma(t->axis->mobility, change, t->speed);
    t->added += change;
}

// Implicit Euler, so that no stiffness is too much.
INLINE void solve_spring(const solver *s, axis_turn *t) {
    const axis_lanes *axis = t->axis;
    const lanes stiffness = axis->spring.v.x * s->h, drag = (axis->spring.v.y + stiffness) * s->h;
    const lanes excess =
        drag * t->speed + stiffness * (axis->position - axis->spring.v.z) + axis->impulses[SPRING];
    set_impulse(t, SPRING, axis->impulses[SPRING] - excess / (drag * axis->mobility + 1));
}

INLINE void solve_motor(const solver *s, axis_turn *t) {
    const axis_lanes *axis = t->axis;
    const lanes most = axis->bounds.w * s->h;
    const lanes wanted = axis->impulses[MOTOR] + axis->mass * (axis->bounds.v.z - t->speed);
    set_impulse(t, MOTOR, lanes_clamp(wanted, -most, most));
}

// As a contact: it may use up the room that is left, and is a spring once there is none.
INLINE void solve_limit(const solver *s, const joint_bundle *j, axis_turn *t, uint32_t which,
                        bool relax) {
    const axis_lanes *axis = t->axis;
    const lanes room =
        which == LOWER ? axis->position - axis->bounds.v.x : axis->bounds.v.y - axis->position;
    const lanes_mask clear = lanes_positive(room);
    const lanes push =
        relax ? LANES_ZERO
              : lanes_max(room * s->joint_softness.bias_rate, lanes_splat(-JOINT_PULL_SPEED));
    const lanes bias = lanes_select(clear, room * s->inverse_h, push);
    const lanes keep = relax ? LANES_ONE : lanes_select(clear, LANES_ONE, j->keep);
    const lanes wanted =
        axis->impulses[which] - axis->mass * ((which == LOWER ? t->speed : -t->speed) + bias);
    set_impulse(t, which, lanes_max(keep * wanted, LANES_ZERO));
}

// The locks on turning yield by their own mobility about the anchor, whatever the joint's firmness.
// Any stiffer, and a chain of slender links twists itself apart.
INLINE void yield_turning(const solver *s, const joint_bundle *j, const lanes *x, lanes *yielded,
                          physd_joint_type type) {
    const uint32_t count = lock_counts[type];
    lanes more[JOINT_LOCKS];
    UNROLLED
    for (uint32_t left = count; left > 0; left--) {
        const uint32_t i = left - 1;
        const bool turns = i >= first_turning(type);
        more[i] = turns ? s->joint_softness.give * (j->locks[i].impulse - x[i]) : LANES_ZERO;
        for (uint32_t row = i + 1; !turns && row < count; row++)
            more[i] -= j->coupling[BELOW_DIAGONAL(row, i)] * more[row];
        yielded[i] += more[i];
    }
}

// The locks come first: the axes leave them as they are.
INLINE void solve_locks(const solver *s, joint_bundle *j, ends *v, physd_joint_type type,
                        bool relax) {
    const uint32_t count = lock_counts[type];
    lanes x[JOINT_LOCKS];
    UNROLLED
    for (uint32_t i = 0; i < count; i++) {
        const lanes slip = along_lock(j, type, i, relative_velocity(v, true));
        x[i] = (relax ? slip : slip + j->locks[i].bias) + spin_speed(&j->locks[i].arms, v, true);
    }
    speeds_to_impulses(j, x, count);
    if (!relax) { // it yields to the impulse that would hold it rigidly
        lanes yielded[JOINT_LOCKS];
        UNROLLED
        for (uint32_t i = 0; i < count; i++)
            yielded[i] = j->locks[i].slack * (j->locks[i].impulse - x[i]);
        speeds_to_impulses(j, yielded, count);
        if (count > 3)
            yield_turning(s, j, x, yielded, type);
        UNROLLED
        for (uint32_t i = 0; i < count; i++)
            x[i] += yielded[i];
    }
    const lanes against = -overshoot(s, &j->head);
    UNROLLED
    for (uint32_t i = 0; i < count; i++)
        j->locks[i].impulse += x[i] *= against;
    const wrench sum = locks_wrench(j, type, x);
    apply(j, v, &sum, LANES_ONE);
}

// By itself, so that the locks need not make room in the registers for it.
__attribute__((noinline)) static void solve_axes(const solver *s, joint_bundle *j, ends *v,
                                                 bool relax) {
    for (uint32_t i = JOINT_AXES; i-- > 0;) { // a ball's limits have the last word
        if (!j->features[i])
            continue;
        axis_turn t = {&j->axes[i], speed_along(&j->axes[i].free_wrench, v), LANES_ZERO};
        if (j->features[i] & AXIS_SPRING && !relax)
            solve_spring(s, &t);
        if (j->features[i] & AXIS_MOTOR)
            solve_motor(s, &t);
        if (j->features[i] & AXIS_LIMITS) {
            solve_limit(s, j, &t, LOWER, relax);
            solve_limit(s, j, &t, UPPER, relax);
        }
        apply(j, v, &t.axis->free_wrench, t.added);
        for (uint32_t k = 0; k < j->lock_count; k++)
            j->locks[k].impulse = lanes_fma(t.axis->reactions[k], t.added, j->locks[k].impulse);
    }
}

// Bundles are too far apart for the processor to see that they are read in turn.
INLINE void prefetch_next(const joint_bundle *j, uint32_t count, bool aiming) {
    const size_t from = aiming ? offsetof(joint_bundle, anchors) : offsetof(joint_bundle, overdue);
    prefetch((const char *)&j[1] + from,
             offsetof(joint_bundle, locks) + count * sizeof(lock_lanes) - from);
    prefetch(j[1].coupling, BELOW_DIAGONAL(count, 0) * sizeof(lanes));
}

INLINE void iterate(solver *s, joint_bundle *j, physd_joint_type type, bool relax) {
    if (s->first_round)
        prefetch_next(j, lock_counts[type], relax);
    if (relax && s->first_round)
        follow_move(s, j, type);
    ends v = gather_ends(s->velocities, &j->head, true);
    if (!relax && s->substep > 0 && s->first_round)
        apply(j, &v, &j->overdue, LANES_ONE);
    solve_locks(s, j, &v, type, relax);
    if (j->axes_used) {
        ends copy = v; // so that `v` itself can stay in registers
        solve_axes(s, j, &copy, relax);
        v = copy;
    }
    scatter_ends(s->velocities, &j->head, &v, true);
}

INLINE void prepare_bundle(solver *s, joint_bundle *j) {
    BY_TYPE(j, prepare(s, j, type));
}
INLINE void solve_bundle(solver *s, joint_bundle *j) {
    BY_TYPE(j, iterate(s, j, type, false));
}
INLINE void relax_bundle(solver *s, joint_bundle *j) {
    BY_TYPE(j, iterate(s, j, type, true));
}

KERNEL(prepare_joints, joints, prepare_bundle)
KERNEL(solve_joints, joints, solve_bundle)
KERNEL(relax_joints, joints, relax_bundle)
KERNEL(store_joints, joints, store_bundle)

const joint_kernels FOR_THIS_ISA(joint_kernels) = {prepare_joints, solve_joints, relax_joints,
                                                   store_joints};
