// Saving and restoring the pairs of bodies. The active list has the pairs of the awake in
// just the order in which they are saved, so both go along it, and neither sorts. Nor do they read
// a pair that has no contact, or write one that is as it was.
#include "server/dynamics/state/saved_body.h"

#include "server/base/math/lanes.h"
#include "server/dynamics/pairs/broad_phase.h"

void mark_active_bodies(const simulation *sim, slot_set *changed) {
    const active_pairs *r = &sim->active;
    slot_set_add_all(changed, &sim->awake);
    for (const active_pair *e = r->entries, *end = e + r->count; e < end; e++)
        if (!slot_set_has(changed, e->b))
            slot_set_add(changed, e->b);
}

// ---- Copying contacts ---------------------------------------------------------------------------

INLINE void copy_contact(pair_cursor *k, contact *to, const contact *from) {
    prefetch(to, sizeof *to + CACHE_LINE / 2);
    prefetch(from, sizeof *from + CACHE_LINE / 2);
    struct contact_copy *oldest = &k->copies[k->copy_count++ % COPIES_IN_FLIGHT];
    if (oldest->to)
        *oldest->to = *oldest->from;
    *oldest = (struct contact_copy){to, from};
}

void pair_cursor_flush(pair_cursor *k) {
    for (struct contact_copy *c = k->copies; c < k->copies + COPIES_IN_FLIGHT; c++) {
        if (c->to)
            *c->to = *c->from;
        c->to = NULL;
    }
}

// ---- A body's pairs, by ascending a -------------------------------------------------------------

static void list_active(pair_cursor *k, uint32_t slot) {
    const active_pairs *r = &k->sim->active;
    const active_pair *e = r->entries + k->next_entry, *end = r->entries + r->count;
    while (e < end && e->b < slot)
        e++;
    uint32_t contacts = 0;
    for (k->own = e; e < end && e->b == slot; e++)
        contacts += e->contact_count;
    k->end = e;
    k->next_entry = (uint32_t)(e - r->entries);
    k->contact_count = contacts;
}

static void list_from_edges(pair_cursor *k, uint32_t slot) {
    const pair_table *table = &k->sim->pairs;
    const active_pairs *r = &k->sim->active;
    uint32_t count = 0;
    FOR_EACH_EDGE (e, table->edges, k->sim->bodies[slot].pairs)
        if (e == edge_of(edge_item(e), 1))
            r->arrivals[count++] = (keyed){table->edges[e].other, edge_item(e)};
    sort_keyed(r->arrivals, r->arrivals_spare, count);
    k->contact_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t id = (uint32_t)r->arrivals[i].value;
        r->loose[i] = active_pair_of(&table->all[id], id);
        r->loose[i].marked = true; // it may not be listed
        k->contact_count += r->loose[i].contact_count;
    }
    k->own = r->loose;
    k->end = r->loose + count;
}

size_t pair_cursor_seek(pair_cursor *k, uint32_t slot) {
    if (body_is_awake(k->sim, slot) && !slot_set_has(&k->sim->stirred, slot))
        list_active(k, slot);
    else
        list_from_edges(k, slot);
    return saved_body_size((size_t)(k->end - k->own), k->contact_count);
}

// ---- Saving -------------------------------------------------------------------------------------

void pairs_save(pair_cursor *k, saved_body *out) {
    const pair_table *table = &k->sim->pairs;
    out->contact_count = k->contact_count;
    saved_contact *next = out->contacts;
    saved_pair *saved = saved_pairs(out);
    for (const active_pair *e = k->own, *end = k->end; e < end; e++) {
        if (e->pair == NO_PAIR)
            continue;
        *saved++ = *e;
        for (uint32_t c = 0; c < e->contact_count; c++, next++) {
            copy_contact(k, &next->contact, pair_contact(table, &table->all[e->pair], c));
            next->parts =
                e->has_extra ? *pair_parts(table, &table->all[e->pair], c) : (contact_parts){0};
        }
    }
    out->pair_count = (uint32_t)(saved - saved_pairs(out));
}

// ---- Restoring ----------------------------------------------------------------------------------

static void drop(simulation *sim, uint32_t id) {
    if (id == NO_PAIR)
        return;
    pair_mark_touching(sim, id, false);
    pair_destroy(sim, id);
}

INLINE bool is_as_saved(const active_pair *e, const saved_pair *saved) {
    return !e->marked & (e->expiry == saved->expiry) & (e->cache.feature == saved->cache.feature) &
           (e->contact_count == saved->contact_count) & (e->sensor == saved->sensor) &
           (e->touching == saved->touching);
}

// Starts the new active list in the spare one: an entry for each saved pair, with the pair that can
// stay, and marked unless that is listed and as it was saved.
void pairs_match_saved(pair_cursor *k, uint32_t slot, const saved_body *saved) {
    simulation *sim = k->sim;
    pair_cursor_seek(k, slot);
    const active_pair *own = k->own, *end = k->end;
    active_pair *out = sim->active.spare + k->matched;
    const uint32_t count = saved ? saved->pair_count : 0;
    for (uint32_t i = 0; i < count; i++, out++) {
        const saved_pair *wanted = &saved_pairs(saved)[i];
        for (; own < end && own->a < wanted->a; own++)
            drop(sim, own->pair);
        const bool stays = own < end && own->a == wanted->a && own->has_extra == wanted->has_extra;
        *out = *wanted;
        out->b = slot;
        out->pair = stays ? own->pair : NO_PAIR;
        out->marked = out->pair == NO_PAIR || !is_as_saved(own, wanted);
        own += stays;
    }
    for (; own < end; own++)
        drop(sim, own->pair);
    k->matched += count;
}

static void rewrite_pair(simulation *sim, active_pair *e, bool listed) {
    if (e->pair == NO_PAIR)
        e->pair = pair_create(sim, e->a, e->b);
    pair *p = &sim->pairs.all[e->pair];
    p->cache = e->cache;
    p->expiry = e->expiry;
    p->sensor = e->sensor;
    p->contact_count = e->contact_count;
    active_pairs_note_listed(sim, e->pair, listed);
    pair_mark_touching(sim, e->pair, e->touching);
    if (e->touching)
        slot_set_add(&sim->changed[TABLE_TOUCH], e->pair);
    *e = active_pair_of(p, e->pair);
}

void pairs_restore(pair_cursor *k, uint32_t slot, const saved_body *saved) {
    simulation *sim = k->sim;
    const pair_table *table = &sim->pairs;
    const bool awake = body_is_awake(sim, slot);
    const saved_contact *next = saved->contacts;
    active_pair *e = sim->active.spare + k->filled, *out = sim->active.spare + k->listed;
    for (const active_pair *end = e + saved->pair_count; e < end; e++) {
        const bool listed = awake || body_is_awake(sim, e->a);
        if (e->marked || !listed)
            rewrite_pair(sim, e, listed);
        for (uint32_t c = 0; c < e->contact_count; c++, next++) {
            copy_contact(k, pair_contact(table, &table->all[e->pair], c), &next->contact);
            if (e->has_extra)
                *pair_parts(table, &table->all[e->pair], c) = next->parts;
        }
        *out = *e;
        out += listed;
    }
    k->filled += saved->pair_count;
    k->listed = (uint32_t)(out - sim->active.spare);
}

void pairs_end_restore(pair_cursor *k) {
    broad_phase_end_replacing(k->sim);
    pair_cursor_flush(k);
    active_pairs_turn_over(&k->sim->active, k->listed);
    slot_set_add_all(&k->sim->changed[TABLE_TOUCH], &k->sim->active.touching);
}
