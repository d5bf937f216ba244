// Keeping the history up with the world.
#include "server/world/state.h"

#include <string.h>

static const uint32_t slot_kinds[] = {PAST_MOTIONS, SAVED_BODIES, SAVED_JOINTS, SAVED_VEHICLES};

#define FOR_EACH_KIND(kind) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
    for (const uint32_t *kind = slot_kinds; kind < slot_kinds + 4; (kind)++)

bool past_reserve(world *w) {
    world_past *p = &w->past;
    if (p->kept.past_ticks)
        return true;
    memory m = {0};
    slot_set pending[PAST_MOTIONS + 1] = {{0}};
    FOR_EACH_KIND (kind)
        pending[*kind] = slot_set_create(
            &m, w->history.room.slots[*kind == PAST_MOTIONS ? SAVED_BODIES : *kind]);
    past_tick *ticks = MEMORY_ARRAY(&m, past_tick, LIMIT_HISTORY_TICKS + 2);
    physd_body_id *bodies = MEMORY_ARRAY(&m, physd_body_id, 2 * (size_t)LIMIT_REWOUND_BODIES);
    if (m.failed) {
        memory_free(&m);
        return false;
    }
    memcpy(p->pending, pending, sizeof pending);
    p->kept.past_ticks = ticks;
    p->kept.replay.bodies = bodies;
    p->draft.replay.bodies = bodies + LIMIT_REWOUND_BODIES;
    p->memory = m;
    return true;
}

void past_release(world *w) {
    motion_history_empty(&w->past.kept, NULL);
    past_release_views(&w->past);
    body_replay_release(&w->past);
    memory_free(&w->past.memory);
}

void past_note_changes(world *w) {
    if (w->past.kept.ticks == 0)
        return;
    const slot_set *changed = w->sim.changed;
    slot_set *pending = w->past.pending;
    slot_set_add_all(&pending[PAST_MOTIONS], &changed[TABLE_MOTION]);
    slot_set_add_all(&pending[SAVED_BODIES], &changed[TABLE_BODY]);
    slot_set_add_all(&pending[SAVED_JOINTS], &changed[TABLE_LOAD]);
    slot_set_add_all(&pending[SAVED_JOINTS], &changed[TABLE_JOINT]);
    slot_set_add_all(&pending[SAVED_VEHICLES], &changed[TABLE_VEHICLE]);
}

// ---- Taking in changes --------------------------------------------------------------------------

static bool keeps_body(const world *w, uint32_t slot) {
    return w->sim.bodies[slot].layer & w->past.kept.mask; // an empty slot has no layer
}

static bool keeps_slot(const world *w, saved_kind kind, uint32_t slot) {
    if (kind == SAVED_BODIES)
        return keeps_body(w, slot);
    if (kind == SAVED_VEHICLES)
        return slot_set_has(&vehicles_of(&w->sim)->present, slot) &&
               keeps_body(w, vehicles_of(&w->sim)->all[slot].body);
    const struct joint_end *ends = joints_of(&w->sim)->all[slot].ends;
    return slot_set_has(&joints_of(&w->sim)->present, slot) &&
           (keeps_body(w, ends[0].body) || keeps_body(w, ends[1].body));
}

static void note_attachments(world *w, uint32_t slot) {
    FOR_EACH_EDGE (e, joints_of(&w->sim)->edges, w->sim.bodies[slot].joints)
        slot_set_add(&w->past.pending[SAVED_JOINTS], edge_item(e));
    if (w->sim.rare_settings[slot].vehicle)
        slot_set_add(&w->past.pending[SAVED_VEHICLES], w->sim.rare_settings[slot].vehicle - 1);
}

static bool is_articulated(const simulation *sim, uint32_t slot) {
    return ((joints_of(sim)->present.count > 0 && sim->bodies[slot].joints) ||
            (vehicles_of(sim)->present.count > 0 && vehicle_on(sim, slot))) &&
           body_responds(sim, slot);
}

// Between ticks it looks past steering, which most often ends with the coming tick.
static void take_motion(world *w, uint32_t slot, bool ends_tick, body_motion *m) {
    const body *b = &w->sim.bodies[slot];
    slot_set *renewed = &w->past.pending[SAVED_BODIES];
    const uint32_t flags = b->flags | (is_articulated(&w->sim, slot) ? BODY_ARTICULATED : 0) |
                           (vec3_is_zero(b->local_center) ? 0 : BODY_OFF_CENTER);
    if (((flags ^ m->flags) | (flags & RENEWING_FLAGS)) & ~(ends_tick ? 0U : BODY_STEERED))
        slot_set_add(renewed, slot);
    if (slot_set_has(renewed, slot)) {
        if (!keeps_body(w, slot)) {
            *m = (body_motion){0};
            return;
        }
        if (m->generation != b->generation)
            note_attachments(w, slot);
        m->generation = b->generation;
        m->radius = b->extent.outer + 2 * vec3_length(b->local_center);
        m->flags = (uint16_t)flags;
    }
    memcpy(m, b, offsetof(body_motion, generation));
    m->teleports = b->teleports;
}

_Static_assert(offsetof(body_motion, generation) == offsetof(body, inverse_mass),
               "a motion begins as a body does");

// Its memory was last used a whole history ago, so it is taken and prefetched a page ahead.
static record *create_page(world *w) {
    record *r = record_create(&w->history.spares, PAGE_MOTIONS * sizeof(body_motion));
    if (r) {
        r->present = true;
        prefetch(r->contents, PAGE_MOTIONS * sizeof(body_motion));
    }
    return r;
}

// Of the slots of one page. If that changes, it uses `*next`, and leaves another there.
static bool take_page(world *w, slot_list slots, bool ends_tick, record **next) {
    past_tick *latest = &w->past.kept.latest;
    const uint32_t page = slots.slots[0] / PAGE_MOTIONS;
    const body_motion *old = past_tick_page(latest, page);
    record *r = NULL;
    FOR_EACH_SLOT (slot, slots) {
        if (!old[slot % PAGE_MOTIONS].generation &&
            !(slot_set_has(&w->past.pending[SAVED_BODIES], slot) && keeps_body(w, slot)))
            continue;
        if (!r) {
            if (!(r = *next))
                return false;
            *next = create_page(w);
            memcpy(r->contents, old, PAGE_MOTIONS * sizeof *old);
        }
        take_motion(w, slot, ends_tick, (body_motion *)r->contents + slot % PAGE_MOTIONS);
    }
    return !r || record_tree_put(&latest->records[PAST_MOTIONS], page, r, &w->history.spares);
}

static bool take_motions(world *w, bool ends_tick) {
    const slot_list all = slot_set_list(&w->past.pending[PAST_MOTIONS]);
    record *next = create_page(w);
    bool whole = true;
    for (uint32_t first = 0, end = 0; whole && first < all.count; first = end) {
        while (end < all.count && all.slots[end] / PAGE_MOTIONS == all.slots[first] / PAGE_MOTIONS)
            end++;
        whole = take_page(w, (slot_list){all.slots + first, end - first}, ends_tick, &next);
    }
    recycler_give(&w->history.spares, next);
    return whole;
}

static bool take_slots(world *w, saved_kind kind) {
    record_tree *records = &w->past.kept.latest.records[kind];
    pair_cursor pairs = {.sim = &w->sim};
    FOR_EACH_SLOT (slot, slot_set_list(&w->past.pending[kind])) {
        const bool is_kept = keeps_slot(w, kind, slot);
        if (!is_kept && !record_tree_get(*records, slot))
            continue;
        const bool has_pairs = kind == SAVED_BODIES && is_articulated(&w->sim, slot);
        record *r = is_kept ? history_record(w, has_pairs ? &pairs : NULL, kind, slot) : NULL;
        if ((is_kept && !r) || !record_tree_put(records, slot, r, &w->history.spares))
            return false;
    }
    return true;
}

static bool take_pending(world *w, bool ends_tick) {
    w->past.version++;
    FOR_EACH_KIND (kind)
        if (!(*kind == PAST_MOTIONS ? take_motions(w, ends_tick) : take_slots(w, *kind)))
            return false;
    FOR_EACH_KIND (kind)
        slot_set_clear(&w->past.pending[*kind]);
    return true;
}

static bool take_forces(world *w) {
    record_tree *records = &w->past.kept.latest.records[PAST_FORCES];
    record_tree_release(*records, &w->history.spares);
    *records = (record_tree){0};
    for (uint32_t i = 0, kept = 0; i < w->sim.drives.lasting_force_count; i++) {
        const lasting_force *f = &w->sim.drives.lasting_forces[i];
        if (keeps_body(w, f->slot) &&
            !record_tree_put_copy(records, kept++, f, sizeof *f, &w->history.spares))
            return false;
    }
    return true;
}

bool past_catch_up(world *w) {
    if (w->sim.changed[TABLE_MOTION].count > 0)
        world_digest_changes(w);
    return w->past.pending[PAST_MOTIONS].count == 0 || take_pending(w, false);
}

// ---- Moments ------------------------------------------------------------------------------------

static void drop_beyond_limits(world *w) {
    motion_history *t = &w->past.kept;
    uint32_t kept = min_u32(t->count, 1);
    for (uint64_t bytes = 0; kept < min_u32(t->count, t->ticks + 1); kept++)
        if ((bytes += t->past_ticks[t->count - kept].bytes) > (uint64_t)LIMIT_HISTORY_MIB << 20)
            break;
    motion_history_drop_oldest(t, t->count - kept, &w->history.spares);
}

// The ticks have no gaps, so one that cannot be kept takes all the others with it.
static void add_tick(world *w) {
    motion_history *t = &w->past.kept;
    world_digest_changes(w);
    if (!take_pending(w, true) || !take_forces(w)) {
        w->past.lacked_memory = true;
        motion_history_drop_oldest(t, t->count, &w->history.spares);
        return;
    }
    past_tick *next = &t->past_ticks[t->count++];
    *next = past_tick_copy(&t->latest);
    next->bytes = t->count > 1 ? past_tick_bytes(next, next - 1) : 0;
    drop_beyond_limits(w);
}

bool past_end_tick(world *w) {
    world_past *p = &w->past;
    if (p->kept.ticks == 0)
        return true;
    motion_history_end_replay(&p->kept, &w->history.spares);
    add_tick(w);
    const bool lacked_memory = p->lacked_memory;
    p->lacked_memory = false;
    return !lacked_memory;
}

static void forget(world *w) {
    motion_history_empty(&w->past.kept, &w->history.spares);
    FOR_EACH_KIND (kind)
        slot_set_clear(&w->past.pending[*kind]);
    w->past.first_version = ++w->past.version;
}

void past_set_history(world *w, uint32_t ticks, uint64_t mask) {
    world_past *p = &w->past;
    motion_history *t = &p->kept;
    if (ticks > 0 && t->ticks > 0 && mask == t->mask) {
        t->ticks = ticks;
        p->first_version = ++p->version;
        motion_history_end_replay(t, &w->history.spares);
        drop_beyond_limits(w);
        return;
    }
    forget(w);
    if (ticks == 0)
        return;
    t->ticks = ticks;
    t->mask = mask;
    slot_set_add_all(&p->pending[PAST_MOTIONS], &w->sim.present);
    slot_set_add_all(&p->pending[SAVED_BODIES], &w->sim.present);
    add_tick(w);
}

// ---- In a saved world ---------------------------------------------------------------------------

bool past_save(world *w, motion_history *out) {
    const motion_history *t = &w->past.kept;
    if (t->ticks == 0)
        return true;
    out->past_ticks = recycler_take(&w->history.spares, (t->ticks + 1) * sizeof *t->past_ticks);
    out->replay.bodies =
        recycler_take(&w->history.spares, t->replay.count * sizeof *t->replay.bodies);
    if (!out->past_ticks || !out->replay.bodies || !take_pending(w, false))
        return false;
    motion_history_copy(out, t);
    return true;
}

void past_restore(world *w, const motion_history *saved) {
    forget(w);
    motion_history_copy(&w->past.kept, saved);
}

void past_release_saved(motion_history *saved, recycler *spares) {
    motion_history_empty(saved, spares);
    recycler_give(spares, saved->past_ticks);
    recycler_give(spares, saved->replay.bodies);
}
