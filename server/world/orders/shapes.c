// The orders about shared shapes.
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
    if (r->built)
        out->shape = *r->built;
    else if (out->ready)
        return shape_create(o->geometry, &out->shape, r->error);
    return PHYSD_OK;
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
