// Blocks of memory that are used again rather than freed, for one thread that churns through them.
//
// Any thread may also free a block, by giving it to no recycler.
#pragma once

#include <stddef.h>

enum { RECYCLER_GRADES = 81 }; // of size, up to 16 MiB

// Begins zeroed.
typedef struct recycler {
    void *spare[RECYCLER_GRADES];
    size_t bytes;
} recycler;

// Aligned to a cache line. NULL for want of memory. `r` may be NULL in all three.
void *recycler_take(recycler *r, size_t size);
void *recycler_take_zeroed(recycler *r, size_t size);
void recycler_give(recycler *r, void *block); // which may be NULL

void recycler_empty(recycler *r);
