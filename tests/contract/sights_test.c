// What those who draw the world can learn of it: shapes, joints' frames, contacts and recent casts.
#include "tests/contract/contract.h"

#include <string.h>

CONTRACT_SUITE(sights);

static physd_body_id add_fixture(physd_connection *c, uint32_t slot, physd_shape_def shape) {
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_STATIC;
    def.shape = &shape;
    physd_body_id body;
    MUST(c, physd_add_body(c, slot, &def, &body));
    return body;
}

static physd_body_shape await_shape(physd_connection *c, physd_ticket ticket) {
    physd_body_shape shape;
    MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS));
    MUST(c, physd_poll_shape(c, ticket, &shape, sizeof shape));
    return shape;
}

static physd_ticket ask_shape(physd_connection *c, physd_body_id body) {
    physd_ticket ticket;
    MUST(c, physd_ask_shape(c, body, &ticket));
    return ticket;
}

static bool hold_the_same(physd_array a, physd_array b) {
    return a.count == b.count && a.stride == b.stride &&
           memcmp(a.items, b.items, (size_t)a.count * a.stride) == 0;
}

CONTRACT(sights, equal_shapes_share_a_key_and_simple_ones_show_their_size) {
    const physd_body_id a = add_fixture(c, 0, physd_capsule(0.25f, 2));
    const physd_body_id b = add_fixture(c, 1, physd_capsule(0.25f, 2));
    const physd_body_id other = add_fixture(c, 2, physd_cylinder(0.25f, 2));
    cr_assert_eq(state_of(c, a).shape_key, 0);
    settle(c);
    cr_assert_eq(state_of(c, a).shape_key, state_of(c, b).shape_key);
    cr_assert_neq(state_of(c, a).shape_key, state_of(c, other).shape_key);
    for (uint32_t slot = 0; slot < 3; slot++) {
        const physd_vec3 size = state_of(c, physd_slot(slot)).shape_size;
        cr_assert(size.x == 0.5f && size.y == 2 && size.z == 0.5f);
    }
    const uint64_t key = state_of(c, other).shape_key;
    const physd_body_shape fetched = await_shape(c, ask_shape(c, other));
    cr_assert(fetched.key == key && fetched.def->type == PHYSD_SHAPE_CYLINDER);
    cr_assert(fetched.def->radius == 0.25f && fetched.def->height == 2);
}

CONTRACT(sights, a_compound_comes_back_as_it_was_given) {
    static const physd_vec3 corners[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const physd_shape_def hull = physd_hull(corners, 4), ball = physd_sphere(3);
    const physd_child given[] = {{&hull, {1, 2, 3}, {0, 0, 0, 1}},
                                 {&ball, {0, 0, 0}, {0, 1, 0, 0}}};
    const physd_body_id body = add_fixture(c, 0, physd_compound(given, 2));
    const physd_shape_def *def = await_shape(c, ask_shape(c, body)).def;
    cr_assert(def->type == PHYSD_SHAPE_COMPOUND && def->children.count == 2);
    const physd_child *children = def->children.items;
    cr_assert(hold_the_same(children[0].shape->points, hull.points));
    cr_assert(children[0].position.z == 3 && children[1].rotation.y == 1);
    cr_assert_eq(children[1].shape->radius, 3);
}

// Both are large, but only the mesh can be built out of turn.
CONTRACT(sights, a_compound_of_shared_shapes_arrives_written_out_with_its_scales) {
    const physd_shape_def mesh = make_floor_mesh(30);
    physd_shape_id tile, level;
    MUST(c, physd_add_shape(c, 0, &mesh, &tile));
    physd_shape_def mirrored = physd_shared(tile), cone = physd_cone(1, 2);
    mirrored.scale = VEC(-1, 2, 1);
    physd_child children[200];
    for (uint32_t i = 0; i < 200; i++)
        children[i] = (physd_child){i == 1 ? &mirrored : &cone, {(float)i, 0, 0}, {0, 0, 0, 1}};
    const physd_shape_def compound = physd_compound(children, 200);
    MUST(c, physd_add_shape(c, 1, &compound, &level));
    MUST(c, physd_remove_shape(c, tile));
    const physd_body_id body = add_fixture(c, 0, physd_shared(level));
    physd_body_def larger = physd_body_defaults();
    larger.scale = VEC(3, 3, -3);
    MUST(c, physd_set_body(c, body, &larger, PHYSD_SET_BODY_SCALE));
    const physd_shape_def *def = await_shape(c, ask_shape(c, body)).def;
    const physd_child *got = def->children.items;
    cr_assert(def->type == PHYSD_SHAPE_COMPOUND && def->scale.z == -3 &&
              def->children.count == 200);
    cr_assert(got[0].shape->tapered && got[0].shape->top_radius == 0);
    cr_assert(got[1].shape->scale.x == -1 && hold_the_same(got[1].shape->vertices, mesh.vertices));
    free_mesh(&mesh);
}

// At 3.2 MB it takes a hundred slices, and more than the ring of answers holds.
CONTRACT(sights, a_large_mesh_arrives_whole_though_its_body_has_gone) {
    const physd_shape_def mesh = make_floor_mesh(300);
    const physd_body_id floor = add_fixture(c, 0, mesh);
    const physd_ticket ticket = ask_shape(c, floor);
    MUST(c, physd_remove(c, floor));
    const physd_shape_def *def = await_shape(c, ticket).def;
    cr_assert(hold_the_same(def->vertices, mesh.vertices));
    cr_assert(hold_the_same(def->triangles, mesh.triangles));
    free_mesh(&mesh);

    const physd_ticket late = ask_shape(c, floor);
    MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, late, PATIENCE_MS));
    physd_body_shape none;
    EXPECT(c, PHYSD_NOT_FOUND, physd_poll_shape(c, late, &none, sizeof none));
}

CONTRACT(sights, a_signed_distance_shape_comes_as_a_closed_mesh) {
    const physd_shape_def ball = physd_sphere(1);
    const physd_body_id body = add_fixture(c, 0, physd_sdf(&ball, 0.05f));
    settle(c);
    const uint64_t key = state_of(c, body).shape_key;
    const physd_body_shape fetched = await_shape(c, ask_shape(c, body));
    cr_assert(fetched.key == key && fetched.def->type == PHYSD_SHAPE_MESH);
    const physd_vec3 *p = fetched.def->vertices.items;
    const uint32_t count = fetched.def->vertices.count;
    cr_assert_eq(fetched.def->triangles.count, 2 * count - 4); // Euler's formula
    for (const physd_vec3 *end = p + count; p < end; p++)
        cr_assert_float_eq(p->x * p->x + p->y * p->y + p->z * p->z, 1, 0.005);
}

CONTRACT(sights, they_cannot_be_asked_for_in_a_group) {
    physd_ticket ticket;
    MUST(c, physd_begin_group(c));
    EXPECT(c, PHYSD_INVALID, physd_ask_shape(c, physd_slot(0), &ticket));
    EXPECT(c, PHYSD_INVALID, physd_ask_recent_casts(c, &ticket));
    assert_contains(LAST_MESSAGE(c), "cannot be part of a group");
    MUST(c, physd_cancel_group(c));
}

CONTRACT(sights, a_new_label_makes_a_changed_body) {
    const physd_body_id body = add_fixture(c, 7, physd_sphere(1));
    settle(c);
    physd_pose pose;
    uint32_t count;
    MUST(c, physd_changed_poses(c, &pose, 1, sizeof pose, &count));
    physd_body_def def = physd_body_defaults();
    const char *const labels[] = {"boulder", "rock", "", "rock"};
    for (uint32_t i = 0; i < sizeof labels / sizeof *labels; i++) {
        def.label = labels[i];
        MUST(c, physd_set_body(c, body, &def, PHYSD_SET_BODY_LABEL));
        settle(c);
        MUST(c, physd_changed_poses(c, &pose, 1, sizeof pose, &count));
        cr_assert(count == 1 && pose.body.slot == 7);
        physd_body_state state;
        MUST(c, physd_body(c, body, &state, sizeof state));
        cr_assert_str_eq(state.label, labels[i]);
    }
}

CONTRACT(sights, all_joints_are_listed_with_their_frames) {
    const physd_body_id a = add_cube(c, 0, POINT(0, 5, 0)), b = add_cube(c, 1, POINT(3, 5, 0));
    physd_joint_def def = physd_joint_defaults(PHYSD_JOINT_HINGE, a, b);
    def.anchor = POINT(1, 5, 0);
    MUST(c, physd_add_joint(c, 900, &def, NULL));
    MUST(c, physd_add_joint(c, 4, &def, NULL));
    settle(c);
    physd_joint_state joints[2];
    uint32_t count;
    EXPECT(c, PHYSD_TOO_SMALL, physd_joints(c, joints, 1, sizeof *joints, &count));
    MUST(c, physd_joints(c, joints, 2, sizeof *joints, &count));
    cr_assert(count == 2 && joints[0].joint.slot == 4 && joints[1].joint.slot == 900);
    ASSERT_NEAR(joints[1].position_a.x, 1, 1e-6);
    ASSERT_NEAR(joints[1].position_b.x, -2, 1e-6);
    MUST(c, physd_remove(c, a));
    MUST(c, physd_joints(c, joints, 2, sizeof *joints, &count));
    cr_assert_eq(count, 0);
}

CONTRACT(sights, all_contacts_are_listed_once) {
    add_ground(c, 0);
    add_cube(c, 1, POINT(0, 0.5, 0));
    const physd_body_id top = add_cube(c, 2, POINT(0, 1.5, 0));
    run_ticks(c, 20);
    physd_touch touches[2];
    uint32_t count;
    MUST(c, physd_all_contacts(c, touches, 2, sizeof *touches, &count));
    cr_assert_eq(count, 2);
    ASSERT_NEAR(touches[0].impulse + touches[1].impulse, 3 * 9.81 / 60, 0.02); // two cubes, and one
    MUST(c, physd_remove(c, top));
    MUST(c, physd_all_contacts(c, touches, 2, sizeof *touches, &count));
    cr_assert_eq(count, 1);
    ASSERT_NEAR(touches[0].point.y, 0, 0.01);
}

static physd_cast casts[PHYSD_RECENT_CASTS];

static uint32_t fetch_casts(physd_connection *c) {
    physd_ticket ticket;
    uint32_t count;
    MUST(c, physd_ask_recent_casts(c, &ticket));
    MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS));
    MUST(c, physd_poll_casts(c, ticket, casts, PHYSD_RECENT_CASTS, sizeof *casts, &count));
    return count;
}

CONTRACT(sights, convex_casts_filtered_rays_and_closest_points_are_among_the_recent_casts) {
    add_ground(c, 0);
    fetch_casts(c);
    const physd_filtered_ray down = {{{1, 5, 0}, {0, -1, 0}, 9}, .mask = 1};
    const physd_shape_def drum = physd_cylinder(1, 2);
    physd_ticket ticket;
    MUST(c, physd_ask_cast_shape(c, down.ray.origin, down.ray.direction, 9, &drum,
                                 (physd_quat){.w = 1}, NULL, &ticket));
    MUST(c, physd_ask_filtered_raycasts(c, &down, 1, sizeof down, NULL, &ticket));
    MUST(c, physd_ask_closest_point(c, down.ray.origin, 9, NULL, &ticket));
    cr_assert_eq(fetch_casts(c), 3);
    for (uint32_t i = 0; i < 3; i++) {
        cr_assert_eq(casts[i].swept, i == 0);
        ASSERT_NEAR(casts[i].end.y, i == 0, 1e-4);
    }
}

CONTRACT(sights, casts_are_kept_from_the_first_asking_on) {
    const physd_body_id ground = add_ground(c, 0);
    ask_down(c, 1, 0);
    cr_assert_eq(fetch_casts(c), 0);
    ask_down(c, 2, 0);
    physd_ticket ticket;
    MUST(c, physd_ask_cast_sphere(c, POINT(0, 9, 0), VEC(0, -3, 0), 20, 1, NULL, &ticket));
    MUST(c, physd_ask_raycast(c, POINT(0, 9, 0), VEC(0, 3, 0), 20, NULL, &ticket));
    cr_assert_eq(fetch_casts(c), 3);
    cr_assert(casts[0].origin.x == 2 && same_body(casts[0].body, ground) && !casts[0].swept);
    ASSERT_NEAR(casts[0].end.y, 0, 1e-4);
    cr_assert(casts[1].swept && casts[1].normal.y > 0.99f);
    ASSERT_NEAR(casts[1].end.y, 1, 0.01);
    cr_assert_eq(casts[2].body.generation, 0);
    ASSERT_NEAR(casts[2].end.y, 29, 1e-4);
    cr_assert_eq(fetch_casts(c), 0);

    for (uint32_t i = 0; i < 2 * PHYSD_RECENT_CASTS; i++)
        ask_down(c, i, 0);
    cr_assert_eq(fetch_casts(c), PHYSD_RECENT_CASTS);
    for (uint32_t i = 0; i < PHYSD_RECENT_CASTS; i++)
        cr_assert_eq(casts[i].origin.x, i);
}

CONTRACT(sights, fields_are_listed_and_sliced) {
    physd_fix128 values[2 * 3 * 4];
    for (uint32_t i = 0; i < 24; i++) // each value spells its cell's x, y and z
        values[i] = (physd_fix128){i % 2 * 100 + i / 2 % 3 * 10 + i / 6, 0};
    physd_field_def def = physd_field_defaults();
    def.layout = PHYSD_FIELD_PER_BODY;
    MUST(c, physd_add_field(c, 9, &def));
    def.layout = PHYSD_FIELD_GRID;
    def.origin = POINT(1, 2, 3);
    def.cell = 0.5;
    memcpy(def.counts, (uint32_t[]){2, 3, 4}, sizeof def.counts);
    def.values = (physd_array){values, 24, sizeof *values};
    MUST(c, physd_add_field(c, 4, &def));

    static const struct {
        uint32_t axis, layer, step, count;
        int64_t expected[8];
    } slices[] = {
        {0, 1, 2, 4, {100, 120, 102, 122}},
        {1, 2, 1, 8, {20, 120, 21, 121, 22, 122, 23, 123}},
        {2, 3, 1, 6, {3, 103, 13, 113, 23, 123}},
    };
    physd_ticket ticket;
    uint32_t count;
    for (size_t i = 0; i < 3; i++) {
        MUST(c,
             physd_ask_field_slice(c, 4, slices[i].axis, slices[i].layer, slices[i].step, &ticket));
        MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS));
        MUST(c, physd_poll_samples(c, ticket, values, 24, &count));
        cr_assert_eq(count, slices[i].count);
        while (count-- > 0)
            cr_assert_eq(values[count].hi, slices[i].expected[count]);
    }
    MUST(c, physd_ask_field_slice(c, 4, 0, 2, 1, &ticket));
    settle(c);
    EXPECT(c, PHYSD_OUT_OF_RANGE, physd_poll_samples(c, ticket, values, 24, &count));

    physd_field_info fields[2];
    MUST(c, physd_fields(c, fields, 2, sizeof *fields, &count));
    cr_assert(count == 2 && fields[0].id == 4 && fields[0].origin.z == 3 && fields[0].cell == 0.5);
    MUST(c, physd_remove_field(c, 4));
    settle(c);
    MUST(c, physd_fields(c, fields, 2, sizeof *fields, &count));
    cr_assert(count == 1 && fields[0].id == 9 && fields[0].layout == PHYSD_FIELD_PER_BODY);
}

// ---- Observers change nothing -------------------------------------------------------------------

enum { CUBES = 60, TICKS = 150 };

static void look_at_everything(physd_connection *observer, uint32_t tick) {
    MUST(observer, physd_update(observer));
    await_shape(observer, ask_shape(observer, physd_slot(tick % CUBES)));
    await_hit(observer, ask_down(observer, 5, 5));
    cr_assert(fetch_casts(observer) > 0 || tick % 10 == 0);
}

// A tower of cubes falls over on a mesh. With `watched`, a new observer comes every ten ticks.
static void run_tower(bool watched, uint64_t hashes[TICKS]) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon(), *observer = NULL;
    const physd_shape_def floor = make_floor_mesh(40);
    add_fixture(c, 0, floor);
    free_mesh(&floor);
    for (uint32_t i = 1; i < CUBES; i++)
        add_cube(c, i, POINT(5 + 0.2 * i, i, 5));
    physd_options options = physd_options_defaults();
    options.observer = true;
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        ask_down(c, 6, 5);
        run_ticks(c, 1);
        hashes[tick] = frame_of(c).hash;
        if (watched && tick % 10 == 0) {
            physd_close(observer, 0, NULL);
            observer = connect_with(options);
        }
        if (watched)
            look_at_everything(observer, tick);
    }
    physd_close(observer, 0, NULL);
    disconnect(c);
    daemon_stop(&d);
}

Test(sights, a_run_with_observers_has_the_hashes_of_one_without) {
    uint64_t alone[TICKS], watched[TICKS];
    run_tower(false, alone);
    run_tower(true, watched);
    cr_assert_neq(alone[TICKS - 2], alone[TICKS - 1], "the cubes should still be moving");
    cr_assert_arr_eq(alone, watched, sizeof alone);
}
