// Starting and ending: flags, names, scenes, signals and the game beside the daemon.
#include "tests/support/game.h"
#include "tests/support/sandbox.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

TestSuite(lifecycle, .fini = clean_up, .timeout = 60);

static void expect_failure(const char *const *arguments, int status, const char *message) {
    const daemon_process d = daemon_spawn(arguments, NULL);
    cr_assert_eq(await_child(d.pid), status, "for \"%s\"", message);
    assert_contains(daemon_log(&d).bytes, message);
}

static bool exists(const char *name) {
    return access(private_path(name).text, F_OK) == 0;
}

Test(lifecycle, help_and_version_go_to_standard_output) {
    const char *const cases[][2] = {{"--help", "usage: physd"}, {"--version", physd_version()}};
    for (size_t i = 0; i < 2; i++) {
        const daemon_process d = daemon_spawn(WORDS(cases[i][0]), NULL);
        assert_contains(daemon_read_line(&d).bytes, cases[i][1]);
        cr_assert_eq(await_child(d.pid), 0);
    }
}

Test(lifecycle, wrong_usage_is_named_and_exits_with_2) {
    expect_failure(WORDS("--manuel"), 2, "did you mean \"--manual\"");
    expect_failure(WORDS("--rate"), 2, "--rate needs a value");
    expect_failure(WORDS("--rate", "0"), 2, "--rate must be a whole number from 1");
    expect_failure(WORDS("--threads=-1"), 2, "--threads must be");
    expect_failure(WORDS("--max-bodies", "99999999999999999999"), 2, "--max-bodies must be");
    expect_failure(WORDS("--substeps", "1000000"), 2, "substeps");
    expect_failure(WORDS("--spin=1"), 2, "takes no value");
    expect_failure(WORDS("--io", "\033[2J\xc2\x9b"), 2, "\"\\x1b[2J\\xc2\\x9b\"");
    expect_failure(WORDS("--name", "../up"), 2, "letters, digits");
    expect_failure(WORDS("a.json", "b.json"), 2, "second scene");
    expect_failure(WORDS("--"), 2, "followed by the game");
    cr_assert_not(exists("default.lock"));
}

Test(lifecycle, flags_reach_the_world) {
    const daemon_process d = daemon_spawn(
        WORDS("--name", "w", "--rate=120", "--substeps", "8", "--threads", "2", "--max-bodies",
              "100", "--max-contacts", "64", "--max-joints", "7", "--max-shapes", "5", "--simd",
              "generic", "--io", "poll", "--manual", "--spin"),
        NULL);
    const text line = daemon_read_line(&d);
    cr_assert_str_eq(line.bytes, "ready w");
    setenv("PHYSD_NAME", "w", true);
    physd_connection *c = connect_to_daemon();
    const physd_world_info w = world_of(c);
    cr_assert(w.rate_hz == 120 && w.substeps == 8 && w.threads == 2 && w.manual);
    cr_assert(w.max_bodies == 100 && w.max_contacts == 64 && w.max_joints == 7 &&
              w.max_shapes == 5);
    cr_assert(strcmp(w.simd, "generic") == 0 && strcmp(w.io, "poll") == 0);
    disconnect(c);
    daemon_stop(&d);
}

Test(lifecycle, a_signal_or_an_order_stops_it_and_leaves_no_file) {
    const int signals[] = {SIGINT, SIGTERM, 0};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        const daemon_process d = daemon_start(WORDS("--manual"));
        physd_connection *c = connect_to_daemon(), *busy = connect_to_daemon();
        MUST(busy, physd_step(busy, 1 << 24)); // which must not hold up the stop
        MUST(c, physd_wait(c, PHYSD_WAIT_TICK, 1, PATIENCE_MS));
        if (signals[i])
            kill(d.pid, signals[i]);
        else
            MUST(c, physd_stop(c));
        EXPECT(c, PHYSD_DISCONNECTED, physd_wait(c, PHYSD_WAIT_TICK, UINT64_MAX, PATIENCE_MS));
        cr_assert_not(exists("default.sock") || exists("default.lock"));
        cr_assert_eq(await_child(d.pid), 0);
        disconnect(c);
        cr_assert_eq(physd_close(busy, PATIENCE_MS, NULL), PHYSD_DISCONNECTED);
    }
}

Test(lifecycle, a_name_in_use_is_refused_and_its_owner_unharmed) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    expect_failure(WORDS("--manual"), 1, "\"default\" is in use");
    disconnect(connect_to_daemon());
    daemon_stop(&d);
}

static void expect_no_daemon(void) {
    physd_connection *c;
    physd_error error;
    cr_assert_eq(physd_connect(NULL, &c, &error), PHYSD_NO_DAEMON, "%s", error.message);
    assert_contains(error.message, "no daemon serves the world \"default\"");
}

Test(lifecycle, a_killed_daemons_socket_is_no_daemon_and_no_obstacle) {
    private_folder();
    expect_no_daemon();
    const daemon_process killed = daemon_start(WORDS("--io", "poll"));
    kill(killed.pid, SIGKILL);
    await_child(killed.pid);
    cr_assert(exists("default.sock"));
    expect_no_daemon();
    const daemon_process d = daemon_start(WORDS("--manual"));
    disconnect(connect_to_daemon());
    daemon_stop(&d);
}

Test(lifecycle, the_folder_may_be_missing_and_longer_than_a_socket_address) {
    char name[200];
    snprintf(name, sizeof name, "%0150d", 0);
    setenv("PHYSD_DIR", private_path(name).text, true);
    expect_no_daemon();
    const daemon_process d = daemon_start(WORDS("--manual"));
    disconnect(connect_to_daemon());
    daemon_stop(&d);
}

Test(lifecycle, a_folder_that_was_not_chosen_must_be_private) {
    setenv("XDG_RUNTIME_DIR", private_folder(), true);
    unsetenv("PHYSD_DIR");
    const daemon_process d = daemon_start(WORDS("--manual"));
    cr_assert(exists("physd/default.sock"));
    cr_assert_eq(chmod(private_path("physd").text, 0777), 0);
    physd_connection *c;
    cr_assert_eq(physd_connect(NULL, &c, NULL), PHYSD_DENIED);
    expect_failure(WORDS("--name", "other"), 1, "closed to others");
    daemon_stop(&d);
}

static void refuse_uring_setup(void) {
    refuse_system_call(SYS_io_uring_setup, EPERM);
}

static void refuse_uring_use(void) {
    refuse_system_call(SYS_io_uring_enter, ENOSYS);
}

Test(lifecycle, it_falls_back_to_poll_where_io_uring_is_refused) {
    void (*const sandboxes[])(void) = {refuse_uring_setup, refuse_uring_use};
    for (size_t i = 0; i < 2; i++) {
        const daemon_process d = daemon_spawn(WORDS("--manual"), sandboxes[i]);
        daemon_await_ready(&d);
        physd_connection *c = connect_to_daemon();
        run_ticks(c, 3);
        const physd_world_info world = world_of(c);
        cr_assert_str_eq(world.io, "poll");
        assert_contains(daemon_log(&d).bytes, "using poll");
        disconnect(c);
        daemon_stop(&d);
    }
}

// ---- Scenes -------------------------------------------------------------------------------------

Test(lifecycle, a_scene_is_there_when_it_is_ready_with_room_for_it) {
    const path scene = write_private_file(
        "scene.json",
        "{\"version\": 1, \"gravity\": [0, -1, 0], \"bodies\": [{\"body\": 500, \"label\": "
        "\"rock\","
        " \"shape\": {\"type\": \"hull\", \"points\": [[0,0,0], [1,0,0], [0,1,0], [0,0,1]]}}]}");
    const daemon_process d = daemon_start(WORDS(scene.text, "--manual", "--max-bodies", "10"));
    physd_connection *c = connect_to_daemon();
    const physd_body_state rock = state_of(c, physd_slot(500));
    cr_assert_str_eq(rock.label, "rock");
    cr_assert(world_of(c).gravity.y == -1 && frame_of(c).tick == 0);
    disconnect(c);
    daemon_stop(&d);
}

Test(lifecycle, a_broken_scene_is_blamed_by_its_place) {
    const path scene = write_private_file(
        "flat.json", "{\"version\": 1, \"bodies\": [\n{\"shape\": {\"type\": \"hull\", "
                     "\"points\": [[0,0,0], [1,0,0], [0,1,0], [1,1,0]]}}]}");
    expect_failure(WORDS(scene.text), 1, "flat.json:2: bodies[0]");
    expect_failure(WORDS(private_path("missing.json").text), 1, "missing.json");
    cr_assert_not(exists("default.sock") || exists("default.lock"));
}

// ---- The game -----------------------------------------------------------------------------------

static int status_beside(const char *script) {
    return await_child(daemon_start(WORDS("--name", "w", "--", "sh", "-c", script)).pid);
}

Test(lifecycle, it_exits_with_its_games_status) {
    cr_assert_eq(status_beside("test -S \"$PHYSD_DIR/$PHYSD_NAME.sock\" && exit 42"), 42);
    cr_assert_eq(status_beside("kill -TERM $$"), 128 + SIGTERM);
    cr_assert_eq(status_beside("ls -l /proc/$$/fd | grep -q -e physd-state -e w.lock"), 1);
    expect_failure(WORDS("--", private_path("no-game").text), 1, "cannot start the game");
    cr_assert_not(exists("w.sock") || exists("default.sock"));
}

// It ends by itself if its daemon is gone, so that a failed test leaves nothing behind.
static daemon_process start_patient_game(void) {
    const char *script = "trap 'test -S \"$PHYSD_DIR/default.sock\" && exit 7; exit 8' TERM; "
                         "echo playing; while kill -0 $PPID; do sleep 0.02; done";
    const daemon_process d = daemon_start(WORDS("--", "sh", "-c", script));
    assert_contains(daemon_read_line(&d).bytes, "playing");
    return d;
}

Test(lifecycle, a_signal_goes_to_the_game_while_the_world_still_runs) {
    const daemon_process d = start_patient_game();
    kill(d.pid, SIGTERM);
    cr_assert_eq(await_child(d.pid), 7);
}

Test(lifecycle, a_game_outlives_a_world_that_is_stopped) {
    const daemon_process d = start_patient_game();
    physd_connection *c = connect_to_daemon();
    MUST(c, physd_stop(c));
    EXPECT(c, PHYSD_DISCONNECTED, physd_wait(c, PHYSD_WAIT_TICK, UINT64_MAX, PATIENCE_MS));
    disconnect(c);
    kill(d.pid, SIGTERM);
    cr_assert_eq(await_child(d.pid), 8);
}

// systemd-tmpfiles removes old files, but for those with the sticky bit.
Test(lifecycle, a_name_outlasts_the_cleaning_of_its_folder) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    struct stat file;
    for (const char *const *name = WORDS("default.lock", "default.sock"); *name; name++)
        cr_assert(stat(private_path(*name).text, &file) == 0 && file.st_mode & S_ISVTX);
    cr_assert_eq(unlink(private_path("default.lock").text), 0);
    const daemon_process second = daemon_spawn(WORDS("--manual"), NULL);
    cr_assert_str_empty(daemon_read_line(&second).bytes);
    assert_contains(daemon_log(&second).bytes, "is in use by a running daemon");
    disconnect(connect_to_daemon());
    daemon_stop(&d);
}
