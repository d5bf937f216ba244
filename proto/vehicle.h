// The definition of a vehicle: its schemas, and the rules that tie its parts together.
#pragma once

#include "proto/schema.h"

extern const schema vehicle_def_schema, wheel_def_schema;
extern const char *const vehicle_type_names[];

extern const physd_vehicle_def vehicle_def_defaults;
extern const physd_wheel_def wheel_def_defaults;

// A bit for each wheel.
typedef uint32_t wheel_mask;

// Of a list of wheels' indices.
wheel_mask wheels_listed(const physd_array *indices);

// What the rules need of a definition, so that a change to one part is checked against the rest.
typedef struct vehicle_outline {
    physd_vehicle_type type;
    wheel_mask all, left, front; // front: on the foremost of two axles or more
    wheel_mask driven, steered;  // as they were given
    wheel_mask in_differentials, on_bars;
    uint32_t gear_count;
    bool manual, has_engine, bars_overlap;
} vehicle_outline;

// Takes the members of `def` that `changes` names.
void vehicle_outline_take(vehicle_outline *o, const physd_vehicle_def *def, field_mask changes);
physd_status vehicle_outline_check(const vehicle_outline *o, physd_error *error);

// If no wheel is said to be either, these pick the usual ones.
wheel_mask vehicle_driven_wheels(const vehicle_outline *o);
wheel_mask vehicle_steered_wheels(const vehicle_outline *o);

enum { USUAL_GEAR_COUNT = 6, VEHICLE_BODY_FIELD = 2 * PHYSD_SET_VEHICLE_TURN_RATE };
