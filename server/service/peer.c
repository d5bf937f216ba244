#include "server/service/peer.h"

#include "proto/capacity.h"
#include "proto/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Any one part of an answer fits, so only a whole one can fail for want of memory.
enum { LEAST_BACKLOG_BYTES = 128 << 10 };

// A private channel's client runs the service itself until its backlog is empty.
enum { PRIVATE_RING_BYTES = 256 << 10 };

static channel_layout lay_out(bool shared, uint32_t max_bodies) {
    // A game may turn to its rings only once a frame, so each holds a busy frame's worth: 25,000
    // small orders, 17,000 hits, 170,000 triangles.
    static const uint32_t capacities[CHANNEL_RING_COUNT] = {
        [CHANNEL_ORDERS] = 1 << 20,
        [CHANNEL_ANSWERS] = 2 << 20,
        [CHANNEL_UPLOADS] = 4 << 20,
    };
    static const uint32_t small_world_capacities[CHANNEL_RING_COUNT] = {
        [CHANNEL_ORDERS] = 1 << 20,
        [CHANNEL_ANSWERS] = 512 << 10,
        [CHANNEL_UPLOADS] = 1 << 20,
    };
    channel_layout layout;
    size_t size = sizeof(channel_header);
    for (channel_ring r = 0; r < CHANNEL_RING_COUNT; r++) {
        const uint32_t capacity = !shared                           ? PRIVATE_RING_BYTES
                                  : max_bodies > SMALL_WORLD_BODIES ? capacities[r]
                                                                    : small_world_capacities[r];
        layout.rings[r] = (section){segment_place(&size, ring_footprint(capacity)), 1, capacity};
    }
    layout.size = size;
    return layout;
}

physd_status peer_create(bool observer, bool shared, uint32_t max_bodies, peer **out,
                         channel_layout *layout, physd_error *error) {
    peer *p = calloc(1, sizeof *p);
    if (!p || !(p->request = request_create()) ||
        !buffer_grow(&p->replies.backlog, LEAST_BACKLOG_BYTES)) {
        peer_free(p);
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for another client");
    }
    p->channel_descriptor = -1;
    *layout = lay_out(shared, max_bodies);
    const physd_status status =
        shared ? segment_create("physd-channel", layout->size, SEGMENT_READ_WRITE, &p->channel,
                                &p->channel_descriptor, error)
               : segment_reserve(layout->size, &p->channel, error);
    if (status != PHYSD_OK) {
        peer_free(p);
        return status;
    }
    p->observer = observer;
    p->header = (void *)p->channel.bytes;
    p->orders = channel_ring_at(p->channel.bytes, layout, CHANNEL_ORDERS);
    p->uploads = channel_ring_at(p->channel.bytes, layout, CHANNEL_UPLOADS);
    p->replies.ring = channel_ring_at(p->channel.bytes, layout, CHANNEL_ANSWERS);
    *out = p;
    return PHYSD_OK;
}

void peer_free(peer *p) {
    if (!p)
        return;
    request_free(p->request);
    mailbox_close(&p->mailbox);
    buffer_release(&p->replies.backlog);
    segment_release(&p->owned.since);
    segment_release(&p->channel);
    free(p);
}

static ring_receipt receive(ring *r, request *item) {
    if (!item || item->is_cut)
        return ring_receive_what_fits(r, &(buffer){0});
    const ring_receipt receipt = ring_receive(r, &item->record);
    item->is_cut = receipt == RING_NO_ROOM;
    return item->is_cut ? ring_receive_what_fits(r, &item->record) : receipt;
}

ring_receipt peer_receive(peer *p, ring *r, request *item) {
    const ring_receipt receipt = receive(r, item);
    if (r->broken)
        peer_drop(p, "it wrote nonsense over its ring");
    else if (item && item->record.size > LIMIT_ORDER_BYTES)
        peer_drop(p, "it sent a record longer than any order");
    else
        return receipt;
    return RING_NOTHING;
}

// A client with queued replies is paused, so only a group's answers can pile up.
static void *queue_reply(peer *p, const reply *head, size_t size) {
    const bool is_whole = head->kind == REPLY_ANSWER && head->count == head->total;
    const bool is_too_much =
        is_whole && p->replies.backlog.size - p->replies.oldest > (size_t)LIMIT_UNSENT_MIB << 20;
    void *record = is_too_much ? NULL : sender_queue(&p->replies, size);
    if (record)
        return record;
    physd_error error;
    if (is_too_much)
        error_set(&error, PHYSD_CAPACITY,
                  "the answers before it fill the %d MiB that may wait for a client; ask for less "
                  "in one group",
                  LIMIT_UNSENT_MIB);
    else
        error_set(&error, PHYSD_NO_MEMORY, "there is no memory for the answer");
    if (is_whole)
        peer_refuse(p, head->order, &error);
    else
        peer_drop(p, error.message);
    return NULL;
}

void peer_reply(peer *p, const reply *head, const void *items) {
    if (!p || p->gone)
        return;
    const size_t items_size = (size_t)head->count * head->stride;
    const size_t size = sizeof *head + items_size;
    size_t room;
    char *record = sender_room(&p->replies, &room);
    const bool fits = size <= room && !p->holds_replies;
    if (!fits && !(record = queue_reply(p, head, size)))
        return;
    memcpy(record, head, sizeof *head);
    if (items_size)
        memcpy(record + sizeof *head, items, items_size);
    if (fits)
        sender_commit(&p->replies, size);
    if (p->replies.queued && !p->holds_replies)
        peer_flush(p);
    p->has_news = true;
}

void peer_refuse(peer *p, uint64_t number, const physd_error *error) {
    physd_error numbered = *error;
    numbered.order = number;
    if (p)
        p->info.refusals += error->status != PHYSD_LATE;
    const reply head = {
        .kind = REPLY_REFUSAL, .order = number, .count = 1, .total = 1, .stride = sizeof numbered};
    peer_reply(p, &head, &numbered);
}

bool peer_flush(peer *p) {
    const bool moved = sender_flush(&p->replies);
    if (p->replies.ring.broken)
        peer_drop(p, "it wrote nonsense over its answer ring");
    if (p->gone)
        sender_discard_backlog(&p->replies);
    return moved;
}

void peer_wake(const peer *p) {
    if (atomic_exchange(&p->header->waiting, 0))
        bell_ring(&p->header->bell);
}

void peer_close(const peer *p, const char *close_reason) {
    snprintf(p->header->close_reason, sizeof p->header->close_reason, "%s", close_reason);
    atomic_store(&p->header->closed, 1);
    bell_ring(&p->header->bell);
}

void peer_drop(peer *p, const char *reason) {
    if (p->dropped.status != PHYSD_OK)
        return;
    p->gone = p->finished = true;
    error_set(&p->dropped, PHYSD_DISCONNECTED, "the physics dropped client %llu: %s",
              (unsigned long long)p->row.client_id, reason);
    peer_close(p, p->dropped.message);
}
