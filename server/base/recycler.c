#include "server/base/recycler.h"

#include "server/base/memory.h"

#include <stdlib.h>
#include <string.h>

// Sizes go up in even steps to 4 KiB, and from there in four steps to each doubling.
enum { STEP_BYTES = 2 * CACHE_LINE, EVEN_GRADES = 32, EVEN_BITS = 12 };

enum { MOST_SPARE_BYTES = 16 << 20 };

// Stands just before its block. aligned_alloc would do without it, but is several times slower.
typedef struct tag {
    uint32_t offset; // of the block, in what malloc gave
    uint32_t grade;
    void *next; // while it is spare
} tag;

static tag *tag_of(void *block) {
    return (tag *)block - 1;
}

static uint32_t grade_of(size_t size) {
    if (size <= 1 << EVEN_BITS)
        return (uint32_t)(size + STEP_BYTES - 1) / STEP_BYTES;
    const uint32_t bits = 63 - (uint32_t)__builtin_clzll(size - 1);
    return EVEN_GRADES + 4 * (bits - EVEN_BITS) + (uint32_t)((size - 1) >> (bits - 2)) % 4 + 1;
}

static size_t bytes_of(uint32_t grade) {
    if (grade <= EVEN_GRADES)
        return (size_t)grade * STEP_BYTES;
    const uint32_t steps = grade - EVEN_GRADES;
    return (size_t)(4 + steps % 4) << (EVEN_BITS - 2 + steps / 4);
}

void *recycler_take(recycler *r, size_t size) {
    const uint32_t grade = grade_of(size);
    const bool is_recycled = r && grade < RECYCLER_GRADES;
    if (is_recycled)
        r->lent[grade]++;
    if (is_recycled && r->spare[grade]) {
        void *block = r->spare[grade];
        r->spare[grade] = tag_of(block)->next;
        r->bytes -= bytes_of(grade);
        if (r->spare[grade]) // for the next time, when it will be written at once
            prefetch(tag_of(r->spare[grade]), 9 * (size_t)CACHE_LINE);
        return block;
    }
    char *start = malloc((grade < RECYCLER_GRADES ? bytes_of(grade) : size) + CACHE_LINE);
    if (!start)
        return NULL;
    const uint32_t offset = CACHE_LINE - (uintptr_t)start % CACHE_LINE;
    *tag_of(start + offset) = (tag){offset, grade, NULL};
    return start + offset;
}

_Static_assert(sizeof(tag) <= _Alignof(max_align_t), "the least offset leaves room for a tag");

void *recycler_take_zeroed(recycler *r, size_t size) {
    void *block = recycler_take(r, size);
    return block ? memset(block, 0, size) : NULL;
}

void recycler_give(recycler *r, void *block) {
    if (!block)
        return;
    tag *t = tag_of(block);
    const bool is_owed = r && t->grade < RECYCLER_GRADES && r->lent[t->grade] > 0;
    if (is_owed)
        r->lent[t->grade]--;
    if (!is_owed || r->bytes >= MOST_SPARE_BYTES) {
        free((char *)block - t->offset);
        return;
    }
    t->next = r->spare[t->grade];
    r->spare[t->grade] = block;
    r->bytes += bytes_of(t->grade);
}

void recycler_empty(recycler *r) {
    for (uint32_t grade = 0; grade < RECYCLER_GRADES; grade++)
        while (r->spare[grade])
            recycler_give(NULL, recycler_take(r, bytes_of(grade)));
}
