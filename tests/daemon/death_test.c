// When a side dies: reconnecting, the bodies that a client owns, and the supervisor.
#include "shm/address.h"
#include "tests/support/game.h"
#include "tests/support/sandbox.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

TestSuite(death, .fini = clean_up, .timeout = 60);

static void crash(const daemon_process *d) {
    kill(d->pid, SIGKILL);
    cr_assert_eq(await_child(d->pid), 128 + SIGKILL);
    close(d->output);
}

static daemon_process start_journaled(void (*sandbox)(void)) {
    const daemon_process d =
        daemon_spawn(WORDS("--manual", "--journal", private_path("journal").text), sandbox);
    daemon_await_ready(&d);
    return d;
}

// Runs a tick, and waits until the journal has it.
static void make_it_last(physd_connection *c) {
    run_ticks(c, 1);
    physd_journal_info journal = {0};
    for (; journal.last_tick < frame_of(c).tick; usleep(1000)) {
        catch_up(c);
        physd_journal(c, &journal, sizeof journal);
    }
}

static physd_reunion reunite(physd_connection *c) {
    physd_reunion reunion;
    MUST(c, physd_reconnect(c, PATIENCE_MS, &reunion, sizeof reunion));
    return reunion;
}

// ---- Reconnecting -------------------------------------------------------------------------------

Test(death, without_a_journal_the_game_is_told_that_the_world_is_another) {
    daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    MUST(c, physd_reserve_slots(c, 40, 10));
    const physd_body_id old = add_cube(c, PHYSD_FREE_SLOT, POINT(0, 7, 0));
    MUST(c, physd_name_body(c, old, "hero"));
    run_ticks(c, 30);
    MUST(c, physd_remove(c, physd_slot(0)));
    MUST(c, physd_sync(c, PATIENCE_MS));
    const physd_frame_info before = frame_of(c);
    freeze_child(d.pid);
    const physd_ticket lost = ask_down(c, 0, 0);
    MUST(c, physd_begin_group(c));
    add_static_row(c, 30000);
    cr_assert_gt(counters_of(c).backlog, 0);
    crash(&d);
    EXPECT(c, PHYSD_DISCONNECTED, physd_update(c));
    EXPECT(c, PHYSD_NO_DAEMON, physd_reconnect(c, 0, NULL, 0));
    cr_assert(physd_has_body(c, old) && frame_of(c).tick == 30, "a failure changes nothing");

    d = daemon_start(WORDS("--manual", "--max-bodies", "100"));
    const physd_reunion reunion = reunite(c);
    cr_assert(!reunion.same_world && reunion.tick == 0 && reunion.last_tick == 30);
    cr_assert_eq(reunion.orders_lost, 30002);
    cr_assert_gt(frame_of(c).serial, before.serial);
    expect_refusal(c, PHYSD_NOT_FOUND, before.orders);
    cr_assert(world_of(c).bodies == 0 && counters_of(c).backlog == 0 && !counters_of(c).in_flight);
    physd_event jump;
    cr_assert(skip_to_event(c, PHYSD_EVENT_TIME_JUMP, &jump) && jump.tick == 0);

    const physd_body_id heir = add_cube(c, old.slot, POINT(0, 0, 0));
    cr_assert(!physd_has_body(c, old) && !physd_body_name(c, heir));
    cr_assert_eq(add_cube(c, PHYSD_FREE_SLOT, POINT(5, 0, 0)).slot, 41);
    const physd_ticket ticket = ask_down(c, 0, 0);
    cr_assert(ticket > lost + 30000 && same_body(await_hit(c, ticket).body, heir));
    EXPECT(c, PHYSD_GONE, physd_poll_hit(c, lost, &(physd_hit){0}, sizeof(physd_hit)));
    disconnect(c);
    daemon_stop(&d);
}

Test(death, with_a_journal_it_is_the_same_world_with_its_ids_names_and_owners) {
    daemon_process d = start_journaled(NULL);
    physd_connection *first = connect_to_daemon(), *c = connect_to_daemon();
    const physd_body_id ground = add_ground(c, 0);
    MUST(c, physd_own_new_bodies(c, true));
    const physd_body_id hero = add_cube(c, 1, POINT(0, 7, 0));
    MUST(c, physd_name_body(c, hero, "hero"));
    disconnect(first); // so that the index, and with it the tag of new ids, will be another
    for (int life = 0; life < 3; life++) {
        add_cube(c, PHYSD_FREE_SLOT, POINT(3 + 3 * life, 1, 0));
        make_it_last(c);
        const physd_frame_info before = frame_of(c);
        if (life == 1)
            daemon_stop(&d);
        else
            crash(&d);
        d = start_journaled(NULL);
        const physd_reunion reunion = reunite(c);
        cr_assert(reunion.same_world && reunion.tick == before.tick && reunion.orders_lost == 0);
        cr_assert(frame_of(c).hash == before.hash && frame_of(c).epoch > before.epoch);
    }
    physd_body_id found;
    MUST(c, physd_find_body(c, "hero", &found));
    cr_assert(same_body(found, hero) && world_of(c).bodies == 5);
    MUST(c, physd_apply_impulse(c, hero, VEC(1, 0, 0), NULL));
    disconnect(c);

    c = connect_to_daemon();
    await_clients(c, 0);
    cr_assert(world_of(c).bodies == 1 && physd_has_body(c, ground));
    disconnect(c);
    daemon_stop(&d);
}

typedef struct progress {
    _Atomic uint32_t lives, answers;
} progress;

// Never blocks, but in the call that reconnects. Exits if a call fails for any other reason.
static _Noreturn void play_for_ever(progress *shown) {
    physd_connection *c;
    if (physd_connect(NULL, &c, NULL) != PHYSD_OK)
        _exit(EXIT_FAILURE);
    static physd_pose poses[1000];
    for (physd_ticket ticket = 0;;) {
        if (physd_update(c) == PHYSD_DISCONNECTED && physd_reconnect(c, 0, NULL, 0) == PHYSD_OK)
            shown->lives++;
        const uint32_t slot = world_of(c).bodies;
        physd_hit hit;
        const physd_status poll = physd_poll_hit(c, ticket, &hit, sizeof hit);
        shown->answers += poll == PHYSD_OK && hit.found;
        const physd_status statuses[] = {
            physd_interpolated_poses(c, PHYSD_BY_CLOCK, poses, 1000, sizeof *poses, &(uint32_t){0}),
            slot >= 500 || physd_has_body(c, physd_slot(slot))
                ? PHYSD_OK
                : physd_add_dynamic_box(c, slot, POINT(2.0 * slot, 0, 0), VEC(1, 1, 1), 1, NULL),
            poll == PHYSD_PENDING
                ? PHYSD_OK
                : physd_ask_raycast(c, POINT(0, 9, 0), VEC(0, -1, 0), 1e6f, NULL, &ticket),
        };
        for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
            if (statuses[i] != PHYSD_OK && statuses[i] != PHYSD_DISCONNECTED)
                _exit((int)statuses[i]);
        usleep(100);
    }
}

Test(death, a_game_carries_on_at_whatever_moment_its_daemon_is_killed) {
    progress *shown =
        mmap(NULL, sizeof *shown, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    daemon_process d = daemon_start(WORDS("--rate", "2000"));
    const pid_t game = fork_child();
    if (game == 0)
        play_for_ever(shown);
    unsigned seed = 5;
    for (uint32_t life = 0; life < 12; life++) {
        while (shown->lives < life)
            usleep(500);
        for (const uint32_t answers = shown->answers; shown->answers == answers;)
            usleep(500);
        usleep((unsigned)rand_r(&seed) % 5000);
        crash(&d);
        d = daemon_start(WORDS("--rate", "2000"));
    }
    kill(game, SIGKILL);
    cr_assert_eq(await_child(game), 128 + SIGKILL);
    daemon_stop(&d);
}

// ---- Owners -------------------------------------------------------------------------------------

static void expect_a_faithful_replay(void) {
    const path physctl = built_program("physctl"), journal = private_path("journal");
    const pid_t replay = fork_child();
    if (replay == 0) {
        if (freopen("/dev/null", "w", stdout))
            execl(physctl.text, "physctl", "replay", journal.text, (char *)NULL);
        _exit(127);
    }
    cr_assert_eq(await_child(replay), 0);
}

Test(death, only_what_a_client_owns_goes_with_it_and_the_journal_replays) {
    const daemon_process d = start_journaled(NULL);
    physd_connection *c = connect_to_daemon(), *owner = connect_to_daemon();
    const physd_body_id adopted = add_cube(c, 0, POINT(0, 0, 0));
    settle(c);
    const physd_body_id earlier = add_cube(owner, 1, POINT(2, 0, 0));
    MUST(owner, physd_own_body(owner, adopted));
    MUST(owner, physd_own_body(owner, physd_slot(9)));
    expect_refusal(owner, PHYSD_NOT_FOUND, 3);
    MUST(owner, physd_own_new_bodies(owner, true));
    for (uint32_t slot = 2; slot < 500; slot++)
        add_cube(owner, slot, POINT(2.0 * slot, 0, 0));
    MUST(owner, physd_add_character(owner, 60000, NULL, NULL));
    MUST(owner, physd_begin_group_at(owner, 5));
    add_cube(owner, 700, POINT(0, 9, 0));
    MUST(owner, physd_end_group(owner));
    run_ticks(owner, 2);
    MUST(c, physd_remove(c, physd_slot(2)));
    const physd_body_id successor = add_cube(c, 2, POINT(4, 0, 0));
    settle(c);

    physd_close(owner, 0, NULL);
    await_clients(c, 0);
    run_ticks(c, 10);
    cr_assert(world_of(c).bodies == 2 && physd_has_body(c, earlier) &&
              physd_has_body(c, successor));
    disconnect(c);
    daemon_stop(&d);
    expect_a_faithful_replay();
}

// ---- With io_uring refused ----------------------------------------------------------------------

static void refuse_uring(void) {
    refuse_system_call(SYS_io_uring_setup, EPERM);
}

// Through a snapshot, a restore, a client's death, a crash and a recovery.
static uint64_t live_a_life(void (*sandbox)(void)) {
    daemon_process d = start_journaled(sandbox);
    physd_connection *c = connect_to_daemon(), *owner = connect_to_daemon();
    const physd_world_info world = world_of(c);
    cr_assert(!sandbox || strcmp(world.io, "poll") == 0);
    add_ground(c, 0);
    for (uint32_t slot = 1; slot < 10; slot++)
        add_cube(c, slot, POINT(0.3 * slot, 1.1 * slot, 0));
    MUST(c, physd_step(c, 20));
    MUST(c, physd_snapshot_file(c, private_path("saved").text, PATIENCE_MS, NULL, 0));
    MUST(c, physd_step(c, 20));
    MUST(c, physd_restore_file(c, private_path("saved").text, PATIENCE_MS, NULL, 0));
    MUST(owner, physd_own_body(owner, physd_slot(1)));
    disconnect(owner);
    await_clients(c, 0);
    MUST(c, physd_step(c, 30));
    make_it_last(c);
    crash(&d);
    d = start_journaled(sandbox);
    cr_assert_eq(reunite(c).tick, 51);
    run_ticks(c, 30);
    const uint64_t hash = frame_of(c).hash;
    cr_assert_eq(world_of(c).bodies, 9);
    disconnect(c);
    daemon_stop(&d);
    expect_a_faithful_replay();
    return hash;
}

Test(death, all_of_it_is_the_same_with_io_uring_refused) {
    const uint64_t hash = live_a_life(NULL);
    cr_assert_eq(rename(private_path("journal").text, private_path("first").text), 0);
    cr_assert_eq(live_a_life(refuse_uring), hash);
}

// ---- The supervisor -----------------------------------------------------------------------------

// The process that listens on this test's socket.
static pid_t serving_process(void) {
    const int line = daemon_dial();
    struct ucred who = {0};
    cr_assert_eq(getsockopt(line, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof who}), 0);
    cr_assert_gt(who.pid, 1);
    close(line);
    return who.pid;
}

static void lead_a_process_group(void) {
    setpgid(0, 0);
}

// The game ends by itself if its supervisor is gone, so that a failed test leaves nothing behind.
static daemon_process start_supervised(void) {
    const char *game = "trap 'echo poked' USR1; trap 'echo told' INT; trap 'exit 7' TERM; "
                       "echo playing; while kill -0 $PPID; do sleep 0.01; done";
    const daemon_process d = daemon_spawn(
        WORDS("--manual", "--journal", private_path("journal").text, "--", "sh", "-c", game),
        lead_a_process_group);
    daemon_await_ready(&d);
    assert_contains(daemon_read_line(&d).bytes, "playing");
    return d;
}

static void kill_under(physd_connection *c) {
    kill(serving_process(), SIGKILL);
    EXPECT(c, PHYSD_DISCONNECTED, physd_wait(c, PHYSD_WAIT_TICK, UINT64_MAX, PATIENCE_MS));
}

Test(death, a_supervisor_restarts_its_daemon_but_not_for_ever_and_the_game_outlives_it) {
    const daemon_process d = start_supervised();
    physd_connection *c = connect_to_daemon();
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    for (uint64_t life = 1; life <= 5; life++) {
        make_it_last(c);
        kill_under(c);
        const physd_reunion reunion = reunite(c);
        cr_assert(reunion.same_world && reunion.tick == life && physd_has_body(c, cube));
    }
    kill_under(c);
    daemon_await_log(&d, "stays down after 5 restarts");
    assert_contains(daemon_log(&d).bytes, "the daemon has died (Killed); starting it again");
    EXPECT(c, PHYSD_NO_DAEMON, physd_reconnect(c, 30, NULL, 0));
    disconnect(c);
    kill(d.pid, SIGTERM);
    cr_assert_eq(await_child(d.pid), 7);
}

Test(death, signals_go_to_the_game_and_one_to_the_whole_group_spares_the_world) {
    const daemon_process d = start_supervised();
    physd_connection *c = connect_to_daemon();
    kill(d.pid, SIGUSR1);
    assert_contains(daemon_read_line(&d).bytes, "poked");
    kill(-d.pid, SIGINT);
    assert_contains(daemon_read_line(&d).bytes, "told");
    run_ticks(c, 1);
    kill(d.pid, SIGTERM);
    cr_assert_eq(await_child(d.pid), 7);
    EXPECT(c, PHYSD_DISCONNECTED, physd_update(c));
    assert_contains(physd_last_error(c)->message, "stopped");
    disconnect(c);
}

Test(death, a_daemon_stops_cleanly_when_its_supervisor_is_killed) {
    const daemon_process d = start_supervised();
    physd_connection *c = connect_to_daemon();
    crash(&d);
    EXPECT(c, PHYSD_DISCONNECTED, physd_wait(c, PHYSD_WAIT_TICK, 1, PATIENCE_MS));
    assert_contains(physd_last_error(c)->message, "stopped");
    cr_assert_neq(access(private_path("default.sock").text, F_OK), 0);
    disconnect(c);
}

Test(death, a_daemon_that_cannot_start_is_not_tried_again_and_starts_no_game) {
    const path proof = private_path("ran");
    const daemon_process d =
        daemon_spawn(WORDS("--substeps", "1000000", "--", "touch", proof.text), NULL);
    cr_assert_eq(await_child(d.pid), 2);
    cr_assert(access(proof.text, F_OK) != 0 && !strstr(daemon_log(&d).bytes, "again"));
}
