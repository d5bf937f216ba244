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
uint32_t source_line(source *s, size_t offset);
