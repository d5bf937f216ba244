// Vehicles to experiment with, and what a test does to them.
#pragma once

#include "proto/vehicle.h"
#include "tests/world/rig.h"

#define RADIUS 0.33f
#define WHEELBASE 2.7f
#define TRACK 1.6f
#define HEIGHT 0.55f // of the centre of mass
#define MASS 1300.f

// Over some values, none of which is 0.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_OF(type, name, ...)                                          \
    for (type name##_all[] = {__VA_ARGS__, 0}, *name##_at = name##_all, name; \
         (name = *name##_at) != 0; name##_at++)
// NOLINTEND(bugprone-macro-parentheses)

#define FOR_EACH_RATE(rate) FOR_EACH_OF (uint32_t, rate, 60, 20, 30, 50, 144, 240)

// What will add one. Its body stands on y = 0.
typedef struct design {
    physd_shape_def shape;
    physd_body_def body;
    physd_wheel_def wheels[PHYSD_MAX_WHEELS];
    uint32_t wheel_count;
    physd_vehicle_def def;
} design;

// These give only the wheels' places and radii. The car's are front left, front right, rear left
// and rear right; `scale` multiplies its lengths, and its mass by the cube.
design car_design(float scale);
design truck_design(void); // of four axles
design tank_design(void);
design motorcycle_design(void);

void design_add_wheel(design *d, float x, float y, float z, float radius);

// Steers by the front and drives by the rear, with no air and no rolling resistance.
design plain_car_design(void);

// A world, and the one vehicle in it that the calls below concern.
typedef struct track {
    rig r;
    uint32_t rate_hz, body, vehicle, vehicle_count;
} track;

track track_open_empty(uint32_t rate_hz);
track track_open(uint32_t rate_hz, float friction); // body 0 is a floor of 20 km
order order_to_mount(uint32_t slot, uint32_t body, const design *d);
void track_add(track *t, const design *d);

order order_to_drive(uint32_t slot, float throttle, float steer, float brake, float handbrake);
void track_drive(track *t, float throttle, float steer, float brake, float handbrake);
void track_run(track *t, double seconds);

// Holds a speed by the throttle, for so long.
void track_cruise(track *t, float speed, float steer, double seconds);

motion_row track_body(const track *t);
vehicle_row track_vehicle(const track *t);
wheel_row track_wheel(const track *t, uint32_t index);
float track_speed(const track *t);    // of the body, whichever way
float track_heading(const track *t);  // rad to the right of +Z
float track_upright(const track *t);  // the cosine of its tilt
float track_sideslip(const track *t); // between its nose and its motion
