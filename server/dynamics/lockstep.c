#include "server/dynamics/lockstep.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/solver.h"

// A group with a solver and memory of its own.
typedef struct cohort {
    solver solver;
    workbench bench;
    group group;
    bool planned;
    bool shown; // its contacts have the impulses of its last substep
} cohort;

// Two groups in a row weigh more than GROUP_WEIGHT, and each substep may start one more.
lockstep lockstep_create(memory *m, uint32_t max_bodies, uint32_t max_contacts,
                         uint32_t max_joints) {
    const size_t weight =
        max_bodies + (size_t)MANIFOLDS_PER_PAIR * max_contacts + (size_t)JOINT_WEIGHT * max_joints;
    return (lockstep){
        .cohorts = MEMORY_ARRAY(m, cohort, 2 * weight / GROUP_WEIGHT + SUBSTEPS_MAX),
        .aboard = slot_set_create(m, max_bodies),
        .berths = MEMORY_ARRAY(m, berth, max_bodies),
    };
}

void lockstep_destroy(lockstep *l) {
    for (uint32_t i = 0; i < l->most; i++) {
        memory_free(&l->cohorts[i].bench.plan.memory);
        memory_free(&l->cohorts[i].bench.bundles.memory);
    }
}

// ---- The tick -----------------------------------------------------------------------------------

// One substep of a cohort, with the planning before its first and the storing after its last.
static void advance(const simulation *sim, cohort *c, workers *pool) {
    if (!c->planned) {
        c->planned = true;
        c->bench.ran_out = !solver_plan(&c->solver, sim, &c->group, &c->bench, pool);
        if (!c->bench.ran_out)
            solver_begin(&c->solver);
    }
    if (c->bench.ran_out)
        return;
    solver_substep(&c->solver);
    c->shown = false;
    if (sim->lockstep.substep + 1 == sim->config.substeps)
        solver_end(&c->solver);
}

static void advance_small(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const simulation *sim = context;
    for (cohort *c = sim->lockstep.cohorts + begin; c < sim->lockstep.cohorts + end; c++)
        if (c->group.weight < SHARED_WEIGHT)
            advance(sim, c, NULL);
}

// A sleeping island has no contact or joint with an awake one, so the cohorts that are under way
// stay as they are.
static void take_aboard(simulation *sim) {
    lockstep *l = &sim->lockstep;
    if (sim->awake.count != l->awake_count) {
        islands_find(sim);
        l->awake_count = sim->awake.count;
    } else if (l->substep > 0) {
        return;
    }
    groups_pack(sim, &l->aboard);
    for (const group *g = sim->groups.all; g < sim->groups.all + sim->groups.count; g++) {
        for (uint32_t row = 0; row < g->member_count; row++) {
            const uint32_t slot = sim->groups.members[g->first_member + row];
            l->berths[slot] = (berth){l->count, row};
            slot_set_add(&l->aboard, slot);
        }
        l->cohorts[l->count].group = *g;
        l->cohorts[l->count++].planned = false;
    }
    l->most = max_u32(l->most, l->count);
}

void lockstep_solve(simulation *sim) {
    lockstep *l = &sim->lockstep;
    l->awake_count = sim->awake.count;
    for (l->substep = 0; l->substep < sim->config.substeps; l->substep++) {
        stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_SOLVE);
        l->hook.run(l->hook.context, l->substep);
        stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_LAWS);
        take_aboard(sim);
        workers_run(sim->workers, advance_small, sim, 0, l->count, 1);
        for (cohort *c = l->cohorts; c < l->cohorts + l->count; c++)
            if (c->group.weight >= SHARED_WEIGHT)
                advance(sim, c, sim->workers);
    }
    for (const cohort *c = l->cohorts; c < l->cohorts + l->count; c++) {
        sim->shortages |= c->bench.ran_out ? SHORT_OF_MEMORY : 0;
    }
    l->count = l->substep = 0;
    slot_set_clear(&l->aboard);
}

// ---- Bodies in mid-tick -------------------------------------------------------------------------

// The solver that has the body, or NULL if it has taken no substep in this tick.
static solver *solver_of(const simulation *sim, uint32_t slot) {
    const lockstep *l = &sim->lockstep;
    if (!slot_set_has(&l->aboard, slot))
        return NULL;
    cohort *c = &l->cohorts[l->berths[slot].cohort];
    return c->bench.ran_out ? NULL : &c->solver;
}

// The solver reads these only before its first substep, and writes them again after its last.
static void show_lane(const contact_bundle *from, uint32_t lane) {
    contact *c = (contact *)from->head.items.at[lane];
    for (uint32_t i = 0; i < c->count; i++)
        c->impulses[i] = from->points[i].impulse[lane];
    c->slide_impulse = vec3_add_scaled(
        vec3_scale(wide3_lane(&from->tangents[0], lane), from->slide_impulses[0][lane]),
        wide3_lane(&from->tangents[1], lane), from->slide_impulses[1][lane]);
}

void lockstep_show_impulses(simulation *sim, uint32_t slot) {
    const solver *s = solver_of(sim, slot);
    cohort *c = &sim->lockstep.cohorts[sim->lockstep.berths[slot].cohort];
    if (!s || c->shown)
        return;
    c->shown = true;
    for (uint32_t i = 0; i < s->contact_count; i++)
        for (uint32_t lane = 0; lane < LANES; lane++)
            show_lane(&s->contacts[i], lane);
}

// A body's share of a solver.
typedef struct share {
    velocity_row *velocity; // NULL if it has none
    body_bundle *bundle;
    uint32_t lane;
} share;

static inline share share_of(const simulation *sim, uint32_t slot) {
    const solver *s = solver_of(sim, slot);
    if (!s)
        return (share){0};
    const uint32_t row = sim->lockstep.berths[slot].row;
    return (share){&s->velocities[row], &s->bodies[row / LANES], row % LANES};
}

static vec3 vec3_in(const float *xyz) {
    return (vec3){xyz[0], xyz[1], xyz[2]};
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
    if (b->type != PHYSD_BODY_KINEMATIC || sim->lockstep.substep == 0)
        return (placement){b->center, b->rotation};
    const float elapsed = sim->dt * (float)sim->lockstep.substep / (float)sim->config.substeps;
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

// Rounded as the solver does when it stores the body.
vec3 lockstep_angular_velocity(const simulation *sim, uint32_t slot) {
    const vec3 first = sim->bodies[slot].angular_velocity;
    const share own = share_of(sim, slot);
    if (!own.velocity)
        return first;
    const wide3x3 *to_world = &own.bundle->spin_to_world;
    const vec3 s =
        vec3_sub(vec3_in(own.velocity->spin), wide3_lane(&own.bundle->first_spin, own.lane));
    const vec3 x = wide3_lane(&to_world->x, own.lane), y = wide3_lane(&to_world->y, own.lane),
               z = wide3_lane(&to_world->z, own.lane);
    return vec3_add(first, (vec3){fmaf(z.x, s.z, fmaf(y.x, s.y, x.x * s.x)),
                                  fmaf(z.y, s.z, fmaf(y.y, s.y, x.y * s.x)),
                                  fmaf(z.z, s.z, fmaf(y.z, s.y, x.z * s.x))});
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

void lockstep_set_velocity(simulation *sim, uint32_t slot, vec3 linear) {
    const share own = share_of(sim, slot);
    if (own.velocity)
        shift(own.velocity->linear, &own.bundle->unconstrained.linear, own.lane, linear);
    else
        sim->bodies[slot].velocity = linear;
}

void lockstep_set_angular_velocity(simulation *sim, uint32_t slot, vec3 angular) {
    body *b = &sim->bodies[slot];
    const share own = share_of(sim, slot);
    if (!own.velocity) {
        b->angular_velocity = angular;
        return;
    }
    const vec3 local = quat_unrotate(quat_mul(b->rotation, b->principal_axes),
                                     vec3_sub(angular, lockstep_angular_velocity(sim, slot)));
    const vec3 change = {local.x / b->inv_sqrt_inertia.x, local.y / b->inv_sqrt_inertia.y,
                         local.z / b->inv_sqrt_inertia.z};
    shift(own.velocity->spin, &own.bundle->unconstrained.spin, own.lane,
          vec3_add(vec3_in(own.velocity->spin), change));
}
