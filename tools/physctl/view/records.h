// What the page is told of anything that it draws as a body.
#pragma once

#include "proto/physd_types.h"

// Sent when it comes, and when any of this changes.
typedef struct body_record {
    physd_body_id body;
    uint64_t shape_key;
    physd_vec3 shape_size;
    uint16_t shape, sensor;
    char label[PHYSD_LABEL_SIZE];
} body_record;

// Sent when it moves.
typedef struct motion_record {
    physd_point position;
    physd_quat rotation;
    float shade; // from shade_of
    uint32_t slot;
} motion_record;

_Static_assert(sizeof(body_record) == 80 && sizeof(motion_record) == 48, "as the page reads them");

typedef enum body_look {
    LOOK_STATIC,
    LOOK_AWAKE,
    LOOK_ASLEEP,
    LOOK_KINEMATIC,
    LOOK_CHARACTER,
    LOOK_PARKED,
    LOOK_SENSOR,
    LOOK_AGENT,
    LOOK_SEATED,
    LOOK_QUEUED,
    LOOK_LIQUID, // the media, in the order of physd_medium_kind
    LOOK_GAS,
    LOOK_GRAVITY,
} body_look;

// What it may be coloured by, in one number: its look, and a fraction that grows with its speed.
static inline float shade_of(body_look look, float speed) {
    const float middle_speed = 3; // m/s, half way up the page's scale
    return (float)look + 0.999f * speed / (speed + middle_speed);
}

static inline float length_of(physd_vec3 v) {
    return __builtin_sqrtf(v.x * v.x + v.y * v.y + v.z * v.z);
}
