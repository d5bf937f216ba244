// A parsed JSON text that knows where each of its values stands.
//
// cJSON keeps no positions, and lets through some things that would change a value silently: a key
// given twice, \u0000, text after the end. One more pass over the text makes up for both.
#pragma once

#include "proto/formats/source.h"

#include <cjson/cJSON.h>

enum {
    LIMIT_JSON_VALUES = 1 << 25, // cJSON takes about 80 bytes for each
    LIMIT_JSON_KEYS = 128,       // of one object
};

typedef struct json_document {
    source *source;
    cJSON *root; // an object
} json_document;

// The document borrows the source, whose text json_relax has then changed. After a failure there is
// nothing to free.
physd_status json_parse(source *text, json_document *out, physd_error *error);
void json_free(json_document *document);

// The value of a key, as same_name matches it. NULL if there is none, or `object` is no object.
const cJSON *json_member(const cJSON *object, const char *key);

// Whether the value is a number, bare or in quotes.
bool json_number(const cJSON *value, double *out);

// The text from the value's first character on; empty if it was made by a program, not parsed.
const char *json_spelling(const json_document *document, const cJSON *value);

uint32_t json_line(const json_document *document, const cJSON *value);

// Puts the value's file, line and path before a message that goes on from there, such as
// " must be above 0" or ".radius is missing". Returns the error's status.
physd_status json_blame(const json_document *document, const cJSON *value, physd_error *error);
