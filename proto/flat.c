#include "proto/flat.h"

#include "proto/definitions.h"
#include "proto/id.h"
#include "proto/rules.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

ALWAYS_INLINE bool are_within(const float *values, int count, const field *f) {
    const float min = (float)f->min, max = (float)f->max;
    bool good = true;
#pragma GCC unroll 3
    for (int i = 0; i < count; i++)
        good &= values[i] >= min && values[i] <= max;
    return good;
}

ALWAYS_INLINE bool is_within(double value, const field *f) {
    return value >= f->min && value <= f->max;
}

ALWAYS_INLINE bool have_length(const float *values, int count) {
    bool finite = true, zero = true;
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        finite &= fabsf(values[i]) <= FLT_MAX;
        zero &= fabsf(values[i]) < FLT_MIN;
    }
    return finite && !zero;
}

// An array's points may be aligned only to 4.
ALWAYS_INLINE bool is_point_within(const void *value, const field *f) {
    physd_point p;
    memcpy(&p, value, sizeof p);
    return is_within(p.x, f) && is_within(p.y, f) && is_within(p.z, f);
}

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
        EVERY_ITEM(are_within(item, 1, f));
    case FIELD_VEC3:
        EVERY_ITEM(are_within(item, 3, f));
    case FIELD_DIRECTION:
        EVERY_ITEM(have_length(item, 3));
    case FIELD_POINT:
        EVERY_ITEM(is_point_within(item, f));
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

// As memcmp, which gcc would call.
ALWAYS_INLINE bool have_equal_bits(const char *a, const char *b, size_t size) {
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
ALWAYS_INLINE char *put(char *at, const void *value, const void *unset, size_t size, bool good) {
    if (unset && have_equal_bits(value, unset, size))
        return at;
    return good ? (char *)memcpy(at, value, size) + size : NULL;
}

static char *put_struct(char *at, const schema *s, const void *object);

// `unset` is the default, or NULL for a field that must be given.
ALWAYS_INLINE char *put_field(char *at, const field *f, const void *value, const void *unset) {
    const any_id *id = value;
    if (f->max_items)
        return unset && ((const physd_array *)value)->count == 0 ? at : NULL;
    switch (f->kind) {
    case FIELD_BOOL:
        return put(at, &(uint32_t){*(const bool *)value},
                   unset ? &(uint32_t){*(const bool *)unset} : NULL, sizeof(uint32_t), true);
    case FIELD_MARKS:
        return put(at, value, unset, sizeof(uint32_t), true);
    case FIELD_U32:
        return put(at, value, unset, sizeof(uint32_t), is_within(*(const uint32_t *)value, f));
    case FIELD_U64:
        return put(at, value, unset, sizeof(uint64_t), true);
    case FIELD_REAL:
        return put(at, value, unset, sizeof(float), are_within(value, 1, f));
    case FIELD_VEC3:
        return put(at, value, unset, sizeof(physd_vec3), are_within(value, 3, f));
    case FIELD_DIRECTION:
        return put(at, value, unset, sizeof(physd_vec3), have_length(value, 3));
    case FIELD_QUAT:
        return put(at, value, unset, sizeof(physd_quat), have_length(value, 4));
    case FIELD_POINT:
        return put(at, value, unset, sizeof(physd_point), is_point_within(value, f));
    case FIELD_ID:
        return put(at, value, unset, sizeof *id, id->generation && id->slot < LIMIT_SLOTS);
    case FIELD_STRUCT:
        return f->partial ? NULL : put_struct(at, f->schema, value);
    default:
        return NULL;
    }
}

// A struct that is being written: the place for its mask, and that for its next field.
typedef struct writer {
    char *start, *next;
    uint32_t given, bit;
} writer;

static writer writer_at(char *at) {
    return (writer){at, at + sizeof(uint32_t), 0, 1};
}

ALWAYS_INLINE bool write_field(writer *w, const field *f, const void *value, const void *unset) {
    const char *before = w->next;
    w->next = put_field(w->next, f, value, unset);
    w->given |= w->next != before ? w->bit : 0;
    w->bit <<= 1;
    return w->next != NULL;
}

static char *finish(const writer *w) {
    memcpy(w->start, &w->given, sizeof w->given);
    return w->next;
}

static char *put_struct(char *at, const schema *s, const void *object) {
    if (s->variants || s->check)
        return NULL;
    writer w = writer_at(at);
    for (const field *f = s->fields; f < s->fields + s->field_count; f++)
        if (!write_field(&w, f, field_in(f, object), f->required ? NULL : field_in(f, s->defaults)))
            return NULL;
    return finish(&w);
}

// An op's own fields are spelt out from the table, so that their kinds and limits are constants and
// the compiler leaves only the comparisons and the stores.
#define WRITE(kind_, name, unset, ...) \
    write_field(&w, &(field){.kind = FIELD_##kind_, __VA_ARGS__}, &self->name, unset) &&
#define NEED(kind, name, ...) WRITE(kind, name, NULL, __VA_ARGS__)
#define MAY(kind, name, value, ...) WRITE(kind, name, (C_TYPE_##kind[]){value}, __VA_ARGS__)
#define LIST(...) false &&
#define DEF(type, name, ...) WRITE(STRUCT, name, NULL, .schema = &type##_schema, __VA_ARGS__)
#define MARKS(name) WRITE(MARKS, name, &(uint32_t){0}, )
#define OP(number, NAME, name, role, ...)                                                 \
    static char *put_##name(char *at, __attribute__((unused)) const name##_order *self) { \
        writer w = writer_at(at);                                                         \
        return __VA_ARGS__ true ? finish(&w) : NULL;                                      \
    }
#include "proto/ops.def"

size_t order_encode_flat(const order *o, void *record, size_t capacity) {
    // No flat field grows by more than a bool does, from a byte to a word.
    if (capacity < sizeof(uint32_t) * sizeof *o)
        return 0;
    char *fields = (char *)memcpy(record, &o->op, sizeof o->op) + sizeof o->op;
    const char *end = NULL;
    switch (o->op) {
#define OP(number, NAME, name, ...)         \
    case OP_##NAME:                         \
        end = put_##name(fields, &o->name); \
        break;
#include "proto/ops.def"
    default:
        break;
    }
    return end ? (size_t)(end - (char *)record) : 0;
}
