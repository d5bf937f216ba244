// JSON that is passed on as text, for a law to read: its settings, its orders and its questions.
#include "proto/formats/reader.h"

#include "proto/error.h"
#include "proto/formats/order_writer.h"
#include "proto/formats/words.h"

#include <stdlib.h>
#include <string.h>

// For an object that never was text, such as a load script's.
static physd_status spell_others(json_reader *r, const json_value *object, const char *const *own,
                                 const char **out) {
    char *text = NULL;
    size_t size = 0;
    json_writer w = {.stream = open_memstream(&text, &size)};
    *out = NULL;
    if (w.stream) {
        json_begin_object(&w, NULL);
        for (const json_value *member = object->items; member < json_end(object); member++)
            if (name_index(member->key, own) < 0)
                json_write_tree(&w, member->key, member);
        json_end_object(&w);
        if (fclose(w.stream) == 0)
            *out = arena_copy_text(r->memory, text, r->error);
    }
    free(text);
    return *out ? PHYSD_OK
                : error_set(r->error, PHYSD_NO_MEMORY, "there is no memory for a law's JSON");
}

physd_status json_copy_value(json_reader *r, const json_value *value, physd_array *out) {
    const char *start = value->spelling;
    if (!*start) {
        TRY(spell_others(r, value, (const char *[]){NULL}, &start));
        *out = (physd_array){start, start ? (uint32_t)strlen(start) : 0, 1};
        return PHYSD_OK;
    }
    const size_t size = value->length;
    char *copy = arena_take(r->memory, size + 1, 1, r->error);
    if (!copy)
        return PHYSD_NO_MEMORY;
    copy[size] = 0;
    *out = (physd_array){memcpy(copy, start, size), (uint32_t)size, 1};
    return PHYSD_OK;
}

physd_status json_copy_others(json_reader *r, const json_value *object, const char *const *own,
                              const char **out) {
    const char *next = object->spelling;
    if (!*next)
        return spell_others(r, object, own, out);
    char *text = arena_take(r->memory, object->length + 1, 1, r->error);
    if (!text)
        return PHYSD_NO_MEMORY;
    char *end = text;
    *end++ = '{';
    for (const json_value *member = object->items; member < json_end(object); member++) {
        const char *key = strchr(next, '"');
        next = member->spelling + member->length;
        if (name_index(member->key, own) >= 0)
            continue;
        if (end > text + 1)
            *end++ = ',';
        end = (char *)memcpy(end, key, (size_t)(next - key)) + (next - key);
    }
    memcpy(end, "}", 2);
    *out = text;
    return PHYSD_OK;
}
