#include "proto/formats/relax.h"

#include <string.h>
#include <strings.h>

// Of the comment or the odd space that starts here, or 0.
static size_t filler_length(const char *c) {
    static const char *const spaces[] = {
        "\xEF\xBB\xBF", // a byte order mark
        "\xC2\xA0",     // a no-break space, and
        "\xE2\x80\x8B", // one of no width, as pasted from a web page
    };
    if (c[0] == '#' || (c[0] == '/' && c[1] == '/'))
        return strcspn(c, "\r\n");
    const char *close = c[0] == '/' && c[1] == '*' ? strstr(c + 2, "*/") : NULL;
    if (close)
        return (size_t)(close + 2 - c);
    for (size_t i = 0; *c & 0x80 && i < sizeof spaces / sizeof *spaces; i++)
        if (strncmp(c, spaces[i], strlen(spaces[i])) == 0)
            return strlen(spaces[i]);
    return 0;
}

// Returns the end.
static char *blank_out(char *c, size_t length) {
    for (; length > 0; length--, c++)
        if (*c != '\r' && *c != '\n')
            *c = ' ';
    return c;
}

// The closing quote, or the end of the line if there is none.
static char *end_of_text(char *quote) {
    char *c = quote + 1;
    while (*(c += strcspn(c, "\"\\\r\n")) == '\\')
        c += c[1] == '"' || c[1] == '\\' ? 2 : 1;
    return c;
}

static void lower_literal(char *c) {
    static const char *const literals[] = {"true", "false", "null"};
    for (size_t i = 0; i < sizeof literals / sizeof *literals; i++)
        if (strncasecmp(c, literals[i], strlen(literals[i])) == 0)
            memcpy(c, literals[i], strlen(literals[i]));
}

json_flaw json_relax(char *text) {
    char *comma = NULL; // one that follows a value, and is the last thing so far
    char last = ':';    // of what counts
    for (char *c = text; *c;) {
        const size_t filler = filler_length(c);
        if (filler || (unsigned char)*c <= ' ') {
            c = filler ? blank_out(c, filler) : c + 1;
            continue;
        }
        if (c[0] == '/' && c[1] == '*')
            return (json_flaw){c, "this comment has no closing */"};
        if (*c == '"') {
            const char *quote = c;
            c = end_of_text(c);
            if (*c != '"')
                return (json_flaw){quote, "a quote is missing on this line"};
        } else if (comma && (*c == ']' || *c == '}')) {
            *comma = ' ';
        } else if (*c >= 'A') {
            lower_literal(c);
        }
        comma = *c == ',' && !strchr("[{,:", last) ? c : NULL;
        last = *c++;
    }
    if (comma)
        *comma = ' ';
    return (json_flaw){0};
}
