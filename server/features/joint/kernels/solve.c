// Solving joints, a forest at a time. See bundle.h for the method.
#include "server/features/joint/kernels/loops.h"
#include "server/features/joint/kernels/prepare.h"

INLINE forest *forests(const solver *s) {
    return (forest *)s->constraints[FEATURE_JOINT].bundles;
}

static void activate_all(forest *f) {
    for (uint32_t i = 0; i < f->structure_count; i++)
        f->structures[i].unsettled = true;
    activate(f, offsetof(structure, unsettled));
}

// Starts the nodes' inertia afresh, from the damping that the present impulses call for.
static void reset_nodes(const solver *s, const forest *f) {
    for (const joint_bundle *j = f->trees; j < f->loops; j++)
        for (uint32_t lane = 0; lane < j->lane_count; lane++)
            memset(((node *)j->sinks[CHILD].at[lane])->inertia, 0, sizeof f->nodes->inertia);
    for (joint_bundle *j = f->trees; j < f->end; j++)
        if (j->role != ROLE_ROOT && lanes_bits(j->active))
            add_geometric_damping(s, j);
}

// ---- Before the substeps ------------------------------------------------------------------------

// Pushes the nodes with the rows' impulses, less those that the bodies already get.
INLINE void push_impulses(const joint_bundle *j, wrench given) {
    wrench due = {wide3_neg(given.linear), {wide3_neg(given.spins[0]), wide3_neg(given.spins[1])}};
    for (const constraint_row *r = j->row; r < j->row + j->row_count; r++)
        wrench_add(&due, r, r->impulse);
    push_nodes(j, &due);
}

INLINE void note_incoming(joint_bundle *j, const motion *m) {
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++)
        r->incoming = row_speed(r, m);
}

// Adds what the last tick's impulses would do to the child's first warm start.
INLINE void warm_start(const solver *s, const forest *f, joint_bundle *j) {
    const places nodes = ROWS(f->nodes, j->rows[CHILD]), moves = ROWS(s->moves, j->rows[CHILD]);
    const spatial impulse = take_impulse(&nodes), before = gather_spatial(&moves, 0);
    const wide4 d = gather(&nodes, offsetof(node, inertia[20]));
    const wide3 spin =
        wide3_mul(spin_part(&impulse), (wide3){1 / (1 + d.v.y), 1 / (1 + d.v.z), 1 / (1 + d.w)});
    j->damping_impulse = wide3_sub(spin, spin_part(&impulse));
    j->first_damping = (wide3){d.v.y, d.v.z, d.w};
    j->damped = lanes_bits(lanes_positive(d.v.y + d.v.z + d.w));
    const spatial after = spatial_of(
        wide3_add_product(linear_part(&before), linear_part(&impulse), j->inverse_masses[CHILD]),
        wide3_add(spin_part(&before), spin));
    scatter_spatial(&moves, 0, &after);
}

static void prepare_forest(const solver *s, forest *f) {
    activate_all(f);
    for (joint_bundle *j = f->trees; j < f->end; j++) {
        load_bundle(s, f, j);
        if (j->role == ROLE_ROOT)
            continue;
        aim_rows(s, j, false);
        note_incoming(j, &j->first_motion);
        push_impulses(j, (wrench){0});
        add_geometric_damping(s, j);
    }
    for (joint_bundle *j = f->trees; j < f->loops; j++)
        warm_start(s, f, j);
}

// ---- A substep ----------------------------------------------------------------------------------

// The bodies repeat the last substep's impulses as they were aimed then.
static void follow_move(const solver *s, const forest *f) {
    for (joint_bundle *j = f->trees; j < f->end; j++) {
        if (j->role == ROLE_ROOT)
            continue;
        const wrench repeated = book_impulses(j);
        aim_rows(s, j, true);
        push_impulses(j, repeated);
        const motion m = motion_of(s, j);
        note_incoming(j, &m);
    }
}

// The lanes that were solved with too little damping, or with a row in the wrong state.
INLINE lanes_mask misjudged(const solver *s, const joint_bundle *j) {
    lanes_mask wrong = lanes_less(4 * j->strain + 4, strain_of(s, j, linear_impulse(j)));
    if (!j->axes_used)
        return wrong;
    const motion m = motion_of(s, j);
    for (uint32_t i = j->lock_count; i < j->row_count; i++) {
        const lanes speed = row_speed(&j->row[i], &m);
        lanes due = speed;
        axis_equation(s, j, i, &due, j->axes[i].mobility);
        wrong |= lanes_less(lanes_splat(row_turns(j, i) ? NEWTON_ANGULAR_SPEED : NEWTON_SPEED),
                            lanes_abs(due - speed));
    }
    return wrong;
}

// Leaves only those structures active that must be solved again. Returns whether there are any.
static bool review(const solver *s, forest *f) {
    activate(f, offsetof(structure, unsettled));
    for (uint32_t i = 0; i < f->structure_count; i++)
        f->structures[i].unsettled = false;
    bool any = false;
    for (const joint_bundle *j = f->trees; j < f->end; j++)
        if (j->role != ROLE_ROOT && lanes_bits(j->active))
            FOR_EACH_BIT (lane, lanes_bits(misjudged(s, j) & j->active))
                any = structure_in(f, j, lane)->unsettled = true;
    if (any)
        activate(f, offsetof(structure, unsettled));
    return any;
}

static void solve_once(const solver *s, forest *f, bool factor, bool relax) {
    if (factor) {
        reset_nodes(s, f);
        for (joint_bundle *j = f->loops; j < f->end; j++)
            linearise_loop(s, j);
        factor_trees(s, f);
    } else {
        solve_trees(s, f, relax);
    }
    if (f->loops < f->end)
        solve_loops(s, f, relax);
}

// Newton's method, which seldom needs a second iteration.
static void solve_forest(const solver *s, forest *f) {
    activate_all(f);
    solve_once(s, f, s->first_round, false);
    for (uint32_t i = 1; i < NEWTON_ITERATIONS && review(s, f); i++)
        solve_once(s, f, true, false);
}

static void weigh_corrections(const forest *f, joint_bundle *j) {
    lanes saved = LANES_ZERO, spent = LANES_ZERO;
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++) {
        const equation *e = &r->equation;
        r->correction = e->corrects * lanes_fma(-e->by_impulse, r->impulse, e->value);
        saved = lanes_fma(-e->corrects * r->incoming, r->impulse, saved);
        spent = lanes_fma(r->correction, r->impulse, spent);
    }
    for (uint32_t lane = 0; lane < j->lane_count; lane++) {
        structure_in(f, j, lane)->saved += saved[lane];
        structure_in(f, j, lane)->spent += spent[lane];
    }
}

// Bodies move in straight lines, so joints open a little where they turn. Stopping that takes
// energy, and the speed that closes them again gives it back, as in SHAKE (Ryckaert and others,
// 1977). So a structure keeps its corrections as far as they spend no more than was saved, and
// relaxing takes the rest back.
static void judge_corrections(forest *f) {
    for (structure *w = f->structures; w < f->structures + f->structure_count; w++)
        w->saved = w->spent = 0;
    for (joint_bundle *j = f->trees; j < f->end; j++)
        weigh_corrections(f, j);
    for (structure *w = f->structures; w < f->structures + f->structure_count; w++) {
        const float allowed = max_f(w->saved, 0) * CORRECTION_SLACK;
        w->step = w->spent > allowed ? 1 - allowed / w->spent : 0;
        w->unsettled = f->touched || w->step > 0;
    }
    for (joint_bundle *j = f->trees; j < f->end; j++)
        j->taken_back = per_lane(f, j, offsetof(structure, step));
}

static void relax_forest(const solver *s, forest *f) {
    if (s->first_round)
        judge_corrections(f);
    activate(f, offsetof(structure, unsettled));
    solve_once(s, f, false, true);
    if (!s->last_round || s->substep + 1 == s->sim->config.substeps)
        return;
    activate_all(f);
    follow_move(s, f);
}

static void store_forest(const solver *s, const forest *f) {
    for (joint_bundle *j = f->trees; j < f->end; j++)
        if (j->role != ROLE_ROOT)
            store_bundle(s, j);
}

KERNEL(prepare_joints, forests, prepare_forest)
KERNEL(solve_joints, forests, solve_forest)
KERNEL(relax_joints, forests, relax_forest)
KERNEL(store_joints, forests, store_forest)

DEFINE_KERNELS(joint_kernels) = {
    {prepare_joints, solve_joints, relax_joints, .store = store_joints}};
