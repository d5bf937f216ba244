#include "proto/formats/utf16.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

const char *utf16_encoding(const char *start) {
    if (memcmp(start, "\xFF\xFE", 2) == 0 || (start[0] && !start[1]))
        return "UTF-16LE";
    if (memcmp(start, "\xFE\xFF", 2) == 0 || (!start[0] && start[1]))
        return "UTF-16BE";
    return NULL;
}

bool utf16_open(const char *encoding, iconv_t *out) {
    *out = iconv_open("UTF-8", encoding);
    return (intptr_t)*out != -1;
}

size_t utf16_convert(iconv_t converter, char *in, size_t *size, char *out) {
    char *next = in, *end = out;
    size_t room = utf16_room(*size);
    while (iconv(converter, &next, size, &end, &room) == (size_t)-1 && errno == EILSEQ) {
        *end++ = '\xFF';
        room--;
        next += 2;
        *size -= 2;
    }
    memmove(in, next, *size);
    return (size_t)(end - out);
}
