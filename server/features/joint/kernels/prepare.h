// Brings eight joints into a bundle, and their results back out.
#pragma once

#include "server/features/character/character.h"
#include "server/features/joint/kernels/geometry.h"
#include "server/features/joint/kernels/linearise.h"

INLINE places controls_of(const solver *s, const joint_bundle *j) {
    const joint_table *table = joints_of(s->sim);
    places controls;
    for (uint32_t lane = 0; lane < LANES; lane++)
        controls.at[lane] = (char *)&table->controls[(const joint *)j->items.at[lane] - table->all];
    return controls;
}

INLINE size_t axis_offset(const joint_bundle *j, uint32_t index) {
    return offsetof(joint_controls, axes) + j->axis_of[index] * sizeof(joint_axis);
}

// The impulses of a joint's locks, by axis. The two groups of four overlap.
typedef union lock_impulses {
    lanes at[LOCKABLE_AXES];
    wide4 first;
    struct {
        lanes before[2];
        wide4 last;
    };
} lock_impulses;

// ---- In -----------------------------------------------------------------------------------------

INLINE void load_bodies(const solver *s, joint_bundle *j) {
    for (uint32_t side = 0; side < 2; side++) {
        const response r = gather_response(s->responses, j->rows[side]);
        const wide3x3 *m = &r.spin_to_world;
        j->inverse_masses[side] = r.inverse_mass;
        j->spin_to_world[side] = *m;
        j->mobilities[side] = lanes_max(wide3_dot(m->x, m->x),
                                        lanes_max(wide3_dot(m->y, m->y), wide3_dot(m->z, m->z)));
        j->mobilities[side] =
            lanes_where(lanes_less(LEAST_MOBILITY, j->mobilities[side]), j->mobilities[side]);
    }
    j->given = (spatial){0};
    j->inertia = (wide3x3){unit_axis(0), unit_axis(1), unit_axis(2)};
    j->damped = false;
    j->damping_impulse = WIDE3_ZERO;
    const wide3 inverse = j->inverse_masses[CHILD];
    j->mass = (wide3){lanes_inverse_above(inverse.x, LANES_ZERO),
                      lanes_inverse_above(inverse.y, LANES_ZERO),
                      lanes_inverse_above(inverse.z, LANES_ZERO)};
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const uint32_t row = j->rows[CHILD][lane];
        j->tumbles[lane] = s->bodies[row / LANES].gyroscopic[row % LANES];
    }
    const places wholes = ROWS(j->forest->structures, j->structures);
    const wide4 scales = gather(&wholes, offsetof(structure, linear_pivot));
    j->linear_pivot = scales.v.x;
    j->angular_pivot = scales.v.y;
    j->calm_speed = scales.v.z;
    j->inverse_size = scales.w;
    j->correction_rate =
        j->role == ROLE_LOOP ? per_lane(j, offsetof(structure, loop_correction)) : LANES_ONE;
}

// A character has already jumped to where it will be. To a joint it walks there during the tick.
// Returns what that changes of the offset from a to b.
static vec3 retrace_stride(const solver *s, const joint_bundle *j, uint32_t lane) {
    const uint32_t side = j->rows[CHILD][lane] < s->member_count ? PARENT : CHILD,
                   row = j->rows[side][lane];
    const vec3 stride = character_stride(s->sim, s->slots[row]);
    for (uint32_t i = 0; i < 3 && lane < j->lane_count; i++)
        s->velocities[row].linear[i] += vec3_at(stride, i) / s->sim->dt;
    return vec3_scale(stride, side == CHILD ? -j->sign[lane] : j->sign[lane]);
}

INLINE void load_frames(const solver *s, joint_bundle *j, const places *joints) {
    places bodies[2];
    for (uint32_t end = 0; end < 2; end++) {
        uint32_t rows[LANES];
        end_rows(j, end, rows);
        for (uint32_t lane = 0; lane < LANES; lane++)
            bodies[end].at[lane] = (char *)&s->sim->bodies[s->slots[rows[lane]]];
        const size_t at = offsetof(joint, ends) + end * sizeof(struct joint_end);
        const wide4 rotation = gather(&bodies[end], offsetof(body, rotation));
        const wide3 position = gather(joints, at + offsetof(struct joint_end, position)).v;
        j->frames[end] =
            wide4_mul(rotation, gather(joints, at + offsetof(struct joint_end, rotation)));
        j->anchors[end] = wide4_rotate(
            rotation, wide3_sub(position, gather(&bodies[end], offsetof(body, local_center)).v));
    }
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const body *a = (const body *)bodies[0].at[lane], *b = (const body *)bodies[1].at[lane];
        vec3 offset = point_sub(b->center, a->center);
        if ((a->flags | b->flags) & BODY_CHARACTER)
            offset = vec3_add(offset, retrace_stride(s, j, lane));
        j->offset.x[lane] = offset.x;
        j->offset.y[lane] = offset.y;
        j->offset.z[lane] = offset.z;
    }
}

static void load_gear(const solver *s, joint_bundle *j) {
    const joint_table *table = joints_of(s->sim);
    const places controls = controls_of(s, j);
    gear_lanes *g = &j->gear;
    places geared;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const joint_controls *c = (const joint_controls *)controls.at[lane];
        const joint *gear = (const joint *)j->items.at[lane];
        joint *own = &table->all[c->geared[j->sides >> lane & 1]];
        const joint_axis_id axis = joint_main_axis(own);
        const uint32_t about = axis == AXIS_TWIST ? 0 : axis % 3;
        geared.at[lane] = (char *)own;
        g->axis.x[lane] = about == 0;
        g->axis.y[lane] = about == 1;
        g->axis.z[lane] = about == 2;
        g->turns[lane] = -(axis > AXIS_Z);
        g->is_distance[lane] = -(own->type == PHYSD_JOINT_DISTANCE);
        g->factor[lane] = j->sides >> lane & 1 ? 1 : -c->settings.ratio;
        g->error[lane] = gear->coordinate;
        j->row[0].impulse[lane] = gear->impulses[0] / (float)s->subdivision;
    }
    g->coordinate = LANES_ZERO;
    j->angular_pivot = whole_row(j, g->factor * g->factor *
                                        lanes_select(g->turns, j->angular_pivot, j->linear_pivot));
    j->row_count = j->lock_count = 1;
    j->axis_of[0] = AXIS_ANGULAR_X;
    load_frames(s, j, &geared);
}

// A lane that does not use a row leaves it free, which changes nothing.
INLINE void load_rows(const solver *s, joint_bundle *j) {
    lock_impulses locks;
    locks.first = gather(&j->items, offsetof(joint, impulses[0]));
    locks.last = gather(&j->items, offsetof(joint, impulses[2]));
    FOR_EACH_BIT (axis, j->locks) {
        j->row[j->row_count].impulse = locks.at[axis] / (float)s->subdivision;
        j->axis_of[j->row_count++] = (uint8_t)axis;
    }
    j->lock_count = j->row_count;
    if (!j->axes_used)
        return;
    const places at = controls_of(s, j);
    FOR_EACH_BIT (axis, j->axes_used) {
        const uint32_t i = j->row_count++;
        j->axis_of[i] = (uint8_t)axis;
        j->axes[i].bounds = gather(&at, axis_offset(j, i) + offsetof(joint_axis, lower));
        j->axes[i].spring = gather(&at, axis_offset(j, i) + offsetof(joint_axis, stiffness));
        const wide4 last = gather(&at, axis_offset(j, i) + offsetof(joint_axis, impulse));
        j->row[i].impulse = last.v.x / (float)s->subdivision;
        j->row[i].position = last.v.y;
    }
    if (j->type == PHYSD_JOINT_BALL && j->axes_used & ANGULAR_AXES)
        j->target_rotation = gather(&at, offsetof(joint_controls, target_rotation));
}

// The joints themselves are still in the cache, from their planning.
INLINE void prefetch_axes(const solver *s, const joint_bundle *j) {
    const places controls = controls_of(s, j);
    FOR_EACH_BIT (axis, j->axes_used)
        for (uint32_t lane = 0; lane < LANES; lane++) {
            const joint_axis *used = &((const joint_controls *)controls.at[lane])->axes[axis];
            prefetch(&used->lower, 1);
            prefetch(&used->impulse, 1);
        }
}

static void load_bundle(const solver *s, const forest *f, joint_bundle *j) {
    if (j + 1 < f->end && j[1].role != ROLE_ROOT)
        prefetch_axes(s, j + 1);
    j->row_count = j->lock_count = 0;
    j->force = j->torque = WIDE3_ZERO;
    load_bodies(s, j);
    if (j->type == PHYSD_JOINT_GEAR) {
        load_gear(s, j);
    } else if (j->role != ROLE_ROOT) {
        load_frames(s, j, &j->items);
        load_rows(s, j);
    }
    j->solved_count = j->row_count;
    for (uint32_t i = 0; i < j->row_count; i++)
        j->row[i].total = LANES_ZERO;
    j->first_motion = motion_of(s, j);
    if (j->role == ROLE_ROOT)
        return;
    const wide3 w[] = {wide3x3_apply(&j->spin_to_world[CHILD], j->first_motion.spins[CHILD]),
                       wide3x3_apply(&j->spin_to_world[PARENT], j->first_motion.spins[PARENT])};
    const lanes_mask slow =
        lanes_less(lanes_max(wide3_dot(w[0], w[0]), wide3_dot(w[1], w[1])) * (s->h * s->h),
                   lanes_splat(STEADY_TURN * STEADY_TURN));
    j->held_impulse = gather(&j->items, offsetof(joint, torque)).w / (float)s->subdivision;
    j->steady_impulse = lanes_where(slow, STEADY_SLACK * j->held_impulse);
    j->least_impulse = lanes_splat(FLT_MAX);
}

// ---- Out ----------------------------------------------------------------------------------------

INLINE void end_substep(joint_bundle *j) {
    j->least_impulse = lanes_min(j->least_impulse, j->held_impulse);
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++)
        r->total += r->impulse;
}

// Adds the rows' totals to the load, before they are aimed elsewhere.
INLINE void book_totals(joint_bundle *j, lanes_mask which) {
    wide3 force = j->force, torque = j->torque;
    for (uint32_t i = 0; i < j->row_count; i++) {
        constraint_row *r = &j->row[i];
        if (row_turns(j, i))
            torque = wide3_add_scaled(torque, r->torque, lanes_where(which, r->total));
        else
            force = wide3_add_scaled(force, r->linear, lanes_where(which, r->total));
        r->total = lanes_where(~which, r->total);
    }
    j->force = force;
    j->torque = torque;
}

INLINE lanes coordinate_of(const solver *s, joint_bundle *j) {
    const stance now = stance_of(s, j, true);
    const uint32_t axis = joint_main_axis((const joint *)j->items.at[0]);
    if (axis <= AXIS_Z)
        return measure_linear(j, &now, axis).position;
    lanes near = LANES_ZERO;
    for (uint32_t i = j->lock_count; i < j->row_count; i++)
        if (j->axis_of[i] == axis)
            near = expected_angle(&j->axes[i], j->row[i].position);
    return twist_angle(&now, unit_axis(axis == AXIS_TWIST ? 0 : axis - AXIS_ANGULAR_X), near);
}

// Its load is that along the coordinate of its joint b, in the last substep.
static void store_gear(const solver *s, joint_bundle *j) {
    aim_rows(s, j, true);
    const constraint_row *r = j->row;
    const lanes impulse = sane(r->impulse), error = sane(j->gear.error);
    FOR_EACH_BIT (lane, j->sides) {
        joint *gear = (joint *)j->items.at[lane];
        gear->impulses[0] = impulse[lane] * (float)s->subdivision;
        gear->coordinate = error[lane];
        gear->force = vec3_scale(wide3_lane(&r->linear, lane), impulse[lane] * s->inverse_h);
        gear->torque = vec3_scale(wide3_lane(&r->torque, lane), impulse[lane] * s->inverse_h);
    }
}

static void store_bundle(const solver *s, joint_bundle *j) {
    lock_impulses locks = {0};
    for (uint32_t i = 0; i < j->lock_count; i++)
        locks.at[j->axis_of[i]] = j->row[i].impulse * (float)s->subdivision;
    scatter_sane(&j->items, offsetof(joint, impulses[0]), locks.first);
    scatter_sane(&j->items, offsetof(joint, impulses[2]), locks.last);
    for (uint32_t i = j->lock_count; i < j->row_count; i++) {
        const places at = controls_of(s, j);
        const lanes impulse = sane(j->row[i].impulse * (float)s->subdivision),
                    position = sane(j->row[i].position);
        for (uint32_t lane = 0; lane < j->lane_count; lane++) {
            if (!(((const joint *)j->items.at[lane])->axes_used >> j->axis_of[i] & 1))
                continue;
            joint_axis *axis = (joint_axis *)(at.at[lane] + axis_offset(j, i));
            axis->impulse = impulse[lane];
            axis->position = position[lane];
        }
    }
    end_substep(j);
    book_totals(j, ~(lanes_mask){0});
    const lanes rate = j->sign / s->sim->dt;
    scatter_sane(&j->items, offsetof(joint, force),
                 (wide4){wide3_scale(j->force, rate), coordinate_of(s, j)});
    scatter_sane(&j->items, offsetof(joint, torque),
                 (wide4){wide3_scale(j->torque, rate), j->least_impulse * (float)s->subdivision});
}
