#include "proto/joint.h"

#include "proto/rules.h"

#define SELF physd_joint_def
#define NOWHERE \
    { (double)PHYSD_NONE, (double)PHYSD_NONE, (double)PHYSD_NONE }

const char *const joint_type_names[] = {"ball",     "hinge", "slider", "fixed",
                                        "distance", "wheel", NULL};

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

const schema joint_def_schema = {DESCRIBE("joint definition", fields, defaults)};

field_mask joint_settings_of(uint32_t types) {
    field_mask mask = 0;
#define SETTING(kind, name, value, own, ...) mask |= (own)&types ? FIELD_BIT(FIELD_OF_##name) : 0;
#define PLACING(...)
#include "proto/joint.def"
    return mask;
}

void joint_settings_take(joint_settings *settings, const physd_joint_def *def, field_mask changes) {
#define SETTING(kind, name, ...)              \
    if (changes & FIELD_BIT(FIELD_OF_##name)) \
        settings->name = def->name;
#define PLACING(...)
#include "proto/joint.def"
}

physd_joint_def joint_def_with(const joint_settings *settings) {
    physd_joint_def def = defaults;
#define SETTING(kind, name, ...) def.name = settings->name;
#define PLACING(...)
#include "proto/joint.def"
    return def;
}
