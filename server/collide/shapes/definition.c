// A shape remembers how it was defined, so that it can be saved, exported and shown.
#include "proto/definitions.h"
#include "server/collide/sdf/sdf.h"
#include "server/collide/shapes/geometry.h"

#include <string.h>

static void own_contents(const schema *s, void *object, memory *m);

static void own_array(const field *f, physd_array *array, memory *m) {
    const physd_array given = *array;
    const uint32_t size = field_value_size(f);
    char *items = memory_array(m, given.count, size);
    *array = (physd_array){items, given.count, size};
    for (uint32_t i = 0; items && i < given.count; i++, items += size) {
        memcpy(items, array_item(&given, i), size);
        if (f->kind == FIELD_STRUCT)
            own_contents(f->schema, items, m);
    }
}

static void own_definition(const schema *s, const void **pointer, memory *m) {
    void *copy = memory_array(m, 1, s->size);
    if (!copy)
        return;
    schema_adopt(s, *pointer, copy, NULL);
    own_contents(s, copy, m);
    *pointer = copy;
}

// Replaces what the object borrows by copies, and what does not count for it by defaults.
static void own_contents(const schema *s, void *object, memory *m) {
    const field_mask given = schema_fields_given(s, object, ALL_FIELDS);
    for (uint32_t i = 0; i < s->field_count; i++) {
        const field *f = &s->fields[i];
        void *value = (char *)object + f->offset;
        if (!(given >> i & 1))
            memcpy(value, field_in(f, s->defaults),
                   f->max_items ? sizeof(physd_array) : field_value_size(f));
        else if (f->max_items)
            own_array(f, value, m);
        else if (f->kind == FIELD_POINTER)
            own_definition(f->schema, value, m);
    }
}

physd_status geometry_keep_definition(const physd_shape_def *def, geometry *g, physd_error *error) {
    schema_adopt(&shape_def_schema, def, &g->definition, NULL);
    own_contents(&shape_def_schema, &g->definition, &g->memory);
    return g->memory.failed ? geometry_out_of_memory(error) : PHYSD_OK;
}

// Only the top may come to a point, so one whose bottom does is given upside down.
static physd_shape_def tapered_definition(const shape *s) {
    const bool turned = s->half.x < (float)LIMIT_SIZE_MIN;
    return (physd_shape_def){sizeof(physd_shape_def),
                             shape_public_type(s),
                             s->material,
                             .radius = turned ? s->half.z : s->half.x,
                             .height = 2 * s->half.y,
                             .top_radius = turned ? s->half.x : s->half.z,
                             .tapered = 1,
                             .scale = turned ? (vec3){1, -1, 1} : (vec3){0}};
}

physd_shape_def shape_definition(const shape *s) {
    if (s->geometry) {
        physd_shape_def def = shape_original(s).geometry->definition;
        def.scale = s->scale;
        return def;
    }
    if (shape_types[s->type]->tapered)
        return tapered_definition(s);
    const vec3 size = primitive_size(s);
    physd_shape_def def = {sizeof def, s->type, s->material, size.x / 2, size.y, .size = size};
    own_contents(&shape_def_schema, &def, NULL); // a primitive borrows nothing
    return def;
}
