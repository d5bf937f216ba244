#include "server/dynamics/simulation.h"

#include "proto/capacity.h"
#include "server/dynamics/continuous.h"
#include "server/dynamics/tuning.h"

#include <string.h>

static index_pool index_pool_create(memory *m, uint32_t capacity) {
    return (index_pool){.returned = MEMORY_ARRAY(m, uint32_t, capacity), .capacity = capacity};
}

static void reserve_bodies(simulation *sim, memory *m, uint32_t count) {
    sim->bodies = MEMORY_HOT_ARRAY(m, body, count);
    sim->briefs = MEMORY_ARRAY(m, body_brief, count);
    sim->rare_settings = MEMORY_ARRAY(m, rare_settings, count);
    sim->labels = MEMORY_ARRAY(m, body_label, count);
    sim->calm_motions = MEMORY_ARRAY(m, calm_motion, count);
    sim->drives.loads = MEMORY_ARRAY(m, load, count);
    sim->drives.gravity_shifts = MEMORY_ARRAY(m, gravity_shift, count);
    sim->drives.lasting_forces = MEMORY_ARRAY(m, lasting_force, 2 * (size_t)count);
    sim->drives.dropped_forces.tallies = MEMORY_ARRAY(m, uint32_t, count);
    sim->drives.dropped_forces.below = MEMORY_ARRAY(m, uint32_t, count);
    sim->drives.targets = MEMORY_ARRAY(m, kinematic_target, count);
    sim->stops = MEMORY_WORK_ARRAY(m, sweep_stop, count);
    sim->islands.nodes = MEMORY_WORK_ARRAY(m, island_node, count);
    sim->yielding.all = MEMORY_ARRAY(m, struct yielding_body, count);
    sim->islands.resting_poses = MEMORY_WORK_ARRAY(m, resting_pose, count);
    sim->search.crowded = MEMORY_WORK_ARRAY(m, uint32_t, count);
    sim->search.degrees = MEMORY_WORK_ARRAY(m, pair_degree, count);
    slot_set *const sets[] = {
        &sim->present,
        &sim->awake,
        &sim->fast,
        &sim->media,
        &sim->stirred,
        &sim->nudged,
        &sim->boxed,
        &sim->reshapable,
        &sim->unsampled,
        &sim->drives.loaded,
        &sim->drives.gravity_shifted,
        &sim->drives.dropped_forces.slots,
        &sim->drives.kinematic,
        &sim->yielding.bodies,
        &sim->yielding.braced,
        &sim->lost_pair,
        &sim->islands.sleep_requests,
        &sim->search.crowd.members,
        &sim->search.crowd.heaped,
        &sim->search.bystanders,
        &sim->search.held,
        &sim->changed[TABLE_MOTION],
        &sim->changed[TABLE_BODY],
    };
    for (size_t i = 0; i < sizeof sets / sizeof(slot_set *); i++)
        *sets[i] = slot_set_create(m, count);
}

// A few bodies cannot fill the capacity, which is four times that for pairs with meshes.
static uint32_t most_pairs(const simulation_config *c) {
    return (uint32_t)min_u64(c->max_contacts, (uint64_t)c->max_bodies * c->max_bodies / 2 + 1);
}

static void reserve_pairs(simulation *sim, memory *m, uint32_t count) {
    const uint32_t extras = count / 4 + 1;
    sim->pairs = (pair_table){
        .all = MEMORY_HOT_ARRAY(m, pair, most_pairs(&sim->config)),
        .edges = MEMORY_ARRAY(m, edge, edges_for(most_pairs(&sim->config))),
        .extras = MEMORY_HOT_ARRAY(m, extra_contacts, extras),
        .pool = index_pool_create(m, count),
        .extra_pool = index_pool_create(m, extras),
    };
    sim->active = active_pairs_create(m, count);
    sim->changed[TABLE_TOUCH] = slot_set_create(m, count);
}

bool simulation_create(simulation *sim, const simulation_config *config) {
    *sim = (simulation){.config = *config, .dt = 1 / (float)config->rate_hz};
    memory *m = &sim->memory;
    const uint32_t edges = config->max_contacts + 2 * config->max_joints;
    const uint32_t vehicles = vehicle_capacity(config->max_bodies),
                   wheels = vehicles * PHYSD_MAX_WHEELS;
    reserve_bodies(sim, m, config->max_bodies);
    reserve_pairs(sim, m, config->max_contacts);
    sim->ignored = ignored_pairs_create(m, config->max_joints, config->max_bodies);
    sim->changed[TABLE_JOINT] = slot_set_create(m, config->max_joints);
    sim->changed[TABLE_LOAD] = slot_set_create(m, config->max_joints);
    sim->changed[TABLE_VEHICLE] = slot_set_create(m, vehicles);
    sim->changed[TABLE_WHEEL] = slot_set_create(m, wheels);
    for (uint32_t i = 0; i < FEATURES_MAX && config->features[i]; i++)
        if (config->features[i]->create)
            sim->feature_states[i] = config->features[i]->create(sim, m);
    sim->islands.edges = MEMORY_WORK_ARRAY(m, island_edge, edges + vehicles + wheels);
    partitions_create(sim, m,
                      edges + vehicles + wheels +
                          (size_t)(MANIFOLDS_PER_PAIR - 1) * sim->pairs.extra_pool.capacity);
    sim->materials = MEMORY_ARRAY(m, material, LIMIT_MATERIALS);
    sim->defined_materials = slot_set_create(m, LIMIT_MATERIALS);
    sim->changed[TABLE_MATERIAL] = slot_set_create(m, LIMIT_MATERIALS);
    // The most that one tick can raise, or else that a reader can be given.
    sim->events.capacity =
        min_u32(2 * most_pairs(config) + 4 * config->max_joints + config->max_bodies,
                event_capacity(config->max_bodies));
    sim->events.events = MEMORY_ARRAY(m, physd_event, sim->events.capacity);
    sim->workers = workers_create(config->threads);
    for (uint32_t i = 0; i < TREES; i++)
        m->failed |= !tree_create(&sim->trees[i], config->max_bodies);
    if (m->failed || !sim->workers)
        return false;

    simulation_set_environment(
        sim, (environment){
                 .bounds_min = {-LIMIT_POSITION, -LIMIT_POSITION, -LIMIT_POSITION},
                 .bounds_max = {LIMIT_POSITION, LIMIT_POSITION, LIMIT_POSITION},
                 .gravity = {0, -9.81f, 0},
                 .max_speed = DEFAULT_MAX_SPEED,
                 .max_angular_speed = DEFAULT_MAX_ANGULAR_SPEED,
             });
    return true;
}

void simulation_destroy(simulation *sim) {
    workers_destroy(sim->workers);
    FOR_EACH_SLOT (slot, slot_set_list(&sim->present))
        shape_release(&sim->bodies[slot].shape);
    for (uint32_t i = 0; i < TREES; i++)
        tree_destroy(&sim->trees[i]);
    partitions_destroy(&sim->partitions);
    memory_free(&sim->search.candidates.room.memory);
    memory_free(&sim->search.crowd.room.memory);
    memory_free(&sim->search.claims.memory);
    memory_free(&sim->memory);
}

void simulation_adopt_environment(simulation *sim, environment next) {
    sim->environment = next;
    // Half the margin must cover what gravity adds to a tick's motion, which no one predicts.
    sim->contact_margin = max_f(CONTACT_MARGIN, 2 * vec3_length(next.gravity) * sim->dt * sim->dt);
}

void simulation_set_environment(simulation *sim, environment next) {
    if (memcmp(&next, &sim->environment, sizeof next) == 0) // NOLINT: the bits are what is hashed
        return;
    // The part of the old gravity that is left, and so of the impulses that held against it.
    const vec3 old = sim->environment.gravity;
    const float left =
        vec3_dot(old, old) > 0 ? vec3_dot(next.gravity, old) / vec3_dot(old, old) : 1;
    simulation_adopt_environment(sim, next);
    FOR_EACH_SLOT (slot, slot_set_list(&sim->present)) {
        if (!body_responds(sim, slot))
            continue;
        island_wake(sim, slot);
        if (left < 1)
            pairs_scale_impulses(sim, slot, max_f(left, 0));
    }
}

void simulation_define_material(simulation *sim, uint32_t id, material m) {
    sim->materials[id] = m;
    slot_set_add(&sim->defined_materials, id);
    slot_set_add(&sim->changed[TABLE_MATERIAL], id);
}

void simulation_set_material(simulation *sim, uint32_t id, material m) {
    simulation_define_material(sim, id, m);
    FOR_EACH_SLOT (slot, slot_set_list(&sim->present))
        if (body_responds(sim, slot))
            pairs_disturb(sim, slot);
}

void simulation_raise(simulation *sim, physd_event event) {
    event_list *list = &sim->events;
    event.tick = sim->tick;
    event.epoch = sim->epoch;
    event.user_a = event.a.generation ? sim->bodies[event.a.slot].user : 0;
    event.user_b = event.b.generation ? sim->bodies[event.b.slot].user : 0;
    if (list->count < list->capacity)
        list->events[list->count++] = event;
    else
        list->lost++;
}

void features_on_tick(simulation *sim, tick_hook hook) {
    for (uint32_t i = 0; i < FEATURES_MAX && sim->config.features[i]; i++)
        if (sim->config.features[i]->on_tick[hook])
            sim->config.features[i]->on_tick[hook](sim);
}

void features_on_body(simulation *sim, body_hook hook, uint32_t slot) {
    for (uint32_t i = 0; i < FEATURES_MAX && sim->config.features[i]; i++)
        if (sim->config.features[i]->on_body[hook])
            sim->config.features[i]->on_body[hook](sim, slot);
}

bool features_keep_apart(const simulation *sim, uint32_t a, uint32_t b) {
    for (uint32_t i = 0; i < FEATURES_MAX && sim->config.features[i]; i++)
        if (sim->config.features[i]->keeps_apart && sim->config.features[i]->keeps_apart(sim, a, b))
            return true;
    return false;
}
