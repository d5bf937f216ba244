#include "proto/formats/verbatim.h"

#include "proto/error.h"
#include "proto/formats/order_writer.h"
#include "proto/formats/words.h"

#include <stdlib.h>
#include <string.h>

// The document has been parsed, so its quotes and brackets match.
static const char *end_of_text(const char *quote) {
    const char *c = quote + 1;
    while (*c != '"')
        c += *c == '\\' ? 2 : 1;
    return c + 1;
}

static const char *end_of_value(const char *c) {
    if (!strchr("{[\"", *c))
        return c + strcspn(c, ",]} \t\r\n");
    int depth = 0;
    do {
        depth += (*c == '{' || *c == '[') - (*c == '}' || *c == ']');
        c = *c == '"' ? end_of_text(c) : c + 1;
    } while (depth > 0);
    return c;
}

size_t json_spelling_length(const json_document *document, const cJSON *value) {
    const char *start = json_spelling(document, value);
    return (size_t)(end_of_value(start) - start);
}

// For an object that never was text, such as a load script's.
static physd_status spell_others(json_reader *r, const cJSON *object, const char *const *own,
                                 const char **out) {
    char *text = NULL;
    size_t size = 0;
    json_writer w = {.stream = open_memstream(&text, &size)};
    *out = NULL;
    if (w.stream) {
        json_begin_object(&w, NULL);
        for (const cJSON *member = object->child; member; member = member->next)
            if (name_index(member->string, own) < 0)
                json_write_tree(&w, member->string, member);
        json_end_object(&w);
        if (fclose(w.stream) == 0)
            *out = arena_copy_text(r->memory, text, r->error);
    }
    free(text);
    return *out ? PHYSD_OK
                : error_set(r->error, PHYSD_NO_MEMORY, "there is no memory for a law's JSON");
}

physd_status json_copy_value(json_reader *r, const cJSON *value, physd_array *out) {
    const char *start = json_spelling(r->document, value);
    if (!*start) {
        TRY(spell_others(r, value, (const char *[]){NULL}, &start));
        *out = (physd_array){start, start ? (uint32_t)strlen(start) : 0, 1};
        return PHYSD_OK;
    }
    const size_t size = json_spelling_length(r->document, value);
    char *copy = arena_take(r->memory, size + 1, 1, r->error);
    if (!copy)
        return PHYSD_NO_MEMORY;
    copy[size] = 0;
    *out = (physd_array){memcpy(copy, start, size), (uint32_t)size, 1};
    return PHYSD_OK;
}

physd_status json_copy_others(json_reader *r, const cJSON *object, const char *const *own,
                              const char **out) {
    const char *next = json_spelling(r->document, object);
    if (!*next)
        return spell_others(r, object, own, out);
    char *text = arena_take(r->memory, json_spelling_length(r->document, object) + 1, 1, r->error);
    if (!text)
        return PHYSD_NO_MEMORY;
    char *end = text;
    *end++ = '{';
    for (const cJSON *member = object->child; member; member = member->next) {
        const char *key = strchr(next, '"');
        next = end_of_value(json_spelling(r->document, member));
        if (name_index(member->string, own) >= 0)
            continue;
        if (end > text + 1)
            *end++ = ',';
        end = (char *)memcpy(end, key, (size_t)(next - key)) + (next - key);
    }
    memcpy(end, "}", 2);
    *out = text;
    return PHYSD_OK;
}
