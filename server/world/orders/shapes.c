// The orders about shared shapes, and finding the shape that any order means.
#include "server/world/state.h"

static void look_at_shape(const request *r, uint32_t slot, void *view) {
    const world *w = r->world;
    const shared_shape s =
        w->staged.rewound ? history_shape_at(w, w->staged.rewound, slot) : w->shapes[slot];
    *(shape_view *)view = (shape_view){
        {s.row.generation, 0, s.row.state != SHAPE_ABSENT}, s.row.state == SHAPE_READY, s.shape};
}

const slot_type shape_slots = {SAVED_SHAPES, "shape", "--max-shapes", sizeof(shape_view),
                               .look = look_at_shape};

static physd_status find_shared(const void *context, physd_shape_id id, shape *out) {
    const request *r = context;
    shape_view shared;
    TRY(find_slot(r, &shape_slots, ANY_ID(id), "shape", &shared));
    *out = shared.shape;
    if (shared.ready)
        return PHYSD_OK;
    return error_set(r->error, PHYSD_PENDING, "shape %u is still being built", id.slot);
}

// Linking takes memory, so only the first check of an order does it.
static physd_status link_once(const request *r) {
    staged_changes *staged = &r->world->staged;
    if (!staged->linked.geometry && !r->dry_run->under_way)
        staged->linked = prebuilt_take_shape(&staged->prebuilt);
    if (staged->linked.geometry)
        return PHYSD_OK;
    if (shape_link(r->built, find_shared, r, &staged->linked, r->error) != PHYSD_OK)
        return error_prefix(r->error, "shape: ");
    return r->dry_run->under_way ? prebuilt_add_shape(&staged->prebuilt, &staged->linked, r->error)
                                 : PHYSD_OK;
}

physd_status find_shape(const request *r, shape *out) {
    const physd_shape_def *def = order_shape(r->order);
    if (def->type == PHYSD_SHAPE_SHARED) {
        TRY(find_shared(r, def->shape, out));
        if (vec3_is_zero(def->scale))
            return PHYSD_OK;
        TRY(shape_check_scale(out, def->scale, r->error));
        *out = shape_scaled(out, def->scale);
    } else if (!r->built) {
        TRY(shape_create(def, out, r->error)); // a few numbers
    } else if (shape_is_unlinked(r->built)) {
        TRY(link_once(r));
        *out = r->world->staged.linked;
    } else {
        *out = *r->built;
    }
    return PHYSD_OK;
}

// Bodies hold their own references, so they outlast the slot.
void world_release_shape(world *w, uint32_t slot) {
    shape_release(&w->shapes[slot].shape);
    w->shapes[slot] = (shared_shape){.row = {w->shapes[slot].row.generation, SHAPE_ABSENT}};
    slot_set_remove(&w->present_shapes, slot);
    slot_set_add(&w->sim.changed[TABLE_SHAPE], slot);
}

void world_announce_shape(world *w, uint32_t slot) {
    simulation_raise(&w->sim, (physd_event){.kind = PHYSD_EVENT_SHAPE_READY,
                                            .subject = {slot, w->shapes[slot].row.generation}});
}

static void complete_shape(world *w, uint32_t slot, const shape *built) {
    shape_retain(built);
    w->shapes[slot].shape = *built;
    w->shapes[slot].row.state = SHAPE_READY;
    slot_set_add(&w->sim.changed[TABLE_SHAPE], slot);
    world_announce_shape(w, slot);
}

physd_status world_finish_shape(world *w, physd_shape_id id, const shape *built,
                                physd_error *error) {
    if (built && shape_is_unlinked(built))
        return error_set(error, PHYSD_INVALID, "a shape that names shared ones cannot be uploaded");
    const shared_shape *shared = &w->shapes[id.slot];
    const bool is_here = generation_matches(id.generation, shared->row.generation);
    if (!built && is_here && shared->row.state == SHAPE_READY) // only a checkpoint lacks it
        built = &shared->shape;
    TRY(history_finish_shape(&w->history, id, built, error));
    if (!is_here || shared->row.state != SHAPE_BUILDING)
        return PHYSD_OK;
    if (built)
        complete_shape(w, id.slot, built);
    else
        world_release_shape(w, id.slot);
    return PHYSD_OK;
}

static physd_status view_added(const request *r, shape_view *out) {
    const add_shape_order *o = &r->order->add_shape;
    TRY(claim_slot(r, &shape_slots, ANY_ID(o->shape), out));
    if (o->geometry->type == PHYSD_SHAPE_SHARED)
        return error_set(r->error, PHYSD_INVALID,
                         "geometry must describe a shape, not name a shared one");
    out->ready = r->built || !shape_is_slow_to_build(o->geometry);
    return out->ready ? find_shape(r, &out->shape) : PHYSD_OK;
}

static physd_status check_add_shape(const request *r) {
    shape_view view;
    TRY(view_added(r, &view));
    note_slot(r, &shape_slots, r->order->add_shape.shape.slot, &view);
    return PHYSD_OK;
}

static void add_shape(const request *r) {
    world *w = r->world;
    const uint32_t slot = r->order->add_shape.shape.slot;
    shape_view added;
    view_added(r, &added);
    w->shapes[slot].row = (shape_row){added.slot.generation, SHAPE_BUILDING};
    slot_set_add(&w->present_shapes, slot);
    slot_set_add(&w->sim.changed[TABLE_SHAPE], slot);
    if (added.ready)
        complete_shape(w, slot, &added.shape);
}

static physd_status check_remove_shape(const request *r) {
    return vacate_slot(r, &shape_slots, ANY_ID(r->order->remove_shape.shape), &(shape_view){0});
}

static void remove_shape(const request *r) {
    world_release_shape(r->world, r->order->remove_shape.shape.slot);
}

const handler shape_handlers[OP_END] = {
    [OP_ADD_SHAPE] = {check_add_shape, add_shape},
    [OP_REMOVE_SHAPE] = {check_remove_shape, remove_shape},
};
