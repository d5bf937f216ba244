// Saving a world, and counting the references to what was saved.
#include "proto/base/float_mode.h"
#include "proto/limit.h"
#include "server/world/state.h"

#include <string.h>

saved_world *saved_world_create(recycler *spares) {
    saved_world *m = recycler_take_zeroed(spares, sizeof *m);
    if (m)
        atomic_init(&m->references, 1);
    return m;
}

saved_world *saved_world_retain(const saved_world *m) {
    saved_world *shared = (saved_world *)m;
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}

void saved_world_release_to(saved_world *m, recycler *spares) {
    if (!m || atomic_fetch_sub_explicit(&m->references, 1, memory_order_acq_rel) > 1)
        return;
    if (m->original) {
        record_tree_release(m->records[SAVED_SHAPES], spares);
        saved_world_release_to(m->original, spares);
        recycler_give(spares, m);
        return;
    }
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++)
        record_tree_release(m->records[kind], spares);
    for (uint32_t i = 0; i < m->checkpoint_count; i++)
        saved_world_release(m->checkpoints[i].saved);
    law_state_release(&m->laws, spares);
    past_release_saved(&m->past, spares);
    recycler_give(spares, m->checkpoints);
    recycler_give(spares, m->lasting_forces);
    recycler_give(spares, m);
}

void saved_world_release(saved_world *m) {
    saved_world_release_to(m, NULL);
}

saved_world_info saved_world_describe(const saved_world *m) {
    return m->info;
}

static void note_generation(void *latest, uint32_t slot, const record *r) {
    (void)slot;
    *(uint32_t *)latest =
        generation_latest(*(uint32_t *)latest, generation_latest(r->generation, r->spent));
}

uint32_t saved_world_latest_generation(const saved_world *m, uint32_t least) {
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++)
        record_tree_visit(m->records[kind], note_generation, &least);
    return least;
}

// ---- A world's history --------------------------------------------------------------------------

static world_needs capacities_of(const world *w) {
    return (world_needs){
        .slots = {[SAVED_MATERIALS] = LIMIT_MATERIALS,
                  [SAVED_SHAPES] = w->config.max_shapes,
                  [SAVED_BODIES] = w->config.max_bodies,
                  [SAVED_JOINTS] = w->config.max_joints,
                  [SAVED_IGNORED] = w->config.max_joints,
                  [SAVED_VEHICLES] = world_table_capacity(w, TABLE_VEHICLE)},
        .pairs = w->sim.pairs.pool.capacity,
        .extra_pairs = w->sim.pairs.extra_pool.capacity,
        .lasting_forces = w->config.max_bodies,
    };
}

void history_reserve(world *w, memory *m) {
    history *h = &w->history;
    h->room = capacities_of(w);
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++) {
        h->ids.capacities[kind] = h->room.slots[kind];
        h->dirty[kind] = slot_set_create(m, h->room.slots[kind]);
        h->ids.spent[kind] = MEMORY_ARRAY(m, uint32_t, h->room.slots[kind]);
    }
    h->ahead = slot_set_create(m, h->room.slots[SAVED_BODIES]);
    h->wanted = MEMORY_ARRAY(m, const record *, h->room.slots[SAVED_BODIES]);
    h->checkpoints = MEMORY_ARRAY(m, checkpoint, LIMIT_CHECKPOINTS);
}

void history_release(history *h) {
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++)
        record_tree_release(h->saved[kind], NULL);
    for (uint32_t i = 0; i < h->checkpoint_count; i++)
        saved_world_release(h->checkpoints[i].saved);
    saved_world_release(h->captured);
    recycler_empty(&h->spares);
}

void history_note_changes(world *w) {
    simulation *sim = &w->sim;
    slot_set *dirty = w->history.dirty;
    slot_set_add_all(&dirty[SAVED_SHAPES], &sim->changed[TABLE_SHAPE]);
    slot_set_add_all(&dirty[SAVED_JOINTS], &sim->changed[TABLE_LOAD]);
    slot_set_add_all(&dirty[SAVED_VEHICLES], &sim->changed[TABLE_VEHICLE]);
    slot_set_add_all(&dirty[SAVED_BODIES], &sim->changed[TABLE_MOTION]);
    slot_set_add_all(&dirty[SAVED_BODIES], &sim->lost_pair);
    slot_set_clear(&sim->lost_pair);
    slot_set_add_all(&dirty[SAVED_IGNORED], &sim->ignored.changed);
    slot_set_clear(&sim->ignored.changed);
    past_note_changes(w);
}

// ---- Capturing ----------------------------------------------------------------------------------

static record *record_of(world *w, const void *contents, size_t size, uint32_t generation) {
    record *r = record_create(&w->history.spares, contents ? size : 0);
    if (!r)
        return NULL;
    r->generation = generation;
    r->present = contents;
    if (contents)
        memcpy(r->contents, contents, size);
    return r;
}

static record *record_of_body(world *w, pair_cursor *k, uint32_t slot) {
    const simulation *sim = &w->sim;
    const body *b = &sim->bodies[slot];
    if (!slot_set_has(&sim->present, slot))
        return record_of(w, NULL, 0, b->generation);
    const size_t extra = b->flags & BODY_CHARACTER ? sizeof(character) : 0;
    const size_t size = k ? pair_cursor_seek(k, slot) : saved_body_size(0, 0);
    record *r = record_create(&w->history.spares, size + extra);
    if (!r)
        return NULL;
    r->generation = b->generation;
    r->present = true;
    saved_body *saved = (saved_body *)r->contents;
    body_save(sim, slot, saved);
    saved->pair_count = saved->contact_count = 0;
    if (k)
        pairs_save(k, saved);
    if (extra)
        *saved_character(saved) = characters_of(sim)->all[slot];
    r->shape = saved->body.shape;
    return r;
}

static record *record_of_joint(world *w, uint32_t slot) {
    const joint *j = &joints_of(&w->sim)->all[slot];
    if (!slot_set_has(&joints_of(&w->sim)->present, slot))
        return record_of(w, NULL, 0, j->generation);
    record *r = record_create(&w->history.spares, saved_joint_size(j));
    if (!r)
        return NULL;
    r->generation = j->generation;
    r->present = true;
    joint_save(&w->sim, slot, (saved_joint *)r->contents);
    return r;
}

// It has yet to take the reference to its shape.
static record *record_of_slot(world *w, pair_cursor *bodies, saved_kind kind, uint32_t slot) {
    simulation *sim = &w->sim;
    switch (kind) {
    case SAVED_MATERIALS:
        return record_of(w,
                         slot_set_has(&sim->defined_materials, slot) ? &sim->materials[slot] : NULL,
                         sizeof(material), 0);
    case SAVED_SHAPES: {
        const shape_row *row = &w->shapes[slot].row;
        record *r = record_of(w, row->state == SHAPE_ABSENT ? NULL : &row->state, sizeof row->state,
                              row->generation);
        if (r)
            r->shape = w->shapes[slot].shape;
        return r;
    }
    case SAVED_IGNORED: {
        const ignored_pair *p = &sim->ignored.all[slot];
        return record_of(w, p->a != p->b ? p : NULL, sizeof *p, 0);
    }
    case SAVED_BODIES:
        return record_of_body(w, bodies, slot);
    case SAVED_VEHICLES: {
        const vehicle *v = &vehicles_of(sim)->all[slot];
        return record_of(w, v->wheel_count ? v : NULL, saved_vehicle_size(v), v->generation);
    }
    default:
        return record_of_joint(w, slot);
    }
}

record *history_record(world *w, pair_cursor *bodies, saved_kind kind, uint32_t slot) {
    record *r = record_of_slot(w, bodies, kind, slot);
    if (bodies)
        pair_cursor_flush(bodies);
    if (r)
        shape_retain(&r->shape);
    return r;
}

// Counting references waits for every store before it, so the copying is done apart from that.
enum { BATCH = 64 };

static bool save_batch(world *w, pair_cursor *bodies, saved_kind kind, slot_list slots) {
    history *h = &w->history;
    record *records[BATCH];
    for (uint32_t i = 0; i < slots.count; i++) {
        if (kind == SAVED_BODIES)
            prefetch(&w->sim.bodies[slot_ahead(slots, i + 2)], sizeof(body));
        records[i] = record_of_slot(w, bodies, kind, slots.slots[i]);
    }
    pair_cursor_flush(bodies);
    bool whole = true;
    for (uint32_t i = 0; i < slots.count; i++) {
        record *r = records[i];
        if (r) {
            r->spent = h->ids.spent[kind][slots.slots[i]];
            shape_retain(&r->shape);
        }
        whole &= r && record_tree_put(&h->saved[kind], slots.slots[i], r, &h->spares);
    }
    return whole;
}

static bool save_slots(world *w, saved_kind kind, slot_list slots) {
    pair_cursor bodies = {.sim = &w->sim};
    for (uint32_t done = 0; done < slots.count; done += BATCH)
        if (!save_batch(w, &bodies, kind,
                        (slot_list){slots.slots + done, min_u32(slots.count - done, BATCH)}))
            return false;
    return true;
}

void history_list_dirty(world *w) {
    history *h = &w->history;
    mark_pending_bodies(&w->sim, &h->dirty[SAVED_BODIES]);
    mark_active_bodies(&w->sim, &h->dirty[SAVED_BODIES]);
    slot_set_add_all(&h->dirty[SAVED_BODIES], &h->ahead);
    slot_set_clear(&h->ahead);
}

bool world_capture_ahead(world *w) {
    enum { SLICE = 256 }; // about a quarter of a millisecond
    history *h = &w->history;
    FLOAT_MODE_SCOPE;
    world_digest_changes(w);
    slot_set *dirty = &h->dirty[SAVED_BODIES];
    if (!h->ahead.count && dirty->count > w->sim.awake.count + SLICE) {
        history_list_dirty(w);
        slot_set_add_all(&h->ahead, dirty);
        slot_set_clear(dirty);
    }
    slot_list slice = slot_set_list(&h->ahead);
    slice.count = min_u32(slice.count, SLICE);
    const bool has_memory = save_slots(w, SAVED_BODIES, slice);
    for (uint32_t i = 0; has_memory && i < slice.count; i++)
        slot_set_remove(&h->ahead, slice.slots[i]);
    return has_memory && h->ahead.count;
}

static bool save_changes(world *w) {
    history *h = &w->history;
    history_list_dirty(w);
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++) {
        if (!save_slots(w, kind, slot_set_list(&h->dirty[kind])))
            return false;
        slot_set_clear(&h->dirty[kind]);
    }
    return true;
}

static void *copy_of(history *h, const void *items, size_t size) {
    void *copy = recycler_take(&h->spares, size);
    return copy ? memcpy(copy, items, size) : NULL;
}

static bool fill(world *w, saved_world *m, bool with_checkpoints) {
    const simulation *sim = &w->sim;
    history *h = &w->history;
    m->info = (saved_world_info){sim->tick, world_hash(w), w->config, ENGINE_REVISION};
    m->info.config.threads = 1;
    m->info.config.simd = NULL;
    m->info.config.laws = NULL;
    m->needs = h->room;
    m->environment = sim->environment;
    m->ignored_count = sim->ignored.count;
    m->lasting_force_count = sim->drives.lasting_force_count;
    m->lasting_forces = copy_of(h, sim->drives.lasting_forces,
                                sim->drives.lasting_force_count * sizeof(lasting_force));
    if (!m->lasting_forces || !save_changes(w) || !past_save(w, &m->past) ||
        !law_state_take(&w->laws, &m->laws, &h->spares))
        return false;
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++)
        m->records[kind] = record_tree_copy(h->saved[kind]);
    if (!with_checkpoints)
        return true;
    m->checkpoints = copy_of(h, h->checkpoints, h->checkpoint_count * sizeof(checkpoint));
    for (; m->checkpoints && m->checkpoint_count < h->checkpoint_count; m->checkpoint_count++)
        saved_world_retain(m->checkpoints[m->checkpoint_count].saved);
    return m->checkpoints;
}

physd_status world_capture(world *w, bool with_checkpoints, saved_world **out, physd_error *error) {
    saved_world *m = saved_world_create(&w->history.spares);
    FLOAT_MODE_SCOPE;
    if (!m || !fill(w, m, with_checkpoints)) {
        saved_world_release(m);
        return error_set(error, PHYSD_NO_MEMORY, "there is not enough memory to keep tick %llu",
                         (unsigned long long)w->sim.tick);
    }
    *out = m;
    return PHYSD_OK;
}
