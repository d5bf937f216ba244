// Orders as C structs, and what is known about each op. All of it is made from ops.def.
#pragma once

#include "proto/schema.h"

typedef enum op_code {
#define OP(number, NAME, ...) OP_##NAME = (number),
#include "proto/ops.def"
    OP_END,
} op_code;

typedef enum op_role {
    ROLE_CONTROL,  // served before the world
    ROLE_ORDER,    // changes the world
    ROLE_HIT,      // a question answered by one physd_hit
    ROLE_HITS,     // by any number of them
    ROLE_SAVED,    // by one physd_saved; it concerns a file, and is served before the world
    ROLE_FOUND,    // by any number of physd_body_id, ascending
    ROLE_SHAPE,    // by bytes: the shape's key, then the record of an add_shape that would make it
    ROLE_CASTS,    // by any number of physd_cast, oldest first
    ROLE_MOVED,    // by one physd_moved; unlike the other questions, it changes the world
    ROLE_OBSERVED, // by any number of physd_observation
    ROLE_SAMPLES,  // by any number of physd_fix128
    ROLE_BYTES,    // by a law's own bytes
    ROLE_OVERLAPS, // by a physd_hit for each body, by ascending slot
} op_role;

#define C_TYPE_BOOL bool
#define C_TYPE_U32 uint32_t
#define C_TYPE_U64 uint64_t
#define C_TYPE_MARKS uint32_t
#define C_TYPE_CHANGES field_mask
#define C_TYPE_REAL float
#define C_TYPE_VEC3 physd_vec3
#define C_TYPE_POINT physd_point
#define C_TYPE_QUAT physd_quat
#define C_TYPE_QUATS physd_array
#define C_TYPE_BODY_ID physd_body_id
#define C_TYPE_SHAPE_ID physd_shape_id
#define C_TYPE_JOINT_ID physd_joint_id
#define C_TYPE_VEHICLE_ID physd_vehicle_id
#define C_TYPE_TEXT const char *
#define C_TYPE_SHAPE const physd_shape_def *

// The table's kinds that are one kind of field.
#define FIELD_QUATS FIELD_QUAT
#define FIELD_BODY_ID FIELD_ID
#define FIELD_SHAPE_ID FIELD_ID
#define FIELD_JOINT_ID FIELD_ID
#define FIELD_VEHICLE_ID FIELD_ID
#define FIELD_SHAPE FIELD_POINTER

// One struct for each op: add_body_order, step_order...
#define NEED(kind, name, ...) C_TYPE_##kind name;
#define MAY(kind, name, ...) C_TYPE_##kind name;
#define LIST(kind, name, ...) physd_array name;
#define DEF(type, name, ...) physd_##type name;
#define OP(number, NAME, name, role, ...) \
    typedef struct {                      \
        op_code op;                       \
        __VA_ARGS__                       \
    } name##_order;
#include "proto/ops.def"

// Any order. It borrows what its pointers and arrays lead to.
typedef union order {
    op_code op;
#define OP(number, NAME, name, ...) name##_order name;
#include "proto/ops.def"
} order;

typedef struct op_info {
    op_role role;
    schema schema; // named after the op
} op_info;

// NULL for a number that no op has.
const op_info *op_describe(uint32_t op);

// Makes `out` an order of a known op with every field at its default.
void order_init(order *out, op_code op);

static inline bool op_is_question(const op_info *info) {
    return info->role > ROLE_ORDER;
}

// Whether world_apply can change anything by it, so that a journal has to record it.
static inline bool op_changes_world(const op_info *info) {
    return info->role == ROLE_ORDER || info->role == ROLE_MOVED;
}

// Either kind of batch can be read as an ask_raycasts.
static inline bool op_is_ray_batch(op_code op) {
    return op == OP_ASK_RAYCASTS || op == OP_ASK_FILTERED_RAYCASTS;
}

// What one ray of a batch sees. The result may borrow `room`, for twice LIMIT_EXCLUDE ids.
physd_filter order_ray_filter(const order *batch, uint32_t index, physd_body_id *room);

// The filter of a cast or an overlap, or NULL.
const physd_filter *order_filter(const order *o);

// The shape definition that the order brings, or NULL.
const physd_shape_def *order_shape(const order *o);

// Refuses lists of different lengths.
physd_status set_poses_check_counts(const set_poses_order *o, physd_error *error);

// One item as the set_body that does the same: fills in its members, and returns their bits.
static inline field_mask set_poses_item(const set_poses_order *o, uint32_t index,
                                        physd_body_def *def) {
    memcpy(&def->position, array_item(&o->positions, index), sizeof def->position); // unaligned
    if (o->rotations.count == 0)
        return PHYSD_SET_BODY_POSITION;
    def->rotation = *(const physd_quat *)array_item(&o->rotations, index);
    return PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_ROTATION;
}
