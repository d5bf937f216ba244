// The schemas of the public definition structs: their fields, limits and defaults.
#pragma once

#include "proto/joint.h"
#include "proto/vehicle.h"

extern const schema shape_def_schema;
extern const schema child_schema;
extern const schema body_def_schema, medium_def_schema;
extern const schema character_def_schema;
extern const schema filter_schema;
extern const schema ray_schema, filtered_ray_schema;
extern const schema field_def_schema;
extern const schema road_def_schema, link_def_schema, layout_def_schema, zone_def_schema,
    agent_def_schema;

extern const physd_body_def body_def_defaults;
extern const physd_medium_def medium_def_defaults;
extern const physd_character_def character_def_defaults;

extern const char *const zone_policy_names[];

// Whether a valid type has a mass, so that it can be a dynamic body. A compound has one only if all
// its children do.
bool shape_type_is_solid(physd_shape_type type);

// Whether a valid definition is a shared shape, or has one among its children at any depth.
bool shape_def_names_shared(const physd_shape_def *def);

#define NO_CHILD "cannot be a plane or an sdf in a compound; give that a body of its own"

physd_status check_capsule_height(float radius, float height, physd_error *error);

static inline bool medium_def_has_gravity(const physd_medium_def *def) {
    return def->gravity.x != PHYSD_NONE;
}

static inline float medium_def_density(const physd_medium_def *def) {
    return def->density != PHYSD_NONE ? def->density : medium_def_has_gravity(def) ? 0 : 1000;
}

static inline physd_medium_kind medium_kind_of(float density, bool has_gravity) {
    if (density > 0)
        return density >= 100 ? PHYSD_MEDIUM_LIQUID : PHYSD_MEDIUM_GAS;
    return has_gravity ? PHYSD_MEDIUM_GRAVITY : PHYSD_MEDIUM_NONE;
}

// Of a valid definition, or of NULL.
physd_medium_kind medium_def_kind(const physd_medium_def *def);
const char *medium_kind_name(physd_medium_kind kind); // NULL for none

// The least turn that takes +Y onto `up`, which is of any length but zero.
physd_quat character_rotation(physd_vec3 up);
