#include "tests/contract/contract.h"

CONTRACT_SUITE(characters);

// Of the default size, with its feet at `y`.
static physd_body_id add_walker(physd_connection *c, double y) {
    physd_character_def def = physd_character_defaults();
    def.position.y = y + 0.9;
    def.label = "walker";
    physd_body_id walker;
    MUST(c, physd_add_character(c, PHYSD_FREE_SLOT, &def, &walker));
    return walker;
}

// Asserts that every kind of read has it there.
static void assert_reads(physd_connection *c, physd_body_id walker, double x, bool grounded) {
    physd_point position;
    MUST(c, physd_character_position(c, walker, &position));
    ASSERT_NEAR(position.x, x, 1e-4);
    cr_assert_eq(state_of(c, walker).position.x, position.x);

    physd_pose poses[4];
    uint32_t count = 0, seen = 0;
    MUST(c, physd_poses(c, poses, 4, sizeof *poses, &count));
    for (uint32_t i = 0; i < count; i++)
        seen += same_body(poses[i].body, walker) && poses[i].position.x == position.x;
    cr_assert_eq(seen, 1);

    bool as_character = !grounded, as_body = !grounded;
    MUST(c, physd_character_grounded(c, walker, &as_character));
    MUST(c, physd_grounded(c, walker, &as_body));
    cr_assert(as_character == grounded && as_body == grounded);
}

static double drawn_x(physd_connection *c, physd_body_id body, float fraction) {
    physd_pose pose;
    MUST(c, physd_interpolated_pose(c, body, fraction, &pose, sizeof pose));
    return pose.position.x;
}

HOSTED_CONTRACT(characters, a_new_one_shows_at_once_and_a_removed_one_is_absent) {
    const physd_body_id ground = add_ground(c, 0);
    MUST(c, physd_reserve_slots(c, 10, 5));
    const physd_body_id walker = add_walker(c, 0);
    cr_assert_eq(walker.slot, 10);
    for (int settled = 0; settled < 2; settled++) {
        const physd_body_state state = state_of(c, walker);
        cr_assert(state.character && state.pending == !settled &&
                  state.type == PHYSD_BODY_KINEMATIC && state.shape == PHYSD_SHAPE_CAPSULE &&
                  state.position.y == 0.9);
        cr_assert_str_eq(state.label, "walker");
        cr_assert(physd_has_character(c, walker) && !physd_has_character(c, ground));
        EXPECT(c, PHYSD_NOT_FOUND, physd_character_position(c, ground, &(physd_point){0}));
        settle(c);
    }
    MUST(c, physd_remove(c, walker));
    cr_assert_not(physd_has_character(c, walker));
    cr_assert_not(physd_has_character(c, add_cube(c, 10, POINT(0, 5, 0))));
}

HOSTED_CONTRACT(characters, a_move_says_how_it_ended) {
    physd_body_id belt;
    physd_shape_def slab = physd_box(20, 2, 20);
    slab.material = 3;
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_STATIC;
    def.shape = &slab;
    def.position.y = -1;
    def.surface_velocity.z = 2;
    MUST(c, physd_add_body(c, 0, &def, &belt));
    MUST(c, physd_add_static_box(c, 1, POINT(3, 0, 0), VEC(2, 9, 9), NULL));
    const physd_body_id walker = add_walker(c, 1);

    const physd_ticket ticket = ask_move(c, walker, VEC(5, -5, 0));
    EXPECT(c, PHYSD_WRONG_POLL, physd_poll_hit(c, ticket, &(physd_hit){0}, sizeof(physd_hit)));
    assert_contains(LAST_MESSAGE(c), "needs physd_poll_moved");
    const physd_moved moved = await_moved(c, ticket);
    cr_assert(moved.found && moved.grounded && moved.wall && !moved.ceiling);
    cr_assert(same_body(moved.body, walker) && same_body(moved.ground, belt));
    cr_assert_eq(moved.ground_material, 3);
    ASSERT_NEAR(moved.position.x, 1.7, 0.005);
    ASSERT_NEAR(moved.position.y, 0.9, 0.005);
    ASSERT_NEAR(moved.ground_normal.y, 1, 1e-5);
    ASSERT_NEAR(moved.ground_velocity.z, 2, 1e-4);

    physd_ticket cast;
    MUST(c, physd_ask_cast_character(c, walker, POINT(-2, 2, 0), VEC(9, 0, 0), &cast));
    ASSERT_NEAR(await_hit(c, cast).distance, 3.7, 0.005);
}

HOSTED_CONTRACT(characters, a_missing_one_is_answered_by_none) {
    const physd_body_id ground = add_ground(c, 0), gone = add_walker(c, 0);
    MUST(c, physd_remove(c, gone));
    const physd_character_def def = physd_character_defaults();
    MUST(c, physd_add_character(c, gone.slot, &def, NULL));
    const physd_body_id missing[] = {ground, gone, physd_slot(77)};
    for (size_t i = 0; i < sizeof missing / sizeof *missing; i++) {
        cr_assert_not(await_moved(c, ask_move(c, missing[i], VEC(1, 0, 0))).found);
        physd_ticket cast;
        MUST(c, physd_ask_cast_character(c, missing[i], POINT(0, 5, 0), VEC(0, -9, 0), &cast));
        cr_assert_not(await_hit(c, cast).found);
    }
}

// No update comes between the polls and the reads.
HOSTED_CONTRACT(characters, one_reads_as_new_as_its_last_polled_move) {
    add_ground(c, 0);
    const physd_body_id walker = add_walker(c, 1);
    settle(c);
    const physd_ticket first = ask_move(c, walker, VEC(1, 0, 0));
    const physd_ticket second = ask_move(c, walker, VEC(1, 0, 0));
    const physd_ticket third = ask_move(c, walker, VEC(1, -2, 0));
    await_moved(c, first);
    assert_reads(c, walker, 1, false);

    physd_answer answer;
    MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, third, PATIENCE_MS));
    MUST(c, physd_poll(c, third, &answer, sizeof answer));
    cr_assert(answer.kind == PHYSD_ANSWER_MOVED && answer.items.count == 1);
    assert_reads(c, walker, 3, true);
    await_moved(c, second);
    assert_reads(c, walker, 3, true);

    const physd_ticket stale = ask_move(c, walker, VEC(1, 0, 0));
    MUST(c, physd_forget(c, ask_move(c, walker, VEC(1, 0, 0))));
    settle(c);
    await_moved(c, stale);
    assert_reads(c, walker, 5, true);
}

HOSTED_CONTRACT(characters, the_later_of_a_move_and_a_teleport_shows) {
    add_ground(c, 0);
    const physd_body_id walker = add_walker(c, 0);
    const physd_ticket before = ask_move(c, walker, VEC(1, 0, 0));
    MUST(c, physd_set_character_position(c, walker, POINT(10, 0.9, 0)));
    const physd_ticket after = ask_move(c, walker, VEC(1, 0, 0));
    await_moved(c, before);
    assert_reads(c, walker, 10, false);
    await_moved(c, after);
    assert_reads(c, walker, 11, true);

    MUST(c, physd_begin_group(c));
    MUST(c, physd_set_character_position(c, walker, POINT(20, 0.9, 0)));
    assert_reads(c, walker, 20, false);
    MUST(c, physd_cancel_group(c));
    assert_reads(c, walker, 11, true);
}

HOSTED_CONTRACT(characters, a_move_is_not_taken_for_its_successors) {
    const physd_body_id first = add_walker(c, 0);
    const physd_ticket ticket = ask_move(c, first, VEC(1, 0, 0));
    MUST(c, physd_remove(c, first));
    const physd_character_def def = physd_character_defaults();
    physd_body_id second;
    MUST(c, physd_add_character(c, first.slot, &def, &second));
    cr_assert(same_body(await_moved(c, ticket).body, first));
    assert_reads(c, second, 0, false);
}

HOSTED_CONTRACT(characters, crouching_keeps_the_feet_in_place_and_rising_needs_room) {
    add_ground(c, 0);
    MUST(c, physd_add_static_box(c, 1, POINT(3, 2.2, 0), VEC(2, 2, 2), NULL));
    const physd_body_id walker = add_walker(c, 0);
    physd_character_def def = physd_character_defaults();
    def.height = 1;
    MUST(c, physd_set_character(c, walker, &def, PHYSD_SET_CHARACTER_HEIGHT));
    const physd_moved moved = await_moved(c, ask_move(c, walker, VEC(3, 0, 0)));
    ASSERT_NEAR(moved.position.x, 3, 1e-4);
    ASSERT_NEAR(moved.position.y, 0.5, 1e-4);
    def.height = 1.8f;
    MUST(c, physd_set_character(c, walker, &def, PHYSD_SET_CHARACTER_HEIGHT));
    expect_refusal(c, PHYSD_NO_ROOM, physd_last_order(c));
    ASSERT_NEAR(state_of(c, walker).position.y, 0.5, 1e-4);
}

HOSTED_CONTRACT(characters, two_crouch_in_one_group) {
    add_ground(c, 0);
    const physd_body_id walkers[] = {add_walker(c, 0), add_walker(c, 5)};
    physd_character_def def = physd_character_defaults();
    def.height = 1;
    MUST(c, physd_begin_group(c));
    for (int i = 0; i < 2; i++)
        MUST(c, physd_set_character(c, walkers[i], &def, PHYSD_SET_CHARACTER_HEIGHT));
    MUST(c, physd_end_group(c));
    settle(c);
    for (int i = 0; i < 2; i++)
        ASSERT_NEAR(state_of(c, walkers[i]).position.y, 5 * i + 0.5, 1e-4);
}

HOSTED_CONTRACT(characters, one_with_a_shared_shape_walks_on_a_ceiling_and_names_what_it_hit) {
    const physd_shape_def box = physd_box(1, 2, 1);
    physd_shape_id shared;
    MUST(c, physd_add_shape(c, 0, &box, &shared));
    const physd_shape_def form = physd_shared(shared);
    physd_body_id ceiling, walker;
    MUST(c, physd_add_static_box(c, 0, POINT(0, 5.5, 0), VEC(9, 1, 9), &ceiling));
    physd_character_def def = physd_character_defaults();
    def.shape = &form;
    def.up = VEC(0, -2, 0);
    MUST(c, physd_add_character(c, 1, &def, &walker));
    ASSERT_NEAR(state_of(c, walker).rotation.z, 1, 1e-6);
    const physd_moved moved = await_moved(c, ask_move(c, walker, VEC(0, 9, 0)));
    ASSERT_NEAR(moved.position.y, 4, 1e-3);
    cr_assert(moved.grounded && moved.hit_count == 1 && same_body(moved.hits[0].body, ceiling));
}

// It moves 1 m a tick. Whether a move gets a frame of its own, and when that is seen, must not
// show.
HOSTED_CONTRACT(characters, moves_between_ticks_are_drawn_smoothly) {
    add_ground(c, 0);
    const physd_body_id walker = add_walker(c, 0);
    run_ticks(c, 1);
    for (int x = 0; x < 12; x++) {
        const double before = drawn_x(c, walker, 0.75f);
        for (int half = 0; half < 2; half++) {
            await_moved(c, ask_move(c, walker, VEC(0.5f, 0, 0)));
            if (x >> half & 1)
                settle(c);
            cr_assert_eq(drawn_x(c, walker, 0.75f), before);
        }
        run_ticks(c, 1);
        ASSERT_NEAR(drawn_x(c, walker, 0), x, 1e-4);
        ASSERT_NEAR(drawn_x(c, walker, 0.25f), x + 0.25, 1e-4);
    }
    run_ticks(c, 1);
    ASSERT_NEAR(drawn_x(c, walker, 0), 12, 1e-4);

    MUST(c, physd_set_character_position(c, walker, POINT(-30, 0.9, 0)));
    for (int tick = 0; tick < 2; tick++) {
        ASSERT_NEAR(drawn_x(c, walker, 0.5f), -30, 1e-4);
        run_ticks(c, 1);
    }
}

Test(characters, an_observer_may_cast_one_but_not_move_it) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    add_ground(c, 0);
    const physd_body_id walker = add_walker(c, 0);
    settle(c);
    physd_options options = physd_options_defaults();
    options.observer = true;
    physd_connection *observer = connect_with(options);
    physd_ticket ticket;
    EXPECT(observer, PHYSD_DENIED,
           physd_ask_move_character(observer, walker, VEC(1, 0, 0), &ticket));
    MUST(observer,
         physd_ask_cast_character(observer, walker, POINT(0, 5, 0), VEC(0, -9, 0), &ticket));
    ASSERT_NEAR(await_hit(observer, ticket).distance, 4.1, 0.005);
    disconnect(observer);
    disconnect(c);
    daemon_stop(&d);
}
