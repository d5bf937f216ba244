// The example arena. Its processes count time in frames, so a loaded machine changes no figure.
#include "tests/tools/run.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

TestSuite(arena, .timeout = 300, .fini = clean_up);

static outcome play(int status, const char *const *arguments) {
    const session s = session_open("arena", arguments, NULL);
    const outcome end = session_close(&s);
    cr_assert_eq(end.status, status, "%s", end.errors.bytes);
    return end;
}

// Moves on to the number after these words.
static double number_after(const char **at, const char *words) {
    assert_contains(*at, words);
    *at = strstr(*at, words) + strlen(words);
    return strtod(*at, NULL);
}

Test(arena, at_100_ms_shots_agree_and_a_player_alone_is_not_corrected) {
    const text report = play(0, WORDS("--seconds", "6", "--delay", "100", "--fast")).output;
    const char *at = report.bytes;
    for (int client = 0; client < 4; client++) {
        cr_assert_lt(number_after(&at, "at most "), 10, "%s", report.bytes);
        cr_assert_gt(number_after(&at, " mm in "), 150, "%s", report.bytes);
    }
    at = report.bytes;
    cr_assert_gt(number_after(&at, "server: "), 3, "deaths: %s", report.bytes);
    cr_assert_gt(number_after(&at, "deaths, "), 3, "blasts: %s", report.bytes);
    cr_assert_gt(number_after(&at, "server: of "), 100, "%s", report.bytes);
    cr_assert_gt(number_after(&at, "on a client, "), 99, "%s", report.bytes);
    cr_assert_lt(number_after(&at, "here, and "), 30, "%s", report.bytes);
}

Test(arena, its_server_plays_alike_on_a_daemon) {
    const text embedded = play(0, WORDS("--seconds", "1", "--fast")).output;
    const daemon_process d = daemon_start(WORDS("--max-bodies", "1024"));
    const text served = play(0, WORDS("--seconds", "1", "--fast", "--daemon")).output;
    daemon_stop(&d);
    const char *at = embedded.bytes;
    cr_assert_gt(number_after(&at, "server: of "), 0);
    char verdict[64] = {0};
    assert_contains(served.bytes, memcpy(verdict, at, sizeof verdict - 1));
    assert_contains(play(2, WORDS("--delay", "401")).errors.bytes, "usage: arena");
}
