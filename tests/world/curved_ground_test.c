// Bodies at rest on round shapes that are far larger than they are.
#include "tests/world/rig.h"

TestSuite(curved_ground, .timeout = 120);

// The ground's top is at the origin. The body is 0.3 high, and is dropped a little askew.
static void expect_rest(uint32_t ground_kind, float radius, uint32_t kind, uint32_t rate_hz) {
    rig r = rig_open_at(rate_hz);
    const physd_shape_def grounds[] = {*SPHERE(radius), *CAPSULE(radius, 3 * radius),
                                       *CAPSULE(radius, 3 * radius), *CYLINDER(radius, radius)};
    physd_body_def def = static_at(&grounds[ground_kind], 0, (double)-radius, 0);
    if (ground_kind == 1)
        def.position.y *= 1.5;
    if (ground_kind > 1)
        def.rotation = quat_from_turn((vec3){PI / 2, 0, 0});
    rig_add(&r, def);
    const physd_shape_def shapes[] = {*BOX(1, 0.3f, 1), *CYLINDER(0.5f, 0.3f)};
    def = dynamic_at(&shapes[kind], 0.03, 0.2, 0.02);
    def.rotation = quat_from_turn((vec3){0.02f, 0.4f, 0.01f});
    const uint32_t slot = rig_add(&r, def);
    rig_step(&r, 5 * rate_hz);
    const motion_row end = rig_body(&r, slot);
    const double aside = hypot(end.position.x, end.position.z);
    cr_expect(is_asleep(end) && fabs(end.position.y - 0.15) < 0.002 && aside < 0.06,
              "ground %u of radius %g, body %u, %u Hz: asleep %d at height %g, %g aside",
              ground_kind, (double)radius, kind, rate_hz, is_asleep(end), end.position.y, aside);
    rig_close(&r);
}

Test(curved_ground, a_flat_body_sleeps_on_the_surface) {
    const float radii[] = {1.5f, 10, 50, 500, 2000};
    const uint32_t rates[] = {60, 20, 240};
    for (uint32_t i = 0; i < 4 * 5 * 2 * 3; i++)
        expect_rest(i % 4, radii[i / 4 % 5], i / 20 % 2, rates[i / 40]);
}
