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

// Whether a velocity is rising or falling evenly through a calm spell, and not just trembling. For
// a steady acceleration, the mean over the spell is the value at its middle.
static bool accelerates(vec3 mean, vec3 middle, vec3 end, float least_change) {
    const vec3 change = vec3_sub(end, middle);
    const float squared = vec3_length_squared(change);
    return squared > least_change * least_change &&
           fabsf(vec3_dot(vec3_sub(mean, middle), change)) < SLEEP_STEADINESS * squared;
}

// What counts is the way that it has come since it grew calm, so a tremor does not keep it awake,
// and an overlap that is undone without any velocity does.
static bool stays_calm(const simulation *sim, const body *b, calm_motion *since,
                       uint32_t ticks_to_sleep) {
    const float radius = b->extent.outer;
    const float speed = vec3_length(b->velocity) + radius * vec3_length(b->angular_velocity);
    // One that yields is woken if it takes what the solver proposes.
    if (b->type != PHYSD_BODY_DYNAMIC)
        return body_yields(sim, (uint32_t)(b - sim->bodies)) ||
               (speed == 0 && b->turned == 0 && vec3_is_zero(b->translation));
    if (speed > TREMOR_SPEED)
        return false;
    if (b->calm_ticks == 0)
        *since = (calm_motion){0};
    since->shift = vec3_add(since->shift, b->translation);
    since->turn = vec3_add_scaled(since->turn, b->angular_velocity, sim->dt);

    const uint32_t ticks = b->calm_ticks + 1;
    const float seconds = (float)ticks * sim->dt, scale = sqrtf(min_f(radius / SLEEP_RADIUS, 1));
    if (ticks == ticks_to_sleep / 2) {
        since->middle_velocity = b->velocity;
        since->middle_angular_velocity = b->angular_velocity;
    } else if (ticks == ticks_to_sleep) {
        const float least = SLEEP_ACCELERATION * seconds / 2;
        if ((accelerates(vec3_scale(since->shift, 1 / seconds), since->middle_velocity, b->velocity,
                         least) ||
             accelerates(vec3_scale(since->turn, 1 / seconds), since->middle_angular_velocity,
                         b->angular_velocity, least / radius)) &&
            !pairs_hold_fast(sim, (uint32_t)(b - sim->bodies)))
            return false;
    }
    const float shift = vec3_length(since->shift), turn = vec3_length(since->turn);
    const float allowed = SLEEP_SPEED * max_f(seconds, TREMOR_SECONDS);
    return shift + radius * turn <= allowed && shift + b->extent.turning * turn <= scale * allowed;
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
        if (b->calm_ticks == SLEEP_REQUESTED)
            b->calm_ticks = ticks_to_sleep;
        else if (may_sleep && stays_calm(sim, b, &sim->calm_motions[slot], ticks_to_sleep))
            b->calm_ticks++;
        else
            b->calm_ticks = 0;

        island_node *node = &sim->islands.nodes[i];
        const bool falls = node->root == i && node->weight == 1 &&
                           b->gravity_scale * vec3_dot(b->velocity, body_gravity(sim, slot)) > 0;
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

    sleep_requests_begin(sim);
    islands_find(sim);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_ISLANDS);

    partitions_solve(sim);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_SOLVE);

    drive_end_tick(sim);
    continuous_hold(sim);
    continuous_sweep_fast(sim);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_SWEEP);

    sleep_requests_end(sim);
    settle(sim);
    features_on_tick(sim, TICK_MOVED);
    touches_update(sim);
    islands_sleep(sim);
    features_on_tick(sim, TICK_END);
    park_strays(sim);
    workers_expect_more(sim->workers, false);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_SETTLE);
}
