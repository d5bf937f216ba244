// physctl bodies, watch and metrics.
#include "tests/support/game.h"
#include "tests/tools/run.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(looking, .fini = clean_up, .timeout = 60);

static const char scene[] =
    "{'version': 1, 'bodies': ["
    "{'type': 'static', 'label': 'ground', 'position': [0, -1, 0],"
    " 'shape': {'type': 'box', 'size': [99, 2, 99]}},"
    "{'label': 'crate a', 'position': [-5, 0.5, 0], 'shape': {'type': 'box', 'size': [1, 1, 1]}},"
    "{'label': 'crate \\u001b[2J', 'position': [5, 0.5, 0], 'can_sleep': false,"
    " 'shape': {'type': 'box', 'size': [1, 1, 1]}},"
    "{'label': 'ball', 'position': [0, 40, 0], 'shape': {'type': 'sphere', 'radius': 1}}]}";

// After two seconds, one crate sleeps, and the ball still falls.
static daemon_process start_scene(void) {
    const daemon_process d = daemon_start(
        WORDS(write_private_file("scene.json", requote(scene).bytes).text, "--manual"));
    physctl(0, WORDS("step", "120"));
    return d;
}

// The number under this key in each line, as "1 2 ".
static void expect_rows(const char *key, const char *expected, const char *const *arguments) {
    outcome end = physctl(0, arguments);
    char found[64] = "", *rest = NULL;
    for (char *line = strtok_r(end.output.bytes, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        snprintf(found + strlen(found), sizeof found - strlen(found), "%g ",
                 number_in(line, key, -1));
    cr_expect_str_eq(found, expected);
}

#define ONCE(...) WORDS("watch", "--once", "--json", __VA_ARGS__)

Test(looking, filters_choose_bodies_and_contacts) {
    const daemon_process d = start_scene();
    expect_rows("body", "0 1 2 3 ", ONCE("bodies"));
    expect_rows("body", "1 2 ", ONCE("--label", "crate*"));
    expect_rows("body", "2 3 ", ONCE("--awake"));
    expect_rows("body", "2 ", ONCE("--awake", "--label", "crate*"));
    expect_rows("body", "1 3 ", ONCE("--region", "1,99,1,-9,0,-1"));
    expect_rows("body", "0 ", ONCE("--id", "0"));
    expect_rows("tick", "120 ", ONCE("--id", "0"));
    expect_rows("b", "1 2 ", ONCE("contacts", "--label", "ground"));
    expect_rows("b", "2 ", ONCE("contacts", "--awake"));
    expect_rows("b", "1 ", ONCE("contacts", "--region", "-9,-1,-1,0,1,1"));
    expect_rows("b", "", ONCE("contacts", "--label", "ball"));
    cr_expect_str_eq(
        physctl(0, WORDS("bodies", "--label", "crate*")).output.bytes,
        "BODY  TYPE     SHAPE  STATE        X      Y      Z  SPEED  MASS  LABEL\n"
        "   1  dynamic  box    asleep  -5.000  0.500  0.000  0.000  1000  crate a\n"
        "   2  dynamic  box    awake    5.000  0.500  0.000  0.000  1000  crate \\x1b[2J\n");
    assert_contains(physctl(0, WORDS("watch", "contacts", "--once")).output.bytes,
                    "ground, crate \\x1b[2J\n");
    daemon_stop(&d);
}

Test(looking, filters_choose_samples_and_observations) {
    const daemon_process d = start_scene();
    const session port = session_open("physctl", WORDS("port"), NULL);
    static const char *const lines[] = {
        "{'op': 'add_field', 'field': 7, 'cell': 2, 'counts': [2, 1, 2], 'values': [1, 2, 3, 10]}",
        "{'op': 'add_field', 'field': 8, 'layout': 'per_body'}",
        "{'op': 'set_samples', 'field': 8, 'indices': [1, 2], 'values': [5, 6]}",
        "{'op': 'add_law', 'type': 'drag_medium', 'mass': 4, 'velocity': [0.5, 0, 2]}",
    };
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        cr_assert_null(strstr(session_ask(&port, lines[i]).bytes, "error"), "%s", lines[i]);
    session_close(&port);
    expect_rows("mean", "4 2.75 ", ONCE("fields"));
    expect_rows("sum", "11 ", ONCE("fields", "--label", "crate*"));
    expect_rows("value", "3 10 ", ONCE("fields", "--id", "7", "--region", "0,0,2,4,2,4"));
    expect_rows("index", "2 3 ", ONCE("fields", "--id", "8", "--awake"));
    expect_rows("value", "2 0 8 ", ONCE("observations", "--label", "momentum_?"));
    assert_contains(physctl(0, WORDS("watch", "fields", "--once")).output.bytes,
                    "2 x 1 x 2 of 2 m");
    assert_contains(physctl(1, ONCE("fields", "--id", "9")).errors.bytes, "there is no field 9");
    assert_contains(physctl(2, ONCE("observations", "--awake")).errors.bytes, "does not apply");
    daemon_stop(&d);
}

// Behind a closed gate, two agents hold the two cells, and the third waits.
Test(looking, zones_show_their_holders_and_a_load_script_takes_its_own_away) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    const path script = write_private_file(
        "zones.lua", "local c, layout = test.connect(), {type = 'grid', rows = 2, columns = 1}\n"
                     "c:add_road{road = 0, centerline = {{0, 0, 0}, {200, 0, 0}}, lanes = 1}\n"
                     "c:add_zone{zone = 2, road = 0, start = 50, ['end'] = 70, policy = "
                     "'exclusive', layout = layout, open = false}\n"
                     "c:add_zone{zone = 5, road = 0, start = 150, ['end'] = 170, layout = layout}\n"
                     "for i = 0, 2 do c:add_agent{agent = i, road = 0, distance = 10 * i + 5} end\n"
                     "c:step(1200) c:wait() io.stdout:write('ready\\n'):flush() io.read()");
    const session s = session_open(
        "physctl", WORDS("load", script.text, "--report", private_path("report").text), NULL);
    session_read(&s);
    expect_rows("zone", "2 5 ", ONCE("zones"));
    expect_rows("occupancy", "2 ", ONCE("zones", "--awake"));
    expect_rows("queue", "1 ", ONCE("zones", "--id", "2"));
    expect_rows("zone", "5 ", ONCE("zones", "--region", "100,-9,-9,200,9,9"));
    assert_contains(physctl(0, WORDS("watch", "zones", "--once")).output.bytes,
                    "exclusive  closed");
    cr_expect_eq(session_close(&s).status, 0);
    expect_rows("zone", "", ONCE("zones"));
    assert_says(physctl(0, WORDS("top", "--json")).output.bytes, "'laws', 'used': 0,");
    daemon_stop(&d);
}

Test(looking, wrong_usage_is_named) {
    assert_says(physctl(2, WORDS("watch", "evnts")).errors.bytes, "did you mean 'events'?");
    assert_contains(physctl(2, WORDS("bodies", "--region", "1,2,3")).errors.bytes, "two corners");
    assert_contains(physctl(2, WORDS("bodies", "--id", "-1")).errors.bytes, "whole number");
    assert_contains(physctl(2, WORDS("status", "--awake")).errors.bytes,
                    "only with bodies and watch");
    assert_contains(physctl(2, WORDS("stop", "--interval=5")).errors.bytes,
                    "only with top and watch");
}

Test(looking, events_come_once_each_with_the_labels_of_bodies_that_have_gone) {
    const daemon_process d = start_scene();
    const session s = session_open("physctl", WORDS("watch", "events", "--label", "ball"), NULL);
    assert_contains(session_read(&s).bytes, "TICK");
    physd_connection *c = connect_to_daemon();
    MUST(c, physd_remove(c, physd_slot(1)));
    run_ticks(c, 120);
    assert_contains(session_read(&s).bytes, "begin");
    MUST(c, physd_remove(c, physd_slot(3)));
    disconnect(c);
    const text last = session_read(&s);
    cr_expect(strstr(last.bytes, " end ") && strstr(last.bytes, "ground, ball"), "%s", last.bytes);
    daemon_stop(&d);
    const outcome end = session_close(&s);
    cr_expect(end.status == 1 && !end.output.bytes[0]);
    assert_contains(end.errors.bytes, "the daemon has stopped");
}

// ---- Metrics ------------------------------------------------------------------------------------

// The caller frees the whole response.
static char *fetch(const char *url, const char *request) {
    struct sockaddr_in to = {AF_INET, htons((uint16_t)strtol(strrchr(url, ':') + 1, NULL, 10)),
                             .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int line = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(connect(line, (struct sockaddr *)&to, sizeof to) == 0);
    cr_assert_gt(dprintf(line, "%s\r\nConnection: close\r\n\r\n", request), 0);
    FILE *stream = fdopen(line, "r");
    char *response = NULL;
    cr_assert_gt(getdelim(&response, &(size_t){0}, '\0', stream), 0);
    fclose(stream);
    return response;
}

#define SCRAPE "GET /metrics HTTP/1.1\r\nHost: localhost"

static bool responds(const char *url, const char *request, const char *part) {
    char *response = fetch(url, request);
    const bool found = strstr(response, requote(part).bytes);
    free(response);
    return found;
}

Test(looking, metrics_are_served_on_loopback_and_outlive_the_daemon) {
    daemon_process d = start_scene();
    physd_options options = physd_options_defaults();
    options.client_name = "a\"} 9\nb\\\xff";
    physd_connection *c = connect_with(options);
    run_ticks(c, 3);
    const session s = session_open("physctl", WORDS("metrics", "--serve"), NULL);
    const text url = session_read(&s);
    assert_contains(url.bytes, "http://127.0.0.1:");
    char *page = fetch(url.bytes, SCRAPE);
    assert_says(page, "# TYPE physd_tick_work_seconds histogram\n");
    assert_says(page, "\nphysd_tick_work_seconds_bucket{world='default',le='+Inf'} 123\n");
    assert_says(page, "\nphysd_awake_bodies{world='default'} 2\n");
    assert_says(page, "\nphysd_capacity_used{world='default',capacity='bodies'} 4\n");
    assert_says(page, "client='a\\'} 9\\\\x0ab\\\\\\\\xff'} 1\n");
    free(page);
    cr_expect(responds(url.bytes, "GET /metrics HTTP/1.1\r\nHost: example.org", " 403 "));
    cr_expect(responds(url.bytes, "GET /x HTTP/1.1\r\nHost: localhost", " 404 "));

    disconnect(c);
    daemon_stop(&d);
    cr_expect(responds(url.bytes, SCRAPE, "physd_up{world='default'} 0\n"));
    d = daemon_start(WORDS("--manual"));
    while (!responds(url.bytes, SCRAPE, "physd_up{world='default'} 1\n"))
        usleep(20 * 1000);
    kill(s.pid, SIGTERM);
    const outcome end = session_close(&s);
    cr_expect_eq(end.status, 0);
    assert_contains(end.errors.bytes, "the daemon has stopped");
    daemon_stop(&d);
}

Test(looking, a_server_that_cannot_listen_names_the_cause) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    const session first = session_open("physctl", WORDS("metrics", "--serve"), NULL);
    char port[8];
    cr_assert_eq(sscanf(session_read(&first).bytes, "http://127.0.0.1:%7[0-9]", port), 1);
    assert_contains(physctl(1, WORDS("metrics", "--port", port)).errors.bytes, "in use");
    assert_contains(physctl(1, WORDS("view", "--port", port)).errors.bytes, "in use");

    // The port is free there, so it works unless the library or the machine lacks IPv6.
    const session six =
        session_open("physctl", WORDS("metrics", "--bind=::1", "--port", port), NULL);
    const bool serves = fgetc(six.output) == 'h';
    if (serves)
        kill(six.pid, SIGTERM);
    const outcome end = session_close(&six);
    cr_expect(serves || strstr(end.errors.bytes, "IPv6"), "%s", end.errors.bytes);
    kill(first.pid, SIGTERM);
    session_close(&first);
    daemon_stop(&d);
}

// ---- Observers change nothing -------------------------------------------------------------------

enum { WATCHED_TICKS = 150 };

static void record_hashes(bool watched, uint64_t *hashes) {
    const daemon_process d = daemon_start(WORDS("tools/scenes/ragdolls.json", "--manual"));
    physd_connection *c = connect_to_daemon();
    const path script = write_private_file(
        "rays.lua", "test.scenario{observer = true, rate = 500, action = function(c)\n"
                    "  c:overlap_sphere{center = {0, 0, 0}, radius = 50} c:statistics()\n"
                    "end} test.stage{seconds = 50}");
    const char *const *tools[] = {
        WORDS("watch", "--interval=1", "--json", "--label=none"),
        WORDS("watch", "contacts", "--interval=1", "--json", "--label=none"),
        WORDS("watch", "events", "--json", "--label=none"),
        WORDS("metrics", "--serve"),
        WORDS("load", script.text, "--report", private_path("report").text),
    };
    session watchers[sizeof tools / sizeof *tools];
    const uint32_t count = watched ? sizeof tools / sizeof *tools : 0;
    for (uint32_t i = 0; i < count; i++)
        watchers[i] = session_open("physctl", tools[i], NULL);
    for (; watched && world_of(c).clients < count + 1; usleep(1000))
        MUST(c, physd_update(c));
    for (uint32_t tick = 0; tick < WATCHED_TICKS; tick++) {
        run_ticks(c, 1);
        hashes[tick] = frame_of(c).hash;
        if (watched && tick % 50 == 0)
            physctl(0, WORDS("top", "--json"));
    }
    disconnect(c);
    daemon_stop(&d);
    for (uint32_t i = 0; i < count; i++) {
        kill(watchers[i].pid, SIGTERM);
        session_close(&watchers[i]);
    }
}

Test(looking, a_run_with_observers_has_the_hashes_of_one_without) {
    uint64_t alone[WATCHED_TICKS], watched[WATCHED_TICKS];
    record_hashes(false, alone);
    record_hashes(true, watched);
    cr_assert(alone[0] != alone[WATCHED_TICKS - 1] && memcmp(alone, watched, sizeof alone) == 0);
}
