// The limits on what all clients together can cost a daemon: peers, memory, log lines and disk.
#include "tests/limits/sampler.h"

#include "client/connection.h"
#include "proto/version.h"
#include "shm/address.h"
#include "tests/support/holdings.h"
#include "tests/tools/run.h"

#include <dirent.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

LIMITS_SUITE(shared);

// ---- Peers --------------------------------------------------------------------------------------

// Far cheaper than a connection, which maps its memory.
static int take_seat(void) {
    static const hello opening_words = {.greeting = {HANDSHAKE_MAGIC, PROTOCOL_VERSION}};
    const int line = daemon_dial();
    welcome_descriptors descriptors;
    physd_error error = {0};
    if (write(line, &opening_words, sizeof opening_words) != sizeof opening_words ||
        welcome_receive(line, NEVER_NS, &(welcome){0}, &descriptors, &error) != PHYSD_OK) {
        cr_assert_fail("no index for descriptor %d: %s", line, error.message);
        return -1;
    }
    close(descriptors.state);
    close(descriptors.channel);
    close(descriptors.lease);
    return line;
}

static void set_soft_descriptor_limit(rlim_t count) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){min_u64(count, limit.rlim_max), limit.rlim_max});
}

static void start_as_from_a_shell(void) {
    set_soft_descriptor_limit(1024);
}

Test(shared, there_are_seats_for_1022_clients_and_the_next_is_told_so) {
    set_soft_descriptor_limit(2048);
    const daemon_process d = daemon_spawn(WORDS("--manual"), start_as_from_a_shell);
    daemon_await_ready(&d);
    physd_connection *c = connect_to_daemon(), *another;
    int last = -1;
    for (int i = 1; i < 1022; i++)
        last = take_seat();
    physd_options options = physd_options_defaults();
    options.timeout_ms = PATIENCE_MS;
    physd_error error;
    cr_assert_eq(physd_connect(&options, &another, &error), PHYSD_CAPACITY, "%s", error.message);
    assert_contains(error.message, "its limit of 1022 clients");
    catch_up(c);
    cr_assert_eq(world_of(c).clients, 1021);
    close(last);
    while (physd_connect(&options, &another, &error) != PHYSD_OK)
        cr_assert_eq(error.status, PHYSD_CAPACITY);
    disconnect(another);
    disconnect(c);
    daemon_stop(&d);
}

// ---- The log ------------------------------------------------------------------------------------

static int occurrences(const char *whole, const char *part) {
    int count = 0;
    for (const char *at = whole; (at = strstr(at, part)); at++)
        count++;
    return count;
}

Test(shared, a_scribbler_that_keeps_coming_back_cannot_fill_the_log) {
    enum { VISITS = 50 };
    const daemon_process d = daemon_start(WORDS("--manual", "--max-bodies", "16"));
    for (int i = 0; i < VISITS; i++) {
        physd_connection *c = connect_to_daemon();
        c->orders.ring.cursors->written = 3;
        EXPECT(c, PHYSD_DISCONNECTED, physd_wait(c, PHYSD_WAIT_TICK, 1, PATIENCE_MS));
        assert_contains(physd_last_error(c)->message, "nonsense");
        physd_close(c, 0, NULL);
    }
    physd_connection *c = connect_to_daemon();
    while (holdings_of(d.pid).shared_mappings > 4) // the state's three, and this channel
        catch_up(c);
    disconnect(c);
    daemon_stop(&d);
    const text log = daemon_log(&d);
    cr_assert_eq(occurrences(log.bytes, "dropped client"), 20, "%s", log.bytes);
    assert_contains(log.bytes, "left out 30 more lines about clients");
}

// ---- Groups that outlive their client or their daemon -------------------------------------------

static void add_cube_at_tick(physd_connection *c, uint32_t slot, uint64_t tick, uint32_t pushes) {
    MUST(c, physd_begin_group_at(c, tick));
    const physd_body_id cube = add_cube(c, slot, POINT(2.0 * slot, 0, 0));
    while (pushes-- > 0)
        MUST(c, physd_apply_impulse(c, cube, VEC(0, 1e-6f, 0), NULL));
    MUST(c, physd_end_group(c));
}

Test(shared, of_what_departed_clients_left_for_later_ticks_the_furthest_goes) {
    enum { VISITS = 4, PUSHES = 10000 }; // three such groups fit in 64 MiB
    const daemon_process d = daemon_start(WORDS("--manual", "--max-bodies", "16"));
    physd_connection *c = connect_to_daemon();
    add_cube_at_tick(c, 9, 9, 4 * PUSHES);
    for (uint32_t i = 0; i < VISITS; i++) {
        physd_connection *guest = connect_to_daemon();
        add_cube_at_tick(guest, i, VISITS - i, PUSHES);
        disconnect(guest);
        await_clients(c, 0);
    }
    daemon_await_log(&d, "may hold 64 MiB");
    assert_contains(daemon_log(&d).bytes, "dropped 1 of them, from tick 4 on");
    run_ticks(c, 9);
    for (uint32_t i = 0; i < VISITS; i++)
        cr_assert_eq(physd_has_body(c, physd_slot(i)), i > 0);
    cr_assert(physd_has_body(c, physd_slot(9)), "those of a client that is there do not count");
    disconnect(c);
    daemon_stop(&d);
}

// ---- The disk -----------------------------------------------------------------------------------

static off_t bytes_in(const daemon_process *d, const char *folder) {
    off_t bytes = 0;
    freeze_child(d->pid);
    DIR *listing = opendir(folder);
    struct stat info;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (fstatat(dirfd(listing), entry->d_name, &info, 0) == 0 && S_ISREG(info.st_mode))
            bytes += info.st_size;
    cr_assert(listing && closedir(listing) == 0);
    kill(d->pid, SIGCONT);
    return bytes;
}

// No snapshot can be taken within a group, so this one would take a log to twice the budget.
Test(shared, a_flood_leaves_a_gap_in_the_journal_rather_than_pass_its_budget) {
    const path folder = private_path("journal");
    const daemon_process d = daemon_start(
        WORDS("--manual", "--max-bodies", "16", "--journal", folder.text, "--journal-budget", "1"));
    physd_connection *c = connect_to_daemon();
    add_cube_at_tick(c, 0, 0, 50000);
    run_ticks(c, 1);
    while (journal_of(c).first_tick == 0 && journal_of(c).last_tick == 0) {
        cr_assert_leq(bytes_in(&d, folder.text), 1 << 20);
        usleep(5000);
    }
    cr_assert_leq(bytes_in(&d, folder.text), 1 << 20);
    run_ticks(c, 2);
    const uint64_t hash = frame_of(c).hash;
    disconnect(c);
    daemon_stop(&d);
    assert_contains(daemon_log(&d).bytes, "fill the budget; raise --journal-budget");
    assert_contains(daemon_log(&d).bytes, "ticks are being recorded again");
    char spelled[17];
    snprintf(spelled, sizeof spelled, "%016llx", (unsigned long long)hash);
    assert_contains(physctl(0, WORDS("replay", folder.text)).output.bytes, spelled);
}

// ---- The tick thread's time ---------------------------------------------------------------------

Test(shared, a_solid_is_sampled_on_another_thread_however_short_its_order) {
    const daemon_process d = daemon_start(WORDS("--manual", "--io", "poll"));
    physd_connection *c = connect_to_daemon();
    const long threads = holdings_of(d.pid).threads;
    const physd_shape_def ball = physd_sphere(1), sampled = physd_sdf(&ball, 0.5f);
    physd_shape_id id;
    MUST(c, physd_add_shape(c, 0, &sampled, &id));
    while (physd_shape_ready(c, id) == PHYSD_PENDING)
        catch_up(c);
    MUST(c, physd_shape_ready(c, id));
    cr_assert_eq(holdings_of(d.pid).threads, threads + 1);
    disconnect(c);
    daemon_stop(&d);
}
