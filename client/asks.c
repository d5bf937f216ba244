// A function for each question.
#include "client/submit.h"

#include "proto/definitions.h"

physd_status client_ask(physd_connection *c, order *o, physd_ticket *ticket) {
    const physd_status status = client_submit(c, o);
    *ticket = status == PHYSD_OK ? physd_last_order(c) : 0;
    return status;
}

// As SUBMIT, for a question that has a filter.
#define ASK(c, NAME, name, given, ticket, ...)                                               \
    ({                                                                                       \
        order o;                                                                             \
        o.name = (name##_order){.op = OP_##NAME, __VA_ARGS__};                               \
        *(ticket) = 0;                                                                       \
        const physd_status adopted = client_adopt(c, &filter_schema, given, &o.name.filter); \
        adopted == PHYSD_OK ? client_ask(c, &o, ticket) : adopted;                           \
    })

physd_status physd_ask_raycast(physd_connection *c, physd_point origin, physd_vec3 direction,
                               float max_distance, const physd_filter *filter,
                               physd_ticket *ticket) {
    return ASK(c, ASK_RAYCAST, ask_raycast, filter, ticket,
               .ray = {origin, direction, max_distance});
}

physd_status physd_ask_raycast_all(physd_connection *c, physd_point origin, physd_vec3 direction,
                                   float max_distance, const physd_filter *filter,
                                   physd_ticket *ticket) {
    return ASK(c, ASK_RAYCAST_ALL, ask_raycast_all, filter, ticket,
               .ray = {origin, direction, max_distance});
}

physd_status physd_ask_raycasts(physd_connection *c, const physd_ray *rays, uint32_t count,
                                size_t stride, const physd_filter *filter, physd_ticket *ticket) {
    return ASK(c, ASK_RAYCASTS, ask_raycasts, filter, ticket,
               .rays = {rays, count, (uint32_t)stride});
}

physd_status physd_ask_cast_sphere(physd_connection *c, physd_point origin, physd_vec3 direction,
                                   float max_distance, float radius, const physd_filter *filter,
                                   physd_ticket *ticket) {
    return ASK(c, ASK_CAST_SPHERE, ask_cast_sphere, filter, ticket,
               .ray = {origin, direction, max_distance}, .radius = radius);
}

physd_status physd_ask_cast_box(physd_connection *c, physd_point origin, physd_vec3 direction,
                                float max_distance, physd_vec3 size, physd_quat rotation,
                                const physd_filter *filter, physd_ticket *ticket) {
    return ASK(c, ASK_CAST_BOX, ask_cast_box, filter, ticket,
               .ray = {origin, direction, max_distance}, .size = size, .rotation = rotation);
}

physd_status physd_ask_cast_capsule(physd_connection *c, physd_point origin, physd_vec3 direction,
                                    float max_distance, float radius, float height,
                                    physd_quat rotation, const physd_filter *filter,
                                    physd_ticket *ticket) {
    return ASK(c, ASK_CAST_CAPSULE, ask_cast_capsule, filter, ticket,
               .ray = {origin, direction, max_distance}, .radius = radius, .height = height,
               .rotation = rotation);
}

physd_status physd_ask_overlap_sphere(physd_connection *c, physd_point center, float radius,
                                      const physd_filter *filter, physd_ticket *ticket) {
    return ASK(c, ASK_OVERLAP_SPHERE, ask_overlap_sphere, filter, ticket, .center = center,
               .radius = radius);
}

physd_status physd_ask_overlap_box(physd_connection *c, physd_point center, physd_vec3 size,
                                   physd_quat rotation, const physd_filter *filter,
                                   physd_ticket *ticket) {
    return ASK(c, ASK_OVERLAP_BOX, ask_overlap_box, filter, ticket, .center = center, .size = size,
               .rotation = rotation);
}

physd_status physd_ask_move_character(physd_connection *c, physd_body_id body, physd_vec3 delta,
                                      physd_ticket *ticket) {
    order o;
    o.ask_move_character = (ask_move_character_order){OP_ASK_MOVE_CHARACTER, body, delta};
    return client_ask(c, &o, ticket);
}

physd_status physd_ask_cast_character(physd_connection *c, physd_body_id body, physd_point origin,
                                      physd_vec3 delta, physd_ticket *ticket) {
    order o;
    o.ask_cast_character = (ask_cast_character_order){OP_ASK_CAST_CHARACTER, body, origin, delta};
    return client_ask(c, &o, ticket);
}

physd_status physd_ask_shape(physd_connection *c, physd_body_id body, physd_ticket *ticket) {
    order o;
    o.ask_shape = (ask_shape_order){OP_ASK_SHAPE, body};
    return client_ask(c, &o, ticket);
}

physd_status physd_ask_recent_casts(physd_connection *c, physd_ticket *ticket) {
    return client_ask(c, &(order){.op = OP_ASK_RECENT_CASTS}, ticket);
}
