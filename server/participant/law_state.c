#include "server/participant/law_state.h"

field_image *field_image_create(const physd_field *layout, recycler *spares) {
    field_image *image =
        recycler_take_zeroed(spares, sizeof *image + field_pages(layout) * sizeof *image->pages);
    if (image) {
        atomic_init(&image->references, 1);
        image->layout = *layout;
        image->layout.values = NULL;
    }
    return image;
}

void field_image_release(field_image *image, recycler *spares) {
    if (!image || atomic_fetch_sub_explicit(&image->references, 1, memory_order_acq_rel) > 1)
        return;
    for (uint32_t page = 0; page < field_pages(&image->layout); page++)
        blob_release_to(image->pages[page], spares);
    recycler_give(spares, image);
}

// A page that has changed is copied, and the others are shared with the last image.
static bool renew_image(shared_field *f, recycler *spares) {
    field_image *image = field_image_create(&f->view, spares);
    if (!image)
        return false;
    for (uint32_t page = 0; f->image && page < field_pages(&f->image->layout); page++)
        if (!slot_set_has(&f->unsaved, page))
            image->pages[page] = blob_retain(f->image->pages[page]);
    FOR_EACH_SLOT (page, slot_set_list(&f->unsaved)) {
        image->pages[page] = blob_create_from(spares, f->values + (size_t)page * FIELD_PAGE,
                                              FIELD_PAGE * sizeof(physd_fix));
        if (!image->pages[page]) {
            field_image_release(image, spares);
            return false;
        }
    }
    slot_set_clear(&f->unsaved);
    field_image_release(f->image, spares);
    f->image = image;
    return true;
}

static bool take_fields(const field_list *fields, law_state *k, recycler *spares) {
    k->fields = recycler_take(spares, fields->count * sizeof(field_image *));
    for (; k->fields && k->field_count < fields->count; k->field_count++) {
        shared_field *f = fields->all[k->field_count];
        if ((!f->image || f->unsaved.count > 0) && !renew_image(f, spares))
            return false;
        f->image->references++;
        k->fields[k->field_count] = f->image;
    }
    return k->fields;
}

static bool take_laws(const law_list *laws, law_state *k, recycler *spares) {
    k->laws = recycler_take(spares, laws->count * sizeof *k->laws);
    for (; k->laws && k->law_count < laws->count; k->law_count++) {
        participant *p = laws->all[k->law_count];
        if (!participant_state(p, spares))
            return false;
        saved_law *kept = &k->laws[k->law_count];
        *kept = (saved_law){p->code->kind, "", blob_retain(p->settings), blob_retain(p->saved)};
        memcpy(kept->name, p->code->name, strlen(p->code->name) + 1);
    }
    return k->laws;
}

static bool take_carries(forces *f, law_state *k, recycler *spares) {
    k->carries = recycler_take(spares, f->carrying.count * sizeof *k->carries);
    if (!k->carries)
        return false;
    FOR_EACH_SLOT (slot, slot_set_list(&f->carrying))
        k->carries[k->carry_count++] = (saved_carry){f->carries[slot], slot};
    return true;
}

bool law_state_take(participants *all, law_state *out, recycler *spares) {
    *out = (law_state){.fault = all->fault};
    return take_laws(&all->active.laws, out, spares) &&
           take_fields(&all->active.fields, out, spares) && take_carries(&all->forces, out, spares);
}

void law_state_release(law_state *k, recycler *spares) {
    for (uint32_t i = 0; i < k->law_count; i++) {
        blob_release(k->laws[i].settings);
        blob_release_to(k->laws[i].state, spares);
    }
    for (uint32_t i = 0; i < k->field_count; i++)
        field_image_release(k->fields[i], spares);
    recycler_give(spares, k->laws);
    recycler_give(spares, k->fields);
    recycler_give(spares, k->carries);
}
