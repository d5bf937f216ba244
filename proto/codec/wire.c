#include "proto/codec/wire.h"

#include "proto/definitions.h"
#include "proto/error.h"
#include "proto/rules.h"
#include "proto/valid.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they are");

enum { WORD = sizeof(uint32_t) };

static const char zeros[sizeof(physd_point)]; // for padding

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) & ~(unit - 1);
}

// ---- Writing ------------------------------------------------------------------------------------

// Keeps the part of a record from `first` to `end`, and counts all of it.
typedef struct writer {
    char *bytes;
    size_t size, first, end;
} writer;

static void put_overlap(const writer *w, const char *data, size_t size) {
    const size_t from = w->size > w->first ? w->size : w->first;
    const size_t to = w->size + size < w->end ? w->size + size : w->end;
    if (from < to)
        memcpy(w->bytes + (from - w->first), data + (from - w->size), to - from);
}

static inline void put(writer *w, const void *data, size_t size) {
    if (w->size >= w->first && w->size + size <= w->end)
        value_copy(w->bytes + (w->size - w->first), data, size);
    else
        put_overlap(w, data, size);
    w->size += size;
}

static void put_word(writer *w, uint32_t word) {
    put(w, &word, WORD);
}

static void put_mask(writer *w, field_mask mask) {
    const uint32_t rest = (uint32_t)(mask >> WIRE_MASK_BITS);
    put_word(w, (uint32_t)mask | (uint32_t)(rest != 0) << WIRE_MASK_BITS);
    if (rest)
        put_word(w, rest);
}

// The length, the bytes, and one to four zeros.
static void put_text(writer *w, const char *text) {
    const size_t length = strlen(text);
    put_word(w, (uint32_t)length);
    put(w, text, length);
    put(w, zeros, WORD - length % WORD);
}

static void put_struct(writer *w, const schema *s, const void *object, field_mask wanted);

static void put_value(writer *w, const field *f, const void *value, field_mask wanted) {
    switch (f->kind) {
    case FIELD_BOOL:
        put_word(w, *(const bool *)value);
        break;
    case FIELD_CHANGES:
        put_mask(w, *(const field_mask *)value);
        break;
    case FIELD_TEXT:
        put_text(w, *(const char *const *)value);
        break;
    case FIELD_STRUCT:
        put_struct(w, f->schema, value, wanted);
        break;
    case FIELD_POINTER: {
        any_definition own;
        schema_adopt(f->schema, *(const void *const *)value, &own, NULL);
        put_struct(w, f->schema, &own, ALL_FIELDS);
        break;
    }
    default:
        put(w, value, field_value_size(f));
    }
}

static field_mask every_field(const schema *s) {
    return FIELD_BIT(s->field_count) - 1;
}

static void put_array(writer *w, const field *f, const physd_array *array) {
    const bool is_struct = f->kind == FIELD_STRUCT, is_dense = is_struct && f->schema->dense;
    const size_t item_size = field_value_size(f), size = array->count * item_size;
    put_word(w, array->count);
    if (is_dense)
        put_mask(w, every_field(f->schema));
    if ((is_dense || !is_struct) && array->stride == item_size && array->count) {
        put(w, array->items, size);
        put(w, zeros, round_up(size, WORD) - size);
        return;
    }
    for (uint32_t i = 0; i < array->count; i++)
        if (is_dense)
            put(w, array_item(array, i), item_size);
        else
            put_value(w, f, array_item(array, i), ALL_FIELDS);
}

static void put_struct(writer *w, const schema *s, const void *object, field_mask wanted) {
    field_mask given = schema_fields_given(s, object, wanted);
    put_mask(w, given);
    for (; given; given &= given - 1) {
        const field *f = first_field(s, given);
        if (f->max_items)
            put_array(w, f, field_in(f, object));
        else
            put_value(w, f, field_in(f, object), field_members_wanted(f, object));
    }
}

size_t order_encode_part(const order *o, size_t first, void *part, size_t capacity) {
    writer w = {.bytes = part, .first = first, .end = first + capacity};
    put_word(&w, o->op);
    put_struct(&w, &op_describe(o->op)->schema, o, ALL_FIELDS);
    return w.size;
}

size_t order_encode(const order *o, void *record, size_t capacity) {
    return order_encode_part(o, 0, record, capacity);
}

// ---- Reading ------------------------------------------------------------------------------------

typedef struct reader {
    const char *next, *end;
    wire_arena arena;
    uint32_t depth;
    bool is_valid; // all so far is plain, and would pass order_check
    physd_error *error;
} reader;

static physd_status malformed(physd_error *error, const char *how) {
    error_set(error, PHYSD_INVALID, "the order's record %s", how);
    return PHYSD_INVALID; // a constant, so that callers are compiled to leave at once
}

ALWAYS_INLINE physd_status skip(reader *r, size_t size, const void **skipped) {
    *skipped = r->next;
    if (size > (size_t)(r->end - r->next))
        return malformed(r->error, "is cut short");
    r->next += size;
    return PHYSD_OK;
}

ALWAYS_INLINE physd_status take(reader *r, void *out, size_t size) {
    const void *bytes;
    TRY(skip(r, size, &bytes));
    value_copy(out, bytes, size);
    return PHYSD_OK;
}

ALWAYS_INLINE physd_status take_mask(reader *r, field_mask *mask) {
    uint32_t word = 0;
    TRY(take(r, &word, WORD));
    *mask = word;
    if (__builtin_expect(word >> WIRE_MASK_BITS, 0)) {
        TRY(take(r, &word, WORD));
        *mask = (*mask ^ FIELD_BIT(WIRE_MASK_BITS)) | (field_mask)word << WIRE_MASK_BITS;
    }
    return PHYSD_OK;
}

static physd_status take_text(reader *r, const char **out) {
    uint32_t length = 0;
    TRY(take(r, &length, WORD));
    TRY(skip(r, round_up((size_t)length + 1, WORD), (const void **)out));
    return (*out)[length] == 0 ? PHYSD_OK : malformed(r->error, "has a text with no end");
}

static physd_status take_struct(reader *r, const schema *s, void *object);

static physd_status has_later_field(const char *name, physd_error *error) {
    return error_set(error, PHYSD_UNSUPPORTED,
                     "%s has a field from a later release than this physics", name);
}

static physd_status take_dense(reader *r, const schema *s, uint32_t count, void *objects) {
    field_mask given = 0;
    TRY(take_mask(r, &given));
    if (given & ~every_field(s))
        return has_later_field(s->name, r->error);
    if (given != every_field(s))
        return malformed(r->error, "lacks a field of its items");
    return count ? take(r, objects, (size_t)count * s->size) : PHYSD_OK;
}

// Reads `count` structs into the arena.
static physd_status take_nested(reader *r, const schema *s, uint32_t count, const void **out) {
    const size_t size = round_up((size_t)count * s->size, sizeof(void *));
    if (size > r->arena.capacity || r->depth > 2 * (LIMIT_NESTING + 1))
        return malformed(r->error, "nests more than any order may");
    char *objects = r->arena.memory;
    r->arena = (wire_arena){objects + size, r->arena.capacity - size};
    *out = objects;
    if (s->dense)
        return take_dense(r, s, count, objects);
    r->depth++;
    for (uint32_t i = 0; i < count; i++, objects += s->size)
        TRY(take_struct(r, s, objects));
    r->depth--;
    return PHYSD_OK;
}

static physd_status take_array(reader *r, const field *f, physd_array *array) {
    array->stride = field_value_size(f);
    TRY(take(r, &array->count, WORD));
    if (f->kind == FIELD_STRUCT)
        return take_nested(r, f->schema, array->count, &array->items);
    return skip(r, round_up((size_t)array->count * array->stride, WORD), &array->items);
}

// The value holds its default. `given` is the struct's mask, shifted down as its fields go by.
ALWAYS_INLINE physd_status take_field(reader *r, field_mask *given, const field *f, void *value) {
    const bool is_given = *given & 1;
    *given >>= 1;
    if (!is_given) {
        r->is_valid &= !f->required;
        if (field_is_inline(f))
            memcpy(value, f->schema->defaults, f->schema->size);
        return PHYSD_OK;
    }
    r->is_valid &= !f->max_items && !f->partial;
    if (f->max_items)
        return take_array(r, f, value);
    uint32_t word = 0;
    switch (f->kind) {
    case FIELD_STRUCT:
        return take_struct(r, f->schema, value);
    case FIELD_BOOL:
        TRY(take(r, &word, WORD));
        *(bool *)value = word != 0;
        break;
    case FIELD_CHANGES:
        TRY(take_mask(r, value));
        break;
    case FIELD_TEXT:
        TRY(take_text(r, value));
        break;
    case FIELD_POINTER:
        TRY(take_nested(r, f->schema, 1, value));
        break;
    default:
        TRY(take(r, value, field_value_size(f)));
    }
    r->is_valid = r->is_valid && value_is_valid(f, value);
    return PHYSD_OK;
}

static physd_status take_struct(reader *r, const schema *s, void *object) {
    field_mask given = 0;
    TRY(take_mask(r, &given));
    memcpy(object, s->defaults, s->size);
    r->is_valid &= !s->variants && !s->check;
    for (const field *f = s->fields; f < s->fields + s->field_count && (given || r->is_valid); f++)
        TRY(take_field(r, &given, f, (char *)object + f->offset));
    return given ? has_later_field(s->name, r->error) : PHYSD_OK;
}

// take_struct for each op, with the loop spelt out from the table. The kinds and limits are then
// constants, and an impulse is read and checked in a sixth of the time. Inlined, all would pay for
// the registers and the stack of the largest.
#define TAKE(kind_, name, ...) \
    TRY(take_field(&r, &given, &(field){.kind = FIELD_##kind_, __VA_ARGS__}, &self->name));
#define NEED(kind, name, ...) TAKE(kind, name, .required = true, __VA_ARGS__)
#define MAY(kind, name, value, ...)         \
    self->name = *(C_TYPE_##kind[]){value}; \
    TAKE(kind, name, __VA_ARGS__)
#define LIST NEED
#define DEF(type, name, ...) NEED(STRUCT, name, .schema = &type##_schema, __VA_ARGS__)
#define OP(number, NAME, name, role, ...)                                                        \
    __attribute__((noinline)) static physd_status take_##name(                                   \
        const char *next, const char *end, wire_arena arena, name##_order *self, bool *is_valid, \
        physd_error *error) {                                                                    \
        reader r = {next, end, arena, 0, true, error};                                           \
        uint32_t word = 0;                                                                       \
        *self = (name##_order){.op = OP_##NAME};                                                 \
        TRY(take(&r, &word, WORD));                                                              \
        field_mask given = word;                                                                 \
        __VA_ARGS__                                                                              \
        *is_valid = r.is_valid;                                                                  \
        if (given)                                                                               \
            return has_later_field(#name, error);                                                \
        return r.next == r.end ? PHYSD_OK : malformed(error, "has bytes left over");             \
    }
#include "proto/ops.def"

physd_status order_read(const void *record, size_t size, wire_arena arena, order *out,
                        bool *is_valid, physd_error *error) {
    reader r = {.next = record, .end = (const char *)record + size, .error = error};
    uint32_t op = 0;
    TRY(take(&r, &op, WORD));
    switch (op) {
#define OP(number, NAME, name, ...) \
    case OP_##NAME:                 \
        return take_##name(r.next, r.end, arena, &out->name, is_valid, error);
#include "proto/ops.def"
    default:
        return error_set(error, PHYSD_UNSUPPORTED, "there is no op %u", op);
    }
}
