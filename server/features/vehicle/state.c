#include "server/features/vehicle/state.h"

#include "proto/id.h"
#include "proto/rules.h"
#include "server/features/vehicle/tuning.h"
#include "server/state/hash.h"

#include <string.h>

// ---- Tables. The limits of settings and controls are those of their orders. ---------------------

#define SELF vehicle
#define SETTING(name, ...) \
    STATE(settings.def.name, .initial = &vehicle_def_defaults.name, __VA_ARGS__)
#define SOLVED WITHIN(MAX_SOLVED)

static const state_field settings[] = {
    STATE(body, RANGE(0, LIMIT_SLOTS - 1)),
    STATE_WITH(wheel_count, 1, RANGE(1, PHYSD_MAX_WHEELS)),
    SETTING(differentials.count, RANGE(0, PHYSD_MAX_WHEELS - 1)),
    SETTING(anti_roll_bars.count, RANGE(0, PHYSD_MAX_WHEELS / 2.)),
    SETTING(type, ),
    SETTING(drag_area, ),
    SETTING(downforce_area, ),
    SETTING(max_lean, ),
    SETTING(turn_rate, ),
    SETTING(abs, BOOLEAN),
    SETTING(traction_control, BOOLEAN),
    SETTING(engine.max_torque, ),
    SETTING(engine.idle_rpm, ),
    SETTING(engine.max_rpm, ),
    SETTING(engine.inertia, ),
    SETTING(engine.braking_torque, ),
    SETTING(gearbox.manual, BOOLEAN),
    SETTING(gearbox.reverse_ratio, ),
    SETTING(gearbox.final_drive, ),
    SETTING(gearbox.shift_up_rpm, ),
    SETTING(gearbox.shift_down_rpm, ),
    SETTING(gearbox.shift_seconds, ),
    SETTING(gearbox.clutch_torque, ),
    SETTING(gearbox.ratios.count, RANGE(0, LIMIT_GEARS)),
    STATE(settings.ratios),
    SETTING(engine.torque_curve.count, RANGE(0, LIMIT_TORQUE_POINTS)),
    STATE(settings.torque_curve),
};

static const state_field controls[] = {
    STATE(controls.throttle),  STATE(controls.steer),  STATE(controls.brake),
    STATE(controls.handbrake), STATE(controls.clutch), STATE_WITH(controls.gear, 1),
};

// Not hashed, here or of a wheel: what a tick changes shows in the body.
static const state_field running[] = {
    STATE(rolling, BOOLEAN),
    STATE(teleports),
    STATE(engine_speed, SOLVED),
    STATE(gear),
    STATE(shift_seconds, RANGE(0, 10)),
    STATE(curvature, SOLVED),
    STATE(grip, SOLVED),
    STATE(lean_torque, SOLVED),
};

#undef SELF
#undef SETTING
#define SELF wheel
#define SETTING(name, ...) STATE(def.name, .initial = &wheel_def_defaults.name, __VA_ARGS__)
#define CURVE(name)                                                               \
    SETTING(slip_curves.name.peak_slip, ), SETTING(slip_curves.name.peak_grip, ), \
        SETTING(slip_curves.name.sliding_grip, )
#define POSE(name) \
    STATE(shown.name.lift, SOLVED), STATE(shown.name.steer, SOLVED), STATE(shown.name.angle, SOLVED)

static const state_field wheel_settings[] = {
    SETTING(position, ),
    SETTING(radius, ),
    SETTING(width, ),
    SETTING(travel, ),
    SETTING(frequency, ),
    SETTING(damping_ratio, ),
    SETTING(max_steer, ),
    SETTING(driven, BOOLEAN),
    SETTING(brake_torque, ),
    SETTING(handbrake_torque, ),
    SETTING(grip, ),
    CURVE(longitudinal),
    CURVE(lateral),
    SETTING(load_sensitivity, ),
    SETTING(rolling_resistance, ),
    SETTING(inertia, ),
};

static const state_field wheel_running[] = {
    STATE(lift, SOLVED),
    STATE(road_speed, SOLVED),
    STATE(shaft.force, SOLVED),
    POSE(pose),
    POSE(change),
    STATE(shown.speed, SOLVED),
    STATE(shown.load, SOLVED),
    STATE(shown.forward_force, SOLVED),
    STATE(shown.side_force, SOLVED),
    STATE(shown.slip_ratio, SOLVED),
    STATE(shown.slip_angle, SOLVED),
    STATE(shown.normal, WITHIN(2)),
    STATE(shown.ground.slot, RANGE(0, LIMIT_SLOTS - 1)),
    STATE(shown.ground.generation),
    STATE(shown.material),
};

#undef SELF
#define SELF differential_settings
static const state_field differential_fields[] = {STATE(wheels), STATE(lock), STATE(preload),
                                                  STATE(split)};
#undef SELF
#define SELF bar_settings
static const state_field bar_fields[] = {STATE(wheels), STATE(stiffness)};

const state_record vehicle_state[] = {STATE_RECORD(settings, 0, NULL),
                                      STATE_RECORD(controls, 0, NULL),
                                      STATE_RECORD(running, 0, NULL),
                                      {0}};
const state_record wheel_state[] = {
    STATE_RECORD(wheel_settings, 0, NULL), STATE_RECORD(wheel_running, 0, NULL), {0}};
const state_record differential_state[] = {STATE_RECORD(differential_fields, 0, NULL), {0}};
const state_record bar_state[] = {STATE_RECORD(bar_fields, 0, NULL), {0}};

bool saved_vehicle_is_sound(const vehicle *v) {
    const int32_t top = (int32_t)v->outline.gear_count;
    return v->gear >= -1 && v->gear <= top && v->controls.gear >= -1 && v->controls.gear <= top;
}

// ---- Definitions --------------------------------------------------------------------------------

static physd_array list_wheels(wheel_mask mask, uint32_t *indices) {
    uint32_t count = 0;
    for (; mask; mask &= mask - 1)
        indices[count++] = (uint32_t)__builtin_ctz(mask);
    return (physd_array){indices, count, sizeof *indices};
}

#define WITH_ITEMS(array, first, size) ((array) = (physd_array){first, (array).count, size})

physd_vehicle_def vehicle_definition(const vehicle *v, vehicle_def_room *room) {
    const vehicle_settings *s = &v->settings;
    physd_vehicle_def def = s->def;
    def.struct_size = sizeof def;
    def.body = (physd_body_id){v->body, PHYSD_ANY_GENERATION};
    def.wheels = (physd_array){&v->wheels[0].def, v->wheel_count, sizeof(wheel)};
    if (def.engine.torque_curve.count)
        WITH_ITEMS(def.engine.torque_curve, s->torque_curve, sizeof(physd_torque_point));
    if (def.gearbox.ratios.count)
        WITH_ITEMS(def.gearbox.ratios, s->ratios, sizeof *s->ratios);
    WITH_ITEMS(def.differentials, room->differentials, sizeof *room->differentials);
    WITH_ITEMS(def.anti_roll_bars, room->bars, sizeof *room->bars);
    uint32_t lists = 0;
    for (uint32_t i = 0; i < def.differentials.count; i++) {
        const differential_settings *d = &s->differentials[i];
        room->differentials[i] = (physd_differential_def){
            list_wheels(d->wheels, room->indices[lists++]), d->lock, d->preload, .split = d->split};
    }
    for (uint32_t i = 0; i < def.anti_roll_bars.count; i++)
        room->bars[i] =
            (physd_anti_roll_bar_def){list_wheels(s->bars[i].wheels, room->indices[lists++]),
                                      .stiffness = s->bars[i].stiffness};
    return def;
}

drive_order vehicle_drive_order(const vehicle *v, uint32_t slot) {
    const vehicle_controls *c = &v->controls;
#define GIVEN(name) c->name, c->name != 0
    return (drive_order){OP_DRIVE,
                         {slot, PHYSD_ANY_GENERATION},
                         GIVEN(throttle),
                         GIVEN(steer),
                         GIVEN(brake),
                         GIVEN(handbrake),
                         c->gear != 1 ? (float)c->gear : 0,
                         c->gear != 1,
                         GIVEN(clutch)};
}

static uint64_t hash_settings(const vehicle *v) {
    const vehicle_settings *s = &v->settings;
    uint64_t hash = mix_added(0, vehicle_state, v);
    FOR_EACH_WHEEL (w, v)
        hash = mix_added(hash, wheel_state, w);
    for (uint32_t i = 0; i < s->def.differentials.count; i++)
        hash = MIX(hash, s->differentials[i]);
    for (uint32_t i = 0; i < s->def.anti_roll_bars.count; i++)
        hash = MIX(hash, s->bars[i]);
    return hash;
}

void vehicle_configure(vehicle *v) {
    vehicle_def_room room;
    const physd_vehicle_def def = vehicle_definition(v, &room);
    vehicle_outline_take(&v->outline, &def, ALL_FIELDS);
    v->settings_hash = hash_settings(v);
    v->tuning.basis = (tuning_basis){0};
    const float width = def.type == PHYSD_VEHICLE_MOTORCYCLE ? USUAL_WIDTH / 2 : USUAL_WIDTH;
    FOR_EACH_WHEEL (w, v) {
        w->shown.position = w->def.position;
        w->shown.radius = w->def.radius;
        w->shown.width = w->def.width == PHYSD_NONE ? width * w->def.radius : w->def.width;
    }
}

// ---- Restoring, hashing and publishing ----------------------------------------------------------

void vehicle_restore(simulation *sim, uint32_t slot, const vehicle *saved) {
    vehicle_table *table = vehicles_of(sim);
    slot_set_put(&table->present, slot, saved);
    slot_set_remove(&table->awake, slot);
    if (saved) {
        memcpy(&table->all[slot], saved, saved_vehicle_size(saved));
        vehicle_follow_body(sim, slot);
    } else {
        table->all[slot].wheel_count = 0;
    }
    vehicle_mark_changed(sim, slot);
}

HASH_FUNCTION vehicle_hash(const vehicle *v, uint64_t seed) {
    return MIX(seed + v->settings_hash, v->controls);
}

vehicle_row vehicle_row_of(const simulation *sim, uint32_t slot, uint32_t spent) {
    const vehicle *v = &vehicles_of(sim)->all[slot];
    if (v->wheel_count == 0)
        return (vehicle_row){.generation = generation_latest(v->generation, spent)};
    return (vehicle_row){
        .generation = v->generation,
        .wheel_count = v->wheel_count,
        .type = (uint16_t)v->outline.type,
        .body = body_id(sim, v->body),
        .speed = vehicle_speed(v),
        .rpm = v->engine_speed / RAD_S_PER_RPM,
        .gear = v->gear,
        .throttle = v->controls.throttle,
        .steer = v->controls.steer,
        .brake = v->controls.brake,
        .handbrake = v->controls.handbrake,
        .shifting = v->shift_seconds > 0,
    };
}

static const wheel_row *shown_at(const simulation *sim, uint32_t index) {
    const uint32_t slots = vehicle_capacity(sim->config.max_bodies);
    return &vehicles_of(sim)->all[index % slots].wheels[index / slots].shown;
}

void vehicle_read_wheels(const simulation *sim, slot_list indices, wheel_row *rows) {
    for (uint32_t i = 0; i < indices.count; i++) {
        prefetch(shown_at(sim, slot_ahead(indices, i + 12)), sizeof *rows);
        rows[i] = *shown_at(sim, indices.slots[i]);
        if (rows[i].load == 0)
            rows[i].ground = (physd_body_id){0};
    }
}
