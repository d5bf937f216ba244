#include "tools/physctl/schema/schema.h"

#include <string.h>

void schema_write_names(json_writer *w, const char *key, const char *const *names) {
    json_begin_list(w, key);
    for (; *names; names++)
        json_write_text(w, NULL, *names);
    json_end_list(w);
}

void schema_write_reference(json_writer *w, const char *prefix, const char *name) {
    char pointer[128];
    const int word = (int)strcspn(name, " "); // a name has two at most
    snprintf(pointer, sizeof pointer, "#/definitions/%s%.*s%s%s", prefix, word, name,
             name[word] ? "%20" : "", name + word + !!name[word]);
    json_write_text(w, "$ref", pointer);
}

void schema_write_condition(json_writer *w, const char *key, const char *name) {
    json_begin_object(w, "if");
    json_write_text(w, "type", "object");
    schema_write_names(w, "required", (const char *[]){key, NULL});
    json_begin_object(w, "properties");
    json_begin_object(w, key);
    json_write_text(w, "const", name);
    json_end_object(w);
    json_end_object(w);
    json_end_object(w);
}
