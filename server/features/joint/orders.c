// The orders about joints.
#include "server/features/orders.h"

#include "proto/limit.h"
#include "server/features/joint/state.h"

typedef struct joint_view {
    slot_view slot;
    uint32_t bodies[2], serials[2];
    joint_settings settings;
    uint8_t type;
} joint_view;

static void look(const request *r, uint32_t slot, void *view) {
    const joint_table *joints = joints_of(r->sim);
    const saved_joint *saved = rewound_slot(r, SAVED_JOINTS, slot);
    const joint *j = saved ? &saved->joint : &joints->all[slot];
    *(joint_view *)view = (joint_view){
        .slot.generation = j->generation,
        .slot.present = r->dry_run->rewound ? saved != NULL : slot_set_has(&joints->present, slot),
        .bodies = {j->ends[0].body, j->ends[1].body},
        .settings = (saved ? &saved->controls : &joints->controls[slot])->settings,
        .type = j->type,
    };
}

// A joint goes with either of its bodies.
static bool is_orphaned(const request *r, const void *view) {
    const joint_view *j = view;
    for (uint32_t side = 0; side < 2; side++) {
        body_view end;
        view_slot(r, &body_slots, j->bodies[side], &end);
        if (!end.slot.present || end.slot.serial != j->serials[side])
            return true;
    }
    return false;
}

const slot_type joint_slots = {SAVED_JOINTS,       "joint", "--max-joints",
                               sizeof(joint_view), look,    is_orphaned};

static bool is_angle(float value) {
    return fabsf(value) == PHYSD_NONE || fabsf(value) <= (float)LIMIT_ANGLE;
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
    joint_settings_take(&view.settings, def, changes);
    const joint_settings s = view.settings;
    if (s.lower > s.upper)
        return error_set(r->error, PHYSD_INVALID, "lower must not be above upper (got %g and %g)",
                         (double)s.lower, (double)s.upper);
    if ((view.type == PHYSD_JOINT_BALL || view.type == PHYSD_JOINT_HINGE) &&
        !(is_angle(s.lower) && is_angle(s.upper) && is_angle(s.target)))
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

static physd_status check_add(const request *r) {
    const add_joint_order *o = &r->order->add_joint;
    joint_view view;
    TRY(claim_slot(r, &joint_slots, ANY_ID(o->joint), &view));
    view.type = (uint8_t)o->def.type;
    for (uint32_t side = 0; side < 2; side++) {
        body_view end;
        const physd_body_id id = side ? o->def.b : o->def.a;
        TRY(find_body(r, id, side ? "b" : "a", &end));
        view.bodies[side] = id.slot;
        view.serials[side] = end.slot.serial;
    }
    if (o->def.a.slot == o->def.b.slot)
        return error_set(r->error, PHYSD_INVALID, "a and b must be two bodies (both are %u)",
                         o->def.a.slot);
    TRY(check_frames(r, &o->def));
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

const handler joint_handlers[OP_END] = {
    [OP_ADD_JOINT] = {check_add, add},
    [OP_SET_JOINT] = {check_set, set},
    [OP_REMOVE_JOINT] = {check_remove, remove_joint},
};
