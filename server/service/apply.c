#include "server/service/apply.h"

#include "proto/error.h"
#include "server/service/parts.h"

enum { RAYS_IN_SLICE = 256 }; // about a tenth of a millisecond

static void send_part(const service *s, peer *to, uint64_t number, world_answer part,
                      uint32_t first, uint32_t total) {
    const frame_summary *now = &s->publisher.summary;
    const reply head = {
        .kind = REPLY_ANSWER,
        .faulted = world_is_faulted(s->world),
        .epoch = now->epoch,
        .order = number,
        .tick = now->tick,
        .steps = now->steps,
        .first = first,
        .count = part.count,
        .total = total,
        .stride = part.stride,
    };
    peer_reply(to, &head, part.items);
}

void send_answer(const service *s, peer *to, const request *p, world_answer part, uint32_t total) {
    send_part(s, to, p->number, part, p->done, total);
}

void apply_answer(const service *s, peer *to, uint64_t number, world_answer answer) {
    send_part(s, to, number, answer, 0, answer.count);
}

static physd_status carry_out(service *s, peer *client, const request *p, world_answer *answer,
                              physd_error *error) {
    TRY(roster_check_slot(s, client, &p->order, error));
    TRY(world_apply(s->world, &p->order, request_shape(p), answer, error));
    owned_bodies_note(s, client, &p->order);
    if (op_jumps(p->order.op))
        service_note_jump(s);
    return PHYSD_OK;
}

static void answer_if_asked(service *s, peer *client, const request *p, world_answer answer) {
    if (!op_is_question(op_describe(p->order.op)))
        return;
    apply_answer(s, client, p->number, answer);
    debug_queries_note(s, &p->order, answer);
}

physd_status apply_in_group(service *s, peer *client, request *p, physd_error *error) {
    world_answer answer = {0};
    TRY(carry_out(s, client, p, &answer, error));
    answer_if_asked(s, client, p, answer);
    return PHYSD_OK;
}

physd_status apply_alone(service *s, peer *client, request *p, physd_error *error) {
    const op_info *info = op_describe(p->order.op);
    if (!s->recorder || !op_is_recorded(info))
        return apply_in_group(s, client, p, error);
    if (p->note.key)
        recording_recall(s, p->note);
    else
        recorder_attempt(s->recorder, RECORD_ORDER, 0, p->record.bytes, p->record.size);
    world_answer answer = {0};
    const physd_status status = carry_out(s, client, p, &answer, error);
    if (status != PHYSD_OK || !op_changes_world(info))
        recorder_retract(s->recorder);
    else if (client)
        recorder_completes(s->recorder, client->index, p->number);
    recorder_commit(s->recorder);
    TRY(status);
    answer_if_asked(s, client, p, answer);
    return PHYSD_OK;
}

physd_status apply_some_rays(service *s, peer *client, request *p, physd_error *error) {
    const physd_array *all = &p->order.ask_raycasts.rays;
    order slice = p->order;
    physd_array *rays = &slice.ask_raycasts.rays;
    if (p->done > 0)
        rays->items = array_item(all, p->done);
    rays->count = (uint32_t)min_u64(all->count - p->done, RAYS_IN_SLICE);
    world_answer hits = {0};
    TRY(world_apply(s->world, &slice, NULL, &hits, error));
    send_answer(s, client, p, hits, all->count);
    debug_queries_note(s, &slice, hits);
    p->done += rays->count;
    return PHYSD_OK;
}
