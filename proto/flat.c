#include "proto/flat.h"

#include "proto/flat_put.h"

// ---- Arrays -------------------------------------------------------------------------------------

// One field of all items at a time, so that its kind is looked at only once.
bool flat_items_are_good(const field *f, physd_array array) {
    bool good = true;
#define EVERY_ITEM(test)                                 \
    for (uint32_t i = 0; good && i < array.count; i++) { \
        const void *item = array_item(&array, i);        \
        good = (test);                                   \
    }                                                    \
    return good
    switch (f->kind) {
    case FIELD_REAL:
        EVERY_ITEM(flat_are_within(item, 1, f));
    case FIELD_VEC3:
        EVERY_ITEM(flat_are_within(item, 3, f));
    case FIELD_DIRECTION:
        EVERY_ITEM(flat_have_length(item, 3));
    case FIELD_POINT:
        EVERY_ITEM(flat_is_point_within(item, f));
    case FIELD_STRUCT:
        good = f->schema->dense && !f->schema->check;
        for (uint32_t i = 0; good && i < f->schema->field_count; i++) {
            const field *member = &f->schema->fields[i];
            good = flat_items_are_good(
                member, (physd_array){field_in(member, array.items), array.count, array.stride});
        }
        return good;
    default:
        return false;
    }
#undef EVERY_ITEM
}

// ---- Writing ------------------------------------------------------------------------------------

char *flat_put_struct(char *at, const schema *s, const void *object) {
    if (s->variants || s->check)
        return NULL;
    flat_writer w = flat_writer_at(at);
    for (const field *f = s->fields; f < s->fields + s->field_count; f++)
        if (!flat_write_field(&w, f, field_in(f, object),
                              f->required ? NULL : field_in(f, s->defaults)))
            return NULL;
    return flat_finish(&w);
}

size_t order_encode_flat(const order *o, void *record, size_t capacity) {
    if (capacity < FLAT_ROOM(*o))
        return 0;
    const char *end = NULL;
    switch (o->op) {
#define OP(number, NAME, name, ...)              \
    case OP_##NAME:                              \
        end = flat_put_##name(record, &o->name); \
        break;
#include "proto/ops.def"
    default:
        break;
    }
    return end ? (size_t)(end - (char *)record) : 0;
}

// ---- Reading ------------------------------------------------------------------------------------

// A struct that is being read. Its mask is shifted down as its fields go by.
typedef struct reader {
    const char *next, *end;
    uint32_t given;
} reader;

ALWAYS_INLINE bool take(reader *r, void *out, size_t size) {
    if (size > (size_t)(r->end - r->next))
        return false;
    value_copy(out, r->next, size);
    r->next += size;
    return true;
}

static bool take_struct(reader *outer, const schema *s, void *object);

// The value holds its default.
ALWAYS_INLINE bool take_field(reader *r, const field *f, void *value) {
    const bool is_given = r->given & 1;
    r->given >>= 1;
    if (!is_given)
        return !f->required;
    if (f->max_items)
        return false;
    if (f->kind == FIELD_STRUCT)
        return !f->partial && take_struct(r, f->schema, value);
    if (f->kind != FIELD_BOOL)
        return take(r, value, field_value_size(f)) && flat_is_good(f, value);
    uint32_t word = 0;
    const bool is_whole = take(r, &word, sizeof word);
    *(bool *)value = word != 0;
    return is_whole;
}

static bool take_struct(reader *outer, const schema *s, void *object) {
    reader r = *outer;
    if (s->variants || s->check || !take(&r, &r.given, sizeof r.given))
        return false;
    memcpy(object, s->defaults, s->size);
    for (const field *f = s->fields; f < s->fields + s->field_count; f++)
        if (!take_field(&r, f, (char *)object + f->offset))
            return false;
    outer->next = r.next;
    return r.given == 0;
}

#define TAKE(kind_, name, ...) \
    take_field(&r, &(field){.kind = FIELD_##kind_, __VA_ARGS__}, &self->name) &&
#define NEED(kind, name, ...) TAKE(kind, name, .required = true, __VA_ARGS__)
#define MAY(kind, name, value, ...) \
    (self->name = *(C_TYPE_##kind[]){value}, true) && TAKE(kind, name, __VA_ARGS__)
#define LIST(...) false &&
#define DEF(type, name, ...) NEED(STRUCT, name, .schema = &type##_schema, __VA_ARGS__)
#define MARKS(name) MAY(MARKS, name, 0, )
#define C_TYPE_MARKS uint32_t

bool order_decode_flat(const void *record, size_t size, order *out) {
    reader r = {record, (const char *)record + size, 0};
    if (!take(&r, &out->op, sizeof out->op) || !take(&r, &r.given, sizeof r.given))
        return false;
    switch (out->op) {
#define OP(number, NAME, name, role, ...)                        \
    case OP_##NAME: {                                            \
        __attribute__((unused)) name##_order *self = &out->name; \
        return __VA_ARGS__ r.given == 0 && r.next == r.end;      \
    }
#include "proto/ops.def"
    default:
        return false;
    }
}
