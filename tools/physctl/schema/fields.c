// The schemas of orders and definitions, from their tables of fields.
#include "tools/physctl/schema/schema.h"

#include "proto/check.h"
#include "proto/definitions.h"
#include "proto/formats/order_writer.h"
#include "proto/formats/reader.h"
#include "proto/formats/words.h"
#include "proto/limit.h"

#include <math.h>

// What proto/formats/shape.c reads besides the fields: a key that stands for others, or lists
// within lists, whose lengths do.
static const struct shorthand {
    physd_shape_type type;
    const char *key;
    const char *instead_of[3];
    uint32_t depth; // of the lists, at most; 0 for the name of a file
} shorthands[] = {
    {PHYSD_SHAPE_HULL, "file", {"points"}, 0},
    {PHYSD_SHAPE_MESH, "file", {"vertices", "triangles"}, 0},
    {PHYSD_SHAPE_HEIGHTFIELD, "heights", {"columns"}, 2},
    {PHYSD_SHAPE_HEIGHTFIELD, "materials", {NULL}, 2},
    {PHYSD_SHAPE_SDF, "distances", {NULL}, 3},
    {0},
};

static const struct shorthand *shorthands_of(const schema *s) {
    static const struct shorthand none = {0};
    return s == &shape_def_schema ? shorthands : &none;
}

// ---- Values -------------------------------------------------------------------------------------

static void write_number(json_writer *w, const char *type, double min, double max) {
    json_write_text(w, "type", type);
    if (isfinite(min))
        json_write_double(w, "minimum", min);
    if (isfinite(max))
        json_write_double(w, "maximum", max);
}

static void write_tuple(json_writer *w, uint32_t count, const char *type, double min, double max) {
    json_write_text(w, "type", "array");
    json_write_count(w, "minItems", count);
    json_write_count(w, "maxItems", count);
    json_begin_object(w, "items");
    write_number(w, type, min, max);
    json_end_object(w);
}

static void write_number_or_text(json_writer *w, const char *type, const char *pattern) {
    schema_write_names(w, "type", (const char *[]){type, "string", NULL});
    json_write_text(w, "pattern", pattern);
}

// The structs that have been referred to, and so need a definition.
static const schema *referred_to[OP_END];

static void refer_to(json_writer *w, const schema *s) {
    const schema **known = referred_to;
    while (*known && *known != s)
        known++;
    *known = s;
    schema_write_reference(w, "", s->name);
}

void schema_write_value(json_writer *w, const field *f) {
    const double far = (double)INFINITY;
    switch (f->kind) {
    case FIELD_BOOL:
        json_write_text(w, "type", "boolean");
        break;
    case FIELD_U32:
        write_number(w, "integer", f->min, f->max);
        break;
    case FIELD_BYTE:
        write_number(w, "integer", 0, UINT8_MAX);
        break;
    case FIELD_ID:
        write_number(w, "integer", 0, LIMIT_SLOTS - 1);
        break;
    case FIELD_REAL:
    case FIELD_DOUBLE:
        write_number(w, "number", f->min, f->max);
        break;
    case FIELD_U64:
        write_number_or_text(w, "integer", "^(0x[0-9a-fA-F]{1,16}|[0-9]{1,20})$");
        json_write_count(w, "minimum", 0);
        break;
    case FIELD_FIX:
        write_number_or_text(w, "number", "^0x[0-9a-fA-F]{32}$");
        break;
    case FIELD_PAIR:
    case FIELD_VEC3:
    case FIELD_POINT:
        write_tuple(w, f->kind == FIELD_PAIR ? 2 : 3, "number", f->min, f->max);
        break;
    case FIELD_DIRECTION:
    case FIELD_QUAT:
        write_tuple(w, f->kind == FIELD_QUAT ? 4 : 3, "number", -far, far);
        break;
    case FIELD_TRIANGLE:
        write_tuple(w, 3, "integer", 0, LIMIT_VERTICES - 1);
        break;
    case FIELD_COUNTS:
        write_tuple(w, 3, "integer", f->min, f->max);
        break;
    case FIELD_ENUM:
        schema_write_names(w, "enum", f->names);
        break;
    case FIELD_FLAGS:
        json_write_text(w, "type", "array");
        json_begin_object(w, "items");
        schema_write_names(w, "enum", f->names);
        json_end_object(w);
        break;
    case FIELD_TEXT:
        json_write_text(w, "type", "string");
        json_write_count(w, "maxLength", (uint64_t)f->max);
        break;
    case FIELD_STRUCT:
    case FIELD_POINTER:
        refer_to(w, f->schema);
        break;
    case FIELD_MARKS:
    case FIELD_CHANGES:
        break;
    }
}

// Its items are values, or lists like it that are one level less deep.
static void write_list(json_writer *w, const field *f, uint32_t depth) {
    if (f->kind == FIELD_BYTE) {
        schema_write_names(w, "type", (const char *[]){"array", "object", "string", NULL});
        json_write_text(w, "pattern", "^0x[0-9a-fA-F]*$");
    } else {
        json_write_text(w, "type", "array");
    }
    json_write_count(w, "maxItems", f->max_items);
    json_begin_object(w, "items");
    if (depth > 1) {
        json_begin_list(w, "anyOf");
        json_begin_object(w, NULL);
        write_list(w, f, depth - 1);
        json_end_object(w);
        json_begin_object(w, NULL);
    }
    schema_write_value(w, f);
    if (depth > 1) {
        json_end_object(w);
        json_end_list(w);
    }
    json_end_object(w);
}

// ---- Structs ------------------------------------------------------------------------------------

// A default that its own field would refuse stands for "none", as does that of a marked field.
static bool has_default(const schema *s, const field *f) {
    const bool marked = f + 1 < s->fields + s->field_count && f[1].kind == FIELD_MARKS;
    return !f->required && !marked && !f->max_items && f->kind != FIELD_TEXT &&
           f->kind != FIELD_POINTER && field_check(f, s->defaults, &(physd_error){0}) == PHYSD_OK;
}

static void write_properties(json_writer *w, const schema *s) {
    for (const field *f = s->fields; f < s->fields + s->field_count; f++) {
        if (field_is_inline(f))
            write_properties(w, f->schema);
        if (field_is_inline(f) || field_is_marks(f))
            continue;
        uint32_t depth = f->max_items > 0;
        for (const struct shorthand *h = shorthands_of(s); h->key; h++)
            depth = same_name(h->key, f->name) ? h->depth : depth;
        json_begin_object(w, f->name);
        if (depth)
            write_list(w, f, depth);
        else
            schema_write_value(w, f);
        if (has_default(s, f))
            json_write_value(w, "default", f, field_in(f, s->defaults));
        json_end_object(w);
    }
}

static field_mask required_fields(const schema *s) {
    field_mask required = 0;
    for (uint32_t i = 0; i < s->field_count; i++)
        required |= (field_mask)(s->fields[i].required && !s->fields[i].partial) << i;
    return required;
}

// Items of a list: the keys of the `wanted` fields. An inline struct stands for its required ones.
static void write_keys(json_writer *w, const schema *s, field_mask wanted) {
    for (; wanted; wanted &= wanted - 1) {
        const field *f = first_field(s, wanted);
        if (field_is_inline(f))
            write_keys(w, f->schema, required_fields(f->schema));
        else if (!field_is_marks(f))
            json_write_text(w, NULL, f->name);
    }
}

static void write_required(json_writer *w, const schema *s, field_mask required) {
    json_begin_list(w, "required");
    write_keys(w, s, required);
    json_end_list(w);
}

// What one type of the definition `s` needs and admits. `outer` holds it inline, or is `s`.
static void write_variant(json_writer *w, const schema *outer, const schema *s, uint32_t type) {
    const variant v = s->variants[type];
    field_mask excused = 0;
    const char *file = NULL;
    for (const struct shorthand *h = shorthands_of(s); h->key; h++) {
        for (const char *const *key = h->instead_of; h->type == type && *key; key++)
            excused |= FIELD_BIT(schema_field(s, *key) - s->fields);
        file = h->type == type && h->depth == 0 ? h->key : file;
    }
    json_begin_object(w, "propertyNames");
    json_begin_list(w, "enum");
    if (outer != s)
        write_keys(w, outer, required_fields(outer));
    write_keys(w, s, 1 | v.required | v.optional);
    if (file)
        json_write_text(w, NULL, file);
    json_end_list(w);
    json_end_object(w);
    write_required(w, s, v.required & ~excused);
    if (!file)
        return;
    json_begin_list(w, "oneOf");
    json_begin_object(w, NULL);
    write_required(w, s, excused);
    json_end_object(w);
    json_begin_object(w, NULL);
    schema_write_names(w, "required", (const char *[]){file, NULL});
    json_end_object(w);
    json_end_list(w);
}

static void write_joint_ends(json_writer *w) {
    schema_write_condition(w, "type", joint_type_names[PHYSD_JOINT_GEAR]);
    json_begin_object(w, "then");
    schema_write_names(w, "required", (const char *[]){"joint_a", "joint_b", NULL});
    json_end_object(w);
    json_begin_object(w, "else");
    schema_write_names(w, "required", (const char *[]){"a", "b", NULL});
    json_end_object(w);
}

static void write_variants(json_writer *w, const schema *outer) {
    const field *last = &outer->fields[outer->field_count - 1];
    const schema *s = field_is_inline(last) ? last->schema : outer;
    if (s == &joint_def_schema)
        write_joint_ends(w);
    if (!s->variants)
        return;
    json_begin_tall_list(w, "allOf");
    for (uint32_t type = 0; s->fields->names[type]; type++) {
        json_begin_tall_object(w, NULL);
        schema_write_condition(w, s->fields->name, s->fields->names[type]);
        json_begin_object(w, "then");
        write_variant(w, outer, s, type);
        json_end_object(w);
        json_end_object(w);
    }
    json_end_list(w);
}

void schema_write_struct(json_writer *w, const schema *s, bool slot) {
    const bool shape = s == &shape_def_schema; // for which the slot of a shared one may stand
    if (shape) {
        schema_write_names(w, "type", (const char *[]){"object", "integer", NULL});
        json_write_count(w, "minimum", 0);
    } else {
        json_write_text(w, "type", "object");
    }
    json_begin_tall_object(w, "properties");
    write_properties(w, s);
    if (shape) {
        json_begin_object(w, "file");
        json_write_text(w, "type", "string");
        json_end_object(w);
    } else if (s == &child_schema) {
        json_begin_object(w, "scale");
        schema_write_value(w, schema_field(&shape_def_schema, "scale"));
        json_end_object(w);
    }
    json_end_object(w);
    json_write_bool(w, "additionalProperties", false);
    write_required(w, s, required_fields(s) & ~(field_mask)slot);
    write_variants(w, s);
}

static void write_order(json_writer *w, const schema *s) {
    json_begin_tall_object(w, NULL);
    schema_write_condition(w, "op", s->name);
    json_begin_tall_object(w, "then");
    json_begin_tall_object(w, "properties");
    json_write_bool(w, "op", true);
    write_properties(w, s);
    json_end_object(w);
    json_write_bool(w, "additionalProperties", false);
    write_required(w, s, required_fields(s));
    json_end_object(w);
    json_end_object(w);
}

void schema_write_orders(json_writer *w, const op_code *ops) {
    json_write_text(w, "type", "object");
    schema_write_names(w, "required", (const char *[]){"op", NULL});
    json_begin_object(w, "properties");
    json_begin_object(w, "op");
    json_begin_list(w, "enum");
    for (const op_code *op = ops; *op; op++)
        json_write_text(w, NULL, op_describe(*op)->schema.name);
    json_end_list(w);
    json_end_object(w);
    json_end_object(w);
    json_begin_tall_list(w, "allOf");
    for (const op_code *op = ops; *op; op++)
        write_order(w, &op_describe(*op)->schema);
    json_end_list(w);
}

void schema_write_definitions(json_writer *w) {
    for (const schema *const *s = referred_to; *s; s++) {
        json_begin_tall_object(w, (*s)->name);
        schema_write_struct(w, *s, false);
        json_end_object(w);
    }
}
