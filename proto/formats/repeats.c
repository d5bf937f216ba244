#include "proto/formats/repeats.h"

#include <stdlib.h>
#include <string.h>

// Also in a child, or as a source.
static bool names_file(const json_value *value) {
    bool found = json_member(value, "file");
    for (uint32_t i = 0; i < value->count && !found; i++)
        found = names_file(&value->items[i]);
    return found;
}

static json_value *shape_from_file(const json_value *body) {
    const json_value *shape = json_member(body, "shape");
    return shape && names_file(shape) ? (json_value *)shape : NULL;
}

static int compare_spellings(const json_value *a, const json_value *b) {
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->spelling, b->spelling, a->length);
}

static int compare_repeats(const void *one, const void *other) {
    const repeat *a = one, *b = other;
    const int by_spelling = compare_spellings(a->shape, b->shape);
    return by_spelling ? by_spelling : (a->index > b->index) - (a->index < b->index);
}

physd_status repeats_find(json_reader *r, const json_value *bodies, repeats *out) {
    size_t count = 0;
    for (uint32_t i = 0; bodies && i < bodies->count; i++)
        count += shape_from_file(&bodies->items[i]) != NULL;
    *out = (repeats){.all = arena_take(r->memory, count, sizeof *out->all, r->error)};
    if (!out->all)
        return PHYSD_NO_MEMORY;
    for (uint32_t i = 0; out->count < count; i++) {
        json_value *shape = shape_from_file(&bodies->items[i]);
        if (shape)
            out->all[out->count++] = (repeat){shape, i};
    }
    qsort(out->all, count, sizeof *out->all, compare_repeats);
    return PHYSD_OK;
}

uint32_t repeats_run(repeats list, uint32_t first) {
    uint32_t end = first + 1;
    while (end < list.count && compare_spellings(list.all[first].shape, list.all[end].shape) == 0)
        end++;
    return end - first;
}

void repeat_replace(const repeat *one, uint32_t shared_slot) {
    one->shape->count = 0;
    one->shape->type = JSON_NUMBER;
    one->shape->number = shared_slot;
}
