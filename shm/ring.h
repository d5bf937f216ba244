// A ring of records from one writer to one reader, neither of which trusts the other.
//
// A record of any size travels as fragments, each in one piece of the ring. Each end keeps its own
// position in private memory, and looks at the other's only when the ring seems full or empty.
#pragma once

#include "shm/buffer.h"

#include <stdalign.h>
#include <stdatomic.h>

// Bytes since the start; they never wrap.
typedef struct ring_cursors {
    alignas(128) _Atomic uint64_t written;
    alignas(128) _Atomic uint64_t read;
} ring_cursors;

// Stands before each fragment's bytes, which are padded to a word.
typedef struct fragment_header {
    uint32_t size;
    uint32_t last; // 1 if it ends its record, else 0
} fragment_header;

static inline size_t fragment_footprint(size_t size) {
    return sizeof(fragment_header) + padded(size);
}

enum { RING_MAX_FRAGMENT = 64 << 10 }; // bounds the time that receiving one takes

// One end.
typedef struct ring {
    ring_cursors *cursors;
    char *bytes;
    uint64_t capacity; // a power of two
    uint64_t position;
    uint64_t limit; // how far this end may go, as last seen
    bool broken;    // the other end wrote nonsense; nothing passes any more
} ring;

static inline size_t ring_footprint(size_t capacity) {
    return sizeof(ring_cursors) + capacity;
}

// Either end of a new ring, in zeroed memory of its footprint.
ring ring_at(void *memory, size_t capacity);

// ---- Writing ------------------------------------------------------------------------------------

// Where a record of up to `*room` bytes can be made in place, for ring_commit to send.
static inline void *ring_room(const ring *r, size_t *room) {
    const uint64_t offset = r->position & (r->capacity - 1);
    const uint64_t ahead =
        min_u64(min_u64(r->limit - r->position, r->capacity - offset), RING_MAX_FRAGMENT);
    *room = ahead ? ahead - sizeof(fragment_header) : 0;
    return r->bytes + offset + sizeof(fragment_header);
}

// Sends whole fragments that were made in place.
static inline void ring_advance(ring *r, size_t footprint) {
    r->position += footprint;
    atomic_store_explicit(&r->cursors->written, r->position, memory_order_release);
}

static inline void ring_commit(ring *r, size_t size, bool last) {
    fragment_header *header = (void *)(r->bytes + (r->position & (r->capacity - 1)));
    *header = (fragment_header){(uint32_t)size, last};
    ring_advance(r, fragment_footprint(size));
}

// Sends as much as fits of the rest of a record, which is not empty. Returns how much that was.
size_t ring_write(ring *r, const void *rest, size_t size);

// ---- Reading ------------------------------------------------------------------------------------

typedef enum ring_receipt {
    RING_NOTHING, // the ring is empty or broken
    RING_PART,    // more of the record is to come
    RING_WHOLE,
    RING_NO_ROOM, // the buffer cannot take the fragment, which stays in the ring
} ring_receipt;

// Copies the next fragment to the end of `record`.
ring_receipt ring_receive(ring *r, buffer *record);

// The same, but the buffer does not grow, and what it has no room for is lost.
ring_receipt ring_receive_what_fits(ring *r, buffer *record);
