// JSON as a tree of values, each of which knows where it stands in its text.
#pragma once

#include "proto/formats/source.h"

typedef enum json_type {
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_TEXT,
    JSON_LIST,
    JSON_OBJECT,
} json_type;

typedef struct json_value {
    json_type type;
    uint32_t count;  // of the items of a list or the members of an object; else 0
    const char *key; // of a member; else NULL
    union {
        double number; // also of a bool
        const char *text;
        struct json_value *items;
    };
    const char *spelling; // its place in the source; "" if a program made it
    uint32_t length;      // of the spelling, in bytes
} json_value;

typedef struct json_buffer {
    void *bytes;
    size_t capacity;
} json_buffer;

typedef struct json_document {
    source *source;
    json_value *root;         // an object; every value lies in the `size` places from here on
    uint32_t size;            // some of which may be unused
    json_buffer values, text; // the parser's memory for those, and for their keys and texts
} json_document;

// False for NULL.
static inline bool json_is(const json_value *value, json_type type) {
    return value && value->type == type;
}

// One past the last item of a list or an object.
static inline const json_value *json_end(const json_value *list) {
    return list->items + list->count;
}

// The value of a key, as same_name matches it. NULL if there is none, or `object` is no object.
const json_value *json_member(const json_value *object, const char *key);

// Whether the value is a number, bare or in quotes.
bool json_number(const json_value *value, double *out);

// Whether it is true or false, likewise.
bool json_bool(const json_value *value, bool *out);

uint32_t json_line(const json_document *document, const json_value *value);

// Puts the value's file, line and path before a message that goes on from there, such as
// " must be above 0" or ".radius is missing". Returns the error's status.
physd_status json_blame(const json_document *document, const json_value *value, physd_error *error);
