#include "server/dynamics/drive.h"

#include "proto/limit.h"
#include "server/base/math/trig.h"
#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

// Like vec3_clamp_length, for vectors whose squares a float cannot hold.
static vec3 clamp_huge(vec3 v, float limit) {
    const float largest = vec3_largest(vec3_abs(v));
    return largest > limit ? vec3_scale(v, limit / largest) : v;
}

// Cuts a push down to what changes a velocity, about the slowest axis, by `change`.
static load within(const simulation *sim, uint32_t slot, load push, float change) {
    const float inv_sqrt_inertia = vec3_smallest(sim->bodies[slot].inv_sqrt_inertia);
    return (load){clamp_huge(push.force, sim->briefs[slot].mass * change),
                  clamp_huge(push.torque, change / (inv_sqrt_inertia * inv_sqrt_inertia))};
}

static void nudge(simulation *sim, uint32_t slot) {
    island_wake(sim, slot);
    slot_set_add(&sim->nudged, slot);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
}

// ---- Impulses and forces ------------------------------------------------------------------------

// W J = S S^T J.
static vec3 turning_from(const body *b, vec3 angular_impulse) {
    const mat3 spin_to_world = body_spin_to_world(b, b->rotation);
    return mat3_apply(&spin_to_world, mat3_apply_transposed(&spin_to_world, angular_impulse));
}

float drive_mobility(const simulation *sim, uint32_t slot, vec3 lever, vec3 direction) {
    const body *b = &sim->bodies[slot];
    const vec3 moment = vec3_cross(lever, direction);
    return vec3_dot(vec3_mul(direction, body_inverse_mass(b)), direction) +
           vec3_dot(turning_from(b, moment), moment);
}

__attribute__((flatten)) void drive_impulse(simulation *sim, uint32_t slot, vec3 linear,
                                            vec3 angular) {
    if (!body_responds(sim, slot))
        return;
    body *b = &sim->bodies[slot];
    const load impulse = within(sim, slot, (load){linear, angular}, ACCELERATION_MAX);
    b->velocity = vec3_add(b->velocity, vec3_mul(impulse.force, body_inverse_mass(b)));
    if (!vec3_is_zero(angular))
        b->angular_velocity = vec3_add(b->angular_velocity, turning_from(b, impulse.torque));
    body_limit_velocity(sim, b);
    nudge(sim, slot);
}

static void add_load(simulation *sim, uint32_t slot, vec3 force, vec3 torque) {
    load *sum = &sim->drives.loads[slot];
    *sum = (load){vec3_add(sum->force, force), vec3_add(sum->torque, torque)};
    slot_set_add(&sim->drives.loaded, slot);
    nudge(sim, slot);
}

void drive_force(simulation *sim, uint32_t slot, vec3 force, vec3 torque, uint32_t ticks) {
    if (!body_responds(sim, slot))
        return;
    if (sim->drives.lasting_force_count == 2 * sim->config.max_bodies)
        drive_forget_dropped(sim);
    if (ticks > 1)
        sim->drives.lasting_forces[sim->drives.lasting_force_count++] =
            (lasting_force){slot, ticks, force, torque};
    else
        add_load(sim, slot, force, torque);
}

static void sift_lasting_forces(simulation *sim) {
    dropped_forces *dropped = &sim->drives.dropped_forces;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sim->drives.lasting_force_count; i++) {
        const lasting_force *f = &sim->drives.lasting_forces[i];
        const bool is_dropped =
            slot_set_has(&dropped->slots, f->slot) && i < dropped->below[f->slot];
        if (i < dropped->tallied)
            dropped->tallies[f->slot] = 0;
        if (f->ticks_left > 0 && !is_dropped)
            sim->drives.lasting_forces[kept++] = *f;
    }
    sim->drives.lasting_force_count = kept;
    dropped->tallied = dropped->count = 0;
    slot_set_clear(&dropped->slots);
}

static void drop_lasting_forces(simulation *sim, uint32_t slot) {
    dropped_forces *dropped = &sim->drives.dropped_forces;
    for (; dropped->tallied < sim->drives.lasting_force_count; dropped->tallied++)
        dropped->tallies[sim->drives.lasting_forces[dropped->tallied].slot]++;
    dropped->count += dropped->tallies[slot];
    dropped->tallies[slot] = 0;
    dropped->below[slot] = sim->drives.lasting_force_count;
    slot_set_add(&dropped->slots, slot);
}

uint32_t drive_acting_count(const simulation *sim) {
    return sim->drives.lasting_force_count - sim->drives.dropped_forces.count;
}

void drive_forget_dropped(simulation *sim) {
    if (sim->drives.dropped_forces.slots.count > 0)
        sift_lasting_forces(sim);
}

vec3 drive_expected_velocity(const simulation *sim, uint32_t slot) {
    const body *b = &sim->bodies[slot];
    if (!slot_set_has(&sim->drives.loaded, slot))
        return b->velocity;
    const vec3 force = within(sim, slot, sim->drives.loads[slot], ACCELERATION_MAX).force;
    return vec3_clamp_length(
        vec3_add_scaled(b->velocity, vec3_mul(force, body_inverse_mass(b)), sim->dt),
        sim->environment.max_speed);
}

// ---- Kinematic bodies ---------------------------------------------------------------------------

// A kinematic body turns about its shape's origin, so that is its centre.
static void steer(const simulation *sim, body *b, const kinematic_target *target) {
    const float per_second = 1 / ((float)target->ticks_left * sim->dt);
    const vec3 turn = quat_to_turn(quat_mul(target->rotation, quat_conjugate(b->rotation)));
    b->velocity = vec3_clamp_length(vec3_scale(point_sub(target->position, b->center), per_second),
                                    (float)LIMIT_SPEED);
    b->angular_velocity = vec3_scale(turn, per_second);
}

void drive_to(simulation *sim, uint32_t slot, kinematic_target target) {
    body *b = &sim->bodies[slot];
    if (!body_is_in_play(b))
        return;
    sim->drives.targets[slot] = target;
    b->flags |= BODY_STEERED;
    steer(sim, b, &target);
    nudge(sim, slot);
}

static void stop_steering(body *b) {
    b->flags &= (uint8_t)~BODY_STEERED;
    b->velocity = b->angular_velocity = (vec3){0};
}

static void move_kinematic(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    const vec3 turn = vec3_scale(b->angular_velocity, sim->dt);
    const point from = b->center;
    b->previous_rotation = b->rotation;
    b->turned = vec3_length(turn);
    if (b->flags & BODY_STEERED && --sim->drives.targets[slot].ticks_left == 0) {
        b->center = sim->drives.targets[slot].position;
        b->rotation = sim->drives.targets[slot].rotation;
        stop_steering(b);
    } else {
        b->center = point_add(from, vec3_scale(b->velocity, sim->dt));
        if (b->turned > 0)
            b->rotation = quat_normalize(quat_mul(quat_from_turn(turn), b->rotation));
    }
    b->translation = point_sub(b->center, from);
}

// ---- Both ---------------------------------------------------------------------------------------

void drive_cancel(simulation *sim, uint32_t slot) {
    if (sim->bodies[slot].flags & BODY_STEERED)
        stop_steering(&sim->bodies[slot]);
    if (slot_set_has(&sim->drives.loaded, slot))
        sim->drives.loads[slot] = (load){0};
    slot_set_remove(&sim->drives.loaded, slot);
    if (sim->drives.lasting_force_count > 0)
        drop_lasting_forces(sim, slot);
}

void drive_replace(simulation *sim, uint32_t slot, const load *push,
                   const kinematic_target *target) {
    body *b = &sim->bodies[slot];
    if (slot_set_has(&sim->drives.loaded, slot))
        sim->drives.loads[slot] = (load){0};
    slot_set_remove(&sim->drives.loaded, slot);
    if (push && body_responds(sim, slot))
        add_load(sim, slot, push->force, push->torque);
    b->flags &= (uint8_t)~BODY_STEERED;
    if (target && b->type == PHYSD_BODY_KINEMATIC && body_is_in_play(b)) {
        b->flags |= BODY_STEERED;
        sim->drives.targets[slot] = *target;
    }
}

void drive_spend_lasting_forces(simulation *sim, const slot_set *bodies, simulation *copies) {
    drive_forget_dropped(sim);
    for (uint32_t i = 0; i < sim->drives.lasting_force_count; i++) {
        lasting_force *lasting = &sim->drives.lasting_forces[i];
        if (!slot_set_has(bodies, lasting->slot))
            continue;
        add_load(copies, lasting->slot, lasting->force, lasting->torque);
        lasting->ticks_left--;
    }
    sift_lasting_forces(sim);
}

void drive_begin_tick(simulation *sim) {
    drive_spend_lasting_forces(sim, &sim->present, sim);
    FOR_EACH_SLOT (slot, slot_set_list(&sim->drives.loaded))
        sim->drives.loads[slot] = within(sim, slot, sim->drives.loads[slot], ACCELERATION_MAX);
}

void drive_end_tick(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_list(&sim->drives.kinematic))
        if (!body_yields(sim, slot))
            move_kinematic(sim, slot);
    FOR_EACH_SLOT (slot, slot_set_take(&sim->drives.loaded))
        sim->drives.loads[slot] = (load){0};
}
