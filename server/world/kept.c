#include "server/world/kept.h"

#include "server/collide/sdf/sdf.h"
#include "server/dynamics/pairs/broad_phase.h"

#include <string.h>

// ---- Keeping ------------------------------------------------------------------------------------

void keep_note_pending(const simulation *sim, slot_set *changed) {
    slot_set_add_all(changed, &sim->stirred);
    slot_set_add_all(changed, &sim->nudged);
    slot_set_add_all(changed, &sim->boxed);
}

void keep_body(const simulation *sim, uint32_t slot, kept_body *out) {
    const body *b = &sim->bodies[slot];
    out->body = *b;
    out->body.shape = shape_original(&b->shape);
    out->brief = sim->briefs[slot];
    out->quirks = sim->quirks[slot];
    out->standing = (body_is_awake(sim, slot) ? STANDING_AWAKE : 0) |
                    (slot_set_has(&sim->drives.loaded, slot) ? STANDING_LOADED : 0) |
                    (slot_set_has(&sim->stirred, slot) ? STANDING_STIRRED : 0) |
                    (slot_set_has(&sim->nudged, slot) ? STANDING_NUDGED : 0) |
                    (slot_set_has(&sim->boxed, slot) ? STANDING_BOXED : 0);
    if (b->calm_ticks > 0)
        out->calm = sim->calm_motions[slot];
    if (out->standing & STANDING_LOADED)
        out->load = sim->drives.loads[slot];
    if (b->flags & BODY_STEERED)
        out->target = sim->drives.targets[slot];
    if (b->flags & BODY_CHARACTER)
        out->character = characters_of(sim)->all[slot];
    if (b->flags & BODY_LABELLED)
        out->label = sim->labels[slot];
}

void kept_body_start_afresh(kept_body *k) {
    body *b = &k->body;
    b->previous_rotation = b->rotation;
    b->box = aabb_at(shape_bounds(&b->shape, body_pose(b, b->center)), b->center);
    b->paired_box = AABB_EMPTY;
    k->standing |= STANDING_STIRRED | STANDING_NUDGED | STANDING_BOXED;
}

// ---- Putting back -------------------------------------------------------------------------------

static void put_back_standing(simulation *sim, uint32_t slot, uint32_t standing) {
    const body *b = &sim->bodies[slot];
    if (slot_set_has(&sim->drives.loaded, slot))
        sim->drives.loads[slot] = (load){0};
    slot_set_put(&sim->awake, slot, standing & STANDING_AWAKE);
    slot_set_put(&sim->drives.kinematic, slot,
                 standing & STANDING_AWAKE && b->type == PHYSD_BODY_KINEMATIC);
    slot_set_put(&sim->drives.loaded, slot, standing & STANDING_LOADED);
    slot_set_put(&sim->stirred, slot, standing & STANDING_STIRRED);
    slot_set_put(&sim->nudged, slot, standing & STANDING_NUDGED);
    slot_set_put(&sim->boxed, slot, standing & STANDING_BOXED);
    slot_set_put(&sim->fast, slot, b->flags & BODY_FAST);
    slot_set_put(&characters_of(sim)->present, slot, b->flags & BODY_CHARACTER);
}

static void put_back_belongings(simulation *sim, uint32_t slot, const kept_body *k) {
    if (k->body.calm_ticks > 0)
        sim->calm_motions[slot] = k->calm;
    if (k->standing & STANDING_LOADED)
        sim->drives.loads[slot] = k->load;
    if (k->body.flags & BODY_STEERED)
        sim->drives.targets[slot] = k->target;
    if (k->body.flags & BODY_CHARACTER)
        characters_of(sim)->all[slot] = k->character;
    if (k->body.flags & BODY_LABELLED)
        sim->labels[slot] = k->label;
    if (k->standing & STANDING_AWAKE)
        FOR_EACH_EDGE (e, joints_of(sim)->edges, sim->bodies[slot].joints)
            slot_set_add(&joints_of(sim)->awake, edge_item(e));
}

// Whether two bodies have the same bits in the members from `first` up to and with `last`.
#define SAME_MEMBERS(one, other, first, last)                           \
    (memcmp((const char *)&(one)->first, (const char *)&(other)->first, \
            offsetof(body, last) + sizeof(one)->last - offsetof(body, first)) == 0)

// Whether only ticks, and orders that just move it, have changed the body since it was kept.
static bool has_kept_settings(const simulation *sim, uint32_t slot, const kept_body *k) {
    const body *b = &sim->bodies[slot], *kept = &k->body;
    return slot_set_has(&sim->present, slot) && !slot_set_has(&sim->reshapable, slot) &&
           SAME_MEMBERS(b, kept, inverse_mass, flags) && SAME_MEMBERS(b, kept, layer, density) &&
           b->user == kept->user &&
           !memcmp((const char *)&sim->quirks[slot], (const char *)&k->quirks, sizeof k->quirks) &&
           (!(b->flags & BODY_LABELLED) || !memcmp(&sim->labels[slot], &k->label, sizeof k->label));
}

static void replace_body(simulation *sim, uint32_t slot, const kept_body *k) {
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
    if (k)
        body_set_quirks(sim, slot, &k->quirks);
    body_note_placed(sim, slot);
    slot_set_put(&sim->present, slot, k);
    slot_set_add(&sim->changed[TABLE_BODY], slot);
}

void put_back_body(simulation *sim, uint32_t slot, const kept_body *k) {
    body *b = &sim->bodies[slot];
    const uint32_t pairs = b->pairs, joints = b->joints;
    broad_phase_replace(sim, slot, k ? &k->body : NULL);
    if (k && has_kept_settings(sim, slot, k))
        *b = k->body;
    else
        replace_body(sim, slot, k);
    b->pairs = pairs;
    b->joints = joints;
    sim->briefs[slot] = k ? k->brief : (body_brief){0};
    put_back_standing(sim, slot, k ? k->standing : 0);
    if (k)
        put_back_belongings(sim, slot, k);
    slot_set_add(&sim->changed[TABLE_MOTION], slot);
}

void put_back_joint(simulation *sim, uint32_t slot, const kept_joint *k) {
    if (slot_set_has(&joints_of(sim)->present, slot))
        joint_unlink(sim, slot);
    if (k) {
        joints_of(sim)->all[slot] = k->joint;
        joints_of(sim)->controls[slot] = k->controls;
        joint_link(sim, slot);
    }
    slot_set_add(&sim->changed[TABLE_JOINT], slot);
    slot_set_add(&sim->changed[TABLE_LOAD], slot);
}
