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

static void init_definition(const schema *s, void *definition, size_t size) {
    put_result(definition, size, s->defaults, s->size);
    *(uint32_t *)definition = (uint32_t)size;
}

void physd_options_init(physd_options *options, size_t size) {
    init_definition(&options_schema, options, size);
}

void physd_shape_def_init(physd_shape_def *def, size_t size) {
    init_definition(&shape_def_schema, def, size);
}

void physd_body_def_init(physd_body_def *def, size_t size) {
    init_definition(&body_def_schema, def, size);
}

void physd_joint_def_init(physd_joint_def *def, size_t size) {
    init_definition(&joint_def_schema, def, size);
}

void physd_character_def_init(physd_character_def *def, size_t size) {
    init_definition(&character_def_schema, def, size);
}

void physd_field_def_init(physd_field_def *def, size_t size) {
    init_definition(&field_def_schema, def, size);
}

void physd_road_def_init(physd_road_def *def, size_t size) {
    init_definition(&road_def_schema, def, size);
}

void physd_link_def_init(physd_link_def *def, size_t size) {
    init_definition(&link_def_schema, def, size);
}

void physd_layout_def_init(physd_layout_def *def, size_t size) {
    init_definition(&layout_def_schema, def, size);
}

void physd_zone_def_init(physd_zone_def *def, size_t size) {
    init_definition(&zone_def_schema, def, size);
}

void physd_agent_def_init(physd_agent_def *def, size_t size) {
    init_definition(&agent_def_schema, def, size);
}

void physd_filter_init(physd_filter *filter, size_t size) {
    init_definition(&filter_schema, filter, size);
}
