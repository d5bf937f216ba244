// Joins two bodies' islands. It is inline because it runs for every constraint in every tick.
#pragma once

#include "server/base/union_find.h"
#include "server/dynamics/simulation.h"

// `own` is an end that responds. If the other is awake and does not, it keeps the island awake.
static inline void island_link(simulation *sim, island_edge e, uint32_t own, uint32_t weight) {
    islands *all = &sim->islands;
    const uint32_t node = sim->briefs[own].node, other = e.a ^ e.b ^ own;
    all->edges[all->edge_count++] = e;
    all->nodes[node].weight += weight;
    if (body_responds(sim, other))
        union_find_join(UNION_FIND(all->nodes, root), node, sim->briefs[other].node);
    else
        all->nodes[node].restless |= body_is_awake(sim, other);
}
