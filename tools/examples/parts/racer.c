#include "tools/examples/parts/racer.h"

#include <math.h>

#define GRIP 12.0        // m/s^2
#define WHEELBASE 2.7    // m
#define UNDERSTEER 0.003 // rad of steering for each m/s^2
#define FULL_LOCK 0.5    // rad
#define STEP 1e-4        // laps

typedef struct spot {
    double x, z;
} spot;

// The line is a closed B-spline with these corners.
static const spot corners[] = {{-150, 0},   {-150, 110}, {-100, 160},  {-40, 120},  {-30, 40},
                               {30, 30},    {60, 130},   {160, 150},   {170, 30},   {90, -50},
                               {150, -140}, {20, -150},  {-130, -160}, {-150, -110}};
enum { CORNERS = sizeof corners / sizeof *corners };

static spot line_at(double laps) {
    const double whole = floor(laps * CORNERS), t = laps * CORNERS - whole, s = 1 - t;
    const double weights[] = {s * s * s, 4 - 3 * t * t * (1 + s), 4 - 3 * s * s * (1 + t),
                              t * t * t};
    spot sum = {0};
    for (int i = 0; i < 4; i++) {
        const spot *corner = &corners[((int)whole + i + CORNERS - 1) % CORNERS];
        sum = (spot){sum.x + weights[i] / 6 * corner->x, sum.z + weights[i] / 6 * corner->z};
    }
    return sum;
}

static double distance(spot a, spot b) {
    return hypot(a.x - b.x, a.z - b.z);
}

// The most from which it can brake for every corner in the next fifth of a lap. It works back from
// there, and brakes with the grip that turning leaves.
static double safe_speed(double laps) {
    double squared = HUGE_VAL;
    for (int i = 100; i-- > 0;) {
        const double at = laps + 20 * STEP * i;
        const spot a = line_at(at), b = line_at(at + 20 * STEP), c = line_at(at + 40 * STEP);
        const double bend = fabs((b.x - a.x) * (c.z - b.z) - (b.z - a.z) * (c.x - b.x));
        const double radius = distance(a, b) * distance(b, c) * distance(a, c) / (2 * bend + 1e-9);
        const double turning = fmin(squared / radius, GRIP);
        const double braking = sqrt(GRIP * GRIP - turning * turning);
        squared = turning * radius + 2 * braking * distance(a, b);
    }
    return sqrt(squared);
}

// Pure pursuit: the angle of the wheels on an arc from the car to a spot ahead of it.
static double steering_angle(const physd_body_state *car, double speed, spot goal) {
    const physd_quat q = car->rotation;
    const double nose_x = (double)(2 * (q.x * q.z + q.w * q.y));
    const double nose_z = (double)(1 - 2 * (q.x * q.x + q.y * q.y));
    const double x = goal.x - car->position.x, z = goal.z - car->position.z;
    const double curvature = 2 * (nose_x * z - nose_z * x) / (x * x + z * z);
    return atan(curvature * (WHEELBASE + UNDERSTEER * speed * speed));
}

static float within(double value, double least) {
    return (float)fmax(least, fmin(value, 1));
}

physd_vehicle_state race(physd_connection *c, racer *r) {
    physd_vehicle_state vehicle;
    check(c, physd_vehicle(c, physd_vehicle_slot(0), &vehicle, sizeof vehicle));
    const physd_body_state car = read_body(c, vehicle.body);
    const spot here = {car.position.x, car.position.z};
    while (distance(here, line_at(r->laps + STEP)) < distance(here, line_at(r->laps)))
        r->laps += STEP;
    r->off_line = distance(here, line_at(r->laps));

    const double speed = (double)vehicle.speed, spare = safe_speed(r->laps) - speed;
    double ahead = r->laps;
    while (distance(here, line_at(ahead)) < 4 + 0.35 * speed)
        ahead += STEP;
    const float steer = within(steering_angle(&car, speed, line_at(ahead)) / FULL_LOCK, -1);
    check(c,
          physd_drive(c, vehicle.vehicle, within(spare / 2, 0), steer, within(-spare / 3, 0), 0));
    return vehicle;
}
