// What the places must agree on, and where they are meant to differ.
#include "tests/contract/contract.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

CONTRACT_SUITE(places);

enum { ROUNDS = 12 };

static void play(physd_connection *c, uint64_t hashes[ROUNDS]) {
    add_ground(c, 0);
    const physd_shape_def shapes[] = {physd_box(1, 1, 1), physd_sphere(0.5f),
                                      physd_capsule(0.3f, 1.2f)};
    unsigned seed = 3;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < 6; i++) {
            physd_body_def def = physd_body_defaults();
            def.shape = &shapes[i % 3];
            def.position = POINT(rand_r(&seed) % 100 * 0.02, 3 + 1.3 * i, 0.1 * i);
            MUST(c, physd_add_body(c, PHYSD_FREE_SLOT, &def, NULL));
        }
        MUST(c, physd_step(c, 25));
        const physd_hit hit = await_hit(c, ask_down(c, 1, 0));
        if (hit.body.slot != 0)
            MUST(c, physd_apply_impulse(c, hit.body, VEC(900, 0, 300), &hit.point));
        settle(c);
        MUST(c, physd_hash(c, &hashes[round], NULL));
    }
}

Test(places, the_same_game_gives_the_same_hashes) {
    const daemon_process d = daemon_start(WORDS("--manual", "--threads", "2"));
    // An earlier client gives this one another index, and so other generations, which must not
    // count.
    physd_connection *earlier = connect_to_daemon();
    physd_connection *places[] = {connect_to_daemon(), connect_embedded()};
    uint64_t hashes[2][ROUNDS];
    for (int i = 0; i < 2; i++) {
        cr_assert_str_eq(counters_of(places[i]).thread, i == 0 ? "daemon" : "embedded");
        play(places[i], hashes[i]);
        disconnect(places[i]);
    }
    cr_assert_arr_eq(hashes[0], hashes[1], sizeof *hashes);
    cr_assert_neq(hashes[0][0], hashes[0][1]);
    disconnect(earlier);
    daemon_stop(&d);
}

Test(places, embedded_answers_are_there_with_their_tickets) {
    physd_connection *c = connect_embedded();
    const physd_shape_def mesh = make_floor_mesh(100);
    physd_shape_id id;
    MUST(c, physd_add_shape(c, 0, &mesh, &id));
    const physd_shape_def shared = physd_shared(id);
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_STATIC;
    def.shape = &shared;
    MUST(c, physd_add_body(c, 0, &def, NULL));
    MUST(c, physd_step(c, 2000));
    const physd_ticket ticket = ask_down(c, 5.5, 5.2);
    cr_assert_eq(counters_of(c).in_flight, 0);
    physd_hit hit;
    MUST(c, physd_poll_hit(c, ticket, &hit, sizeof hit));
    cr_assert(hit.found && hit.tick == 2000);
    free_mesh(&mesh);
    disconnect(c);
}

Test(places, an_embedded_world_takes_the_daemons_settings_and_its_stop) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.rate_hz = 120;
    options.max_bodies = 10;
    options.simd = "generic";
    physd_connection *c = connect_with(options);
    const physd_world_info world = world_of(c);
    cr_assert(world.rate_hz == 120 && world.max_bodies == 10);
    cr_assert_str_eq(world.simd, "generic");
    MUST(c, physd_stop(c));
    EXPECT(c, PHYSD_DISCONNECTED, physd_step(c, 1));
    disconnect(c);

    options.simd = "mmx";
    physd_error error;
    cr_assert_neq(physd_connect(&options, &c, &error), PHYSD_OK);
    assert_contains(error.message, "simd must be");
    cr_assert_null(c);
}

// ---- Choosing -----------------------------------------------------------------------------------

static physd_connection *connect_anywhere(void) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_ANYWHERE;
    return connect_with(options);
}

static void expect_fallback(physd_place place, const char *thread, const char *why) {
    physd_connection *c = connect_anywhere();
    cr_assert_eq(physd_where(c), place);
    cr_assert_str_eq(counters_of(c).thread, thread);
    assert_contains(physd_why(c), why);
    MUST(c, physd_wait(c, PHYSD_WAIT_TICK, 2, PATIENCE_MS)); // it runs by the clock
    disconnect(c);
}

Test(places, anywhere_is_the_daemon_then_a_host_then_embedded) {
    expect_fallback(PHYSD_PLACE_EMBEDDED, "embedded",
                    "on the game's thread, because no daemon serves the world \"default\"");
    physd_offer_host(&ode_host);
    expect_fallback(PHYSD_PLACE_HOST, "host", "host engine's own, because no daemon serves");

    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_anywhere();
    cr_assert(physd_where(c) == PHYSD_PLACE_DAEMON && !physd_why(c) && world_of(c).manual);
    disconnect(c);
    c = connect_embedded();
    assert_contains(physd_why(c), "the options ask for that");
    disconnect(c);
    daemon_stop(&d);
}

Test(places, a_daemon_that_does_not_answer_is_passed_over_but_a_bad_name_is_not) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    freeze_child(d.pid);
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_ANYWHERE;
    options.timeout_ms = 20;
    physd_connection *c;
    cr_assert_eq(physd_connect(&options, &c, NULL), PHYSD_OK);
    assert_contains(physd_why(c), "the daemon does not answer");
    kill(d.pid, SIGCONT);
    MUST(c, physd_reconnect(c, 0, NULL, 0));
    cr_assert_eq(physd_where(c), PHYSD_PLACE_EMBEDDED, "reconnecting never changes the place");
    disconnect(c);
    options.name = "../up";
    cr_assert_eq(physd_connect(&options, &c, NULL), PHYSD_INVALID);
    daemon_stop(&d);
}

// ---- The example game ---------------------------------------------------------------------------

static daemon_process start_program(const char *name) {
    const path program = built_program(name);
    int output[2] = {-1, -1};
    cr_assert_eq(pipe(output), 0);
    const daemon_process game = {.pid = fork_child(), .output = output[0]};
    if (game.pid == 0) {
        dup2(output[1], STDOUT_FILENO);
        execl(program.text, name, (char *)NULL);
        _exit(127);
    }
    close(output[1]);
    return game;
}

static void expect_a_crate_to_fall(const daemon_process *game) {
    assert_contains(daemon_read_line(game).bytes, "10 of 10 crates stand");
    assert_contains(daemon_read_line(game).bytes, "is hit");
    text line;
    do
        line = daemon_read_line(game);
    while (strstr(line.bytes, "Bang"));
    assert_contains(line.bytes, " of 10 crates stand");
}

// One object file, linked three ways. The tools' tests play it to its end.
Test(places, the_example_game_runs_unchanged_in_each) {
    const daemon_process lost = start_program("shooting_range");
    cr_assert_eq(await_child(lost.pid), 1, "libphysd alone has nowhere else to go");

    const daemon_process embedded = start_program("shooting_range_embedded"),
                         hosted = start_program("shooting_range_ode");
    assert_contains(daemon_read_line(&embedded).bytes, "runs on the game's thread");
    assert_contains(daemon_read_line(&hosted).bytes, "is the host engine's own");
    const daemon_process d = daemon_start(WORDS("--name", "default"));
    const daemon_process games[] = {embedded, hosted, start_program("shooting_range")};
    for (size_t i = 0; i < sizeof games / sizeof *games; i++)
        expect_a_crate_to_fall(&games[i]);
    daemon_stop(&d);
}
