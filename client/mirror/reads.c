// Reads of the frame as a whole, and of single things in it.
#include "client/connection.h"

#include "client/results.h"

// ---- The frame ----------------------------------------------------------------------------------

void physd_frame(const physd_connection *c, physd_frame_info *out, size_t size) {
    const frame_summary *s = &c->mirror.summary;
    const physd_frame_info frame = {
        .serial = c->kept.serials + s->serial,
        .tick = s->tick,
        .hash = s->hash,
        .orders = connection_row(c).orders,
        .planned_ns = s->planned_ns,
        .deadline_ns = s->deadline_ns,
        .epoch = s->epoch,
        .stale = c->stale,
        .faulted = s->fault.code != PHYSD_FAULT_NONE,
    };
    put_result(out, size, &frame, sizeof frame);
}

physd_status physd_hash(physd_connection *c, uint64_t *hash, uint64_t *tick) {
    TRY(host_offers(c->place.host, HOST_HASH, &c->error));
    *hash = c->mirror.summary.hash;
    if (tick)
        *tick = c->mirror.summary.tick;
    return PHYSD_OK;
}

void physd_world(const physd_connection *c, physd_world_info *out, size_t size) {
    const frame_summary *s = &c->mirror.summary;
    physd_world_info world = {
        .bodies = s->bodies,
        .awake = s->awake,
        .contacts = s->contacts,
        .joints = s->joints,
        .clients = s->clients - (connection_row(c).client_id && s->clients),
        .rate_hz = s->rate_hz,
        .substeps = s->substeps,
        .threads = s->threads,
        .max_bodies = s->max_bodies,
        .max_contacts = s->max_contacts,
        .max_joints = s->max_joints,
        .max_shapes = s->max_shapes,
        .gravity = s->gravity,
        .manual = s->deadline_ns == 0,
        .overruns = s->overruns,
        .shortage_tick = s->shortage_tick,
        .shortage = s->shortage,
        .fault = s->fault,
    };
    memcpy(world.simd, s->simd, sizeof world.simd);
    memcpy(world.io, s->io, sizeof world.io);
    put_result(out, size, &world, sizeof world);
}

void physd_journal(const physd_connection *c, physd_journal_info *out, size_t size) {
    const journal_summary *s = &c->mirror.summary.journal;
    const physd_journal_info journal = {.state = s->state,
                                        .first_tick = s->first_tick,
                                        .last_tick = s->last_tick,
                                        .bytes = s->bytes,
                                        .trouble = s->trouble};
    put_result(out, size, &journal, sizeof journal);
}

// ---- Counters -----------------------------------------------------------------------------------

static double silence_ms(const physd_connection *c) {
    if (connection_is_embedded(c))
        return 0;
    const uint64_t turn_ns = atomic_load_explicit(&c->state->turn_ns, memory_order_relaxed);
    return (double)(max_u64(clock_now_ns(), turn_ns) - turn_ns) / NS_PER_MS;
}

void physd_counters(physd_connection *c, physd_counter_values *out, size_t size) {
    static const char *const places[] = {[PHYSD_PLACE_DAEMON] = "daemon",
                                         [PHYSD_PLACE_EMBEDDED] = "embedded",
                                         [PHYSD_PLACE_HOST] = "host"};
    connection_exchange(c);
    const physd_counter_values counters = {
        .thread = places[c->place.kind],
        .steps = connection_steps(c),
        .loops = atomic_load(&c->state->loops),
        .loop_ms = (double)atomic_load(&c->state->loop_ns) / NS_PER_MS,
        .asked = c->tickets.asked,
        .answered = c->tickets.answered,
        .in_flight = c->tickets.asked - c->tickets.answered,
        .backlog = c->orders.queued + c->uploads.queued,
        .events_dropped = events_dropped(c),
        .bytes_copied = host_bytes_copied(c->place.host),
        .silent_ms = silence_ms(c),
    };
    put_result(out, size, &counters, sizeof counters);
}

// ---- Bodies, characters, shapes and joints ------------------------------------------------------

physd_status connection_find(physd_connection *c, slot_kind kind, any_id *id) {
    if (pending_resolve(&c->pending, &c->mirror, kind, id))
        return PHYSD_OK;
    TRY(slots_check(c, kind, id->slot));
    const char *name = slot_kind_describe(kind)->name;
    if (pending_occupant(&c->pending, &c->mirror, kind, id->slot).present)
        return error_set(&c->error, PHYSD_NOT_FOUND, "slot %u holds another %s than this id names",
                         id->slot, name);
    return error_set(&c->error, PHYSD_NOT_FOUND, "there is no %s in slot %u", name, id->slot);
}

bool physd_has_body(const physd_connection *c, physd_body_id body) {
    return connection_has(c, SLOT_BODY, ANY_ID(body));
}

physd_status physd_body(physd_connection *c, physd_body_id body, physd_body_state *out,
                        size_t size) {
    TRY(connection_find(c, SLOT_BODY, &ANY_ID(body)));
    const physd_body_state state = pending_body(&c->pending, &c->mirror, body.slot);
    put_result(out, size, &state, sizeof state);
    return PHYSD_OK;
}

physd_status physd_states(physd_connection *c, const physd_body_id *bodies, uint32_t count,
                          physd_motion *states, size_t stride) {
    results out = results_in(states, count, stride);
    for (uint32_t i = 0; i < count; i++) {
        if (slots_check(c, SLOT_BODY, bodies[i].slot) != PHYSD_OK)
            return error_prefix(&c->error, "bodies[%u]: ", i);
        const physd_body_state b = physd_has_body(c, bodies[i])
                                       ? pending_body(&c->pending, &c->mirror, bodies[i].slot)
                                       : (physd_body_state){0};
        const physd_motion state = {b.body,     b.position,         b.rotation,
                                    b.velocity, b.angular_velocity, .asleep = b.asleep};
        results_add(&out, &state, sizeof state);
    }
    return PHYSD_OK;
}

physd_status physd_mass(physd_connection *c, physd_body_id body, float *mass) {
    TRY(connection_find(c, SLOT_BODY, &ANY_ID(body)));
    const float known = pending_body(&c->pending, &c->mirror, body.slot).mass;
    if (known < 0)
        return PHYSD_PENDING;
    *mass = known;
    return PHYSD_OK;
}

bool physd_has_character(const physd_connection *c, physd_body_id body) {
    return physd_has_body(c, body) && pending_body(&c->pending, &c->mirror, body.slot).character;
}

static physd_status read_character(physd_connection *c, physd_body_id body, physd_body_state *out) {
    TRY(physd_body(c, body, out, sizeof *out));
    return out->character
               ? PHYSD_OK
               : error_set(&c->error, PHYSD_NOT_FOUND, "body %u is not a character", body.slot);
}

physd_status physd_character_position(physd_connection *c, physd_body_id body,
                                      physd_point *position) {
    physd_body_state state;
    TRY(read_character(c, body, &state));
    *position = state.position;
    return PHYSD_OK;
}

physd_status physd_character_grounded(physd_connection *c, physd_body_id body, bool *grounded) {
    physd_body_state state;
    TRY(read_character(c, body, &state));
    *grounded = state.grounded;
    return PHYSD_OK;
}

physd_status physd_shape_ready(physd_connection *c, physd_shape_id shape) {
    TRY(connection_find(c, SLOT_SHAPE, &ANY_ID(shape)));
    const shape_row *row = mirror_row(&c->mirror, TABLE_SHAPE, shape.slot);
    return !pending_decides(&c->pending, SLOT_SHAPE, shape.slot) && row->state == SHAPE_READY
               ? PHYSD_OK
               : PHYSD_PENDING;
}

// The caller's own removal of a body takes its joints with it.
static bool joint_has_lost_a_body(const physd_connection *c, uint32_t slot) {
    const joint_row *row = mirror_row(&c->mirror, TABLE_JOINT, slot);
    return !pending_decides(&c->pending, SLOT_JOINT, slot) &&
           !(physd_has_body(c, row->a) && physd_has_body(c, row->b));
}

bool physd_has_joint(const physd_connection *c, physd_joint_id joint) {
    return connection_has(c, SLOT_JOINT, ANY_ID(joint)) && !joint_has_lost_a_body(c, joint.slot);
}

static physd_joint_state mirrored_joint(const mirror *m, uint32_t slot) {
    const joint_row *row = mirror_row(m, TABLE_JOINT, slot);
    const load_row *load = mirror_row(m, TABLE_LOAD, slot);
    return (physd_joint_state){
        .joint = {slot, row->generation},
        .type = row->type,
        .a = row->a,
        .b = row->b,
        .force = load->force,
        .torque = load->torque,
        .coordinate = load->coordinate,
        .position_a = row->positions[0],
        .position_b = row->positions[1],
        .rotation_a = row->rotations[0],
        .rotation_b = row->rotations[1],
    };
}

physd_status physd_joint(physd_connection *c, physd_joint_id joint, physd_joint_state *out,
                         size_t size) {
    TRY(connection_find(c, SLOT_JOINT, &ANY_ID(joint)));
    if (joint_has_lost_a_body(c, joint.slot))
        return error_set(&c->error, PHYSD_NOT_FOUND, "the joint in slot %u went with its body",
                         joint.slot);
    if (pending_decides(&c->pending, SLOT_JOINT, joint.slot))
        return PHYSD_PENDING;
    const physd_joint_state state = mirrored_joint(&c->mirror, joint.slot);
    put_result(out, size, &state, sizeof state);
    return PHYSD_OK;
}

physd_status physd_joints(physd_connection *c, physd_joint_state *joints, uint32_t capacity,
                          size_t stride, uint32_t *count) {
    const mirror *m = &c->mirror;
    results out = results_in(joints, capacity, stride);
    for (uint32_t slot = 0, left = m->summary.joints; left > 0; slot++) {
        left -= mirror_occupant(m, SLOT_JOINT, slot).present;
        if (!physd_has_joint(c, physd_joint_slot(slot)) ||
            pending_decides(&c->pending, SLOT_JOINT, slot))
            continue;
        const physd_joint_state state = mirrored_joint(m, slot);
        results_add(&out, &state, sizeof state);
    }
    return results_finish(&out, "joints", count, &c->error);
}
