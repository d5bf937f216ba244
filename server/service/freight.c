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
    recorder_shape(s->recorder, RECORD_SHAPE_CLAIMED, id, NULL);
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
        *d = (delivery){NULL, p, number, note->shape, p->unwanted_freight, room};
        p->unwanted_freight = 0;
        enqueue(&p->arriving, d);
        return PHYSD_OK;
    }
    free(d);
    p->unwanted_freight++;
    return error->status;
}

static void finish(service *s, delivery *d, const shape *built) {
    world_finish_shape(s->world, d->shape, built);
    recorder_shape(s->recorder, RECORD_SHAPE_BUILT, d->shape, built ? &d->parcel->record : NULL);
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

static void deliver(service *s, delivery *d) {
    const parcel *p = d->parcel;
    if (p->fault.status != PHYSD_OK)
        peer_refuse(d->client, d->number, &p->fault);
    else if (!p->has_shape && d->client)
        peer_drop(d->client, "it sent freight that holds no large shape");
    finish(s, d, parcel_shape(p));
}

// The builder finishes them in the order given.
void freight_deliver(service *s) {
    while (s->building.first && atomic_load(&s->building.first->parcel->stage) == PARCEL_READY)
        deliver(s, dequeue(&s->building));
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
    while (queue->first)
        finish(s, dequeue(queue), NULL);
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
