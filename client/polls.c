// Trading tickets for answers.
#include "client/connection.h"

#include "client/results.h"
#include "client/submit.h"
#include "proto/base/float_mode.h"
#include "proto/codec/wire.h"
#include "proto/physd_law.h"

// How each role of question is answered.
static const struct {
    physd_answer_kind kind;
    const char *poll, *items;
} answers[] = {
    [ROLE_HIT] = {PHYSD_ANSWER_HIT, "physd_poll_hit", "hits"},
    [ROLE_HITS] = {PHYSD_ANSWER_HITS, "physd_poll_hits", "hits"},
    [ROLE_SAVED] = {PHYSD_ANSWER_SAVED, "physd_poll_saved", "snapshots"},
    [ROLE_FOUND] = {PHYSD_ANSWER_FOUND, "physd_poll_found", "bodies"},
    [ROLE_SHAPE] = {PHYSD_ANSWER_SHAPE, "physd_poll_shape", "shapes"},
    [ROLE_CASTS] = {PHYSD_ANSWER_CASTS, "physd_poll_casts", "casts"},
    [ROLE_MOVED] = {PHYSD_ANSWER_MOVED, "physd_poll_moved", "moves"},
    [ROLE_OBSERVED] = {PHYSD_ANSWER_OBSERVED, "physd_poll_observed", "observations"},
    [ROLE_SAMPLES] = {PHYSD_ANSWER_SAMPLES, "physd_poll_samples", "samples"},
    [ROLE_BYTES] = {PHYSD_ANSWER_BYTES, "physd_poll_bytes", "bytes"},
    [ROLE_OVERLAPS] = {PHYSD_ANSWER_OVERLAPS, "physd_poll_overlaps", "hits"},
};

static physd_status gone(physd_connection *c, physd_ticket number) {
    return error_set(&c->error, PHYSD_GONE,
                     "ticket %llu is gone: it was read, forgotten, left for %d steps, or never "
                     "issued",
                     (unsigned long long)number, ANSWER_LIFE_STEPS);
}

// NULL for one that is gone.
static question *find_wanted(physd_connection *c, physd_ticket number) {
    question *asked = tickets_find(&c->tickets, number);
    if (!asked || asked->state == TICKET_FORGOTTEN)
        return NULL;
    if (asked->state != TICKET_ANSWERED || asked->crowded_out || number == c->awaited ||
        !answer_has_expired(tickets_answer(&c->tickets, asked), connection_steps(c)))
        return asked;
    tickets_spend(&c->tickets, asked);
    return NULL;
}

// PHYSD_OK for a ticket that has its answer. One that has a failure instead is spent on it.
static physd_status check_answered(physd_connection *c, question *asked, bool alive) {
    if (ticket_is_pending(asked))
        return alive ? PHYSD_PENDING : connection_lost(c);
    const reply *head = tickets_answer(&c->tickets, asked);
    if (asked->crowded_out)
        error_set(&c->error, PHYSD_CAPACITY,
                  "the answer was dropped, as uncollected ones filled %d MiB or all memory; poll "
                  "or forget them",
                  TICKETS_STORE_MIB);
    else if (head->kind == REPLY_REFUSAL)
        memcpy(&c->error, head + 1, sizeof c->error);
    else
        return PHYSD_OK;
    tickets_spend(&c->tickets, asked);
    return c->error.status;
}

// `role` is NULL if any will do.
static physd_status find_answered(physd_connection *c, physd_ticket number, const op_role *role,
                                  question **out) {
    const bool alive = connection_is_alive(c);
    if (client_is_pending(c, number) || c->orders.queued || c->uploads.queued)
        connection_exchange(c);
    question *asked = *out = find_wanted(c, number);
    if (!asked)
        return gone(c, number);
    if (role && asked->role != *role)
        return error_set(&c->error, PHYSD_WRONG_POLL, "ticket %llu needs %s, not %s",
                         (unsigned long long)number, answers[asked->role].poll,
                         answers[*role].poll);
    return check_answered(c, asked, alive);
}

// From now on, reads show how a move ended.
static void hand_over(physd_connection *c, question *asked, const reply *answer) {
    if (asked->role == ROLE_MOVED)
        pending_note_move(&c->pending, &c->mirror, (const physd_moved *)(answer + 1), asked->number,
                          connection_row(c).orders);
    tickets_spend(&c->tickets, asked);
}

// A shape comes as bytes, and is read where it lies. The other answers come as their items.
static physd_status items_of(physd_connection *c, question *asked, physd_array *items) {
    const reply *head = tickets_answer(&c->tickets, asked);
    *items = (physd_array){head + 1, head->total, head->stride};
    if (asked->role != ROLE_SHAPE)
        return PHYSD_OK;
    const uint64_t *key = items->items;
    const wire_arena arena = {c->shape_arena, WIRE_SHAPE_ARENA_BYTES};
    order add;
    if (order_decode(key + 1, head->total - sizeof *key, arena, &add, &c->error) != PHYSD_OK) {
        tickets_spend(&c->tickets, asked);
        return c->error.status;
    }
    c->polled_shape = (physd_body_shape){*key, add.add_shape.geometry};
    *items = (physd_array){&c->polled_shape, 1, sizeof c->polled_shape};
    return PHYSD_OK;
}

static physd_status poll_items(physd_connection *c, physd_ticket number, op_role role, results out,
                               uint32_t *count) {
    *count = 0;
    question *asked;
    TRY(find_answered(c, number, &role, &asked));
    const reply *head = tickets_answer(&c->tickets, asked);
    physd_array items;
    TRY(items_of(c, asked, &items));
    for (uint32_t i = 0; i < items.count; i++)
        results_add(&out, array_item(&items, i), items.stride);
    TRY(results_finish(&out, answers[role].items, count, &c->error));
    hand_over(c, asked, head);
    return PHYSD_OK;
}

physd_status physd_poll_hit(physd_connection *c, physd_ticket ticket, physd_hit *hit, size_t size) {
    return poll_items(c, ticket, ROLE_HIT, results_in(hit, 1, size), &(uint32_t){0});
}

physd_status physd_poll_hits(physd_connection *c, physd_ticket ticket, physd_hit *hits,
                             uint32_t capacity, size_t stride, uint32_t *count) {
    return poll_items(c, ticket, ROLE_HITS, results_in(hits, capacity, stride), count);
}

physd_status physd_poll_found(physd_connection *c, physd_ticket ticket, physd_body_id *bodies,
                              uint32_t capacity, uint32_t *count) {
    return poll_items(c, ticket, ROLE_FOUND, results_in(bodies, capacity, sizeof *bodies), count);
}

physd_status physd_poll_overlaps(physd_connection *c, physd_ticket ticket, physd_hit *hits,
                                 uint32_t capacity, size_t stride, uint32_t *count) {
    return poll_items(c, ticket, ROLE_OVERLAPS, results_in(hits, capacity, stride), count);
}

physd_status physd_poll_moved(physd_connection *c, physd_ticket ticket, physd_moved *moved,
                              size_t size) {
    return poll_items(c, ticket, ROLE_MOVED, results_in(moved, 1, size), &(uint32_t){0});
}

physd_status physd_poll_saved(physd_connection *c, physd_ticket ticket, physd_saved *saved,
                              size_t size) {
    return poll_items(c, ticket, ROLE_SAVED, results_in(saved, 1, size), &(uint32_t){0});
}

physd_status physd_poll_casts(physd_connection *c, physd_ticket ticket, physd_cast *casts,
                              uint32_t capacity, size_t stride, uint32_t *count) {
    return poll_items(c, ticket, ROLE_CASTS, results_in(casts, capacity, stride), count);
}

physd_status physd_poll_shape(physd_connection *c, physd_ticket ticket, physd_body_shape *shape,
                              size_t size) {
    return poll_items(c, ticket, ROLE_SHAPE, results_in(shape, 1, size), &(uint32_t){0});
}

physd_status physd_poll_samples(physd_connection *c, physd_ticket ticket, physd_fix128 *values,
                                uint32_t capacity, uint32_t *count) {
    return poll_items(c, ticket, ROLE_SAMPLES, results_in(values, capacity, sizeof *values), count);
}

physd_status physd_poll_bytes(physd_connection *c, physd_ticket ticket, void *bytes,
                              uint32_t capacity, uint32_t *size) {
    return poll_items(c, ticket, ROLE_BYTES, results_in(bytes, capacity, 1), size);
}

physd_status physd_poll_observed(physd_connection *c, physd_ticket ticket,
                                 physd_observation *observations, uint32_t capacity, size_t stride,
                                 uint32_t *count) {
    return poll_items(c, ticket, ROLE_OBSERVED, results_in(observations, capacity, stride), count);
}

physd_status physd_poll_test(physd_connection *c, physd_ticket ticket, const char *channel,
                             double min, double max, physd_verdict *verdict) {
    FLOAT_MODE_SCOPE;
    *verdict = PHYSD_VERDICT_UNDECIDED;
    question *asked;
    const physd_status status = find_answered(c, ticket, &(op_role){ROLE_OBSERVED}, &asked);
    if (status != PHYSD_OK)
        return status == PHYSD_UNDECIDED ? PHYSD_OK : status;
    const reply *head = tickets_answer(&c->tickets, asked);
    const physd_array all = {head + 1, head->total, head->stride};
    for (uint32_t i = 0; i < all.count; i++) {
        const physd_observation *o = array_item(&all, i);
        if (strcmp(o->channel, channel) != 0)
            continue;
        const physd_fix value = physd_fix_unpack(o->value);
        const bool holds = min <= max && value >= physd_fix_from_double(min) &&
                           value <= physd_fix_from_double(max);
        *verdict = holds ? PHYSD_VERDICT_HOLDS : PHYSD_VERDICT_VIOLATED;
        hand_over(c, asked, head);
        return PHYSD_OK;
    }
    return error_set(&c->error, PHYSD_NOT_FOUND, "the law has no channel \"%.48s\"", channel);
}

physd_status physd_poll(physd_connection *c, physd_ticket ticket, physd_answer *out, size_t size) {
    question *asked;
    TRY(find_answered(c, ticket, NULL, &asked));
    const reply *head = tickets_answer(&c->tickets, asked);
    physd_answer answer = {
        .kind = answers[asked->role].kind,
        .epoch = head->epoch,
        .tick = head->tick,
        .faulted = head->faulted,
    };
    TRY(items_of(c, asked, &answer.items));
    put_result(out, size, &answer, sizeof answer);
    hand_over(c, asked, head);
    return PHYSD_OK;
}

physd_status physd_forget(physd_connection *c, physd_ticket ticket) {
    question *asked = find_wanted(c, ticket);
    if (!asked)
        return gone(c, ticket);
    tickets_forget(&c->tickets, asked);
    return PHYSD_OK;
}
