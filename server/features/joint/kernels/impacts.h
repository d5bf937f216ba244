// The part that joints take in impacts (see solver/impacts.h). The trees' factors are not ready
// before a substep, so this is Gauss-Seidel over the rows, one joint at a time.
#pragma once

#include "server/dynamics/solver/impacts.h"
#include "server/features/joint/kernels/prepare.h"

static float speed_in(const velocity_row *rows, const joint_bundle *j, const constraint_row *r,
                      uint32_t lane) {
    const velocity_row *child = &rows[j->rows[CHILD][lane]], *parent = &rows[j->rows[PARENT][lane]];
    return vec3_dot(wide3_lane(&r->linear, lane),
                    vec3_sub(vec3_in(child->linear), vec3_in(parent->linear))) +
           vec3_dot(wide3_lane(&r->arms[CHILD], lane), vec3_in(child->spin)) +
           vec3_dot(wide3_lane(&r->arms[PARENT], lane), vec3_in(parent->spin));
}

static void add_scaled_to(float *xyz, vec3 v, float scale) {
    xyz[0] += v.x * scale;
    xyz[1] += v.y * scale;
    xyz[2] += v.z * scale;
}

static void strike_row(solver *s, joint_bundle *j, uint32_t index, uint32_t lane, float impulse) {
    constraint_row *r = &j->row[index];
    for (uint32_t side = 0; side < 2; side++) {
        velocity_row *v = &s->velocities[j->rows[side][lane]];
        add_scaled_to(
            v->linear,
            vec3_mul(wide3_lane(&r->linear, lane), wide3_lane(&j->inverse_masses[side], lane)),
            side == CHILD ? impulse : -impulse);
        add_scaled_to(v->spin, wide3_lane(&r->arms[side], lane), impulse);
    }
    for (uint32_t copy = lane; copy < LANES; copy += j->lane_count)
        r->step[copy] += impulse;
    impacts_join(s, j->rows[CHILD][lane], j->rows[PARENT][lane], 1);
}

// From the speed u, a lock goes to u' = -u, which does no work. A row at its lower limit keeps
// u' >= -|u|, and likewise at its upper. A motor keeps u, within its strength.
static void bounce_row(solver *s, joint_bundle *j, uint32_t index, uint32_t lane, float mobility) {
    const constraint_row *r = &j->row[index];
    bool lower = true, upper = true;
    float strength = 0;
    if (index >= j->lock_count) {
        const wide4 *bounds = &j->axes[index].bounds;
        const bool is_cone = j->axis_of[index] == AXIS_CONE;
        lower = !is_cone && r->position[lane] < bounds->v.x[lane] + s->touch_gap;
        upper = r->position[lane] > (is_cone ? 0 : bounds->v.y[lane]) - s->touch_gap;
        strength = max_f(bounds->w[lane] * s->h - fabsf(r->impulse[lane]), 0);
    }
    const float least = upper ? -FLT_MAX : -strength, most = lower ? FLT_MAX : strength;
    if (least == most || mobility <= LEAST_MOBILITY[0])
        return;
    const float u = speed_in(s->approaches, j, r, lane), given = r->step[lane];
    const float target = lower && upper ? -u : lower ? -fabsf(u) : upper ? fabsf(u) : u;
    const float step = (target - speed_in(s->velocities, j, r, lane)) / mobility;
    if (fabsf(clamp_f(step, least - given, most - given)) * mobility > BOUNCE_TOLERANCE)
        strike_row(s, j, index, lane,
                   clamp_f(step * s->impact_overshoot, least - given, most - given));
}

static bool is_struck(const solver *s, uint32_t row) {
    const velocity_row *now = &s->velocities[row], *before = &s->approaches[row];
    return !vec3_is_zero(vec3_sub(vec3_in(now->linear), vec3_in(before->linear))) ||
           !vec3_is_zero(vec3_sub(vec3_in(now->spin), vec3_in(before->spin)));
}

static void bounce_bundle(solver *s, joint_bundle *j) {
    lanes mobilities[JOINT_AXES];
    for (uint32_t i = 0; i < j->row_count; i++) {
        mobilities[i] = own_mobility(j, &j->row[i], CHILD) + own_mobility(j, &j->row[i], PARENT);
        if (s->first_round)
            j->row[i].step = LANES_ZERO;
    }
    for (uint32_t lane = 0; lane < j->lane_count; lane++)
        if (is_struck(s, j->rows[CHILD][lane]) || is_struck(s, j->rows[PARENT][lane]))
            for (uint32_t i = 0; i < j->row_count; i++)
                bounce_row(s, j, i, lane, mobilities[i][lane]);
}

static void bounce_forest(solver *s, const forest *f) {
    for (joint_bundle *j = f->trees; j < f->end; j++)
        if (j->role != ROLE_ROOT)
            bounce_bundle(s, j);
}

// The blow counts toward the joints' loads.
static void conclude_forest(const solver *s, const forest *f) {
    (void)s;
    for (joint_bundle *j = f->trees; j < f->end; j++)
        for (uint32_t i = 0; i < j->row_count; i++)
            j->row[i].total += j->row[i].step;
}
