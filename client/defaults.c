// The defaults that a caller's definitions start from.
#include "client/connection.h"

#include "client/results.h"
#include "proto/definitions.h"

static const physd_options options_defaults = {
    .struct_size = sizeof options_defaults,
    .backlog_bytes = 1 << 30,
    .timeout_ms = 5000,
};

const schema options_schema = {
    .name = "options struct", .size = sizeof options_defaults, .defaults = &options_defaults};

#define DEFINE_INIT(function, type, def, schema)                 \
    void function(__typeof__(type) *(def), size_t size) {        \
        put_result(def, size, (schema).defaults, (schema).size); \
        (def)->struct_size = (uint32_t)size;                     \
    }

DEFINE_INIT(physd_options_init, physd_options, options, options_schema)
DEFINE_INIT(physd_shape_def_init, physd_shape_def, def, shape_def_schema)
DEFINE_INIT(physd_body_def_init, physd_body_def, def, body_def_schema)
DEFINE_INIT(physd_medium_def_init, physd_medium_def, def, medium_def_schema)
DEFINE_INIT(physd_joint_def_init, physd_joint_def, def, joint_def_schema)
DEFINE_INIT(physd_axis_def_init, physd_axis_def, def, axis_def_schema)
DEFINE_INIT(physd_character_def_init, physd_character_def, def, character_def_schema)
DEFINE_INIT(physd_vehicle_def_init, physd_vehicle_def, def, vehicle_def_schema)
DEFINE_INIT(physd_field_def_init, physd_field_def, def, field_def_schema)
DEFINE_INIT(physd_road_def_init, physd_road_def, def, road_def_schema)
DEFINE_INIT(physd_link_def_init, physd_link_def, def, link_def_schema)
DEFINE_INIT(physd_layout_def_init, physd_layout_def, def, layout_def_schema)
DEFINE_INIT(physd_zone_def_init, physd_zone_def, def, zone_def_schema)
DEFINE_INIT(physd_agent_def_init, physd_agent_def, def, agent_def_schema)
DEFINE_INIT(physd_filter_init, physd_filter, filter, filter_schema)

void physd_wheel_def_init(physd_wheel_def *def) {
    *def = wheel_def_defaults;
}
