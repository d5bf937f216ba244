// UTF-16, in which Windows tools save text, as UTF-8.
#pragma once

#include <iconv.h>
#include <stdbool.h>
#include <stddef.h>

// The name of the encoding, for iconv, of a text with these first two bytes; NULL if it is not
// UTF-16. The text starts with a byte order mark or an ASCII character.
const char *utf16_encoding(const char *start);

// Room for the UTF-8 of `size` bytes.
static inline size_t utf16_room(size_t size) {
    return size / 2 * 3;
}

// False if the system has no converter. Else the caller ends with iconv_close.
bool utf16_open(const char *encoding, iconv_t *out);

// Converts all whole characters, moves what is left to the start of `in`, and returns the number of
// bytes written. Half of a surrogate pair becomes a byte that is not UTF-8, for the reader to
// refuse with its line.
size_t utf16_convert(iconv_t converter, char *in, size_t *size, char *out);
