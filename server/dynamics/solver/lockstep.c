#include "server/dynamics/solver/lockstep.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/solver/solver.h"

// The solver that has the body, or NULL if it has taken no substep in this tick.
static solver *solver_of(const simulation *sim, uint32_t slot) {
    const partitions *all = &sim->partitions;
    if (!slot_set_has(&all->packed, slot) || all->all[all->places[slot].partition].failed)
        return NULL;
    return &all->solvers[all->places[slot].partition];
}

void lockstep_show_impulses(simulation *sim, uint32_t slot) {
    solver *s = solver_of(sim, slot);
    partition *p = &sim->partitions.all[sim->partitions.places[slot].partition];
    if (!s || p->shown)
        return;
    p->shown = true;
    for (const bundle_array *a = s->constraints; a < s->constraints + FEATURES_MAX; a++)
        if (a->count > 0 && a->kernels->show)
            a->kernels->show(s, 0, a->count, 0);
}

// A body's share of a solver.
typedef struct share {
    velocity_row *velocity; // NULL if it has none
    body_bundle *bundle;
    uint32_t lane;
} share;

static inline share share_in(const solver *s, uint32_t row) {
    return (share){&s->velocities[row], &s->bodies[row / LANES], row % LANES};
}

static inline share share_of(const simulation *sim, uint32_t slot) {
    const solver *s = solver_of(sim, slot);
    return s ? share_in(s, sim->partitions.places[slot].row) : (share){0};
}

placement lockstep_placement(const simulation *sim, uint32_t slot) {
    const body *b = &sim->bodies[slot];
    const share own = share_of(sim, slot);
    if (own.velocity) {
        const vec3 v = wide3_lane(&own.bundle->rotation.v, own.lane);
        const quat turn = {v.x, v.y, v.z, own.bundle->rotation.w[own.lane]};
        return (placement){point_add(b->center, wide3_lane(&own.bundle->translation, own.lane)),
                           quat_normalize(quat_mul(turn, b->rotation))};
    }
    if (b->type != PHYSD_BODY_KINEMATIC || sim->partitions.substep == 0)
        return (placement){b->center, b->rotation};
    const float elapsed = sim->dt * (float)sim->partitions.substep / (float)sim->config.substeps;
    const vec3 turn = vec3_scale(b->angular_velocity, elapsed);
    return (placement){
        point_add(b->center, vec3_scale(b->velocity, elapsed)),
        vec3_is_zero(turn) ? b->rotation
                           : quat_normalize(quat_mul(quat_from_turn(turn), b->rotation)),
    };
}

vec3 lockstep_velocity(const simulation *sim, uint32_t slot) {
    const share own = share_of(sim, slot);
    return own.velocity ? vec3_in(own.velocity->linear) : sim->bodies[slot].velocity;
}

vec3 lockstep_angular_velocity(const simulation *sim, uint32_t slot) {
    const solver *s = solver_of(sim, slot);
    return s ? KERNELS(body_kernels)->angular_velocity(s, sim->partitions.places[slot].row)
             : sim->bodies[slot].angular_velocity;
}

// What the constraints did last is the velocity less the unconstrained one, and must stay so.
static inline void shift(float *xyz, wide3 *unconstrained, uint32_t lane, vec3 to) {
    unconstrained->x[lane] = to.x - (xyz[0] - unconstrained->x[lane]);
    unconstrained->y[lane] = to.y - (xyz[1] - unconstrained->y[lane]);
    unconstrained->z[lane] = to.z - (xyz[2] - unconstrained->z[lane]);
    xyz[0] = to.x;
    xyz[1] = to.y;
    xyz[2] = to.z;
}

static void shift_angular_velocity(const body *b, share own, vec3 change) {
    const vec3 local = quat_unrotate(quat_mul(b->rotation, b->principal_axes), change);
    const vec3 spin = {local.x / b->inv_sqrt_inertia.x, local.y / b->inv_sqrt_inertia.y,
                       local.z / b->inv_sqrt_inertia.z};
    shift(own.velocity->spin, &own.bundle->unconstrained.spin, own.lane,
          vec3_add(vec3_in(own.velocity->spin), spin));
}

// A body that has no solver yet may turn out to be in a subdivided one.
static void note_kick(simulation *sim, uint32_t slot, vec3 linear, vec3 angular) {
    partitions *all = &sim->partitions;
    const solver *s = solver_of(sim, slot);
    if (s && s->subdivision == 1)
        return;
    const velocity_kick before =
        slot_set_has(&all->kicked, slot) ? all->kicks[slot] : (velocity_kick){0};
    all->kicks[slot] =
        (velocity_kick){vec3_add(before.linear, linear), vec3_add(before.angular, angular)};
    slot_set_add(&all->kicked, slot);
}

void lockstep_set_velocity(simulation *sim, uint32_t slot, vec3 linear) {
    note_kick(sim, slot, vec3_sub(linear, lockstep_velocity(sim, slot)), (vec3){0});
    const share own = share_of(sim, slot);
    if (own.velocity)
        shift(own.velocity->linear, &own.bundle->unconstrained.linear, own.lane, linear);
    else
        sim->bodies[slot].velocity = linear;
}

void lockstep_set_angular_velocity(simulation *sim, uint32_t slot, vec3 angular) {
    const vec3 change = vec3_sub(angular, lockstep_angular_velocity(sim, slot));
    note_kick(sim, slot, (vec3){0}, change);
    const share own = share_of(sim, slot);
    if (own.velocity)
        shift_angular_velocity(&sim->bodies[slot], own, change);
    else
        sim->bodies[slot].angular_velocity = angular;
}

void lockstep_add_kicks(const solver *s, float part) {
    const partitions *all = &s->sim->partitions;
    for (uint32_t row = 0; all->kicked.count > 0 && row < s->member_count; row++) {
        const uint32_t slot = s->slots[row];
        if (!slot_set_has(&all->kicked, slot))
            continue;
        const share own = share_in(s, row);
        shift(own.velocity->linear, &own.bundle->unconstrained.linear, own.lane,
              vec3_add_scaled(vec3_in(own.velocity->linear), all->kicks[slot].linear, part));
        shift_angular_velocity(&s->sim->bodies[slot], own,
                               vec3_scale(all->kicks[slot].angular, part));
    }
}
