// A vehicle as it is saved, hashed, exported and published. A saved one is the struct itself, up to
// its last wheel.
#pragma once

#include "proto/ops.h"
#include "server/features/vehicle/vehicle.h"
#include "server/state/table.h"

// The first gives the counts of the other three.
extern const state_record vehicle_state[], wheel_state[], differential_state[], bar_state[];

static inline size_t saved_vehicle_size(const vehicle *v) {
    return offsetof(vehicle, wheels) + v->wheel_count * sizeof(wheel);
}

// Works out what follows from its settings alone.
void vehicle_configure(vehicle *v);

// NULL empties the slot. It wakes nothing, and its body must have been restored.
void vehicle_restore(simulation *sim, uint32_t slot, const vehicle *saved);

uint64_t vehicle_hash(const vehicle *v, uint64_t seed);

// What the arrays of a definition need.
typedef struct vehicle_def_room {
    physd_differential_def differentials[PHYSD_MAX_WHEELS - 1];
    physd_anti_roll_bar_def bars[PHYSD_MAX_WHEELS / 2];
    uint32_t indices[PHYSD_MAX_WHEELS * 3 / 2][PHYSD_MAX_WHEELS];
} vehicle_def_room;

// What would add it as it is, and then give it its controls. The first borrows from both arguments.
physd_vehicle_def vehicle_definition(const vehicle *v, vehicle_def_room *room);
drive_order vehicle_drive_order(const vehicle *v, uint32_t slot);

// Whether its gears are ones that it has.
bool saved_vehicle_is_sound(const vehicle *v);

// An empty slot shows its last generation, or `spent` if that is later.
vehicle_row vehicle_row_of(const simulation *sim, uint32_t slot, uint32_t spent);
void vehicle_read_wheels(const simulation *sim, slot_list indices, wheel_row *rows);
