// The orders about the past, and those that a rewound character takes there.
#include "server/features/orders.h"
#include "proto/id.h"
#include "server/world/state.h"

#include <inttypes.h>

// ---- The history as a check sees it ------------------------------------------------------------

static uint64_t present_tick(const request *r) {
    const saved_world *rewound = r->world->staged.rewound;
    return rewound ? rewound->info.tick : r->sim->tick;
}

static motion_history *history_of(const request *r) {
    world_past *p = &r->world->past;
    if (!r->dry_run->under_way)
        return &p->kept;
    if (!p->is_drafted) {
        const saved_world *rewound = r->world->staged.rewound;
        const motion_history *from = rewound ? &rewound->past : &p->kept;
        physd_body_id *bodies = p->draft.replay.bodies;
        for (uint32_t i = 0; i < from->replay.count; i++)
            bodies[i] = from->replay.bodies[i];
        p->draft = *from;
        p->draft.replay.bodies = bodies;
        p->is_drafted = true;
    }
    return &p->draft;
}

static physd_status check_kept(const request *r, const char *name, double tick) {
    const motion_history *t = history_of(r);
    const uint64_t now = present_tick(r), first = motion_history_first_tick(t, now);
    if (t->count == 0)
        return error_set(r->error, PHYSD_NOT_FOUND,
                         "%s needs a history, and the world keeps none; give set_history first",
                         name);
    if (tick < (double)first || tick > (double)now)
        return error_set(r->error, PHYSD_NOT_FOUND,
                         "%s is %.15g, but the history has the ticks from %" PRIu64 " to %" PRIu64,
                         name, tick, first, now);
    return PHYSD_OK;
}

static physd_status check_memory(const request *r, bool got) {
    return got ? PHYSD_OK
               : error_set(r->error, PHYSD_NO_MEMORY, "there is no memory for the history");
}

// ---- History, and questions into it -------------------------------------------------------------

static physd_status check_set(const request *r) {
    const set_history_order *o = &r->order->set_history;
    TRY(check_memory(r, o->ticks == 0 || past_reserve(r->world)));
    if (!r->dry_run->under_way)
        return PHYSD_OK;
    motion_history *t = history_of(r);
    const bool goes_on = o->ticks > 0 && t->ticks > 0 && o->mask == t->mask;
    const uint32_t count = goes_on ? min_u32(t->count, o->ticks + 1) : o->ticks > 0;
    t->past_ticks = goes_on && t->past_ticks ? t->past_ticks + (t->count - count) : NULL;
    t->count = count;
    t->ticks = o->ticks;
    t->mask = o->mask;
    t->replay.count = 0;
    return PHYSD_OK;
}

static void set(const request *r) {
    past_set_history(r->world, r->order->set_history.ticks, r->order->set_history.mask);
}

physd_status past_check_question(const request *r, double at) {
    TRY(check_kept(r, "at", at));
    return check_memory(r, past_prepare_views(r->world));
}

const stand_ins *past_stand_ins(world *w, double at) {
    const uint64_t tick = (uint64_t)at;
    w->past.view = past_view_at(w, tick, (float)(at - (double)tick));
    return &w->past.view.stand_ins;
}

// ---- Rewinding and stepping ---------------------------------------------------------------------

// Gives the id with its generation.
static physd_status check_body(const request *r, const past_tick *m, physd_body_id *id) {
    body_view view;
    TRY(find_body(r, *id, "it", &view));
    id->generation = view.slot.generation;
    if (!m || view.slot.serial != 0 || past_tick_motion(m, id->slot)->generation != id->generation)
        return error_set(r->error, PHYSD_NOT_FOUND,
                         "the history lacks body %u at tick %" PRIu64
                         ": it was added later, or its layer is not in the mask of set_history",
                         id->slot, r->order->rewind_bodies.tick);
    const saved_body *then = past_tick_slot(m, SAVED_BODIES, id->slot);
    if (view.character && saved_character(then))
        character_note_restored(r, id->slot, view, then);
    return PHYSD_OK;
}

static physd_status check_rewind(const request *r) {
    const rewind_bodies_order *o = &r->order->rewind_bodies;
    TRY(check_kept(r, "tick", (double)o->tick));
    motion_history *t = history_of(r);
    const past_tick *m = t->past_ticks ? motion_history_at(t, present_tick(r), o->tick) : NULL;
    body_replay *draft = &r->world->past.draft.replay;
    for (uint32_t i = 0; i < o->bodies.count; i++) {
        draft->bodies[i] = *(const physd_body_id *)array_item(&o->bodies, i);
        if (check_body(r, m, &draft->bodies[i]) != PHYSD_OK)
            return error_prefix(r->error, "bodies[%u]: ", i);
    }
    draft->tick = o->tick;
    draft->count = o->tick < present_tick(r) ? o->bodies.count : 0;
    return check_memory(r, body_replay_prepare(r->world));
}

static void rewind_bodies(const request *r) {
    body_replay_rewind(r->world, &r->order->rewind_bodies.bodies, r->order->rewind_bodies.tick);
}

static physd_status check_step(const request *r) {
    const uint32_t ticks = r->order->step_bodies.ticks;
    body_replay *going = &history_of(r)->replay;
    const uint64_t left = present_tick(r) - going->tick;
    if (going->count == 0)
        return error_set(r->error, PHYSD_INVALID,
                         "no bodies are in the past; step_bodies follows rewind_bodies, with no "
                         "tick of the world in between");
    if (ticks > left)
        return error_set(r->error, PHYSD_INVALID,
                         "ticks must be at most %" PRIu64
                         ", which takes the rewound bodies to the present (got %u)",
                         left, ticks);
    if (r->dry_run->under_way) {
        going->tick += ticks;
        going->count = ticks < left ? going->count : 0;
    }
    return check_memory(r, body_replay_prepare(r->world));
}

static void step_bodies(const request *r) {
    for (uint32_t i = 0; i < r->order->step_bodies.ticks; i++)
        body_replay_step(r->world);
}

// ---- Characters: these wrap the feature's own handlers. Both orders begin with the body. --------

static bool names_rewound(const request *r) {
    const physd_body_id id = r->order->ask_move_character.body;
    const body_replay *going = &history_of(r)->replay;
    if (going->count == 0 || id.slot >= r->world->config.max_bodies)
        return false;
    body_view view;
    view_slot(r, &body_slots, id.slot, &view);
    return view.slot.present && view.character &&
           generation_matches(id.generation, view.slot.generation) &&
           body_replay_has(going, id.slot, view.slot.generation);
}

static physd_status check_character(const request *r) {
    if (!names_rewound(r))
        return character_handlers[r->order->op].check(r);
    request replayed = *r;
    replayed.is_replayed = true;
    TRY(character_handlers[r->order->op].check(&replayed));
    return check_memory(r, body_replay_prepare(r->world));
}

// A new shape may be of any size that a character can have.
static float distance_reached(const order *o) {
    if (o->op == OP_ASK_MOVE_CHARACTER)
        return vec3_length(o->ask_move_character.delta);
    const physd_character_def *def = &o->set_character.def;
    return order_shape(o)
               ? 2 * LIMIT_CHARACTER
               : (o->set_character.changes & PHYSD_SET_CHARACTER_HEIGHT ? def->height : 0) +
                     (o->set_character.changes & PHYSD_SET_CHARACTER_RADIUS ? def->radius : 0);
}

static void apply_to_character(const request *r) {
    const uint32_t slot = r->order->ask_move_character.body.slot;
    if (!names_rewound(r) || !body_is_in_play(&r->sim->bodies[slot])) {
        character_handlers[r->order->op].apply(r);
        return;
    }
    request replayed = *r;
    replayed.is_replayed = true;
    body_replay_apply(&replayed, character_handlers[r->order->op].apply, slot,
                      distance_reached(r->order));
}

const handler past_handlers[OP_END] = {
    [OP_SET_HISTORY] = {check_set, set},
    [OP_REWIND_BODIES] = {check_rewind, rewind_bodies},
    [OP_STEP_BODIES] = {check_step, step_bodies},
    [OP_ASK_MOVE_CHARACTER] = {check_character, apply_to_character},
    [OP_SET_CHARACTER] = {check_character, apply_to_character},
};
