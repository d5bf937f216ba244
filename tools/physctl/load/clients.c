// The script's connections: what each has under way, and how long that takes to come back.
#include "tools/physctl/load/load.h"

#include "client/submit.h"
#include "proto/error.h"
#include "tools/physctl/statistics.h"

#include <stdlib.h>

// A daemon cannot tell whether a client follows its frames, and for hundreds of clients to do so
// would be most of the generator's work. So one updates when it reads or waits, and else only to
// let go of what it keeps about its orders.
enum { ORDERS_BETWEEN_UPDATES = 4096 };

// ---- Errands ------------------------------------------------------------------------------------

static request *request_at(const request_queue *q, uint32_t index) {
    return &q->ring[(q->first + index) & (q->capacity - 1)];
}

static void request_push(request_queue *q, request e) {
    if (q->count == q->capacity) {
        request_queue larger = {.count = q->count, .capacity = q->count ? 2 * q->count : 64};
        larger.ring = needed(calloc(larger.capacity, sizeof e));
        for (uint32_t i = 0; i < q->count; i++)
            larger.ring[i] = *request_at(q, i);
        free(q->ring);
        *q = larger;
    }
    *request_at(q, q->count++) = e;
}

static request request_pop(request_queue *q) {
    const request oldest = *request_at(q, 0);
    q->first++;
    q->count--;
    return oldest;
}

static uint64_t oldest_sent_ns(const request_queue *q) {
    return q->count ? request_at(q, 0)->sent_ns : NEVER_NS;
}

void client_track(load *l, client *c, series s) {
    const task *t = l->tasks.running;
    const request e = {
        .number = c->given = physd_last_order(c->port.c),
        .planned_ns = t ? t->planned_ns : 0,
        .sent_ns = l->last_sent_ns = clock_now_ns(),
        .series = s,
        .timed = t && t->is_action && l->results.current,
    };
    if (!t || !t->is_action)
        l->last_set_up_ns = e.sent_ns;
    request_push(s == SERIES_ORDER ? &c->orders : &c->questions, e);
    results_count(&l->results, s == SERIES_ORDER ? COUNT_ORDERS : COUNT_QUESTIONS, 1);
}

request *client_find_question(const client *c, physd_ticket ticket) {
    uint32_t low = 0, high = c->questions.count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        request *e = request_at(&c->questions, middle);
        if (e->number == ticket)
            return e;
        if (e->number < ticket)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

// ---- Connecting ---------------------------------------------------------------------------------

physd_status client_connect(load *l, const char *name, bool observer, uint32_t index, client **out,
                            physd_error *error) {
    TRY(world_attach(l, error));
    if (l->results.clients == MAX_CLIENTS)
        return error_set(error, PHYSD_CAPACITY, "a script can have at most %d clients",
                         MAX_CLIENTS);
    physd_options options = l->call->options;
    options.name = l->results.world_name;
    options.client_name = name;
    options.observer = observer;
    physd_connection *connection = NULL;
    TRY(physd_connect(&options, &connection, error));

    client *c = *out = l->clients[l->results.clients++] = needed(calloc(1, sizeof *c));
    c->port.c = connection;
    c->index = index;
    c->update_at_order = ORDERS_BETWEEN_UPDATES + 16 * l->results.clients; // not all at once
    c->id = client_id(connection);
    return PHYSD_OK;
}

void clients_close(load *l) {
    for (uint32_t i = 0; i < l->results.clients; i++) {
        client *c = l->clients[i];
        physd_close(c->port.c, 0, NULL);
        free(c->questions.ring);
        free(c->orders.ring);
        free(c);
    }
}

// ---- Collecting ---------------------------------------------------------------------------------

// The statistics say how far each client has got, so that not all need follow every frame.
static void note_progress(load *l) {
    client_list list;
    client_list_read(l->observer, &list);
    for (uint32_t i = 0, at = 0; i < l->results.clients; i++) {
        client *c = l->clients[i];
        for (uint32_t tried = 0; tried < list.count && list.all[at].id != c->id; tried++)
            at = (at + 1) % list.count;
        if (list.count && list.all[at].id == c->id)
            c->taken = list.all[at].orders;
    }
}

// Returns when the first tick that has no record yet was due, if that is past; else NEVER_NS.
static uint64_t observe(load *l) {
    physd_error why;
    if (explained(l->observer, physd_update(l->observer), &why) != PHYSD_OK)
        load_abort(l, &why);
    physd_frame_info frame;
    physd_frame(l->observer, &frame, sizeof frame);
    if (frame.faulted && frame.deadline_ns) {
        why = (physd_error){.status = PHYSD_FAULTED};
        physd_describe_fault(l->observer, why.message, sizeof why.message);
        error_prefix(&why, "a fault has stopped the world: ");
        load_abort(l, &why);
    }
    // The backlog is at its longest just before a daemon that was held up goes on.
    uint64_t backlog = 0;
    for (uint32_t i = 0; i < l->results.clients; i++)
        backlog += l->clients[i]->given - min_u64(l->clients[i]->taken, l->clients[i]->given);
    results_count(&l->results, PEAK_BACKLOG, backlog);
    if (frame.serial != l->last_serial)
        note_progress(l);
    l->last_serial = frame.serial;
    for (physd_tick_record t; physd_ticks(l->observer, l->last_tick_number, &t, 1, sizeof t);) {
        l->last_tick_number = t.number;
        l->last_tick = t.tick;
        results_tick(&l->results, &t);
    }
    if (!frame.deadline_ns)
        return NEVER_NS;
    const bool recorded = l->last_tick == frame.tick; // a record comes just after its frame
    const uint64_t due_ns =
        frame.deadline_ns - (recorded ? 0 : NS_PER_S / l->results.world.rate_hz);
    return due_ns < clock_now_ns() ? due_ns : NEVER_NS;
}

// They are also kept for the script, which may ask for them as the port's user does.
void client_count_refusals(load *l, client *c) {
    port *p = &c->port;
    for (physd_error refusal; physd_next_refusal(p->c, &refusal);) {
        results_fail(&l->results, status_name(refusal.status),
                     (uint32_t)port_line_of(p, refusal.order), refusal.message);
        ledger_note_refusal(l, c, &refusal);
        if (p->refusal_count < PORT_REFUSALS)
            p->refusals[p->refusal_count++] = refusal;
        else
            p->refusals_lost++;
    }
}

static void collect_requests(load *l, client *c) {
    client_count_refusals(l, c);
    const uint64_t now_ns = clock_now_ns();
    while (c->orders.count && request_at(&c->orders, 0)->number <= c->taken) {
        const request e = request_pop(&c->orders);
        if (e.timed)
            results_time(&l->results, e.series, now_ns - e.planned_ns);
    }
    // Those that the resumed tasks ask are left for the next time, and its reading of the clock.
    for (uint32_t left = c->questions.count;
         left && !client_is_pending(c->port.c, request_at(&c->questions, 0)->number); left--) {
        const request e = request_pop(&c->questions);
        if (e.timed)
            results_time(&l->results, e.series, now_ns - e.planned_ns);
        if (e.waiter) {
            e.waiter->planned_ns = now_ns;
            task_resume(l, e.waiter, 0);
        }
    }
}

bool client_has_reached(const client *c, uint64_t order_number, uint64_t tick) {
    physd_frame_info frame;
    physd_frame(c->port.c, &frame, sizeof frame);
    return frame.orders >= order_number && frame.tick >= tick;
}

static void wake_frame_waiters(load *l, client *c, uint64_t now_ns) {
    task *waiters = NULL; // oldest first
    for (task *t; (t = c->frame_waiters); waiters = t) {
        c->frame_waiters = t->next;
        t->next = waiters;
    }
    for (task *t; (t = waiters);) {
        waiters = t->next;
        if (client_has_reached(c, t->order, t->tick)) {
            t->planned_ns = now_ns;
            task_resume(l, t, 0);
        } else {
            t->next = c->frame_waiters;
            c->frame_waiters = t;
        }
    }
}

static void follow_frames(load *l, client *c, uint64_t now_ns) {
    const bool awaited = c->frame_waiters && c->frame_looked_at != l->last_serial;
    if (!awaited && c->given < c->update_at_order)
        return;
    c->update_at_order = c->given + ORDERS_BETWEEN_UPDATES;
    c->frame_looked_at = l->last_serial;
    physd_error why;
    if (explained(c->port.c, physd_update(c->port.c), &why) != PHYSD_OK)
        load_abort(l, &why);
    client_count_refusals(l, c);
    wake_frame_waiters(l, c, now_ns);
}

uint64_t clients_serve(load *l) {
    if (!l->observer)
        return NEVER_NS;
    uint64_t oldest_ns = observe(l);
    const uint64_t now_ns = clock_now_ns();
    for (uint32_t i = 0; i < l->results.clients; i++) {
        client *c = l->clients[i];
        if (c->orders.count || c->questions.count)
            collect_requests(l, c);
        follow_frames(l, c, now_ns);
    }
    for (uint32_t i = 0; i < l->results.clients; i++) {
        const client *c = l->clients[i];
        oldest_ns =
            min_u64(oldest_ns, min_u64(oldest_sent_ns(&c->orders), oldest_sent_ns(&c->questions)));
    }
    return oldest_ns;
}
