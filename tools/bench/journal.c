// What a journal and a snapshot cost the tick thread, in real daemons.
#include "shm/clock.h"
#include "tools/bench/bench.h"
#include "tools/bench/daemon.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SETTLING_TICKS = 120, ROUNDS = 20, TICKS = 10, ORDERS = 1000, SNAPSHOTS = 9 };

static bench_daemon start_on(const settings *set, const stage *s, const char *flag) {
    const bench_daemon d = start_daemon(set->daemon_path, flag, 0);
    must(d.c, physd_set_manual_stepping(d.c, true));
    set_stage(d.c, s);
    must(d.c, physd_step(d.c, SETTLING_TICKS));
    must_settle(d.c);
    return d;
}

// By the daemon's own clock: a tick, and the orders before it.
static double time_ticks(physd_connection *c, const stage *s) {
    physd_timing_totals before, after;
    physd_timing(c, &before, sizeof before);
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        for (uint32_t i = 0; i < ORDERS; i++)
            must(c, physd_apply_impulse(c, physd_slot(s->body_count - 1 - i), (physd_vec3){0, 1, 0},
                                        NULL));
        must(c, physd_step(c, 1));
    }
    must_settle(c);
    physd_timing(c, &after, sizeof after);
    return (double)(after.took_ns + after.clients_ns - before.took_ns - before.clients_ns) /
           (double)(after.ticks - before.ticks);
}

// The longest that another client's ray has to wait while the snapshot is under way.
static double longest_wait(physd_connection *c, physd_ticket snapshot, physd_connection *other) {
    uint64_t longest_ns = 0;
    physd_status status;
    do {
        const uint64_t start_ns = clock_now_ns();
        physd_ticket ray = 0;
        must(other,
             physd_ask_raycast(other, (physd_point){0}, (physd_vec3){0, 1, 0}, 1, NULL, &ray));
        must(other, physd_wait(other, PHYSD_WAIT_TICKET, ray, PHYSD_FOREVER));
        longest_ns = max_u64(longest_ns, clock_now_ns() - start_ns);
        physd_forget(other, ray);
        status = physd_poll_saved(c, snapshot, &(physd_saved){0}, sizeof(physd_saved));
    } while (status == PHYSD_PENDING);
    must(c, status);
    return (double)longest_ns;
}

static void measure_snapshots(physd_connection *c, const stage *s) {
    const int file = memfd_create("snapshot", MFD_CLOEXEC);
    physd_connection *other = NULL;
    if (physd_connect(NULL, &other, NULL) != PHYSD_OK)
        die("cannot connect a second time");
    double held[SNAPSHOTS], whole[SNAPSHOTS];
    for (uint32_t i = 0; i < SNAPSHOTS; i++) {
        time_ticks(c, s);
        const uint64_t start_ns = clock_now_ns();
        physd_ticket ticket = 0;
        must(c, physd_snapshot(c, file, &ticket));
        held[i] = longest_wait(c, ticket, other);
        whole[i] = (double)(clock_now_ns() - start_ns);
    }
    physd_close(other, 0, NULL);
    close(file);
    report_figure("journal", (figure){"longest stall, first snapshot", "all of it", held[0],
                                      whole[0], 0, IN_NANOSECONDS});
    report_figure("journal",
                  (figure){"longest stall, a later one", "all of it",
                           percentile(held + 1, SNAPSHOTS - 1, 0.5),
                           percentile(whole + 1, SNAPSHOTS - 1, 0.5), 0, IN_NANOSECONDS});
}

static void remove_folder(const char *path) {
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    rmdir(path);
}

void measure_journal(const settings *set) {
    memory m = {0};
    stage s = {0};
    benchmark_named("pyramids")->build(&s, &m);
    char folder[] = "/tmp/physd-bench-XXXXXX", flag[64];
    if (!mkdtemp(folder))
        die("cannot make a folder in /tmp");
    snprintf(flag, sizeof flag, "--journal=%s", folder);
    const bench_daemon plain = start_on(set, &s, NULL), journaled = start_on(set, &s, flag);
    double without[ROUNDS], with[ROUNDS];
    for (uint32_t round = 0; round < ROUNDS; round++) {
        without[round] = time_ticks(plain.c, &s);
        with[round] = time_ticks(journaled.c, &s);
    }
    stop_daemon(journaled);
    remove_folder(folder);
    report_figure("journal",
                  (figure){"a tick and 1,000 orders", "no journal", percentile(with, ROUNDS, 0.5),
                           percentile(without, ROUNDS, 0.5), 0, IN_NANOSECONDS});
    stop_daemon(plain);
    memory_free(&m);

    stage large = {0};
    m = (memory){0};
    build_rollback(&large, &m);
    const bench_daemon d = start_on(set, &large, "--max-bodies=131072");
    measure_snapshots(d.c, &large);
    stop_daemon(d);
    memory_free(&m);
}
