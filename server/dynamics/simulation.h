// The rigid bodies of one world, and all that stepping them needs.
#pragma once

#include "proto/frame.h"
#include "server/base/stopwatch.h"
#include "server/base/workers.h"
#include "server/collide/tree/tree.h"
#include "server/dynamics/body.h"
#include "server/dynamics/drive.h"
#include "server/dynamics/feature.h"
#include "server/dynamics/island.h"
#include "server/dynamics/pairs/active_pairs.h"
#include "server/dynamics/pairs/ignored_pairs.h"
#include "server/dynamics/pairs/pair.h"
#include "server/dynamics/pairs/pair_search.h"
#include "server/dynamics/solver/partition.h"

typedef struct simulation_config {
    uint32_t rate_hz, substeps, threads;
    uint32_t max_bodies, max_contacts, max_joints;
    const feature *features[FEATURES_MAX]; // NULL after the last
} simulation_config;

// What orders can set of the world as a whole. It is hashed as it is, so it has no padding.
typedef struct environment {
    point bounds_min, bounds_max;
    vec3 gravity;
    float max_speed, max_angular_speed;
    uint32_t reserved;
} environment;

typedef struct event_list {
    physd_event *events;
    uint32_t count, capacity, lost;
} event_list;

typedef enum shortage {
    SHORT_OF_CONTACTS = 1 << 0,
    SHORT_OF_MEMORY = 1 << 1,
} shortage;

// Characters are kinematic to joints, forces and laws, but yield to contacts as masses that do not
// turn. Their feature says which do, and takes what the solver did to them as a proposal.
typedef struct yielding {
    slot_set bodies; // from TICK_COLLIDE to TICK_END
    slot_set braced; // those that have pairs with static bodies too
    struct yielding_body {
        float mass;
        vec3 gravity;
        vec3 stride; // of its own moves before the tick
    } * all;         // by slot, for the characters that have pairs
} yielding;

enum { SUBSTEPS_MAX = 64 };

// Only questions have use for the last. A disabled body is in none.
enum { TREE_STATIC, TREE_MOVING, TREE_QUERY_ONLY, TREES };

struct simulation {
    simulation_config config;
    environment environment;
    uint64_t tick;
    uint32_t epoch;       // how often the tick has jumped
    float dt;             // of a tick
    float contact_margin; // for this gravity and rate

    body *bodies;
    body_brief *briefs;
    rare_settings *rare_settings;
    body_label *labels;
    calm_motion *calm_motions;
    slot_set present, awake, fast;
    slot_set media;      // the sensors that are filled with one
    slot_set stirred;    // woken or disturbed: their pairs must join the active list
    slot_set nudged;     // their velocities changed, so their boxes may have to
    slot_set boxed;      // their boxes changed, so they must look for pairs
    slot_set reshapable; // their shapes name fields
    slot_set unsampled;  // those of them that are new or have moved
    tree trees[TREES];

    drives drives;
    yielding yielding;
    pair_table pairs;
    active_pairs active;
    pair_search search;
    ignored_pairs ignored;
    void *feature_states[FEATURES_MAX];

    material *materials;
    slot_set defined_materials;

    islands islands;
    partitions partitions;
    struct sweep_stop *stops; // for each fast body
    workers *workers;
    stopwatch stopwatch;

    slot_set changed[TABLE_COUNT]; // rows, for whoever hashes and publishes
    slot_set lost_pair; // the b of each pair that changed between ticks, or left the list
    event_list events;
    uint32_t shortages; // shortage bits, in this tick
    bool diverged;      // in this tick, a number that is not finite got past the solver's guards
    memory memory;
};

// False if the system refuses memory or threads. Either way it must be destroyed.
bool simulation_create(simulation *sim, const simulation_config *config);
void simulation_destroy(simulation *sim);

void simulation_step(simulation *sim);

// These wake every body, since any may be affected.
void simulation_set_environment(simulation *sim, environment next);
void simulation_set_material(simulation *sim, uint32_t id, material m);
void simulation_define_material(simulation *sim, uint32_t id, material m); // and disturb no contact

// This one wakes none.
void simulation_adopt_environment(simulation *sim, environment next);

// Stamps the event with the tick, the epoch and its bodies' user bits.
void simulation_raise(simulation *sim, physd_event event);

static inline physd_body_id body_id(const simulation *sim, uint32_t slot) {
    return (physd_body_id){slot, sim->bodies[slot].generation};
}

// Whether contacts and joints move it.
static inline bool body_responds(const simulation *sim, uint32_t slot) {
    return sim->briefs[slot].mass > 0;
}

// Whether contacts alone do.
static inline bool body_yields(const simulation *sim, uint32_t slot) {
    return slot_set_has(&sim->yielding.bodies, slot);
}

// Whether the solver moves it, while it is awake.
static inline bool body_is_solved(const simulation *sim, uint32_t slot) {
    return body_responds(sim, slot) || body_yields(sim, slot);
}

static inline bool body_is_awake(const simulation *sim, uint32_t slot) {
    return slot_set_has(&sim->awake, slot);
}

// As a client sees it.
static inline bool body_is_asleep(const simulation *sim, uint32_t slot) {
    return sim->bodies[slot].type != PHYSD_BODY_STATIC &&
           (!body_is_awake(sim, slot) || sim->bodies[slot].calm_ticks == SLEEP_REQUESTED);
}

// The gravity where it is, before its gravity scale. Between ticks that is the world's.
static inline vec3 body_gravity(const simulation *sim, uint32_t slot) {
    return sim->drives.gravity_shifted.count > 0
               ? vec3_add(sim->environment.gravity, sim->drives.gravity_shifts[slot].by)
               : sim->environment.gravity;
}

// Whether its pairs belong in the active list.
static inline bool body_is_active(const simulation *sim, uint32_t slot) {
    return body_is_awake(sim, slot) || slot_set_has(&sim->stirred, slot);
}
