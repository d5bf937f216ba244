// Clients that die, flood, freeze and scribble, and what that costs the daemon and the others.
#include "client/connection.h"
#include "tests/support/game.h"
#include "tests/support/holdings.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

TestSuite(harm, .fini = clean_up, .timeout = 120);

// ---- Clients that are killed --------------------------------------------------------------------

static void die_within(unsigned microseconds, unsigned *seed) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    const struct itimerspec when = {.it_value.tv_nsec = 1 + rand_r(seed) % microseconds * 1000L};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 || timer_settime(timer, 0, &when, NULL))
        _exit(EXIT_FAILURE);
}

enum { DEEDS = 8, SLOTS = 64 };

// Each leaves something of the client's in the daemon. Many are refused, which is as good.
static void do_deed(physd_connection *c, int deed, uint32_t slot, const physd_shape_def *mesh) {
    static const physd_ray rays[3500] = {[0 ... 3499] = {.direction.y = -1, .max_distance = 9}};
    physd_ticket ticket = 0;
    if (deed == 0 || deed == 1)
        physd_begin_group_at(c, deed ? UINT64_MAX : 0);
    if (deed <= 2)
        physd_add_dynamic_box(c, slot, POINT(2.0 * slot, 0, 0), VEC(1, 1, 1), 1, NULL);
    if (deed == 0 || deed == 1)
        physd_end_group(c);
    if (deed == 3)
        physd_add_shape(c, slot % 2, mesh, NULL);
    if (deed == 4)
        physd_ask_raycasts(c, rays, sizeof rays / sizeof *rays, sizeof *rays, NULL, &ticket);
    if (deed == 5)
        physd_snapshot(c, memfd_create("snapshot", 0), &ticket);
    if (deed == 6)
        physd_step(c, 2);
    if (deed == 7)
        physd_remove_shape(c, physd_shape_slot(slot % 2));
    physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS);
}

// A quarter die as they connect. The others' time starts once they have, however slow that is.
static _Noreturn void live_briefly(unsigned seed, const physd_shape_def *mesh) {
    if (rand_r(&seed) % 4 == 0)
        die_within(600, &seed);
    physd_connection *c;
    if (physd_connect(NULL, &c, NULL) != PHYSD_OK || physd_own_new_bodies(c, true) != PHYSD_OK)
        _exit(EXIT_FAILURE);
    die_within(800, &seed);
    for (int i = 0; i < 6; i++)
        do_deed(c, rand_r(&seed) % DEEDS, (uint32_t)rand_r(&seed) % SLOTS, mesh);
    for (;;)
        pause();
}

static void kill_clients(unsigned count, const physd_shape_def *mesh) {
    enum { AT_ONCE = 5 };
    for (unsigned seed = 0; seed < count; seed += AT_ONCE) {
        pid_t children[AT_ONCE];
        for (unsigned i = 0; i < AT_ONCE; i++)
            if ((children[i] = fork_child()) == 0)
                live_briefly((seed + i) * 2654435761U, mesh);
        for (unsigned i = 0; i < AT_ONCE; i++)
            cr_assert_eq(await_child(children[i]), 128 + SIGKILL);
    }
}

// Channels are freed, and files closed, a moment after the frame that shows their client gone.
static holdings holdings_at_rest(const daemon_process *d, physd_connection *c, holdings idle) {
    await_clients(c, 0);
    MUST(c, physd_clear(c));
    MUST(c, physd_snapshot_file(c, private_path("rest").text, PATIENCE_MS, NULL, 0));
    holdings h = holdings_of(d->pid);
    for (int tries = 0; tries < 2000 && (h.descriptors != idle.descriptors ||
                                         h.shared_mappings != idle.shared_mappings);
         tries++) {
        usleep(10000);
        h = holdings_of(d->pid);
    }
    cr_assert_eq(h.descriptors, idle.descriptors);
    cr_assert_eq(h.shared_mappings, idle.shared_mappings);
    return h;
}

// It closes its copies of a client's descriptors after the welcome, and before it hears the next.
static void await_handshakes(void) {
    const int line = daemon_dial();
    cr_assert(shutdown(line, SHUT_WR) == 0 && read(line, &(char){0}, 1) == 0);
    close(line);
}

// The daemon starts its helper threads when it first needs them.
static void warm_up(const physd_shape_def *mesh) {
    physd_connection *c = connect_to_daemon();
    MUST(c, physd_own_new_bodies(c, true));
    for (int deed = 0; deed < DEEDS; deed++) {
        do_deed(c, deed, 0, mesh);
        while (physd_shape_ready(c, physd_shape_slot(0)) == PHYSD_PENDING)
            MUST(c, physd_update(c));
    }
    physd_close(c, PATIENCE_MS, NULL);
}

Test(harm, a_thousand_killed_clients_leave_nothing_behind) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    const physd_shape_def mesh = make_floor_mesh(16);
    catch_up(c);
    await_handshakes();
    const holdings idle = holdings_of(d.pid);
    warm_up(&mesh);
    const holdings before = holdings_at_rest(&d, c, idle);
    kill_clients(1000, &mesh);
    await_clients(c, 0);
    cr_assert_eq(world_of(c).bodies, 0, "each owned its bodies");
    const holdings after = holdings_at_rest(&d, c, idle);
#ifndef __SANITIZE_ADDRESS__ // which holds on to what is freed, and reports leaks itself
    cr_assert_eq(after.mappings, before.mappings);
    // The heap keeps some of what is freed, but not half a page for each client.
    cr_assert_lt(after.memory_kib, before.memory_kib + 2000, "%ld KiB became %ld",
                 before.memory_kib, after.memory_kib);
#else
    (void)before, (void)after;
#endif
    free_mesh(&mesh);
    disconnect(c);
    daemon_stop(&d);
}

// ---- Bad neighbours -----------------------------------------------------------------------------

static physd_connection *connect_as(const char *name) {
    physd_options options = physd_options_defaults();
    options.client_name = name;
    options.backlog_bytes = 1 << 20;
    options.timeout_ms = PATIENCE_MS;
    physd_connection *c;
    if (physd_connect(&options, &c, NULL) != PHYSD_OK)
        _exit(EXIT_FAILURE);
    return c;
}

static _Noreturn void flood(const char *name) {
    physd_connection *c = connect_as(name);
    for (physd_ticket ticket = 0;; physd_forget(c, ticket)) {
        physd_apply_impulse(c, physd_slot(0), VEC(0, 1, 0), NULL);
        physd_ask_overlap_sphere(c, POINT(0, 0, 0), 1000, NULL, &ticket);
    }
}

// All over its channel, and most densely over the first cursors; then again, on a new one. The
// daemon looks at the answer ring only when it has an answer, hence the question.
static _Noreturn void scribble(void) {
    for (unsigned seed = 1;;) {
        physd_connection *c = connect_as("scribbler");
        physd_ask_overlap_sphere(c, POINT(0, 0, 0), 1000, NULL, &(physd_ticket){0});
        unsigned char *bytes = c->place.channel;
        for (size_t left = 1 << 16; left > 0; left--) {
            const size_t span = left % 2 ? c->place.welcome.channel.size : 1 << 13;
            bytes[(size_t)rand_r(&seed) % span] = (unsigned char)rand_r(&seed);
        }
        connection_destroy(c); // which reads none of that
    }
}

static physd_client_info client_named(physd_connection *c, const char *name) {
    physd_client_info clients[64];
    uint32_t count = 0;
    MUST(c, physd_clients(c, clients, 64, sizeof *clients, &count));
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(clients[i].name, name) == 0)
            return clients[i];
    return (physd_client_info){0};
}

Test(harm, beside_a_flood_a_frozen_client_and_a_scribbler_a_fourth_gets_all_its_answers) {
    enum { BODIES = 200, ROUND = 50 };
    const daemon_process d = daemon_start(WORDS("--rate", "60"));
    physd_connection *c = connect_to_daemon();
    add_static_row(c, BODIES);
    settle(c);
    const pid_t frozen = fork_child();
    if (frozen == 0)
        flood("frozen");
    while (client_named(c, "frozen").orders < 100)
        catch_up(c);
    freeze_child(frozen);
    if (fork_child() == 0)
        flood("flood");
    if (fork_child() == 0)
        scribble();

    const uint64_t first_tick = frame_of(c).tick;
    uint64_t asked = 0, right = 0;
    while (asked < 2000 || client_named(c, "flood").orders < 20000 ||
           frame_of(c).tick < first_tick + 10 || !strstr(daemon_log(&d).bytes, "dropped client")) {
        physd_ticket round[ROUND];
        for (uint64_t i = 0; i < ROUND; i++)
            round[i] = ask_down(c, 2.0 * (double)((asked + i) % BODIES), 0);
        for (uint64_t i = 0; i < ROUND; i++, asked++) {
            const physd_hit hit = await_hit(c, round[i]);
            right += hit.found && hit.body.slot == asked % BODIES;
        }
        settle(c);
    }
    cr_assert(right == asked && counters_of(c).in_flight == 0);
    assert_contains(daemon_log(&d).bytes, "it wrote nonsense over its");
    cr_assert_neq(client_named(c, "frozen").id, 0, "a client may sit in a debugger");
    disconnect(c);
    daemon_stop(&d);
}

// ---- The state segment --------------------------------------------------------------------------

Test(harm, a_client_cannot_write_the_state_that_it_has_mapped) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    void *state = (void *)c->state;
    cr_assert_neq(mprotect(state, 4096, PROT_READ | PROT_WRITE), 0);
    cr_assert_neq(madvise(state, 4096, MADV_REMOVE), 0);
    const pid_t writer = fork_child();
    if (writer == 0) {
        signal(SIGSEGV, SIG_DFL);
        *(volatile char *)state = 1;
        _exit(EXIT_SUCCESS);
    }
    cr_assert_eq(await_child(writer), 128 + SIGSEGV);
    run_ticks(c, 1);
    disconnect(c);
    daemon_stop(&d);
}
