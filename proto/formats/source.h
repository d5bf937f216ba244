// Text that people wrote: reading it from a file, and saying where in it a mistake is.
#pragma once

#include "proto/physd_types.h"

#include <stddef.h>

enum {
    LIMIT_SCENE_BYTES = 1 << 28,
    LIMIT_LINE_BYTES = 1 << 28, // of the port
    LIMIT_OBJ_BYTES = 1 << 30,
    LIMIT_SCRIPT_BYTES = 1 << 28, // of a load test
};

typedef struct source {
    const char *path; // borrowed; NULL for text that is not from a file
    char *text;       // text[size] is 0
    size_t size;

    // The last place whose line was asked for, from which the next one is counted.
    size_t counted_bytes;
    uint32_t counted_breaks;
} source;

// Reads a whole file of at most `limit` bytes. UTF-16 becomes UTF-8. The caller frees `text`.
physd_status source_read(const char *path, size_t limit, source *out, physd_error *error);

// The offset of the first character, past a byte order mark.
size_t source_start(const source *s);

// Counts from 1. A line ends with LF, CR LF or CR.
static inline uint32_t source_line(source *s, size_t offset) {
    if (offset < s->counted_bytes)
        s->counted_bytes = s->counted_breaks = 0;
    for (; s->counted_bytes < offset; s->counted_bytes++) {
        const char *c = s->text + s->counted_bytes;
        s->counted_breaks += c[0] == '\n' || (c[0] == '\r' && c[1] != '\n');
    }
    return s->counted_breaks + 1;
}

// For iconv, the name of the UTF-16 that a text with these first two bytes is in; or NULL.
const char *utf16_encoding(const char *start);

// Converts up to the first character that is broken or incomplete, and leaves in `size` the bytes
// from there on. Returns those written, which are at most 3 for each 2 that were read.
size_t utf16_to_utf8(const char *encoding, char *in, size_t *size, char *out);
