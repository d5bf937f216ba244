// What a checkpoint and a rewind cost, with 1,000 bodies awake in a pile and 100,000 asleep.
#include "tools/bench/bench.h"

#include "shm/clock.h"

enum { FALLING_TICKS = 300, RESTING_TICKS = 100 };

static double time_ns(physd_connection *c, physd_status (*call)(physd_connection *, uint32_t),
                      uint32_t argument) {
    const uint64_t start = clock_now_ns();
    must(c, call(c, argument));
    must(c, physd_update(c)); // which publishes the frame, as a step does
    return (double)(clock_now_ns() - start);
}

// Each checkpoint replaces the one before, and each has a tick's changes to keep or to undo.
static void measure(physd_connection *c, const char *name, uint32_t ticks) {
    figure f = {name, "a tick", .target = 1};
    for (uint32_t i = 0; i < ticks; i++) {
        f.baseline += time_ns(c, physd_step, 1) / ticks;
        f.ours += time_ns(c, physd_checkpoint, 0) / ticks;
        time_ns(c, physd_step, 1);
        f.ours += time_ns(c, physd_rewind, 0) / ticks;
    }
    must_settle(c);
    physd_world_info info;
    physd_world(c, &info, sizeof info);
    if (info.awake != 1000 || info.bodies < 101000)
        die("%u of %u bodies are awake for the rollback", info.awake, info.bodies);
    report_figure("a checkpoint and a rewind", f);
}

// The pile waits in the air until the sleepers sleep.
void measure_rollback(const settings *set) {
    memory m = {0};
    stage s = {0};
    build_rollback(&s, &m);
    void *world = our_engine.create(&s, set->threads);
    physd_connection *c = our_connection(world);
    physd_body_def def = physd_body_defaults();
    for (uint32_t falls = 0; falls < 2; falls++) {
        def.gravity_scale = (float)falls;
        for (uint32_t i = s.first_restless; i < s.body_count; i++)
            must(c, physd_set_body(c, physd_slot(i), &def, PHYSD_SET_BODY_GRAVITY_SCALE));
        must(c, falls ? physd_checkpoint(c, 0) : physd_step(c, 60));
    }
    measure(c, "over the pile's 300 ticks", FALLING_TICKS);
    measure(c, "once the pile is at rest", RESTING_TICKS);
    our_engine.destroy(world);
    memory_free(&m);
}
