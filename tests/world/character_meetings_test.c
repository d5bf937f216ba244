// What a character's move meets: hits, sensors, other characters, and what filters let through.
#include "tests/world/walker.h"

TestSuite(character_meetings, .timeout = 120);

static physd_character_def of_form(uint32_t form, double x) {
    static const physd_shape_def box = {sizeof box, PHYSD_SHAPE_BOX, .size = {0.6f, 1.8f, 0.6f}};
    physd_character_def def = standing_at(x, 0, 0);
    def.shape = form ? &box : NULL;
    return def;
}

static void expect_events(rig *r, uint32_t one, uint32_t other, uint32_t begins, uint32_t ends) {
    expect_near(rig_count(r, PHYSD_EVENT_BEGIN, one, other), begins, 0);
    expect_near(rig_count(r, PHYSD_EVENT_END, one, other), ends, 0);
}

Test(character_meetings, a_move_lists_the_walls_ceilings_and_new_ground_that_it_hit) {
    rig r = rig_open();
    const uint32_t floor = rig_add_floor(&r);
    physd_body_def def = static_at(SHAPE(BOX, .size = {1, 9, 20}, .material = 7), 2.5, 0, 0);
    def.user = 77;
    const uint32_t wall = rig_add(&r, def), side = rig_add(&r, static_at(BOX(20, 9, 1), 0, 0, 3.5));
    const uint32_t roof = rig_add(&r, static_at(BOX(20, 1, 20), 0, 3, 0));
    rig_add(&r, static_at(BOX(0.3f, 0.2f, 20), 0.7, 0, 0)); // a step is no hit
    walker w = enter(&r, standing_at(0, 0, 0));
    cr_expect_eq(move(&w, (vec3){0.1f, -0.1f, 0}).hit_count, 0);
    cr_assert(move(&w, (vec3){4, -0.1f, 4}).hit_count == 2);
    const physd_move_hit *hit = w.last.hits;
    cr_expect(hit->body.slot == wall && hit->material == 7 && hit->user == 77 &&
              hit[1].body.slot == side);
    expect_near(hit->point.x, 2, 1e-4);
    expect_near(hit->normal.x, -1, 1e-5);
    cr_assert(move(&w, (vec3){0, 3, 0}).hit_count == 1 && hit_on(&w, roof));
    expect_near(distance_between(hit->point, (point){1.7, 2.5, 2.7}), 0, 0.002);
    cr_expect(move(&w, (vec3){0, -3, 0}).hit_count == 1 && hit_on(&w, floor));
    rig_close(&r);
}

static uint32_t add_sensor(rig *r, const physd_shape_def *s, point at, vec3 one_way) {
    physd_body_def def = static_at(s, at.x, at.y, at.z);
    def.sensor = true;
    def.one_way = one_way;
    return rig_add(r, def);
}

Test(character_meetings, each_sensor_on_its_way_begins_and_ends_once_at_any_speed) {
    const float strides[] = {0.05f, 0.7f, 2, 10};
    for (uint32_t run = 0; run < 4 * 2 * 2; run++) {
        const float stride = strides[run % 4];
        rig r = rig_open();
        rig_add_floor(&r);
        const uint32_t pickup = add_sensor(&r, SPHERE(0.1f), (point){3.1, 1, 0.3}, (vec3){0});
        const uint32_t missed = add_sensor(&r, SPHERE(0.1f), (point){3.1, 1, 0.45}, (vec3){0});
        const uint32_t finish =
            add_sensor(&r, BOX(0.02f, 4, 4), (point){6, 0, 0}, (vec3){-1, 0, 0});
        const uint32_t back = add_sensor(&r, BOX(0.02f, 4, 4), (point){8, 0, 0}, (vec3){1, 0, 0});
        walker w = enter(&r, of_form(run / 4 % 2, 0));
        for (uint32_t i = 0; w.last.position.x < 9.9; i++) {
            move(&w, (vec3){stride, -0.01f, 0});
            rig_step(&r, run < 8 || i % 3 == 2);
        }
        rig_step(&r, 2);
        expect_events(&r, pickup, w.slot, 1, 1);
        expect_events(&r, missed, w.slot, 0, 0);
        expect_events(&r, finish, w.slot, 1, 1);
        expect_events(&r, back, w.slot, 0, 0);
        rig_close(&r);
    }
}

Test(character_meetings, a_fall_crosses_a_kill_volume_and_a_teleport_does_not) {
    rig r = rig_open();
    const uint32_t volume = add_sensor(&r, BOX(50, 0.1f, 50), (point){0, -20, 0}, (vec3){0});
    walker w = enter(&r, standing_at(0, 0, 0));
    move(&w, (vec3){0, -90, 0});
    rig_do(&r, &(order){.set_character_position = {
                            OP_SET_CHARACTER_POSITION, slot_id(w.slot), {0, 0, 0}}});
    rig_step(&r, 3);
    expect_events(&r, volume, w.slot, 1, 1);
    rig_close(&r);
}

Test(character_meetings, two_that_touch_raise_a_begin_and_an_end_and_do_not_move_each_other) {
    for (uint32_t run = 0; run < 4; run++) {
        rig r = rig_open();
        rig_add_floor(&r);
        walker w = enter(&r, of_form(run % 2, 0));
        const walker other = enter(&r, of_form(run / 2, 2));
        for (uint32_t tick = 0; tick < 120; tick++)
            walk(&w, 2, 0);
        cr_expect(hit_on(&w, other.slot));
        expect_events(&r, w.slot, other.slot, 1, 0);
        expect_near(distance_between(rig_body(&r, other.slot).position, (point){2, 0.9, 0}), 0, 0);
        walk(&w, -2, 0);
        expect_events(&r, w.slot, other.slot, 1, 1);
        expect_events(&r, w.slot, 0, 0, 0);
        rig_close(&r);
    }
}

// ---- Filters ------------------------------------------------------------------------------------

typedef enum exemption { NONE, JOINT, GROUP, IGNORED, HITBOX, DISABLED, EXEMPTIONS } exemption;

static void exempt(rig *r, exemption how, uint32_t self, uint32_t slot) {
    const physd_body_def def = {.group = 5, .query_only = true, .enabled = false};
    const physd_joint_def rope =
        joint_between(PHYSD_JOINT_BALL, self, slot, (point){0}, (vec3){1, 0, 0});
    if (how == JOINT)
        rig_join(r, rope);
    if (how == IGNORED)
        rig_do(r, &(order){.ignore_pair = {OP_IGNORE_PAIR, slot_id(slot), slot_id(self), true}});
    if (how == GROUP)
        rig_set(r, self, PHYSD_SET_BODY_GROUP, def);
    if (how == GROUP || how >= HITBOX)
        rig_do(r, &(order){.set_body = {OP_SET_BODY, slot_id(slot), def,
                                        how == GROUP    ? PHYSD_SET_BODY_GROUP
                                        : how == HITBOX ? PHYSD_SET_BODY_QUERY_ONLY
                                                        : PHYSD_SET_BODY_ENABLED}});
}

Test(character_meetings, every_filter_lets_it_through_a_wall_and_takes_its_ground) {
    for (exemption how = NONE; how < EXEMPTIONS; how++) {
        rig r = rig_open();
        const uint32_t floor = rig_add_floor(&r);
        physd_body_def def = dynamic_at(CUBE, 2, 0.5, 0);
        def.mass = 1000;
        const uint32_t crate = rig_add(&r, def);
        walker w = enter(&r, standing_at(0, 0, 0));
        exempt(&r, how, w.slot, crate);
        expect_near(move(&w, (vec3){4, -0.01f, 0}).position.x, how == NONE ? 1.2 : 4, 0.002);
        rig_remove(&r, crate);
        rig_step(&r, 2);
        if (how != JOINT) { // which needs a dynamic body
            exempt(&r, how, w.slot, floor);
            rig_step(&r, 1);
            cr_expect_eq(!!(rig_body(&r, w.slot).flags & MOTION_GROUNDED), how == NONE, "%u", how);
        }
        rig_close(&r);
    }
}

Test(character_meetings, a_disabled_character_stays_put_and_stops_nobody) {
    rig r = rig_open();
    rig_add_floor(&r);
    walker w = enter(&r, standing_at(0, 0, 0)), ghost = enter(&r, standing_at(2, 0, 0));
    exempt(&r, DISABLED, w.slot, ghost.slot);
    expect_near(move(&ghost, (vec3){1, 0, 0}).position.x, 2, 0);
    expect_near(move(&w, (vec3){4, 0, 0}).position.x, 4, 1e-5);
    rig_close(&r);
}

Test(character_meetings, it_jumps_up_through_a_one_way_platform_and_lands_on_it) {
    const vec3 corners[] = {{-3, 0.1f, -3}, {-3, 0.1f, 3}, {3, 0.1f, 3}, {3, 0.1f, -3}};
    const physd_triangle faces[] = {{{0, 1, 2}}, {{0, 2, 3}}};
    const physd_shape_def *shapes[] = {
        BOX(6, 0.2f, 6), SHAPE(MESH, .vertices = ARRAY(corners), .triangles = ARRAY(faces))};
    for (uint32_t run = 0; run < 16; run++) {
        const bool clears = run & 1;
        rig r = rig_open();
        rig_add_floor(&r);
        physd_body_def def = static_at(shapes[run >> 1 & 1], 0, 1.4, 0);
        def.one_way = (vec3){0, 1, 0};
        def.type = run & 8 ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_STATIC;
        rig_add(&r, def);
        walker w = enter(&r, of_form(run >> 2 & 1, -4));
        for (uint32_t tick = 0; tick < 60; tick++) // in from the side
            expect_near(walk(&w, 4, 0).x, 4 * DT, 1e-4);
        w.rising = clears ? 6 : 5; // 1.78 m or 1.23 m
        for (uint32_t tick = 0; tick < 90; tick++) {
            expect_near(walk(&w, 1, 0).x, DT, 1e-4);
            cr_expect(!w.last.ceiling && !w.last.crushed, "run %u", run);
        }
        cr_expect(w.last.grounded && fabs(feet(&w) - (clears ? 1.5 : 0)) < 0.002, "run %u: at %g",
                  run, feet(&w));
        rig_close(&r);
    }
}
