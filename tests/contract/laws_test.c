// Laws and fields through the client's calls, with a plug-in in the daemon and with its laws
// registered in an embedded world.
#include "tests/contract/contract.h"

#include "server/runtime/plugins.h"

CONTRACT_SUITE(laws);

enum { STACK = 1, CAREFUL_STACK = 2 };

static physd_connection *embed_with_stacks(void) {
    static plugins loaded;
    physd_error error;
    cr_assert_eq(plugins_load(WORDS(built_program("stack.so").text), &loaded, &error), PHYSD_OK);
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.laws = loaded.laws;
    return connect_with(options);
}

#define WITH_STACKS(rule)                                                             \
    static void rule(physd_connection *c);                                            \
    Test(laws, rule##_in_the_daemon) {                                                \
        const daemon_process d =                                                      \
            daemon_start(WORDS("--manual", "--law", built_program("stack.so").text)); \
        physd_connection *c = connect_to_daemon();                                    \
        rule(c);                                                                      \
        disconnect(c);                                                                \
        daemon_stop(&d);                                                              \
    }                                                                                 \
    Test(laws, rule##_embedded) {                                                     \
        physd_connection *c = embed_with_stacks();                                    \
        rule(c);                                                                      \
        disconnect(c);                                                                \
    }                                                                                 \
    static void rule(physd_connection *c)

static uint64_t tell(physd_connection *c, uint32_t kind, const char *json) {
    MUST(c, physd_kind_order(c, kind, json, strlen(json)));
    return physd_last_order(c);
}

// Each number is its own place, but for the top.
static void expect_stack(physd_connection *c, uint32_t kind, uint32_t height, uint32_t top) {
    settle(c);
    uint32_t law;
    physd_array rows;
    MUST(c, physd_find_law(c, kind, &law));
    MUST(c, physd_law_table(c, law, "numbers", &rows));
    cr_assert(rows.count == height && rows.stride == 4, "%u rows", rows.count);
    for (uint32_t i = 0; i < height; i++)
        if (((const uint32_t *)rows.items)[i] != (i + 1 < height ? i : top))
            cr_assert_fail("row %u is %u", i, ((const uint32_t *)rows.items)[i]);
}

WITH_STACKS(tables_follow_orders_ticks_removals_and_rewinds) {
    MUST(c, physd_add_law(c, "stack", "{\"capacity\": 3000000}"));
    tell(c, STACK, "{\"push\": 2000000}");
    tell(c, CAREFUL_STACK, "{\"push\": 70}");
    MUST(c, physd_checkpoint(c, 1));
    run_ticks(c, 2);
    expect_stack(c, STACK, 2000000, 1999999 + 8);
    expect_stack(c, CAREFUL_STACK, 70, 69 + 8);
    MUST(c, physd_remove_law(c, 0));
    expect_stack(c, CAREFUL_STACK, 70, 69 + 8);
    EXPECT(c, PHYSD_NOT_FOUND, physd_law_table(c, 1, "numbers", &(physd_array){0}));
    EXPECT(c, PHYSD_NOT_FOUND, physd_law_table(c, 0, "letters", &(physd_array){0}));
    MUST(c, physd_rewind(c, 1));
    expect_stack(c, STACK, 2000000, 1999999);
    expect_stack(c, CAREFUL_STACK, 70, 69);

    physd_law_info laws[2];
    uint32_t count;
    MUST(c, physd_laws(c, laws, 2, sizeof *laws, &count));
    cr_assert(count == 2 && strcmp(laws[1].type, "careful_stack") == 0 && laws[1].tables == 1);
    MUST(c, physd_add_law(c, "stack", "{\"capacity\": 100000000}"));
    assert_contains(expect_refusal(c, PHYSD_CAPACITY, physd_last_order(c)).message,
                    "--max-table-mib");
}

WITH_STACKS(a_refused_order_changes_nothing_and_starts_no_law) {
    const uint64_t hash = frame_of(c).hash;
    assert_contains(
        expect_refusal(c, PHYSD_CAPACITY, tell(c, CAREFUL_STACK, "{\"pop\": 1}")).message,
        "the stack cannot be -1 high");
    assert_contains(
        expect_refusal(c, PHYSD_INVALID, tell(c, CAREFUL_STACK, "{\"pup\": 1}")).message,
        "pup is not a key here");
    expect_refusal(c, PHYSD_NOT_FOUND, tell(c, STACK, "{}"));
    expect_refusal(c, PHYSD_NOT_FOUND, tell(c, 77, "{}"));
    cr_assert_eq(frame_of(c).hash, hash);
    MUST(c, physd_add_law(c, "drag_medium", "{\"mass\": 1}"));
    MUST(c, physd_law_order(c, 0, NULL, 0));
    expect_refusal(c, PHYSD_UNSUPPORTED, physd_last_order(c));
    EXPECT(c, PHYSD_INVALID, physd_add_law(c, NULL, NULL));
}

// The last of its orders fits only if `pushed` is at least 5.
static uint64_t give_group(physd_connection *c, uint32_t kind, const char *pushed) {
    physd_field_def def = physd_field_defaults();
    def.layout = PHYSD_FIELD_PER_BODY;
    MUST(c, physd_add_field(c, kind, &def));
    MUST(c, physd_set_samples(c, kind, &(uint32_t){3}, &(physd_fix128){1, 0}, 1));
    tell(c, kind, pushed);
    const uint64_t last = tell(c, kind, "{\"pop\": 15}");
    MUST(c, physd_end_group(c));
    return last;
}

WITH_STACKS(a_group_applies_wholly_or_not_at_all) {
    MUST(c, physd_begin_group(c));
    MUST(c, physd_add_law(c, "stack", NULL));
    tell(c, STACK, "{\"push\": 10}");
    tell(c, CAREFUL_STACK, "{\"push\": 10}");
    MUST(c, physd_end_group(c));
    MUST(c, physd_checkpoint(c, 1));
    for (uint32_t kind = STACK; kind <= CAREFUL_STACK; kind++) {
        expect_stack(c, kind, 10, 9);
        const uint64_t hash = frame_of(c).hash;
        MUST(c, physd_begin_group(c));
        expect_refusal(c, PHYSD_CAPACITY, give_group(c, kind, "{\"push\": 4}"));
        cr_assert_eq(frame_of(c).hash, hash);
        MUST(c, physd_begin_group(c));
        give_group(c, kind, "{\"push\": 7}");
        expect_stack(c, kind, 2, 1);

        MUST(c, physd_begin_group(c)); // is checked against the checkpoint, not the present
        MUST(c, physd_rewind(c, 1));
        give_group(c, kind, "{\"push\": 8}");
        expect_stack(c, kind, 3, 2);
        MUST(c, physd_rewind(c, 1));
    }
}

WITH_STACKS(questions_and_samples_come_back_whole) {
    physd_ticket ticket;
    char reversed[8] = "";
    uint32_t count;
    MUST(c, physd_add_law(c, "stack", NULL));
    MUST(c, physd_ask_law(c, 0, "stressed", 5, &ticket));
    await(c, ticket);
    EXPECT(c, PHYSD_TOO_SMALL, physd_poll_bytes(c, ticket, reversed, 4, &count));
    MUST(c, physd_poll_bytes(c, ticket, reversed, sizeof reversed, &count));
    cr_assert(count == 5 && strcmp(reversed, "serts") == 0);

    enum { SIDE = 64, CELLS = SIDE * SIDE * SIDE }; // more than a ring holds
    static physd_fix128 given[CELLS], got[CELLS];
    for (uint32_t i = 0; i < CELLS; i++)
        given[i] = (physd_fix128){-(int64_t)i, i * 0x9e3779b97f4a7c15};
    physd_field_def def = physd_field_defaults();
    def.cell = 0.25;
    def.counts[0] = def.counts[1] = def.counts[2] = SIDE;
    MUST(c, physd_add_field(c, 9, &def));
    MUST(c, physd_set_field(c, 9, given, CELLS));
    MUST(c, physd_ask_read_field(c, 9, 1, 0, &ticket));
    await(c, ticket);
    MUST(c, physd_poll_samples(c, ticket, got, CELLS, &count));
    cr_assert(count == CELLS - 1 && memcmp(got, given + 1, count * sizeof *got) == 0);
}

CONTRACT(laws, a_fault_shows_in_the_frame_until_it_is_cleared) {
    add_cube(c, 0, POINT(0, 0, 0));
    MUST(c, physd_add_law(c, "drag_medium", "{\"mass\": 4, \"velocity\": [0.5, 0, 0]}"));
    MUST(c, physd_add_law(c, "drag_medium",
                          "{\"mass\": 1, \"bodies\": [{\"body\": 0, \"coefficient\": 1e9}]}"));
    MUST(c, physd_step(c, 10));
    expect_refusal(c, PHYSD_FAULT_RAISED, physd_last_order(c));
    cr_assert(frame_of(c).faulted && frame_of(c).tick == 1);
    cr_assert(world_of(c).fault.code == PHYSD_FAULT_FORCE && world_of(c).fault.body == 0);
    MUST(c, physd_step(c, 1));
    expect_refusal(c, PHYSD_FAULTED, physd_last_order(c));
    EXPECT(c, PHYSD_FAULTED, physd_wait(c, PHYSD_WAIT_TICK, 2, PATIENCE_MS));

    physd_ticket ticket;
    physd_observation seen[6];
    uint32_t count;
    MUST(c, physd_ask_observe(c, 0, &ticket));
    await(c, ticket);
    EXPECT(c, PHYSD_UNDECIDED, physd_poll_observed(c, ticket, seen, 6, sizeof *seen, &count));

    MUST(c, physd_remove_law(c, 1));
    MUST(c, physd_clear_fault(c));
    run_ticks(c, 2);
    cr_assert(!frame_of(c).faulted && frame_of(c).tick == 3);
    MUST(c, physd_ask_observe(c, 0, &ticket));
    await(c, ticket);
    MUST(c, physd_poll_observed(c, ticket, seen, 6, sizeof *seen, &count));
    cr_assert(count == 6 && strcmp(seen[3].channel, "momentum_x") == 0);
    cr_assert_eq(physd_fix128_to_double(seen[3].value), 2);
}
