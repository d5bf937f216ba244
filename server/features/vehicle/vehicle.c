// Adding, changing, driving and removing vehicles.
#include "server/features/vehicle/state.h"

#include <string.h>

void vehicle_mark_changed(simulation *sim, uint32_t slot) {
    const uint32_t slots = vehicle_capacity(sim->config.max_bodies);
    slot_set_add(&sim->changed[TABLE_VEHICLE], slot);
    for (uint32_t i = 0; i < vehicles_of(sim)->all[slot].wheel_count; i++)
        slot_set_add(&sim->changed[TABLE_WHEEL], wheel_row_index(slots, slot, i));
}

float vehicle_reach(const simulation *sim, const vehicle *v) {
    const body *b = &sim->bodies[v->body];
    float reach = 0;
    FOR_EACH_WHEEL (w, v) {
        const float travel = w->def.travel == PHYSD_NONE ? w->def.radius : w->def.travel;
        reach = max_f(reach, vec3_length(vec3_sub(w->def.position, b->local_center)) + travel +
                                 w->def.radius + w->shown.width);
    }
    return reach + b->extent.outer;
}

void vehicle_follow_body(simulation *sim, uint32_t slot) {
    vehicle_table *table = vehicles_of(sim);
    const vehicle *v = &table->all[slot];
    slot_set_put(&table->awake, slot, body_is_awake(sim, v->body));
    if (!body_is_awake(sim, v->body))
        table->reach = max_f(table->reach, vehicle_reach(sim, v));
}

static void wake(simulation *sim, uint32_t slot) {
    island_wake(sim, vehicles_of(sim)->all[slot].body);
    vehicle_follow_body(sim, slot);
    vehicle_mark_changed(sim, slot);
}

void vehicles_wake_all(simulation *sim) {
    FOR_EACH_SLOT (slot, slot_set_list(&vehicles_of(sim)->present))
        wake(sim, slot);
}

// ---- Settings -----------------------------------------------------------------------------------

// Copies the items of an array, and returns it with only its count.
static physd_array keep_items(void *to, physd_array from, size_t size) {
    for (uint32_t i = 0; i < from.count; i++)
        memcpy((char *)to + i * size, array_item(&from, i), size);
    return (physd_array){.count = from.count};
}

// The wheels that it had keep their motion.
static void take_wheels(vehicle *v, const physd_array *wheels) {
    for (uint32_t i = 0; i < wheels->count; i++) {
        if (i >= v->wheel_count)
            v->wheels[i] = (wheel){0};
        memcpy(&v->wheels[i].def, array_item(wheels, i), sizeof(physd_wheel_def));
        v->wheels[i].shaft.force = 0;
    }
    v->rolling &= wheels->count == v->wheel_count;
    v->wheel_count = (uint8_t)wheels->count;
}

static void take_engine(vehicle_settings *s, const physd_engine_def *engine) {
    memset(s->torque_curve, 0, sizeof s->torque_curve);
    s->def.engine = *engine;
    s->def.engine.torque_curve =
        keep_items(s->torque_curve, engine->torque_curve, sizeof(physd_torque_point));
}

static void take_gearbox(vehicle_settings *s, const physd_gearbox_def *gearbox) {
    memset(s->ratios, 0, sizeof s->ratios);
    s->def.gearbox = *gearbox;
    s->def.gearbox.ratios = keep_items(s->ratios, gearbox->ratios, sizeof *s->ratios);
}

static void take_differentials(vehicle_settings *s, const physd_array *list) {
    s->def.differentials.count = list->count;
    for (uint32_t i = 0; i < list->count; i++) {
        physd_differential_def d;
        memcpy(&d, array_item(list, i), sizeof d);
        s->differentials[i] =
            (differential_settings){wheels_listed(&d.wheels), d.lock, d.preload, d.split};
    }
}

static void take_bars(vehicle_settings *s, const physd_array *list) {
    s->def.anti_roll_bars.count = list->count;
    for (uint32_t i = 0; i < list->count; i++) {
        physd_anti_roll_bar_def bar;
        memcpy(&bar, array_item(list, i), sizeof bar);
        s->bars[i] = (bar_settings){wheels_listed(&bar.wheels), bar.stiffness};
    }
}

#define TAKE(change, ...) (changes & PHYSD_SET_VEHICLE_##change ? (void)(__VA_ARGS__) : (void)0)

void vehicle_change(simulation *sim, uint32_t slot, const physd_vehicle_def *def,
                    field_mask changes) {
    vehicle *v = &vehicles_of(sim)->all[slot];
    vehicle_settings *s = &v->settings;
    TAKE(TYPE, s->def.type = def->type);
    TAKE(WHEELS, take_wheels(v, &def->wheels));
    TAKE(ENGINE, take_engine(s, &def->engine));
    TAKE(GEARBOX, take_gearbox(s, &def->gearbox));
    TAKE(DIFFERENTIALS, take_differentials(s, &def->differentials));
    TAKE(ANTI_ROLL_BARS, take_bars(s, &def->anti_roll_bars));
    TAKE(DRAG_AREA, s->def.drag_area = def->drag_area);
    TAKE(DOWNFORCE_AREA, s->def.downforce_area = def->downforce_area);
    TAKE(ABS, s->def.abs = def->abs);
    TAKE(TRACTION_CONTROL, s->def.traction_control = def->traction_control);
    TAKE(MAX_LEAN, s->def.max_lean = def->max_lean);
    TAKE(TURN_RATE, s->def.turn_rate = def->turn_rate);
    vehicle_configure(v);
    const int32_t top = (int32_t)v->outline.gear_count;
    v->gear = v->gear < top ? v->gear : top;
    v->controls.gear = !v->outline.manual ? 1 : v->controls.gear < top ? v->controls.gear : top;
    wake(sim, slot);
}

// ---- Coming and going ---------------------------------------------------------------------------

static void mount(simulation *sim, uint32_t body_slot, uint32_t number) {
    sim->rare_settings[body_slot].vehicle = number;
    slot_set_add(&sim->changed[TABLE_BODY], body_slot);
    slot_set_add(&sim->changed[TABLE_MOTION], body_slot);
}

void vehicle_add(simulation *sim, physd_vehicle_id id, const physd_vehicle_def *def) {
    vehicle *v = &vehicles_of(sim)->all[id.slot];
    memset(v, 0, offsetof(vehicle, differentials));
    v->generation = id.generation;
    v->body = def->body.slot;
    v->controls.gear = 1;
    mount(sim, v->body, id.slot + 1);
    slot_set_add(&vehicles_of(sim)->present, id.slot);
    vehicle_change(sim, id.slot, def, ALL_FIELDS);
}

void vehicle_remove(simulation *sim, uint32_t slot) {
    wake(sim, slot);
    mount(sim, vehicles_of(sim)->all[slot].body, 0);
    vehicle_restore(sim, slot, NULL);
}

// Controls that are as they were wake nothing, so a game may give them every frame.
void vehicle_drive(simulation *sim, uint32_t slot, vehicle_controls controls) {
    vehicle *v = &vehicles_of(sim)->all[slot];
    if (memcmp((const char *)&v->controls, (const char *)&controls, sizeof controls) == 0)
        return;
    v->controls = controls;
    slot_set_add(&sim->changed[TABLE_VEHICLE], slot);
    island_wake(sim, v->body);
}
