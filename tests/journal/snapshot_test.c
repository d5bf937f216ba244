// Snapshots as files: in a fresh process, through physctl, and as scenes.
#include "tests/journal/playroom.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

JOURNAL_SUITE(snapshots);

enum { SAVED_AT = 24, LATER = 60 }; // the top cubes are landing on the others

typedef struct tick_story {
    uint64_t hash;
    physd_hit hit;
    physd_event events[32];
    uint32_t event_count;
} tick_story;

static void tell(physd_connection *c, tick_story *story) {
    while (skip_to_event(c, PHYSD_EVENT_TIME_JUMP, &(physd_event){0})) // and the touches after it
        continue;
    for (tick_story *t = story; t < story + LATER; t++) {
        play(c, 1, NULL);
        t->hash = frame_of(c).hash;
        t->hit = await_hit(c, ask_down(c, 1.2, 0.3));
        MUST(c, physd_contact_events(c, t->events, 32, sizeof *t->events, &t->event_count));
    }
}

static void expect_same_story(const tick_story *a, const tick_story *b) {
    uint32_t events = 0;
    for (int t = 0; t < LATER; t++, a++, b++) {
        bool same = a->hash == b->hash && a->event_count == b->event_count &&
                    a->hit.body.slot == b->hit.body.slot && a->hit.distance == b->hit.distance;
        for (const physd_event *e = a->events, *f = b->events; e < a->events + a->event_count;
             e++, f++, events++)
            same &= e->kind == f->kind && e->tick == f->tick && e->a.slot == f->a.slot &&
                    e->b.slot == f->b.slot && e->impulse == f->impulse && e->point.x == f->point.x;
        cr_assert(same, "they differ in tick %d", SAVED_AT + t + 1);
    }
    cr_assert_gt(events, 10);
}

Test(snapshots, a_run_goes_on_the_same_in_a_fresh_process_or_after_a_rewind) {
    static tick_story original[LATER], again[LATER];
    const path file = private_path("mid.snapshot");
    daemon_process d = daemon_start(WORDS("--manual", "--rate", "50", "--max-bodies", "70000"));
    physd_connection *c = connect_to_daemon();
    build_playroom(c);
    play(c, SAVED_AT, NULL);
    cr_assert(world_of(c).contacts > 4 && world_of(c).awake > 4);
    MUST(c, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
    MUST(c, physd_checkpoint(c, 0));
    tell(c, original);
    MUST(c, physd_rewind(c, 0));
    settle(c);
    tell(c, again);
    expect_same_story(original, again);
    disconnect(c);
    daemon_stop(&d);

    d = daemon_start(WORDS(file.text, "--manual", "--threads", "2", "--io", "poll"));
    c = connect_to_daemon();
    cr_assert(frame_of(c).tick == SAVED_AT && world_of(c).rate_hz == 50);
    cr_assert_eq(world_of(c).max_bodies, 70000);
    tell(c, again);
    expect_same_story(original, again);
    disconnect(c);
    daemon_stop(&d);

    d = daemon_spawn(WORDS(file.text, "--rate", "60"), NULL);
    cr_assert_eq(await_child(d.pid), 1);
    assert_contains(daemon_log(&d).bytes, "mid.snapshot: its world runs with --rate 50");
}

Test(snapshots, physctl_saves_restores_and_exports) {
    const path file = private_path("a.snapshot");
    const daemon_process d = daemon_start(WORDS("tools/scenes/car.json", "--manual"));
    const uint64_t loaded = hash_in(physctl(0, WORDS("status", "--json")).output.bytes);
    assert_says(physctl(0, WORDS("snapshot", file.text)).output.bytes, "saved tick 0");
    physctl(0, WORDS("step", "20"));
    physctl(0, WORDS("resume"));
    cr_assert_eq(hash_in(physctl(0, WORDS("restore", file.text, "--json")).output.bytes), loaded);
    assert_says(physctl(0, WORDS("status", "--json")).output.bytes, "'epoch': 1, 'manual': false");
    assert_says(physctl(1, WORDS("restore", "tools/scenes/car.json")).errors.bytes,
                "car.json: this is not a snapshot");
    const path link = private_path("latest"), target = write_private_file("b.snapshot", "old");
    cr_assert_eq(symlink(target.text, link.text), 0);
    physctl(0, WORDS("snapshot", link.text));
    physctl(0, WORDS("check", target.text));
    assert_says(physctl(2, WORDS("snapshot")).errors.bytes, "needs a file");
    daemon_stop(&d);

    // The scene is too long for a session's output.
    const path scene = private_path("exported.json");
    const session export = session_open("physctl", WORDS("export", file.text), NULL);
    buffer json = {0};
    for (int next; (next = fgetc(export.output)) != EOF;)
        *(char *)buffer_extend(&json, 1) = (char)next;
    write_whole(scene, json);
    cr_assert_eq(session_close(&export).status, 0);
    const session a = session_open("physctl", WORDS("port", "--embedded", file.text), NULL),
                  b = session_open("physctl", WORDS("port", "--embedded", scene.text), NULL);
    for (const session *s = &a; s; s = s == &a ? &b : NULL)
        session_ask(s, "{'op': 'step', 'ticks': 30}");
    const text in_a = session_ask(&a, "{'op': 'joint', 'joint': 2}"),
               in_b = session_ask(&b, "{'op': 'joint', 'joint': 2}");
    const double load = number_in(in_a.bytes, "force", 1);
    cr_assert(load * load > 1e4);
    cr_assert_float_eq(number_in(in_b.bytes, "force", 1) / load, 1, 1e-3);
    cr_assert(session_close(&a).status == 0 && session_close(&b).status == 0);
}

Test(snapshots, the_port_saves_restores_and_rewinds) {
    const session port = session_open("physctl", WORDS("port", "--embedded"), NULL);
    char save[600], load[600];
    snprintf(save, sizeof save, "{'op': 'snapshot', 'file': '%s/a'}", private_folder());
    snprintf(load, sizeof load, "{'op': 'restore', 'file': '%s/a'}", private_folder());
    session_ask(&port, "{'op': 'checkpoint', 'checkpoint': 4}");
    session_ask(&port, "{'op': 'step', 'ticks': 3}");
    assert_says(session_ask(&port, save).bytes, "{'tick': 3, ");
    assert_says(session_ask(&port, "{'op': 'rewind', 'checkpoint': 4}").bytes, "'ok': true");
    assert_says(session_ask(&port, "{'op': 'step'}").bytes, "{'tick': 1}");
    assert_says(session_ask(&port, load).bytes, "'exact': true");
    assert_says(session_ask(&port, "{'op': 'contact_events'}").bytes,
                "'tick': 3, 'sensor': false, 'epoch': 2}");
    assert_says(session_ask(&port, "{'op': 'restore'}").bytes, "file is missing");
    cr_assert_eq(session_close(&port).status, 0);
}

Test(snapshots, one_of_another_revision_loads_and_says_so) {
    const path file = private_path("a.snapshot");
    physd_connection *c = connect_embedded();
    build_playroom(c);
    play(c, SAVED_AT, NULL);
    MUST(c, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
    mark_with_next_revision(file);
    const daemon_process d = daemon_start(WORDS(file.text, "--manual"));
    assert_contains(daemon_log(&d).bytes, "hashes may differ");
    cr_assert_eq(hash_in(physctl(0, WORDS("status", "--json")).output.bytes), frame_of(c).hash);
    physctl(0, WORDS("step", "5"));
    const outcome restored = physctl(0, WORDS("restore", file.text, "--json"));
    assert_says(restored.output.bytes, "'exact': false");
    assert_says(restored.errors.bytes, "hashes may differ");
    disconnect(c);
    daemon_stop(&d);
}

// A limit on the size of files fails a write part of the way, as a full disk does.
Test(snapshots, one_that_cannot_be_written_leaves_the_old_file) {
    for (int poll = 0; poll < 2; poll++) {
        const daemon_process d = daemon_start(poll ? WORDS("--io", "poll") : WORDS("--manual"));
        const path file = write_private_file("a.snapshot", "old");
        physd_connection *c = connect_to_daemon();
        build_playroom(c);
        cr_assert_eq(prlimit(d.pid, RLIMIT_FSIZE, &(struct rlimit){1000, RLIM_INFINITY}, NULL), 0);
        EXPECT(c, PHYSD_IO, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
        assert_contains(physd_last_error(c)->message,
                        "a.snapshot: cannot write the file: File too");
        buffer content = read_whole(file);
        cr_assert(content.size == 3 && memcmp(content.bytes, "old", 3) == 0);
        buffer_release(&content);
        disconnect(c);
        daemon_stop(&d);
    }
}

Test(snapshots, the_rollback_example_plays_no_sound_twice) {
    const path game = built_program("rollback");
    const session s = session_open("physd", WORDS("--manual", "--", game.text), NULL);
    const outcome end = session_close(&s);
    cr_assert_eq(end.status, 0, "%s%s", end.output.bytes, end.errors.bytes);
    assert_says(end.output.bytes, "rewinding");
    assert_says(end.output.bytes, "Thud!");
    cr_assert_null(strstr(end.output.bytes, "held back: 0"), "%s", end.output.bytes);
    for (const char *line = end.output.bytes; *line; line = strchr(line, '\n') + 1) {
        const size_t length = strcspn(line, "\n") + 1;
        cr_assert_null(memmem(line + length, strlen(line + length), line, length));
    }
}
