// One tick.
#include "server/dynamics/continuous.h"
#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/pairs/pair_search.h"
#include "server/dynamics/pairs/touch.h"
#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

static bool is_within(point p, point min, point max) {
    return p.x >= min.x && p.y >= min.y && p.z >= min.z && p.x <= max.x && p.y <= max.y &&
           p.z <= max.z;
}

// What counts is the way that it has come since it grew calm, so a tremor does not keep it awake,
// and an overlap that is undone without any velocity does.
static bool stays_calm(const simulation *sim, const body *b, calm_motion *since) {
    const float speed =
        vec3_length(b->velocity) + b->extent.outer * vec3_length(b->angular_velocity);
    if (b->type != PHYSD_BODY_DYNAMIC)
        return speed == 0 && b->turned == 0 && vec3_is_zero(b->translation);
    if (speed > TREMOR_SPEED)
        return false;
    const calm_motion before = b->calm_ticks > 0 ? *since : (calm_motion){0};
    *since = (calm_motion){vec3_add(before.shift, b->translation),
                           vec3_add_scaled(before.turn, b->angular_velocity, sim->dt)};
    const float seconds = max_f((float)(b->calm_ticks + 1) * sim->dt, TREMOR_SECONDS);
    return vec3_length(since->shift) + b->extent.outer * vec3_length(since->turn) <=
           SLEEP_SPEED * seconds;
}

// All that follows from a body's new pose and concerns no other body.
static void settle_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    simulation *sim = context;
    const uint32_t ticks_to_sleep = (uint32_t)(SLEEP_SECONDS * (float)sim->config.rate_hz) + 1;
    for (uint32_t i = begin; i < end; i++) {
        prefetch(&sim->bodies[slot_ahead(sim->islands.awake, i + 4)], sizeof(body));
        const uint32_t slot = sim->islands.awake.slots[i];
        body *b = &sim->bodies[slot];
        continuous_sweep_static(sim, slot);
        const float distance = vec3_length(b->translation);
        b->travel += (double)(distance + b->extent.turning * b->turned);
        const bool may_sleep = (b->flags & (BODY_CAN_SLEEP | BODY_STEERED)) == BODY_CAN_SLEEP;
        b->calm_ticks =
            may_sleep && stays_calm(sim, b, &sim->calm_motions[slot]) ? b->calm_ticks + 1 : 0;

        island_node *node = &sim->islands.nodes[i];
        const bool falls = node->root == i && node->weight == 1 &&
                           b->gravity_scale * vec3_dot(b->velocity, sim->environment.gravity) > 0;
        node->restless |= b->calm_ticks < ticks_to_sleep || falls; // however weak the gravity
        node->outgrew_box = broad_phase_predict(sim, slot);
        node->left_bounds =
            !is_within(b->center, sim->environment.bounds_min, sim->environment.bounds_max);
    }
}

static void settle(simulation *sim) {
    const slot_list awake = sim->islands.awake;
    workers_run(sim->workers, settle_bodies, sim, 0, awake.count, 256);
    for (uint32_t i = 0; i < awake.count; i++)
        if (sim->islands.nodes[i].outgrew_box)
            broad_phase_move(sim, awake.slots[i]);
    if (sim->reshapable.count > 0)
        FOR_EACH_SLOT (slot, slot_set_list(&sim->drives.kinematic))
            body_note_placed(sim, slot);
    slot_set_add_all(&sim->changed[TABLE_MOTION], &sim->awake);
}

static void park_strays(simulation *sim) {
    for (uint32_t i = 0; i < sim->islands.awake.count; i++) {
        const uint32_t slot = sim->islands.awake.slots[i];
        if (!sim->islands.nodes[i].left_bounds)
            continue;
        const point at = sim->bodies[slot].center;
        sim->diverged |= !isfinite(at.x + at.y + at.z);
        body_park(sim, slot);
    }
}

void simulation_step(simulation *sim) {
    sim->tick++;
    sim->shortages = 0;
    sim->diverged = false;
    workers_expect_more(sim->workers, true);

    drive_begin_tick(sim);
    features_on_tick(sim, TICK_BEGIN);
    pair_search_run(sim);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_PAIRS);

    features_on_tick(sim, TICK_COLLIDE);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_CONTACTS);

    islands_find(sim);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_ISLANDS);

    partitions_solve(sim);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_SOLVE);

    drive_end_tick(sim);
    continuous_hold(sim);
    continuous_sweep_fast(sim);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_SWEEP);

    settle(sim);
    features_on_tick(sim, TICK_MOVED);
    touches_update(sim);
    islands_sleep(sim);
    features_on_tick(sim, TICK_END);
    park_strays(sim);
    workers_expect_more(sim->workers, false);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_SETTLE);
}
