#include "server/service/freight.h"

#include "proto/error.h"
#include "server/service/parts.h"

#include <stdlib.h>

static void enqueue(delivery_queue *queue, delivery *d) {
    d->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = d;
    queue->last = d;
}

static delivery *dequeue(delivery_queue *queue) {
    delivery *d = queue->first;
    queue->first = d->next;
    return d;
}

static physd_status claim_slot(service *s, physd_shape_id id, physd_error *error) {
    TRY(replay_admits(s, OP_ADD_SHAPE, error));
    TRY(claim_shape_slot(s->world, id, error));
    recorder_put(s->recorder, RECORD_SHAPE_CLAIMED, 0, &id, sizeof id);
    return PHYSD_OK;
}

physd_status freight_expect(service *s, peer *p, uint64_t number, const freight_note *note,
                            physd_error *error) {
    delivery *d = malloc(sizeof *d);
    parcel *room = d ? parcel_take(&s->parcels) : NULL;
    if (!room) {
        error_set(error, PHYSD_NO_MEMORY, "there is no memory to receive the shape");
    } else if (claim_slot(s, note->shape, error) != PHYSD_OK) {
        service_discard(s, room);
    } else {
        *d = (delivery){NULL, p, number, note->shape, p->unwanted_freight, .parcel = room};
        p->unwanted_freight = 0;
        enqueue(&p->arriving, d);
        return PHYSD_OK;
    }
    free(d);
    p->unwanted_freight++;
    return error->status;
}

void freight_give_up(service *s, physd_shape_id id) {
    world_finish_shape(s->world, id, NULL, NULL);
    recorder_put(s->recorder, RECORD_SHAPE_BUILT, 0, &id, sizeof id);
}

static void dispose(service *s, delivery *d) {
    recording_forget(s, &d->parcel->note);
    s->changed = true;
    service_discard(s, d->parcel);
    free(d);
}

bool freight_receive(service *s, peer *p) {
    delivery *d = p->arriving.first;
    uint64_t *unwanted = d ? &d->unwanted_before : &p->unwanted_freight;
    if (*unwanted) {
        const ring_receipt receipt = peer_receive(p, &p->freight, NULL);
        *unwanted -= receipt == RING_WHOLE;
        return receipt != RING_NOTHING;
    }
    const ring_receipt receipt = d ? peer_receive(p, &p->freight, d->parcel) : RING_NOTHING;
    if (receipt != RING_WHOLE)
        return receipt == RING_PART;
    enqueue(&s->building, dequeue(&p->arriving));
    builder_give(&s->shape_builder, d->parcel, PARCEL_PREPARING);
    return true;
}

physd_status freight_resume(service *s, const journal_note *n, physd_error *error) {
    const log_record r = note_record(n);
    physd_shape_id id;
    record_copy(&r, &id, sizeof id);
    if (r.size <= sizeof id || id.slot >= world_table_capacity(s->world, TABLE_SHAPE))
        return PHYSD_OK;
    delivery *d = malloc(sizeof *d);
    parcel *p = d ? parcel_with(&s->parcels, r.bytes + sizeof id, r.size - sizeof id) : NULL;
    if (!p) {
        free(d);
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a shape");
    }
    // The daemon may have died while it copied the record into the note.
    if (order_unpack(p->record.bytes, p->record.size, &p->arena, &p->order, &(bool){0}, error) ==
        PHYSD_INVALID) {
        parcel_free(p);
        free(d);
        return PHYSD_OK;
    }
    *d = (delivery){.shape = id, .parcel = p, .is_resumed = true};
    enqueue(&s->building, d);
    builder_give(&s->shape_builder, p, PARCEL_PREPARING);
    return PHYSD_OK;
}

static bool is_built(const delivery *d) {
    return atomic_load(&d->parcel->stage) == PARCEL_READY;
}

static bool copy_to_journal(service *s, delivery *d) {
    return (!d->is_resumed || is_built(d)) &&
           recording_copy(s, NULL, &d->parcel->note, RECORD_SHAPE_BUILT, &d->shape,
                          &d->parcel->record);
}

static void deliver(service *s, delivery *d) {
    parcel *p = d->parcel;
    if (p->has_shape && world_finish_shape(s->world, d->shape, &p->shape, &p->fault) == PHYSD_OK) {
        recorder_put(s->recorder, RECORD_RECALL, p->note.key, NULL, 0);
        return;
    }
    freight_give_up(s, d->shape);
    if (p->fault.status != PHYSD_OK)
        peer_refuse(d->client, d->number, &p->fault);
    else if (d->client)
        peer_drop(d->client, "it sent freight that holds no large shape");
}

// The builder finishes them in the order given.
void freight_deliver(service *s) {
    delivery *unrecorded = s->building.first;
    while (unrecorded && copy_to_journal(s, unrecorded))
        unrecorded = unrecorded->next;
    while (s->building.first != unrecorded && is_built(s->building.first)) {
        deliver(s, s->building.first);
        dispose(s, dequeue(&s->building));
    }
}

void freight_finish(service *s) {
    const bell *doorbell = &s->publisher.header->doorbell;
    for (uint32_t i = 0; i < s->roster.count; i++)
        while (s->roster.seated[i]->arriving.first && freight_receive(s, s->roster.seated[i]))
            continue;
    for (;;) {
        const uint32_t seen = bell_read(doorbell);
        freight_deliver(s);
        if (!s->building.first)
            return;
        bell_wait(doorbell, seen, NEVER_NS);
    }
}

bool freight_is_under_way(const service *s, const peer *p) {
    const delivery *d = s->building.first;
    while (d && d->client != p)
        d = d->next;
    return d || p->arriving.first;
}

static bool holds(const delivery_queue *queue, physd_shape_id id) {
    for (const delivery *d = queue->first; d; d = d->next)
        if (d->shape.slot == id.slot && generation_matches(d->shape.generation, id.generation))
            return true;
    return false;
}

bool freight_brings(const service *s, physd_shape_id id) {
    for (uint32_t i = 0; i < s->roster.count; i++)
        if (holds(&s->roster.seated[i]->arriving, id))
            return true;
    return holds(&s->building, id);
}

static void abandon(service *s, delivery_queue *queue) {
    while (queue->first) {
        freight_give_up(s, queue->first->shape);
        dispose(s, dequeue(queue));
    }
}

void freight_forget_peer(service *s, peer *p) {
    abandon(s, &p->arriving);
    for (delivery *d = s->building.first; d; d = d->next)
        if (d->client == p)
            d->client = NULL;
}

void freight_free(service *s) {
    abandon(s, &s->building);
}
