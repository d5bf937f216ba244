#include "tools/physctl/lines.h"

#include "proto/error.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 16 };

// The end of the next line, looked for past the first `skipped` unread bytes; or NULL.
static char *find_break(const line_reader *r, size_t skipped) {
    const size_t from = r->start + skipped;
    return from < r->end ? memchr(r->bytes + from, '\n', r->end - from) : NULL;
}

bool lines_ready(const line_reader *r) {
    return find_break(r, 0) != NULL;
}

// Adds what was read, which follows the unconverted bytes in `chunk`, to the unread bytes.
static physd_status take_chunk(line_reader *r, char *chunk, size_t size, physd_error *error) {
    if (r->encoding == ENCODING_UNKNOWN && (size >= 2 || r->ended)) {
        const char *name = size >= 2 ? utf16_encoding(chunk) : NULL;
        if (name && !utf16_open(name, &r->converter))
            return error_set(error, PHYSD_UNSUPPORTED, "this system cannot read %s", name);
        r->encoding = name ? ENCODING_UTF16 : ENCODING_UTF8;
    }
    if (r->encoding == ENCODING_UTF16) {
        r->end += utf16_convert(r->converter, chunk, &size, r->bytes + r->end);
    } else if (r->encoding == ENCODING_UTF8) {
        memcpy(r->bytes + r->end, chunk, size);
        r->end += size;
        size = 0;
    }
    memcpy(r->unconverted, chunk, size);
    r->unconverted_size = size;
    return PHYSD_OK;
}

// The last line is given its break if it has none.
static physd_status read_more(line_reader *r, physd_error *error) {
    if (r->start)
        memmove(r->bytes, r->bytes + r->start, r->end - r->start);
    r->end -= r->start;
    r->start = 0;
    if (r->capacity - r->end <= utf16_room(CHUNK_BYTES)) {
        const size_t capacity = 2 * (r->end + CHUNK_BYTES);
        char *grown = realloc(r->bytes, capacity);
        if (!grown)
            return error_set(error, PHYSD_NO_MEMORY, "there is no memory for so long a line");
        r->bytes = grown;
        r->capacity = capacity;
    }
    char chunk[CHUNK_BYTES];
    const size_t kept = r->unconverted_size;
    memcpy(chunk, r->unconverted, kept);
    const ssize_t got = read(STDIN_FILENO, chunk + kept, sizeof chunk - kept);
    r->ended = got == 0;
    if (got >= 0)
        TRY(take_chunk(r, chunk, kept + (size_t)got, error));
    else if (errno == EAGAIN) // some parents hand over a pipe that does not block
        poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
    else if (errno != EINTR)
        return error_set(error, PHYSD_IO, "cannot read the input: %s", strerror(errno));
    if (r->ended && r->end)
        r->bytes[r->end++] = '\n';
    return PHYSD_OK;
}

physd_status lines_next(line_reader *r, source *line, physd_error *error) {
    size_t seen = 0, dropped = 0;
    char *end = NULL;
    while (!(end = find_break(r, seen))) {
        if (r->ended)
            return PHYSD_GONE;
        seen = r->end - r->start;
        if (seen + dropped > LIMIT_LINE_BYTES) {
            dropped += seen - 1;
            r->end = r->start + 1;
            seen = 1;
        }
        TRY(read_more(r, error));
    }
    *end = 0;
    *line = (source){.text = r->bytes + r->start, .size = (size_t)(end - r->bytes) - r->start};
    r->start += line->size + 1;
    r->number++;
    if (line->size + dropped > LIMIT_LINE_BYTES)
        return error_set(error, PHYSD_INVALID, "the line is longer than the limit of %u MiB",
                         LIMIT_LINE_BYTES >> 20);
    return PHYSD_OK;
}

void lines_free(line_reader *r) {
    if (r->encoding == ENCODING_UTF16)
        iconv_close(r->converter);
    free(r->bytes);
}
