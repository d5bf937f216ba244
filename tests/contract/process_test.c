// The library gets along with what a game does to its process: forks, timers and traps.
#include "client/physd_traffic.h"
#include "shm/address.h"
#include "tests/contract/contract.h"

#include <fenv.h>
#include <float.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

CONTRACT_SUITE(process);

// ---- Forks --------------------------------------------------------------------------------------

Test(process, a_forked_child_keeps_no_client_alive) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    int hold[2];
    cr_assert_eq(pipe(hold), 0);
    const pid_t game = fork_child();
    if (game == 0) {
        physd_connection *c;
        close(hold[1]);
        if (physd_connect(NULL, &c, NULL) || physd_own_new_bodies(c, true) ||
            physd_add_static_box(c, 0, POINT(0, 0, 0), VEC(1, 1, 1), NULL) ||
            physd_sync(c, PATIENCE_MS))
            _exit(1);
        _exit(fork() == 0 && read(hold[0], &(char){0}, 1)); // the child outlives the game
    }
    cr_assert_eq(await_child(game), 0);
    physd_connection *c = connect_to_daemon();
    await_clients(c, 0);
    catch_up(c);
    cr_assert_eq(world_of(c).bodies, 0);
    close(hold[1]);
    disconnect(c);
    daemon_stop(&d);
}

Test(process, a_forked_child_cannot_disturb_its_parents_connection) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon();
    const physd_body_id cube = add_cube(c, 0, POINT(0, 0, 0));
    settle(c);
    const pid_t child = fork_child();
    if (child == 0) {
        physd_connection *own;
        _exit(!(physd_remove(c, cube) == PHYSD_DISCONNECTED && strstr(LAST_MESSAGE(c), "forked") &&
                physd_update(c) == PHYSD_DISCONNECTED && physd_has_body(c, cube) &&
                physd_reconnect(c, 0, NULL, 0) == PHYSD_DISCONNECTED &&
                physd_close(c, 0, NULL) == PHYSD_OK &&
                physd_connect(NULL, &own, NULL) == PHYSD_OK));
    }
    cr_assert_eq(await_child(child), 0);
    run_ticks(c, 1);
    cr_assert(physd_has_body(c, cube));
    disconnect(c);
    daemon_stop(&d);
}

// It needs the workers, and waits for the builder. Returns the hash, or 0.
static uint64_t use_shape_and_step(physd_connection *c, physd_shape_id id) {
    const physd_shape_def shared = physd_shared(id);
    physd_body_def floor = physd_body_defaults();
    floor.type = PHYSD_BODY_STATIC;
    floor.shape = &shared;
    physd_body_id body;
    uint64_t hash = 0;
    if (physd_add_body(c, PHYSD_FREE_SLOT, &floor, &body) == PHYSD_OK &&
        physd_step(c, 3) == PHYSD_OK && physd_sync(c, PATIENCE_MS) == PHYSD_OK &&
        physd_has_body(c, body))
        physd_hash(c, &hash, NULL);
    return hash;
}

Test(process, an_embedded_world_goes_on_in_a_forked_child) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.threads = 3;
    physd_connection *c = connect_with(options);
    const physd_shape_def mesh = make_floor_mesh(200);
    for (uint32_t i = 0; i < 3000; i++)
        add_cube(c, i, POINT(2.0 * i, 1, 0));
    run_ticks(c, 1);
    physd_shape_id building;
    MUST(c, physd_add_shape(c, 0, &mesh, &building));
    int results[2];
    cr_assert_eq(pipe(results), 0);
    const pid_t child = fork_child();
    const uint64_t hash = use_shape_and_step(c, building);
    if (child == 0)
        _exit(physd_close(c, 0, NULL) || write(results[1], &hash, sizeof hash) < 0);
    cr_assert_eq(await_child(child), 0);
    uint64_t childs = 0;
    cr_assert(read(results[0], &childs, sizeof childs) > 0 && hash && childs == hash);
    free_mesh(&mesh);
    disconnect(c);
}

// ---- A daemon that is stopped -------------------------------------------------------------------

static void ignore(int signal) {
    (void)signal;
}

// Leaves so many callers in the socket's queue that the next has to wait.
static void fill_queue(void) {
    struct sockaddr_un to = {AF_UNIX, ""};
    const path name = private_path("default" ADDRESS_SOCKET_SUFFIX);
    memcpy(to.sun_path, name.text, strnlen(name.text, sizeof to.sun_path - 1));
    for (int refused = 0; !refused;) {
        const int line = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
        refused = connect(line, (const struct sockaddr *)&to, sizeof to);
        close(line);
    }
}

Test(process, a_timer_signal_defeats_no_time_out) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon(), *second;
    freeze_child(d.pid);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    physd_options options = physd_options_defaults();
    options.timeout_ms = 50;
    physd_error error;
    cr_assert_eq(physd_connect(&options, &second, &error), PHYSD_TIMEOUT);
    assert_contains(error.message, "does not answer");
    fill_queue();
    cr_assert_eq(physd_connect(&options, &second, &error), PHYSD_TIMEOUT);
    assert_contains(error.message, "cannot connect");
    MUST(c, physd_step(c, 1));
    EXPECT(c, PHYSD_TIMEOUT, physd_sync(c, 50));
    cr_assert_eq(physd_close(c, 50, NULL), PHYSD_TIMEOUT);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

Test(process, the_counters_tell_how_long_the_daemon_has_been_silent) {
    const daemon_process d = daemon_start(WORDS("--manual"));
    physd_connection *c = connect_to_daemon(), *embedded = connect_embedded();
    freeze_child(d.pid);
    usleep(200 * 1000);
    cr_assert_geq(counters_of(c).silent_ms, 200);
    cr_assert_eq(counters_of(embedded).silent_ms, 0);
    kill(d.pid, SIGCONT);
    while (counters_of(c).silent_ms >= 200)
        usleep(1000);
    disconnect(embedded);
    disconnect(c);
    daemon_stop(&d);
}

// ---- Floating-point traps -----------------------------------------------------------------------

enum { TRAPS = FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO };

// Not inlined, so that it is the library which first computes with the values.
__attribute__((noinline)) static void give_bad_values(physd_connection *c, float f, double d) {
    const physd_body_id cube = physd_slot(0);
    const physd_point origin = {0};
    const physd_vec3 one = {1, 1, 1}, bad = {0, f, 0};
    const physd_point far = {0, 0, d};
    const physd_vec3 points[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, bad};
    const physd_shape_def hull = physd_hull(points, 4);
    const physd_ray ray = {far, one, 1};
    physd_ticket ticket;
    physd_pose pose;
    physd_traffic traffic;
    const physd_status outcomes[] = {
        physd_apply_impulse(c, cube, bad, NULL),
        physd_apply_impulse(c, cube, one, &far),
        physd_apply_torque_impulse(c, cube, bad),
        physd_apply_force(c, cube, bad, NULL, 1),
        physd_move_kinematic(c, cube, &far, &(physd_quat){.w = f}, 1),
        physd_set_position(c, cube, far),
        physd_set_gravity(c, bad),
        physd_set_speed_caps(c, f, 1),
        physd_set_bounds(c, origin, far),
        physd_set_material(c, 1, f, 0, 0),
        physd_add_static_box(c, 1, far, one, NULL),
        physd_add_static_box(c, 1, origin, bad, NULL),
        physd_add_dynamic_box(c, 1, origin, one, f, NULL),
        physd_add_shape(c, 0, &hull, NULL),
        physd_ask_raycast(c, origin, one, f, NULL, &ticket),
        physd_ask_raycasts(c, &ray, 1, sizeof ray, NULL, &ticket),
        physd_ask_overlap_sphere(c, origin, f, NULL, &ticket),
        physd_ask_move_character(c, cube, bad, &ticket),
        physd_remove_zone(c, 0, f),
        physd_interpolated_pose(c, cube, f, &pose, sizeof pose),
        physd_traffic_tables(c, f, &traffic, sizeof traffic),
    };
    for (size_t i = 0; i < sizeof outcomes / sizeof *outcomes; i++)
        if (outcomes[i] != PHYSD_INVALID)
            cr_assert_fail("call %zu gave %s", i, physd_status_name(outcomes[i]));
    MUST(c, physd_traffic_tables(c, 1, &traffic, sizeof traffic));
    physd_scatter(&traffic, far, 0, 1, &(physd_transform){0});
}

HOSTED_CONTRACT(process, a_bad_value_fails_the_call_of_a_game_that_traps) {
    add_cube(c, 0, POINT(0, 0, 0));
    feenableexcept(TRAPS);
    const int traps = fegetexcept();
    give_bad_values(c, NAN, (double)NAN);
    give_bad_values(c, __builtin_nansf(""), __builtin_nans(""));
    give_bad_values(c, INFINITY, (double)INFINITY);
    give_bad_values(c, FLT_MAX, DBL_MAX);

    // A direction and a rotation may have any length.
    physd_body_def def = physd_body_defaults();
    def.rotation = (physd_quat){FLT_MAX, 0, 0, FLT_MAX};
    MUST(c, physd_set_body(c, physd_slot(0), &def, PHYSD_SET_BODY_ROTATION));
    physd_ticket ticket;
    MUST(c, physd_ask_raycast(c, POINT(0, 9, 0), VEC(0, -FLT_MAX, 0), 20, NULL, &ticket));
    cr_assert(await_hit(c, ticket).found);
    run_ticks(c, 2);
    cr_assert_eq(fegetexcept(), traps);
    fedisableexcept(TRAPS);
}

Test(process, a_bad_place_on_a_lane_is_none_for_a_game_that_traps) {
    const physd_road_row road = {.arc_count = 1};
    const physd_arc_row arc = {.length = 10};
    const physd_traffic t = {.roads = &road, .road_rows = 1, .arcs = &arc, .arc_rows = 1};
    physd_point at;
    feenableexcept(TRAPS);
    cr_assert_not(physd_lane_position(&t, 0, __builtin_nansf(""), 0, &at, NULL));
    cr_assert_not(physd_lane_position(&t, 0, 0, __builtin_nans(""), &at, NULL));
    cr_assert(physd_lane_position(&t, 0, 0, DBL_MAX, &at, NULL), "which is its end");
    fedisableexcept(TRAPS);
}
