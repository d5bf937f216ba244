// A function for each order, but for those of drive.c. All that they do is to fill in its struct.
#include "client/submit.h"

#include "proto/definitions.h"
#include "proto/error.h"

// ---- Bodies -------------------------------------------------------------------------------------

physd_status physd_add_body(physd_connection *c, uint32_t slot, const physd_body_def *def,
                            physd_body_id *out) {
    order o = {.add_body = {.op = OP_ADD_BODY, .body = physd_slot(slot)}};
    TRY(client_adopt(c, &body_def_schema, def, &o.add_body.def));
    TRY(client_submit(c, &o));
    if (out)
        *out = o.add_body.body;
    return PHYSD_OK;
}

static physd_status add_box(physd_connection *c, uint32_t slot, physd_body_type type,
                            physd_point position, physd_vec3 size, float mass, physd_body_id *out) {
    const physd_shape_def box = physd_box(size.x, size.y, size.z);
    physd_body_def def = physd_body_defaults();
    def.type = type;
    def.shape = &box;
    def.position = position;
    def.mass = mass;
    return physd_add_body(c, slot, &def, out);
}

physd_status physd_add_static_box(physd_connection *c, uint32_t slot, physd_point position,
                                  physd_vec3 size, physd_body_id *out) {
    return add_box(c, slot, PHYSD_BODY_STATIC, position, size, PHYSD_FROM_SHAPE, out);
}

physd_status physd_add_dynamic_box(physd_connection *c, uint32_t slot, physd_point position,
                                   physd_vec3 size, float mass, physd_body_id *out) {
    return add_box(c, slot, PHYSD_BODY_DYNAMIC, position, size, mass, out);
}

physd_status physd_remove(physd_connection *c, physd_body_id body) {
    return SUBMIT(c, REMOVE, remove, .body = body);
}

physd_status physd_set_body(physd_connection *c, physd_body_id body, const physd_body_def *def,
                            uint32_t changes) {
    order o = {.set_body = {.op = OP_SET_BODY, .body = body, .changes = changes}};
    TRY(client_adopt(c, &body_def_schema, def, &o.set_body.def));
    return client_submit(c, &o);
}

physd_status physd_set_position(physd_connection *c, physd_body_id body, physd_point position) {
    return SUBMIT(c, SET_POSITION, set_position, .body = body, .position = position);
}

// ---- Characters ---------------------------------------------------------------------------------

physd_status physd_add_character(physd_connection *c, uint32_t slot, const physd_character_def *def,
                                 physd_body_id *out) {
    order o = {.add_character = {.op = OP_ADD_CHARACTER, .body = physd_slot(slot)}};
    TRY(client_adopt(c, &character_def_schema, def, &o.add_character.def));
    TRY(client_submit(c, &o));
    if (out)
        *out = o.add_character.body;
    return PHYSD_OK;
}

physd_status physd_set_character(physd_connection *c, physd_body_id body,
                                 const physd_character_def *def, uint32_t changes) {
    order o = {.set_character = {.op = OP_SET_CHARACTER, .body = body, .changes = changes}};
    TRY(client_adopt(c, &character_def_schema, def, &o.set_character.def));
    return client_submit(c, &o);
}

physd_status physd_set_character_position(physd_connection *c, physd_body_id body,
                                          physd_point position) {
    return SUBMIT(c, SET_CHARACTER_POSITION, set_character_position, .body = body,
                  .position = position);
}

// ---- Joints -------------------------------------------------------------------------------------

physd_status physd_add_joint(physd_connection *c, uint32_t slot, const physd_joint_def *def,
                             physd_joint_id *out) {
    order o = {.add_joint = {.op = OP_ADD_JOINT, .joint = physd_joint_slot(slot)}};
    TRY(client_adopt(c, &joint_def_schema, def, &o.add_joint.def));
    TRY(client_submit(c, &o));
    if (out)
        *out = o.add_joint.joint;
    return PHYSD_OK;
}

physd_status physd_set_joint(physd_connection *c, physd_joint_id joint, const physd_joint_def *def,
                             uint32_t changes) {
    order o = {.set_joint = {.op = OP_SET_JOINT, .joint = joint, .changes = changes}};
    TRY(client_adopt(c, &joint_def_schema, def, &o.set_joint.def));
    return client_submit(c, &o);
}

physd_status physd_remove_joint(physd_connection *c, physd_joint_id joint) {
    return SUBMIT(c, REMOVE_JOINT, remove_joint, .joint = joint);
}

// ---- Shapes and materials -----------------------------------------------------------------------

physd_status physd_add_shape(physd_connection *c, uint32_t slot, const physd_shape_def *def,
                             physd_shape_id *out) {
    order o = {.add_shape = {.op = OP_ADD_SHAPE, .shape = physd_shape_slot(slot), .geometry = def}};
    TRY(client_submit(c, &o));
    if (out)
        *out = o.add_shape.shape;
    return PHYSD_OK;
}

physd_status physd_remove_shape(physd_connection *c, physd_shape_id shape) {
    return SUBMIT(c, REMOVE_SHAPE, remove_shape, .shape = shape);
}

physd_status physd_set_material(physd_connection *c, uint32_t material, float friction,
                                float restitution, float rolling_resistance) {
    return SUBMIT(c, SET_MATERIAL, set_material, .material = material, .friction = friction,
                  .restitution = restitution, .rolling_resistance = rolling_resistance);
}

// ---- The world ----------------------------------------------------------------------------------

physd_status physd_set_gravity(physd_connection *c, physd_vec3 gravity) {
    return SUBMIT(c, SET_GRAVITY, set_gravity, .gravity = gravity);
}

physd_status physd_set_speed_caps(physd_connection *c, float max_speed, float max_angular_speed) {
    return SUBMIT(c, SET_SPEED_CAPS, set_speed_caps, .max_speed = max_speed,
                  .max_angular_speed = max_angular_speed);
}

physd_status physd_set_bounds(physd_connection *c, physd_point min, physd_point max) {
    return SUBMIT(c, SET_BOUNDS, set_bounds, .min = min, .max = max);
}

physd_status physd_clear(physd_connection *c) {
    return SUBMIT(c, CLEAR, clear, );
}

physd_status physd_checkpoint(physd_connection *c, uint32_t checkpoint) {
    return SUBMIT(c, CHECKPOINT, checkpoint, .checkpoint = checkpoint);
}

physd_status physd_rewind(physd_connection *c, uint32_t checkpoint) {
    return SUBMIT(c, REWIND, rewind, .checkpoint = checkpoint);
}

physd_status physd_release_checkpoint(physd_connection *c, uint32_t checkpoint) {
    return SUBMIT(c, RELEASE_CHECKPOINT, release_checkpoint, .checkpoint = checkpoint);
}

// ---- Control ------------------------------------------------------------------------------------

physd_status physd_reserve_slots(physd_connection *c, uint32_t first, uint32_t count) {
    return SUBMIT(c, RESERVE_SLOTS, reserve_slots, .first = first, .count = count);
}

physd_status physd_own_new_bodies(physd_connection *c, bool own) {
    return SUBMIT(c, OWN_NEW_BODIES, own_new_bodies, .own = own);
}

physd_status physd_own_body(physd_connection *c, physd_body_id body) {
    return SUBMIT(c, OWN_BODY, own_body, .body = body);
}

physd_status physd_set_manual_stepping(physd_connection *c, bool manual) {
    return SUBMIT(c, SET_MANUAL_STEPPING, set_manual_stepping, .manual = manual);
}

physd_status physd_step(physd_connection *c, uint32_t ticks) {
    return SUBMIT(c, STEP, step, .ticks = ticks);
}

physd_status physd_seek(physd_connection *c, uint64_t tick) {
    return SUBMIT(c, SEEK, seek, .tick = tick);
}

physd_status physd_stop(physd_connection *c) {
    return SUBMIT(c, STOP, stop, );
}

physd_status physd_begin_group(physd_connection *c) {
    return SUBMIT(c, BEGIN_GROUP, begin_group, );
}

physd_status physd_begin_group_at(physd_connection *c, uint64_t tick) {
    return SUBMIT(c, BEGIN_GROUP, begin_group, .tick = tick, .has_tick = true);
}

physd_status physd_end_group(physd_connection *c) {
    return SUBMIT(c, END_GROUP, end_group, );
}

physd_status physd_cancel_group(physd_connection *c) {
    return SUBMIT(c, END_GROUP, end_group, .cancel = true);
}
