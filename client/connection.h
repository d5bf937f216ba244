// What a connection is made of.
#pragma once

#include "client/mirror/events.h"
#include "client/mirror/names.h"
#include "client/mirror/pending.h"
#include "client/place.h"
#include "client/scenes/loads.h"
#include "client/slots.h"
#include "client/tickets.h"
#include "proto/error.h"
#include "shm/address.h"
#include "shm/clock.h"
#include "shm/frame_reader.h"
#include "shm/sender.h"

enum { REFUSALS_MAX = 1 << 16 };

// Unread refusals. When they are too many, the oldest are kept: the first is the likely cause.
typedef struct refusals {
    buffer list;  // of physd_error
    size_t first; // the offset of the oldest unread one
    uint64_t dropped;
} refusals;

// The add of a large shared shape, whose bytes follow on a ring of their own.
typedef struct sent_upload {
    uint64_t order; // or 0 for none
    uint32_t generation;
} sent_upload;

// What a connection needs to come back after its daemon's death.
typedef struct reconnect_state {
    physd_options options; // but for their texts, which are these:
    char name[ADDRESS_NAME_SIZE], client_name[PHYSD_CLIENT_NAME_SIZE];
    bool owns_new_bodies;
    uint32_t *owned_since;     // by body slot, for generation_is_owned
    sent_upload *last_uploads; // the last, by shape slot
    uint64_t serials;          // of the frames of earlier daemons
    pid_t process;             // that connected
} reconnect_state;

struct physd_connection {
    place place;
    const state_header *state;
    channel_header *channel;
    bool observer;
    space space;
    physd_error error;
    char why[2 * PHYSD_MESSAGE_SIZE];
    reconnect_state kept;

    // Going out.
    sender orders, uploads;
    uint64_t last_order;
    bool in_group;
    physd_error group_fault; // the first call that failed in the open group
    peer_row reservation;    // the last that was asked for; `orders` is that order's number
    id_maker slots[SLOT_KIND_COUNT];
    uint32_t files_out;  // snapshots and restores that are not answered yet
    uint64_t jump_order; // once a frame reflects this order, it shows the caller's last time jump
    bool group_jumps;
    jump_reach reach;
    scene_loads scenes;

    // Coming in.
    ring replies;
    buffer incoming; // the reply in hand
    tickets tickets;
    refusals refusals;
    // The ticket that physd_wait has just waited for. It cannot expire before the next order or
    // update: when another client steps a small world, 600 steps pass before a waiter has woken.
    physd_ticket awaited;
    physd_body_shape polled_shape; // points into its answer, and into the arena
    char *shape_arena;

    // The world as the caller sees it.
    frame_reader frames;
    mirror mirror;
    bool stale, short_of_memory; // at the last update
    pending pending;
    event_reader events;
    names names[SLOT_KIND_COUNT];
    uint64_t *sort_keys; // room for one for each touch
};

// Or in a host: nothing happens between the caller's calls.
static inline bool connection_is_embedded(const physd_connection *c) {
    return c->place.serve != NULL;
}

// Its row in the mirror's frame; zeroed while that shows the last client of that index.
static inline peer_row connection_row(const physd_connection *c) {
    const peer_row *row = mirror_peer(&c->mirror, c->place.welcome.peer_index);
    return row->client_id == c->place.welcome.client_id ? *row : (peer_row){0};
}

// Whether the mirror may show a world that the caller has already ordered away.
static inline bool connection_awaits_jump(const physd_connection *c) {
    return c->jump_order > connection_row(c).orders;
}

static inline uint64_t connection_steps(const physd_connection *c) {
    return atomic_load_explicit(&c->state->steps, memory_order_relaxed);
}

static inline bool connection_is_alive(const physd_connection *c) {
    return !atomic_load_explicit(&c->channel->closed, memory_order_acquire) &&
           lifeline_is_held(&c->state->lifeline, c->place.welcome.lifeline_word);
}

extern const schema options_schema;

// `error` may be NULL.
physd_status connection_open(const physd_options *options, former_connection former,
                             physd_connection **out, physd_error *error);
void connection_destroy(physd_connection *c);

// Says why it is not alive. Returns PHYSD_DISCONNECTED.
physd_status connection_lost(physd_connection *c);

// Takes a reply, whose items follow it.
void connection_take_reply(physd_connection *c, reply *head);
void connection_add_refusal(physd_connection *c, const physd_error *refusal);

// Moves the backlog on, and collects the replies that have come.
void connection_exchange(physd_connection *c);

// The same, and brings the mirror up to date.
void connection_update(physd_connection *c);

static inline void connection_count_order(physd_connection *c) {
    atomic_store_explicit(&c->channel->given, ++c->last_order, memory_order_relaxed);
    c->awaited = 0;
}

// After an order. Looking at a full ring takes its cache line from the daemon, so a flood does that
// only now and then. Collecting comes into it because a full answer ring may hold the orders up.
static inline void connection_move_on(physd_connection *c) {
    enum { FLOOD = 256 }; // orders in the backlog
    const uint64_t queued = c->orders.queued + c->uploads.queued;
    if (queued == 0 ? connection_is_embedded(c) : queued < FLOOD || c->last_order % FLOOD == 0)
        connection_exchange(c);
}

// Whether the id names something, the caller's own changes included.
static inline bool connection_has(const physd_connection *c, slot_kind kind, any_id id) {
    return pending_resolve(&c->pending, &c->mirror, kind, &id);
}

// Gives the id its true generation, or says why it names nothing.
physd_status connection_find(physd_connection *c, slot_kind kind, any_id *id);

// Checks a caller's fraction of the last tick, or works it out for PHYSD_BY_CLOCK.
physd_status connection_tick_fraction(physd_connection *c, float *fraction);

// Wakes the physics and sleeps until `reached`, which does its own exchange or update, says so.
typedef bool wait_condition(physd_connection *c, uint64_t value);
physd_status connection_wait(physd_connection *c, wait_condition *reached, uint64_t value,
                             uint32_t timeout_ms);
