#include "tools/physctl/import/gltf.h"

#include "proto/error.h"
#include "proto/formats/words.h"

#include <stdarg.h>
#include <string.h>

void gltf_refuse(importer *im, const json_value *value, const char *format, ...) {
    char text[PHYSD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_set(im->error, PHYSD_INVALID, "%s", text);
    json_blame(&im->json, value, im->error);
    give_up(im);
}

const json_value *gltf_expect(importer *im, const json_value *value, json_type type) {
    static const char *const names[] = {"null", "true or false", "a number",
                                        "text", "a list",        "an object"};
    if (value->type != type || (type == JSON_NUMBER && !isfinite(value->number)))
        gltf_refuse(im, value, " must be %s", names[type]);
    return value;
}

const json_value *gltf_get(importer *im, const json_value *object, const char *key,
                           json_type type) {
    const json_value *value = json_member(object, key);
    return value ? gltf_expect(im, value, type) : NULL;
}

const json_value *gltf_need(importer *im, const json_value *object, const char *key,
                            json_type type) {
    const json_value *value = gltf_get(im, gltf_expect(im, object, JSON_OBJECT), key, type);
    if (!value)
        gltf_refuse(im, object, ".%s is missing", key);
    return value;
}

const json_value *gltf_extension(importer *im, const json_value *object, const char *name) {
    return gltf_get(im, gltf_get(im, object, "extensions", JSON_OBJECT), name, JSON_OBJECT);
}

double gltf_number(importer *im, const json_value *object, const char *key, double usual) {
    const json_value *value = gltf_get(im, object, key, JSON_NUMBER);
    return value ? value->number : usual;
}

bool gltf_bool(importer *im, const json_value *object, const char *key) {
    const json_value *value = gltf_get(im, object, key, JSON_BOOL);
    return value && value->number != 0;
}

bool gltf_numbers(importer *im, const json_value *object, const char *key, uint32_t count,
                  double *out) {
    const json_value *list = gltf_get(im, object, key, JSON_LIST);
    if (list && list->count != count)
        gltf_refuse(im, list, " must have %u numbers (got %u)", count, list->count);
    for (uint32_t i = 0; list && i < count; i++)
        out[i] = gltf_expect(im, &list->items[i], JSON_NUMBER)->number;
    return list;
}

dvec gltf_vector(importer *im, const json_value *object, const char *key, dvec usual) {
    double v[3];
    return gltf_numbers(im, object, key, 3, v) ? (dvec){v[0], v[1], v[2]} : usual;
}

affine gltf_rotation(importer *im, const json_value *object, const char *key) {
    double q[4] = {0, 0, 0, 1};
    gltf_numbers(im, object, key, 4, q);
    if (!isnormal(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]))
        gltf_refuse(im, object, ".%s must be a quaternion of length 1", key);
    return affine_from_quat(q);
}

int gltf_choice(importer *im, const json_value *object, const char *key, const char *const *names,
                int usual) {
    const json_value *value = gltf_get(im, object, key, JSON_TEXT);
    const int index = value ? name_index(value->text, names) : usual;
    if (value && index < 0)
        gltf_refuse(im, value, " cannot be \"%.32s\"; %s", value->text,
                    hint_for(value->text, names).text);
    return index;
}

uint32_t gltf_index(importer *im, const json_value *value, uint32_t count) {
    const double index = gltf_expect(im, value, JSON_NUMBER)->number;
    if (index < 0 || index >= count || index != floor(index))
        gltf_refuse(im, value, " is %g, but there are %u to choose from, numbered from 0", index,
                    count);
    return (uint32_t)index;
}

const json_value *gltf_item(importer *im, const json_value *object, const char *key,
                            const json_value *list) {
    const json_value *index = gltf_get(im, object, key, JSON_NUMBER);
    if (!index || index->number == -1)
        return NULL;
    const uint32_t i = gltf_index(im, index, gltf_count(list));
    return list ? gltf_expect(im, &list->items[i], JSON_OBJECT) : NULL;
}

const char *gltf_name(importer *im, const json_value *list, const json_value *item) {
    const json_value *name = gltf_get(im, item, "name", JSON_TEXT);
    return name && *name->text ? take_text(im, "%s", name->text)
                               : take_text(im, "%s[%td]", list->key, item - list->items);
}

static bool is_among(const char *word, const char *words) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strncmp(word, words, length) == 0 && !word[length])
            return true;
    }
    return false;
}

void gltf_note_others(importer *im, const model_node *node, const json_value *object,
                      const char *what, const char *known) {
    for (uint32_t i = 0; i < gltf_count(object); i++) {
        const json_value *member = &object->items[i];
        if (strcmp(member->key, "extensions") == 0)
            gltf_note_others(im, node, gltf_expect(im, member, JSON_OBJECT), "the extension", "");
        else if (!is_among(member->key, known) && !is_among(member->key, "name extras"))
            note(im, node, "%s \"%.64s\" is not read", what, member->key);
    }
}
