// Solving joints, a forest at a time. See bundle.h for the method.
#include "server/features/joint/kernels/aim.h"
#include "server/features/joint/kernels/impacts.h"
#include "server/features/joint/kernels/loops.h"
#include "server/features/joint/kernels/review.h"

INLINE forest *forests(const solver *s) {
    return (forest *)s->constraints[FEATURE_JOINT].bundles;
}

static void prepare_forest(const solver *s, forest *f) {
    activate_all(f);
    f->aimed = true;
    for (joint_bundle *j = f->trees; j < f->end; j++) {
        load_bundle(s, f, j);
        if (j->role != ROLE_ROOT)
            aim(s, j, false);
    }
}

// Linearises, factors and solves the active structures.
static void solve_afresh(const solver *s, forest *f) {
    for (const joint_bundle *j = f->trees; s->substep + f->iteration > 0 && j < f->loops; j++)
        for (uint32_t lane = 0; lane < j->lane_count; lane++)
            memset(j->sinks[CHILD].at[lane], 0, offsetof(node, impulse));
    for (joint_bundle *j = f->trees; j < f->end; j++)
        if (j->role != ROLE_ROOT && lanes_bits(j->active))
            add_geometric_damping(s, j);
    for (joint_bundle *j = f->loops; j < f->end; j++)
        if (lanes_bits(j->active))
            linearise_loop(s, j);
    factor_trees(s, f);
    solve_loops(s, f, false);
}

static void solve_again(const solver *s, forest *f, bool relax) {
    solve_trees(s, f, relax);
    solve_loops(s, f, relax);
}

static void leak_loops(const solver *s, const forest *f) {
    for (joint_bundle *j = f->loops; f->leaked == s->substep && j < f->end; j++)
        leak_loop(j);
}

// Newton's method, which seldom needs a second iteration.
static void solve_forest(const solver *s, forest *f) {
    f->iteration = 0;
    const bool some_afresh = f->aimed;
    if (some_afresh) { // they are still active
        leak_loops(s, f);
        solve_afresh(s, f);
    }
    for (structure *w = f->structures; w < f->structures + f->structure_count; w++)
        w->due = !(some_afresh && w->due);
    if (activate(f, offsetof(structure, due))) {
        leak_loops(s, f);
        solve_again(s, f, false);
    }
    f->aimed = false;
    f->leaked = s->substep + 1;
    activate_all(f);
    while ((s->last_round || some_afresh) && review(s, f)) {
        f->iteration++;
        solve_afresh(s, f);
    }
}

// Contacts have their warm start, and must meet that of the joints.
static void start_forest(const solver *s, forest *f) {
    if (f->rounds > 0)
        solve_forest(s, f);
}

static void relax_forest(const solver *s, forest *f) {
    const bool is_last = s->substep + 1 == s->sim->config.substeps * s->subdivision;
    if (s->first_round)
        judge_corrections(f, is_last);
    if (activate(f, offsetof(structure, due)))
        solve_again(s, f, true);
    if (s->last_round && !is_last)
        follow_move(s, f);
}

static void store_forest(const solver *s, forest *f) {
    if (f->loops < f->end)
        activate_all(f);
    for (joint_bundle *j = f->end; j-- > f->trees;) { // the last are in the cache
        if (j->type == PHYSD_JOINT_GEAR)
            store_gear(s, j);
        else if (j->role != ROLE_ROOT)
            store_bundle(s, j);
    }
}

KERNEL(prepare_joints, forests, prepare_forest)
KERNEL(start_joints, forests, start_forest)
KERNEL(solve_joints, forests, solve_forest)
KERNEL(relax_joints, forests, relax_forest)
KERNEL(bounce_joints, forests, bounce_forest)
KERNEL(conclude_joints, forests, conclude_forest)
KERNEL(store_joints, forests, store_forest)

DEFINE_KERNELS(joint_kernels) = {
    {prepare_joints, solve_joints, relax_joints, .start = start_joints, .store = store_joints,
     .impacts = {.bounce = bounce_joints, .conclude = conclude_joints}}};
