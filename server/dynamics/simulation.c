#include "server/dynamics/simulation.h"

#include "proto/capacity.h"
#include "server/dynamics/character_queries.h"
#include "server/dynamics/continuous.h"
#include "server/dynamics/tuning.h"

#include <string.h>

static index_pool index_pool_create(memory *m, uint32_t capacity) {
    return (index_pool){.returned = MEMORY_ARRAY(m, uint32_t, capacity), .capacity = capacity};
}

static void reserve_bodies(simulation *sim, memory *m, uint32_t count) {
    sim->bodies = MEMORY_HOT_ARRAY(m, body, count);
    sim->briefs = MEMORY_ARRAY(m, body_brief, count);
    sim->quirks = MEMORY_ARRAY(m, body_quirks, count);
    sim->labels = MEMORY_ARRAY(m, body_label, count);
    sim->calm_motions = MEMORY_ARRAY(m, calm_motion, count);
    sim->loads = MEMORY_ARRAY(m, load, count);
    sim->lasting_forces = MEMORY_ARRAY(m, lasting_force, 2 * (size_t)count);
    sim->dropped_forces.tallies = MEMORY_ARRAY(m, uint32_t, count);
    sim->dropped_forces.below = MEMORY_ARRAY(m, uint32_t, count);
    sim->targets = MEMORY_ARRAY(m, kinematic_target, count);
    sim->characters = MEMORY_ARRAY(m, character, count);
    sim->impressions = MEMORY_ARRAY(m, impression, count);
    sim->stops = MEMORY_WORK_ARRAY(m, sweep_stop, count);
    sim->islands.nodes = MEMORY_WORK_ARRAY(m, island_node, count);
    sim->crowded = MEMORY_WORK_ARRAY(m, uint32_t, count);
    sim->degrees = MEMORY_WORK_ARRAY(m, pair_degree, count);
    slot_set *const sets[] = {
        &sim->present,
        &sim->awake,
        &sim->fast,
        &sim->stirred,
        &sim->nudged,
        &sim->boxed,
        &sim->reshapable,
        &sim->unsampled,
        &sim->loaded,
        &sim->dropped_forces.slots,
        &sim->kinematic,
        &sim->present_characters,
        &sim->lost_pair,
        &sim->crowd.members,
        &sim->crowd.heaped,
        &sim->bystanders,
        &sim->held,
        &sim->changed[TABLE_MOTION],
        &sim->changed[TABLE_BODY],
    };
    for (size_t i = 0; i < sizeof sets / sizeof(slot_set *); i++)
        *sets[i] = slot_set_create(m, count);
}

static void reserve_pairs(simulation *sim, memory *m, uint32_t count) {
    const uint32_t extras = count / 4 + 1;
    sim->pairs = (pair_table){
        .all = MEMORY_HOT_ARRAY(m, pair, count),
        .edges = MEMORY_ARRAY(m, edge, edges_for(count)),
        .extras = MEMORY_HOT_ARRAY(m, extra_contacts, extras),
        .pool = index_pool_create(m, count),
        .extra_pool = index_pool_create(m, extras),
    };
    sim->roster = roster_create(m, count);
    sim->changed[TABLE_TOUCH] = slot_set_create(m, count);
}

static void reserve_joints(simulation *sim, memory *m, uint32_t count) {
    sim->joints = MEMORY_HOT_ARRAY(m, joint, count);
    sim->joint_controls = MEMORY_ARRAY(m, joint_controls, count);
    sim->joint_edges = MEMORY_ARRAY(m, edge, edges_for(count));
    sim->present_joints = slot_set_create(m, count);

    sim->awake_joints = slot_set_create(m, count);
    sim->changed[TABLE_JOINT] = slot_set_create(m, count);
    sim->changed[TABLE_LOAD] = slot_set_create(m, count);
}

bool simulation_create(simulation *sim, const simulation_config *config) {
    *sim = (simulation){.config = *config, .dt = 1 / (float)config->rate_hz};
    memory *m = &sim->memory;
    const uint32_t ties = config->max_contacts + config->max_joints;
    reserve_bodies(sim, m, config->max_bodies);
    reserve_pairs(sim, m, config->max_contacts);
    reserve_joints(sim, m, config->max_joints);
    sim->islands.ties = MEMORY_WORK_ARRAY(m, tie, ties);
    const size_t weight = config->max_contacts +
                          (size_t)(MANIFOLDS_PER_PAIR - 1) * sim->pairs.extra_pool.capacity +
                          (size_t)JOINT_WEIGHT * config->max_joints;
    sim->groups = groups_create(m, config->max_bodies, weight, config->threads);
    sim->lockstep =
        lockstep_create(m, config->max_bodies, config->max_contacts, config->max_joints);
    sim->materials = MEMORY_ARRAY(m, material, LIMIT_MATERIALS);
    sim->defined_materials = slot_set_create(m, LIMIT_MATERIALS);
    // The most that one tick can raise, or else that a reader can be given.
    sim->events.capacity =
        min_u32(2 * ties + config->max_bodies, event_capacity(config->max_bodies));
    sim->events.events = MEMORY_ARRAY(m, physd_event, sim->events.capacity);
    sim->workers = workers_create(config->threads);
    if (m->failed || !sim->workers || !tree_create(&sim->trees[TREE_STATIC], config->max_bodies) ||
        !tree_create(&sim->trees[TREE_MOVING], config->max_bodies))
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
    groups_destroy(&sim->groups);
    lockstep_destroy(&sim->lockstep);
    memory_free(&sim->candidates.room.memory);
    memory_free(&sim->crowd.room.memory);
    memory_free(&sim->claims.memory);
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
    simulation_adopt_environment(sim, next);
    FOR_EACH_SLOT (slot, slot_set_list(&sim->present))
        if (body_responds(sim, slot))
            island_wake(sim, slot);
}

void simulation_set_material(simulation *sim, uint32_t id, material m) {
    sim->materials[id] = m;
    slot_set_add(&sim->defined_materials, id);
    FOR_EACH_SLOT (slot, slot_set_list(&sim->present))
        if (body_responds(sim, slot))
            pairs_disturb(sim, slot);
}

void simulation_raise(simulation *sim, physd_event event) {
    event_list *list = &sim->events;
    event.tick = sim->tick;
    event.epoch = sim->epoch;
    if (list->count < list->capacity)
        list->events[list->count++] = event;
    else
        list->lost++;
}
