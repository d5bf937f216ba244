// Explosions: impulses against projected areas, range, cover, and sleep.
#include "tests/world/crowd.h"

TestSuite(explosion, .timeout = 120);

static void blast(rig *r, point center, float radius, float impulse) {
    rig_do(r, &(order){.explode = {OP_EXPLODE, center, radius, impulse, 0, UINT64_MAX}});
}

static vec3 velocity_of(const rig *r, uint32_t slot) {
    return rig_body(r, slot).velocity;
}

// With 1 N s/m^2 on 1 kg, the velocity is the area.
static motion_row after_blast(physd_body_def def, point center, float radius) {
    rig r = rig_open();
    const uint32_t slot = rig_add(&r, def);
    blast(&r, center, radius, 1);
    const motion_row after = rig_body(&r, slot);
    rig_close(&r);
    return after;
}

Test(explosion, a_body_gets_the_impulse_of_its_outline_at_any_scale_and_place) {
    const float scales[] = {0.01f, 0.1f, 1, 10};
    for (uint32_t scale = 0; scale < 4; scale++) {
        const float k = scales[scale];
        const struct {
            const physd_shape_def *shape;
            double area;
        } cases[] = {
            {BOX(3 * k, k, 2 * k), 2},
            {SPHERE(k), M_PI},
            {CAPSULE(k, 4 * k), M_PI + 4},
            {CYLINDER(k, 3 * k), 6},
        };
        for (uint32_t i = 0; i < 8; i++) {
            const double x = i < 4 ? 0 : 5e5, area = cases[i % 4].area * (double)(k * k);
            physd_body_def def = dynamic_at(cases[i % 4].shape, x + 3 * (double)k, 0, 0);
            def.mass = 50 * k;
            const motion_row after = after_blast(def, (point){x, 0, 0}, 9 * k);
            expect_near(after.velocity.x * def.mass, area, 0.005 * area);
            expect_below(vec3_length(after.velocity), 1.0001f * after.velocity.x);
            expect_below(vec3_length(after.angular_velocity) * k, 1e-3f * after.velocity.x);
        }
    }
}

// The area of the shadow along X, by a fine grid of rays.
static float shadow_of(rig *r) {
    enum { SIDE = 120 };
    const float cell = 1.5f / SIDE;
    float count = 0;
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        const uint32_t row = i / SIDE;
        const vec3 p = {-2, cell * (float)row - 0.75f, cell * (float)(i % SIDE) - 0.75f};
        count += rig_ray(r, point_add((point){0}, p), (vec3){1, 0, 0}, 4).found;
    }
    return count * cell * cell;
}

Test(explosion, the_area_is_that_of_the_shadow_for_every_shape_at_any_rotation) {
    dice d = {5};
    const physd_shape_def *tapered[] = {
        SHAPE(CYLINDER, .radius = 0.4f, .height = 0.9f, .tapered = 1),
        SHAPE(CAPSULE, .radius = 0.1f, .height = 1, .top_radius = 0.3f),
    };
    for (uint32_t i = 0; i < 54; i++) {
        rig r = rig_open();
        physd_body_def def = dynamic_at(i < 42 ? crowd_shape(i) : tapered[i % 2], 0, 0, 0);
        if (i % 2)
            def.scale = def.shape->type == PHYSD_SHAPE_HULL ? (vec3){1.2f, -0.5f, 1}
                                                            : (vec3){0.8f, -0.8f, 0.8f};
        def.rotation = roll_rotation(&d);
        rig_add(&r, def);
        const float area = shadow_of(&r);
        blast(&r, (point){-300, 0, 0}, 400, 1);
        const float share = def.shape->type == PHYSD_SHAPE_COMPOUND ? 0.15f : 0.025f;
        expect_near(velocity_of(&r, 0).x, area, share * area);
        expect_near(velocity_of(&r, 0).y, 0, 0.01f * area);
        rig_close(&r);
    }
}

Test(explosion, a_part_behind_another_adds_nothing) {
    const physd_child train[] = {{CUBE, {0, 0, 0}, QUAT_IDENTITY},
                                 {CUBE, {1.5f, 0, 0}, QUAT_IDENTITY}};
    const physd_body_def def = dynamic_at(SHAPE(COMPOUND, .children = ARRAY(train)), 0, 0, 0);
    expect_near(after_blast(def, (point){-3, 0, 0}, 10).velocity.x, 1, 1e-3);
    expect_near(after_blast(def, (point){0.75, -30, 0}, 50).velocity.y, 2, 0.02);
}

// A disc of radius sqrt(1.3^2 - 0.5^2) is in range.
Test(explosion, only_what_is_in_range_counts_and_it_turns_the_body) {
    physd_body_def deck = dynamic_at(BOX(20, 0.2f, 20), 0, 0.6, 0);
    deck.mass = 100;
    const motion_row after = after_blast(deck, (point){6, 0, 0}, 1.3f);
    const double area = M_PI * 1.44, inertia = 100 * (400 + 0.04) / 12;
    expect_near(after.velocity.y * 100, area, 0.05 * area);
    expect_near(after.angular_velocity.z, 6 * area / inertia, 0.3 * area / inertia);
    cr_expect(vec3_is_zero(after_blast(deck, (point){6, 0, 0}, 0.49f).velocity));
}

Test(explosion, a_centre_in_a_body_pushes_it_less_the_deeper_it_is) {
    for (uint32_t i = 0; i <= 4; i++)
        expect_near(after_blast(dynamic_at(CUBE, 0, 0, 0), (point){-0.125 * i, 0, 0}, 5).velocity.x,
                    0.25 * i, 1e-3);
}

Test(explosion, it_fades_over_its_falloff_and_keeps_to_its_layers) {
    rig r = rig_open();
    for (uint32_t i = 0; i < 6; i++) {
        physd_body_def def = dynamic_at(BOX(0.1f, 0.1f, 0.1f), 2.05 + 2 * i, 0, 0);
        def.layer = i == 1 ? 2 : 1;
        rig_add(&r, def);
    }
    rig_do(&r, &(order){.explode = {OP_EXPLODE, {0, 0, 0}, 11, -100, 4, 1}});
    const double expected[] = {-1, 0, -1, -0.75, -0.25, 0};
    for (uint32_t i = 0; i < 6; i++)
        expect_near(velocity_of(&r, i).x, expected[i], 1e-3);
    rig_close(&r);
}

static float speed_behind(physd_body_def cover, point center) {
    rig r = rig_open();
    rig_add_floor(&r);
    const uint32_t crate = rig_add(&r, dynamic_at(CUBE, 3, 0.498, 0));
    cover.layer = 2;
    rig_add(&r, cover);
    rig_do(&r, &(order){.explode = {OP_EXPLODE, center, 10, 1, 0, 1}});
    const float speed = vec3_length(velocity_of(&r, crate));
    rig_close(&r);
    return speed;
}

Test(explosion, static_bodies_give_cover_and_nothing_else_does) {
    const vec3 corners[] = {{0, -5, -5}, {0, -5, 5}, {0, 9, 0}};
    const physd_triangle face[] = {{{0, 1, 2}}};
    const physd_shape_def *sheet =
        SHAPE(MESH, .vertices = ARRAY(corners), .triangles = ARRAY(face));
    const point center = {0, 0.5, 0};
    physd_body_def wall = static_at(BOX(0.2f, 4, 4), 2, 2, 0);
    expect_near(speed_behind(wall, center), 0, 0);
    expect_near(speed_behind(static_at(sheet, 2, 0, 0), center), 0, 0);
    expect_near(speed_behind(static_at(wall.shape, 2, -1.5, 0), center), 0.5, 1e-3);
    expect_near(speed_behind(static_at(wall.shape, 2, 2, 2), center), 0.5, 1e-3);
    expect_near(speed_behind(static_at(wall.shape, 4, 2, 0), center), 1, 1e-3);
    expect_near(speed_behind(dynamic_at(wall.shape, 2, 2, 0), center), 1, 1e-3);
    wall.sensor = true;
    expect_near(speed_behind(wall, center), 1, 1e-3);
}

// The sheet stands at x = 2, with its second cell between the centre and the crate.
Test(explosion, planes_and_scaled_surfaces_give_cover_but_holes_and_disabled_bodies_do_not) {
    const point center = {0, 0.5, 0};
    physd_body_def wall = static_at(SHAPE(PLANE, .material = 0), 2, 0, 0);
    wall.rotation = quat_from_turn((vec3){0, 0, PI / 2});
    expect_near(speed_behind(wall, center), 0, 0);
    wall.enabled = false;
    expect_near(speed_behind(wall, center), 1, 1e-3);
    const float heights[6] = {0};
    for (uint32_t hole = 0; hole < 2; hole++) {
        const physd_child sheet[] = {{SHAPE(HEIGHTFIELD, .heights = ARRAY(heights), .columns = 2,
                                            .spacing = 1, .holes = {&hole, 1, sizeof hole}),
                                      {0, 0, 0},
                                      wall.rotation}};
        physd_body_def fence = static_at(SHAPE(COMPOUND, .children = ARRAY(sheet)), 2, -1, 6);
        fence.scale = (vec3){1, 3, -4};
        expect_near(speed_behind(fence, center), hole, 1e-3);
    }
}

Test(explosion, a_centre_on_a_surface_is_on_its_open_side) {
    const physd_body_def wall = static_at(BOX(0.2f, 4, 4), 0, 2, 0);
    for (int32_t i = -1; i <= 1; i++) {
        const double sunk = 0.004 * i;
        expect_near(speed_behind(wall, (point){0.1 - sunk, 0.5, 0}), 1, 1e-3);
        expect_near(speed_behind(wall, (point){sunk - 0.1, 0.5, 0}), 0, 0);
        expect_near(speed_behind(wall, (point){1, -sunk, 0}), 1, 5e-3);
    }
    expect_near(speed_behind(wall, (point){3, -2, 0}), 0, 0);
}

Test(explosion, it_wakes_the_sleepers_that_it_reaches) {
    rig r = rig_open();
    rig_add_floor(&r);
    rig_add(&r, static_at(BOX(0.2f, 4, 4), -2, 2, 0));
    const uint32_t open = rig_add(&r, dynamic_at(CUBE, 3, 0.5, 0));
    const uint32_t covered = rig_add(&r, dynamic_at(CUBE, -3, 0.5, 0));
    const uint32_t far = rig_add(&r, dynamic_at(CUBE, 4.4, 0.5, 4.4));
    rig_step(&r, 120);
    cr_assert(is_asleep(rig_body(&r, open)));
    blast(&r, (point){0, 0.5, 0}, 5, 3);
    rig_step(&r, 1);
    cr_expect(is_asleep(rig_body(&r, covered)) && is_asleep(rig_body(&r, far)));
    rig_step(&r, 59);
    expect_near(rig_body(&r, open).position.x, 3 + 9 / GRAVITY, 0.03); // v^2 / (2 mu g)
    rig_close(&r);
}

Test(explosion, the_order_of_adding_changes_no_bit) {
    uint64_t hashes[3];
    for (uint32_t shuffle = 0; shuffle < 3; shuffle++) {
        rig r = rig_open();
        crowd_add(&r, (crowd_plan){150, 5, 9, shuffle});
        dice d = {6};
        for (uint32_t i = 0; i < 8; i++) {
            rig_step(&r, 10);
            const uint64_t before = rig_hash(&r);
            blast(&r, point_add((point){0, 2, 0}, roll_vec3(&d, 2)), 6, 10);
            cr_expect_neq(rig_hash(&r), before);
        }
        hashes[shuffle] = rig_hash(&r);
        rig_close(&r);
    }
    cr_expect(hashes[0] == hashes[1] && hashes[0] == hashes[2]);
}
