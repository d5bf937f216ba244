// Nets have more loops than can be solved to the end in a substep. They must still hang quietly.
#include "tests/world/rig.h"

TestSuite(net, .timeout = 300);

// Spheres 1 m apart, hung by the rim or by one edge. The middle one is `heavy` times the others.
static void hang_net(uint32_t side, bool by_rim, float heavy) {
    world_config config = world_config_defaults();
    config.max_joints = 2 * side * side;
    rig r = rig_open_with(config);
    for (uint32_t i = 0; i < side * side; i++) {
        const uint32_t x = i % side, z = i / side;
        const bool held = z == 0 || (by_rim && (x == 0 || x == side - 1 || z == side - 1));
        physd_body_def def =
            held ? static_at(SPHERE(0.4f), x, 0, z) : dynamic_at(SPHERE(0.4f), x, 0, z);
        def.mask = 0;
        def.mass = held ? def.mass : x == side / 2 && z == side / 2 ? heavy : 1;
        def.can_sleep = false;
        rig_add(&r, def);
        if (x > 0)
            rig_join(&r, joint_between(PHYSD_JOINT_BALL, i - 1, i, (point){x - 0.5, 0, z},
                                       (vec3){1, 0, 0}));
        if (z > 0)
            rig_join(&r, joint_between(PHYSD_JOINT_BALL, i - side, i, (point){x, 0, z - 0.5},
                                       (vec3){1, 0, 0}));
    }
    double sag = 0, gain = 0, gap = 0;
    float fastest = 0;
    for (uint32_t tick = 0; tick < 240; tick++) {
        rig_step(&r, 1);
        double energy = 0;
        fastest = 0;
        for (uint32_t i = 0; tick % 10 == 9 && i < side * side; i++) {
            const motion_row b = rig_body(&r, i);
            const double mass = i == side / 2 * (side + 1) ? (double)heavy : 1;
            sag = fmax(sag, -b.position.y);
            fastest =
                max_f(fastest, vec3_length(b.velocity) + 0.5f * vec3_length(b.angular_velocity));
            energy += mass * (GRAVITY * b.position.y +
                              (double)(vec3_length_squared(b.velocity) +
                                       0.064f * vec3_length_squared(b.angular_velocity)) /
                                  2);
            const motion_row left = rig_body(&r, i - (i % side > 0));
            if (i % side > 0)
                gap = fmax(
                    gap,
                    distance_between(
                        point_add(b.position, quat_rotate(b.rotation, (vec3){-0.5f, 0, 0})),
                        point_add(left.position, quat_rotate(left.rotation, (vec3){0.5f, 0, 0}))));
        }
        gain = fmax(gain, energy / (GRAVITY * (side * side + (double)heavy)));
    }
    expect_below(gain, 0.02); // m
    expect_below(gap, 0.05);
    if (by_rim) {
        expect_below(sag, 0.04 * side);
        expect_below(fastest, 1);
    }
    rig_close(&r);
}

Test(net, hangs_quietly_by_its_rim) {
    hang_net(8, true, 1000);
    hang_net(16, true, 1);
    hang_net(24, true, 100);
    hang_net(40, true, 1);
}

Test(net, swings_down_from_one_edge_in_one_piece) {
    hang_net(12, false, 100);
    hang_net(36, false, 1);
}
