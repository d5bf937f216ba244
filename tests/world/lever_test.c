// Joints whose anchors are far from their bodies, so that a small turn is a large error.
#include "tests/world/rig.h"

TestSuite(lever, .timeout = 60);

typedef struct ball {
    float radius, mass;
} ball;

static float energy_of(const rig *r, const ball balls[2]) {
    float sum = 0;
    for (uint32_t i = 0; i < 2; i++) {
        const motion_row now = rig_body(r, i);
        const float gyration_squared = 0.4f * balls[i].radius * balls[i].radius;
        sum += balls[i].mass / 2 *
               (vec3_length_squared(now.velocity) +
                gyration_squared * vec3_length_squared(now.angular_velocity));
    }
    return sum;
}

static ball add_thrown_ball(rig *r, dice *d, double x) {
    const float radius = roll(d, 0.1f, 0.5f);
    physd_body_def def = dynamic_at(SPHERE(radius), x, 0, 0);
    def.mass = expf(roll(d, 0, 7));
    def.velocity = roll_vec3(d, 40);
    def.angular_velocity = roll_vec3(d, 40);
    rig_add(r, def);
    return (ball){radius, def.mass};
}

Test(lever, no_joint_adds_energy_with_its_anchor_ten_metres_away) {
    for (uint32_t seed = 0; seed < 60; seed++) {
        dice d = {seed + 1};
        rig r = rig_open();
        rig_gravity(&r, (vec3){0});
        ball balls[2];
        for (uint32_t i = 0; i < 2; i++)
            balls[i] = add_thrown_ball(&r, &d, i);
        const float first = energy_of(&r, balls);
        const point anchor = point_add((point){0}, roll_vec3(&d, 10));
        const vec3 axis = quat_rotate(roll_rotation(&d), (vec3){1, 0, 0});
        rig_join(&r, joint_between(seed % (PHYSD_JOINT_WHEEL + 1), 0, 1, anchor, axis));
        for (uint32_t tick = 0; tick < 120; tick++) {
            rig_step(&r, 1);
            cr_assert_leq(energy_of(&r, balls), 1.01f * first, "seed %u, tick %u", seed, tick);
        }
        rig_close(&r);
    }
}
