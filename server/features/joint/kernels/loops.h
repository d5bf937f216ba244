// The joints that close loops: conjugate gradients on their impulses (Hestenes and Stiefel, 1952),
// with a probe of the trees as the product, and the diagonal as the preconditioner. Each structure
// has its own steps, and stops by itself.
#pragma once

#include "server/features/joint/kernels/tree.h"

// The impulses of a mesh lag behind its errors, which would feed slow swings. So they decay.
static void leak_loop(joint_bundle *j) {
    const lanes leak =
        lanes_where(lanes_less(j->correction_rate, LANES_ONE), lanes_splat(-MESH_LEAK));
    if (!lanes_bits(lanes_less(leak, LANES_ZERO)))
        return;
    wrench sum = {0};
    for (constraint_row *r = j->row; r < j->row + j->lock_count; r++) {
        const lanes step = lanes_where(j->active, leak * r->impulse);
        r->impulse += step;
        wrench_add(&sum, r, step);
    }
    push_nodes(j, &sum);
}

// Also gives the steps of the rows whose impulse does not depend on their speed.
static void linearise_loop(const solver *s, joint_bundle *j) {
    const motion m = motion_of(s, j);
    wrench fixed = {0};
    for (uint32_t i = 0; i < j->row_count; i++) {
        constraint_row *r = &j->row[i];
        const lanes own = whole_row(j, own_mobility(j, r, CHILD) + own_mobility(j, r, PARENT)),
                    least = lanes_max(least_pivot(j, i), PIVOT_CONDITION * own);
        const lanes speed = whole_row(j, row_speed(r, &m));
        linearise(s, j, i, speed, speed, lanes_max(own, least), least);
        set_pivot(r, own);
        const lanes step =
            lanes_where(j->active & ~lanes_positive(r->gain), row_step(j, r, LANES_ZERO, false));
        r->impulse += step;
        wrench_add(&fixed, r, step);
    }
    push_nodes(j, &fixed);
}

// Sums the preconditioned squares of the residuals, and notes who is still too far off.
INLINE void weigh_residuals(const solver *s, const joint_bundle *j) {
    const lanes tolerances[] = {
        LOOP_TOLERANCE * s->inverse_h / j->inverse_size,
        LOOP_TOLERANCE * s->inverse_h *
            (j->type == PHYSD_JOINT_GEAR
                 ? lanes_clamp(lanes_abs(j->gear.factor), lanes_splat(0.01f), LANES_ONE)
                 : LANES_ONE)};
    lanes sum = LANES_ZERO;
    lanes_mask off = {0};
    for (uint32_t i = 0; i < j->row_count; i++) {
        const constraint_row *r = &j->row[i];
        sum = lanes_fma(r->residual * r->gain, r->residual, sum);
        off |= lanes_less(tolerances[row_turns(j, i)], lanes_abs(r->residual));
    }
    for (uint32_t lane = 0; lane < j->lane_count; lane++) {
        structure *whole = structure_in(j, lane);
        whole->next_residual += share_of(j) * sum[lane];
        whole->iterating |= off[lane] & j->active[lane];
    }
}

static void begin_search(const solver *s, joint_bundle *j, bool relax) {
    const motion m = motion_of(s, j);
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++) {
        const lanes inverse = lanes_where(j->active, lanes_inverse_above(r->gain, LANES_ZERO));
        r->compliance = r->equation.by_impulse * r->scale * inverse;
        r->residual = row_step(j, r, whole_row(j, row_speed(r, &m)), relax) * inverse;
        r->direction = r->step = LANES_ZERO;
    }
    weigh_residuals(s, j);
}

static void turn_direction(joint_bundle *j) {
    const lanes kept = per_lane(j, offsetof(structure, step));
    wrench sum = {0};
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++) {
        r->direction = lanes_where(j->active, lanes_fma(kept, r->direction, r->residual * r->gain));
        wrench_add(&sum, r, r->direction);
    }
    push_nodes(j, &sum);
}

static void measure_curvature(const forest *f, joint_bundle *j) {
    const motion m = motion_at(j, &f->nodes->change, sizeof *f->nodes);
    lanes sum = LANES_ZERO;
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++) {
        r->response =
            lanes_where(j->active & lanes_positive(r->gain),
                        lanes_fma(r->compliance, r->direction, whole_row(j, row_speed(r, &m))));
        sum = lanes_fma(r->direction, r->response, sum);
    }
    for (uint32_t lane = 0; lane < j->lane_count; lane++)
        structure_in(j, lane)->curvature += share_of(j) * sum[lane];
}

static void step_along(const solver *s, joint_bundle *j) {
    const lanes step = per_lane(j, offsetof(structure, step));
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++) {
        r->step = lanes_fma(step, r->direction, r->step);
        r->residual = lanes_fma(-step, r->response, r->residual);
    }
    weigh_residuals(s, j);
}

static void end_search(joint_bundle *j) {
    wrench sum = {0};
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++) {
        r->impulse += r->step;
        wrench_add(&sum, r, r->step);
    }
    push_nodes(j, &sum);
}

// Sets each step to how much of its last direction the next keeps. False if all have stopped.
static bool go_on(const forest *f, uint32_t iteration, bool relax) {
    bool any = false;
    for (structure *w = f->structures; w < f->structures + f->structure_count; w++) {
        any |= w->iterating &= iteration < (relax && w->is_mesh ? 0 : w->iterations) &&
                               (iteration == 0 || w->step > 0);
        w->searched |= w->iterating;
        w->step = w->iterating && iteration > 0 ? w->next_residual / w->residual : 0;
        w->residual = w->next_residual;
        w->next_residual = w->curvature = 0;
    }
    return any;
}

// The trees must have just been solved.
static void solve_loops(const solver *s, forest *f, bool relax) {
    if (f->loops == f->end)
        return;
    structure *const end = f->structures + f->structure_count;
    for (structure *w = f->structures; w < end; w++) {
        w->next_residual = 0;
        w->searched = false;
    }
    for (joint_bundle *j = f->loops; j < f->end; j++)
        begin_search(s, j, relax);
    uint32_t iteration = 0;
    for (; go_on(f, iteration, relax); iteration++) {
        activate(f, offsetof(structure, iterating));
        for (joint_bundle *j = f->loops; j < f->end; j++)
            turn_direction(j);
        probe_trees(s, f);
        for (joint_bundle *j = f->loops; j < f->end; j++)
            measure_curvature(f, j);
        for (structure *w = f->structures; w < end; w++) {
            w->step = w->curvature > 0 ? w->residual / w->curvature : 0;
            w->iterating = false;
        }
        for (joint_bundle *j = f->loops; j < f->end; j++)
            step_along(s, j);
    }
    if (iteration == 0)
        return;
    activate(f, offsetof(structure, searched));
    for (joint_bundle *j = f->loops; j < f->end; j++)
        end_search(j);
    solve_trees(s, f, relax);
}
