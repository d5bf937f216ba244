#include "proto/formats/order_writer.h"

#include "proto/formats/parser.h"
#include "proto/physd_law.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void write_members(json_writer *w, const schema *s, const void *object, field_mask forced,
                          field_mask wanted);

void json_write_fix_bits(json_writer *w, const char *key, physd_fix128 value) {
    char text[35];
    snprintf(text, sizeof text, "0x%016" PRIx64 "%016" PRIx64, (uint64_t)value.hi, value.lo);
    json_write_text(w, key, text);
}

void json_write_tree(json_writer *w, const char *key, const json_value *value) {
    if (json_is(value, JSON_OBJECT) || json_is(value, JSON_LIST)) {
        (json_is(value, JSON_OBJECT) ? json_begin_object : json_begin_list)(w, key);
        for (const json_value *child = value->items; child < json_end(value); child++)
            json_write_tree(w, child->key, child);
        (json_is(value, JSON_OBJECT) ? json_end_object : json_end_list)(w);
    } else if (json_is(value, JSON_NUMBER)) {
        json_write_double(w, key, value->number);
    } else if (json_is(value, JSON_TEXT)) {
        json_write_text(w, key, value->text);
    } else if (json_is(value, JSON_BOOL)) {
        json_write_bool(w, key, value->number != 0);
    } else {
        json_write_null(w, key);
    }
}

bool json_write_spelled(json_writer *w, const char *key, const char *text, size_t size) {
    const json_options options = {LIMIT_JSON_DEPTH, .any_bytes = true, .any_keys = true};
    source copy = {.text = calloc(size + 1, 1)};
    json_document document = {0};
    physd_status status = PHYSD_NO_MEMORY;
    if (copy.text) {
        copy.size = strlen(memcpy(copy.text, size ? text : "", size));
        status = json_parse_into(&document, &copy, options, &(physd_error){0});
    }
    if (status == PHYSD_OK)
        json_write_tree(w, key, document.root);
    w->lacked_memory |= status == PHYSD_NO_MEMORY;
    json_free(&document);
    free(copy.text);
    return status == PHYSD_OK;
}

// As a number where that loses nothing.
static void write_exact_fix(json_writer *w, const char *key, const void *unaligned) {
    physd_fix128 value;
    memcpy(&value, unaligned, sizeof value);
    const double number = physd_fix_to_double(physd_fix_unpack(value));
    if (number > -0x1p63 && number < 0x1p63 &&
        physd_fix_from_double(number) == physd_fix_unpack(value))
        json_write_double(w, key, number);
    else
        json_write_fix_bits(w, key, value);
}

void json_write_value(json_writer *w, const char *key, const field *f, const void *value) {
    const uint32_t *words = value;
    switch (f->kind) {
    case FIELD_BOOL:
        json_write_bool(w, key, *(const bool *)value);
        break;
    case FIELD_U64:
        json_write_bits(w, key, *(const uint64_t *)value);
        break;
    case FIELD_ENUM:
        json_write_text(w, key, f->names[*words]);
        break;
    case FIELD_FLAGS:
        json_begin_list(w, key);
        for (uint32_t bits = *words; bits; bits &= bits - 1)
            json_write_text(w, NULL, f->names[__builtin_ctz(bits)]);
        json_end_list(w);
        break;
    case FIELD_DOUBLE:
        json_write_double(w, key, *(const double *)value);
        break;
    case FIELD_FIX:
        write_exact_fix(w, key, value);
        break;
    case FIELD_BYTE:
        json_write_count(w, key, *(const uint8_t *)value);
        break;
    case FIELD_COUNTS:
    case FIELD_TRIANGLE:
        json_begin_list(w, key);
        for (uint32_t i = 0; i < 3; i++)
            json_write_count(w, NULL, words[i]);
        json_end_list(w);
        break;
    case FIELD_REAL:
        json_write_float(w, key, *(const float *)value);
        break;
    case FIELD_PAIR:
        json_begin_list(w, key);
        for (uint32_t i = 0; i < 2; i++)
            json_write_float(w, NULL, ((const float *)value)[i]);
        json_end_list(w);
        break;
    case FIELD_VEC3:
    case FIELD_DIRECTION:
        json_write_vec3(w, key, *(const physd_vec3 *)value);
        break;
    case FIELD_POINT: // in a record's array it is aligned only to 4
        json_write_point(
            w, key, *(const physd_point *)memcpy(&(physd_point){0}, value, sizeof(physd_point)));
        break;
    case FIELD_QUAT:
        json_write_quat(w, key, *(const physd_quat *)value);
        break;
    case FIELD_TEXT: {
        const char *text = *(const char *const *)value;
        if (!f->gathers || !json_write_spelled(w, key, text, strlen(text)))
            json_write_text(w, key, text);
        break;
    }
    case FIELD_STRUCT:
    case FIELD_POINTER:
        json_begin_object(w, key);
        write_members(w, f->schema, f->kind == FIELD_STRUCT ? value : *(const void *const *)value,
                      0, ALL_FIELDS);
        json_end_object(w);
        break;
    default: // a number, or the slot that an id starts with
        json_write_count(w, key, *words);
    }
}

// The `forced` ones are written even at their defaults.
static void write_members(json_writer *w, const schema *s, const void *object, field_mask forced,
                          field_mask wanted) {
    const field_mask given = forced | schema_fields_given(s, object, wanted);
    for (field_mask left = given; left; left &= left - 1) {
        const field *f = first_field(s, left);
        if (f->kind == FIELD_BYTE) {
            json_write_bytes(w, f->name, *(const physd_array *)field_in(f, object));
        } else if (f->max_items) {
            const physd_array *array = field_in(f, object);
            json_begin_list(w, f->name);
            for (uint32_t i = 0; i < array->count; i++)
                json_write_value(w, NULL, f, array_item(array, i));
            json_end_list(w);
        } else if (field_is_inline(f)) {
            const field_mask marked = field_members_wanted(f, object);
            write_members(w, f->schema, field_in(f, object), f->partial ? marked : 0, marked);
        } else if (f->kind == FIELD_POINTER && !*(const void *const *)field_in(f, object)) {
            json_write_null(w, f->name);
        } else if (!field_is_marks(f)) {
            json_write_value(w, f->name, f, field_in(f, object));
        } else if (f->kind == FIELD_MARKS && !(given >> (f - 1 - s->fields) & 1)) {
            json_write_value(w, f[-1].name, f - 1, field_in(f - 1, object)); // given as its default
        }
    }
}

void json_write_order(json_writer *w, const order *o) {
    write_members(w, &op_describe(o->op)->schema, o, 0, ALL_FIELDS);
}
