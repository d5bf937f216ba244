// The orders about the world as a whole, its materials and its shared shapes.
#include "server/world/law_orders.h"
#include "server/world/rehearsal.h"

// ---- The environment ----------------------------------------------------------------------------

static void set_gravity(const request *r) {
    environment next = r->world->sim.environment;
    next.gravity = r->order->set_gravity.gravity;
    simulation_set_environment(&r->world->sim, next);
}

static void set_speed_caps(const request *r) {
    environment next = r->world->sim.environment;
    next.max_speed = r->order->set_speed_caps.max_speed;
    next.max_angular_speed = r->order->set_speed_caps.max_angular_speed;
    simulation_set_environment(&r->world->sim, next);
}

static physd_status check_bounds(const request *r) {
    const set_bounds_order *o = &r->order->set_bounds;
    if (o->min.x < o->max.x && o->min.y < o->max.y && o->min.z < o->max.z)
        return PHYSD_OK;
    return error_set(r->error, PHYSD_INVALID, "min must be below max on every axis");
}

static void set_bounds(const request *r) {
    environment next = r->world->sim.environment;
    next.bounds_min = r->order->set_bounds.min;
    next.bounds_max = r->order->set_bounds.max;
    simulation_set_environment(&r->world->sim, next);
}

static void set_material(const request *r) {
    const set_material_order *o = &r->order->set_material;
    simulation_set_material(&r->world->sim, o->material,
                            (material){o->friction, o->restitution, o->rolling_resistance});
    slot_set_add(&r->world->history.unkept[SHELF_MATERIALS], o->material);
}

// ---- Shared shapes ------------------------------------------------------------------------------

// Bodies hold their own references, so they outlast the slot.
static void release_shape(world *w, uint32_t slot) {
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
        release_shape(w, id.slot);
    return PHYSD_OK;
}

static physd_status shared_shape_for(const request *r, shared_shape *out) {
    const add_shape_order *o = &r->order->add_shape;
    *out = (shared_shape){.row.state = SHAPE_READY};
    TRY(claim_shape(r, o->shape, &out->row.generation));
    if (o->geometry->type == PHYSD_SHAPE_SHARED)
        return error_set(r->error, PHYSD_INVALID,
                         "geometry must describe a shape, not name a shared one");
    if (r->built)
        out->shape = *r->built;
    else if (shape_is_slow_to_build(o->geometry))
        out->row.state = SHAPE_BUILDING;
    else
        return shape_create(o->geometry, &out->shape, r->error);
    return PHYSD_OK;
}

static physd_status check_add_shape(const request *r) {
    shared_shape view;
    TRY(shared_shape_for(r, &view));
    note_shape(r->world, r->order->add_shape.shape.slot, view);
    return PHYSD_OK;
}

static void add_shape(const request *r) {
    world *w = r->world;
    const uint32_t slot = r->order->add_shape.shape.slot;
    shared_shape added;
    shared_shape_for(r, &added);
    w->shapes[slot].row = (shape_row){added.row.generation, SHAPE_BUILDING};
    slot_set_add(&w->present_shapes, slot);
    slot_set_add(&w->sim.changed[TABLE_SHAPE], slot);
    if (added.row.state == SHAPE_READY)
        complete_shape(w, slot, &added.shape);
}

static physd_status check_remove_shape(const request *r) {
    shared_shape view;
    TRY(find_shape(r, r->order->remove_shape.shape, &view));
    view.row.state = SHAPE_ABSENT;
    note_shape(r->world, r->order->remove_shape.shape.slot, view);
    return PHYSD_OK;
}

static void remove_shape(const request *r) {
    release_shape(r->world, r->order->remove_shape.shape.slot);
}

// ---- Clearing -----------------------------------------------------------------------------------

static physd_status check_clear(const request *r) {
    note_clear(r->world);
    note_laws_cleared(r->world);
    return PHYSD_OK;
}

// The tick, the environment and the materials stay.
static void clear(const request *r) {
    world *w = r->world;
    clear_laws(w);
    FOR_EACH_SLOT (slot, slot_set_list(&w->sim.present))
        body_remove(&w->sim, slot);
    FOR_EACH_SLOT (slot, slot_set_list(&w->present_shapes))
        release_shape(w, slot);
}

const handler setting_handlers[OP_END] = {
    [OP_SET_GRAVITY] = {NULL, set_gravity},
    [OP_SET_SPEED_CAPS] = {NULL, set_speed_caps},
    [OP_SET_BOUNDS] = {check_bounds, set_bounds},
    [OP_SET_MATERIAL] = {NULL, set_material},
    [OP_ADD_SHAPE] = {check_add_shape, add_shape},
    [OP_REMOVE_SHAPE] = {check_remove_shape, remove_shape},
    [OP_CLEAR] = {check_clear, clear},
};
