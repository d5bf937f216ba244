// Solving joints, eight of a type at a time.
//
// A joint's locks are solved together and exactly, by a Cholesky factorisation. Its limits, motors
// and springs then act along what the locks leave free.
#include "server/features/joint/kernels/prepare.h"

// An axis while its spring, its motor and its limits take their turns. The bodies get their sum.
typedef struct axis_turn {
    axis_lanes *axis;
    lanes speed, added;
} axis_turn;

INLINE void set_impulse(axis_turn *t, uint32_t which, lanes impulse) {
    lanes *held = &t->axis->impulses[which];
    const lanes change = impulse - *held;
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
// `stopping` is the impulse that would bring the axis to rest.
INLINE lanes limit_impulse(const solver *s, const joint_bundle *j, const axis_lanes *axis,
                           lanes room, lanes stopping, bool relax) {
    if (relax)
        return lanes_max(stopping - axis->mass * s->inverse_h * lanes_max(room, LANES_ZERO),
                         LANES_ZERO);
    const lanes_mask clear = lanes_positive(room);
    const lanes push =
        lanes_max(room * s->joint_softness.bias_rate, lanes_splat(-JOINT_PULL_SPEED));
    const lanes bias = lanes_select(clear, room * s->inverse_h, push);
    return lanes_max(lanes_select(clear, LANES_ONE, j->keep) * (stopping - axis->mass * bias),
                     LANES_ZERO);
}

// At most one of the two pushes, so neither need wait for the other.
INLINE void solve_limits(const solver *s, const joint_bundle *j, axis_turn *t, bool relax) {
    axis_lanes *axis = t->axis;
    const lanes held = axis->impulses[LOWER] - axis->impulses[UPPER];
    const lanes stopping = lanes_fma(-axis->mass, t->speed, held);
    axis->impulses[LOWER] =
        limit_impulse(s, j, axis, axis->position - axis->bounds.v.x, stopping, relax);
    axis->impulses[UPPER] =
        limit_impulse(s, j, axis, axis->bounds.v.y - axis->position, -stopping, relax);
    t->added += axis->impulses[LOWER] - axis->impulses[UPPER] - held;
}

// The locks on turning yield by their own mobility about the anchor, whatever the joint's firmness.
// Any stiffer, and a chain of slender links twists itself apart.
INLINE void yield_turning(const solver *s, const joint_bundle *j, const lanes *x, lanes *yielded,
                          physd_joint_type type) {
    const uint32_t count = lock_count(type);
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

// A bundle in the course of a round.
typedef struct bundle_state {
    ends v;
    lanes x[JOINT_LOCKS]; // the speeds along the locks, and then the impulses that they add
} bundle_state;

INLINE void measure_locks(physd_joint_type type, const solver *s, const joint_bundle *j,
                          bundle_state *h, bool relax) {
    ends v = gather_ends(s->velocities, &j->head, true);
    if (!relax && s->substep > 0 && s->first_round)
        apply(j, &v, &j->overdue);
    h->v = v;
    UNROLLED
    for (uint32_t i = 0; i < lock_count(type); i++) {
        const lanes speed = lock_speed(j, type, i, relative_velocity(&v, true),
                                       spin_speed(&j->locks[i].arms, &v, true));
        h->x[i] = relax ? speed : speed + j->locks[i].bias;
    }
}

// For a partition too large for the cache. Bundles are too far apart for the processor to see that
// they are read in turn.
INLINE void prefetch_next(const solver *s, const joint_bundle *j, uint32_t count, bool aiming) {
    if (!s->progress || !s->first_round)
        return;
    const size_t from = aiming ? offsetof(joint_bundle, anchors) : offsetof(joint_bundle, overdue);
    prefetch((const char *)&j[BATCH] + from,
             offsetof(joint_bundle, locks) + count * sizeof(lock_lanes) - from);
    prefetch(j[BATCH].coupling, BELOW_DIAGONAL(count, 0) * sizeof(lanes));
}

INLINE void solve_locks(physd_joint_type type, const solver *s, joint_bundle *j, bundle_state *h,
                        bool relax) {
    const uint32_t count = lock_count(type);
    prefetch_next(s, j, count, relax); // while there is little else to load
    lanes x[JOINT_LOCKS];
    UNROLLED
    for (uint32_t i = 0; i < count; i++)
        x[i] = h->x[i];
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
        j->locks[i].impulse += h->x[i] = x[i] * against;
}

// With no axes to follow, the round ends here.
INLINE void apply_locks(physd_joint_type type, const solver *s, const joint_bundle *j,
                        bundle_state *h) {
    const wrench sum = locks_wrench(j, type, h->x);
    ends v = h->v;
    apply(j, &v, &sum);
    if (j->axes_used)
        h->v = v;
    else
        scatter_ends(s->velocities, &j->head, &v, true);
}

INLINE void solve_axis(const solver *s, joint_bundle *j, uint32_t index, ends *v, bool relax) {
    const uint32_t features = j->features[index];
    axis_turn t = {&j->axes[index], speed_along(&j->axes[index].free_wrench, v), LANES_ZERO};
    if (features & AXIS_SPRING && !relax)
        solve_spring(s, &t);
    if (features & AXIS_MOTOR)
        solve_motor(s, &t);
    if (features & AXIS_LIMITS)
        solve_limits(s, j, &t, relax);
    push_apart(j, v, wide3_scale(t.axis->free_wrench.linear, t.added));
    spin_up(v, &t.axis->free_wrench.arms, t.added, true);
    for (uint32_t k = 0; k < j->lock_count; k++)
        j->locks[k].impulse = lanes_fma(t.axis->reactions[k], t.added, j->locks[k].impulse);
}

// They leave the locks as they are. A ball's limits have the last word.
INLINE void solve_axes(const solver *s, joint_bundle *batch, uint32_t count, bundle_state *states,
                       bool relax) {
    const uint32_t used = axes_used_in(batch, count);
    if (!used)
        return;
    for (uint32_t i = JOINT_AXES; i-- > 0;)
        for (uint32_t n = 0; used >> i & 1 && n < count; n++)
            if (batch[n].features[i])
                solve_axis(s, &batch[n], i, &states[n].v, relax);
    for (uint32_t n = 0; n < count; n++)
        if (batch[n].axes_used)
            scatter_ends(s->velocities, &batch[n].head, &states[n].v, true);
}

INLINE void iterate(const solver *s, joint_bundle *batch, uint32_t count, bool relax) {
    bundle_state states[BATCH];
    if (relax && s->first_round)
        follow_move(s, batch, count);
    for (uint32_t n = 0; n < count; n++)
        WITH_TYPE(&batch[n], measure_locks, s, &batch[n], &states[n], relax);
    for (uint32_t n = 0; n < count; n++)
        WITH_TYPE(&batch[n], solve_locks, s, &batch[n], &states[n], relax);
    for (uint32_t n = 0; n < count; n++)
        WITH_TYPE(&batch[n], apply_locks, s, &batch[n], &states[n]);
    solve_axes(s, batch, count, states, relax);
}

INLINE void solve_batch(const solver *s, joint_bundle *batch, uint32_t count) {
    iterate(s, batch, count, false);
}
INLINE void relax_batch(const solver *s, joint_bundle *batch, uint32_t count) {
    iterate(s, batch, count, true);
}

BATCH_KERNEL(prepare_joints, joints, prepare_batch)
BATCH_KERNEL(solve_joints, joints, solve_batch)
BATCH_KERNEL(relax_joints, joints, relax_batch)
KERNEL(store_joints, joints, store_bundle)

DEFINE_KERNELS(joint_kernels) = {
    {prepare_joints, solve_joints, relax_joints, .store = store_joints}};
