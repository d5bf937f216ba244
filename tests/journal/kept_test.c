// The files that are kept of every format version, which each later release has to read.
#include "tests/journal/playroom.h"

#include "proto/formats/scene.h"
#include "server/journal/notes.h"
#include "server/world/snapshot.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

JOURNAL_SUITE(kept);

static path kept_file(const char *before, uint32_t version, const char *after) {
    path p;
    snprintf(p.text, sizeof p.text, "tests/%sversion-%u%s", before, version, after);
    cr_assert_eq(access(p.text, R_OK), 0, "format version %u needs %s; see docs/compatibility.md",
                 version, p.text);
    return p;
}

// Snapshots and logs both give it after a name of 8 bytes.
static uint32_t version_of(buffer file) {
    uint32_t version;
    memcpy(&version, file.bytes + 8, sizeof version);
    return version;
}

// By docs/formats.md.
static bool has_section(buffer file, const char *name) {
    enum { HEADER_BYTES = 32, SIZE_OFFSET = 24 };
    for (uint64_t at = HEADER_BYTES, size; at + HEADER_BYTES < file.size;
         at += HEADER_BYTES + padded(size)) {
        if (strcmp(file.bytes + at, name) == 0)
            return true;
        memcpy(&size, file.bytes + at + SIZE_OFFSET, sizeof size);
    }
    return false;
}

// What kept/record made, one second on.
static void assert_recorded_world(const session *port) {
    const text faller = session_ask(port, "{'op': 'body', 'body': 5}");
    assert_says(faller.bytes, "'label': 'faller'");
    cr_assert_float_eq(number_in(faller.bytes, "velocity", 0), 3, 1e-3); // 6 N on 2 kg
    cr_assert_float_eq(number_in(faller.bytes, "velocity", 1), -9.81, 1e-3);
    cr_assert_float_eq(
        number_in(session_ask(port, "{'op': 'joint', 'joint': 0}").bytes, "force", 1), 98.1,
        0.5); // 10 kg hang on it
    const char *const facts[][2] = {
        {"{'op': 'body', 'body': 6}", "'asleep': true"},
        {"{'op': 'has_character', 'body': 11}", "true"},
        {"{'op': 'has_body', 'body': 12}", "false"},
        {"{'op': 'raycast', 'origin': [30.2, 9, 0.2], 'direction': [0, -1, 0]}", "'material': 1"},
        {"{'op': 'read_field', 'field': 8, 'count': 2}", "[0, 1.5]"},
        {"{'op': 'laws'}", "'law': 8, 'type': 'traffic'"},
        {"{'op': 'agent', 'agent': 0}", "'zone': 0"},
        {"{'op': 'step', 'ticks': 120}", "'tick': 180"},
    };
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        assert_says(session_ask(port, facts[i][0]).bytes, facts[i][1]);
    // The force had one more second to run, and the move is 3 s into its 10.
    const text later = session_ask(port, "{'op': 'body', 'body': 5}");
    cr_assert_float_eq(number_in(later.bytes, "velocity", 0), 6, 1e-3);
    cr_assert_float_eq(
        number_in(session_ask(port, "{'op': 'body', 'body': 8}").bytes, "position", 0), 3, 1e-3);
}

// The faller's top has dropped 4.9 m from 100.5 m, and 16 cm of that in the last tick.
static void assert_world_of_version_2(const session *port) {
    const text cart = session_ask(port, "{'op': 'vehicle', 'vehicle': 0}");
    assert_says(cart.bytes, "'handbrake': 1");
    assert_says(cart.bytes, "'grounded': true, 'load': 98"); // a third of 300 kg
    const text then = session_ask(port, "{'op': 'closest_point', 'point': [0, 999, 0], 'at': 59}");
    const text now = session_ask(port, "{'op': 'closest_point', 'point': [0, 999, 0]}");
    assert_says(then.bytes, "'distance': 903.2");
    assert_says(now.bytes, "'distance': 903.4");
}

Test(kept, a_snapshot_of_each_version_has_every_section_and_goes_on) {
    const char *const sections[] = {
        "geometries",   "world",  "materials",    "shapes", "bodies", "body caches", "joints",
        "joint caches", "forces", "participants", "fault",  "fields", "carries",     "checkpoints"};
    for (uint32_t version = 1; version <= SNAPSHOT_VERSION; version++) {
        const path file = kept_file("journal/kept/", version, ".snapshot");
        buffer content = read_whole(file);
        cr_assert_eq(version_of(content), version);
        for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
            cr_assert(has_section(content, sections[i]), "%s lacks %s", file.text, sections[i]);
        buffer_release(&content);

        const session port = session_open("physctl", WORDS("port", "--embedded", file.text), NULL);
        assert_says(session_ask(&port, "{'op': 'world'}").bytes, "'cause': 'force'");
        assert_says(session_ask(&port, "{'op': 'rewind', 'checkpoint': 7}").bytes, "'ok': true");
        if (version >= 2)
            assert_world_of_version_2(&port);
        assert_recorded_world(&port);
        cr_assert_eq(session_close(&port).status, 0);
    }
}

// A bit for each record_kind in the log, or in one of its notes.
static uint32_t kinds_in(const catalog *c, const chapter *ch, uint32_t version) {
    buffer log = {0};
    physd_error error;
    cr_assert_eq(catalog_read_log(c, ch, UINT64_MAX, &log, &error), PHYSD_OK);
    cr_assert_eq(version_of(log), version);
    uint32_t kinds = 0;
    log_cursor at = {0};
    for (log_record r; log_next(&log, &at, &r, &error) == PHYSD_OK;)
        kinds |= 1U << r.kind | (r.kind == RECORD_NOTE)
                                    << (record_key(&r) >> NOTE_NUMBER_BITS & 31);
    buffer_release(&log);
    return kinds;
}

Test(kept, a_journal_of_each_version_has_every_kind_of_record_and_plays) {
    for (uint32_t version = 1; version <= LOG_VERSION; version++) {
        const path folder = kept_file("journal/", version, "");
        catalog c;
        physd_error error;
        cr_assert_eq(catalog_open(&c, folder.text, &error), PHYSD_OK, "%s", error.message);
        uint32_t kinds = 0;
        for (uint32_t i = 0; i < catalog_count(&c); i++)
            kinds |= kinds_in(&c, catalog_at(&c, i), version);
        catalog_close(&c);
        kinds |= 1U << RECORD_WAITING; // it lies within a group, which the next test sees apply
        for (uint32_t kind = 1; kind <= (version == 1 ? RECORD_CLOSING : RECORD_MANUAL); kind++)
            cr_assert(kinds & 1U << kind, "%s lacks records of kind %u", folder.text, kind);
        physctl(0, WORDS("replay", folder.text));
    }
}

static void copy_to_journal(path folder) {
    cr_assert_eq(mkdir(journal_path(), S_IRWXU), 0);
    DIR *listing = opendir(folder.text);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        path from;
        file_name to;
        if (snprintf(from.text, sizeof from.text, "%s/%s", folder.text, entry->d_name) > 0 &&
            snprintf(to.text, sizeof to.text, "%s", entry->d_name) > 2) // neither . nor ..
            write_whole(journal_file(to), read_whole(from));
    }
    closedir(listing);
}

// Without its last chapter and the closing before that, it is what a crash would have left.
Test(kept, a_daemon_recovers_from_a_journal_of_version_1) {
    copy_to_journal(kept_file("journal/", 1, ""));
    cr_assert(unlink(journal_file(log_name(3)).text) == 0 &&
              unlink(journal_file(snapshot_name(3)).text) == 0);
    buffer log = read_whole(journal_file(log_name(2)));
    log.size -= LOG_BLOCK_HEADER_SIZE + sizeof(record_header);
    write_whole(journal_file(log_name(2)), log);
    const daemon_process d = START_JOURNALING(NULL);
    assert_contains(daemon_log(&d).bytes, "recovered from a crash at tick 60");
    physd_connection *c = connect_to_daemon();
    cr_assert_float_eq(state_of(c, physd_slot(1)).velocity.x, 3, 1e-5); // 6 N s on 2 kg
    disconnect(c);
    daemon_stop(&d);
}

Test(kept, a_daemon_recovers_from_a_journal_of_version_2) {
    copy_to_journal(kept_file("journal/", 2, ""));
    const daemon_process d = daemon_start(WORDS("--journal", journal_path()));
    physd_connection *c = connect_to_daemon();
    cr_assert(world_of(c).manual && frame_of(c).tick == 60);
    cr_assert_float_eq(state_of(c, physd_slot(1)).velocity.x, 3, 1e-5);
    cr_assert(physd_has_body(c, physd_slot(2)), "it was restored");
    cr_assert(physd_has_body(c, physd_slot(4)), "it was in the tail");
    cr_assert_not(physd_has_body(c, physd_slot(5)));
    run_ticks(c, 10);
    cr_assert(physd_has_body(c, physd_slot(5)), "its group was waiting");
    cr_assert_not(physd_has_body(c, physd_slot(8)), "its owner has gone");
    disconnect(c);
    daemon_stop(&d);
}

Test(kept, a_scene_of_each_version_opens) {
    for (uint32_t version = 1; version <= SCENE_VERSION; version++)
        physctl(0, WORDS("check", kept_file("tools/", version, "/scene.json").text));
}
