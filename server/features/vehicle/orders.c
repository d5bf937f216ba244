// The orders about vehicles.
#include "server/features/orders.h"

#include "server/features/vehicle/vehicle.h"

typedef struct vehicle_view {
    slot_view slot;
    uint32_t body, body_serial;
    vehicle_outline outline;
} vehicle_view;

static void look(const request *r, uint32_t slot, void *view) {
    const vehicle *saved = rewound_slot(r, SAVED_VEHICLES, slot);
    const vehicle *v = saved ? saved : &vehicles_of(r->sim)->all[slot];
    const bool present = r->dry_run->rewound ? saved != NULL : v->wheel_count > 0;
    *(vehicle_view *)view = (vehicle_view){{v->generation, 0, present}, v->body, 0, v->outline};
}

static bool is_orphaned(const request *r, const void *view) {
    const vehicle_view *v = view;
    body_view b;
    view_slot(r, &body_slots, v->body, &b);
    return !b.slot.present || b.slot.serial != v->body_serial;
}

const slot_type vehicle_slots = {SAVED_VEHICLES,       "vehicle", "--max-bodies",
                                 sizeof(vehicle_view), look,      is_orphaned};

static physd_status find_vehicle(const request *r, physd_vehicle_id id, vehicle_view *view) {
    return find_slot(r, &vehicle_slots, ANY_ID(id), "vehicle", view);
}

static physd_status check_add(const request *r) {
    const add_vehicle_order *o = &r->order->add_vehicle;
    const uint32_t slot = o->def.body.slot;
    vehicle_view view;
    body_view b;
    TRY(claim_slot(r, &vehicle_slots, ANY_ID(o->vehicle), &view));
    TRY(find_body(r, o->def.body, "body", &b));
    if (b.type != PHYSD_BODY_DYNAMIC || b.character)
        return error_set(r->error, PHYSD_INVALID, "body must be dynamic, and body %u is not", slot);
    if (b.has_vehicle)
        return error_set(r->error, PHYSD_INVALID,
                         "body %u has a vehicle already; change that with set_vehicle", slot);
    b.has_vehicle = true;
    view.body = slot;
    view.body_serial = b.slot.serial;
    vehicle_outline_take(&view.outline, &o->def, ALL_FIELDS);
    note_slot(r, &body_slots, slot, &b);
    note_slot(r, &vehicle_slots, o->vehicle.slot, &view);
    return PHYSD_OK;
}

static void add(const request *r) {
    const add_vehicle_order *o = &r->order->add_vehicle;
    const uint32_t last = vehicles_of(r->sim)->all[o->vehicle.slot].generation;
    const uint32_t next = slot_next_generation(r->ids, SAVED_VEHICLES, ANY_ID(o->vehicle), last);
    vehicle_add(r->sim, (physd_vehicle_id){o->vehicle.slot, next}, &o->def);
}

static physd_status check_set(const request *r) {
    const set_vehicle_order *o = &r->order->set_vehicle;
    vehicle_view view;
    TRY(find_vehicle(r, o->vehicle, &view));
    if (o->changes & VEHICLE_BODY_FIELD && o->def.body.slot != view.body)
        return error_set(r->error, PHYSD_INVALID,
                         "body of a vehicle cannot change; remove the vehicle and add another");
    vehicle_outline_take(&view.outline, &o->def, o->changes);
    TRY(vehicle_outline_check(&view.outline, r->error));
    note_slot(r, &vehicle_slots, o->vehicle.slot, &view);
    return PHYSD_OK;
}

static void set(const request *r) {
    const set_vehicle_order *o = &r->order->set_vehicle;
    vehicle_change(r->sim, o->vehicle.slot, &o->def, o->changes);
}

static physd_status check_remove(const request *r) {
    vehicle_view view;
    body_view b;
    TRY(vacate_slot(r, &vehicle_slots, ANY_ID(r->order->remove_vehicle.vehicle), &view));
    view_slot(r, &body_slots, view.body, &b);
    b.has_vehicle = false;
    note_slot(r, &body_slots, view.body, &b);
    return PHYSD_OK;
}

static void remove_vehicle(const request *r) {
    vehicle_remove(r->sim, r->order->remove_vehicle.vehicle.slot);
}

static physd_status check_drive(const request *r) {
    const drive_order *o = &r->order->drive;
    vehicle_view view;
    TRY(find_vehicle(r, o->vehicle, &view));
    if (!o->has_gear)
        return PHYSD_OK;
    if (!view.outline.manual)
        return error_set(r->error, PHYSD_INVALID,
                         "gear needs a gearbox that is manual; an automatic one reverses with a "
                         "throttle below 0");
    if (o->gear != floorf(o->gear) || o->gear > (float)view.outline.gear_count)
        return error_set(r->error, PHYSD_INVALID,
                         "gear must be a whole number from -1 to %u (got %g)",
                         view.outline.gear_count, (double)o->gear);
    return PHYSD_OK;
}

// Adding 0 turns -0 into 0, so that equal controls have equal bits.
static void drive(const request *r) {
    const drive_order *o = &r->order->drive;
    const vehicle_controls *c = &vehicles_of(r->sim)->all[o->vehicle.slot].controls;
#define LATEST(name) (o->has_##name ? o->name + 0.f : c->name)
    vehicle_drive(r->sim, o->vehicle.slot,
                  (vehicle_controls){LATEST(throttle), LATEST(steer), LATEST(brake),
                                     LATEST(handbrake), LATEST(clutch),
                                     o->has_gear ? (int32_t)o->gear : c->gear});
}

const handler vehicle_handlers[OP_END] = {
    [OP_ADD_VEHICLE] = {check_add, add},
    [OP_SET_VEHICLE] = {check_set, set},
    [OP_REMOVE_VEHICLE] = {check_remove, remove_vehicle},
    [OP_DRIVE] = {check_drive, drive},
};
