#include "server/dynamics/state/saved_body.h"

#include "server/collide/sdf/sdf.h"
#include "server/dynamics/pairs/broad_phase.h"

#include <string.h>

// ---- Saving -------------------------------------------------------------------------------------

void mark_pending_bodies(const simulation *sim, slot_set *changed) {
    slot_set_add_all(changed, &sim->stirred);
    slot_set_add_all(changed, &sim->nudged);
    slot_set_add_all(changed, &sim->boxed);
}

void body_save(const simulation *sim, uint32_t slot, saved_body *out) {
    const body *b = &sim->bodies[slot];
    out->body = *b;
    out->body.shape = shape_original(&b->shape);
    out->brief = sim->briefs[slot];
    out->rare = sim->rare_settings[slot];
    out->sets = (body_is_awake(sim, slot) ? IN_AWAKE : 0) |
                (slot_set_has(&sim->drives.loaded, slot) ? IN_LOADED : 0);
    out->cached_sets = (slot_set_has(&sim->stirred, slot) ? IN_STIRRED : 0) |
                       (slot_set_has(&sim->nudged, slot) ? IN_NUDGED : 0) |
                       (slot_set_has(&sim->boxed, slot) ? IN_BOXED : 0);
    if (b->calm_ticks > 0)
        out->calm = sim->calm_motions[slot];
    if (out->sets & IN_LOADED)
        out->load = sim->drives.loads[slot];
    if (b->flags & BODY_STEERED)
        out->target = sim->drives.targets[slot];
    if (b->flags & BODY_LABELLED)
        out->label = sim->labels[slot];
}

void saved_body_reset_caches(saved_body *k) {
    body *b = &k->body;
    b->previous_rotation = b->rotation;
    b->box = aabb_at(shape_bounds(&b->shape, body_pose(b, b->center)), b->center);
    b->paired_box = AABB_EMPTY;
    k->cached_sets = IN_STIRRED | IN_NUDGED | IN_BOXED;
}

// ---- Restoring ----------------------------------------------------------------------------------

static void restore_sets(simulation *sim, uint32_t slot, uint32_t sets, uint32_t cached) {
    const body *b = &sim->bodies[slot];
    if (slot_set_has(&sim->drives.loaded, slot))
        sim->drives.loads[slot] = (load){0};
    slot_set_put(&sim->awake, slot, sets & IN_AWAKE);
    slot_set_put(&sim->drives.kinematic, slot, sets & IN_AWAKE && b->type == PHYSD_BODY_KINEMATIC);
    slot_set_put(&sim->drives.loaded, slot, sets & IN_LOADED);
    slot_set_put(&sim->stirred, slot, cached & IN_STIRRED);
    slot_set_put(&sim->nudged, slot, cached & IN_NUDGED);
    slot_set_put(&sim->boxed, slot, cached & IN_BOXED);
    slot_set_put(&sim->islands.sleep_requests, slot, b->calm_ticks == SLEEP_REQUESTED);
    slot_set_put(&sim->fast, slot, b->flags & BODY_FAST);
}

static void restore_optional_parts(simulation *sim, uint32_t slot, const saved_body *k) {
    if (k->body.calm_ticks > 0)
        sim->calm_motions[slot] = k->calm;
    if (k->sets & IN_LOADED)
        sim->drives.loads[slot] = k->load;
    if (k->body.flags & BODY_STEERED)
        sim->drives.targets[slot] = k->target;
    if (k->body.flags & BODY_LABELLED)
        sim->labels[slot] = k->label;
}

// Whether two bodies have the same bits in the members from `first` up to and with `last`.
#define SAME_MEMBERS(one, other, first, last)                           \
    (memcmp((const char *)&(one)->first, (const char *)&(other)->first, \
            offsetof(body, last) + sizeof(one)->last - offsetof(body, first)) == 0)

// Whether only ticks, and orders that just move it, have changed the body since it was saved.
static bool has_saved_settings(const simulation *sim, uint32_t slot, const saved_body *k) {
    const body *b = &sim->bodies[slot], *saved = &k->body;
    return slot_set_has(&sim->present, slot) && !slot_set_has(&sim->reshapable, slot) &&
           SAME_MEMBERS(b, saved, inverse_mass, flags) && SAME_MEMBERS(b, saved, layer, density) &&
           b->user == saved->user &&
           !memcmp((const char *)&sim->rare_settings[slot], (const char *)&k->rare,
                   sizeof k->rare) &&
           (!(b->flags & BODY_LABELLED) || !memcmp(&sim->labels[slot], &k->label, sizeof k->label));
}

static void replace_body(simulation *sim, uint32_t slot, const saved_body *k) {
    body *b = &sim->bodies[slot];
    // A collider keeps the copy that its fields reshape.
    shape next = k ? k->body.shape : (shape){0};
    if (next.geometry && next.geometry == shape_original(&b->shape).geometry)
        next.geometry = b->shape.geometry;
    shape_retain(&next);
    shape_release(&b->shape);
    if (k)
        *b = k->body;
    else
        *b = (body){.generation = b->generation};
    b->shape = next;
    body_set_rare_settings(sim, slot, k ? &k->rare : &(rare_settings){0});
    body_note_placed(sim, slot);
    slot_set_put(&sim->present, slot, k);
    slot_set_add(&sim->changed[TABLE_BODY], slot);
}

void body_restore(simulation *sim, uint32_t slot, const saved_body *k) {
    body *b = &sim->bodies[slot];
    const uint32_t pairs = b->pairs, joints = b->joints;
    broad_phase_replace(sim, slot, k ? &k->body : NULL, k && k->rare.query_only);
    if (k && has_saved_settings(sim, slot, k))
        *b = k->body;
    else
        replace_body(sim, slot, k);
    b->pairs = pairs;
    b->joints = joints;
    sim->briefs[slot] = k ? k->brief : (body_brief){0};
    restore_sets(sim, slot, k ? k->sets : 0, k ? k->cached_sets : 0);
    if (k)
        restore_optional_parts(sim, slot, k);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
}
