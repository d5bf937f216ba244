#include "shm/ring.h"

#include <string.h>

ring ring_at(void *memory, size_t capacity) {
    return (ring){
        .cursors = memory, .bytes = (char *)memory + sizeof(ring_cursors), .capacity = capacity};
}

// Takes the other end's word for how far this one may go, if that can be true.
static bool renew_limit(ring *r, uint64_t limit) {
    r->broken |= limit - r->position > r->capacity || limit != padded(limit);
    r->limit = r->broken ? r->position : limit;
    return r->limit != r->position;
}

static bool has_space(ring *r) {
    return r->limit != r->position ||
           renew_limit(r,
                       atomic_load_explicit(&r->cursors->read, memory_order_acquire) + r->capacity);
}

static bool has_fragment(ring *r) {
    return r->limit != r->position ||
           renew_limit(r, atomic_load_explicit(&r->cursors->written, memory_order_acquire));
}

size_t ring_write(ring *r, const void *rest, size_t size) {
    size_t sent = 0;
    while (sent < size && has_space(r)) {
        size_t piece;
        void *place = ring_room(r, &piece); // none, if only a header fits before the ring's end
        piece = min_u64(piece, size - sent);
        memcpy(place, (const char *)rest + sent, piece);
        sent += piece;
        ring_commit(r, piece, sent == size);
    }
    return sent;
}

static inline ring_receipt receive(ring *r, buffer *record, bool may_grow) {
    if (!has_fragment(r))
        return RING_NOTHING;
    size_t room;
    const char *bytes = ring_room(r, &room);
    // Volatile, so that what is checked is what is used, whatever the writer does meanwhile.
    const volatile fragment_header *header = (const fragment_header *)(const void *)bytes - 1;
    const uint32_t size = header->size, last = header->last;
    if (size > room || last > 1) {
        r->broken = true;
        r->limit = r->position;
        return RING_NOTHING;
    }
    const size_t kept = may_grow ? size : min_u64(size, record->capacity - record->size);
    if (may_grow || kept) {
        void *copy = buffer_extend(record, kept);
        if (!copy)
            return RING_NO_ROOM;
        memcpy(copy, bytes, kept);
    }
    r->position += sizeof *header + padded(size);
    atomic_store_explicit(&r->cursors->read, r->position, memory_order_release);
    return last ? RING_WHOLE : RING_PART;
}

ring_receipt ring_receive(ring *r, buffer *record) {
    return receive(r, record, true);
}

ring_receipt ring_receive_what_fits(ring *r, buffer *record) {
    return receive(r, record, false);
}
