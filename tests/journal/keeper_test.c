// The process that saves a dead daemon's tail.
#include "tests/journal/playroom.h"

#include "server/daemon/keeper.h"

#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

JOURNAL_SUITE(keeper);

static path proc_path(pid_t process, const char *rest) {
    path p;
    snprintf(p.text, sizeof p.text, "/proc/%d/%s", process, rest);
    return p;
}

static bool is_keeper_of(const daemon_process *d, const char *stat_path) {
    char line[256] = "";
    FILE *file = fopen(stat_path, "r");
    if (!file)
        return false;
    const char *name = fgets(line, sizeof line, file) ? strstr(line, "(" KEEPER_NAME ") S ") : NULL;
    fclose(file);
    return name && strtol(name + strlen("(" KEEPER_NAME ") S "), NULL, 10) == d->pid;
}

// Waits until it has started, and sleeps.
static pid_t keeper_of(const daemon_process *d) {
    pid_t found = 0;
    for (glob_t all; !found; globfree(&all)) {
        cr_assert_eq(glob("/proc/[0-9]*/stat", 0, NULL, &all), 0);
        for (size_t i = 0; i < all.gl_pathc; i++)
            if (is_keeper_of(d, all.gl_pathv[i]))
                found = (pid_t)strtol(all.gl_pathv[i] + strlen("/proc/"), NULL, 10);
    }
    return found;
}

// No write of the daemon's succeeds any more, so this cube is in the tail alone.
static physd_body_id add_unlogged_cube(const daemon_process *d, physd_connection *c) {
    cr_assert_eq(prlimit(d->pid, RLIMIT_FSIZE, &(struct rlimit){100, RLIM_INFINITY}, NULL), 0);
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    run_ticks(c, 3);
    return cube;
}

static void expect_nothing_lost(const daemon_process *d, physd_connection *c, physd_body_id cube) {
    cr_assert(rejoin(c).tick == 3 && physd_has_body(c, cube));
    cr_assert_null(strstr(daemon_log(d).bytes, "gap"));
    disconnect(c);
    daemon_stop(d);
}

// A store to a shared mapping of a file may have to wait for that file's disk.
Test(keeper, the_daemon_stores_into_no_page_that_a_disk_backs) {
    const daemon_process d = START_JOURNALING(NULL);
    FILE *maps = fopen(proc_path(d.pid, "maps").text, "r");
    bool has_tail = false;
    for (char line[1024]; fgets(line, sizeof line, maps);) {
        cr_assert(!strstr(line, " rw-s ") || strstr(line, " /memfd:") || strstr(line, "[io_uring]"),
                  "%s", line);
        has_tail |= strstr(line, TAIL_NAME) != NULL;
    }
    cr_assert(fclose(maps) == 0 && has_tail);
    daemon_stop(&d);
}

Test(keeper, it_holds_only_the_tail_and_ends_only_with_its_daemon) {
    const daemon_process d = START_JOURNALING(NULL);
    const pid_t keeper = keeper_of(&d);
    glob_t descriptors;
    cr_assert_eq(glob(proc_path(keeper, "fd/*").text, 0, NULL, &descriptors), 0);
    cr_assert(descriptors.gl_pathc == 2 && getsid(keeper) == keeper);
    globfree(&descriptors);
    cr_assert(!kill(keeper, SIGTERM) && !kill(keeper, SIGINT) && !kill(keeper, SIGHUP));
    cr_assert_eq(keeper_of(&d), keeper);
    daemon_stop(&d);
    cr_assert_neq(kill(keeper, 0), 0);
}

Test(keeper, a_restart_and_a_replay_wait_for_it) {
    daemon_process d = START_JOURNALING(NULL);
    physd_connection *c = connect_to_daemon();
    const pid_t keeper = keeper_of(&d);
    kill(keeper, SIGSTOP);
    const physd_body_id cube = add_unlogged_cube(&d, c);
    crash(&d, NULL);
    const session replay = session_open("physctl", WORDS("replay", journal_path()), NULL);
    d = daemon_spawn(WORDS("--manual", "--journal", journal_path()), NULL);
    const int outputs = poll(&(struct pollfd){.fd = d.output, .events = POLLIN}, 1, 200);
    kill(keeper, SIGCONT);
    cr_assert_eq(outputs, 0);
    assert_contains(session_close(&replay).output.bytes, "to tick 3");
    daemon_await_ready(&d);
    expect_nothing_lost(&d, c, cube);
}

Test(keeper, one_that_is_killed_is_replaced) {
    daemon_process d = START_JOURNALING(NULL);
    physd_connection *c = connect_to_daemon();
    kill(keeper_of(&d), SIGKILL);
    daemon_await_log(&d, "another has taken its place");
    const physd_body_id cube = add_unlogged_cube(&d, c);
    crash(&d, NULL);
    d = START_JOURNALING(NULL);
    expect_nothing_lost(&d, c, cube);
}

Test(keeper, if_it_dies_with_the_daemon_the_restart_says_so) {
    daemon_process d = START_JOURNALING(NULL);
    physd_connection *c = connect_to_daemon();
    run_ticks(c, 5);
    await_recorded(c, 5);
    const pid_t keeper = keeper_of(&d);
    freeze_child(d.pid);
    kill(keeper, SIGKILL);
    crash(&d, c);
    d = START_JOURNALING(NULL);
    assert_contains(daemon_log(&d).bytes, "its tail was not saved");
    assert_contains(daemon_log(&d).bytes, "whatever followed tick 5 is lost");
    daemon_stop(&d);
}

// As in a container, whose processes are all killed once the first has died.
Test(keeper, a_daemon_that_crashes_saves_the_tail_without_it) {
    daemon_process d = start_with_plugin();
    physd_connection *c = connect_to_daemon();
    const pid_t keeper = keeper_of(&d);
    kill(keeper, SIGSTOP);
    MUST(c, physd_add_law(c, "crash", "{}"));
    MUST(c, physd_step(c, 3));
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_law_order(c, 0, "deep", sizeof "deep"));
    MUST(c, physd_step(c, 1));
    await_crash(&d);
    kill(keeper, SIGKILL);
    d = start_with_plugin();
    expect_nothing_lost(&d, c, cube);
}

Test(keeper, a_crash_reaches_the_handler_that_was_there_before) {
    setenv("CRASH_REPORTER", "1", true);
    const daemon_process d = start_with_plugin();
    physd_connection *c = connect_to_daemon();
    MUST(c, physd_add_law(c, "crash", "{}"));
    MUST(c, physd_law_order(c, 0, "deep", sizeof "deep"));
    MUST(c, physd_step(c, 1));
    cr_assert_eq(await_child(d.pid), 42);
    physd_close(c, 0, NULL);
}

static void inherit_orphans(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static pid_t first_child(pid_t parent) {
    char name[64], line[64] = "";
    snprintf(name, sizeof name, "task/%d/children", parent);
    FILE *file = fopen(proc_path(parent, name).text, "r");
    cr_assert(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    return (pid_t)strtol(line, NULL, 10);
}

// As it does when it is a container's first process.
Test(keeper, a_supervisor_that_inherits_it_leaves_no_zombie) {
    const daemon_process d =
        daemon_spawn(WORDS("--journal", journal_path(), "--", "sleep", "600"), inherit_orphans);
    daemon_await_ready(&d);
    const daemon_process inner = {.pid = first_child(d.pid)};
    const pid_t keeper = keeper_of(&inner);
    kill(inner.pid, SIGKILL);
    while (kill(keeper, 0) == 0) // a zombie still takes signals
        usleep(1000);
    kill(d.pid, SIGTERM);
    cr_assert_eq(await_child(d.pid), 128 + SIGTERM);
}
