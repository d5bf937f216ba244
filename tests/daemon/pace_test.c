// The clock: its rule on made-up times, and a real daemon that is held up.
#include "shm/pace.h"
#include "tests/support/game.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

TestSuite(pace, .fini = clean_up, .timeout = 60);

static uint32_t run_due_ticks(pace *p, uint64_t now_ns) {
    uint32_t ticks = 0;
    for (; pace_deadline_ns(p) <= now_ns; ticks++)
        pace_advance(p, now_ns);
    return ticks;
}

Test(pace, the_schedule_does_not_drift) {
    pace p = {.rate_hz = 60};
    uint64_t planned_ns = 0;
    for (int tick = 0; tick < 60 * 3600; tick++)
        planned_ns = pace_advance(&p, pace_deadline_ns(&p) + NS_PER_MS);
    cr_assert(planned_ns == 3600 * NS_PER_S && p.overruns == 0);
}

Test(pace, a_short_delay_is_caught_up_and_a_long_one_slips) {
    pace p = {.rate_hz = 100};
    cr_assert_eq(run_due_ticks(&p, 45 * NS_PER_MS), 4);
    cr_assert(pace_deadline_ns(&p) == 50 * NS_PER_MS && p.overruns == 0);
    cr_assert_eq(run_due_ticks(&p, 1003 * NS_PER_MS), 1);
    cr_assert(pace_deadline_ns(&p) == 1013 * NS_PER_MS && p.overruns == 1);
}

Test(pace, a_daemon_that_was_stopped_slips_and_counts_it) {
    const daemon_process d = daemon_start(WORDS("--rate", "100"));
    physd_connection *c = connect_to_daemon();
    freeze_child(d.pid);
    MUST(c, physd_update(c));
    const physd_frame_info before = frame_of(c);
    const uint64_t overruns = world_of(c).overruns;
    usleep(300 * 1000);
    kill(d.pid, SIGCONT);
    MUST(c, physd_wait(c, PHYSD_WAIT_TICK, before.tick + 2, PATIENCE_MS));
    const physd_frame_info after = frame_of(c);
    const uint64_t periods = (after.planned_ns - before.planned_ns) / (10 * NS_PER_MS);
    cr_assert_gt(world_of(c).overruns, overruns);
    cr_assert_geq(periods - (after.tick - before.tick), 25, "the missed ticks were not run");
    daemon_await_log(&d, "the world does not keep its rate of 100 Hz: ");
    disconnect(c);
    daemon_stop(&d);
}

Test(pace, a_pause_runs_no_tick_and_is_no_overrun) {
    const daemon_process d = daemon_start(WORDS("--rate", "100"));
    physd_connection *c = connect_to_daemon();
    MUST(c, physd_set_manual_stepping(c, true));
    settle(c);
    const uint64_t tick = frame_of(c).tick;
    EXPECT(c, PHYSD_TIMEOUT, physd_wait(c, PHYSD_WAIT_TICK, tick + 1, 100));
    const uint64_t resumed_ns = clock_now_ns();
    MUST(c, physd_set_manual_stepping(c, false));
    settle(c);
    cr_assert_gt(frame_of(c).deadline_ns, resumed_ns);
    disconnect(c);
    daemon_stop(&d);
}

Test(pace, a_capacity_that_runs_out_is_published_and_logged) {
    const daemon_process d = daemon_start(WORDS("--manual", "--max-contacts", "8"));
    physd_connection *c = connect_to_daemon();
    add_ground(c, 0);
    for (uint32_t i = 1; i < 20; i++)
        add_cube(c, i, POINT(2.0 * i, 0.5, 0));
    run_ticks(c, 1);
    const physd_world_info world = world_of(c);
    cr_assert(world.shortage_tick == 1 && world.shortage.status == PHYSD_CAPACITY);
    while (!strstr(daemon_log(&d).bytes, world.shortage.message))
        usleep(1000);
    disconnect(c);
    daemon_stop(&d);
}
