#include "proto/error.h"
#include "proto/formats/scene.h"
#include "proto/formats/source.h"
#include "tests/proto/files.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(scene, .timeout = 30, .init = enter_scratch_folder, .fini = leave_scratch_folder);

#define BALL "{\"type\": \"sphere\", \"radius\": 1}"

static scene must_load(const char *path, const char *text) {
    scene s;
    physd_error error;
    const physd_status status = scene_load(write_file(path, text), &s, &error);
    cr_assert_eq(status, PHYSD_OK, "%s", error.message);
    return s;
}

static void expect_failure(const char *path, physd_status status, const char *words) {
    scene s;
    physd_error error = {0};
    cr_expect_eq(scene_load(path, &s, &error), status, "%s", words);
    cr_expect(strstr(error.message, words), "\"%s\" lacks \"%s\"", error.message, words);
    scene_free(&s);
}

static void expect_refusal(const char *text, const char *words) {
    expect_failure(write_file("level.json", text), PHYSD_INVALID, words);
}

Test(scene, what_an_entry_names_comes_before_it) {
    scene s = must_load("level.json", "{\"joints\": [{\"type\": \"ball\", \"a\": 0, \"b\": 1}],\n"
                                      " \"bodies\": [{\"shape\": 4},\n {\"shape\": 4}],\n"
                                      " \"shapes\": [{\"shape\": 4, \"geometry\": " BALL "}],\n"
                                      " \"materials\": [{\"friction\": 0}],\n"
                                      " \"gravity\": [0, -1, 0]}");
    const op_code expected[] = {OP_SET_GRAVITY, OP_SET_MATERIAL, OP_ADD_SHAPE,
                                OP_ADD_BODY,    OP_ADD_BODY,     OP_ADD_JOINT};
    cr_assert_eq(s.count, 6);
    for (uint32_t i = 0; i < s.count; i++)
        cr_expect_eq(s.entries[i].order.op, expected[i]);
    cr_expect_eq(s.entries[0].order.set_gravity.gravity.y, -1);
    cr_expect_eq(s.entries[1].order.set_material.material, 1);
    cr_expect(s.needs.bodies == 2 && s.needs.shapes == 5 && s.needs.joints == 1);

    physd_error error;
    error_set(&error, PHYSD_NOT_FOUND, "no such thing");
    cr_expect_eq(scene_blame(&s, 4, &error), PHYSD_NOT_FOUND);
    cr_expect_str_eq(error.message, "level.json:3: bodies[1]: no such thing");
    scene_free(&s);
}

Test(scene, an_entry_without_a_slot_takes_one_that_no_entry_names) {
    scene s =
        must_load("level.json", "{\"bodies\": [{\"shape\": 0}, {\"body\": 70000, \"shape\": 0},"
                                " {\"shape\": 0}, {\"body\": 0, \"shape\": 0}]}");
    const uint32_t expected[] = {1, 70000, 2, 0};
    for (uint32_t i = 0; i < 4; i++)
        cr_expect_eq(s.entries[i].order.add_body.body.slot, expected[i]);
    cr_expect_eq(s.needs.bodies, 70001);
    cr_expect_eq(scene_capacity(s.needs.bodies, 70001), 70001);
    cr_expect_eq(scene_capacity(s.needs.bodies, 70000), 87501);
    scene_free(&s);
}

Test(scene, characters_share_the_slots_of_bodies) {
    scene s = must_load("level.json", "{\"characters\": [{\"body\": 0}, {\"height\": 1}],"
                                      " \"bodies\": [{\"shape\": " BALL "}]}");
    cr_assert(s.count == 3 && s.needs.bodies == 3);
    cr_expect_eq(s.entries[0].order.add_body.body.slot, 1);
    const add_character_order *last = &s.entries[2].order.add_character;
    cr_expect(last->op == OP_ADD_CHARACTER && last->body.slot == 2 && last->def.height == 1);
    scene_free(&s);
    const char *clash =
        "{\"characters\": [{\"body\": 0}], \"bodies\": [{\"body\": 0, \"shape\": 0}]}";
    expect_failure(write_file("level.json", clash), PHYSD_SLOT_TAKEN,
                   "characters[0].body is slot 0");
}

Test(scene, a_mistake_has_its_file_line_and_path_whatever_ends_the_lines) {
    static const char *const breaks[] = {"\n", "\r\n", "\r"};
    for (uint32_t i = 0; i < 3; i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "\xEF\xBB\xBF{\"bodies\": [%s{\"label\": \"}]\\\",\", \"shape\": 0},%s"
                 "{\"shape\": {\"type\": \"sphere\",%s\"radius\": -1}}]}",
                 breaks[i], breaks[i], breaks[i]);
        expect_refusal(text, "level.json:4: bodies[1].shape.radius must be above 0 (got -1)");
    }
}

Test(scene, a_broken_outline_is_refused) {
    expect_refusal("", "level.json:1: bad JSON at column 1: there is nothing to read");
    expect_refusal("{\n\"bodies\": [\n{} {}]}", "level.json:3: bad JSON at column 4");
    expect_refusal("{\"bodys\": []}", "bodys is not a key of this scene; did you mean \"bodies\"?");
    expect_refusal("{\"bodies\": {}}", "bodies must be a list (got an object)");
    expect_refusal("{\"bodies\": [3]}", "bodies[0] must be an object (got 3)");
    expect_refusal("{\"gravity\": -9.81}", "gravity must be [x, y, z] (got -9.81)");
    expect_refusal("{\"bounds\": {\"min\": [0, 0, 0]}}", "bounds.max is missing");
    expect_failure(write_file("level.json", "{\"lights\": 1, \"version\": 2}"), PHYSD_WRONG_VERSION,
                   "version is 2, and this physd reads scenes up to version 1");
    expect_failure(write_file("level.json", "{\"bodies\": [{\"body\": 1},\n{\"body\": 1}]}"),
                   PHYSD_SLOT_TAKEN, "level.json:2: bodies[1].body is slot 1, which an earlier");
}

Test(scene, a_doubt_is_refused_with_its_line_and_cause) {
    expect_refusal("/* two\nlines */ {\"gravity\": [0, 0, 0],\n\"Gravity\": [0, 1, 0]}",
                   "level.json:3: Gravity is given twice, first on line 2; keep one");
    expect_refusal("{\"materials\": [\n{\"friction\": 0,5}]}",
                   "level.json:2: bad JSON at column 16, near `5}]}`: a number takes a decimal");
    expect_refusal("{\n\"gravity\": [0, -9,81, 0]}", "level.json:2: gravity must be [x, y, z] (got "
                                                     "a list of 4); is a comma meant as a decimal");
    expect_refusal("{\"bodies\": [\n\n{\"label\": \"\xC3\xA9 \xE9\"}]}",
                   "level.json:3: bad JSON at column 14, near `\xE9\"}]}`: the text is not UTF-8");
    FILE *file = fopen("level.json", "w"); // half of a surrogate pair, in quotes
    cr_assert(file && fwrite("{\0\n\0\"\0\0\xD8\"\0:\0001\0}\0", 16, 1, file) && !fclose(file));
    expect_failure("level.json", PHYSD_INVALID,
                   "level.json:2: the file cannot be read as UTF-16; save it as UTF-8");
}

Test(scene, a_file_that_cannot_be_one_is_refused) {
    expect_failure("absent.json", PHYSD_IO, "absent.json: cannot read the file: No such file");
    expect_failure(".", PHYSD_IO, "Is a directory");
    cr_assert_eq(truncate(write_file("level.json", "{}"), 8), 0);
    expect_failure("level.json", PHYSD_INVALID, "the file is binary, not text in UTF-8 or UTF-16");
    FILE *file = fopen("level.json", "w"); // that starts as UTF-16 does, and has an odd size
    cr_assert(file && fwrite("\1\0\0\0\7", 5, 1, file) && !fclose(file));
    expect_failure("level.json", PHYSD_INVALID, "the file is binary");
    expect_refusal("\xFF\xFE\x20\x20{",
                   "level.json:1: the file cannot be read as UTF-16; save it as UTF-8");
    cr_assert_eq(truncate("level.json", LIMIT_SCENE_BYTES + 1), 0);
    expect_failure("level.json", PHYSD_INVALID, "larger than the limit of 256 MiB");
}

Test(scene, a_long_path_gives_way_to_the_cause) {
    char path[250] = "";
    memset(path, 'x', 230);
    snprintf(path + 230, 20, "-level.json");
    expect_failure(write_file(path, "{\"gravity\": [0, 1e9, 0]}"), PHYSD_INVALID,
                   "x-level.json:1: gravity must be at most 10000 (got 1e+09)");
}

Test(scene, deep_nesting_is_refused) {
    char text[8192] = "{\"bodies\": [", *end = strchr(text, 0);
    for (uint32_t i = 0; i < 100; i++)
        end = stpcpy(end, "{\"shape\": {\"type\": \"compound\", \"children\": [");
    for (uint32_t i = 0; i < 100; i++)
        end = stpcpy(end, "]}}");
    stpcpy(end, "]}");
    expect_refusal(text, "is nested more than 8 deep");
}

Test(scene, a_named_file_is_relative_to_the_scene) {
    cr_assert_eq(mkdir("levels", 0700), 0);
    write_file("levels/floor.obj", "v 0 0 0\nv 1 0 0\nv 1 0 1\nv 0 0 1\nf 4 3 2 1\n");
    const char *text = "{\"bodies\": [{\"shape\": {\"type\": \"mesh\", \"file\": \"floor.obj\"}},"
                       " {\"shape\": {\"type\": \"hull\", \"file\": \"floor.obj\"}}]}";
    scene s = must_load("levels/one.json", text);
    cr_expect_eq(s.entries[0].order.add_body.def.shape->triangles.count, 2);
    cr_expect_eq(s.entries[1].order.add_body.def.shape->points.count, 4);
    scene_free(&s);

    expect_failure(write_file("level.json", text), PHYSD_IO,
                   "level.json:1: bodies[0].shape.file: floor.obj: cannot read the file");
    write_file("floor.obj", "v 0 0 0\n");
    expect_refusal(text, "bodies[0].shape.file has no faces");
}

Test(scene, a_hull_leaves_out_the_lines_and_curves_of_its_file) {
#define CORNERS "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
#define FACES "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
#define FAR "v 50 0 0\nv 0 50 0\n"
    static const char *const files[] = {
        CORNERS FACES FAR "l 1 5/1 6\n",
        FAR "l -2 -1\n" CORNERS "f 3 4 5 6\n",
        CORNERS FACES FAR "cstype bspline\ndeg 1\ncurv 0 1 -2 -1\nend\n",
        CORNERS FACES FAR "p 5 6\nl 7 0 x\n",
        CORNERS FAR "p 1 2 3 4\ncurv 1 2 5 6\n", // a cloud
        CORNERS "l 1 2 3 4 1\n",                 // a wire frame
        CORNERS "f 1 2 3\n",
    };
    const physd_vec3 corners[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        write_file("a.obj", files[i]);
        scene s = must_load(
            "level.json", "{\"bodies\": [{\"shape\": {\"type\": \"hull\", \"file\": \"a.obj\"}}]}");
        const physd_array points = s.entries[0].order.add_body.def.shape->points;
        cr_expect(points.count == 4 && !memcmp(points.items, (const char *)corners, sizeof corners),
                  "file %zu", i);
        scene_free(&s);
    }
}

#define FLOOR(rest) "{\"shape\": {\"type\": \"mesh\", \"file\": \"floor.obj\"" rest "}}"

Test(scene, bodies_that_name_one_file_share_its_shape) {
    write_file("floor.obj", "v 0 0 0\nv 1 0 0\nv 1 0 1\nv 0 0 1\nf 4 3 2 1\n");
    scene s = must_load("level.json", "{\"shapes\": [{\"geometry\": " BALL
                                      "}], \"bodies\": [" FLOOR("") ", " FLOOR(
                                          ", \"material\": 1") ", {\"shape\": 1}, " FLOOR("") "]}");
    cr_assert_eq(s.count, 7);
    const add_shape_order *shared = &s.entries[1].order.add_shape;
    const scene_entry *bodies = &s.entries[2], *last = &s.entries[6];
    cr_assert(shared->op == OP_ADD_SHAPE && shared->shape.slot == 2 && s.needs.shapes == 3);
    for (uint32_t i = 0; i < 4; i += 3)
        cr_expect(bodies[i].order.add_body.def.shape->shape.slot == 2 &&
                  bodies[i].written_shape == shared->geometry);
    cr_expect_eq(bodies[1].order.add_body.def.shape->vertices.items,
                 shared->geometry->vertices.items);
    cr_expect(last->order.op == OP_REMOVE_SHAPE && last->order.remove_shape.shape.slot == 2);
    scene_free(&s);
    expect_refusal("{\"bodies\": [{\"shape\": 0},\n" FLOOR(", \"radius\": 1") ",\n" FLOOR(
                       ", \"radius\": 1") "]}",
                   "level.json:2: bodies[1].shape.radius is not a key");
}

Test(scene, orders_come_last_and_name_their_ops) {
    scene s = must_load("level.json", "{\"orders\": [{\"op\": \"setLawState\", \"law\": 0, "
                                      "\"state\": \"0x00fF\"}], \"bodies\": [{\"shape\": 0}]}");
    const set_law_state_order *o = &s.entries[1].order.set_law_state;
    cr_assert(s.count == 2 && o->op == OP_SET_LAW_STATE && o->state.count == 2);
    cr_expect_arr_eq(o->state.items, "\0\xFF", 2);
    scene_free(&s);
    expect_refusal("{\"orders\": [{\"body\": 0}]}", "orders[0].op is missing");
    expect_refusal("{\"orders\": [{\"op\": \"step\"}]}",
                   "orders[0].op cannot be \"step\"; the choices");
    expect_refusal("{\"orders\": [{\"op\": \"set_law_state\", \"law\": 0, \"state\": \"0x0\"}]}",
                   "orders[0].state must be \"0x\" and two hex digits for each byte");
}
