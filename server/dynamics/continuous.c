#include "server/dynamics/continuous.h"

#include "server/collide/cast/cast.h"
#include "server/collide/cast/sweep.h"
#include "server/dynamics/pairs/filter.h"
#include "server/dynamics/tuning.h"

// The body's last tick, as seen from `origin`.
static sweep sweep_of(const body *b, point origin) {
    return (sweep){
        .shape = &b->shape,
        .local_center = b->local_center,
        .center = vec3_sub(point_sub(b->center, origin), b->translation),
        .rotation = b->previous_rotation,
        .translation = b->translation,
        .turn = body_last_turn(b),
    };
}

// Whether `b` moved, relative to `a`, by a fair part of `thickness`.
static bool outran(const body *a, const body *b, float thickness) {
    const float swing = b->extent.turning * b->turned + (a ? a->extent.turning * a->turned : 0);
    const vec3 shift = a ? vec3_sub(b->translation, a->translation) : b->translation;
    return vec3_length(shift) + swing > SWEEP_FRACTION * thickness;
}

// How deep a body may get into another before it is stopped.
static float depth_allowed(const body *b, const body *other) {
    const float inner =
        other->extent.inner > 0 ? min_f(b->extent.inner, other->extent.inner) : b->extent.inner;
    return b->joints ? SWEEP_JOINTED_FRACTION * inner
                     : min_f(SWEEP_FRACTION * inner, SWEEP_DEPTH_MAX);
}

// How far the obstacle takes a body along in the rest of the tick, if they meet at `time`.
static vec3 carried_by(const sweep *obstacle, const sweep *own, float time) {
    if (vec3_is_zero(obstacle->translation) && vec3_is_zero(obstacle->turn))
        return (vec3){0};
    const vec3 center = vec3_add_scaled(own->center, own->translation, time);
    return vec3_sub(
        pose_apply(sweep_pose(obstacle, 1), pose_unapply(sweep_pose(obstacle, time), center)),
        center);
}

// Where either is one-way: whether they began the tick inside each other, and no contact held them.
static bool is_passing_through(const simulation *sim, uint32_t slot, uint32_t obstacle_slot,
                               const sweep *own, const sweep *obstacle) {
    return (body_is_one_way(sim, slot) || body_is_one_way(sim, obstacle_slot)) &&
           !pairs_have_contact(sim, slot, obstacle_slot) &&
           shapes_overlap(obstacle->shape, own->shape,
                          pose_relative(sweep_pose(obstacle, 0), sweep_pose(own, 0)));
}

// Each obstacle is swept over the whole tick, and slots break ties, so their order is no matter.
static void sweep_against(const simulation *sim, uint32_t slot, uint32_t obstacle_slot,
                          sweep_stop *stop) {
    const body *b = &sim->bodies[slot], *other = &sim->bodies[obstacle_slot];
    uint32_t first = slot, second = obstacle_slot;
    if (other == b || other->flags & BODY_SENSOR || !outran(other, b, b->extent.inner) ||
        !pair_is_wanted(sim, &first, &second))
        return;
    const sweep own = sweep_of(b, b->center), obstacle = sweep_of(other, b->center);
    impact hit;
    if (sweep_impact(&obstacle, &own, depth_allowed(b, other), &hit) &&
        bodies_are_solid_along(sim, obstacle_slot, slot, hit.normal) &&
        !is_passing_through(sim, slot, obstacle_slot, &own, &obstacle) &&
        (hit.time < stop->time || (hit.time == stop->time && obstacle_slot < stop->obstacle)))
        *stop = (sweep_stop){hit.time, carried_by(&obstacle, &own, hit.time), obstacle_slot};
}

static aabb swept_box(const body *b) {
    const aabb end = shape_bounds(&b->shape, body_pose(b, b->center));
    const float swing = b->extent.turning * min_f(b->turned, 2);
    return aabb_at(aabb_sweep(aabb_grow(end, swing), vec3_neg(b->translation)), b->center);
}

static sweep_stop first_obstacle(const simulation *sim, uint32_t slot, const tree *t) {
    sweep_stop stop = {.time = 1};
    tree_overlap query;
    tree_overlap_begin(&query, t, swept_box(&sim->bodies[slot]));
    for (uint32_t other; tree_overlap_next(&query, &other);)
        sweep_against(sim, slot, other, &stop);
    return stop;
}

static bool is_in_fast_crowd(const simulation *sim, const body *b) {
    uint32_t count = 0;
    tree_overlap query;
    tree_overlap_begin(&query, &sim->trees[TREE_MOVING], b->box);
    for (uint32_t other; count <= CROWD_FAST_MAX && tree_overlap_next(&query, &other);)
        count += slot_set_has(&sim->fast, other);
    return count > CROWD_FAST_MAX;
}

// If each of a crowd of fast bodies were swept against all the others, that would be N^2 sweeps.
static sweep_stop first_moving_obstacle(const simulation *sim, uint32_t slot) {
    const body *b = &sim->bodies[slot];
    if (!is_in_fast_crowd(sim, b))
        return first_obstacle(sim, slot, &sim->trees[TREE_MOVING]);
    sweep_stop stop = {.time = 1};
    FOR_EACH_EDGE (e, sim->pairs.edges, b->pairs)
        if (sim->bodies[sim->pairs.edges[e].other].type != PHYSD_BODY_STATIC)
            sweep_against(sim, slot, sim->pairs.edges[e].other, &stop);
    return stop;
}

static void put_back(body *b, sweep_stop stop) {
    if (stop.time >= 1)
        return;
    const sweep own = sweep_of(b, b->center);
    const vec3 translation = vec3_add_scaled(stop.carried, b->translation, stop.time);
    b->center = point_add(b->center, vec3_sub(translation, b->translation));
    b->rotation = quat_normalize(sweep_pose(&own, stop.time).rotation);
    b->translation = translation;
    b->turned *= stop.time;
    b->travel += (double)(2 * CLEARANCE_MAX); // the solver's separations no longer hold
}

static bool can_be_stopped(const simulation *sim, uint32_t slot) {
    return body_responds(sim, slot) && !(sim->bodies[slot].flags & BODY_SENSOR);
}

void continuous_hold(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_take(&sim->search.held)) {
        body *b = &sim->bodies[slot];
        if (!body_is_awake(sim, slot) || !body_responds(sim, slot))
            continue;
        put_back(b, (sweep_stop){.time = 0});
        b->velocity = b->angular_velocity = (vec3){0};
        b->calm_ticks = 0; // asleep, it would not try again
    }
}

// All are swept before any is put back, so that two fast bodies stop at each other.
void continuous_sweep_fast(simulation *sim) {
    const slot_list fast = slot_set_list(&sim->fast);
    for (uint32_t i = 0; i < fast.count; i++) {
        const bool swept = body_is_awake(sim, fast.slots[i]) && can_be_stopped(sim, fast.slots[i]);
        sim->stops[i] = swept ? first_moving_obstacle(sim, fast.slots[i]) : (sweep_stop){.time = 1};
    }
    for (uint32_t i = 0; i < fast.count; i++)
        put_back(&sim->bodies[fast.slots[i]], sim->stops[i]);
}

void continuous_sweep_static(const simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    if (outran(NULL, b, b->extent.inner) && can_be_stopped(sim, slot))
        put_back(b, first_obstacle(sim, slot, &sim->trees[TREE_STATIC]));
}

bool continuous_crossed(const body *a, const body *b) {
    if (!outran(a, b, a->extent.inner + b->extent.inner))
        return false;
    const sweep first = sweep_of(a, b->center), second = sweep_of(b, b->center);
    return sweep_impact(&first, &second, 0, &(impact){0});
}
