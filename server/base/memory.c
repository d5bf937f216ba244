#include "server/base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// What stands before an array.
typedef struct memory_block {
    struct memory_block *older;
    size_t work_bytes; // 0 unless it is a work array
} memory_block;

static char *array_in(memory_block *block) {
    char *start = (char *)(block + 1);
    return start + (-(uintptr_t)start & (CACHE_LINE - 1));
}

// calloc, unlike aligned_alloc and memset, leaves fresh pages untouched.
void *memory_array(memory *m, size_t count, size_t size) {
    size_t bytes;
    memory_block *block = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes <= SIZE_MAX / 2)
        block = calloc(1, bytes + sizeof *block + CACHE_LINE);
    if (!block) {
        m->failed = true;
        return NULL;
    }
    block->older = m->newest;
    m->newest = block;
    return array_in(block);
}

void *memory_work_array(memory *m, size_t count, size_t size) {
    void *array = memory_array(m, count, size);
    if (array)
        m->newest->work_bytes = count * size;
    return array;
}

void memory_shed(void *start, size_t size) {
#ifdef MADV_DONTNEED
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = -(uintptr_t)start & (page - 1);
    if (size >= lead + page)
        madvise((char *)start + lead, (size - lead) & -page, MADV_DONTNEED);
#endif
}

bool memory_shed_work(const memory *m, uint32_t *index) {
    for (memory_block *block = m->newest; block; block = block->older) {
        if (block->work_bytes > 0 && (*index)-- == 0) {
            memory_shed(array_in(block), block->work_bytes);
            return true;
        }
    }
    return false;
}

void *memory_hot_array(memory *m, size_t count, size_t size) {
#ifdef MADV_HUGEPAGE
    enum { HUGE_PAGE = 2 << 20, SMALL_START = 256 << 10 };
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes > HUGE_PAGE &&
        bytes <= SIZE_MAX / 4) {
        char *block = memory_array(m, bytes + 2 * (size_t)HUGE_PAGE, 1);
        if (!block)
            return NULL;
        char *huge = block + SMALL_START + (-(uintptr_t)(block + SMALL_START) & (HUGE_PAGE - 1));
        madvise(huge, (bytes - SMALL_START + HUGE_PAGE - 1) & -(size_t)HUGE_PAGE, MADV_HUGEPAGE);
        return huge - SMALL_START;
    }
#endif
    return memory_array(m, count, size);
}

void memory_free(memory *m) {
    for (memory_block *block = m->newest; block;) {
        memory_block *older = block->older;
        free(block);
        block = older;
    }
    *m = (memory){0};
}

bool scratch_reserve(scratch *s, size_t size) {
    if (size <= s->capacity)
        return true;
    scratch grown = {.capacity = 2 * size};
    grown.bytes = memory_hot_array(&grown.memory, grown.capacity, 1);
    if (!grown.bytes)
        return false;
    memory_free(&s->memory);
    *s = grown;
    return true;
}
