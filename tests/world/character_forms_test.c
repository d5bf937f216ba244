// Characters of any shape and any way up, and changing those.
#include "tests/world/walker.h"

TestSuite(character_forms, .timeout = 120);

// A stair, a ramp and a wall, all turned by `turn` about `origin`. Returns where it ends up, in the
// course's frame.
static vec3 run_course(quat turn, point origin, const physd_shape_def *form, float lowest) {
    const struct {
        vec3 size, at;
        float tilt;
    } parts[] = {{{40, 2, 20}, {0, -1, 0}, 0},
                 {{20, 0.4f, 20}, {11, 0, 0}, 0},
                 {{20, 0.4f, 20}, {12, 0.2f, 0}, 0},
                 {{12, 2, 20}, {4.342f, -0.54f, 0}, 0.349f},
                 {{1, 20, 20}, {8, 0, 0}, 0}};
    rig r = rig_open();
    for (uint32_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const vec3 size = parts[i].size;
        physd_body_def def = static_at(BOX(size.x, size.y, size.z), 0, 0, 0);
        def.position = point_add(origin, quat_rotate(turn, parts[i].at));
        def.rotation = quat_mul(turn, quat_from_turn((vec3){0, 0, parts[i].tilt}));
        rig_add(&r, def);
    }
    physd_character_def def = standing_at(0, 0, 0);
    def.up = quat_rotate(turn, (vec3){0, 7, 0});
    def.position = point_add(origin, quat_rotate(turn, (vec3){0, 0.5f - lowest, 0}));
    def.shape = form;
    walker w = enter(&r, def);
    cr_expect(move(&w, quat_rotate(turn, (vec3){0, -3, 0})).grounded && hit_on(&w, 0));
    expect_near(quat_unrotate(turn, point_sub(w.last.position, origin)).y, -lowest, 0.001);
    uint32_t airborne = 0, hurried = 0;
    for (uint32_t tick = 0; tick < 240; tick++) {
        const point from = w.last.position;
        airborne += !move(&w, quat_rotate(turn, (vec3){0.05f, tick % 2 ? -0.003f : 0, 0})).grounded;
        hurried += level_length(quat_unrotate(turn, point_sub(w.last.position, from))) > 0.0501f;
        rig_step(&r, 1);
    }
    cr_expect(airborne == 0 && hurried == 0 && w.last.wall && hit_on(&w, 4),
              "%u airborne, %u hurried", airborne, hurried);
    const vec3 end = quat_unrotate(turn, point_sub(w.last.position, origin));
    cr_expect_not(move(&w, quat_rotate(turn, (vec3){0, 0.01f, 0})).grounded);
    expect_snapshot_reads(&r);
    rig_close(&r);
    return end;
}

Test(character_forms, it_walks_any_way_up_as_it_does_upright) {
    const vec3 upright = run_course(QUAT_IDENTITY, (point){0}, NULL, -0.9f);
    expect_near(upright.x, 7.2, 0.002);
    const quat turns[] = {{.x = 1}, {.z = 1}, quat_from_turn((vec3){PI / 2, 0, 0})};
    dice d = {1};
    for (uint32_t i = 0; i < 12; i++) {
        const point origin = {i % 2 ? 587000 : 0, 0, 0};
        const vec3 end = run_course(i < 3 ? turns[i] : roll_rotation(&d), origin, NULL, -0.9f);
        expect_below(vec3_length(vec3_sub(end, upright)), 0.002);
    }
}

// The ramp's top is y = 0.4 + (x - 4) tan 20 degrees, and the wall stands at x = 7.5.
Test(character_forms, any_convex_shape_climbs_steps_and_slopes_and_stops_at_a_wall) {
    const vec3 corners[] = {{-0.3f, 0, -0.3f}, {0.3f, 0, -0.3f},   {0.3f, 0, 0.3f},
                            {-0.3f, 0, 0.3f},  {0.1f, 1.7f, 0.1f}, {-0.1f, 1.7f, 0}};
    const struct {
        const physd_shape_def *form;
        float lowest, height; // of its feet, and of its origin at the end
    } cases[] = {{BOX(0.6f, 1.8f, 0.6f), -0.9f, 2.574f},
                 {CYLINDER(0.3f, 1.2f), -0.6f, 2.274f},
                 {SPHERE(0.3f), -0.3f, 1.884f},
                 {SHAPE(HULL, .points = ARRAY(corners)), 0, 1.674f}};
    for (uint32_t i = 0; i < 8; i++) {
        const quat turn = quat_from_turn((vec3){i < 4 ? 0 : 2, 0, 0});
        const vec3 end = run_course(turn, (point){0}, cases[i % 4].form, cases[i % 4].lowest);
        expect_below(vec3_length(vec3_sub(end, (vec3){7.2f, cases[i % 4].height, 0})), 0.004);
    }
}

Test(character_forms, a_flat_foot_catches_on_no_seam) {
    static const float heights[41 * 41];
    for (uint32_t run = 0; run < 4; run++) {
        rig r = rig_open();
        for (uint32_t i = 0; run < 2 && i < 10; i++)
            rig_add(&r, static_at(BOX(1, 1, 20), i, -0.5, 0));
        if (run >= 2)
            rig_add(&r, static_at(SHAPE(HEIGHTFIELD, .heights = ARRAY(heights), .columns = 41,
                                        .spacing = 0.25f),
                                  -1, 0, -1));
        physd_character_def def = standing_at(0, 0, 0);
        def.shape = run % 2 ? BOX(0.6f, 1.8f, 0.6f) : CYLINDER(0.3f, 1.8f);
        walker w = enter(&r, def);
        uint32_t wrong = 0;
        for (uint32_t tick = 0; tick < 150; tick++)
            wrong += vec3_length(vec3_sub(walk(&w, 3, 1.2f), (vec3){0.05f, 0, 0.02f})) > 0.001f ||
                     !w.last.grounded || w.last.wall || w.last.hit_count > 0;
        cr_expect_eq(wrong, 0, "run %u: %u", run, wrong);
        rig_close(&r);
    }
}

Test(character_forms, it_walks_round_a_planet_with_no_teleport) {
    rig r = rig_open();
    rig_add(&r, static_at(SPHERE(10), 0, 0, 0));
    physd_character_def def = standing_at(0, 10, 0);
    walker w = enter(&r, def);
    for (uint32_t tick = 0; tick < 685; tick++) { // 2 pi 10.9 m
        const vec3 up = def.up = vec3_direction(point_sub(w.last.position, (point){0}));
        rig_do(&r, (order[]){order_to_change(&w, PHYSD_SET_CHARACTER_UP, def)});
        move(&w, vec3_add_scaled((vec3){0.1f * up.y, -0.1f * up.x, 0}, up, -0.003f));
        rig_step(&r, 1);
        cr_assert(w.last.grounded);
        expect_near(distance_between(w.last.position, (point){0}), 10.9, 0.003);
        expect_near(vec3_dot(quat_rotate(rig_body(&r, w.slot).rotation, (vec3){0, 1, 0}), up), 1,
                    1e-5);
    }
    expect_below(distance_between(w.last.position, (point){0, 10.9, 0}), 0.1);
    cr_expect_eq(rig_body(&r, w.slot).teleports, 0);
    rig_close(&r);
}

Test(character_forms, a_new_shape_keeps_the_feet_and_a_bad_one_is_refused) {
    rig r = rig_open();
    rig_add_floor(&r);
    rig_add(&r, static_at(BOX(4, 1, 4), 0, 2.5, 0));
    const walker w = enter(&r, standing_at(0, 0, 0));
    const physd_child part = {CUBE, .rotation = QUAT_IDENTITY};
    const struct {
        const physd_shape_def *form;
        physd_status status;
    } cases[] = {{BOX(2, 0.5f, 1), PHYSD_OK},
                 {BOX(1, 2.2f, 1), PHYSD_NO_ROOM},
                 {BOX(1, 0.01f, 1), PHYSD_INVALID},
                 {SHAPE(COMPOUND, .children = {&part, 1, sizeof part}), PHYSD_INVALID}};
    physd_character_def def = standing_at(0, 0, 0);
    for (uint32_t i = 0; i < 4; i++) {
        def.shape = cases[i].form;
        const order o = order_to_change(&w, PHYSD_SET_CHARACTER_SHAPE, def);
        cr_expect_eq(rig_try(&r, &o, NULL), cases[i].status, "case %u", i);
        expect_near(rig_body(&r, w.slot).position.y, 0.25, 1e-6);
    }
    rig_do(&r, (order[]){order_to_change(&w, PHYSD_SET_CHARACTER_HEIGHT, def)});
    expect_near(rig_ray(&r, (point){-1.5, 0.9, 0}, (vec3){1, 0, 0}, 2).distance, 1.2, 1e-5);
    rig_close(&r);
}

static order order_to_resize(const walker *w, float radius, float height) {
    physd_character_def def = standing_at(0, 0, 0);
    def.radius = radius > 0 ? radius : def.radius;
    def.height = height > 0 ? height : def.height;
    return order_to_change(w, radius > 0 ? PHYSD_SET_CHARACTER_RADIUS : PHYSD_SET_CHARACTER_HEIGHT,
                           def);
}

Test(character_forms, a_dry_run_foretells_each_resize_of_a_group) {
    rig r = rig_open();
    rig_add_floor(&r);
    rig_add(&r, static_at(BOX(2, 1, 4), 0, 2.5, 0));
    const walker low = enter(&r, standing_at(0, 0, 0)), high = enter(&r, standing_at(5, 0, 0));
    const struct {
        order order;
        physd_status status;
    } group[] = {
        {order_to_resize(&low, 0, 1), PHYSD_OK},
        {order_to_resize(&high, 0, 0.7f), PHYSD_OK},
        {order_to_resize(&high, 0.4f, 0), PHYSD_INVALID},
        {order_to_resize(&high, 0, 3), PHYSD_OK},
        {order_to_resize(&low, 0, 3), PHYSD_NO_ROOM},
        {order_to_resize(&low, 0, 1.9f), PHYSD_OK},
        {order_to_add(9, static_at(CUBE, 20, 0, 0)), PHYSD_OK},
        {order_to_resize(&low, 0, 1.2f), PHYSD_OK},
    };
    enum { COUNT = sizeof group / sizeof *group };
    for (uint32_t i = 0; i < COUNT; i++)
        cr_expect_eq(world_dry_run(r.world, &group[i].order, NULL, &r.error), group[i].status, "%u",
                     i);
    cr_expect_eq(world_dry_run(r.world, &group[5].order, NULL, &r.error), PHYSD_INVALID);
    world_end_dry_run(r.world);
    for (uint32_t i = 0; i < COUNT; i++)
        cr_expect_eq(rig_try(&r, &group[i].order, NULL), group[i].status, "%u", i);
    expect_near(rig_body(&r, low.slot).position.y, 0.6, 1e-6);
    expect_near(rig_body(&r, high.slot).position.y, 1.5, 1e-6);
    rig_close(&r);
}

// ---- Every form on every ground -----------------------------------------------------------------

// All are 1.8 high and 0.6 across, about their middles.
static physd_character_def of_form(uint32_t form, double x, double feet) {
    static const vec3 corners[] = {{-1, -1, -1}, {1, -1, -1}, {1, -1, 1}, {-1, -1, 1},
                                   {-1, 1, -1},  {1, 1, -1},  {1, 1, 1},  {-1, 1, 1}};
    static const physd_shape_def forms[] = {
        {sizeof *forms, PHYSD_SHAPE_CAPSULE, .radius = 0.15f, .height = 0.9f, .scale = {2, 2, 2}},
        {sizeof *forms, PHYSD_SHAPE_CAPSULE, .radius = 0.3f, .height = 1.8f, .top_radius = 0.1f},
        {sizeof *forms, PHYSD_SHAPE_CAPSULE, .radius = 0.1f, .height = 1.8f, .top_radius = 0.3f},
        {sizeof *forms, PHYSD_SHAPE_CYLINDER, .radius = 0.3f, .height = 1.8f, .tapered = 1},
        {sizeof *forms, PHYSD_SHAPE_HULL, .points = {corners, 8, sizeof *corners},
         .scale = {0.3f, 0.9f, -0.3f}}};
    physd_character_def def = standing_at(x, feet, 0);
    def.shape = &forms[form];
    return def;
}

enum { FORMS = 5, GROUNDS = 4 };

// A floor at y = 0 and a wall at x = 3: of planes, of scaled meshes, of those in a compound, or of
// a scaled heightfield and a plane.
static void add_ground(rig *r, uint32_t kind) {
    static const float heights[9 * 9];
    const vec3 corners[] = {{-1, 0, -1}, {-1, 0, 1}, {1, 0, 1}, {1, 0, -1}};
    const physd_triangle faces[] = {{{0, 1, 2}}, {{0, 2, 3}}};
    const physd_shape_def *plane = SHAPE(PLANE, .material = 0),
                          *sheet = SHAPE(MESH, .vertices = ARRAY(corners),
                                         .triangles = ARRAY(faces), .scale = {-9, 1, 7}),
                          *land = SHAPE(HEIGHTFIELD, .heights = ARRAY(heights), .columns = 9,
                                        .spacing = 1, .scale = {1.5f, 1, 2});
    const quat upright = quat_from_turn((vec3){0, 0, PI / 2});
    const physd_child parts[] = {{sheet, {0, 0, 0}, QUAT_IDENTITY}, {sheet, {3, 0, 0}, upright}};
    if (kind == 2) {
        rig_add(r, static_at(SHAPE(COMPOUND, .children = ARRAY(parts)), 0, 0, 0));
        return;
    }
    rig_add(r, static_at(kind == 0 ? plane : kind == 1 ? sheet : land, -5, 0, -3));
    physd_body_def wall = static_at(kind == 1 ? sheet : plane, 3, 0, 0);
    wall.rotation = upright;
    rig_add(r, wall);
}

Test(character_forms, each_lands_walks_and_is_pressed_to_a_wall_on_each_ground) {
    for (uint32_t run = 0; run < FORMS * GROUNDS; run++) {
        rig r = rig_open();
        add_ground(&r, run / FORMS);
        walker w = enter(&r, of_form(run % FORMS, -1, 5));
        cr_expect(move(&w, (vec3){0, -50, 0}).grounded && hit_on(&w, 0), "run %u", run);
        uint32_t wrong = 0;
        for (uint32_t tick = 0; tick < 40; tick++)
            wrong += vec3_length(vec3_sub(walk(&w, 3, 0.6f), (vec3){0.05f, 0, 0.01f})) > 0.001f ||
                     !w.last.grounded || w.last.hit_count > 0;
        cr_expect(wrong == 0 && fabs(feet(&w)) < 0.002, "run %u: %u, at %g", run, wrong, feet(&w));
        cr_expect(move(&w, (vec3){9, -0.01f, 0}).wall, "run %u", run);
        cr_expect(fabs(w.last.position.x - 2.7) < 0.002, "run %u: %g", run, w.last.position.x);
        move(&w, (vec3){-1, -0.01f, 0});
        physd_body_def ram = dynamic_at(BOX(2, 2.4f, 4), -1, 1.25, 0);
        ram.mass = 8000;
        ram.velocity.x = 10;
        ram.gravity_scale = 0;
        ram.lock_rotation = true;
        rig_add(&r, ram);
        rig_step(&r, 30);
        move(&w, (vec3){0});
        cr_expect(w.last.crushed && fabs(w.last.position.x - 2.7) < 0.03 && fabs(feet(&w)) < 0.01,
                  "run %u: at %g, %g, crushed %d", run, w.last.position.x, feet(&w),
                  w.last.crushed);
        expect_snapshot_reads(&r);
        rig_close(&r);
    }
}

Test(character_forms, each_climbs_a_step_and_falls_through_a_hole) {
    static const float heights[5 * 2];
    for (uint32_t form = 0; form < FORMS; form++) {
        rig r = rig_open();
        rig_add(&r, static_at(SHAPE(HEIGHTFIELD, .heights = ARRAY(heights), .columns = 5,
                                    .spacing = 2, .holes = ARRAY((uint32_t[]){2})),
                              0, 0, -1));
        rig_add(&r, static_at(BOX(1, 0.4f, 2), 2, 0, 0));
        walker w = enter(&r, of_form(form, 0.5, 0));
        double highest = 0;
        for (uint32_t tick = 0; tick < 240; tick++) {
            walk(&w, w.last.position.x < 5 ? 2 : 0, 0);
            highest = fmax(highest, feet(&w));
        }
        cr_expect(fabs(highest - 0.2) < 0.003 && feet(&w) < -5, "form %u: %g, %g at %g", form,
                  highest, feet(&w), w.last.position.x);
        rig_close(&r);
    }
}
