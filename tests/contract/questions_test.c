#include "tests/contract/contract.h"

CONTRACT_SUITE(questions);

static physd_status poll_any(physd_connection *c, physd_ticket ticket) {
    return physd_poll(c, ticket, &(physd_answer){0}, sizeof(physd_answer));
}

COMMON_CONTRACT(questions, an_ask_sees_every_earlier_order_with_no_step) {
    const physd_ticket before = ask_down(c, 0, 0);
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    const physd_ticket after = ask_down(c, 0, 0);
    MUST(c, physd_set_position(c, cube, POINT(0, 10, 0)));
    const physd_hit moved = await_hit(c, ask_down(c, 0, 0));
    cr_assert(moved.found && same_body(moved.body, cube) && moved.tick == 0);
    ASSERT_NEAR(moved.distance, 89.5, 1e-4);

    physd_hit hit; // answers arrive in order, so these are there
    MUST(c, physd_poll_hit(c, before, &hit, sizeof hit));
    cr_assert_not(hit.found);
    MUST(c, physd_poll_hit(c, after, &hit, sizeof hit));
    ASSERT_NEAR(hit.point.y, 0.5, 1e-4);
}

COMMON_CONTRACT(questions, a_ticket_that_was_read_forgotten_or_never_issued_is_gone) {
    const physd_ticket read = ask_down(c, 0, 0), early = ask_down(c, 0, 0);
    MUST(c, physd_forget(c, early));
    EXPECT(c, PHYSD_GONE, poll_any(c, early));
    const physd_ticket late = ask_down(c, 0, 0);
    await_hit(c, read);
    await(c, late);
    MUST(c, physd_forget(c, late));
    switch_gravity_off(c);
    for (physd_ticket ticket = 0; ticket < 6; ticket++) {
        EXPECT(c, PHYSD_GONE, poll_any(c, ticket));
        EXPECT(c, PHYSD_GONE, physd_forget(c, ticket));
        await(c, ticket);
    }
    const physd_counter_values counters = counters_of(c);
    cr_assert(counters.asked == 3 && counters.answered == 3 && counters.in_flight == 0);
}

COMMON_CONTRACT(questions, an_uncollected_answer_expires_after_600_steps) {
    const physd_ticket older = ask_down(c, 0, 0);
    MUST(c, physd_step(c, 1));
    const physd_ticket newer = ask_down(c, 0, 0);
    run_ticks(c, 599);
    EXPECT(c, PHYSD_GONE, poll_any(c, older));
    physd_answer answer;
    MUST(c, physd_poll(c, newer, &answer, sizeof answer));
    cr_assert(answer.kind == PHYSD_ANSWER_HIT && answer.tick == 1 && answer.items.count == 1);
}

COMMON_CONTRACT(questions, the_wrong_poll_or_a_short_buffer_leaves_the_answer) {
    add_static_row(c, 5);
    const physd_body_id left_out = physd_slot(2);
    const physd_filter filter = physd_excluding(&left_out, 1);
    physd_ticket ticket;
    MUST(c, physd_ask_overlap_sphere(c, POINT(4, 0, 0), 2, &filter, &ticket));
    await(c, ticket);
    EXPECT(c, PHYSD_WRONG_POLL, physd_poll_hit(c, ticket, &(physd_hit){0}, sizeof(physd_hit)));
    assert_contains(LAST_MESSAGE(c), "needs physd_poll_found");
    physd_body_id found[2];
    uint32_t count = 0;
    EXPECT(c, PHYSD_TOO_SMALL, physd_poll_found(c, ticket, found, 1, &count));
    cr_assert_eq(count, 2);
    MUST(c, physd_poll_found(c, ticket, found, 2, &count));
    cr_assert(found[0].slot == 1 && found[1].slot == 3);
}

HOSTED_CONTRACT(questions, each_kind_reaches_the_world) {
    add_static_row(c, 3);
    const physd_point start = {-10, 0, 0};
    const physd_vec3 along = {2, 0, 0};
    const physd_quat about_z = {0, 0, 1, 1}; // a quarter turn
    physd_ticket ticket;
    MUST(c, physd_ask_cast_sphere(c, start, along, 50, 0.25f, NULL, &ticket));
    ASSERT_NEAR(await_hit(c, ticket).distance, 9.25, 0.01);
    MUST(c, physd_ask_cast_box(c, start, along, 50, VEC(1, 4, 1), about_z, NULL, &ticket));
    ASSERT_NEAR(await_hit(c, ticket).distance, 7.5, 0.01);
    MUST(c, physd_ask_cast_capsule(c, start, along, 50, 0.25f, 3, about_z, NULL, &ticket));
    ASSERT_NEAR(await_hit(c, ticket).distance, 8, 0.01);

    physd_hit hits[3];
    uint32_t count = 0;
    MUST(c, physd_ask_raycast_all(c, start, along, 50, NULL, &ticket));
    await(c, ticket);
    MUST(c, physd_poll_hits(c, ticket, hits, 3, sizeof *hits, &count));
    cr_assert(count == 3 && hits[2].body.slot == 2);

    physd_body_id found[3];
    MUST(c, physd_ask_overlap_box(c, POINT(3, 0, 0), VEC(0.1f, 2, 0.1f), about_z, NULL, &ticket));
    await(c, ticket);
    MUST(c, physd_poll_found(c, ticket, found, 3, &count));
    cr_assert(count == 2 && found[0].slot == 1 && found[1].slot == 2);
}

COMMON_CONTRACT(questions, a_batch_of_any_size_gets_one_hit_for_each_ray) {
    enum { BODIES = 10, MOST = 100000 }; // several times either ring
    add_static_row(c, BODIES);
    static physd_ray rays[MOST];
    static physd_hit hits[MOST];
    for (uint32_t i = 0; i < MOST; i++)
        rays[i] = (physd_ray){{i % (2 * BODIES), 5, 0}, {0, -1, 0}, 10};
    const uint32_t sizes[] = {0, 1, 256, 257, 3000, MOST};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        physd_ticket ticket;
        MUST(c, physd_ask_raycasts(c, rays, sizes[k], sizeof *rays, NULL, &ticket));
        await(c, ticket);
        uint32_t count = 0, right = 0;
        MUST(c, physd_poll_hits(c, ticket, hits, MOST, sizeof *hits, &count));
        for (uint32_t i = 0; i < count; i++)
            right += i % 2 ? !hits[i].found : hits[i].body.slot == i / 2 % BODIES && hits[i].found;
        cr_assert(count == sizes[k] && right == count, "%u right of %u", right, sizes[k]);
    }
}

COMMON_CONTRACT(questions, an_answer_is_never_another_tickets) {
    enum { BODIES = 50, HELD = 500, ASKS = 60000 };
    add_static_row(c, BODIES);
    struct {
        physd_ticket ticket;
        uint32_t slot;
    } held[HELD] = {{0}};
    const physd_ticket oldest = ask_down(c, 2, 0);
    unsigned seed = 7;
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < ASKS; i++) {
        const uint32_t k = (uint32_t)rand_r(&seed) % HELD;
        if (held[k].ticket && i % 5 == 0)
            MUST(c, physd_forget(c, held[k].ticket));
        else if (held[k].ticket)
            wrong += await_hit(c, held[k].ticket).body.slot != held[k].slot;
        held[k].slot = (uint32_t)rand_r(&seed) % BODIES;
        held[k].ticket = ask_down(c, 2.0 * held[k].slot, 0);
    }
    cr_assert(wrong == 0 && await_hit(c, oldest).body.slot == 1);
}

COMMON_CONTRACT(questions, the_counters_count_steps) {
    run_ticks(c, 7);
    const physd_counter_values counters = counters_of(c);
    cr_assert(counters.steps == 7 && counters.loops > 0 && counters.loop_ms > 0);
    cr_assert(counters.backlog == 0 && counters.bytes_copied == 0);
}

HOSTED_CONTRACT(questions, a_filter_picks_the_layers_and_the_sensors) {
    add_static_row(c, 3);
    physd_body_def def = physd_body_defaults();
    def.layer = 1ULL << 63;
    def.sensor = true;
    MUST(c, physd_set_body(c, physd_slot(1), &def, PHYSD_SET_BODY_LAYER | PHYSD_SET_BODY_SENSOR));
    MUST(c, physd_set_body(c, physd_slot(2), &def, PHYSD_SET_BODY_LAYER));
    physd_filter filter = physd_filter_defaults();
    filter.mask = def.layer;
    const physd_ray ray = {{-10, 0, 0}, {1, 0, 0}, 50};
    for (uint32_t nearest = 2; nearest >= 1; nearest--, filter.sensors = true) {
        physd_ticket ticket;
        MUST(c, physd_ask_cast_sphere(c, ray.origin, ray.direction, 50, 0.25f, &filter, &ticket));
        cr_assert_eq(await_hit(c, ticket).body.slot, nearest);

        physd_hit hit;
        uint32_t count = 0;
        MUST(c, physd_ask_raycasts(c, &ray, 1, sizeof ray, &filter, &ticket));
        await(c, ticket);
        MUST(c, physd_poll_hits(c, ticket, &hit, 1, sizeof hit, &count));
        cr_assert_eq(hit.body.slot, nearest);

        physd_body_id found[3];
        MUST(c, physd_ask_overlap_sphere(c, ray.origin, 50, &filter, &ticket));
        await(c, ticket);
        MUST(c, physd_poll_found(c, ticket, found, 3, &count));
        cr_assert(count == 3 - nearest && found[0].slot == nearest);
    }
}

COMMON_CONTRACT(questions, each_ray_of_a_batch_has_its_own_filter_through_every_slice) {
    enum { BODIES = 4, RAYS = 9000 };
    add_static_row(c, BODIES);
    const physd_body_id row[BODIES] = {physd_slot(0), physd_slot(1), physd_slot(2), physd_slot(3)};
    static physd_filtered_ray rays[RAYS];
    static physd_hit hits[RAYS];
    for (uint32_t i = 0; i < RAYS; i++)
        rays[i] = (physd_filtered_ray){
            {{-9, 0, 0}, {1, 0, 0}, 50}, i % 7 ? 1 : 2, {row + 1, i % 3, sizeof *row}};
    const physd_filter filter = physd_excluding(row, 1);
    physd_ticket ticket;
    MUST(c, physd_ask_filtered_raycasts(c, rays, RAYS, sizeof *rays, &filter, &ticket));
    await(c, ticket);
    uint32_t count = 0, right = 0;
    MUST(c, physd_poll_hits(c, ticket, hits, RAYS, sizeof *hits, &count));
    for (uint32_t i = 0; i < count; i++)
        right += i % 7 ? hits[i].body.slot == 1 + i % 3 : !hits[i].found;
    cr_assert_eq(right, RAYS);

    rays[5].exclude = (physd_array){&(physd_body_id){0}, 1, sizeof *row};
    EXPECT(c, PHYSD_INVALID, physd_ask_filtered_raycasts(c, rays, 9, sizeof *rays, NULL, &ticket));
    assert_contains(LAST_MESSAGE(c), "rays[5].exclude[0] is an id that names nothing");
}

COMMON_CONTRACT(questions, any_gives_one_body) {
    add_static_row(c, 3);
    physd_filter filter = physd_filter_defaults();
    filter.any = true;
    physd_ticket tickets[2];
    MUST(c, physd_ask_raycast_all(c, POINT(-9, 0, 0), VEC(1, 0, 0), 50, &filter, &tickets[0]));
    MUST(c, physd_ask_overlap_sphere(c, POINT(0, 0, 0), 50, &filter, &tickets[1]));
    for (uint32_t i = 0; i < 2; i++) {
        physd_answer answer;
        await(c, tickets[i]);
        MUST(c, physd_poll(c, tickets[i], &answer, sizeof answer));
        cr_assert_eq(answer.items.count, 1);
    }
}

// It has too many points to be built between ticks, and its corners are 1 m from its middle.
CONTRACT(questions, a_large_hull_is_cast_and_overlapped_inline_or_shared) {
    static physd_vec3 points[2000] = {{1, 0, 0},  {-1, 0, 0}, {0, 1, 0},
                                      {0, -1, 0}, {0, 0, 1},  {0, 0, -1}};
    add_static_row(c, 3);
    const physd_shape_def hull = physd_hull(points, 2000);
    MUST(c, physd_add_shape(c, 0, &hull, NULL));
    const physd_shape_def forms[] = {physd_shared(physd_shape_slot(0)), hull};
    const physd_quat upright = {.w = 1};
    for (const physd_shape_def *s = forms; s < forms + 2; s++) {
        physd_ticket ticket;
        MUST(c,
             physd_ask_cast_shape(c, POINT(-9, 0, 0), VEC(1, 0, 0), 50, s, upright, NULL, &ticket));
        ASSERT_NEAR(await_hit(c, ticket).distance, 7.5, 1e-4);

        physd_hit hits[3];
        uint32_t count = 0;
        MUST(c, physd_ask_overlap_shape(c, s, POINT(3.25, 0, 0), upright, NULL, &ticket));
        await(c, ticket);
        MUST(c, physd_poll_overlaps(c, ticket, hits, 3, sizeof *hits, &count));
        cr_assert(count == 2 && hits[0].body.slot == 1 && hits[1].body.slot == 2);
        ASSERT_NEAR(hits[0].distance, -0.25, 1e-5);
        ASSERT_NEAR(hits[0].normal.x, 1, 1e-5);
    }
    physd_ticket ticket;
    const physd_shape_def mesh = make_floor_mesh(2);
    MUST(c, physd_ask_overlap_shape(c, &mesh, POINT(0, 0, 0), upright, NULL, &ticket));
    await(c, ticket);
    EXPECT(c, PHYSD_INVALID, poll_any(c, ticket));
    assert_contains(LAST_MESSAGE(c), "shape must be convex (got the type \"mesh\")");
    free_mesh(&mesh);
}

CONTRACT(questions, an_explosion_is_part_of_its_group) {
    switch_gravity_off(c);
    MUST(c, physd_begin_group(c));
    const physd_body_id cube = add_cube(c, 0, POINT(3, 0, 0));
    MUST(c, physd_explode(c, POINT(0, 0, 0), 5, 6, 0, UINT64_MAX));
    MUST(c, physd_end_group(c));
    run_ticks(c, 30);
    ASSERT_NEAR(state_of(c, cube).velocity.x, 6, 1e-4);
    physd_ticket ticket;
    MUST(c, physd_ask_closest_point(c, POINT(0, 0, 0), 50, NULL, &ticket));
    ASSERT_NEAR(await_hit(c, ticket).distance, 5.5, 1e-3);
    EXPECT(c, PHYSD_INVALID, physd_explode(c, POINT(0, 0, 0), 0, 6, 0, UINT64_MAX));
    assert_contains(LAST_MESSAGE(c), "radius must be above 0");
}

Test(questions, a_host_casts_the_three_simple_shapes_and_names_what_it_lacks) {
    physd_connection *c = connect_to_host(&relay_host);
    add_static_row(c, 1);
    const physd_shape_def ball = physd_sphere(1), drum = physd_cylinder(1, 1);
    const physd_point from = {-9, 0, 0};
    const physd_quat upright = {.w = 1};
    physd_ticket ticket;
    MUST(c, physd_ask_cast_shape(c, from, VEC(1, 0, 0), 50, &ball, upright, NULL, &ticket));
    ASSERT_NEAR(await_hit(c, ticket).distance, 7.5, 1e-4);
    EXPECT(c, PHYSD_UNSUPPORTED,
           physd_ask_cast_shape(c, from, VEC(1, 0, 0), 50, &drum, upright, NULL, &ticket));
    assert_contains(LAST_MESSAGE(c), "\"cylinder\"");
    EXPECT(c, PHYSD_UNSUPPORTED, physd_ask_overlap_shape(c, &ball, from, upright, NULL, &ticket));
    EXPECT(c, PHYSD_UNSUPPORTED, physd_ask_closest_point(c, from, 9, NULL, &ticket));
    EXPECT(c, PHYSD_UNSUPPORTED, physd_explode(c, from, 9, 1, 0, UINT64_MAX));
    assert_contains(LAST_MESSAGE(c), "explode");
    disconnect(c);
}
