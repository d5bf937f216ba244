#include "proto/formats/source.h"

#include "proto/error.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static physd_status too_large(size_t limit, physd_error *error) {
    return error_set(error, PHYSD_INVALID, "the file is larger than the limit of %zu MiB",
                     limit >> 20);
}

static physd_status unreadable(physd_error *error) {
    return error_set(error, PHYSD_IO, "cannot read the file: %s", strerror(errno));
}

static physd_status no_memory(physd_error *error) {
    return error_set(error, PHYSD_NO_MEMORY, "there is no memory to hold the file");
}

// The size that the system gives is only a first guess, as a pipe has none.
static physd_status read_all(FILE *file, size_t limit, source *out, physd_error *error) {
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0)
        return unreadable(error);
    if ((size_t)facts.st_size > limit)
        return too_large(limit, error);
    for (size_t capacity = (size_t)facts.st_size + BUFSIZ; !feof(file); capacity *= 2) {
        capacity = capacity > limit ? limit + 1 : capacity;
        char *grown = realloc(out->text, capacity + 1);
        if (!grown)
            return no_memory(error);
        out->text = grown;
        out->size += fread(grown + out->size, 1, capacity - out->size, file);
        grown[out->size] = 0;
        if (ferror(file))
            return unreadable(error);
        if (out->size > limit)
            return too_large(limit, error);
    }
    return PHYSD_OK;
}

// A text starts with a byte order mark or an ASCII character.
const char *utf16_encoding(const char *start) {
    if (memcmp(start, "\xFF\xFE", 2) == 0 || (start[0] && !start[1]))
        return "UTF-16LE";
    if (memcmp(start, "\xFE\xFF", 2) == 0 || (!start[0] && start[1]))
        return "UTF-16BE";
    return NULL;
}

size_t utf16_to_utf8(const char *encoding, char *in, size_t *size, char *out) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return 0;
    char *end = out;
    iconv(converter, &in, size, &end, &(size_t){*size / 2 * 3});
    iconv_close(converter);
    return (size_t)(end - out);
}

// Sets `line` if the mistake has one.
static physd_status read_text(FILE *file, size_t limit, source *s, uint32_t *line,
                              physd_error *error) {
    TRY(read_all(file, limit, s, error));
    const char *encoding = s->size >= 2 ? utf16_encoding(s->text) : NULL;
    size_t left = encoding ? s->size : 0;
    if (encoding) {
        char *text = calloc(left / 2 * 3 + 1, 1);
        if (!text)
            return no_memory(error);
        s->size = utf16_to_utf8(encoding, s->text, &left, text);
        free(s->text);
        s->text = text;
    }
    if (s->size && memchr(s->text, 0, s->size))
        return error_set(error, PHYSD_INVALID,
                         "the file is binary, not text in UTF-8 or UTF-16; save it as UTF-8 text");
    if (left == 0)
        return PHYSD_OK;
    *line = source_line(s, s->size);
    return error_set(error, PHYSD_INVALID, "the file cannot be read as UTF-16; save it as UTF-8");
}

physd_status source_read(const char *path, size_t limit, source *out, physd_error *error) {
    *out = (source){.path = path};
    uint32_t line = 0;
    FILE *file = fopen(path, "re");
    const physd_status status =
        file ? read_text(file, limit, out, &line, error) : unreadable(error);
    if (file)
        fclose(file);
    if (status == PHYSD_OK)
        return PHYSD_OK;
    free(out->text);
    out->text = NULL;
    error_locate(error, path, line);
    return status;
}

size_t source_start(const source *s) {
    static const char mark[] = "\xEF\xBB\xBF";
    return strncmp(s->text, mark, sizeof mark - 1) == 0 ? sizeof mark - 1 : 0;
}
