// A run of bytes that grows at its end. A zeroed buffer is empty, and grows on the heap. A mapped
// one is reserved at a first size, and past that doubles its mapping, with no copy and no lock.
#pragma once

#include "proto/physd_types.h"
#include "shm/sizes.h"

typedef struct buffer {
    char *bytes;
    size_t size, capacity;
    bool reserved;
    size_t limit; // to which a reserved one may grow
} buffer;

physd_status buffer_map(buffer *b, size_t first_capacity, size_t limit, physd_error *error);
void buffer_release(buffer *b);

bool buffer_grow(buffer *b, size_t capacity);

static inline bool buffer_ensure(buffer *b, size_t capacity) {
    return capacity <= b->capacity || buffer_grow(b, capacity);
}

// Returns the `size` new bytes, or NULL if there is no room.
static inline void *buffer_extend(buffer *b, size_t size) {
    if ((!b->bytes || size > b->capacity - b->size) && !buffer_grow(b, b->size + size))
        return NULL;
    b->size += size;
    return b->bytes + b->size - size;
}
