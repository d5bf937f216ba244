// Carries a forest's rows from one substep to the next.
#pragma once

#include "server/features/joint/kernels/prepare.h"

// Every substep starts from the impulses of the last, along the rows as they are now.
static void aim(const solver *s, joint_bundle *j, bool moved) {
    aim_rows(s, j, moved);
    const motion m = moved ? motion_of(s, j) : j->first_motion;
    wrench sum = {0};
    for (constraint_row *r = j->row; r < j->row + j->row_count; r++) {
        r->incoming = whole_row(j, row_speed(r, &m));
        wrench_add(&sum, r, r->impulse);
    }
    push_nodes(j, &sum);
}

// The same for only the active lanes.
static void aim_some(const solver *s, joint_bundle *j) {
    enum { AIMED = offsetof(constraint_row, impulse) / sizeof(lanes) };
    lanes before[JOINT_AXES][AIMED];
    const wide3 levers[] = {j->levers[CHILD], j->levers[PARENT]};
    for (uint32_t i = 0; i < j->row_count; i++)
        memcpy(before[i], &j->row[i], sizeof before[i]);
    aim(s, j, true);
    for (uint32_t i = 0; i < j->row_count; i++)
        for (lanes *value = (lanes *)&j->row[i], *old = before[i]; old < before[i] + AIMED; value++)
            *value = lanes_select(j->active, *value, *old++);
    for (uint32_t side = 0; side < 2; side++)
        j->levers[side] = wide3_select(j->active, j->levers[side], levers[side]);
}

// Spin is measured along the principal axes as they were at the start of the tick, with columns S.
// Once the body has turned by R, its inertia there is T^T T, where T_ik = (R S_i).S_k / S_i.S_i.
INLINE void turn_inertia(const solver *s, joint_bundle *j) {
    const places at = ROWS(s->shifts, j->rows[CHILD]);
    const wide4 turn = gather(&at, offsetof(shift_row, rotation));
    const lanes_mask turned =
        j->tumbles & j->active &
        lanes_less(lanes_splat(INERTIA_TURN * INERTIA_TURN / 4), wide3_dot(turn.v, turn.v));
    if (!lanes_bits(turned))
        return;
    const wide3x3 *first = &j->spin_to_world[CHILD];
    wide3x3 sum = {0};
    UNROLLED
    for (uint32_t i = 0; i < 3; i++) {
        const wide3 column = wide3x3_column(first, i);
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
static void follow_child(const solver *s, joint_bundle *j) {
    turn_inertia(s, j);
    push_node(j, CHILD, wide3_neg(wide3_mul(j->mass, linear_part(&j->given))),
              wide3_neg(wide3x3_apply(&j->inertia, spin_part(&j->given))));
    j->damping_impulse = wide3_select(j->active, WIDE3_ZERO, j->damping_impulse);
}

// A calm structure keeps its rows and their factors, as a contact keeps its manifold, and only
// their positions move on. It is calm no more once a row's equation would need other factors.
static void hold_rows(const solver *s, joint_bundle *j) {
    lanes_mask changed = {0};
    for (uint32_t i = 0; i < j->row_count; i++) {
        constraint_row *r = &j->row[i];
        lanes speed = i < j->lock_count
                          ? lanes_fma(-r->equation.by_impulse, r->impulse, r->equation.value)
                          : j->axes[i].speed;
        r->position =
            lanes_select(j->active, lanes_fma(speed, lanes_splat(s->h), r->position), r->position);
        r->incoming = lanes_select(j->active, speed, r->incoming);
        if (stays_out(s, j, i, speed))
            continue;
        const equation e =
            i < j->lock_count ? lock_equation(s, j, r) : axis_equation(s, j, i, speed, &speed);
        r->equation.value = lanes_select(j->active, e.value, r->equation.value);
        if (i >= j->lock_count)
            changed |= (e.corrects != r->equation.corrects) |
                       lanes_less(0.1f * r->equation.by_speed,
                                  lanes_abs(e.by_speed - r->equation.by_speed));
    }
    FOR_EACH_BIT (lane, lanes_bits(changed & j->active))
        structure_in(j, lane)->calm = false;
}

static void follow_move(const solver *s, forest *f) {
    f->iteration = 0;
    const bool some_calm = activate_calm(f, true);
    for (joint_bundle *j = f->end; j-- > f->trees;) {
        if (j->role == ROLE_ROOT)
            continue;
        end_substep(j);
        if (some_calm && lanes_bits(j->active))
            hold_rows(s, j);
    }
    f->aimed = activate_calm(f, false);
    for (joint_bundle *j = f->trees; f->aimed && j < f->end; j++) {
        const uint32_t active = lanes_bits(j->active);
        if (active && j->role != ROLE_ROOT) {
            book_totals(j, j->active);
            active == (1 << LANES) - 1 ? aim(s, j, true) : aim_some(s, j);
        }
        if (active && j->role != ROLE_LOOP)
            follow_child(s, j);
    }
}
