#include "server/service/upload.h"

#include "proto/error.h"
#include "server/service/parts.h"

#include <stdlib.h>

static void enqueue(upload_queue *queue, upload *u) {
    u->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = u;
    queue->last = u;
}

static upload *dequeue(upload_queue *queue) {
    upload *u = queue->first;
    queue->first = u->next;
    return u;
}

static physd_status claim_slot(service *s, physd_shape_id id, physd_error *error) {
    TRY(replay_admits(s, OP_ADD_SHAPE, error));
    TRY(claim_shape_slot(s->world, id, error));
    recorder_put(s->recorder, RECORD_SHAPE_CLAIMED, 0, &id, sizeof id);
    return PHYSD_OK;
}

physd_status upload_expect(service *s, peer *p, uint64_t number, const upload_marker *marker,
                           physd_error *error) {
    upload *u = malloc(sizeof *u);
    request *room = u ? request_take(&s->requests) : NULL;
    if (!room) {
        error_set(error, PHYSD_NO_MEMORY, "there is no memory to receive the shape");
    } else if (claim_slot(s, marker->shape, error) != PHYSD_OK) {
        service_discard(s, room);
    } else {
        *u = (upload){NULL, p, number, marker->shape, p->refused_uploads, .request = room};
        p->refused_uploads = 0;
        enqueue(&p->arriving, u);
        return PHYSD_OK;
    }
    free(u);
    p->refused_uploads++;
    return error->status;
}

void upload_give_up(service *s, physd_shape_id id) {
    world_finish_shape(s->world, id, NULL, NULL);
    recorder_put(s->recorder, RECORD_SHAPE_BUILT, 0, &id, sizeof id);
}

static void dispose(service *s, upload *u) {
    recording_forget(s, &u->request->note);
    s->changed = true;
    service_discard(s, u->request);
    free(u);
}

bool upload_receive(service *s, peer *p) {
    upload *u = p->arriving.first;
    uint64_t *unwanted = u ? &u->refused_before : &p->refused_uploads;
    if (*unwanted) {
        const ring_receipt receipt = peer_receive(p, &p->uploads, NULL);
        *unwanted -= receipt == RING_WHOLE;
        return receipt != RING_NOTHING;
    }
    const ring_receipt receipt = u ? peer_receive(p, &p->uploads, u->request) : RING_NOTHING;
    if (receipt != RING_WHOLE)
        return receipt == RING_PART;
    enqueue(&s->building, dequeue(&p->arriving));
    builder_give(&s->shape_builder, u->request, REQUEST_PREPARING);
    return true;
}

physd_status upload_resume(service *s, const journal_note *n, physd_error *error) {
    const log_record r = note_record(n);
    physd_shape_id id;
    record_copy(&r, &id, sizeof id);
    if (r.size <= sizeof id || id.slot >= world_table_capacity(s->world, TABLE_SHAPE))
        return PHYSD_OK;
    upload *u = malloc(sizeof *u);
    request *p = u ? request_with(&s->requests, r.bytes + sizeof id, r.size - sizeof id) : NULL;
    if (!p) {
        free(u);
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a shape");
    }
    // The daemon may have died while it copied the record into the note.
    if (order_unpack(p->record.bytes, p->record.size, &p->arena, &p->order, &(bool){0}, error) ==
        PHYSD_INVALID) {
        request_free(p);
        free(u);
        return PHYSD_OK;
    }
    *u = (upload){.shape = id, .request = p, .is_resumed = true};
    enqueue(&s->building, u);
    builder_give(&s->shape_builder, p, REQUEST_PREPARING);
    return PHYSD_OK;
}

static bool is_built(const upload *u) {
    return atomic_load(&u->request->stage) == REQUEST_READY;
}

static bool copy_to_journal(service *s, upload *u) {
    return (!u->is_resumed || is_built(u)) &&
           recording_copy(s, NULL, &u->request->note, RECORD_SHAPE_BUILT, &u->shape,
                          &u->request->record);
}

static void deliver(service *s, upload *u) {
    request *p = u->request;
    if (p->has_shape && world_finish_shape(s->world, u->shape, &p->shape, &p->fault) == PHYSD_OK) {
        recorder_put(s->recorder, RECORD_RECALL, p->note.key, NULL, 0);
        return;
    }
    upload_give_up(s, u->shape);
    if (p->fault.status != PHYSD_OK)
        peer_refuse(u->client, u->number, &p->fault);
    else if (u->client)
        peer_drop(u->client, "it uploaded something other than a large shape");
}

// The builder finishes them in the order given.
void uploads_deliver(service *s) {
    upload *unrecorded = s->building.first;
    while (unrecorded && copy_to_journal(s, unrecorded))
        unrecorded = unrecorded->next;
    while (s->building.first != unrecorded && is_built(s->building.first)) {
        deliver(s, s->building.first);
        dispose(s, dequeue(&s->building));
    }
}

void uploads_finish(service *s) {
    const bell *doorbell = &s->publisher.header->doorbell;
    for (uint32_t i = 0; i < s->roster.count; i++)
        while (s->roster.active[i]->arriving.first && upload_receive(s, s->roster.active[i]))
            continue;
    for (;;) {
        const uint32_t seen = bell_read(doorbell);
        uploads_deliver(s);
        if (!s->building.first)
            return;
        bell_wait(doorbell, seen, NEVER_NS);
    }
}

bool upload_is_under_way(const service *s, const peer *p) {
    const upload *u = s->building.first;
    while (u && u->client != p)
        u = u->next;
    return u || p->arriving.first;
}

static bool holds(const upload_queue *queue, physd_shape_id id) {
    for (const upload *u = queue->first; u; u = u->next)
        if (u->shape.slot == id.slot && generation_matches(u->shape.generation, id.generation))
            return true;
    return false;
}

bool upload_is_coming(const service *s, physd_shape_id id) {
    for (uint32_t i = 0; i < s->roster.count; i++)
        if (holds(&s->roster.active[i]->arriving, id))
            return true;
    return holds(&s->building, id);
}

static void abandon(service *s, upload_queue *queue) {
    while (queue->first) {
        upload_give_up(s, queue->first->shape);
        dispose(s, dequeue(queue));
    }
}

void uploads_forget_peer(service *s, peer *p) {
    abandon(s, &p->arriving);
    for (upload *u = s->building.first; u; u = u->next)
        if (u->client == p)
            u->client = NULL;
}

void uploads_free(service *s) {
    abandon(s, &s->building);
}
