// The orders and questions about characters.
#include "proto/definitions.h"
#include "server/world/rehearsal.h"

enum {
    SIZE = PHYSD_SET_CHARACTER_RADIUS | PHYSD_SET_CHARACTER_HEIGHT,
    SETTINGS = (PHYSD_SET_CHARACTER_PUSH_FORCE << 1) - 1,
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
    body_view view = {.lifetime = ++r->world->rehearsal.lifetimes,
                      .type = PHYSD_BODY_KINEMATIC,
                      .present = true,
                      .solid = true,
                      .character = true};
    TRY(claim_body(r, id, &view.generation));
    note_body(r->world, id.slot, view);
    return PHYSD_OK;
}

static void add(const request *r) {
    const add_character_order *o = &r->order->add_character;
    physd_body_id id = o->body;
    claim_body(r, o->body, &id.generation);
    character_add(&r->world->sim, id, &o->def, *(const physd_body_def *)body_def_schema.defaults);
}

static character_settings settings_asked(const request *r) {
    const set_character_order *o = &r->order->set_character;
    return character_settings_with(characters_of(&r->world->sim)->all[o->body.slot].settings,
                                   &o->def, o->changes);
}

static physd_status check_set(const request *r) {
    const set_character_order *o = &r->order->set_character;
    TRY(find_character(r, o->body));
    if (o->changes & ~SETTINGS)
        return error_set(r->error, PHYSD_INVALID, "%s is changed by set_body, not by set_character",
                         first_field(&character_def_schema, o->changes & ~SETTINGS)->name);
    if (!(o->changes & SIZE))
        return PHYSD_OK;
    if (r->world->rehearsal.past_first)
        return error_set(r->error, PHYSD_INVALID,
                         "resizing a character must come first in its group, or it cannot be known "
                         "beforehand whether there is room");
    const character_settings settings = settings_asked(r);
    TRY(check_capsule_height(settings.radius, settings.height, r->error));
    uint32_t obstacle;
    if (character_fits(&r->world->sim, o->body.slot, settings, &obstacle))
        return PHYSD_OK;
    return error_set(r->error, PHYSD_NO_ROOM,
                     "character %u has no room to grow: body %u is in the way", o->body.slot,
                     obstacle);
}

static void set(const request *r) {
    character_change(&r->world->sim, r->order->set_character.body.slot, settings_asked(r));
}

static physd_status check_position(const request *r) {
    return find_character(r, r->order->set_character_position.body);
}

static void set_position(const request *r) {
    const set_character_position_order *o = &r->order->set_character_position;
    body_change(&r->world->sim, o->body.slot, &(physd_body_def){.position = o->position},
                PHYSD_SET_BODY_POSITION, NULL);
}

// ---- Questions: for a missing character the answer is "none", not a refusal ---------------------

static physd_status check_slot(const request *r) {
    return check_body_slot(r, r->order->ask_move_character.body.slot); // where a cast has it too
}

static bool is_character(const request *r, physd_body_id id) {
    const body_view view = view_body(r->world, id.slot);
    return view.present && view.character && generation_matches(id.generation, view.generation);
}

static void move(const request *r) {
    const ask_move_character_order *o = &r->order->ask_move_character;
    world *w = r->world;
    w->moved = is_character(r, o->body) ? character_move(&w->sim, o->body.slot, o->delta)
                                        : (physd_moved){.tick = w->sim.tick};
    *r->answer = (world_answer){&w->moved, 1, sizeof w->moved};
}

static void cast(const request *r) {
    const ask_cast_character_order *o = &r->order->ask_cast_character;
    world *w = r->world;
    w->hits[0] = is_character(r, o->body)
                     ? character_cast(&w->sim, o->body.slot, o->origin, o->delta)
                     : (physd_hit){.tick = w->sim.tick};
    *r->answer = (world_answer){w->hits, 1, sizeof *w->hits};
}

const handler character_handlers[OP_END] = {
    [OP_ADD_CHARACTER] = {check_add, add},
    [OP_SET_CHARACTER] = {check_set, set},
    [OP_SET_CHARACTER_POSITION] = {check_position, set_position},
    [OP_ASK_MOVE_CHARACTER] = {check_slot, move},
    [OP_ASK_CAST_CHARACTER] = {check_slot, cast},
};
