#include "server/base/recycler.h"

#include "server/base/memory.h"

#include <stdlib.h>
#include <string.h>

// Sizes go up in even steps to 4 KiB, and from there in four steps to each doubling.
enum { STEP_BYTES = 2 * CACHE_LINE, EVEN_CLASSES = 32, EVEN_BITS = 12 };

enum { MOST_SPARE_BYTES = 16 << 20 };

// Stands just before its block. aligned_alloc would do without it, but is several times slower.
typedef struct header {
    uint32_t offset; // of the block, in what malloc gave
    uint32_t size_class;
    void *next; // while it is spare
} header;

static header *header_of(void *block) {
    return (header *)block - 1;
}

static uint32_t class_of(size_t size) {
    if (size <= 1 << EVEN_BITS)
        return (uint32_t)(size + STEP_BYTES - 1) / STEP_BYTES;
    const uint32_t bits = 63 - (uint32_t)__builtin_clzll(size - 1);
    return EVEN_CLASSES + 4 * (bits - EVEN_BITS) + (uint32_t)((size - 1) >> (bits - 2)) % 4 + 1;
}

static size_t bytes_of(uint32_t size_class) {
    if (size_class <= EVEN_CLASSES)
        return (size_t)size_class * STEP_BYTES;
    const uint32_t steps = size_class - EVEN_CLASSES;
    return (size_t)(4 + steps % 4) << (EVEN_BITS - 2 + steps / 4);
}

void *recycler_take(recycler *r, size_t size) {
    const uint32_t size_class = class_of(size);
    const bool is_recycled = r && size_class < RECYCLER_CLASSES;
    if (is_recycled)
        r->lent[size_class]++;
    if (is_recycled && r->spare[size_class]) {
        void *block = r->spare[size_class];
        r->spare[size_class] = header_of(block)->next;
        r->bytes -= bytes_of(size_class);
        if (r->spare[size_class]) // for the next time, when it will be written at once
            prefetch(header_of(r->spare[size_class]), 9 * (size_t)CACHE_LINE);
        return block;
    }
    char *start =
        malloc((size_class < RECYCLER_CLASSES ? bytes_of(size_class) : size) + CACHE_LINE);
    if (!start)
        return NULL;
    const uint32_t offset = CACHE_LINE - (uintptr_t)start % CACHE_LINE;
    *header_of(start + offset) = (header){offset, size_class, NULL};
    return start + offset;
}

_Static_assert(sizeof(header) <= _Alignof(max_align_t),
               "the least offset leaves room for a header");

void *recycler_take_zeroed(recycler *r, size_t size) {
    void *block = recycler_take(r, size);
    return block ? memset(block, 0, size) : NULL;
}

void recycler_give(recycler *r, void *block) {
    if (!block)
        return;
    header *t = header_of(block);
    const bool is_owed = r && t->size_class < RECYCLER_CLASSES && r->lent[t->size_class] > 0;
    if (is_owed)
        r->lent[t->size_class]--;
    if (!is_owed || r->bytes >= MOST_SPARE_BYTES) {
        free((char *)block - t->offset);
        return;
    }
    t->next = r->spare[t->size_class];
    r->spare[t->size_class] = block;
    r->bytes += bytes_of(t->size_class);
}

void recycler_empty(recycler *r) {
    for (uint32_t size_class = 0; size_class < RECYCLER_CLASSES; size_class++)
        while (r->spare[size_class])
            recycler_give(NULL, recycler_take(r, bytes_of(size_class)));
}
