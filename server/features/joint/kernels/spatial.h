// The algebra that the joint kernels share: rows, and the nodes that they push.
#pragma once

#include "server/dynamics/solver/kernels/kernel.h"
#include "server/features/joint/bundle.h"
#include "server/features/joint/tuning.h"

INLINE spatial spatial_of(wide3 linear, wide3 spin) {
    return (spatial){{linear.x, linear.y, linear.z, spin.x, spin.y, spin.z}};
}

INLINE wide3 linear_part(const spatial *v) {
    return (wide3){v->at[0], v->at[1], v->at[2]};
}

INLINE wide3 spin_part(const spatial *v) {
    return (wide3){v->at[3], v->at[4], v->at[5]};
}

INLINE lanes spatial_dot(const spatial *a, const spatial *b) {
    return wide3_dot(linear_part(a), linear_part(b)) + wide3_dot(spin_part(a), spin_part(b));
}

INLINE void spatial_add_scaled(spatial *to, const spatial *v, lanes scale) {
    UNROLLED
    for (uint32_t i = 0; i < 6; i++)
        to->at[i] = lanes_fma(v->at[i], scale, to->at[i]);
}

INLINE spatial gather_spatial(const places *at, size_t offset) {
    return spatial_of(gather(at, offset + offsetof(velocity_row, linear)).v,
                      gather(at, offset + offsetof(velocity_row, spin)).v);
}

INLINE void scatter_spatial(const places *at, size_t offset, const spatial *v) {
    scatter(at, offset + offsetof(velocity_row, linear), (wide4){linear_part(v), LANES_ZERO});
    scatter(at, offset + offsetof(velocity_row, spin), (wide4){spin_part(v), LANES_ZERO});
}

// ---- Rows ---------------------------------------------------------------------------------------

INLINE motion motion_at(const joint_bundle *j, void *first, size_t stride) {
    const places child = places_in(first, stride, j->rows[CHILD]),
                 parent = places_in(first, stride, j->rows[PARENT]);
    const spatial c = gather_spatial(&child, 0), p = gather_spatial(&parent, 0);
    return (motion){wide3_sub(linear_part(&c), linear_part(&p)), {spin_part(&c), spin_part(&p)}};
}

INLINE motion motion_of(const solver *s, const joint_bundle *j) {
    return motion_at(j, s->velocities, sizeof *s->velocities);
}

INLINE lanes row_speed(const constraint_row *r, const motion *m) {
    return wide3_dot(r->linear, m->relative) + wide3_dot(r->arms[CHILD], m->spins[CHILD]) +
           wide3_dot(r->arms[PARENT], m->spins[PARENT]);
}

// The sum over both sides of a gear.
INLINE lanes whole_row(const joint_bundle *j, lanes value) {
    return j->type == PHYSD_JOINT_GEAR
               ? value + __builtin_shufflevector(value, value, 1, 0, 3, 2, 5, 4, 7, 6)
               : value;
}

// For sums over a structure, in which a gear must count once.
INLINE float share_of(const joint_bundle *j) {
    return j->type == PHYSD_JOINT_GEAR ? 0.5f : 1;
}

// The speed that a unit of a row's impulse makes by moving one of its bodies alone.
INLINE lanes own_mobility(const joint_bundle *j, const constraint_row *r, uint32_t side) {
    return wide3_dot(wide3_mul(r->linear, j->inverse_masses[side]), r->linear) +
           wide3_dot(r->arms[side], r->arms[side]);
}

INLINE bool row_turns(const joint_bundle *j, uint32_t index) {
    return j->axis_of[index] > AXIS_Z;
}

// The sum of some impulses along rows.
typedef struct wrench {
    wide3 linear, spins[2];
} wrench;

INLINE void wrench_add(wrench *sum, const constraint_row *r, lanes impulse) {
    sum->linear = wide3_add_scaled(sum->linear, r->linear, impulse);
    for (uint32_t side = 0; side < 2; side++)
        sum->spins[side] = wide3_add_scaled(sum->spins[side], r->arms[side], impulse);
}

// ---- Nodes --------------------------------------------------------------------------------------

INLINE void push_node(const joint_bundle *j, uint32_t side, wide3 linear, wide3 spin) {
    scatter_add(&j->sinks[side], offsetof(node, impulse.linear), (wide4){linear, LANES_ZERO});
    scatter_add(&j->sinks[side], offsetof(node, impulse.spin), (wide4){spin, LANES_ZERO});
}

// The next solve of the trees applies it.
INLINE void push_nodes(const joint_bundle *j, const wrench *w) {
    push_node(j, CHILD, w->linear, w->spins[CHILD]);
    push_node(j, PARENT, wide3_neg(w->linear), w->spins[PARENT]);
}

INLINE spatial take_impulse(const places *nodes) {
    const spatial impulse = gather_spatial(nodes, offsetof(node, impulse));
    UNROLLED
    for (uint32_t lane = 0; lane < LANES; lane++)
        ((node *)nodes->at[lane])->impulse = (velocity_row){0};
    return impulse;
}

// ---- Structures ---------------------------------------------------------------------------------

INLINE structure *structure_in(const joint_bundle *j, uint32_t lane) {
    return &j->forest->structures[j->structures[lane]];
}

INLINE lanes per_lane(const joint_bundle *j, size_t offset) {
    lanes value;
    for (uint32_t lane = 0; lane < LANES; lane++)
        value[lane] = *(const float *)((const char *)structure_in(j, lane) + offset);
    return value;
}

// From here on only the lanes of the structures with this flag change anything. The others compute
// zeros, so a structure's result does not depend on those beside it. Returns whether any has it.
static bool activate(forest *f, size_t flag) {
    bool any = false, same = true;
    for (const structure *w = f->structures; w < f->structures + f->structure_count; w++) {
        any |= ((const bool *)w)[flag];
        same &= w->active == ((const bool *)w)[flag];
    }
    if (same || !any)
        return any;
    for (structure *w = f->structures; w < f->structures + f->structure_count; w++)
        w->active = ((const bool *)w)[flag];
    for (joint_bundle *j = f->trees; j < f->end; j++) {
        for (uint32_t lane = 0; lane < LANES; lane++) {
            const bool active = structure_in(j, lane)->active,
                       adds = active && lane < j->lane_count;
            j->active[lane] = -active;
            for (uint32_t side = 0; side < 2; side++)
                j->sinks[side].at[lane] =
                    (char *)(adds ? &f->nodes[j->rows[side][lane]] : &f->spare);
        }
    }
    return true;
}

static void activate_all(forest *f) {
    for (uint32_t i = 0; i < f->structure_count; i++)
        f->structures[i].due = true;
    activate(f, offsetof(structure, due));
}

static bool activate_calm(forest *f, bool calm) {
    for (uint32_t i = 0; i < f->structure_count; i++)
        f->structures[i].due = f->structures[i].calm == calm;
    return activate(f, offsetof(structure, due));
}
