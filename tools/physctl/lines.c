#include "tools/physctl/lines.h"

#include "proto/error.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The end of the next line, looked for past the first `skipped` unread bytes; or NULL.
static char *find_break(const line_reader *r, size_t skipped) {
    const size_t from = r->start + skipped;
    return from < r->end ? memchr(r->bytes + from, '\n', r->end - from) : NULL;
}

bool lines_ready(const line_reader *r) {
    return find_break(r, 0) != NULL;
}

// Moves all whole characters from `raw` to the unread bytes. A broken one ends the input.
static void decode(line_reader *r) {
    if (!r->begun && r->raw_size < 2 && !r->ended)
        return;
    if (!r->begun && r->raw_size >= 2)
        r->utf16 = utf16_encoding(r->raw);
    r->begun = true;
    const size_t size = r->raw_size;
    if (r->utf16) {
        r->end += utf16_to_utf8(r->utf16, r->raw, &r->raw_size, r->bytes + r->end);
        memmove(r->raw, r->raw + size - r->raw_size, r->raw_size);
        r->ended |= r->raw_size >= 4; // no character is longer
    } else {
        memcpy(r->bytes + r->end, r->raw, size);
        r->end += size;
        r->raw_size = 0;
    }
}

// The last line is given its break if it has none.
static physd_status read_more(line_reader *r, physd_error *error) {
    if (r->start)
        memmove(r->bytes, r->bytes + r->start, r->end - r->start);
    r->end -= r->start;
    r->start = 0;
    if (r->capacity - r->end <= sizeof r->raw / 2 * 3) {
        const size_t capacity = 2 * (r->end + sizeof r->raw);
        char *grown = realloc(r->bytes, capacity);
        if (!grown)
            return error_set(error, PHYSD_NO_MEMORY, "there is no memory for so long a line");
        r->bytes = grown;
        r->capacity = capacity;
    }
    const ssize_t got = read(STDIN_FILENO, r->raw + r->raw_size, sizeof r->raw - r->raw_size);
    r->ended = got == 0;
    r->raw_size += got > 0 ? (size_t)got : 0;
    if (got >= 0)
        decode(r);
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
        if (r->ended && r->raw_size)
            return error_set(error, PHYSD_IO,
                             "the input cannot be read as UTF-16; save it as UTF-8");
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
    free(r->bytes);
}
