// The tick of a world that has laws: all groups take each substep together, so that a hook can see
// and push every body between two of them. A body that nothing pushes ends up just where
// groups_solve would have put it.
#pragma once

#include "server/base/math/vec.h"
#include "server/base/slot_set.h"

typedef struct simulation simulation;
typedef struct solver solver;

typedef struct substep_hook {
    void (*run)(void *context, uint32_t substep); // NULL for none
    void *context;
} substep_hook;

// Where a body is being solved.
typedef struct berth {
    uint32_t cohort, row;
} berth;

typedef struct lockstep {
    substep_hook hook;
    uint32_t substep;
    struct cohort *cohorts; // each keeps its memory from tick to tick
    uint32_t count, most;
    uint32_t awake_count; // when islands were last found
    slot_set aboard;      // the bodies that are in a cohort
    berth *berths;        // by slot
} lockstep;

lockstep lockstep_create(memory *m, uint32_t max_bodies, uint32_t max_contacts,
                         uint32_t max_joints);
void lockstep_destroy(lockstep *l);

// In place of groups_solve. An island that the hook wakes joins at that substep.
void lockstep_solve(simulation *sim);

// ---- For the hook: any body, as it is at the head of the substep --------------------------------

typedef struct placement {
    point center;
    quat rotation;
} placement;

placement lockstep_placement(const simulation *sim, uint32_t slot);
vec3 lockstep_velocity(const simulation *sim, uint32_t slot);
vec3 lockstep_angular_velocity(const simulation *sim, uint32_t slot);

// Brings the `impulses` and `slide_impulse` of a body's contacts up to the last substep.
void lockstep_show_impulses(simulation *sim, uint32_t slot);

// Of a body that responds and has been woken. The angular velocity may come out a few bits off.
void lockstep_set_velocity(simulation *sim, uint32_t slot, vec3 linear);
void lockstep_set_angular_velocity(simulation *sim, uint32_t slot, vec3 angular);
