// The daemon's memory for each sleeping body, and for bodies that come and go.
#include "tools/bench/bench.h"
#include "tools/bench/daemon.h"

// It replaces the oldest of 1,000 bodies again and again, in free slots of 2,000,000.
static double resident_after_churn(const settings *set, uint32_t adds) {
    enum { ALIVE = 1000 };
    const bench_daemon d = start_daemon(set->daemon_path, "--max-bodies", 2000000);
    physd_body_id ids[ALIVE];
    for (uint32_t i = 0; i < adds; i++) {
        if (i >= ALIVE)
            must(d.c, physd_remove(d.c, ids[i % ALIVE]));
        must(d.c, physd_add_static_box(d.c, PHYSD_FREE_SLOT, (physd_point){2 * (i % ALIVE), 0, 0},
                                       (physd_vec3){1, 1, 1}, &ids[i % ALIVE]));
        if (i % ALIVE == 0)
            must_settle(d.c);
    }
    const double bytes = resident_bytes(d.pid);
    stop_daemon(d);
    return bytes;
}

void measure_memory(const settings *set) {
    report_figure("memory", (figure){"1,000 alive, of 2,000,000 added", "of 200,000",
                                     resident_after_churn(set, 2000000),
                                     resident_after_churn(set, 200000), 1.1, IN_BYTES});
    memory m = {0};
    stage s = {0};
    benchmark_named("sleepers")->build(&s, &m);
    const bench_daemon d = start_daemon(set->daemon_path, "--max-bodies", s.body_count);
    must(d.c, physd_set_manual_stepping(d.c, true));
    must_settle(d.c);
    const double before = resident_bytes(d.pid);
    set_stage(d.c, &s);
    must(d.c, physd_step(d.c, s.untimed_ticks));
    must_settle(d.c);
    physd_world_info info;
    physd_world(d.c, &info, sizeof info);
    if (info.awake > 0)
        die("%u of the sleepers are awake", info.awake);
    report_figure("memory",
                  (figure){"a sleeping body", "1 KiB",
                           (resident_bytes(d.pid) - before) / s.body_count, 1024, 1, IN_BYTES});
    stop_daemon(d);
    memory_free(&m);
}
