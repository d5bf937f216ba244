// The orders and questions about characters.
#include "server/features/orders.h"

#include "proto/definitions.h"
#include "proto/limit.h"
#include "server/dynamics/tuning.h"
#include "server/features/character/state.h"

#define AS_BIT(change, name) | PHYSD_SET_CHARACTER_##change

enum {
    CAPSULE_SIZE = PHYSD_SET_CHARACTER_RADIUS | PHYSD_SET_CHARACTER_HEIGHT,
    SETTINGS = PHYSD_SET_CHARACTER_SHAPE CHARACTER_SETTINGS(AS_BIT),
};

static physd_status find_character(const request *r, physd_body_id id, body_view *view) {
    TRY(find_body(r, id, "body", view));
    return view->character
               ? PHYSD_OK
               : error_set(r->error, PHYSD_INVALID, "body %u is not a character", id.slot);
}

// ---- Drafts -------------------------------------------------------------------------------------

static character_draft draft_of_saved(const saved_body *saved) {
    const character_settings settings = saved_character(saved)->settings;
    return (character_draft){settings, figure_of(saved->body.shape, settings.up),
                             .is_placed = false};
}

static character_draft draft_of(const request *r, uint32_t slot, bool is_drafted) {
    const character_table *table = characters_of(r->sim);
    if (is_drafted)
        return table->drafts[slot];
    const saved_body *saved = rewound_slot(r, SAVED_BODIES, slot);
    return saved ? draft_of_saved(saved)
                 : (character_draft){table->all[slot].settings, table->figures[slot],
                                     r->sim->bodies[slot].center, true};
}

static void note_draft(const request *r, uint32_t slot, body_view view, character_draft draft) {
    view.reshaped = true;
    note_slot(r, &body_slots, slot, &view);
    if (r->dry_run->under_way)
        characters_of(r->sim)->drafts[slot] = draft;
}

void character_note_restored(const request *r, uint32_t slot, body_view view,
                             const saved_body *saved) {
    note_draft(r, slot, view, draft_of_saved(saved));
}

// The shape that the order gives, or else the capsule of these settings.
static physd_status shape_asked(const request *r, float radius, float height, shape *out) {
    *out = shape_capsule(radius, height);
    TRY(check_capsule_height(radius, height, r->error));
    if (!order_shape(r->order))
        return PHYSD_OK;
    TRY(r->find_shape(r, out));
    if (!shape_is_convex(out))
        return error_set(r->error, PHYSD_INVALID,
                         "a character's shape must be a sphere, box, capsule, cylinder or hull");
    const vec3 half = aabb_half(shape_bounds(out, POSE_IDENTITY));
    if (vec3_smallest(half) < (float)LIMIT_CHARACTER_MIN || vec3_largest(half) > LIMIT_CHARACTER)
        return error_set(r->error, PHYSD_INVALID,
                         "a character's shape must measure %g to %d along each axis (got %g to %g)",
                         2 * LIMIT_CHARACTER_MIN, 2 * LIMIT_CHARACTER,
                         2 * (double)vec3_smallest(half), 2 * (double)vec3_largest(half));
    return PHYSD_OK;
}

// It turns about its origin, and a new shape then has its feet where the old ones were.
static physd_status redraft(const request *r, character_draft *d, bool *grows) {
    const set_character_order *o = &r->order->set_character;
    const aabb before = d->figure.upright;
    shape s = d->figure.shape;
    d->settings = character_settings_with(d->settings, &o->def, o->changes);
    if (o->changes & (CAPSULE_SIZE | PHYSD_SET_CHARACTER_SHAPE))
        TRY(shape_asked(r, d->settings.radius, d->settings.height, &s));
    d->figure = figure_of(s, d->settings.up);
    const float lift = before.min.y - d->figure.upright.min.y;
    const vec3 shift = {0, lift, 0};
    d->center = point_add(d->center, vec3_scale(d->figure.up, lift));
    *grows = !aabb_contains(
        aabb_grow(before, CHARACTER_SKIN),
        (aabb){vec3_add(d->figure.upright.min, shift), vec3_add(d->figure.upright.max, shift)});
    return PHYSD_OK;
}

static void note_displaced(const request *r, uint32_t slot, body_view view) {
    character_draft draft = draft_of(r, slot, view.reshaped);
    draft.is_placed = false;
    note_draft(r, slot, view, draft);
}

// ---- Orders -------------------------------------------------------------------------------------

static physd_status check_add(const request *r) {
    const add_character_order *o = &r->order->add_character;
    body_view view;
    shape s;
    TRY(claim_slot(r, &body_slots, ANY_ID(o->body), &view));
    TRY(shape_asked(r, o->def.radius, o->def.height, &s));
    note_draft(
        r, o->body.slot,
        (body_view){view.slot, PHYSD_BODY_KINEMATIC, .solid = true, .character = true},
        (character_draft){character_settings_with((character_settings){0}, &o->def, SETTINGS),
                          figure_of(s, o->def.up), .is_placed = false});
    return PHYSD_OK;
}

static void add(const request *r) {
    const add_character_order *o = &r->order->add_character;
    shape s;
    shape_asked(r, o->def.radius, o->def.height, &s);
    character_add(r->sim, new_body_id(r, o->body), &o->def, s);
}

static physd_status check_room(const request *r, uint32_t slot, const character_draft *draft) {
    if (!draft->is_placed || r->dry_run->rearranged)
        return error_set(
            r->error, PHYSD_INVALID,
            "character %u must grow before its group moves it or changes other bodies, "
            "or it cannot be known beforehand whether there is room",
            slot);
    uint32_t obstacle;
    if (character_fits(r->sim, slot, draft, &obstacle))
        return PHYSD_OK;
    return error_set(r->error, PHYSD_NO_ROOM,
                     "character %u has no room to grow: body %u is in the way", slot, obstacle);
}

static physd_status check_set(const request *r) {
    const set_character_order *o = &r->order->set_character;
    body_view view;
    TRY(find_character(r, o->body, &view));
    if (o->changes & ~(field_mask)SETTINGS)
        return error_set(
            r->error, PHYSD_INVALID, "%s is changed by set_body, not by set_character",
            first_field(&character_def_schema, o->changes & ~(field_mask)SETTINGS)->name);
    character_draft draft = draft_of(r, o->body.slot, view.reshaped);
    bool grows;
    TRY(redraft(r, &draft, &grows));
    if (grows && !r->is_replayed)
        TRY(check_room(r, o->body.slot, &draft));
    note_draft(r, o->body.slot, view, draft);
    return PHYSD_OK;
}

// In a replay, one that has no room to grow stays as it is, as it did when that was refused.
static void set(const request *r) {
    const uint32_t slot = r->order->set_character.body.slot;
    character_draft draft = draft_of(r, slot, false);
    bool grows = false;
    redraft(r, &draft, &grows);
    if (!(grows && r->is_replayed) || character_fits(r->sim, slot, &draft, &(uint32_t){0}))
        character_change(r->sim, slot, &draft);
}

static physd_status check_position(const request *r) {
    const physd_body_id id = r->order->set_character_position.body;
    body_view view;
    TRY(find_character(r, id, &view));
    note_displaced(r, id.slot, view);
    return PHYSD_OK;
}

static void set_position(const request *r) {
    const set_character_position_order *o = &r->order->set_character_position;
    body_change(r->sim, o->body.slot, &(physd_body_def){.position = o->position},
                PHYSD_SET_BODY_POSITION, NULL);
}

// ---- Questions: for a missing character the answer is "none", not a refusal ---------------------

static physd_status check_slot(const request *r) {
    const uint32_t slot = r->order->ask_move_character.body.slot; // where a cast has it too
    return check_slot_range(r, &body_slots, slot, "body");
}

static physd_status check_move(const request *r) {
    TRY(check_slot(r));
    if (!r->dry_run->under_way)
        return PHYSD_OK;
    const uint32_t slot = r->order->ask_move_character.body.slot;
    body_view view;
    view_slot(r, &body_slots, slot, &view);
    if (view.slot.present && view.character)
        note_displaced(r, slot, view);
    return PHYSD_OK;
}

static bool is_character(const request *r, physd_body_id id) {
    return slot_set_has(&characters_of(r->sim)->present, id.slot) &&
           generation_matches(id.generation, r->sim->bodies[id.slot].generation);
}

static void move(const request *r) {
    const ask_move_character_order *o = &r->order->ask_move_character;
    physd_moved *moved = &characters_of(r->sim)->moved;
    if (is_character(r, o->body))
        character_move(r->sim, o->body.slot, o->delta, moved);
    else
        *moved = (physd_moved){.tick = r->sim->tick};
    *r->answer = (physd_array){moved, 1, sizeof *moved};
}

static void cast(const request *r) {
    const ask_cast_character_order *o = &r->order->ask_cast_character;
    physd_hit *hit = &characters_of(r->sim)->hit;
    *hit = is_character(r, o->body) ? character_cast(r->sim, o->body.slot, o->origin, o->delta)
                                    : (physd_hit){.tick = r->sim->tick};
    *r->answer = (physd_array){hit, 1, sizeof *hit};
}

const handler character_handlers[OP_END] = {
    [OP_ADD_CHARACTER] = {check_add, add},
    [OP_SET_CHARACTER] = {check_set, set},
    [OP_SET_CHARACTER_POSITION] = {check_position, set_position},
    [OP_ASK_MOVE_CHARACTER] = {check_move, move},
    [OP_ASK_CAST_CHARACTER] = {check_slot, cast},
};
