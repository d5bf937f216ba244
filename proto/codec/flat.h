// Checks and writes in one pass the orders that a game gives by the thousand: impulses, moves,
// rays. They are flat, which is to say that they hold only plain values. There is a function for
// each op, such as flat_put_apply_force, inline so that arguments can go from registers into the
// record.
#pragma once

#include "proto/definitions.h"
#include "proto/ops.h"
#include "proto/rules.h"
#include "proto/valid.h"

// Does what order_check and then order_encode would, and returns the record's size. Returns 0 for
// an order that is not flat, is not valid, or might not fit: those two then have the last word.
size_t order_encode_flat(const order *o, void *record, size_t capacity);

// As memcmp, which gcc would call.
ALWAYS_INLINE bool flat_have_equal_bits(const char *a, const char *b, size_t size) {
    uint32_t difference = 0;
#pragma GCC unroll 6
    for (size_t at = 0; at < size; at += sizeof difference) {
        uint32_t of_a, of_b;
        memcpy(&of_a, a + at, sizeof of_a);
        memcpy(&of_b, b + at, sizeof of_b);
        difference |= of_a ^ of_b;
    }
    return difference == 0;
}

// Each `put` takes the place to write at, and returns the next one, or NULL to give up.
// A value at its default is left out, and is not checked.
ALWAYS_INLINE char *flat_put(char *at, const field *f, const void *value, const void *unset,
                             size_t size) {
    if (unset && flat_have_equal_bits(value, unset, size))
        return at;
    if (!value_is_valid(f, value))
        return NULL;
    value_copy(at, value, size);
    return at + size;
}

ALWAYS_INLINE char *flat_put_bool(char *at, const bool *value, const bool *unset) {
    if (unset && *value == *unset)
        return at;
    const uint32_t word = *value;
    memcpy(at, &word, sizeof word);
    return at + sizeof word;
}

char *flat_put_struct(char *at, const schema *s, const void *object);

// `unset` is the default, or NULL for a field that must be given.
ALWAYS_INLINE char *flat_put_field(char *at, const field *f, const void *value, const void *unset) {
    if (f->max_items)
        return unset && ((const physd_array *)value)->count == 0 ? at : NULL;
    if (f->kind == FIELD_STRUCT)
        return f->partial || f->nested ? NULL : flat_put_struct(at, f->schema, value);
    if (f->kind == FIELD_BOOL)
        return flat_put_bool(at, value, unset);
    return flat_put(at, f, value, unset, field_value_size(f));
}

// A struct that is being written: the place for its mask, and that for its next field.
typedef struct flat_writer {
    char *start, *next;
    uint32_t given, bit;
} flat_writer;

ALWAYS_INLINE flat_writer flat_writer_at(char *at) {
    return (flat_writer){at, at + sizeof(uint32_t), 0, 1};
}

ALWAYS_INLINE bool flat_write_field(flat_writer *w, const field *f, const void *value,
                                    const void *unset) {
    const char *before = w->next;
    w->next = flat_put_field(w->next, f, value, unset);
    w->given |= w->next != before ? w->bit : 0;
    w->bit <<= 1;
    return w->next != NULL;
}

ALWAYS_INLINE char *flat_finish(const flat_writer *w) {
    memcpy(w->start, &w->given, sizeof w->given);
    return w->next;
}

// An op's own fields are spelt out from the table, so that their kinds and limits are constants and
// the compiler leaves only the comparisons and the stores.
#define WRITE(kind_, name, unset, ...) \
    flat_write_field(&w, &(field){.kind = FIELD_##kind_, __VA_ARGS__}, &self->name, unset) &&
#define NEED(kind, name, ...) WRITE(kind, name, NULL, __VA_ARGS__)
#define MAY(kind, name, value, ...) WRITE(kind, name, (C_TYPE_##kind[]){value}, __VA_ARGS__)
#define LIST(...) false &&
#define DEF(type, name, ...) WRITE(STRUCT, name, NULL, .schema = &type##_schema, __VA_ARGS__)
#define OP(number, NAME, name, role, ...)                                         \
    ALWAYS_INLINE char *flat_put_##name(char *record, const name##_order *self) { \
        flat_writer w = flat_writer_at(record + sizeof self->op);                 \
        memcpy(record, &self->op, sizeof self->op);                               \
        return __VA_ARGS__ true ? flat_finish(&w) : NULL;                         \
    }
#include "proto/ops.def"
#undef WRITE

// Room for the record of such a struct. No flat field grows by more than a bool, to a word.
#define FLAT_ROOM(object) (sizeof(uint32_t) * sizeof(object))
