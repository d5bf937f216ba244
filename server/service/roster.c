#include "server/service/roster.h"

#include "proto/error.h"
#include "server/service/parts.h"
#include "shm/descriptor.h"

#include <string.h>

static void push(peer *_Atomic *list, peer *p) {
    p->next = atomic_load(list);
    while (!atomic_compare_exchange_weak(list, &p->next, p))
        continue;
}

// Only one thread pops from a list, so no peer can leave it and come back in between.
static peer *pop(peer *_Atomic *list) {
    peer *p = atomic_load(list);
    while (p && !atomic_compare_exchange_weak(list, &p, p->next))
        continue;
    return p;
}

// ---- The main thread's side ---------------------------------------------------------------------

static physd_status create_peer(service *s, uint32_t peer_index, bool observer, peer **out,
                                physd_error *error) {
    TRY(peer_create(observer, s->config.shared, s->config.world.max_bodies, out, &s->roster.layout,
                    error));
    (*out)->index = peer_index;
    s->roster.is_taken[peer_index] = true;
    return PHYSD_OK;
}

physd_status roster_hold(service *s, uint64_t peer_index, peer **out, physd_error *error) {
    roster *r = &s->roster;
    if (peer_index >= MAX_PEERS)
        return error_set(error, PHYSD_INVALID, "the journal names a peer index that no world has");
    if (!r->held[peer_index]) {
        TRY(create_peer(s, (uint32_t)peer_index, false, &r->held[peer_index], error));
        push(&r->arrivals, r->held[peer_index]);
        roster_add_arrivals(s);
    }
    *out = r->held[peer_index];
    return owned_bodies_open(s, &(*out)->owned, error);
}

peer_state service_peer_state(const service *s, uint32_t peer_index) {
    return s->roster.held[peer_index]       ? PEER_HELD
           : s->roster.is_taken[peer_index] ? PEER_TAKEN
                                            : PEER_FREE;
}

void service_give_up_held(service *s, uint32_t peer_index) {
    service_hang_up(s, s->roster.held[peer_index]);
    s->roster.held[peer_index] = NULL;
}

physd_status service_admit(service *s, new_client who, admission *out, welcome *w,
                           physd_error *error) {
    roster *r = &s->roster;
    peer *p = r->held[who.index];
    if (!p)
        TRY(create_peer(s, who.index, who.role == CLIENT_OBSERVER, &p, error));
    r->held[who.index] = NULL;
    p->arrival = (physd_client_info){
        .id = ++r->last_client_id, .pid = who.pid, .observer = p->observer, .orders = who.orders};
    if (who.name)
        memcpy(p->arrival.name, who.name, strnlen(who.name, sizeof p->arrival.name - 1));
    w->peer_index = who.index;
    w->client_id = p->arrival.id;
    w->orders_taken = min_u64(recorder_taken(s->recorder, who.index), who.orders);
    w->state = s->publisher.layout;
    w->channel = r->layout;
    *out = (admission){p, p->channel.bytes, {s->publisher.descriptor, p->channel_descriptor, -1}};
    p->channel_descriptor = -1;
    push(&r->arrivals, p);
    bell_ring(&s->publisher.header->doorbell);
    return PHYSD_OK;
}

void service_hang_up(service *s, peer *p) {
    atomic_store(&p->hung_up, true);
    bell_ring(&s->publisher.header->doorbell);
}

peer *service_next_departure(service *s, physd_error *reason) {
    peer *p = pop(&s->roster.departures);
    if (p)
        *reason = p->dropped;
    return p;
}

void service_release(service *s, peer *departed) {
    s->roster.is_taken[departed->index] = false;
    close_if_open(departed->channel_descriptor);
    peer_free(departed);
}

// ---- The tick thread's side ---------------------------------------------------------------------

void roster_add_arrivals(service *s) {
    roster *r = &s->roster;
    for (peer *p; (p = pop(&r->arrivals));) {
        if (!p->is_active)
            r->active[r->count++] = p;
        p->is_active = true;
        p->info = p->arrival;
        p->row.client_id = p->arrival.id;
        p->taken = p->row.orders = p->arrival.orders;
        recorder_set_taken(s->recorder, p->index, p->taken);
        s->changed = true;
    }
}

static void remove_peer(service *s, uint32_t index) {
    roster *r = &s->roster;
    peer *p = r->active[index];
    groups_forget_peer(s, p);
    uploads_forget_peer(s, p);
    files_forget_peer(s, p);
    recording_forget(s, &p->request->note);
    recording_forget(s, &p->own_note);
    publisher_set_peer(&s->publisher, p->index, (peer_row){0});
    s->changed = true;
    r->active[index] = r->active[--r->count];
    push(&r->departures, p);
}

void roster_reap(service *s) {
    for (uint32_t i = s->roster.count; i-- > 0;) {
        const peer *p = s->roster.active[i];
        if (p->finished && owned_bodies_are_gone(&p->owned) &&
            atomic_load(&p->request->stage) != REQUEST_PREPARING) {
            remove_peer(s, i);
            service_notify(s);
        }
    }
}

void roster_free(service *s) {
    roster_add_arrivals(s);
    while (s->roster.count)
        remove_peer(s, 0);
    for (peer *p; (p = pop(&s->roster.departures));)
        service_release(s, p);
}

// ---- Reserved slots -----------------------------------------------------------------------------

static physd_status check_range(const roster *r, const peer *asker, uint32_t first, uint32_t count,
                                physd_error *error) {
    for (uint32_t i = 0; i < r->count; i++) {
        const peer_row *row = &r->active[i]->row;
        const uint32_t shared = first > row->reserved_first ? first : row->reserved_first;
        if (peer_row_reserves(row, shared) && shared - first < count && r->active[i] != asker)
            return error_set(error, PHYSD_SLOT_TAKEN,
                             "body slot %u is among slots %u to %u, which another client reserved",
                             shared, row->reserved_first,
                             row->reserved_first + row->reserved_count - 1);
    }
    return PHYSD_OK;
}

physd_status roster_check_slot(const service *s, const peer *client, const order *o,
                               physd_error *error) {
    if (!op_adds(o->op))
        return PHYSD_OK;
    const order_subject subject = order_subject_of(o);
    if (subject.kind != SLOT_BODY)
        return PHYSD_OK;
    return check_range(&s->roster, client, subject.id.slot, 1, error);
}

physd_status roster_reserve(service *s, peer *p, const reserve_slots_order *o, physd_error *error) {
    const uint32_t capacity = s->publisher.summary.max_bodies;
    if (o->first + o->count > capacity)
        return error_set(error, PHYSD_OUT_OF_RANGE,
                         "%u slots from %u end beyond the world's %u; raise --max-bodies", o->count,
                         o->first, capacity);
    TRY(check_range(&s->roster, p, o->first, o->count, error));
    p->row.reserved_first = o->first;
    p->row.reserved_count = o->count;
    recording_peer(s, p);
    return PHYSD_OK;
}
