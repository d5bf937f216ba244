#include "proto/formats/document.h"

#include "proto/error.h"
#include "proto/formats/relax.h"
#include "proto/formats/words.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define SPACE " \t\r\n"

const cJSON *json_member(const cJSON *object, const char *key) {
    const cJSON *member = cJSON_IsObject(object) ? object->child : NULL;
    while (member && !same_name(member->string, key))
        member = member->next;
    return member;
}

bool json_number(const cJSON *value, double *out) {
    if (cJSON_IsString(value))
        return spells_number(value->valuestring, out);
    *out = value->valuedouble;
    return cJSON_IsNumber(value);
}

// ---- Places -------------------------------------------------------------------------------------

// A value's offset in the text is kept in its `valueint`, which cJSON has retired.
static size_t offset_of(const cJSON *value) {
    return (size_t)value->valueint;
}

const char *json_spelling(const json_document *document, const cJSON *value) {
    return document->source->text + offset_of(value);
}

uint32_t json_line(const json_document *document, const cJSON *value) {
    return source_line(document->source, offset_of(value));
}

// Prefixes the steps from `parent` down to `value`, the innermost first. Those that would push the
// cause out of the message are left out.
static bool prefix_path(const cJSON *parent, const cJSON *value, physd_error *error) {
    enum { LONGEST = PHYSD_MESSAGE_SIZE - 64 };
    if (parent == value)
        return true;
    uint32_t index = 0;
    for (const cJSON *child = parent->child; child; child = child->next, index++) {
        if (!prefix_path(child, value, error))
            continue;
        if (child != value && strlen(error->message) > LONGEST)
            return true;
        if (child->string)
            error_prefix(error, ".%.32s", child->string);
        else
            error_prefix(error, "[%u]", index);
        return true;
    }
    return false;
}

physd_status json_blame(const json_document *document, const cJSON *value, physd_error *error) {
    const char *path = document->source->path;
    prefix_path(document->root, value, error);
    if (error->message[0] == '.')
        memmove(error->message, error->message + 1, sizeof error->message - 1);
    else if (error->message[0] == ' ')
        error_prefix(error, path ? "the file" : "the line");
    return path ? error_locate(error, path, json_line(document, value)) : error->status;
}

// ---- Syntax -------------------------------------------------------------------------------------

static physd_status refuse_at(source *s, const char *at, const char *why, physd_error *error) {
    enum { EXCERPT = 20 };
    size_t column = 1; // in characters
    for (const char *c = at; c > s->text && c[-1] != '\n' && c[-1] != '\r'; c--)
        column += (c[-1] & 0xC0) != 0x80;
    const int length = (int)strcspn(at, "\r\n");
    if (length)
        error_set(error, PHYSD_INVALID, "bad JSON at column %zu, near `%.*s`: %s", column,
                  length < EXCERPT ? length : EXCERPT, at, why);
    else
        error_set(error, PHYSD_INVALID, "bad JSON at column %zu: %s", column, why);
    if (s->path)
        error_locate(error, s->path, source_line(s, (size_t)(at - s->text)));
    return PHYSD_INVALID;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *likely_cause(const char *text, const char *at) {
    const char *before = at;
    while (before > text && strchr(SPACE, before[-1]))
        before--;
    if (at - text >= 2 && isdigit((uint8_t)at[-2]) && at[-1] == ',' && isdigit((uint8_t)*at))
        return "a number takes a decimal point, and no commas";
    if (*at == '+' || at[*at == '-'] == '.')
        return "a number starts with a digit, or a minus and a digit";
    if (!utf8_length(at))
        return "the text is not UTF-8; save it as that";
    if (starts_with(at, "NaN") || starts_with(at + (*at == '-'), "Infinity"))
        return "numbers must be finite, not NaN or infinity";
    if (*at == '\'' || starts_with(at, "\xE2\x80"))
        return "text goes in plain double quotes";
    if (*at == ',' && before > text && strchr("[{,", before[-1]))
        return "there is a comma too many";
    if (isalpha((uint8_t)*at) && before > text && strchr("[{,:", before[-1]))
        return "keys and names go in double quotes";
    if (*at == '\\')
        return "this is no escape; a backslash is written \\\\";
    if (!at[strspn(at, SPACE)])
        return "the text ends too soon";
    return "look for a missing comma, quote or bracket";
}

// Whether the innermost bracket that is open at `end` is an object's.
static bool is_in_object(const char *text, const char *end) {
    bool objects[CJSON_NESTING_LIMIT + 2] = {0}, quoted = false;
    uint32_t depth = 0;
    for (const char *c = text; c < end; c += quoted && *c == '\\' ? 2 : 1) {
        quoted ^= *c == '"';
        if (!quoted && (*c == '{' || *c == '[') && depth <= CJSON_NESTING_LIMIT)
            objects[++depth] = *c == '{';
        depth -= !quoted && depth > 0 && (*c == '}' || *c == ']');
    }
    return objects[depth];
}

// Where a key should be, cJSON stops one character past the one at fault.
static physd_status refuse_syntax(source *s, const char *at, physd_error *error) {
    if (at > s->text && !strchr(SPACE "\"", at[-1])) {
        const char *before = at - 1;
        while (before > s->text && strchr(SPACE, before[-1]))
            before--;
        at -= before > s->text && strchr("{,", before[-1]) && is_in_object(s->text, before);
    }
    return refuse_at(s, at, likely_cause(s->text, at), error);
}

// Bounds cJSON's memory before it takes any: every value but the root follows one of these marks.
static physd_status check_size(const source *s, physd_error *error) {
    size_t values = 0;
    for (size_t i = 0; i < s->size; i++)
        values += s->text[i] == ',' || s->text[i] == '[' || s->text[i] == '{';
    if (values <= LIMIT_JSON_VALUES)
        return PHYSD_OK;
    error_set(error, PHYSD_INVALID,
              "the JSON has more than the limit of %u values; put large meshes in OBJ files",
              LIMIT_JSON_VALUES);
    return s->path ? error_locate(error, s->path, 0) : PHYSD_INVALID;
}

// ---- The second pass: the text and the tree, side by side ---------------------------------------

typedef struct scan {
    json_document *document;
    const char *next;
    physd_error *error;
} scan;

static void skip_punctuation(scan *s) {
    while (*s->next && ((uint8_t)*s->next <= ' ' || strchr(",:]}", *s->next)))
        s->next++;
}

static physd_status scan_string(scan *s) {
    source *text = s->document->source;
    const char *c = s->next + 1;
    while (*c != '"') {
        if (starts_with(c, "\\u") &&
            (starts_with(c, "\\u0000") || strspn(c + 2, "0123456789abcdefABCDEF") < 4))
            return refuse_at(text, c, "\\u takes four hex digits, not all zero", s->error);
        const size_t length = *c == '\\' ? 2 : utf8_length(c);
        if (length == 0)
            return refuse_at(text, c, "the text is not UTF-8; save it as that", s->error);
        c += length;
    }
    s->next = c + 1;
    return PHYSD_OK;
}

static physd_status check_key(scan *s, const cJSON *object, const cJSON *member, uint32_t index) {
    if (index == LIMIT_JSON_KEYS) {
        error_set(s->error, PHYSD_INVALID, " has more than %u keys", LIMIT_JSON_KEYS);
        return json_blame(s->document, object, s->error);
    }
    const cJSON *first = json_member(object, member->string);
    if (first == member)
        return PHYSD_OK;
    error_set(s->error, PHYSD_INVALID, " is given twice; keep one");
    if (s->document->source->path)
        error_set(s->error, PHYSD_INVALID, " is given twice, first on line %u; keep one",
                  json_line(s->document, first));
    return json_blame(s->document, member, s->error);
}

static physd_status scan_value(scan *s, cJSON *value) {
    skip_punctuation(s);
    value->valueint = (int)(s->next - s->document->source->text);
    if (cJSON_IsString(value))
        return scan_string(s);
    if (!cJSON_IsArray(value) && !cJSON_IsObject(value)) {
        s->next += strcspn(s->next, ",]}");
        return PHYSD_OK;
    }
    s->next++;
    uint32_t index = 0;
    for (cJSON *child = value->child; child; child = child->next) {
        if (child->string) {
            skip_punctuation(s);
            TRY(scan_string(s));
        }
        TRY(scan_value(s, child));
        if (child->string)
            TRY(check_key(s, value, child, index++));
    }
    return PHYSD_OK;
}

static physd_status parse(json_document *document, physd_error *error) {
    source *text = document->source;
    if (strlen(text->text) != text->size)
        return refuse_at(text, text->text + strlen(text->text), "this is binary, not text", error);
    const json_flaw flaw = json_relax(text->text);
    if (flaw.at)
        return refuse_at(text, flaw.at, flaw.why, error);
    TRY(check_size(text, error));
    const char *start = text->text + strspn(text->text, SPACE), *end = start;
    if (*start != '{')
        return refuse_at(text, start,
                         *start ? "it must be an object, in { }" : "there is nothing to read",
                         error);
    errno = 0; // by which alone cJSON's two ways to fail can be told apart
    document->root = cJSON_ParseWithOpts(start, &end, false);
    if (!document->root && errno == ENOMEM) {
        error_set(error, PHYSD_NO_MEMORY, "there is no memory to read the JSON");
        return text->path ? error_locate(error, text->path, 0) : PHYSD_NO_MEMORY;
    }
    if (!document->root)
        return refuse_syntax(text, end, error);
    if (!text->path && starts_with(end, "\r{"))
        return refuse_at(text, end + 1, "a line must end with LF or CR LF, not CR alone", error);
    end += strspn(end, SPACE);
    if (*end)
        return refuse_at(text, end, "nothing may follow the end of the object", error);
    return scan_value(&(scan){document, start, error}, document->root);
}

physd_status json_parse(source *text, json_document *out, physd_error *error) {
    *out = (json_document){.source = text};
    const physd_status status = parse(out, error);
    if (status != PHYSD_OK)
        json_free(out);
    return status;
}

void json_free(json_document *document) {
    cJSON_Delete(document->root);
    document->root = NULL;
}
