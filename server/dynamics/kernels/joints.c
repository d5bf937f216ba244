// Solving joints, eight of a type at a time.
//
// A joint's locks are solved together and exactly, by a Cholesky factorisation. Its limits, motors
// and springs then act along what the locks leave free.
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
INLINE uint32_t first_turning(const joint_bundle *j) {
    return j->head.kind == PHYSD_JOINT_SLIDER || j->head.kind == PHYSD_JOINT_WHEEL ? 2 : 3;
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

// ---- Taking aim ---------------------------------------------------------------------------------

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

INLINE void free_axis(const joint_bundle *j, axis_lanes *axis) {
    for (uint32_t i = 0; i < j->lock_count; i++)
        axis->reactions[i] = -lock_coupling(j, j->head.kind, i, &axis->wrench);
    speeds_to_impulses(j, axis->reactions, j->lock_count);
    const wrench free =
        add_wrench(locks_wrench(j, j->head.kind, axis->reactions), &axis->wrench, LANES_ONE);
    axis->free_wrench = free;
    axis->mobility = coupling(j, &free, &free);
    axis->mass = lanes_inverse_above(
        axis->mobility,
        lanes_max(coupling(j, &axis->wrench, &axis->wrench) * JOINT_PIVOT_MIN, LEAST_MOBILITY));
}

static void aim_axes(joint_bundle *j, const stance *now) {
    FOR_EACH_BIT (i, j->axes_used) {
        axis_lanes *axis = &j->axes[i];
        const measure m = find_axis(j, now, i, axis->spring.w);
        axis->wrench = m.wrench;
        axis->torque = m.torque;
        axis->position = m.position;
        free_axis(j, axis);
    }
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

// ---- Solving ------------------------------------------------------------------------------------

INLINE void set_impulse(joint_bundle *j, ends *v, axis_lanes *axis, uint32_t which, lanes impulse) {
    const lanes change =
        which == UPPER ? axis->impulses[which] - impulse : impulse - axis->impulses[which];
    axis->impulses[which] = impulse;
    apply(j, v, &axis->free_wrench, change);
    for (uint32_t i = 0; i < j->lock_count; i++)
        j->locks[i].impulse = lanes_fma(axis->reactions[i], change, j->locks[i].impulse);
}

// Implicit Euler, so that no stiffness is too much.
INLINE void solve_spring(const solver *s, joint_bundle *j, ends *v, axis_lanes *axis) {
    const lanes stiffness = axis->spring.v.x * s->h, drag = (axis->spring.v.y + stiffness) * s->h;
    const lanes excess = drag * speed_along(&axis->free_wrench, v) +
                         stiffness * (axis->position - axis->spring.v.z) + axis->impulses[SPRING];
    set_impulse(j, v, axis, SPRING, axis->impulses[SPRING] - excess / (drag * axis->mobility + 1));
}

INLINE void solve_motor(const solver *s, joint_bundle *j, ends *v, axis_lanes *axis) {
    const lanes most = axis->bounds.w * s->h;
    const lanes wanted = axis->impulses[MOTOR] +
                         axis->mass * (axis->bounds.v.z - speed_along(&axis->free_wrench, v));
    set_impulse(j, v, axis, MOTOR, lanes_clamp(wanted, -most, most));
}

// As a contact: it may use up the room that is left, and is a spring once there is none.
INLINE void solve_limit(const solver *s, joint_bundle *j, ends *v, axis_lanes *axis, uint32_t which,
                        bool relax) {
    const lanes speed = speed_along(&axis->free_wrench, v);
    const lanes room =
        which == LOWER ? axis->position - axis->bounds.v.x : axis->bounds.v.y - axis->position;
    const lanes_mask clear = lanes_positive(room);
    const lanes push =
        relax ? LANES_ZERO
              : lanes_max(room * s->joint_softness.bias_rate, lanes_splat(-JOINT_PULL_SPEED));
    const lanes bias = lanes_select(clear, room * s->inverse_h, push);
    const lanes keep = relax ? LANES_ONE : lanes_select(clear, LANES_ONE, j->keep);
    const lanes wanted =
        axis->impulses[which] - axis->mass * ((which == LOWER ? speed : -speed) + bias);
    set_impulse(j, v, axis, which, lanes_max(keep * wanted, LANES_ZERO));
}

// The locks on turning yield by their own mobility about the anchor, whatever the joint's firmness.
// Any stiffer, and a chain of slender links twists itself apart.
INLINE void yield_turning(const solver *s, const joint_bundle *j, const lanes *x, lanes *yielded,
                          uint32_t count) {
    lanes more[JOINT_LOCKS];
    for (uint32_t i = count; i-- > 0;) {
        const bool turns = i >= first_turning(j);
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
            yield_turning(s, j, x, yielded, count);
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
__attribute__((noinline)) static void solve_axes(const solver *s, joint_bundle *j, bool relax) {
    ends v = gather_ends(s->velocities, &j->head, true);
    for (uint32_t i = JOINT_AXES; i-- > 0;) { // a ball's limits have the last word
        if (j->features[i] & AXIS_SPRING && !relax)
            solve_spring(s, j, &v, &j->axes[i]);
        if (j->features[i] & AXIS_MOTOR)
            solve_motor(s, j, &v, &j->axes[i]);
        if (j->features[i] & AXIS_LIMITS) {
            solve_limit(s, j, &v, &j->axes[i], LOWER, relax);
            solve_limit(s, j, &v, &j->axes[i], UPPER, relax);
        }
    }
    scatter_ends(s->velocities, &j->head, &v, true);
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
    scatter_ends(s->velocities, &j->head, &v, true);
    if (j->axes_used)
        solve_axes(s, j, relax);
}

// ---- In and out ---------------------------------------------------------------------------------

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
            (char *)&s->sim->joint_controls[(const joint *)j->head.items.at[lane] - s->sim->joints];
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
    for (uint32_t lane = 0; j + 1 < s->joints + s->joint_count && lane < LANES; lane++)
        prefetch(j[1].head.items.at[lane], sizeof(joint));
}

INLINE void prepare(solver *s, joint_bundle *j, physd_joint_type type) {
    j->lock_count = lock_counts[type];
    j->axes = s->axes + (j - s->joints) * JOINT_AXES;
    prefetch_items(s, j);
    load_ends(s, j);
    load_axes(s, j);
    j->keep = 1 - s->joint_softness.give / j->head.firmness;
    j->force = j->torque = WIDE3_ZERO;
    take_aim(s, j, type, false);
    lanes impulses[JOINT_LOCKS];
    unpack(impulses, gather(&j->head.items, offsetof(joint, impulses[0])));
    unpack(impulses + 2, gather(&j->head.items, offsetof(joint, impulses[2])));
    for (uint32_t i = 0; i < lock_counts[type]; i++)
        j->locks[i].impulse = impulses[i];

    ends warm = gather_ends(s->moves, &j->head, true);
    const wrench sum = total_wrench(j, type, &(wide3){0});
    apply(j, &warm, &sum, LANES_ONE);
    scatter_ends(s->moves, &j->head, &warm, true);
}

INLINE void store_bundle(solver *s, joint_bundle *j) {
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

    const stance now = stance_of(s, j, true, true);
    const lanes middle = j->features[AXIS_MAIN] ? j->axes[AXIS_MAIN].spring.w : LANES_ZERO;
    const lanes coordinate = find_axis(j, &now, AXIS_MAIN, middle).position,
                rate = lanes_splat(1 / s->sim->dt);
    scatter_sane(items, offsetof(joint, force), (wide4){wide3_scale(j->force, rate), coordinate});
    scatter_sane(items, offsetof(joint, torque),
                 (wide4){wide3_scale(j->torque, rate), j->head.firmness});
}

// Ball joints come in crowds, so each kernel has a copy in which their type is a constant.
#define BY_TYPE(name, call)                                 \
    INLINE void name(solver *s, joint_bundle *j) {          \
        if (j->head.kind == PHYSD_JOINT_BALL) {             \
            const physd_joint_type type = PHYSD_JOINT_BALL; \
            call;                                           \
        } else {                                            \
            const physd_joint_type type = j->head.kind;     \
            call;                                           \
        }                                                   \
    }

BY_TYPE(prepare_bundle, prepare(s, j, type))
BY_TYPE(solve_bundle, iterate(s, j, type, false))
BY_TYPE(relax_bundle, iterate(s, j, type, true))

KERNEL(prepare_joints, joints, prepare_bundle)
KERNEL(solve_joints, joints, solve_bundle)
KERNEL(relax_joints, joints, relax_bundle)
KERNEL(store_joints, joints, store_bundle)

const joint_kernels FOR_THIS_ISA(joint_kernels) = {prepare_joints, solve_joints, relax_joints,
                                                   store_joints};
