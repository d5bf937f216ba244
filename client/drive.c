// The orders that push and steer bodies. A game gives them by the thousand, and they leave no trace
// in the client, so a good one goes straight into the ring. Any other takes the usual way.
#include "client/connection.h"
#include "client/submit.h"
#include "proto/codec/flat.h"

// Where to write the record, or NULL.
ALWAYS_INLINE char *straight_place(physd_connection *c, physd_body_id body, size_t most) {
    if (c->observer || c->place.host || !connection_is_alive(c) ||
        body.slot >= mirror_capacity(&c->mirror, TABLE_MOTION))
        return NULL;
    size_t room;
    char *record = sender_room(&c->orders, &room);
    return room >= most ? record : NULL;
}

ALWAYS_INLINE physd_status send_straight(physd_connection *c, size_t size) {
    sender_commit(&c->orders, size);
    connection_count_order(c);
    connection_move_on(c);
    return PHYSD_OK;
}

// The order is spelt out twice, since one that had an address would be kept in memory.
#define DRIVE(c, NAME, name, ...)                                                            \
    ({                                                                                       \
        const name##_order own = {.op = OP_##NAME, __VA_ARGS__};                             \
        char *record = straight_place(c, own.body, FLAT_ROOM(own));                          \
        const char *end = record ? flat_put_##name(record, &own) : NULL;                     \
        end ? send_straight(c, (size_t)(end - record)) : SUBMIT(c, NAME, name, __VA_ARGS__); \
    })

physd_status physd_apply_impulse(physd_connection *c, physd_body_id body, physd_vec3 impulse,
                                 const physd_point *point) {
    return DRIVE(c, APPLY_IMPULSE, apply_impulse, .body = body, .impulse = impulse,
                 .point = point ? *point : (physd_point){0}, .has_point = point != NULL);
}

physd_status physd_apply_torque_impulse(physd_connection *c, physd_body_id body,
                                        physd_vec3 impulse) {
    return DRIVE(c, APPLY_TORQUE_IMPULSE, apply_torque_impulse, .body = body, .impulse = impulse);
}

physd_status physd_apply_force(physd_connection *c, physd_body_id body, physd_vec3 force,
                               const physd_point *point, uint32_t ticks) {
    return DRIVE(c, APPLY_FORCE, apply_force, .body = body, .force = force, .ticks = ticks,
                 .point = point ? *point : (physd_point){0}, .has_point = point != NULL);
}

physd_status physd_move_kinematic(physd_connection *c, physd_body_id body,
                                  const physd_point *position, const physd_quat *rotation,
                                  uint32_t ticks) {
    return DRIVE(c, MOVE_KINEMATIC, move_kinematic, .body = body, .ticks = ticks,
                 .position = position ? *position : (physd_point){0},
                 .rotation = rotation ? *rotation : (physd_quat){.w = 1},
                 .has_position = position != NULL, .has_rotation = rotation != NULL);
}
