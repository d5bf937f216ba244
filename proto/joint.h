// What follows from the table of a joint's fields, joint.def.
#pragma once

#include "proto/schema.h"

extern const schema joint_def_schema, joint_axes_schema, axis_def_schema;
extern const char *const joint_type_names[];

// Sets of joint types, for the table.
#define JOINTS(TYPE) (1 << PHYSD_JOINT_##TYPE)
enum {
    ALL_JOINTS = 0xffff,
    MOVABLE_JOINTS =
        JOINTS(BALL) | JOINTS(HINGE) | JOINTS(SLIDER) | JOINTS(DISTANCE) | JOINTS(WHEEL),
    SWINGING_JOINTS = JOINTS(BALL) | JOINTS(GENERIC),
    ONLY_ON_ADD = ALL_JOINTS + 1,
};

#define NO_SWING_LIMITS \
    { PHYSD_NONE, PHYSD_NONE }

enum { GENERIC_AXES = 6 };

// In the order of physd_joint_axes.
static inline const physd_axis_def *joint_def_axis(const physd_joint_def *def, uint32_t index) {
    const physd_joint_axes *a = &def->axes;
    return (const physd_axis_def *[]){
        a->x, a->y, a->z, a->angular_x, a->angular_y, a->angular_z}[index];
}

// The settings as they were given. A bool takes a word, so that there is no padding to hash.
typedef struct joint_settings {
#define WIDENED(value) __typeof__(_Generic(value, bool : (uint32_t)0, default : (value)))
#define SETTING(kind, name, ...) WIDENED((physd_joint_def){0}.name) name;
#define PLACING(...)
#define BY_HAND(...)
#include "proto/joint.def"
#undef WIDENED
} joint_settings;

// The settings whose `types` have any of these bits.
field_mask joint_settings_of(uint32_t types);

// Takes the members of `def` that `changes` names. A frequency or a stiffness replaces a spring of
// the other form.
void joint_settings_take(joint_settings *settings, const physd_joint_def *def, field_mask changes);

// A definition with these settings, and defaults for the rest.
physd_joint_def joint_def_with(const joint_settings *settings);

// The limits, motor and spring of a joint that has one set of them.
physd_axis_def joint_settings_axis(const joint_settings *settings);

// Refuses limits that cross, and a spring in both forms.
physd_status check_axis(const void *axis_def, physd_error *error);
