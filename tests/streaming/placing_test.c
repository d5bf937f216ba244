// A loaded scene is the scene of its file, wherever it is put.
#include "proto/poses.h"
#include "tests/streaming/level.h"

#include <fenv.h>

CONTRACT_SUITE(placing);

// Every section, order and field that has a place, a direction or a slot in it.
static const char everything[] =
    "{'gravity': [0, -9.81, 0], 'materials': [{'material': 3, 'friction': 0.05}],"
    " 'shapes': [{'shape': 7, 'geometry': {'type': 'sphere', 'radius': 0.4}},"
    "  {'shape': 2, 'geometry': {'type': 'compound', 'children': [{'shape': 7},"
    "    {'shape': {'type': 'box', 'size': [2, 0.2, 0.2]}, 'position': [1, 0, 0]}]}}],"
    " 'bodies': ["
    "  {'body': 90, 'type': 'static', 'shape': {'type': 'mesh', 'file': 'floor.obj', 'material': "
    "3}},"
    "  {'body': 1, " CUBE ", 'position': [-9, 0.5, 3], 'velocity': [2, 0, 1]},"
    "  {'body': 2, 'shape': 2, 'position': [0, 9, 0], 'rotation': [1, 2, 3, 4],"
    "   'angular_velocity': [1, 0, 2]},"
    "  {'body': 3, " CUBE ", 'position': [5, 6, 0]}, {'body': 4, " CUBE ", 'position': [9, 6, 0]},"
    "  {'body': 5, " CUBE ", 'position': [5, 6, 6]}, {'body': 6, " CUBE ", 'position': [9, 6, 6]},"
    "  {'body': 7, 'type': 'kinematic', " CUBE ", 'position': [0, 20, 0]},"
    "  {'body': 8, " CUBE ", 'position': [-5, 20, 0], 'mass': 1},"
    "  {'body': 9, " CUBE ", 'position': [-5, 20.2, 0], 'mass': 1},"
    "  {'body': 10, 'shape': 7, 'position': [0, 40, 0], 'mass': 1},"
    "  {'body': 11, " CUBE "},"
    "  {'body': 12, 'shape': {'type': 'box', 'size': [1.6, 0.5, 4]}, 'position': [-9, 0.7, -9],"
    "   'mass': 1200}],"
    " 'characters': [{'body': 0, 'position': [9, 0.91, -9]}],"
    " 'joints': ["
    "  {'joint': 5, 'type': 'hinge', 'a': 90, 'b': 3, 'anchor': [4, 6, 0], 'axis': [0, 0, 1]},"
    "  {'joint': 1, 'type': 'slider', 'a': 90, 'b': 4, 'position_a': [9, 6, 0]},"
    "  {'type': 'gear', 'joint_a': 5, 'joint_b': 1, 'ratio': 0.5},"
    "  {'type': 'distance', 'a': 90, 'b': 5, 'anchor': [3, 8, 6], 'anchor_b': [5, 6.5, 6]},"
    "  {'type': 'generic', 'a': 90, 'b': 6, 'axis': [0, 1, 0], 'axes': {'y': {}}}],"
    " 'vehicles': [{'vehicle': 4, 'body': 12, 'wheels': ["
    "  {'position': [0.8, -0.4, 1.3], 'radius': 0.3}, {'position': [-0.8, -0.4, 1.3], 'radius': "
    "0.3},"
    "  {'position': [0.8, -0.4, -1.3], 'radius': 0.3},"
    "  {'position': [-0.8, -0.4, -1.3], 'radius': 0.3}]}],"
    " 'orders': [{'op': 'drive', 'vehicle': 4, 'throttle': 1},"
    "  {'op': 'ignore_pair', 'a': 8, 'b': 9}, {'op': 'remove_shape', 'shape': 7},"
    "  {'op': 'set_body', 'body': 6, 'velocity': [1, 0, 2]},"
    "  {'op': 'apply_impulse', 'body': 8, 'impulse': [0, 1, 2], 'point': [-5.3, 20, 0]},"
    "  {'op': 'apply_torque_impulse', 'body': 8, 'impulse': [0.1, 0, 0]},"
    "  {'op': 'apply_force', 'body': 9, 'force': [3, 0, 0], 'point': [-5, 20.3, 0], 'ticks': 9},"
    "  {'op': 'apply_load', 'body': 9, 'force': [0, 0, 3], 'torque': [1, 0, 0], 'ticks': 9},"
    "  {'op': 'move_kinematic', 'body': 7, 'position': [1, 22, 3], 'rotation': [0, 1, 0, 2],"
    "   'ticks': 20},"
    "  {'op': 'explode', 'center': [1, 39, 0], 'radius': 3, 'impulse': 5},"
    "  {'op': 'park', 'body': 11, 'position': [7, 70, 7]}]}";

static const uint32_t slots_in_file[] = {90, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 0};
enum { BODIES = sizeof slots_in_file / sizeof *slots_in_file, TICKS = 30 };

static void assert_placed(physd_body_state got, physd_body_state written, physd_point position,
                          physd_quat rotation) {
    const physd_vec3 offset =
        rotation_apply(rotation, VEC((float)written.position.x, (float)written.position.y,
                                     (float)written.position.z));
    const double miss = fabs(got.position.x - position.x - (double)offset.x) +
                        fabs(got.position.y - position.y - (double)offset.y) +
                        fabs(got.position.z - position.z - (double)offset.z);
    cr_assert_lt(miss, 2e-3, "body %u is %g m off", written.body.slot, miss);
    const physd_quat turned = rotation_product(rotation, written.rotation);
    const physd_vec3 probe = written.character ? VEC(0, 1, 0) : VEC(0.6f, 0.64f, 0.48f);
    const physd_vec3 a = rotation_apply(got.rotation, probe), b = rotation_apply(turned, probe);
    cr_assert_lt(fabsf(a.x - b.x) + fabsf(a.y - b.y) + fabsf(a.z - b.z), 2e-3f,
                 "body %u is turned otherwise", written.body.slot);
}

// With gravity turned too, each copy must move as the world does that starts with the file.
Test(placing, a_copy_moves_as_the_file_does_wherever_it_is) {
    write_floor();
    physd_scene *s = read_scene(everything);
    const daemon_process d = daemon_start(WORDS("--manual", private_path("level.json").text));
    physd_connection *original = connect_to_daemon();
    run_ticks(original, TICKS);
    const physd_point places[] = {ORIGIN, {50, -3, 7}, {-5e5, 2e3, 4e5}};
    const physd_quat turns[] = {UNTURNED, {0, 3, 0, 1}, {-0.3f, 0.5f, 0.7f, 0.2f}};
    for (uint32_t i = 0; i < 3; i++) {
        physd_options options = physd_options_defaults();
        options.place = PHYSD_PLACE_EMBEDDED;
        options.threads = 1 + i % 2;
        physd_connection *c = connect_with(options);
        const physd_quat unit = rotation_of_any_length(turns[i]);
        MUST(c, physd_set_gravity(c, rotation_apply(unit, VEC(0, -9.81f, 0))));
        MUST(c, physd_set_bounds(c, POINT(-1e6, -1e6, -1e6), POINT(1e6, 1e6, 1e6)));
        add_cube(c, 1, POINT(0, 900, 0));
        const level l = load_at(c, s, places[i], turns[i]);
        cr_assert(l.is.bodies.count == BODIES && l.is.joints.count == 5 &&
                  l.is.vehicles.count == 1);
        cr_assert(l.is.ignored.count == 1);
        cr_assert_str_eq(*(const char *const *)l.is.ignored.items, "gravity");
        run_ticks(c, TICKS);
        for (uint32_t b = 0; b < BODIES; b++)
            assert_placed(state_of(c, body_of(l, b)),
                          state_of(original, physd_slot(slots_in_file[b])), places[i], unit);
        MUST(c, physd_unload_scene(c, l.number));
        cr_assert(used_of(c, "bodies") == 1 && used_of(c, "joints") == 0);
        cr_assert(used_of(c, "vehicles") == 0 && used_of(c, "shapes") == 0);
        cr_assert_eq(used_of(c, "ignored_pairs"), 0);
        disconnect(c);
    }
    physd_free_scene(s);
    disconnect(original);
    daemon_stop(&d);
}

CONTRACT(placing, locks_turn_with_the_scene_or_refuse_it) {
    physd_scene *s = read_scene("{'bodies': [{" CUBE ", 'locks': ['x'], 'velocity': [1, 0, 2]}]}");
    switch_gravity_off(c);
    const level l = load_at(c, s, ORIGIN, (physd_quat){0, 1, 0, 1}); // x to -z, and z to x
    const physd_vec3 velocity = state_of(c, body_of(l, 0)).velocity;
    ASSERT_NEAR(velocity.x, 2, 1e-6);
    cr_assert_eq(velocity.z, 0);
    load_at(c, s, ORIGIN, (physd_quat){0.3f, 0, 0, 1}); // about the locked axis
    EXPECT(c, PHYSD_INVALID,
           physd_load_scene(c, s, ORIGIN, (physd_quat){0, 0.3f, 0, 1}, &(uint32_t){0}));
    assert_contains(LAST_MESSAGE(c), "level.json:1: bodies[0]: locks are along");
    cr_assert_eq(used_of(c, "bodies"), 2);
    physd_free_scene(s);
}

CONTRACT(placing, each_copy_has_collision_groups_of_its_own) {
    physd_scene *s = read_scene("{'bodies': [{" CUBE ", 'group': 4}, {" CUBE ", 'group': 4},"
                                " {" CUBE ", 'group': 5}, {" CUBE "}]}");
    uint32_t groups[2][4];
    for (uint32_t i = 0; i < 2; i++) {
        const level l = load_at(c, s, ORIGIN, UNTURNED);
        for (uint32_t b = 0; b < 4; b++)
            groups[i][b] = state_of(c, body_of(l, b)).group;
        cr_assert(groups[i][0] && groups[i][0] == groups[i][1] && groups[i][0] != groups[i][2]);
        cr_assert_eq(groups[i][3], 0);
    }
    cr_assert(groups[0][0] != groups[1][0] && groups[0][2] != groups[1][0]);
    physd_free_scene(s);
}

static physd_scene *read_slide(double friction) {
    char words[512];
    snprintf(words, sizeof words,
             "{'materials': [{'material': 1, 'friction': %g}], 'bodies': [{'type': 'static',"
             " 'shape': {'type': 'heightfield', 'spacing': 40, 'heights': [[0, 0], [0, 0]],"
             " 'materials': [[1]]}},"
             " {" CUBE ", 'position': [2, 0.5, 9], 'velocity': [5, 0, 0], 'friction': 1}]}",
             friction);
    return read_scene(words);
}

static uint32_t material_in_world(level l) {
    const physd_scene_material *m = l.is.materials.items;
    cr_assert(l.is.materials.count == 1 && m->in_file == 1);
    return m->in_world;
}

// All three are given before any has arrived. The pair's friction is the root of the floor's.
CONTRACT(placing, scenes_that_number_their_materials_alike_keep_their_own_surfaces) {
    const double frictions[] = {0.04, 0.16, 0.16};
    uint32_t numbers[3];
    level all[3];
    for (uint32_t i = 0; i < 3; i++) {
        physd_scene *s = read_slide(frictions[i]);
        numbers[i] = begin_load(c, s, POINT(100 * i, 0, 0), UNTURNED);
        physd_free_scene(s);
    }
    for (uint32_t i = 0; i < 3; i++)
        all[i] = finish_load(c, numbers[i]);
    run_ticks(c, 60);
    for (uint32_t i = 0; i < 3; i++) {
        ASSERT_NEAR(state_of(c, body_of(all[i], 1)).velocity.x, 5 - sqrt(frictions[i]) * 9.81,
                    0.05);
        cr_assert_eq(material_in_world(all[i]), i ? 4095 : 1);
        cr_assert_eq(await_hit(c, ask_down(c, 100 * i + 30, 30)).material, i ? 4095 : 1);
    }
}

// The load cannot see the other material yet, is refused, and begins again.
CONTRACT(placing, a_material_that_is_on_its_way_is_not_overwritten) {
    physd_scene *s = read_slide(0.5);
    MUST(c, physd_checkpoint(c, 1));
    MUST(c, physd_set_material(c, 1, 0.9f, 0, 0));
    cr_assert_eq(material_in_world(load_at(c, s, ORIGIN, UNTURNED)), 4095);
    MUST(c, physd_rewind(c, 1));
    settle(c);
    cr_assert_eq(material_in_world(load_at(c, s, ORIGIN, UNTURNED)), 1);
    physd_free_scene(s);
}

Test(placing, a_game_s_rounding_mode_changes_nothing) {
    uint64_t hashes[2];
    for (uint32_t i = 0; i < 2; i++) {
        physd_connection *c = connect_embedded();
        fesetround(i ? FE_UPWARD : FE_TONEAREST);
        physd_scene *s = read_scene("{'bodies': [{" CUBE
                                    ", 'position': [0.3, 0.29999999999999999999999, 1.1e-30]}]}");
        load_at(c, s, POINT(0, 0, 0), (physd_quat){1, 2, 3, 4});
        cr_assert_eq(fegetround(), i ? FE_UPWARD : FE_TONEAREST);
        hashes[i] = frame_of(c).hash;
        physd_free_scene(s);
        disconnect(c);
    }
    cr_assert_eq(hashes[0], hashes[1]);
}
