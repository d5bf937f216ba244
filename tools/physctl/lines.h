// Lines from standard input. Unlike stdio, it can say whether the next line is there already.
#pragma once

#include "proto/formats/source.h"
#include "proto/formats/utf16.h"

// Begins zeroed.
typedef struct line_reader {
    char *bytes;
    size_t start, end, capacity; // what is unread lies from `start` to `end`
    uint64_t number;             // of the last line given
    bool ended;

    // The first two bytes show whether the input is UTF-16, which `bytes` then holds as UTF-8.
    enum { ENCODING_UNKNOWN, ENCODING_UTF8, ENCODING_UTF16 } encoding;
    iconv_t converter;
    char unconverted[4];
    size_t unconverted_size;
} line_reader;

// Whether lines_next would return without reading.
bool lines_ready(const line_reader *r);

// The next line, valid until the next call; or PHYSD_GONE at the end of the input. A line that is
// too long is passed over with PHYSD_INVALID. After any other failure there is no more input.
physd_status lines_next(line_reader *r, source *line, physd_error *error);

void lines_free(line_reader *r);
