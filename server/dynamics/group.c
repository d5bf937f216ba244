#include "server/dynamics/group.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/solver.h"

groups groups_create(memory *m, uint32_t max_bodies, size_t max_weight, uint32_t threads) {
    groups all = {
        .all = MEMORY_WORK_ARRAY(m, group, max_bodies),
        .members = MEMORY_WORK_ARRAY(m, uint32_t, max_bodies),
        .ties = MEMORY_WORK_ARRAY(m, uint32_t, max_weight),
        .benches = MEMORY_ARRAY(m, workbench, threads),
    };
    all.bench_count = all.benches ? threads : 0;
    return all;
}

void groups_destroy(groups *all) {
    for (uint32_t i = 0; i < all->bench_count; i++) {
        memory_free(&all->benches[i].plan.memory);
        memory_free(&all->benches[i].bundles.memory);
    }
}

// ---- Packing ------------------------------------------------------------------------------------

static uint32_t group_for_island(groups *all, uint32_t weight) {
    if (all->count == 0 || all->all[all->count - 1].weight + weight > GROUP_WEIGHT)
        all->all[all->count++] = (group){0};
    all->all[all->count - 1].weight += weight;
    return all->count - 1;
}

static bool is_packed(const simulation *sim, const slot_set *except, uint32_t slot) {
    return body_responds(sim, slot) && !(except && slot_set_has(except, slot));
}

static void count_contents(simulation *sim, const slot_set *except) {
    const islands *found = &sim->islands;
    groups *all = &sim->groups;
    all->count = 0;
    for (uint32_t i = 0; i < found->awake.count; i++) {
        island_node *node = &found->nodes[i];
        if (!is_packed(sim, except, found->awake.slots[i]))
            continue;
        node->group =
            node->root == i ? group_for_island(all, node->weight) : found->nodes[node->root].group;
        all->all[node->group].member_count++;
    }
}

// A counting sort, which keeps the order of the slots and of the ties. A tie weighs at least 1, so
// what a group's members leave of its weight is room for its ties.
void groups_pack(simulation *sim, const slot_set *except) {
    const islands *found = &sim->islands;
    groups *all = &sim->groups;
    count_contents(sim, except);
    for (uint32_t i = 0, members = 0, ties = 0; i < all->count; i++) {
        const group counted = all->all[i];
        all->all[i] = (group){.first_member = members, .first_tie = ties, .weight = counted.weight};
        members += counted.member_count;
        ties += counted.weight - counted.member_count;
    }
    for (uint32_t i = 0; i < found->tie_count; i++) {
        const uint32_t slot = found->ties[i].b;
        if (except && slot_set_has(except, slot))
            continue;
        group *g = &all->all[found->nodes[sim->briefs[slot].node].group];
        all->ties[g->first_tie + g->tie_count++] = i;
    }
    for (uint32_t i = 0; i < found->awake.count; i++) {
        const uint32_t slot = found->awake.slots[i];
        if (!is_packed(sim, except, slot))
            continue;
        group *g = &all->all[found->nodes[i].group];
        sim->briefs[slot].node = g->member_count;
        all->members[g->first_member + g->member_count++] = slot;
    }
}

// ---- Solving ------------------------------------------------------------------------------------

// Without the memory to solve it, a group stands still for the tick.
static void solve(simulation *sim, const group *g, workbench *bench, workers *pool) {
    solver s;
    if (!solver_plan(&s, sim, g, bench, pool)) {
        bench->ran_out = true;
        return;
    }
    solver_begin(&s);
    for (uint32_t substep = 0; substep < sim->config.substeps; substep++)
        solver_substep(&s);
    solver_end(&s);
}

static void solve_small(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    simulation *sim = context;
    for (const group *g = sim->groups.all + begin; g < sim->groups.all + end; g++)
        if (g->weight < SHARED_WEIGHT)
            solve(sim, g, &sim->groups.benches[worker], NULL);
}

void groups_solve(simulation *sim) {
    groups *all = &sim->groups;
    groups_pack(sim, NULL);
    workers_run(sim->workers, solve_small, sim, 0, all->count, 1);
    for (const group *g = all->all; g < all->all + all->count; g++)
        if (g->weight >= SHARED_WEIGHT)
            solve(sim, g, &all->benches[0], sim->workers);
    for (workbench *bench = all->benches; bench < all->benches + all->bench_count; bench++) {
        sim->shortages |= bench->ran_out ? SHORT_OF_MEMORY : 0;
        bench->ran_out = false;
    }
}
