// What follows from the table of a joint's fields, joint.def.
#pragma once

#include "proto/schema.h"

extern const schema joint_def_schema;
extern const char *const joint_type_names[];

// Sets of joint types, for the table.
#define JOINTS(TYPE) (1 << PHYSD_JOINT_##TYPE)
enum {
    ALL_JOINTS = 0xffff,
    MOVABLE_JOINTS =
        JOINTS(BALL) | JOINTS(HINGE) | JOINTS(SLIDER) | JOINTS(DISTANCE) | JOINTS(WHEEL),
    ONLY_ON_ADD = ALL_JOINTS + 1,
};

// The settings as they were given. A bool takes a word, so that there is no padding to hash.
typedef struct joint_settings {
#define WIDENED(value) __typeof__(_Generic(value, bool : (uint32_t)0, default : (value)))
#define SETTING(kind, name, ...) WIDENED((physd_joint_def){0}.name) name;
#define PLACING(...)
#include "proto/joint.def"
#undef WIDENED
} joint_settings;

// The settings whose `types` have any of these bits.
field_mask joint_settings_of(uint32_t types);

// Takes the members of `def` that `changes` names.
void joint_settings_take(joint_settings *settings, const physd_joint_def *def, field_mask changes);

// A definition with these settings, and defaults for the rest.
physd_joint_def joint_def_with(const joint_settings *settings);
