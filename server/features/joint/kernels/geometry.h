// Aims a bundle's rows at where its bodies are. This is all that tells the types of joint apart.
#pragma once

#include "server/features/joint/kernels/spatial.h"

// The two frames as they stand now, in world axes.
typedef struct stance {
    wide3 gap;      // from a's anchor to b's
    wide3x3 axes;   // of a's frame
    wide3 axis_b;   // X of b's
    wide4 relative; // b's frame in a's, the short way round
} stance;

INLINE lanes_mask is_flipped(const joint_bundle *j) {
    return lanes_less(j->sign, LANES_ZERO);
}

// 0 is a, and 1 is b.
INLINE void end_rows(const joint_bundle *j, uint32_t end, uint32_t rows[LANES]) {
    lanes_mask child, parent;
    memcpy(&child, j->rows[CHILD], sizeof child);
    memcpy(&parent, j->rows[PARENT], sizeof parent);
    const lanes_mask is_child = end ? ~is_flipped(j) : is_flipped(j),
                     chosen = (is_child & child) | (~is_child & parent);
    memcpy(rows, &chosen, sizeof chosen);
}

INLINE wide4 short_way(wide4 q) {
    const lanes sign = lanes_negate_where(lanes_less(q.w, LANES_ZERO), LANES_ONE);
    return (wide4){wide3_scale(q.v, sign), q.w * sign};
}

// Also sets the levers. The bodies meet at b's anchor, so that a gap makes no torque out of
// nothing.
INLINE stance stance_of(const solver *s, joint_bundle *j, bool moved) {
    stance now;
    wide3 levers[2], reaches[2];
    wide4 rotations[2];
    UNROLLED
    for (uint32_t end = 0; end < 2; end++) {
        reaches[end] = levers[end] = j->anchors[end];
        rotations[end] = j->frames[end];
        if (!moved)
            continue;
        uint32_t rows[LANES];
        end_rows(j, end, rows);
        const places at = ROWS(s->shifts, rows);
        const wide4 turn = gather(&at, offsetof(shift_row, rotation));
        levers[end] = wide4_rotate(turn, j->anchors[end]);
        reaches[end] = wide3_add(gather(&at, offsetof(shift_row, translation)).v, levers[end]);
        rotations[end] = wide4_mul(turn, j->frames[end]);
    }
    now.gap = wide3_add(wide3_sub(j->offset, reaches[0]), reaches[1]);
    now.axes = wide3x3_from_quat(rotations[0]);
    now.axis_b = wide3x3_from_quat(rotations[1]).x;
    now.relative = short_way(wide4_mul(wide4_conjugate(rotations[0]), rotations[1]));
    if (j->type != PHYSD_JOINT_DISTANCE)
        levers[0] = wide3_add(levers[0], now.gap);
    j->levers[CHILD] = wide3_select(is_flipped(j), levers[0], levers[1]);
    j->levers[PARENT] = wide3_select(is_flipped(j), levers[1], levers[0]);
    return now;
}

// ---- Coordinates --------------------------------------------------------------------------------

// A coordinate of b against a, and the direction along or about which it rises at unit rate.
typedef struct measure {
    wide3 direction;
    lanes position;
} measure;

INLINE wide3 unit_axis(uint32_t index) {
    return wide3_splat((vec3){index == 0, index == 1, index == 2});
}

INLINE wide3 direction_or(wide3 v, lanes length, wide3 otherwise) {
    const lanes_mask usable = lanes_less(lanes_splat(1e-6f), length);
    return wide3_select(usable, wide3_scale(v, 1 / lanes_select(usable, length, LANES_ONE)),
                        otherwise);
}

INLINE measure travel_along(const stance *now, wide3 direction) {
    return (measure){direction, wide3_dot(now->gap, direction)};
}

INLINE measure separation(const stance *now) {
    return travel_along(now, direction_or(now->gap, wide3_length(now->gap), now->axes.x));
}

// 2 q.e, for an axis e of a's frame: zero if b has not turned about it. With dq = w q / 2, its
// gradient is q_w e + q x e, which never vanishes near a solution.
INLINE measure turn_error(const stance *now, wide3 e) {
    const wide4 q = now->relative;
    return (measure){wide3x3_apply(&now->axes, wide3_add_scaled(wide3_cross(q.v, e), e, q.w)),
                     2 * wide3_dot(q.v, e)};
}

// 2 atan2(q.e, q_w), within half a turn of `near`: the twist about e, once the swing is taken out.
INLINE lanes twist_angle(const stance *now, wide3 e, lanes near) {
    const lanes angle = 2 * lanes_atan2(wide3_dot(now->relative.v, e), now->relative.w),
                turn = lanes_splat(2 * PI);
    return angle + lanes_where(lanes_less(angle, near - PI), turn) -
           lanes_where(lanes_less(near + PI, angle), turn);
}

// It has no meaning where the swing is half a turn, so its rate is capped.
INLINE measure twist(const stance *now, wide3 e, lanes near) {
    const wide4 q = now->relative;
    const lanes along = wide3_dot(q.v, e);
    const wide3 gradient = wide3_add_scaled(
        wide3_scale(wide3_add_scaled(wide3_cross(q.v, e), e, q.w), q.w), q.v, along);
    const lanes scale = 1 / lanes_max(along * along + q.w * q.w, lanes_splat(0.05f));
    return (measure){wide3x3_apply(&now->axes, wide3_scale(gradient, scale)),
                     twist_angle(now, e, near)};
}

// How far b's X is outside the ellipse with these half angles about Y and Z. With the swing s as a
// rotation vector and r = |s / limits|, that is (r - 1) / |grad r|.
INLINE measure outside_cone(const stance *now, lanes about_y, lanes about_z) {
    const wide3 across = wide3_cross(now->axes.x, now->axis_b);
    const lanes sine = wide3_length(across),
                angle = lanes_atan2(sine, wide3_dot(now->axes.x, now->axis_b));
    const wide3 axis = direction_or(across, sine, now->axes.y);
    const lanes y = wide3_dot(axis, now->axes.y), z = wide3_dot(axis, now->axes.z);
    const lanes normal_y = y / (about_y * about_y), normal_z = z / (about_z * about_z);
    const lanes radial = normal_y * y + normal_z * z, sideways = normal_z * y - normal_y * z;
    const lanes scale = 1 / lanes_sqrt(radial * radial + sideways * sideways);
    const lanes stretch = angle / lanes_max(sine, lanes_splat(0.1f)); // of a step round the cone
    return (measure){wide3_add_scaled(wide3_scale(axis, radial * scale),
                                      wide3_cross(now->axis_b, axis), sideways * scale * stretch),
                     (angle * radial - lanes_sqrt(radial)) * scale};
}

// b's turn from where a ball's spring rests, as a rotation vector in a's frame.
INLINE wide3 turn_from_target(const joint_bundle *j, const stance *now) {
    const wide4 q = short_way(wide4_mul(now->relative, wide4_conjugate(j->target_rotation)));
    const lanes sine = wide3_length(q.v);
    return wide3_scale(direction_or(q.v, sine, WIDE3_ZERO), 2 * lanes_atan2(sine, q.w));
}

// The angle to read a twist near: the spring's target, or the middle of the limits. Limits that
// span most of a turn need the last reading too, to tell one end from the other.
INLINE lanes expected_angle(const axis_lanes *axis, lanes last) {
    const lanes lower = axis->bounds.v.x, upper = axis->bounds.v.y, middle = (lower + upper) / 2;
    const lanes play = lanes_max((upper - lower - PI) / 2, LANES_ZERO);
    return lanes_select(lanes_less(upper, lanes_splat(UNLIMITED)),
                        middle + lanes_clamp(last - middle, -play, play), axis->spring.v.z);
}

// ---- Rows ---------------------------------------------------------------------------------------

INLINE measure measure_linear(const joint_bundle *j, const stance *now, uint32_t axis) {
    if ((j->locks & LINEAR_AXES) == LINEAR_AXES) // the world's axes do not turn under its impulses
        return travel_along(now, unit_axis(axis));
    if (j->type != PHYSD_JOINT_DISTANCE)
        return travel_along(now, wide3x3_column(&now->axes, axis));
    const measure length = separation(now);
    wide3 across[2];
    wide3_tangents(length.direction, across);
    return axis == AXIS_X ? length : (measure){across[axis - 1], LANES_ZERO};
}

INLINE measure measure_angular_lock(const joint_bundle *j, const stance *now, uint32_t about) {
    if (j->type != PHYSD_JOINT_HINGE && j->type != PHYSD_JOINT_WHEEL)
        return turn_error(now, unit_axis(about));
    // These spin fast, so they keep b's X at right angles to a's other axes, which stay put.
    const wide3 other = wide3x3_column(&now->axes, about);
    return (measure){wide3_cross(now->axis_b, other), wide3_dot(now->axis_b, other)};
}

INLINE measure measure_angular(const joint_bundle *j, const stance *now, uint32_t index) {
    const axis_lanes *axis = &j->axes[index];
    const uint32_t id = j->axis_of[index];
    if (id == AXIS_CONE)
        return outside_cone(now, axis->bounds.v.x, axis->bounds.v.y);
    if (j->type == PHYSD_JOINT_WHEEL)
        return (measure){now->axis_b, LANES_ZERO};
    const lanes near = expected_angle(axis, j->row[index].position);
    if (j->type == PHYSD_JOINT_HINGE)
        return (measure){now->axes.x, twist_angle(now, unit_axis(0), near)};
    return twist(now, unit_axis(id == AXIS_TWIST ? 0 : id - AXIS_ANGULAR_X), near);
}

INLINE void aim_along(const joint_bundle *j, constraint_row *r, measure m) {
    const wide3 d = r->linear = wide3_scale(m.direction, j->sign);
    r->arms[CHILD] = arm_of(&j->spin_to_world[CHILD], wide3_cross(j->levers[CHILD], d));
    r->arms[PARENT] = arm_of(&j->spin_to_world[PARENT], wide3_cross(d, j->levers[PARENT]));
    r->torque = WIDE3_ZERO;
    r->position = m.position;
}

INLINE void aim_about(const joint_bundle *j, constraint_row *r, measure m) {
    const wide3 d = r->torque = wide3_scale(m.direction, j->sign);
    r->arms[CHILD] = arm_of(&j->spin_to_world[CHILD], d);
    r->arms[PARENT] = wide3_neg(arm_of(&j->spin_to_world[PARENT], d));
    r->linear = WIDE3_ZERO;
    r->position = m.position;
}

// Its error grows by how far its joints' coordinates have moved, so it counts any number of turns.
static void aim_gear(joint_bundle *j, const stance *now, lanes_mask moved) {
    gear_lanes *g = &j->gear;
    const measure angle = twist(now, g->axis, g->coordinate),
                  travel = travel_along(now, wide3_select(g->is_distance, separation(now).direction,
                                                          wide3x3_apply(&now->axes, g->axis)));
    const lanes step = lanes_select(g->turns, angle.position, travel.position) - g->coordinate;
    g->error += lanes_where(moved, whole_row(j, g->factor * step));
    g->coordinate = lanes_select(
        j->active, lanes_select(g->turns, twist_angle(now, g->axis, LANES_ZERO), travel.position),
        g->coordinate);
    constraint_row turning, *r = j->row;
    aim_about(
        j, &turning,
        (measure){wide3_scale(angle.direction, lanes_where(g->turns, g->factor)), LANES_ZERO});
    aim_along(
        j, r,
        (measure){wide3_scale(travel.direction, lanes_where(~g->turns, g->factor)), g->error});
    r->torque = turning.torque;
    for (uint32_t side = 0; side < 2; side++)
        r->arms[side] = wide3_add(r->arms[side], turning.arms[side]);
}

static void aim_rows(const solver *s, joint_bundle *j, bool moved) {
    const stance now = stance_of(s, j, moved);
    if (j->type == PHYSD_JOINT_GEAR) {
        aim_gear(j, &now, moved ? j->active : (lanes_mask){0});
        return;
    }
    const bool has_target = j->type == PHYSD_JOINT_BALL && j->axes_used & ANGULAR_AXES;
    const wide3 off_target = has_target ? turn_from_target(j, &now) : WIDE3_ZERO;
    for (uint32_t i = 0; i < j->row_count; i++) {
        const uint32_t axis = j->axis_of[i], about = axis - AXIS_ANGULAR_X;
        if (axis <= AXIS_Z)
            aim_along(j, &j->row[i], measure_linear(j, &now, axis));
        else if (i < j->lock_count)
            aim_about(j, &j->row[i], measure_angular_lock(j, &now, about));
        else if (has_target && axis <= AXIS_ANGULAR_Z)
            aim_about(j, &j->row[i],
                      (measure){wide3x3_column(&now.axes, about),
                                wide3_dot(off_target, unit_axis(about))});
        else
            aim_about(j, &j->row[i], measure_angular(j, &now, i));
    }
}
