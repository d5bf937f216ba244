// The rows that the world publishes. A frame is the state of these tables after one tick.
#pragma once

#include "proto/physd_types.h"

typedef enum frame_table {
    TABLE_MOTION,    // motion_row by body slot
    TABLE_BODY,      // body_row by body slot
    TABLE_LABEL,     // label_row by body slot
    TABLE_TOUCH,     // touch_row, at indices that mean nothing
    TABLE_SHAPE,     // shape_row by shape slot
    TABLE_JOINT,     // joint_row by joint slot
    TABLE_LOAD,      // load_row by joint slot
    TABLE_LAW,       // law_row by the law's index
    TABLE_LAW_TABLE, // law_table_row, law by law
    TABLE_LAW_BLOCK, // LAW_BLOCK bytes of such a table
    TABLE_FIELD,     // physd_field_info by ascending id, then zeroed rows
    TABLE_VEHICLE,   // vehicle_row by vehicle slot
    TABLE_WHEEL,     // wheel_row, by wheel_row_index
    TABLE_MATERIAL,  // material_row by the material's number

    TABLE_COUNT,
} frame_table;

typedef enum motion_flag {
    MOTION_PRESENT = 1 << 0,
    MOTION_ASLEEP = 1 << 1, // never set for a static body
    MOTION_PARKED = 1 << 2, // outside the world's bounds
    MOTION_CHARACTER = 1 << 3,
    MOTION_GROUNDED = 1 << 4, // of a character
} motion_flag;

// What changes about a body every tick. An empty slot keeps the generation of its last occupant.
typedef struct motion_row {
    uint32_t generation;
    uint16_t flags;     // motion_flag bits
    uint16_t teleports; // wraps; poses with different counts are not interpolated
    physd_point position;
    physd_quat rotation;
    physd_vec3 velocity;
    physd_vec3 angular_velocity;
} motion_row;

// What only an order changes.
typedef struct body_row {
    uint64_t layer, mask, user;
    float mass;    // 0 unless dynamic
    uint8_t type;  // physd_body_type
    uint8_t shape; // physd_shape_type
    bool sensor : 1, disabled : 1, query_only : 1;
    uint8_t medium : 2;    // physd_medium_kind
    uint8_t labelled;      // if not, its label_row means nothing
    uint64_t shape_key;    // equal for equal shapes
    physd_vec3 shape_size; // of the box round a shape that is only a few numbers; else zero
    uint32_t group;
    physd_vec3 local_center, inertia; // these three are zero unless it is dynamic
    physd_quat inertia_axes;
} body_row;

// Few bodies have one, so labels stand apart, where the others cost no memory.
typedef struct label_row {
    char text[PHYSD_LABEL_SIZE];
} label_row;

// Two bodies that touch, or a sensor (a) and a body in it. A row out of use is zeroed.
typedef struct touch_row {
    physd_body_id a, b;
    physd_point point;
    physd_vec3 normal; // from a to b
    float impulse;     // along the normal, over the last tick that they were awake
    uint32_t part_a;
    uint16_t part_b; // b is dynamic, so it is no mesh
    uint16_t sensor;
} touch_row;

typedef enum shape_state {
    SHAPE_ABSENT,
    SHAPE_BUILDING,
    SHAPE_READY,
} shape_state;

typedef struct shape_row {
    uint32_t generation;
    uint32_t state; // shape_state
} shape_row;

// Zeroed for a number that has no surface of its own.
typedef struct material_row {
    uint32_t defined;
    float friction, restitution, rolling_resistance;
} material_row;

// What only an order or a break changes. An empty slot keeps the generation of its last occupant.
typedef struct joint_row {
    uint32_t generation;
    uint16_t present;
    uint16_t type; // physd_joint_type
    physd_body_id a, b;
    physd_vec3 positions[2]; // of its frames, on a and on b
    physd_quat rotations[2];
} joint_row;

// What changes about a joint every tick.
typedef struct load_row {
    physd_vec3 force, torque; // on b at its anchor, the mean over the last tick that it was awake
    float coordinate;
    uint32_t reserved;
} load_row;

// An empty slot keeps the generation of its last occupant.
typedef struct vehicle_row {
    uint32_t generation;
    uint16_t wheel_count; // 0 for an empty slot
    uint16_t type;        // physd_vehicle_type
    physd_body_id body;
    float speed, rpm;
    int32_t gear;
    float throttle, steer, brake, handbrake;
    uint32_t shifting;
} vehicle_row;

// What changes about a wheel's pose in its body's frame.
typedef struct wheel_pose {
    float lift;         // above where it rests
    float steer, angle; // about -Y, and about its axle
} wheel_pose;

// Rows beyond a vehicle's count mean nothing.
typedef struct wheel_row {
    physd_vec3 position; // where it rests
    float radius;
    wheel_pose pose;
    float speed;       // of its rim
    wheel_pose change; // in the last tick
    float slip_angle;
    float load, forward_force, side_force, slip_ratio;
    physd_vec3 normal;
    float width;
    physd_body_id ground; // zeroed if it is in the air
    uint32_t material, reserved;
} wheel_row;

// The first wheels of all vehicle slots come first, and so on, which leaves no gaps between cars.
static inline uint32_t wheel_row_index(uint32_t vehicle_slots, uint32_t vehicle, uint32_t wheel) {
    return wheel * vehicle_slots + vehicle;
}

// A row out of use is zeroed.
typedef struct law_row {
    uint32_t kind;
    uint32_t first_table, table_count;
    uint32_t settings_hash; // XXH32 of their text, by which a tool knows a law that it added
    char name[PHYSD_LAW_NAME_SIZE];
} law_row;

enum { LAW_BLOCK = 256 };

// A law's table lies in consecutive blocks, with no regard to their borders.
typedef struct law_table_row {
    uint32_t first_block, stride, count;
    uint32_t reserved;
    char name[24], columns[176];
} law_table_row;

static inline uint32_t frame_row_size(frame_table table) {
    static const uint32_t sizes[TABLE_COUNT] = {
        [TABLE_MOTION] = sizeof(motion_row), [TABLE_BODY] = sizeof(body_row),
        [TABLE_TOUCH] = sizeof(touch_row),   [TABLE_SHAPE] = sizeof(shape_row),
        [TABLE_JOINT] = sizeof(joint_row),   [TABLE_LOAD] = sizeof(load_row),
        [TABLE_LAW] = sizeof(law_row),       [TABLE_LAW_TABLE] = sizeof(law_table_row),
        [TABLE_LAW_BLOCK] = LAW_BLOCK,       [TABLE_FIELD] = sizeof(physd_field_info),
        [TABLE_LABEL] = sizeof(label_row),   [TABLE_VEHICLE] = sizeof(vehicle_row),
        [TABLE_WHEEL] = sizeof(wheel_row),   [TABLE_MATERIAL] = sizeof(material_row),
    };
    return sizes[table];
}

_Static_assert(sizeof(motion_row) == 72 && sizeof(body_row) == 96 && sizeof(touch_row) == 64 &&
                   sizeof(joint_row) == 80 && sizeof(load_row) == 32 && sizeof(vehicle_row) == 48 &&
                   sizeof(wheel_row) == 96,
               "rows are part of the protocol, and have no hidden padding");
