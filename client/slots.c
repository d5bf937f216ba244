#include "client/slots.h"

#include "client/connection.h"
#include "client/submit.h"

static uint32_t capacity_of(const physd_connection *c, slot_kind kind) {
    return c->mirror.slots[kind].capacity;
}

physd_status slots_check(physd_connection *c, slot_kind kind, uint32_t slot) {
    if (slot < capacity_of(c, kind))
        return PHYSD_OK;
    const slot_kind_info *info = slot_kind_describe(kind);
    return error_set(&c->error, PHYSD_OUT_OF_RANGE,
                     "%s slot %u is out of range: this world has %u; raise %s", info->name, slot,
                     capacity_of(c, kind), info->setting);
}

// The end of the range that another client has reserved around the slot, or 0.
static uint32_t reserved_until(const physd_connection *c, slot_kind kind, uint32_t slot) {
    for (uint32_t peer_index = 0; kind == SLOT_BODY && peer_index < c->mirror.peers_used;
         peer_index++) {
        const peer_row *other = mirror_peer(&c->mirror, peer_index);
        if (peer_index != c->place.welcome.peer_index && peer_row_reserves(other, slot))
            return other->reserved_first + other->reserved_count;
    }
    return 0;
}

static peer_row reservation(const physd_connection *c, slot_kind kind) {
    if (kind != SLOT_BODY)
        return (peer_row){0};
    return c->reservation.orders > connection_row(c).orders ? c->reservation : connection_row(c);
}

bool client_may_add(const physd_connection *c, slot_kind kind, uint32_t slot) {
    return !pending_occupant(&c->pending, &c->mirror, kind, slot).present &&
           !reserved_until(c, kind, slot);
}

static slot_cursor *cursor_of(physd_connection *c, slot_kind kind) {
    const peer_row own = reservation(c, kind);
    const uint32_t first = own.reserved_count ? own.reserved_first : 0;
    const uint32_t end = (uint32_t)min_u64(
        own.reserved_count ? first + own.reserved_count : UINT32_MAX, capacity_of(c, kind));
    slot_cursor *at = &c->slots[kind].cursor;
    if (at->first != first || at->end != end)
        *at = (slot_cursor){first, end, .next = first};
    return at;
}

static bool is_jumping(const physd_connection *c) {
    return c->group_jumps || connection_awaits_jump(c);
}

// Keeps the serial of the oldest frame whose bodies a jump on its way may bring back. A second jump
// that is ordered before a frame shows the first reaches back as far as either.
void slots_note_time(physd_connection *c, const order *o) {
    jump_reach *r = &c->reach;
    if (o->op == OP_CHECKPOINT) {
        const uint32_t id = o->checkpoint.checkpoint;
        r->checkpoints[id % LIMIT_CHECKPOINTS] = (checkpoint_time){id, c->mirror.summary.serial};
    } else if (o->op == OP_REWIND) {
        const checkpoint_time goal = r->checkpoints[o->rewind.checkpoint % LIMIT_CHECKPOINTS];
        const uint64_t serial = goal.id == o->rewind.checkpoint ? goal.serial : 0;
        r->serial = is_jumping(c) ? min_u64(r->serial, serial) : serial;
    } else {
        r->serial = 0;
    }
}

// A slot is free if it has been empty since the frame `since`; UINT64_MAX takes any that is empty.
static bool is_free(const physd_connection *c, slot_kind kind, uint32_t slot, uint64_t since) {
    return client_may_add(c, kind, slot) &&
           (since == UINT64_MAX || (c->mirror.slots[kind].emptied[slot] <= since &&
                                    !pending_decides(&c->pending, kind, slot) &&
                                    !mirror_occupant(&c->mirror, kind, slot).present));
}

static bool sweep_on(const physd_connection *c, slot_kind kind, slot_cursor *at, uint64_t since) {
    for (; at->next < at->end; at->passed++) {
        if (is_free(c, kind, at->next, since))
            return true;
        at->next = (uint32_t)max_u64(at->next + 1, reserved_until(c, kind, at->next));
    }
    return false;
}

// A next-fit search that restarts from the first slot, so that the slots in use, and their memory,
// follow the number alive. It restarts after max(4,096, occupied slots passed / 4) draws: that
// amortises passing them again, and reuses no slot so often that its generations or names run out.
static bool draw(const physd_connection *c, slot_kind kind, slot_cursor *at, uint64_t since) {
    enum { LEAST_DRAWN = 4096, PASSED_PER_DRAW = 4 };
    const bool is_long_enough = at->drawn >= max_u64(LEAST_DRAWN, at->passed / PASSED_PER_DRAW);
    if (!is_long_enough && sweep_on(c, kind, at, since))
        return true;
    at->next = at->first;
    at->drawn = at->passed = 0;
    return sweep_on(c, kind, at, since);
}

// A jump that is on its way may bring back a slot's last occupant, so one that was empty by then is
// safer. Once there is none, the search for one waits for the next jump.
static physd_status find_free(physd_connection *c, slot_kind kind, uint32_t *slot) {
    slot_cursor *at = cursor_of(c, kind);
    bool found = false;
    if (is_jumping(c) && at->spent_for_jump != c->jump_order + 1) {
        found = draw(c, kind, at, c->reach.serial);
        at->spent_for_jump = found ? 0 : c->jump_order + 1;
    }
    if (found || draw(c, kind, at, UINT64_MAX)) {
        *slot = at->next;
        return PHYSD_OK;
    }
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
    id->generation = generation_after(slots_latest_generation(c, kind, id->slot),
                                      c->place.welcome.peer_index + 1);
    return PHYSD_OK;
}

void slots_issue(id_maker *s, any_id id) {
    s->issued[id.slot] = id.generation;
    if (id.slot == s->cursor.next) {
        s->cursor.next++;
        s->cursor.drawn++;
    }
}
