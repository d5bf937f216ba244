#include "proto/formats/arena.h"

#include "proto/error.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 10 };

typedef struct arena_block {
    struct arena_block *older;
    size_t used, capacity; // in units
    max_align_t units[];
} arena_block;

void *arena_take(arena *a, size_t count, size_t size, physd_error *error) {
    const size_t unit = sizeof(max_align_t);
    const size_t units = (count * size + unit - 1) / unit;
    arena_block *block = a->newest;
    if (!block || block->capacity - block->used < units) {
        const size_t capacity = units > BLOCK_BYTES / unit ? units : BLOCK_BYTES / unit;
        block = calloc(1, sizeof *block + capacity * unit);
        if (!block) {
            error_set(error, PHYSD_NO_MEMORY, "there is no memory for %zu bytes", count * size);
            return NULL;
        }
        *block = (arena_block){.older = a->newest, .capacity = capacity};
        a->newest = block;
    }
    block->used += units;
    return &block->units[block->used - units];
}

char *arena_copy_text(arena *a, const char *text, physd_error *error) {
    const size_t size = strlen(text) + 1;
    char *copy = arena_take(a, size, 1, error);
    return copy ? memcpy(copy, text, size) : NULL;
}

void arena_free(arena *a) {
    while (a->newest) {
        arena_block *block = a->newest;
        a->newest = block->older;
        free(block);
    }
}
