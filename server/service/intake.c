// Draining one client: each record is copied out of its ring, checked, and carried out in order.
#include "server/service/parts.h"

#include "proto/error.h"
#include "server/service/apply.h"

#include <string.h>

// Work is counted in small orders, and the clock is read only after a batch of them.
enum {
    WORK_ORDER = 1,
    WORK_QUESTION = 8,
    WORK_BATCH = 32, // also for a tick, a shape, a whole group or a large fragment
};

enum {
    QUICK_QUESTION_BYTES = 128 << 10, // 3,000 rays decode in a fraction of a millisecond
    KEPT_FOOTPRINT = 4 << 20,         // of the request that a peer uses over and over
};

// One client's share of a turn.
typedef struct intake {
    service *service;
    peer *peer;
    uint32_t work;
} intake;

// ---- Arriving -----------------------------------------------------------------------------------

static bool brings_shape(uint32_t question) {
    return question == OP_ASK_CAST_SHAPE || question == OP_ASK_OVERLAP_SHAPE;
}

static void prepare(intake *in, request *item) {
    const op_info *info = op_describe(request_claimed_op(item));
    in->peer->info.questions += info && op_is_question(info);
    if (item->record.size <= SMALL_RECORD_BYTES && request_prepare_if_quick(item)) {
        in->work += item->has_shape ? WORK_BATCH : 0;
        return;
    }
    in->work += WORK_BATCH;
    if (!info || !op_is_question(info))
        builder_give(&in->service->shape_builder, item, REQUEST_PREPARING);
    else if (item->record.size > QUICK_QUESTION_BYTES || brings_shape(request_claimed_op(item)))
        builder_give(&in->service->question_builder, item, REQUEST_PREPARING);
    else
        request_prepare(item);
}

static void finish_order(intake *in) {
    peer *p = in->peer;
    p->taken++;
    if (!p->group.number)
        recorder_set_taken(in->service->recorder, p->index, p->taken);
    recording_forget(in->service, &p->request->note);
    in->service->changed = true;
    if (in->service->jumped)
        schedule_apply_due(in->service);
    request *smaller = request_footprint(p->request) > KEPT_FOOTPRINT
                           ? request_take(&in->service->requests)
                           : NULL;
    if (smaller) {
        service_discard(in->service, p->request);
        p->request = smaller;
    }
    request_clear(p->request);
}

static void take_marker(intake *in, const request *item) {
    peer *p = in->peer;
    upload_marker marker;
    memcpy(&marker, item->record.bytes, sizeof marker);
    physd_error error;
    if (p->observer || p->group.number)
        peer_drop(p, "it announced an upload where none may come");
    else if (upload_expect(in->service, p, item->number, &marker, &error) != PHYSD_OK)
        peer_refuse(p, item->number, &error);
    finish_order(in);
}

static service_activity receive(intake *in, request *item) {
    const ring_receipt receipt = peer_receive(in->peer, &in->peer->orders, item);
    if (receipt == RING_NOTHING)
        return SERVICE_IDLE;
    item->number = in->peer->taken + 1;
    if (receipt == RING_PART)
        in->work += WORK_BATCH;
    else if (item->record.size == sizeof(upload_marker) && request_claimed_op(item) == 0)
        take_marker(in, item);
    else
        prepare(in, item);
    return SERVICE_BUSY;
}

// ---- Carrying out -------------------------------------------------------------------------------

// Does the order, or its next piece. PHYSD_PENDING means that it waits for a shape.
static physd_status carry_out(intake *in, request *item, physd_error *error) {
    service *s = in->service;
    peer *p = in->peer;
    const order *o = &item->order;
    switch (o->op) {
    case OP_STEP:
        if (s->replay.seeking)
            return PHYSD_PENDING;
        in->work += WORK_BATCH;
        item->done++;
        if (p->gone) // whoever was stepping by hand no longer wants to
            p->finished = true;
        else
            TRY(service_tick(s, clock_now_ns(), error));
        return s->replay.end.status == PHYSD_OK ? PHYSD_OK : (*error = s->replay.end).status;
    case OP_SEEK:
        in->work += WORK_BATCH;
        return replay_seek(s, item, error);
    case OP_SNAPSHOT:
    case OP_RESTORE:
        in->work += WORK_BATCH;
        return files_serve(s, p, item, error);
    case OP_SET_MANUAL_STEPPING:
        pace_set_manual(&s->pace, o->set_manual_stepping.manual);
        recorder_put(s->recorder, RECORD_NOTE, note_key(RECORD_MANUAL, 0),
                     &(uint32_t){s->pace.manual}, sizeof(uint32_t));
        return PHYSD_OK;
    case OP_BEGIN_GROUP:
        group_begin(p, item->number, &o->begin_group);
        return PHYSD_OK;
    case OP_END_GROUP:
        in->work += WORK_BATCH;
        if (group_yields_to_tick(s, &p->group, item->number))
            return PHYSD_PENDING;
        return group_end(s, p, &o->end_group) ? PHYSD_OK : PHYSD_PENDING;
    case OP_RESERVE_SLOTS:
        return roster_reserve(s, p, &o->reserve_slots, error);
    case OP_OWN_NEW_BODIES:
    case OP_OWN_BODY:
        return owned_bodies_serve(s, p, o, error);
    case OP_STOP:
        s->stopping = true;
        return PHYSD_OK;
    case OP_ASK_SHAPE:
        in->work += WORK_BATCH;
        return debug_queries_send_some_shape(s, p, item, error);
    case OP_ASK_RECENT_CASTS:
        in->work += WORK_BATCH;
        debug_queries_send_casts(s, p, item);
        return PHYSD_OK;
    case OP_ASK_RAYCASTS:
    case OP_ASK_FILTERED_RAYCASTS:
        in->work += WORK_BATCH;
        return apply_some_rays(s, p, item, error);
    default:
        in->work += op_is_question(op_describe(o->op)) ? WORK_QUESTION : 0;
        return apply_alone(s, p, item, error);
    }
}

static bool has_pieces_left(const request *item) {
    const order *o = &item->order;
    return (o->op == OP_STEP && item->done < o->step.ticks) ||
           (o->op == OP_ASK_SHAPE && item->has_shape) ||
           (op_is_ray_batch(o->op) && item->done < o->ask_raycasts.rays.count);
}

// Says whether the journal is ready for the order, and works towards that.
static bool ready_journal(intake *in, request *item) {
    service *s = in->service;
    peer *p = in->peer;
    const op_info *info = op_describe(item->order.op);
    if (p->group.number && item->order.op != OP_END_GROUP)
        return group_record(s, p);
    if (op_is_recorded(info) && item->record.size > RECORDER_PIECE &&
        !recording_copy(s, p, &item->note, RECORD_ORDER, NULL, &item->record))
        return false;
    return (op_is_question(info) && !op_is_recorded(info)) || recording_has_room(s, p);
}

static service_activity take(intake *in, request *item) {
    peer *p = in->peer;
    if (item->malformed) {
        peer_drop(p, item->fault.message);
        return SERVICE_IDLE;
    }
    physd_status status = item->fault.status;
    if (status == PHYSD_OK)
        status = op_check_allowed(item->order.op, p->observer, p->group.number, &item->fault);
    if (status == PHYSD_OK && in->service->replay.reader && item->order.op != OP_RESTORE)
        status = replay_admits(in->service, item->order.op, &item->fault);
    if (status == PHYSD_OK && in->service->recorder && !ready_journal(in, item))
        return SERVICE_BUILDING;

    if (p->group.number && !(status == PHYSD_OK && item->order.op == OP_END_GROUP)) {
        group_add(in->service, p);
    } else if (status != PHYSD_OK) {
        peer_refuse(p, item->number, &item->fault);
    } else {
        physd_error error;
        status = carry_out(in, item, &error);
        if (status == PHYSD_PENDING)
            return SERVICE_BUILDING;
        if (status != PHYSD_OK)
            peer_refuse(p, item->number, &error);
        else if (has_pieces_left(item))
            return SERVICE_BUSY;
    }
    finish_order(in);
    return SERVICE_BUSY;
}

// ---- The loop -----------------------------------------------------------------------------------

static service_activity advance_orders(intake *in) {
    peer *p = in->peer;
    // A client that does not collect its answers is paused.
    if (p->replies.queued)
        return peer_flush(p) || p->gone ? SERVICE_BUSY : SERVICE_IDLE;
    switch (atomic_load_explicit(&p->request->stage, memory_order_acquire)) {
    case REQUEST_ARRIVING:
        return receive(in, p->request);
    case REQUEST_READY:
        in->work += WORK_ORDER;
        return take(in, p->request);
    default:
        return SERVICE_BUILDING;
    }
}

// Returns SERVICE_BUSY if the batch ended with work left.
static service_activity serve_batch(intake *in, bool *progressed) {
    const bool upload_came = upload_receive(in->service, in->peer);
    *progressed |= upload_came;
    for (in->work = 0; in->work < WORK_BATCH;) {
        if (in->peer->finished || in->service->stopping)
            return SERVICE_IDLE;
        const service_activity activity = advance_orders(in);
        if (activity != SERVICE_BUSY)
            return upload_came ? SERVICE_BUSY : activity;
        *progressed = true;
    }
    return SERVICE_BUSY;
}

service_activity intake_serve(service *s, peer *p, uint64_t until_ns) {
    p->gone |= atomic_load(&p->hung_up);
    intake in = {.service = s, .peer = p};
    bool progressed = false;
    service_activity activity;
    do {
        const uint64_t recorded = recorder_bytes(s->recorder);
        activity = serve_batch(&in, &progressed);
        p->journal_bytes += recorder_bytes(s->recorder) - recorded;
    } while (activity == SERVICE_BUSY && clock_now_ns() < until_ns);

    // An upload that a departed client left unfinished will never arrive, so it is not waited for.
    p->finished |= p->gone && !progressed && (activity == SERVICE_IDLE || p->arriving.first);
    if (p->finished && !owned_bodies_are_gone(&p->owned) && recording_has_room(s, NULL)) {
        owned_bodies_remove(s, p, until_ns);
        progressed = true;
    }
    p->has_news |= progressed;
    return progressed ? SERVICE_BUSY : activity;
}
