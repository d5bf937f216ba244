// When time jumps: checkpoints, rewinds, snapshots and restores, as a game sees them.
#include "tests/contract/contract.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

CONTRACT_SUITE(time_jumps);

static physd_saved await_saved(physd_connection *c, physd_ticket ticket, physd_status expected) {
    physd_saved saved = {0};
    MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS));
    EXPECT(c, expected, physd_poll_saved(c, ticket, &saved, sizeof saved));
    return saved;
}

static int save_in_memory(physd_connection *c) {
    const int file = memfd_create("snapshot", MFD_CLOEXEC);
    physd_ticket ticket;
    MUST(c, physd_snapshot(c, file, &ticket));
    await_saved(c, ticket, PHYSD_OK);
    return file;
}

static void restore(physd_connection *c, int file, physd_status expected) {
    physd_ticket ticket;
    MUST(c, physd_restore(c, file, &ticket));
    await_saved(c, ticket, expected);
}

CONTRACT(time_jumps, a_rewind_raises_the_epoch_of_frames_events_and_answers) {
    add_ground(c, 0);
    add_cube(c, 1, POINT(0, 0.6, 0));
    MUST(c, physd_checkpoint(c, 7));
    run_ticks(c, 30);
    const physd_frame_info before = frame_of(c);
    physd_event landing, marker, again;
    cr_assert(skip_to_event(c, PHYSD_EVENT_BEGIN, &landing));

    const physd_ticket old = ask_down(c, 0, 0);
    MUST(c, physd_rewind(c, 7));
    const physd_hit early = await_hit(c, ask_down(c, 0, 0)), late = await_hit(c, old);
    cr_assert(late.tick == 30 && late.epoch == 0 && early.tick == 0 && early.epoch == 1);
    ASSERT_NEAR(early.point.y, 1.1, 1e-5);

    run_ticks(c, 30);
    const physd_frame_info after = frame_of(c);
    cr_assert(after.tick == 30 && after.hash == before.hash && after.epoch == 1);
    cr_assert(after.serial > before.serial && counters_of(c).steps == 60);
    cr_assert(skip_to_event(c, PHYSD_EVENT_TIME_JUMP, &marker));
    cr_assert(marker.tick == 0 && marker.epoch == 1);
    cr_assert(skip_to_event(c, PHYSD_EVENT_BEGIN, &again));
    cr_assert(again.tick == landing.tick && again.epoch == 1 && landing.epoch == 0);

    MUST(c, physd_release_checkpoint(c, 7));
    MUST(c, physd_rewind(c, 7));
    expect_refusal(c, PHYSD_NOT_FOUND, physd_last_order(c));
    cr_assert_eq(frame_of(c).epoch, 1);
}

CONTRACT(time_jumps, ids_and_names_come_back_and_those_of_the_future_match_nothing) {
    const physd_body_id crate = add_cube(c, 1, POINT(0, 0, 0));
    MUST(c, physd_name_body(c, crate, "hero"));
    MUST(c, physd_checkpoint(c, 0));
    MUST(c, physd_remove(c, crate));
    const physd_body_id rock = add_cube(c, 1, POINT(5, 0, 0)),
                        heir = add_cube(c, 2, POINT(9, 0, 0));
    MUST(c, physd_name_body(c, rock, "rock"));
    MUST(c, physd_name_body(c, heir, "hero"));
    MUST(c, physd_rewind(c, 0));
    settle(c);

    cr_assert(physd_has_body(c, crate) && !physd_has_body(c, rock) && !physd_has_body(c, heir));
    physd_body_id found;
    MUST(c, physd_find_body(c, "hero", &found));
    cr_assert(same_body(found, crate));
    cr_assert_str_eq(physd_body_name(c, crate), "hero");
    EXPECT(c, PHYSD_NOT_FOUND, physd_find_body(c, "rock", &found));
    MUST(c, physd_remove(c, rock));
    expect_refusal(c, PHYSD_NOT_FOUND, physd_last_order(c));

    MUST(c, physd_remove(c, crate));
    cr_assert_gt(add_cube(c, 1, POINT(0, 0, 0)).generation, rock.generation);
    cr_assert_gt(add_cube(c, 2, POINT(3, 0, 0)).generation, heir.generation);
}

// It takes the index, and so the tag, of the one that made the abandoned id.
Test(time_jumps, a_later_client_does_not_reissue_an_abandoned_id) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon(), *watcher = connect_to_daemon();
    const physd_body_id crate = add_cube(c, 1, POINT(0, 0, 0));
    MUST(c, physd_checkpoint(c, 0));
    MUST(c, physd_remove(c, crate));
    const physd_body_id abandoned = add_cube(c, 1, POINT(0, 0, 0));
    MUST(c, physd_rewind(c, 0));
    disconnect(c);
    while (world_of(watcher).clients || !frame_of(watcher).epoch)
        MUST(watcher, physd_update(watcher));

    c = connect_to_daemon();
    MUST(c, physd_remove(c, crate));
    cr_assert_gt(add_cube(c, 1, POINT(0, 0, 0)).generation >> 10, abandoned.generation >> 10);
    disconnect(c);
    disconnect(watcher);
    daemon_stop(&d);
}

CONTRACT(time_jumps, a_free_slot_is_not_one_that_a_pending_rewind_refills) {
    MUST(c, physd_reserve_slots(c, 0, 3));
    const physd_body_id first = add_cube(c, 0, POINT(0, 0, 0));
    add_cube(c, 2, POINT(5, 0, 0));
    MUST(c, physd_checkpoint(c, 0));
    MUST(c, physd_remove(c, first));
    settle(c);
    MUST(c, physd_rewind(c, 0));
    cr_assert_eq(add_cube(c, PHYSD_FREE_SLOT, POINT(9, 0, 0)).slot, 1);
}

CONTRACT(time_jumps, a_jump_is_not_smeared) {
    const physd_body_id cube = add_cube(c, 1, POINT(0, 100, 0));
    physd_character_def def = physd_character_defaults();
    def.position = POINT(10, 0, 0);
    physd_body_id walker;
    MUST(c, physd_add_character(c, 2, &def, &walker));
    MUST(c, physd_checkpoint(c, 0));
    for (int i = 0; i < 20; i++) {
        await_moved(c, ask_move(c, walker, VEC(1, 0, 0)));
        run_ticks(c, 1);
    }
    MUST(c, physd_rewind(c, 0));
    settle(c);
    physd_pose pose;
    MUST(c, physd_interpolated_pose(c, cube, 0.5f, &pose, sizeof pose));
    cr_assert_eq(pose.position.y, 100);
    MUST(c, physd_interpolated_pose(c, walker, 0.5f, &pose, sizeof pose));
    cr_assert_eq(pose.position.x, 10);

    run_ticks(c, 1);
    MUST(c, physd_interpolated_pose(c, cube, 0.5f, &pose, sizeof pose));
    ASSERT_NEAR(pose.position.y, (100 + state_of(c, cube).position.y) / 2, 1e-9);
    MUST(c, physd_interpolated_pose(c, walker, 0.5f, &pose, sizeof pose));
    cr_assert_eq(pose.position.x, 10);
}

CONTRACT(time_jumps, waiting_for_a_tick_looks_past_the_callers_own_rewind) {
    MUST(c, physd_checkpoint(c, 0));
    run_ticks(c, 50);
    MUST(c, physd_begin_group(c));
    MUST(c, physd_rewind(c, 0));
    MUST(c, physd_end_group(c));
    MUST(c, physd_step(c, 10));
    MUST(c, physd_wait(c, PHYSD_WAIT_TICK, 10, PATIENCE_MS));
    cr_assert(frame_of(c).tick == 10 && frame_of(c).epoch == 1);
}

static physd_body_id add_cube_at_tick(physd_connection *c, uint32_t slot, uint64_t tick) {
    MUST(c, physd_begin_group_at(c, tick));
    const physd_body_id cube = add_cube(c, slot, POINT(3.0 * slot, 0, 0));
    MUST(c, physd_end_group(c));
    return cube;
}

CONTRACT(time_jumps, early_groups_go_by_the_tick_after_the_jump) {
    MUST(c, physd_checkpoint(c, 0));
    MUST(c, physd_step(c, 20));
    MUST(c, physd_checkpoint(c, 20));
    MUST(c, physd_rewind(c, 0));
    add_cube_at_tick(c, 1, 5);
    run_ticks(c, 4);
    cr_assert_eq(world_of(c).bodies, 0);
    run_ticks(c, 1);
    cr_assert_eq(world_of(c).bodies, 1);

    const physd_body_id due = add_cube_at_tick(c, 2, 20);
    const uint64_t skipped = physd_last_order(c) + 1;
    add_cube_at_tick(c, 3, 10);
    MUST(c, physd_rewind(c, 20));
    MUST(c, physd_step(c, 1));
    expect_refusal(c, PHYSD_LATE, skipped);
    cr_assert_eq(world_of(c).bodies, 2);
    ASSERT_NEAR(state_of(c, due).velocity.y, -9.81 / 60, 1e-5);
}

CONTRACT(time_jumps, a_snapshot_and_a_restore_take_effect_in_their_turn) {
    const int file = memfd_create("snapshot", MFD_CLOEXEC);
    cr_assert_eq(ftruncate(file, 1 << 20), 0);
    const physd_body_id cube = add_cube(c, 1, POINT(0, 50, 0));
    MUST(c, physd_step(c, 10));
    physd_ticket saving, restoring;
    MUST(c, physd_snapshot(c, file, &saving));
    MUST(c, physd_remove(c, cube));
    MUST(c, physd_step(c, 10));
    const physd_saved saved = await_saved(c, saving, PHYSD_OK);
    cr_assert(saved.tick == 10 && saved.exact && saved.bytes == (uint64_t)lseek(file, 0, SEEK_END));

    const physd_ticket before = ask_down(c, 0, 0);
    MUST(c, physd_restore(c, file, &restoring));
    close(file);
    const physd_hit after = await_hit(c, ask_down(c, 0, 0));
    cr_assert(!await_hit(c, before).found && same_body(after.body, cube) && after.tick == 10);
    cr_assert_eq(await_saved(c, restoring, PHYSD_OK).hash, saved.hash);
    settle(c);
    cr_assert(frame_of(c).hash == saved.hash && frame_of(c).epoch == 1 && world_of(c).manual);
}

CONTRACT(time_jumps, a_snapshot_holds_the_shapes_that_were_still_being_built) {
    const physd_shape_def mesh = make_floor_mesh(60);
    physd_shape_id floor;
    MUST(c, physd_add_shape(c, 0, &mesh, &floor));
    const int file = save_in_memory(c);
    MUST(c, physd_clear(c));
    restore(c, file, PHYSD_OK);
    settle(c);
    MUST(c, physd_shape_ready(c, floor));
    free_mesh(&mesh);
}

CONTRACT(time_jumps, a_file_that_is_refused_says_why_and_changes_nothing) {
    add_cube(c, 1, POINT(0, 0, 0));
    const int file = save_in_memory(c);
    run_ticks(c, 5);
    const uint64_t hash = frame_of(c).hash;
    cr_assert_eq(pwrite(file, "?", 1, 100), 1);
    restore(c, file, PHYSD_INVALID);
    assert_contains(LAST_MESSAGE(c), "damaged");
    cr_assert_eq(ftruncate(file, 90), 0);
    restore(c, file, PHYSD_INVALID);
    assert_contains(LAST_MESSAGE(c), "cut short");

    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    restore(c, ends[0], PHYSD_INVALID);
    assert_contains(LAST_MESSAGE(c), "not a regular file");
    physd_ticket ticket;
    MUST(c, physd_snapshot(c, open(write_private_file("kept", "old").text, O_RDONLY), &ticket));
    await_saved(c, ticket, PHYSD_IO);
    assert_contains(LAST_MESSAGE(c), "not open for that");
    EXPECT(c, PHYSD_INVALID, physd_restore(c, -1, &ticket));
    EXPECT(c, PHYSD_IO, physd_restore_file(c, "absent.snapshot", PATIENCE_MS, NULL, 0));
    assert_contains(LAST_MESSAGE(c), "absent.snapshot: No such file");
    EXPECT(c, PHYSD_INVALID, physd_snapshot_file(c, private_folder(), PATIENCE_MS, NULL, 0));

    MUST(c, physd_begin_group(c));
    EXPECT(c, PHYSD_INVALID, physd_snapshot(c, file, &ticket));
    MUST(c, physd_cancel_group(c));
    MUST(c, physd_seek(c, 1));
    expect_refusal(c, PHYSD_UNSUPPORTED, physd_last_order(c));
    cr_assert(frame_of(c).hash == hash && frame_of(c).tick == 5 && frame_of(c).epoch == 0);
}

Test(time_jumps, an_observer_may_save_and_is_told_of_a_restore) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_options options = physd_options_defaults();
    options.observer = true;
    physd_connection *c = connect_to_daemon(), *observer = connect_with(options);
    const physd_body_id cube = add_cube(c, 1, POINT(0, 0, 0));
    run_ticks(c, 3);
    const int file = save_in_memory(observer);
    physd_ticket ticket;
    EXPECT(observer, PHYSD_DENIED, physd_restore(observer, file, &ticket));
    MUST(c, physd_remove(c, cube));
    MUST(c, physd_step(c, 9));
    restore(c, file, PHYSD_OK);
    MUST(observer, physd_update(observer));
    physd_event marker;
    cr_assert(skip_to_event(observer, PHYSD_EVENT_TIME_JUMP, &marker) && marker.tick == 3);
    cr_assert(physd_has_body(observer, cube));

    // Those past the limit are refused at the call, and a client that leaves still gets its files.
    freeze_child(d.pid);
    const int last = memfd_create("snapshot", MFD_CLOEXEC);
    for (int i = 0; i < 16; i++)
        MUST(observer, physd_snapshot(observer, i < 15 ? file : last, &ticket));
    EXPECT(observer, PHYSD_CAPACITY, physd_snapshot(observer, file, &ticket));
    physd_close(observer, 0, NULL);
    kill(d.pid, SIGCONT);
    while (lseek(last, 0, SEEK_END) == 0)
        usleep(1000);
    restore(c, last, PHYSD_OK);
    disconnect(c);
    daemon_stop(&d);
}

// So many are captured a slice at a time, while the clock runs and others wake them.
Test(time_jumps, a_large_sleeping_world_is_saved_whole_while_it_changes) {
    enum { STACKS = 1500 };
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon(), *other = connect_to_daemon();
    add_ground(c, 2 * STACKS);
    for (uint32_t i = 0; i < 2 * STACKS; i++) {
        const uint32_t stack = i % STACKS, row = stack / 40;
        add_cube(c, i, POINT(stack % 40 * 2.0, (i < STACKS) == stack % 2 ? 0.5 : 1.5, 2.0 * row));
    }
    run_ticks(c, 60);
    cr_assert_eq(world_of(c).awake, 0);
    freeze_child(d.pid);
    const int file = memfd_create("snapshot", MFD_CLOEXEC);
    physd_ticket ticket;
    MUST(c, physd_snapshot(c, file, &ticket));
    for (uint32_t i = 0; i < 20; i++) {
        MUST(other, physd_remove(other, physd_slot(i * 149)));
        MUST(other, physd_step(other, 1));
    }
    kill(d.pid, SIGCONT);
    const uint64_t saved_at = await_saved(c, ticket, PHYSD_OK).tick;
    run_ticks(other, 20);
    const uint64_t hash = frame_of(other).hash;

    physd_connection *copy = connect_embedded();
    restore(copy, file, PHYSD_OK);
    settle(copy);
    for (uint32_t i = 0; i < 20; i++) {
        if (physd_has_body(copy, physd_slot(i * 149)))
            MUST(copy, physd_remove(copy, physd_slot(i * 149)));
        if (60 + i >= saved_at)
            MUST(copy, physd_step(copy, 1));
    }
    run_ticks(copy, 20);
    cr_assert(frame_of(copy).tick == 100 && frame_of(copy).hash == hash);
    disconnect(copy);
    disconnect(other);
    disconnect(c);
    daemon_stop(&d);
}
