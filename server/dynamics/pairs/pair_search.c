#include "server/dynamics/pairs/pair_search.h"

#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/pairs/pair_budget.h"
#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

#include <stdatomic.h>

// ---- One body -----------------------------------------------------------------------------------

static void report(simulation *sim, uint32_t a, uint32_t b) {
    if (!aabb_overlaps(sim->bodies[a].paired_box, sim->bodies[b].paired_box) &&
        pair_is_wanted(sim, &a, &b))
        candidates_add(&sim->search.candidates, a, b);
}

typedef struct neighbourhood {
    uint32_t count;
    uint32_t slots[CROWD_LIMIT];
} neighbourhood;

// False if there are too many. That depends only on the whole set, and not on the tree's order.
static bool add_neighbours(const simulation *sim, uint32_t slot, uint32_t tree_index,
                           neighbourhood *near) {
    tree_overlap query;
    tree_overlap_begin(&query, &sim->trees[tree_index], sim->bodies[slot].box);
    for (uint32_t other; tree_overlap_next(&query, &other);) {
        if (other == slot)
            continue;
        if (near->count == CROWD_LIMIT)
            return false;
        near->slots[near->count++] = other;
    }
    return true;
}

static bool may_be_buried(const simulation *sim, const body *b, const neighbourhood *near) {
    uint32_t close = 0;
    for (uint32_t i = 0; i < near->count; i++) {
        const body *other = &sim->bodies[near->slots[i]];
        const float reach = CROWD_CLOSE_REACH * min_f(b->extent.inner, other->extent.inner);
        close += vec3_length_squared(point_sub(other->center, b->center)) < reach * reach;
    }
    return close > HEAP_DYNAMIC_COUNT;
}

// False if the body is crowded.
static bool find_neighbours(const simulation *sim, uint32_t slot, neighbourhood *near) {
    const body *b = &sim->bodies[slot];
    const bool meets_static =
        pair_role_of(b) == PAIR_DYNAMIC || slot_set_has(&sim->yielding.braced, slot);
    near->count = 0;
    return add_neighbours(sim, slot, TREE_MOVING, near) &&
           (!meets_static || add_neighbours(sim, slot, TREE_STATIC, near)) &&
           (near->count <= CROWD_LIMIT / 2 || !may_be_buried(sim, b, near));
}

// ---- Many bodies --------------------------------------------------------------------------------

typedef struct search {
    simulation *sim;
    slot_list slots;
    bool around_crowd; // only pairs with its members are missing
    _Atomic uint32_t crowded_count;
} search;

static void search_body(search *s, uint32_t slot) {
    simulation *sim = s->sim;
    neighbourhood near;
    if (!find_neighbours(sim, slot, &near)) {
        sim->search.crowded[atomic_fetch_add_explicit(&s->crowded_count, 1, memory_order_relaxed)] =
            slot;
        return;
    }
    for (uint32_t i = 0; i < near.count; i++) {
        const uint32_t other = near.slots[i];
        if (s->around_crowd ? slot_set_has(&sim->search.crowd.members, other)
                            : other > slot || !slot_set_has(&sim->boxed, other))
            report(sim, slot, other); // the lower slot reports a pair that both find
    }
}

static void search_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    search *s = context;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t slot = s->slots.slots[i];
        const body *b = &s->sim->bodies[slot];
        if (b->mask && body_is_in_play(b) && !s->sim->rare_settings[slot].query_only)
            search_body(s, slot);
    }
}

// Returns whether any of them has joined the crowd.
static bool search_slots(simulation *sim, slot_list slots, bool around_crowd) {
    search s = {sim, slots, around_crowd, 0};
    workers_run(sim->workers, search_bodies, &s, 0, slots.count, 64);
    FOR_EACH_SLOT (slot, ((slot_list){sim->search.crowded, s.crowded_count}))
        slot_set_add(&sim->search.crowd.members, slot);
    return s.crowded_count > 0;
}

static bool reaches_crowd(void *context, aabb box) {
    return crowd_overlaps(&((const simulation *)context)->search.crowd, box, false);
}

static bool reaches_movable_member(void *context, aabb box) {
    return crowd_overlaps(&((const simulation *)context)->search.crowd, box, true);
}

static bool note_member(void *context, uint32_t slot) {
    slot_set_add(&((simulation *)context)->search.crowd.members, slot);
    return true;
}

static bool note_bystander(void *context, uint32_t slot) {
    simulation *sim = context;
    if (!slot_set_has(&sim->search.crowd.members, slot))
        slot_set_add(&sim->search.bystanders, slot);
    return true;
}

// A crowded body has reported nothing, so the moving bodies around it search in its place, and the
// static ones join the crowd. False if there is no memory.
static bool search_all(simulation *sim, slot_list boxed, uint64_t most) {
    slot_set_clear(&sim->search.crowd.members);
    sim->search.crowd.count = 0;
    if (!search_slots(sim, boxed, false))
        return true;
    if (!crowd_build(sim))
        return false;
    tree_walk(&sim->trees[TREE_MOVING], (tree_visitor){reaches_crowd, note_bystander, sim});
    if (search_slots(sim, slot_set_take(&sim->search.bystanders), true) && !crowd_build(sim))
        return false;
    tree_walk(&sim->trees[TREE_STATIC], (tree_visitor){reaches_movable_member, note_member, sim});
    if (!crowd_build(sim))
        return false;
    crowd_find_pairs(sim, most);
    return true;
}

// A search that outgrows the list is run again. One that finds more than `most` is run again with
// more bodies taken for heaped, until all of the crowd are. False if there is no memory.
static bool find_candidates(simulation *sim, slot_list boxed) {
    candidates *found = &sim->search.candidates;
    uint32_t *limit = &sim->search.crowd.partner_limit;
    const uint64_t most = sim->config.max_contacts + (uint64_t)CROWD_LIMIT * sim->present.count;
    uint64_t expected = 1 + (uint64_t)HEAP_NEAREST * min_u32(boxed.count, sim->awake.count);
    for (*limit = UINT32_MAX;;) {
        if (!candidates_reset(found, expected) ||
            !search_all(sim, boxed, *limit > 0 ? most : UINT64_MAX))
            return false;
        if (*limit > 0 && found->count > most) {
            *limit = min_u32(*limit / SHORTAGE_STEP, SHORTAGE_PARTNERS);
            sim->shortages |= SHORT_OF_CONTACTS;
        } else if (found->count > found->capacity) {
            expected = found->count;
        } else {
            return true;
        }
    }
}

void pair_search_run(simulation *sim) {
    broad_phase_update(sim);
    const slot_list boxed = slot_set_list(&sim->boxed);
    FOR_EACH_SLOT (slot, boxed)
        if (!body_is_awake(sim, slot))
            slot_set_add(&sim->stirred, slot);
    if (find_candidates(sim, boxed)) {
        FOR_EACH_SLOT (slot, boxed)
            sim->bodies[slot].paired_box = sim->bodies[slot].box;
        slot_set_clear(&sim->boxed);
        crowd_end_search(sim);
        pair_budget_enforce(sim);
    } else {
        pair_budget_defer(sim, boxed);
    }
    active_pairs_update(sim);
}
