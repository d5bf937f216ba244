#include "server/dynamics/pairs/broad_phase.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

// NULL for a disabled body. A static sensor goes with the moving bodies, so that the static tree
// holds only what is solid.
static tree *tree_for(simulation *sim, const body *b, bool query_only) {
    if (b->flags & BODY_DISABLED)
        return NULL;
    const bool is_static = b->type == PHYSD_BODY_STATIC && !(b->flags & BODY_SENSOR);
    return &sim->trees[query_only ? TREE_QUERY_ONLY : is_static ? TREE_STATIC : TREE_MOVING];
}

static tree *tree_of(simulation *sim, uint32_t slot) {
    return tree_for(sim, &sim->bodies[slot], sim->rare_settings[slot].query_only);
}

// After a change to its box in this tree.
static void note_boxed(simulation *sim, uint32_t slot, const tree *t) {
    if (t != &sim->trees[TREE_QUERY_ONLY])
        slot_set_add(&sim->boxed, slot);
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
    tree *t = tree_of(sim, slot);
    if (!t)
        return;
    tree_move(t, slot, sim->bodies[slot].box);
    note_boxed(sim, slot, t);
}

void broad_phase_forget_pairs(simulation *sim, uint32_t slot) {
    sim->bodies[slot].paired_box = AABB_EMPTY;
    slot_set_add(&sim->boxed, slot);
    slot_set_add(&sim->stirred, slot);
}

void broad_phase_search_again(simulation *sim, uint32_t slot) {
    sim->bodies[slot].paired_box = AABB_EMPTY;
    slot_set_add(&sim->lost_pair, slot);
    if (body_is_awake(sim, slot))
        slot_set_add(&sim->boxed, slot);
}

void broad_phase_insert(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    b->box = AABB_EMPTY;
    b->box_expiry = 0;
    broad_phase_predict(sim, slot);
    broad_phase_forget_pairs(sim, slot);
    tree *t = tree_of(sim, slot);
    if (!t)
        return;
    tree_insert(t, slot, b->box);
    tree_rebuild_if_due(t);
}

void broad_phase_remove(simulation *sim, uint32_t slot) {
    if (tree_of(sim, slot))
        tree_remove(tree_of(sim, slot), slot);
    slot_set_remove(&sim->boxed, slot);
    slot_set_remove(&sim->nudged, slot);
}

void broad_phase_jump(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    const aabb before = b->box;
    b->box_expiry = 0;
    tree *t = tree_of(sim, slot);
    if (!broad_phase_predict(sim, slot) || !t)
        return;
    if (aabb_overlaps(before, b->box)) {
        tree_move(t, slot, b->box);
    } else {
        tree_remove(t, slot);
        tree_insert(t, slot, b->box);
    }
    tree_rebuild_if_due(t);
    note_boxed(sim, slot, t);
}

void broad_phase_replace(simulation *sim, uint32_t slot, const body *next, bool query_only) {
    const body *b = &sim->bodies[slot];
    tree *from = slot_set_has(&sim->present, slot) ? tree_of(sim, slot) : NULL;
    tree *to = next ? tree_for(sim, next, query_only) : NULL;
    if (to && from == to && aabb_overlaps(b->box, next->box)) {
        if (!aabb_contains(b->box, next->box) || !aabb_contains(next->box, b->box))
            tree_move(to, slot, next->box);
        return;
    }
    if (from)
        tree_remove(from, slot);
    if (to)
        tree_stage(to, slot, next->box);
}

void broad_phase_end_replacing(simulation *sim) {
    for (uint32_t i = 0; i < TREES; i++)
        tree_commit(&sim->trees[i]);
}

void broad_phase_update(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_take(&sim->nudged))
        if (broad_phase_predict(sim, slot))
            broad_phase_move(sim, slot);
    for (uint32_t i = 0; i < TREES; i++)
        tree_rebuild_if_due(&sim->trees[i]);
}

void broad_phase_list_near(const simulation *sim, const body *b, aabb region, slot_set *out) {
    const aabb turned = aabb_transform(region, (pose){.rotation = b->rotation});
    const aabb near = aabb_at(aabb_grow(turned, sim->contact_margin), b->center);
    tree_overlap query;
    tree_overlap_begin(&query, &sim->trees[TREE_MOVING], near);
    for (uint32_t slot; tree_overlap_next(&query, &slot);)
        if (aabb_overlaps(sim->bodies[slot].box, near))
            slot_set_add(out, slot);
}
