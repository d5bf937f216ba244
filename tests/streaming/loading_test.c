// A load is all or nothing, and an unload leaves nothing behind.
#include "tests/streaming/level.h"

#include <signal.h>

CONTRACT_SUITE(loading);

#define FLOOR "{'type': 'static', 'shape': {'type': 'mesh', 'file': 'floor.obj'}}"
#define CRATE "{" CUBE ", 'position': [0, 0.5, 0]}"

static physd_scene *read_yard(void) {
    write_floor();
    return read_scene("{'bodies': [" FLOOR ", " CRATE ", " CRATE "],"
                      " 'joints': [{'type': 'ball', 'a': 1, 'b': 2}]}");
}

static void assert_empty(physd_connection *c) {
    cr_assert(used_of(c, "bodies") == 0 && used_of(c, "joints") == 0 && used_of(c, "shapes") == 0);
}

// Whichever of the two calls sees the mistake.
static void expect_failure(physd_connection *c, physd_status status, const char *part,
                           const char *words) {
    settle(c);
    const uint64_t hash = frame_of(c).hash;
    physd_scene *s = read_scene(words);
    for (int waits = 0; waits < 2; waits++) {
        uint32_t number = 0;
        physd_status got = physd_load_scene(c, s, ORIGIN, UNTURNED, &number);
        if (got == PHYSD_OK && waits)
            MUST(c, physd_wait(c, PHYSD_WAIT_SCENE, number, PATIENCE_MS));
        EXPECT(c, status, got == PHYSD_OK ? poll_to_end(c, number, NULL) : got);
        assert_contains(LAST_MESSAGE(c), part);
        EXPECT(c, PHYSD_NOT_FOUND, physd_unload_scene(c, number));
        assert_empty(c);
        cr_assert_eq(frame_of(c).hash, hash);
    }
    physd_free_scene(s);
}

CONTRACT(loading, a_mistake_in_the_last_entry_leaves_the_world_as_it_was) {
    write_floor();
    expect_failure(c, PHYSD_INVALID, "level.json:2: bodies[2]: ",
                   "{'materials': [{'material': 1}], 'bodies': [" FLOOR ", " CRATE ",\n"
                   "{'shape': {'type': 'plane'}}]}");
    expect_failure(c, PHYSD_INVALID, "level.json:2: bodies[1]: ",
                   "{'bodies': [" CRATE ",\n{'shape': {'type': 'mesh', 'file': 'floor.obj'}}]}");
    expect_failure(c, PHYSD_NOT_FOUND, "joints[0]: the scene has no body in slot 9",
                   "{'bodies': [" FLOOR "], 'joints': [{'type': 'ball', 'a': 0, 'b': 9}]}");
    expect_failure(c, PHYSD_INVALID, "level.json:2: bodies[1]: ",
                   "{'bodies': [" CRATE ",\n{'shape': {'type': 'hull', 'file': 'floor.obj'}}]}");
}

Test(loading, what_a_running_world_cannot_take_is_named) {
    static const char *const scenes[][2] = {
        {"{'laws': [{'type': 'drag_medium'}]}", "level.json:1: laws[0]: laws, fields and traffic"},
        {"{'roads': [{'centerline': [[0, 0, 0], [9, 0, 0]]}]}", "level.json:1: roads[0]: "},
    };
    physd_scene *s = NULL;
    physd_error error;
    for (uint32_t i = 0; i < 2; i++) {
        const path file = write_scene("level.json", scenes[i][0]);
        cr_assert_eq(physd_read_scene_file(file.text, &s, &error), PHYSD_UNSUPPORTED, "%s",
                     error.message);
        assert_contains(error.message, scenes[i][1]);
    }
    cr_assert_eq(physd_read_scene_file(private_path("none.json").text, &s, NULL), PHYSD_IO);
    cr_assert_null(s);
}

CONTRACT(loading, a_bad_call_fails_at_once) {
    physd_scene *s = read_scene("{'bodies': [{" CUBE ", 'position': [100, 0, 0]}]}");
    uint32_t number = 0;
    EXPECT(c, PHYSD_INVALID, physd_load_scene(c, s, POINT((double)NAN, 0, 0), UNTURNED, &number));
    assert_contains(LAST_MESSAGE(c), "position");
    EXPECT(c, PHYSD_INVALID, physd_load_scene(c, s, ORIGIN, (physd_quat){0}, &number));
    assert_contains(LAST_MESSAGE(c), "rotation");
    EXPECT(c, PHYSD_INVALID, physd_load_scene(c, s, POINT(1e7, 0, 0), UNTURNED, &number));
    assert_contains(LAST_MESSAGE(c), "bodies[0]: position");
    MUST(c, physd_begin_group(c));
    EXPECT(c, PHYSD_INVALID, physd_load_scene(c, s, ORIGIN, UNTURNED, &number));
    EXPECT(c, PHYSD_INVALID, physd_end_group(c));
    EXPECT(c, PHYSD_NOT_FOUND, physd_poll_scene(c, 1, NULL, 0));
    assert_empty(c);
    physd_free_scene(s);
}

Test(loading, a_scene_that_does_not_fit_names_the_capacity) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.max_bodies = 2;
    physd_connection *c = connect_with(options);
    write_floor();
    expect_failure(c, PHYSD_CAPACITY, "bodies[2]: none of the 2 body slots is free; raise --max-b",
                   "{'bodies': [" FLOOR ", " CRATE ", " CRATE "]}");
    disconnect(c);
    options.backlog_bytes = 1024;
    c = connect_with(options);
    expect_failure(c, PHYSD_CAPACITY, "raise backlog_bytes", "{'bodies': [" CRATE ", " CRATE "]}");
    disconnect(c);
}

CONTRACT(loading, no_body_is_ordered_before_the_large_shapes_are_built) {
    physd_scene *s = read_yard();
    const uint32_t number = begin_load(c, s, ORIGIN, UNTURNED);
    physd_free_scene(s);
    cr_assert_eq(physd_last_order(c), 1);
    cr_assert_not(await_hit(c, ask_down(c, 9, 9)).found);
    const level l = finish_load(c, number);
    cr_assert(same_body(await_hit(c, ask_down(c, 9, 9)).body, body_of(l, 0)));
}

CONTRACT(loading, a_load_can_be_given_up_at_any_stage) {
    physd_scene *s = read_yard();
    for (uint32_t polls = 0; polls < 6; polls++) {
        const uint32_t number = begin_load(c, s, ORIGIN, UNTURNED);
        for (uint32_t i = 0; i < polls; i++) {
            settle(c);
            physd_poll_scene(c, number, NULL, 0);
        }
        MUST(c, physd_unload_scene(c, number));
        assert_empty(c);
    }
    physd_free_scene(s);
}

CONTRACT(loading, an_unload_spares_what_has_taken_its_bodies_slots) {
    physd_scene *s = read_yard();
    const level l = load_at(c, s, ORIGIN, UNTURNED);
    MUST(c, physd_remove(c, body_of(l, 1)));
    const physd_body_id successor = add_cube(c, body_of(l, 1).slot, ORIGIN);
    MUST(c, physd_begin_group(c));
    MUST(c, physd_unload_scene(c, l.number));
    MUST(c, physd_end_group(c));
    cr_assert(used_of(c, "bodies") == 1 && physd_has_body(c, successor));
    EXPECT(c, PHYSD_NOT_FOUND, physd_unload_scene(c, l.number));
    physd_free_scene(s);
}

Test(loading, many_loads_fit_the_room_of_one) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.max_bodies = 3;
    options.max_joints = options.max_shapes = 1;
    physd_connection *c = connect_with(options);
    physd_scene *s = read_yard();
    for (uint32_t i = 0; i < 50; i++) {
        const level l = load_at(c, s, POINT(i, 0, 0), (physd_quat){0, (float)i, 0, 1});
        run_ticks(c, 1);
        MUST(c, physd_unload_scene(c, l.number));
        assert_empty(c);
    }
    physd_free_scene(s);
    disconnect(c);
}

// Each of its frames has all of the bodies or none, though the group is large enough to wait for
// a tick.
Test(loading, a_running_daemon_shows_all_of_a_scene_or_none) {
    enum { COUNT = 5000 };
    FILE *file = fopen(private_path("level.json").text, "w");
    for (int i = 0; i < COUNT; i++)
        fprintf(file, "%s{\"type\": \"static\", \"shape\": {\"type\": \"sphere\", \"radius\": 1}}",
                i ? "," : "{\"bodies\": [");
    fputs("]}", file);
    fclose(file);
    physd_scene *s = NULL;
    cr_assert_eq(physd_read_scene_file(private_path("level.json").text, &s, NULL), PHYSD_OK);
    const daemon_process d = daemon_start(WORDS("--rate", "240"));
    physd_connection *c = connect_to_daemon();
    const uint32_t number = begin_load(c, s, ORIGIN, UNTURNED);
    while (physd_poll_scene(c, number, NULL, 0) == PHYSD_PENDING) {
        cr_assert_eq(world_of(c).bodies, 0);
        MUST(c, physd_wait(c, PHYSD_WAIT_TICK, frame_of(c).tick + 1, PATIENCE_MS));
    }
    cr_assert_eq(world_of(c).bodies, COUNT);
    physd_free_scene(s);
    disconnect(c);
    daemon_stop(&d);
}

Test(loading, clients_that_draw_the_same_slots_both_get_their_scenes) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *a = connect_to_daemon(), *b = connect_to_daemon();
    physd_scene *s = read_yard();
    const level first = load_at(a, s, ORIGIN, UNTURNED);
    const level second = load_at(b, s, POINT(99, 0, 0), UNTURNED); // from a frame that is empty
    cr_assert_neq(body_of(first, 0).slot, body_of(second, 0).slot);
    begin_load(a, s, ORIGIN, UNTURNED);
    disconnect(a);
    catch_up(b);
    cr_assert(used_of(b, "bodies") == 6 && used_of(b, "joints") == 2 && used_of(b, "shapes") == 0);
    physd_free_scene(s);
    disconnect(b);
    daemon_stop(&d);
}

Test(loading, a_scene_outlasts_a_crash_and_a_load_under_way_says_that_it_did_not) {
    const path journal = private_path("journal");
    const char *const *arguments = WORDS("--manual", "--journal", journal.text);
    daemon_process d = daemon_start(arguments);
    physd_connection *c = connect_to_daemon();
    physd_scene *s = read_scene("{'materials': [{'material': 1}], 'bodies': [" CRATE "]}");
    const level l = load_at(c, s, ORIGIN, UNTURNED);
    run_ticks(c, 3);
    const uint64_t hash = frame_of(c).hash;
    freeze_child(d.pid);
    const uint32_t lost = begin_load(c, s, ORIGIN, UNTURNED);
    kill(d.pid, SIGKILL);
    await_child(d.pid);
    EXPECT(c, PHYSD_DISCONNECTED, physd_poll_scene(c, lost, NULL, 0));
    d = daemon_start(arguments);
    MUST(c, physd_reconnect(c, PATIENCE_MS, NULL, 0));
    cr_assert_eq(frame_of(c).hash, hash);
    EXPECT(c, PHYSD_GONE, physd_poll_scene(c, lost, NULL, 0));
    physd_scene *other = read_scene("{'materials': [{'material': 1, 'friction': 0}]}");
    const physd_scene_material *m = load_at(c, other, ORIGIN, UNTURNED).is.materials.items;
    cr_assert_eq(m->in_world, 4095);
    MUST(c, physd_unload_scene(c, l.number));
    assert_empty(c);
    physd_free_scene(s);
    physd_free_scene(other);
    disconnect(c);
    daemon_stop(&d);
}

Test(loading, a_host_takes_a_scene_or_says_what_it_lacks) {
    physd_connection *c = connect_to_host(&relay_host);
    write_floor();
    physd_scene *s = read_scene("{'bodies': [" FLOOR ", " CRATE "]}");
    const level l = load_at(c, s, POINT(0, 3, 0), UNTURNED);
    ASSERT_NEAR(await_hit(c, ask_down(c, 9, 9)).point.y, 3, 1e-4);
    MUST(c, physd_unload_scene(c, l.number));
    physd_free_scene(s);
    s = read_scene("{'materials': [{'material': 1}], 'bodies': [" CRATE "]}");
    EXPECT(c, PHYSD_UNSUPPORTED, physd_load_scene(c, s, ORIGIN, UNTURNED, &(uint32_t){0}));
    assert_contains(LAST_MESSAGE(c), "materials[0]: ");
    settle(c);
    cr_assert_eq(world_of(c).bodies, 0);
    physd_free_scene(s);
    disconnect(c);
}
