#include "server/participant/forces.h"

#include "server/dynamics/solver/lockstep.h"
#include "server/dynamics/tuning.h"

#include <xxhash.h>

forces forces_create(memory *m, simulation *sim) {
    const uint32_t count = sim->config.max_bodies;
    return (forces){
        .sim = sim,
        .staged = {MEMORY_ARRAY(m, staged_push, count), MEMORY_ARRAY(m, uint32_t, count), 0},
        .sum = {MEMORY_ARRAY(m, staged_push, count), MEMORY_ARRAY(m, uint32_t, count), 0},
        .carries = MEMORY_ARRAY(m, carry, count),
        .carrying = slot_set_create(m, count),
        .masses = MEMORY_ARRAY(m, struct cached_mass, count),
    };
}

// ---- Reading ------------------------------------------------------------------------------------

static inline const carry *carry_of(const forces *f, uint32_t slot) {
    static const carry none;
    return slot_set_has(&f->carrying, slot) ? &f->carries[slot] : &none;
}

static inline physd_fix3 inverse_mass_of(forces *f, uint32_t slot) {
    const float mass = f->sim->briefs[slot].mass;
    struct cached_mass *known = &f->masses[slot];
    if (mass != known->mass)
        *known = (struct cached_mass){
            physd_fix_div(PHYSD_FIX_ONE, physd_fix_from_double((double)mass)), mass};
    const vec3 axes = body_inverse_mass(&f->sim->bodies[slot]);
    return physd_fix3_of(axes.x > 0 ? known->inverse : 0, axes.y > 0 ? known->inverse : 0,
                         axes.z > 0 ? known->inverse : 0);
}

// The inverse inertia in world axes: S S^T, for the S of solver.h.
static void read_inertia(const simulation *sim, uint32_t slot, physd_fix3 rows[3]) {
    const quat rotation = lockstep_placement(sim, slot).rotation;
    const mat3 s =
        body_responds(sim, slot) ? body_spin_to_world(&sim->bodies[slot], rotation) : (mat3){0};
    rows[0] = fix3_from_vec3(mat3_apply(&s, (vec3){s.x.x, s.y.x, s.z.x}));
    rows[1] = fix3_from_vec3(mat3_apply(&s, (vec3){s.x.y, s.y.y, s.z.y}));
    rows[2] = fix3_from_vec3(mat3_apply(&s, (vec3){s.x.z, s.y.z, s.z.z}));
}

static void read_pose(const simulation *sim, uint32_t slot, physd_law_body *out) {
    const placement at = lockstep_placement(sim, slot);
    const float rotation[] = {at.rotation.x, at.rotation.y, at.rotation.z, at.rotation.w};
    out->center = fix3_from_point(at.center);
    out->position = physd_fix3_sub(
        out->center, fix3_from_vec3(quat_rotate(at.rotation, sim->bodies[slot].local_center)));
    for (int i = 0; i < 4; i++)
        out->rotation[i] = physd_fix_from_double((double)rotation[i]);
}

aabb forces_bounds(const simulation *sim, uint32_t slot, point origin) {
    const body *b = &sim->bodies[slot];
    const placement at = lockstep_placement(sim, slot);
    const vec3 position =
        vec3_sub(point_sub(at.center, origin), quat_rotate(at.rotation, b->local_center));
    return shape_bounds(&b->shape, (pose){position, at.rotation});
}

static void read_extent(const simulation *sim, uint32_t slot, physd_law_body *out) {
    const body *b = &sim->bodies[slot];
    const aabb bounds = forces_bounds(sim, slot, b->center);
    out->min = fix3_from_point(point_add(b->center, bounds.min));
    out->max = fix3_from_point(point_add(b->center, bounds.max));
    out->volume = shape_is_solid(&b->shape)
                      ? physd_fix_from_double((double)shape_mass_of(&b->shape).volume)
                      : 0;
}

void forces_read_body(forces *f, uint32_t slot, uint32_t parts, physd_law_body *out) {
    const simulation *sim = f->sim;
    const body *b = &sim->bodies[slot];
    out->type = b->type;
    out->asleep = b->type != PHYSD_BODY_STATIC && !body_is_awake(sim, slot);
    out->sensor = b->flags & BODY_SENSOR;
    out->layer = b->layer;
    out->user = b->user;
    out->mass = physd_fix_from_double((double)sim->briefs[slot].mass);
    out->inverse_mass = inverse_mass_of(f, slot);
    if (parts & PHYSD_PART_VELOCITY)
        out->velocity =
            physd_fix3_add(fix3_from_vec3(lockstep_velocity(sim, slot)), carry_of(f, slot)->linear);
    if (parts & PHYSD_PART_ANGULAR_VELOCITY)
        out->angular_velocity = physd_fix3_add(fix3_from_vec3(lockstep_angular_velocity(sim, slot)),
                                               carry_of(f, slot)->angular);
    if (parts & PHYSD_PART_POSE)
        read_pose(sim, slot, out);
    if (parts & PHYSD_PART_INERTIA)
        read_inertia(sim, slot, out->inverse_inertia);
    if (parts & PHYSD_PART_EXTENT)
        read_extent(sim, slot, out);
}

// ---- Staging ------------------------------------------------------------------------------------

static inline void accumulate(physd_fix3 *sum, const physd_fix3 *more, bool *overflow) {
    for (int i = 0; i < 3; i++)
        sum->axis[i] = physd_fix_add_checked(sum->axis[i], more->axis[i], overflow);
}

static inline staged_push *add_push(push_list *list, uint32_t slot, const physd_fix3 *force,
                                    const physd_fix3 *torque) {
    uint32_t *place = &list->places[slot];
    if (*place >= list->count || list->all[*place].slot != slot) {
        *place = list->count++;
        staged_push *fresh = &list->all[*place];
        fresh->force = (physd_fix3){0};
        fresh->slot = slot;
        fresh->turns = fresh->overflow = false;
    }
    staged_push *p = &list->all[*place];
    if (force)
        accumulate(&p->force, force, &p->overflow);
    if (torque && p->turns)
        accumulate(&p->torque, torque, &p->overflow);
    else if (torque)
        p->torque = *torque;
    p->turns |= torque != NULL;
    return p;
}

void forces_stage(forces *f, uint32_t slot, const physd_fix3 *force, const physd_fix3 *torque) {
    if (body_responds(f->sim, slot))
        add_push(&f->staged, slot, force, torque);
}

void forces_settle(forces *f, bool accepted) {
    if (accepted && f->sum.count == 0) {
        const push_list empty = f->sum;
        f->sum = f->staged;
        f->staged = empty;
    }
    for (const staged_push *p = f->staged.all; accepted && p < f->staged.all + f->staged.count; p++)
        add_push(&f->sum, p->slot, &p->force, p->turns ? &p->torque : NULL)->overflow |=
            p->overflow;
    f->staged.count = 0;
}

// ---- Applying -----------------------------------------------------------------------------------

static inline bool is_zero(physd_fix3 v) {
    return (v.x | v.y | v.z) == 0;
}

// Of a number below 2^31. How it rounds does not matter, as the carry takes what is left.
static inline double to_double_fast(physd_fix a) {
    return (double)(int64_t)(a >> 32) * 0x1p-32 + (double)(uint32_t)a * 0x1p-64;
}

static inline bool is_within(physd_fix3 change, float cap) {
    const physd_ufix sizes = physd_fix_magnitude(change.x) | physd_fix_magnitude(change.y) |
                             physd_fix_magnitude(change.z);
    const double x = to_double_fast(change.x), y = to_double_fast(change.y),
                 z = to_double_fast(change.z);
    return sizes >> (64 + 30) == 0 && x * x + y * y + z * z <= (double)cap * (double)cap;
}

// What the solver would flush to 0 stays in the carry.
static inline float for_solver(physd_fix speed) {
    const float near = (float)to_double_fast(speed);
    return fabsf(near) > 2 * SPEED_EPSILON ? near : 0;
}

// carry += change + v. Returns the float near that sum, which the caller then takes off again.
static inline vec3 round_with_carry(physd_fix3 *carried, physd_fix3 change, vec3 solvers) {
    *carried = physd_fix3_add(physd_fix3_add(*carried, change), fix3_from_vec3(solvers));
    return (vec3){for_solver(carried->x), for_solver(carried->y), for_solver(carried->z)};
}

static inline void change_velocity(forces *f, uint32_t slot, physd_fix3 linear,
                                   physd_fix3 angular) {
    simulation *sim = f->sim;
    carry *c = &f->carries[slot];
    if (!slot_set_has(&f->carrying, slot)) {
        *c = (carry){0};
        slot_set_add(&f->carrying, slot);
    }
    if (!is_zero(linear)) {
        const vec3 held = round_with_carry(&c->linear, linear, lockstep_velocity(sim, slot));
        lockstep_set_velocity(sim, slot, held);
        c->linear = physd_fix3_sub(c->linear, fix3_from_vec3(held));
    }
    if (!is_zero(angular)) {
        lockstep_set_angular_velocity(
            sim, slot,
            round_with_carry(&c->angular, angular, lockstep_angular_velocity(sim, slot)));
        c->angular =
            physd_fix3_sub(c->angular, fix3_from_vec3(lockstep_angular_velocity(sim, slot)));
    }
}

static inline bool apply_push(forces *f, const physd_substep *step, const staged_push *p) {
    simulation *sim = f->sim;
    bool overflow = p->overflow;
    physd_law_body b;
    b.inverse_mass = inverse_mass_of(f, p->slot);
    const physd_fix3 linear = physd_velocity_change(step, &b, p->force, &overflow);
    physd_fix3 angular = {0};
    overflow |= !is_within(linear, sim->environment.max_speed);
    if (p->turns) {
        read_inertia(sim, p->slot, b.inverse_inertia);
        angular = physd_angular_velocity_change(step, &b, p->torque, &overflow);
        overflow |= !is_within(angular, sim->environment.max_angular_speed);
    }
    if (!overflow && is_zero(linear) && is_zero(angular))
        return true;
    island_wake(sim, p->slot);
    if (!overflow)
        change_velocity(f, p->slot, linear, angular);
    return !overflow;
}

bool forces_apply(forces *f, const physd_substep *step, uint32_t *culprit) {
    *culprit = UINT32_MAX;
    for (const staged_push *p = f->sum.all; p < f->sum.all + f->sum.count; p++)
        if (!apply_push(f, step, p))
            *culprit = min_u32(*culprit, p->slot);
    f->sum.count = 0;
    return *culprit == UINT32_MAX;
}

bool carry_is_sound(const carry *c) {
    const physd_ufix sizes = physd_fix_magnitude(c->linear.x) | physd_fix_magnitude(c->linear.y) |
                             physd_fix_magnitude(c->linear.z) | physd_fix_magnitude(c->angular.x) |
                             physd_fix_magnitude(c->angular.y) | physd_fix_magnitude(c->angular.z);
    return sizes < (physd_ufix)PHYSD_FIX(1 << 20);
}

void forces_end_tick(forces *f) {
    FOR_EACH_SLOT (slot, slot_set_list(&f->carrying))
        if (!body_is_awake(f->sim, slot) || !carry_is_sound(&f->carries[slot]))
            slot_set_remove(&f->carrying, slot);
}

uint64_t forces_hash(forces *f) {
    uint64_t sum = 0;
    FOR_EACH_SLOT (slot, slot_set_list(&f->carrying))
        sum += XXH3_64bits_withSeed(&f->carries[slot], sizeof(carry), slot);
    return sum;
}
