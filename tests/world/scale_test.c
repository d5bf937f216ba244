// Rigid means rigid, at any size and any rate.
#include "tests/world/rig.h"

TestSuite(scale, .timeout = 300);

typedef struct tower {
    uint32_t count;
    float width, height;
    bool round;
} tower;

// Each piece is set askew by a hundredth of its width. Returns the first slot.
static uint32_t add_tower(rig *r, tower t, double x) {
    dice d = {t.count};
    const physd_shape_def shapes[] = {*BOX(t.width, t.height, t.width),
                                      *CYLINDER(t.width / 2, t.height)};
    for (uint32_t i = 0; i < t.count; i++) {
        const vec3 off = roll_vec3(&d, t.width / 100);
        physd_body_def def = dynamic_at(&shapes[t.round], x + (double)off.x,
                                        (i + 0.5) * (double)t.height, (double)off.z);
        def.rotation = quat_from_turn((vec3){0, off.y / t.width, 0});
        def.mass = PHYSD_FROM_SHAPE;
        rig_add(r, def);
    }
    return r->bodies - t.count;
}

static void expect_standing(tower t, uint32_t rate_hz) {
    rig r = rig_open_at(rate_hz);
    const float span = 100 * t.width;
    rig_add(&r, static_at(BOX(min_f(span, 9000), t.width, min_f(span, 9000)), 0,
                          (double)-t.width / 2, 0));
    const uint32_t top = add_tower(&r, t, 0) + t.count - 1;
    rig_step(&r, 6 * rate_hz);
    const motion_row end = rig_body(&r, top);
    const double shorter = 1 - (end.position.y / (double)t.height + 0.5) / t.count;
    const double aside = hypot(end.position.x, end.position.z) / (double)t.width;
    cr_expect(is_asleep(end) && fabs(shorter) < 0.05 && aside < 0.1,
              "%u of %g by %g, round %d, at %u Hz: asleep %d, shorter by %g, %g widths aside",
              t.count, (double)t.width, (double)t.height, t.round, rate_hz, is_asleep(end), shorter,
              aside);
    rig_close(&r);
}

static const uint32_t rates[] = {60, 20, 30, 50, 120, 240};

Test(scale, cubes_of_any_size_stack_and_sleep) {
    const float sizes[] = {0.001f, 0.004f, 0.016f, 0.05f, 0.1f, 0.2f, 1, 30, 1000};
    for (uint32_t i = 0; i < 9 * 6; i++)
        expect_standing((tower){10, sizes[i / 6], sizes[i / 6], false}, rates[i % 6]);
    for (uint32_t i = 0; i < 6; i++)
        expect_standing((tower){20, 1, 1, false}, rates[i]);
}

Test(scale, chips_and_sheets_stack_and_sleep) {
    const tower towers[] = {
        {20, 0.04f, 0.0033f, true}, {20, 0.024f, 0.002f, true}, {20, 0.3f, 0.002f, false},
        {10, 1, 0.004f, false},     {20, 2, 0.02f, false},      {20, 0.25f, 0.02f, true},
    };
    for (uint32_t i = 0; i < 6 * 6; i++)
        expect_standing(towers[i / 6], rates[i % 6]);
}

Test(scale, an_island_of_dice_changes_nothing_for_its_neighbours) {
    const tower towers[] = {{5, 1, 1, false}, {5, 0.016f, 0.016f, false}};
    rig both = rig_open();
    rig_add_floor(&both);
    for (uint32_t i = 0; i < 2; i++)
        add_tower(&both, towers[i], 5 * i);
    rig_step(&both, 20);
    for (uint32_t i = 0; i < 2; i++) {
        rig alone = rig_open();
        rig_add_floor(&alone);
        add_tower(&alone, towers[i], 5 * i);
        rig_step(&alone, 20);
        cr_expect_eq(
            distance_between(rig_body(&alone, 5).position, rig_body(&both, 5 + 5 * i).position), 0);
        rig_close(&alone);
    }
    rig_close(&both);
}

Test(scale, grains_that_are_a_third_of_their_size_apart_do_not_touch) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0});
    const physd_shape_def *grain = BOX(0.001f, 0.001f, 0.001f);
    rig_add(&r, dynamic_at(grain, 0, 0, 0));
    rig_add(&r, dynamic_at(grain, 0.0013, 0, 0));
    rig_add(&r, dynamic_at(grain, -0.001, 0, 0));
    rig_step(&r, 5);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, 0, 1), 0);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, 0, 2), 1);
    rig_close(&r);
}
