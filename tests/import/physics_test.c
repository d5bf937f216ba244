// Each feature of glTF's physics extensions, by what its bodies do.
#include "tests/import/level.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(physics, .fini = clean_up, .timeout = 60);

#define G 9.81

static text ask(const imported *l, const char *line) {
    return session_ask(&l->port, line);
}

Test(physics, khr_shapes_have_their_sizes) {
    const imported l = level_open("khr_shapes.gltf", NO_FLAGS);
    static const double tops[] = {2, 3, 1.5, 1.25, 0.25, 1, 6, 0, -5};
    for (int i = 0; i < 9; i++)
        assert_height(&l, 10 * i, tops[i]);
    assert_height(&l, 50.9, 1); // the funnel's wide end is up
    assert_height(&l, 71.1, -5);
    assert_says(l.notes.bytes, "become hulls: 'egg'");
    level_close(&l);
}

Test(physics, khr_mesh_colliders_name_a_mesh_or_a_node) {
    const imported l = level_open("khr_meshes.gltf", NO_FLAGS);
    assert_height(&l, 0, 0);
    assert_height(&l, 10, 1);
    assert_height(&l, 20, 0);
    assert_height(&l, 23, 2);
    assert_says(level_ray(&l, 30, 0).bytes, "null");
    assert_height(&l, 40, 1);
    assert_says(l.notes.bytes, "only drawn are left out: 'drawn'\n");
    assert_says(l.notes.bytes, "convex hulls: 'moving'\n");
    level_close(&l);
}

Test(physics, khr_motion) {
    const imported l = level_open("khr_motion.gltf", NO_FLAGS);
    assert_reads(&l, 0, "mass", -1, 3, 1e-5);
    assert_reads(&l, 1, "mass", -1, 1000, 1e-2);
    assert_reads(&l, 4, "local_center", 1, -0.25, 1e-5); // the node's X is the body's -Y
    ask(&l, "{'op': 'apply_torque_impulse', 'body': 4, 'impulse': [1, 0, 0]}");
    ask(&l, "{'op': 'apply_torque_impulse', 'body': 5, 'impulse': [1, 0, 0]}");
    ask(&l, "{'op': 'apply_torque_impulse', 'body': 6, 'impulse': [1, 1, 0]}");
    level_step(&l, 60);
    assert_reads(&l, 0, "velocity", 1, -G, 1e-3);
    assert_reads(&l, 1, "velocity", 1, -G / 2, 1e-3);
    assert_reads(&l, 2, "position", 0, 2, 1e-3);
    assert_reads(&l, 2, "angular_velocity", 0, 1, 1e-3);
    assert_reads(&l, 3, "position", 1, 1, 1e-3);
    assert_reads(&l, 4, "angular_velocity", 0, 0.5, 1e-3);
    assert_reads(&l, 5, "angular_velocity", 0, 0, 1e-6);
    assert_reads(&l, 6, "position", 1, 0, 1e-6);
    assert_reads(&l, 6, "angular_velocity", 0, 0, 1e-6);
    assert_reads(&l, 6, "angular_velocity", 1, 0.5, 1e-3);
    level_close(&l);
}

Test(physics, khr_colliders_below_a_motion_make_one_body) {
    const imported l = level_open("khr_compound.gltf", NO_FLAGS);
    assert_reads(&l, 0, "mass", -1, 3000, 0.1);
    assert_reads(&l, 0, "local_center", 0, 0, 1e-5);
    assert_says(level_body(&l, 1).bytes, "'label': 'own body'");
    level_step(&l, 90);
    assert_reads(&l, 0, "position", 1, 0.5, 0.01);
    assert_says(level_ray(&l, 2.9, 0).bytes, "'body': 0");
    assert_says(level_ray(&l, 0, 0).bytes, "'body': 2");
    level_close(&l);
}

Test(physics, khr_materials_combine_by_their_rules) {
    const imported l = level_open("khr_materials.gltf", NO_FLAGS);
    level_step(&l, 60);
    assert_reads(&l, 1, "velocity", 0, 5 - 0.5 * 0.2 * G, 0.02);
    assert_reads(&l, 2, "velocity", 1, 2, 0.02);
    assert_says(l.notes.bytes, "also holds at rest: 'physicsMaterials[1]'\n");
    level_close(&l);
}

Test(physics, khr_filters) {
    const imported l = level_open("khr_filters.gltf", NO_FLAGS);
    level_step(&l, 60);
    assert_reads(&l, 1, "velocity", 1, -G, 1e-3);
    assert_reads(&l, 2, "position", 1, 0.5, 0.01);
    assert_reads(&l, 3, "velocity", 1, -G, 1e-3);
    assert_says(l.notes.bytes, "layer 0x2 is the collision system 'land'");
    level_close(&l);
}

Test(physics, khr_triggers_notice_bodies_and_move_with_their_own) {
    const imported l = level_open("khr_triggers.gltf", NO_FLAGS);
    level_step(&l, 60);
    assert_says(ask(&l, "{'op': 'contact_events'}").bytes, "'kind': 'begin', 'a': 0, 'b': 1");
    assert_reads(&l, 1, "velocity", 1, -G, 1e-3);
    assert_reads(&l, 2, "position", 0, 10, 1e-3);
    assert_reads(&l, 3, "position", 0, 10, 1e-3);
    ask(&l, "{'op': 'set_position', 'body': 1, 'position': [10, 3, 0]}");
    level_step(&l, 3);
    assert_says(ask(&l, "{'op': 'contacts', 'body': 1}").bytes, "'other': 3");
    level_close(&l);
}

Test(physics, khr_limits) {
    const imported l = level_open("khr_limits.gltf", NO_FLAGS);
    level_step(&l, 120);
    assert_reads(&l, 0, "position", 1, 0, 1e-3);
    assert_reads(&l, 1, "position", 1, -0.5, 1e-3);
    assert_reads(&l, 2, "rotation", 1, sin(0.5 / 2), 2e-3);
    assert_reads(&l, 3, "position", 1, -1.5, 2e-3);
    assert_reads(&l, 4, "rotation", 0, sin(0.4 / 2), 2e-3);
    assert_reads(&l, 5, "position", 1, -2 * G / 200, 2e-3);
    assert_reads(&l, 6, "position", 1, -0.25, 1e-3);
    assert_says(l.notes.bytes, "one on each of them: 'tube anchor'\n");
    level_close(&l);
}

Test(physics, khr_drives) {
    const imported l = level_open("khr_drives.gltf", NO_FLAGS);
    level_step(&l, 120);
    assert_reads(&l, 0, "position", 1, 1 - 2 * G / 200, 2e-3);
    assert_reads(&l, 1, "position", 1, -G / 100, 2e-3);
    assert_reads(&l, 2, "velocity", 1, -G, 0.05); // it bears half of the weight
    assert_reads(&l, 3, "angular_velocity", 1, 3, 1e-3);
    assert_reads(&l, 4, "velocity", 1, -2 * G / 40, 2e-3);
    assert_reads(&l, 5, "rotation", 1, sin(1.0 / 2), 2e-3);
    level_close(&l);
}

Test(physics, khr_jointed_bodies_collide_only_if_asked) {
    const imported l = level_open("khr_joint_collision.gltf", NO_FLAGS);
    level_step(&l, 60);
    assert_reads(&l, 1, "position", 1, 0.5, 0.01);
    assert_reads(&l, 2, "velocity", 1, -G, 1e-2);
    level_close(&l);
}

Test(physics, omi_shapes_have_their_sizes) {
    const imported l = level_open("omi_shapes.gltf", NO_FLAGS);
    static const double tops[] = {1.5, 2, 1.5, 2, 1.5, 1, 0};
    for (int i = 0; i < 7; i++)
        assert_height(&l, 10 * i, tops[i]);
    level_close(&l);
}

Test(physics, omi_bodies_with_materials_filters_and_compounds) {
    const imported l = level_open("omi_bodies.gltf", NO_FLAGS);
    assert_says(level_body(&l, 0).bytes, "'label': 'StaticBody3D'");
    assert_reads(&l, 1, "mass", -1, 1, 1e-6);
    assert_reads(&l, 3, "local_center", 0, 0.25, 1e-6);
    assert_reads(&l, 3, "inertia", 2, 3, 1e-5);
    assert_says(level_ray(&l, -2, 30).bytes, "'body': 4");
    assert_says(level_ray(&l, 2, 30).bytes, "'body': 4");
    level_step(&l, 60);
    assert_reads(&l, 1, "velocity", 0, 5 - 0.1 * G, 0.02);
    assert_reads(&l, 2, "rotation", 1, sin(1.0 / 2), 1e-3);
    assert_reads(&l, 3, "velocity", 1, -G, 1e-3);
    level_close(&l);
}

Test(physics, omi_gravity_of_the_world_and_of_a_trigger) {
    const imported l = level_open("omi_gravity.gltf", NO_FLAGS);
    level_step(&l, 60);
    assert_reads(&l, 1, "velocity", 0, -3, 0.06);
    assert_reads(&l, 1, "velocity", 1, 0, 0.06);
    assert_reads(&l, 2, "velocity", 1, -2, 1e-3);
    assert_says(l.notes.bytes, "in a static trigger: 'planet'\n");
    level_close(&l);
}

Test(physics, omi_joints_in_both_forms) {
    const imported l = level_open("omi_joints.gltf", NO_FLAGS);
    level_step(&l, 120);
    assert_reads(&l, 1, "position", 1, -0.75, 1e-3);
    assert_reads(&l, 2, "position", 1, -G / 100, 2e-3);
    level_close(&l);
}

Test(physics, omi_bodies_in_their_first_form) {
    const imported l = level_open("omi_first_form.gltf", NO_FLAGS);
    assert_reads(&l, 0, "mass", -1, 5, 1e-5);
    level_step(&l, 60);
    assert_says(ask(&l, "{'op': 'contact_events'}").bytes, "'sensor': true");
    assert_reads(&l, 0, "velocity", 1, -G, 1e-3);
    level_close(&l);
}

Test(physics, what_is_left_out_is_named) {
    const outcome end = physctl(0, WORDS("import", "tests/import/models/left_out.gltf"));
    assert_says(end.output.bytes, "'label': 'odd'");
    for (const char *const *part = WORDS(
             "'linearDamping' is not read: 'odd'", "'EXT_mesh_gpu_instancing' is not read: 'odd'",
             "the type 'torus' are left out", "are left out: 'elsewhere'",
             "becomes a hard one: 'knot'", "animations are left out");
         *part; part++)
        assert_says(end.errors.bytes, *part);
}
