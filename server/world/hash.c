// The hash of the simulated state, kept up at the cost of what changes.
//
// It covers what a snapshot holds: bodies, joints, vehicles, ignored pairs, shapes, materials,
// forces, laws, fields and the environment. It leaves out generations, and the solver's caches,
// which show in the bodies a tick later.
#include "server/state/hash.h"
#include "proto/base/float_mode.h"
#include "server/world/state.h"

static uint64_t seed_for(frame_table table, uint32_t slot) {
    return (uint64_t)table << 32 | slot;
}

static uint64_t hash_body(const simulation *sim, uint32_t slot, uint64_t settings) {
    const body *b = &sim->bodies[slot];
    const uint64_t sets =
        (uint64_t)b->calm_ticks << 16 | (uint64_t)b->flags << 1 | body_is_awake(sim, slot);
    uint64_t hash = MIX_MEMBERS(settings + sets, b, center, angular_velocity);
    if (b->flags & BODY_STEERED)
        hash = MIX(hash, sim->drives.targets[slot]);
    if (b->flags & BODY_CHARACTER)
        hash = character_hash(&characters_of(sim)->all[slot], hash);
    if (slot_set_has(&sim->drives.loaded, slot))
        hash = MIX(MIX(hash, sim->drives.loads[slot].force), sim->drives.loads[slot].torque);
    return hash;
}

static void replace_term(uint64_t *sum, uint64_t *term, uint64_t value) {
    *sum += value - *term;
    *term = value;
}

typedef struct digest {
    world *world;
    slot_list moved;
    _Atomic uint64_t sum;
} digest;

static void digest_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    digest *d = context;
    const simulation *sim = &d->world->sim;
    uint64_t sum = 0;
    for (uint32_t i = begin; i < end; i++) {
        prefetch(&sim->bodies[slot_ahead(d->moved, i + 8)], offsetof(body, box));
        const uint32_t slot = d->moved.slots[i];
        struct body_hash *terms = &d->world->hash.bodies[slot];
        replace_term(&sum, &terms->whole,
                     slot_set_has(&sim->present, slot) ? hash_body(sim, slot, terms->settings) : 0);
    }
    atomic_fetch_add_explicit(&d->sum, sum, memory_order_relaxed);
}

void world_digest_changes(world *w) {
    simulation *sim = &w->sim;
    state_hash *hash = &w->hash;
    drive_forget_dropped(sim);
    history_note_changes(w);
    for (uint32_t table = 0; table < TABLE_COUNT; table++)
        slot_set_add_all(&w->unpublished[table], &sim->changed[table]);
    slot_set_clear(&sim->changed[TABLE_TOUCH]);
    slot_set_clear(&sim->changed[TABLE_LOAD]);
    slot_set_clear(&sim->changed[TABLE_WHEEL]);
    slot_set_clear(&sim->changed[TABLE_MATERIAL]);

    FOR_EACH_SLOT (slot, slot_set_take(&sim->changed[TABLE_BODY])) {
        hash->bodies[slot].settings = body_hash_settings(sim, slot, seed_for(TABLE_BODY, slot));
        if (sim->bodies[slot].flags & BODY_LABELLED)
            slot_set_add(&w->unpublished[TABLE_LABEL], slot);
    }
    digest bodies = {w, slot_set_take(&sim->changed[TABLE_MOTION]), hash->sum};
    workers_run(sim->workers, digest_bodies, &bodies, 0, bodies.moved.count, 512);
    hash->sum = bodies.sum;
    FOR_EACH_SLOT (slot, slot_set_take(&sim->changed[TABLE_JOINT]))
        replace_term(&hash->sum, &hash->joints[slot],
                     slot_set_has(&joints_of(sim)->present, slot)
                         ? joint_hash(sim, slot, seed_for(TABLE_JOINT, slot))
                         : 0);
    FOR_EACH_SLOT (slot, slot_set_take(&sim->changed[TABLE_VEHICLE]))
        replace_term(&hash->sum, &hash->vehicles[slot],
                     slot_set_has(&vehicles_of(sim)->present, slot)
                         ? vehicle_hash(&vehicles_of(sim)->all[slot], seed_for(TABLE_VEHICLE, slot))
                         : 0);
    FOR_EACH_SLOT (slot, slot_set_take(&sim->changed[TABLE_SHAPE])) {
        const uint64_t of_shape = shape_hash(&w->shapes[slot].shape);
        replace_term(&hash->sum, &hash->shapes[slot],
                     w->shapes[slot].row.state == SHAPE_READY
                         ? MIX(seed_for(TABLE_SHAPE, slot), of_shape)
                         : 0);
    }
}

uint64_t world_hash(world *w) {
    simulation *sim = &w->sim;
    world_digest_changes(w);
    FLOAT_MODE_SCOPE;
    uint64_t sum = w->hash.sum + sim->ignored.hash + participants_hash(&w->laws) +
                   motion_history_hash(&w->past.kept);
    for (uint32_t i = 0; i < sim->drives.lasting_force_count; i++)
        sum += MIX(0, sim->drives.lasting_forces[i]);
    FOR_EACH_SLOT (id, slot_set_list(&sim->defined_materials))
        sum += MIX(id, sim->materials[id]);
    return MIX(sum, sim->environment);
}
