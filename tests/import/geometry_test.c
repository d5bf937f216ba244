// Models without physics. Their mesh is a valley, y = |x| for x and z within 1, so its hull is
// level at y = 1.
#include "tests/import/level.h"

#include <criterion/criterion.h>
#include <unistd.h>

TestSuite(geometry, .fini = clean_up, .timeout = 60);

static void check_hierarchy(const char *const *flags) {
    const imported l = level_open("hierarchy.gltf", flags);
    assert_height(&l, 0.5, 0.5);
    cr_assert_float_eq(level_height(&l, 20, 1), 3, 1e-3); // turned, doubled and raised by 2
    assert_says(level_body(&l, 1).bytes, "'label': 'child'");
    assert_says(level_ray(&l, -0.5, 0).bytes, "'material': 1");
    assert_says(level_ray(&l, 0.5, 0).bytes, "'material': 2");
    assert_says(level_ray(&l, 30.5, 0).bytes, "'material': 1"); // mirrored
    assert_height(&l, 39.5, 0);                                 // one side is turned level
    assert_height(&l, 50.5, 1.5);
    cr_assert_float_eq(number_in(session_ask(&l.port, "{'op': 'world'}").bytes, "bodies", -1), 6,
                       0);
    assert_says(level_body(&l, 5).bytes, "can be: \u00e9'");
    assert_says(l.notes.bytes, "material 2 is 'Mud'");
    assert_says(l.notes.bytes, "labels are cut");
    assert_says(l.notes.bytes, ": 'vanished'");
    assert_says(l.notes.bytes, "left out: 'spawn point'");
    level_close(&l);
}

Test(geometry, transforms_labels_and_materials_are_kept) {
    check_hierarchy(NO_FLAGS);
}

Test(geometry, instances_share_a_file_beside_the_scene_unless_sheared) {
    check_hierarchy(WORDS("--mesh-files"));
    cr_assert_eq(access(private_path("level.meshes/1.obj").text, R_OK), 0);
    cr_assert_neq(access(private_path("level.meshes/2.obj").text, R_OK), 0);
}

Test(geometry, marks_choose_colliders) {
    const imported l = level_open("marks.gltf", NO_FLAGS);
    assert_height(&l, 0, 1);
    assert_height(&l, 10, 0);
    assert_says(level_ray(&l, 20, 0).bytes, "null");
    assert_says(level_ray(&l, 30, 0).bytes, "null");
    assert_height(&l, 33, 1);
    assert_height(&l, 36, 3);
    assert_says(level_ray(&l, 36, 0).bytes, "'body': 3");
    assert_says(level_body(&l, 3).bytes, "'label': 'Hut'");
    assert_height(&l, 40.6, 0.5 + 0.8);
    assert_height(&l, 52.8, 0.5 + 0.4);
    assert_height(&l, 60, 3);
    assert_reads(&l, 0, "mass", -1, 4000, 1);
    level_step(&l, 60);
    assert_reads(&l, 0, "velocity", 1, -9.81, 1e-3);
    level_close(&l);
}

Test(geometry, obj_takes_a_unit_and_an_up_axis) {
    const path model = write_private_file(
        "yard.obj", "v 0 0 50\nv 200 0 50\nv 200 100 50\nv 100 100 50\nv 100 200 50\nv 0 200 50\n"
                    "o Patio\nusemtl Slate\nf 3 4 5 6 1 2\n"
                    "v 300 0 0\nv 400 0 0\nv 300 100 0\nv 300 0 100\n"
                    "v 600 0 0\nv 700 0 0\nv 600 100 0\nv 600 0 100\n"
                    "o UCX_Posts\nf 7 8 9\nf 7 8 10\nf 11 12 13\nf 11 12 14\n");
    const imported l = level_open(model.text, WORDS("--unit", "0.01", "--up", "z"));
    cr_assert_float_eq(level_height(&l, 0.5, -1.5), 0.5, 1e-5);
    assert_says(level_ray(&l, 1.2, -1.2).bytes, "null"); // the notch of the L
    cr_assert_float_eq(level_height(&l, 6.25, -0.25), 0.5, 1e-3);
    assert_says(level_ray(&l, 5, -0.25).bytes, "null"); // each post is a hull of its own
    assert_says(level_body(&l, 0).bytes, "'label': 'Patio'");
    assert_says(l.notes.bytes, "material 1 is 'Slate'");
    level_close(&l);
}

Test(geometry, fbx_says_its_unit_and_axes) {
    const imported l = level_open("inches_z_up.fbx", NO_FLAGS);
    cr_assert_float_eq(level_height(&l, 2.6, -0.1), 0.254, 1e-5);
    assert_says(level_ray(&l, 2.6, 0.1).bytes, "null");
    assert_says(level_body(&l, 0).bytes, "'label': 'Shelf'");
    level_close(&l);
}

Test(geometry, a_malformed_model_is_refused_with_the_reason) {
#define GLTF(rest) "{'asset': {'version': '2.0'}, " rest "}"
#define BODY(json) GLTF("'nodes': [{'extensions': {'KHR_physics_rigid_bodies': " json "}}]")
    static const char *const cases[][3] = {
        {"a.stl", "solid", "must end with .gltf"},
        {"a.fbx", "Kaydara", "cannot be read"},
        {"a.obj", "v 0 0 0\nf 1 2 3\n", "a.obj:2: the face names vertex 2"},
        {"a.glb", "glTF", "not a GLB file of version 2"},
        {"a.gltf", GLTF("'nodes': [{'children': [0]}]"), "nodes[0] is its own ancestor"},
        {"a.gltf", GLTF("'extensionsRequired': ['KHR_mesh_quantization']"), "needs the extension"},
        {"a.gltf", BODY("{'motion': {'mass': 'much'}}"), "motion.mass must be a number"},
        {"a.gltf", BODY("{'collider': {'geometry': {'shape': 2}}}"), "geometry.shape is 2, but"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const path model = write_private_file(cases[i][0], requote(cases[i][1]).bytes);
        const outcome refusal = physctl(1, WORDS("import", model.text));
        assert_contains(refusal.errors.bytes, cases[i][2]);
        cr_assert_str_empty(refusal.output.bytes);
    }
    assert_contains(physctl(2, WORDS("import", "a.obj", "--mesh-files")).errors.bytes,
                    "needs --output");
    assert_contains(physctl(2, WORDS("port", "--up", "z")).errors.bytes, "only with import");
}
