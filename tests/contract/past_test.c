// The past as a game sees it: shots at what it drew, and its own character replayed in a group.
#include "tests/contract/contract.h"

CONTRACT_SUITE(past);

static physd_hit shoot_at(physd_connection *c, physd_point origin, double at) {
    physd_filter filter = physd_filter_defaults();
    filter.at = at;
    physd_ticket ticket;
    MUST(c, physd_ask_closest_point(c, origin, 0.5f, &filter, &ticket));
    return await_hit(c, ticket);
}

// 0.2 m beyond the end of a rod of 2 m along Y, or of a character, as it is drawn.
static physd_point beyond_tip(physd_connection *c, physd_body_id body, float fraction) {
    physd_pose pose;
    MUST(c, physd_interpolated_pose(c, body, fraction, &pose, sizeof pose));
    const double x = (double)pose.rotation.x, y = (double)pose.rotation.y,
                 z = (double)pose.rotation.z, w = (double)pose.rotation.w;
    return POINT(pose.position.x + 2.4 * (x * y - w * z),
                 pose.position.y + 1.2 - 2.4 * (x * x + z * z),
                 pose.position.z + 2.4 * (y * z + w * x));
}

CONTRACT(past, a_question_sees_bodies_where_a_client_drew_them) {
    enum { TICKS = 12 };
    const physd_shape_def rod = physd_capsule(0.1f, 2);
    physd_body_def def = physd_body_defaults();
    def.shape = &rod;
    def.center_offset = VEC(0, 0.7f, 0);
    def.velocity = VEC(20, 5, 0);
    def.angular_velocity = VEC(25, 0, 14);
    physd_character_def walker = physd_character_defaults();
    walker.position = POINT(0, 0, 50);
    walker.height = 2;
    physd_body_id bodies[2];
    MUST(c, physd_add_body(c, 0, &def, &bodies[0]));
    MUST(c, physd_add_character(c, 1, &walker, &bodies[1]));
    MUST(c, physd_set_history(c, TICKS, UINT64_MAX));
    settle(c);
    physd_point drawn[TICKS][2];
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        await_moved(c, ask_move(c, bodies[1], VEC(0.3f, 0.2f, 0)));
        if (tick == 5)
            MUST(c, physd_set_position(c, bodies[0], POINT(-30, 0, 0)));
        run_ticks(c, 1);
        for (uint32_t i = 0; i < 2; i++)
            drawn[tick][i] = beyond_tip(c, bodies[i], 0.375f);
    }
    MUST(c, physd_clear(c));
    for (uint32_t k = 0; k < 2 * TICKS; k++) {
        const uint32_t tick = k / 2;
        const physd_hit hit = shoot_at(c, drawn[tick][k % 2], tick + 0.375);
        cr_assert(same_body(hit.body, bodies[k % 2]), "tick %u", tick);
        ASSERT_NEAR(hit.distance, 0.2, 1e-5);
    }
}

CONTRACT(past, a_group_replays_a_character_wholly_or_not_at_all) {
    add_ground(c, 0);
    physd_character_def def = physd_character_defaults();
    def.position = POINT(0, 0.901, 0);
    physd_body_id player;
    MUST(c, physd_add_character(c, 1, &def, &player));
    MUST(c, physd_set_history(c, 20, UINT64_MAX));
    for (uint32_t tick = 0; tick < 10; tick++, run_ticks(c, 1))
        await_moved(c, ask_move(c, player, VEC(0.1f, -0.01f, 0)));

    for (uint32_t ticks = 7; ticks >= 6; ticks--) { // the first goes past the present
        MUST(c, physd_begin_group(c));
        MUST(c, physd_rewind_bodies(c, &player, 1, 4));
        MUST(c, physd_set_character_position(c, player, POINT(0.4, 0.901, 3)));
        for (uint32_t i = 0; i < ticks; i++) {
            physd_forget(c, ask_move(c, player, VEC(0.1f, -0.01f, 0)));
            MUST(c, physd_step_bodies(c, 1));
        }
        const uint64_t last_step = physd_last_order(c);
        MUST(c, physd_end_group(c));
        if (ticks == 7)
            expect_refusal(c, PHYSD_INVALID, last_step);
        settle(c);
        ASSERT_NEAR(state_of(c, player).position.x, 1, 1e-5);
        ASSERT_NEAR(state_of(c, player).position.z, ticks == 7 ? 0 : 3, 1e-5);
    }
    cr_assert(frame_of(c).tick == 10 && frame_of(c).epoch == 0);
}

Test(past, a_host_says_that_it_has_none) {
    physd_connection *c = connect_to_host(&relay_host);
    physd_filter filter = physd_filter_defaults();
    filter.at = 0;
    physd_ticket ticket;
    EXPECT(c, PHYSD_UNSUPPORTED, physd_set_history(c, 9, 1));
    EXPECT(c, PHYSD_UNSUPPORTED, physd_step_bodies(c, 1));
    EXPECT(c, PHYSD_UNSUPPORTED, physd_ask_overlap_sphere(c, POINT(0, 0, 0), 1, &filter, &ticket));
    cr_assert_not_null(strstr(LAST_MESSAGE(c), "`at`"));
    disconnect(c);
}
