#include "server/dynamics/broad_phase.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

#include <stdatomic.h>

// ---- Boxes --------------------------------------------------------------------------------------

static tree *tree_of(simulation *sim, const body *b) {
    return &sim->trees[b->type == PHYSD_BODY_STATIC ? TREE_STATIC : TREE_MOVING];
}

// How far `inner` can move before it leaves `outer`; below 0 if it is not inside.
static float room_within(aabb outer, aabb inner) {
    return vec3_smallest(vec3_min(vec3_sub(inner.min, outer.min), vec3_sub(outer.max, inner.max)));
}

bool broad_phase_predict(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    const vec3 motion = vec3_scale(drive_expected_velocity(sim, slot), sim->dt);
    const float swing = b->extent.turning * min_f(vec3_length(b->angular_velocity) * sim->dt, 2);
    const float reach = vec3_length(motion) + swing;
    const double horizon = sim->briefs[slot].horizon = b->travel + (double)reach;
    if (horizon < b->box_expiry)
        return false;

    const aabb bounds = shape_bounds(&b->shape, body_pose(b, b->center));
    const aabb swept = aabb_sweep(aabb_grow(bounds, swing + sim->contact_margin / 2), motion);
    const aabb needed = aabb_at(swept, b->center);
    const float padding = b->type == PHYSD_BODY_STATIC
                              ? 0
                              : min_f(BOX_PADDING, BOX_PADDING_FRACTION * b->extent.outer);
    const vec3 lead = vec3_clamp_length(vec3_scale(motion, BOX_LEAD_TICKS), BOX_LEAD_MAX);
    const bool is_loose =
        !aabb_contains(aabb_grow(needed, 4 * padding + 2 * vec3_length(lead)), b->box);
    const bool renewed = room_within(b->box, needed) < 0 || is_loose;
    if (renewed)
        b->box = aabb_at(aabb_sweep(aabb_grow(swept, padding), lead), b->center);
    // The box of a quick body is looked at every tick, so that it shrinks when the body stops.
    b->box_expiry =
        reach < padding ? b->travel + (double)min_f(room_within(b->box, needed), padding) : 0;
    return renewed;
}

void broad_phase_move(simulation *sim, uint32_t slot) {
    tree_move(tree_of(sim, &sim->bodies[slot]), slot, sim->bodies[slot].box);
    slot_set_add(&sim->boxed, slot);
}

void broad_phase_forget_pairs(simulation *sim, uint32_t slot) {
    sim->bodies[slot].paired_box = AABB_EMPTY;
    slot_set_add(&sim->boxed, slot);
    slot_set_add(&sim->stirred, slot);
}

void broad_phase_insert(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    b->box = AABB_EMPTY;
    b->box_expiry = 0;
    broad_phase_predict(sim, slot);
    broad_phase_forget_pairs(sim, slot);
    tree_insert(tree_of(sim, b), slot, b->box);
    tree_tidy(tree_of(sim, b));
}

void broad_phase_remove(simulation *sim, uint32_t slot) {
    tree_remove(tree_of(sim, &sim->bodies[slot]), slot);
    slot_set_remove(&sim->boxed, slot);
    slot_set_remove(&sim->nudged, slot);
}

void broad_phase_jump(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    const aabb before = b->box;
    b->box_expiry = 0;
    if (!broad_phase_predict(sim, slot))
        return;
    tree *t = tree_of(sim, b);
    if (aabb_overlaps(before, b->box)) {
        tree_move(t, slot, b->box);
    } else {
        tree_remove(t, slot);
        tree_insert(t, slot, b->box);
    }
    tree_tidy(t);
    slot_set_add(&sim->boxed, slot);
}

void broad_phase_replace(simulation *sim, uint32_t slot, const body *next) {
    const body *b = &sim->bodies[slot];
    tree *from = slot_set_has(&sim->present, slot) ? tree_of(sim, b) : NULL;
    tree *to = next ? tree_of(sim, next) : NULL;
    if (to && from == to && aabb_overlaps(b->box, next->box)) {
        if (!aabb_contains(b->box, next->box) || !aabb_contains(next->box, b->box))
            tree_move(to, slot, next->box);
        return;
    }
    if (from)
        tree_remove(from, slot);
    if (to) {
        tree_insert(to, slot, next->box);
        tree_tidy(to);
    }
}

// ---- Pairs --------------------------------------------------------------------------------------

typedef struct search {
    simulation *sim;
    slot_list boxed;
    _Atomic uint64_t found; // may pass the capacity
} search;

static void search_tree(search *s, uint32_t slot, const tree *t) {
    const simulation *sim = s->sim;
    const body *own = &sim->bodies[slot];
    tree_overlap query;
    tree_overlap_begin(&query, t, own->box);
    for (uint32_t other; tree_overlap_next(&query, &other);) {
        if (other <= slot && slot_set_has(&sim->boxed, other))
            continue; // the lower slot reports a pair that both find
        uint32_t a = slot, b = other;
        if (aabb_overlaps(own->paired_box, sim->bodies[other].paired_box) ||
            !pair_is_wanted(sim, &a, &b))
            continue;
        const uint64_t index = atomic_fetch_add_explicit(&s->found, 1, memory_order_relaxed);
        if (index < sim->config.max_contacts)
            sim->roster.arrivals[index] = (keyed){pair_key(a, b), NO_PAIR};
    }
}

static void search_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    search *s = context;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t slot = s->boxed.slots[i];
        if (!s->sim->bodies[slot].mask)
            continue;
        search_tree(s, slot, &s->sim->trees[TREE_MOVING]);
        if (s->sim->bodies[slot].type != PHYSD_BODY_STATIC)
            search_tree(s, slot, &s->sim->trees[TREE_STATIC]);
    }
}

// For when not all pairs fit. Which do must not depend on threads or on the shape of the tree, so
// whole bodies are served in order. Returns how many.
static uint32_t search_while_room(search *s) {
    s->found = 0;
    for (uint32_t i = 0; i < s->boxed.count; i++) {
        const uint64_t before = s->found;
        search_bodies(s, i, i + 1, 0);
        if (s->found > s->sim->config.max_contacts) {
            s->found = before;
            s->sim->shortages |= SHORT_OF_CONTACTS;
            return i;
        }
    }
    return s->boxed.count;
}

void broad_phase_find_pairs(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_take(&sim->nudged))
        if (broad_phase_predict(sim, slot))
            broad_phase_move(sim, slot);
    for (uint32_t i = 0; i < TREES; i++)
        tree_tidy(&sim->trees[i]);

    search s = {.sim = sim, .boxed = slot_set_list(&sim->boxed)};
    workers_run(sim->workers, search_bodies, &s, 0, s.boxed.count, 64);
    const uint32_t served =
        s.found > sim->config.max_contacts ? search_while_room(&s) : s.boxed.count;
    for (uint32_t i = 0; i < s.boxed.count; i++) {
        const uint32_t slot = s.boxed.slots[i];
        sim->bodies[slot].paired_box = i < served ? sim->bodies[slot].box : AABB_EMPTY;
        if (i < served)
            slot_set_remove(&sim->boxed, slot);
        if (!body_is_awake(sim, slot))
            slot_set_add(&sim->stirred, slot);
    }
    roster_update(sim, (uint32_t)s.found);
}
