// The rigid bodies of one world, and all that stepping them needs.
#pragma once

#include "proto/frame.h"
#include "server/base/stopwatch.h"
#include "server/base/workers.h"
#include "server/collide/tree/tree.h"
#include "server/dynamics/body.h"
#include "server/dynamics/candidates.h"
#include "server/dynamics/character.h"
#include "server/dynamics/crowd.h"
#include "server/dynamics/drive.h"
#include "server/dynamics/group.h"
#include "server/dynamics/island.h"
#include "server/dynamics/joint.h"
#include "server/dynamics/lockstep.h"
#include "server/dynamics/pair.h"
#include "server/dynamics/pair_budget.h"
#include "server/dynamics/roster.h"

typedef struct simulation_config {
    uint32_t rate_hz, substeps, threads;
    uint32_t max_bodies, max_contacts, max_joints;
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

enum { SUBSTEPS_MAX = 64 };

enum { TREE_STATIC, TREE_MOVING, TREES };

struct simulation {
    simulation_config config;
    environment environment;
    uint64_t tick;
    uint32_t epoch;       // how often the tick has jumped
    float dt;             // of a tick
    float contact_margin; // for this gravity and rate

    body *bodies;
    body_brief *briefs;
    body_quirks *quirks;
    body_label *labels;
    calm_motion *calm_motions;
    slot_set present, awake, fast;
    slot_set stirred;    // woken or disturbed: their pairs must join the roster
    slot_set nudged;     // their velocities changed, so their boxes may have to
    slot_set boxed;      // their boxes changed, so they must look for pairs
    slot_set reshapable; // their shapes name fields
    slot_set unsampled;  // those of them that are new or have moved
    tree trees[TREES];

    load *loads; // by slot, for the bodies in `loaded`
    slot_set loaded;
    lasting_force *lasting_forces; // max_bodies may act, and as many again be dropped
    uint32_t lasting_force_count;
    dropped_forces dropped_forces;
    kinematic_target *targets; // by slot, for BODY_STEERED
    slot_set kinematic;        // the awake ones

    pair_table pairs;
    roster roster;

    // For a tick's search for pairs.
    candidates candidates;
    crowd crowd;
    uint32_t *crowded;    // slots, as the threads come upon them
    slot_set bystanders;  // they overlap the crowd
    scratch claims;       // on the room for pairs, when that runs out
    pair_degree *degrees; // by slot
    slot_set held;        // they lack a pair with the level, so they stand still

    joint *joints;
    joint_controls *joint_controls;
    edge *joint_edges;
    slot_set present_joints, awake_joints;

    character *characters; // by body slot
    impression *impressions;
    slot_set present_characters;

    material *materials;
    slot_set defined_materials;

    islands islands;
    groups groups;
    lockstep lockstep;
    struct sweep_stop *stops; // for each fast body
    workers *workers;
    stopwatch stopwatch;

    slot_set changed[TABLE_COUNT]; // rows, for whoever hashes and publishes
    slot_set lost_pair;            // the b of each pair that has left the roster, or is gone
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

// This one wakes none.
void simulation_adopt_environment(simulation *sim, environment next);

// Stamps the event with the tick and the epoch.
void simulation_raise(simulation *sim, physd_event event);

static inline physd_body_id body_id(const simulation *sim, uint32_t slot) {
    return (physd_body_id){slot, sim->bodies[slot].generation};
}

// Whether contacts and joints move it.
static inline bool body_responds(const simulation *sim, uint32_t slot) {
    return sim->briefs[slot].mass > 0;
}
static inline bool body_is_awake(const simulation *sim, uint32_t slot) {
    return slot_set_has(&sim->awake, slot);
}

// Whether its pairs belong in the roster.
static inline bool body_is_active(const simulation *sim, uint32_t slot) {
    return body_is_awake(sim, slot) || slot_set_has(&sim->stirred, slot);
}
