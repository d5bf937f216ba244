// Keeping up with the physics: moving the backlog on, collecting replies, following frames, and
// waiting for any of them.
#include "client/connection.h"

#include "client/submit.h"

// A daemon that is killed rings no bell, so a waiter looks at its lifeline this often.
#define LIFELINE_CHECK_NS (50 * NS_PER_MS)

// ---- Replies ------------------------------------------------------------------------------------

void connection_add_refusal(physd_connection *c, const physd_error *refusal) {
    if (loads_take_refusal(&c->scenes, refusal))
        return;
    refusals *r = &c->refusals;
    const size_t unread = r->list.size - r->first;
    if (r->first >= unread) { // so that a caller who keeps up touches one page
        memmove(r->list.bytes, r->list.bytes + r->first, unread);
        r->list.size = unread;
        r->first = 0;
    }
    const bool is_full = r->dropped || unread == REFUSALS_MAX * sizeof *refusal;
    physd_error *kept = is_full ? NULL : buffer_extend(&r->list, sizeof *kept);
    if (kept)
        *kept = *refusal;
    else
        r->dropped++;
}

bool physd_next_refusal(physd_connection *c, physd_error *out) {
    connection_exchange(c);
    refusals *r = &c->refusals;
    if (r->first < r->list.size) {
        memcpy(out, r->list.bytes + r->first, sizeof *out);
        r->first += sizeof *out;
        return true;
    }
    if (!r->dropped)
        return false;
    error_set(out, PHYSD_CAPACITY,
              "%llu more orders were refused while %d refusals were unread; read them more often",
              (unsigned long long)r->dropped, REFUSALS_MAX);
    r->dropped = 0;
    return true;
}

void connection_take_reply(physd_connection *c, reply *head) {
    const void *items = head + 1;
    if (head->kind == REPLY_SETTLED) {
        pending_group_settles(&c->pending, head->order, *(const uint64_t *)items);
        return;
    }
    if (head->kind == REPLY_REFUSAL)
        head->steps = connection_steps(c);
    question *asked = tickets_find(&c->tickets, head->order);
    c->files_out -= asked && asked->role == ROLE_SAVED;
    if (asked)
        tickets_take(&c->tickets, asked, head, items);
    else if (head->kind == REPLY_REFUSAL)
        connection_add_refusal(c, items);
}

// Returns whether anything came.
static bool collect_replies(physd_connection *c) {
    for (bool any = false;; any = true) {
        const ring_receipt receipt = ring_receive(&c->replies, &c->incoming);
        if (receipt == RING_WHOLE) {
            connection_take_reply(c, (void *)c->incoming.bytes);
            c->incoming.size = 0;
        } else if (receipt != RING_PART) {
            return any;
        }
    }
}

// An embedded world has nobody else to run it, so it is run until nothing moves.
void connection_exchange(physd_connection *c) {
    for (bool moved = true; moved;) {
        moved = c->orders.queued && sender_flush(&c->orders);
        moved |= c->uploads.queued && sender_flush(&c->uploads);
        moved |= connection_is_embedded(c) && c->place.serve(c->place.context);
        moved |= collect_replies(c);
        moved &= connection_is_embedded(c);
    }
}

// ---- Frames -------------------------------------------------------------------------------------

static void follow_frames(physd_connection *c) {
    const bool staged = frames_stage(&c->frames);
    c->stale = !staged || !mirror_reserve_law_blocks(&c->mirror, c->place.state->growing.size);
    c->short_of_memory = c->stale && (staged || c->frames.short_of_memory);
    if (!c->stale)
        frames_hand_on(&c->frames, mirror_take, &c->mirror);
}

static physd_status check_memory(physd_connection *c) {
    return c->short_of_memory ? error_set(&c->error, PHYSD_NO_MEMORY,
                                          "there is no memory for the next frame; the last stays")
                              : PHYSD_OK;
}

// The replies are collected last, so that every refusal which the frame reflects has arrived.
void connection_update(physd_connection *c) {
    if (connection_is_embedded(c)) {
        connection_exchange(c);
        c->place.show(c->place.context);
    }
    const uint64_t serial = c->mirror.summary.serial;
    if (frames_have_news(&c->frames)) // as there are for as long as the mirror is stale
        follow_frames(c);
    connection_exchange(c);
    if (c->mirror.summary.serial != serial)
        pending_lapse(&c->pending, &c->mirror, connection_row(c).orders);
    c->awaited = 0;
    tickets_expire(&c->tickets, connection_steps(c));
}

physd_status physd_update(physd_connection *c) {
    const bool alive = connection_is_alive(c);
    connection_update(c);
    return alive ? check_memory(c) : connection_lost(c);
}

// ---- Waiting ------------------------------------------------------------------------------------

static physd_status doze(physd_connection *c, uint32_t seen, uint64_t end_ns) {
    uint64_t until_ns = clock_now_ns() + LIFELINE_CHECK_NS;
    if (connection_is_embedded(c)) {
        until_ns = c->mirror.summary.deadline_ns;
        if (host_keeps_its_own_time(c->place.host))
            return error_set(&c->error, PHYSD_TIMEOUT,
                             "the wait could never end: the host steps only between calls");
        if (!until_ns)
            return error_set(&c->error, PHYSD_TIMEOUT,
                             "the wait could never end: an embedded world in manual stepping "
                             "moves only when its caller orders it to");
    } else {
        bell_nudge(&c->state->doorbell);
    }
    bell_wait(&c->channel->bell, seen, min_u64(until_ns, end_ns));
    return PHYSD_OK;
}

static physd_status wait_until(physd_connection *c, wait_condition *reached, uint64_t value,
                               uint32_t timeout_ms) {
    const uint64_t end_ns =
        timeout_ms == PHYSD_FOREVER ? NEVER_NS : clock_now_ns() + timeout_ms * NS_PER_MS;
    for (;;) {
        // The physics exchanges this flag too, so either it sees the flag or this sees its news.
        const uint32_t seen = bell_read(&c->channel->bell);
        atomic_exchange(&c->channel->waiting, 1);
        const bool alive = connection_is_alive(c);
        c->short_of_memory = false; // for a wait that needs no frame
        if (reached(c, value))
            return PHYSD_OK;
        if (!alive)
            return connection_lost(c);
        TRY(check_memory(c));
        if (clock_now_ns() >= end_ns)
            return error_set(&c->error, PHYSD_TIMEOUT,
                             "the physics did not get there in %u ms; is it paused or stopped?",
                             timeout_ms);
        TRY(doze(c, seen, end_ns));
    }
}

physd_status connection_wait(physd_connection *c, wait_condition *reached, uint64_t value,
                             uint32_t timeout_ms) {
    const physd_status status = wait_until(c, reached, value, timeout_ms);
    atomic_store(&c->channel->waiting, 0);
    return status;
}

static bool ticket_is_done(physd_connection *c, uint64_t number) {
    connection_exchange(c);
    if (connection_is_embedded(c) && client_is_pending(c, number)) // its group waits for the clock
        connection_update(c);
    return !client_is_pending(c, number);
}

static bool order_is_reflected(physd_connection *c, uint64_t number) {
    connection_update(c);
    return connection_row(c).orders >= number;
}

static bool tick_is_reached(physd_connection *c, uint64_t tick) {
    connection_update(c);
    const bool stuck = c->mirror.summary.fault.code && connection_row(c).orders == c->last_order;
    return (c->mirror.summary.tick >= tick || stuck) && !connection_awaits_jump(c);
}

physd_status physd_wait(physd_connection *c, physd_wait_kind kind, uint64_t value,
                        uint32_t timeout_ms) {
    static wait_condition *const conditions[] = {
        [PHYSD_WAIT_TICKET] = ticket_is_done,
        [PHYSD_WAIT_ORDER] = order_is_reflected,
        [PHYSD_WAIT_TICK] = tick_is_reached,
        [PHYSD_WAIT_SCENE] = load_has_ended,
    };
    if ((size_t)kind >= sizeof conditions / sizeof *conditions)
        return error_set(&c->error, PHYSD_INVALID, "kind has no value %u", kind);
    if (kind == PHYSD_WAIT_ORDER && value > c->last_order)
        return error_set(&c->error, PHYSD_INVALID, "order %llu was never given; the last is %llu",
                         (unsigned long long)value, (unsigned long long)c->last_order);
    if (kind == PHYSD_WAIT_SCENE && c->in_group)
        return error_set(&c->error, PHYSD_INVALID, "no scene loads in a group; end that first");
    const bool for_answer = kind == PHYSD_WAIT_TICKET && client_is_pending(c, value);
    TRY(connection_wait(c, conditions[kind], value, timeout_ms));
    if (kind == PHYSD_WAIT_TICK && c->mirror.summary.tick < value)
        return error_set(&c->error, PHYSD_FAULTED, "the world is faulted, and stands at tick %llu",
                         (unsigned long long)c->mirror.summary.tick);
    if (for_answer)
        c->awaited = value;
    return PHYSD_OK;
}
