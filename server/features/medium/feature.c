// Media as a feature: whom they wake and keep awake, their gravity, and what the solver is told.
#include "server/dynamics/island_link.h"
#include "server/dynamics/tuning.h"
#include "server/features/features.h"
#include "server/features/medium/bundle.h"
#include "server/features/medium/medium.h"
#include "server/features/medium/tuning.h"

typedef struct medium_tick {
    uint32_t first_edge, end_edge; // its own, among those of the islands
    slot_set anchored;             // room for the roots of islands
} medium_tick;

static medium_tick *tick_of(const simulation *sim) {
    return sim->feature_states[FEATURE_MEDIUM];
}

static void *create(const simulation *sim, memory *m) {
    medium_tick *tick = MEMORY_ARRAY(m, medium_tick, 1);
    if (tick)
        tick->anchored = slot_set_create(m, sim->config.max_bodies);
    return tick;
}

// How far a body's centre is outside a sensor, once it has moved by `travel` against that.
static float distance_after(const body *sensor, const body *visitor, vec3 travel) {
    return shape_distance(&sensor->shape, pose_unapply(body_pose(sensor, visitor->center), travel));
}

// Whether the pair is of a medium and a dynamic body that may be in it during this tick.
static bool is_visit(const simulation *sim, const active_pair *e) {
    if (!e->sensor || !slot_set_has(&sim->media, e->a) || !body_responds(sim, e->b))
        return false;
    const body *sensor = &sim->bodies[e->a], *visitor = &sim->bodies[e->b];
    if (e->touching)
        return true;
    const vec3 drift =
        vec3_sub(drive_expected_velocity(sim, e->b), body_velocity_at(sensor, visitor->center));
    return distance_after(sensor, visitor, (vec3){0}) <
           visitor->extent.outer + vec3_length(drift) * sim->dt + sim->contact_margin;
}

static inline void each_visit(simulation *sim, void (*take)(simulation *, const active_pair *)) {
    for (uint32_t i = 0; sim->media.count > 0 && i < sim->active.count; i++)
        if (is_visit(sim, &sim->active.entries[i]))
            take(sim, &sim->active.entries[i]);
}

// A sleeper's pair is active only if the medium is new, has changed or is moving.
static void wake_visitor(simulation *sim, const active_pair *e) {
    island_wake_ring(sim, e->b);
}

static void wake_visitors(simulation *sim) {
    each_visit(sim, wake_visitor);
}

// ---- Gravity ------------------------------------------------------------------------------------

// Each gravity counts for its share of the path that the body's centre takes at this mean velocity.
// Gravity acts at the start of each substep, so that path lags by half of one.
static vec3 shift_along(const simulation *sim, uint32_t slot, vec3 mean) {
    const body *visitor = &sim->bodies[slot];
    const float lag = sim->dt / (float)(2 * sim->config.substeps);
    vec3 shift = {0};
    float left = 1;
    for (uint32_t m = NO_MEDIUM; left > 0 && (m = medium_next(sim, slot, m)) != NO_MEDIUM;) {
        if (!medium_of(sim, m)->has_gravity)
            continue;
        const body *sensor = &sim->bodies[m];
        const vec3 drift = vec3_sub(mean, body_velocity_at(sensor, visitor->center));
        const float before = distance_after(sensor, visitor, vec3_scale(drift, -lag)),
                    after = distance_after(sensor, visitor, vec3_scale(drift, sim->dt - lag));
        const float deepest = min_f(before, after), furthest = max_f(before, after);
        const float share = min_f(left, furthest <= 0 ? 1
                                        : deepest < 0 ? deepest / (deepest - furthest)
                                                      : 0);
        const vec3 gravity = quat_rotate(sensor->rotation, medium_of(sim, m)->gravity);
        shift = vec3_add_scaled(shift, vec3_sub(gravity, sim->environment.gravity), share);
        left -= share;
    }
    return shift;
}

// The mean along the path does the true work, so crossing a border neither gives nor takes energy
// (a discrete gradient). The path depends on that mean in turn, so it is iterated.
static vec3 gravity_shift_of(const simulation *sim, uint32_t slot) {
    const body *b = &sim->bodies[slot];
    vec3 shift = {0};
    for (uint32_t round = 0; round < MEDIUM_GRAVITY_ROUNDS; round++) {
        const vec3 last = shift, gravity = vec3_add(sim->environment.gravity, shift);
        shift = shift_along(sim, slot,
                            vec3_add_scaled(b->velocity, gravity, b->gravity_scale * sim->dt / 2));
        if (vec3_is_zero(vec3_sub(shift, last)))
            break;
    }
    return shift;
}

static void restore_gravity(simulation *sim) {
    if (sim->drives.gravity_shifted.count > 0)
        FOR_EACH_SLOT (slot, slot_set_take(&sim->drives.gravity_shifted))
            sim->drives.gravity_shifts[slot].by = (vec3){0};
}

// ---- Islands ------------------------------------------------------------------------------------

static void link_visitor(simulation *sim, const active_pair *e) {
    const medium *m = medium_of(sim, e->a);
    if (m->has_gravity && !slot_set_has(&sim->drives.gravity_shifted, e->b)) {
        sim->drives.gravity_shifts[e->b].by = gravity_shift_of(sim, e->b);
        slot_set_add(&sim->drives.gravity_shifted, e->b);
    }
    if (m->density > 0)
        island_link(sim, (island_edge){e->a, e->b, e->pair, 1, FEATURE_MEDIUM}, e->b, 1);
}

static void link_visitors(simulation *sim) {
    tick_of(sim)->first_edge = sim->islands.edge_count;
    each_visit(sim, link_visitor);
    tick_of(sim)->end_edge = sim->islands.edge_count;
}

// Whether a body that counts as calm is still drifting downstream, bobbing or rocking.
static bool is_unsettled(const simulation *sim, const island_edge *e) {
    const body *b = &sim->bodies[e->b];
    if (b->calm_ticks == 0 || !sim->pairs.all[e->item].touching)
        return false;
    const vec3 flow = quat_rotate(sim->bodies[e->a].rotation, medium_of(sim, e->a)->flow);
    const vec3 down = vec3_normalize_or(body_gravity(sim, e->b), (vec3){0});
    const float bobbing = fabsf(vec3_dot(b->velocity, down)) +
                          b->extent.turning * vec3_length(vec3_cross(b->angular_velocity, down));
    return vec3_dot(b->velocity, flow) > 0 || bobbing > MEDIUM_SLEEP_SPEED * sqrtf(b->extent.outer);
}

static uint32_t root_of(const simulation *sim, uint32_t slot) {
    return sim->islands.nodes[sim->briefs[slot].node].root;
}

// An island that floats free starts its wait for sleep again, however slow the current. One that a
// contact or a joint ties to something immovable sleeps by the usual rule.
static void keep_unsettled_awake(simulation *sim) {
    medium_tick *tick = tick_of(sim);
    const islands *all = &sim->islands;
    const island_edge *own = all->edges + tick->first_edge, *end = all->edges + tick->end_edge;
    while (own < end && !is_unsettled(sim, own))
        own++;
    if (own == end)
        return;
    for (uint32_t node = 0; node < all->awake.count; node++) // the solver has had them as rows
        sim->briefs[all->awake.slots[node]].node = node;
    for (const island_edge *e = all->edges; e < all->edges + all->edge_count; e++)
        if (e->feature != FEATURE_MEDIUM && edge_moves(sim, e, e->a) != edge_moves(sim, e, e->b))
            slot_set_add(&tick->anchored, root_of(sim, edge_moves(sim, e, e->a) ? e->a : e->b));
    for (; own < end; own++) {
        const uint32_t root = root_of(sim, own->b);
        if (!slot_set_has(&tick->anchored, root) && is_unsettled(sim, own)) {
            sim->bodies[own->b].calm_ticks = 0;
            all->nodes[root].restless = true;
        }
    }
    slot_set_clear(&tick->anchored);
}

// ---- The solver ---------------------------------------------------------------------------------

static void describe(const simulation *sim, constraint *all, uint32_t count) {
    for (constraint *c = all; c < all + count; c++) {
        c->item = &sim->pairs.all[c->source.item];
        c->firmness = c->mass_ratio = 1;
    }
}

static const constraint_kernels *kernels(void) {
    return &KERNELS(medium_kernels)->stages;
}

const feature medium_feature = {
    .create = create,
    .on_tick = {[TICK_WAKE] = wake_visitors,
                [TICK_LINK] = link_visitors,
                [TICK_MOVED] = keep_unsettled_awake,
                [TICK_END] = restore_gravity},
    .constraints = &(const constraint_kind){.phase = PHASE_INEQUALITY,
                                            .bundle_size = sizeof(medium_bundle),
                                            .describe = describe,
                                            .kernels = kernels},
};
