#include "tests/tools/run.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>

TestSuite(physctl, .timeout = 60, .fini = clean_up);

static path write_scene(const char *json) {
    return write_private_file("level.json", requote(json).bytes);
}

#define TWO_BODIES                                                                          \
    "{'bodies': [{'body': 7, 'label': 'ball\\u001b[2J', 'position': [0, 10, 0], 'mass': 2," \
    "             'shape': {'type': 'sphere', 'radius': 1}},"                               \
    "            {'type': 'static', 'shape': {'type': 'box', 'size': [1, 1, 1]}}]}"

Test(physctl, help_and_version) {
    assert_says(physctl(0, WORDS("--help")).output.bytes, "usage: physctl");
    assert_says(physctl(0, WORDS("port", "-h")).output.bytes, "--embedded");
    assert_says(physctl(0, WORDS("--version")).output.bytes, "physctl 0.");
}

Test(physctl, wrong_usage_exits_with_2_and_says_why) {
    assert_says(physctl(2, WORDS("--json")).errors.bytes, "a command is needed");
    assert_says(physctl(2, WORDS("stauts")).errors.bytes, "did you mean 'status'?");
    assert_says(physctl(2, WORDS("status", "--jsno")).errors.bytes, "did you mean '--json'?");
    assert_says(physctl(2, WORDS("status", "--name")).errors.bytes, "--name needs a value");
    assert_says(physctl(2, WORDS("status", "--name", "a/b")).errors.bytes, "name");
    assert_says(physctl(2, WORDS("status", "more")).errors.bytes, "one argument too many");
    assert_says(physctl(2, WORDS("status", "--embedded")).errors.bytes, "only with port");
    assert_says(physctl(2, WORDS("step", "-3")).errors.bytes, "a whole number from 1");
    assert_says(physctl(2, WORDS("step", "1.5")).errors.bytes, "a whole number from 1");
    assert_says(physctl(2, WORDS("check")).errors.bytes, "needs a scene file");
    assert_says(physctl(2, WORDS("port", "level.json")).errors.bytes, "only with --embedded");
    assert_says(physctl(2, WORDS("port", "--threads", "2")).errors.bytes, "port --embedded");
}

Test(physctl, with_no_daemon_each_command_fails_and_names_the_world) {
    static const char *const commands[] = {"status", "bodies", "port",  "pause", "resume",
                                           "step",   "stop",   "watch", "top",   "metrics"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        const outcome end = physctl(1, WORDS(commands[i], "--name=absent", "--json"));
        assert_says(end.errors.bytes, "absent");
        assert_says(end.output.bytes, "{'error': 'no_daemon', 'message': ");
    }
    cr_assert_str_eq(physctl(0, WORDS("list", "--json")).output.bytes, "{\"worlds\": []}\n");
}

Test(physctl, wait_returns_once_a_daemon_is_ready_or_gives_up) {
    assert_says(physctl(1, WORDS("wait", "1")).errors.bytes, "no daemon");
    const session waiting = session_open("physctl", WORDS("wait", "60", "--json"), NULL);
    const daemon_process d = daemon_start(WORDS("--manual"));
    assert_says(session_read(&waiting).bytes, "{'ok': true}");
    cr_assert_eq(session_close(&waiting).status, 0);
    daemon_stop(&d);
}

Test(physctl, drives_a_world_and_looks_into_it) {
    const daemon_process d = daemon_start(WORDS(write_scene(TWO_BODIES).text, "--manual"));
    assert_says(physctl(0, WORDS("step", "29")).output.bytes, "paused at tick 29");
    assert_says(physctl(0, WORDS("--json", "step")).output.bytes, "{'tick': 30, ");

    const outcome status = physctl(0, WORDS("status", "--json"));
    cr_expect_eq(number_in(status.output.bytes, "tick", -1), 30);
    assert_says(status.output.bytes, "'bodies': 2, 'awake': 1, ");
    assert_says(status.output.bytes, "'overruns': 0");
    assert_says(status.output.bytes, "'fault': null");
    assert_says(physctl(0, WORDS("status")).output.bytes, "tick       30 (paused)");

    const outcome table = physctl(0, WORDS("bodies"));
    assert_says(table.output.bytes, "4.905     2  ball\\x1b[2J"); // g times half a second
    const outcome json = physctl(0, WORDS("bodies", "--json"));
    assert_says(json.output.bytes, "'bodies': [{'body': 0, 'position': [0, 0, 0], ");
    assert_says(json.output.bytes, "'label': 'ball\\u001b[2J'}]}");

    assert_says(physctl(0, WORDS("resume")).output.bytes, "running at tick");
    const session port = session_open("physctl", WORDS("port"), NULL);
    cr_expect_geq(number_in(session_ask(&port, "{'op': 'wait', 'tick': 35}").bytes, "tick", -1),
                  35);
    cr_expect_geq(number_in(physctl(0, WORDS("status", "--json")).output.bytes, "clients", -1), 1);
    cr_expect_eq(session_close(&port).status, 0);
    const double paused = number_in(physctl(0, WORDS("pause", "--json")).output.bytes, "tick", -1);
    cr_expect_eq(number_in(physctl(0, WORDS("step", "--json")).output.bytes, "tick", -1),
                 paused + 1);

    physctl(0, WORDS("stop"));
    physctl(1, WORDS("status"));
    cr_assert_eq(await_child(d.pid), 0);
}

Test(physctl, list_shows_live_worlds_and_hung_ones_but_not_dead_ones) {
    const daemon_process live = daemon_start(WORDS("--name", "live", "--manual"));
    const daemon_process hung = daemon_start(WORDS("--name", "hung"));
    const daemon_process dead = daemon_start(WORDS("--name", "dead"));
    freeze_child(hung.pid);
    kill(dead.pid, SIGKILL);
    await_child(dead.pid);
    const outcome list = physctl(0, WORDS("list", "--json"));
    assert_says(list.output.bytes, "{'worlds': [{'name': 'hung', 'error': 'timeout'");
    assert_says(list.output.bytes, "{'name': 'live', 'tick': 0, ");
    cr_expect_null(strstr(list.output.bytes, "dead"));
    kill(hung.pid, SIGCONT);
    daemon_stop(&hung);
    assert_says(physctl(0, WORDS("list")).output.bytes, "live                 paused");
    physctl(0, WORDS("--name", "live", "stop"));
    cr_assert_eq(await_child(live.pid), 0);
}

Test(physctl, check_finds_what_only_a_world_can) {
    assert_says(physctl(0, WORDS("check", write_scene(TWO_BODIES).text)).output.bytes,
                "level.json: ok, 2 bodies, 0 joints");
    const path far =
        write_scene("{'bodies': [{'body': 100000, 'shape': {'type': 'sphere', 'radius': 1}}]}");
    assert_says(physctl(0, WORDS("check", far.text, "--json")).output.bytes,
                "{'ok': true, 'bodies': 1,");

    const path lacking = write_scene("{'bodies': [\n{'shape': 5}]}");
    assert_says(physctl(1, WORDS("check", lacking.text)).errors.bytes, "level.json:2: bodies[0]: ");
    const path flat = write_scene("{'shapes': [\n\n{'geometry': {'type': 'hull', 'points':"
                                  " [[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]]}}]}");
    assert_says(physctl(1, WORDS("check", flat.text)).errors.bytes, "level.json:3: shapes[0]: ");
    const path coloured = write_scene("{'\\u001b[31m': 1}");
    assert_says(physctl(1, WORDS("check", coloured.text)).errors.bytes, "\\x1b[31m is not a key");
}

// Tests run from the root of the project.
Test(physctl, the_sample_scene_loads) {
    assert_says(physctl(0, WORDS("check", "tools/scenes/yard.json")).output.bytes, ": ok, ");
}

// In manual stepping each example runs the ticks itself.
Test(physctl, the_examples_play_their_scenes_to_the_end) {
    static const struct {
        const char *scene, *program, *ending;
    } examples[] = {
        {"tools/scenes/playground.json", "playground", "reached the goal"},
        {"tools/scenes/car.json", "car", "the car has stopped"},
        {"tools/scenes/race.json", "race", "the car has finished"},
        {"tools/scenes/crane.json", "crane", "the ball has knocked down"},
        {"tools/scenes/bridge.json", "spectator", "at rest, with 12 joints"},
        {"tools/scenes/ragdolls.json", "spectator", "at rest, with 30 joints"},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        const path game = built_program(examples[i].program);
        const session s =
            session_open("physd", WORDS(examples[i].scene, "--manual", "--", game.text), NULL);
        const outcome end = session_close(&s);
        cr_assert_eq(end.status, 0, "%s", end.errors.bytes);
        assert_says(end.output.bytes, examples[i].ending);
    }
}

Test(physctl, the_example_game_knocks_crates_away) {
    const path game = built_program("shooting_range");
    const session s = session_open("physd", WORDS("--", game.text), NULL);
    const outcome end = session_close(&s);
    cr_assert_eq(end.status, 0, "%s", end.errors.bytes);
    assert_says(end.output.bytes, "10 of 10 crates stand.");
    assert_says(end.output.bytes, "is hit");
    assert_says(end.output.bytes, "Game over");
    cr_expect_null(strstr(end.output.bytes, "Game over: 0 "));
    cr_expect_null(strstr(end.errors.bytes, "refused"));
}
