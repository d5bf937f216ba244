#include "tools/examples/parts/driver.h"

#include <math.h>

#define SPEED 8.f          // m/s
#define WHEEL_RADIUS 0.45f // m
#define FULL_LOCK 0.45     // rad
#define GATE_RADIUS 6      // m

static const struct {
    double x, z;
} gates[GATES] = {{-20, 20}, {20, 20}, {20, -20}, {0, -5}, {-20, -20}};

// The angle about Y from the car's nose, which is its Z, to a direction over the ground.
static double bearing(physd_quat q, double x, double z) {
    const double nose_x = (double)(2 * (q.x * q.z + q.w * q.y));
    const double nose_z = (double)(1 - 2 * (q.x * q.x + q.y * q.y));
    return atan2(nose_z * x - nose_x * z, nose_x * x + nose_z * z);
}

static void set_wheels(physd_connection *c, float speed, float steering_angle) {
    physd_joint_def def = physd_joint_defaults(PHYSD_JOINT_WHEEL, physd_slot(0), physd_slot(0));
    def.motor_speed = speed / WHEEL_RADIUS;
    for (uint32_t wheel = 0; wheel < WHEELS; wheel++) {
        def.steering_angle = wheel < 2 ? steering_angle : 0;
        check(c, physd_set_joint(c, physd_joint_slot(wheel), &def,
                                 PHYSD_SET_JOINT_MOTOR_SPEED | PHYSD_SET_JOINT_STEERING_ANGLE));
    }
}

uint32_t drive(physd_connection *c, uint32_t gates_passed) {
    if (gates_passed == GATES) {
        set_wheels(c, 0, 0);
        return GATES;
    }
    const physd_body_state car = read_body(c, physd_slot(CHASSIS));
    const double x = gates[gates_passed].x - car.position.x,
                 z = gates[gates_passed].z - car.position.z;
    set_wheels(c, SPEED, (float)fmax(-FULL_LOCK, fmin(bearing(car.rotation, x, z), FULL_LOCK)));
    return gates_passed + (hypot(x, z) < GATE_RADIUS);
}

float car_speed(physd_connection *c) {
    const physd_vec3 v = read_body(c, physd_slot(CHASSIS)).velocity;
    return sqrtf(v.x * v.x + v.y * v.y + v.z * v.z);
}
