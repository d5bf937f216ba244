// The orders about joints.
#include "proto/definitions.h"
#include "proto/limit.h"
#include "server/world/rehearsal.h"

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
    note_joint(r->world, slot, view);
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
    joint_view view = {
        .bodies = {o->def.a.slot, o->def.b.slot}, .type = (uint8_t)o->def.type, .present = true};
    TRY(claim_joint(r, o->joint, &view.generation));
    for (uint32_t side = 0; side < 2; side++) {
        body_view end;
        TRY(find_body(r, side ? o->def.b : o->def.a, side ? "b" : "a", &end));
        view.lifetimes[side] = end.lifetime;
    }
    if (o->def.a.slot == o->def.b.slot)
        return error_set(r->error, PHYSD_INVALID, "a and b must be two bodies (both are %u)",
                         o->def.a.slot);
    TRY(check_frames(r, &o->def));
    return check_settings(r, o->joint.slot, view, &o->def, ALL_FIELDS);
}

static void add(const request *r) {
    const add_joint_order *o = &r->order->add_joint;
    physd_joint_id id = o->joint;
    claim_joint(r, o->joint, &id.generation);
    joint_add(&r->world->sim, id, &o->def);
}

static physd_status check_set(const request *r) {
    const set_joint_order *o = &r->order->set_joint;
    joint_view view;
    TRY(find_joint(r, o->joint, &view));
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
    joint_change(&r->world->sim, o->joint.slot, &o->def, o->changes);
}

static physd_status check_remove(const request *r) {
    joint_view view;
    TRY(find_joint(r, r->order->remove_joint.joint, &view));
    view.present = false;
    note_joint(r->world, r->order->remove_joint.joint.slot, view);
    return PHYSD_OK;
}

static void remove_joint(const request *r) {
    joint_remove(&r->world->sim, r->order->remove_joint.joint.slot);
}

const handler joint_handlers[OP_END] = {
    [OP_ADD_JOINT] = {check_add, add},
    [OP_SET_JOINT] = {check_set, set},
    [OP_REMOVE_JOINT] = {check_remove, remove_joint},
};
