// A joint as it is saved, hashed, exported and published.
#pragma once

#include "server/features/joint/joint.h"
#include "server/state/table.h"

typedef struct saved_joint {
    joint joint;
    joint_controls controls;
} saved_joint;

extern const state_record joint_state[], joint_caches[];

// The bytes of a saved_joint that this one uses.
static inline size_t saved_joint_size(const joint *j) {
    return j->type == PHYSD_JOINT_GENERIC || j->type == PHYSD_JOINT_GEAR
               ? offsetof(saved_joint, controls) + sizeof(joint_controls)
               : offsetof(saved_joint, controls.generic);
}

void joint_save(const simulation *sim, uint32_t slot, saved_joint *k);

// NULL empties the slot. It wakes nothing.
void joint_restore(simulation *sim, uint32_t slot, const saved_joint *k);

// For a body that was restored awake.
static inline void joints_mark_awake(simulation *sim, uint32_t slot) {
    FOR_EACH_EDGE (e, joints_of(sim)->edges, sim->bodies[slot].joints)
        slot_set_add(&joints_of(sim)->awake, edge_item(e));
}

uint64_t joint_hash(const simulation *sim, uint32_t slot, uint64_t seed);

// What would add it as it is. Its axes are put in `room`.
physd_joint_def joint_definition(const saved_joint *k, physd_axis_def room[GENERIC_AXES]);

// Whether its fields fit together.
bool saved_joint_is_sound(const saved_joint *k);

// Whether they are of one type, and tie the same bodies or joints.
bool saved_joints_tie_alike(const saved_joint *one, const saved_joint *other);

// Whether `on`, which may be NULL, can be that one of the gear's two joints.
bool saved_gear_fits(const saved_joint *gear, uint32_t side, const saved_joint *on);

// What is published. An empty slot shows its last generation, or `spent` if that is later.
joint_row joint_row_of(const simulation *sim, uint32_t slot, uint32_t spent);
void joint_read_loads(const simulation *sim, slot_list slots, load_row *rows);
