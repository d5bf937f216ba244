#include "tests/contract/contract.h"

CONTRACT_SUITE(orders);

COMMON_CONTRACT(orders, they_are_numbered_and_applied_in_order) {
    switch_gravity_off(c);
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_apply_impulse(c, cube, VEC(60, 0, 0), NULL));
    MUST(c, physd_step(c, 3));
    MUST(c, physd_apply_impulse(c, cube, VEC(-60, 6, 0), NULL));
    MUST(c, physd_step(c, 10));
    cr_assert_eq(physd_last_order(c), 6);
    settle(c);
    ASSERT_NEAR(state_of(c, cube).position.x, 3, 1e-4);
    ASSERT_NEAR(state_of(c, cube).position.y, 1, 1e-4);
}

COMMON_CONTRACT(orders, forces_add_up_and_last_their_ticks) {
    switch_gravity_off(c);
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_apply_force(c, cube, VEC(60, 0, 0), NULL, 1));
    MUST(c, physd_apply_force(c, cube, VEC(120, 0, 0), NULL, 1));
    MUST(c, physd_apply_force(c, cube, VEC(0, 60, 0), NULL, 4));
    run_ticks(c, 10);
    ASSERT_NEAR(state_of(c, cube).velocity.x, 3, 1e-4);
    ASSERT_NEAR(state_of(c, cube).velocity.y, 4, 1e-4);
}

COMMON_CONTRACT(orders, points_and_torques_reach_the_world) {
    const physd_body_id cube = add_cube(c, 0, POINT(10, 0, 0)); // its inertia is 1/6
    MUST(c, physd_apply_impulse(c, cube, VEC(0, 1, 0), &POINT(10.5, 0, 0)));
    MUST(c, physd_apply_torque_impulse(c, cube, VEC(1, 0, 0)));
    settle(c);
    ASSERT_NEAR(state_of(c, cube).angular_velocity.z, 3, 1e-4);
    ASSERT_NEAR(state_of(c, cube).angular_velocity.x, 6, 1e-4);
}

COMMON_CONTRACT(orders, a_kinematic_move_arrives_and_stops) {
    const physd_body_id lift = add_cube(c, 0, POINT(0, 0, 0));
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_KINEMATIC;
    MUST(c, physd_set_body(c, lift, &def, PHYSD_SET_BODY_TYPE));
    MUST(c, physd_move_kinematic(c, lift, &POINT(0, 2, 0), NULL, 4));
    run_ticks(c, 2);
    ASSERT_NEAR(state_of(c, lift).position.y, 1, 1e-5);
    run_ticks(c, 10);
    ASSERT_NEAR(state_of(c, lift).position.y, 2, 1e-5);
}

HOSTED_CONTRACT(orders, speed_caps_and_bounds_reach_the_world) {
    switch_gravity_off(c);
    MUST(c, physd_set_speed_caps(c, 6, 1));
    MUST(c, physd_set_bounds(c, POINT(-3, -3, -3), POINT(3, 3, 3)));
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_apply_impulse(c, cube, VEC(1000, 0, 0), NULL));
    run_ticks(c, 10);
    ASSERT_NEAR(state_of(c, cube).position.x, 1, 1e-3);
    run_ticks(c, 60);
    cr_assert(state_of(c, cube).parked);
}

COMMON_CONTRACT(orders, what_the_library_can_see_fails_at_the_call) {
    const physd_shape_def ball = physd_sphere(-1);
    physd_body_def def = physd_body_defaults();
    EXPECT(c, PHYSD_INVALID, physd_add_body(c, 0, &def, NULL));
    assert_contains(LAST_MESSAGE(c), "shape is missing");
    def.shape = &ball;
    EXPECT(c, PHYSD_INVALID, physd_add_body(c, 0, &def, NULL));
    assert_contains(LAST_MESSAGE(c), "shape.radius must be above 0 (got -1)");
    def.rotation.w = 0;
    EXPECT(c, PHYSD_INVALID, physd_set_body(c, physd_slot(0), &def, PHYSD_SET_BODY_ROTATION));
    assert_contains(LAST_MESSAGE(c), "zero quaternion");
    EXPECT(c, PHYSD_INVALID, physd_set_gravity(c, VEC(0, NAN, 0)));
    EXPECT(c, PHYSD_INVALID, physd_add_body(c, 0, &(physd_body_def){0}, NULL));
    assert_contains(LAST_MESSAGE(c), "struct_size");
    EXPECT(c, PHYSD_INVALID, physd_remove(c, (physd_body_id){0}));
    EXPECT(c, PHYSD_OUT_OF_RANGE, physd_remove(c, physd_slot(65536)));
    EXPECT(c, PHYSD_OUT_OF_RANGE, physd_add_static_box(c, 65536, POINT(0, 0, 0), VEC(1, 1, 1), 0));
    assert_contains(LAST_MESSAGE(c), "--max-bodies");
    cr_assert_eq(physd_last_order(c), 0);
    cr_assert_not(physd_has_body(c, physd_slot(0)));
}

COMMON_CONTRACT(orders, what_only_the_world_can_see_comes_back_and_changes_nothing) {
    const physd_body_id first = add_cube(c, 0, POINT(1, 0, 0));
    settle(c);
    const uint64_t hash = frame_of(c).hash;
    const physd_body_id second = add_cube(c, 0, POINT(2, 0, 0));
    MUST(c, physd_remove(c, physd_slot(1)));
    expect_refusal(c, PHYSD_SLOT_TAKEN, 2);
    expect_refusal(c, PHYSD_NOT_FOUND, 3);
    cr_assert(frame_of(c).hash == hash && state_of(c, first).position.x == 1);
    cr_assert_not(physd_has_body(c, second));
}

HOSTED_CONTRACT(orders, a_refused_add_shows_and_then_goes) {
    const physd_shape_def missing = physd_shared(physd_shape_slot(3));
    physd_body_def def = physd_body_defaults();
    def.shape = &missing;
    physd_body_id body;
    MUST(c, physd_add_body(c, 0, &def, &body));
    cr_assert(physd_has_body(c, body));
    expect_refusal(c, PHYSD_NOT_FOUND, 1);
    cr_assert_not(physd_has_body(c, body));
    cr_assert_not(same_body(add_cube(c, 0, POINT(0, 0, 0)), body));
}

COMMON_CONTRACT(orders, one_about_a_removed_body_never_reaches_its_successor) {
    const physd_body_id old = add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_remove(c, old));
    const physd_body_id heir = add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_set_position(c, old, POINT(9, 0, 0)));
    cr_assert_eq(state_of(c, heir).position.x, 0);
    expect_refusal(c, PHYSD_NOT_FOUND, 4);
    cr_assert(state_of(c, heir).position.x == 0 && !physd_has_body(c, old));
}

COMMON_CONTRACT(orders, refusals_that_are_never_read_hold_nothing_up_and_are_counted) {
    enum { REFUSED = 70000, KEPT = 65536 };
    for (int i = 0; i < REFUSED; i++)
        MUST(c, physd_remove(c, physd_slot(0)));
    MUST(c, physd_sync(c, PATIENCE_MS));
    physd_error refusal;
    uint64_t in_order = 0;
    while (physd_next_refusal(c, &refusal) && refusal.order == in_order + 1)
        in_order++;
    cr_assert(in_order == KEPT && refusal.status == PHYSD_CAPACITY);
    assert_contains(refusal.message, "4464 more");
}

COMMON_CONTRACT(orders, free_slots_are_drawn_from_the_reserved_range) {
    cr_assert_eq(add_cube(c, PHYSD_FREE_SLOT, POINT(0, 0, 0)).slot, 0);
    add_cube(c, 101, POINT(0, 2, 0));
    MUST(c, physd_reserve_slots(c, 100, 3));
    const physd_body_id a = add_cube(c, PHYSD_FREE_SLOT, POINT(0, 4, 0));
    settle(c);
    const physd_body_id b = add_cube(c, PHYSD_FREE_SLOT, POINT(0, 6, 0));
    cr_assert(a.slot == 100 && b.slot == 102);
    EXPECT(c, PHYSD_CAPACITY,
           physd_add_static_box(c, PHYSD_FREE_SLOT, POINT(0, 0, 0), VEC(1, 1, 1), NULL));
    MUST(c, physd_remove(c, b));
    cr_assert_eq(add_cube(c, PHYSD_FREE_SLOT, POINT(0, 6, 0)).slot, 102);
    MUST(c, physd_reserve_slots(c, 65000, 1000));
    expect_refusal(c, PHYSD_OUT_OF_RANGE, physd_last_order(c));
}

COMMON_CONTRACT(orders, names_map_both_ways_and_go_with_their_owner) {
    const physd_body_id hero = add_cube(c, 3, POINT(0, 0, 0)), foe = add_cube(c, 4, POINT(2, 0, 0));
    MUST(c, physd_name_body(c, hero, "hero"));
    EXPECT(c, PHYSD_NAME_IN_USE, physd_name_body(c, foe, "hero"));
    MUST(c, physd_name_body(c, hero, physd_body_name(c, hero)));
    physd_body_id found;
    MUST(c, physd_find_body(c, "hero", &found));
    cr_assert(same_body(found, hero) && !physd_body_name(c, foe));
    cr_assert_str_eq(physd_body_name(c, physd_slot(3)), "hero");

    MUST(c, physd_remove(c, hero));
    cr_assert_null(physd_body_name(c, add_cube(c, 3, POINT(0, 0, 0))));
    EXPECT(c, PHYSD_NOT_FOUND, physd_find_body(c, "hero", &found));
    MUST(c, physd_name_body(c, foe, "hero"));
    MUST(c, physd_name_body(c, foe, NULL));
    EXPECT(c, PHYSD_NOT_FOUND, physd_find_body(c, "hero", &found));
    EXPECT(c, PHYSD_NOT_FOUND, physd_name_body(c, hero, "ghost"));
}

HOSTED_CONTRACT(orders, a_joint_is_added_read_changed_and_goes_with_its_body) {
    physd_body_id hook;
    MUST(c, physd_add_static_box(c, 0, POINT(0, 3, 0), VEC(1, 1, 1), &hook));
    const physd_body_id weight = add_cube(c, 1, POINT(0, 0, 0));
    physd_joint_def def = physd_joint_defaults(PHYSD_JOINT_BALL, hook, weight);
    def.anchor = POINT(0, 2, 0);
    physd_joint_id rope, found;
    physd_joint_state state;
    MUST(c, physd_add_joint(c, PHYSD_FREE_SLOT, &def, &rope));
    MUST(c, physd_name_joint(c, rope, "rope"));
    EXPECT(c, PHYSD_PENDING, physd_joint(c, rope, &state, sizeof state));
    run_ticks(c, 20);
    MUST(c, physd_find_joint(c, "rope", &found));
    MUST(c, physd_joint(c, found, &state, sizeof state));
    cr_assert(state.type == PHYSD_JOINT_BALL && same_body(state.b, weight));
    ASSERT_NEAR(state.force.y, 9.81, 0.05);

    def.break_force = 1;
    MUST(c, physd_set_joint(c, rope, &def, PHYSD_SET_JOINT_BREAK_FORCE));
    run_ticks(c, 2);
    cr_assert(!physd_has_joint(c, rope) && !physd_joint_name(c, rope));

    for (int by_its_body = 0; by_its_body < 2; by_its_body++) {
        MUST(c, physd_add_joint(c, 0, &def, &rope));
        settle(c);
        cr_assert(physd_has_joint(c, rope));
        MUST(c, by_its_body ? physd_remove(c, weight) : physd_remove_joint(c, rope));
        cr_assert_not(physd_has_joint(c, rope));
    }
}

COMMON_CONTRACT(orders, a_wait_that_cannot_end_runs_out) {
    EXPECT(c, PHYSD_TIMEOUT, physd_wait(c, PHYSD_WAIT_TICK, 1, 20));
    EXPECT(c, PHYSD_INVALID, physd_wait(c, PHYSD_WAIT_ORDER, 1, PHYSD_FOREVER));
}
