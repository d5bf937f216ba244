// Daemons that are killed, restarted, or run out of disk.
#include "tests/journal/playroom.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

JOURNAL_SUITE(recovery);

// ---- Kills --------------------------------------------------------------------------------------

enum { RATE = 240, LONGEST_LIFE_TICKS = 4 * RATE };

// Each tick's orders wait in a group for that tick, so the run is the same however it is cut up.
static void order_ahead(physd_connection *c, uint64_t from, uint64_t to) {
    for (uint64_t tick = from + 1; tick <= to; tick++) {
        MUST(c, physd_begin_group_at(c, tick));
        meddle(c, tick);
        MUST(c, physd_end_group(c));
    }
}

static uint64_t true_hash(physd_connection *twin, uint64_t tick) {
    const uint64_t now = frame_of(twin).tick;
    cr_assert_geq(tick, now, "the daemon came back before its last recovery");
    order_ahead(twin, now, tick);
    if (tick > now)
        run_ticks(twin, (uint32_t)(tick - now));
    return frame_of(twin).hash;
}

// Returns the last tick that it published.
static uint64_t run_until_killed(const daemon_process *d, physd_connection *c, uint32_t life_us) {
    const uint64_t start = frame_of(c).tick;
    order_ahead(c, start, start + LONGEST_LIFE_TICKS);
    MUST(c, physd_set_manual_stepping(c, false));
    usleep(life_us);
    crash(d, NULL);
    EXPECT(c, PHYSD_DISCONNECTED, physd_update(c));
    const uint64_t last = frame_of(c).tick;
    physd_close(c, 0, NULL);
    return last;
}

// `make kills` runs 100 lives of up to 1.5 s, and holds them to the second that they may be behind.
Test(recovery, comes_back_at_a_true_tick_after_each_kill) {
    const char *asked = getenv("PHYSD_TEST_KILLS");
    const long kills = asked ? strtol(asked, NULL, 10) : 5;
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
    uint64_t last = 0, most_behind = 0;
    uint32_t epoch = 0;
    for (long i = 0; i <= kills; i++) {
        if (i % 3 == 0) { // also while it starts, or recovers
            const daemon_process early = daemon_spawn(words, NULL);
            usleep((useconds_t)(nrand48(random) % 15000));
            crash(&early, NULL);
        }
        const daemon_process d = daemon_start(words);
        physd_connection *c = connect_to_daemon();
        const physd_frame_info back = frame_of(c);
        cr_assert(back.tick <= last && back.epoch > epoch, "kill %ld", i);
        cr_assert_eq(back.hash, true_hash(twin, back.tick), "kill %ld", i);
        most_behind = max_u64(most_behind, last - back.tick);
        epoch = back.epoch;
        last = run_until_killed(&d, c, (uint32_t)(nrand48(random) % (asked ? 1500000 : 200000)));
        if (last > back.tick + LONGEST_LIFE_TICKS)
            cr_skip_test("the test was held up for so long that the daemon ran out of orders");
    }
    cr_log_info("%ld kills, up to tick %llu; at most %.0f ms behind", kills,
                (unsigned long long)last, 1000.0 * (double)most_behind / RATE);
    cr_assert(!asked || most_behind <= RATE);
    disconnect(twin);
    physctl(0, WORDS("replay", journal_path()));
}

// ---- Restarts -----------------------------------------------------------------------------------

static void expect_refused_start(const char *const *words, const char *reason) {
    const daemon_process d = daemon_spawn(words, NULL);
    cr_assert_str_empty(daemon_read_line(&d).bytes);
    cr_assert_neq(await_child(d.pid), 0);
    assert_contains(daemon_log(&d).bytes, reason);
}

Test(recovery, the_scene_is_not_loaded_twice_and_another_is_refused) {
    const path scene = write_private_file(
        "a.json", "{\"bodies\": [{\"shape\": {\"type\": \"sphere\", \"radius\": 1}}]}");
    const path same = write_private_file(
        "b.json", "{\"bodies\":[\n{\"shape\":{\"radius\":1.0,\"type\":\"sphere\"}}]}");
    daemon_process d = START_JOURNALING(scene.text, "--rate", "30");
    expect_refused_start(WORDS("--name", "b", "--journal", journal_path()), "another daemon");
    physd_connection *c = connect_to_daemon();
    run_ticks(c, 10);
    MUST(c, physd_checkpoint(c, 3));
    const physd_body_id cube = add_cube(c, 5, POINT(9, 0, 0));
    run_ticks(c, 10);
    const uint64_t hash = frame_of(c).hash;
    await_recorded(c, 20);
    crash(&d, c);

    expect_refused_start(WORDS("tools/scenes/yard.json", "--journal", journal_path()),
                         "journal of another scene");
    expect_refused_start(WORDS("--rate", "60", "--journal", journal_path()), "runs with --rate 30");
    expect_refused_start(WORDS("--journal", scene.text), "Not a directory");
    expect_refused_start(WORDS("--journal-budget", "5"), "only with --journal");
    for (const char *const *given = WORDS(same.text, "--manual"); *given; given++) {
        d = START_JOURNALING(*given);
        c = connect_to_daemon();
        cr_assert(frame_of(c).hash == hash && world_of(c).bodies == 2 && physd_has_body(c, cube));
        disconnect(c);
        daemon_stop(&d);
    }
    d = START_JOURNALING(scene.text);
    c = connect_to_daemon();
    MUST(c, physd_rewind(c, 3));
    settle(c);
    cr_assert(frame_of(c).tick == 10 && world_of(c).bodies == 1);
    disconnect(c);
    daemon_stop(&d);
}

static bool starts_paused(void) {
    const daemon_process d = daemon_start(WORDS("--journal", journal_path()));
    physd_connection *c = connect_to_daemon();
    const bool paused = world_of(c).manual;
    cr_assert_eq(paused, strstr(daemon_log(&d).bytes, "second crash") != NULL);
    disconnect(c);
    daemon_stop(&d);
    return paused;
}

Test(recovery, a_second_crash_at_the_same_tick_recovers_paused) {
    for (int crashes = 1; crashes <= 2; crashes++) {
        for (int i = 0; i < crashes; i++) {
            const daemon_process d = START_JOURNALING(NULL);
            physd_connection *c = connect_to_daemon();
            if (i == 0)
                run_ticks(c, 5);
            await_recorded(c, frame_of(c).tick);
            crash(&d, c);
        }
        cr_assert_eq(starts_paused(), crashes == 2);
    }
    cr_assert_not(starts_paused());
}

static void forbid_core_files(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

Test(recovery, a_daemon_that_aborts_loses_nothing) {
    daemon_process d =
        daemon_spawn(WORDS("--manual", "--journal", journal_path()), forbid_core_files);
    daemon_await_ready(&d);
    physd_connection *c = connect_to_daemon();
    build_playroom(c);
    play(c, 30, NULL);
    add_cube(c, 99, POINT(9, 9, 9));
    settle(c);
    const uint64_t hash = frame_of(c).hash;
    await_hit(c, ask_down(c, 0, 0)); // the frame is recorded just after it is published
    kill(d.pid, SIGABRT);
    cr_assert_eq(await_child(d.pid), 128 + SIGABRT);
    physd_close(c, 0, NULL);
    d = START_JOURNALING(NULL);
    cr_assert_eq(hash_in(physctl(0, WORDS("status", "--json")).output.bytes), hash);
    daemon_stop(&d);
}

Test(recovery, a_damaged_snapshot_is_passed_over_for_the_one_before) {
    daemon_process d = START_JOURNALING(NULL);
    physd_connection *c = connect_to_daemon();
    build_playroom(c);
    play(c, 30, NULL);
    const uint64_t hash = frame_of(c).hash;
    disconnect(c);
    daemon_stop(&d);
    cr_assert_eq(truncate(journal_file(snapshot_name(2)).text, 500), 0);
    d = START_JOURNALING(NULL);
    assert_contains(daemon_log(&d).bytes, "00000002.snapshot: the snapshot is cut short");
    cr_assert_eq(hash_in(physctl(0, WORDS("status", "--json")).output.bytes), hash);
    daemon_stop(&d);

    for (uint64_t number = 1; number <= 3; number++)
        cr_assert_eq(truncate(journal_file(snapshot_name(number)).text, 100), 0);
    expect_refused_start(WORDS("--journal", journal_path()), "no chapter of the journal can be");
}

// ---- The disk -----------------------------------------------------------------------------------

Test(recovery, the_budget_is_kept_by_dropping_the_oldest_chapters) {
    const daemon_process d = START_JOURNALING("--journal-budget", "1");
    physd_connection *c = connect_to_daemon();
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    while (frame_of(c).tick < 24 || journal_of(c).first_tick == 0) {
        for (int i = 0; i < 2000; i++) // 72 kB
            MUST(c, physd_apply_impulse(c, cube, VEC(0, 1e-4f, 0), NULL));
        run_ticks(c, 1);
        if (frame_of(c).tick % 2 == 0)
            await_recorded(c, frame_of(c).tick);
    }
    const uint64_t hash = frame_of(c).hash;
    disconnect(c);
    daemon_stop(&d);
    cr_assert_neq(access(journal_file(log_name(1)).text, F_OK), 0);
    cr_assert_eq(hash_in(physctl(0, WORDS("replay", journal_path(), "--json")).output.bytes), hash);
    catalog left;
    cr_assert_eq(catalog_open(&left, journal_path(), &(physd_error){0}), PHYSD_OK);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < catalog_count(&left); i++)
        bytes += catalog_at(&left, i)->log_bytes + catalog_at(&left, i)->snapshot_bytes;
    cr_assert_leq(bytes, 1 << 20);
    catalog_close(&left);
}

static void limit_files(const daemon_process *d, rlim_t bytes) {
    cr_assert_eq(prlimit(d->pid, RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}, NULL), 0);
}

// A limit on the size of files fails a write part of the way, as a full disk does. A new log has
// room for its opening under it, but no snapshot has.
static void run_out_of_disk(const char *io_flag) {
    uint64_t hashes[400];
    daemon_process d = START_JOURNALING(io_flag);
    physd_connection *c = connect_to_daemon();
    build_playroom(c);
    play(c, 20, hashes);
    await_recorded(c, 20);
    const session port = session_open("physctl", WORDS("port"), NULL); // the limit hits memfds too
    session_ask(&port, "{'op': 'hash'}");
    buffer before = read_whole(journal_file(log_name(1)));
    limit_files(&d, before.size + 50);
    play(c, 100, hashes);
    limit_files(&d, 1000);
    while (journal_of(c).state != PHYSD_JOURNAL_FAILING)
        usleep(2000);
    const text status = session_ask(&port, "{'op': 'world'}");
    assert_says(status.bytes, "'state': 'failing', 'first_tick': 0, 'last_tick': 20, ");
    assert_says(status.bytes, "File too large");
    cr_assert_eq(session_close(&port).status, 0);
    while (!strstr(journal_of(c).trouble.message, ".snapshot"))
        usleep(2000);
    play(c, 30, hashes);
    buffer after = read_whole(journal_file(log_name(1)));
    cr_assert_eq(memcmp(before.bytes, after.bytes, before.size), 0);
    buffer_release(&before);
    buffer_release(&after);

    limit_files(&d, RLIM_INFINITY);
    while (journal_of(c).state != PHYSD_JOURNAL_RECORDING)
        usleep(2000);
    cr_assert_eq(journal_of(c).trouble.status, PHYSD_OK);
    play(c, 10, hashes);
    await_recorded(c, 160);
    crash(&d, c);
    const outcome again = physctl(0, WORDS("replay", journal_path(), "--json"));
    cr_assert_eq(hash_in(again.output.bytes), hashes[160]);
    assert_says(again.errors.bytes, "ticks 21 to 150 could not be recorded");
}

Test(recovery, a_full_disk_stops_no_tick_and_harms_no_file) {
    run_out_of_disk(NULL);
}

Test(recovery, nor_does_it_without_io_uring) {
    run_out_of_disk("--io=poll");
}
