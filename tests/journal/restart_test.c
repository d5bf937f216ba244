// What clients have left with a daemon outlasts it, whether it crashes or stops.
#include "tests/journal/playroom.h"

#include <unistd.h>

JOURNAL_SUITE(restarts);

static void end(const daemon_process *d, bool by_crash) {
    if (by_crash)
        crash(d, NULL);
    else
        daemon_stop(d);
}

// Twice, so that it has to pass through a daemon that its client never met.
static daemon_process restart(daemon_process d, bool by_crash) {
    for (uint32_t i = 0; i < 2; i++) {
        end(&d, by_crash);
        d = START_JOURNALING(NULL);
    }
    return d;
}

static void move_at(physd_connection *c, uint64_t tick, uint32_t slot, double x) {
    MUST(c, physd_begin_group_at(c, tick));
    MUST(c, physd_set_position(c, physd_slot(slot), POINT(x, 0, 0)));
    MUST(c, physd_end_group(c));
}

static void keep_waiting_groups(bool by_crash) {
    daemon_process d = START_JOURNALING("--journal-every", "2");
    physd_connection *c = connect_to_daemon(), *leaver = connect_to_daemon();
    add_static_row(c, 2);
    MUST(c, physd_reserve_slots(c, 100, 10));
    move_at(c, 20, 0, 10);
    move_at(c, 20, 0, 11);
    move_at(c, 3, 0, 3);
    move_at(c, 20, 77, 0); // there is no such body
    const uint64_t doomed = physd_last_order(c) - 1;
    MUST(c, physd_begin_group_at(c, 10));
    const physd_body_id reserved = add_cube(c, 100, POINT(0, 9, 0));
    ask_down(c, 0, 0);
    MUST(c, physd_end_group(c));
    settle(c);
    catch_up(leaver);
    move_at(leaver, 15, 1, 15);
    disconnect(leaver);
    run_ticks(c, 5);
    MUST(c, physd_set_position(c, physd_slot(0), POINT(5, 0, 0)));
    settle(c);

    d = restart(d, by_crash);
    cr_assert_eq(rejoin(c).orders_lost, 0);
    run_ticks(c, 14);
    cr_assert(physd_has_body(c, reserved) && state_of(c, physd_slot(0)).position.x == 5 &&
              state_of(c, physd_slot(1)).position.x == 15);
    MUST(c, physd_step(c, 1));
    expect_refusal(c, PHYSD_NOT_FOUND, doomed);
    cr_assert_eq(state_of(c, physd_slot(0)).position.x, 11);
    disconnect(c);
    daemon_stop(&d);
    physctl(0, WORDS("replay", journal_path()));
}

Test(restarts, waiting_groups_outlast_a_crash) {
    keep_waiting_groups(true);
}

Test(restarts, waiting_groups_outlast_a_stop) {
    keep_waiting_groups(false);
}

Test(restarts, a_world_that_a_client_paused_stays_paused) {
    for (uint32_t way = 0; way < 4; way++) {
        const bool manual = way & 2;
        daemon_process d = daemon_start(WORDS("--journal", journal_path()));
        physd_connection *c = connect_to_daemon();
        run_ticks(c, 1); // or this would be the second crash at its tick
        MUST(c, physd_set_manual_stepping(c, manual));
        settle(c);
        end(&d, way & 1);
        d = daemon_start(WORDS("--journal", journal_path()));
        rejoin(c);
        cr_assert_eq(world_of(c).manual, manual);
        disconnect(c);
        daemon_stop(&d);
    }
}

static void await_removal(physd_connection *c, physd_body_id body) {
    while (physd_has_body(c, body)) {
        usleep(2000);
        MUST(c, physd_update(c));
    }
}

// Of three owners, one leaves while no daemon runs, one while the next waits for it, and one only
// after it has come back.
static void keep_owners(bool by_crash) {
    daemon_process d = START_JOURNALING(NULL);
    physd_connection *owners[3];
    physd_body_id alone[3], grouped[3], adopted[3];
    for (uint32_t i = 0; i < 3; i++) {
        physd_connection *c = owners[i] = connect_to_daemon();
        add_cube(c, 10 * i, POINT(3.0 * i, 0, 0));
        adopted[i] = add_cube(c, 10 * i + 1, POINT(3.0 * i, 3, 0));
        MUST(c, physd_own_body(c, adopted[i]));
        MUST(c, physd_own_new_bodies(c, true));
        alone[i] = add_cube(c, 10 * i + 2, POINT(3.0 * i, 6, 0));
        MUST(c, physd_begin_group(c));
        grouped[i] = add_cube(c, 10 * i + 3, POINT(3.0 * i, 9, 0));
        MUST(c, physd_end_group(c));
        settle(c);
    }
    d = restart(d, by_crash);
    end(&d, by_crash);
    physd_close(owners[0], 0, NULL);
    d = START_JOURNALING(NULL);
    physd_connection *watcher = connect_to_daemon();
    for (uint32_t i = 0; i < 3; i++) {
        if (i == 2)
            rejoin(owners[i]);
        if (i > 0)
            physd_close(owners[i], PATIENCE_MS, NULL);
        await_removal(watcher, adopted[i]);
        await_removal(watcher, alone[i]);
        await_removal(watcher, grouped[i]);
        cr_assert_eq(world_of(watcher).bodies, 12 - 3 * (i + 1));
    }
    disconnect(watcher);
    daemon_stop(&d);
}

Test(restarts, owners_outlast_a_crash) {
    keep_owners(true);
}

Test(restarts, owners_outlast_a_stop) {
    keep_owners(false);
}

// The first daemon never takes A's add, and B comes to the second before A does.
static void expect_new_ids(const char *const *words) {
    daemon_process d = daemon_start(words);
    physd_connection *a = connect_to_daemon();
    freeze_child(d.pid);
    const physd_body_id lost = add_cube(a, 5, POINT(0, 0, 0));
    crash(&d, NULL);
    d = daemon_start(words);
    physd_connection *b = connect_to_daemon();
    const physd_body_id other = add_cube(b, 5, POINT(0, 0, 0));
    settle(b);
    MUST(a, physd_reconnect(a, PATIENCE_MS, NULL, 0));
    cr_assert(!same_body(lost, other) && !physd_has_body(a, lost) && physd_has_body(a, other));
    disconnect(a);
    disconnect(b);
    daemon_stop(&d);
}

Test(restarts, an_id_never_names_a_second_body) {
    expect_new_ids(WORDS("--journal", journal_path()));
    expect_new_ids(WORDS("--manual"));
}

Test(restarts, a_stop_waits_for_the_shapes_that_are_being_built) {
    daemon_process d = START_JOURNALING(NULL);
    physd_connection *c = connect_to_daemon();
    const physd_shape_id id = add_slow_shape(c);
    MUST(c, physd_stop(c));
    cr_assert_eq(await_child(d.pid), 0);
    d = START_JOURNALING(NULL);
    rejoin(c);
    MUST(c, physd_shape_ready(c, id));
    disconnect(c);
    daemon_stop(&d);
}
