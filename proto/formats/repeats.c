#include "proto/formats/repeats.h"

#include "proto/formats/verbatim.h"

#include <stdlib.h>

// Also in a child, or as a source.
static bool names_file(const cJSON *value) {
    bool found = json_member(value, "file");
    for (const cJSON *child = value->child; child && !found; child = child->next)
        found = names_file(child);
    return found;
}

static cJSON *shape_from_file(const cJSON *body) {
    const cJSON *shape = json_member(body, "shape");
    return shape && names_file(shape) ? (cJSON *)shape : NULL;
}

static int compare_spellings(const repeat *a, const repeat *b) {
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->text, b->text, a->length);
}

static int compare_repeats(const void *one, const void *other) {
    const repeat *a = one, *b = other;
    const int by_spelling = compare_spellings(a, b);
    return by_spelling ? by_spelling : (a->index > b->index) - (a->index < b->index);
}

physd_status repeats_find(json_reader *r, const cJSON *bodies, repeats *out) {
    const cJSON *first = bodies ? bodies->child : NULL;
    size_t count = 0;
    for (const cJSON *body = first; body; body = body->next)
        count += shape_from_file(body) != NULL;
    *out = (repeats){.all = arena_take(r->memory, count, sizeof *out->all, r->error)};
    if (!out->all)
        return PHYSD_NO_MEMORY;
    uint32_t index = 0;
    for (const cJSON *body = first; body && out->count < count; body = body->next, index++) {
        cJSON *shape = shape_from_file(body);
        if (shape)
            out->all[out->count++] = (repeat){shape, json_spelling(r->document, shape),
                                              json_spelling_length(r->document, shape), index};
    }
    qsort(out->all, count, sizeof *out->all, compare_repeats);
    return PHYSD_OK;
}

uint32_t repeats_run(repeats list, uint32_t first) {
    uint32_t end = first + 1;
    while (end < list.count && compare_spellings(&list.all[first], &list.all[end]) == 0)
        end++;
    return end - first;
}

void repeat_replace(const repeat *one, uint32_t shared_slot) {
    cJSON_Delete(one->shape->child);
    one->shape->child = NULL;
    one->shape->type = cJSON_Number;
    one->shape->valuedouble = shared_slot;
}
