// Taking a world to a moment.
#include "proto/float_mode.h"
#include "server/world/state.h"

#include <string.h>

// ---- What differs -------------------------------------------------------------------------------

typedef struct differences {
    slot_set *slots;
    uint32_t capacity; // beyond it, a moment that fits has only empty slots
} differences;

static void note_difference(void *context, uint32_t slot, const record *r) {
    (void)r;
    const differences *d = context;
    if (slot < d->capacity)
        slot_set_add(d->slots, slot);
}

static void find_differences(world *w, const moment *m, slot_list out[SHELVES]) {
    history *h = &w->history;
    world_digest_changes(w);
    history_list_unkept(w);
    for (uint32_t kind = 0; kind < SHELVES; kind++) {
        shelf_compare(m->shelves[kind], h->kept[kind], note_difference,
                      &(differences){&h->unkept[kind], h->room.slots[kind]});
        out[kind] = slot_set_list(&h->unkept[kind]);
    }
}

// ---- Slots --------------------------------------------------------------------------------------

// Gives a slot the record's generation, and sees that no later one is ever used again.
static void turn_generation(world *w, shelf_kind kind, uint32_t slot, const record *r,
                            uint32_t *generation) {
    uint32_t *spent = &w->history.spent[kind][slot];
    const uint32_t kept = r ? r->generation : 0;
    const uint32_t newest =
        generation_latest(generation_latest(*generation, *spent), r ? r->spent : 0);
    if (w->history.reenacting)
        *spent = r ? r->spent : 0;
    else if (generation_latest(kept, newest) != kept)
        *spent = newest;
    w->history.latest_spent = generation_latest(w->history.latest_spent, *spent);
    *generation = kept;
}

static void restore_materials(simulation *sim, shelf from, slot_list slots) {
    FOR_EACH_SLOT (slot, slots) {
        const material *kept = record_contents(shelf_get(from, slot));
        slot_set_put(&sim->defined_materials, slot, kept);
        if (kept)
            sim->materials[slot] = *kept;
    }
}

// A shape that a snapshot has as being built stays as far as it has got. But a journal's snapshot,
// which comes with its checkpoints, is followed by the record of how the building ended.
shared_shape history_shape_at(const world *w, const moment *m, uint32_t slot) {
    const record *r = shelf_get(m->shelves[SHELF_SHAPES], slot);
    const uint32_t *state = record_contents(r);
    const shared_shape *now = &w->shapes[slot];
    if (!state)
        return (shared_shape){.row.generation = r ? r->generation : 0};
    if (*state == SHAPE_BUILDING && !m->checkpoints && now->row.state == SHAPE_READY &&
        now->row.generation == r->generation)
        return *now;
    return (shared_shape){r->shape, {r->generation, *state}};
}

static void restore_shape(world *w, const moment *m, uint32_t slot) {
    const record *r = shelf_get(m->shelves[SHELF_SHAPES], slot);
    const shared_shape next = history_shape_at(w, m, slot);
    shared_shape *shared = &w->shapes[slot];
    turn_generation(w, SHELF_SHAPES, slot, r, &shared->row.generation);
    shape_retain(&next.shape);
    shape_release(&shared->shape);
    *shared = next;
    slot_set_put(&w->present_shapes, slot, next.row.state != SHAPE_ABSENT);
    slot_set_add(&w->sim.changed[TABLE_SHAPE], slot);
    if (next.row.state == SHAPE_READY &&
        (r->finished_later || *(const uint32_t *)r->contents == SHAPE_BUILDING))
        world_announce_shape(w, slot);
}

static void restore_bodies(world *w, shelf from, slot_list slots) {
    simulation *sim = &w->sim;
    const record **wanted = w->history.wanted;
    for (uint32_t i = 0; i < slots.count; i++)
        wanted[i] = shelf_get(from, slots.slots[i]);
    keeper k = {.sim = sim};
    for (uint32_t i = 0; i < slots.count; i++) {
        const record *far = wanted[min_u32(i + 4, slots.count - 1)];
        const kept_body *near = record_contents(wanted[min_u32(i + 2, slots.count - 1)]);
        if (far)
            prefetch(far, sizeof *far + offsetof(kept_body, calm));
        if (near)
            prefetch(kept_pairs(near), near->pair_count * sizeof(kept_pair));
        prefetch(&sim->bodies[slot_ahead(slots, i + 2)], sizeof(body));
        const uint32_t slot = slots.slots[i];
        put_back_sift_pairs(&k, slot, record_contents(wanted[i]));
        turn_generation(w, SHELF_BODIES, slot, wanted[i], &sim->bodies[slot].generation);
        put_back_body(sim, slot, record_contents(wanted[i]));
    }
    for (uint32_t i = 0; i < slots.count; i++)
        if (slot_set_has(&sim->present, slots.slots[i]))
            put_back_pairs(&k, slots.slots[i], record_contents(wanted[i]));
    put_back_end(&k);
}

static void restore_joints(world *w, shelf from, slot_list slots) {
    FOR_EACH_SLOT (slot, slots) {
        const record *r = shelf_get(from, slot);
        turn_generation(w, SHELF_JOINTS, slot, r, &joints_of(&w->sim)->all[slot].generation);
        put_back_joint(&w->sim, slot, record_contents(r));
    }
}

// The world now is the moment, but for the generations that it has spent and the shapes that have
// been built.
static void adopt_shelves(world *w, const moment *m) {
    history *h = &w->history;
    world_digest_changes(w);
    for (uint32_t kind = 0; kind < SHELVES; kind++) {
        const shelf old = h->kept[kind];
        h->kept[kind] = shelf_copy(m->shelves[kind]);
        shelf_release(old, &h->spares);
        FOR_EACH_SLOT (slot, slot_set_take(&h->unkept[kind]))
            if (h->spent[kind][slot] || kind == SHELF_SHAPES)
                slot_set_add(&h->unkept[kind], slot);
    }
}

void world_begin_epoch(world *w, uint32_t epoch) {
    w->sim.epoch = epoch;
    simulation_raise(&w->sim, (physd_event){.kind = PHYSD_EVENT_TIME_JUMP});
}

void world_set_generation_floor(world *w, uint32_t generation) {
    w->history.generation_floor = generation;
}

void history_go_to(world *w, const moment *m) {
    simulation *sim = &w->sim;
    slot_list differing[SHELVES];
    find_differences(w, m, differing);

    sim->tick = m->info.tick;
    world_begin_epoch(w, sim->epoch + 1);
    simulation_adopt_environment(sim, m->environment);
    sim->drives.lasting_force_count = m->lasting_force_count;
    memcpy(sim->drives.lasting_forces, m->lasting_forces,
           m->lasting_force_count * sizeof(lasting_force));
    restore_materials(sim, m->shelves[SHELF_MATERIALS], differing[SHELF_MATERIALS]);
    FOR_EACH_SLOT (slot, differing[SHELF_SHAPES])
        restore_shape(w, m, slot);

    law_state_put_back(&w->laws, &m->laws);

    restore_bodies(w, m->shelves[SHELF_BODIES], differing[SHELF_BODIES]);
    restore_joints(w, m->shelves[SHELF_JOINTS], differing[SHELF_JOINTS]);
    adopt_shelves(w, m);
    world_reshape(w, RESHAPE_SILENTLY); // last, when the bodies and the fields are both back
}

// ---- A moment of another world ------------------------------------------------------------------

static physd_status check_fit(const world *w, const moment *m, physd_error *error) {
    const world_config *theirs = &m->info.config;
    if (theirs->rate_hz != w->config.rate_hz || theirs->substeps != w->config.substeps)
        return error_set(error, PHYSD_INVALID,
                         "the snapshot needs --rate %u --substeps %u, and this world has %u and %u",
                         theirs->rate_hz, theirs->substeps, w->config.rate_hz, w->config.substeps);
    const moment_needs *needs = &m->needs, *room = &w->history.room;
    const struct {
        uint32_t needed, there;
        const char *what, *flag;
        uint32_t enough;
    } capacities[] = {
        {needs->slots[SHELF_BODIES], room->slots[SHELF_BODIES], "body slots", "--max-bodies",
         theirs->max_bodies},
        {needs->slots[SHELF_JOINTS], room->slots[SHELF_JOINTS], "joint slots", "--max-joints",
         theirs->max_joints},
        {needs->slots[SHELF_SHAPES], room->slots[SHELF_SHAPES], "shape slots", "--max-shapes",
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
    return PHYSD_OK;
}

static void adopt_checkpoints(history *h, const moment *m) {
    for (uint32_t i = 0; i < h->checkpoint_count; i++)
        moment_release(h->checkpoints[i].moment);
    h->checkpoint_count = m->checkpoint_count;
    for (uint32_t i = 0; i < m->checkpoint_count; i++)
        h->checkpoints[i] =
            (checkpoint){m->checkpoints[i].name, moment_retain(m->checkpoints[i].moment)};
}

physd_status world_start_from(world *w, const moment *m, physd_error *error) {
    TRY(check_fit(w, m, error));
    for (uint32_t i = 0; i < m->checkpoint_count; i++)
        TRY(check_fit(w, m->checkpoints[i].moment, error));
    const float_mode callers = float_mode_enter();
    const physd_status status = law_state_prepare(&w->laws, &m->laws, error);
    if (status == PHYSD_OK)
        history_go_to(w, m);
    float_mode_leave(callers);
    if (status == PHYSD_OK && m->checkpoints)
        adopt_checkpoints(&w->history, m);
    return status;
}

physd_status world_restore(world *w, const moment *m, physd_error *error) {
    TRY(law_state_check_match(&w->laws, &m->laws, error));
    return world_start_from(w, m, error);
}

physd_status world_reenact(world *w, const moment *m, physd_error *error) {
    w->history.reenacting = true;
    const physd_status status = world_start_from(w, m, error);
    w->history.reenacting = false;
    return status;
}
