#include "server/base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GUARD_BYTES = 4096 }; // after a mapped array, where AddressSanitizer reports any access
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { GUARD_BYTES = 0 };
#endif

// From this size on an array is mapped. calloc would clear all of it whenever it reuses memory, and
// under AddressSanitizer would always write an eighth of its size.
enum { MAPPED_BYTES = 1 << 20 };

typedef struct memory_block {
    struct memory_block *older;
    char *array; // a small one follows the block
    size_t bytes;
    bool is_work;
} memory_block;

static memory_block *allocate_block(size_t bytes) {
    const bool is_small = bytes < MAPPED_BYTES;
    memory_block *block = calloc(1, sizeof *block + (is_small ? bytes + CACHE_LINE : 0));
    if (!block)
        return NULL;
    block->bytes = bytes;
    if (is_small) {
        char *start = (char *)(block + 1);
        block->array = start + (-(uintptr_t)start & (CACHE_LINE - 1));
        return block;
    }
    // Without MAP_NORESERVE, the kernel refuses a capacity that is larger than the machine.
    block->array = mmap(NULL, bytes + GUARD_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block->array == MAP_FAILED) {
        free(block);
        return NULL;
    }
#ifdef MADV_DONTDUMP // or a core dump would hold the whole capacity
    madvise(block->array, bytes + GUARD_BYTES, MADV_DONTDUMP);
#endif
    ASAN_POISON_MEMORY_REGION(block->array + bytes, GUARD_BYTES);
    return block;
}

static void free_block(memory_block *block) {
    if (block->bytes >= MAPPED_BYTES) {
        ASAN_UNPOISON_MEMORY_REGION(block->array + block->bytes, GUARD_BYTES);
        munmap(block->array, block->bytes + GUARD_BYTES);
    }
    free(block);
}

void *memory_array(memory *m, size_t count, size_t size) {
    size_t bytes;
    memory_block *block = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes <= SIZE_MAX / 2)
        block = allocate_block(bytes);
    if (!block) {
        m->failed = true;
        return NULL;
    }
    block->older = m->newest;
    m->newest = block;
    return block->array;
}

void *memory_work_array(memory *m, size_t count, size_t size) {
    void *array = memory_array(m, count, size);
    if (array)
        m->newest->is_work = true;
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
        if (block->is_work && (*index)-- == 0) {
            memory_shed(block->array, block->bytes);
            return true;
        }
    }
    return false;
}

void *memory_hot_array(memory *m, size_t count, size_t size) {
#ifdef MADV_HUGEPAGE
    enum { HUGE_PAGE = 2 << 20, SMALL_START = 256 << 10 };
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes > 2 * (size_t)HUGE_PAGE &&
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
        free_block(block);
        block = older;
    }
    *m = (memory){0};
}

bool scratch_reserve(scratch *s, size_t size) {
    if (size <= s->capacity)
        return true;
    scratch grown = {.capacity = 2 * size};
    grown.bytes = memory_hot_array(&grown.memory, grown.capacity, 1);
    if (!grown.bytes) {
        memory_free(&grown.memory);
        return false;
    }
    memory_free(&s->memory);
    *s = grown;
    return true;
}
