// The calls that are more than their op's fields in order. calls.c makes the others from the table,
// and drive.c has those that push and steer bodies.
#include "client/submit.h"

#include "client/physd_traffic.h"
#include "proto/definitions.h"
#include "proto/error.h"

// ---- Adding: a slot goes in, and an id comes out ------------------------------------------------

#define DEFINE_ADD(NOUN, noun, kind)                                                       \
    physd_status physd_add_##noun(physd_connection *c, uint32_t slot,                      \
                                  const physd_##noun##_def *def, physd_##kind##_id *out) { \
        order o = {.add_##noun = {OP_ADD_##NOUN, .kind = {slot, PHYSD_ANY_GENERATION}}};   \
        TRY(client_adopt(c, &noun##_def_schema, def, &o.add_##noun.def));                  \
        TRY(client_submit(c, &o));                                                         \
        if (out)                                                                           \
            *out = o.add_##noun.kind;                                                      \
        return PHYSD_OK;                                                                   \
    }

DEFINE_ADD(BODY, body, body)
DEFINE_ADD(CHARACTER, character, body)
DEFINE_ADD(JOINT, joint, joint)
DEFINE_ADD(VEHICLE, vehicle, vehicle)

physd_status physd_add_shape(physd_connection *c, uint32_t slot, const physd_shape_def *def,
                             physd_shape_id *out) {
    order o = {.add_shape = {.op = OP_ADD_SHAPE, .shape = physd_shape_slot(slot), .geometry = def}};
    TRY(client_submit(c, &o));
    if (out)
        *out = o.add_shape.shape;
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

// ---- Groups -------------------------------------------------------------------------------------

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

// ---- Others -------------------------------------------------------------------------------------

physd_status physd_set_gate(physd_connection *c, uint32_t zone, bool open) {
    physd_zone_def def = physd_zone_defaults(0, 0, 0, NULL);
    def.open = open;
    return physd_set_zone(c, zone, &def, PHYSD_SET_ZONE_OPEN);
}

physd_status physd_set_poses(physd_connection *c, const physd_body_id *bodies,
                             const physd_point *positions, const physd_quat *rotations,
                             uint32_t count) {
    const set_poses_order o = {OP_SET_POSES,
                               {bodies, count, sizeof *bodies},
                               {positions, count, sizeof *positions},
                               {rotations, rotations ? count : 0, sizeof *rotations}};
    return client_submit(c, &(order){.set_poses = o});
}

physd_status physd_set_joint_targets(physd_connection *c, const physd_joint_id *joints,
                                     const physd_quat *rotations, uint32_t count) {
    const set_joint_targets_order o = {OP_SET_JOINT_TARGETS,
                                       {joints, count, sizeof *joints},
                                       {rotations, count, sizeof *rotations}};
    return client_submit(c, &(order){.set_joint_targets = o});
}

physd_status physd_drive(physd_connection *c, physd_vehicle_id vehicle, float throttle, float steer,
                         float brake, float handbrake) {
    return SUBMIT(c, DRIVE, drive, vehicle, throttle, true, steer, true, brake, true,
                  .handbrake = handbrake, .has_handbrake = true);
}

physd_status physd_shift(physd_connection *c, physd_vehicle_id vehicle, int32_t gear,
                         float clutch) {
    return SUBMIT(c, DRIVE, drive, vehicle, .gear = (float)gear, .has_gear = true, .clutch = clutch,
                  .has_clutch = true);
}

physd_status physd_set_samples(physd_connection *c, uint32_t field_id, const uint32_t *indices,
                               const physd_fix128 *values, uint32_t count) {
    const set_samples_order o = {OP_SET_SAMPLES,
                                 field_id,
                                 {indices, count, sizeof *indices},
                                 {values, count, sizeof *values}};
    return client_submit(c, &(order){.set_samples = o});
}

static physd_status ask_batch(physd_connection *c, op_code op, physd_array rays,
                              const physd_filter *filter, physd_ticket *ticket) {
    order o = {.ask_raycasts = {op, .rays = rays}};
    *ticket = 0;
    TRY(client_adopt(c, &filter_schema, filter, &o.ask_raycasts.filter));
    return client_ask(c, &o, ticket);
}

physd_status physd_ask_raycasts(physd_connection *c, const physd_ray *rays, uint32_t count,
                                size_t stride, const physd_filter *filter, physd_ticket *ticket) {
    return ask_batch(c, OP_ASK_RAYCASTS, (physd_array){rays, count, (uint32_t)stride}, filter,
                     ticket);
}

physd_status physd_ask_filtered_raycasts(physd_connection *c, const physd_filtered_ray *rays,
                                         uint32_t count, size_t stride, const physd_filter *filter,
                                         physd_ticket *ticket) {
    return ask_batch(c, OP_ASK_FILTERED_RAYCASTS, (physd_array){rays, count, (uint32_t)stride},
                     filter, ticket);
}
