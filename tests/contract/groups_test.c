#include "tests/contract/contract.h"

CONTRACT_SUITE(groups);

static physd_status poll_hit(physd_connection *c, physd_ticket ticket) {
    return physd_poll_hit(c, ticket, &(physd_hit){0}, sizeof(physd_hit));
}

COMMON_CONTRACT(groups, nothing_applies_before_the_end_and_no_step_splits_it) {
    MUST(c, physd_set_manual_stepping(c, false));
    MUST(c, physd_begin_group(c));
    const physd_body_id first = add_cube(c, 0, POINT(0, 0, 0));
    const physd_ticket ticket = ask_down(c, 0, 0);
    settle(c);
    MUST(c, physd_wait(c, PHYSD_WAIT_TICK, frame_of(c).tick + 3, PATIENCE_MS));
    cr_assert(world_of(c).bodies == 0 && state_of(c, first).pending);
    EXPECT(c, PHYSD_PENDING, poll_hit(c, ticket));

    const physd_body_id second = add_cube(c, 1, POINT(5, 0, 0));
    MUST(c, physd_end_group(c));
    ASSERT_NEAR(await_hit(c, ticket).point.y, 0.5, 1e-4);
    settle(c);
    MUST(c, physd_wait(c, PHYSD_WAIT_TICK, frame_of(c).tick + 2, PATIENCE_MS));
    cr_assert_lt(state_of(c, first).position.y, 0);
    cr_assert_eq(state_of(c, first).position.y, state_of(c, second).position.y);
}

COMMON_CONTRACT(groups, one_refusal_refuses_all) {
    const uint64_t hash = frame_of(c).hash;
    MUST(c, physd_begin_group(c));
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    const physd_ticket ticket = ask_down(c, 0, 0);
    MUST(c, physd_remove(c, physd_slot(9)));
    const uint64_t culprit = physd_last_order(c);
    MUST(c, physd_set_gravity(c, VEC(1, 0, 0)));
    MUST(c, physd_end_group(c));
    assert_contains(expect_refusal(c, PHYSD_NOT_FOUND, culprit).message, "whole group");
    cr_assert(frame_of(c).hash == hash && !physd_has_body(c, cube));
    EXPECT(c, PHYSD_NOT_FOUND, poll_hit(c, ticket));
    EXPECT(c, PHYSD_GONE, poll_hit(c, ticket));
    cr_assert_eq(counters_of(c).in_flight, 0);
}

HOSTED_CONTRACT(groups, a_shape_that_cannot_be_built_refuses_all) {
    const physd_vec3 flat[] = {{0, 0, 0}, {1, 0, 0}, {0, 0, 1}, {1, 0, 1}};
    physd_shape_def hull = physd_shape_defaults(PHYSD_SHAPE_HULL);
    hull.points = (physd_array){flat, 4, sizeof *flat};
    MUST(c, physd_begin_group(c));
    const physd_ticket before = ask_down(c, 0, 0);
    MUST(c, physd_add_shape(c, 0, &hull, NULL));
    add_cube(c, 0, POINT(0, 0, 0));
    const physd_ticket after = ask_down(c, 0, 0);
    MUST(c, physd_end_group(c));
    expect_refusal(c, PHYSD_INVALID, before + 1);
    cr_assert_eq(world_of(c).bodies, 0);
    EXPECT(c, PHYSD_INVALID, poll_hit(c, before));
    EXPECT(c, PHYSD_INVALID, poll_hit(c, after));
}

COMMON_CONTRACT(groups, a_failed_call_inside_cancels_it) {
    MUST(c, physd_begin_group(c));
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    EXPECT(c, PHYSD_INVALID, physd_step(c, 1));
    EXPECT(c, PHYSD_INVALID, physd_begin_group(c));
    EXPECT(c, PHYSD_INVALID, physd_end_group(c));
    assert_contains(LAST_MESSAGE(c), "step cannot be part of a group");
    cr_assert_not(physd_has_body(c, cube));
    settle(c);
    cr_assert_eq(world_of(c).bodies, 0);
    EXPECT(c, PHYSD_INVALID, physd_end_group(c));
    assert_contains(LAST_MESSAGE(c), "no open group");
}

COMMON_CONTRACT(groups, a_cancelled_one_leaves_nothing) {
    const physd_body_id kept = add_cube(c, 0, POINT(0, 0, 0));
    settle(c);
    MUST(c, physd_begin_group(c));
    MUST(c, physd_remove(c, kept));
    const physd_ticket ticket = ask_down(c, 0, 0);
    MUST(c, physd_cancel_group(c));
    cr_assert(physd_has_body(c, kept));
    settle(c);
    cr_assert_eq(world_of(c).bodies, 1);
    EXPECT(c, PHYSD_GONE, poll_hit(c, ticket));
}

COMMON_CONTRACT(groups, early_ones_wait_aside_for_their_ticks) {
    switch_gravity_off(c);
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    physd_ticket asked[2];
    for (int i = 0; i < 2; i++) { // the later tick first
        MUST(c, physd_begin_group_at(c, i == 0 ? 8 : 5));
        MUST(c, physd_apply_impulse(c, cube, VEC(i == 0 ? -6 : 6, 0, 0), NULL));
        asked[i] = ask_down(c, 0, 0);
        MUST(c, physd_end_group(c));
    }
    cr_assert_eq(await_hit(c, ask_down(c, 0, 0)).tick, 0, "they hold up nothing");
    run_ticks(c, 4);
    cr_assert_eq(state_of(c, cube).velocity.x, 0);
    EXPECT(c, PHYSD_PENDING, poll_hit(c, asked[1]));
    run_ticks(c, 10);
    ASSERT_NEAR(state_of(c, cube).position.x, 0.3, 1e-5);
    cr_assert(await_hit(c, asked[0]).tick == 8 && await_hit(c, asked[1]).tick == 5);
}

COMMON_CONTRACT(groups, an_early_add_shows_until_it_is_real) {
    MUST(c, physd_begin_group_at(c, 5));
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_end_group(c));
    run_ticks(c, 4);
    cr_assert(state_of(c, cube).pending && world_of(c).bodies == 0);
    run_ticks(c, 1);
    cr_assert(!state_of(c, cube).pending && world_of(c).bodies == 1);
}

COMMON_CONTRACT(groups, a_late_one_applies_at_once_and_is_reported) {
    run_ticks(c, 5);
    for (uint32_t tick = 5; tick >= 4; tick--) {
        MUST(c, physd_begin_group_at(c, tick));
        add_cube(c, tick, POINT(tick, 0, 0));
        MUST(c, physd_end_group(c));
    }
    assert_contains(expect_refusal(c, PHYSD_LATE, 5).message, "tick 4");
    cr_assert_eq(world_of(c).bodies, 2);
}

COMMON_CONTRACT(groups, one_larger_than_the_ring_applies_whole) {
    enum { BODIES = 30000 };
    MUST(c, physd_begin_group(c));
    add_static_row(c, BODIES);
    MUST(c, physd_end_group(c));
    settle(c);
    cr_assert_eq(world_of(c).bodies, BODIES);
}
