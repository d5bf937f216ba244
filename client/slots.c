#include "client/slots.h"

#include "client/connection.h"
#include "client/submit.h"

static uint32_t capacity_of(const physd_connection *c, slot_kind kind) {
    return mirror_capacity(&c->mirror, slot_kind_describe(kind)->table);
}

physd_status slots_check(physd_connection *c, slot_kind kind, uint32_t slot) {
    if (slot < capacity_of(c, kind))
        return PHYSD_OK;
    const slot_kind_info *info = slot_kind_describe(kind);
    return error_set(&c->error, PHYSD_OUT_OF_RANGE,
                     "%s slot %u is out of range: this world has %u; raise %s", info->name, slot,
                     capacity_of(c, kind), info->setting);
}

static bool is_reserved_by_another(const physd_connection *c, uint32_t slot) {
    for (uint32_t seat = 0; seat < c->mirror.seats_used; seat++)
        if (seat != c->place.welcome.seat && peer_row_reserves(mirror_peer(&c->mirror, seat), slot))
            return true;
    return false;
}

static peer_row reservation(const physd_connection *c, slot_kind kind) {
    if (kind != SLOT_BODY)
        return (peer_row){0};
    return c->reservation.orders > connection_row(c).orders ? c->reservation : connection_row(c);
}

bool client_may_add(const physd_connection *c, slot_kind kind, uint32_t slot) {
    return !pending_occupant(&c->pending, &c->mirror, kind, slot).present &&
           !(kind == SLOT_BODY && is_reserved_by_another(c, slot));
}

// The search goes round, so that it stays short however slots are freed.
static bool draw(const physd_connection *c, slot_kind kind, bool only_unused, uint32_t *slot) {
    const peer_row own = reservation(c, kind);
    const uint32_t first = own.reserved_count ? own.reserved_first : 0;
    const uint32_t end = (uint32_t)min_u64(
        own.reserved_count ? first + own.reserved_count : UINT32_MAX, capacity_of(c, kind));
    *slot = c->slots[kind].next;
    for (uint32_t tried = first; tried < end; tried++, ++*slot) {
        if (*slot < first || *slot >= end)
            *slot = first;
        const occupant last = pending_occupant(&c->pending, &c->mirror, kind, *slot);
        if (!(only_unused && last.generation) && client_may_add(c, kind, *slot))
            return true;
    }
    return false;
}

// A jump that is on its way may bring back a slot's last occupant, so one that never had any is
// safer.
static physd_status find_free(physd_connection *c, slot_kind kind, uint32_t *slot) {
    const bool jumps = c->group_jumps || connection_awaits_jump(c);
    if ((jumps && draw(c, kind, true, slot)) || draw(c, kind, false, slot))
        return PHYSD_OK;
    const slot_kind_info *info = slot_kind_describe(kind);
    if (reservation(c, kind).reserved_count)
        return error_set(&c->error, PHYSD_CAPACITY,
                         "none of the %u reserved slots is free; reserve more",
                         reservation(c, kind).reserved_count);
    return error_set(&c->error, PHYSD_CAPACITY, "none of the %u %s slots is free; raise %s",
                     capacity_of(c, kind), info->name, info->setting);
}

uint32_t slots_latest_generation(const physd_connection *c, slot_kind kind, uint32_t slot) {
    // An add that was refused, or is still on its way, has used up its generation too.
    const occupant seen = mirror_occupant(&c->mirror, kind, slot);
    const uint32_t latest = generation_latest(c->slots[kind].issued[slot], seen.generation);
    // An empty slot shows the latest generation that it ever had, but an occupant that a jump has
    // brought back hides its successors.
    const frame_summary *now = &c->mirror.summary;
    return generation_latest(generation_latest(latest, now->generation_floor),
                             seen.present ? now->abandoned_generation : 0);
}

physd_status slots_make_id(physd_connection *c, slot_kind kind, any_id *id) {
    TRY(id->slot == PHYSD_FREE_SLOT ? find_free(c, kind, &id->slot)
                                    : slots_check(c, kind, id->slot));
    id->generation =
        generation_after(slots_latest_generation(c, kind, id->slot), c->place.welcome.seat + 1);
    return PHYSD_OK;
}

void slots_issue(id_maker *s, any_id id) {
    s->issued[id.slot] = id.generation;
    s->next = id.slot + 1;
}
