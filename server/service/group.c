#include "server/service/group.h"

#include "proto/error.h"
#include "proto/limit.h"
#include "server/service/apply.h"
#include "server/service/parts.h"

// ---- Holding ------------------------------------------------------------------------------------

// An op that this release does not know may be a question too.
static bool may_have_ticket(const request *item) {
    const op_info *info = op_describe(item->order.op);
    return !info || op_is_question(info);
}

// A question in a refused group gets the refusal as its answer.
static void tell_ticket(const group *g, const request *item) {
    if (g->fault.status != PHYSD_OK && may_have_ticket(item))
        peer_refuse(g->client, item->number, &g->fault);
}

void group_empty(service *s, group *g) {
    for (request *item = g->first, *next; item; item = next) {
        next = item->next;
        tell_ticket(g, item);
        service_discard(s, item);
    }
    if (g->client) {
        g->client->held.groups -= g->usage.groups;
        g->client->held.bytes -= g->usage.bytes;
        g->client->held.questions -= g->usage.questions;
    }
    recording_forget(s, &g->note);
    g->first = g->last = NULL;
    g->usage = (group_usage){0};
}

static group_usage sum_of(group_usage a, group_usage b) {
    return (group_usage){a.groups + b.groups, a.bytes + b.bytes, a.questions + b.questions};
}

static physd_status take_on(group *g, group_usage more, physd_error *error) {
    const group_usage held = sum_of(g->client ? g->client->held : g->usage, more);
    if (held.groups > LIMIT_GROUPS)
        return error_set(error, PHYSD_CAPACITY,
                         "at most %d groups of a client may wait; give it nearer to its tick",
                         LIMIT_GROUPS);
    if (held.bytes > (uint64_t)LIMIT_GROUP_MIB << 20)
        return error_set(error, PHYSD_CAPACITY,
                         "a client's groups may hold at most %d MiB; split this one",
                         LIMIT_GROUP_MIB);
    if (held.questions > LIMIT_GROUP_QUESTIONS)
        return error_set(error, PHYSD_CAPACITY,
                         "a client's groups may hold at most %d questions and rays; split this one",
                         LIMIT_GROUP_QUESTIONS);
    if (g->client)
        g->client->held = held;
    g->usage = sum_of(g->usage, more);
    return PHYSD_OK;
}

static group_usage usage_of(const request *item) {
    const order *o = &item->order;
    return (group_usage){.bytes = request_footprint(item),
                         .questions = op_is_ray_batch(o->op)
                                          ? max_u64(o->ask_raycasts.rays.count, 1)
                                          : may_have_ticket(item)};
}

// The group's one refusal has the number of the order at fault. If that is a question, whose
// ticket would take the refusal, it has the number of the begin_group.
static void fail(group *g, const request *culprit, const physd_error *error) {
    g->fault = *error;
    g->fault.order = culprit && !may_have_ticket(culprit) ? culprit->number : g->number;
    error_prefix(&g->fault, "the whole group was refused: ");
}

void group_begin(peer *p, uint64_t number, const begin_group_order *o) {
    p->group = (group){.client = p, .number = number, .tick = o->tick, .has_tick = o->has_tick};
}

bool group_record(service *s, peer *p) {
    const request *item = p->request;
    const buffer bytes = {item->record.bytes, .size = op_is_recorded(op_describe(item->order.op))
                                                          ? item->record.size
                                                          : 0};
    const record_header header = {RECORD_ORDER, (uint32_t)bytes.size};
    if (p->group.fault.status != PHYSD_OK)
        return true;
    if (!recording_copy(s, p, &p->group.note, RECORD_GROUP, &header, &bytes))
        return false;
    p->group.note.done = 0;
    owned_bodies_foresee(s, p, &item->order);
    return true;
}

static void append(group *g, request *item) {
    *(g->last ? &g->last->next : &g->first) = item;
    g->last = item;
}

static physd_status keep(service *s, peer *p, request *item, physd_error *error) {
    group *g = &p->group;
    TRY(take_on(g, usage_of(item), error));
    request *next = request_take(&s->requests);
    if (!next)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to keep the order");
    p->request = next;
    append(g, item);
    return PHYSD_OK;
}

void group_add(service *s, peer *p) {
    group *g = &p->group;
    request *item = p->request;
    if (g->fault.status == PHYSD_OK &&
        (item->fault.status != PHYSD_OK || keep(s, p, item, &item->fault) != PHYSD_OK)) {
        fail(g, item, &item->fault);
        group_empty(s, g);
    }
    tell_ticket(g, item);
}

// ---- Applying -----------------------------------------------------------------------------------

// Returns PHYSD_PENDING, or else leaves the verdict in the group's fault.
static physd_status dry_run(service *s, group *g) {
    physd_status status = PHYSD_OK;
    physd_error error;
    for (const request *item = g->first; item && status == PHYSD_OK; item = item->next) {
        status = roster_check_slot(s, g->client, &item->order, &error);
        if (status == PHYSD_OK)
            status = world_dry_run(s->world, &item->order, request_shape(item), &error);
        if (status != PHYSD_OK && status != PHYSD_PENDING)
            fail(g, item, &error);
    }
    return status;
}

static void apply_all(service *s, group *g) {
    const uint64_t now = s->publisher.summary.tick; // before any rewind in it
    physd_error error;
    world_accept_dry_run(s->world);
    for (request *item = g->first; item; item = item->next) {
        if (apply_in_group(s, g->client, item, &error) == PHYSD_OK)
            continue;
        if (item == g->first && !may_have_ticket(item)) { // nothing has changed yet
            fail(g, item, &error);
            return;
        }
        peer_refuse(g->client, item->number, &error);
        const uint32_t refused[] = {RECORD_REFUSED, sizeof(uint32_t),
                                    (uint32_t)(item->number - g->number - 1)};
        if (g->note.key)
            recorder_put(s->recorder, RECORD_NOTE_MORE, g->note.key, refused, sizeof refused);
    }
    if (g->has_tick && now > g->tick) {
        error_set(&error, PHYSD_LATE, "the group for tick %llu was applied late, at tick %llu",
                  (unsigned long long)g->tick, (unsigned long long)now);
        peer_refuse(g->client, g->number, &error);
    }
}

// Returns PHYSD_PENDING, having done nothing, if the group has to wait for a shape.
static physd_status try_out(service *s, group *g) {
    if (g->note.key)
        recording_recall(s, g->note);
    const physd_status status = dry_run(s, g);
    if (status == PHYSD_OK)
        apply_all(s, g);
    world_end_dry_run(s->world);
    if (g->note.key && (status == PHYSD_PENDING || g->fault.status != PHYSD_OK))
        recorder_retract(s->recorder);
    return status;
}

static void conclude(service *s, group *g) {
    if (g->fault.order)
        peer_refuse(g->client, g->fault.order, &g->fault);
    group_empty(s, g);

    const uint64_t serial = s->publisher.summary.serial + 1;
    const reply head = {
        .kind = REPLY_SETTLED, .order = g->number, .count = 1, .total = 1, .stride = sizeof serial};
    peer_reply(g->client, &head, &serial);
    s->changed = true;
}

bool group_settle(service *s, group *g) {
    peer *p = s->recorder ? g->client : NULL;
    if (p)
        p->holds_replies = true;
    const bool is_settled = g->fault.status != PHYSD_OK || try_out(s, g) != PHYSD_PENDING;
    if (is_settled)
        conclude(s, g);
    recorder_commit(s->recorder);
    if (p) {
        p->holds_replies = false;
        peer_flush(p);
    }
    return is_settled;
}

// ---- Waiting for a tick -------------------------------------------------------------------------

static physd_status put_aside(service *s, group *g, physd_error *error) {
    TRY(take_on(g, (group_usage){.groups = 1, .bytes = sizeof *g}, error));
    return schedule_add(s, g, error);
}

bool group_yields_to_tick(const service *s, group *g, uint64_t end) {
    enum { LARGE_GROUP = 256, ORDER_NS = 4000 }; // a few times what adding a body takes
    const uint64_t orders = end - g->number, deadline_ns = pace_deadline_ns(&s->pace);
    if (orders < LARGE_GROUP || g->has_tick || !s->config.shared)
        return false;
    if (!g->yielded_to_ns && clock_now_ns() + orders * ORDER_NS > deadline_ns)
        g->yielded_to_ns = deadline_ns;
    return g->yielded_to_ns == deadline_ns;
}

bool group_end(service *s, peer *p, const end_group_order *o) {
    group *g = &p->group;
    if (o->cancel) // the fault has no order number, so no refusal is sent
        error_set(&g->fault, PHYSD_GONE, "the question's group was cancelled");
    recorder_completes(s->recorder, p->index, p->taken + 1);
    physd_error error;
    bool waits = g->fault.status == PHYSD_OK && g->has_tick && g->tick > s->publisher.summary.tick;
    if (waits && put_aside(s, g, &error) != PHYSD_OK) {
        fail(g, NULL, &error);
        waits = false;
    }
    g->yielded_to_ns = 0; // its shapes may be ready just before a later tick
    if (!waits && !group_settle(s, g))
        return false;
    recorder_commit(s->recorder); // for a group that had nothing to record
    *g = (group){0};
    return true;
}

void groups_forget_peer(service *s, peer *p) {
    p->group.client = NULL;
    group_empty(s, &p->group);
    schedule_forget_peer(s, p);
}

// ---- After a restart ----------------------------------------------------------------------------

static physd_status resume_order(service *s, group *g, const log_record *r, uint64_t number,
                                 physd_error *error) {
    request *item = request_with(&s->requests, r->bytes, r->size);
    if (!item)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a waiting group");
    append(g, item);
    item->number = number;
    request_prepare(item);
    if (item->fault.status != PHYSD_OK)
        return (*error = item->fault).status;
    if (!op_is_recorded(op_describe(item->order.op)))
        return error_set(error, PHYSD_INVALID, "a waiting group holds an order that none may");
    return take_on(g, usage_of(item), error);
}

static physd_status resume_orders(service *s, group *g, log_record row, physd_error *error) {
    uint64_t number = g->number + 1;
    for (log_record r; record_take(&row, &r); number++)
        if (r.kind == RECORD_ORDER && r.size)
            TRY(resume_order(s, g, &r, number, error));
    return put_aside(s, g, error);
}

physd_status group_resume(service *s, const journal_note *n, uint64_t first_tick,
                          physd_error *error) {
    waiting_record waiting = {0};
    for (log_record row = note_record(n), r; record_take(&row, &r);)
        if (r.kind == RECORD_WAITING)
            record_copy(&r, &waiting, sizeof waiting);
    if (!waiting.arrival || waiting.tick < first_tick)
        return PHYSD_GONE;
    group g = {.number = waiting.number,
               .tick = waiting.tick,
               .arrival = waiting.arrival,
               .has_tick = true,
               .note.key = n->key};
    if (waiting.peer_index)
        TRY(roster_hold(s, waiting.peer_index - 1, &g.client, error));
    if (resume_orders(s, &g, note_record(n), error) == PHYSD_OK)
        return PHYSD_OK;
    group_empty(s, &g);
    return error->status;
}
