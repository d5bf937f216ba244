#include "server/dynamics/solver/partition.h"

#include "server/dynamics/island_link.h"
#include "server/dynamics/solver/solver.h"
#include "server/dynamics/subdivision.h"

// Two partitions in a row of one subdivision weigh more than PARTITION_WEIGHT, and each substep may
// start one more of each.
void partitions_create(simulation *sim, memory *m, size_t max_constraints) {
    const uint32_t bodies = sim->config.max_bodies;
    const size_t weight = CONSTRAINT_WEIGHT_MAX * max_constraints;
    const size_t most = 2 * (bodies + weight) / PARTITION_WEIGHT +
                        min_u32(sim->config.substeps * SUBDIVISION_MAX, bodies) + WORKERS_MAX;
    sim->partitions = (partitions){
        .all = MEMORY_WORK_ARRAY(m, partition, most),
        .members = MEMORY_WORK_ARRAY(m, uint32_t, bodies),
        .edges = MEMORY_WORK_ARRAY(m, uint32_t, weight),
        .island_weights = MEMORY_ARRAY(m, uint32_t, bodies),
        .solvers = MEMORY_ARRAY(m, solver, most),
        .packed = slot_set_create(m, bodies),
        .places = MEMORY_ARRAY(m, solver_place, bodies),
        .kicked = slot_set_create(m, bodies),
        .kicks = MEMORY_WORK_ARRAY(m, velocity_kick, bodies),
    };
}

void partitions_destroy(partitions *all) {
    for (uint32_t i = 0; i < all->solvers_used; i++)
        for (uint32_t room = 0; room < ROOMS; room++)
            memory_free(&all->solvers[i].rooms[room].memory);
}

// ---- Packing ------------------------------------------------------------------------------------

static bool is_unpacked(const simulation *sim, uint32_t slot) {
    return sim->partitions.substep == 0 || !slot_set_has(&sim->partitions.packed, slot);
}

// An island that fills an idle lane costs less than it would elsewhere, though the cache overflows.
static bool has_room(const partition *p, const island_node *island) {
    const bool fills_lane = island->takes_lane && p->lanes % LANES > 0;
    return p->weight + island->weight <= (fills_lane ? SHARED_WEIGHT - 1 : PARTITION_WEIGHT);
}

static void assign_islands(simulation *sim) {
    const islands *found = &sim->islands;
    partitions *all = &sim->partitions;
    partition *filling[1 + SUBDIVISION_MAX] = {0};
    for (uint32_t i = 0; i < found->awake.count; i++) {
        island_node *node = &found->nodes[i];
        if (!body_is_solved(sim, found->awake.slots[i]) || !is_unpacked(sim, found->awake.slots[i]))
            continue;
        if (node->root == i) {
            partition **p = &filling[node->subdivision];
            if (!*p || !has_room(*p, node)) {
                *p = &all->all[all->count++];
                **p = (partition){.subdivision = node->subdivision};
            }
            node->partition = (uint32_t)(*p - all->all);
            (*p)->weight += node->weight;
            (*p)->lanes += node->takes_lane;
        }
        node->partition = found->nodes[node->root].partition;
        all->all[node->partition].member_count++;
        if (found->nodes[node->root].weight > 1)
            all->island_weights[found->awake.slots[i]] = found->nodes[node->root].weight;
    }
}

// Makes partitions of the islands that are in none, by a counting sort, which keeps the order of
// slots and edges. An edge weighs at least 1, so the weight that members leave is room for them.
static void pack(simulation *sim) {
    const islands *found = &sim->islands;
    partitions *all = &sim->partitions;
    const uint32_t first = all->count;
    assign_islands(sim);
    for (uint32_t i = first, members = 0, edges = 0; i < all->count; i++) {
        const partition counted = all->all[i];
        all->all[i] = (partition){.first_member = members,
                                  .first_edge = edges,
                                  .weight = counted.weight,
                                  .subdivision = counted.subdivision};
        members += counted.member_count;
        edges += counted.weight - counted.member_count;
    }
    for (uint32_t i = 0, slot = 0; i < found->edge_count; i++) {
        const island_edge *e = &found->edges[i];
        slot = edge_moves(sim, e, e->b) ? e->b : body_responds(sim, e->a) ? e->a : slot;
        if (!is_unpacked(sim, slot))
            continue;
        partition *p = &all->all[found->nodes[sim->briefs[slot].node].partition];
        all->edges[p->first_edge + p->edge_count++] = i;
    }
    for (uint32_t i = 0; i < found->awake.count; i++) {
        const uint32_t slot = found->awake.slots[i];
        if (!body_is_solved(sim, slot) || !is_unpacked(sim, slot))
            continue;
        partition *p = &all->all[found->nodes[i].partition];
        if (all->hook.run) {
            all->places[slot] = (solver_place){found->nodes[i].partition, p->member_count};
            slot_set_add(&all->packed, slot);
        }
        sim->briefs[slot].node = p->member_count;
        all->members[p->first_member + p->member_count++] = slot;
    }
    all->solvers_used =
        max_u32(all->solvers_used, all->hook.run ? all->count : sim->config.threads);
}

// ---- Solving ------------------------------------------------------------------------------------

// The substep that all reach before any goes on.
static uint32_t next_barrier(const simulation *sim) {
    return sim->partitions.hook.run ? sim->partitions.substep + 1 : sim->config.substeps;
}

static void advance(const simulation *sim, uint32_t index, uint32_t worker, workers *pool) {
    const partitions *all = &sim->partitions;
    partition *p = &all->all[index];
    solver *s = &all->solvers[all->hook.run ? index : worker];
    if (!p->planned) {
        p->planned = true;
        p->failed = !solver_plan(s, sim, p, pool);
        if (!p->failed)
            solver_begin(s);
    }
    if (p->failed)
        return;
    for (uint32_t substep = all->substep; substep < next_barrier(sim); substep++)
        solver_substep(s);
    p->shown = false;
    if (next_barrier(sim) == sim->config.substeps)
        solver_end(s);
}

static void advance_small(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const simulation *sim = context;
    for (uint32_t i = begin; i < end; i++)
        if (sim->partitions.all[i].weight < SHARED_WEIGHT)
            advance(sim, i, worker, NULL);
}

// A sleeping island has no constraint with an awake one, so one that the hook wakes leaves the
// partitions that are under way as they are. Returns whether it woke any.
static bool run_hook(simulation *sim) {
    const partitions *all = &sim->partitions;
    const uint32_t awake = sim->awake.count;
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_SOLVE);
    all->hook.run(all->hook.context, all->substep);
    stopwatch_lap(&sim->stopwatch, PHYSD_STAGE_LAWS);
    if (sim->awake.count != awake)
        islands_find(sim);
    return sim->awake.count != awake;
}

void partitions_solve(simulation *sim) {
    partitions *all = &sim->partitions;
    for (; all->substep < sim->config.substeps; all->substep = next_barrier(sim)) {
        if ((all->hook.run && run_hook(sim)) || all->substep == 0)
            pack(sim);
        workers_run(sim->workers, advance_small, sim, 0, all->count, 1);
        for (uint32_t i = 0; i < all->count; i++)
            if (all->all[i].weight >= SHARED_WEIGHT)
                advance(sim, i, 0, sim->workers);
        slot_set_clear(&all->kicked);
    }
    for (uint32_t i = 0; i < all->count; i++)
        sim->shortages |= all->all[i].failed ? SHORT_OF_MEMORY : 0;
    all->count = all->substep = 0;
    slot_set_clear(&all->packed);
}
