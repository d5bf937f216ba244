// Geometric stiffness. A force F on a lever r turns a body back with a stiffness of about |F| |r|.
// For a light link of a taut chain that is far too stiff to integrate explicitly, so the excess is
// made implicit, which is a damping d of its spin s (Tournier and others, 2015; Andrews and others,
// 2017).
//
// Its impulse is d_steady s_0 - d s, with s_0 the spin at the start of the tick. So as far as the
// tension is steady only a change is damped, and a swing or a whirl loses nothing. What is new is
// damped outright, and so adds no energy when a chain snaps taut.
#pragma once

#include "server/features/joint/kernels/spatial.h"

// A calm structure's forces follow its levers only once in the n substeps of a tick. That delay is
// a damping of -(n - 1) / 2 times the stiffness, however small, which must be more than made up.
INLINE float calm_damping(const solver *s) {
    return CALM_DAMPING * (float)(s->sim->config.substeps * s->subdivision);
}

INLINE wide3 linear_impulse(const joint_bundle *j) {
    wide3 sum = WIDE3_ZERO;
    for (uint32_t i = 0; i < j->row_count; i++)
        if (!row_turns(j, i))
            sum = wide3_add_scaled(sum, j->row[i].linear, j->row[i].impulse);
    return sum;
}

// A bound on the square of h^2 stiffness / inertia, for either body.
INLINE lanes stiffness_bound(const solver *s, const joint_bundle *j, wide3 impulse) {
    lanes most = LANES_ZERO;
    for (uint32_t side = 0; side < 2; side++)
        most = lanes_max(most, wide3_dot(j->levers[side], j->levers[side]) * j->mobilities[side] *
                                   j->mobilities[side]);
    return most * wide3_dot(impulse, impulse) * (s->h * s->h);
}

// For one body of the joint: h^2 stiffness / inertia about each principal axis, and the square of
// the lever's radius about it.
typedef struct turning {
    wide3 stiffness, radii;
} turning;

INLINE turning turning_of(const solver *s, const joint_bundle *j, uint32_t side) {
    lanes stiffness[3], radii[3];
    UNROLLED
    for (uint32_t i = 0; i < 3; i++) {
        const wide3 column = wide3x3_column(&j->spin_to_world[side], i);
        const wide3 arm = wide3_cross(j->levers[side], column),
                    force = wide3_cross(j->tension, column);
        radii[i] = wide3_dot(arm, arm);
        stiffness[i] = s->h * lanes_sqrt(radii[i] * wide3_dot(force, force));
    }
    return (turning){{stiffness[0], stiffness[1], stiffness[2]}, {radii[0], radii[1], radii[2]}};
}

// How much of that is safe to leave explicit. To turn, the body must also move itself or its
// partner.
INLINE wide3 explicit_part(const joint_bundle *j, uint32_t side, const turning *t) {
    const wide3 other = j->levers[!side],
                sliding = wide3_add(j->inverse_masses[CHILD], j->inverse_masses[PARENT]);
    const lanes mass = lanes_inverse_above(lanes_max(sliding.x, lanes_max(sliding.y, sliding.z)) +
                                               wide3_dot(other, other) * j->mobilities[!side],
                                           LEAST_MOBILITY);
    return (wide3){GEOMETRIC_EXPLICIT * (1 + t->radii.x * mass),
                   GEOMETRIC_EXPLICIT * (1 + t->radii.y * mass),
                   GEOMETRIC_EXPLICIT * (1 + t->radii.z * mass)};
}

INLINE wide3 implicit_part(const turning *t, wide3 explicit, lanes scale) {
    const wide3 v = wide3_add_scaled(wide3_neg(explicit), t->stiffness, scale);
    return (wide3){lanes_max(v.x, LANES_ZERO), lanes_max(v.y, LANES_ZERO),
                   lanes_max(v.z, LANES_ZERO)};
}

// A tension that is mostly new may still be rising, so it gets twice the damping.
INLINE void add_geometric_damping(const solver *s, joint_bundle *j) {
    const wide3 now = linear_impulse(j);
    const lanes size = wide3_length(now),
                before = j->forest->iteration > 0
                             ? j->held_impulse
                             : lanes_min(j->held_impulse * HELD_DECAY, size * HELD_RATIO);
    const lanes held = j->held_impulse =
        lanes_select(j->active, lanes_max(size, before), j->held_impulse);
    j->tension = wide3_select(
        j->active, wide3_scale(now, held * lanes_inverse_above(size, lanes_splat(1e-18f))),
        j->tension);
    j->stiffness = lanes_select(j->active, stiffness_bound(s, j, j->tension), j->stiffness);
    const float least = j->forest->calm ? 0 : GEOMETRIC_EXPLICIT;
    const lanes_mask taut = lanes_less(lanes_splat(least * least), j->stiffness);
    if (!lanes_bits(taut))
        return;
    for (uint32_t side = 0; side < 2; side++) {
        const turning t = turning_of(s, j, side);
        wide3 d = wide3_scale(t.stiffness, lanes_splat(calm_damping(s)));
        if (!j->forest->calm) {
            const wide3 explicit = explicit_part(j, side, &t);
            const lanes steady = lanes_where(taut, lanes_shrink(held * held, j->steady_impulse));
            const lanes_mask rising = lanes_less(steady, lanes_splat(0.5f));
            d = implicit_part(&t, explicit,
                              lanes_where(taut, lanes_select(rising, lanes_splat(2), LANES_ONE)));
            scatter_add(&j->sinks[side], offsetof(node, steady_damping),
                        (wide4){implicit_part(&t, explicit, steady), LANES_ZERO});
        }
        scatter_add(&j->sinks[side], offsetof(node, inertia[20]),
                    (wide4){{LANES_ZERO, d.x, d.y}, d.z});
    }
}
