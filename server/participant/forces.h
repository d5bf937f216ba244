// How laws see bodies and push them: Fix128 on their side, floats on the solver's, and a carry for
// each body that keeps what lies between.
#pragma once

#include "proto/physd_law.h"
#include "server/dynamics/simulation.h"

// The rounding error of a velocity, as in Kahan summation: v (Fix128) = v (float) + carry.
typedef struct carry {
    physd_fix3 linear, angular;
} carry;

typedef struct staged_push {
    physd_fix3 force, torque;
    uint32_t slot;
    bool turns, overflow;
} staged_push;

typedef struct push_list {
    staged_push *all;
    uint32_t *places; // by slot: its index in `all`, if it is there
    uint32_t count;
} push_list;

typedef struct forces {
    simulation *sim;
    push_list staged, sum; // of the law that is running, and of those that have succeeded
    carry *carries;        // by slot, for the bodies in `carrying`
    slot_set carrying;
    struct cached_mass { // by slot, since dividing is slow
        physd_fix inverse;
        float mass;
    } * masses;
} forces;

forces forces_create(memory *m, simulation *sim);

static inline bool has_body(const simulation *sim, uint32_t slot) {
    return slot < sim->config.max_bodies && slot_set_has(&sim->present, slot);
}

static inline physd_fix3 fix3_from_vec3(vec3 v) {
    return physd_fix3_of(physd_fix_from_double((double)v.x), physd_fix_from_double((double)v.y),
                         physd_fix_from_double((double)v.z));
}

static inline physd_fix3 fix3_from_point(point p) {
    return physd_fix3_of(physd_fix_from_double(p.x), physd_fix_from_double(p.y),
                         physd_fix_from_double(p.z));
}

static inline point point_from_fix3(physd_fix3 p) {
    return (point){physd_fix_to_double(p.x), physd_fix_to_double(p.y), physd_fix_to_double(p.z)};
}

// Of a body that is there. `parts` are physd_body_part bits.
void forces_read_body(forces *f, uint32_t slot, uint32_t parts, physd_law_body *out);

// Around the body where it is now, relative to `origin`.
aabb forces_bounds(const simulation *sim, uint32_t slot, point origin);

// Either may be NULL.
void forces_stage(forces *f, uint32_t slot, const physd_fix3 *force, const physd_fix3 *torque);

// After a law: adds what it staged to the sum, or drops it.
void forces_settle(forces *f, bool accepted);

// Gives the sum to the bodies. Returns false, and the lowest such slot, if some were out of range;
// those bodies get nothing.
bool forces_apply(forces *f, const physd_substep *step, uint32_t *culprit);

// After a tick: a body that has come to rest carries nothing.
void forces_end_tick(forces *f);

// A carry is what a float lost of a velocity. A large one is rubbish from a diverged island.
bool carry_is_sound(const carry *c);

uint64_t forces_hash(forces *f);
