// Memory that is reserved at start and freed all together.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64 };

// Begins zeroed. A failure sticks, so that a run of allocations needs one check at its end.
typedef struct memory {
    struct memory_block *newest;
    bool failed;
} memory;

// Zeroed and aligned to a cache line; NULL on failure. The pages of a large array cost nothing
// until they are touched, so a generous capacity is cheap.
void *memory_array(memory *m, size_t count, size_t size);

#define MEMORY_ARRAY(m, type, count) ((type *)memory_array(m, count, sizeof(type)))

// The same for an array that ticks stream through. Beyond what a small world uses, it asks for huge
// pages, which spare a large one a tenth of its time.
void *memory_hot_array(memory *m, size_t count, size_t size);

#define MEMORY_HOT_ARRAY(m, type, count) ((type *)memory_hot_array(m, count, sizeof(type)))

// The same for one whose contents are of no use from one tick to the next.
void *memory_work_array(memory *m, size_t count, size_t size);

#define MEMORY_WORK_ARRAY(m, type, count) ((type *)memory_work_array(m, count, sizeof(type)))

// Lets the system have back the whole pages in a range. They then hold zeros, or what they did.
void memory_shed(void *start, size_t size);

// Sheds the work array with this index. If there are only n, subtracts n from it and returns false.
bool memory_shed_work(const memory *m, uint32_t *index);

// Frees every array, and leaves `m` as it began.
void memory_free(memory *m);

// Room for work whose size is known only when it comes. It never shrinks, so it stops allocating
// once it has seen the largest.
typedef struct scratch {
    memory memory;
    char *bytes;
    size_t capacity;
} scratch;

// What it held may be lost. On failure, returns false and changes nothing.
bool scratch_reserve(scratch *s, size_t size);

// Starts to bring an object into the cache.
static inline __attribute__((always_inline)) void prefetch(const void *object, size_t size) {
#pragma GCC unroll 8
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        __builtin_prefetch((const char *)object + offset);
}
