#include "tests/tools/run.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>

TestSuite(port, .timeout = 60, .fini = clean_up);

// A line, and a part of its answer.
typedef struct exchange {
    const char *line, *answer;
} exchange;

#define OK "{'ok': true}"
#define CUBE "'shape': {'type': 'box', 'size': [1, 1, 1]}"
#define DOWN "'origin': [0, 10, 0], 'direction': [0, -2, 0]"
#define GROUND \
    { "{'op': 'add_static_box', 'body': 0, 'size': [50, 2, 50], 'position': [0, -1, 0]}", OK }
#define SCRIPT(...) ((const exchange[]){__VA_ARGS__, {NULL, NULL}})

static void converse(const session *port, const exchange *script) {
    for (; script->line; script++)
        assert_says(session_ask(port, script->line).bytes, script->answer);
}

static void close_cleanly(const session *port) {
    const outcome end = session_close(port);
    cr_assert_eq(end.status, 0, "%s", end.errors.bytes);
    cr_assert_str_empty(end.output.bytes);
    cr_assert_str_empty(end.errors.bytes);
}

// Embedded and against a daemon, both line by line and with all lines at hand from the start.
static void play(const exchange *script) {
    const path file = private_path("script");
    FILE *lines = fopen(file.text, "w");
    for (const exchange *e = script; e->line; e++)
        fprintf(lines, "%s\n", requote(e->line).bytes);
    fclose(lines);
    for (int way = 0; way < 4; way++) {
        const bool embedded = way & 1, at_once = way & 2;
        const daemon_process d = embedded ? (daemon_process){0} : daemon_start(WORDS("--manual"));
        const session port = session_open("physctl", WORDS("port", embedded ? "--embedded" : NULL),
                                          at_once ? file.text : NULL);
        for (const exchange *e = script; at_once && e->line; e++)
            assert_says(session_read(&port).bytes, e->answer);
        if (!at_once)
            converse(&port, script);
        close_cleanly(&port);
        if (!embedded)
            daemon_stop(&d);
    }
}

Test(port, reads_see_the_lines_before_them) {
    play(SCRIPT(
        GROUND,
        {"{'op': 'addBody', 'body': 1, " CUBE ", 'position': [0.1, 0.6, 0], 'user': '0xff'}", OK},
        {"{'op': 'body', 'body': 1}", "'position': [0.1, 0.6, 0], 'rotation': [0, 0, 0, 1]"},
        {"{'op': 'mass', 'body': 1}", "{'mass': 1000}"},
        {"{'op': 'grounded', 'body': 1}", "{'grounded': false}"},
        {"{'op': 'STEP', 'ticks': 120}", "{'tick': 120}"},
        {"{'op': 'grounded', 'body': 1}", "{'grounded': true}"},
        {"{'op': 'body', 'body': 1}", "'asleep': true"},
        {"{'op': 'contacts', 'body': 1}", "{'contacts': [{'other': 0, 'point': ["},
        {"{'op': 'contact_events'}", "{'events': [{'kind': 'begin', 'a': 0, 'b': 1, 'tick': "},
        {"{'op': 'contact_events'}", "{'events': []}"},
        {"{'op': 'set_body', 'body': 1, 'mass': 3, 'mask': 9007199254740993}", OK},
        {"{'op': 'body', 'body': 1}",
         "'mass': 3, 'sensor': false, 'layer': '0x1', 'mask': '0x20000000000001', 'user': '0xff'"},
        {"{'op': 'remove', 'body': 1}", OK},
        {"{'op': 'has_body', 'body': 1}", "{'has_body': false}"},
        {"{'op': 'poses'}",
         "{'poses': [{'body': 0, 'position': [0, -1, 0], 'rotation': [0, 0, 0, 1]}]}"},
        {"{'op': 'counters'}", "'steps': 120, "}, {"{'op': 'world'}", "'bodies': 1, "}));
}

Test(port, shared_shapes_and_joints) {
    play(SCRIPT(
        GROUND,
        {"{'op': 'add_shape', 'shape': 2, 'geometry': {'type': 'sphere', 'radius': 1}}", OK},
        {"{'op': 'add_body', 'body': 1, 'shape': 2, 'position': [0, 5, 0]}", OK},
        {"{'op': 'shape_ready', 'shape': 2}", "{'ready': true}"},
        {"{'op': 'add_joint', 'joint': 3, 'type': 'hinge', 'a': 0, 'b': 1, 'axis': [0, 0, 1]}", OK},
        {"{'op': 'set_joint', 'joint': 3, 'motor_speed': 1}", OK},
        {"{'op': 'joint', 'joint': 3}", "{'joint': 3, 'type': 'hinge', 'a': 0, 'b': 1, "},
        {"{'op': 'remove', 'body': 1}", OK},
        {"{'op': 'has_joint', 'joint': 3}", "{'has_joint': false}"}));
}

Test(port, a_refused_line_changes_nothing_and_the_port_goes_on) {
    play(SCRIPT(GROUND, {"{'op': 'add_body', 'body': 0, " CUBE "}", "{'error': 'slot_taken', "},
                {"{'op': 'add_body', 'body': 1, 'shape': 9}", "{'error': 'not_found', "},
                {"{'op': 'add_body', 'body': 1, " CUBE "}", OK},
                {"{'op': 'add_body', 'body': 70000, " CUBE "}", "{'error': 'out_of_range', "},
                {"{'op': 'remove', 'body': 5}", "{'error': 'not_found', "},
                {"{'op': 'body', 'body': 5}", "{'error': 'not_found', "},
                {"{'op': 'set_body', 'body': 1, 'position': [5, 5, 5], 'rotation': [0, 0, 0, 0]}",
                 "{'error': 'invalid', 'message': 'rotation must not be a zero quaternion"},
                {"{'op': 'add_bdoy'}", "did you mean \\'add_body\\'?"},
                {"{'body': 1}", "op is missing"},
                {"{'op': 'hash', 'body': 1}", "body is not a key of this hash"},
                {"hello", "{'error': 'invalid', 'message': 'bad JSON at column 1"},
                {"\n  \r\n{'op': 'body', 'body': 1}\r", "'position': [0, 0, 0]"},
                {"{'op': 'world'}", "'bodies': 2, "}));
}

Test(port, questions_and_tickets) {
    play(SCRIPT(
        GROUND,
        {"{'op': 'add_dynamic_box', 'body': 1, 'size': [2, 2, 2], 'position': [0, 3, 0]}", OK},
        {"{'op': 'ask_raycast', " DOWN "}", "{'ticket': 3}"},
        {"{'op': 'askOverlapSphere', 'center': [0, 1, 0], 'radius': 2}", "{'ticket': 4}"},
        {"{'op': 'poll', 'ticket': 3}", "{'hit': {'body': 1, 'distance': 6, 'point': [0, 4, 0], "},
        {"{'op': 'poll', 'ticket': 3}", "{'error': 'gone', "},
        {"{'op': 'forget', 'ticket': 4}", OK},
        {"{'op': 'poll', 'ticket': 4}", "{'error': 'gone', "},
        {"{'op': 'raycast', " DOWN ", 'exclude': 1}", "{'hit': {'body': 0, 'distance': 10, "},
        {"{'op': 'raycast', " DOWN ", 'exclude': [0, 1]}", "{'hit': null"},
        {"{'op': 'raycasts', 'rays': [{" DOWN ", 'max_distance': 1}, {" DOWN "}]}",
         "{'hits': [null, {'body': 1, "},
        {"{'op': 'overlap_box', 'center': [0, 1, 0], 'size': [1, 4, 1]}", "{'found': [0, 1]"}));
}

Test(port, casts_masks_and_materials) {
    play(SCRIPT(
        {"{'op': 'add_body', 'body': 0, 'type': 'static', 'shape': {'type': 'heightfield', "
         "'heights': [[0, 0], [0, 0]], 'spacing': 8, 'materials': [[6]]}, 'position': [-3, 0, -3]}",
         OK},
        {"{'op': 'add_body', 'body': 1, 'type': 'static', 'layer': 2, 'position': [-1, 3, -1], "
         "'shape': {'type': 'mesh', 'vertices': [[0, 0, 0], [0, 0, 9], [9, 0, 0]], "
         "'triangles': [[0, 1, 2]], 'materials': [7]}}",
         OK},
        {"{'op': 'add_body', 'body': 2, 'type': 'static', 'sensor': true, 'position': [0, 6, "
         "0], " CUBE "}",
         OK},
        {"{'op': 'raycast', " DOWN "}", "'material': 7}"},
        {"{'op': 'raycast', " DOWN ", 'mask': 1}", "'material': 6}"},
        {"{'op': 'raycast_all', " DOWN "}", "'material': 7}, {'body': 0, 'distance': 10, "},
        {"{'op': 'cast_sphere', " DOWN ", 'radius': 1, 'sensors': true}", "{'hit': {'body': 2, "},
        {"{'op': 'cast_box', " DOWN ", 'size': [1, 1, 1]}", "{'hit': {'body': 1, "},
        {"{'op': 'cast_capsule', " DOWN ", 'radius': 1, 'height': 3, 'mask': 1}",
         "{'hit': {'body': 0, "},
        {"{'op': 'add_body', 'body': 3, 'shape': {'type': 'hull', 'points': "
         "[[0, 0, 0], [1, 0, 0], [2, 0, 0], [3, 0, 0]]}}",
         "line"}));
}

#define DRUM "'shape': {'type': 'cylinder', 'radius': 1, 'height': 2}"

Test(port, convex_questions_ray_filters_and_explosions) {
    play(SCRIPT(
        GROUND,
        {"{'op': 'add_dynamic_box', 'body': 1, 'size': [1, 1, 1], 'position': [0, 4, 0], 'mass': "
         "2}",
         OK},
        {"{'op': 'cast_shape', " DOWN ", " DRUM "}", "{'hit': {'body': 1, 'distance': 4.5, "},
        {"{'op': 'cast_shape', " DOWN ", " DRUM ", 'exclude': 1, 'any': true}", "'distance': 9, "},
        {"{'op': 'overlap_shape', 'position': [0, 0.75, 0], " DRUM "}",
         "{'found': [0], 'hits': [{'body': 0, 'depth': 0.25, "},
        {"{'op': 'closest_point', 'point': [0, 1, 0]}", "{'hit': {'body': 0, 'distance': 1, "},
        {"{'op': 'closest_point', 'point': [0, 1, 0], 'max_distance': 0.5}", "{'hit': null, "},
        {"{'op': 'raycasts', 'rays': [{" DOWN ", 'mask': 2}, {" DOWN ", 'exclude': 1}]}",
         "{'hits': [null, {'body': 0, "},
        {"{'op': 'raycasts', 'rays': [{" DOWN ", 'exclude': [0, 1]}, {" DOWN "}]}",
         "{'hits': [null, {'body': 1, "},
        {"{'op': 'raycasts', 'rays': [{" DOWN ", 'exclude': -1}]}", "rays[0].exclude"},
        {"{'op': 'explode', 'center': [0, 1, 0], 'radius': 5, 'impulse': 8}", OK},
        {"{'op': 'body', 'body': 1}", "'velocity': [0, 4, 0]"}));
}

Test(port, many_bodies_are_placed_and_read_in_one_line) {
    play(SCRIPT(GROUND, {"{'op': 'add_body', 'body': 1, " CUBE "}", OK},
                {"{'op': 'set_poses', 'bodies': [1], 'positions': [[1, 2, 3]]}", OK},
                {"{'op': 'set_poses', 'bodies': [0, 1], 'positions': [[4, 5, 6]]}",
                 "positions must have one item for each of bodies: 2 (got 1)"},
                {"{'op': 'states', 'bodies': [7, 1]}",
                 "{'states': [null, {'body': 1, 'position': [1, 2, 3], "}));
}

Test(port, each_kind_of_event) {
    play(SCRIPT(
        GROUND, {"{'op': 'set_bounds', 'min': [-99, -9, -99], 'max': [99, 99, 99]}", OK},
        {"{'op': 'add_body', 'body': 1, " CUBE ", 'position': [0, 3, 0], 'impact_threshold': 99, "
         "'user': 171}",
         OK},
        {"{'op': 'add_joint', 'joint': 4, 'type': 'fixed', 'a': 0, 'b': 1, 'break_force': 10}", OK},
        {"{'op': 'step', 'ticks': 5}", "tick"},
        {"{'op': 'contact_events'}",
         "{'kind': 'joint_broke', 'a': 0, 'b': 1, 'tick': 1, 'user_a': '0x0', 'user_b': '0xab', "
         "'sensor': false, 'joint': 4}"},
        {"{'op': 'step', 'ticks': 90}", "tick"},
        {"{'op': 'contact_events'}", "{'kind': 'impact', 'a': 0, 'b': 1, "},
        {"{'op': 'set_body', 'body': 0, 'sensor': true}", OK},
        {"{'op': 'step', 'ticks': 5}", "tick"}, {"{'op': 'contact_events'}", "'sensor': true}"},
        {"{'op': 'step', 'ticks': 120}", "tick"},
        {"{'op': 'contact_events'}", "{'kind': 'parked', 'a': 1, 'b': null, "}));
}

Test(port, characters) {
    play(SCRIPT(
        GROUND,
        {"{'op': 'add_static_box', 'body': 2, 'size': [2, 2, 2], 'position': [6, 2.5, 0]}", OK},
        {"{'op': 'add_character', 'body': 1, 'position': [0, 3, 0], 'radius': 0.5, 'height': 2}",
         OK},
        {"{'op': 'has_character', 'body': 1}", "{'has_character': true}"},
        {"{'op': 'has_character', 'body': 0}", "{'has_character': false}"},
        {"{'op': 'move_character', 'body': 1, 'delta': [1, -1, 0]}",
         "{'position': [1, 2, 0], 'grounded': false, 'wall': false, 'ceiling': false, 'ground': "
         "null"},
        {"{'op': 'character_position', 'body': 1}", "{'position': [1, 2, 0]}"},
        {"{'op': 'askMoveCharacter', 'body': 1, 'delta': [0, -5, 0]}", "{'ticket': 5}"},
        {"{'op': 'poll', 'ticket': 5}", "'ground': 0, 'ground_normal': ["},
        {"{'op': 'character_grounded', 'body': 1}", "{'grounded': true}"},
        {"{'op': 'grounded', 'body': 1}", "{'grounded': true}"},
        {"{'op': 'body', 'body': 1}", "'character': true"},
        {"{'op': 'cast_character', 'body': 1, 'origin': [0, 2, 0], 'delta': [9, 0, 0]}",
         "{'hit': {'body': 2, "},
        {"{'op': 'set_character', 'body': 1, 'height': 1}", OK},
        {"{'op': 'set_character_position', 'body': 1, 'position': [6, 0.5, 0]}", OK},
        {"{'op': 'set_character', 'body': 1, 'height': 2}", "{'error': 'no_room', "},
        {"{'op': 'move_character', 'body': 0, 'delta': [1, 0, 0]}",
         "{'position': null, 'grounded': false"},
        {"{'op': 'character_position', 'body': 0}", "{'error': 'not_found', "},
        {"{'op': 'add_character', 'body': 3, 'height': 0.5}", "{'error': 'invalid', "}));
}

Test(port, a_group_applies_wholly_or_not_at_all) {
    play(SCRIPT({"{'op': 'begin_group'}", OK}, GROUND,
                {"{'op': 'raycast', " DOWN "}", "{'pending': true, 'ticket': 3}"},
                {"{'op': 'poll', 'ticket': 3}", "{'pending': true}"},
                {"{'op': 'has_body', 'body': 0}", "{'has_body': true}"},
                {"{'op': 'end_group'}", OK},
                {"{'op': 'poll', 'ticket': 3}", "{'hit': {'body': 0, "},

                {"{'op': 'begin_group'}", OK}, {"{'op': 'remove', 'body': 0}", OK},
                {"{'op': 'add_body', 'body': 1, 'shape': 9}", OK},
                {"{'op': 'end_group'}", "{'error': 'not_found', 'message': 'line 10: "},

                {"{'op': 'begin_group'}", OK}, {"{'op': 'remove', 'body': 0}", OK},
                {"{'op': 'remove', 'body': 0.5}", "{'error': 'invalid', "},
                {"{'op': 'end_group'}", "{'error': 'invalid', 'message': 'line 14: "},

                {"{'op': 'begin_group'}", OK}, {"{'op': 'remove', 'body': 0}", OK},
                {"{'op': 'cancel_group'}", OK}, {"{'op': 'end_group'}", "{'error': 'invalid', "},
                {"{'op': 'has_body', 'body': 0}", "{'has_body': true}"}));
}

Test(port, a_group_for_a_tick) {
    play(SCRIPT({"{'op': 'begin_group', 'tick': 5}", OK}, GROUND, {"{'op': 'end_group'}", OK},
                {"{'op': 'begin_group_at', 'tick': 5}", OK},
                {"{'op': 'add_body', 'body': 1, 'shape': 9}", OK}, {"{'op': 'end_group'}", OK},
                {"{'op': 'step', 'ticks': 4}", "{'tick': 4}"},
                {"{'op': 'raycast', " DOWN "}", "{'hit': null"},
                {"{'op': 'step', 'ticks': 2}", "{'tick': 6}"},
                {"{'op': 'raycast', " DOWN "}", "{'hit': {'body': 0, "},
                {"{'op': 'refusals'}", "{'refusals': [{'line': 5, 'error': 'not_found', "},
                {"{'op': 'begin_group', 'tick': 1}", OK},
                {"{'op': 'end_group'}", "{'ok': true, 'late': true}"}));
}

Test(port, with_no_wait_a_stopped_daemon_holds_nothing_up) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    const session port = session_open("physctl", WORDS("port", "--no-wait"), NULL);
    converse(&port, SCRIPT({"{'op': 'hash'}", "{'tick': 0, "}));
    freeze_child(d.pid);
    converse(&port,
             SCRIPT(GROUND, {"{'op': 'raycast', " DOWN "}", "{'pending': true, 'ticket': 2}"},
                    {"{'op': 'add_body', 'body': 1, 'shape': 9}", OK}, {"{'op': 'step'}", OK},
                    {"{'op': 'body', 'body': 0}", "'position': [0, -1, 0]"},
                    {"{'op': 'poll', 'ticket': 2}", "{'pending': true}"},
                    {"{'op': 'counters'}", "'in_flight': 1, "}));
    kill(d.pid, SIGCONT);
    converse(&port,
             SCRIPT({"{'op': 'wait'}", "{'tick': 1, "},
                    {"{'op': 'poll', 'ticket': 2}", "{'hit': {'body': 0, "},
                    {"{'op': 'refusals'}", "{'refusals': [{'line': 4, 'error': 'not_found', "},
                    {"{'op': 'add_body', 'body': 1, 'shape': 9}", OK}));
    assert_says(session_close(&port).errors.bytes, "line 12 was refused after its answer");
    daemon_stop(&d);

    const session embedded =
        session_open("physctl", WORDS("port", "--no-wait", "--embedded"), NULL);
    converse(&embedded, SCRIPT(GROUND, {"{'op': 'raycast', " DOWN "}", "{'hit': {'body': 0, "}));
    close_cleanly(&embedded);
}

Test(port, outlives_its_daemon_and_says_so) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    const session port = session_open("physctl", WORDS("port"), NULL);
    converse(&port, SCRIPT(GROUND));
    kill(d.pid, SIGKILL);
    await_child(d.pid);
    converse(&port, SCRIPT({"{'op': 'step'}", "{'error': 'disconnected', "},
                           {"{'op': 'body', 'body': 0}", "{'disconnected': true, 'body': 0, "}));
    const outcome end = session_close(&port);
    cr_expect_eq(end.status, 1);
    assert_says(end.errors.bytes, "the daemon has died");
}

Test(port, can_stop_its_daemon) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    const session port = session_open("physctl", WORDS("port"), NULL);
    converse(&port, SCRIPT({"{'op': 'stop'}", OK}));
    close_cleanly(&port);
    cr_assert_eq(await_child(d.pid), 0);
}

Test(port, a_scene_runs_the_same_in_both_places) {
    const char *scene = "tools/scenes/yard.json";
    const daemon_process d = daemon_start(WORDS(scene, "--manual"));
    const session far = session_open("physctl", WORDS("port"), NULL);
    const session near = session_open("physctl", WORDS("port", "--embedded", scene), NULL);
    static const char *const lines[] = {"{'op': 'step', 'ticks': 90}", "{'op': 'hash'}",
                                        "{'op': 'poses'}", "{'op': 'contact_events'}"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        const text there = session_ask(&far, lines[i]), here = session_ask(&near, lines[i]);
        cr_expect_null(strstr(here.bytes, "error"));
        cr_expect_str_eq(there.bytes, here.bytes);
    }
    close_cleanly(&far);
    close_cleanly(&near);
    daemon_stop(&d);
}

// Each good line moves the body to its own number. The last line has no newline.
Test(port, a_long_script_gets_each_answer_in_its_place) {
    enum { LINES = 100000, BAD_EVERY = 997 };
    const path file = private_path("script");
    FILE *lines = fopen(file.text, "w");
    fputs(requote("{'op': 'add_static_box', 'body': 0, 'size': [1, 1, 1]}\n").bytes, lines);
    for (int i = 1; i < LINES; i++)
        fprintf(lines, "{\"op\": \"set_position\", \"body\": %d, \"position\": [%d, 0, 0]}\n",
                i % BAD_EVERY == 0, i);
    fputs(requote("{'op': 'body', 'body': 0}").bytes, lines);
    fclose(lines);

    const daemon_process d = daemon_start(WORDS("--rate", "60"));
    const session port = session_open("physctl", WORDS("port"), file.text);
    for (int i = 0; i < LINES; i++) {
        const text answer = session_read(&port);
        if (!strstr(answer.bytes, i && i % BAD_EVERY == 0 ? "not_found" : "\"ok\""))
            cr_assert_fail("line %d: %s", i + 1, answer.bytes);
    }
    cr_expect_eq(number_in(session_read(&port).bytes, "position", 0), LINES - 1);
    close_cleanly(&port);
    daemon_stop(&d);
}
