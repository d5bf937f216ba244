// The sections `participants`, `fault`, `fields` and `carries`. In a checkpoint, each run of bytes
// starts with a flag that says whether it is that of the saved world before.
#include "server/world/snapshot/archive.h"

// `*items` is allocated when reading. Returns whether there are any to pass.
static bool pass_count(stream *s, uint32_t *count, uint32_t limit, void *items, size_t size) {
    if (s->reading ? stream_left(s) == 0 : *count == 0)
        return false;
    uint64_t wide = *count;
    PASS(s, wide);
    if (!s->reading)
        return true;
    if (!stream_require(s, wide <= limit && wide <= stream_left(s), "it lists too many"))
        return false;
    void *room = *(void **)items = recycler_take_zeroed(NULL, wide * size);
    *count = stream_got_memory(s, room) ? (uint32_t)wide : 0;
    return room;
}

static void pass_fixes(stream *s, physd_fix *values, size_t count) {
    void *bytes = stream_advance(s, count * sizeof(physd_fix128));
    if (bytes && s->reading)
        physd_get_fixes(&(physd_reader){bytes, count * sizeof(physd_fix128), 0}, values, count);
    else if (bytes)
        physd_put_fixes(&(physd_writer){bytes, count * sizeof(physd_fix128), 0}, values, count);
}

// `before` is NULL outside a checkpoint. Returns whether nothing more is to pass.
static bool pass_repeat(stream *s, blob **b, blob *const *before) {
    bool repeats = before && !s->reading && *b == *before;
    if (before)
        pass_bool(s, &repeats);
    if (repeats && s->reading)
        *b = blob_retain(*before);
    return repeats;
}

// ---- Laws ---------------------------------------------------------------------------------------

static void pass_blob(stream *s, blob **b, blob *const *before) {
    if (pass_repeat(s, b, before)) {
        stream_require(s, *b, "a law repeats one that the world before it lacks");
        return;
    }
    uint64_t size = s->reading ? 0 : (*b)->size;
    PASS(s, size);
    void *bytes = stream_advance(s, size);
    if (bytes && s->reading) {
        *b = blob_create(bytes, size);
        stream_got_memory(s, *b);
    } else if (bytes) {
        memcpy(bytes, (*b)->bytes, size);
    }
}

static void pass_participants(stream *s, saved_world *m, const law_state *base) {
    static const saved_law none;
    law_state *k = &m->laws;
    if (!pass_count(s, &k->law_count, LIMIT_LAWS, &k->laws, sizeof *k->laws))
        return;
    PASS(s, m->info.config.max_table_mib);
    for (uint32_t i = 0; i < k->law_count; i++) {
        saved_law *law = &k->laws[i];
        const saved_law *before = base && i < base->law_count ? &base->laws[i] : &none;
        PASS(s, law->kind);
        PASS(s, law->name);
        stream_require(s, memchr(law->name, 0, sizeof law->name), "law %u has no end to its name",
                       i);
        pass_blob(s, &law->settings, base ? &before->settings : NULL);
        pass_blob(s, &law->state, base ? &before->state : NULL);
    }
}

static void pass_fault(stream *s, physd_fault *fault) {
    if (s->reading ? stream_left(s) == 0 : fault->code == PHYSD_FAULT_NONE)
        return;
    uint8_t code = (uint8_t)fault->code, tag = (uint8_t)fault->tag;
    PASS(s, code);
    stream_require(s, code <= PHYSD_FAULT_FIELD, "there is no fault %u", code);
    if (code == PHYSD_FAULT_LAW) {
        PASS(s, fault->law);
        PASS(s, fault->kind);
        PASS(s, tag);
        stream_require(s, tag == 1 || tag == 2, "a law cannot fail with tag %u", tag);
    } else if (code == PHYSD_FAULT_FORCE) {
        PASS(s, fault->body);
    } else if (code == PHYSD_FAULT_FIELD) {
        PASS(s, fault->field);
        PASS(s, fault->law);
    }
    if (s->reading) {
        fault->code = code;
        fault->tag = tag;
    }
}

// ---- Fields -------------------------------------------------------------------------------------

static bool pass_layout(stream *s, physd_field *f) {
    uint8_t mode = (uint8_t)f->mode, layout = (uint8_t)f->layout;
    uint64_t count = f->count;
    PASS(s, f->id);
    PASS(s, mode);
    PASS(s, layout);
    if (layout == PHYSD_FIELD_GRID) {
        pass_fixes(s, f->grid.origin.axis, 3);
        pass_fixes(s, &f->grid.cell, 1);
        for (int i = 0; i < 3; i++) {
            count = f->grid.counts[i];
            PASS(s, count);
            f->grid.counts[i] = count <= LIMIT_SAMPLES ? (uint32_t)count : 0;
        }
        count = grid_is_valid(&f->grid) ? grid_cells(&f->grid) : 0;
    } else {
        PASS(s, count);
    }
    f->mode = mode;
    f->layout = layout;
    f->count = (uint32_t)count;
    return stream_require(s,
                          mode <= PHYSD_FIELD_SUM && layout <= PHYSD_FIELD_GRID && count >= 1 &&
                              count <= LIMIT_SAMPLES,
                          "field %u has an invalid mode or layout", f->id);
}

static void pass_page(stream *s, blob **page, uint32_t count) {
    physd_fix values[FIELD_PAGE] = {0}, any = 0;
    if (*page)
        memcpy(values, (*page)->bytes, sizeof values);
    pass_fixes(s, values, count);
    for (uint32_t i = 0; i < count; i++)
        any |= values[i];
    if (s->reading && any) {
        *page = blob_create(values, sizeof values);
        stream_got_memory(s, *page);
    }
}

static void pass_pages(stream *s, field_image *image, const law_state *base) {
    static blob *const zeros;
    const field_image *before = NULL;
    for (uint32_t i = 0; base && i < base->field_count; i++)
        if (base->fields[i] && base->fields[i]->layout.id == image->layout.id &&
            base->fields[i]->layout.count == image->layout.count)
            before = base->fields[i];
    for (uint32_t page = 0; page < field_pages(&image->layout) && stream_ok(s); page++)
        if (!base || !pass_repeat(s, &image->pages[page], before ? &before->pages[page] : &zeros))
            pass_page(s, &image->pages[page],
                      min_u32(FIELD_PAGE, image->layout.count - page * FIELD_PAGE));
}

static void pass_fields(stream *s, law_state *k, const law_state *base) {
    if (!pass_count(s, &k->field_count, LIMIT_FIELDS, &k->fields, sizeof *k->fields))
        return;
    for (uint32_t i = 0; i < k->field_count; i++) {
        physd_field layout = s->reading ? (physd_field){0} : k->fields[i]->layout;
        if (!pass_layout(s, &layout) ||
            !stream_require(s, i == 0 || k->fields[i - 1]->layout.id < layout.id,
                            "field %u is out of order", layout.id))
            return;
        if (s->reading)
            k->fields[i] = field_image_create(&layout, NULL);
        if (!stream_got_memory(s, k->fields[i]))
            return;
        pass_pages(s, k->fields[i], base);
    }
}

// ---- Carries ------------------------------------------------------------------------------------

static void pass_carries(stream *s, saved_world *m) {
    law_state *k = &m->laws;
    if (!pass_count(s, &k->carry_count, LIMIT_SLOTS, &k->carries, sizeof *k->carries))
        return;
    for (saved_carry *c = k->carries; c < k->carries + k->carry_count && stream_ok(s); c++) {
        PASS(s, c->slot);
        pass_fixes(s, c->carry.linear.axis, 3);
        pass_fixes(s, c->carry.angular.axis, 3);
        stream_require(s,
                       c->slot < LIMIT_SLOTS &&
                           record_contents(record_tree_get(m->records[SAVED_BODIES], c->slot)) &&
                           carry_is_sound(&c->carry),
                       "body %u is absent, or carries too much", c->slot);
    }
}

void pass_laws(archive *a, saved_world *m, const saved_world *base) {
    pass_participants(archive_section(a, "participants"), m, base ? &base->laws : NULL);
    pass_fault(archive_section(a, "fault"), &m->laws.fault);
    pass_fields(archive_section(a, "fields"), &m->laws, base ? &base->laws : NULL);
    pass_carries(archive_section(a, "carries"), m);
}
