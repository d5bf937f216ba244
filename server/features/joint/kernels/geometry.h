// What each type of joint locks, and what its axes are. This is all that tells the types apart.
#pragma once

#include "server/dynamics/solver/kernels/kernel.h"
#include "server/features/joint/bundle.h"

INLINE joint_bundle *joints(const solver *s) {
    return (joint_bundle *)s->constraints[FEATURE_JOINT].bundles;
}

// Calls `function(type, ...)` with the bundle's type. Balls and hinges come in crowds, so each has
// a copy of the function in which that is a constant.
#define WITH_TYPE(j, function, ...)                                                      \
    ((j)->head.variant == PHYSD_JOINT_BALL    ? function(PHYSD_JOINT_BALL, __VA_ARGS__)  \
     : (j)->head.variant == PHYSD_JOINT_HINGE ? function(PHYSD_JOINT_HINGE, __VA_ARGS__) \
                                              : function((j)->head.variant, __VA_ARGS__))

// The two frames as they stand now, in world axes.
typedef struct stance {
    wide3x3 spin_to_world[2];
    wide4 rotations[2];
    wide3 anchors[2]; // from the centres
    wide3 gap;        // from a's anchor to b's
    wide3x3 axes;     // of a's frame
    wide3 axis_b;     // X of b's
} stance;

// A direction, and how far the joint is along it.
typedef struct measure {
    wrench wrench;
    wide3 torque;
    lanes position;
} measure;

// The bodies meet at b's anchor, so that a gap makes no torque out of nothing.
INLINE measure along(const stance *now, wide3 direction) {
    const wide3 reach_a = wide3_add(now->anchors[0], now->gap);
    const arms turning = {arm_of(&now->spin_to_world[1], wide3_cross(now->anchors[1], direction)),
                          arm_of(&now->spin_to_world[0], wide3_cross(direction, reach_a))};
    return (measure){{direction, turning}, WIDE3_ZERO, wide3_dot(now->gap, direction)};
}

INLINE measure about(const stance *now, wide3 axis, lanes angle) {
    const arms turning = {arm_of(&now->spin_to_world[1], axis),
                          wide3_neg(arm_of(&now->spin_to_world[0], axis))};
    return (measure){{WIDE3_ZERO, turning}, axis, angle};
}

// b's frame in a's, the short way round.
INLINE wide4 relative_rotation(const stance *now) {
    const wide4 q = wide4_mul(wide4_conjugate(now->rotations[0]), now->rotations[1]);
    const lanes sign = lanes_negate_where(lanes_less(q.w, LANES_ZERO), LANES_ONE);
    return (wide4){wide3_scale(q.v, sign), q.w * sign};
}

// ---- Locks --------------------------------------------------------------------------------------

// The arms of unit impulses along the three world axes at `reach`.
INLINE wide3x3 arms_at(const wide3x3 *spin_to_world, wide3 reach) {
    const wide3 x = wide3_cross(spin_to_world->x, reach), y = wide3_cross(spin_to_world->y, reach),
                z = wide3_cross(spin_to_world->z, reach);
    return (wide3x3){{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}};
}

// As `along` the world's axes, which do not turn under the impulses that are kept from substep to
// substep.
INLINE void lock_point(const stance *now, measure *locks) {
    const wide3x3 b = arms_at(&now->spin_to_world[1], now->anchors[1]);
    const wide3x3 a =
        arms_at(&now->spin_to_world[0], wide3_neg(wide3_add(now->anchors[0], now->gap)));
    locks[0] = (measure){.wrench.arms = {b.x, a.x}, .position = now->gap.x};
    locks[1] = (measure){.wrench.arms = {b.y, a.y}, .position = now->gap.y};
    locks[2] = (measure){.wrench.arms = {b.z, a.z}, .position = now->gap.z};
}

// Keeps b's axis at right angles to a's other two.
INLINE void lock_swing(const stance *now, measure *locks) {
    const wide3 b = now->axis_b;
    locks[0] = about(now, wide3_cross(b, now->axes.y), wide3_dot(b, now->axes.y));
    locks[1] = about(now, wide3_cross(b, now->axes.z), wide3_dot(b, now->axes.z));
}

INLINE void lock_rotation(const stance *now, measure *locks) {
    const wide3 half_error = relative_rotation(now).v;
    locks[0] = about(now, now->axes.x, 2 * half_error.x);
    locks[1] = about(now, now->axes.y, 2 * half_error.y);
    locks[2] = about(now, now->axes.z, 2 * half_error.z);
}

INLINE uint32_t lock_count(physd_joint_type type) {
    static const uint8_t counts[] = {
        [PHYSD_JOINT_BALL] = 3,  [PHYSD_JOINT_HINGE] = 5,    [PHYSD_JOINT_SLIDER] = 5,
        [PHYSD_JOINT_FIXED] = 6, [PHYSD_JOINT_DISTANCE] = 0, [PHYSD_JOINT_WHEEL] = 4,
    };
    return min_u32(counts[type], JOINT_LOCKS); // which tells the compiler how far to unroll
}

INLINE void find_locks(const stance *now, physd_joint_type type, measure *locks) {
    if (type == PHYSD_JOINT_BALL || type == PHYSD_JOINT_HINGE || type == PHYSD_JOINT_FIXED)
        lock_point(now, locks);
    if (type == PHYSD_JOINT_SLIDER || type == PHYSD_JOINT_WHEEL) {
        locks[0] = along(now, type == PHYSD_JOINT_SLIDER ? now->axes.y : now->axes.x);
        locks[1] = along(now, now->axes.z);
    }
    if (type == PHYSD_JOINT_HINGE || type == PHYSD_JOINT_WHEEL)
        lock_swing(now, locks + lock_count(type) - 2);
    if (type == PHYSD_JOINT_SLIDER || type == PHYSD_JOINT_FIXED)
        lock_rotation(now, locks + lock_count(type) - 3);
}

// ---- Axes ---------------------------------------------------------------------------------------

// The angle about X that is left once the swing is taken out, within half a turn of `middle`.
INLINE lanes twist_angle(const stance *now, lanes middle) {
    const wide4 q = relative_rotation(now);
    const lanes angle = 2 * lanes_atan2(q.v.x, q.w), turn = lanes_splat(2 * PI);
    return angle + lanes_where(lanes_less(angle, middle - PI), turn) -
           lanes_where(lanes_less(middle + PI, angle), turn);
}

INLINE wide3 direction_or(wide3 v, lanes length, wide3 otherwise) {
    const lanes_mask usable = lanes_less(lanes_splat(1e-6f), length);
    return wide3_select(usable, wide3_scale(v, 1 / lanes_select(usable, length, LANES_ONE)),
                        otherwise);
}

static measure ball_axis(const stance *now, uint32_t index, lanes middle) {
    const lanes cosine = wide3_dot(now->axes.x, now->axis_b);
    if (index == AXIS_MAIN) {
        // The twist has no meaning when b points backward, so its rate is capped.
        const wide3 between = wide3_add(now->axes.x, now->axis_b);
        return about(now, wide3_scale(between, 1 / lanes_max(1 + cosine, lanes_splat(0.1f))),
                     twist_angle(now, middle));
    }
    if (index == AXIS_BALL_CONE) {
        const wide3 swing = wide3_cross(now->axes.x, now->axis_b);
        const lanes sine = wide3_length(swing);
        return about(now, direction_or(swing, sine, now->axes.y), lanes_atan2(sine, cosine));
    }
    const wide4 q = relative_rotation(now);
    const lanes sine = wide3_length(q.v);
    const wide3 turn = wide3_scale(direction_or(q.v, sine, WIDE3_ZERO), 2 * lanes_atan2(sine, q.w));
    const wide3 axes[] = {now->axes.x, now->axes.y, now->axes.z};
    const lanes angles[] = {turn.x, turn.y, turn.z};
    return about(now, axes[index - AXIS_BALL_X], angles[index - AXIS_BALL_X]);
}

static measure find_axis(const joint_bundle *j, const stance *now, uint32_t index, lanes middle) {
    switch ((physd_joint_type)j->head.variant) {
    case PHYSD_JOINT_BALL:
        return ball_axis(now, index, middle);
    case PHYSD_JOINT_SLIDER:
        return along(now, now->axes.x);
    case PHYSD_JOINT_DISTANCE:
        return along(now, direction_or(now->gap, wide3_length(now->gap), now->axes.x));
    case PHYSD_JOINT_WHEEL:
        return index == AXIS_MAIN ? along(now, now->axes.y) : about(now, now->axis_b, LANES_ZERO);
    default:
        return about(now, now->axes.x, twist_angle(now, middle));
    }
}
