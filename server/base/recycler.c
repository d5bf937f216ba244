#include "server/base/recycler.h"

#include "server/base/memory.h"

#include <stdint.h>
#include <stdlib.h>

enum { GRADE_BYTES = 2 * CACHE_LINE, MOST_SPARE_BYTES = 16 << 20 };

// Stands just before its block. aligned_alloc would do without it, but is several times slower.
typedef struct tag {
    uint32_t offset; // of the block, in what malloc gave
    uint32_t grade;  // its size, in GRADE_BYTES
    void *next;      // while it is spare
} tag;

static tag *tag_of(void *block) {
    return (tag *)block - 1;
}

void *recycler_take(recycler *r, size_t size) {
    const size_t grade = (size + GRADE_BYTES - 1) / GRADE_BYTES;
    if (r && grade < RECYCLER_GRADES && r->spare[grade]) {
        void *block = r->spare[grade];
        r->spare[grade] = tag_of(block)->next;
        r->bytes -= grade * GRADE_BYTES;
        if (r->spare[grade]) // for the next time, when it will be written at once
            prefetch(tag_of(r->spare[grade]), 9 * (size_t)CACHE_LINE);
        return block;
    }
    char *start = malloc(grade * GRADE_BYTES + CACHE_LINE);
    if (!start)
        return NULL;
    const uint32_t offset = CACHE_LINE - (uintptr_t)start % CACHE_LINE;
    *tag_of(start + offset) = (tag){offset, (uint32_t)grade, NULL};
    return start + offset;
}

_Static_assert(sizeof(tag) <= _Alignof(max_align_t), "the least offset leaves room for a tag");

void recycler_give(recycler *r, void *block) {
    tag *t = tag_of(block);
    if (!r || t->grade >= RECYCLER_GRADES || r->bytes >= MOST_SPARE_BYTES) {
        free((char *)block - t->offset);
        return;
    }
    t->next = r->spare[t->grade];
    r->spare[t->grade] = block;
    r->bytes += (size_t)t->grade * GRADE_BYTES;
}

void recycler_empty(recycler *r) {
    for (size_t grade = 1; grade < RECYCLER_GRADES; grade++)
        while (r->spare[grade])
            recycler_give(NULL, recycler_take(r, grade * GRADE_BYTES));
}
