// Journals that are played again: checked, damaged, of another engine, and served.
#include "tests/journal/playroom.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

JOURNAL_SUITE(replays);

enum { TICKS = 150 };

// Chapters begin at ticks 0, 60, 120 and 150.
static void record(uint64_t *hashes) {
    const daemon_process d = START_JOURNALING("--journal-every", "60");
    physd_connection *c = connect_to_daemon();
    build_playroom(c);
    for (uint32_t number = 2; number <= 3; number++) {
        play(c, 60, hashes);
        while (access(journal_file(snapshot_name(number)).text, F_OK) != 0)
            usleep(1000);
        await_recorded(c, frame_of(c).tick);
    }
    play(c, 30, hashes);
    disconnect(c);
    daemon_stop(&d);
}

static outcome replay(int status, const char *flag, const char *value) {
    return physctl(status, WORDS("replay", journal_path(), "--json", flag, value));
}

// ---- Two clients that race ----------------------------------------------------------------------

// Both go for the same slots, so that who wins, and what is refused, is up to the scheduler.
static void *race(void *argument) {
    physd_connection *c = argument;
    const physd_shape_def mesh = make_floor_mesh(40), shared = physd_shared(physd_shape_slot(1));
    physd_body_def floor = physd_body_defaults();
    floor.type = PHYSD_BODY_STATIC;
    floor.shape = &shared;
    floor.position = POINT(-20, 0.1, -20);
    for (uint32_t i = 0; i < 600; i++) {
        physd_ticket move = 0;
        physd_ask_move_character(c, physd_slot(1), VEC(0.01f, -0.05f, 0), &move);
        physd_forget(c, move);
        physd_begin_group(c);
        physd_add_dynamic_box(c, 40 + i % 200, POINT(i % 13, 3 + i % 5, i % 7), VEC(1, 1, 1), 1,
                              NULL);
        physd_apply_impulse(c, physd_slot(10 + i % 12), VEC(0, 0.5f, 0), NULL);
        physd_end_group(c);
        if (i % 3 == 0)
            physd_remove(c, physd_slot(40 + i * 7 % 200));
        if (i % 200 == 20) {
            physd_remove(c, physd_slot(3));
            physd_remove_shape(c, physd_shape_slot(1));
            physd_add_shape(c, 1, &mesh, NULL);
            physd_add_body(c, 3, &floor, NULL);
        }
        if (i % 50 == 0)
            physd_checkpoint(c, 0);
        if (i % 150 == 70)
            physd_rewind(c, 0);
        if (i % 6 == 0)
            physd_step(c, 1);
        if (i % 10 == 0)
            physd_sync(c, PATIENCE_MS);
    }
    free_mesh(&mesh);
    physd_close(c, PATIENCE_MS, NULL);
    return NULL;
}

Test(replays, a_live_race_replays_on_any_threads) {
    const daemon_process d = START_JOURNALING("--journal-every", "50", "--threads", "2");
    physd_connection *c = connect_to_daemon();
    build_playroom(c);
    MUST(c, physd_set_manual_stepping(c, false));
    settle(c);
    pthread_t racers[2];
    physd_connection *theirs[] = {connect_to_daemon(), connect_to_daemon()};
    for (int i = 0; i < 2; i++)
        cr_assert_eq(pthread_create(&racers[i], NULL, race, theirs[i]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(racers[i], NULL);
    MUST(c, physd_set_manual_stepping(c, true));
    run_ticks(c, 1);
    const physd_frame_info last = frame_of(c);
    const uint64_t steps = counters_of(c).steps;
    cr_assert(last.epoch == 8 && steps > 200 && world_of(c).bodies > 50);
    disconnect(c);
    daemon_stop(&d);

    for (const char *const *threads = WORDS("1", "2", "4"); *threads; threads++) {
        const outcome again = replay(0, "--threads", *threads);
        cr_assert_eq(hash_in(again.output.bytes), last.hash);
        cr_assert_eq(number_in(again.output.bytes, "ticks", -1), (double)steps);
        cr_assert_gt(number_in(again.output.bytes, "hashes", -1), (double)steps);
    }
}

// ---- Differences and damage ---------------------------------------------------------------------

static void spoil_hashes_from_tick_77(record_kind kind, void *content) {
    frame_note *frame = content;
    if (kind == RECORD_FRAME && frame->tick >= 77)
        frame->hash ^= 1;
}

Test(replays, a_difference_is_named_by_its_first_tick) {
    uint64_t hashes[TICKS + 1];
    record(hashes);
    cr_assert_eq(hash_in(replay(0, "--until", "100").output.bytes), hashes[100]);
    assert_says(replay(1, "--until", "151").errors.bytes, "no tick 151; it has ticks 0 to 150");
    rewrite_log(2, spoil_hashes_from_tick_77);
    assert_says(replay(1, NULL, NULL).errors.bytes, "first differs at tick 77:");
    cr_assert_eq(hash_in(replay(0, "--until", "76").output.bytes), hashes[76]);
    assert_says(physctl(1, WORDS("replay", private_folder())).errors.bytes, "no journal here");
    assert_says(physctl(2, WORDS("replay", "x", "--until", "-1")).errors.bytes, "whole number");
    assert_says(physctl(2, WORDS("replay", "x", "--rate", "9")).errors.bytes, "of its journal");
}

static physd_status survey(physd_error *flaw) {
    catalog c;
    physd_status status = catalog_open(&c, journal_path(), flaw);
    if (status == PHYSD_OK)
        status = catalog_survey(&c, flaw);
    if (status == PHYSD_OK)
        status = (*flaw = c.flaw).status;
    catalog_close(&c);
    return status;
}

Test(replays, a_log_with_any_byte_flipped_or_cut_anywhere_is_found_out) {
    record(NULL);
    const path file = journal_file(log_name(3));
    buffer log = read_whole(file);
    FILE *stream = fopen(file.text, "r+");
    physd_error flaw;
    for (size_t at = 0; at < log.size; at += at < 200 ? 1 : 7) {
        const char flipped = (char)(log.bytes[at] ^ 1 << at % 8);
        pwrite(fileno(stream), &flipped, 1, (off_t)at);
        if (survey(&flaw) != PHYSD_INVALID || !strstr(flaw.message, "00000003.log"))
            cr_assert_fail("byte %zu: %s", at, flaw.message);
        pwrite(fileno(stream), log.bytes + at, 1, (off_t)at);
    }
    cr_assert_eq(survey(&flaw), PHYSD_OK);
    for (size_t size = log.size; size-- > 0; size -= size > 200 ? 6 : 0)
        if (ftruncate(fileno(stream), (off_t)size) != 0 || survey(&flaw) != PHYSD_INVALID)
            cr_assert_fail("%zu bytes pass", size);
    fclose(stream);
    assert_says(replay(1, NULL, NULL).errors.bytes, "00000003.log is ");

    memcpy(log.bytes + 8, (uint32_t[]){9, ~9U}, 8);
    write_whole(file, log);
    assert_says(replay(1, NULL, NULL).errors.bytes, "is of version 9");
    const daemon_process d = daemon_spawn(WORDS("--journal", journal_path()), NULL);
    cr_assert_eq(await_child(d.pid), 1);
    assert_contains(daemon_log(&d).bytes, "is of version 9");
}

static void mark_with_another_engine(record_kind kind, void *content) {
    if (kind == RECORD_OPENING)
        ((opening *)content)->revision++;
    spoil_hashes_from_tick_77(kind, content);
}

Test(replays, one_of_another_revision_plays_and_says_so) {
    record(NULL);
    cr_assert_eq(unlink(journal_file(snapshot_name(4)).text), 0);
    for (uint64_t number = 1; number <= 4; number++) {
        rewrite_log(number, mark_with_another_engine);
        if (number < 4)
            mark_with_next_revision(journal_file(snapshot_name(number)));
    }
    const outcome again = replay(0, NULL, NULL);
    assert_says(again.errors.bytes, "hashes may differ");
    assert_says(again.output.bytes, "'ticks': 150, 'hashes': 0, 'exact': false");

    const daemon_process d = START_JOURNALING(NULL);
    assert_contains(daemon_log(&d).bytes, "hashes may differ");
    physd_connection *c = connect_to_daemon();
    cr_assert(frame_of(c).tick == TICKS && world_of(c).bodies == 16 && world_of(c).joints == 1);
    play(c, 10, NULL);
    disconnect(c);
    daemon_stop(&d);
    cr_assert_gt(number_in(replay(0, NULL, NULL).output.bytes, "hashes", -1), 10);
}

// tests/journal/version-1 has every kind of record, and must never be recorded again. If its hashes
// differ, the engine has changed, and ENGINE_REVISION has to rise.
Test(replays, a_journal_of_format_version_1_plays) {
    assert_says(physctl(0, WORDS("replay", "tests/journal/version-1")).output.bytes,
                "played 70 ticks, from tick 0 to tick 60");
    const daemon_process d = daemon_start(WORDS("--replay", "tests/journal/version-1"));
    physd_connection *c = connect_to_daemon();
    const physd_body_state ball = state_of(c, physd_slot(1)), crate = state_of(c, physd_slot(2));
    cr_assert_str_eq(ball.label, "ball");
    cr_assert_float_eq(ball.velocity.x, 3, 1e-5); // 6 N s on 2 kg
    cr_assert_float_eq(ball.velocity.y, -9.81, 1e-3);
    cr_assert_float_eq(crate.position.y, 0.5, 0.01); // it lies on the mesh
    cr_assert_float_eq(state_of(c, physd_slot(3)).position.x, 5, 1e-6);
    disconnect(c);
    daemon_stop(&d);
}

// ---- Served -------------------------------------------------------------------------------------

Test(replays, a_served_one_seeks_to_any_tick_and_plays_on) {
    uint64_t hashes[TICKS + 1];
    record(hashes);
    const session s =
        session_open("physctl", WORDS("replay", journal_path(), "--serve", "--until", "99"), NULL);
    cr_assert_str_eq(session_read(&s).bytes, "ready default");
    physd_connection *c = connect_to_daemon();
    const physd_journal_info info = journal_of(c);
    cr_assert(info.state == PHYSD_JOURNAL_REPLAYING && info.first_tick == 0 &&
              info.last_tick == 150);
    cr_assert(frame_of(c).tick == 99 && frame_of(c).hash == hashes[99] && world_of(c).manual);

    for (uint64_t i = 0; i < 40; i++) {
        const uint64_t tick = i < 4 ? 60 * (1 + i % 2) + i / 2 : 1 + i * 37 % TICKS;
        const uint32_t epoch = frame_of(c).epoch;
        MUST(c, physd_seek(c, tick));
        settle(c);
        cr_assert(frame_of(c).tick == tick && frame_of(c).hash == hashes[tick]);
        cr_assert(frame_of(c).epoch > epoch &&
                  physd_has_body(c, physd_slot(2)) == ((tick - 1) % 40 - 10 < 25));
    }
    MUST(c, physd_seek(c, 0));
    settle(c);
    cr_assert_eq(world_of(c).bodies, 0);
    run_ticks(c, 140);
    cr_assert_eq(frame_of(c).hash, hashes[140]);
    MUST(c, physd_remove(c, physd_slot(0)));
    expect_refusal(c, PHYSD_DENIED, physd_last_order(c));
    MUST(c, physd_seek(c, 151));
    expect_refusal(c, PHYSD_OUT_OF_RANGE, physd_last_order(c));

    MUST(c, physd_set_manual_stepping(c, false));
    settle(c);
    while (journal_of(c).trouble.status == PHYSD_OK && !world_of(c).manual)
        usleep(2000);
    cr_assert(frame_of(c).tick == TICKS && frame_of(c).hash == hashes[TICKS]);
    MUST(c, physd_step(c, 1));
    assert_contains(expect_refusal(c, PHYSD_OUT_OF_RANGE, physd_last_order(c)).message, "ends at");
    disconnect(c);
    assert_says(physctl(0, WORDS("seek", "7")).output.bytes, "paused at tick 7");
    physctl(0, WORDS("stop"));
    cr_assert_eq(session_close(&s).status, 0);
}

Test(replays, a_tick_that_ran_twice_is_found_as_it_ran_last) {
    uint64_t first[41], second[41];
    const path file = private_path("a.snapshot");
    daemon_process d = START_JOURNALING(NULL);
    physd_connection *c = connect_to_daemon();
    build_playroom(c);
    play(c, 20, first);
    MUST(c, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
    play(c, 20, first);
    MUST(c, physd_restore_file(c, file.text, PATIENCE_MS, NULL, 0));
    MUST(c, physd_set_gravity(c, VEC(1, -5, 0)));
    play(c, 10, second);
    disconnect(c);
    daemon_stop(&d);

    d = daemon_start(WORDS("--replay", journal_path()));
    c = connect_to_daemon();
    cr_assert(frame_of(c).hash == second[30] && journal_of(c).last_tick == 40);
    for (uint64_t tick = 40; tick > 0; tick -= 5) {
        MUST(c, physd_seek(c, tick));
        settle(c);
        cr_assert_eq(frame_of(c).hash, (tick > 20 && tick <= 30 ? second : first)[tick]);
    }
    disconnect(c);
    daemon_stop(&d);
}
