#include "tests/contract/contract.h"

CONTRACT_SUITE(shapes);

static physd_body_id add_static(physd_connection *c, const physd_shape_def *shape, double y) {
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_STATIC;
    def.shape = shape;
    def.position.y = y;
    physd_body_id body;
    MUST(c, physd_add_body(c, PHYSD_FREE_SLOT, &def, &body));
    return body;
}

static physd_shape_id add_floor_shape(physd_connection *c, uint32_t slot, uint32_t side) {
    const physd_shape_def mesh = make_floor_mesh(side);
    physd_shape_id id;
    MUST(c, physd_add_shape(c, slot, &mesh, &id));
    free_mesh(&mesh); // the call has copied it
    return id;
}

// Too many to be built on the spot, and all in one plane.
static physd_shape_def flat_hull(const physd_shape_def *mesh) {
    return physd_hull(mesh->vertices.items, mesh->vertices.count);
}

HOSTED_CONTRACT(shapes, a_shared_one_of_any_size_gets_ready_and_outlives_its_slot) {
    const uint32_t sides[] = {2, 20, 450}; // the last is more than the upload ring holds
    for (size_t k = 0; k < sizeof sides / sizeof *sides; k++) {
        const physd_shape_id id = add_floor_shape(c, PHYSD_FREE_SLOT, sides[k]);
        EXPECT(c, PHYSD_PENDING, physd_shape_ready(c, id));
        MUST(c, physd_name_shape(c, id, "floor"));
        const physd_shape_def shared = physd_shared(id);
        const physd_body_id body = add_static(c, &shared, (double)k);
        settle(c);
        MUST(c, physd_shape_ready(c, id));
        cr_assert_str_eq(physd_shape_name(c, id), "floor");

        physd_event events[2];
        uint32_t count = 0;
        MUST(c, physd_contact_events(c, events, 2, sizeof *events, &count));
        cr_assert(count == 1 && events->kind == PHYSD_EVENT_SHAPE_READY &&
                  events->subject.slot == id.slot && events->subject.generation == id.generation);

        MUST(c, physd_remove_shape(c, id));
        EXPECT(c, PHYSD_NOT_FOUND, physd_find_shape(c, "floor", &(physd_shape_id){0}));
        cr_assert(same_body(await_hit(c, ask_down(c, sides[k] - 0.3, 1.2)).body, body));
    }
}

HOSTED_CONTRACT(shapes, a_large_one_can_come_inline_and_in_a_group) {
    const physd_shape_def mesh = make_floor_mesh(200);
    const physd_body_id inline_floor = add_static(c, &mesh, 1);
    cr_assert(same_body(await_hit(c, ask_down(c, 199.5, 0.2)).body, inline_floor));

    const physd_shape_def earlier = physd_shared(add_floor_shape(c, 0, 200));
    MUST(c, physd_begin_group(c));
    add_static(c, &earlier, 2);
    const physd_shape_def own = physd_shared(add_floor_shape(c, 1, 200));
    const physd_body_id top = add_static(c, &own, 3);
    MUST(c, physd_end_group(c));
    cr_assert(same_body(await_hit(c, ask_down(c, 199.5, 0.2)).body, top));
    free_mesh(&mesh);
}

HOSTED_CONTRACT(shapes, a_failed_build_refuses_its_order_and_frees_the_slot) {
    const physd_shape_def mesh = make_floor_mesh(40), hull = flat_hull(&mesh);
    physd_shape_id id;
    MUST(c, physd_add_shape(c, 0, &hull, &id));
    const physd_shape_def shared = physd_shared(id);
    add_static(c, &shared, 0);
    add_static(c, &hull, 0);
    assert_contains(expect_refusal(c, PHYSD_INVALID, 1).message, "plane");
    expect_refusal(c, PHYSD_NOT_FOUND, 2);
    assert_contains(expect_refusal(c, PHYSD_INVALID, 3).message, "plane");
    EXPECT(c, PHYSD_NOT_FOUND, physd_shape_ready(c, id));
    add_floor_shape(c, 0, 40);
    free_mesh(&mesh);
}

HOSTED_CONTRACT(shapes, upload_stays_in_step_with_refused_and_removed_ones) {
    MUST(c, physd_remove_shape(c, add_floor_shape(c, 0, 60)));
    add_floor_shape(c, 0, 20);
    add_floor_shape(c, 0, 50);
    const uint64_t refused = physd_last_order(c);
    const physd_shape_def first = physd_shared(physd_shape_slot(0));
    const physd_shape_def second = physd_shared(add_floor_shape(c, 1, 30));
    const physd_body_id upper = add_static(c, &first, 1), lower = add_static(c, &second, 0);
    expect_refusal(c, PHYSD_SLOT_TAKEN, refused);
    cr_assert(same_body(await_hit(c, ask_down(c, 19.5, 0.2)).body, upper));
    cr_assert(same_body(await_hit(c, ask_down(c, 29.5, 0.2)).body, lower));
    cr_assert_not(await_hit(c, ask_down(c, 30.5, 0.2)).found);
}

HOSTED_CONTRACT(shapes, the_widest_compound_gets_through_with_its_materials) {
    enum { CHILDREN = 1024 };
    physd_shape_def ball = physd_sphere(0.5f);
    ball.material = 5;
    MUST(c, physd_set_material(c, 5, 0.1f, 0.2f, 0));
    static physd_child children[CHILDREN];
    for (uint32_t i = 0; i < CHILDREN; i++)
        children[i] = (physd_child){.shape = &ball, .rotation.w = 1};
    const physd_shape_def compound = physd_compound(children, CHILDREN);
    add_static(c, &compound, 0);
    cr_assert_eq(await_hit(c, ask_down(c, 0, 0)).material, 5);

    ball.material = 0; // which makes the record as short as it gets, for as many structs
    add_static(c, &compound, 5);
    ASSERT_NEAR(await_hit(c, ask_down(c, 0, 0)).point.y, 5.5, 1e-3);
}

HOSTED_CONTRACT(shapes, a_hit_on_a_surface_names_its_triangle_and_material) {
    const uint32_t materials[] = {4, 9};
    physd_shape_def mesh = make_floor_mesh(1);
    const float heights[] = {0, 0, 2, 0, 0, 2};
    physd_shape_def field = physd_heightfield(heights, 6, 3, 4);
    mesh.materials = field.materials = (physd_array){materials, 2, sizeof *materials};
    add_static(c, &mesh, 1);
    add_static(c, &field, 0);
    const physd_hit on_mesh = await_hit(c, ask_down(c, 0.9, 0.9));
    cr_assert(on_mesh.part == 1 && on_mesh.material == 9);
    const physd_hit on_field = await_hit(c, ask_down(c, 5, 1));
    cr_assert(on_field.part == 2 && on_field.material == 9);
    ASSERT_NEAR(on_field.point.y, 0.5, 1e-4);
    free_mesh(&mesh);
}

HOSTED_CONTRACT(shapes, a_degenerate_one_is_named_or_cleaned_up) {
    const physd_vec3 corners[] = {{0, 0, 0}, {0, 0, 1}, {1, 0, 0}, {2, 0, 0}};
    const physd_triangle triangles[] = {
        {{0, 2, 3}}, {{0, 1, 2}}, {{0, 1, 4}}}; // a sliver comes first
    const physd_shape_def out_of_range = physd_mesh(corners, 4, triangles, 3);
    EXPECT(c, PHYSD_INVALID, physd_add_shape(c, 0, &out_of_range, NULL));
    assert_contains(LAST_MESSAGE(c), "triangles[2]");
    const physd_shape_def ragged = physd_heightfield((const float[5]){0}, 5, 2, 1);
    EXPECT(c, PHYSD_INVALID, physd_add_shape(c, 0, &ragged, NULL));
    assert_contains(LAST_MESSAGE(c), "heights");

    const physd_shape_def sliver = physd_mesh(corners, 4, triangles, 1);
    add_static(c, &sliver, 0);
    assert_contains(expect_refusal(c, PHYSD_INVALID, physd_last_order(c)).message, "area");
    const physd_shape_def with_sliver = physd_mesh(corners, 4, triangles, 2);
    add_static(c, &with_sliver, 0);
    cr_assert_eq(await_hit(c, ask_down(c, 0.2, 0.2)).part, 1);
}
