// What is particular to the host place, mostly on the least engine that there can be.
#include "tests/contract/contract.h"

#include <stdio.h>

CONTRACT_SUITE(hosts);

// It remembers where its bodies are, and nothing else.
typedef struct shelf {
    physd_point positions[8];
    bool present[8];
    int calls;
} shelf;

static physd_status shelve(void *engine, uint32_t slot, const physd_body_def *def,
                           physd_error *error) {
    shelf *s = engine;
    if (slot >= 8) {
        snprintf(error->message, sizeof error->message, "the shelf is full");
        return PHYSD_CAPACITY;
    }
    s->calls++;
    s->positions[slot] = def->position;
    s->present[slot] = true;
    return PHYSD_OK;
}

static void unshelve(void *engine, uint32_t slot) {
    ((shelf *)engine)->present[slot] = false;
}

static void look(void *engine, uint32_t slot, physd_host_body *out) {
    out->position = ((const shelf *)engine)->positions[slot];
}

static physd_host least_host(shelf *s) {
    return (physd_host){
        .struct_size = sizeof(physd_host),
        .name = "Shelf",
        .engine = s,
        .shape_types = 1 << PHYSD_SHAPE_BOX,
        .body_members = PHYSD_SET_BODY_POSITION | PHYSD_SET_BODY_MASS,
        .add_body = shelve,
        .remove_body = unshelve,
        .read_body = look,
    };
}

#define LACKS(c, call, what)                    \
    do {                                        \
        EXPECT(c, PHYSD_UNSUPPORTED, call);     \
        assert_contains(LAST_MESSAGE(c), what); \
    } while (0)

Test(hosts, what_it_lacks_is_unsupported_at_the_call_and_by_name) {
    shelf s = {0};
    const physd_host table = least_host(&s);
    physd_connection *c = connect_to_host(&table);
    const physd_body_id cube = add_cube(c, 0, POINT(1, 2, 3));
    physd_ticket ticket;
    uint32_t count;
    LACKS(c, physd_step(c, 1), "Shelf does not support step");
    LACKS(c, physd_set_position(c, cube, POINT(0, 0, 0)), "set_position");
    LACKS(c, physd_apply_impulse(c, cube, VEC(1, 0, 0), NULL), "apply_impulse");
    LACKS(c, physd_ask_raycast(c, POINT(0, 0, 0), VEC(1, 0, 0), 1, NULL, &ticket), "ask_raycast");
    LACKS(c, physd_snapshot(c, 0, &ticket), "snapshot");
    LACKS(c, physd_stop(c), "stop");
    const physd_wheel_def wheel = physd_wheel_defaults(0, -0.5f, 0, 0.3f);
    const physd_vehicle_def barrow = physd_vehicle_defaults(cube, &wheel, 1);
    LACKS(c, physd_add_vehicle(c, 0, &barrow, NULL), "add_vehicle");
    LACKS(c, physd_contacts(c, cube, NULL, 0, 0, &count), "contacts");
    LACKS(c, physd_clients(c, NULL, 0, 0, &count), "statistics");
    LACKS(c, physd_hash(c, &(uint64_t){0}, NULL), "hashes");

    const physd_shape_def ball = physd_sphere(1), box = physd_box(1, 1, 1);
    physd_body_def def = physd_body_defaults();
    def.shape = &ball;
    LACKS(c, physd_add_body(c, 1, &def, NULL), "the type \"sphere\"");
    physd_shape_def stretched = box;
    stretched.scale = VEC(1, 2, 1);
    def.shape = &stretched;
    LACKS(c, physd_add_body(c, 1, &def, NULL), "`scale` in a shape");
    def.shape = &box;
    def.restitution = 0.5f;
    LACKS(c, physd_add_body(c, 1, &def, NULL), "`restitution` in a body definition");
    const physd_medium_def water = physd_medium_defaults();
    def.restitution = 0;
    def.medium = &water;
    LACKS(c, physd_add_body(c, 1, &def, NULL), "`medium` in a body definition");
    cr_assert(physd_last_order(c) == 1 && s.calls == 1 && counters_of(c).asked == 0);

    def.label = "kept by the library";
    MUST(c, physd_set_body(c, cube, &def, PHYSD_SET_BODY_LABEL));
    settle(c);
    const physd_body_state state = state_of(c, cube);
    cr_assert_str_eq(state.label, def.label);
    cr_assert(state.position.z == 3 && !state.pending);
    disconnect(c);
}

Test(hosts, a_table_may_be_older_but_not_newer_or_incomplete) {
    shelf s = {0};
    physd_host table = least_host(&s);
    table.set_gravity = ode_host.set_gravity; // past its end, so never called
    table.struct_size = offsetof(physd_host, open);
    disconnect(connect_to_host(&table));

    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_HOST;
    physd_connection *c;
    physd_error error;
    cr_assert_eq(physd_connect(&options, &c, &error), PHYSD_INVALID);
    assert_contains(error.message, "there is no host");
    options.host = &table;
    table.struct_size = sizeof table + 8;
    cr_assert_eq(physd_connect(&options, &c, &error), PHYSD_WRONG_VERSION);
    table.struct_size = offsetof(physd_host, read_body);
    cr_assert_eq(physd_connect(&options, &c, &error), PHYSD_INVALID);
    assert_contains(error.message, "read_body");
    options.host = &ode_host;
    options.max_bodies = UINT32_MAX;
    cr_assert_eq(physd_connect(&options, &c, &error), PHYSD_INVALID);
    assert_contains(error.message, "max_bodies");
}

Test(hosts, an_engines_refusal_comes_back_and_a_refused_group_never_reaches_it) {
    shelf s = {0};
    const physd_host table = least_host(&s);
    physd_connection *c = connect_to_host(&table);
    const physd_body_id extra = add_cube(c, 8, POINT(0, 0, 0));
    const physd_error refusal = expect_refusal(c, PHYSD_CAPACITY, 1);
    cr_assert_str_eq(refusal.message, "Shelf: the shelf is full");
    cr_assert(!physd_has_body(c, extra) && world_of(c).bodies == 0);

    MUST(c, physd_begin_group(c));
    add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_clear(c));
    add_cube(c, 0, POINT(0, 0, 0));
    add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_end_group(c));
    expect_refusal(c, PHYSD_SLOT_TAKEN, 6);
    cr_assert_eq(s.calls, 0);
    disconnect(c);
}

Test(hosts, an_engine_may_keep_its_own_time_and_outlive_the_connection) {
    shelf s = {0};
    const physd_host table = least_host(&s);
    physd_connection *c = connect_to_host(&table);
    const physd_body_id kept = add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_own_body(c, add_cube(c, 1, POINT(0, 0, 0))));
    MUST(c, physd_own_new_bodies(c, true));
    add_cube(c, 2, POINT(0, 0, 0));
    for (int tick = 1; tick <= 2; tick++) {
        s.positions[0].x = tick;
        MUST(c, physd_host_stepped(c));
        MUST(c, physd_update(c));
    }
    physd_pose pose;
    MUST(c, physd_interpolated_pose(c, kept, 0.25f, &pose, sizeof pose));
    cr_assert(frame_of(c).tick == 2 && pose.position.x == 1.25);
    EXPECT(c, PHYSD_TIMEOUT, physd_wait(c, PHYSD_WAIT_TICK, 3, PHYSD_FOREVER));
    disconnect(c);
    cr_assert(s.present[0] && !s.present[1] && !s.present[2]);

    c = connect_embedded();
    EXPECT(c, PHYSD_INVALID, physd_host_stepped(c));
    disconnect(c);
}

static void hit_scenery(void *engine, const physd_ray *ray, bool all, physd_report *hits) {
    (void)engine, (void)all;
    const uint32_t slots[] = {5, PHYSD_NO_SLOT, 1 << 30, 0}; // the first and the third are nothing
    for (uint32_t i = 0; i < 4; i++) {
        const physd_hit hit = {
            .body.slot = slots[i], .normal = ray->direction, .distance = 1.f + (float)i};
        physd_report_hit(hits, &hit, sizeof hit);
    }
}

Test(hosts, it_may_hit_its_own_scenery_and_what_is_copied_is_counted) {
    shelf s = {0};
    physd_host table = least_host(&s);
    table.cast_ray = hit_scenery;
    physd_connection *c = connect_to_host(&table);
    add_cube(c, 0, POINT(0, 0, 0));
    cr_assert_eq(counters_of(c).bytes_copied, sizeof(physd_host_body));
    const physd_ticket ticket = ask_down(c, 0, 0);
    physd_hit hit;
    MUST(c, physd_poll_hit(c, ticket, &hit, sizeof hit)); // with no wait
    cr_assert(hit.found && hit.distance == 2 && hit.body.generation == 0 && hit.normal.y == -1);
    settle(c);
    state_of(c, physd_slot(0));
    cr_assert_eq(counters_of(c).bytes_copied, sizeof(physd_host_body) + 2 * sizeof hit);
    disconnect(c);
}

Test(hosts, more_touches_than_there_is_room_for_are_reported) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_HOST;
    options.max_contacts = 1;
    physd_host roomy = relay_host;
    physd_connection *inner = connect_embedded();
    roomy.open = NULL;
    roomy.engine = inner;
    options.host = &roomy;
    physd_connection *c = connect_with(options);
    add_ground(c, 0);
    add_cube(c, 1, POINT(0, 0.5, 0));
    add_cube(c, 2, POINT(5, 0.5, 0));
    run_ticks(c, 2);
    const physd_world_info world = world_of(c);
    cr_assert(world.contacts == 1 && world.shortage_tick == 2);
    assert_contains(world.shortage.message, "max_contacts");
    disconnect(c);
}

// ---- Rules that every place keeps, where a host needs the library's help ------------------------

COMMON_CONTRACT(hosts, a_kinematic_turn_is_even_and_a_later_order_replaces_it) {
    const physd_shape_def plank = physd_box(2, 1, 1);
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_KINEMATIC;
    def.shape = &plank;
    def.rotation = (physd_quat){sinf(0.5f), 0, 0, cosf(0.5f)};
    physd_body_id door;
    MUST(c, physd_add_body(c, 0, &def, &door));
    const float s = sinf(1.2f), k = cosf(1.2f); // 2.4 radians about the world's Y, after that
    const physd_quat q = def.rotation, goal = {k * q.x, s * q.w, -s * q.x, k * q.w};
    MUST(c, physd_move_kinematic(c, door, NULL, &goal, 60));
    run_ticks(c, 30);
    ASSERT_NEAR(state_of(c, door).angular_velocity.y, 2.4, 0.01);
    ASSERT_NEAR(state_of(c, door).rotation.y, sinf(0.6f) * q.w, 1e-3);
    MUST(c, physd_move_kinematic(c, door, &POINT(0, 0, 6), NULL, 60));
    run_ticks(c, 70);
    ASSERT_NEAR(state_of(c, door).position.z, 6, 1e-5);
    ASSERT_NEAR(state_of(c, door).rotation.y, sinf(0.6f) * q.w, 1e-3);
}

COMMON_CONTRACT(hosts, every_simple_shape_has_its_mass_and_rests_at_its_height) {
    add_ground(c, 9);
    const physd_shape_def shapes[] = {physd_sphere(0.5f), physd_capsule(0.5f, 2),
                                      physd_cylinder(0.5f, 1)};
    const double volumes[] = {M_PI / 6, M_PI / 6 + M_PI / 4, M_PI / 4}, heights[] = {0.5, 1, 0.5};
    for (uint32_t i = 0; i < 3; i++) {
        physd_body_def def = physd_body_defaults();
        def.shape = &shapes[i];
        def.position = POINT(3.0 * i, heights[i] + 0.02, 0);
        MUST(c, physd_add_body(c, i, &def, NULL));
    }
    run_ticks(c, 30);
    for (uint32_t i = 0; i < 3; i++) {
        ASSERT_NEAR(state_of(c, physd_slot(i)).mass, 1000 * volumes[i], 30 * volumes[i]);
        ASSERT_NEAR(state_of(c, physd_slot(i)).position.y, heights[i], 0.01);
    }
}

COMMON_CONTRACT(hosts, an_order_that_does_not_suit_its_body_is_refused) {
    const physd_body_id ground = add_ground(c, 0);
    physd_body_def def = physd_body_defaults();
    MUST(c, physd_set_body(c, ground, &def, PHYSD_SET_BODY_VELOCITY));
    def.velocity.x = 1;
    MUST(c, physd_set_body(c, ground, &def, PHYSD_SET_BODY_VELOCITY));
    MUST(c, physd_move_kinematic(c, ground, &POINT(1, 0, 0), NULL, 1));
    MUST(c, physd_set_character_position(c, ground, POINT(1, 0, 0)));
    for (uint64_t order = 3; order <= 5; order++)
        expect_refusal(c, PHYSD_INVALID, order);
}

COMMON_CONTRACT(hosts, what_sleeps_on_a_body_falls_when_that_goes) {
    const physd_body_id ground = add_ground(c, 0), cube = add_cube(c, 1, POINT(0, 0.5, 0));
    run_ticks(c, 120);
    cr_assert(state_of(c, cube).asleep && world_of(c).awake == 0 && world_of(c).contacts == 1);
    MUST(c, physd_remove(c, ground));
    run_ticks(c, 30);
    cr_assert(state_of(c, cube).position.y < 0 && world_of(c).contacts == 0);
}

static physd_status refuse_character(void *engine, uint32_t slot, const physd_character_def *def,
                                     physd_error *error) {
    (void)engine, (void)slot, (void)def, (void)error;
    return PHYSD_CAPACITY;
}

Test(hosts, a_member_of_a_character_that_it_lacks_is_named) {
    shelf s = {0};
    physd_host table = least_host(&s);
    table.add_character = refuse_character;
    table.character_members = PHYSD_SET_CHARACTER_MASS;
    physd_connection *c = connect_to_host(&table);
    physd_character_def def = physd_character_defaults();
    def.mass = 50;
    def.up.x = 1;
    LACKS(c, physd_add_character(c, 0, &def, NULL), "`up` in a character");
    MUST(c, physd_close(c, 0, NULL));
}
