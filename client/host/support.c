// What an engine can do, going by its table.
#include "client/host/host.h"

#include "proto/definitions.h"

enum {
    // The library sees to these for any engine.
    LIBRARY_MEMBERS = PHYSD_SET_BODY_USER | PHYSD_SET_BODY_LABEL,
    MOTION_MEMBERS = PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_ROTATION | PHYSD_SET_BODY_VELOCITY |
                     PHYSD_SET_BODY_ANGULAR_VELOCITY,
    // All that an engine's cast_shape is ever given.
    CAST_TYPES = 1 << PHYSD_SHAPE_SPHERE | 1 << PHYSD_SHAPE_BOX | 1 << PHYSD_SHAPE_CAPSULE,
    BASIC_CHARACTER_MEMBERS = PHYSD_SET_CHARACTER_MASS - 1, // that any engine's characters have
};

physd_status host_adopt_table(const physd_host *given, physd_host *out, physd_error *error) {
    static const physd_host nothing = {.struct_size = sizeof nothing};
    static const schema table = {"host's table", sizeof nothing, .defaults = &nothing};
    if (given->struct_size == 0)
        return error_set(error, PHYSD_INVALID, "set the host's struct_size to sizeof(physd_host)");
    if (given->struct_size >
        sizeof nothing) // its callbacks would fill in more than they are handed
        return error_set(error, PHYSD_WRONG_VERSION,
                         "the host was built with a later physd_host.h than this library's");
    TRY(schema_adopt(&table, given, out, error));
    if (!out->name)
        out->name = "the host";
    if (!out->add_body || !out->remove_body || !out->read_body)
        return error_set(error, PHYSD_INVALID, "a host needs add_body, remove_body and read_body");
    if ((out->add_shape && !out->remove_shape) || (out->add_joint && !out->remove_joint))
        return error_set(error, PHYSD_INVALID,
                         "a host that has add_shape or add_joint needs its remove callback too");
    return PHYSD_OK;
}

physd_status host_lacks(const host *h, const char *what, physd_error *error) {
    return error_set(error, PHYSD_UNSUPPORTED, "%.40s does not support %s", h->table.name, what);
}

physd_status host_explain(const host *h, physd_status status, physd_error *error) {
    if (status == PHYSD_OK)
        return PHYSD_OK;
    error->status = status;
    error->message[sizeof error->message - 1] = '\0';
    if (!*error->message)
        return error_set(error, status, "%.40s refused: %s", h->table.name, status_name(status));
    return error_prefix(error, "%.40s: ", h->table.name);
}

static bool has_callbacks(const physd_host *t, const order *o) {
    switch (o->op) {
    case OP_BEGIN_GROUP:
    case OP_END_GROUP:
    case OP_RESERVE_SLOTS:
    case OP_OWN_NEW_BODIES:
    case OP_OWN_BODY:
    case OP_CLEAR:
    case OP_ADD_BODY:
    case OP_REMOVE:
        return true;
    case OP_STEP:
    case OP_SET_MANUAL_STEPPING:
        return t->step;
    case OP_SET_GRAVITY:
        return t->set_gravity;
    case OP_SET_SPEED_CAPS:
        return t->set_speed_caps;
    case OP_SET_BOUNDS:
        return t->set_bounds;
    case OP_SET_MATERIAL:
        return t->set_material;
    case OP_ADD_SHAPE:
    case OP_REMOVE_SHAPE:
        return t->add_shape;
    case OP_SET_BODY:
        return t->set_body || !(o->set_body.changes & ~LIBRARY_MEMBERS);
    case OP_SET_POSITION:
    case OP_SET_CHARACTER_POSITION:
        return t->set_body && t->body_members & PHYSD_SET_BODY_POSITION;
    case OP_SET_POSES:
        return t->set_body && t->body_members & PHYSD_SET_BODY_POSITION &&
               (!o->set_poses.rotations.count || t->body_members & PHYSD_SET_BODY_ROTATION);
    case OP_MOVE_KINEMATIC:
        return t->set_body && (t->body_members & MOTION_MEMBERS) == MOTION_MEMBERS;
    case OP_APPLY_IMPULSE:
        return t->apply_impulse;
    case OP_APPLY_TORQUE_IMPULSE:
        return t->apply_torque_impulse;
    case OP_APPLY_FORCE:
        return t->apply_force;
    case OP_ADD_JOINT:
    case OP_REMOVE_JOINT:
        return t->add_joint;
    case OP_SET_JOINT:
        return t->set_joint;
    case OP_ADD_CHARACTER:
        return t->add_character;
    case OP_SET_CHARACTER:
        return t->set_character;
    case OP_ASK_RAYCAST:
    case OP_ASK_RAYCAST_ALL:
    case OP_ASK_RAYCASTS:
    case OP_ASK_FILTERED_RAYCASTS:
        return t->cast_ray;
    case OP_ASK_CAST_SPHERE:
    case OP_ASK_CAST_BOX:
    case OP_ASK_CAST_CAPSULE:
    case OP_ASK_CAST_SHAPE:
        return t->cast_shape;
    case OP_ASK_OVERLAP_SPHERE:
    case OP_ASK_OVERLAP_BOX:
        return t->overlap;
    case OP_ASK_MOVE_CHARACTER:
        return t->move_character;
    case OP_ASK_CAST_CHARACTER:
        return t->cast_character;
    default:
        return false;
    }
}

static physd_status check_type(const host *h, const char *const *types, uint32_t type,
                               uint32_t supported, physd_error *error) {
    if (supported >> type & 1)
        return PHYSD_OK;
    return error_set(error, PHYSD_UNSUPPORTED, "%.40s does not support the type \"%s\"",
                     h->table.name, types[type]);
}

static physd_status check_members(const host *h, const schema *s, field_mask missing,
                                  physd_error *error) {
    if (!missing)
        return PHYSD_OK;
    return error_set(error, PHYSD_UNSUPPORTED, "%.40s does not support `%s` in a %s", h->table.name,
                     first_field(s, missing)->name, s->name);
}

// No engine is given the members from `holes` on, or a child that is not a solid written out.
static physd_status check_shape(const host *h, const physd_shape_def *given, physd_error *error) {
    const schema *s = &shape_def_schema;
    physd_shape_def def;
    schema_adopt(s, given, &def, NULL);
    const uint32_t shared = h->table.add_shape ? 1U << PHYSD_SHAPE_SHARED : 0;
    TRY(check_type(h, s->fields[0].names, def.type, h->table.shape_types | shared, error));
    field_mask later = 0;
    for (uint32_t i = 0; i < s->field_count; i++)
        later |= (field_mask)(s->fields[i].offset >= offsetof(physd_shape_def, holes)) << i;
    const field_mask used = schema_fields_given(s, &def, later);
    // A cone has only its mark, which follows `top_radius`.
    TRY(check_members(h, s, used && field_is_marks(first_field(s, used)) ? used >> 1 : used,
                      error));
    for (uint32_t i = 0; def.type == PHYSD_SHAPE_COMPOUND && i < def.children.count; i++) {
        const physd_shape_def *child = ((const physd_child *)array_item(&def.children, i))->shape;
        if (!shape_type_is_solid(child->type))
            return host_lacks(h, "a mesh, a heightfield or a shared shape in a compound", error);
        TRY(check_shape(h, child, error));
    }
    return PHYSD_OK;
}

physd_status host_supports(const host *h, const order *o, physd_error *error) {
    const physd_host *t = &h->table;
    if (!has_callbacks(t, o))
        return host_lacks(h, op_describe(o->op)->schema.name, error);
    if (order_filter(o) && order_filter(o)->at != PHYSD_NOW)
        return host_lacks(h, "`at` in a question", error);
    if (o->op == OP_ASK_CAST_SHAPE)
        return check_type(h, shape_def_schema.fields[0].names, order_shape(o)->type, CAST_TYPES,
                          error);
    if (order_shape(o))
        TRY(check_shape(h, order_shape(o), error));
    const uint32_t impacts = t->list_touches ? PHYSD_SET_BODY_IMPACT_THRESHOLD : 0;
    const field_mask not_of_bodies = ~(field_mask)(t->body_members | LIBRARY_MEMBERS | impacts);
    const field_mask not_of_joints = ~(field_mask)t->joint_members;
    const field_mask not_of_characters = ~(t->character_members | BASIC_CHARACTER_MEMBERS);
    const schema *body = &body_def_schema, *joint = &joint_def_schema,
                 *character = &character_def_schema;
    switch (o->op) {
    case OP_ADD_BODY:
        return check_members(
            h, body,
            schema_fields_given(body, &o->add_body.def, not_of_bodies & ~PHYSD_SET_BODY_SHAPE),
            error);
    case OP_SET_BODY:
        return check_members(h, body, o->set_body.changes & not_of_bodies, error);
    case OP_ADD_CHARACTER:
        return check_members(
            h, character, schema_fields_given(character, &o->add_character.def, not_of_characters),
            error);
    case OP_SET_CHARACTER:
        return check_members(h, character, o->set_character.changes & not_of_characters, error);
    case OP_ADD_JOINT:
        // The registry knows a joint by its two bodies, so no host has gears.
        TRY(check_type(h, joint_type_names, o->add_joint.def.type, t->joint_types & ~JOINTS(GEAR),
                       error));
        return check_members(h, joint,
                             schema_fields_given(joint, &o->add_joint.def,
                                                 joint_settings_of(ALL_JOINTS) & not_of_joints),
                             error);
    case OP_SET_JOINT:
        return check_members(h, joint, o->set_joint.changes & not_of_joints, error);
    default:
        return PHYSD_OK;
    }
}
