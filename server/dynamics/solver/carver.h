// Lays arrays out in one block of scratch memory.
#pragma once

#include "server/base/memory.h"

// With no block it only adds up the sizes.
typedef struct carver {
    char *block;
    size_t used;
} carver;

static inline void *carve(carver *c, size_t count, size_t size) {
    void *part = c->block ? c->block + c->used : NULL;
    c->used += (count * size + CACHE_LINE - 1) & ~(size_t)(CACHE_LINE - 1);
    return part;
}

#define CARVE(c, array, count) ((array) = carve(c, count, sizeof *(array)))

// Runs `layout` once to measure, and again on the room. False if memory ran out.
static inline bool carve_from(scratch *room, void (*layout)(carver *, void *), void *context) {
    carver measure = {0};
    layout(&measure, context);
    if (!scratch_reserve(room, measure.used))
        return false;
    layout(&(carver){room->bytes, 0}, context);
    return true;
}
