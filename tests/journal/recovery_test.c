// Daemons that start on a journal, whole or damaged.
#include "tests/journal/playroom.h"

#include <string.h>
#include <unistd.h>

JOURNAL_SUITE(recovery);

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

Test(recovery, a_journal_without_its_snapshots_is_refused) {
    for (int way = 0; way < 4; way++) {
        const daemon_process d = START_JOURNALING(NULL);
        physd_connection *c = connect_to_daemon();
        add_ground(c, 0);
        disconnect(c);
        if (way & 1)
            crash(&d, NULL);
        else
            daemon_stop(&d);
        for (uint64_t number = 1; number <= 2; number++) {
            const path file = journal_file(snapshot_name(number));
            cr_assert((way & 2 ? truncate(file.text, 0) : unlink(file.text)) == 0 || number == 2);
        }
        expect_refused_start(WORDS("--journal", journal_path()), "snapshots are missing or empty");
        const path aside = private_path((char[]){(char)('0' + way), 0});
        cr_assert_eq(rename(journal_path(), aside.text), 0);
    }
}

// A run that began with a recovery cannot be reached from the run before it.
Test(recovery, a_run_whose_snapshot_is_missing_is_named_as_a_gap) {
    for (uint32_t run = 0; run < 2; run++) {
        const daemon_process d = START_JOURNALING(NULL);
        physd_connection *c = connect_to_daemon();
        run_ticks(c, 10);
        disconnect(c);
        daemon_stop(&d);
    }
    for (uint64_t number = 3; number <= 4; number++)
        cr_assert_eq(unlink(journal_file(snapshot_name(number)).text), 0);
    const daemon_process d = START_JOURNALING(NULL);
    assert_contains(daemon_log(&d).bytes,
                    "got to tick 20, and what happened after tick 10 is lost");
    daemon_stop(&d);
}
