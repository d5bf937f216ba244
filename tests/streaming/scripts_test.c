// Scenes through the port and from Lua.
#include "tests/streaming/level.h"

CONTRACT_SUITE(scripts);

static path write_pair(void) {
    return write_scene("pair.json", "{'gravity': [0, 0, 0], 'materials': [{'material': 2}],"
                                    " 'bodies': [{'body': 8, " CUBE ", 'position': [1, 0, 0]},"
                                    " {'body': 3, " CUBE "}],"
                                    " 'joints': [{'type': 'ball', 'a': 8, 'b': 3}]}");
}

static void exchange(const session *port, const char *line, const char *answer) {
    assert_says(session_ask(port, line).bytes, answer);
}

static void load_through(const char *flag) {
    char load[1024];
    snprintf(load, sizeof load,
             "{'op': 'load_scene', 'file': '%s', 'position': [5, 0, 0], 'rotation': [0, 1, 0, 0]}",
             write_pair().text);
    const session port = session_open("physctl", WORDS("port", flag), NULL);
    exchange(&port, "{'op': 'add_body', 'body': 0, " CUBE "}", "{'ok': true}");
    exchange(&port, load,
             "{'scene': 1, 'bodies': [1, 2], 'joints': [0], 'vehicles': [], "
             "'materials': [{'in_file': 2, 'in_world': 2}], 'ignored': ['gravity']}");
    exchange(&port, "{'op': 'body', 'body': 1}", "'position': [4, 0, 0]");
    exchange(&port, "{'op': 'unload_scene', 'scene': 1}", "{'ok': true}");
    exchange(&port, "{'op': 'has_body', 'body': 1}", "false");
    exchange(&port, "{'op': 'unload_scene', 'scene': 1}", "'error': 'not_found'");
    exchange(&port, "{'op': 'load_scene', 'file': 'none.json'}", "none.json: cannot read the file");
    exchange(&port, "{'op': 'begin_group'}", "{'ok': true}");
    exchange(&port, load, "cannot be part of a group");
    exchange(&port, "{'op': 'end_group'}", "'error': 'invalid'");
    exchange(&port, "{'op': 'remove', 'body': 0}", "{'ok': true}");
    const outcome end = session_close(&port);
    cr_assert(end.status == 0 && !*end.errors.bytes, "%s", end.errors.bytes);
}

Test(scripts, the_port_loads_and_unloads) {
    load_through("--embedded");
    const daemon_process d = daemon_start(WORDS("--manual"));
    load_through(NULL);
    load_through("--no-wait");
    daemon_stop(&d);
}

Test(scripts, a_group_sees_its_own_earlier_materials) {
    const session port = session_open("physctl", WORDS("port", "--embedded"), NULL);
    exchange(&port, "{'op': 'begin_group'}", "{'ok': true}");
    exchange(&port, "{'op': 'set_material', 'material': 1, 'friction': 2}", "{'ok': true}");
    exchange(&port, "{'op': 'clear'}", "{'ok': true}");
    exchange(&port, "{'op': 'add_material', 'material': 1, 'friction': 3}", "{'ok': true}");
    exchange(&port, "{'op': 'end_group'}", "'error': 'slot_taken'");
    exchange(&port, "{'op': 'add_material', 'material': 1, 'friction': 3}", "{'ok': true}");
    cr_assert_eq(session_close(&port).status, 0);
}

Test(scripts, a_lua_script_loads_and_what_it_leaves_is_removed) {
    char script[1024];
    snprintf(script, sizeof script,
             "local c = test.connect()\n"
             "local file = '%s'\n"
             "local first = c:load_scene(file)\n"
             "local second = c:load_scene{file = file, position = {0, 9, 0}}\n"
             "assert(#second.bodies == 2 and c:body(second.bodies[2]).position[2] == 9)\n"
             "assert(c:unload_scene(first.scene))\n"
             "c:wait()\n"
             "assert(c:world().bodies == 2)\n",
             write_pair().text);
    const daemon_process d = daemon_start(WORDS("--manual"));
    physctl(0, WORDS("load", write_private_file("script.lua", script).text));
    physd_connection *c = connect_to_daemon();
    cr_assert_eq(used_of(c, "bodies"), 0);
    disconnect(c);
    daemon_stop(&d);
}
