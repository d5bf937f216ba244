// Eight wheels, or the drivetrains of eight vehicles, in the solver.
#pragma once

#include "server/dynamics/solver/solver.h"
#include "server/features/vehicle/vehicle.h"

// A direction in which the ground pushes a wheel's body.
typedef struct wheel_axis {
    wide3 direction;
    lanes mobility, impulse;
    arms arms;
} wheel_axis;

typedef struct slip_curve_lanes {
    lanes peak_slip, peak_grip, sliding_grip;
} slip_curve_lanes;

// Lengths are along the normal, and forces are impulses over one substep.
typedef struct wheel_bundle {
    bundle_head head;
    places partners; // on their anti-roll bars
    wheel_axis normal, forward, side;
    wide3 ground_velocity, inverse_mass_b, inverse_mass_a;
    wide3 yaw_arm; // measures the body's turning about the normal
    lanes yaw;     // in the last substep

    lanes deflection, rise; // of the ground, beyond what its normal accounts for, in a second
    lanes last_substep;     // after which the ground has ended
    lanes cosine, travel, droop;
    lanes preload, stiffness, damping, bar_stiffness;
    lanes spring_aim, spring_mass; // its impulse in this substep is aim - mass * free speed

    slip_curve_lanes longitudinal, lateral;
    lanes friction, load_sensitivity, rated_load, slow_speed, yielding;
    lanes rolling_resistance, brake, abs, traction;
    lanes mass, inverse_mass, inverse_sprung_mass;
    lanes speed, first_speed, distance; // of the rim: now, at the start of the substep, and summed
    lanes road_speed, side_speed;
} wheel_bundle;

typedef struct chassis_bundle {
    bundle_head head;
    places outputs;
    uint32_t differential_count; // the most of any lane
    lanes engine_speed;
    bool leans;
    wide3 lean_arm;
    lanes lean_error, lean_impulse;
    lanes lean_aim, lean_mass;
} chassis_bundle;

typedef struct vehicle_kernels {
    constraint_kernels wheels, chassis;
} vehicle_kernels;

DECLARE_KERNELS(vehicle_kernels);
