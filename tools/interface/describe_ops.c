// Prints facts about the wire form, in which journals keep orders: each op's number and fields, and
// some whole records.
#include "proto/codec/wire.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_SCHEMAS = 256 };

// Each is described once. A shape's schema leads back to itself.
typedef struct schemas {
    const schema *all[MAX_SCHEMAS];
    uint32_t count;
} schemas;

static const char *kind_name(field_kind kind) {
    static const char *const names[] = {
        [FIELD_BOOL] = "bool",       [FIELD_U32] = "u32",
        [FIELD_U64] = "u64",         [FIELD_ENUM] = "enum",
        [FIELD_FLAGS] = "flags",     [FIELD_REAL] = "real",
        [FIELD_VEC3] = "vec3",       [FIELD_DIRECTION] = "direction",
        [FIELD_POINT] = "point",     [FIELD_QUAT] = "quat",
        [FIELD_ID] = "id",           [FIELD_TRIANGLE] = "triangle",
        [FIELD_COUNTS] = "counts",   [FIELD_DOUBLE] = "double",
        [FIELD_FIX] = "fix",         [FIELD_BYTE] = "byte",
        [FIELD_TEXT] = "text",       [FIELD_STRUCT] = "struct",
        [FIELD_POINTER] = "pointer", [FIELD_MARKS] = "marks",
        [FIELD_CHANGES] = "marks",   [FIELD_PAIR] = "pair",
    };
    return kind < sizeof names / sizeof *names ? names[kind] : "other";
}

// A record leaves out the fields that have their defaults, so those are part of its meaning.
static void print_default(const schema *s, const field *f) {
    if (f->required || f->max_items || f->schema || f->kind == FIELD_TEXT || !s->defaults)
        return;
    const uint8_t *bytes = field_in(f, s->defaults);
    printf(" default ");
    const uint32_t size = field_is_marks(f) ? sizeof(uint32_t) : field_value_size(f); // on the wire
    for (uint32_t i = 0; i < size; i++)
        printf("%02x", bytes[i]);
}

// Optional fields may be added to a variant, but it must never need more than it did.
static void print_variants(const schema *s) {
    for (uint32_t n = 0; s->variants && s->fields[0].names[n]; n++)
        printf("schema %s.%s\tneeds fields 0x%" PRIx64 "\n", s->name, s->fields[0].names[n],
               s->variants[n].required);
}

static void describe(const schema *s, schemas *seen) {
    for (uint32_t i = 0; i < seen->count; i++)
        if (seen->all[i] == s)
            return;
    if (seen->count < MAX_SCHEMAS)
        seen->all[seen->count++] = s;
    printf("schema %s\t%s\n", s->name, s->variants ? "variants" : "plain");
    print_variants(s);
    for (uint32_t i = 0; i < s->field_count; i++) {
        const field *f = &s->fields[i];
        printf("field %s.%02u\t%s: %s%s%s%s%s", s->name, i, f->name, f->max_items ? "list of " : "",
               kind_name(f->kind), f->schema ? " " : "", f->schema ? f->schema->name : "",
               f->required ? " required" : "");
        print_default(s, f);
        putchar('\n');
        for (uint32_t n = 0; f->names && f->names[n]; n++)
            printf("word %s.%s.%s\t%u\n", s->name, f->name, f->names[n], n);
        if (f->schema)
            describe(f->schema, seen);
    }
}

static void print_record(const order *o) {
    uint32_t words[256];
    const size_t size = order_encode(o, words, sizeof words);
    printf("record %s\t", op_describe(o->op)->schema.name);
    for (size_t i = 0; size <= sizeof words && i < size / sizeof *words; i++)
        printf("%s%" PRIx32, i ? " " : "", words[i]);
    putchar('\n');
}

// Between them they have plain values, marks, nested structs, arrays and a text.
static void print_records(void) {
    order o;
    order_init(&o, OP_BEGIN_GROUP);
    o.begin_group.tick = UINT64_C(0x1122334455667788);
    o.begin_group.has_tick = 1;
    print_record(&o);

    order_init(&o, OP_ADD_SHAPE);
    const schema *shapes = op_describe(OP_ADD_SHAPE)->schema.fields[1].schema;
    physd_shape_def mesh = *(const physd_shape_def *)shapes->defaults;
    const physd_vec3 corners[] = {{0, 0, 0}, {0, 0, 1}, {1, 0, 0}};
    const uint32_t face[] = {0, 1, 2};
    mesh.type = PHYSD_SHAPE_MESH;
    mesh.vertices = (physd_array){corners, 3, sizeof *corners};
    mesh.triangles = (physd_array){face, 1, sizeof face};
    o.add_shape.shape = (physd_shape_id){3, 4};
    o.add_shape.geometry = &mesh;
    print_record(&o);

    order_init(&o, OP_ADD_BODY);
    o.add_body.body = (physd_body_id){5, 6};
    o.add_body.def.shape = &mesh;
    o.add_body.def.position = (physd_point){1, 2, 3};
    o.add_body.def.rotation = (physd_quat){0, 1, 0, 0};
    o.add_body.def.sensor = true;
    o.add_body.def.label = "crate";
    print_record(&o);
}

int main(void) {
    schemas seen = {0};
    for (uint32_t op = 0; op < OP_END; op++) {
        const op_info *info = op_describe(op);
        if (!info)
            continue;
        printf("op %s\t%u\n", info->schema.name, op);
        describe(&info->schema, &seen);
    }
    print_records();
    return fflush(stdout) != 0;
}
