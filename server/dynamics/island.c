#include "server/dynamics/island.h"

#include "server/base/union_find.h"
#include "server/dynamics/simulation.h"

#include <stdatomic.h>

// ---- Waking -------------------------------------------------------------------------------------

static void rouse(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    b->calm_ticks = 0;
    slot_set_add(&sim->awake, slot);
    slot_set_add(&sim->stirred, slot);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
    if (body_lacks_pairs(b))
        slot_set_add(&sim->boxed, slot);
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

// ---- The pairs that tie -------------------------------------------------------------------------

typedef struct listing {
    const simulation *sim;
    _Atomic bool has_sleeper;
} listing;

static inline bool holds_sleeper(const simulation *sim, const tie *t) {
    const bool a_sleeps = body_responds(sim, t->a) > body_is_awake(sim, t->a);
    return a_sleeps || !body_is_awake(sim, t->b);
}

// Each block's ties stand where the block would. Half of all pairs have contacts, in no pattern,
// so a branch would be dear.
static void list_ties(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    listing *l = context;
    const roster *r = &l->sim->roster;
    for (uint32_t block = begin; block < end; block++) {
        tie *ties = l->sim->islands.ties + block * ROSTER_BLOCK;
        uint32_t count = 0;
        const roster_entry *last = r->entries + roster_block_end(r, block);
        for (const roster_entry *e = r->entries + block * ROSTER_BLOCK; e < last; e++) {
            ties[count] = (tie){e->a, e->b, e->pair, e->contact_count};
            count += e->contact_count > 0;
        }
        r->blocks[block].listed = count;
        for (uint32_t i = 0; i < count; i++)
            if (holds_sleeper(l->sim, &ties[i]))
                atomic_store_explicit(&l->has_sleeper, true, memory_order_relaxed);
    }
}

static void wake_tied(simulation *sim) {
    const roster *r = &sim->roster;
    for (uint32_t block = 0; block < roster_block_count(r); block++) {
        const tie *t = sim->islands.ties + block * ROSTER_BLOCK;
        for (const tie *end = t + r->blocks[block].listed; t < end; t++) {
            wake_ring(sim, t->b);
            if (body_responds(sim, t->a))
                wake_ring(sim, t->a);
        }
    }
}

static void list_ties_and_wake(simulation *sim) {
    for (;;) {
        listing l = {sim, false};
        workers_run(sim->workers, list_ties, &l, 0, roster_block_count(&sim->roster), 8);
        if (l.has_sleeper)
            wake_tied(sim);
        if (sim->stirred.count == 0)
            return;
        roster_list_stirred(sim); // their contacts are as they left them, and need no work
        slot_set_clear(&sim->stirred);
    }
}

// ---- Finding ------------------------------------------------------------------------------------

// An awake body that does not respond keeps the other from sleeping.
static inline void add_tie(simulation *sim, tie t, uint32_t weight) {
    islands *all = &sim->islands;
    const uint32_t node = sim->briefs[t.b].node;
    all->ties[all->tie_count++] = t;
    all->nodes[node].weight += weight;
    if (body_responds(sim, t.a))
        union_find_join(UNION_FIND(all->nodes, root), node, sim->briefs[t.a].node);
    else
        all->nodes[node].restless |= body_is_awake(sim, t.a);
}

// This closes the gaps between the blocks' lists.
static void tie_pairs(simulation *sim) {
    const roster *r = &sim->roster;
    for (uint32_t block = 0; block < roster_block_count(r); block++) {
        const tie *t = sim->islands.ties + block * ROSTER_BLOCK;
        for (const tie *end = t + r->blocks[block].listed; t < end; t++)
            add_tie(sim, *t, t->contact_count);
    }
}

static void tie_joints(simulation *sim) {
    sim->islands.has_breakable = false;
    FOR_EACH_SLOT (slot, slot_set_list(&sim->awake_joints)) {
        const uint32_t a = sim->joints[slot].ends[0].body, b = sim->joints[slot].ends[1].body;
        const uint32_t own = body_responds(sim, b) ? b : a;
        if (!body_responds(sim, own) || !body_is_awake(sim, own)) {
            slot_set_remove(&sim->awake_joints, slot);
            continue;
        }
        add_tie(sim, (tie){own == b ? a : b, own, slot, 0}, JOINT_WEIGHT);
        sim->islands.nodes[sim->briefs[own].node].restless |= joint_is_driven(sim, slot);
        sim->islands.has_breakable |= sim->joints[slot].breakable;
    }
}

void islands_find(simulation *sim) {
    islands *all = &sim->islands;
    list_ties_and_wake(sim);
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
    if (body_lacks_pairs(b)) // searching would wake it
        slot_set_remove(&sim->boxed, slot);
    sim->roster.has_idle = true;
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
