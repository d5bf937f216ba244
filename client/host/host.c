// The host place at work: the way that an order takes, and the ticks between orders.
#include "client/host/host.h"

#include "proto/codec/wire.h"

// ---- Telling the connection ---------------------------------------------------------------------

void host_refuse(host *h, uint64_t number, const physd_error *error) {
    struct {
        reply head;
        physd_error error;
    } refusal = {{REPLY_REFUSAL, .order = number, .count = 1, .total = 1, .stride = sizeof *error},
                 *error};
    refusal.error.order = number;
    connection_take_reply(h->client, &refusal.head);
}

uint64_t host_user(const host *h, physd_body_id body) {
    return body.generation
               ? ((const body_row *)staging_row(&h->staging, TABLE_BODY, body.slot))->user
               : 0;
}

// An end brings its own user bits, since its slots may hold other bodies by now.
void host_raise(host *h, physd_event event) {
    if (event.kind != PHYSD_EVENT_END) {
        event.user_a = host_user(h, event.a);
        event.user_b = host_user(h, event.b);
    }
    event.tick = host_tick(h);
    frames_publish_events(&h->staging.frames, &event, 1);
}

void host_publish(host *h) {
    frame_summary *summary = &h->staging.summary;
    host_end_orphans(h);
    summary->deadline_ns = h->pace.manual ? 0 : pace_deadline_ns(&h->pace);
    summary->overruns = h->pace.overruns;
    staging_publish(&h->staging, h->peer);
}

// ---- Time ---------------------------------------------------------------------------------------

static void tick(host *h, uint64_t planned_ns) {
    const uint64_t start_ns = clock_now_ns();
    if (h->table.step)
        h->table.step(h->table.engine, 1.0 / h->pace.rate_hz);
    frame_summary *summary = &h->staging.summary;
    summary->steps = ++summary->tick;
    summary->planned_ns = planned_ns;
    host_end_orphans(h);
    host_read_world(h);
    host_read_touches(h);
    host_drive_on(h);
    host_groups_apply_due(h);
    host_publish(h);

    state_header *header = h->staging.header;
    header->steps = header->loops = summary->steps;
    header->loop_ns = clock_now_ns() - start_ns;
}

void host_show(void *context) {
    host *h = context;
    const uint64_t now_ns = clock_now_ns();
    while (h->table.step && pace_deadline_ns(&h->pace) <= now_ns)
        tick(h, pace_advance(&h->pace, now_ns));
    if (h->staging.changed)
        host_publish(h);
}

physd_status physd_host_stepped(physd_connection *c) {
    host *h = c->place.host;
    if (!h || h->table.step)
        return error_set(&c->error, PHYSD_INVALID,
                         "physd_host_stepped is only for a host that has no step callback");
    pace_restart(&h->pace, clock_now_ns());
    tick(h, h->pace.origin_ns);
    return PHYSD_OK;
}

// ---- Orders -------------------------------------------------------------------------------------

static physd_status reserve_slots(host *h, const reserve_slots_order *o, physd_error *error) {
    if (o->first + o->count > h->staging.summary.max_bodies)
        return error_set(error, PHYSD_OUT_OF_RANGE, "the world has only %u slots; raise max_bodies",
                         h->staging.summary.max_bodies);
    h->peer.reserved_first = o->first;
    h->peer.reserved_count = o->count;
    return PHYSD_OK;
}

static physd_status serve_control(host *h, const order *o, uint64_t number, physd_error *error) {
    switch (o->op) {
    case OP_STEP:
        for (uint32_t i = 0; i < o->step.ticks; i++)
            tick(h, clock_now_ns());
        break;
    case OP_SET_MANUAL_STEPPING:
        pace_set_manual(&h->pace, o->set_manual_stepping.manual);
        break;
    case OP_BEGIN_GROUP:
        h->group.number = number;
        h->group.tick = o->begin_group.tick;
        h->group.has_tick = o->begin_group.has_tick;
        break;
    case OP_OWN_NEW_BODIES:
        h->owns_new_bodies = o->own_new_bodies.own;
        break;
    case OP_OWN_BODY:
        h->bodies[o->own_body.body.slot].owned = true;
        break;
    default:
        return reserve_slots(h, &o->reserve_slots, error);
    }
    return PHYSD_OK;
}

static physd_status carry_out(host *h, const order *o, uint64_t number, physd_error *error) {
    const op_info *info = op_describe(o->op);
    TRY(registry_enter(&h->registry, o, error));
    if (info->role == ROLE_CONTROL)
        return serve_control(h, o, number, error);
    return op_is_question(info) ? host_answer(h, o, number, error)
                                : host_apply(h, o, number, error);
}

void host_serve(host *h, const order *o, uint64_t number) {
    physd_error error;
    if (carry_out(h, o, number, &error) == PHYSD_OK) {
        registry_commit(&h->registry);
        return;
    }
    registry_undo(&h->registry);
    host_refuse(h, number, &error);
}

static bool is_of_this_release(const physd_shape_def *def) {
    if (def->struct_size != sizeof *def)
        return false;
    for (uint32_t i = 0; def->type == PHYSD_SHAPE_COMPOUND && i < def->children.count; i++)
        if (!is_of_this_release(((const physd_child *)array_item(&def->children, i))->shape))
            return false;
    return def->type != PHYSD_SHAPE_SDF || !def->source || is_of_this_release(def->source);
}

// An engine may read any member of a shape, and the way through the wire form fills them all in.
static physd_status renew(host *h, const order *o, physd_error *error) {
    if (!order_shape(o) || is_of_this_release(order_shape(o)))
        return PHYSD_OK;
    const size_t size = order_encode(o, NULL, 0);
    if (!buffer_ensure(&h->arena, wire_arena_bytes(size)) || !buffer_extend(&h->renewed, size))
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to copy the shape");
    order_encode(o, h->renewed.bytes, h->renewed.size);
    return PHYSD_OK;
}

static void serve_renewed(host *h, uint64_t number) {
    order o;
    order_decode(h->renewed.bytes, h->renewed.size, (wire_arena){h->arena.bytes, h->arena.capacity},
                 &o, NULL);
    host_serve(h, &o, number);
    h->renewed.size = 0;
}

physd_status host_accept(host *h, const order *o, uint64_t number, physd_error *error) {
    TRY(host_supports(h, o, error));
    const bool waits = h->group.number && o->op != OP_END_GROUP;
    return waits ? host_group_keep(h, o, number, error) : renew(h, o, error);
}

void host_take(host *h, const order *o, uint64_t number) {
    if (o->op == OP_END_GROUP)
        host_group_end(h, o->end_group.cancel);
    else if (h->renewed.size)
        serve_renewed(h, number);
    else if (!h->group.number)
        host_serve(h, o, number);
    h->peer.orders = number;
    h->staging.changed = true;
}

physd_status host_offers(const host *h, host_read read, physd_error *error) {
    if (!h || (read == HOST_TOUCHES && h->table.list_touches))
        return PHYSD_OK;
    static const char *const reads[] = {[HOST_TOUCHES] = "contacts",
                                        [HOST_HASH] = "state hashes",
                                        [HOST_STATISTICS] = "statistics"};
    return host_lacks(h, reads[read], error);
}

bool host_keeps_its_own_time(const host *h) {
    return h && !h->table.step;
}

uint64_t host_bytes_copied(const host *h) {
    return h ? h->bytes_copied : 0;
}
