#include "shm/sender.h"

void *sender_queue(sender *s, size_t size) {
    const size_t footprint = fragment_footprint(size);
    fragment_header *header = size <= UINT32_MAX ? buffer_extend(&s->backlog, footprint) : NULL;
    if (!header)
        return NULL;
    memset((char *)header + footprint - sizeof(uint64_t), 0, sizeof(uint64_t));
    *header = (fragment_header){(uint32_t)size, true};
    s->queued++;
    return header + 1;
}

void sender_unqueue(sender *s, size_t size) {
    s->backlog.size -= fragment_footprint(size);
    s->queued--;
}

// Returns whether all of the oldest record has gone.
static bool send_in_pieces(sender *s) {
    const fragment_header *header = (const void *)(s->backlog.bytes + s->oldest);
    s->sent += ring_write(&s->ring, (const char *)(header + 1) + s->sent, header->size - s->sent);
    if (s->sent < header->size)
        return false;
    s->oldest += fragment_footprint(header->size);
    s->sent = 0;
    s->queued--;
    return true;
}

// As many whole records as the ring is known to have room for, in one copy.
static void send_run(sender *s) {
    size_t room, run = 0;
    char *place = (char *)ring_room(&s->ring, &room) - sizeof(fragment_header);
    const char *first = s->backlog.bytes + s->oldest;
    uint64_t left = s->queued;
    for (; left; left--) {
        const size_t size = ((const fragment_header *)(const void *)(first + run))->size;
        if (run + size > room)
            break;
        run += fragment_footprint(size);
    }
    if (run == 0)
        return;
    memcpy(place, first, run);
    ring_advance(&s->ring, run);
    s->oldest += run;
    s->queued = left;
}

// Closing up once half is spent costs each byte one more copy at most, and keeps the touched pages
// in proportion to what waits.
static void close_up(sender *s) {
    if (s->oldest <= s->backlog.size / 2)
        return;
    s->backlog.size -= s->oldest;
    memmove(s->backlog.bytes, s->backlog.bytes + s->oldest, s->backlog.size);
    s->oldest = 0;
}

bool sender_flush(sender *s) {
    const uint64_t before = s->ring.position;
    while (s->queued && send_in_pieces(s))
        send_run(s);
    close_up(s);
    return s->ring.position != before;
}

void sender_discard_backlog(sender *s) {
    s->backlog.size = s->oldest = s->sent = s->queued = 0;
}
