#include "client/submit.h"

#include "client/connection.h"
#include "proto/base/float_mode.h"
#include "proto/check.h"
#include "proto/codec/flat.h"
#include "proto/codec/wire.h"
#include "proto/definitions.h"

#include <errno.h>
#include <string.h>

// ---- Sending ------------------------------------------------------------------------------------

// It still moves the backlog on, so that a caller who only tries again gets through in the end.
static physd_status backlog_is_full(physd_connection *c, const sender *s, size_t size) {
    const bool is_at_limit = fragment_footprint(size) > s->backlog.limit - s->backlog.size;
    connection_exchange(c);
    if (!is_at_limit)
        return error_set(&c->error, PHYSD_NO_MEMORY, "there is no memory for a longer backlog");
    return error_set(&c->error, PHYSD_CAPACITY,
                     "the backlog holds %llu orders, and has no room for %zu bytes more; let the "
                     "physics catch up, or raise backlog_bytes",
                     (unsigned long long)s->queued, size);
}

static physd_status queue(physd_connection *c, const order *o, size_t size) {
    void *record = sender_queue(&c->orders, size);
    if (!record)
        return backlog_is_full(c, &c->orders, size);
    order_encode(o, record, size);
    return PHYSD_OK;
}

static physd_status send_as_upload(physd_connection *c, const order *o, size_t size) {
    const upload_marker marker = {.shape = o->add_shape.shape};
    void *record = sender_queue(&c->orders, sizeof marker);
    if (!record)
        return backlog_is_full(c, &c->orders, sizeof marker);
    memcpy(record, &marker, sizeof marker);
    record = sender_queue(&c->uploads, size);
    if (!record) {
        sender_unqueue(&c->orders, sizeof marker);
        return backlog_is_full(c, &c->uploads, size);
    }
    order_encode(o, record, size);
    c->kept.last_uploads[marker.shape.slot] =
        (sent_upload){c->last_order + 1, marker.shape.generation};
    return PHYSD_OK;
}

static physd_status check_and_send(physd_connection *c, const order *o) {
    FLOAT_MODE_SCOPE;
    size_t room;
    void *record = sender_room(&c->orders, &room);
    size_t size = order_encode_flat(o, record, room);
    if (size == 0) {
        TRY(order_check(o, &c->error));
        size = order_encode(o, record, room);
    }
    if (size > LIMIT_ORDER_BYTES)
        return error_set(&c->error, PHYSD_INVALID, "the order takes %zu MiB; the limit is %d",
                         size >> 20, LIMIT_ORDER_BYTES >> 20);
    if (size > SMALL_RECORD_BYTES && o->op == OP_ADD_SHAPE && !c->in_group &&
        !shape_def_names_shared(o->add_shape.geometry)) // those are looked up in its turn
        return send_as_upload(c, o, size);
    if (size > room)
        return queue(c, o, size);
    sender_commit(&c->orders, size);
    return PHYSD_OK;
}

// No callback runs in here, so the engine keeps the game's own floating-point mode.
static physd_status check_for_host(physd_connection *c, const order *o) {
    FLOAT_MODE_SCOPE;
    TRY(order_check(o, &c->error));
    return host_accept(c->place.host, o, c->last_order + 1, &c->error);
}

// ---- Checking and keeping track -----------------------------------------------------------------

static physd_status check_room(physd_connection *c, const order *o, bool is_question) {
    if (is_question && !tickets_have_room(&c->tickets))
        return tickets_make_room(&c->tickets, &c->error);
    return o->op == OP_BEGIN_GROUP ? pending_make_room_for_group(&c->pending, &c->error) : PHYSD_OK;
}

static void note_add(physd_connection *c, order_subject subject) {
    slots_issue(&c->slots[subject.kind], subject.id);
    if (subject.kind != SLOT_BODY)
        return;
    uint32_t *since = &c->kept.owned_since[subject.id.slot];
    if (c->kept.owns_new_bodies ? !*since : *since)
        *since = c->kept.owns_new_bodies ? subject.id.generation : 0;
}

static void note_control_order(physd_connection *c, const order *o) {
    if (o->op == OP_BEGIN_GROUP || o->op == OP_END_GROUP) {
        c->in_group = o->op == OP_BEGIN_GROUP;
        c->group_fault.status = PHYSD_OK;
    }
    if (o->op == OP_END_GROUP && o->end_group.cancel)
        pending_lapse(&c->pending, &c->mirror, connection_row(c).orders);
    if (o->op == OP_OWN_NEW_BODIES)
        c->kept.owns_new_bodies = o->own_new_bodies.own;
    if (o->op == OP_OWN_BODY) {
        any_id id = ANY_ID(o->own_body.body);
        if (pending_resolve(&c->pending, &c->mirror, SLOT_BODY, &id))
            c->kept.owned_since[id.slot] = id.generation;
    }
    if (o->op == OP_RESERVE_SLOTS)
        c->reservation = (peer_row){.orders = c->last_order,
                                    .reserved_first = o->reserve_slots.first,
                                    .reserved_count = o->reserve_slots.count};
}

// A jump in a group happens only at the group's end.
static void note_jump(physd_connection *c, const order *o) {
    if (op_jumps(o->op) || o->op == OP_CHECKPOINT)
        slots_note_time(c, o);
    c->group_jumps |= op_jumps(o->op);
    if (c->group_jumps && !c->in_group) {
        c->jump_order = c->last_order;
        c->group_jumps = false;
    }
}

static physd_status submit(physd_connection *c, order *o) {
    if (!connection_is_alive(c))
        return connection_lost(c);
    order_subject subject = order_subject_of(o);
    if (op_adds(o->op)) {
        TRY(slots_make_id(c, subject.kind, &subject.id));
        memcpy((char *)o + subject.offset, &subject.id, sizeof subject.id);
    } else if (subject.kind != SLOT_KIND_COUNT) {
        TRY(slots_check(c, subject.kind, subject.id.slot));
    }
    const op_info *info = op_describe(o->op);
    TRY(op_check_allowed(o->op, c->observer, c->in_group, &c->error));
    TRY(check_room(c, o, op_is_question(info)));
    TRY(c->place.host ? check_for_host(c, o) : check_and_send(c, o));

    connection_count_order(c);
    pending_note(&c->pending, &c->mirror, o, subject, c->last_order);
    if (op_adds(o->op))
        note_add(c, subject);
    else if (op_is_question(info))
        tickets_issue(&c->tickets, c->last_order, info->role);
    else if (info->role == ROLE_CONTROL)
        note_control_order(c, o);
    note_jump(c, o);
    if (c->place.host)
        host_take(c->place.host, o, c->last_order);
    else
        connection_move_on(c);
    return PHYSD_OK;
}

physd_status client_outcome(physd_connection *c, physd_status status) {
    if (status != PHYSD_OK && c->in_group && c->group_fault.status == PHYSD_OK)
        c->group_fault = c->error;
    return status;
}

static physd_status cancel_spoiled_group(physd_connection *c) {
    const physd_error fault = c->group_fault;
    TRY(submit(c, &(order){.end_group = {.op = OP_END_GROUP, .cancel = true}}));
    c->error = fault;
    return error_prefix(&c->error, "the group was cancelled, because a call in it failed: ");
}

physd_status client_submit(physd_connection *c, order *o) {
    if (o->op == OP_END_GROUP && !o->end_group.cancel && c->group_fault.status != PHYSD_OK)
        return cancel_spoiled_group(c);
    return client_outcome(c, submit(c, o));
}

physd_status client_ask(physd_connection *c, order *o, physd_ticket *ticket) {
    const physd_status status = client_submit(c, o);
    *ticket = status == PHYSD_OK ? physd_last_order(c) : 0;
    return status;
}

// All that can fail is tried before the descriptor goes, since its order then has to follow.
static physd_status attach(physd_connection *c, op_code op, int descriptor) {
    if (!connection_is_alive(c))
        return connection_lost(c);
    TRY(op_check_allowed(op, c->observer, c->in_group, &c->error));
    TRY(check_room(c, &(order){.op = op}, true));
    if (c->place.host)
        return check_for_host(c, &(order){.op = op}); // which refuses
    connection_exchange(c);
    if (!sender_queue(&c->orders, sizeof(order)))
        return backlog_is_full(c, &c->orders, sizeof(order));
    sender_unqueue(&c->orders, sizeof(order));
    if (c->files_out == MAX_OPEN_SNAPSHOTS)
        return error_set(&c->error, PHYSD_CAPACITY,
                         "%d snapshots and restores are under way, which is the limit",
                         MAX_OPEN_SNAPSHOTS);
    if (!c->place.attach(&c->place, c->last_order + 1, descriptor))
        return error_set(&c->error, errno == EBADF ? PHYSD_INVALID : PHYSD_IO,
                         "cannot hand descriptor %d to the physics: %s", descriptor,
                         strerror(errno));
    return PHYSD_OK;
}

physd_status client_submit_with_file(physd_connection *c, op_code op, int descriptor) {
    TRY(client_outcome(c, attach(c, op, descriptor)));
    c->files_out++; // first, since an embedded world answers within the call
    const physd_status status = client_submit(c, &(order){.op = op});
    c->files_out -= status != PHYSD_OK;
    return status;
}

physd_status client_adopt(physd_connection *c, const schema *s, const void *definition, void *out) {
    return client_outcome(c, schema_adopt(s, definition, out, &c->error));
}

uint64_t client_id(const physd_connection *c) {
    return c->place.welcome.client_id;
}

bool client_is_pending(const physd_connection *c, physd_ticket ticket) {
    const question *asked = tickets_find(&c->tickets, ticket);
    return asked && ticket_is_pending(asked);
}

any_id client_last_added(const physd_connection *c, slot_kind kind, uint32_t slot) {
    return (any_id){slot, c->slots[kind].issued[slot]};
}

bool client_has(const physd_connection *c, slot_kind kind, any_id id) {
    return connection_has(c, kind, id);
}

uint64_t physd_last_order(const physd_connection *c) {
    return c->last_order;
}
