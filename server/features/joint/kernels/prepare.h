// Brings eight joints into a bundle, and their results back out.
#pragma once

#include "server/features/joint/kernels/aim.h"

INLINE void unpack(lanes *to, wide4 from) {
    memcpy(to, &from, sizeof from);
}

INLINE wide4 packed(const lanes *from) {
    return (wide4){{from[0], from[1], from[2]}, from[3]};
}

INLINE size_t axis_offset(uint32_t index) {
    return offsetof(joint_controls, axes) + index * sizeof(joint_axis);
}

INLINE void load_ends(const solver *s, joint_bundle *j) {
    places bodies[2];

    for (uint32_t side = 0; side < 2; side++) {
        for (uint32_t lane = 0; lane < LANES; lane++)
            bodies[side].at[lane] = (char *)&s->sim->bodies[s->slots[j->head.rows[side][lane]]];
        const size_t end = offsetof(joint, ends) + side * sizeof(struct joint_end);
        const wide4 rotation = gather(&bodies[side], offsetof(body, rotation));
        const wide3 position = gather(&j->head.items, end + offsetof(struct joint_end, position)).v;
        j->frames[side] =
            wide4_mul(rotation, gather(&j->head.items, end + offsetof(struct joint_end, rotation)));
        j->anchors[side] = wide4_rotate(
            rotation, wide3_sub(position, gather(&bodies[side], offsetof(body, local_center)).v));
        j->inverse_masses[side] = gather_response(s->responses, j->head.rows[side]).inverse_mass;
    }
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const vec3 offset = point_sub(((const body *)bodies[1].at[lane])->center,
                                      ((const body *)bodies[0].at[lane])->center);
        j->offset.x[lane] = offset.x;
        j->offset.y[lane] = offset.y;
        j->offset.z[lane] = offset.z;
    }
}

INLINE places controls_of(const solver *s, const joint_bundle *j) {
    places controls;
    for (uint32_t lane = 0; lane < LANES; lane++)
        controls.at[lane] =
            (char *)&joints_of(s->sim)
                ->controls[(const joint *)j->head.items.at[lane] - joints_of(s->sim)->all];
    return controls;
}

INLINE void load_axes(const solver *s, joint_bundle *j) {
    j->axes_used = 0;
    memset(j->features, 0, sizeof j->features);
    for (uint32_t lane = 0; lane < LANES; lane++)
        j->axes_used |= ((const joint *)j->head.items.at[lane])->axes_used;
    FOR_EACH_BIT (i, j->axes_used) {
        const places at = controls_of(s, j);
        for (uint32_t lane = 0; lane < LANES; lane++)
            j->features[i] |= ((const joint_controls *)at.at[lane])->features[i];
        j->axes[i].bounds = gather(&at, axis_offset(i) + offsetof(joint_axis, lower));
        j->axes[i].spring = gather(&at, axis_offset(i) + offsetof(joint_axis, stiffness));
        unpack(j->axes[i].impulses, gather(&at, axis_offset(i) + offsetof(joint_axis, impulses)));
    }
}

INLINE void prefetch_items(const solver *s, const joint_bundle *j) {
    for (uint32_t lane = 0; j + 1 < joints(s) + s->constraints[FEATURE_JOINT].count && lane < LANES;
         lane++)
        prefetch(j[1].head.items.at[lane], sizeof(joint));
}

INLINE void load_bundle(const solver *s, joint_bundle *j) {
    j->lock_count = lock_count(j->head.variant);
    j->axes = (axis_lanes *)s->constraints[FEATURE_JOINT].extras + (j - joints(s)) * JOINT_AXES;
    prefetch_items(s, j);
    load_ends(s, j);
    load_axes(s, j);
    j->keep = 1 - s->joint_softness.give / j->head.firmness;
    j->force = j->torque = WIDE3_ZERO;
    lanes impulses[JOINT_LOCKS];
    unpack(impulses, gather(&j->head.items, offsetof(joint, impulses[0])));
    unpack(impulses + 2, gather(&j->head.items, offsetof(joint, impulses[2])));
    for (uint32_t i = 0; i < j->lock_count; i++)
        j->locks[i].impulse = impulses[i];
}

INLINE void warm_start(physd_joint_type type, const solver *s, const joint_bundle *j) {
    ends warm = gather_ends(s->moves, &j->head, true);
    const wrench sum = total_wrench(j, type, &(wide3){0});
    apply(j, &warm, &sum);
    scatter_ends(s->moves, &j->head, &warm, true);
}

INLINE void prepare_batch(const solver *s, joint_bundle *batch, uint32_t count) {
    stance stances[BATCH];
    for (uint32_t n = 0; n < count; n++)
        load_bundle(s, &batch[n]);
    for (uint32_t n = 0; n < count; n++)
        WITH_TYPE(&batch[n], aim_locks, s, &batch[n], false, &stances[n]);
    finish_aiming(batch, count, stances);
    for (uint32_t n = 0; n < count; n++)
        WITH_TYPE(&batch[n], warm_start, s, &batch[n]);
}

INLINE lanes coordinate_of(const solver *s, const joint_bundle *j) {
    const lanes middle = j->features[AXIS_MAIN] ? j->axes[AXIS_MAIN].spring.w : LANES_ZERO;
    if (j->head.variant == PHYSD_JOINT_BALL || j->head.variant == PHYSD_JOINT_HINGE) {
        const stance now = stance_of(s, j, true, true); // of which only the rotations are left
        return twist_angle(&now, middle);
    }
    const stance now = stance_of(s, j, true, true);
    return find_axis(j, &now, AXIS_MAIN, middle).position;
}

INLINE void store_bundle(solver *s, joint_bundle *j) {
    prefetch(j[1].frames, sizeof j->frames + sizeof j->torque);
    prefetch(&j[2].head, sizeof j->head);
    const places *items = &j->head.items;
    lanes impulses[JOINT_LOCKS] = {0};
    for (uint32_t i = 0; i < j->lock_count; i++)
        impulses[i] = j->locks[i].impulse;
    scatter_sane(items, offsetof(joint, impulses[0]), packed(impulses));
    scatter_sane(items, offsetof(joint, impulses[2]), packed(impulses + 2));
    FOR_EACH_BIT (i, j->axes_used) {
        const places at = controls_of(s, j);
        scatter_sane(&at, axis_offset(i) + offsetof(joint_axis, impulses),
                     packed(j->axes[i].impulses));
    }

    const lanes coordinate = coordinate_of(s, j), rate = lanes_splat(1 / s->sim->dt);
    scatter_sane(items, offsetof(joint, force), (wide4){wide3_scale(j->force, rate), coordinate});
    scatter_sane(items, offsetof(joint, torque),
                 (wide4){wide3_scale(j->torque, rate), j->head.firmness});
}
