// Turns a bundle of joints to where its bodies are, once a substep.
#pragma once

#include "server/dynamics/kernels/joint_locks.h"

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

INLINE void free_axis(const joint_bundle *j, physd_joint_type type, axis_lanes *axis) {
    UNROLLED
    for (uint32_t i = 0; i < lock_counts[type]; i++)
        axis->reactions[i] = -lock_coupling(j, type, i, &axis->wrench);
    speeds_to_impulses(j, axis->reactions, lock_counts[type]);
    const wrench free =
        add_wrench(locks_wrench(j, type, axis->reactions), &axis->wrench, LANES_ONE);
    axis->free_wrench = free;
    axis->mobility = coupling(j, &free, &free);
    axis->mass = lanes_inverse_above(
        axis->mobility,
        lanes_max(coupling(j, &axis->wrench, &axis->wrench) * JOINT_PIVOT_MIN, LEAST_MOBILITY));
}

INLINE void aim_axes_as(joint_bundle *j, physd_joint_type type, const stance *now) {
    FOR_EACH_BIT (i, j->axes_used) {
        axis_lanes *axis = &j->axes[i];
        const measure m = find_axis(j, now, i, axis->spring.w);
        axis->wrench = m.wrench;
        axis->torque = m.torque;
        axis->position = m.position;
        free_axis(j, type, axis);
    }
}

static void aim_axes(joint_bundle *j, const stance *now) {
    BY_TYPE(j, aim_axes_as(j, type, now));
}

INLINE void take_aim(const solver *s, joint_bundle *j, physd_joint_type type, bool moved) {
    const stance now = stance_of(s, j, moved, type != PHYSD_JOINT_BALL || j->axes_used);
    const lanes fastest = lanes_splat(JOINT_PULL_SPEED);
    measure locks[JOINT_LOCKS];
    find_locks(&now, type, locks);
    UNROLLED
    for (uint32_t i = 0; i < lock_counts[type]; i++) {
        j->locks[i].arms = locks[i].wrench.arms;
        j->locks[i].bias =
            lanes_clamp(locks[i].position * s->joint_softness.bias_rate, -fastest, fastest);
        if (type != PHYSD_JOINT_BALL) {
            j->directions[i] = locks[i].wrench.linear;
            j->torques[i] = locks[i].torque;
        }
    }
    factor_locks(j, type);
    if (j->axes_used) {
        const stance copy = now; // so that `now` itself can stay in registers
        aim_axes(j, &copy);
    }
}

// Books the impulses that moved the bodies, and turns the joint to where that has left them.
INLINE void follow_move(const solver *s, joint_bundle *j, physd_joint_type type) {
    const wrench before = total_wrench(j, type, &j->torque);
    j->force = wide3_add(j->force, before.linear);
    take_aim(s, j, type, true);
    j->overdue = add_wrench(total_wrench(j, type, &(wide3){0}), &before, lanes_splat(-1));
}
