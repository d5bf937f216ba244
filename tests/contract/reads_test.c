#include "tests/contract/contract.h"

CONTRACT_SUITE(reads);

enum { ROOM = 16 };

typedef struct some_poses {
    physd_pose items[ROOM];
    uint32_t count;
} some_poses;

typedef physd_status pose_reader(physd_connection *, physd_pose *, uint32_t, size_t, uint32_t *);

static some_poses read_poses(physd_connection *c, pose_reader *reader) {
    some_poses poses;
    MUST(c, reader(c, poses.items, ROOM, sizeof(physd_pose), &poses.count));
    return poses;
}

// NaN if it is not among them.
static double x_of(const some_poses *poses, physd_body_id body) {
    for (uint32_t i = 0; i < poses->count; i++)
        if (same_body(poses->items[i].body, body))
            return poses->items[i].position.x;
    return (double)NAN;
}

static physd_pose pose_at(physd_connection *c, physd_body_id body, float fraction) {
    physd_pose pose;
    MUST(c, physd_interpolated_pose(c, body, fraction, &pose, sizeof pose));
    return pose;
}

// At 1 m and 0.1 radians a tick.
static physd_body_id add_flier(physd_connection *c) {
    switch_gravity_off(c);
    const physd_shape_def ball = physd_sphere(0.5f);
    physd_body_def def = physd_body_defaults();
    def.shape = &ball;
    def.velocity.x = 60;
    def.angular_velocity.z = 6;
    physd_body_id flier;
    MUST(c, physd_add_body(c, PHYSD_FREE_SLOT, &def, &flier));
    return flier;
}

COMMON_CONTRACT(reads, the_mirror_stands_still_between_updates) {
    const physd_body_id flier = add_flier(c);
    settle(c);
    MUST(c, physd_step(c, 10));
    cr_assert_eq(await_hit(c, ask_down(c, 10, 0)).tick, 10);
    cr_assert_eq(frame_of(c).tick, 0);
    cr_assert_eq(state_of(c, flier).position.x, 0);
    settle(c);
    cr_assert_eq(frame_of(c).tick, 10);
    ASSERT_NEAR(state_of(c, flier).position.x, 10, 1e-4);
}

COMMON_CONTRACT(reads, a_change_while_paused_publishes_a_frame) {
    const physd_frame_info before = frame_of(c);
    add_cube(c, 0, POINT(0, 0, 0));
    settle(c);
    const physd_frame_info after = frame_of(c);
    cr_assert(before.orders == 0 && after.orders == 1);
    cr_assert(after.serial > before.serial);
    cr_assert(physd_where(c) == PHYSD_PLACE_HOST ? after.hash == 0 : after.hash != before.hash);
    cr_assert(after.tick == 0 && after.epoch == 0 && after.deadline_ns == 0 && !after.stale);
    const physd_world_info world = world_of(c);
    cr_assert(world.bodies == 1 && world.awake == 1 && world.clients == 0 && world.manual);
    cr_assert(world.rate_hz == 60 && world.substeps == 4 && world.max_bodies == 65536);
}

COMMON_CONTRACT(reads, a_running_world_keeps_a_schedule) {
    MUST(c, physd_set_manual_stepping(c, false));
    MUST(c, physd_wait(c, PHYSD_WAIT_TICK, 3, PATIENCE_MS));
    const physd_frame_info frame = frame_of(c);
    cr_assert_geq(frame.tick, 3);
    ASSERT_NEAR(frame.deadline_ns - frame.planned_ns, 1e9 / 60, 1);
    cr_assert_not(world_of(c).manual);
}

COMMON_CONTRACT(reads, a_new_body_shows_at_once_and_then_as_the_world_has_it) {
    const physd_shape_def box = physd_box(1, 2, 3);
    physd_body_def def = physd_body_defaults();
    def.shape = &box;
    def.position = POINT(500000.125, 2, 3);
    def.rotation = (physd_quat){0, 3, 0, 4};
    def.user = 0xfeedfacecafebeef;
    def.label = "crate";
    physd_body_id crate;
    MUST(c, physd_add_body(c, 7, &def, &crate));
    float mass = 0;
    EXPECT(c, PHYSD_PENDING, physd_mass(c, crate, &mass));

    for (int settled = 0; settled < 2; settled++, settle(c)) {
        const physd_body_state state = state_of(c, physd_slot(7));
        cr_assert(same_body(state.body, crate) && state.pending == !settled);
        cr_assert(state.user == def.user && state.shape == PHYSD_SHAPE_BOX && state.layer == 1);
        cr_assert_str_eq(state.label, "crate");
        ASSERT_NEAR(state.position.x, 500000.125, 1e-9);
        ASSERT_NEAR(state.rotation.y, 0.6, 1e-6);
    }
    MUST(c, physd_mass(c, crate, &mass));
    ASSERT_NEAR(mass, 6000, 0.01);
}

COMMON_CONTRACT(reads, a_removed_body_is_absent_at_once) {
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    settle(c);
    MUST(c, physd_remove(c, cube));
    for (int settled = 0; settled < 2; settled++, settle(c)) {
        cr_assert_not(physd_has_body(c, cube));
        EXPECT(c, PHYSD_NOT_FOUND, physd_body(c, cube, &(physd_body_state){0}, 8));
        cr_assert_eq(read_poses(c, physd_poses).count, 0);
    }
}

COMMON_CONTRACT(reads, clearing_shows_at_once_and_spares_what_comes_after) {
    add_static_row(c, 3);
    settle(c);
    add_cube(c, 3, POINT(0, 5, 0));
    MUST(c, physd_clear(c));
    const physd_body_id heir = add_cube(c, 1, POINT(9, 0, 0));
    for (int settled = 0; settled < 2; settled++, settle(c)) {
        const some_poses poses = read_poses(c, physd_poses);
        cr_assert(poses.count == 1 && x_of(&poses, heir) == 9);
        cr_assert_not(physd_has_body(c, physd_slot(0)) || physd_has_body(c, physd_slot(3)));
    }
}

COMMON_CONTRACT(reads, a_body_that_is_always_being_steered_still_shows_where_it_is) {
    const physd_body_id flier = add_flier(c);
    physd_body_def def = physd_body_defaults();
    def.velocity.x = 60;
    for (int tick = 1; tick <= 3; tick++) {
        MUST(c, physd_step(c, 1));
        const uint64_t step = physd_last_order(c);
        MUST(c, physd_begin_group_at(c, 100)); // so that this change is sure to be pending
        MUST(c, physd_set_body(c, flier, &def, PHYSD_SET_BODY_VELOCITY));
        MUST(c, physd_end_group(c));
        MUST(c, physd_wait(c, PHYSD_WAIT_ORDER, step, PATIENCE_MS));
        cr_assert(state_of(c, flier).pending);
        ASSERT_NEAR(state_of(c, flier).position.x, tick, 1e-4);
    }
}

COMMON_CONTRACT(reads, poses_come_in_bulk_with_the_callers_own_changes) {
    add_static_row(c, 4);
    settle(c);
    const physd_body_id moved = state_of(c, physd_slot(1)).body;
    MUST(c, physd_set_position(c, moved, POINT(50, 0, 0)));
    const physd_body_id added = add_cube(c, 9, POINT(60, 0, 0));
    for (uint32_t count = 5; count >= 4; count--) {
        const some_poses poses = read_poses(c, physd_poses);
        cr_assert(poses.count == count && x_of(&poses, moved) == 50 && x_of(&poses, added) == 60);
        cr_assert_eq(x_of(&poses, state_of(c, physd_slot(3)).body), 6);
        if (count == 5)
            MUST(c, physd_remove(c, physd_slot(0)));
    }
    uint32_t needed = 0;
    EXPECT(c, PHYSD_TOO_SMALL, physd_poses(c, NULL, 0, sizeof(physd_pose), &needed));
    cr_assert_eq(needed, 4);
}

COMMON_CONTRACT(reads, changed_poses_are_only_those) {
    add_ground(c, 5);
    const physd_body_id flier = add_flier(c);
    MUST(c, physd_set_position(c, flier, POINT(0, 10, 0)));
    settle(c);
    cr_assert_eq(read_poses(c, physd_changed_poses).count, 2);
    cr_assert_eq(read_poses(c, physd_changed_poses).count, 0);
    run_ticks(c, 2);
    const some_poses poses = read_poses(c, physd_changed_poses);
    cr_assert_eq(poses.count, 1);
    ASSERT_NEAR(x_of(&poses, flier), 2, 1e-4);
}

COMMON_CONTRACT(reads, results_fit_the_structs_of_other_releases) {
    const physd_body_id cube = add_cube(c, 0, POINT(1, 2, 3));
    add_cube(c, 1, POINT(1, 5, 3));
    settle(c);
    physd_body_state older = {.user = 77};
    MUST(c, physd_body(c, cube, &older, offsetof(physd_body_state, rotation)));
    cr_assert(older.position.z == 3 && older.rotation.w == 0 && older.user == 77);

    struct {
        physd_pose pose;
        uint64_t later;
    } newer[2] = {{.later = 1}, {.later = 1}};
    uint32_t count = 0;
    MUST(c, physd_poses(c, &newer->pose, 2, sizeof *newer, &count));
    cr_assert(count == 2 && newer[1].pose.position.z == 3 && !newer[0].later && !newer[1].later);
}

COMMON_CONTRACT(reads, interpolation_lies_between_the_last_two_ticks) {
    const physd_body_id flier = add_flier(c);
    run_ticks(c, 5);
    ASSERT_NEAR(pose_at(c, flier, 0).position.x, 4, 1e-4);
    const physd_pose pose = pose_at(c, flier, 0.25f);
    ASSERT_NEAR(pose.position.x, 4.25, 1e-4);
    ASSERT_NEAR(2 * atan2f(pose.rotation.z, pose.rotation.w), 0.425, 1e-3);
    ASSERT_NEAR(pose_at(c, flier, PHYSD_BY_CLOCK).position.x, 5, 1e-4); // paused, it is at rest

    some_poses poses;
    MUST(c, physd_interpolated_poses(c, 0.5f, poses.items, ROOM, sizeof pose, &poses.count));
    ASSERT_NEAR(x_of(&poses, flier), 4.5, 1e-4);
    EXPECT(c, PHYSD_INVALID, physd_interpolated_pose(c, flier, NAN, poses.items, sizeof pose));
}

COMMON_CONTRACT(reads, a_teleport_is_not_smeared) {
    const physd_body_id flier = add_flier(c);
    run_ticks(c, 2);
    MUST(c, physd_set_position(c, flier, POINT(1000, 0, 0)));
    cr_assert_eq(pose_at(c, flier, 0.5f).position.x, 1000);
    run_ticks(c, 1);
    ASSERT_NEAR(pose_at(c, flier, 0).position.x, 1000.5, 0.501);
    run_ticks(c, 1);
    ASSERT_NEAR(pose_at(c, flier, 0.5f).position.x, 1001.5, 1e-3);
}

HOSTED_CONTRACT(reads, a_reader_that_was_lapped_is_whole_again) {
    const physd_body_id flier = add_flier(c);
    add_cube(c, 5000, POINT(0, 50, 0));
    settle(c);
    MUST(c, physd_remove(c, physd_slot(5000)));
    MUST(c, physd_step(c, 20000)); // more frames than the log holds
    await_hit(c, ask_down(c, 0, 0));
    settle(c);
    cr_assert(frame_of(c).tick == 20000 && !frame_of(c).stale);
    cr_assert_eq(read_poses(c, physd_poses).count, 1);
    ASSERT_NEAR(state_of(c, flier).position.x, 20000, 0.1);
}

COMMON_CONTRACT(reads, contacts_and_grounded_follow_the_bodies) {
    const physd_body_id top = add_cube(c, 0, POINT(0, 1.5, 0));
    const physd_body_id ground = add_ground(c, 9), middle = add_cube(c, 4, POINT(0, 0.5, 0));
    const physd_body_id falling = add_cube(c, 2, POINT(9, 50, 0));
    run_ticks(c, 20);
    physd_contact contacts[2];
    uint32_t count = 0;
    EXPECT(c, PHYSD_TOO_SMALL, physd_contacts(c, middle, contacts, 1, sizeof *contacts, &count));
    MUST(c, physd_contacts(c, middle, contacts, count, sizeof *contacts, &count));
    cr_assert(count == 2 && same_body(contacts[0].other, top) &&
              same_body(contacts[1].other, ground));
    ASSERT_NEAR(contacts[0].normal.y, -1, 1e-3);
    ASSERT_NEAR(contacts[1].normal.y, 1, 1e-3);
    ASSERT_NEAR(contacts[1].point.y, 0, 0.01);
    ASSERT_NEAR(contacts[1].impulse, 2 * 9.81 / 60, 0.01);

    bool grounded[3];
    MUST(c, physd_grounded(c, top, &grounded[0]));
    MUST(c, physd_grounded(c, falling, &grounded[1]));
    MUST(c, physd_remove(c, ground));
    MUST(c, physd_grounded(c, middle, &grounded[2]));
    cr_assert(grounded[0] && !grounded[1] && !grounded[2]);
}

COMMON_CONTRACT(reads, contact_lists_survive_churn) {
    enum { CUBES = 40 };
    const physd_body_id ground = add_ground(c, CUBES);
    unsigned seed = 1;
    for (int round = 0; round < 20; round++) {
        for (int change = 0; change < 15; change++) {
            const uint32_t slot = (uint32_t)rand_r(&seed) % CUBES;
            if (physd_has_body(c, physd_slot(slot)))
                MUST(c, physd_remove(c, physd_slot(slot)));
            else
                add_cube(c, slot, POINT(2.0 * slot, 0.5, 0));
        }
        run_ticks(c, 2);
        physd_contact contacts[CUBES];
        uint32_t count = 0, expected = 0;
        MUST(c, physd_contacts(c, ground, contacts, CUBES, sizeof *contacts, &count));
        for (uint32_t slot = 0; slot < CUBES; slot++)
            if (physd_has_body(c, physd_slot(slot)))
                cr_assert(expected < count && contacts[expected++].other.slot == slot);
        cr_assert_eq(count, expected);
    }
}
