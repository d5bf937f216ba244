#include "server/features/joint/joint.h"

#include "server/dynamics/simulation.h"

#include <string.h>

// ---- Settings -----------------------------------------------------------------------------------

#define NARROWEST_CONE 1e-3f // rad; the solver divides by it

// Each of these returns whether the axis needs a row for it.
static bool set_limits(joint_axis *axis, float lower, float upper, float furthest) {
    if (lower == -PHYSD_NONE && upper == PHYSD_NONE)
        return false;
    axis->lower = max_f(lower, -furthest);
    axis->upper = min_f(upper, furthest);
    return true;
}

static bool set_motor(joint_axis *axis, const physd_axis_def *given) {
    axis->motor_speed = given->motor_speed;
    axis->max_motor_force = given->max_motor_force;
    return given->max_motor_force > 0;
}

static bool has_spring(const physd_axis_def *given) {
    return given->stiffness > 0 || given->damping > 0 || given->frequency > 0;
}

static bool set_spring(joint_axis *axis, const physd_axis_def *given) {
    axis->target = given->target;
    if (!has_spring(given) || given->max_spring_force == 0)
        return false;
    axis->stiffness = given->stiffness;
    axis->damping = given->damping;
    axis->frequency = given->frequency;
    axis->damping_ratio = given->damping_ratio;
    if (given->max_spring_force != PHYSD_NONE)
        axis->max_spring_force = given->max_spring_force;
    return true;
}

// These return a bit for each axis that needs a row.
static uint32_t set_axis(joint_controls *c, uint32_t id, const physd_axis_def *given) {
    joint_axis *axis = &c->axes[id];
    uint32_t used = set_limits(axis, given->lower, given->upper, id > AXIS_Z ? PI : UNLIMITED);
    used |= set_motor(axis, given);
    return (used | set_spring(axis, given)) << id;
}

static uint32_t set_cone(joint_controls *c) {
    const joint_settings *s = &c->settings;
    const float about_y = min_f(s->cone_angle, s->swing_limits.about_y),
                about_z = min_f(s->cone_angle, s->swing_limits.about_z);
    if (about_y == PHYSD_NONE)
        return 0;
    c->axes[AXIS_CONE].lower = max_f(about_y, NARROWEST_CONE);
    c->axes[AXIS_CONE].upper = max_f(about_z, NARROWEST_CONE);
    return 1 << AXIS_CONE;
}

static quat ball_target(const joint_settings *s) {
    return s->target == 0 ? s->target_rotation
                          : quat_mul(s->target_rotation, quat_from_turn((vec3){s->target, 0, 0}));
}

static uint32_t set_ball_axes(joint_controls *c) {
    physd_axis_def given = joint_settings_axis(&c->settings);
    uint32_t used = set_limits(&c->axes[AXIS_TWIST], given.lower, given.upper, PI) << AXIS_TWIST;
    c->target_rotation = ball_target(&c->settings);
    given.target = 0;
    for (uint32_t i = AXIS_ANGULAR_X; i <= AXIS_ANGULAR_Z; i++) {
        used |= set_motor(&c->axes[i], &given) << i;
        used |= set_spring(&c->axes[i], &given) << i;
        given.motor_speed = 0; // across the axis, its motor is friction
    }
    return used | set_cone(c);
}

static uint32_t set_distance_axes(joint_controls *c) {
    physd_axis_def given = joint_settings_axis(&c->settings);
    given.target = c->settings.length;
    if (!set_axis(c, AXIS_X, &given) && !has_spring(&given)) // a rod
        set_limits(&c->axes[AXIS_X], given.target, given.target, UNLIMITED);
    return LINEAR_AXES; // the two across it carry its geometric stiffness
}

static uint32_t set_wheel_axes(joint_controls *c) {
    physd_axis_def given = joint_settings_axis(&c->settings);
    const uint32_t used = set_motor(&c->axes[AXIS_ANGULAR_X], &given) << AXIS_ANGULAR_X;
    given.motor_speed = given.max_motor_force = 0;
    return used | set_axis(c, AXIS_Y, &given);
}

static uint32_t set_generic_axes(const joint *j, joint_controls *c) {
    uint32_t used = set_cone(c);
    for (uint32_t i = 0; i < GENERIC_AXES; i++)
        if (!(j->locks >> i & 1))
            used |= set_axis(c, i, &c->generic[i]);
    return used;
}

static uint32_t set_axes(const joint *j, joint_controls *c) {
    const physd_axis_def given = joint_settings_axis(&c->settings);
    switch (j->type) {
    case PHYSD_JOINT_BALL:
        return set_ball_axes(c);
    case PHYSD_JOINT_HINGE:
    case PHYSD_JOINT_SLIDER:
        return set_axis(c, joint_main_axis(j), &given);
    case PHYSD_JOINT_DISTANCE:
        return set_distance_axes(c);
    case PHYSD_JOINT_WHEEL:
        return set_wheel_axes(c);
    case PHYSD_JOINT_GENERIC:
        return set_generic_axes(j, c);
    default:
        return 0;
    }
}

static uint8_t locks_of(const joint *j, const joint_controls *c) {
    static const uint8_t free_axes[] = {
        [PHYSD_JOINT_BALL] = ANGULAR_AXES,
        [PHYSD_JOINT_HINGE] = 1 << AXIS_ANGULAR_X,
        [PHYSD_JOINT_SLIDER] = 1 << AXIS_X,
        [PHYSD_JOINT_DISTANCE] = LINEAR_AXES | ANGULAR_AXES,
        [PHYSD_JOINT_WHEEL] = 1 << AXIS_Y | 1 << AXIS_ANGULAR_X,
        [PHYSD_JOINT_GEAR] = LINEAR_AXES | ANGULAR_AXES,
    };
    uint32_t unlocked = free_axes[j->type];
    for (uint32_t i = 0; j->type == PHYSD_JOINT_GENERIC && i < GENERIC_AXES; i++)
        unlocked |= (uint32_t)!axis_is_locked(&c->generic[i]) << i;
    return (LINEAR_AXES | ANGULAR_AXES) & ~unlocked;
}

joint_axis_id joint_main_axis(const joint *j) {
    return j->type == PHYSD_JOINT_BALL                ? AXIS_TWIST
           : j->locks == (LINEAR_AXES | ANGULAR_AXES) ? AXIS_ANGULAR_X
                                                      : (joint_axis_id)__builtin_ctz(~j->locks);
}

void joint_configure(joint *j, joint_controls *c) {
    for (joint_axis *axis = c->axes; axis < c->axes + JOINT_AXES; axis++)
        *axis = (joint_axis){-UNLIMITED, UNLIMITED, .max_spring_force = FLT_MAX,
                             .impulse = axis->impulse, .position = axis->position};
    j->locks = locks_of(j, c);
    j->axes_used = (uint8_t)set_axes(j, c);
    j->motorized = j->tuned = false;
    for (uint32_t i = 0; i < JOINT_AXES; i++) {
        joint_axis *axis = &c->axes[i];
        if (!(j->axes_used >> i & 1))
            axis->impulse = axis->position = 0;
        j->motorized |= axis->motor_speed != 0 && axis->max_motor_force > 0;
        j->tuned |= axis->frequency > 0;
    }
    j->breakable = min_f(c->settings.break_force, c->settings.break_torque) < PHYSD_NONE;
    j->ends[0].rotation =
        quat_mul(c->unsteered, quat_from_turn((vec3){0, c->settings.steering_angle, 0}));
}

// ---- Frames -------------------------------------------------------------------------------------

bool joint_def_is_local(const physd_joint_def *def) {
    return def->local || !vec3_is_zero(def->position_a) || !vec3_is_zero(def->position_b) ||
           !vec3_is_zero(quat_vector(def->rotation_a)) ||
           !vec3_is_zero(quat_vector(def->rotation_b));
}

// The rotation that takes X to `axis`, and Y as near to `up` as it can.
static quat frame_along(vec3 axis, vec3 up) {
    const vec3 x = vec3_direction(axis);
    const vec3 across = {0, -x.z, x.y};
    const quat swing = x.x > -0.999999f
                           ? quat_normalize((quat){across.x, across.y, across.z, 1 + x.x})
                           : (quat){0, 1, 0, 0};
    const vec3 wanted = quat_unrotate(swing, vec3_direction(up));
    return quat_mul(swing, quat_from_turn((vec3){trig_atan2(wanted.z, wanted.y), 0, 0}));
}

static point given_or(point given, point otherwise) {
    return given.x == (double)PHYSD_NONE ? otherwise : given;
}

static struct joint_end end_in_world(const simulation *sim, uint32_t slot, point anchor,
                                     quat rotation) {
    const body *b = &sim->bodies[slot];
    const pose local = pose_relative(body_pose(b, anchor), (pose){.rotation = rotation});
    return (struct joint_end){quat_normalize(local.rotation), local.position, slot};
}

// A gear hangs on a body of each of its joints, to wake and sleep with: the one more likely to
// move.
static struct joint_end end_of_gear(const simulation *sim, physd_joint_id geared) {
    const struct joint_end *ends = joints_of(sim)->all[geared.slot].ends;
    const uint8_t a = sim->bodies[ends[0].body].type, b = sim->bodies[ends[1].body].type;
    const bool on_a =
        b == PHYSD_BODY_STATIC || (b != PHYSD_BODY_DYNAMIC && a == PHYSD_BODY_DYNAMIC);
    return (struct joint_end){.rotation.w = 1, .body = ends[!on_a].body};
}

static void set_ends(const simulation *sim, joint *j, const physd_joint_def *def) {
    if (def->type == PHYSD_JOINT_GEAR) {
        j->ends[0] = end_of_gear(sim, def->joint_a);
        j->ends[1] = end_of_gear(sim, def->joint_b);
        return;
    }
    if (joint_def_is_local(def)) {
        j->ends[0] =
            (struct joint_end){quat_normalize(def->rotation_a), def->position_a, def->a.slot};
        j->ends[1] =
            (struct joint_end){quat_normalize(def->rotation_b), def->position_b, def->b.slot};
        return;
    }
    const point a = body_position(&sim->bodies[def->a.slot]),
                b = body_position(&sim->bodies[def->b.slot]);
    const bool apart = def->type == PHYSD_JOINT_DISTANCE;
    const point anchor = given_or(def->anchor, apart ? a : b);
    const quat rotation = frame_along(def->axis, def->suspension_axis);
    j->ends[0] = end_in_world(sim, def->a.slot, anchor, rotation);
    j->ends[1] =
        end_in_world(sim, def->b.slot, given_or(def->anchor_b, apart ? b : anchor), rotation);
}

static float present_length(const simulation *sim, const joint *j) {
    const body *a = &sim->bodies[j->ends[0].body], *b = &sim->bodies[j->ends[1].body];
    return vec3_length(vec3_sub(pose_apply(body_pose(b, b->center), j->ends[1].position),
                                pose_apply(body_pose(a, b->center), j->ends[0].position)));
}

// ---- Coming and going ---------------------------------------------------------------------------

void joint_link(simulation *sim, uint32_t slot) {
    joint_table *joints = joints_of(sim);
    const joint *j = &joints->all[slot];
    const uint32_t *geared = joints->controls[slot].geared;
    for (uint32_t side = 0; side < 2; side++) {
        edge_link(joints->edges, &sim->bodies[j->ends[side].body].joints, edge_of(slot, side),
                  j->ends[!side].body);
        if (j->type == PHYSD_JOINT_GEAR)
            edge_link(joints->gear_edges, &joints->gears[geared[side]], edge_of(slot, side),
                      geared[!side]);
    }
    joints->gear_count += j->type == PHYSD_JOINT_GEAR;
    slot_set_add(&joints->present, slot);
    slot_set_add(&joints->awake, slot);
}

void joint_unlink(simulation *sim, uint32_t slot) {
    joint_table *joints = joints_of(sim);
    const joint *j = &joints->all[slot];
    const uint32_t *geared = joints->controls[slot].geared;
    for (uint32_t side = 0; side < 2; side++) {
        edge_unlink(joints->edges, &sim->bodies[j->ends[side].body].joints, edge_of(slot, side));
        if (j->type == PHYSD_JOINT_GEAR)
            edge_unlink(joints->gear_edges, &joints->gears[geared[side]], edge_of(slot, side));
    }
    joints->gear_count -= j->type == PHYSD_JOINT_GEAR;
    slot_set_remove(&joints->present, slot);
    slot_set_remove(&joints->awake, slot);
}

static void wake_ends(simulation *sim, uint32_t slot) {
    for (uint32_t side = 0; side < 2; side++)
        if (body_responds(sim, joints_of(sim)->all[slot].ends[side].body))
            island_wake(sim, joints_of(sim)->all[slot].ends[side].body);
    slot_set_add(&sim->changed[TABLE_JOINT], slot);
    slot_set_add(&sim->changed[TABLE_LOAD], slot);
}

static void refilter(simulation *sim, const joint *j) {
    pairs_refilter(sim, j->ends[0].body, j->ends[1].body);
}

// One that is of unit length already keeps its bits, so that an export gives the same world.
static quat unit_rotation(quat q) {
    return fabsf(vec3_length_squared(quat_vector(q)) + q.w * q.w - 1) < 1e-6f ? q
                                                                              : quat_normalize(q);
}

static void take_axes(joint *j, joint_controls *c, const physd_joint_def *def) {
    for (uint32_t i = 0; i < GENERIC_AXES; i++) {
        const physd_axis_def *given = joint_def_axis(def, i);
        if (!given)
            continue;
        c->generic[i] = axis_is_locked(given) ? (physd_axis_def){0} : *given;
        c->generic[i].struct_size = 0;
        if (!axis_is_locked(given))
            j->impulses[i] = 0;
    }
}

void joint_change(simulation *sim, uint32_t slot, const physd_joint_def *def, field_mask changes) {
    joint *j = &joints_of(sim)->all[slot];
    joint_controls *c = &joints_of(sim)->controls[slot];
    joint_settings_take(&c->settings, def, changes);
    if (changes & PHYSD_SET_JOINT_TARGET_ROTATION)
        c->settings.target_rotation = unit_rotation(def->target_rotation);
    if (changes & PHYSD_SET_JOINT_AXES)
        take_axes(j, c, def);
    if (j->type == PHYSD_JOINT_DISTANCE && c->settings.length == PHYSD_NONE)
        c->settings.length = j->coordinate = present_length(sim, j);
    joint_configure(j, c);
    wake_ends(sim, slot);
    if (changes & PHYSD_SET_JOINT_COLLIDE)
        refilter(sim, j);
}

void joint_add(simulation *sim, physd_joint_id id, const physd_joint_def *def) {
    joint *j = &joints_of(sim)->all[id.slot];
    *j = (joint){.generation = id.generation, .type = (uint8_t)def->type};
    set_ends(sim, j, def);
    joint_controls *c = &joints_of(sim)->controls[id.slot];
    *c = (joint_controls){.unsteered = j->ends[0].rotation};
    if (def->type == PHYSD_JOINT_GEAR) {
        c->geared[0] = def->joint_a.slot;
        c->geared[1] = def->joint_b.slot;
    }
    joint_link(sim, id.slot);
    // A ragdoll that is to start asleep gets its joints after its bodies.
    const uint32_t ends[] = {j->ends[0].body, j->ends[1].body};
    const bool to_sleep[] = {sim->bodies[ends[0]].calm_ticks == SLEEP_REQUESTED,
                             sim->bodies[ends[1]].calm_ticks == SLEEP_REQUESTED};
    joint_change(sim, id.slot, def, ALL_FIELDS);
    for (uint32_t side = 0; side < 2; side++)
        if (to_sleep[side])
            island_request_sleep(sim, ends[side]);
}

void joint_remove(simulation *sim, uint32_t slot) {
    while (joints_of(sim)->gears[slot])
        joint_remove(sim, edge_item(joints_of(sim)->gears[slot]));
    joint_unlink(sim, slot);
    wake_ends(sim, slot);
    refilter(sim, &joints_of(sim)->all[slot]);
}

// ---- Targets ------------------------------------------------------------------------------------

// The twist of q about an axis e is 2 atan2(q.e, q_w). Returns whether that changes the target.
static bool aim_axis(joint_axis *axis, float *setting, float along, float w) {
    const float twist = 2 * trig_atan2(w < 0 ? -along : along, fabsf(w));
    const bool changes = twist != *setting;
    if (changes)
        axis->target = *setting = twist;
    return changes;
}

static bool aim(const joint *j, joint_controls *c, quat q) {
    if (j->type == PHYSD_JOINT_HINGE)
        return aim_axis(&c->axes[AXIS_ANGULAR_X], &c->settings.target, q.x, q.w);
    if (j->type == PHYSD_JOINT_BALL) {
        const quat old = c->settings.target_rotation;
        if (q.x == old.x && q.y == old.y && q.z == old.z && q.w == old.w)
            return false;
        c->settings.target_rotation = q;
        c->target_rotation = ball_target(&c->settings);
        return true;
    }
    const float along[] = {q.x, q.y, q.z};
    bool changes = false;
    for (uint32_t i = AXIS_ANGULAR_X; i <= AXIS_ANGULAR_Z; i++)
        if (!(j->locks >> i & 1))
            changes |= aim_axis(&c->axes[i], &c->generic[i].target, along[i - AXIS_ANGULAR_X], q.w);
    return changes;
}

void joint_set_target(simulation *sim, uint32_t slot, quat rotation) {
    if (aim(&joints_of(sim)->all[slot], &joints_of(sim)->controls[slot], unit_rotation(rotation)))
        wake_ends(sim, slot);
}
