#include "server/orders/slots.h"

#include "server/dynamics/state/saved_body.h"

#include <string.h>

void view_slot(const request *r, const slot_type *type, uint32_t slot, void *view) {
    const dry_run *d = r->dry_run;
    if (d->under_way && slot_set_has(&d->noted[type->kind], slot))
        memcpy(view, d->views[type->kind] + slot * type->view_size, type->view_size);
    else
        type->look(r, slot, view);
    slot_view *v = view;
    if (d->under_way &&
        (v->serial < d->first_serial || (type->is_orphaned && type->is_orphaned(r, view))))
        v->present = false;
}

void note_slot(const request *r, const slot_type *type, uint32_t slot, const void *view) {
    dry_run *d = r->dry_run;
    if (!d->under_way)
        return;
    memcpy(d->views[type->kind] + slot * type->view_size, view, type->view_size);
    slot_set_add(&d->noted[type->kind], slot);
}

physd_status check_slot_range(const request *r, const slot_type *type, uint32_t slot,
                              const char *name) {
    const uint32_t capacity = r->ids->capacities[type->kind];
    if (slot < capacity)
        return PHYSD_OK;
    error_set(r->error, PHYSD_OUT_OF_RANGE,
              "%s is slot %u, but this world's %s slots are 0 to %u; %s raises that", name, slot,
              type->noun, capacity - 1, type->flag);
    return PHYSD_OUT_OF_RANGE;
}

physd_status find_slot(const request *r, const slot_type *type, any_id id, const char *name,
                       void *view) {
    TRY(check_slot_range(r, type, id.slot, name));
    view_slot(r, type, id.slot, view);
    const slot_view *v = view;
    if (!v->present)
        return error_set(r->error, PHYSD_NOT_FOUND, "there is no %s in slot %u", type->noun,
                         id.slot);
    if (!generation_matches(id.generation, v->generation))
        return error_set(r->error, PHYSD_NOT_FOUND,
                         "that %s is gone, and slot %u now holds another", type->noun, id.slot);
    return PHYSD_OK;
}

physd_status vacate_slot(const request *r, const slot_type *type, any_id id, void *view) {
    TRY(find_slot(r, type, id, type->noun, view));
    ((slot_view *)view)->present = false;
    note_slot(r, type, id.slot, view);
    return PHYSD_OK;
}

physd_status claim_slot(const request *r, const slot_type *type, any_id id, void *view) {
    TRY(check_slot_range(r, type, id.slot, type->noun));
    view_slot(r, type, id.slot, view);
    const slot_view last = *(slot_view *)view;
    if (last.present)
        return error_set(r->error, PHYSD_SLOT_TAKEN,
                         "%s slot %u is taken; remove what is in it, or pick another", type->noun,
                         id.slot);
    memset(view, 0, type->view_size);
    r->dry_run->last_serial += r->dry_run->under_way;
    *(slot_view *)view = (slot_view){slot_next_generation(r->ids, type->kind, id, last.generation),
                                     r->dry_run->last_serial, true};
    return PHYSD_OK;
}

void dry_run_reserve(dry_run *d, memory *m, const slot_type *type, const slot_ids *ids) {
    d->noted[type->kind] = slot_set_create(m, ids->capacities[type->kind]);
    d->views[type->kind] = memory_array(m, ids->capacities[type->kind], type->view_size);
}

void dry_run_note_clear(dry_run *d) {
    if (d->under_way)
        d->first_serial = d->last_serial + 1;
}

void dry_run_reset(dry_run *d) {
    d->under_way = d->past_first = d->rearranged = false;
    d->last_serial = d->first_serial = 0;
    d->rewound = NULL;
    for (uint32_t kind = 0; kind < SAVED_KINDS; kind++)
        if (d->views[kind])
            slot_set_clear(&d->noted[kind]);
}

// ---- Bodies -------------------------------------------------------------------------------------

static inline void look_at_body(const request *r, uint32_t slot, void *view) {
    const saved_body *saved = rewound_slot(r, SAVED_BODIES, slot);
    const body *b = saved ? &saved->body : &r->sim->bodies[slot];
    const bool present = r->dry_run->rewound ? saved != NULL : slot_set_has(&r->sim->present, slot);
    const rare_settings *rare = saved ? &saved->rare : &r->sim->rare_settings[slot];
    *(body_view *)view =
        (body_view){{b->generation, 0, present},
                    b->type,
                    shape_is_solid(&b->shape),
                    b->flags & BODY_CHARACTER,
                    .has_vehicle = rare->vehicle,
                    .has_inside = shape_has_inside(&b->shape),
                    .sensor = b->flags & BODY_SENSOR,
                    .filled = b->flags & BODY_SENSOR && medium_exists(&rare->medium)};
}

const slot_type body_slots = {SAVED_BODIES, "body", "--max-bodies", sizeof(body_view),
                              .look = look_at_body};

// Every order to a body comes here, so find_slot is compiled for this one type.
__attribute__((flatten)) physd_status find_body(const request *r, physd_body_id id,
                                                const char *name, body_view *view) {
    return find_slot(r, &body_slots, ANY_ID(id), name, view);
}

physd_body_id new_body_id(const request *r, physd_body_id asked) {
    const uint32_t last = r->sim->bodies[asked.slot].generation;
    return (physd_body_id){asked.slot,
                           slot_next_generation(r->ids, SAVED_BODIES, ANY_ID(asked), last)};
}
