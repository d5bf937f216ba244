#include "proto/messages.h"

#include "proto/error.h"

#include <string.h>

// A group holds only what the world itself deals with, and at once.
static bool may_be_grouped(op_role role) {
    return role != ROLE_CONTROL && role != ROLE_SAVED && role != ROLE_SHAPE && role != ROLE_CASTS;
}

physd_status op_check_allowed(op_code op, bool observer, bool in_group, physd_error *error) {
    const op_info *info = op_describe(op);
    if (observer && (!op_is_question(info) || op_changes_world(info) || op == OP_RESTORE))
        return error_set(error, PHYSD_DENIED, "an observer may not change the world, as %s does",
                         info->schema.name);
    if (op == OP_END_GROUP)
        return in_group ? PHYSD_OK
                        : error_set(error, PHYSD_INVALID, "there is no open group to end");
    if (in_group && !may_be_grouped(info->role))
        return error_set(error, PHYSD_INVALID, "%s cannot be part of a group", info->schema.name);
    return PHYSD_OK;
}

const slot_kind_info *slot_kind_describe(slot_kind kind) {
    static const slot_kind_info kinds[SLOT_KIND_COUNT] = {
        [SLOT_BODY] = {"body", "--max-bodies", TABLE_MOTION, MOTION_PRESENT},
        [SLOT_SHAPE] = {"shape", "--max-shapes", TABLE_SHAPE, UINT16_MAX},
        [SLOT_JOINT] = {"joint", "--max-joints", TABLE_JOINT, UINT16_MAX},
        [SLOT_VEHICLE] = {"vehicle", "--max-bodies", TABLE_VEHICLE, UINT16_MAX},
    };
    return &kinds[kind];
}

#define KIND_OF(value)                      \
    _Generic(value, physd_body_id           \
             : SLOT_BODY, physd_shape_id    \
             : SLOT_SHAPE, physd_joint_id   \
             : SLOT_JOINT, physd_vehicle_id \
             : SLOT_VEHICLE, default        \
             : SLOT_KIND_COUNT)

static void consider(order_subject *subject, slot_kind kind, const order *o, const void *value) {
    if (subject->kind != SLOT_KIND_COUNT || kind == SLOT_KIND_COUNT)
        return;
    subject->kind = kind;
    subject->offset = (uint32_t)((const char *)value - (const char *)o);
    memcpy(&subject->id, value, sizeof subject->id);
}

order_subject order_subject_of(const order *o) {
    order_subject subject = {.kind = SLOT_KIND_COUNT};
    switch (o->op) {
#define NEED(kind, name, ...) consider(&subject, KIND_OF(self->name), o, &self->name);
#define MAY(...)
#define LIST(...)
#define DEF(...)
#define OP(number, NAME, name, role, ...)                            \
    case OP_##NAME: {                                                \
        __attribute__((unused)) const name##_order *self = &o->name; \
        __VA_ARGS__                                                  \
        break;                                                       \
    }
#include "proto/ops.def"
    default:
        break;
    }
    return subject;
}
