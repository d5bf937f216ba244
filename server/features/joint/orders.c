// The orders about joints.
#include "server/features/orders.h"

#include "proto/limit.h"
#include "server/features/joint/state.h"

typedef struct joint_view {
    slot_view slot;
    uint32_t ends[2], serials[2]; // of its bodies, or of a gear's joints
    joint_settings settings;
    uint8_t type;
} joint_view;

static void look(const request *r, uint32_t slot, void *view) {
    const joint_table *joints = joints_of(r->sim);
    const saved_joint *saved = rewound_slot(r, SAVED_JOINTS, slot);
    const joint *j = saved ? &saved->joint : &joints->all[slot];
    const joint_controls *c = saved ? &saved->controls : &joints->controls[slot];
    const bool is_gear = j->type == PHYSD_JOINT_GEAR;
    *(joint_view *)view = (joint_view){
        .slot.generation = j->generation,
        .slot.present = r->dry_run->rewound ? saved != NULL : slot_set_has(&joints->present, slot),
        .ends = {is_gear ? c->geared[0] : j->ends[0].body,
                 is_gear ? c->geared[1] : j->ends[1].body},
        .settings = c->settings,
        .type = j->type,
    };
}

static bool has_lost_an_end(const request *r, const joint_view *j, const slot_type *type) {
    for (uint32_t side = 0; side < 2; side++) {
        union {
            slot_view slot;
            body_view body;
            joint_view joint;
        } end;
        view_slot(r, type, j->ends[side], &end);
        if (!end.slot.present || end.slot.serial != j->serials[side])
            return true;
    }
    return false;
}

// A gear in the slot of another gear's joint has replaced that joint, so the search ends there.
static bool is_gone_for_gears(const request *r, const void *view) {
    const joint_view *j = view;
    return j->type == PHYSD_JOINT_GEAR || has_lost_an_end(r, j, &body_slots);
}

// A joint goes with either of its bodies, and a gear with either of its joints.
static bool is_orphaned(const request *r, const void *view) {
    static const slot_type geared_slots = {SAVED_JOINTS, .view_size = sizeof(joint_view),
                                           .look = look, .is_orphaned = is_gone_for_gears};
    const joint_view *j = view;
    return has_lost_an_end(r, j, j->type == PHYSD_JOINT_GEAR ? &geared_slots : &body_slots);
}

const slot_type joint_slots = {SAVED_JOINTS,       "joint", "--max-joints",
                               sizeof(joint_view), look,    is_orphaned};

static bool is_angle(float value) {
    return fabsf(value) == PHYSD_NONE || fabsf(value) <= (float)LIMIT_ANGLE;
}

static bool has_angles(const physd_axis_def *axis) {
    return is_angle(axis->lower) && is_angle(axis->upper) && is_angle(axis->target);
}

static physd_status check_angular_axes(const request *r, const physd_joint_def *def) {
    for (uint32_t i = AXIS_ANGULAR_X; i <= AXIS_ANGULAR_Z; i++)
        if (joint_def_axis(def, i) && !has_angles(joint_def_axis(def, i)))
            return error_set(
                r->error, PHYSD_INVALID,
                "lower, upper and target of axes.angular_%c are radians from -pi to pi",
                "xyz"[i - AXIS_ANGULAR_X]);
    return PHYSD_OK;
}

// Checks `view` with the changes made to it.
static physd_status check_settings(const request *r, uint32_t slot, joint_view view,
                                   const physd_joint_def *def, field_mask changes) {
    const field_mask meaningless =
        joint_settings_of(ALL_JOINTS) & ~joint_settings_of(1U << view.type);
    const field_mask idle = schema_fields_given(&joint_def_schema, def, changes & meaningless);
    if (idle)
        return error_set(r->error, PHYSD_INVALID, "%s has no meaning for a %s joint",
                         first_field(&joint_def_schema, idle)->name, joint_type_names[view.type]);
    if (changes & PHYSD_SET_JOINT_AXES)
        TRY(check_angular_axes(r, def));
    joint_settings_take(&view.settings, def, changes);
    const physd_axis_def axis = joint_settings_axis(&view.settings);
    TRY(check_axis(&axis, r->error));
    if ((view.type == PHYSD_JOINT_BALL || view.type == PHYSD_JOINT_HINGE) && !has_angles(&axis))
        return error_set(r->error, PHYSD_INVALID,
                         "lower, upper and target of a %s joint are radians from -pi to pi",
                         joint_type_names[view.type]);
    note_slot(r, &joint_slots, slot, &view);
    return PHYSD_OK;
}

static physd_status check_frames(const request *r, const physd_joint_def *def) {
    const physd_joint_def *usual = joint_def_schema.defaults;
    if (joint_def_is_local(def) &&
        (def->anchor.x != usual->anchor.x || def->anchor_b.x != usual->anchor_b.x))
        return error_set(r->error, PHYSD_INVALID,
                         "give the frames either in the world (anchor, axis) or on the bodies "
                         "(position_a, rotation_a...), not both");
    if (def->type == PHYSD_JOINT_WHEEL &&
        fabsf(vec3_dot(vec3_direction(def->axis), vec3_direction(def->suspension_axis))) > 0.999f)
        return error_set(r->error, PHYSD_INVALID, "suspension_axis must not lie along axis");
    return PHYSD_OK;
}

static physd_status find_bodies(const request *r, const physd_joint_def *def, joint_view *view) {
    for (uint32_t side = 0; side < 2; side++) {
        body_view end;
        const physd_body_id id = side ? def->b : def->a;
        TRY(find_body(r, id, side ? "b" : "a", &end));
        view->ends[side] = id.slot;
        view->serials[side] = end.slot.serial;
    }
    if (def->a.slot == def->b.slot)
        return error_set(r->error, PHYSD_INVALID, "a and b must be two bodies (both are %u)",
                         def->a.slot);
    return check_frames(r, def);
}

static physd_status find_geared(const request *r, const physd_joint_def *def, joint_view *view) {
    for (uint32_t side = 0; side < 2; side++) {
        joint_view end;
        const physd_joint_id id = side ? def->joint_b : def->joint_a;
        const char *name = side ? "joint_b" : "joint_a";
        TRY(find_slot(r, &joint_slots, ANY_ID(id), name, &end));
        if (!joint_takes_gears(end.type))
            return error_set(r->error, PHYSD_INVALID,
                             "%s is a %s joint, which has no coordinate for a gear to turn", name,
                             joint_type_names[end.type]);
        view->ends[side] = id.slot;
        view->serials[side] = end.slot.serial;
    }
    if (def->joint_a.slot == def->joint_b.slot)
        return error_set(r->error, PHYSD_INVALID,
                         "joint_a and joint_b must be two joints (both are %u)", def->joint_a.slot);
    return PHYSD_OK;
}

static physd_status check_add(const request *r) {
    const add_joint_order *o = &r->order->add_joint;
    joint_view view;
    TRY(claim_slot(r, &joint_slots, ANY_ID(o->joint), &view));
    view.type = (uint8_t)o->def.type;
    TRY((view.type == PHYSD_JOINT_GEAR ? find_geared : find_bodies)(r, &o->def, &view));
    return check_settings(r, o->joint.slot, view, &o->def, ALL_FIELDS);
}

static void add(const request *r) {
    const add_joint_order *o = &r->order->add_joint;
    const uint32_t last = joints_of(r->sim)->all[o->joint.slot].generation;
    const uint32_t generation = slot_next_generation(r->ids, SAVED_JOINTS, ANY_ID(o->joint), last);
    joint_add(r->sim, (physd_joint_id){o->joint.slot, generation}, &o->def);
}

static physd_status check_set(const request *r) {
    const set_joint_order *o = &r->order->set_joint;
    joint_view view;
    TRY(find_slot(r, &joint_slots, ANY_ID(o->joint), "joint", &view));
    const field_mask fixed =
        o->changes & (~joint_settings_of(ALL_JOINTS) | joint_settings_of(ONLY_ON_ADD));
    if (fixed)
        return error_set(r->error, PHYSD_INVALID,
                         "%s of a joint cannot change; remove the joint and add another",
                         first_field(&joint_def_schema, fixed)->name);
    return check_settings(r, o->joint.slot, view, &o->def, o->changes);
}

static void set(const request *r) {
    const set_joint_order *o = &r->order->set_joint;
    joint_change(r->sim, o->joint.slot, &o->def, o->changes);
}

static physd_status check_remove(const request *r) {
    return vacate_slot(r, &joint_slots, ANY_ID(r->order->remove_joint.joint), &(joint_view){0});
}

static void remove_joint(const request *r) {
    joint_remove(r->sim, r->order->remove_joint.joint.slot);
}

static physd_status check_target(const request *r, physd_joint_id id) {
    joint_view view;
    TRY(find_slot(r, &joint_slots, ANY_ID(id), "it", &view));
    if (1 << view.type & (SWINGING_JOINTS | JOINTS(HINGE)))
        return PHYSD_OK;
    return error_set(
        r->error, PHYSD_INVALID,
        "joint %u is a %s joint; only a ball, a hinge or a generic joint takes a rotation", id.slot,
        joint_type_names[view.type]);
}

static physd_status check_targets(const request *r) {
    const set_joint_targets_order *o = &r->order->set_joint_targets;
    if (o->rotations.count != o->joints.count)
        return error_set(r->error, PHYSD_INVALID,
                         "rotations must have one item for each of joints: %u (got %u)",
                         o->joints.count, o->rotations.count);
    for (uint32_t i = 0; i < o->joints.count; i++)
        if (check_target(r, *(const physd_joint_id *)array_item(&o->joints, i)) != PHYSD_OK)
            return error_prefix(r->error, "joints[%u]: ", i);
    return PHYSD_OK;
}

static void set_targets(const request *r) {
    const set_joint_targets_order *o = &r->order->set_joint_targets;
    for (uint32_t i = 0; i < o->joints.count; i++)
        joint_set_target(r->sim, ((const physd_joint_id *)array_item(&o->joints, i))->slot,
                         *(const quat *)array_item(&o->rotations, i));
}

const handler joint_handlers[OP_END] = {
    [OP_ADD_JOINT] = {check_add, add},
    [OP_SET_JOINT] = {check_set, set},
    [OP_REMOVE_JOINT] = {check_remove, remove_joint},
    [OP_SET_JOINT_TARGETS] = {check_targets, set_targets},
};
