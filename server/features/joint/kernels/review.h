// Judges a solve: whether it must be done again, and how much of its corrections may stay.
#pragma once

#include "server/features/joint/kernels/linearise.h"

// The lanes that are too quick to be calm. Their structures are calm no more.
INLINE lanes_mask note_motion(const joint_bundle *j, const motion *m, const wide3 w[2]) {
    const lanes fastest =
        lanes_max(lanes_max(wide3_dot(w[0], w[0]), wide3_dot(w[1], w[1])),
                  wide3_dot(m->relative, m->relative) * j->inverse_size * j->inverse_size);
    const lanes_mask moves = lanes_less(j->calm_speed * j->calm_speed, fastest);
    FOR_EACH_BIT (lane, lanes_bits(moves & j->active))
        structure_in(j, lane)->calm = false;
    return moves;
}

// The lanes that were solved with too little damping, or whose levers turn so far that their pivots
// open, at the mean speed h w x (w x r) / 2, by more than the solve allowed for. A calm one does
// neither.
INLINE lanes_mask turns_too_far(const solver *s, joint_bundle *j, const motion *m) {
    const wide3 w[] = {wide3x3_apply(&j->spin_to_world[CHILD], m->spins[CHILD]),
                       wide3x3_apply(&j->spin_to_world[PARENT], m->spins[PARENT])};
    const lanes_mask moves = j->forest->calm ? note_motion(j, m, w) : ~(lanes_mask){0};
    const wide3 allowed = j->forest->iteration > 0 ? j->curvature : WIDE3_ZERO;
    j->curvature = WIDE3_ZERO;
    if (!lanes_bits(moves))
        return moves;
    const lanes scale = lanes_where(moves, lanes_splat(j->locks & LINEAR_AXES ? s->h / 2 : 0));
    j->curvature =
        wide3_scale(wide3_sub(wide3_cross(w[CHILD], wide3_cross(w[CHILD], j->levers[CHILD])),
                              wide3_cross(w[PARENT], wide3_cross(w[PARENT], j->levers[PARENT]))),
                    scale);
    const wide3 missed = wide3_sub(j->curvature, allowed);
    const float most = NEWTON_GAP * s->inverse_h;
    return moves & (lanes_less(lanes_splat(most * most), wide3_dot(missed, missed)) |
                    lanes_less(4 * j->stiffness + 4, stiffness_bound(s, j, linear_impulse(j))));
}

// Those, and the lanes that were solved with a row in the wrong state.
INLINE lanes_mask misjudged(const solver *s, joint_bundle *j) {
    const motion m = motion_of(s, j);
    lanes_mask wrong = turns_too_far(s, j, &m);
    for (uint32_t i = j->lock_count; i < j->row_count; i++) {
        const constraint_row *r = &j->row[i];
        j->axes[i].speed = row_speed(r, &m);
        if (stays_out(s, j, i, j->axes[i].speed))
            continue;
        const lanes speed =
            lanes_fma(r->equation.corrects * r->equation.by_impulse, r->impulse, j->axes[i].speed);
        lanes due = speed;
        axis_equation(s, j, i, speed, &due);
        wrong |= lanes_less(lanes_splat(row_turns(j, i) ? NEWTON_ANGULAR_SPEED : NEWTON_SPEED),
                            lanes_abs(due - speed));
    }
    return wrong;
}

// Of the structures that are due, leaves those active that must be solved again, if there are any.
static bool review(const solver *s, forest *f) {
    activate(f, offsetof(structure, due));
    for (uint32_t i = 0; i < f->structure_count; i++)
        f->structures[i].due = false;
    for (joint_bundle *j = f->trees; j < f->end; j++) {
        if (j->role == ROLE_ROOT || !lanes_bits(j->active))
            continue;
        FOR_EACH_BIT (lane, lanes_bits(misjudged(s, j) & j->active)) {
            structure *w = structure_in(j, lane);
            w->due = f->iteration + 1 < w->solves;
            w->calm &= !w->due;
        }
    }
    return activate(f, offsetof(structure, due));
}

static void weigh_corrections(joint_bundle *j) {
    lanes saved = LANES_ZERO, spent = LANES_ZERO;
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++) {
        const equation *e = &r->equation;
        r->correction = e->corrects * lanes_fma(-e->by_impulse, r->impulse, e->value);
        saved = lanes_fma(-e->corrects * r->incoming, r->impulse, saved);
        spent = lanes_fma(r->correction, r->impulse, spent);
    }
    for (uint32_t lane = 0; lane < j->lane_count; lane++) {
        structure_in(j, lane)->saved += share_of(j) * saved[lane];
        structure_in(j, lane)->spent += share_of(j) * spent[lane];
    }
}

// Bodies move in straight lines, so joints open a little where they turn. Stopping that takes
// energy, and the speed that closes them again gives it back, as in SHAKE (Ryckaert and others,
// 1977). So a structure keeps its corrections as far as they spend no more than was saved, and
// relaxing takes the rest back. A slight excess is a debt until the tick's last substep.
static void judge_corrections(forest *f, bool is_last) {
    structure *const end = f->structures + f->structure_count;
    bool all_calm = true;
    for (structure *w = f->structures; w < end; w++) {
        w->saved = w->spent = 0;
        all_calm &= w->calm;
    }
    const bool relaxes = f->rounds > 0;
    for (joint_bundle *j = f->trees; (relaxes || !all_calm) && j < f->end; j++)
        weigh_corrections(j);
    for (structure *w = f->structures; w < end; w++) {
        const float excess = w->calm ? 0 : max_f(w->spent - max_f(w->saved, 0) + w->debt, 0);
        w->step = w->spent > 0 ? min_f(excess / w->spent, 1) : 0;
        w->due = relaxes || w->step > (is_last ? 0 : CORRECTION_DEBT);
        w->debt = w->due ? 0 : excess;
    }
    for (joint_bundle *j = f->trees; (relaxes || !all_calm) && j < f->end; j++)
        j->taken_back = per_lane(j, offsetof(structure, step));
}
