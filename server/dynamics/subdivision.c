#include "server/dynamics/subdivision.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/solver/constraint.h"
#include "server/dynamics/tuning.h"

// Half the side of a cube that is as hard to stack.
static float stacking_size(const body *b) {
    const float thickness = THIN_ALLOWANCE * b->extent.inner;
    const bool is_round =
        b->shape.type == PHYSD_SHAPE_SPHERE || b->shape.type == PHYSD_SHAPE_CAPSULE;
    return is_round ? thickness : min_f(thickness, b->extent.outer / sqrtf(3));
}

// Rounding must not cost a cube of just the limit a whole step more.
static uint8_t subdivision_for(const simulation *sim, float longest_tick) {
    return (uint8_t)clamp_f(ceilf(0.999f * sim->dt / longest_tick), 1, SUBDIVISION_MAX);
}

// Two small bodies that touch may be part of a stack. One alone carries only itself.
static float size_of_edge(const simulation *sim, const island_edge *e) {
    float sizes[2] = {FLT_MAX, FLT_MAX};
    for (uint32_t side = 0; side < 2; side++) {
        const uint32_t slot = side ? e->b : e->a;
        if (body_responds(sim, slot))
            sizes[side] = sim->islands.nodes[sim->briefs[slot].node].size;
    }
    const float alone = LONE_ALLOWANCE * min_f(sizes[0], sizes[1]);
    const bool stacks = sim->config.features[e->feature]->constraints->phase != PHASE_EQUALITY;
    return stacks ? min_f(alone, max_f(sizes[0], sizes[1])) : alone;
}

void subdivide_islands(simulation *sim) {
    islands *all = &sim->islands;
    const uint8_t least = subdivision_for(sim, RIGID_TICK_MAX);
    float smallest = FLT_MAX;
    all->least_inner = FLT_MAX;
    for (uint32_t i = 0; i < all->awake.count; i++) {
        prefetch(&sim->bodies[slot_ahead(all->awake, i + 8)].shape,
                 sizeof(shape) + sizeof(shape_extent));
        const body *b = &sim->bodies[all->awake.slots[i]];
        island_node *node = &all->nodes[i];
        node->subdivision = node->weight > 1 ? least : 1;
        if (!body_responds(sim, all->awake.slots[i]))
            continue;
        node->size = stacking_size(b);
        smallest = min_f(smallest, node->size);
        all->least_inner = min_f(all->least_inner, b->extent.inner);
    }
    const float gravity = max_f(vec3_length(sim->environment.gravity), NOMINAL_GRAVITY);
    if (subdivision_for(sim, sqrtf(STACKING_SAG * smallest / gravity)) <= least)
        return;
    for (const island_edge *e = all->edges; e < all->edges + all->edge_count; e++) {
        const uint32_t slot = body_responds(sim, e->b) ? e->b : e->a;
        if (!body_responds(sim, slot))
            continue;
        island_node *root = &all->nodes[all->nodes[sim->briefs[slot].node].root];
        const uint8_t needed =
            subdivision_for(sim, sqrtf(STACKING_SAG * size_of_edge(sim, e) / gravity));
        root->subdivision = needed > root->subdivision ? needed : root->subdivision;
    }
}
