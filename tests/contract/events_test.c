#include "tests/contract/contract.h"

CONTRACT_SUITE(events);

// Takes them one at a time, so that what does not fit has to stay.
static bool next_event(physd_connection *c, physd_event *event) {
    uint32_t count = 0;
    MUST(c, physd_contact_events(c, event, 1, sizeof *event, &count));
    return count == 1;
}

static physd_event expect_event(physd_connection *c, physd_event_kind kind, physd_body_id body) {
    physd_event event;
    cr_assert(next_event(c, &event), "there is no event");
    cr_assert_eq(event.kind, kind);
    cr_assert(same_body(event.a, body) || same_body(event.b, body));
    return event;
}

static void expect_no_event(physd_connection *c) {
    cr_assert_not(next_event(c, &(physd_event){0}));
}

COMMON_CONTRACT(events, they_come_in_order_and_once_however_many_ticks_passed) {
    add_ground(c, 0);
    const physd_body_id high = add_cube(c, 1, POINT(0, 5.5, 0));
    const physd_body_id low = add_cube(c, 2, POINT(3, 1.5, 0));
    run_ticks(c, 300);
    ASSERT_NEAR(expect_event(c, PHYSD_EVENT_BEGIN, low).tick, 60 * sqrt(2 * 1 / 9.81), 2);
    ASSERT_NEAR(expect_event(c, PHYSD_EVENT_BEGIN, high).tick, 60 * sqrt(2 * 5 / 9.81), 2);
    cr_assert(state_of(c, low).asleep, "and falling asleep is no end");
    expect_no_event(c);
    cr_assert_eq(counters_of(c).events_dropped, 0);
}

COMMON_CONTRACT(events, a_begin_gets_its_end_on_removal_teleport_and_filter_change) {
    add_ground(c, 0);
    physd_body_def ghost = physd_body_defaults();
    ghost.mask = 0;
    for (uint32_t way = 1; way <= 3; way++) {
        const physd_body_id cube = add_cube(c, way, POINT(3.0 * way, 0.5, 0));
        run_ticks(c, 2);
        expect_event(c, PHYSD_EVENT_BEGIN, cube);
        MUST(c, way == 1   ? physd_remove(c, cube)
                : way == 2 ? physd_set_position(c, cube, POINT(0, 1000, 0))
                           : physd_set_body(c, cube, &ghost, PHYSD_SET_BODY_MASK));
        run_ticks(c, 1);
        expect_event(c, PHYSD_EVENT_END, cube);
        expect_no_event(c);
    }
}

COMMON_CONTRACT(events, one_about_a_removed_body_is_not_taken_for_its_successor) {
    add_ground(c, 0);
    const physd_body_id old = add_cube(c, 1, POINT(0, 0.5, 0));
    MUST(c, physd_step(c, 2));
    MUST(c, physd_remove(c, old));
    const physd_body_id heir = add_cube(c, 1, POINT(0, 0.5, 0));
    run_ticks(c, 2);
    cr_assert_not(same_body(old, heir));
    expect_event(c, PHYSD_EVENT_BEGIN, old);
    expect_event(c, PHYSD_EVENT_END, old);
    expect_event(c, PHYSD_EVENT_BEGIN, heir);
}

COMMON_CONTRACT(events, in_a_sensors_a_is_the_sensor) {
    const physd_body_id cube = add_cube(c, 0, POINT(0, 2, 0));
    const physd_shape_def zone = physd_box(4, 1, 4);
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_STATIC;
    def.shape = &zone;
    def.sensor = true;
    physd_body_id sensor;
    MUST(c, physd_add_body(c, 1, &def, &sensor));
    run_ticks(c, 60);
    for (physd_event_kind kind = PHYSD_EVENT_BEGIN; kind <= PHYSD_EVENT_END; kind++) {
        const physd_event event = expect_event(c, kind, cube);
        cr_assert(event.sensor && same_body(event.a, sensor));
    }
}

HOSTED_CONTRACT(events, a_reader_that_falls_too_far_behind_is_told_how_many_it_lost) {
    enum { CUBES = 2500, ROUNDS = 30 };
    for (int round = 0; round < ROUNDS; round++) {
        add_ground(c, CUBES);
        for (uint32_t i = 0; i < CUBES; i++) {
            const uint32_t x = i % 50, z = i / 50;
            add_cube(c, i, POINT(1.5 * x, 0.5, 1.5 * z));
        }
        MUST(c, physd_step(c, 1));
        MUST(c, physd_clear(c));
    }
    run_ticks(c, 1);
    const uint64_t dropped = counters_of(c).events_dropped;
    uint64_t read = 0, inferred = 0, tick = 0, out_of_order = 0;
    for (physd_event event; next_event(c, &event); read++, tick = event.tick) {
        inferred += event.kind == PHYSD_EVENT_BEGIN && event.normal.y == 0; // for a lost one
        out_of_order += event.tick < tick;
    }
    cr_assert(dropped > 0 && out_of_order == 0);
    cr_assert_eq(read - inferred + dropped, (uint64_t)2 * CUBES * ROUNDS);
}

HOSTED_CONTRACT(events, an_impact_above_the_threshold_gives_its_impulse) {
    add_ground(c, 0);
    physd_body_def def = physd_body_defaults();
    def.impact_threshold = 3;
    const physd_body_id soft = add_cube(c, 1, POINT(0, 0.6, 0)),
                        hard = add_cube(c, 2, POINT(5, 5.5, 0));
    MUST(c, physd_set_body(c, soft, &def, PHYSD_SET_BODY_IMPACT_THRESHOLD));
    MUST(c, physd_set_body(c, hard, &def, PHYSD_SET_BODY_IMPACT_THRESHOLD));
    run_ticks(c, 120);
    physd_event event;
    cr_assert(skip_to_event(c, PHYSD_EVENT_IMPACT, &event) && same_body(event.b, hard));
    ASSERT_NEAR(event.impulse, sqrt(2 * 9.81 * 5), 0.3);
    cr_assert_not(skip_to_event(c, PHYSD_EVENT_IMPACT, &event));
}

HOSTED_CONTRACT(events, leaving_the_bounds_raises_one) {
    MUST(c, physd_set_bounds(c, POINT(-3, -3, -3), POINT(3, 3, 3)));
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    run_ticks(c, 120);
    expect_event(c, PHYSD_EVENT_PARKED, cube);
    expect_no_event(c);
}
