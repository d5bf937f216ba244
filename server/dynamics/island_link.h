// Joins two bodies' islands. It is inline because it runs for every constraint in every tick.
#pragma once

#include "server/base/union_find.h"
#include "server/dynamics/simulation.h"
#include "server/dynamics/solver/constraint.h"

// Whether its constraints move this one of its ends.
static inline bool edge_moves(const simulation *sim, const island_edge *e, uint32_t slot) {
    return body_responds(sim, slot) ||
           (body_yields(sim, slot) &&
            sim->config.features[e->feature]->constraints->moves_yielding);
}

// `own` is solved. If `other` is awake and is not, it keeps the island awake.
static inline void island_join(simulation *sim, uint32_t own, uint32_t other, uint32_t weight) {
    island_node *nodes = sim->islands.nodes;
    const uint32_t node = sim->briefs[own].node;
    nodes[node].weight += weight;
    if (body_responds(sim, other) || (body_yields(sim, other) && body_is_awake(sim, other)))
        union_find_join(UNION_FIND(nodes, root), node, sim->briefs[other].node);
    else
        nodes[node].restless |= body_is_awake(sim, other);
}

// `own` is an end that is solved.
static inline void island_link(simulation *sim, island_edge e, uint32_t own, uint32_t weight) {
    sim->islands.edges[sim->islands.edge_count++] = e;
    island_join(sim, own, e.a ^ e.b ^ own, weight);
}
