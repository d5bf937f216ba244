// The socket, spoken by hand from either end.
#include "proto/version.h"
#include "shm/address.h"
#include "shm/handshake.h"
#include "tests/support/game.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

TestSuite(handshake, .fini = clean_up, .timeout = 60);

static const hello good_hello = {.greeting = {HANDSHAKE_MAGIC, PROTOCOL_VERSION}};

static struct sockaddr_un own_socket(void) {
    private_folder();
    address a;
    cr_assert_eq(address_find(NULL, &a, NULL), PHYSD_OK);
    return address_socket(&a, -1);
}

static void expect_refused(const void *bytes, size_t size, physd_status status, const char *why) {
    const int line = daemon_dial();
    cr_assert_eq(write(line, bytes, size), (ssize_t)size);
    welcome w;
    welcome_descriptors descriptors;
    physd_error error;
    cr_assert_eq(welcome_receive(line, NEVER_NS, &w, &descriptors, &error), status);
    assert_contains(error.message, why);
    cr_assert(descriptors.state == -1 && descriptors.channel == -1);
    close(line);
}

Test(handshake, a_stranger_is_told_why_not_on_either_io) {
    for (int poll = 0; poll < 2; poll++) {
        const daemon_process d = daemon_start(poll ? WORDS("--io", "poll") : WORDS("--manual"));
        const int silent = daemon_dial();
        expect_refused(&(greeting){HANDSHAKE_MAGIC, 99}, sizeof(greeting), PHYSD_WRONG_VERSION,
                       "version 99");
        expect_refused("GET / HTTP/1.1\r\n", 16, PHYSD_WRONG_VERSION, "does not speak");
        hello odd = good_hello;
        odd.role = 9;
        expect_refused(&odd, sizeof odd, PHYSD_UNSUPPORTED, "role 9");
        assert_contains(daemon_log(&d).bytes, "refused a client");
        disconnect(connect_to_daemon());
        daemon_stop(&d);
        close(silent);
    }
}

Test(handshake, a_client_names_a_daemon_of_another_version) {
    const struct sockaddr_un where = own_socket();
    const int door = socket(AF_UNIX, SOCK_STREAM, 0);
    cr_assert(bind(door, (const struct sockaddr *)&where, sizeof where) == 0 && !listen(door, 1));
    const pid_t mock = fork_child();
    if (mock == 0) {
        const int line = accept(door, NULL, NULL);
        hello h;
        _exit(read(line, &h, sizeof h) != sizeof h ||
              write(line, &(greeting){HANDSHAKE_MAGIC, 99}, sizeof(greeting)) < 0);
    }
    physd_connection *c;
    physd_error error;
    cr_assert_eq(physd_connect(NULL, &c, &error), PHYSD_WRONG_VERSION);
    assert_contains(error.message, "the daemon speaks protocol version 99, not 2");
    cr_assert_eq(await_child(mock), 0);
}

Test(handshake, connecting_to_a_stopped_daemon_runs_out) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    freeze_child(d.pid);
    physd_options options = physd_options_defaults();
    options.timeout_ms = 20;
    physd_connection *c;
    cr_assert_eq(physd_connect(&options, &c, NULL), PHYSD_TIMEOUT);
    kill(d.pid, SIGCONT);
    disconnect(connect_to_daemon());
    daemon_stop(&d);
}

Test(handshake, a_hello_may_come_in_pieces_and_the_segments_are_sealed) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    const int line = daemon_dial();
    for (size_t i = 0; i < sizeof good_hello; i++)
        cr_assert_eq(write(line, (const char *)&good_hello + i, 1), 1);
    welcome w;
    welcome_descriptors descriptors;
    cr_assert_eq(welcome_receive(line, NEVER_NS, &w, &descriptors, NULL), PHYSD_OK);

    char again[64];
    snprintf(again, sizeof again, "/proc/self/fd/%d", descriptors.state);
    const int state = open(again, O_RDWR);
    cr_assert_geq(state, 0);
    cr_assert_eq(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, state, 0), MAP_FAILED);
    cr_assert_lt(pwrite(state, "x", 1, 0), 0);
    cr_assert(ftruncate(state, 0) != 0 && ftruncate(descriptors.channel, 0) != 0);
    daemon_stop(&d);
}

static void allow_few_descriptors(void) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32});
}

Test(handshake, it_recovers_from_running_out_of_descriptors) {
    for (int poll = 0; poll < 2; poll++) {
        const daemon_process d =
            daemon_spawn(poll ? WORDS("--io", "poll") : WORDS("--manual"), allow_few_descriptors);
        daemon_await_ready(&d);
        int lines[40];
        for (int i = 0; i < 40; i++)
            lines[i] = daemon_dial();
        cr_assert_eq(read(lines[0], &(char){0}, 1), 0, "the silent ones are shown out");
        assert_contains(daemon_log(&d).bytes, "cannot accept a client");
        for (int i = 0; i < 40; i++)
            close(lines[i]);
        physd_connection *c;
        while (physd_connect(NULL, &c, NULL) != PHYSD_OK) // it may be shown out with the last ones
            continue;
        disconnect(c);
        daemon_stop(&d);
    }
}
