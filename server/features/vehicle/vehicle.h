// Vehicles: a dynamic body on wheels that are casts, with tyres and a drivetrain.
//
// To the solver, each wheel is a constraint between its ground and the body, and the rest of the
// vehicle is one more, on the body alone. They meet in the wheels' shafts. The kernels take these
// structs in groups of four floats, which is why a vector and a number often share a line.
#pragma once

#include "proto/capacity.h"
#include "proto/limit.h"
#include "proto/vehicle.h"
#include "server/features/features.h"

// ---- The drivetrain -----------------------------------------------------------------------------

// Speeds and forces are those at the wheels' rims. Over one substep, what a shaft turns responds
// linearly: speed = free_speed + compliance * impulse.
typedef struct shaft {
    _Alignas(16) float free_speed;
    float compliance;
    float force; // with which it is driven
} shaft;

// The driven wheels hang from a binary tree of these, children first.
typedef struct differential {
    shaft input;
    float split;         // the part of the force for the first output
    float lock, preload; // it moves at most preload + lock |force| / 2 from one to the other
    float lead;          // how much faster than the second it would have the first turn
    uint16_t outputs[2]; // shafts, as offsets in the vehicle
} differential;

// ---- Wheels -------------------------------------------------------------------------------------

// What follows from a wheel's definition and its share of the mass.
typedef struct wheel_tuning {
    float preload, stiffness, damping, bar_stiffness;
    physd_slip_curve longitudinal;
    float mass; // its inertia over its radius squared
    physd_slip_curve lateral;
    float yielding; // see SLIP_YIELD
    float load_sensitivity, rated_load, sprung_mass, slow_speed;
    float travel, droop; // how far it may rise, and drop
    float max_steer;
    float ackermann; // its distance to the left of the middle, over that ahead of the fixed axles
    float brake_force, handbrake_force;
    int32_t to_partner; // from its index to that of the other wheel on its bar, or 0
} wheel_tuning;

// What the solver is told of a wheel and its ground, for one tick.
typedef struct wheel_contact {
    vec3 normal;
    float friction;
    vec3 axle;
    float cosine; // between the normal and the suspension
    vec3 anchor;  // from the body's centre of mass
    float rolling_resistance;
    vec3 ground_anchor; // likewise, if the ground is dynamic
    float brake_force;
    vec3 ground_velocity;        // what its row in the solver does not give
    float last_lift;             // when the ground ends, if the body's velocity holds
    float least_lift, most_lift; // at which the tick may start
    float abs, traction;         // the first is 1 if it acts, the second the sign of the throttle
    float seconds; // for which the ground lasts: the whole tick, unless the wheel takes off
    float steer_sin, steer_cos;
} wheel_contact;

typedef struct wheel {
    shaft shaft;
    wheel_row shown;    // its `ground` may be a little out of reach
    float lift;         // beyond its travel too, if the ground is there
    float road_speed;   // of its centre, forward over the ground
    const void *packet; // of the mesh that it last stood on, or NULL; only to be prefetched
    wheel_contact contact;
    wheel_tuning tuning;
    physd_wheel_def def;
} wheel;

// ---- The whole ----------------------------------------------------------------------------------

typedef struct vehicle_controls {
    float throttle, steer, brake, handbrake, clutch;
    int32_t gear; // of a manual gearbox
} vehicle_controls;

// As physd_differential_def and physd_anti_roll_bar_def give them.
typedef struct differential_settings {
    wheel_mask wheels;
    float lock, preload, split;
} differential_settings;

typedef struct bar_settings {
    wheel_mask wheels;
    float stiffness;
} bar_settings;

// The definition, but for its wheels. Its arrays have only their counts, and the items follow it.
typedef struct vehicle_settings {
    physd_vehicle_def def;
    float ratios[LIMIT_GEARS], torque_curve[2 * LIMIT_TORQUE_POINTS];
    differential_settings differentials[PHYSD_MAX_WHEELS - 1];
    bar_settings bars[PHYSD_MAX_WHEELS / 2];
} vehicle_settings;

// What a vehicle is tuned to.
typedef struct tuning_basis {
    float mass, gravity;
    vec3 center;
} tuning_basis;

// What follows from the settings and that. Engine speeds are in rad/s.
typedef struct vehicle_tuning {
    tuning_basis basis;
    wheel_mask driven;
    uint32_t differential_count;
    uint32_t output; // the shaft that the gearbox turns, as an offset in the vehicle
    float max_torque, braking_torque, clutch_torque, inertia;
    float idle_speed, max_speed, shift_up_speed, shift_down_speed;
    float final_drive;     // over the wheels' radius
    float drag, downforce; // over the speed squared
    float wheelbase, gauge, height;
} vehicle_tuning;

// What the solver is told of the rest, for one tick.
typedef struct chassis_inputs {
    float inverse_inertia, torque, coasting_torque; // of the engine: as throttled, and if cut off
    float ratio;                                    // its speed over the output's
    float clutch_torque, bite_speed;                // the clutch slips to keep it above that
    float idle_speed, max_speed;
    vec3 air_force;
    float reserved;
    vec3 lean_axis;
    float lean_error;
    float lean_stiffness, lean_damping, max_lean_torque;
} chassis_inputs;

typedef struct vehicle {
    _Alignas(64) chassis_inputs inputs;
    float lean_torque;                 // the fourth of their last group
    float engine_speed, shift_seconds; // that are left
    int32_t gear;
    float curvature, grip; // of the path that a rider is taking, and of the last ground under it
    uint16_t teleports;    // of its body, when its wheels were last set rolling
    uint8_t rolling;       // they have been
    uint8_t wheel_count;
    wheel_mask on_movable;     // in this tick, those whose ground is not static
    uint32_t body, generation; // the second is kept when the slot empties
    vehicle_controls controls;
    vehicle_tuning tuning;
    vehicle_outline outline;
    uint64_t settings_hash;
    vehicle_settings settings;
    differential differentials[PHYSD_MAX_WHEELS - 1];
    wheel wheels[PHYSD_MAX_WHEELS]; // last, since only those in use are saved
} vehicle;

typedef struct vehicle_table {
    vehicle *all;
    slot_set present, awake;
    slot_set due; // awake, and yet to find their ground in this tick
    float reach;  // at least that of any that sleeps
} vehicle_table;

static inline vehicle_table *vehicles_of(const simulation *sim) {
    return sim->feature_states[FEATURE_VEHICLE];
}

// NULL if the body has none.
static inline vehicle *vehicle_on(const simulation *sim, uint32_t body_slot) {
    const uint32_t number = sim->rare_settings[body_slot].vehicle;
    return number ? &vehicles_of(sim)->all[number - 1] : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_WHEEL(w, v) \
    for (__typeof__(&(v)->wheels[0]) w = (v)->wheels; w < (v)->wheels + (v)->wheel_count; (w)++)
// NOLINTEND(bugprone-macro-parentheses)

// ---- vehicle.c ----------------------------------------------------------------------------------

void vehicle_add(simulation *sim, physd_vehicle_id id, const physd_vehicle_def *def);
void vehicle_change(simulation *sim, uint32_t slot, const physd_vehicle_def *def,
                    field_mask changes);
void vehicle_remove(simulation *sim, uint32_t slot);
void vehicle_drive(simulation *sim, uint32_t slot, vehicle_controls controls);

// For a change that may concern any ground.
void vehicles_wake_all(simulation *sim);

void vehicle_mark_changed(simulation *sim, uint32_t slot);

// No wheel is further than this from its body's box.
float vehicle_reach(const simulation *sim, const vehicle *v);

// Lists it as awake or not, as its body is.
void vehicle_follow_body(simulation *sim, uint32_t slot);

// ---- tune.c -------------------------------------------------------------------------------------

// Brings its tuning up to date with its settings, its body's mass and gravity.
void vehicle_tune(const simulation *sim, vehicle *v);

// Of the gearbox alone; below 0 in reverse.
float gear_ratio(const vehicle *v, int32_t gear);

// ---- controls.c ---------------------------------------------------------------------------------

// Turns its controls into what the solver is told, and finds its ground. It touches nothing else.
void vehicle_prepare(const simulation *sim, vehicle *v);

// Forward, over its ground.
float vehicle_speed(const vehicle *v);

// ---- ground.c -----------------------------------------------------------------------------------

void vehicle_find_ground(const simulation *sim, vehicle *v);

// Whether a wheel stands on that body, or would if the vehicle were awake.
bool vehicle_meets(const simulation *sim, const vehicle *v, uint32_t slot);

// Whether all wheels pass through it.
static inline bool wheels_ignore(const simulation *sim, uint32_t slot) {
    return sim->bodies[slot].flags & (BODY_SENSOR | BODY_CHARACTER) ||
           !body_is_in_play(&sim->bodies[slot]) || sim->rare_settings[slot].query_only;
}
