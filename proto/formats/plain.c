// The JSON form of each kind of field that holds no struct.
#include "proto/formats/reader.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "proto/id.h"
#include "proto/physd_law.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

static physd_status read_double(json_reader *r, const json_value *value, double limit,
                                double *out) {
    if (!json_number(value, out))
        return json_expected(r, value, "a number");
    if (fabs(*out) > limit)
        return json_expected(r, value, "a finite number within its limits");
    return PHYSD_OK;
}

static physd_status read_float(json_reader *r, const json_value *value, float *out) {
    double number = 0;
    TRY(read_double(r, value, (double)FLT_MAX, &number));
    *out = (float)number;
    return PHYSD_OK;
}

static bool is_whole(const json_value *value, double limit, double *out) {
    return json_number(value, out) && *out >= 0 && *out <= limit && *out == floor(*out);
}

static physd_status read_u32(json_reader *r, const json_value *value, const char *what,
                             uint32_t *out) {
    double number = 0;
    if (!is_whole(value, UINT32_MAX, &number))
        return json_expected(r, value, what);
    *out = (uint32_t)number;
    return PHYSD_OK;
}

static physd_status read_byte(json_reader *r, const json_value *value, uint8_t *out) {
    double number = 0;
    if (!is_whole(value, UINT8_MAX, &number))
        return json_expected(r, value, "a byte: 0 to 255");
    *out = (uint8_t)number;
    return PHYSD_OK;
}

physd_status json_read_bytes(json_reader *r, const json_value *value, physd_array *out) {
    const char *text = value->text;
    const size_t length = strlen(text);
    if (strncmp(text, "0x", 2) != 0 || length % 2 || strspn(text + 2, HEX_DIGITS) != length - 2)
        return json_expected(r, value, "\"0x\" and two hex digits for each byte");
    uint8_t *bytes = arena_take(r->memory, length / 2, 1, r->error);
    if (!bytes)
        return PHYSD_NO_MEMORY;
    *out = (physd_array){bytes, (uint32_t)(length / 2 - 1), 1};
    for (const char *pair = text + 2; *pair; pair += 2)
        *bytes++ = (uint8_t)strtoul((char[]){pair[0], pair[1], 0}, NULL, 16);
    return PHYSD_OK;
}

// Returns the end of the digits, or NULL if there are none or too many.
static const char *parse_u64(const char *text, uint64_t *out) {
    const bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    const char *digits = hex ? text + 2 : text;
    const size_t count = strspn(digits, hex ? HEX_DIGITS : "0123456789");
    errno = 0;
    *out = strtoull(text, NULL, hex ? 16 : 10);
    return count && !errno ? digits + count : NULL;
}

// A double holds only 53 bits, so a number is read again from its digits.
static physd_status read_u64(json_reader *r, const json_value *value, uint64_t *out) {
    if (json_is(value, JSON_TEXT)) {
        const char *end = parse_u64(value->text, out);
        if (end && !*end)
            return PHYSD_OK;
    } else if (json_is(value, JSON_NUMBER)) {
        const char *end = parse_u64(value->spelling, out);
        if (end == value->spelling + value->length)
            return PHYSD_OK;
    }
    double number = 0;
    if (is_whole(value, 0x1p53 - 1, &number)) {
        *out = (uint64_t)number;
        return PHYSD_OK;
    }
    return json_expected(r, value, "64 bits: a whole number from 0, or a string such as \"0xff\"");
}

// A number, or all 128 bits as "0x" and 32 digits.
static physd_status read_fix(json_reader *r, const json_value *value, physd_fix128 *out) {
    double number = 0;
    if (json_number(value, &number) && fabs(number) < 0x1p63) {
        *out = physd_fix_pack(physd_fix_from_double(number));
        return PHYSD_OK;
    }
    const char *text = json_is(value, JSON_TEXT) ? value->text : "";
    if (strlen(text) != 34 || strncmp(text, "0x", 2) != 0 || strspn(text + 2, HEX_DIGITS) != 32)
        return json_expected(r, value, "a number within 9.2e18, or \"0x\" and 32 hex digits");
    char high[17] = {0};
    memcpy(high, text + 2, 16);
    *out = (physd_fix128){(int64_t)strtoull(high, NULL, 16), strtoull(text + 18, NULL, 16)};
    return PHYSD_OK;
}

static physd_status read_name(json_reader *r, const field *f, const json_value *value,
                              uint32_t *out) {
    if (!json_is(value, JSON_TEXT))
        return json_expected(r, value, "a name in quotes");
    for (*out = 0; f->names[*out]; ++*out)
        if (same_name(f->names[*out], value->text))
            return PHYSD_OK;
    return json_refuse(r, value, " cannot be \"%.32s\"; %s", value->text,
                       hint_for(value->text, f->names).text);
}

static physd_status read_flags(json_reader *r, const field *f, const json_value *list,
                               uint32_t *out) {
    if (!json_is(list, JSON_LIST))
        return json_expected(r, list, "a list of names");
    *out = 0;
    for (const json_value *item = list->items; item < json_end(list); item++) {
        uint32_t bit = 0;
        TRY(read_name(r, f, item, &bit));
        *out |= 1U << bit;
    }
    return PHYSD_OK;
}

static physd_status read_text(json_reader *r, const json_value *value, const char **out) {
    if (!json_is(value, JSON_TEXT))
        return json_expected(r, value, "text in quotes");
    *out = arena_copy_text(r->memory, value->text, r->error);
    return *out ? PHYSD_OK : PHYSD_NO_MEMORY;
}

static physd_status read_tuple(json_reader *r, field_kind kind, const json_value *list, void *out) {
    const uint32_t count = kind == FIELD_QUAT ? 4 : kind == FIELD_PAIR ? 2 : 3;
    if (!json_is(list, JSON_LIST) || list->count != count) {
        if (kind == FIELD_TRIANGLE)
            return json_expected(r, list, "a list of 3 vertex indices");
        if (kind == FIELD_PAIR)
            return json_expected(r, list, "a list of 2 numbers");
        return json_expected(r, list, kind == FIELD_QUAT ? "[x, y, z, w]" : "[x, y, z]");
    }
    for (uint32_t i = 0; i < count; i++) {
        const json_value *item = &list->items[i];
        if (kind == FIELD_POINT)
            TRY(read_double(r, item, DBL_MAX, (double *)out + i));
        else if (kind == FIELD_COUNTS)
            TRY(read_u32(r, item, "a whole number from 1", (uint32_t *)out + i));
        else if (kind == FIELD_TRIANGLE)
            TRY(read_u32(r, item, "a vertex index: a whole number from 0", (uint32_t *)out + i));
        else
            TRY(read_float(r, item, (float *)out + i));
    }
    return PHYSD_OK;
}

physd_status json_read_plain(json_reader *r, const field *f, const json_value *value, void *out) {
    switch (f->kind) {
    case FIELD_BOOL:
        return json_bool(value, out) ? PHYSD_OK : json_expected(r, value, "true or false");
    case FIELD_U32:
        return read_u32(r, value, "a whole number within its limits", out);
    case FIELD_U64:
        return read_u64(r, value, out);
    case FIELD_ENUM:
        return read_name(r, f, value, out);
    case FIELD_FLAGS:
        return read_flags(r, f, value, out);
    case FIELD_REAL:
        return read_float(r, value, out);
    case FIELD_DOUBLE:
        return read_double(r, value, DBL_MAX, out);
    case FIELD_FIX:
        return read_fix(r, value, out);
    case FIELD_BYTE:
        return read_byte(r, value, out);
    case FIELD_TEXT:
        return read_text(r, value, out);
    case FIELD_ID: {
        any_id *id = out;
        id->generation = PHYSD_ANY_GENERATION;
        return read_u32(r, value, "a slot: a whole number from 0", &id->slot);
    }
    case FIELD_PAIR:
    case FIELD_VEC3:
    case FIELD_DIRECTION:
    case FIELD_POINT:
    case FIELD_QUAT:
    case FIELD_TRIANGLE:
    case FIELD_COUNTS:
        return read_tuple(r, f->kind, value, out);
    case FIELD_STRUCT:
    case FIELD_POINTER:
    case FIELD_MARKS:
    case FIELD_CHANGES:
        break;
    }
    abort(); // the reader of structs keeps those kinds to itself
}
