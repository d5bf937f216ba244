// Who may connect. Only root can become another user, so anyone else tests the check alone.
#include "server/daemon/access.h"
#include "tests/support/game.h"

#include <criterion/criterion.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(users, .fini = clean_up, .timeout = 60);

enum { STRANGER = 61001, STRANGERS = 61002, TEAM = 61003 }; // ids that need no account

static physd_status verdict_on_myself(access_policy g) {
    int ends[2] = {-1, -1};
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    pid_t process = 0;
    const physd_status status = access_check(&g, ends[0], &process, NULL);
    cr_assert_eq(process, getpid());
    close(ends[0]);
    close(ends[1]);
    return status;
}

Test(users, the_access_check_its_own_user_and_its_group_and_nobody_else) {
    access_policy own;
    cr_assert_eq(access_policy_make(NULL, &own, NULL), PHYSD_OK);
    cr_assert_eq(verdict_on_myself(own), PHYSD_OK);
    cr_assert_eq(verdict_on_myself((access_policy){geteuid() + 1, ACCESS_NO_GROUP}), PHYSD_DENIED);
    cr_assert_eq(verdict_on_myself((access_policy){geteuid() + 1, TEAM}), PHYSD_DENIED);
    cr_assert_eq(verdict_on_myself((access_policy){geteuid() + 1, getegid()}), PHYSD_OK);
    cr_assert_eq(access_check(&own, -1, &(pid_t){0}, NULL), PHYSD_DENIED);

    cr_assert(access_policy_make("root", &own, NULL) == PHYSD_OK && own.group == 0);
    const char *const wrong[] = {"", "no such group", "-1", "4294967295", "99999999999999999999"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        cr_assert_eq(access_policy_make(wrong[i], &own, NULL), PHYSD_INVALID, "for \"%s\"",
                     wrong[i]);
}

Test(users, a_group_needs_a_folder_that_it_can_reach) {
    setenv("XDG_RUNTIME_DIR", private_folder(), true);
    unsetenv("PHYSD_DIR");
    const daemon_process d = daemon_spawn(WORDS("--group", "0"), NULL);
    cr_assert_eq(await_child(d.pid), 2);
    assert_contains(daemon_log(&d).bytes, "--group needs PHYSD_DIR");
}

// What comes of connecting and stepping, as another user with these two groups.
static int as_a_stranger(gid_t primary, gid_t supplementary) {
    const pid_t child = fork_child();
    if (child == 0) {
        if (setgroups(1, &supplementary) != 0 || setgid(primary) != 0 || setuid(STRANGER) != 0)
            _exit(UINT8_MAX);
        physd_connection *c;
        physd_status status = physd_connect(NULL, &c, NULL);
        if (status == PHYSD_OK && (status = physd_step(c, 1)) == PHYSD_OK)
            status = physd_close(c, PATIENCE_MS, NULL);
        _exit((int)status);
    }
    const int status = await_child(child);
    if (status == UINT8_MAX)
        cr_skip_test("this process cannot become another user");
    return status;
}

Test(users, another_user_cannot_connect_even_through_an_open_socket) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    cr_assert_eq(chmod(private_folder(), 0755), 0);
    cr_assert_eq(as_a_stranger(STRANGERS, TEAM), PHYSD_DENIED);
    cr_assert_eq(chmod(private_path("default.sock").text, 0666), 0);
    cr_assert_eq(as_a_stranger(STRANGERS, TEAM), PHYSD_DENIED);
    assert_contains(daemon_log(&d).bytes, "user 61001 may not connect");
    daemon_stop(&d);
}

Test(users, the_flag_admits_the_members_of_a_group) {
    private_folder();
    cr_assert_eq(as_a_stranger(STRANGERS, TEAM), PHYSD_DENIED);
    cr_assert_eq(chmod(private_folder(), 0711), 0);
    setenv("PHYSD_DIR", private_path("team").text, true);
    const daemon_process d = daemon_start(WORDS("--manual", "--group", "61003"));
    cr_assert_eq(as_a_stranger(TEAM, STRANGERS), PHYSD_OK);
    cr_assert_eq(as_a_stranger(STRANGERS, TEAM), PHYSD_OK);
    cr_assert_eq(as_a_stranger(STRANGERS, STRANGERS), PHYSD_DENIED);
    cr_assert(chmod(private_path("team").text, 0755) == 0 &&
              chmod(private_path("team/default.sock").text, 0666) == 0);
    cr_assert_eq(as_a_stranger(STRANGERS, STRANGERS), PHYSD_DENIED);
    physd_connection *c = connect_to_daemon();
    cr_assert_eq(frame_of(c).tick, 2);
    disconnect(c);
    daemon_stop(&d);
}
