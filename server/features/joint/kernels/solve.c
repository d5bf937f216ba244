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
            memset(((node *)j->sinks[CHILD].at[lane]), 0, offsetof(node, impulse));
    for (joint_bundle *j = f->trees; j < f->end; j++)
        if (j->role != ROLE_ROOT && lanes_bits(j->active))
            add_geometric_damping(s, j);
}

// ---- Aiming -------------------------------------------------------------------------------------

// Every substep starts from the impulses of the last, along the rows as they are now.
INLINE void aim(const solver *s, joint_bundle *j, bool moved) {
    aim_rows(s, j, moved);
    const motion m = moved ? motion_of(s, j) : j->first_motion;
    wrench sum = {0};
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++) {
        r->incoming = row_speed(r, &m);
        wrench_add(&sum, r, r->impulse);
    }
    push_nodes(j, &sum);
}

// Spin is measured along the principal axes as they were at the start of the tick, with columns S.
// Once the body has turned by R, its inertia there is T^T T, where T_ik = (R S_i).S_k / S_i.S_i.
INLINE void turn_inertia(const solver *s, joint_bundle *j) {
    const places at = ROWS(s->shifts, j->rows[CHILD]);
    const wide4 turn = gather(&at, offsetof(shift_row, rotation));
    const lanes_mask turned = j->tumbles & lanes_less(lanes_splat(INERTIA_TURN * INERTIA_TURN / 4),
                                                      wide3_dot(turn.v, turn.v));
    if (!lanes_bits(turned))
        return;
    const wide3x3 *first = &j->spin_to_world[CHILD];
    wide3x3 sum = {0};
    UNROLLED
    for (uint32_t i = 0; i < 3; i++) {
        const wide3 column = i == 0 ? first->x : i == 1 ? first->y : first->z;
        const wide3 t = wide3_scale(wide3x3_apply_transposed(first, wide4_rotate(turn, column)),
                                    lanes_inverse_above(wide3_dot(column, column), LEAST_MOBILITY));
        sum = (wide3x3){wide3_add_scaled(sum.x, t, t.x), wide3_add_scaled(sum.y, t, t.y),
                        wide3_add_scaled(sum.z, t, t.z)};
    }
    j->inertia = (wide3x3){wide3_select(turned, sum.x, j->inertia.x),
                           wide3_select(turned, sum.y, j->inertia.y),
                           wide3_select(turned, sum.z, j->inertia.z)};
}

// A body repeats what joints did to it in the last substep, so that much of their push is given.
static void follow_move(const solver *s, const forest *f) {
    for (joint_bundle *j = f->trees; j < f->end; j++) {
        if (j->role != ROLE_ROOT) {
            book_impulses(j);
            aim(s, j, true);
        }
        if (j->role == ROLE_LOOP)
            continue;
        turn_inertia(s, j);
        push_node(j, CHILD, wide3_neg(wide3_mul(j->mass, linear_part(&j->given))),
                  wide3_neg(wide3x3_apply(&j->inertia, spin_part(&j->given))));
        j->damping_impulse = WIDE3_ZERO;
    }
}

static void prepare_forest(const solver *s, forest *f) {
    activate_all(f);
    for (joint_bundle *j = f->trees; j < f->end; j++) {
        load_bundle(s, f, j);
        if (j->role != ROLE_ROOT)
            aim(s, j, false);
    }
}

// ---- A substep ----------------------------------------------------------------------------------

// The mean speed at which a pivot opens in a substep as the levers turn: h w x (w x r) / 2.
INLINE wide3 curvature_of(const solver *s, const joint_bundle *j, const motion *m) {
    if ((j->locks & LINEAR_AXES) != LINEAR_AXES)
        return WIDE3_ZERO;
    wide3 bends[2];
    UNROLLED
    for (uint32_t side = 0; side < 2; side++) {
        const wide3 w = wide3x3_apply(&j->spin_to_world[side], m->spins[side]);
        bends[side] = wide3_cross(w, wide3_cross(w, j->levers[side]));
    }
    return wide3_scale(wide3_sub(bends[CHILD], bends[PARENT]), lanes_splat(s->h / 2));
}

// The lanes that were solved with too little damping, or with a row in the wrong state.
INLINE lanes_mask misjudged(const solver *s, joint_bundle *j) {
    lanes_mask wrong = lanes_less(4 * j->strain + 4, strain_of(s, j, linear_impulse(j)));
    const motion m = motion_of(s, j);
    const wide3 curvature = curvature_of(s, j, &m),
                missed = j->iteration > 1 ? wide3_sub(curvature, j->curvature) : curvature;
    j->curvature = curvature;
    wrong |= lanes_less(lanes_splat(NEWTON_GAP * NEWTON_GAP * s->inverse_h * s->inverse_h),
                        wide3_dot(missed, missed));
    for (uint32_t i = j->lock_count; i < j->row_count; i++) {
        const constraint_row *r = &j->row[i];
        const lanes speed =
            lanes_fma(r->equation.corrects * r->equation.by_impulse, r->impulse, row_speed(r, &m));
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
    for (joint_bundle *j = f->trees; j < f->end; j++)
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
    for (joint_bundle *j = f->trees; j < f->end; j++)
        j->iteration = 0;
    solve_once(s, f, !f->factored, false);
    f->factored = true;
    for (uint32_t i = 1; i < NEWTON_ITERATIONS; i++) {
        for (joint_bundle *j = f->trees; j < f->end; j++)
            j->iteration = i;
        if (!review(s, f))
            break;
        solve_once(s, f, true, false);
    }
}

// Contacts have their warm start, and must meet that of the joints.
static void start_forest(const solver *s, forest *f) {
    if (f->touched)
        solve_forest(s, f);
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
    if (!s->last_round || s->substep + 1 == s->sim->config.substeps * s->subdivision)
        return;
    f->factored = false;
    activate_all(f);
    follow_move(s, f);
}

static void store_forest(const solver *s, const forest *f) {
    for (joint_bundle *j = f->trees; j < f->end; j++)
        if (j->role != ROLE_ROOT)
            store_bundle(s, j);
}

KERNEL(prepare_joints, forests, prepare_forest)
KERNEL(start_joints, forests, start_forest)
KERNEL(solve_joints, forests, solve_forest)
KERNEL(relax_joints, forests, relax_forest)
KERNEL(store_joints, forests, store_forest)

DEFINE_KERNELS(joint_kernels) = {
    {prepare_joints, solve_joints, relax_joints, .start = start_joints, .store = store_joints}};
