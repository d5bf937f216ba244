// Bodies that start asleep, or are put to sleep.
#include "tests/world/story.h"

TestSuite(asleep, .timeout = 60);

static void set_asleep(rig *r, uint32_t slot, bool asleep) {
    rig_set(r, slot, PHYSD_SET_BODY_ASLEEP, (physd_body_def){.asleep = asleep});
}

static uint32_t add_sleeper(rig *r, double x, double y) {
    physd_body_def def = dynamic_at(CUBE, x, y, 0);
    def.asleep = true;
    return rig_add(r, def);
}

Test(asleep, a_body_stops_in_the_air_until_it_is_woken) {
    for (uint32_t i = 0; i < 4; i++) {
        rig r = rig_open_at(i % 2 ? 20 : 240);
        physd_body_def def = dynamic_at(BOX(1, 2, 3), 0.1, 9, 0);
        def.angular_velocity = (vec3){1, 2, 3}, def.can_sleep = i / 2;
        rig_add(&r, def);
        rig_step(&r, 5);
        const motion_row before = rig_body(&r, 0);
        set_asleep(&r, 0, true);
        for (uint32_t tick = 0; tick < 3; tick++, rig_step(&r, 1)) {
            const motion_row now = rig_body(&r, 0);
            cr_expect(is_asleep(now) && vec3_is_zero(now.velocity));
            cr_expect(now.position.y == before.position.y && now.rotation.w == before.rotation.w);
            cr_expect_eq(world_summarize(r.world).awake, 0);
        }
        set_asleep(&r, 0, false);
        cr_expect_not(is_asleep(rig_body(&r, 0)));
        rig_step(&r, i % 2 ? 20 : 240);
        expect_near(rig_body(&r, 0).velocity.y, -GRAVITY, 1e-3);
        rig_close(&r);
    }
}

// The floor comes last, and is kinematic every other time.
static rig open_sleeping_stack(bool on_kinematic) {
    rig r = rig_open();
    for (uint32_t i = 0; i < 5; i++)
        add_sleeper(&r, 0, 0.5 + i);
    physd_body_def floor = static_at(BOX(99, 1, 99), 0, -0.5, 0);
    floor.type = on_kinematic ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_STATIC, floor.asleep = true;
    rig_add(&r, floor);
    rig_step(&r, 2);
    cr_assert_eq(world_summarize(r.world).awake, 0);
    cr_assert_eq(world_summarize(r.world).contacts, 5);
    cr_assert_eq(rig_body(&r, 4).position.y, 4.5);
    expect_snapshot_reads(&r);
    return r;
}

Test(asleep, a_stack_that_starts_so_falls_whole_when_its_floor_goes) {
    for (uint32_t on_kinematic = 0; on_kinematic < 2; on_kinematic++) {
        rig r = open_sleeping_stack(on_kinematic);
        rig_remove(&r, 5);
        rig_step(&r, 30);
        for (uint32_t i = 0; i < 5; i++)
            expect_near(rig_body(&r, i).velocity.y, -GRAVITY / 2, 0.02);
        rig_close(&r);
    }
}

Test(asleep, and_stands_when_something_lands_on_it) {
    rig r = open_sleeping_stack(false);
    rig_add(&r, dynamic_at(CUBE, 0, 6, 0));
    rig_step(&r, 25);
    cr_expect_not(is_asleep(rig_body(&r, 0)));
    for (uint32_t tick = 0; tick < 120; tick++, rig_step(&r, 1))
        expect_near(rig_body(&r, 4).position.y, 4.5, 0.01);
    cr_expect_eq(world_summarize(r.world).awake, 0);
    rig_close(&r);
}

Test(asleep, a_chain_that_gets_its_joints_afterwards_starts_so_and_wakes_whole) {
    rig r = rig_open();
    rig_add(&r, static_at(CUBE, 0, 0, 0));
    for (uint32_t i = 1; i < 4; i++) {
        add_sleeper(&r, 2.0 * i, 0);
        rig_join(&r, joint_between(PHYSD_JOINT_BALL, i - 1, i, (point){2.0 * i - 1, 0, 0},
                                   (vec3){1, 0, 0}));
    }
    rig_step(&r, 30);
    cr_expect_eq(rig_body(&r, 3).position.y, 0);
    set_asleep(&r, 1, false);
    cr_expect_eq(world_summarize(r.world).awake, 3);
    rig_close(&r);
}

// A push, a neighbour that is awake, and a moving floor each win over the request.
Test(asleep, whatever_would_wake_it_in_that_tick_keeps_it_awake) {
    for (uint32_t how = 0; how < 3; how++) {
        rig r = rig_open();
        physd_body_def floor = static_at(BOX(99, 1, 99), 0, -0.5, 0);
        floor.type = how == 2 ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_STATIC;
        floor.velocity.y = how == 2;
        rig_add(&r, floor);
        physd_body_def hammer = dynamic_at(CUBE, -1.01, 0.5, 0);
        hammer.velocity.x = 4;
        if (how == 1)
            rig_add(&r, hammer);
        const uint32_t crate = add_sleeper(&r, 0, 0.5);
        if (how == 0)
            rig_impulse(&r, crate, (vec3){2, 0, 0});
        rig_step(&r, 1);
        cr_expect_not(is_asleep(rig_body(&r, crate)));
        expect_near(vec3_length(rig_body(&r, crate).velocity), how == 2 ? 1 : 1.92, 0.1);
        rig_close(&r);
    }
}

Test(asleep, a_request_that_waits_for_its_tick_outlasts_a_rewind) {
    rig r = rig_open();
    add_sleeper(&r, 0, 9);
    rig_checkpoint(&r, OP_CHECKPOINT, 0);
    expect_snapshot_reads(&r);
    set_asleep(&r, 0, false);
    rig_step(&r, 5);
    rig_checkpoint(&r, OP_REWIND, 0);
    rig_step(&r, 5);
    cr_expect_eq(rig_body(&r, 0).position.y, 9);
    rig_close(&r);
}

Test(asleep, a_velocity_is_refused) {
    rig r = rig_open();
    physd_body_def def = dynamic_at(CUBE, 0, 0, 0);
    def.asleep = true, def.angular_velocity.z = 1;
    const order o = order_to_add(0, def);
    cr_expect_eq(rig_try(&r, &o, NULL), PHYSD_INVALID);
    cr_expect(strstr(r.error.message, "asleep"));
    rig_close(&r);
}
