#include "shm/buffer.h"

#include "proto/error.h"
#include "shm/segment.h"

#include <stdlib.h>

physd_status buffer_map(buffer *b, size_t first_capacity, size_t limit, physd_error *error) {
    segment space;
    TRY(segment_reserve(min_u64(first_capacity, limit), &space, error));
    *b = (buffer){.bytes = space.bytes, .capacity = space.size, .reserved = true, .limit = limit};
    return PHYSD_OK;
}

void buffer_release(buffer *b) {
    if (b->reserved)
        segment_release(&(segment){b->bytes, b->capacity});
    else
        free(b->bytes);
    *b = (buffer){0};
}

static bool grow_mapping(buffer *b, size_t capacity) {
    segment space = {b->bytes, b->capacity};
    if (!segment_grow(&space, capacity))
        return false;
    segment_expect_floods(space);
    b->bytes = space.bytes;
    b->capacity = space.size;
    return true;
}

bool buffer_grow(buffer *b, size_t capacity) {
    size_t doubled = b->capacity ? b->capacity : 256;
    while (doubled < capacity)
        doubled *= 2;
    if (b->reserved)
        return capacity <= b->limit && grow_mapping(b, min_u64(doubled, b->limit));
    char *bytes = realloc(b->bytes, doubled);
    if (!bytes)
        return false;
    b->bytes = bytes;
    b->capacity = doubled;
    return true;
}
