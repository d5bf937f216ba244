#include "server/service/owned_bodies.h"

#include "proto/codec/wire.h"
#include "proto/error.h"
#include "server/service/apply.h"
#include "server/service/parts.h"

enum { SLOTS_IN_BATCH = 32, SLOT_BITS = 24 };

static uint32_t *since_of(const owned_bodies *e, uint32_t slot) {
    return (uint32_t *)(void *)e->since.bytes + slot;
}

// `generation` is 0 to own nothing there.
static void own(service *s, peer *p, uint32_t slot, uint32_t generation) {
    owned_bodies *e = &p->owned;
    if (*since_of(e, slot) == generation)
        return;
    *since_of(e, slot) = generation;
    recorder_put(s->recorder, generation ? RECORD_NOTE : RECORD_FORGET,
                 note_key(RECORD_OWNED, (uint64_t)p->index << SLOT_BITS | slot), &generation,
                 generation ? sizeof generation : 0);
    if (!generation)
        return;
    e->first = owned_bodies_are_gone(e) || slot < e->first ? slot : e->first;
    e->end = slot < e->end ? e->end : slot + 1;
}

static uint32_t slots_of(const service *s) {
    return world_table_capacity(s->world, TABLE_MOTION);
}

physd_status owned_bodies_open(const service *s, owned_bodies *e, physd_error *error) {
    return e->since.bytes ? PHYSD_OK
                          : segment_reserve(slots_of(s) * sizeof(uint32_t), &e->since, error);
}

// Its generation, or 0 for none.
static uint32_t occupant_of(const service *s, uint32_t slot) {
    motion_row row = {0};
    if (slot < slots_of(s))
        world_read_rows(s->world, TABLE_MOTION, &slot, 1, &row);
    return row.flags & MOTION_PRESENT ? row.generation : 0;
}

physd_status owned_bodies_serve(service *s, peer *p, const order *o, physd_error *error) {
    owned_bodies *e = &p->owned;
    TRY(replay_admits(s, OP_REMOVE, error));
    TRY(owned_bodies_open(s, e, error));
    if (o->op == OP_OWN_NEW_BODIES) {
        e->takes_new_bodies = o->own_new_bodies.own;
        recording_peer(s, p);
        return PHYSD_OK;
    }
    const physd_body_id body = o->own_body.body;
    const uint32_t occupant = occupant_of(s, body.slot);
    if (!occupant || !generation_matches(body.generation, occupant))
        return error_set(error, PHYSD_NOT_FOUND, "slot %u holds no such body to own", body.slot);
    own(s, p, body.slot, occupant);
    return PHYSD_OK;
}

physd_status owned_bodies_resume(service *s, const journal_note *n, physd_error *error) {
    const uint32_t slot = n->key & ((1U << SLOT_BITS) - 1);
    if (slot >= slots_of(s))
        return PHYSD_GONE;
    const log_record r = note_record(n);
    uint32_t since;
    record_copy(&r, &since, sizeof since);
    peer *p;
    TRY(roster_hold(s, note_number(n->key) >> SLOT_BITS, &p, error));
    own(s, p, slot, since);
    return PHYSD_OK;
}

static bool adds_body(const peer *p, const order *o) {
    return p && p->owned.since.bytes && (o->op == OP_ADD_BODY || o->op == OP_ADD_CHARACTER);
}

void owned_bodies_foresee(service *s, peer *p, const order *o) {
    if (!adds_body(p, o) || !p->owned.takes_new_bodies)
        return;
    const any_id id = order_subject_of(o).id;
    if (id.slot < slots_of(s) && !*since_of(&p->owned, id.slot))
        own(s, p, id.slot, id.generation);
}

void owned_bodies_note(service *s, peer *p, const order *o) {
    if (!adds_body(p, o))
        return;
    const uint32_t slot = order_subject_of(o).id.slot, occupant = occupant_of(s, slot);
    if (!p->owned.takes_new_bodies)
        own(s, p, slot, 0);
    else if (!generation_is_owned(occupant, *since_of(&p->owned, slot), p->index + 1))
        own(s, p, slot, occupant);
}

static void remove_body(service *s, physd_body_id body) {
    uint64_t record[4];
    request item = {.order.remove = {OP_REMOVE, body}};
    const size_t size = order_encode(&item.order, record, sizeof record);
    item.record = (buffer){(char *)record, size, sizeof record, .reserved = true};
    apply_alone(s, NULL, &item, &(physd_error){0});
    s->changed = true;
}

void owned_bodies_remove(service *s, peer *p, uint64_t until_ns) {
    owned_bodies *e = &p->owned;
    groups_forget_peer(s, p); // or one of them could add a body in a slot that is done with
    while (!owned_bodies_are_gone(e)) {
        const uint32_t slot = e->first++, since = *since_of(e, slot);
        const uint32_t occupant = since ? occupant_of(s, slot) : 0;
        if (occupant && generation_is_owned(occupant, since, p->index + 1))
            remove_body(s, (physd_body_id){slot, occupant});
        own(s, p, slot, 0);
        if (e->first % SLOTS_IN_BATCH == 0 &&
            (clock_now_ns() >= until_ns || !recording_has_room(s, NULL)))
            return;
    }
}
