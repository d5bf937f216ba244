// Bytes that never change once they are filled in, shared by count between any threads.
#pragma once

#include "server/base/recycler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct blob {
    _Atomic uint32_t references;
    size_t size;
    _Alignas(16) unsigned char bytes[]; // a zero follows them
} blob;

// Copies the bytes, unless they are NULL. NULL if there is no memory.
static inline blob *blob_create_from(recycler *spares, const void *bytes, size_t size) {
    blob *b = recycler_take(spares, sizeof *b + size + 1);
    if (!b)
        return NULL;
    atomic_init(&b->references, 1);
    b->size = size;
    b->bytes[size] = 0;
    if (bytes)
        memcpy(b->bytes, bytes, size);
    return b;
}

static inline blob *blob_create(const void *bytes, size_t size) {
    return blob_create_from(NULL, bytes, size);
}

static inline bool blob_equals(const blob *a, const blob *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

// These take NULL.
static inline blob *blob_retain(blob *b) {
    if (b)
        atomic_fetch_add_explicit(&b->references, 1, memory_order_relaxed);
    return b;
}

static inline void blob_release_to(blob *b, recycler *spares) {
    if (b && atomic_fetch_sub_explicit(&b->references, 1, memory_order_acq_rel) == 1)
        recycler_give(spares, b);
}

static inline void blob_release(blob *b) {
    blob_release_to(b, NULL);
}
