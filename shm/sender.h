// The writing end of a ring that never has to wait: records that do not fit queue in a backlog, in
// their order, and later calls move them on.
#pragma once

#include "shm/ring.h"

#include <string.h>

typedef struct sender {
    ring ring;
    buffer backlog;  // of records, each laid out as one fragment of the ring
    size_t oldest;   // where the first record that is not wholly sent starts
    size_t sent;     // bytes of that record
    uint64_t queued; // records in the backlog
} sender;

// Where a record of up to `*room` bytes can be made in place, for sender_commit to send: in the
// ring, or else at the end of the backlog. For a longer one there is sender_queue.
static inline void *sender_room(sender *s, size_t *room) {
    if (!s->queued)
        return ring_room(&s->ring, room);
    const size_t spare = s->backlog.capacity - s->backlog.size;
    const size_t overhead = fragment_footprint(1); // its header, and the most padding
    *room = spare < overhead ? 0 : min_u64(spare - overhead, RING_MAX_FRAGMENT);
    return s->backlog.bytes + s->backlog.size + (*room ? sizeof(fragment_header) : 0);
}

static inline void sender_commit(sender *s, size_t size) {
    if (!s->queued) {
        ring_commit(&s->ring, size, true);
        return;
    }
    fragment_header *header = (void *)(s->backlog.bytes + s->backlog.size);
    *header = (fragment_header){(uint32_t)size, true};
    memset((char *)(header + 1) + size, 0, sizeof(uint64_t)); // the padding is sent too
    s->backlog.size += fragment_footprint(size);
    s->queued++;
}

// Where to make a record of this size in the backlog, or NULL if that is full.
void *sender_queue(sender *s, size_t size);

// Takes back the record that was queued last, before any flush.
void sender_unqueue(sender *s, size_t size);

// Moves on what fits. Returns whether anything did.
bool sender_flush(sender *s);

void sender_discard_backlog(sender *s);
