// The notices that a service manager gets. The test plays the manager, on a socket of its own.
#include "tests/support/game.h"

#include <criterion/criterion.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

TestSuite(manager, .fini = clean_up, .timeout = 60);

static int listen_as_manager(bool abstract) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int length = snprintf(address.sun_path, sizeof address.sun_path, "%s%s/notices",
                                abstract ? "@" : "", private_folder());
    setenv("NOTIFY_SOCKET", address.sun_path, true);
    if (abstract)
        address.sun_path[0] = 0;
    const int inbox = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(setsockopt(inbox, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)), 0);
    cr_assert_eq(bind(inbox, (const struct sockaddr *)&address,
                      (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)),
                 0);
    return inbox;
}

// systemd believes only the process that it started.
static void expect_notice(int inbox, const char *expected, pid_t sender) {
    char notice[64] = {0};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(struct ucred))];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){notice, sizeof notice - 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    cr_assert_gt(recvmsg(inbox, &message, 0), 0);
    cr_assert_str_eq(notice, expected);
    struct ucred credentials;
    memcpy(&credentials, CMSG_DATA(&control.header), sizeof credentials);
    cr_assert_eq(credentials.pid, sender);
}

static void expect_silence(int inbox) {
    cr_assert_lt(recv(inbox, &(char){0}, 1, MSG_DONTWAIT), 0);
}

Test(manager, hears_when_clients_can_connect_and_when_the_daemon_stops) {
    for (int abstract = 0; abstract < 2; abstract++) {
        const int inbox = listen_as_manager(abstract);
        const daemon_process d = daemon_spawn(WORDS("--manual"), NULL);
        expect_notice(inbox, "READY=1", d.pid);
        disconnect(connect_to_daemon());
        expect_silence(inbox);
        daemon_stop(&d);
        expect_notice(inbox, "STOPPING=1", d.pid);
    }
}

Test(manager, hears_nothing_of_a_start_that_fails) {
    const int inbox = listen_as_manager(false);
    cr_assert_eq(await_child(daemon_spawn(WORDS(private_path("no.json").text), NULL).pid), 1);
    cr_assert_eq(await_child(daemon_spawn(WORDS("--", private_path("no").text), NULL).pid), 1);
    expect_silence(inbox);
}

Test(manager, hears_the_supervisor_alone_and_is_hidden_from_the_game) {
    const int inbox = listen_as_manager(false);
    const daemon_process d = daemon_start(WORDS("--", "sh", "-c", "echo \"[$NOTIFY_SOCKET]\""));
    cr_assert_str_eq(daemon_read_line(&d).bytes, "[]");
    cr_assert_eq(await_child(d.pid), 0);
    expect_notice(inbox, "READY=1", d.pid);
    expect_silence(inbox);
}

Test(manager, one_that_cannot_be_reached_is_logged_and_the_world_runs) {
    const path missing = private_path("nobody");
    char name[sizeof missing.text];
    snprintf(name, sizeof name, "%s/%0200d", private_folder(), 0);
    const char *const cases[][2] = {{missing.text, "cannot send READY=1"},
                                    {"notices", "must start with / or @"},
                                    {name, "under 108 bytes"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        setenv("NOTIFY_SOCKET", cases[i][0], true);
        const daemon_process d = daemon_start(WORDS("--manual"));
        daemon_await_log(&d, cases[i][1]);
        disconnect(connect_to_daemon());
        daemon_stop(&d);
    }
}
