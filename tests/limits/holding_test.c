// Each limit of docs/limits.md on what a connection and its groups may hold.
#include "tests/limits/sampler.h"

#include "client/connection.h"

#include <sys/mman.h>

LIMITS_SUITE(holding);

Test(holding, tickets_and_files_in_flight_are_counted) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    freeze_child(d.pid);
    physd_ticket ticket;
    const int file = memfd_create("snapshot", MFD_CLOEXEC);
    for (int i = 0; i < 16; i++)
        MUST(c, physd_snapshot(c, file, &ticket));
    EXPECT_REFUSED(c, PHYSD_CAPACITY, physd_snapshot(c, file, &ticket),
                   "16 snapshots and restores");
    for (int i = 16; i < 4194304; i++)
        MUST(c, physd_ask_recent_casts(c, &ticket));
    EXPECT_REFUSED(c, PHYSD_CAPACITY, physd_ask_recent_casts(c, &ticket),
                   "4194304 tickets are out");
    MUST(c, physd_set_gravity(c, VEC(0, 0, 0)));
    physd_close(c, 0, NULL);
}

Test(holding, the_oldest_refusals_are_kept_and_the_rest_counted) {
    enum { KEPT = 65536 };
    physd_connection *c = open_sampler(0);
    for (int i = 0; i < KEPT + 5; i++)
        MUST(c, physd_apply_impulse(c, physd_slot(0), VEC(1, 0, 0), NULL));
    MUST(c, physd_sync(c, PATIENCE_MS));
    physd_error refusal;
    uint64_t in_order = 0;
    while (physd_next_refusal(c, &refusal) && refusal.status == PHYSD_NOT_FOUND)
        in_order += refusal.order == in_order + 1;
    cr_assert(in_order == KEPT && refusal.status == PHYSD_CAPACITY);
    assert_contains(refusal.message, "5 more orders were refused");
    MUST(c, physd_apply_impulse(c, physd_slot(0), VEC(1, 0, 0), NULL));
    expect_refusal(c, PHYSD_NOT_FOUND, KEPT + 6);
    disconnect(c);
}

static physd_ticket ask_rays(physd_connection *c, uint32_t count) {
    physd_ray *rays = calloc(count, sizeof *rays);
    for (uint32_t i = 0; rays && i < count; i++)
        rays[i] = (physd_ray){.direction.y = 1, .max_distance = 1};
    physd_ticket ticket;
    MUST(c, physd_ask_raycasts(c, rays, count, sizeof *rays, NULL, &ticket));
    free(rays);
    return ticket;
}

static physd_ticket ask_in_a_group(physd_connection *c) {
    MUST(c, physd_begin_group(c));
    const physd_ticket ticket = ask_down(c, 0, 0);
    MUST(c, physd_end_group(c));
    return ticket;
}

// No tick can run within a group, so this bounds how long a client's questions can put one off.
Test(holding, the_questions_of_a_clients_groups_are_counted_together) {
    physd_connection *c = open_sampler(0);
    MUST(c, physd_begin_group_at(c, 1));
    const physd_ticket most = ask_rays(c, 262144);
    MUST(c, physd_end_group(c));
    const physd_ticket one_more = ask_in_a_group(c);
    EXPECT_REFUSED(c, PHYSD_CAPACITY, poll_any(c, one_more), "at most 262144 questions");
    expect_refusal(c, PHYSD_CAPACITY, one_more - 1);
    run_ticks(c, 1);
    MUST(c, poll_any(c, most));
    MUST(c, poll_any(c, ask_in_a_group(c)));
    disconnect(c);
}

Test(holding, waiting_groups_are_counted_even_if_they_are_empty) {
    physd_connection *c = open_sampler(0);
    for (uint32_t i = 0; i <= 262144; i++) {
        MUST(c, physd_begin_group_at(c, 1 + i));
        MUST(c, physd_end_group(c));
    }
    assert_contains(expect_refusal(c, PHYSD_CAPACITY, physd_last_order(c) - 1).message,
                    "at most 262144 groups");
    run_ticks(c, 1);
    MUST(c, physd_begin_group_at(c, 9));
    MUST(c, physd_end_group(c));
    disconnect(c);
}

// Decoding one of these takes room for the largest order, though it touches none.
Test(holding, a_clients_groups_hold_1_gib) {
    static const char bytes[600 << 10];
    physd_connection *c = open_sampler(0);
    MUST(c, physd_begin_group(c));
    for (int i = 0; i < 80; i++)
        MUST(c, physd_law_order(c, 0, bytes, sizeof bytes));
    MUST(c, physd_end_group(c));
    MUST(c, physd_sync(c, PATIENCE_MS));
    physd_error refusal;
    cr_assert(physd_next_refusal(c, &refusal));
    assert_contains(refusal.message, "at most 1024 MiB");
    disconnect(c);
}

Test(holding, answers_do_not_pile_up_without_end) {
    enum { FITTING = 16 }; // of 16 MiB each
    physd_connection *c = open_sampler(0);
    physd_field_def def = grid_field(1024, 1024, 1);
    MUST(c, physd_add_field(c, 0, &def));
    physd_ticket reads[FITTING + 2];
    MUST(c, physd_begin_group(c));
    for (int i = 0; i < FITTING + 2; i++) {
        MUST(c, physd_ask_read_field(c, 0, 0, 0, &reads[i]));
        if (i < FITTING - 1)
            MUST(c, physd_forget(c, reads[i]));
    }
    MUST(c, physd_end_group(c));
    MUST(c, poll_any(c, reads[FITTING - 1]));
    EXPECT_REFUSED(c, PHYSD_CAPACITY, poll_any(c, reads[FITTING + 1]), "fill the 256 MiB");
    disconnect(c);
}

// To fill the whole store would take seconds.
Test(holding, an_answer_that_the_connection_has_no_room_for_says_so) {
    physd_connection *c = open_sampler(0);
    cr_assert_eq(c->tickets.store.limit, 1 << 30);
    c->tickets.store.limit = c->tickets.store.capacity = 100 * sizeof(physd_hit);
    const physd_ticket first = ask_rays(c, 60), second = ask_rays(c, 60);
    EXPECT_REFUSED(c, PHYSD_CAPACITY, poll_any(c, second), "1024 MiB");
    MUST(c, poll_any(c, first));
    MUST(c, poll_any(c, ask_rays(c, 60)));
    disconnect(c);
}
