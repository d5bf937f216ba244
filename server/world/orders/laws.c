// The orders and questions about laws. A dry run does the very same things to a copy of the
// set of laws.
#include "server/world/orders/laws.h"

#include "proto/fault.h"

// ---- Dry runs -----------------------------------------------------------------------------------

// Puts a law of the dry run's own in place of one that it shares with the world.
static physd_status copy_law(const request *r, law_set *l, uint32_t index, blob *state) {
    participant *real = l->laws.all[index];
    if (!state)
        return error_set(r->error, PHYSD_NO_MEMORY,
                         "there is no memory to try the order on a copy");
    TRY(participant_create(real->code, real->settings, true, &r->world->laws.where, &l->fields,
                           &l->laws.all[index], r->error));
    participant_read_state(l->laws.all[index], state);
    if (real->code->forget_body)
        FOR_EACH_SLOT (slot, slot_set_list(&r->world->staged.removed_bodies))
            real->code->forget_body(l->laws.all[index]->self, slot);
    participant_release(real);
    return PHYSD_OK;
}

physd_status view_laws(const request *r, law_set **out) {
    world *w = r->world;
    staged_changes *staged = &w->staged;
    *out = r->dry_run->under_way ? &staged->laws : &w->laws.active;
    if (!r->dry_run->under_way || staged->has_laws)
        return PHYSD_OK;
    law_set_copy(&staged->laws, staged->rewound ? &w->laws.upcoming : &w->laws.active);
    staged->has_laws = true;
    for (uint32_t i = 0; staged->rewound && i < staged->laws.laws.count; i++)
        if (staged->laws.laws.all[i]->code->order)
            TRY(copy_law(r, &staged->laws, i, staged->rewound->laws.laws[i].state));
    return PHYSD_OK;
}

// The dry run's own copies of laws are told now, and later copies when they are made.
void note_body_forgotten(world *w, uint32_t slot) {
    staged_changes *staged = &w->staged;
    if (!w->dry_run.under_way)
        return;
    slot_set_add(&staged->removed_bodies, slot);
    for (uint32_t i = 0; i < staged->laws.laws.count; i++) {
        const participant *p = staged->laws.laws.all[i];
        if (p->references == 1 && p->code->forget_body)
            p->code->forget_body(p->self, slot);
    }
}

void note_laws_cleared(world *w) {
    law_set_clear(&w->staged.laws);
    w->staged.has_laws = w->dry_run.under_way;
}

void end_law_dry_run(world *w) {
    const law_list *laws = &w->laws.active.laws;
    for (uint32_t i = 0; w->staged.has_laws && i < laws->count; i++)
        participant_end_rehearsal(laws->all[i]);
    prebuilt_end_dry_run(&w->staged.prebuilt);
    law_set_clear(&w->staged.laws);
    law_set_clear(&w->laws.upcoming);
    w->staged.has_laws = false;
}

// ---- Coming and going ---------------------------------------------------------------------------

static physd_status find_law(const request *r, uint32_t index, law_set **l) {
    TRY(view_laws(r, l));
    if (index < (*l)->laws.count)
        return PHYSD_OK;
    return error_set(r->error, PHYSD_NOT_FOUND, "there is no law %u; the world has %u, from 0 on",
                     index, (*l)->laws.count);
}

static void note_rearranged(const request *r) {
    if (!r->dry_run->under_way)
        participants_rearranged(&r->world->laws);
}

// A law that the dry run has made is kept unchanged for the real run, so later orders go to a copy.
// One that tracks bodies is copied at once: a later copy would be told to forget the bodies that
// were removed before the law came.
static physd_status keep_newest(const request *r, law_set *l) {
    participant **newest = &l->laws.all[l->laws.count - 1], *real = *newest;
    TRY(prebuilt_add(&r->world->staged.prebuilt, real, NULL, r->error));
    if (!real->code->order || !real->code->forget_body)
        return PHYSD_OK;
    TRY(participant_create(real->code, real->settings, true, &r->world->laws.where, &l->fields,
                           newest, r->error));
    participant_release(real);
    return PHYSD_OK;
}

static physd_status add(const request *r, law_set *l, const physd_law *code, const char *text) {
    staged_changes *staged = &r->world->staged;
    participant *made = r->dry_run->under_way ? NULL : prebuilt_take_law(&staged->prebuilt);
    if (made)
        return participants_insert(&r->world->laws, l, made, r->error);
    blob *copy = blob_create(text, strlen(text));
    if (!copy)
        return error_set(r->error, PHYSD_NO_MEMORY, "there is no memory for the settings");
    const physd_status status =
        participant_create(code, copy, false, &r->world->laws.where, &l->fields, &made, r->error);
    blob_release(copy);
    if (status != PHYSD_OK)
        return error_prefix(r->error, "%s: ", code->name);
    TRY(participants_insert(&r->world->laws, l, made, r->error));
    return r->dry_run->under_way ? keep_newest(r, l) : PHYSD_OK;
}

static physd_status add_law(const request *r) {
    const add_law_order *o = &r->order->add_law;
    const physd_law *code;
    law_set *l;
    TRY(view_laws(r, &l));
    TRY(catalogue_by_name(r->world->laws.catalogue, o->type, &code, r->error));
    return add(r, l, code, o->settings ? o->settings : "{}");
}

static physd_status remove_law(const request *r) {
    law_set *l;
    TRY(find_law(r, r->order->remove_law.law, &l));
    law_set_remove_law(l, r->order->remove_law.law);
    return PHYSD_OK;
}

void clear_laws(world *w) {
    law_set_clear(&w->laws.active);
    w->laws.fault = (physd_fault){0};
    participants_rearranged(&w->laws);
}

static void clear_fault(const request *r) {
    r->world->laws.fault = (physd_fault){0};
}

// ---- A law's own orders and questions -----------------------------------------------------------

static physd_status refuse_unsupported(const request *r, const participant *p, const char *what) {
    return error_set(r->error, PHYSD_UNSUPPORTED, "the law %s takes no %s", p->code->name, what);
}

static physd_status give(const request *r, law_set *l, uint32_t index, physd_array bytes) {
    participant *p = l->laws.all[index];
    if (!p->code->order)
        return refuse_unsupported(r, p, "orders");
    const law_message given = {bytes, &l->fields, r->world->laws.reader};
    const bool is_borrowed = r->dry_run->under_way && p->references > 1;
    const bool lags = is_borrowed && p->code->forget_body &&
                      slot_set_list(&r->world->staged.removed_bodies).count > 0;
    if (lags && p->rehearsed)
        return error_set(r->error, PHYSD_INVALID,
                         "the group has orders for the law %s both before and after it removes a "
                         "body, which cannot be tried beforehand; put them on one side",
                         p->code->name);
    if (is_borrowed && p->code->rehearse && !lags) {
        p->rehearsed = true;
        return participant_order(p, p->code->rehearse, given, r->error);
    }
    if (is_borrowed)
        TRY(copy_law(r, l, index, participant_state(p, NULL)));
    p = l->laws.all[index];
    TRY(participant_order(p, p->code->order, given, r->error));
    participant_touch(p);
    return PHYSD_OK;
}

static physd_status law_order(const request *r) {
    const law_order_order *o = &r->order->law_order;
    law_set *l;
    TRY(find_law(r, o->law, &l));
    return give(r, l, o->law, o->order);
}

physd_status world_law_order(const request *r, uint32_t kind, physd_array bytes) {
    law_set *l;
    TRY(view_laws(r, &l));
    for (uint32_t i = 0; i < l->laws.count; i++)
        if (l->laws.all[i]->code->kind == kind)
            return give(r, l, i, bytes);
    const physd_law *code;
    TRY(catalogue_by_kind(r->world->laws.catalogue, kind, &code, r->error));
    if (!(code->flags & PHYSD_LAW_STARTS_ON_ORDER))
        return error_set(r->error, PHYSD_NOT_FOUND, "there is no law of type %s; add one first",
                         code->name);
    TRY(add(r, l, code, "{}"));
    const physd_status status = give(r, l, l->laws.count - 1, bytes);
    if (status == PHYSD_OK)
        note_rearranged(r);
    else
        law_set_remove_law(l, l->laws.count - 1);
    return status;
}

static physd_status set_law_state(const request *r) {
    const set_law_state_order *o = &r->order->set_law_state;
    const physd_reader state = {o->state.items, o->state.count, 0};
    law_set *l;
    TRY(find_law(r, o->law, &l));
    participant *p = l->laws.all[o->law];
    if (participant_check_bytes(p, state, r->error) != PHYSD_OK)
        return error_prefix(r->error, "%s: ", p->code->name);
    if (r->dry_run->under_way && p->references > 1)
        TRY(copy_law(r, l, o->law, participant_state(p, NULL)));
    participant_read_bytes(l->laws.all[o->law], state);
    return PHYSD_OK;
}

static physd_status kind_order(const request *r) {
    return world_law_order(r, r->order->kind_order.kind, r->order->kind_order.order);
}

// A question in a group is put to the law only when the group is applied.
static physd_status ask_law(const request *r) {
    const ask_law_order *o = &r->order->ask_law;
    law_set *l;
    TRY(find_law(r, o->law, &l));
    participant *p = l->laws.all[o->law];
    if (!p->code->ask)
        return refuse_unsupported(r, p, "questions");
    if (r->dry_run->under_way)
        return PHYSD_OK;
    physd_array answer;
    const law_message given = {o->question, &l->fields, r->world->laws.reader};
    TRY(participant_ask(p, given, &answer, r->error));
    *r->answer = (physd_array){answer.items, answer.count, answer.stride};
    return PHYSD_OK;
}

static physd_status observe(const request *r) {
    const participants *all = &r->world->laws;
    law_set *l;
    TRY(find_law(r, r->order->ask_observe.law, &l));
    if (r->dry_run->under_way)
        return PHYSD_OK;
    if (all->fault.code != PHYSD_FAULT_NONE)
        return error_set(r->error, PHYSD_UNDECIDED, "the world is faulted: %s",
                         fault_describe(&all->fault, NULL).text);
    *r->answer = (physd_array){all->observations, 0, sizeof *all->observations};
    return participant_observe(l->laws.all[r->order->ask_observe.law], all->observations,
                               &r->answer->count, r->error);
}

const handler law_handlers[OP_END] = {
    [OP_ADD_LAW] = {add_law, note_rearranged},
    [OP_REMOVE_LAW] = {remove_law, note_rearranged},
    [OP_CLEAR_FAULT] = {NULL, clear_fault},
    [OP_LAW_ORDER] = {law_order, NULL},
    [OP_KIND_ORDER] = {kind_order, NULL},
    [OP_SET_LAW_STATE] = {set_law_state, NULL},
    [OP_ASK_LAW] = {ask_law, NULL},
    [OP_ASK_OBSERVE] = {observe, NULL},
};
