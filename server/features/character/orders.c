// The orders and questions about characters.
#include "server/features/orders.h"

#include "proto/definitions.h"
#include "server/features/character/character.h"

#define AS_BIT(change, name) | PHYSD_SET_CHARACTER_##change

enum {
    RESIZE = PHYSD_SET_CHARACTER_RADIUS | PHYSD_SET_CHARACTER_HEIGHT,
    SETTINGS = 0 CHARACTER_SETTINGS(AS_BIT),
};

static physd_status find_character(const request *r, physd_body_id id) {
    body_view view;
    TRY(find_body(r, id, "body", &view));
    return view.character
               ? PHYSD_OK
               : error_set(r->error, PHYSD_INVALID, "body %u is not a character", id.slot);
}

// ---- Orders -------------------------------------------------------------------------------------

static physd_status check_add(const request *r) {
    const physd_body_id id = r->order->add_character.body;
    body_view view;
    TRY(claim_slot(r, &body_slots, ANY_ID(id), &view));
    view = (body_view){view.slot, PHYSD_BODY_KINEMATIC, .solid = true, .character = true};
    note_slot(r, &body_slots, id.slot, &view);
    return PHYSD_OK;
}

static void add(const request *r) {
    const add_character_order *o = &r->order->add_character;
    character_add(r->sim, new_body_id(r, o->body), &o->def);
}

static character_settings settings_asked(const request *r) {
    const set_character_order *o = &r->order->set_character;
    return character_settings_with(characters_of(r->sim)->all[o->body.slot].settings, &o->def,
                                   o->changes);
}

static physd_status check_set(const request *r) {
    const set_character_order *o = &r->order->set_character;
    TRY(find_character(r, o->body));
    if (o->changes & ~SETTINGS)
        return error_set(r->error, PHYSD_INVALID, "%s is changed by set_body, not by set_character",
                         first_field(&character_def_schema, o->changes & ~SETTINGS)->name);
    if (!(o->changes & RESIZE))
        return PHYSD_OK;
    if (r->dry_run->past_first)
        return error_set(r->error, PHYSD_INVALID,
                         "resizing a character must come first in its group, or it cannot be known "
                         "beforehand whether there is room");
    const character_settings settings = settings_asked(r);
    TRY(check_capsule_height(settings.radius, settings.height, r->error));
    uint32_t obstacle;
    if (character_fits(r->sim, o->body.slot, settings, &obstacle))
        return PHYSD_OK;
    return error_set(r->error, PHYSD_NO_ROOM,
                     "character %u has no room to grow: body %u is in the way", o->body.slot,
                     obstacle);
}

static void set(const request *r) {
    character_change(r->sim, r->order->set_character.body.slot, settings_asked(r));
}

static physd_status check_position(const request *r) {
    return find_character(r, r->order->set_character_position.body);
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

static bool is_character(const request *r, physd_body_id id) {
    return slot_set_has(&characters_of(r->sim)->present, id.slot) &&
           generation_matches(id.generation, r->sim->bodies[id.slot].generation);
}

static void move(const request *r) {
    const ask_move_character_order *o = &r->order->ask_move_character;
    physd_moved *moved = &characters_of(r->sim)->moved;
    *moved = is_character(r, o->body) ? character_move(r->sim, o->body.slot, o->delta)
                                      : (physd_moved){.tick = r->sim->tick};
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
    [OP_ASK_MOVE_CHARACTER] = {check_slot, move},
    [OP_ASK_CAST_CHARACTER] = {check_slot, cast},
};
