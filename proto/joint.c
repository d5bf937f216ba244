#include "proto/joint.h"

#include "proto/error.h"
#include "proto/rules.h"

// ---- The axes of a generic joint ----------------------------------------------------------------

#define SELF physd_axis_def

static const field axis_fields[] = {
    MEMBER(REAL, lower, WITHIN(LIMIT_DISTANCE)),
    MEMBER(REAL, upper, WITHIN(LIMIT_DISTANCE)),
    MEMBER(REAL, motor_speed, WITHIN(LIMIT_SPEED)),
    MEMBER(REAL, max_motor_force, RANGE(0, LIMIT_FORCE)),
    MEMBER(REAL, stiffness, RANGE(0, LIMIT_FORCE)),
    MEMBER(REAL, damping, RANGE(0, LIMIT_FORCE)),
    MEMBER(REAL, target, WITHIN(LIMIT_SIZE)),
    MEMBER(REAL, frequency, RANGE(0, LIMIT_FREQUENCY)),
    MEMBER(REAL, damping_ratio, RANGE(0, LIMIT_COEFFICIENT)),
    MEMBER(REAL, max_spring_force, RANGE(0, LIMIT_FORCE)),
};

static const physd_axis_def axis_defaults = {
    .struct_size = sizeof(SELF),
    .lower = -PHYSD_NONE,
    .upper = PHYSD_NONE,
    .damping_ratio = 1,
    .max_spring_force = PHYSD_NONE,
};

physd_status check_axis(const void *axis_def, physd_error *error) {
    const physd_axis_def *a = axis_def;
    if (a->lower > a->upper)
        return error_set(error, PHYSD_INVALID, "lower must not be above upper (got %g and %g)",
                         (double)a->lower, (double)a->upper);
    if ((a->stiffness > 0 || a->damping > 0) &&
        (a->frequency > 0 || a->damping_ratio != axis_defaults.damping_ratio))
        return error_set(error, PHYSD_INVALID,
                         "%s cannot go with %s; a spring has either frequency and damping_ratio, "
                         "or stiffness and damping",
                         a->frequency > 0 ? "frequency" : "damping_ratio",
                         a->stiffness > 0 ? "stiffness" : "damping");
    return PHYSD_OK;
}

const schema axis_def_schema = {DESCRIBE("axis", axis_fields, axis_defaults), .check = check_axis};

#undef SELF
#define SELF physd_joint_axes
#define AXIS(name) MEMBER(POINTER, name, .schema = &axis_def_schema)

static const field axes_fields[] = {AXIS(x),         AXIS(y),         AXIS(z),
                                    AXIS(angular_x), AXIS(angular_y), AXIS(angular_z)};
static const physd_joint_axes all_locked = {0};
const schema joint_axes_schema = {DESCRIBE("axes", axes_fields, all_locked)};

// ---- Joints -------------------------------------------------------------------------------------

#undef SELF
#define SELF physd_joint_def
#define NOWHERE \
    { (double)PHYSD_NONE, (double)PHYSD_NONE, (double)PHYSD_NONE }

const char *const joint_type_names[] = {"ball",  "hinge",   "slider", "fixed", "distance",
                                        "wheel", "generic", "gear",   NULL};

enum {
#define SETTING(kind, name, ...) FIELD_OF_##name,
#define PLACING SETTING
#include "proto/joint.def"
};

static const field fields[] = {
#define SETTING(kind, name, value, types, ...) MEMBER(kind, name, __VA_ARGS__),
#define PLACING(kind, name, value, ...) MEMBER(kind, name, __VA_ARGS__),
#include "proto/joint.def"
};

static const physd_joint_def defaults = {
    .struct_size = sizeof(SELF),
#define SETTING(kind, name, value, ...) .name = value, // NOLINT(bugprone-macro-parentheses)
#define PLACING SETTING
#include "proto/joint.def"
};

#define BIT_OF(name) FIELD_BIT(FIELD_OF_##name)

// A gear joins two joints, and any other two bodies.
static physd_status check_ends(const void *object, physd_error *error) {
    const physd_joint_def *def = object;
    const bool is_gear = def->type == PHYSD_JOINT_GEAR;
    const field_mask bodies = BIT_OF(a) | BIT_OF(b), joints = BIT_OF(joint_a) | BIT_OF(joint_b);
    const field_mask frames = BIT_OF(local) * 2 - BIT_OF(anchor);
    const field_mask needed = is_gear ? joints : bodies, idle = is_gear ? bodies | frames : joints;
    const field_mask given = schema_fields_given(&joint_def_schema, def, needed | idle);
    if (needed & ~given)
        return error_set(error, PHYSD_INVALID, "%s is missing",
                         first_field(&joint_def_schema, needed & ~given)->name);
    if (idle & given)
        return error_set(error, PHYSD_INVALID, "%s has no meaning for a %s joint",
                         first_field(&joint_def_schema, idle & given)->name,
                         joint_type_names[def->type]);
    return PHYSD_OK;
}

const schema joint_def_schema = {DESCRIBE("joint definition", fields, defaults),
                                 .check = check_ends};

field_mask joint_settings_of(uint32_t types) {
    field_mask mask = 0;
#define SETTING(kind, name, value, own, ...) mask |= (own)&types ? BIT_OF(name) : 0;
#define PLACING(...)
#include "proto/joint.def"
    return mask;
}

void joint_settings_take(joint_settings *settings, const physd_joint_def *def, field_mask changes) {
    if (changes & BIT_OF(frequency) && def->frequency > 0)
        settings->stiffness = settings->damping = 0;
    if (changes & BIT_OF(stiffness) && def->stiffness > 0)
        settings->frequency = 0;
    if ((changes & BIT_OF(stiffness) && def->stiffness > 0) ||
        (changes & BIT_OF(damping) && def->damping > 0))
        settings->damping_ratio = defaults.damping_ratio;
#define SETTING(kind, name, ...) \
    if (changes & BIT_OF(name))  \
        settings->name = def->name;
#define PLACING(...)
#define BY_HAND(...)
#include "proto/joint.def"
}

physd_joint_def joint_def_with(const joint_settings *settings) {
    physd_joint_def def = defaults;
#define SETTING(kind, name, ...) def.name = settings->name;
#define PLACING(...)
#define BY_HAND(...)
#include "proto/joint.def"
    return def;
}

physd_axis_def joint_settings_axis(const joint_settings *s) {
    return (physd_axis_def){
        sizeof(physd_axis_def), s->lower,         s->upper,           s->motor_speed,
        s->max_motor_force,     s->stiffness,     s->damping,         s->target,
        s->frequency,           s->damping_ratio, s->max_spring_force};
}
