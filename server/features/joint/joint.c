#include "server/features/joint/joint.h"

#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/simulation.h"

#include <string.h>

// ---- Settings -----------------------------------------------------------------------------------

// Each of these returns whether the axis needs a row for it.
static bool set_limits(joint_axis *axis, float lower, float upper, float furthest) {
    if (lower == -PHYSD_NONE && upper == PHYSD_NONE)
        return false;
    axis->lower = max_f(lower, -furthest);
    axis->upper = min_f(upper, furthest);
    return true;
}

static bool set_motor(joint_axis *axis, const joint_settings *s, float speed) {
    axis->motor_speed = speed;
    axis->max_motor_force = s->max_motor_force;
    return s->max_motor_force > 0;
}

static bool set_spring(joint_axis *axis, const joint_settings *s, float target) {
    axis->stiffness = s->stiffness;
    axis->damping = s->damping;
    axis->target = target;
    axis->max_spring_force = FLT_MAX;
    return s->stiffness > 0 || s->damping > 0;
}

static uint32_t set_ball_axes(joint_controls *c) {
    const joint_settings *s = &c->settings;
    uint32_t used = 0;
    for (uint32_t i = AXIS_ANGULAR_X; i <= AXIS_ANGULAR_Z; i++) {
        used |= set_motor(&c->axes[i], s, i == AXIS_ANGULAR_X ? s->motor_speed : 0) << i;
        used |= set_spring(&c->axes[i], s, 0) << i;
    }
    c->target_rotation = quat_from_turn((vec3){s->target, 0, 0});
    if (s->cone_angle != PHYSD_NONE)
        used |= set_limits(&c->axes[AXIS_CONE], s->cone_angle, s->cone_angle, UNLIMITED)
                << AXIS_CONE;
    return used | set_limits(&c->axes[AXIS_TWIST], s->lower, s->upper, PI) << AXIS_TWIST;
}

static uint32_t set_axes(const joint *j, joint_controls *c) {
    const joint_settings *s = &c->settings;
    if (j->type == PHYSD_JOINT_BALL)
        return set_ball_axes(c);
    const bool is_distance = j->type == PHYSD_JOINT_DISTANCE;
    const uint32_t main = joint_main_axis(j),
                   driven = j->type == PHYSD_JOINT_WHEEL ? AXIS_ANGULAR_X : main;
    uint32_t used = set_motor(&c->axes[driven], s, s->motor_speed) << driven;
    used |= set_spring(&c->axes[main], s, is_distance ? s->length : s->target) << main;
    used |= set_limits(&c->axes[main], s->lower, s->upper, main > AXIS_Z ? PI : UNLIMITED) << main;
    if (is_distance && !used) // a rod
        set_limits(&c->axes[main], s->length, s->length, UNLIMITED);
    return is_distance ? LINEAR_AXES : used; // the two across it carry its geometric stiffness
}

joint_axis_id joint_main_axis(const joint *j) {
    return j->type == PHYSD_JOINT_BALL    ? AXIS_TWIST
           : j->type == PHYSD_JOINT_FIXED ? AXIS_ANGULAR_X
                                          : (joint_axis_id)__builtin_ctz(~j->locks);
}

void joint_configure(joint *j, joint_controls *c) {
    static const uint8_t free_axes[] = {
        [PHYSD_JOINT_BALL] = ANGULAR_AXES,
        [PHYSD_JOINT_HINGE] = 1 << AXIS_ANGULAR_X,
        [PHYSD_JOINT_SLIDER] = 1 << AXIS_X,
        [PHYSD_JOINT_DISTANCE] = LINEAR_AXES | ANGULAR_AXES,
        [PHYSD_JOINT_WHEEL] = 1 << AXIS_Y | 1 << AXIS_ANGULAR_X,
    };
    for (joint_axis *axis = c->axes; axis < c->axes + JOINT_AXES; axis++)
        *axis = (joint_axis){-UNLIMITED, UNLIMITED, .max_spring_force = FLT_MAX,
                             .impulse = axis->impulse, .position = axis->position};
    j->locks = (LINEAR_AXES | ANGULAR_AXES) & ~free_axes[j->type];
    j->axes_used = (uint8_t)set_axes(j, c);
    for (uint32_t i = 0; i < JOINT_AXES; i++)
        if (!(j->axes_used >> i & 1))
            c->axes[i].impulse = c->axes[i].position = 0;
    j->motorized = c->settings.motor_speed != 0 && c->settings.max_motor_force > 0;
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

static void set_ends(const simulation *sim, joint *j, const physd_joint_def *def) {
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
    const joint *j = &joints_of(sim)->all[slot];
    for (uint32_t side = 0; side < 2; side++)
        edge_link(joints_of(sim)->edges, &sim->bodies[j->ends[side].body].joints,
                  edge_of(slot, side), j->ends[!side].body);
    slot_set_add(&joints_of(sim)->present, slot);
    slot_set_add(&joints_of(sim)->awake, slot);
}

void joint_unlink(simulation *sim, uint32_t slot) {
    const joint *j = &joints_of(sim)->all[slot];
    for (uint32_t side = 0; side < 2; side++)
        edge_unlink(joints_of(sim)->edges, &sim->bodies[j->ends[side].body].joints,
                    edge_of(slot, side));
    slot_set_remove(&joints_of(sim)->present, slot);
    slot_set_remove(&joints_of(sim)->awake, slot);
}

static void wake_ends(simulation *sim, uint32_t slot) {
    for (uint32_t side = 0; side < 2; side++)
        if (body_responds(sim, joints_of(sim)->all[slot].ends[side].body))
            island_wake(sim, joints_of(sim)->all[slot].ends[side].body);
    slot_set_add(&sim->changed[TABLE_JOINT], slot);
    slot_set_add(&sim->changed[TABLE_LOAD], slot);
}

// After a change in whether the ends collide. One end may have very many pairs, so the other looks.
static void refilter(simulation *sim, const joint *j) {
    const uint32_t a = j->ends[0].body, b = j->ends[1].body;
    const bool by_a = edges_are_fewer(sim->pairs.edges, sim->bodies[a].pairs, sim->bodies[b].pairs);
    pairs_prune(sim, by_a ? a : b, false);
    broad_phase_forget_pairs(sim, sim->bodies[b].type != PHYSD_BODY_STATIC ? b : a);
}

void joint_change(simulation *sim, uint32_t slot, const physd_joint_def *def, field_mask changes) {
    joint *j = &joints_of(sim)->all[slot];
    joint_controls *c = &joints_of(sim)->controls[slot];
    joint_settings_take(&c->settings, def, changes);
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
    joints_of(sim)->controls[id.slot] = (joint_controls){.unsteered = j->ends[0].rotation};
    joint_link(sim, id.slot);
    joint_change(sim, id.slot, def, ALL_FIELDS);
}

void joint_remove(simulation *sim, uint32_t slot) {
    joint_unlink(sim, slot);
    wake_ends(sim, slot);
    refilter(sim, &joints_of(sim)->all[slot]);
}
