#include "tests/proto/samples.h"

#include "proto/check.h"
#include "proto/id.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// SplitMix64.
uint64_t sample_bits(sampler *s) {
    uint64_t z = s->state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

uint32_t sample_below(sampler *s, uint32_t bound) {
    return (uint32_t)((sample_bits(s) >> 32) * bound >> 32);
}

// Within the field's range, and small enough that rules between fields often hold.
static double sample_number(sampler *s, const field *f) {
    const bool unlimited = f->min == 0 && f->max == 0;
    const double low = unlimited ? -1 : fmax(f->min, -3), high = unlimited ? 1 : fmin(f->max, 3);
    return low + (high - low) * (double)(sample_bits(s) >> 11) * 0x1p-53;
}

static uint32_t count_names(const field *f) {
    uint32_t count = 0;
    while (f->names[count])
        count++;
    return count;
}

field_mask fields_that_count(const schema *s, const void *object, field_mask wanted) {
    const field_mask all = FIELD_BIT(s->field_count) - 1;
    if (!s->variants)
        return all & wanted;
    const variant v = s->variants[*(const uint32_t *)field_in(s->fields, object)];
    return (1 | v.required | v.optional) & wanted;
}

// ---- Making -------------------------------------------------------------------------------------

static field_mask fill_struct(sampler *s, const schema *type, void *object, bool partial);

static void fill_value(sampler *s, const field *f, void *value) {
    switch (f->kind) {
    case FIELD_BOOL:
        *(bool *)value = sample_below(s, 2);
        break;
    case FIELD_U32:
        *(uint32_t *)value = (uint32_t)f->min + sample_below(s, 2);
        break;
    case FIELD_U64:
        *(uint64_t *)value = sample_bits(s);
        break;
    case FIELD_ENUM:
        *(uint32_t *)value = sample_below(s, count_names(f));
        break;
    case FIELD_FLAGS:
        *(uint32_t *)value = sample_below(s, 1U << count_names(f));
        break;
    case FIELD_POINT:
        *(physd_point *)value =
            (physd_point){sample_number(s, f), sample_number(s, f), sample_number(s, f)};
        break;
    case FIELD_ID:
        *(any_id *)value =
            (any_id){sample_below(s, s->slots ? s->slots : 1000), PHYSD_ANY_GENERATION};
        break;
    case FIELD_COUNTS:
        for (uint32_t i = 0; i < 3; i++)
            ((uint32_t *)value)[i] = 1 + sample_below(s, 9);
        break;
    case FIELD_DOUBLE:
        *(double *)value = sample_number(s, f);
        break;
    case FIELD_FIX:
        *(physd_fix128 *)value =
            (physd_fix128){(int8_t)sample_bits(s), sample_bits(s) << sample_below(s, 64)};
        break;
    case FIELD_BYTE:
        *(uint8_t *)value = (uint8_t)sample_bits(s);
        break;
    case FIELD_TRIANGLE:
        *(physd_triangle *)value = (physd_triangle){{0, sample_below(s, 2), sample_below(s, 3)}};
        break;
    case FIELD_TEXT:
        *(const char **)value = &"a \"b\\\n\xC3\xA9"[sample_below(s, 7)];
        break;
    case FIELD_POINTER:
        *(void **)value = arena_take(&s->memory, 1, f->schema->size, NULL);
        fill_struct(s, f->schema, *(void **)value, false);
        break;
    case FIELD_STRUCT:
        fill_struct(s, f->schema, value, false);
        break;
    default:
        for (uint32_t i = 0; i < field_value_size(f) / sizeof(float); i++)
            ((float *)value)[i] = (float)sample_number(s, f);
    }
}

static void fill_array(sampler *s, const field *f, physd_array *array) {
    const uint32_t count = 1 + sample_below(s, f->kind == FIELD_STRUCT ? 3 : 6);
    char *items = arena_take(&s->memory, count, field_value_size(f), NULL);
    *array = (physd_array){items, count, field_value_size(f)};
    for (uint32_t i = 0; i < count; i++)
        fill_value(s, f, items + i * array->stride);
}

// Returns the fields that it filled.
static field_mask fill_struct(sampler *s, const schema *type, void *object, bool partial) {
    memcpy(object, type->defaults, type->size);
    field_mask filled = 0, marks = 0, required = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const field *f = &type->fields[i];
        void *value = (char *)object + f->offset;
        if (field_is_marks(f)) {
            memcpy(value, &marks, field_value_size(f));
            continue;
        }
        marks = 0;
        const bool needed = !partial && (f->required || f->gathers || required >> i & 1);
        if (!(fields_that_count(type, object, ALL_FIELDS) >> i & 1) ||
            (!needed && sample_below(s, 4)))
            continue;
        marks = 1;
        filled |= FIELD_BIT(i);
        if (f->max_items)
            fill_array(s, f, value);
        else if (field_is_inline(f))
            marks = fill_struct(s, f->schema, value, f->partial);
        else
            fill_value(s, f, value);
        if (i == 0 && type->variants)
            required = type->variants[*(uint32_t *)value].required;
    }
    return filled;
}

order sample_order(sampler *s, op_code op) {
    order o;
    physd_error error;
    uint32_t tries = 0;
    do {
        fill_struct(s, &op_describe(op)->schema, &o, false);
    } while (order_check(&o, &error) != PHYSD_OK && ++tries < 10000);
    if (tries < 10000)
        return o;
    fprintf(stderr, "no valid %s: %s\n", op_describe(op)->schema.name, error.message);
    abort();
}

// ---- Comparing ----------------------------------------------------------------------------------

static bool structs_equal(const schema *s, const void *a, const void *b, field_mask wanted);

static bool values_equal(const field *f, const void *a, const void *b, field_mask wanted) {
    if (f->kind == FIELD_STRUCT)
        return structs_equal(f->schema, a, b, wanted);
    if (f->kind != FIELD_TEXT && f->kind != FIELD_POINTER)
        return memcmp(a, b, field_value_size(f)) == 0;
    const char *p = *(const char *const *)a, *q = *(const char *const *)b;
    if (!p || !q)
        return p == q;
    return f->kind == FIELD_TEXT ? strcmp(p, q) == 0 : structs_equal(f->schema, p, q, ALL_FIELDS);
}

static bool arrays_equal(const field *f, const physd_array *a, const physd_array *b) {
    bool equal = a->count == b->count;
    for (uint32_t i = 0; equal && i < a->count; i++)
        equal = values_equal(f, array_item(a, i), array_item(b, i), ALL_FIELDS);
    return equal;
}

static bool structs_equal(const schema *s, const void *a, const void *b, field_mask wanted) {
    for (field_mask left = fields_that_count(s, a, wanted); left; left &= left - 1) {
        const field *f = first_field(s, left);
        const void *p = field_in(f, a), *q = field_in(f, b);
        if (f->max_items ? !arrays_equal(f, p, q)
                         : !values_equal(f, p, q, field_members_wanted(f, a)))
            return false;
    }
    return true;
}

bool orders_equal(const order *a, const order *b) {
    return a->op == b->op && structs_equal(&op_describe(a->op)->schema, a, b, ALL_FIELDS);
}
