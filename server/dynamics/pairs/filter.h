// Which bodies collide, and from which side. Pairs, sweeps, characters and wheels all ask here.
#pragma once

#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

// Whether they are an ignored pair, or a joint keeps them apart.
static inline bool bodies_are_exempt(const simulation *sim, uint32_t a, uint32_t b) {
    return (sim->ignored.count > 0 && ignored_pairs_has(&sim->ignored, a, b)) ||
           features_keep_apart(sim, a, b);
}

// Whether two bodies pass all filters: both are in play and no hitboxes, and neither layers,
// groups, ignored pairs nor joints keep them apart. Their types and being a sensor are left to the
// caller.
static inline bool bodies_collide(const simulation *sim, uint32_t a, uint32_t b) {
    const body *first = &sim->bodies[a], *second = &sim->bodies[b];
    const rare_settings *of_a = &sim->rare_settings[a], *of_b = &sim->rare_settings[b];
    return first->layer & second->mask && second->layer & first->mask && body_is_in_play(first) &&
           body_is_in_play(second) && !(of_a->query_only | of_b->query_only) &&
           (of_a->group == 0 || of_a->group != of_b->group) && !bodies_are_exempt(sim, a, b);
}

static inline bool body_is_one_way(const simulation *sim, uint32_t slot) {
    return !vec3_is_zero(sim->rare_settings[slot].one_way);
}

// Whether a body is solid where its surface has this outward unit normal, in world axes. Even
// there, a one-way body must not stop what is already deeper in it than ONE_WAY_DEPTH: that is on
// its way through.
static inline bool body_is_solid_toward(const simulation *sim, uint32_t slot, vec3 normal) {
    const vec3 side = sim->rare_settings[slot].one_way;
    return vec3_is_zero(side) || vec3_dot(quat_rotate(sim->bodies[slot].rotation, side), normal) >
                                     ONE_WAY_COSINE * vec3_length(side);
}

// The same for both bodies of a contact, whose normal is from a to b.
static inline bool bodies_are_solid_along(const simulation *sim, uint32_t a, uint32_t b,
                                          vec3 normal) {
    return body_is_solid_toward(sim, a, normal) && body_is_solid_toward(sim, b, vec3_neg(normal));
}
