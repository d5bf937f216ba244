// Checks and writes a flat order in one pass, with a function for each op: flat_put_apply_force and
// so on. They are inline, so that a caller's arguments can go from registers into the record.
#pragma once

#include "proto/definitions.h"
#include "proto/id.h"
#include "proto/ops.h"
#include "proto/rules.h"

#include <float.h>
#include <string.h>

// Inlining that is not followed by folding leaves dead branches, and gcc would warn of each.
#ifdef __OPTIMIZE__
#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#else
#define ALWAYS_INLINE static inline
#endif

// ---- Checking -----------------------------------------------------------------------------------

// These order as the magnitudes do, with NaN above infinity. Comparing them cannot trap, so the
// orders of client/drive.c, whose ranges are all symmetric, need not set the floating-point mode.
ALWAYS_INLINE uint32_t float_magnitude_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits << 1;
}

ALWAYS_INLINE uint64_t double_magnitude_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits << 1;
}

ALWAYS_INLINE bool flat_are_within(const float *values, int count, const field *f) {
    const float min = (float)f->min, max = (float)f->max;
    bool good = true;
#pragma GCC unroll 3
    for (int i = 0; i < count; i++)
        good = good && (min == -max ? float_magnitude_bits(values[i]) <= float_magnitude_bits(max)
                                    : values[i] >= min && values[i] <= max);
    return good;
}

ALWAYS_INLINE bool flat_is_within(double value, const field *f) {
    return f->min == -f->max ? double_magnitude_bits(value) <= double_magnitude_bits(f->max)
                             : value >= f->min && value <= f->max;
}

ALWAYS_INLINE bool flat_have_length(const float *values, int count) {
    bool finite = true, zero = true;
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        finite &= float_magnitude_bits(values[i]) <= float_magnitude_bits(FLT_MAX);
        zero &= float_magnitude_bits(values[i]) < float_magnitude_bits(FLT_MIN);
    }
    return finite && !zero;
}

// An array's points may be aligned only to 4.
ALWAYS_INLINE bool flat_is_point_within(const void *value, const field *f) {
    physd_point p;
    memcpy(&p, value, sizeof p);
    return flat_is_within(p.x, f) && flat_is_within(p.y, f) && flat_is_within(p.z, f);
}

// False also for a kind that is not flat.
ALWAYS_INLINE bool flat_is_good(const field *f, const void *value) {
    const any_id *id = value;
    switch (f->kind) {
    case FIELD_MARKS:
    case FIELD_U64:
        return true;
    case FIELD_U32:
        return flat_is_within(*(const uint32_t *)value, f);
    case FIELD_REAL:
        return flat_are_within(value, 1, f);
    case FIELD_VEC3:
        return flat_are_within(value, 3, f);
    case FIELD_DIRECTION:
        return flat_have_length(value, 3);
    case FIELD_QUAT:
        return flat_have_length(value, 4);
    case FIELD_POINT:
        return flat_is_point_within(value, f);
    case FIELD_ID:
        return id->generation && id->slot < LIMIT_SLOTS;
    default:
        return false;
    }
}

// ---- Writing ------------------------------------------------------------------------------------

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
    if (!flat_is_good(f, value))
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
        return f->partial ? NULL : flat_put_struct(at, f->schema, value);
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
#define MARKS(name) WRITE(MARKS, name, &(uint32_t){0}, )
#define OP(number, NAME, name, role, ...)                                         \
    ALWAYS_INLINE char *flat_put_##name(char *record, const name##_order *self) { \
        flat_writer w = flat_writer_at(record + sizeof self->op);                 \
        memcpy(record, &self->op, sizeof self->op);                               \
        return __VA_ARGS__ true ? flat_finish(&w) : NULL;                         \
    }
#include "proto/ops.def"
#undef WRITE
#undef NEED
#undef MAY
#undef LIST
#undef DEF
#undef MARKS

// Room for the record of such a struct. No flat field grows by more than a bool, to a word.
#define FLAT_ROOM(object) (sizeof(uint32_t) * sizeof(object))
