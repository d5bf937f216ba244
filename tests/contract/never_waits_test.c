// A game never waits for a daemon, whatever state that is in.
#include "tests/contract/contract.h"
#include "tests/support/sandbox.h"

#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

CONTRACT_SUITE(never_waits);

Test(never_waits, a_million_orders_to_a_stopped_daemon_arrive_in_order) {
    enum { ORDERS = 1000000, PROBES = 1000, BETWEEN = ORDERS / PROBES };
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    freeze_child(d.pid);

    physd_ticket probes[PROBES];
    for (uint32_t i = 0; i < ORDERS; i++) {
        MUST(c, physd_set_position(c, cube, POINT(2.0 * i, 0, 0)));
        if (i % BETWEEN == 0) // it hits only if that order was the last before it
            probes[i / BETWEEN] = ask_down(c, 2.0 * i, 0);
    }
    MUST(c, physd_update(c));
    EXPECT(c, PHYSD_PENDING, physd_poll_hit(c, probes[0], &(physd_hit){0}, sizeof(physd_hit)));
    cr_assert(counters_of(c).backlog > ORDERS / 2 && counters_of(c).in_flight == PROBES);

    kill(d.pid, SIGCONT);
    uint32_t hits = 0;
    for (uint32_t i = 0; i < PROBES; i++)
        hits += await_hit(c, probes[i]).found;
    settle(c);
    cr_assert(hits == PROBES && counters_of(c).backlog == 0);
    cr_assert_eq(frame_of(c).orders, 1 + ORDERS + PROBES);
    cr_assert_eq(state_of(c, cube).position.x, 2.0 * (ORDERS - 1));
    disconnect(c);
    daemon_stop(&d);
}

Test(never_waits, a_full_backlog_refuses_and_loses_nothing) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_options options = physd_options_defaults();
    options.backlog_bytes = 8192;
    physd_connection *c = connect_with(options);
    freeze_child(d.pid);
    uint32_t added = 0;
    while (physd_add_static_box(c, added, POINT(2.0 * added, 0, 0), VEC(1, 1, 1), NULL) == PHYSD_OK)
        added++;
    cr_assert_eq(physd_last_error(c)->status, PHYSD_CAPACITY);
    assert_contains(LAST_MESSAGE(c), "backlog_bytes");
    cr_assert(physd_last_order(c) == added && !physd_has_body(c, physd_slot(added)));
    kill(d.pid, SIGCONT);
    settle(c);
    cr_assert_eq(world_of(c).bodies, added);
    disconnect(c);
    daemon_stop(&d);
}

Test(never_waits, closing_gives_up_in_time_and_says_what_was_lost) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    freeze_child(d.pid);
    add_static_row(c, 30000);
    char lost[32];
    snprintf(lost, sizeof lost, "the %llu of them", (unsigned long long)counters_of(c).backlog);
    physd_error error;
    cr_assert_eq(physd_close(c, 10, &error), PHYSD_TIMEOUT);
    assert_contains(error.message, "30000 orders");
    assert_contains(error.message, lost);
    kill(d.pid, SIGCONT);
    daemon_stop(&d);
}

// The mesh is more than a ring holds, and the daemon is stopped while it is given. So if it were in
// the way, the step could not even leave the backlog until this client called again.
Test(never_waits, a_large_shared_shape_holds_up_no_later_order) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon(), *watcher = connect_to_daemon();
    const physd_shape_def mesh = make_floor_mesh(710); // a million triangles
    freeze_child(d.pid);
    physd_shape_id id;
    MUST(c, physd_add_shape(c, 0, &mesh, &id));
    MUST(c, physd_step(c, 3));
    kill(d.pid, SIGCONT);
    MUST(watcher, physd_wait(watcher, PHYSD_WAIT_TICK, 3, PATIENCE_MS));
    EXPECT(watcher, PHYSD_PENDING, physd_shape_ready(watcher, id));
    free_mesh(&mesh);
    disconnect(c);
    disconnect(watcher);
    daemon_stop(&d);
}

// The move and the step come after the mesh, and the world says that the mesh was ready after them.
Test(never_waits, a_character_walks_on_while_its_level_streams_in) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    const physd_shape_def mesh = make_floor_mesh(710); // a million triangles
    const physd_character_def def = physd_character_defaults();
    physd_body_id walker;
    MUST(c, physd_add_character(c, 0, &def, &walker));
    physd_shape_id id;
    MUST(c, physd_add_shape(c, 0, &mesh, &id));
    ASSERT_NEAR(await_moved(c, ask_move(c, walker, VEC(1, 2, 1))).position.y, 2, 1e-6);
    run_ticks(c, 1);
    EXPECT(c, PHYSD_PENDING, physd_shape_ready(c, id));

    const physd_shape_def shared = physd_shared(id);
    physd_body_def floor = physd_body_defaults();
    floor.type = PHYSD_BODY_STATIC;
    floor.shape = &shared;
    MUST(c, physd_add_body(c, 1, &floor, NULL));
    cr_assert(await_moved(c, ask_move(c, walker, VEC(0, -2, 0))).grounded);
    settle(c);
    physd_event ready;
    cr_assert(skip_to_event(c, PHYSD_EVENT_SHAPE_READY, &ready) && ready.tick == 1);
    free_mesh(&mesh);
    disconnect(c);
    daemon_stop(&d);
}

// ---- No system calls ----------------------------------------------------------------------------

enum { CUBES = 20000 }; // enough to overflow the ring, and to make frames that skip the log

// Returns whether all went as it should.
static bool play_a_frame(physd_connection *c, physd_pose *poses) {
    bool fine = physd_begin_group(c) == PHYSD_OK;
    for (uint32_t i = 1; i < CUBES; i++)
        fine &= physd_apply_impulse(c, physd_slot(i), VEC(0, -1, 0), NULL) == PHYSD_OK;
    fine &= physd_end_group(c) == PHYSD_OK && physd_step(c, 1) == PHYSD_OK;
    fine &= physd_set_gravity(c, VEC(NAN, 0, 0)) == PHYSD_INVALID;
    physd_ticket ticket = 0;
    fine &= physd_ask_raycast(c, POINT(0, 9, 0), VEC(0, -1, 0), 20, NULL, &ticket) == PHYSD_OK;

    physd_hit hit = {0};
    while (physd_poll_hit(c, ticket, &hit, sizeof hit) == PHYSD_PENDING)
        continue;
    while (physd_update(c) == PHYSD_OK && frame_of(c).orders < ticket)
        continue;
    uint32_t count = 0;
    bool grounded = false;
    physd_event event;
    fine &= physd_interpolated_poses(c, 0.5f, poses, CUBES, sizeof *poses, &count) == PHYSD_OK;
    fine &= physd_poses(c, poses, CUBES, sizeof *poses, &count) == PHYSD_OK && count == CUBES;
    fine &= physd_contacts(c, physd_slot(0), NULL, 0, 0, &count) == PHYSD_TOO_SMALL;
    fine &= physd_contact_events(c, &event, 1, sizeof event, &count) == PHYSD_OK && count == 1;
    fine &= physd_grounded(c, physd_slot(1), &grounded) == PHYSD_OK;
    return fine && hit.found && grounded && counters_of(c).in_flight == 0 &&
           !physd_next_refusal(c, &(physd_error){0});
}

static bool play_in_the_sandbox(void) {
    static physd_pose poses[CUBES];
    physd_connection *c;
    if (physd_connect(NULL, &c, NULL) != PHYSD_OK || !forbid_system_calls())
        return false;
    physd_add_static_box(c, 0, POINT(0, -1, 0), VEC(900, 2, 900), NULL);
    for (uint32_t i = 1; i < CUBES; i++) {
        const uint32_t x = i % 200, z = i / 200;
        physd_add_dynamic_box(c, PHYSD_FREE_SLOT, POINT(2.0 * x, 0.5, 2.0 * z), VEC(1, 1, 1), 1, 0);
    }
    const bool first_was_fine = play_a_frame(c, poses);
    return first_was_fine && play_a_frame(c, poses);
}

Test(never_waits, orders_asks_polls_and_reads_make_no_system_call) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    const pid_t game = fork_child();
    if (game == 0) // not _exit, before which a sanitizer makes calls of its own
        syscall(SYS_exit_group, !play_in_the_sandbox());
    const int status = await_child(game);
    cr_assert_eq(status, 0, "%s", status == 128 + SIGSYS ? "it made a system call" : "it failed");
    daemon_stop(&d);
}

// ---- A daemon that goes -------------------------------------------------------------------------

static void outlive_the_daemon(int signal, int exit_status, const char *reason) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    const physd_body_id cube = add_cube(c, 0, POINT(0, 7, 0));
    const physd_ticket answered = ask_down(c, 0, 0);
    MUST(c, physd_begin_group_at(c, 100));
    const physd_ticket unanswered = ask_down(c, 0, 0);
    MUST(c, physd_end_group(c));
    settle(c);
    kill(d.pid, signal);
    EXPECT(c, PHYSD_DISCONNECTED, physd_wait(c, PHYSD_WAIT_TICK, 1, PHYSD_FOREVER));
    assert_contains(LAST_MESSAGE(c), reason);
    cr_assert_eq(await_child(d.pid), exit_status);

    EXPECT(c, PHYSD_DISCONNECTED, physd_update(c));
    EXPECT(c, PHYSD_DISCONNECTED, physd_remove(c, cube));
    physd_hit hit;
    EXPECT(c, PHYSD_DISCONNECTED, physd_poll_hit(c, unanswered, &hit, sizeof hit));
    MUST(c, physd_poll_hit(c, answered, &hit, sizeof hit));
    cr_assert_eq(state_of(c, cube).position.y, 7);
    disconnect(c);
}

Test(never_waits, the_game_goes_on_when_the_daemon_is_killed) {
    outlive_the_daemon(SIGKILL, 128 + SIGKILL, "died");
}

Test(never_waits, the_game_goes_on_when_the_daemon_stops) {
    outlive_the_daemon(SIGTERM, 0, "stopped");
}
