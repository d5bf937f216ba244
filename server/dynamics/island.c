#include "server/dynamics/island.h"

#include "server/dynamics/simulation.h"

#include <stdatomic.h>

// ---- Waking -------------------------------------------------------------------------------------

static void rouse(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    b->calm_ticks = 0;
    slot_set_add(&sim->awake, slot);
    slot_set_add(&sim->stirred, slot);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
    if (b->type == PHYSD_BODY_KINEMATIC)
        slot_set_add(&sim->kinematic, slot);
    FOR_EACH_EDGE (e, sim->joint_edges, b->joints)
        slot_set_add(&sim->awake_joints, edge_item(e));
}

static void wake_ring(simulation *sim, uint32_t slot) {
    for (; !body_is_awake(sim, slot); slot = sim->bodies[slot].next_sleeper)
        rouse(sim, slot);
}

void island_wake(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    if (b->type != PHYSD_BODY_STATIC && !(b->flags & BODY_PARKED))
        wake_ring(sim, slot);
    if (b->calm_ticks != 0) {
        b->calm_ticks = 0;
        slot_set_add(&sim->changed[TABLE_MOTION], slot);
    }
    if (body_responds(sim, slot))
        return;
    // It is in no island with what hangs from it.
    FOR_EACH_EDGE (e, sim->joint_edges, b->joints)
        if (body_responds(sim, sim->joint_edges[e].other))
            wake_ring(sim, sim->joint_edges[e].other);
}

typedef struct watch {
    const simulation *sim;
    _Atomic bool found;
} watch;

// With no branch: half of the pairs have contacts, in no pattern.
static inline bool holds_sleeper(const simulation *sim, const roster_entry *e) {
    const bool a_sleeps = body_responds(sim, e->a) > body_is_awake(sim, e->a);
    const bool b_sleeps = !body_is_awake(sim, e->b), touch = e->contact_count > 0;
    return touch & (a_sleeps | b_sleeps);
}

static void look_for_sleepers(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    watch *w = context;
    for (const roster_entry *e = w->sim->roster.entries; begin < end; begin++) {
        if (holds_sleeper(w->sim, &e[begin])) {
            atomic_store_explicit(&w->found, true, memory_order_relaxed);
            return;
        }
    }
}

void islands_wake_touched(simulation *sim) {
    for (;;) {
        const roster *r = &sim->roster;
        watch sleepers = {sim, false};
        workers_run(sim->workers, look_for_sleepers, &sleepers, 0, r->count, 4096);
        const uint32_t count = sleepers.found ? r->count : 0;
        for (const roster_entry *e = r->entries; e < r->entries + count; e++) {
            if (!holds_sleeper(sim, e))
                continue;
            wake_ring(sim, e->b);
            if (body_responds(sim, e->a))
                wake_ring(sim, e->a);
        }
        if (sim->stirred.count == 0)
            return;
        roster_add_woken(sim); // their contacts are as they left them, and need no work
    }
}

// ---- Finding ------------------------------------------------------------------------------------

static uint32_t find_root(island_node *nodes, uint32_t node) {
    while (nodes[node].root != node)
        node = nodes[node].root = nodes[nodes[node].root].root;
    return node;
}

// `own` responds. An awake body that does not keeps it from sleeping.
static inline void add_tie(simulation *sim, uint32_t item, uint32_t own, uint32_t other,
                           uint32_t weight) {
    islands *all = &sim->islands;
    const uint32_t node = sim->briefs[own].node;
    all->ties[all->tie_count++] = (tie){item, node};
    all->nodes[node].weight += weight;
    if (body_responds(sim, other)) {
        const uint32_t one = find_root(all->nodes, node),
                       two = find_root(all->nodes, sim->briefs[other].node);
        all->nodes[max_u32(one, two)].root = min_u32(one, two);
    } else {
        all->nodes[node].restless |= body_is_awake(sim, other);
    }
}

// They are listed first, with no branch, in the very places that their ties then take.
static void tie_pairs(simulation *sim) {
    const roster_entry *entries = sim->roster.entries;
    tie *ties = sim->islands.ties;
    uint32_t count = 0;
    for (uint32_t i = 0, end = sim->roster.count; i < end; i++) {
        ties[count].item = i;
        count += entries[i].contact_count > 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        const roster_entry *e = &entries[ties[i].item];
        add_tie(sim, ties[i].item, e->b, e->a, e->contact_count);
    }
}

static void tie_joints(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_list(&sim->awake_joints)) {
        const uint32_t a = sim->joints[slot].ends[0].body, b = sim->joints[slot].ends[1].body;
        const uint32_t own = body_responds(sim, b) ? b : a;
        if (!body_responds(sim, own) || !body_is_awake(sim, own)) {
            slot_set_remove(&sim->awake_joints, slot);
            continue;
        }
        add_tie(sim, slot | TIE_JOINT, own, own == b ? a : b, JOINT_WEIGHT);
        sim->islands.nodes[sim->briefs[own].node].restless |= joint_is_driven(sim, slot);
    }
}

void islands_find(simulation *sim) {
    islands *all = &sim->islands;
    all->awake = slot_set_list(&sim->awake);
    all->tie_count = 0;
    for (uint32_t node = 0; node < all->awake.count; node++) {
        all->nodes[node] = (island_node){.root = node, .weight = 1};
        sim->briefs[all->awake.slots[node]].node = node;
    }
    tie_pairs(sim);
    tie_joints(sim);
    // A node's parent is never above it, so by the time it is reached, that points at the root.
    for (island_node *n = all->nodes; n < all->nodes + all->awake.count; n++) {
        n->root = all->nodes[n->root].root;
        if (n != &all->nodes[n->root])
            all->nodes[n->root].weight += n->weight;
    }
}

// ---- Sleeping -----------------------------------------------------------------------------------

static void lull(simulation *sim, uint32_t slot, uint32_t root_slot) {
    body *b = &sim->bodies[slot], *root = &sim->bodies[root_slot];
    b->next_sleeper = root->next_sleeper;
    root->next_sleeper = slot; // the root comes first, and so starts a ring of its own
    b->velocity = b->angular_velocity = b->translation = (vec3){0};
    b->previous_rotation = b->rotation;
    b->turned = 0;
    b->calm_ticks = 0;
    sim->briefs[slot].horizon = b->travel;
    slot_set_remove(&sim->awake, slot);
    slot_set_remove(&sim->kinematic, slot);
    sim->roster.has_leavers = true;
}

void islands_sleep(simulation *sim) {
    const slot_list awake = sim->islands.awake;
    island_node *nodes = sim->islands.nodes;
    for (uint32_t i = 0; i < awake.count; i++)
        nodes[nodes[i].root].restless |= nodes[i].restless;
    for (uint32_t i = 0; i < awake.count; i++)
        if (!nodes[nodes[i].root].restless)
            lull(sim, awake.slots[i], awake.slots[nodes[i].root]);
}
