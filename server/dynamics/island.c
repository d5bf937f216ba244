#include "server/dynamics/island.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/subdivision.h"
#include "server/dynamics/tuning.h"

// ---- Waking -------------------------------------------------------------------------------------

static void wake_body(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    b->calm_ticks = 0;
    slot_set_add(&sim->awake, slot);
    slot_set_add(&sim->stirred, slot);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
    if (body_lacks_pairs(b))
        slot_set_add(&sim->boxed, slot);
    if (b->type == PHYSD_BODY_KINEMATIC)
        slot_set_add(&sim->drives.kinematic, slot);
    features_on_body(sim, BODY_WOKE, slot);
}

void island_wake_ring(simulation *sim, uint32_t slot) {
    for (; !body_is_awake(sim, slot); slot = sim->bodies[slot].next_sleeper)
        wake_body(sim, slot);
}

static void restart_wait_for_sleep(simulation *sim, uint32_t slot) {
    if (sim->bodies[slot].calm_ticks == 0)
        return;
    sim->bodies[slot].calm_ticks = 0;
    slot_set_remove(&sim->islands.sleep_requests, slot);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
}

void island_wake(simulation *sim, uint32_t slot) {
    const body *b = &sim->bodies[slot];
    if (b->type != PHYSD_BODY_STATIC && body_is_in_play(b))
        island_wake_ring(sim, slot);
    restart_wait_for_sleep(sim, slot);
    if (!body_responds(sim, slot))
        features_on_body(sim, BODY_DRIVEN, slot);
}

// ---- Finding ------------------------------------------------------------------------------------

void islands_find(simulation *sim) {
    islands *all = &sim->islands;
    do
        features_on_tick(sim, TICK_WAKE);
    while (sim->stirred.count > 0);
    all->awake = slot_set_list(&sim->awake);
    all->edge_count = 0;
    for (uint32_t node = 0; node < all->awake.count; node++) {
        all->nodes[node] = (island_node){.root = node, .weight = 1};
        sim->briefs[all->awake.slots[node]].node = node;
    }
    features_on_tick(sim, TICK_LINK);
    // A node's parent is never above it, so by the time it is reached, that points at the root.
    for (island_node *n = all->nodes; n < all->nodes + all->awake.count; n++) {
        n->root = all->nodes[n->root].root;
        if (n != &all->nodes[n->root]) {
            all->nodes[n->root].weight += n->weight;
            all->nodes[n->root].takes_lane |= n->takes_lane;
        }
    }
    subdivide_islands(sim);
}

// ---- Sleeping -----------------------------------------------------------------------------------

static void stop(body *b) {
    b->velocity = b->angular_velocity = b->translation = (vec3){0};
    b->previous_rotation = b->rotation;
    b->turned = 0;
}

static void put_to_sleep(simulation *sim, uint32_t slot, uint32_t root_slot) {
    body *b = &sim->bodies[slot], *root = &sim->bodies[root_slot];
    b->next_sleeper = root->next_sleeper;
    root->next_sleeper = slot; // the root comes first, and so starts a ring of its own
    stop(b);
    b->calm_ticks = 0;
    sim->briefs[slot].horizon = b->travel;
    slot_set_remove(&sim->awake, slot);
    slot_set_remove(&sim->drives.kinematic, slot);
    if (body_lacks_pairs(b)) // searching would wake it
        slot_set_remove(&sim->boxed, slot);
    sim->active.has_idle = true;
}

void islands_sleep(simulation *sim) {
    const slot_list awake = sim->islands.awake;
    island_node *nodes = sim->islands.nodes;
    for (uint32_t i = 0; i < awake.count; i++)
        nodes[nodes[i].root].restless |= nodes[i].restless;
    for (uint32_t i = 0; i < awake.count; i++)
        if (!nodes[nodes[i].root].restless)
            put_to_sleep(sim, awake.slots[i], awake.slots[nodes[i].root]);
}

// ---- Sleeping on request ------------------------------------------------------------------------

void island_request_sleep(simulation *sim, uint32_t slot) {
    if (!body_is_awake(sim, slot))
        return;
    drive_cancel(sim, slot);
    stop(&sim->bodies[slot]);
    sim->bodies[slot].calm_ticks = SLEEP_REQUESTED;
    sim->calm_motions[slot] = (calm_motion){0};
    slot_set_add(&sim->islands.sleep_requests, slot);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
}

// A kinematic body is an island by itself, and would keep awake what lies on it.
void sleep_requests_begin(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_list(&sim->islands.sleep_requests)) {
        const body *b = &sim->bodies[slot];
        sim->islands.resting_poses[slot] = (resting_pose){b->center, b->rotation};
        if (b->type == PHYSD_BODY_KINEMATIC) {
            slot_set_add(&sim->changed[TABLE_MOTION], slot);
            put_to_sleep(sim, slot, slot);
        }
    }
}

// A denial goes to the island's root, and from there to all its bodies.
void sleep_requests_end(simulation *sim) {
    const islands *all = &sim->islands;
    if (all->sleep_requests.count == 0)
        return;
    const uint32_t *slots = all->awake.slots;
    for (uint32_t i = 0; i < all->awake.count; i++) {
        const uint32_t root = slots[all->nodes[i].root];
        if (sim->bodies[root].calm_ticks == SLEEP_REQUESTED &&
            (all->nodes[i].restless || sim->bodies[slots[i]].calm_ticks != SLEEP_REQUESTED))
            sim->bodies[root].calm_ticks = 0;
    }
    for (uint32_t i = 0; i < all->awake.count; i++) {
        body *b = &sim->bodies[slots[i]];
        if (b->calm_ticks != SLEEP_REQUESTED)
            continue;
        if (sim->bodies[slots[all->nodes[i].root]].calm_ticks != SLEEP_REQUESTED) {
            b->calm_ticks = 0;
            continue;
        }
        b->center = all->resting_poses[slots[i]].center;
        b->rotation = all->resting_poses[slots[i]].rotation;
        b->travel += (double)(2 * CLEARANCE_MAX); // the solver's separations no longer hold
        stop(b);
    }
    slot_set_clear(&sim->islands.sleep_requests);
}
