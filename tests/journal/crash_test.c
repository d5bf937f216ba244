// The death of a daemon loses nothing that a client has seen.
#include "tests/journal/playroom.h"

#include <signal.h>
#include <unistd.h>

JOURNAL_SUITE(crashes);

// ---- At random moments --------------------------------------------------------------------------

enum { RATE = 240, PLANNED_TICKS = 2 * RATE };

// Each tick's orders wait in a group for that tick, so the run is the same however it is cut up.
static void order_ahead(physd_connection *c, uint64_t from, uint64_t to) {
    for (uint64_t tick = from + 1; tick <= to; tick++) {
        MUST(c, physd_begin_group_at(c, tick));
        meddle(c, tick);
        MUST(c, physd_end_group(c));
    }
}

static long kills_asked(void) {
    const char *asked = getenv("PHYSD_TEST_KILLS");
    return asked ? strtol(asked, NULL, 10) : 5;
}

static pid_t kill_after(const daemon_process *d, uint32_t life_us) {
    const pid_t killer = fork_child();
    if (killer == 0) {
        usleep(life_us);
        _exit(kill(d->pid, SIGKILL));
    }
    return killer;
}

// The groups are given once, and have to outlast each daemon. `make kills` runs 100 lives.
Test(crashes, kills_lose_no_tick_and_no_waiting_group) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.rate_hz = RATE;
    physd_connection *twin = connect_with(options);
    build_playroom(twin);
    settle(twin);
    const path start = private_path("start.snapshot");
    MUST(twin, physd_snapshot_file(twin, start.text, PATIENCE_MS, NULL, 0));

    const char *const *words =
        WORDS(start.text, "--manual", "--journal", journal_path(), "--journal-every", "20");
    unsigned short random[3] = {1, 2, 3};
    uint64_t seen = 0, planned = 0;
    uint32_t epoch = 0;
    for (long i = 0; i <= kills_asked(); i++) {
        if (i % 3 == 0) { // also while it starts, or recovers
            const daemon_process early = daemon_spawn(words, NULL);
            usleep((useconds_t)(nrand48(random) % 15000));
            crash(&early, NULL);
        }
        const daemon_process d = daemon_start(words);
        physd_connection *c = connect_to_daemon();
        const physd_frame_info back = frame_of(c);
        cr_assert(back.tick >= seen && back.epoch > epoch, "kill %ld", i);
        if (back.tick > frame_of(twin).tick)
            run_ticks(twin, (uint32_t)(back.tick - frame_of(twin).tick));
        cr_assert_eq(back.hash, frame_of(twin).hash, "kill %ld", i);
        epoch = back.epoch;

        order_ahead(twin, max_u64(planned, back.tick), back.tick + PLANNED_TICKS);
        order_ahead(c, max_u64(planned, back.tick), back.tick + PLANNED_TICKS);
        planned = back.tick + PLANNED_TICKS;
        MUST(c, physd_set_manual_stepping(c, false));
        settle(c);
        usleep((useconds_t)(nrand48(random) % 300000));
        crash(&d, NULL);
        EXPECT(c, PHYSD_DISCONNECTED, physd_update(c));
        seen = frame_of(c).tick;
        physd_close(c, 0, NULL);
    }
    cr_log_info("%ld kills, up to tick %llu; no tick lost", kills_asked(),
                (unsigned long long)seen);
    physd_close(twin, 0, NULL);
    physctl(0, WORDS("replay", journal_path()));
}

enum { GROUP_ORDERS = 5 };

// Each group moves two bodies one step on, with a question in between.
static physd_status step_both(physd_connection *c, double x, physd_ticket *ticket) {
    physd_begin_group(c);
    physd_set_position(c, physd_slot(0), POINT(x, 0, 0));
    physd_ask_raycast(c, POINT(x, 9, 0), VEC(0, -1, 0), 20, NULL, ticket);
    physd_set_position(c, physd_slot(1), POINT(x, 0, 5));
    return physd_end_group(c);
}

Test(crashes, kills_lose_no_answered_order_and_split_no_group) {
    daemon_process d = START_JOURNALING("--journal-budget", "4");
    physd_connection *c = connect_to_daemon();
    add_static_row(c, 2);
    settle(c);
    unsigned short random[3] = {4, 5, 6};
    uint64_t answered = 0;
    for (long i = 0; i < kills_asked(); i++) {
        const pid_t killer = kill_after(&d, 2000 + (uint32_t)(nrand48(random) % 100000));
        const uint64_t first = physd_last_order(c), before = answered;
        physd_ticket ticket;
        while (step_both(c, (double)answered + 1, &ticket) == PHYSD_OK &&
               physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS) == PHYSD_OK &&
               physd_poll_hit(c, ticket, &(physd_hit){0}, sizeof(physd_hit)) == PHYSD_OK)
            answered++;
        cr_assert(await_child(d.pid) == 128 + SIGKILL && await_child(killer) == 0);
        close(d.output);
        d = START_JOURNALING("--journal-budget", "4");
        const uint64_t given = physd_last_order(c), taken = given - rejoin(c).orders_lost;
        const double x = state_of(c, physd_slot(0)).position.x;
        cr_assert_eq((taken - first) / GROUP_ORDERS, (uint64_t)x - before, "kill %ld", i);
        cr_assert(x >= (double)answered && x <= (double)answered + 1, "kill %ld", i);
        cr_assert(x == 0 || state_of(c, physd_slot(1)).position.x == x, "kill %ld", i);
        answered = (uint64_t)x;
    }
    cr_log_info("%ld kills in %llu groups; no answered one lost", kills_asked(),
                (unsigned long long)answered);
    disconnect(c);
    daemon_stop(&d);
    physctl(0, WORDS("replay", journal_path()));
}

// ---- Just after an answer -----------------------------------------------------------------------

// Returns the orders that the client is told were lost.
static uint64_t kill_and_restart(daemon_process *d, physd_connection *c) {
    crash(d, NULL);
    *d = START_JOURNALING("--journal-budget", "2");
    return rejoin(c).orders_lost;
}

Test(crashes, an_answered_add_stays_and_is_not_counted_as_lost) {
    daemon_process d = daemon_start(WORDS("--journal", journal_path(), "--rate", "1"));
    physd_connection *c = connect_to_daemon();
    for (uint32_t slot = 0; slot < 10; slot++) {
        physd_body_id box;
        MUST(c, physd_add_static_box(c, slot, POINT(3.0 * slot, 0, 0), VEC(1, 1, 1), &box));
        cr_assert(same_body(await_hit(c, ask_down(c, 3.0 * slot, 0)).body, box));
        cr_assert_leq(kill_and_restart(&d, c), 1); // perhaps the question
        cr_assert(physd_has_body(c, box) && world_of(c).bodies == slot + 1);
    }
    disconnect(c);
    daemon_stop(&d);
}

// Each of these is longer than the tail, and all but the group than the budget.
Test(crashes, large_shapes_orders_groups_and_restores_stay) {
    daemon_process d = START_JOURNALING("--journal-budget", "2");
    physd_connection *c = connect_to_daemon();
    const physd_body_id cube = add_cube(c, 1, POINT(0, 9, 0));
    MUST(c, physd_begin_group(c));
    for (uint32_t i = 0; i < 10000; i++)
        MUST(c, physd_apply_impulse(c, cube, VEC(0x1p-12f, 0, 0), NULL));
    MUST(c, physd_end_group(c));
    settle(c);
    kill_and_restart(&d, c);
    cr_assert_float_eq(state_of(c, cube).velocity.x, 10000 * 0x1p-12, 1e-3);

    const physd_shape_def mesh = make_floor_mesh(350);
    physd_shape_id shared;
    MUST(c, physd_add_shape(c, 0, &mesh, &shared));
    while (physd_shape_ready(c, shared) == PHYSD_PENDING)
        MUST(c, physd_update(c));
    kill_and_restart(&d, c);
    MUST(c, physd_shape_ready(c, shared));

    physd_body_def floor = physd_body_defaults();
    floor.type = PHYSD_BODY_STATIC;
    floor.shape = &mesh;
    MUST(c, physd_add_body(c, 0, &floor, NULL));
    free_mesh(&mesh);
    cr_assert_float_eq(await_hit(c, ask_down(c, 300.5, 300.2)).distance, 100, 1e-3);
    kill_and_restart(&d, c);
    cr_assert_float_eq(await_hit(c, ask_down(c, 300.5, 300.2)).distance, 100, 1e-3);

    const path file = private_path("a.snapshot");
    MUST(c, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
    MUST(c, physd_remove(c, cube));
    MUST(c, physd_restore_file(c, file.text, PATIENCE_MS, NULL, 0));
    kill_and_restart(&d, c);
    cr_assert(physd_has_body(c, cube) && world_of(c).bodies == 2);
    disconnect(c);
    daemon_stop(&d);
    physctl(0, WORDS("replay", journal_path()));
}

Test(crashes, a_shape_that_was_being_built_is_built_again) {
    daemon_process d = START_JOURNALING(NULL);
    physd_connection *c = connect_to_daemon();
    const physd_shape_id id = add_slow_shape(c);
    settle(c);
    catch_up(c); // one turn of the daemon's loop receives its bytes,
    catch_up(c); // and the next records them
    kill_and_restart(&d, c);
    while (physd_shape_ready(c, id) == PHYSD_PENDING)
        catch_up(c);
    MUST(c, physd_shape_ready(c, id));
    disconnect(c);
    daemon_stop(&d);
    physctl(0, WORDS("replay", journal_path()));
}

// The mesh is longer than its ring, and the client makes no call that would send the rest.
Test(crashes, a_shape_that_had_not_all_arrived_is_reported_as_lost) {
    daemon_process d = START_JOURNALING(NULL);
    physd_connection *c = connect_to_daemon(), *watcher = connect_to_daemon();
    const physd_shape_def mesh = make_floor_mesh(350);
    physd_shape_id id;
    freeze_child(d.pid);
    MUST(c, physd_add_shape(c, 0, &mesh, &id));
    const uint64_t add = physd_last_order(c);
    const physd_body_id cube = add_cube(c, 0, POINT(0, 9, 0));
    kill(d.pid, SIGCONT);
    while (!physd_has_body(watcher, cube))
        catch_up(watcher);
    disconnect(watcher);
    cr_assert_eq(kill_and_restart(&d, c), 1);
    cr_assert(physd_has_body(c, cube));
    expect_refusal(c, PHYSD_GONE, add);

    MUST(c, physd_add_shape(c, 0, &mesh, &id));
    free_mesh(&mesh);
    while (physd_shape_ready(c, id) == PHYSD_PENDING)
        catch_up(c);
    cr_assert_eq(kill_and_restart(&d, c), 0);
    MUST(c, physd_shape_ready(c, id));
    disconnect(c);
    daemon_stop(&d);
}

// ---- By a plug-in -------------------------------------------------------------------------------

static void expect_replay_to_crash(void) {
    const path plugin = built_program("crash.so");
    const session replay =
        session_open("physctl", WORDS("replay", journal_path(), "--law", plugin.text), NULL);
    cr_assert_gt(session_close(&replay).status, 128);
}

Test(crashes, a_replay_has_the_fatal_order_and_a_recovery_does_not) {
    daemon_process d = start_with_plugin();
    physd_connection *c = connect_to_daemon();
    MUST(c, physd_add_law(c, "crash", "{}"));
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_law_order(c, 0, "fault", sizeof "fault"));
    await_crash(&d);
    expect_replay_to_crash();
    d = start_with_plugin();
    cr_assert_eq(rejoin(c).orders_lost, 1);
    cr_assert(physd_has_body(c, cube));
    run_ticks(c, 1);
    disconnect(c);
    daemon_stop(&d);
}

Test(crashes, a_stack_overflow_in_a_tick_loses_nothing_before_it) {
    daemon_process d = start_with_plugin();
    physd_connection *c = connect_to_daemon();
    MUST(c, physd_add_law(c, "crash", "{}"));
    MUST(c, physd_step(c, 3));
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_law_order(c, 0, "deep", sizeof "deep"));
    MUST(c, physd_step(c, 1));
    await_crash(&d);
    expect_replay_to_crash();
    d = start_with_plugin();
    cr_assert(rejoin(c).tick == 3 && physd_has_body(c, cube));
    disconnect(c);
    daemon_stop(&d);
}

Test(crashes, a_waiting_group_that_is_fatal_is_dropped_in_the_end) {
    daemon_process d = start_with_plugin();
    physd_connection *c = connect_to_daemon();
    MUST(c, physd_add_law(c, "crash", "{}"));
    MUST(c, physd_begin_group_at(c, 2));
    MUST(c, physd_law_order(c, 0, "fault", sizeof "fault"));
    MUST(c, physd_end_group(c));
    MUST(c, physd_step(c, 2));
    await_crash(&d);
    d = daemon_spawn(WORDS("--journal", journal_path(), "--law", built_program("crash.so").text),
                     NULL);
    await_crash(&d);
    d = start_with_plugin();
    assert_contains(daemon_log(&d).bytes, "any group that was due is dropped");
    cr_assert_eq(rejoin(c).tick, 2);
    run_ticks(c, 1);
    disconnect(c);
    daemon_stop(&d);
}

Test(crashes, a_group_is_recovered_without_the_order_that_a_law_refused_too_late) {
    daemon_process d = start_with_plugin();
    physd_connection *c = connect_to_daemon();
    MUST(c, physd_add_law(c, "crash", "{}"));
    MUST(c, physd_begin_group(c));
    add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_law_order(c, 0, "no", sizeof "no"));
    add_cube(c, 1, POINT(5, 0, 0));
    MUST(c, physd_end_group(c));
    expect_refusal(c, PHYSD_INVALID, physd_last_order(c) - 2);
    crash(&d, NULL);
    d = start_with_plugin();
    rejoin(c);
    cr_assert_eq(world_of(c).bodies, 2);
    disconnect(c);
    daemon_stop(&d);
}
