// Turns a bundle of joints to where its bodies are, once a substep.
#pragma once

#include "server/features/joint/kernels/locks.h"

// Without `turning`, only the anchors and the gap are worked out.
INLINE stance stance_of(const solver *s, const joint_bundle *j, bool moved, bool turning) {
    stance now;
    wide3 reaches[2];
    UNROLLED
    for (uint32_t side = 0; side < 2; side++) {
        const places at = ROWS(s->shifts, j->head.rows[side]);
        const wide4 turn =
            moved ? gather(&at, offsetof(shift_row, rotation)) : (wide4){WIDE3_ZERO, LANES_ONE};
        const wide3 shift = moved ? gather(&at, offsetof(shift_row, translation)).v : WIDE3_ZERO;
        now.spin_to_world[side] = gather_response(s->responses, j->head.rows[side]).spin_to_world;
        now.anchors[side] = wide4_rotate(turn, j->anchors[side]);
        reaches[side] = wide3_add(shift, now.anchors[side]);
        if (turning)
            now.rotations[side] = wide4_mul(turn, j->frames[side]);
    }
    now.gap = wide3_add(wide3_sub(j->offset, reaches[0]), reaches[1]);
    if (turning) {
        now.axes = wide3x3_from_quat(now.rotations[0]);
        now.axis_b = wide3x3_from_quat(now.rotations[1]).x;
    }
    return now;
}

// Leaves the stance in `kept` if the axes need it.
INLINE void aim_locks(physd_joint_type type, const solver *s, joint_bundle *j, bool moved,
                      stance *kept) {
    const stance now = stance_of(s, j, moved, type != PHYSD_JOINT_BALL || j->axes_used);
    const lanes fastest = lanes_splat(JOINT_PULL_SPEED);
    measure locks[JOINT_LOCKS];
    find_locks(&now, type, locks);
    UNROLLED
    for (uint32_t i = 0; i < lock_count(type); i++) {
        j->locks[i].arms = locks[i].wrench.arms;
        j->locks[i].bias =
            lanes_clamp(locks[i].position * s->joint_softness.bias_rate, -fastest, fastest);
        if (i >= first_turning(type))
            j->directions[i] = locks[i].torque;
        else if (!is_pinned(type))
            j->directions[i] = locks[i].wrench.linear;
    }
    couple_locks(j, type);
    if (j->axes_used)
        *kept = now;
}

INLINE void aim_axis(joint_bundle *j, const stance *now, uint32_t index) {
    axis_lanes *axis = &j->axes[index];
    const measure m = find_axis(j, now, index, axis->spring.w);
    axis->wrench = m.wrench;
    axis->torque = m.torque;
    axis->position = m.position;
}

INLINE void find_reactions(physd_joint_type type, const joint_bundle *j, axis_lanes *axis) {
    lanes reactions[JOINT_LOCKS];
    const wide3 drift = drift_from(j, &axis->wrench);
    UNROLLED
    for (uint32_t i = 0; i < lock_count(type); i++)
        reactions[i] = -lock_speed(j, type, i, drift,
                                   spin_coupling(&axis->wrench.arms, &j->locks[i].arms, true));
    speeds_to_impulses(j, reactions, lock_count(type));
    UNROLLED
    for (uint32_t i = 0; i < lock_count(type); i++)
        axis->reactions[i] = reactions[i];
}

INLINE void free_axis(physd_joint_type type, const joint_bundle *j, axis_lanes *axis) {
    const wrench free =
        add_wrench(locks_wrench(j, type, axis->reactions), &axis->wrench, LANES_ONE);
    axis->free_wrench = free;
    axis->mobility = coupling(j, &free, &free);
    axis->mass = lanes_inverse_above(
        axis->mobility,
        lanes_max(coupling(j, &axis->wrench, &axis->wrench) * JOINT_PIVOT_MIN, LEAST_MOBILITY));
}

INLINE uint32_t axes_used_in(const joint_bundle *batch, uint32_t count) {
    uint32_t used = 0;
    for (uint32_t n = 0; n < count; n++)
        used |= batch[n].axes_used;
    return used;
}

// What follows aim_locks.
static void finish_aiming(joint_bundle *batch, uint32_t count, const stance *stances) {
    for (uint32_t n = 0; n < count; n++)
        WITH_TYPE(&batch[n], factor_locks, &batch[n]);
    FOR_EACH_BIT (i, axes_used_in(batch, count)) {
        for (uint32_t n = 0; n < count; n++)
            if (batch[n].features[i])
                aim_axis(&batch[n], &stances[n], i);
        for (uint32_t n = 0; n < count; n++)
            if (batch[n].features[i])
                WITH_TYPE(&batch[n], find_reactions, &batch[n], &batch[n].axes[i]);
        for (uint32_t n = 0; n < count; n++)
            if (batch[n].features[i])
                WITH_TYPE(&batch[n], free_axis, &batch[n], &batch[n].axes[i]);
    }
}

INLINE void book_impulses(physd_joint_type type, joint_bundle *j) {
    j->overdue = total_wrench(j, type, &j->torque);
    j->force = wide3_add(j->force, j->overdue.linear);
}

INLINE void find_overdue(physd_joint_type type, joint_bundle *j) {
    j->overdue = add_wrench(total_wrench(j, type, &(wide3){0}), &j->overdue, lanes_splat(-1));
}

// Books the impulses that moved the bodies, and turns the joints to where that has left them.
static void follow_move(const solver *s, joint_bundle *batch, uint32_t count) {
    stance stances[BATCH];
    for (uint32_t n = 0; n < count; n++)
        WITH_TYPE(&batch[n], book_impulses, &batch[n]);
    for (uint32_t n = 0; n < count; n++)
        WITH_TYPE(&batch[n], aim_locks, s, &batch[n], true, &stances[n]);
    finish_aiming(batch, count, stances);
    for (uint32_t n = 0; n < count; n++)
        WITH_TYPE(&batch[n], find_overdue, &batch[n]);
}
