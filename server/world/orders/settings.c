// The orders about the world as a whole, and its materials.
#include "server/world/orders/laws.h"

// ---- The environment ----------------------------------------------------------------------------

static void set_gravity(const request *r) {
    environment next = r->sim->environment;
    next.gravity = r->order->set_gravity.gravity;
    simulation_set_environment(r->sim, next);
}

static void set_speed_caps(const request *r) {
    environment next = r->sim->environment;
    next.max_speed = r->order->set_speed_caps.max_speed;
    next.max_angular_speed = r->order->set_speed_caps.max_angular_speed;
    simulation_set_environment(r->sim, next);
}

static physd_status check_bounds(const request *r) {
    const set_bounds_order *o = &r->order->set_bounds;
    if (o->min.x < o->max.x && o->min.y < o->max.y && o->min.z < o->max.z)
        return PHYSD_OK;
    return error_set(r->error, PHYSD_INVALID, "min must be below max on every axis");
}

static void set_bounds(const request *r) {
    environment next = r->sim->environment;
    next.bounds_min = r->order->set_bounds.min;
    next.bounds_max = r->order->set_bounds.max;
    simulation_set_environment(r->sim, next);
}

// ---- Materials ----------------------------------------------------------------------------------

typedef struct material_view {
    slot_view slot;
    bool defined; // unlike a slot's occupant, it outlasts a `clear`
    material surface;
} material_view;

static void look_at_material(const request *r, uint32_t slot, void *view) {
    const material *saved = rewound_slot(r, SAVED_MATERIALS, slot);
    *(material_view *)view = (material_view){
        .defined =
            r->dry_run->rewound ? saved != NULL : slot_set_has(&r->sim->defined_materials, slot),
        .surface = saved ? *saved : r->sim->materials[slot]};
}

const slot_type material_slots = {SAVED_MATERIALS, .view_size = sizeof(material_view),
                                  .look = look_at_material};

static material surface_given(const request *r) {
    const set_material_order *o = &r->order->set_material;
    return (material){o->friction, o->restitution, o->rolling_resistance};
}

static physd_status check_set_material(const request *r) {
    note_slot(r, &material_slots, r->order->set_material.material,
              &(material_view){.defined = true, .surface = surface_given(r)});
    return PHYSD_OK;
}

static void set_material(const request *r) {
    const uint32_t id = r->order->set_material.material;
    simulation_set_material(r->sim, id, surface_given(r));
    vehicles_wake_all(r->sim);
    slot_set_add(&r->world->history.dirty[SAVED_MATERIALS], id);
}

static physd_status check_add_material(const request *r) {
    const uint32_t id = r->order->add_material.material;
    const material given = surface_given(r);
    material_view now;
    view_slot(r, &material_slots, id, &now);
    if (now.defined &&
        (now.surface.friction != given.friction || now.surface.restitution != given.restitution ||
         now.surface.rolling_resistance != given.rolling_resistance))
        return error_set(r->error, PHYSD_SLOT_TAKEN,
                         "material %u has another surface already; pick another, or set it", id);
    return check_set_material(r);
}

static void add_material(const request *r) {
    const uint32_t id = r->order->add_material.material;
    simulation_define_material(r->sim, id, surface_given(r));
    slot_set_add(&r->world->history.dirty[SAVED_MATERIALS], id);
}

// ---- Clearing -----------------------------------------------------------------------------------

static physd_status check_clear(const request *r) {
    dry_run_note_clear(r->dry_run);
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
        world_release_shape(w, slot);
}

const handler setting_handlers[OP_END] = {
    [OP_SET_GRAVITY] = {NULL, set_gravity},
    [OP_SET_SPEED_CAPS] = {NULL, set_speed_caps},
    [OP_SET_BOUNDS] = {check_bounds, set_bounds},
    [OP_SET_MATERIAL] = {check_set_material, set_material},
    [OP_ADD_MATERIAL] = {check_add_material, add_material},
    [OP_CLEAR] = {check_clear, clear},
};
