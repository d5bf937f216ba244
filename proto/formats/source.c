#include "proto/formats/source.h"

#include "proto/error.h"
#include "proto/formats/utf16.h"

#include <errno.h>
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

// `left` is the bytes at the end that make no whole character.
static physd_status convert_utf16(source *s, const char *encoding, size_t *left,
                                  physd_error *error) {
    iconv_t converter;
    if (!utf16_open(encoding, &converter))
        return error_set(error, PHYSD_UNSUPPORTED, "this system cannot read %s; save it as UTF-8",
                         encoding);
    *left = s->size;
    char *text = calloc(utf16_room(*left) + 1, 1);
    if (text) {
        s->size = utf16_convert(converter, s->text, left, text);
        free(s->text);
        s->text = text;
    }
    iconv_close(converter);
    return text ? PHYSD_OK : no_memory(error);
}

static physd_status read_text(FILE *file, size_t limit, source *out, physd_error *error) {
    TRY(read_all(file, limit, out, error));
    const char *encoding = out->size >= 2 ? utf16_encoding(out->text) : NULL;
    size_t left = 0;
    if (encoding)
        TRY(convert_utf16(out, encoding, &left, error));
    if (out->size && memchr(out->text, 0, out->size))
        return error_set(
            error, PHYSD_INVALID,
            "the file is binary, not text in UTF-8 or UTF-16; save or export it as text");
    if (left)
        return error_set(error, PHYSD_INVALID,
                         "the file starts as UTF-16 does, but ends within a character");
    return PHYSD_OK;
}

physd_status source_read(const char *path, size_t limit, source *out, physd_error *error) {
    *out = (source){.path = path};
    FILE *file = fopen(path, "re");
    const physd_status status = file ? read_text(file, limit, out, error) : unreadable(error);
    if (file)
        fclose(file);
    if (status == PHYSD_OK)
        return PHYSD_OK;
    free(out->text);
    out->text = NULL;
    error_locate(error, path, 0);
    return status;
}

size_t source_start(const source *s) {
    static const char mark[] = "\xEF\xBB\xBF";
    return strncmp(s->text, mark, sizeof mark - 1) == 0 ? sizeof mark - 1 : 0;
}

uint32_t source_line(source *s, size_t offset) {
    if (offset < s->counted_bytes)
        s->counted_bytes = s->counted_breaks = 0;
    for (; s->counted_bytes < offset; s->counted_bytes++) {
        const char *c = s->text + s->counted_bytes;
        s->counted_breaks += c[0] == '\n' || (c[0] == '\r' && c[1] != '\n');
    }
    return s->counted_breaks + 1;
}
