#include "proto/ops.h"

#include "proto/definitions.h"
#include "proto/error.h"
#include "proto/rules.h"

#include <string.h>

// ---- The defaults of each op. Those of a definition struct are its own schema's. ----------------

#define NEED(...)
#define MAY(kind, name, value, ...) .name = value, // NOLINT(bugprone-macro-parentheses)
#define LIST(...)
#define DEF(...)
#define OP(number, NAME, name, role, ...) \
    static const name##_order name##_defaults = {.op = OP_##NAME, __VA_ARGS__};
#include "proto/ops.def"

// ---- The fields of each op, in a scope where `self` is its struct -------------------------------

#define ENTRY(kind_, name_, ...) \
    {.name = #name_, .kind = FIELD_##kind_, .offset = offsetof(self, name_), __VA_ARGS__},
#define NEED(kind, name, ...) ENTRY(kind, name, .required = true, __VA_ARGS__)
#define MAY(kind, name, value, ...) ENTRY(kind, name, __VA_ARGS__)
#define LIST(kind, name, ...) NEED(kind, name, __VA_ARGS__)
#define DEF(type, name, ...) NEED(STRUCT, name, .schema = &type##_schema, __VA_ARGS__)

const op_info *op_describe(uint32_t op) {
    switch (op) {
#define OP(number, NAME, name_, role_, ...)                               \
    case OP_##NAME: {                                                     \
        typedef name_##_order self;                                       \
        static const field fields[] = {__VA_ARGS__{.name = NULL}};        \
        static const op_info info = {                                     \
            .role = ROLE_##role_,                                         \
            .schema = {.name = #name_,                                    \
                       .size = sizeof(self),                              \
                       .field_count = sizeof fields / sizeof *fields - 1, \
                       .fields = fields,                                  \
                       .defaults = &name_##_defaults},                    \
        };                                                                \
        return &info;                                                     \
    }
#include "proto/ops.def"
    default:
        return NULL;
    }
}

void order_init(order *out, op_code op) {
    const schema *s = &op_describe(op)->schema;
    memcpy(out, s->defaults, s->size);
    for (const field *f = s->fields; f->name; f++)
        if (field_is_inline(f))
            memcpy((char *)out + f->offset, f->schema->defaults, f->schema->size);
}

physd_filter order_ray_filter(const order *batch, uint32_t index, physd_body_id *room) {
    physd_filter both = batch->ask_raycasts.filter;
    if (batch->op == OP_ASK_RAYCASTS)
        return both;
    const physd_filtered_ray *own = array_item(&batch->ask_filtered_raycasts.rays, index);
    const physd_array lists[] = {both.exclude, own->exclude};
    both.mask &= own->mask;
    both.exclude = (physd_array){room, 0, sizeof *room};
    for (const physd_array *list = lists; list < lists + 2; list++)
        for (uint32_t i = 0; i < list->count; i++)
            room[both.exclude.count++] = *(const physd_body_id *)array_item(list, i);
    return both;
}

const physd_filter *order_filter(const order *o) {
    for (const field *f = op_describe(o->op)->schema.fields; f->name; f++)
        if (f->schema == &filter_schema)
            return field_in(f, o);
    return NULL;
}

const physd_shape_def *order_shape(const order *o) {
    switch (o->op) {
    case OP_ADD_SHAPE:
        return o->add_shape.geometry;
    case OP_ADD_BODY:
        return o->add_body.def.shape;
    case OP_SET_BODY:
        return o->set_body.changes & PHYSD_SET_BODY_SHAPE ? o->set_body.def.shape : NULL;
    case OP_ASK_CAST_SHAPE:
        return o->ask_cast_shape.shape;
    case OP_ASK_OVERLAP_SHAPE:
        return o->ask_overlap_shape.shape;
    case OP_ADD_CHARACTER:
        return o->add_character.def.shape;
    case OP_SET_CHARACTER:
        return o->set_character.changes & PHYSD_SET_CHARACTER_SHAPE ? o->set_character.def.shape
                                                                    : NULL;
    default:
        return NULL;
    }
}

physd_status set_poses_check_counts(const set_poses_order *o, physd_error *error) {
    const bool lacks_positions = o->positions.count != o->bodies.count;
    if (!lacks_positions && (o->rotations.count == 0 || o->rotations.count == o->bodies.count))
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID, "%s must have one item for each of bodies: %u (got %u)",
                     lacks_positions ? "positions" : "rotations", o->bodies.count,
                     lacks_positions ? o->positions.count : o->rotations.count);
}
