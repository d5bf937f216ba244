#include "proto/formats/parser.h"

#include "proto/error.h"
#include "proto/formats/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

// Recursive descent. The values of the open lists and objects are a stack at the bottom of one
// array. When one closes, its items move to the top, where they lie together and stay.
typedef struct parser {
    source *source;
    json_options options;
    char *next;
    json_value *open, *closed; // the places from `open` up to `closed` are free
    char *texts;               // where the next key or text goes
    physd_error *error;
} parser;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// ---- Mistakes -----------------------------------------------------------------------------------

static physd_status refuse_at(const parser *p, const char *at, const char *why) {
    enum { EXCERPT = 20 };
    source *s = p->source;
    size_t column = 1; // in characters
    for (const char *c = at; c > s->text && c[-1] != '\n' && c[-1] != '\r'; c--)
        column += (c[-1] & 0xC0) != 0x80;
    const int length = (int)strcspn(at, "\r\n");
    if (length)
        error_set(p->error, PHYSD_INVALID, "bad JSON at column %zu, near `%.*s`: %s", column,
                  length < EXCERPT ? length : EXCERPT, at, why);
    else
        error_set(p->error, PHYSD_INVALID, "bad JSON at column %zu: %s", column, why);
    const uint32_t line = source_line(s, (size_t)(at - s->text));
    if (s->path)
        error_locate(p->error, s->path, line);
    else if (memchr(s->text, '\n', s->size))
        error_prefix(p->error, "line %u: ", line);
    return PHYSD_INVALID;
}

static const char *likely_cause(const char *text, const char *at) {
    const char *before = at;
    while (before > text && strchr(SPACE, before[-1]))
        before--;
    if (!*at)
        return "the text ends too soon";
    if (starts_with(at, "/*"))
        return "this comment has no closing */";
    if (at - text >= 2 && isdigit((uint8_t)at[-2]) && at[-1] == ',' && isdigit((uint8_t)*at))
        return "a number takes a decimal point, and no commas";
    if (starts_with(at, "NaN") || starts_with(at + (*at == '-'), "Infinity"))
        return "numbers must be finite, not NaN or infinity";
    if (strchr("+-.0123456789", *at) && !scan_number(at, &(double){0}))
        return "a number has 1 to 64 digits";
    if (!utf8_length(at))
        return "the text is not UTF-8; save it as that";
    if (*at == '\'' || starts_with(at, "\xE2\x80"))
        return "text goes in plain double quotes";
    if (*at == ',' && before > text && strchr("[{,", before[-1]))
        return "there is a comma too many";
    if (isalpha((uint8_t)*at) && before > text && strchr("[{,:", before[-1]))
        return "keys and names go in double quotes";
    if (before == text)
        return "it must be an object, in { }";
    return "look for a missing comma, quote or bracket";
}

static physd_status unexpected(const parser *p) {
    return refuse_at(p, p->next, likely_cause(p->source->text, p->next));
}

// ---- Spaces and comments ------------------------------------------------------------------------

// Of the comment or the Unicode space that starts here, or 0.
static size_t filler_length(const char *c) {
    if (*c == '#' || starts_with(c, "//"))
        return strcspn(c, "\r\n");
    const char *close = starts_with(c, "/*") ? strstr(c + 2, "*/") : NULL;
    if (close)
        return (size_t)(close + 2 - c);
    // A byte order mark, and the zero-width and no-break spaces of text pasted from a web page.
    const bool known =
        starts_with(c, "\uFEFF") || starts_with(c, "\u200B") || starts_with(c, "\u00A0");
    return known ? utf8_length(c) : 0;
}

char *json_skip_space(char *text) {
    for (;;) {
        while (*text && (uint8_t)*text <= ' ')
            text++;
        size_t length = *text == '#' || *text == '/' || *text & 0x80 ? filler_length(text) : 0;
        if (length == 0)
            return text;
        for (; length > 0; length--, text++)
            if (*text != '\r' && *text != '\n')
                *text = ' ';
    }
}

static char peek(parser *p) {
    p->next = json_skip_space(p->next);
    return *p->next;
}

// Whether a comma follows. One that stands before `end` separates nothing, and becomes a space.
static bool accept_comma(parser *p, char end) {
    if (peek(p) != ',')
        return false;
    char *comma = p->next++;
    if (peek(p) == end)
        *comma = ' ';
    return true;
}

// ---- Texts --------------------------------------------------------------------------------------

// The UTF-16 code unit of \uXXXX, or 0 if that is not what follows.
static uint32_t take_code_unit(parser *p) {
    char hex[5] = {0};
    if (!starts_with(p->next, "\\u") || strspn(p->next + 2, "0123456789abcdefABCDEF") < 4)
        return 0;
    memcpy(hex, p->next + 2, 4);
    p->next += 6;
    return (uint32_t)strtoul(hex, NULL, 16);
}

static physd_status parse_escape(parser *p) {
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *start = p->next, *known = strchr(escapes, start[1]);
    if (known) {
        *p->texts++ = meanings[known - escapes];
        p->next += 2;
        return PHYSD_OK;
    }
    if (start[1] != 'u')
        return refuse_at(p, start, "this is no escape; a backslash is written \\\\");
    uint32_t code = take_code_unit(p);
    if (code == 0)
        return refuse_at(p, start, "\\u takes four hex digits, not all zero");
    if (code >= 0xD800 && code <= 0xDFFF) {
        const uint32_t low = take_code_unit(p);
        if (code >= 0xDC00 || low < 0xDC00 || low > 0xDFFF)
            return refuse_at(p, start, "this is half of a surrogate pair");
        code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
    }
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000); // bytes, in UTF-8
    *p->texts++ = (char)((more ? 0xFF80U >> more : 0) | code >> 6 * more);
    for (int i = more - 1; i >= 0; i--)
        *p->texts++ = (char)(0x80 | (code >> 6 * i & 0x3F));
    return PHYSD_OK;
}

static physd_status parse_text(parser *p, const char **out) {
    const char *quote = p->next++;
    const bool checked = !p->options.any_bytes;
    *out = p->texts;
    for (char c; (c = *p->next) != '"';) {
        if (!c || (checked && (c == '\n' || c == '\r')))
            return refuse_at(p, quote, "a quote is missing on this line");
        if (c == '\\' && p->next[1]) {
            TRY(parse_escape(p));
            continue;
        }
        size_t length = checked && c & 0x80 ? utf8_length(p->next) : 1;
        if (length == 0)
            return unexpected(p);
        while (length--)
            *p->texts++ = *p->next++;
    }
    p->next++;
    *p->texts++ = 0;
    return PHYSD_OK;
}

// ---- Values -------------------------------------------------------------------------------------

// A word in any letter case, which is put in lower case.
static bool accept_word(parser *p, const char *word) {
    for (size_t i = 0; word[i]; i++)
        if ((p->next[i] | ('a' - 'A')) != word[i])
            return false;
    while (*word)
        *p->next++ = *word++;
    return true;
}

static physd_status parse_scalar(parser *p, json_value *value) {
    const char *end = scan_number(p->next, &value->number);
    if (end) {
        value->type = JSON_NUMBER;
        p->next += end - p->next;
    } else if (accept_word(p, "true") || accept_word(p, "false")) {
        value->type = JSON_BOOL;
        value->number = *value->spelling == 't';
    } else if (!accept_word(p, "null")) {
        return unexpected(p);
    }
    return PHYSD_OK;
}

static physd_status parse_key(parser *p, const char **key) {
    if (peek(p) != '"')
        return unexpected(p);
    TRY(parse_text(p, key));
    if (peek(p) != ':')
        return unexpected(p);
    p->next++;
    return PHYSD_OK;
}

static physd_status parse_value(parser *p, const char *key, uint32_t depth);

static physd_status parse_items(parser *p, json_value *value, uint32_t depth) {
    if (depth == p->options.max_depth) {
        char why[64];
        snprintf(why, sizeof why, "this is nested more than %u deep", depth);
        return refuse_at(p, p->next, why);
    }
    const char end = value->type == JSON_OBJECT ? '}' : ']';
    p->next++;
    for (bool separated = true; peek(p) != end; separated = accept_comma(p, end)) {
        const char *key = NULL;
        if (!separated)
            return unexpected(p);
        if (value->type == JSON_OBJECT)
            TRY(parse_key(p, &key));
        TRY(parse_value(p, key, depth + 1));
        value->count++;
    }
    p->next++;
    p->open -= value->count;
    p->closed -= value->count;
    value->items = memmove(p->closed, p->open, value->count * sizeof *value);
    return PHYSD_OK;
}

// Pushes it.
static physd_status parse_value(parser *p, const char *key, uint32_t depth) {
    const char first = peek(p);
    json_value *value = p->open++;
    *value = (json_value){.key = key, .spelling = p->next};
    if (first == '{' || first == '[') {
        value->type = first == '{' ? JSON_OBJECT : JSON_LIST;
        TRY(parse_items(p, value, depth));
    } else if (first == '"') {
        value->type = JSON_TEXT;
        TRY(parse_text(p, &value->text));
    } else {
        TRY(parse_scalar(p, value));
    }
    value->length = (uint32_t)(p->next - value->spelling);
    return PHYSD_OK;
}

// ---- The document -------------------------------------------------------------------------------

static physd_status parse_root(parser *p) {
    const source *s = p->source;
    if (strlen(s->text) != s->size)
        return refuse_at(p, strchr(s->text, 0), "this is binary, not text; save it as UTF-8");
    if (peek(p) != '{')
        return *p->next ? unexpected(p) : refuse_at(p, p->next, "there is nothing to read");
    TRY(parse_value(p, NULL, 0));
    if (!s->path && starts_with(p->next, "\r{"))
        return refuse_at(p, p->next + 1, "a line must end with LF or CR LF, not CR alone");
    accept_comma(p, 0);
    return peek(p) ? refuse_at(p, p->next, "nothing may follow the end of the object") : PHYSD_OK;
}

static physd_status check_keys(const json_document *d, const json_value *value,
                               physd_error *error) {
    if (value->type == JSON_OBJECT && value->count > LIMIT_JSON_KEYS) {
        error_set(error, PHYSD_INVALID, " has more than %u keys", LIMIT_JSON_KEYS);
        return json_blame(d, value, error);
    }
    for (uint32_t i = 0; i < value->count; i++) {
        const json_value *item = &value->items[i];
        const json_value *first = item->key ? json_member(value, item->key) : item;
        if (first != item) {
            error_set(error, PHYSD_INVALID, " is given twice; keep one");
            if (d->source->path)
                error_set(error, PHYSD_INVALID, " is given twice, first on line %u; keep one",
                          json_line(d, first));
            return json_blame(d, item, error);
        }
        TRY(check_keys(d, item, error));
    }
    return PHYSD_OK;
}

// What it held may be lost. It grows with room to spare, so that it soon stops.
static bool reserve(json_buffer *b, size_t size) {
    if (size <= b->capacity)
        return true;
    void *grown = malloc(2 * size);
    if (grown) {
        free(b->bytes);
        *b = (json_buffer){grown, 2 * size};
    }
    return grown;
}

// Every value but the root follows one of three marks, and no text is longer than its spelling.
static physd_status make_room(json_document *d, physd_error *error) {
    const source *s = d->source;
    size_t marks = 0;
    for (size_t i = 0; i < s->size; i++)
        marks += (s->text[i] == ',') | (s->text[i] == '[') | (s->text[i] == '{');
    if (marks > LIMIT_JSON_VALUES)
        return error_set(
            error, PHYSD_INVALID,
            "the JSON has more than the limit of %u values; put large meshes in OBJ files",
            LIMIT_JSON_VALUES);
    d->size = (uint32_t)marks + 1;
    if (!reserve(&d->values, d->size * sizeof *d->root) || !reserve(&d->text, s->size + 1))
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to read the JSON");
    d->root = d->values.bytes;
    return PHYSD_OK;
}

physd_status json_parse_into(json_document *document, source *text, json_options options,
                             physd_error *error) {
    document->source = text;
    if (make_room(document, error) != PHYSD_OK)
        return text->path ? error_locate(error, text->path, 0) : error->status;
    TRY(parse_root(&(parser){.source = text,
                             .options = options,
                             .next = text->text,
                             .open = document->root,
                             .closed = document->root + document->size,
                             .texts = document->text.bytes,
                             .error = error}));
    return options.any_keys ? PHYSD_OK : check_keys(document, document->root, error);
}

physd_status json_parse(source *text, json_document *out, physd_error *error) {
    *out = (json_document){0};
    const physd_status status =
        json_parse_into(out, text, (json_options){.max_depth = LIMIT_JSON_DEPTH}, error);
    if (status != PHYSD_OK)
        json_free(out);
    return status;
}

void json_free(json_document *document) {
    free(document->values.bytes);
    free(document->text.bytes);
    *document = (json_document){0};
}
