// The direct solve of a forest's trees.
//
// A child with the inertia I = L D L^T, and the impulse p from below, changes its velocity by
// I^-1 (p + Jc^T x) when its joint's impulses step by x. With K = Jc I^-1 Jc^T, eliminating both
// leaves its parent the inertia Jp^T K^-1 Jp and an impulse. K is factored row by row, so each row
// is linearised knowing what those before it leave of its speed and its mobility.
#pragma once

#include "server/features/joint/kernels/linearise.h"

// How a solve treats the rows: a probe only passes the nodes' impulses through, and leaves the
// bodies and the rows' impulses as they are.
typedef enum sweep { SWEEP_SOLVE, SWEEP_RELAX, SWEEP_PROBE } sweep;

#define TRIANGLE(row, column) ((row) * ((row) + 1) / 2 + (column))

typedef union packed_inertia {
    lanes at[24];
    wide4 groups[6];
} packed_inertia;

// L^-1 v
INLINE spatial reduce(const joint_bundle *j, spatial v) {
    UNROLLED
    for (uint32_t row = 1; row < 6; row++) {
        UNROLLED
        for (uint32_t column = 0; column < row; column++)
            v.at[row] =
                lanes_fma(-j->factors[BELOW_DIAGONAL(row, column)], v.at[column], v.at[row]);
    }
    return v;
}

// L^-T v
INLINE spatial expand(const joint_bundle *j, spatial v) {
    UNROLLED
    for (uint32_t row = 5; row > 0; row--) {
        UNROLLED
        for (uint32_t column = 0; column < row; column++)
            v.at[column] =
                lanes_fma(-j->factors[BELOW_DIAGONAL(row, column)], v.at[row], v.at[column]);
    }
    return v;
}

// D^-1 v
INLINE spatial divided(const joint_bundle *j, spatial v) {
    UNROLLED
    for (uint32_t i = 0; i < 6; i++)
        v.at[i] *= j->inverse_pivots.at[i];
    return v;
}

// No pivot is below the body's own inertia, whatever the rounding. That of a locked axis is
// endless.
INLINE void factor_child(joint_bundle *j, const places *nodes) {
    packed_inertia m;
    UNROLLED
    for (uint32_t i = 0; i < 6; i++)
        m.groups[i] = gather(nodes, offsetof(node, inertia) + i * sizeof(float[4]));
    j->damping = (wide3){lanes_max(m.at[21], PIVOT_CONDITION * m.at[TRIANGLE(3, 3)] - 1),
                         lanes_max(m.at[22], PIVOT_CONDITION * m.at[TRIANGLE(4, 4)] - 1),
                         lanes_max(m.at[23], PIVOT_CONDITION * m.at[TRIANGLE(5, 5)] - 1)};
    j->damped |= !!lanes_bits(lanes_positive(j->damping.x + j->damping.y + j->damping.z));
    if (j->damped)
        j->steady_damping = gather(nodes, offsetof(node, steady_damping)).v;
    const wide3x3 *own = &j->inertia;
    const spatial least =
        spatial_of(j->mass, wide3_add(j->damping, wide3_splat(vec3_splat(1e-3f))));
    m.at[TRIANGLE(0, 0)] += j->mass.x;
    m.at[TRIANGLE(1, 1)] += j->mass.y;
    m.at[TRIANGLE(2, 2)] += j->mass.z;
    m.at[TRIANGLE(3, 3)] += own->x.x + j->damping.x;
    m.at[TRIANGLE(4, 4)] += own->y.y + j->damping.y;
    m.at[TRIANGLE(5, 5)] += own->z.z + j->damping.z;
    m.at[TRIANGLE(4, 3)] += own->x.y;
    m.at[TRIANGLE(5, 3)] += own->x.z;
    m.at[TRIANGLE(5, 4)] += own->y.z;
    UNROLLED
    for (uint32_t k = 0; k < 6; k++) {
        const lanes pivot = lanes_max(m.at[TRIANGLE(k, k)], least.at[k]);
        const lanes inverse = j->inverse_pivots.at[k] =
            k < 3 ? lanes_where(lanes_positive(least.at[k]), 1 / lanes_max(pivot, LEAST_MOBILITY))
                  : 1 / pivot;
        UNROLLED
        for (uint32_t row = k + 1; row < 6; row++) {
            const lanes factor = j->factors[BELOW_DIAGONAL(row, k)] =
                m.at[TRIANGLE(row, k)] * inverse;
            UNROLLED
            for (uint32_t column = k + 1; column <= row; column++)
                m.at[TRIANGLE(row, column)] =
                    lanes_fma(-factor, m.at[TRIANGLE(column, k)], m.at[TRIANGLE(row, column)]);
        }
    }
}

// Returns the row's pivot, and what rounding may have left in it.
INLINE lanes factor_row(joint_bundle *j, uint32_t index, lanes *noise) {
    constraint_row *r = &j->row[index];
    const spatial reduced = reduce(j, spatial_of(r->linear, r->arms[CHILD]));
    spatial parent = spatial_of(wide3_neg(r->linear), r->arms[PARENT]);
    r->child = divided(j, reduced);
    lanes pivot = spatial_dot(&reduced, &r->child), factors[JOINT_AXES];
    *noise = PIVOT_NOISE * pivot;
    for (uint32_t k = 0; k < index; k++) {
        const constraint_row *before = &j->row[k];
        lanes coupling = spatial_dot(&reduced, &before->child);
        for (uint32_t m = 0; m < k; m++)
            coupling = lanes_fma(-factors[m], before->couplings[m], coupling);
        r->couplings[k] = coupling;
        factors[k] = coupling * before->gain;
        pivot = lanes_fma(-factors[k], coupling, pivot);
        spatial_add_scaled(&parent, &before->parent, -factors[k]);
    }
    r->parent = parent;
    return lanes_max(pivot, LANES_ZERO);
}

INLINE void pivot_row(const solver *s, joint_bundle *j, uint32_t index, lanes pivot, lanes noise,
                      lanes present, lanes speed) {
    constraint_row *r = &j->row[index];
    const lanes sliding = wide3_dot(wide3_mul(r->linear, j->inverse_masses[PARENT]), r->linear),
                own = sliding + wide3_dot(r->arms[PARENT], r->arms[PARENT]);
    const lanes redundant = lanes_max(least_pivot(j, index) - pivot, LANES_ZERO);
    const lanes compliance =
        noise + redundant + PIVOT_CONDITION * lanes_select(lanes_positive(redundant), own, sliding);
    linearise(s, j, index, present, speed, pivot + own + compliance, compliance);
    set_pivot(r, pivot);
}

INLINE void pass_inertia_up(uint32_t count, const joint_bundle *j) {
    packed_inertia m;
    UNROLLED
    for (uint32_t row = 0; row < 6; row++) {
        lanes sums[6];
        UNROLLED
        for (uint32_t column = 0; column <= row; column++)
            sums[column] = LANES_ZERO;
        UNROLLED
        for (uint32_t i = 0; i < count; i++) {
            const spatial *parent = &j->row[i].parent;
            const lanes scaled = parent->at[row] * j->row[i].gain;
            UNROLLED
            for (uint32_t column = 0; column <= row; column++)
                sums[column] = lanes_fma(scaled, parent->at[column], sums[column]);
        }
        UNROLLED
        for (uint32_t column = 0; column <= row; column++)
            m.at[TRIANGLE(row, column)] = sums[column];
    }
    m.at[21] = m.at[22] = m.at[23] = LANES_ZERO;
    UNROLLED
    for (uint32_t i = 0; i < 6; i++)
        scatter_add(&j->sinks[PARENT], offsetof(node, inertia) + i * sizeof(float[4]), m.groups[i]);
}

INLINE wide3 damping_impulse_at(const joint_bundle *j, wide3 spin) {
    return wide3_sub(wide3_mul(j->steady_damping, j->first_motion.spins[CHILD]),
                     wide3_mul(j->damping, spin));
}

// Steps the rows as if the parent kept its velocity, and passes their reaction to it.
INLINE void sweep_up(uint32_t count, const solver *s, joint_bundle *j, const motion *m, sweep how,
                     bool factor) {
    const places nodes = ROWS(j->forest->nodes, j->rows[CHILD]);
    lanes speeds[JOINT_AXES] = {0}; // first, as these need not wait for the bundle below
    UNROLLED
    for (uint32_t i = 0; i < count; i++)
        speeds[i] = how == SWEEP_PROBE ? LANES_ZERO : row_speed(&j->row[i], m);
    if (factor)
        factor_child(j, &nodes);
    spatial pushed = take_impulse(&nodes), reaction = {0};
    if (j->damped && how != SWEEP_PROBE) {
        const spatial due = spatial_of(
            WIDE3_ZERO, wide3_sub(damping_impulse_at(j, m->spins[CHILD]), j->damping_impulse));
        spatial_add_scaled(&pushed, &due, lanes_where(j->active, LANES_ONE));
    }
    pushed = reduce(j, pushed);
    j->free_change = divided(j, pushed);
    UNROLLED
    for (uint32_t i = 0; i < count; i++) {
        constraint_row *r = &j->row[i];
        lanes noise = LANES_ZERO;
        const lanes pivot = factor ? factor_row(j, i, &noise) : LANES_ZERO;
        const lanes present = speeds[i];
        lanes speed = present + spatial_dot(&r->child, &pushed);
        UNROLLED
        for (uint32_t k = 0; k < i; k++)
            speed = lanes_fma(r->couplings[k], j->row[k].step, speed);
        if (factor)
            pivot_row(s, j, i, pivot, noise, present, j->forest->iteration == 0 ? speed : present);
        r->step =
            lanes_where(j->active, how == SWEEP_PROBE ? -r->gain * speed
                                                      : row_step(j, r, speed, how == SWEEP_RELAX));
        spatial_add_scaled(&reaction, &r->parent, r->step);
    }
    if (j->role == ROLE_ROOT)
        return;
    push_node(j, PARENT, linear_part(&reaction), spin_part(&reaction));
    if (factor)
        pass_inertia_up(count, j);
}

// Corrects the steps for the parent's change of velocity, and finds the child's.
INLINE void sweep_down(uint32_t count, const solver *s, joint_bundle *j, bool probe) {
    const places parents = ROWS(j->forest->nodes, j->rows[PARENT]),
                 nodes = ROWS(j->forest->nodes, j->rows[CHILD]);
    const spatial above = gather_spatial(&parents, offsetof(node, change));
    spatial change = j->free_change;
    lanes speeds[JOINT_AXES] = {0};
    UNROLLED
    for (uint32_t i = 0; i < count; i++)
        speeds[i] = spatial_dot(&j->row[i].parent, &above);
    UNROLLED
    for (uint32_t left = count; left > 0; left--) {
        const uint32_t i = left - 1;
        constraint_row *r = &j->row[i];
        lanes speed = speeds[i];
        UNROLLED
        for (uint32_t k = count - 1; k > i; k--)
            speed = lanes_fma(j->row[k].couplings[i], j->row[k].step, speed);
        r->step = lanes_where(j->active, lanes_fma(-r->gain, speed, r->step));
        spatial_add_scaled(&change, &r->child, r->step);
        if (!probe)
            r->impulse += r->step;
    }
    change = expand(j, change);
    scatter_spatial(&nodes, offsetof(node, change), &change);
    if (probe)
        return;
    spatial_add_scaled(&j->given, &change, LANES_ONE);
    const places velocities = ROWS(s->velocities, j->rows[CHILD]);
    spatial v = gather_spatial(&velocities, 0);
    spatial_add_scaled(&v, &change, LANES_ONE);
    scatter_spatial(&velocities, 0, &v);
    if (j->damped)
        j->damping_impulse =
            wide3_select(j->active, damping_impulse_at(j, spin_part(&v)), j->damping_impulse);
}

// Hinges and balls come in crowds, so each has a copy with a constant number of rows.
#define WITH_ROWS(j, function, ...)                      \
    ((j)->solved_count == 6   ? function(6, __VA_ARGS__) \
     : (j)->solved_count == 5 ? function(5, __VA_ARGS__) \
     : (j)->solved_count == 3 ? function(3, __VA_ARGS__) \
                              : function(min_u32((j)->solved_count, JOINT_AXES), __VA_ARGS__))

static void sweep_trees_down(const solver *s, const forest *f, bool probe) {
    for (joint_bundle *j = f->loops; j-- > f->trees;)
        if (lanes_bits(j->active))
            WITH_ROWS(j, sweep_down, s, j, probe);
}

INLINE void sweep_trees(const solver *s, const forest *f, sweep how, bool factor) {
    for (joint_bundle *j = f->trees; j < f->loops; j++) {
        if (!lanes_bits(j->active))
            continue;
        const motion m = how == SWEEP_PROBE ? (motion){0} : motion_of(s, j);
        if (factor)
            for (j->solved_count = j->row_count;
                 j->solved_count > j->lock_count && leave_out(s, j, j->solved_count - 1U, &m);)
                j->solved_count--;
        WITH_ROWS(j, sweep_up, s, j, &m, how, factor);
    }
    sweep_trees_down(s, f, how == SWEEP_PROBE);
}

static void factor_trees(const solver *s, const forest *f) {
    sweep_trees(s, f, SWEEP_SOLVE, true);
}

static void solve_trees(const solver *s, const forest *f, bool relax) {
    sweep_trees(s, f, relax ? SWEEP_RELAX : SWEEP_SOLVE, false);
}

static void probe_trees(const solver *s, const forest *f) {
    sweep_trees(s, f, SWEEP_PROBE, false);
}
