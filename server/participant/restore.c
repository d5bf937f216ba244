// Taking the laws and fields back to a kept state.
#include "server/participant/law_state.h"

#include "proto/error.h"
#include "proto/fault.h"

// A per-body field is as long as its world has slots, so a larger world takes a shorter one.
static bool same_layout(const physd_field *a, const physd_field *b) {
    bool same = a->id == b->id && a->mode == b->mode && a->layout == b->layout &&
                a->grid.cell == b->grid.cell;
    for (int i = 0; i < 3; i++)
        same &= a->grid.origin.axis[i] == b->grid.origin.axis[i] &&
                a->grid.counts[i] == b->grid.counts[i];
    return same;
}

// ---- Whether a running world is the same --------------------------------------------------------

static bool are_same_kinds(const law_list *laws, const law_state *k) {
    for (uint32_t i = 0; i < laws->count; i++) {
        int surplus = 0;
        for (uint32_t other = 0; other < laws->count; other++)
            surplus += (laws->all[other]->code->kind == k->laws[i].kind) -
                       (k->laws[other].kind == k->laws[i].kind);
        if (surplus != 0)
            return false;
    }
    return true;
}

static physd_status match_laws(const law_list *laws, const law_state *k, physd_error *error) {
    if (k->law_count != laws->count)
        return error_set(error, PHYSD_INVALID,
                         "the count of laws differs: the snapshot has %u, and this world %u",
                         k->law_count, laws->count);
    for (uint32_t i = 0; i < laws->count; i++)
        if (laws->all[i]->code->kind != k->laws[i].kind)
            return error_set(error, PHYSD_INVALID,
                             "the %s differs: law %u is %s in the snapshot, and %s in this world",
                             are_same_kinds(laws, k) ? "order of laws" : "kind of a law", i,
                             kind_spelling(k->laws[i].kind).text,
                             kind_spelling(laws->all[i]->code->kind).text);
    return PHYSD_OK;
}

static physd_status match_fields(const field_list *fields, const law_state *k, physd_error *error) {
    for (uint32_t i = 0; i < k->field_count; i++) {
        const physd_field *kept = &k->fields[i]->layout;
        const shared_field *own = fields_find(fields, kept->id);
        if (!own)
            return error_set(error, PHYSD_INVALID, "field %u is in the snapshot alone", kept->id);
        if (!same_layout(&own->view, kept))
            return error_set(error, PHYSD_INVALID, "field %u has another %s in the snapshot",
                             kept->id, own->view.mode == kept->mode ? "layout" : "mode");
    }
    for (uint32_t i = 0; i < fields->count; i++)
        if (i == k->field_count || fields->all[i]->view.id != k->fields[i]->layout.id)
            return error_set(error, PHYSD_INVALID, "field %u is in this world alone",
                             fields->all[i]->view.id);
    return PHYSD_OK;
}

physd_status law_state_check_match(const participants *all, const law_state *k,
                                   physd_error *error) {
    if (match_laws(&all->active.laws, k, error) == PHYSD_OK &&
        match_fields(&all->active.fields, k, error) == PHYSD_OK)
        return PHYSD_OK;
    const physd_error difference = *error;
    return error_set(error, PHYSD_INVALID, "%.180s; start a physd from the snapshot instead",
                     difference.message);
}

// ---- Preparing ----------------------------------------------------------------------------------

// Clears `all_kept` if it has to make the field.
static physd_status prepare_field(participants *all, physd_field layout, bool *all_kept,
                                  physd_error *error) {
    const uint32_t slots = all->where.max_bodies;
    if (layout.layout == PHYSD_FIELD_PER_BODY && layout.count > slots)
        return error_set(error, PHYSD_CAPACITY,
                         "field %u is for %u body slots, and this world has %u; start it with "
                         "--max-bodies %u",
                         layout.id, layout.count, slots, layout.count);
    shared_field *f = fields_find(&all->active.fields, layout.id);
    if (f && same_layout(&f->view, &layout)) {
        f->references++;
    } else {
        layout.count = layout.layout == PHYSD_FIELD_PER_BODY ? slots : layout.count;
        f = field_create(&layout);
        *all_kept = false;
    }
    return f ? law_set_add_field(&all->upcoming, f, error)
             : error_set(error, PHYSD_NO_MEMORY, "there is no memory for field %u", layout.id);
}

// A law can be reused if its settings and its fields' layouts are those that were saved. If it
// holds the very same blob, it has lived since then, and so have its fields.
static participant *reusable(const participants *all, const saved_law *kept, bool same_fields) {
    for (uint32_t i = 0; i < all->active.laws.count; i++) {
        participant *p = all->active.laws.all[i];
        bool fits = p->code->kind == kept->kind &&
                    (p->settings == kept->settings ||
                     (same_fields && blob_equals(p->settings, kept->settings)));
        for (uint32_t taken = 0; taken < all->upcoming.laws.count; taken++)
            fits &= all->upcoming.laws.all[taken] != p;
        if (fits)
            return p;
    }
    return NULL;
}

static physd_status prepare_law(participants *all, const saved_law *kept, bool same_fields,
                                physd_error *error) {
    participant *p = reusable(all, kept, same_fields);
    if (p) {
        p->references++;
        TRY(law_set_add_law(&all->upcoming, p, error));
    } else {
        const physd_law *code;
        TRY(catalogue_by_kind(all->catalogue, kept->kind, &code, error));
        if (participant_create(code, kept->settings, true, &all->where, &all->upcoming.fields, &p,
                               error) != PHYSD_OK)
            return error_prefix(error, "%s: ", code->name);
        TRY(participants_insert(all, &all->upcoming, p, error));
    }
    return p->saved == kept->state ? PHYSD_OK : participant_check_state(p, kept->state, error);
}

static physd_status prepare(participants *all, const law_state *k, physd_error *error) {
    bool same_fields = true;
    for (uint32_t i = 0; i < k->field_count; i++)
        TRY(prepare_field(all, k->fields[i]->layout, &same_fields, error));
    for (uint32_t i = 0; i < k->law_count; i++)
        if (prepare_law(all, &k->laws[i], same_fields, error) != PHYSD_OK)
            return error_prefix(error, "law %u (%s): ", i, k->laws[i].name);
    return participants_check_room(all, &all->upcoming, error);
}

physd_status law_state_prepare(participants *all, const law_state *k, physd_error *error) {
    law_set_clear(&all->upcoming);
    const physd_status status = prepare(all, k, error);
    if (status != PHYSD_OK)
        law_set_clear(&all->upcoming);
    return status;
}

// ---- Putting back -------------------------------------------------------------------------------

static const blob *page_of(const field_image *image, uint32_t page) {
    return image && page < field_pages(&image->layout) ? image->pages[page] : NULL;
}

static void put_back_field(shared_field *f, field_image *image) {
    for (uint32_t page = 0; image != f->image && page < field_pages(&f->view); page++)
        if (page_of(image, page) != page_of(f->image, page))
            slot_set_add(&f->unsaved, page);
    FOR_EACH_SLOT (page, slot_set_list(&f->unsaved)) {
        const blob *kept = page_of(image, page);
        const physd_fix *values = kept ? (const void *)kept->bytes : NULL;
        for (uint32_t i = 0; i < min_u32(FIELD_PAGE, f->view.count - page * FIELD_PAGE); i++)
            field_store(f, page * FIELD_PAGE + i, values ? values[i] : 0);
    }
    slot_set_clear(&f->unsaved);
    image->references++;
    field_image_release(f->image, NULL);
    f->image = image;
}

void law_state_restore(participants *all, const law_state *k) {
    law_set *l = &all->active;
    const bool same_laws =
        l->laws.count == all->upcoming.laws.count &&
        memcmp(l->laws.all, all->upcoming.laws.all, l->laws.count * sizeof *l->laws.all) == 0;
    law_set_clear(l);
    law_set_copy(l, &all->upcoming);
    law_set_clear(&all->upcoming);
    if (!same_laws)
        participants_rearranged(all);

    for (uint32_t i = 0; i < k->field_count; i++)
        put_back_field(l->fields.all[i], k->fields[i]);
    for (uint32_t i = 0; i < k->law_count; i++)
        if (l->laws.all[i]->saved != k->laws[i].state)
            participant_read_state(l->laws.all[i], k->laws[i].state);
    slot_set_clear(&all->forces.carrying);
    for (const saved_carry *c = k->carries; c && c < k->carries + k->carry_count; c++) {
        all->forces.carries[c->slot] = c->carry;
        slot_set_add(&all->forces.carrying, c->slot);
    }
    all->fault = k->fault;
}
