// Lines from standard input. Unlike stdio, it can say whether the next line is there already.
#pragma once

#include "proto/formats/source.h"

enum { LINES_CHUNK_BYTES = 1 << 16 };

// Begins zeroed.
typedef struct line_reader {
    char *bytes;
    size_t start, end, capacity; // what is unread lies from `start` to `end`
    uint64_t number;             // of the last line given
    bool ended;

    // The first two bytes show whether the input is UTF-16, which `bytes` then holds as UTF-8.
    bool begun;
    const char *utf16;           // its name, or NULL
    char raw[LINES_CHUNK_BYTES]; // read, and not yet in `bytes`
    size_t raw_size;
} line_reader;

// Whether lines_next would return without reading.
bool lines_ready(const line_reader *r);

// The next line, valid until the next call; or PHYSD_GONE at the end of the input. A line that is
// too long is passed over with PHYSD_INVALID. After any other failure there is no more input.
physd_status lines_next(line_reader *r, source *line, physd_error *error);

void lines_free(line_reader *r);
