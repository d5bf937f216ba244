// Many bodies in one call, their filters, and the user bits and parts that come back.
#include "tests/contract/contract.h"

#include <inttypes.h>

CONTRACT_SUITE(bodies);

static physd_body_id add_with(physd_connection *c, uint32_t slot, physd_body_def def) {
    const physd_shape_def cube = physd_box(1, 1, 1);
    def.shape = def.shape ? def.shape : &cube;
    physd_body_id id;
    MUST(c, physd_add_body(c, slot, &def, &id));
    return id;
}

static physd_body_id add_marked(physd_connection *c, uint32_t slot, physd_body_type type, double y,
                                uint64_t user) {
    physd_body_def def = physd_body_defaults();
    def.type = type, def.position.y = y, def.user = user;
    return add_with(c, slot, def);
}

COMMON_CONTRACT(bodies, poses_are_set_and_read_in_bulk_and_show_at_once) {
    enum { COUNT = 500 };
    static physd_body_id ids[COUNT + 1];
    static physd_point positions[COUNT];
    static physd_quat rotations[COUNT];
    static physd_motion states[COUNT + 1];
    add_static_row(c, COUNT);
    for (uint32_t i = 0; i < COUNT; i++) {
        ids[i] = physd_slot(COUNT - 1 - i);
        positions[i] = POINT(3.0 * i, 5, 0.25);
        rotations[i] = (physd_quat){0, 3, 0, 4};
    }
    ids[COUNT] = physd_slot(COUNT);
    MUST(c, physd_set_poses(c, ids, positions, rotations, COUNT));
    positions[0].y = 6;
    MUST(c, physd_set_poses(c, ids, positions, NULL, 1));
    for (uint32_t round = 0; round < 2; round++, settle(c)) {
        MUST(c, physd_states(c, ids, COUNT + 1, states, sizeof *states));
        for (uint32_t i = 0; i < COUNT; i++)
            if (states[i].body.slot != ids[i].slot || states[i].position.x != positions[i].x ||
                states[i].position.y != positions[i].y ||
                fabsf(states[i].rotation.y - 0.6f) > 1e-6f)
                cr_assert_fail("state %u is wrong in round %u", i, round);
        cr_assert_eq(states[COUNT].body.generation, 0);
    }
    ASSERT_NEAR(await_hit(c, ask_down(c, 0, 0.25)).point.y, 6.5, 1e-4);
}

HOSTED_CONTRACT(bodies, poses_with_a_missing_body_move_none) {
    add_static_row(c, 2);
    const physd_body_id ids[] = {physd_slot(0), physd_slot(5)};
    physd_point positions[] = {POINT(0, 7, 0), POINT(0, 8, 0)};
    MUST(c, physd_set_poses(c, ids, positions, NULL, 2));
    assert_contains(expect_refusal(c, PHYSD_NOT_FOUND, physd_last_order(c)).message, "bodies[1]");
    cr_assert_eq(state_of(c, ids[0]).position.y, 0);
    positions[1].z = (double)NAN;
    EXPECT(c, PHYSD_INVALID, physd_set_poses(c, ids, positions, NULL, 2));
    assert_contains(LAST_MESSAGE(c), "positions[1]");
    EXPECT(
        c, PHYSD_OUT_OF_RANGE,
        physd_states(c, &(physd_body_id){1 << 23, 1}, 1, &(physd_motion){0}, sizeof(physd_motion)));
}

CONTRACT(bodies, a_body_reads_its_centre_and_its_inertia_also_while_disabled) {
    const physd_shape_def brick = physd_box(1, 2, 3);
    physd_body_def def = physd_body_defaults();
    def.shape = &brick, def.mass = 12, def.center_offset = VEC(0, -0.5f, 0), def.enabled = false;
    const physd_body_id id = add_with(c, 0, def);
    cr_assert_not(state_of(c, id).enabled);
    settle(c);
    const physd_body_state body = state_of(c, id);
    cr_assert(!body.enabled && body.mass == 12 && body.local_center.y == -0.5f);
    ASSERT_NEAR(body.inertia.x, 2 * 2 + 3 * 3, 1e-5);
    ASSERT_NEAR(body.inertia.y, 1 * 1 + 3 * 3, 1e-5);
    ASSERT_NEAR(body.inertia.z, 1 * 1 + 2 * 2, 1e-5);
    ASSERT_NEAR(body.inertia_axes.w, 1, 1e-6);
    def.type = PHYSD_BODY_STATIC;
    MUST(c, physd_set_body(c, id, &def, PHYSD_SET_BODY_TYPE));
    cr_assert_eq(state_of(c, id).inertia.x, 0);
}

HOSTED_CONTRACT(bodies, a_group_passes_through_itself_and_a_sleeper_hangs) {
    add_ground(c, 0);
    physd_body_def def = physd_body_defaults();
    def.group = 9, def.position.y = 0.5;
    add_with(c, 1, def);
    def.position.y = 3;
    const physd_body_id upper = add_with(c, 2, def);
    def.asleep = true;
    MUST(c, physd_set_body(c, upper, &def, PHYSD_SET_BODY_ASLEEP));
    cr_assert(state_of(c, upper).asleep);
    run_ticks(c, 30);
    cr_assert(state_of(c, upper).position.y == 3 && state_of(c, upper).group == 9);
    def.asleep = false;
    MUST(c, physd_set_body(c, upper, &def, PHYSD_SET_BODY_ASLEEP));
    run_ticks(c, 90);
    ASSERT_NEAR(state_of(c, upper).position.y, 0.5, 0.002);
}

CONTRACT(bodies, a_pair_is_ignored_in_the_group_that_adds_it) {
    MUST(c, physd_begin_group(c));
    const physd_body_id ground = add_ground(c, 0), cube = add_cube(c, 1, POINT(0, 0.5, 0));
    MUST(c, physd_ignore_pair(c, cube, ground, true));
    MUST(c, physd_end_group(c));
    run_ticks(c, 60);
    ASSERT_NEAR(state_of(c, cube).velocity.y, -9.81, 1e-3);
}

Test(bodies, a_host_names_the_filter_that_it_lacks) {
    physd_connection *c = connect_to_host(&ode_host);
    add_static_row(c, 2);
    EXPECT(c, PHYSD_UNSUPPORTED, physd_ignore_pair(c, physd_slot(0), physd_slot(1), true));
    assert_contains(LAST_MESSAGE(c), "ignore_pair");
    const physd_body_def def = physd_body_defaults();
    EXPECT(c, PHYSD_UNSUPPORTED, physd_set_body(c, physd_slot(0), &def, PHYSD_SET_BODY_QUERY_ONLY));
    assert_contains(LAST_MESSAGE(c), "query_only");
    disconnect(c);
}

// ---- User bits and parts ------------------------------------------------------------------------

static void expect_users(physd_connection *c, physd_event_kind kind, uint64_t a, uint64_t b) {
    physd_event event;
    cr_assert(skip_to_event(c, kind, &event));
    cr_assert(event.user_a == a && event.user_b == b, "%#" PRIx64 " and %#" PRIx64, event.user_a,
              event.user_b);
}

COMMON_CONTRACT(bodies, hits_and_events_carry_user_bits_also_of_a_body_that_has_been_replaced) {
    add_marked(c, 0, PHYSD_BODY_STATIC, 0, 5);
    const physd_body_id old = add_marked(c, 1, PHYSD_BODY_DYNAMIC, 1, UINT64_MAX);
    run_ticks(c, 3);
    cr_assert_eq(await_hit(c, ask_down(c, 0, 0)).user, UINT64_MAX);
    MUST(c, physd_begin_group(c));
    MUST(c, physd_remove(c, old));
    add_marked(c, 1, PHYSD_BODY_DYNAMIC, 1, 77);
    MUST(c, physd_end_group(c));
    run_ticks(c, 3);
    expect_users(c, PHYSD_EVENT_BEGIN, 5, UINT64_MAX);
    expect_users(c, PHYSD_EVENT_END, 5, UINT64_MAX);
    expect_users(c, PHYSD_EVENT_BEGIN, 5, 77);
}

CONTRACT(bodies, so_do_the_begins_and_ends_that_follow_a_rewind) {
    add_marked(c, 0, PHYSD_BODY_STATIC, 0, 5);
    const physd_body_id first = add_marked(c, 1, PHYSD_BODY_DYNAMIC, 1, 11);
    run_ticks(c, 3);
    MUST(c, physd_checkpoint(c, 0));
    MUST(c, physd_remove(c, first));
    add_marked(c, 1, PHYSD_BODY_DYNAMIC, 1, 22);
    run_ticks(c, 3);
    expect_users(c, PHYSD_EVENT_END, 5, 11);
    expect_users(c, PHYSD_EVENT_BEGIN, 5, 22);
    MUST(c, physd_rewind(c, 0));
    settle(c);
    expect_users(c, PHYSD_EVENT_END, 5, 22);
    expect_users(c, PHYSD_EVENT_BEGIN, 5, 11);
}

CONTRACT(bodies, a_contact_names_the_part_of_each_body_as_the_reader_sees_it) {
    const physd_shape_def cube = physd_box(1, 1, 1);
    const physd_child cubes[] = {
        {&cube, {-3, 0, 0}, {.w = 1}}, {&cube, {3, 0, 0}, {.w = 1}}, {&cube, {0, 0, 0}, {.w = 1}}};
    const physd_shape_def row = physd_compound(cubes, 3);
    physd_body_def def = physd_body_defaults();
    def.shape = &row, def.type = PHYSD_BODY_STATIC;
    const physd_body_id ids[] = {add_with(c, 0, def), add_cube(c, 1, POINT(0, 1, 0))};
    run_ticks(c, 3);
    for (uint32_t i = 0, count; i < 2; i++) {
        physd_contact contact;
        MUST(c, physd_contacts(c, ids[i], &contact, 1, sizeof contact, &count));
        cr_assert(count == 1 && contact.part == (i ? 0 : 2) && contact.other_part == (i ? 2 : 0));
    }
}
