#include "server/participant/field.h"

#include "server/participant/law_state.h"

#include <xxhash.h>

bool grid_is_valid(const physd_grid *grid) {
    bool invalid = grid->cell <= 0;
    for (int i = 0; i < 3; i++) {
        const physd_fix length =
            physd_fix_mul_checked(grid->cell, physd_fix_from_int(grid->counts[i]), &invalid);
        physd_fix_add_checked(grid->origin.axis[i], length, &invalid);
        invalid |= grid->counts[i] < 1 || grid->counts[i] > LIMIT_SAMPLES;
    }
    return !invalid && (uint64_t)grid->counts[0] * grid->counts[1] <= LIMIT_SAMPLES &&
           grid_cells(grid) <= LIMIT_SAMPLES;
}

// ---- One field ----------------------------------------------------------------------------------

shared_field *field_create(const physd_field *layout) {
    memory own = {0}, *m = &own;
    const uint32_t count = layout->count, pages = field_pages(layout);
    const uint32_t summed = layout->mode == PHYSD_FIELD_SUM ? count : 0;
    shared_field *f = MEMORY_ARRAY(m, shared_field, 1);
    const shared_field made = {
        .view = *layout,
        .values = MEMORY_ARRAY(m, physd_fix, (size_t)pages * FIELD_PAGE),
        .references = 1,
        .buffer = {.values = MEMORY_ARRAY(m, physd_fix, count),
                   .marks = MEMORY_ARRAY(m, uint64_t, count / 64 + 1),
                   .marked = MEMORY_ARRAY(m, uint32_t, count)},
        .total = MEMORY_ARRAY(m, physd_fix, summed),
        .summed = slot_set_create(m, summed),
        .nonzero = slot_set_create(m, count),
        .changed = slot_set_create(m, count),
        .reshaped = slot_set_create(m, count),
        .unhashed = slot_set_create(m, pages),
        .unsaved = slot_set_create(m, pages),
        .page_hashes = MEMORY_ARRAY(m, uint64_t, pages),
    };
    if (own.failed) {
        memory_free(m);
        return NULL;
    }
    *f = made;
    f->view.values = f->values;
    f->buffer.field = &f->view;
    f->memory = own;
    return f;
}

void field_release(shared_field *f) {
    if (--f->references > 0)
        return;
    field_image_release(f->image, NULL);
    memory own = f->memory;
    memory_free(&own);
}

void field_store(shared_field *f, uint32_t index, physd_fix value) {
    if (f->values[index] == value)
        return;
    if (value == 0)
        slot_set_remove(&f->nonzero, index);
    else if (f->values[index] == 0)
        slot_set_add(&f->nonzero, index);
    f->values[index] = value;
    if (f->view.mode == PHYSD_FIELD_REPLACE)
        f->buffer.values[index] = value;
    slot_set_add(&f->changed, index);
    slot_set_add(&f->reshaped, index);
    if (!slot_set_has(&f->unhashed, index / FIELD_PAGE))
        slot_set_add(&f->unhashed, index / FIELD_PAGE);
    if (!slot_set_has(&f->unsaved, index / FIELD_PAGE))
        slot_set_add(&f->unsaved, index / FIELD_PAGE);
}

// A page of zeros adds nothing, whether or not it was ever written.
uint64_t field_hash(shared_field *f) {
    static const physd_fix zeros[FIELD_PAGE];
    FOR_EACH_SLOT (page, slot_set_take(&f->unhashed)) {
        const physd_fix *values = f->values + (size_t)page * FIELD_PAGE;
        const bool blank = memcmp(values, zeros, sizeof zeros) == 0;
        const uint64_t term = blank ? 0 : XXH3_64bits_withSeed(values, sizeof zeros, page);
        f->hash += term - f->page_hashes[page];
        f->page_hashes[page] = term;
    }
    const physd_field *v = &f->view;
    const physd_grid *g = &v->grid;
    const physd_fix layout[] = {v->id,        v->mode,     v->layout,   g->counts[0], g->counts[1],
                                g->counts[2], g->origin.x, g->origin.y, g->origin.z,  g->cell};
    return XXH3_64bits_withSeed(layout, sizeof layout, f->hash);
}

// ---- The list -----------------------------------------------------------------------------------

// Of the first field whose id is not below this one.
static uint32_t place_of(const field_list *list, uint32_t id) {
    uint32_t low = 0;
    for (uint32_t high = list->count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (list->all[middle]->view.id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

shared_field *fields_find(const field_list *list, uint32_t id) {
    const uint32_t at = place_of(list, id);
    return at < list->count && list->all[at]->view.id == id ? list->all[at] : NULL;
}

void fields_insert(field_list *list, shared_field *f) {
    const uint32_t at = place_of(list, f->view.id);
    memmove(list->all + at + 1, list->all + at, (list->count++ - at) * sizeof f);
    list->all[at] = f;
}

void fields_remove(field_list *list, uint32_t id) {
    const uint32_t at = place_of(list, id);
    field_release(list->all[at]);
    memmove(list->all + at, list->all + at + 1, (--list->count - at) * sizeof *list->all);
}

// ---- Writes -------------------------------------------------------------------------------------

static uint32_t written_count(const shared_field *f) {
    return f->buffer.all_marked ? f->view.count : f->buffer.marked_count;
}

static uint32_t written_index(const shared_field *f, uint32_t i) {
    return f->buffer.all_marked ? i : f->buffer.marked[i];
}

static void unmark(physd_buffer *buffer) {
    for (uint32_t i = 0; i < buffer->marked_count; i++)
        buffer->marks[buffer->marked[i] / 64] = 0;
    buffer->marked_count = 0;
    buffer->all_marked = false;
}

void field_discard_writes(shared_field *f) {
    for (uint32_t i = 0, count = written_count(f); i < count; i++) {
        const uint32_t index = written_index(f, i);
        f->buffer.values[index] = f->view.mode == PHYSD_FIELD_SUM ? 0 : f->values[index];
    }
    unmark(&f->buffer);
}

bool field_accept_writes(shared_field *f) {
    if (f->view.mode == PHYSD_FIELD_REPLACE)
        return true;
    bool overflow = false;
    for (uint32_t i = 0, count = written_count(f); i < count; i++) {
        const uint32_t index = written_index(f, i);
        if (f->buffer.values[index] == 0)
            continue;
        f->total[index] =
            physd_fix_add_checked(f->total[index], f->buffer.values[index], &overflow);
        f->buffer.values[index] = 0;
        slot_set_add(&f->summed, index);
    }
    unmark(&f->buffer);
    return !overflow;
}

void field_commit(shared_field *f) {
    slot_set_clear(&f->changed);
    if (f->view.mode == PHYSD_FIELD_SUM) {
        if (f->nonzero.count > 0)
            slot_set_add_all(&f->summed, &f->nonzero);
        FOR_EACH_SLOT (index, slot_set_take(&f->summed)) {
            field_store(f, index, f->total[index]);
            f->total[index] = 0;
        }
        return;
    }
    for (uint32_t i = 0, count = written_count(f); i < count; i++)
        field_store(f, written_index(f, i), f->buffer.values[written_index(f, i)]);
    unmark(&f->buffer);
}

void field_cancel(shared_field *f) {
    field_discard_writes(f);
    FOR_EACH_SLOT (index, slot_set_take(&f->summed))
        f->total[index] = 0;
}
