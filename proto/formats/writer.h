// Writes JSON to a stream, a value a line. Numbers read back as the same bits, in as few digits as
// that takes.
//
// Each call takes the value's key, or NULL for an item of a list or a value that stands alone.
#pragma once

#include "proto/physd_types.h"

#include <stdio.h>

typedef enum json_token_kind {
    TOKEN_BEGIN_OBJECT,
    TOKEN_BEGIN_LIST,
    TOKEN_END,
    TOKEN_NULL,
    TOKEN_BOOL,  // `count` is 0 or 1
    TOKEN_COUNT, // `count`
    TOKEN_REAL,  // `real`
    TOKEN_TEXT,  // `text`
} json_token_kind;

typedef struct json_token {
    json_token_kind kind;
    const char *key;
    uint64_t count;
    double real;
    const char *text;
} json_token;

typedef struct json_writer {
    FILE *stream;
    // In place of the stream, for a caller that wants the values and not their text.
    void (*sink)(void *context, const json_token *token);
    void *context;
    uint32_t depth;
    uint32_t tall_depth; // the outermost so many brackets have a line for each member
    bool needs_comma;
    bool lacked_memory; // to spell some JSON text out, which was written as a string instead
} json_writer;

void json_begin_object(json_writer *w, const char *key);
void json_end_object(json_writer *w);
void json_begin_list(json_writer *w, const char *key);
void json_end_list(json_writer *w);

// For people to read, with each member on a line of its own. All around it must be tall too.
void json_begin_tall_object(json_writer *w, const char *key);
void json_begin_tall_list(json_writer *w, const char *key);

void json_write_null(json_writer *w, const char *key);
void json_write_bool(json_writer *w, const char *key, bool value);
void json_write_count(json_writer *w, const char *key, uint64_t value);
// As a string of hex digits after "0x", which a reader that has only doubles cannot round.
void json_write_bits(json_writer *w, const char *key, uint64_t value);
// Likewise, with two digits for each byte. Only to a stream.
void json_write_bytes(json_writer *w, const char *key, physd_array bytes);
// What is not finite is null.
void json_write_float(json_writer *w, const char *key, float value);
void json_write_double(json_writer *w, const char *key, double value);
// Control characters are escaped, and a byte that is not UTF-8 becomes U+FFFD.
void json_write_text(json_writer *w, const char *key, const char *text);

void json_write_vec3(json_writer *w, const char *key, physd_vec3 v);
void json_write_point(json_writer *w, const char *key, physd_point p);
void json_write_quat(json_writer *w, const char *key, physd_quat q);
