// The orders and questions about fields.
#include "server/world/orders/laws.h"

static physd_status find_field(const request *r, uint32_t id, shared_field **out) {
    law_set *l;
    TRY(view_laws(r, &l));
    *out = fields_find(&l->fields, id);
    if (*out)
        return PHYSD_OK;
    error_set(r->error, PHYSD_NOT_FOUND, "there is no field %u", id);
    return PHYSD_NOT_FOUND;
}

static shared_field *own_field(const request *r, uint32_t id) {
    return fields_find(&r->world->laws.active.fields, id);
}

static physd_status check_length(const request *r, const physd_field *view, physd_array values) {
    if (values.count == view->count)
        return PHYSD_OK;
    return error_set(r->error, PHYSD_INVALID, "field %u has %u samples, and %u values were given",
                     view->id, view->count, values.count);
}

static physd_fix value_at(const physd_array *values, uint32_t index) {
    physd_fix128 packed;
    memcpy(&packed, array_item(values, index), sizeof packed);
    return physd_fix_unpack(packed);
}

static void store_all(shared_field *f, physd_array values) {
    for (uint32_t i = 0; i < values.count; i++)
        field_store(f, i, value_at(&values, i));
}

// ---- Declaring ----------------------------------------------------------------------------------

static physd_status layout_of(const request *r, physd_field *out) {
    const physd_field_def *def = &r->order->add_field.def;
    const uint32_t slots = r->world->config.max_bodies;
    *out = (physd_field){.id = r->order->add_field.field, def->mode, def->layout, slots};
    if (def->layout == PHYSD_FIELD_GRID) {
        out->grid = (physd_grid){fix3_from_point(def->origin),
                                 physd_fix_from_double(def->cell),
                                 {def->counts[0], def->counts[1], def->counts[2]}};
        out->count = (uint32_t)grid_cells(&out->grid);
    } else if (def->samples != 0 && def->samples != slots) {
        return error_set(r->error, PHYSD_INVALID,
                         "samples is %u, but a per-body field has one for each of the world's %u "
                         "body slots",
                         def->samples, slots);
    }
    const bool may_stop_short = def->layout == PHYSD_FIELD_PER_BODY || def->values.count == 0;
    return may_stop_short && def->values.count < out->count ? PHYSD_OK
                                                            : check_length(r, out, def->values);
}

// As with laws, the check makes the change, to the world's set of laws or to a dry run's.
static physd_status declare(const request *r) {
    physd_field layout;
    law_set *l;
    TRY(view_laws(r, &l));
    TRY(layout_of(r, &layout));
    staged_changes *staged = &r->world->staged;
    shared_field *f = r->dry_run->under_way ? NULL : prebuilt_take_field(&staged->prebuilt);
    if (!f && !(f = field_create(&layout)))
        return error_set(r->error, PHYSD_NO_MEMORY, "there is no memory for a field of %u samples",
                         layout.count);
    TRY(law_set_add_field(l, f, r->error));
    return r->dry_run->under_way ? prebuilt_add(&staged->prebuilt, NULL, f, r->error) : PHYSD_OK;
}

static void fill(const request *r) {
    store_all(own_field(r, r->order->add_field.field), r->order->add_field.def.values);
}

static physd_status remove_field(const request *r) {
    shared_field *f;
    law_set *l;
    TRY(find_field(r, r->order->remove_field.field, &f));
    TRY(view_laws(r, &l));
    return law_set_remove_field(l, f->view.id, r->error);
}

// ---- Values -------------------------------------------------------------------------------------

static physd_status check_set_field(const request *r) {
    shared_field *f;
    TRY(find_field(r, r->order->set_field.field, &f));
    return check_length(r, &f->view, r->order->set_field.values);
}

static void set_field(const request *r) {
    store_all(own_field(r, r->order->set_field.field), r->order->set_field.values);
}

static uint32_t index_at(const set_samples_order *o, uint32_t i) {
    return *(const uint32_t *)array_item(&o->indices, i);
}

static physd_status check_set_samples(const request *r) {
    const set_samples_order *o = &r->order->set_samples;
    shared_field *f;
    TRY(find_field(r, o->field, &f));
    if (o->indices.count != o->values.count)
        return error_set(r->error, PHYSD_INVALID, "there are %u indices, and %u values",
                         o->indices.count, o->values.count);
    for (uint32_t i = 0; i < o->indices.count; i++)
        if (index_at(o, i) >= f->view.count)
            return error_set(r->error, PHYSD_OUT_OF_RANGE,
                             "indices[%u] is %u, but the samples of field %u are 0 to %u", i,
                             index_at(o, i), o->field, f->view.count - 1);
    return PHYSD_OK;
}

static void set_samples(const request *r) {
    const set_samples_order *o = &r->order->set_samples;
    shared_field *f = own_field(r, o->field);
    for (uint32_t i = 0; i < o->indices.count; i++)
        field_store(f, index_at(o, i), value_at(&o->values, i));
}

// Leaves the answer's items for the caller to write.
static physd_status answer_samples(const request *r, uint32_t count, physd_fix128 **out) {
    scratch *room = &r->world->laws.samples;
    if (!scratch_reserve(room, count * sizeof **out)) {
        error_set(r->error, PHYSD_NO_MEMORY, "there is no memory for %u samples", count);
        return PHYSD_NO_MEMORY;
    }
    *out = (void *)room->bytes;
    *r->answer = (physd_array){*out, count, sizeof **out};
    return PHYSD_OK;
}

static physd_status read_field(const request *r) {
    const ask_read_field_order *o = &r->order->ask_read_field;
    shared_field *f;
    TRY(find_field(r, o->field, &f));
    if ((uint64_t)o->first + o->count > f->view.count)
        return error_set(r->error, PHYSD_OUT_OF_RANGE,
                         "first and count reach past the %u samples of field %u", f->view.count,
                         o->field);
    if (r->dry_run->under_way)
        return PHYSD_OK;
    const uint32_t count = o->count ? o->count : f->view.count - o->first;
    physd_fix128 *out = NULL;
    TRY(answer_samples(r, count, &out));
    for (uint32_t i = 0; i < count; i++)
        out[i] = physd_fix_pack(f->values[o->first + i]);
    return PHYSD_OK;
}

static physd_status slice_field(const request *r) {
    const ask_field_slice_order *o = &r->order->ask_field_slice;
    shared_field *f;
    TRY(find_field(r, o->field, &f));
    const physd_grid *grid = &f->view.grid;
    if (f->view.layout != PHYSD_FIELD_GRID)
        return error_set(r->error, PHYSD_INVALID, "field %u is not a grid", o->field);
    if (o->layer >= grid->counts[o->axis])
        return error_set(r->error, PHYSD_OUT_OF_RANGE,
                         "layer is %u, but the layers of field %u on axis %u are 0 to %u", o->layer,
                         o->field, o->axis, grid->counts[o->axis] - 1);
    if (r->dry_run->under_way)
        return PHYSD_OK;
    const uint32_t u = o->axis == 0 ? 1 : 0, v = o->axis == 2 ? 1 : 2;
    const uint32_t columns = (grid->counts[u] - 1) / o->step + 1;
    physd_fix128 *out = NULL;
    TRY(answer_samples(r, columns * ((grid->counts[v] - 1) / o->step + 1), &out));
    uint32_t at[3] = {o->layer, o->layer, o->layer};
    for (at[v] = 0; at[v] < grid->counts[v]; at[v] += o->step)
        for (at[u] = 0; at[u] < grid->counts[u]; at[u] += o->step)
            *out++ = physd_fix_pack(f->values[physd_grid_index(grid, at[0], at[1], at[2])]);
    return PHYSD_OK;
}

const handler field_handlers[OP_END] = {
    [OP_ADD_FIELD] = {declare, fill},
    [OP_REMOVE_FIELD] = {remove_field, NULL},
    [OP_SET_FIELD] = {check_set_field, set_field},
    [OP_SET_SAMPLES] = {check_set_samples, set_samples},
    [OP_ASK_FIELD_SLICE] = {slice_field, NULL},
    [OP_ASK_READ_FIELD] = {read_field, NULL},
};
