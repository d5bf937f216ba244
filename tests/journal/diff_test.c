// physctl diff, on the journals and snapshots of real daemons.
#include "tests/journal/playroom.h"

#include <stdio.h>

JOURNAL_SUITE(diffs);

typedef void interlude(physd_connection *c);

// Plays 30 ticks, calls `between` unless it is NULL, and plays on to `last_tick`. It leaves the
// journal under `name`, in chapters of 20 ticks, and a snapshot of its end beside it.
static path record(const char *name, interlude *between, uint32_t last_tick) {
    const daemon_process d = START_JOURNALING("--journal-every", "20");
    physd_connection *c = connect_to_daemon();
    build_playroom(c);
    play(c, 30, NULL);
    if (between)
        between(c);
    settle(c);
    play(c, last_tick - (uint32_t)frame_of(c).tick, NULL);
    char snapshot[64];
    snprintf(snapshot, sizeof snapshot, "%s.snap", name);
    MUST(c, physd_snapshot_file(c, private_path(snapshot).text, PATIENCE_MS, NULL, 0));
    disconnect(c);
    daemon_stop(&d);
    const path folder = private_path(name);
    cr_assert_eq(rename(journal_path(), folder.text), 0);
    return folder;
}

static outcome diff(int status, path a, path b, const char *flag) {
    return physctl(status, WORDS("diff", a.text, b.text, flag));
}

static void nudge(physd_connection *c) {
    MUST(c, physd_begin_group(c));
    MUST(c, physd_apply_impulse(c, physd_slot(21), VEC(0, 0, 0.001f), NULL));
    MUST(c, physd_end_group(c));
}

Test(diffs, the_first_tick_the_order_and_the_fields_are_named) {
    const path a = record("a", NULL, 50), b = record("b", nudge, 50);
    const outcome json = diff(1, a, b, "--json");
    assert_says(json.errors.bytes, "first differ at tick 31");
    assert_says(
        json.output.bytes,
        "'agreeing': 30, 'tick': 31, 'orders': [{'tick': 31, 'index': 0, 'a': {'op': 'ask_m");
    assert_says(json.output.bytes,
                "'b': {'op': 'apply_impulse', 'body': 21, 'impulse': [0, 0, 0.001]}");
    assert_says(json.output.bytes, "{'of': 'body', 'slot': 21, 'field': 'velocity', 'a': [");
    assert_says(json.output.bytes, "'same': false");
    assert_says(diff(1, b, a, NULL).output.bytes,
                "30 ticks agree, and the first that differs is tick 31\n"
                "order 0 of those before tick 31\n  < {'op': 'apply_impulse'");
    assert_says(diff(0, a, a, NULL).output.bytes, "agree at all 50 ticks");

    const path end_of_a = private_path("a.snap"), end_of_b = private_path("b.snap");
    assert_says(diff(1, end_of_a, end_of_b, NULL).output.bytes, "body 21: center\n  < [");
    assert_says(diff(0, end_of_a, end_of_a, "--json").output.bytes, "{'fields': [], 'same': true}");
    assert_says(diff(0, end_of_a, a, NULL).output.bytes, "agree at tick 50");
    assert_says(diff(1, b, end_of_a, NULL).errors.bytes, "differ at tick 50");
}

// The order before the checkpoint stays, and all that follows it is abandoned.
static void nudge_and_mispredict(physd_connection *c) {
    nudge(c);
    MUST(c, physd_checkpoint(c, 3));
    MUST(c, physd_set_gravity(c, VEC(1, 0, 0)));
    play(c, 40, NULL);
    MUST(c, physd_rewind(c, 3));
}

static void go_astray_and_restore(physd_connection *c) {
    const path file = private_path("before.snap");
    MUST(c, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
    MUST(c, physd_set_gravity(c, VEC(1, 0, 0)));
    play(c, 5, NULL);
    MUST(c, physd_restore_file(c, file.text, PATIENCE_MS, NULL, 0));
    nudge(c);
}

Test(diffs, what_a_jump_abandoned_does_not_count) {
    const path straight = record("a", nudge, 60);
    assert_says(diff(0, straight, record("b", nudge_and_mispredict, 60), "--json").output.bytes,
                "'agreeing': 60, 'orders': [], 'same': true");
    diff(0, private_path("a.snap"), private_path("b.snap"), NULL);
    const outcome restored = diff(1, straight, record("c", go_astray_and_restore, 60), NULL);
    assert_says(restored.output.bytes, "agree at all 60 ticks");
    assert_says(restored.output.bytes, "> {'op': 'restore'}");
}

static void do_no_harm_and_later_nudge(physd_connection *c) {
    MUST(c, physd_set_gravity(c, world_of(c).gravity));
    play(c, 4, NULL);
    nudge(c);
}

static void add_mesh_floor(physd_connection *c) {
    const physd_shape_def mesh = make_floor_mesh(20), shared = physd_shared(physd_shape_slot(1));
    physd_body_def floor = physd_body_defaults();
    floor.type = PHYSD_BODY_STATIC;
    floor.shape = &shared;
    MUST(c, physd_add_shape(c, 1, &mesh, NULL));
    MUST(c, physd_add_body(c, 100, &floor, NULL));
    free_mesh(&mesh);
}

Test(diffs, harmless_orders_uploads_and_other_lengths_are_told_apart) {
    const path a = record("a", NULL, 40);
    const text both = diff(1, a, record("b", do_no_harm_and_later_nudge, 40), NULL).output;
    assert_says(both.bytes, "differs is tick 35\norder 0 of those before tick 31\n");
    assert_says(both.bytes, "order 0 of those before tick 35\n");
    assert_says(diff(1, a, record("c", NULL, 45), "--json").output.bytes,
                "{'ticks_a': [0, 40], 'ticks_b': [0, 45], 'agreeing': 40, 'orders': [], 'same': f");
    assert_says(diff(1, a, private_path("c.snap"), NULL).errors.bytes, "has no tick 45");
    const path upload = record("d", add_mesh_floor, 32);
    diff(0, upload, record("e", add_mesh_floor, 32), NULL);
}

static void spoil_hashes_from_tick_7(record_kind kind, void *content) {
    frame_note *frame = content;
    if (kind == RECORD_FRAME && frame->tick >= 7)
        frame->hash ^= 1;
}

// As a plug-in that does not repeat would leave it.
Test(diffs, a_difference_that_no_replay_repeats_is_still_found) {
    const path a = record("a", NULL, 30), b = record("b", NULL, 30);
    cr_assert_eq(rename(b.text, journal_path()), 0);
    rewrite_log(1, spoil_hashes_from_tick_7);
    const outcome end = diff(1, a, private_path("journal"), "--json");
    assert_says(end.output.bytes, "'tick': 7, 'orders': [], 'fields': [], 'same': false");
    assert_says(end.errors.bytes, "the replay first differs at tick 7");
}

Test(diffs, kept_files_are_read_and_others_refused) {
    const char *old = "tests/journal/version-1",
               *snapshot = "tests/journal/kept/version-1.snapshot";
    physctl(0, WORDS("diff", old, old));
    physctl(0, WORDS("diff", snapshot, snapshot));
    assert_says(physctl(1, WORDS("diff", old, "tests/journal/version-2")).errors.bytes, "differ");
    assert_says(physctl(2, WORDS("diff", old)).errors.bytes, "needs two journals or snapshots");
    assert_says(physctl(2, WORDS("diff", old, old, old)).errors.bytes, "one argument too many");
    assert_says(physctl(1, WORDS("diff", old, "tests")).errors.bytes, "no journal here");
    assert_says(physctl(1, WORDS("diff", "Makefile", old, "--json")).output.bytes,
                "{'error': 'invalid', 'message': 'Makefile: this is not a snapshot");
}
