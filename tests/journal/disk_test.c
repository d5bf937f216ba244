// Journals on a disk that is small, full or stuck.
#include "tests/journal/playroom.h"

#include "client/connection.h"
#include "server/service/service.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

JOURNAL_SUITE(disks);

static uint64_t bytes_in_journal(void) {
    uint64_t bytes = 0;
    DIR *folder = opendir(journal_path());
    struct stat file;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode))
            bytes += (uint64_t)file.st_size;
    if (folder)
        closedir(folder);
    return bytes;
}

static void push_often(physd_connection *c, physd_body_id body, uint32_t times) {
    while (times-- > 0) // 36 bytes each
        MUST(c, physd_apply_impulse(c, body, VEC(0, 1e-4f, 0), NULL));
}

Test(disks, the_budget_is_kept_by_dropping_the_oldest_chapters) {
    const daemon_process d = START_JOURNALING("--journal-budget", "1");
    physd_connection *c = connect_to_daemon();
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    while (frame_of(c).tick < 24 || journal_of(c).first_tick == 0) {
        push_often(c, cube, 2000);
        run_ticks(c, 1);
        do { // at the disk's pace, since so small a budget has no room for a backlog
            usleep(2000);
            cr_assert_eq(journal_of(c).state, PHYSD_JOURNAL_RECORDING);
        } while (journal_of(c).last_tick != frame_of(c).tick);
    }
    const uint64_t hash = frame_of(c).hash;
    disconnect(c);
    daemon_stop(&d);
    cr_assert_neq(access(journal_file(log_name(1)).text, F_OK), 0);
    cr_assert_eq(hash_in(physctl(0, WORDS("replay", journal_path(), "--json")).output.bytes), hash);
    cr_assert_leq(bytes_in_journal(), 1 << 20);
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

Test(disks, a_full_disk_stops_no_tick_and_harms_no_file) {
    run_out_of_disk(NULL);
}

Test(disks, nor_does_it_without_io_uring) {
    run_out_of_disk("--io=poll");
}

// More happens than the tail can hold, or less.
Test(disks, a_stop_that_cannot_save_fails_and_the_restart_names_what_is_lost) {
    for (uint32_t pushes = 0; pushes <= 10000; pushes += 10000) {
        daemon_process d = START_JOURNALING("--journal-budget", "1");
        physd_connection *c = connect_to_daemon();
        const physd_body_id cube = add_cube(c, pushes / 1000, POINT(pushes, 0, 0));
        run_ticks(c, 10);
        const uint64_t saved = frame_of(c).tick;
        await_recorded(c, saved);
        limit_files(&d, 100);
        push_often(c, cube, pushes);
        run_ticks(c, 5);
        MUST(c, physd_stop(c));
        cr_assert_eq(await_child(d.pid), 3);
        EXPECT(c, PHYSD_DISCONNECTED, physd_update(c));
        physd_journal_info last;
        physd_journal(c, &last, sizeof last);
        cr_assert_eq(last.state, PHYSD_JOURNAL_FAILING);
        physd_close(c, 0, NULL);

        d = START_JOURNALING("--journal-budget", "1");
        c = connect_to_daemon();
        cr_assert_eq(frame_of(c).tick, pushes ? saved : saved + 5);
        const text log = daemon_log(&d);
        cr_assert_eq(!strstr(log.bytes, "got to tick 30, and what happened after tick 25 is lost"),
                     !pushes, "%s", log.bytes);
        disconnect(c);
        daemon_stop(&d);
    }
}

Test(disks, physctl_says_that_a_stop_could_not_save) {
    const daemon_process d = START_JOURNALING(NULL);
    physctl(0, WORDS("step", "5"));
    const path next_log = journal_file(log_name(2));
    cr_assert_eq(mkdir(next_log.text, S_IRWXU), 0);
    assert_contains(physctl(1, WORDS("stop")).errors.bytes, "could not save the world");
    cr_assert_eq(await_child(d.pid), 3);
    assert_contains(daemon_log(&d).bytes, "the world could not be saved: ");
}

Test(disks, the_id_of_a_body_in_a_gap_is_never_made_again) {
    daemon_process d = START_JOURNALING("--journal-budget", "1");
    physd_connection *c = connect_to_daemon();
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    run_ticks(c, 1);
    await_recorded(c, 1);
    limit_files(&d, 100);
    push_often(c, cube, 10000);
    const physd_body_id lost = add_cube(c, 1, POINT(5, 0, 0));
    settle(c);
    crash(&d, c);

    d = START_JOURNALING("--journal-budget", "1");
    c = connect_to_daemon();
    cr_assert(physd_has_body(c, cube) && !physd_has_body(c, lost));
    cr_assert_not(same_body(add_cube(c, 1, POINT(5, 0, 0)), lost));
    disconnect(c);
    daemon_stop(&d);
}

// ---- Disks of our own, under an embedded world --------------------------------------------------

static _Atomic uint64_t quota = UINT64_MAX;
static _Atomic bool is_stuck;
static bell *doorbell; // an embedded world has no clock to make it look again, as a daemon does

// A snapshot has no name while it is written, and is written at once.
static ssize_t write_within_quota(disk *self, int file, const void *bytes, size_t size,
                                  uint64_t offset) {
    for (; is_stuck; usleep(1000))
        bell_ring(doorbell);
    if (bytes_in_journal() + size > quota)
        return -EDQUOT;
    return disk_open_plain()->write(self, file, bytes, size, offset);
}

static disk *open_own_disk(void) {
    static _Thread_local disk own;
    own = *disk_open_plain();
    own.write = write_within_quota;
    return &own;
}

static void refuse_report(const char *folder, const char *message) {
    cr_assert_fail("%s: %s", folder, message);
}

static const tail *kept_tail;

static void keep_tail(const tail *t) {
    kept_tail = t;
}

static physd_connection *open_journaled(uint64_t budget_bytes) {
    physd_connection *c = connect_embedded();
    doorbell = &service_state(c->place.context)->doorbell;
    build_playroom(c);
    cr_assert_eq(mkdir(journal_path(), S_IRWXU), 0);
    const journal_config config = {.path = journal_path(),
                                   .budget_bytes = budget_bytes,
                                   .chapter_ticks = 5,
                                   .open_disk = open_own_disk,
                                   .report = refuse_report,
                                   .keep_tail = keep_tail};
    cr_assert_eq(service_record(c->place.context, &config, &(physd_error){0}), PHYSD_OK);
    return c;
}

static uint64_t recovered_hash(void) {
    recovery found;
    physd_error error = {0};
    cr_assert_eq(
        journal_recover(journal_path(), 0, world_config_defaults(), refuse_report, &found, &error),
        PHYSD_OK, "%s", error.message);
    const uint64_t hash = saved_world_describe(found.saved).hash;
    recovery_free(&found);
    return hash;
}

static uint64_t hash_after_a_crash(void) {
    cr_assert(tail_save(kept_tail->memory, kept_tail->file));
    return recovered_hash();
}

static void close_journaled(physd_connection *c) {
    cr_assert_eq(service_end_journal(c->place.context, &(physd_error){0}), PHYSD_OK);
    cr_assert_eq(recovered_hash(), frame_of(c).hash);
    disconnect(c);
}

Test(disks, one_that_is_smaller_than_the_budget_is_pruned) {
    physd_connection *c = open_journaled(1 << 30);
    quota = bytes_in_journal() + 100000; // some eight chapters
    while (access(journal_file(snapshot_name(40)).text, F_OK) != 0) {
        play(c, 5, NULL);
        usleep(2000);
    }
    cr_assert_neq(access(journal_file(snapshot_name(1)).text, F_OK), 0);
    close_journaled(c);
}

Test(disks, one_that_is_stuck_holds_up_no_tick_and_loses_nothing) {
    physd_connection *c = open_journaled(1 << 30);
    is_stuck = true;
    play(c, 300, NULL);
    cr_assert_eq(hash_after_a_crash(), frame_of(c).hash);
    is_stuck = false;
    close_journaled(c);
}

Test(disks, one_that_stays_stuck_is_overtaken_and_catches_up) {
    physd_connection *c = open_journaled(2 << 20);
    is_stuck = true;
    push_often(c, physd_slot(10), 8000);
    play(c, 1, NULL);
    assert_contains(journal_of(c).trouble.message, "the disk does not keep up");
    is_stuck = false;
    while (journal_of(c).state != PHYSD_JOURNAL_RECORDING)
        usleep(2000);
    cr_assert_eq(hash_after_a_crash(), frame_of(c).hash);
    close_journaled(c);
}
