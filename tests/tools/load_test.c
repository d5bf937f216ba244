// physctl load, against real daemons. No test here expects anything to be fast.
#include "tests/tools/run.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(load, .fini = clean_up, .timeout = 60);

#define LOAD(script, ...) \
    WORDS("load", script, "--report", private_path("report").text, __VA_ARGS__)

static char *read_report(const char *name) {
    FILE *file = fopen(private_path(name).text, "r");
    char *whole = NULL;
    cr_assert(file && getdelim(&whole, &(size_t){0}, '\0', file) > 0);
    fclose(file);
    return whole;
}

// The number at the end of a path of keys and indices in the JSON report.
static double reported(const char *const *keys) {
    char *whole = read_report("report.json");
    cJSON *root = cJSON_ParseWithOpts(whole, NULL, true);
    const cJSON *value = root;
    for (; *keys; keys++)
        value = cJSON_IsArray(value) ? cJSON_GetArrayItem(value, (int)strtol(*keys, NULL, 10))
                                     : cJSON_GetObjectItemCaseSensitive(value, *keys);
    cr_assert(cJSON_IsNumber(value), "the report has no %s", keys[-1]);
    const double number = cJSON_GetNumberValue(value);
    cJSON_Delete(root);
    free(whole);
    return number;
}

#define REPORTED(...) reported(WORDS(__VA_ARGS__))

static outcome run_script(int status, const char *source) {
    return physctl(status, LOAD(write_private_file("test.lua", source).text, NULL));
}

// Returns once the script has written a line.
static session start_script(const char *source) {
    const session s =
        session_open("physctl", LOAD(write_private_file("test.lua", source).text, NULL), NULL);
    session_read(&s);
    return s;
}

#define RAYS                                                                       \
    "test.scenario{clients = 2, rate = 250, action = function(c, number)\n"        \
    "  c:raycast{origin = {0, 9, 0}, direction = {0, -1, 0}, max_distance = 20}\n" \
    "  if number == 20 then io.stdout:write('under way\\n'):flush() end\n"         \
    "end}\n"

Test(load, a_daemon_stopped_for_200_ms_shows_in_the_percentiles_and_fails_a_threshold) {
    const daemon_process d = daemon_start(WORDS(NULL));
    const session s = start_script("test.threshold('answer p99 < 100')\n"
                                   "test.threshold('tick p99 < 100')\n" RAYS
                                   "repeat test.stage{seconds = 1} until io.open("
                                   "os.getenv('PHYSD_DIR') .. '/thawed')");
    freeze_child(d.pid);
    usleep(200 * 1000);
    write_private_file("thawed", "");
    kill(d.pid, SIGCONT);
    const outcome end = session_close(&s);
    cr_assert_eq(end.status, 1, "%s", end.errors.bytes);
    assert_contains(end.output.bytes, "FAIL  answer p99 < 100");
    assert_contains(end.output.bytes, "FAIL  tick p99 < 100");
    cr_expect_geq(REPORTED("total", "answer", "max"), 150);
    cr_expect_geq(REPORTED("total", "tick", "max"), 180);
    cr_expect_geq(REPORTED("total", "overruns"), 1);
    // A generator that waited for each answer would have sent nothing meanwhile.
    cr_expect_geq(REPORTED("total", "backlog"), 10);
    cr_expect_eq(REPORTED("stages", "0", "answer", "count"), 500);
    daemon_stop(&d);
}

Test(load, stages_ramp_and_start_exactly_the_planned_actions) {
    run_script(0,
               "local acted = {0, 0, 0, 0}\n"
               "test.scenario{name = 'a', clients = 4, rate = 100, action = function(c)\n"
               "  acted[c.index] = acted[c.index] + 1 end}\n"
               "test.scenario{name = 'b', rate = 0, action = function() end}\n"
               "assert(test.stage{seconds = 0.1, warm_up = true}.actions == 40)\n"
               "assert(table.concat(acted, ' ') == '10 10 10 10')\n"
               "test.stage{seconds = 0.2, scenarios = {a = {clients = 1}, b = {rate = {0, 500}}}}\n"
               "assert(table.concat(acted, ' ') == '30 10 10 10')\n"
               "test.stage{seconds = 0.2, scenarios = {a = {clients = {0, 4}}}}\n"
               "assert(acted[1] - 30 > acted[4] - 10 and acted[4] > 10)\n"
               "test.threshold('actions == 70', 'stage 2')");
    cr_expect_float_eq(REPORTED("total", "actions"), 70 + 50, 1);
    cr_expect_eq(REPORTED("clients"), 5);
}

Test(load, a_script_has_the_whole_port) {
    run_script(
        0,
        "test.daemon{manual = true, max_bodies = 64}\n"
        "local c = test.connect()\n"
        "assert(c:world().max_bodies == 64)\n"
        "local ground = c:add_static_box{size = {20, 2, 20}, position = {0, -1, 0}}\n"
        "local ball = c:add_body{shape = {type = 'sphere', radius = 0.5}, position = {0, 9, 0},\n"
        "  label = 'ball', user = (1 << 60) + 1, mask = '0xff', locks = {}}\n"
        "c:step(30)\n"
        "assert(c:wait().tick == 30)\n"
        "local body = c:body(ball)\n"
        "assert(math.abs(body.velocity[2] + 9.81 / 2) < 1e-3 and body.label == 'ball')\n"
        "assert(body.user == '0x1000000000000001' and body.mask == '0xff')\n"
        "local down = {origin = {5, 3, 0}, direction = {0, -1, 0}, max_distance = 9}\n"
        "local up = {origin = {5, 3, 0}, direction = {0, 1, 0}, max_distance = 9}\n"
        "local first, second = c:ask_raycast(down), c:ask_raycast(up)\n"
        "assert(c:await(second).hit == nil and c:await(first).hit.distance == 3)\n"
        "local hits = c:raycasts{rays = {up, down}}.hits\n"
        "assert(#hits == 2 and hits[1] == false and hits[2].body == ground)\n"
        "c:begin_group() c:remove(ball) c:cancel_group() c:step(90) c:wait{tick = 120}\n"
        "assert(c:contact_events().events[1].kind == 'begin')\n"
        "assert(c:statistics().work.count == 120)\n"
        "c:add_law{type = 'drag_medium', mass = 4, velocity = {0.5, 0, 0}}\n"
        "assert(c:observe(0).values.momentum_x == 2)\n");
}

Test(load, whole_floats_are_counts_and_negative_integers_are_bits) {
    run_script(0,
               "test.daemon{manual = true, max_bodies = 2^10, rate = 2^6}\n"
               "local c = test.connect()\n"
               "assert(c:world().max_bodies == 1024)\n"
               "local ball = c:add_body{body = 2^3, shape = {type = 'sphere', radius = 1},\n"
               "  position = {0, -3, 0}, layer = 2^63, mask = ~2, user = 2^60}\n"
               "c:step(2^2)\n"
               "assert(c:wait().tick == 4)\n"
               "local body = c:body(ball)\n"
               "assert(body.layer == '0x8000000000000000' and body.mask == '0xfffffffffffffffd')\n"
               "assert(body.user == '0x1000000000000000' and body.position[2] < -3)\n"
               "local ray = {origin = {0, 0, 0}, direction = {0, -1, 0}, max_distance = 9}\n"
               "ray.mask = 1 << 63 assert(c:raycast(ray).hit)\n"
               "ray.mask = ~ray.mask assert(not c:raycast(ray).hit)\n");
}

Test(load, errors_are_counted_by_line_and_fail_the_test_unless_they_are_expected) {
    static const char source[] = "local c = test.connect()\n"
                                 "for i = 1, 3 do c:remove(7) end\n"
                                 "assert(select(2, c:body(7)) == 'not_found')\n"
                                 "test.check(false, '<b>\\27[2J')\n"
                                 "test.stage{seconds = 0.01, name = '<script>'}\n";
    const outcome end = run_script(1, source);
    assert_contains(end.output.bytes, "test.lua:4: <b>\\x1b[2J");
    assert_contains(end.output.bytes, "3 x not_found: ");
    assert_contains(end.output.bytes, "test.lua:2: ");
    assert_contains(end.output.bytes, "FAIL  errors == 0  (5)");
    char *page = read_report("report.html");
    cr_expect(strstr(page, "&#60;script&#62;") && !strstr(page, "<script") && strstr(page, "<svg"));
    cr_expect(!strstr(page, "http") && !strstr(page, "nan") && !strstr(page, "inf"));
    free(page);
    char lenient[512];
    snprintf(lenient, sizeof lenient, "%stest.threshold('errors <= 5')", source);
    run_script(0, lenient);
    assert_contains(run_script(1, "test.threshold('answer max < 1') test.connect()").output.bytes,
                    "nothing was measured");
}

Test(load, a_mistake_gives_its_file_and_line) {
    static const char *const cases[][2] = {
        {"x = = 1", "unexpected symbol"},
        {"test.stag{}", "did you mean \"stage\"?"},
        {"test.stage{second = 1}", "did you mean \"seconds\"?"},
        {"test.stage{seconds = 0 / 0}", "seconds must be from"},
        {"test.scenario{action = print} test.stage{seconds = 1, clients = 2}", "from 0 to 1"},
        {"test.threshold('anwser p99 < 5')", "did you mean \"answer\"?"},
        {"test.threshold('answer < 5')", "needs mean, max or a percentile"},
        {"test.threshold('answer p99 < 5 s')", "times are in ms"},
        {"test.connect():raycats{}", "did you mean \"raycast\"?"},
        {"test.connect().step()", "with a colon"},
        {"test.connect():add_body{shape = {type = 'sphere', radius = -1}}", "shape.radius must be"},
        {"test.connect():remove(1.5)", "(got 1.5)"},
        {"test.connect():begin_group_at(-1)", "(got -1)"},
        {"test.connect():set_gravity{gravity = {0, nil, 0}}", "gap"},
        {"test.connect():set_gravity{gravity = {0, 0 / 0, 0}}", "NaN"},
        {"local t = {} t.shape = t test.connect():add_body(t)", "hold itself"},
        {"local c = test.connect() c:begin_group() c:overlap_sphere{center = {0, 0, 0}, radius = "
         "1}",
         "inside a group"},
        {"test.scenario{action = function() error({}) end} test.stage{seconds = 9}", "no text"},
        {"test.scenario{action = function() test.stage{} end} test.stage{seconds = 9}",
         "top level"},
        {"coroutine.yield()", "test.sleep"},
        {"coroutine.wrap(function() test.sleep(0) end)()", "own coroutine"},
    };
    const daemon_process d = daemon_start(WORDS("--max-bodies", "64"));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char source[256];
        snprintf(source, sizeof source, "\xEF\xBB\xBF-- A mistake.\r\n%s\r\n", cases[i][0]);
        const outcome end = run_script(1, source);
        assert_contains(end.errors.bytes, "test.lua:2: ");
        assert_contains(end.errors.bytes, cases[i][1]);
    }
    assert_contains(run_script(1, "").errors.bytes, "tests nothing");
    const path script = write_private_file("test.lua", "test.option('rate', 1)");
    assert_contains(physctl(1, LOAD(script.text, "--set", "rat=1")).errors.bytes, "matches no");
    assert_contains(physctl(1, LOAD(script.text, "--set", "rate=x")).errors.bytes,
                    "takes a number");
    assert_contains(physctl(1, WORDS("load", "absent.lua", "--json")).output.bytes,
                    "\"error\": \"io\"");
    daemon_stop(&d);
}

Test(load, removes_what_it_added_and_nothing_else_even_when_interrupted) {
    const daemon_process d = daemon_start(WORDS("tools/scenes/yard.json", "--manual"));
    const outcome before = physctl(0, WORDS("bodies", "--json"));
    const session s = start_script(
        "local c, box = test.connect(), {type = 'box', size = {1, 1, 1}}\n"
        "local shape = c:add_shape{geometry = box}\n"
        "local a = c:add_body{shape = {type = 'shared', shape = shape}, position = {0, 50, 0}}\n"
        "c:add_joint{type = 'ball', a = a, b = c:add_body{shape = box, position = {0, 52, 0}}}\n"
        "c:add_body{body = 0, shape = box}\n" // the scene's, so these three are refused
        "c:add_body{body = a, shape = box} c:add_body{body = a, shape = box}\n"
        "c:set_gravity{gravity = {0, 1, 0}}\n"
        "c:add_field{field = 3, layout = 'per_body'} c:add_law{type = 'drag_medium', mass = 2}\n"
        "test.scenario{clients = 3, rate = 500, action = function(each, number)\n"
        "  each:add_body{shape = box, position = {2 * number, 99, 0}}\n"
        "  if number == 50 then io.stdout:write('under way\\n'):flush() end\n"
        "end}\n"
        "test.stage{seconds = 40}");
    kill(s.pid, SIGINT);
    const outcome end = session_close(&s);
    cr_assert_eq(end.status, 1);
    assert_contains(end.errors.bytes, "interrupted");
    cr_expect_geq(REPORTED("total", "actions"), 50);
    cr_assert_str_eq(strstr(physctl(0, WORDS("bodies", "--json")).output.bytes, "bodies"),
                     strstr(before.output.bytes, "bodies"));
    const outcome status = physctl(0, WORDS("status", "--json"));
    cr_expect(number_in(status.output.bytes, "joints", -1) == 0 &&
              number_in(status.output.bytes, "gravity", 1) < -9);
    const outcome top = physctl(0, WORDS("top", "--json"));
    assert_says(top.output.bytes, "'shapes', 'used': 1,");
    assert_says(top.output.bytes, "'laws', 'used': 0,");
    assert_says(top.output.bytes, "'fields', 'used': 0,");
    daemon_stop(&d);
}

// Runs the script beside a game, which gives its `lines` before the script and while it waits.
static outcome share_world(const char *const *before, const char *script,
                           const char *const *meanwhile) {
    const session game = session_open("physctl", WORDS("port"), NULL);
    for (; *before; before++)
        assert_says(session_ask(&game, *before).bytes, "'ok'");
    char source[2048];
    snprintf(source, sizeof source,
             "local c = test.connect() %s c:wait() io.stdout:write('given\\n'):flush() io.read()",
             script);
    const session s = start_script(source);
    for (; *meanwhile; meanwhile++)
        assert_says(session_ask(&game, *meanwhile).bytes, "'ok'");
    session_close(&game);
    return session_close(&s);
}

Test(load, keeps_what_a_game_added_under_the_numbers_of_groups_that_never_applied) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    share_world(WORDS("{'op': 'add_field', 'field': 1, 'layout': 'per_body'}",
                      "{'op': 'add_field', 'field': 2, 'layout': 'per_body'}",
                      "{'op': 'add_field', 'field': 3, 'layout': 'per_body'}",
                      "{'op': 'add_field', 'field': 4, 'layout': 'per_body'}"),
                "local function add(n) c:add_field{field = n, layout = 'per_body'} end\n"
                "c:begin_group() add(1) c:cancel_group()\n"
                "c:begin_group() add(2) c:end_group{cancel = true}\n"
                "c:begin_group() c:remove_field(99) add(3) c:end_group()\n"
                "c:begin_group() add(5) c:end_group()\n"
                "c:begin_group_at(0) add(6) c:end_group()\n"
                "c:begin_group() c:remove_field(5) c:cancel_group()\n"
                "c:begin_group_at(1000) add(4) c:end_group()\n",
                WORDS(NULL));
    const outcome top = physctl(0, WORDS("top", "--json"));
    assert_says(top.output.bytes, "'fields', 'used': 4,");
    const session port = session_open("physctl", WORDS("port"), NULL);
    const text fields = session_ask(&port, "{'op': 'fields'}");
    cr_expect(!strstr(fields.bytes, "\"field\": 5") && !strstr(fields.bytes, "\"field\": 6"));
    assert_says(fields.bytes, "'field': 4");
    session_close(&port);
    daemon_stop(&d);
}

#define MEDIUM(mass) \
    "{'op': 'add_law', 'type': 'drag_medium', 'mass': " #mass ", 'velocity': [1, 0, 0]}"

Test(load, removes_its_own_laws_wherever_they_stand_among_a_games) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    share_world(WORDS(MEDIUM(1), MEDIUM(2)),
                "c:add_law{type = 'drag_medium', mass = 9, velocity = {1, 0, 0}}\n"
                "c:add_law{type = 'drag_medium', mass = -1}\n" // which is refused
                "c:add_road{road = 0, centerline = {{0, 0, 0}, {200, 0, 0}}}\n"
                "c:add_law{type = 'drag_medium', mass = 8, velocity = {1, 0, 0}}",
                WORDS(MEDIUM(9), "{'op': 'remove_law', 'law': 0}", MEDIUM(3),
                      "{'op': 'add_road', 'road': 1, 'centerline': [[0, 0, 9], [200, 0, 9]]}"));
    const session port = session_open("physctl", WORDS("port"), NULL);
    const char *const left[][2] = {
        {"{'op': 'observe', 'law': 0}", "'momentum_x': 2,"},
        {"{'op': 'laws'}", "'law': 1, 'type': 'traffic'"},
        {"{'op': 'observe', 'law': 2}", "'momentum_x': 9,"},
        {"{'op': 'observe', 'law': 3}", "'momentum_x': 3,"},
        {"{'op': 'observe', 'law': 4}", "there is no law 4"},
        {"{'op': 'roads'}", "[{'road': 1,"},
    };
    for (size_t i = 0; i < sizeof left / sizeof *left; i++)
        assert_says(session_ask(&port, left[i][0]).bytes, left[i][1]);
    session_close(&port);
    daemon_stop(&d);
}

Test(load, keeps_the_gravity_that_a_game_set_last) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    share_world(WORDS(NULL), "c:set_gravity{gravity = {0, 1, 0}}",
                WORDS("{'op': 'set_gravity', 'gravity': [0, -2, 0]}"));
    cr_expect_eq(number_in(physctl(0, WORDS("status", "--json")).output.bytes, "gravity", 1), -2);
    share_world(WORDS(NULL),
                "c:set_gravity{gravity = {0, 1, 0}} c:wait()"
                "c:set_gravity{gravity = {0, 3, 0}} c:set_manual_stepping(false)",
                WORDS(NULL));
    const outcome status = physctl(0, WORDS("status", "--json"));
    cr_expect_eq(number_in(status.output.bytes, "gravity", 1), -2);
    assert_says(status.output.bytes, "'manual': true");
    daemon_stop(&d);
}

Test(load, says_so_when_the_daemon_is_absent_or_dies_or_faults_or_hangs) {
    const path script = write_private_file("test.lua", "test.connect()");
    assert_contains(physctl(1, LOAD(script.text, "--name=absent")).errors.bytes,
                    "no daemon serves");
    daemon_process d = daemon_start(WORDS(NULL));
    session s = start_script(RAYS "test.stage{seconds = 40}");
    kill(d.pid, SIGKILL);
    await_child(d.pid);
    assert_contains(session_close(&s).errors.bytes, "physctl: the daemon has died");

    assert_contains(
        run_script(
            1,
            "local c = test.connect() local b = c:add_dynamic_box{size = {1, 1, 1}, mass = 1}\n"
            "c:add_law{type = 'drag_medium', mass = 1, bodies = {{body = b, coefficient = 1e9}}}\n"
            "test.stage{seconds = 40}")
            .errors.bytes,
        "physctl: a fault has stopped the world: ");

    // The world is the test's own, and waits for ever behind an open group.
    const outcome end =
        run_script(1, "test.patience(0.05) local c = test.connect() c:begin_group()\n"
                      "c:ask_overlap_sphere{center = {0, 0, 0}, radius = 1}");
    assert_contains(end.errors.bytes, "overdue");
}

Test(load, says_when_the_generator_was_the_bottleneck) {
    const outcome end =
        run_script(0, "test.scenario{rate = 1000, action = function()\n"
                      "  local start = test.now() repeat until test.now() > start + 0.003\n"
                      "end}\n"
                      "assert(test.stage{seconds = 0.05}.generator_lagged)");
    assert_contains(end.output.bytes, "The generator was the bottleneck");
}

// Their thresholds are about speed, so all that counts here is that they run with no error.
static void run_shipped(const char *script, const char *setting, const char *another) {
    const session s = session_open(
        "physctl", LOAD(script, "--set=seconds=0.3", "--set", setting, "--set", another), NULL);
    const outcome end = session_close(&s);
    cr_assert(end.status == 0 || strstr(end.errors.bytes, "thresholds failed"), "%s",
              end.errors.bytes);
    assert_contains(end.output.bytes, "ok    errors == 0");
}

Test(load, the_shipped_scripts_run) {
    run_shipped("tools/load/ray_storm.lua", "rate=2000", "boxes=50");
    cr_expect_gt(REPORTED("total", "ops", "raycast", "count"), 300);
    run_shipped("tools/load/spawn_churn.lua", "rate=200", "lifetime=0.1");
    cr_expect_gt(REPORTED("total", "order", "count"), 60);
    run_shipped("tools/load/characters.lua", "players=20", "seconds=0.3");
    cr_expect_gt(REPORTED("total", "ops", "move_character", "count"), 250);
    run_shipped("tools/load/most_bodies.lua", "first=1", "limit=2");
    cr_expect_geq(REPORTED("total", "bodies"), 2);
}

Test(load, a_script_overlaps_a_shape_and_filters_each_ray) {
    run_script(0, "test.scenario{rate = 5, action = function(c, n)\n"
                  "  local at, ball = {9 * n, 0, 0}, {type = 'sphere', radius = 1}\n"
                  "  local box = c:add_static_box{size = {1, 1, 1}, position = at}\n"
                  "  assert(c:explode{center = at, radius = 2, impulse = 1})\n"
                  "  assert(c:overlap_shape{shape = ball, position = at}.hits[1].depth == 1.5)\n"
                  "  local ray = {origin = at, direction = {0, 1, 0}, exclude = box}\n"
                  "  assert(not c:raycasts{rays = {ray}}.hits[1])\n"
                  "end}\n"
                  "test.threshold('errors == 0')\n"
                  "test.stage{seconds = 0.5}");
}

Test(load, an_empty_table_is_a_free_axis) {
    run_script(0,
               "test.scenario{rate = 5, action = function(c)\n"
               "  local a = c:add_dynamic_box{size = {1, 1, 1}}\n"
               "  local b = c:add_dynamic_box{size = {1, 1, 1}}\n"
               "  local j = assert(c:add_joint{type = 'generic', a = a, b = b, axes = {y = {}}})\n"
               "  assert(c:set_joint_targets{joints = {j}, rotations = {{0, 0, 0, 1}}})\n"
               "  c:wait()\n"
               "  assert(c:joint(j).type == 'generic')\n"
               "end}\n"
               "test.threshold('errors == 0')\n"
               "test.stage{seconds = 0.5}");
}
