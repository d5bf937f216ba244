// Restoring a saved world.
#include "proto/base/float_mode.h"
#include "server/world/state.h"

#include <string.h>

// ---- What differs -------------------------------------------------------------------------------

typedef struct differences {
    slot_set *slots;
    uint32_t capacity; // beyond it, a saved world that fits has only empty slots
} differences;

static void note_difference(void *context, uint32_t slot, const record *r) {
    (void)r;
    const differences *d = context;
    if (slot < d->capacity)
        slot_set_add(d->slots, slot);
}

static void find_differences(world *w, const saved_world *m, slot_list out[SAVED_KINDS]) {
    history *h = &w->history;
    world_digest_changes(w);
    history_list_dirty(w);
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++) {
        record_tree_compare(m->records[kind], h->saved[kind], note_difference,
                            &(differences){&h->dirty[kind], h->room.slots[kind]});
        out[kind] = slot_set_list(&h->dirty[kind]);
    }
}

// ---- Slots --------------------------------------------------------------------------------------

// Gives a slot the record's generation, and notes a later one as spent, so that no id is used
// twice.
static void restore_generation(world *w, saved_kind kind, uint32_t slot, const record *r,
                               uint32_t *generation) {
    uint32_t *spent = &w->history.ids.spent[kind][slot];
    const uint32_t saved = r ? r->generation : 0;
    const uint32_t newest =
        generation_latest(generation_latest(*generation, *spent), r ? r->spent : 0);
    if (w->history.reenacting)
        *spent = r ? r->spent : 0;
    else if (generation_latest(saved, newest) != saved)
        *spent = newest;
    w->history.ids.latest_spent = generation_latest(w->history.ids.latest_spent, *spent);
    *generation = saved;
}

static void restore_materials(simulation *sim, record_tree from, slot_list slots) {
    FOR_EACH_SLOT (slot, slots) {
        const material *saved = record_contents(record_tree_get(from, slot));
        slot_set_put(&sim->defined_materials, slot, saved);
        slot_set_add(&sim->changed[TABLE_MATERIAL], slot);
        if (saved)
            sim->materials[slot] = *saved;
    }
}

// A shape that a snapshot has as being built stays as far as it has got. But a journal's snapshot,
// which comes with its checkpoints, is followed by the record of how the building ended.
shared_shape history_shape_at(const world *w, const saved_world *m, uint32_t slot) {
    const record *r = record_tree_get(m->records[SAVED_SHAPES], slot);
    const uint32_t *state = record_contents(r);
    const shared_shape *now = &w->shapes[slot];
    if (!state)
        return (shared_shape){.row.generation = r ? r->generation : 0};
    if (*state == SHAPE_BUILDING && !m->checkpoints && now->row.state == SHAPE_READY &&
        now->row.generation == r->generation)
        return *now;
    return (shared_shape){r->shape, {r->generation, *state}};
}

static void restore_shape(world *w, const saved_world *m, uint32_t slot) {
    const record *r = record_tree_get(m->records[SAVED_SHAPES], slot);
    const shared_shape next = history_shape_at(w, m, slot);
    shared_shape *shared = &w->shapes[slot];
    restore_generation(w, SAVED_SHAPES, slot, r, &shared->row.generation);
    shape_retain(&next.shape);
    shape_release(&shared->shape);
    *shared = next;
    slot_set_put(&w->present_shapes, slot, next.row.state != SHAPE_ABSENT);
    slot_set_add(&w->sim.changed[TABLE_SHAPE], slot);
    if (next.row.state == SHAPE_READY &&
        (r->finished_later || *(const uint32_t *)r->contents == SHAPE_BUILDING))
        world_announce_shape(w, slot);
}

static void restore_bodies(world *w, record_tree from, slot_list slots) {
    simulation *sim = &w->sim;
    const record **wanted = w->history.wanted;
    for (uint32_t i = 0; i < slots.count; i++)
        wanted[i] = record_tree_get(from, slots.slots[i]);
    pair_cursor k = {.sim = sim};
    for (uint32_t i = 0; i < slots.count; i++) {
        const record *far = wanted[min_u32(i + 4, slots.count - 1)];
        const saved_body *near = record_contents(wanted[min_u32(i + 2, slots.count - 1)]);
        if (far)
            prefetch(far, sizeof *far + offsetof(saved_body, calm));
        if (near)
            prefetch(saved_pairs(near), near->pair_count * sizeof(saved_pair));
        prefetch(&sim->bodies[slot_ahead(slots, i + 2)], sizeof(body));
        const uint32_t slot = slots.slots[i];
        const saved_body *saved = record_contents(wanted[i]);
        pairs_match_saved(&k, slot, saved);
        restore_generation(w, SAVED_BODIES, slot, wanted[i], &sim->bodies[slot].generation);
        body_restore(sim, slot, saved);
        character_restore(sim, slot, saved_character(saved));
        if (saved && saved->sets & IN_AWAKE)
            joints_mark_awake(sim, slot);
    }
    for (uint32_t i = 0; i < slots.count; i++)
        if (slot_set_has(&sim->present, slots.slots[i]))
            pairs_restore(&k, slots.slots[i], record_contents(wanted[i]));
    pairs_end_restore(&k);
}

static void restore_joints(world *w, record_tree from, slot_list slots) {
    FOR_EACH_SLOT (slot, slots) {
        const record *r = record_tree_get(from, slot);
        restore_generation(w, SAVED_JOINTS, slot, r, &joints_of(&w->sim)->all[slot].generation);
        joint_restore(&w->sim, slot, record_contents(r));
    }
}

// A body may have woken without its vehicle changing.
static void restore_vehicles(world *w, record_tree from, slot_list slots, slot_list bodies) {
    simulation *sim = &w->sim;
    FOR_EACH_SLOT (slot, slots) {
        const record *r = record_tree_get(from, slot);
        restore_generation(w, SAVED_VEHICLES, slot, r, &vehicles_of(sim)->all[slot].generation);
        vehicle_restore(sim, slot, record_contents(r));
    }
    FOR_EACH_SLOT (slot, vehicles_of(sim)->present.count > 0 ? bodies : (slot_list){0})
        if (sim->rare_settings[slot].vehicle)
            vehicle_follow_body(sim, sim->rare_settings[slot].vehicle - 1);
}

// The world now equals `m`, so only the slots with spent generations and the shapes, which may have
// been built since, stay dirty.
static void adopt_records(world *w, const saved_world *m) {
    history *h = &w->history;
    world_digest_changes(w);
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++) {
        const record_tree old = h->saved[kind];
        h->saved[kind] = record_tree_copy(m->records[kind]);
        record_tree_release(old, &h->spares);
        FOR_EACH_SLOT (slot, slot_set_take(&h->dirty[kind]))
            if (h->ids.spent[kind][slot] || kind == SAVED_SHAPES)
                slot_set_add(&h->dirty[kind], slot);
    }
}

void world_begin_epoch(world *w, uint32_t epoch) {
    w->sim.epoch = epoch;
    simulation_raise(&w->sim, (physd_event){.kind = PHYSD_EVENT_TIME_JUMP});
}

void world_set_generation_floor(world *w, uint32_t generation) {
    w->history.ids.floor = generation;
}

void history_go_to(world *w, const saved_world *m) {
    simulation *sim = &w->sim;
    slot_list differing[SAVED_KINDS];
    find_differences(w, m, differing);

    sim->tick = m->info.tick;
    world_begin_epoch(w, sim->epoch + 1);
    simulation_adopt_environment(sim, m->environment);
    sim->drives.lasting_force_count = m->lasting_force_count;
    memcpy(sim->drives.lasting_forces, m->lasting_forces,
           m->lasting_force_count * sizeof(lasting_force));
    restore_materials(sim, m->records[SAVED_MATERIALS], differing[SAVED_MATERIALS]);
    FOR_EACH_SLOT (slot, differing[SAVED_SHAPES])
        restore_shape(w, m, slot);

    law_state_restore(&w->laws, &m->laws);

    restore_bodies(w, m->records[SAVED_BODIES], differing[SAVED_BODIES]);
    restore_joints(w, m->records[SAVED_JOINTS], differing[SAVED_JOINTS]);
    FOR_EACH_SLOT (index, differing[SAVED_IGNORED])
        ignored_pairs_put(&sim->ignored, index,
                          record_contents(record_tree_get(m->records[SAVED_IGNORED], index)));
    restore_vehicles(w, m->records[SAVED_VEHICLES], differing[SAVED_VEHICLES],
                     differing[SAVED_BODIES]);
    adopt_records(w, m);
    past_restore(w, &m->past);
    world_reshape(w, RESHAPE_SILENTLY); // last, when the bodies and the fields are both back
}

// ---- From another world -------------------------------------------------------------------------

static physd_status make_room(world *w, const saved_world *m, physd_error *error) {
    const world_config *theirs = &m->info.config;
    if (theirs->rate_hz != w->config.rate_hz || theirs->substeps != w->config.substeps)
        return error_set(error, PHYSD_INVALID,
                         "the snapshot needs --rate %u --substeps %u, and this world has %u and %u",
                         theirs->rate_hz, theirs->substeps, w->config.rate_hz, w->config.substeps);
    const world_needs *needs = &m->needs, *room = &w->history.room;
    const struct {
        uint32_t needed, there;
        const char *what, *flag;
        uint32_t enough;
    } capacities[] = {
        {needs->slots[SAVED_BODIES], room->slots[SAVED_BODIES], "body slots", "--max-bodies",
         theirs->max_bodies},
        {needs->slots[SAVED_JOINTS], room->slots[SAVED_JOINTS], "joint slots", "--max-joints",
         theirs->max_joints},
        {needs->slots[SAVED_IGNORED], room->slots[SAVED_IGNORED], "ignored pairs", "--max-joints",
         theirs->max_joints},
        {needs->slots[SAVED_VEHICLES], room->slots[SAVED_VEHICLES], "vehicle slots", "--max-bodies",
         theirs->max_bodies},
        {needs->slots[SAVED_SHAPES], room->slots[SAVED_SHAPES], "shape slots", "--max-shapes",
         theirs->max_shapes},
        {needs->pairs, room->pairs, "pairs of nearby bodies", "--max-contacts",
         theirs->max_contacts},
        {needs->extra_pairs, room->extra_pairs, "pairs with meshes or compounds", "--max-contacts",
         theirs->max_contacts},
        {needs->lasting_forces, room->lasting_forces, "lasting forces", "--max-bodies",
         theirs->max_bodies},
    };
    for (size_t i = 0; i < sizeof capacities / sizeof *capacities; i++)
        if (capacities[i].needed > capacities[i].there)
            return error_set(error, PHYSD_CAPACITY,
                             "the snapshot needs %u %s, and this world has room for %u; start it "
                             "with %s %u",
                             capacities[i].needed, capacities[i].what, capacities[i].there,
                             capacities[i].flag, capacities[i].enough);
    if (m->past.ticks > 0 && !past_reserve(w))
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for the snapshot's history");
    return PHYSD_OK;
}

static void adopt_checkpoints(history *h, const saved_world *m) {
    for (uint32_t i = 0; i < h->checkpoint_count; i++)
        saved_world_release(h->checkpoints[i].saved);
    h->checkpoint_count = m->checkpoint_count;
    for (uint32_t i = 0; i < m->checkpoint_count; i++)
        h->checkpoints[i] =
            (checkpoint){m->checkpoints[i].name, saved_world_retain(m->checkpoints[i].saved)};
}

physd_status world_start_from(world *w, const saved_world *m, physd_error *error) {
    TRY(make_room(w, m, error));
    for (uint32_t i = 0; i < m->checkpoint_count; i++)
        TRY(make_room(w, m->checkpoints[i].saved, error));
    FLOAT_MODE_SCOPE;
    TRY(law_state_prepare(&w->laws, &m->laws, error));
    history_go_to(w, m);
    if (m->checkpoints)
        adopt_checkpoints(&w->history, m);
    return PHYSD_OK;
}

physd_status world_restore(world *w, const saved_world *m, physd_error *error) {
    TRY(law_state_check_match(&w->laws, &m->laws, error));
    return world_start_from(w, m, error);
}

physd_status world_reenact(world *w, const saved_world *m, physd_error *error) {
    w->history.reenacting = true;
    const physd_status status = world_start_from(w, m, error);
    w->history.reenacting = false;
    return status;
}
