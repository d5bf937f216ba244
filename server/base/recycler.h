// Blocks of memory that are used again rather than freed, for one thread that churns through them.
//
// Any thread may also take a block from no recycler, or free one by giving it to none. A recycler
// keeps no more of a size than it has handed out, so that blocks from elsewhere cannot pile up in
// it.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { RECYCLER_CLASSES = 81 }; // of size, up to 16 MiB

// Begins zeroed.
typedef struct recycler {
    void *spare[RECYCLER_CLASSES];
    uint64_t lent[RECYCLER_CLASSES];
    size_t bytes; // that are spare
} recycler;

// Aligned to a cache line. NULL for want of memory. `r` may be NULL in all three.
void *recycler_take(recycler *r, size_t size);
void *recycler_take_zeroed(recycler *r, size_t size);
void recycler_give(recycler *r, void *block); // which may be NULL

void recycler_empty(recycler *r);
