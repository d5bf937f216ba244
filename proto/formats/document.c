#include "proto/formats/document.h"

#include "proto/error.h"
#include "proto/formats/words.h"

#include <string.h>

const json_value *json_member(const json_value *object, const char *key) {
    for (uint32_t i = 0; json_is(object, JSON_OBJECT) && i < object->count; i++)
        if (same_name(object->items[i].key, key))
            return &object->items[i];
    return NULL;
}

bool json_number(const json_value *value, double *out) {
    *out = value->type == JSON_NUMBER ? value->number : 0;
    return value->type == JSON_TEXT ? spells_number(value->text, out) : value->type == JSON_NUMBER;
}

bool json_bool(const json_value *value, bool *out) {
    *out = value->type == JSON_BOOL && value->number != 0;
    return value->type == JSON_TEXT ? spells_bool(value->text, out) : value->type == JSON_BOOL;
}

uint32_t json_line(const json_document *document, const json_value *value) {
    return source_line(document->source, (size_t)(value->spelling - document->source->text));
}

// Prefixes the steps from `parent` down to `value`, the innermost first. Those that would push the
// cause out of the message are left out.
static bool prefix_path(const json_value *parent, const json_value *value, physd_error *error) {
    enum { LONGEST = PHYSD_MESSAGE_SIZE - 64 };
    for (uint32_t i = 0; i < parent->count; i++) {
        const json_value *child = &parent->items[i];
        if (child != value && !prefix_path(child, value, error))
            continue;
        if (child != value && strlen(error->message) > LONGEST)
            return true;
        if (child->key)
            error_prefix(error, ".%.32s", child->key);
        else
            error_prefix(error, "[%u]", i);
        return true;
    }
    return false;
}

physd_status json_blame(const json_document *document, const json_value *value,
                        physd_error *error) {
    const char *path = document->source->path;
    prefix_path(document->root, value, error);
    if (error->message[0] == '.')
        memmove(error->message, error->message + 1, sizeof error->message - 1);
    else if (error->message[0] == ' ')
        error_prefix(error, path ? "the file" : "the object");
    return path ? error_locate(error, path, json_line(document, value)) : error->status;
}
