// Programs of other releases: their structs are shorter or longer than the library's.
#include "tests/contract/contract.h"

#include "proto/physd_law.h"

#include <sys/mman.h>
#include <unistd.h>

CONTRACT_SUITE(growth);

// Touching a byte past these ends the test.
static void *fenced(size_t size) {
    const size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    return pages + page - size;
}

COMMON_CONTRACT(growth, an_earlier_definition_gets_the_defaults_for_what_it_lacks) {
    const size_t shape_size = offsetof(physd_shape_def, points);
    physd_shape_def *ball = fenced(shape_size);
    physd_shape_def_init(ball, shape_size);
    ball->radius = 1;
    const size_t body_size = offsetof(physd_body_def, mass);
    physd_body_def *def = fenced(body_size);
    physd_body_def_init(def, body_size);
    def->shape = ball;
    def->position.y = 5;
    physd_body_id body;
    MUST(c, physd_add_body(c, 0, def, &body));
    settle(c);
    const physd_body_state state = state_of(c, body);
    ASSERT_NEAR(state.position.y, 5, 0);
    ASSERT_NEAR(state.mass, 1000 * 4 * M_PI / 3, 0.01);
    cr_assert_eq(state.mask, UINT64_MAX);

    physd_filter *filter = fenced(offsetof(physd_filter, mask));
    physd_filter_init(filter, offsetof(physd_filter, mask));
    physd_ticket ticket;
    MUST(c, physd_ask_raycast(c, POINT(0, 10, 0), VEC(0, -1, 0), 10, filter, &ticket));
    ASSERT_NEAR(await_hit(c, ticket).distance, 4, 1e-5);
}

COMMON_CONTRACT(growth, a_later_definition_passes_unless_it_sets_a_later_member) {
    struct {
        physd_shape_def def;
        uint64_t later;
    } ball = {.later = 7};
    struct {
        physd_body_def def;
        uint64_t later;
    } body = {.later = 7};
    physd_shape_def_init((void *)&ball, sizeof ball);
    physd_body_def_init((void *)&body, sizeof body);
    ball.def.radius = 1;
    body.def.shape = &ball.def;
    MUST(c, physd_add_body(c, 0, &body.def, NULL));

    body.later = 1;
    EXPECT(c, PHYSD_WRONG_VERSION, physd_add_body(c, 1, &body.def, NULL));
    assert_contains(LAST_MESSAGE(c), "a later release");
    body.later = 0, ball.later = 1;
    EXPECT(c, PHYSD_WRONG_VERSION, physd_add_body(c, 1, &body.def, NULL));
    body.def.struct_size = 0xdeadbeef; // never filled in
    EXPECT(c, PHYSD_INVALID, physd_add_body(c, 1, &body.def, NULL));
    settle(c);
    cr_assert_eq(world_of(c).bodies, 1);
}

COMMON_CONTRACT(growth, results_are_cut_or_zeroed_to_the_callers_size) {
    add_static_row(c, 3);
    settle(c);
    const size_t earlier = offsetof(physd_pose, rotation);
    char *poses = fenced(3 * earlier);
    uint32_t count;
    MUST(c, physd_poses(c, (void *)poses, 3, earlier, &count));
    cr_assert_eq(count, 3);
    for (uint32_t i = 0; i < count; i++) {
        physd_pose pose;
        memcpy(&pose, poses + i * earlier, earlier);
        ASSERT_NEAR(pose.position.x, 2 * pose.body.slot, 0);
    }

    struct {
        physd_hit hit;
        uint64_t later;
    } longer = {.later = 7};
    const physd_ticket ticket = ask_down(c, 2, 0);
    await(c, ticket);
    MUST(c, physd_poll_hit(c, ticket, (void *)&longer, sizeof longer));
    cr_assert(longer.hit.found && longer.hit.body.slot == 1 && longer.later == 0);

    // Eight bytes are less than any of these will ever have.
    MUST(c, physd_body(c, physd_slot(0), fenced(8), 8));
    MUST(c, physd_interpolated_pose(c, physd_slot(0), 1, fenced(8), 8));
    MUST(c, physd_interpolated_poses(c, 1, fenced(24), 3, 8, &count));
    MUST(c, physd_changed_poses(c, fenced(24), 3, 8, &count));
    if (physd_where(c) != PHYSD_PLACE_HOST) {
        MUST(c, physd_clients(c, fenced(8), 1, 8, &count));
        MUST(c, physd_capacities(c, fenced(256), 32, 8, &count));
    }
    MUST(c, physd_reconnect(c, 0, fenced(8), 8));
    physd_frame(c, fenced(8), 8);
    physd_world(c, fenced(8), 8);
    physd_counters(c, fenced(8), 8);
    physd_timing(c, fenced(8), 8);
    physd_journal(c, fenced(8), 8);
}

static void *create_lifter(physd_setup *setup) {
    return physd_allocate(setup, 1, 1);
}

// It knows a body only up to its velocity.
static physd_law_result lift(void *self, physd_substep *step) {
    static physd_law_body *body;
    (void)self;
    if (!body)
        body = fenced(offsetof(physd_law_body, angular_velocity));
    if (physd_get_body(step, 0, PHYSD_PART_VELOCITY, body) == PHYSD_OK)
        physd_add_force(step, 0, physd_fix3_scale(step->gravity, -body->mass));
    return PHYSD_LAW_OK;
}

Test(growth, a_law_of_an_earlier_header_runs) {
    const size_t size = offsetof(physd_law, destroy);
    const physd_law whole = {
        1, (uint32_t)size, .kind = 1, .name = "lifter", .create = create_lifter, .substep = lift};
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.laws = (const physd_law *const[]){memcpy(fenced(size), &whole, size), NULL};
    physd_connection *c = connect_with(options);
    const physd_body_id cube = add_cube(c, 0, POINT(0, 1, 0));
    MUST(c, physd_add_law(c, "lifter", NULL));
    run_ticks(c, 20);
    ASSERT_NEAR(state_of(c, cube).position.y, 1, 1e-5);
    disconnect(c);
}
