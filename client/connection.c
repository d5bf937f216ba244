// Connecting and closing.
#include "client/connection.h"

#include "proto/capacity.h"
#include "proto/codec/wire.h"
#include "proto/version.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// ---- Connecting ---------------------------------------------------------------------------------

void connection_destroy(physd_connection *c) {
    if (c->place.close)
        c->place.close(c->place.context);
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++)
        names_free(&c->names[kind]);
    loads_free(&c->scenes);
    frame_reader_close(&c->frames);
    buffer_release(&c->orders.backlog);
    buffer_release(&c->uploads.backlog);
    buffer_release(&c->incoming);
    buffer_release(&c->refusals.list);
    buffer_release(&c->pending.group_room);
    tickets_release(&c->tickets);
    segment_release(&c->mirror.law_blocks);
    hash_free(&c->events.begun);
    hash_free(&c->events.users);
    space_release(&c->space);
    free(c);
}

// What has a limit far above common use starts at a size that follows the world's, and doubles when
// it must. So a game soon makes no more system calls.
static physd_status reserve(physd_connection *c, const physd_options *options) {
    const welcome *w = &c->place.welcome;
    space *s = &c->space;
    c->mirror = mirror_reserve(s, &w->state.frames);
    const uint32_t bodies = mirror_capacity(&c->mirror, TABLE_MOTION);
    const size_t first = capacity_within(64 * (uint64_t)bodies, 128 << 10, 4 << 20);
    c->orders.backlog = space_buffer(s, first, options->backlog_bytes);
    c->uploads.backlog = space_buffer(s, first, options->backlog_bytes);
    c->incoming = space_buffer(s, first, (size_t)TICKETS_STORE_MIB << 20);
    c->tickets = tickets_reserve(s, first);
    c->shape_arena = SPACE_ARRAY(s, char, WIRE_SHAPE_ARENA_BYTES);
    c->refusals.list = space_buffer(s, first, 2 * sizeof(physd_error) * REFUSALS_MAX);
    c->pending = pending_reserve(s, &c->mirror, first);
    if (!hash_reserve(&c->events.begun, (uint32_t)first / 8 / sizeof(hash_entry)))
        error_set(&s->failure, PHYSD_NO_MEMORY, "there is no memory for a connection");
    c->kept.owned_since = SPACE_ARRAY(s, uint32_t, bodies);
    c->kept.last_uploads = SPACE_ARRAY(s, sent_upload, c->mirror.slots[SLOT_SHAPE].capacity);
    c->sort_keys = SPACE_ARRAY(s, uint64_t, mirror_capacity(&c->mirror, TABLE_TOUCH));
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        const uint32_t capacity = c->mirror.slots[kind].capacity;
        c->slots[kind].issued = SPACE_ARRAY(s, uint32_t, capacity);
        c->names[kind].of_slot = SPACE_ARRAY(s, name_entry *, capacity);
    }
    if (s->failure.status != PHYSD_OK) {
        c->error = s->failure;
        return c->error.status;
    }
    return frame_reader_open(&c->frames, c->place.state, &w->state.frames, 4 * first, &c->error);
}

static bool is_active(physd_connection *c, uint64_t client_id) {
    connection_update(c);
    return connection_row(c).client_id == client_id;
}

static void keep_options(reconnect_state *kept, const physd_options *options) {
    kept->options = *options;
    kept->process = getpid();
    address a;
    if (address_find(options->name, &a, NULL) == PHYSD_OK)
        memcpy(kept->name, a.name, sizeof a.name);
    snprintf(kept->client_name, sizeof kept->client_name, "%s", options->client_name);
}

static physd_status attach(physd_connection *c, const physd_options *given,
                           former_connection former) {
    physd_options options;
    TRY(schema_adopt(&options_schema, given, &options, &c->error));
    if (!options.client_name)
        options.client_name = program_invocation_short_name;
    TRY(place_choose(c, options, former));
    keep_options(&c->kept, &options);

    const welcome *w = &c->place.welcome;
    c->observer = options.observer;
    c->state = (const void *)c->place.state->fixed.bytes;
    c->channel = c->place.channel;
    c->orders.ring = channel_ring_at(c->channel, &w->channel, CHANNEL_ORDERS);
    c->uploads.ring = channel_ring_at(c->channel, &w->channel, CHANNEL_UPLOADS);
    c->replies = channel_ring_at(c->channel, &w->channel, CHANNEL_ANSWERS);
    TRY(reserve(c, &options));

    TRY(connection_wait(c, is_active, w->client_id, options.timeout_ms));
    events_start(&c->events, &c->mirror.summary);
    return PHYSD_OK;
}

physd_status connection_open(const physd_options *options, former_connection former,
                             physd_connection **out, physd_error *error) {
    *out = NULL;
    physd_connection *c = calloc(1, sizeof *c);
    if (!c)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a connection");
    c->last_order = former.orders;
    const physd_status status = attach(c, options, former);
    if (status == PHYSD_OK) {
        *out = c;
        return PHYSD_OK;
    }
    if (error)
        *error = c->error;
    connection_destroy(c);
    return status;
}

physd_status physd_connect(const physd_options *options, physd_connection **out,
                           physd_error *error) {
    return connection_open(options, (former_connection){0}, out, error);
}

// ---- Closing ------------------------------------------------------------------------------------

static uint64_t orders_not_taken(const physd_connection *c) {
    return max_u64(c->last_order - connection_row(c).orders, c->uploads.queued);
}

static bool is_flushed(physd_connection *c, uint64_t unused) {
    (void)unused;
    if (orders_not_taken(c))
        connection_update(c);
    return !orders_not_taken(c);
}

physd_status physd_close(physd_connection *c, uint32_t timeout_ms, physd_error *error) {
    if (!c)
        return PHYSD_OK;
    loads_abandon(c);
    const physd_status status = connection_wait(c, is_flushed, 0, timeout_ms);
    const unsigned long long not_taken = orders_not_taken(c);
    if (status == PHYSD_TIMEOUT)
        error_set(error, status,
                  "the physics had not taken %llu orders after %u ms; the %llu of them that were "
                  "still in the backlog are lost",
                  not_taken, timeout_ms, (unsigned long long)c->orders.queued + c->uploads.queued);
    else if (status != PHYSD_OK)
        error_set(error, status, "%llu orders are lost: %s", not_taken, c->error.message);
    connection_destroy(c);
    return status;
}

// ---- Errors -------------------------------------------------------------------------------------

physd_status connection_lost(physd_connection *c) {
    if (atomic_load(&c->channel->closed))
        return error_set(&c->error, PHYSD_DISCONNECTED, "%.*s", PHYSD_MESSAGE_SIZE - 1,
                         c->channel->close_reason);
    return error_set(&c->error, PHYSD_DISCONNECTED, "the daemon has died");
}

const physd_error *physd_last_error(const physd_connection *c) {
    return &c->error;
}

const char *physd_status_name(physd_status status) {
    return status_name(status);
}

const char *physd_version(void) {
    return RELEASE_VERSION;
}
