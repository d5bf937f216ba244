// Sleep, events, and what questions see.
#include "tests/world/rig.h"

TestSuite(event, .timeout = 60);

typedef enum upset { REMOVE, TELEPORT, FILTER, MAKE_SENSOR, UPSETS } upset;

static void take_away(rig *r, uint32_t slot, upset how) {
    physd_body_def def = dynamic_at(NULL, 3000, 0.5, 0);
    def.mask = 0;
    def.sensor = true;
    const uint32_t changes[] = {[TELEPORT] = PHYSD_SET_BODY_POSITION,
                                [FILTER] = PHYSD_SET_BODY_MASK,
                                [MAKE_SENSOR] = PHYSD_SET_BODY_SENSOR};
    if (how == REMOVE)
        rig_remove(r, slot);
    else
        rig_set(r, slot, changes[how], def);
}

static rig sleeping_stack(void) {
    rig r = rig_open();
    rig_add_floor(&r);
    for (uint32_t i = 0; i < 3; i++)
        rig_add(&r, dynamic_at(CUBE, 0, 0.5 + i, 0));
    rig_step(&r, 120);
    cr_assert_eq(world_summarize(r.world).awake, 0);
    return r;
}

Test(event, sleepers_fall_when_their_support_goes) {
    for (upset how = 0; how < UPSETS; how++) {
        for (uint32_t support = 0; support < 2; support++) {
            rig r = sleeping_stack();
            take_away(&r, support, how);
            rig_step(&r, 15);
            expect_near(rig_body(&r, 2).position.y, 1.5 - 0.31, 0.03);
            expect_near(rig_body(&r, 3).position.y, 2.5 - 0.31, 0.03);
            rig_step(&r, 200);
            if (support == 1) {
                expect_near(rig_body(&r, 3).position.y, 1.5, 0.01);
                cr_expect(is_asleep(rig_body(&r, 3)));
            }
            rig_close(&r);
        }
    }
}

Test(event, sleepers_wake_for_gravity_a_hit_a_new_wall_and_a_moving_pusher) {
    for (uint32_t i = 0; i < 4; i++) {
        rig r = sleeping_stack();
        physd_body_def def = dynamic_at(CUBE, i == 2 ? 0.8 : 2, 2.6, 0);
        def.type = i == 1 ? PHYSD_BODY_DYNAMIC : i == 2 ? PHYSD_BODY_STATIC : PHYSD_BODY_KINEMATIC;
        def.velocity.x = i == 2 ? 0 : -10;
        if (i == 0)
            rig_gravity(&r, (vec3){-20, -1, 0});
        else
            rig_add(&r, def);
        rig_step(&r, 25);
        expect_below(rig_body(&r, 3).position.x, -0.15);
        rig_close(&r);
    }
}

Test(event, a_sleeping_world_changes_nothing_and_sleep_ends_no_touch) {
    rig r = sleeping_stack();
    const uint64_t hash = rig_hash(&r);
    cr_assert_eq(world_step(r.world, NULL), PHYSD_OK);
    const world_changes changes = world_take_changes(r.world);
    for (uint32_t table = 0; table < TABLE_COUNT; table++)
        cr_expect_eq(changes.tables[table].count, 0);
    cr_expect_eq(rig_hash(&r), hash);
    cr_expect_eq(r.event_count, 3);
    cr_expect_eq(world_summarize(r.world).contacts, 3);
    rig_close(&r);
}

Test(event, each_pair_of_a_cube_in_a_sensor_ends_once_and_names_the_old_body) {
    for (uint32_t run = 0; run < 12; run++) {
        const bool asleep = run & 1, sensor_goes = run & 2;
        rig r = rig_open();
        const uint32_t floor = rig_add_floor(&r), cube = rig_add(&r, dynamic_at(CUBE, 0, 0.5, 0));
        rig_step(&r, asleep ? 100 : 2);
        physd_body_def def = static_at(BOX(3, 3, 3), 0, 1, 0);
        def.sensor = true;
        const uint32_t sensor = rig_add(&r, def), generation = rig_body(&r, cube).generation;
        rig_step(&r, 3);
        cr_expect_eq(is_asleep(rig_body(&r, cube)), asleep);
        cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, sensor, cube), 1);

        take_away(&r, sensor_goes ? sensor : cube, run / 4);
        if (run / 4 == REMOVE && !sensor_goes) {
            const order successor = order_to_add(cube, dynamic_at(CUBE, 0, 50, 0));
            rig_do(&r, &successor);
        }
        rig_step(&r, 5);
        cr_expect_eq(rig_count(&r, PHYSD_EVENT_END, sensor, cube), 1, "run %u", run);
        cr_expect_eq(rig_count(&r, PHYSD_EVENT_END, floor, cube), !sensor_goes, "run %u", run);
        cr_expect_eq(rig_last(&r, PHYSD_EVENT_END).b.generation, generation);
        rig_close(&r);
    }
}

Test(event, begin_means_a_real_touch) {
    rig r = rig_open();
    const uint32_t floor = rig_add_floor(&r),
                   ball = rig_add(&r, dynamic_at(SPHERE(0.5f), 0, 5.5, 0));
    physd_body_def hovering = dynamic_at(CUBE, 5, 0.505, 0);
    hovering.gravity_scale = 0;
    const uint32_t near = rig_add(&r, hovering);
    while (rig_count(&r, PHYSD_EVENT_BEGIN, floor, ball) == 0)
        rig_step(&r, 1);
    expect_near(rig_body(&r, ball).position.y, 0.5, 0.001);
    expect_near(rig_last(&r, PHYSD_EVENT_BEGIN).tick, ceil(sqrt(10 / GRAVITY) / DT), 0);
    expect_near(rig_last(&r, PHYSD_EVENT_BEGIN).normal.y, 1, 1e-6);
    cr_expect_eq(rig_count(&r, PHYSD_EVENT_BEGIN, floor, near), 0);
    rig_close(&r);
}

Test(event, an_impact_carries_the_momentum_lost_and_respects_its_threshold) {
    rig r = rig_open();
    const uint32_t floor = rig_add_floor(&r);
    const float thresholds[] = {0.01f, 15, 25};
    for (uint32_t i = 0; i < 3; i++) {
        physd_body_def def = dynamic_at(CUBE, 5 * i, 5.5, 0);
        def.mass = 2;
        def.impact_threshold = thresholds[i];
        rig_add(&r, def);
    }
    rig_step(&r, 120);
    for (uint32_t i = 0; i < 3; i++)
        cr_expect_eq(rig_count(&r, PHYSD_EVENT_IMPACT, floor, 1 + i), i < 2);
    expect_near(rig_last(&r, PHYSD_EVENT_IMPACT).impulse, 2 * sqrt(2 * GRAVITY * 5),
                2 * GRAVITY * DT);
    rig_close(&r);
}

Test(event, bodies_collide_only_if_each_mask_admits_the_other) {
    for (uint32_t i = 0; i < 4; i++) {
        rig r = rig_open();
        physd_body_def floor = static_at(BOX(10, 1, 10), 0, -0.5, 0),
                       def = dynamic_at(CUBE, 0, 0.5, 0);
        floor.layer = 1ULL << 63;
        floor.mask = i & 1 ? 1 : 2;
        def.mask = i & 2 ? floor.layer : ~floor.layer;
        rig_add(&r, floor);
        rig_add(&r, def);
        rig_step(&r, 30);
        cr_expect_eq(rig_body(&r, 1).position.y > 0.49, i == 3);
        rig_close(&r);
    }
}

Test(event, a_body_that_leaves_the_bounds_is_parked_until_it_is_moved) {
    rig r = rig_open();
    rig_do(&r, &(order){.set_bounds = {OP_SET_BOUNDS, {-10, -10, -10}, {10, 10, 10}}});
    physd_body_def def = dynamic_at(SPHERE(0.5f), 0, 0, 0);
    const uint32_t ball = rig_add(&r, def);
    rig_step(&r, 200);
    rig_impulse(&r, ball, (vec3){0, 5, 0});
    rig_step(&r, 5);
    cr_expect(r.event_count == 1 && rig_last(&r, PHYSD_EVENT_PARKED).a.slot == ball);
    cr_expect(rig_body(&r, ball).flags & MOTION_PARKED);
    expect_near(rig_body(&r, ball).position.y, -10.12, 0.12);
    rig_set(&r, ball, PHYSD_SET_BODY_POSITION, def);
    rig_step(&r, 60);
    expect_near(rig_body(&r, ball).velocity.y, -GRAVITY, 1e-3);
    rig_close(&r);
}

Test(event, a_ray_sees_each_change_without_a_step) {
    for (physd_body_type type = 0; type <= PHYSD_BODY_KINEMATIC; type++) {
        rig r = rig_open();
        physd_body_def def = dynamic_at(CUBE, 5, 0, 0);
        def.type = type;
        const uint32_t slot = rig_add(&r, def);
        expect_near(rig_ray(&r, (point){0}, (vec3){2, 0, 0}, 100).distance, 4.5, 1e-6);
        def.position.x = 50;
        rig_set(&r, slot, PHYSD_SET_BODY_POSITION, def);
        expect_near(rig_ray(&r, (point){0}, (vec3){2, 0, 0}, 100).distance, 49.5, 1e-5);
        def.shape = SPHERE(10);
        rig_set(&r, slot, PHYSD_SET_BODY_SHAPE, def);
        expect_near(rig_ray(&r, (point){0}, (vec3){2, 0, 0}, 100).distance, 40, 1e-5);
        rig_remove(&r, slot);
        cr_expect_not(rig_ray(&r, (point){0}, (vec3){2, 0, 0}, 100).found);
        rig_close(&r);
    }
}

Test(event, a_body_does_not_fall_asleep_in_a_slow_fall) {
    rig r = rig_open();
    rig_gravity(&r, (vec3){0, -0.01f, 0});
    const uint32_t ball = rig_add(&r, dynamic_at(SPHERE(0.5f), 0, 0, 0));
    rig_step(&r, 600);
    expect_near(rig_body(&r, ball).velocity.y, -0.1, 1e-4);
    rig_close(&r);
}
