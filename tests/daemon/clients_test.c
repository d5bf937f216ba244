// Several clients of one daemon, some of them badly behaved.
#include "client/connection.h"
#include "tests/support/game.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <unistd.h>

static daemon_process d;
static physd_connection *game, *other;

static void start(void) {
    d = daemon_start(WORDS("--manual"));
    game = connect_to_daemon();
    other = connect_to_daemon();
}

// The daemon has to be well, and still serving the game, after every test.
static void finish(void) {
    await_hit(game, ask_down(game, 0, 0));
    physd_close(other, 0, NULL);
    disconnect(game);
    daemon_stop(&d);
}

TestSuite(clients, .init = start, .fini = clean_up, .timeout = 60);

// Closes with no flush, as a crash does.
static void lose_the_other(void) {
    physd_close(other, 0, NULL);
    other = NULL;
    await_clients(game, 0);
}

static physd_connection *connect_observer(void) {
    physd_options options = physd_options_defaults();
    options.observer = true;
    return connect_with(options);
}

Test(clients, a_newcomer_sees_the_world_as_it_is_and_no_old_events) {
    add_ground(game, 0);
    const physd_body_id cube = add_cube(game, 60000, POINT(0, 0.5, 0));
    run_ticks(game, 10000); // more frames than the log holds
    physd_connection *c = connect_observer();
    cr_assert(frame_of(c).hash == frame_of(game).hash && world_of(c).clients == 2);
    bool grounded = false;
    physd_event events[2];
    uint32_t count = 0;
    MUST(c, physd_grounded(c, cube, &grounded));
    MUST(c, physd_contact_events(c, events, 2, sizeof *events, &count));
    cr_assert(grounded && count == 1);
    cr_assert(events->kind == PHYSD_EVENT_BEGIN && events->tick == 10000, "for what touches now");
    disconnect(c);
    finish();
}

Test(clients, an_observer_asks_but_cannot_order) {
    add_cube(game, 0, POINT(0, 0, 0));
    settle(game);
    physd_connection *c = connect_observer();
    cr_assert(await_hit(c, ask_down(c, 0, 0)).found);
    EXPECT(c, PHYSD_DENIED, physd_clear(c));
    c->observer = false; // the library's own check is only a courtesy
    MUST(c, physd_clear(c));
    MUST(c, physd_stop(c));
    expect_refusal(c, PHYSD_DENIED, 2);
    expect_refusal(c, PHYSD_DENIED, 3);
    cr_assert(physd_has_body(c, physd_slot(0)));
    disconnect(c);
    finish();
}

Test(clients, two_that_race_for_a_slot_never_hold_the_same_id) {
    const physd_body_id winner = add_cube(game, 0, POINT(1, 0, 0));
    settle(game);
    const physd_body_id loser = add_cube(other, 0, POINT(2, 0, 0));
    cr_assert(physd_has_body(other, loser));
    MUST(other, physd_remove(other, loser));
    expect_refusal(other, PHYSD_SLOT_TAKEN, 1);
    expect_refusal(other, PHYSD_NOT_FOUND, 2);
    cr_assert(physd_has_body(other, winner) && !physd_has_body(other, loser));
    finish();
}

Test(clients, reserved_slots_are_respected_until_their_holder_leaves) {
    MUST(other, physd_reserve_slots(other, 0, 10));
    const physd_body_id theirs = add_cube(other, PHYSD_FREE_SLOT, POINT(0, 0, 0));
    settle(other);
    catch_up(game);
    cr_assert_eq(add_cube(game, PHYSD_FREE_SLOT, POINT(2, 0, 0)).slot, 10);
    add_cube(game, 9, POINT(4, 0, 0));
    expect_refusal(game, PHYSD_SLOT_TAKEN, physd_last_order(game));
    MUST(game, physd_reserve_slots(game, 9, 5));
    expect_refusal(game, PHYSD_SLOT_TAKEN, physd_last_order(game));

    lose_the_other();
    add_cube(game, 9, POINT(4, 0, 0));
    settle(game);
    cr_assert(physd_has_body(game, theirs));
    finish();
}

Test(clients, an_unfinished_group_dies_with_its_client_and_a_finished_one_does_not) {
    freeze_child(d.pid); // so that all this is still in the ring when the client has gone
    MUST(other, physd_begin_group_at(other, 3));
    add_cube(other, 1, POINT(0, 0, 0));
    ask_down(other, 0, 0);
    MUST(other, physd_end_group(other));
    MUST(other, physd_begin_group(other));
    add_cube(other, 2, POINT(0, 0, 0));
    physd_close(other, 0, NULL);
    other = NULL;
    kill(d.pid, SIGCONT);
    await_clients(game, 0);
    run_ticks(game, 3);
    cr_assert(physd_has_body(game, physd_slot(1)) && !physd_has_body(game, physd_slot(2)));
    finish();
}

Test(clients, a_long_step_starves_nobody_and_ends_with_its_client) {
    add_static_row(other, 1);
    MUST(other, physd_step(other, 1 << 24));
    MUST(other, physd_clear(other));
    MUST(game, physd_wait(game, PHYSD_WAIT_TICK, 1, PATIENCE_MS));
    const physd_hit hit = await_hit(game, ask_down(game, 0, 0));
    cr_assert(hit.found && hit.tick < 1 << 24);
    lose_the_other();
    const uint64_t tick = frame_of(game).tick;
    catch_up(game);
    cr_assert(frame_of(game).tick == tick && world_of(game).bodies == 1);
    finish();
}

Test(clients, an_answer_that_was_waited_for_outlasts_anothers_steps) {
    const physd_ticket unwatched = ask_down(game, 0, 0), awaited = ask_down(game, 0, 0);
    MUST(game, physd_wait(game, PHYSD_WAIT_TICKET, awaited, PATIENCE_MS));
    run_ticks(other, 1000);
    physd_hit hit;
    EXPECT(game, PHYSD_GONE, physd_poll_hit(game, unwatched, &hit, sizeof hit));
    MUST(game, physd_poll_hit(game, awaited, &hit, sizeof hit));
    finish();
}

Test(clients, a_shape_that_never_finishes_arriving_frees_its_slot) {
    const physd_shape_def mesh = make_floor_mesh(500);
    freeze_child(d.pid);
    MUST(other, physd_add_shape(other, 0, &mesh, NULL));
    free_mesh(&mesh);
    kill(d.pid, SIGCONT);
    do
        catch_up(game);
    while (physd_shape_ready(game, physd_shape_slot(0)) != PHYSD_PENDING);
    freeze_child(d.pid);
    physd_close(other, 0, NULL);
    other = NULL;
    kill(d.pid, SIGCONT);
    do
        catch_up(game);
    while (physd_shape_ready(game, physd_shape_slot(0)) != PHYSD_NOT_FOUND);
    finish();
}

Test(clients, a_shape_that_a_departed_client_left_in_its_ring_is_still_used) {
    const physd_shape_def mesh = make_floor_mesh(30), shared = physd_shared(physd_shape_slot(0));
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_STATIC;
    def.shape = &shared;
    freeze_child(d.pid);
    MUST(other, physd_add_shape(other, 0, &mesh, NULL));
    MUST(other, physd_add_body(other, 0, &def, NULL));
    free_mesh(&mesh);
    physd_close(other, 0, NULL);
    other = NULL;
    kill(d.pid, SIGCONT);
    while (!await_hit(game, ask_down(game, 5.5, 5.2)).found)
        continue;
    finish();
}

Test(clients, a_full_answer_ring_pauses_only_its_own_client) {
    enum { BODIES = 2000, ASKS = 400 }; // 6 MB of answers
    add_static_row(game, BODIES);
    settle(game);
    freeze_child(d.pid);
    physd_ticket last = 0;
    for (int i = 0; i < ASKS; i++)
        MUST(other, physd_ask_overlap_sphere(other, POINT(0, 0, 0), 1e4f, NULL, &last));
    MUST(other, physd_clear(other));
    kill(d.pid, SIGCONT);
    for (int turn = 0; turn < 2 * ASKS; turn++) // each gives the other a turn as well
        catch_up(game);
    cr_assert_eq(world_of(game).bodies, BODIES);

    settle(other);
    physd_answer answer;
    MUST(other, physd_poll(other, last, &answer, sizeof answer));
    cr_assert(answer.items.count == BODIES && world_of(other).bodies == 0);
    finish();
}

static void send_raw(physd_connection *c, const void *record, size_t size) {
    cr_assert_eq(ring_write(&c->orders.ring, record, size), size);
    c->last_order++;
}

static void expect_dropped(physd_connection *c, const char *reason) {
    EXPECT(c, PHYSD_DISCONNECTED, physd_wait(c, PHYSD_WAIT_TICK, 1, PATIENCE_MS));
    assert_contains(physd_last_error(c)->message, reason);
    daemon_await_log(&d, reason);
    physd_close(c, 0, NULL);
}

Test(clients, a_scribbler_is_dropped_with_a_reason) {
    physd_connection *c = connect_to_daemon();
    c->orders.ring.cursors->written = UINT64_C(0xdeadbeefdeadbeef);
    expect_dropped(c, "nonsense over its ring");

    c = connect_to_daemon();
    c->replies.cursors->read = 12345;
    ask_down(c, 0, 0);
    expect_dropped(c, "nonsense over its answer ring");

    c = connect_to_daemon();
    send_raw(c, (uint32_t[]){OP_REMOVE, 1}, 8);
    expect_dropped(c, "cut short");

    c = connect_observer();
    send_raw(c, &(upload_marker){.shape = physd_shape_slot(0)}, sizeof(upload_marker));
    expect_dropped(c, "an upload where none may come");
    await_clients(game, 1);
    finish();
}

Test(clients, the_daemon_checks_every_order_itself) {
    send_raw(other, (uint32_t[]){9999, 0}, 8);
    send_raw(other, (uint32_t[]){OP_SET_GRAVITY, 1, 0x7fc00000, 0, 0}, 20);
    send_raw(other, (uint32_t[]){OP_END_GROUP, 0}, 8);
    send_raw(other, &(upload_marker){.shape = {0, 0}}, sizeof(upload_marker));
    expect_refusal(other, PHYSD_UNSUPPORTED, 1);
    assert_contains(expect_refusal(other, PHYSD_INVALID, 2).message, "NaN");
    expect_refusal(other, PHYSD_INVALID, 3);
    expect_refusal(other, PHYSD_INVALID, 4);
    finish();
}

Test(clients, seats_are_used_again_with_nothing_left_in_them) {
    for (uint32_t visit = 0; visit < 50; visit++) {
        physd_connection *c = connect_to_daemon();
        cr_assert_eq(frame_of(c).orders, 0);
        add_cube(c, PHYSD_FREE_SLOT, POINT(2.0 * visit, 0, 0));
        disconnect(c);
    }
    await_clients(game, 1);
    cr_assert_eq(world_of(game).bodies, 50);
    finish();
}
