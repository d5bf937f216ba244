// Coming back after a daemon's death. A second connection is opened, inherits what outlasts a
// daemon, and then takes the first one's place in memory. So a failure changes nothing.
#include "client/connection.h"

#include "client/results.h"

#include <time.h>
#include <unistd.h>

#define RETRY_NS (5 * NS_PER_MS)

static physd_status open_successor(physd_connection *c, uint32_t wait_ms, physd_connection **out) {
    physd_options options = c->kept.options;
    options.place = PHYSD_PLACE_DAEMON;
    options.name = c->kept.name;
    options.client_name = c->kept.client_name;
    const former_connection former = {c->last_order, c->place.welcome.world,
                                      c->place.welcome.peer_index + 1};
    const uint64_t end_ns = clock_now_ns() + wait_ms * NS_PER_MS;
    for (;;) {
        const physd_status status = connection_open(&options, former, out, &c->error);
        const bool may_yet_come = status == PHYSD_NO_DAEMON || status == PHYSD_DISCONNECTED;
        if (!may_yet_come || (wait_ms != PHYSD_FOREVER && clock_now_ns() >= end_ns))
            return status;
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL);
    }
}

static uint32_t common_slots(const physd_connection *a, const physd_connection *b, slot_kind kind) {
    return (uint32_t)min_u64(a->mirror.slots[kind].capacity, b->mirror.slots[kind].capacity);
}

// So that no id which the game still holds comes to name one of its later adds.
static void inherit_generations(physd_connection *next, const physd_connection *old,
                                slot_kind kind) {
    for (uint32_t slot = common_slots(next, old, kind); slot-- > 0;) {
        const uint32_t latest = slots_latest_generation(old, kind, slot);
        if (latest) // or the page would cost memory
            next->slots[kind].issued[slot] = latest;
    }
    next->slots[kind].cursor = old->slots[kind].cursor;
}

static void inherit_counts(physd_connection *next, physd_connection *old) {
    physd_counter_values counters;
    physd_counters(old, &counters, sizeof counters);
    next->tickets.asked = next->tickets.answered = counters.asked;
    next->kept.serials = old->kept.serials + old->mirror.summary.serial;
    for (physd_error refusal; physd_next_refusal(old, &refusal);)
        connection_add_refusal(next, &refusal);
}

// Asks again for the reserved slots and the owned bodies. A failure shows in the next call.
static void claim_again(physd_connection *next, const physd_connection *old, bool same_world) {
    const peer_row row = connection_row(old);
    const peer_row range = old->reservation.orders > row.orders ? old->reservation : row;
    if (range.reserved_count)
        physd_reserve_slots(next, range.reserved_first, range.reserved_count);
    if (old->kept.owns_new_bodies)
        physd_own_new_bodies(next, true);
    for (uint32_t slot = same_world ? common_slots(next, old, SLOT_BODY) : 0; slot-- > 0;) {
        const occupant body = mirror_occupant(&next->mirror, SLOT_BODY, slot);
        if (body.present && generation_is_owned(body.generation, old->kept.owned_since[slot],
                                                old->place.welcome.peer_index + 1))
            physd_own_body(next, (physd_body_id){slot, body.generation});
    }
}

// A large shape's add counts as taken before its bytes have arrived, so it can be lost although
// later orders are not. Refuses each such add, and returns their number.
static uint64_t refuse_lost_uploads(physd_connection *next, physd_connection *old, uint64_t taken) {
    uint64_t lost = 0;
    for (uint32_t slot = 0; slot < common_slots(next, old, SLOT_SHAPE); slot++) {
        const sent_upload sent = old->kept.last_uploads[slot];
        const physd_shape_id id = {slot, sent.generation};
        if (!sent.order || sent.order > taken || physd_shape_ready(old, id) != PHYSD_PENDING)
            continue;
        if (connection_has(next, SLOT_SHAPE, ANY_ID(id))) {
            next->kept.last_uploads[slot] = sent; // it may not be built yet
            continue;
        }
        physd_error refusal;
        error_set(&refusal, PHYSD_GONE,
                  "shape %u had not wholly arrived when the connection was lost; add it again",
                  slot);
        refusal.order = sent.order;
        connection_add_refusal(next, &refusal);
        lost++;
    }
    return lost;
}

static physd_status replace(physd_connection *c, uint32_t wait_ms, physd_reunion *reunion) {
    physd_connection *next;
    TRY(open_successor(c, wait_ms, &next));
    const frame_summary *now = &next->mirror.summary;
    const uint64_t taken = max_u64(connection_row(c).orders, next->place.welcome.orders_taken);
    *reunion = (physd_reunion){
        .tick = now->tick,
        .last_tick = c->mirror.summary.tick,
        .orders_lost = c->last_order - taken,
        .same_world = next->place.welcome.world == c->place.welcome.world,
    };
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        inherit_generations(next, c, kind);
        if (reunion->same_world)
            names_move(&next->names[kind], &c->names[kind], common_slots(next, c, kind));
    }
    inherit_counts(next, c);
    loads_inherit(next, c);
    if (reunion->same_world)
        reunion->orders_lost += refuse_lost_uploads(next, c, taken);
    claim_again(next, c, reunion->same_world);
    events_inherit(next, c);

    const physd_connection old = *c;
    *c = *next;
    *next = old;
    connection_destroy(next);
    return PHYSD_OK;
}

physd_status physd_reconnect(physd_connection *c, uint32_t wait_ms, physd_reunion *out,
                             size_t size) {
    const uint64_t tick = c->mirror.summary.tick;
    physd_reunion reunion = {.tick = tick, .last_tick = tick, .same_world = true};
    if (!connection_is_alive(c)) {
        if (c->place.kind != PHYSD_PLACE_DAEMON)
            return error_set(&c->error, PHYSD_UNSUPPORTED,
                             "the embedded world was stopped; close this connection and open one");
        if (c->kept.process != getpid())
            return connection_lost(c);
        TRY(replace(c, wait_ms, &reunion));
    }
    if (out)
        put_result(out, size, &reunion, sizeof reunion);
    return PHYSD_OK;
}
