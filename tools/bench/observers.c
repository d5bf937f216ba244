// What being watched costs a tick, by the daemon's own records.
#include "shm/clock.h"
#include "tools/bench/bench.h"
#include "tools/bench/daemon.h"

enum { OBSERVERS = 4, ROUNDS = 6, TICKS = 30, PATIENCE_MS = 10000 };

// Each observer follows every frame. The benchmark's own connection reads none meanwhile.
static void run_round(physd_connection *c, uint32_t observer_count, double *took_ns) {
    physd_options options = physd_options_defaults();
    options.observer = true;
    physd_connection *observers[OBSERVERS];
    physd_error error;
    for (uint32_t i = 0; i < observer_count; i++)
        if (physd_connect(&options, &observers[i], &error) != PHYSD_OK)
            die("%s", error.message);
    physd_timing_totals before;
    physd_timing(c, &before, sizeof before);
    physd_tick_record ticks[TICKS];
    while (physd_ticks(c, before.ticks + 1, ticks, TICKS, sizeof *ticks) < TICKS) {
        nanosleep(&(struct timespec){.tv_nsec = 5 * NS_PER_MS}, NULL);
        for (uint32_t i = 0; i < observer_count; i++)
            must(observers[i], physd_update(observers[i]));
    }
    for (uint32_t i = 0; i < TICKS; i++)
        took_ns[i] = (double)ticks[i].took_ns;
    for (uint32_t i = 0; i < observer_count; i++)
        physd_close(observers[i], PATIENCE_MS, NULL);
}

void measure_observers(const settings *set) {
    memory m = {0};
    stage s = {0};
    benchmark_named("pyramids")->build(&s, &m);
    const bench_daemon d = start_daemon(set->daemon_path, NULL, 0);
    set_stage(d.c, &s);
    double alone[ROUNDS][TICKS], watched[ROUNDS][TICKS];
    for (uint32_t round = 0; round < ROUNDS; round++) {
        run_round(d.c, 0, alone[round]);
        run_round(d.c, OBSERVERS, watched[round]);
    }
    stop_daemon(d);
    memory_free(&m);
    report_figure("observers",
                  (figure){"a tick with 4 observers", "with none",
                           percentile((double *)watched, ROUNDS * TICKS, 0.5),
                           percentile((double *)alone, ROUNDS * TICKS, 0.5), 0, IN_NANOSECONDS});
}
