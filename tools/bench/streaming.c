// Loading and unloading a chunk of a level beside a daemon that keeps its clock: how late that
// makes its ticks, and whether the memory of either side grows.
#include "shm/clock.h"
#include "tools/bench/bench.h"
#include "tools/bench/daemon.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { BODIES = 5000, ROW = 50, LOADS = 1000, WARM_UP_LOADS = 200, IDLE_TICKS = 120 };

// Ground, and on it rows of rocks, walls and crates, of which every fifth is dynamic and awake.
static void write_chunk(FILE *file) {
    static const char *const shapes[] = {"0", "{\"type\": \"box\", \"size\": [1, 1, 1]}",
                                         "{\"type\": \"sphere\", \"radius\": 0.5}"};
    fputs("{\"materials\": [{\"material\": 1, \"friction\": 0.9}],\n"
          " \"shapes\": [{\"geometry\": {\"type\": \"hull\", \"material\": 1, \"points\":\n"
          "   [[-0.5, -0.5, -0.5], [0.5, -0.5, -0.5], [0, -0.5, 0.5], [0, 0.5, 0]]}}],\n"
          " \"bodies\": [{\"type\": \"static\", \"shape\": {\"type\": \"heightfield\",\n"
          "   \"spacing\": 2, \"columns\": 128, \"heights\": [0",
          file);
    for (uint32_t i = 1; i < 128 * 128; i++)
        fputs(", 0", file);
    fputs("]}}", file);
    for (uint32_t i = 1; i < BODIES; i++)
        fprintf(file, ",\n  {\"type\": \"%s\", \"shape\": %s, \"position\": [%u, 0.5, %u]}",
                i % 5 ? "static" : "dynamic", shapes[i % 3], 2 + i % ROW * 2, 2 + i / ROW * 2);
    fputs("]}\n", file);
}

static physd_scene *read_chunk(const char *folder) {
    char path[64];
    snprintf(path, sizeof path, "%s/chunk.json", folder);
    FILE *file = fopen(path, "we");
    if (!file)
        die("cannot write %s", path);
    write_chunk(file);
    fclose(file);
    physd_scene *chunk = NULL;
    physd_error error;
    if (physd_read_scene_file(path, &chunk, &error) != PHYSD_OK)
        die("%s", error.message);
    unlink(path);
    return chunk;
}

static void await_tick(physd_connection *c, uint32_t ticks) {
    physd_frame_info frame;
    physd_frame(c, &frame, sizeof frame);
    must(c, physd_wait(c, PHYSD_WAIT_TICK, frame.tick + ticks, PHYSD_FOREVER));
}

// It is there for one tick at least, each time somewhere else.
static void load_and_unload(physd_connection *c, physd_scene *chunk, uint32_t round) {
    const physd_point place = {300.0 * (round % 7), 0, 300.0 * (round % 11)};
    const physd_quat turn = {0, sinf((float)round), 0, cosf((float)round)};
    uint32_t number = 0;
    must(c, physd_load_scene(c, chunk, place, turn, &number));
    must(c, physd_wait(c, PHYSD_WAIT_SCENE, number, PHYSD_FOREVER));
    must(c, physd_poll_scene(c, number, NULL, 0));
    await_tick(c, 1);
    must(c, physd_unload_scene(c, number));
    must_settle(c);
}

typedef struct lateness {
    uint64_t last_record;
    double *late_ns; // by tick
    uint32_t count;
    double longest_ns; // from when a tick was due until its frame was out
} lateness;

enum { MOST_TICKS = 1 << 16 };

static void take_ticks(const physd_connection *c, lateness *l) {
    for (physd_tick_record t;
         l->count < MOST_TICKS && physd_ticks(c, l->last_record, &t, 1, sizeof t);) {
        l->last_record = t.number;
        l->late_ns[l->count++] = (double)t.late_ns;
        l->longest_ns = fmax(l->longest_ns, (double)t.late_ns + (double)t.took_ns);
    }
}

static void report(const char *name, const char *baseline_name, double ours, double baseline,
                   double target, figure_unit unit) {
    report_figure("streaming", (figure){name, baseline_name, ours, baseline, target, unit});
}

void measure_streaming(const settings *set) {
    memory m = {0};
    const bench_daemon d = start_daemon(set->daemon_path, NULL, 0);
    physd_scene *chunk = read_chunk(d.folder);
    lateness idle = {.late_ns = must_allocate(&m, MOST_TICKS, sizeof(double))};
    await_tick(d.c, IDLE_TICKS);
    take_ticks(d.c, &idle);
    lateness busy = {idle.last_record, .late_ns = must_allocate(&m, MOST_TICKS, sizeof(double))};
    double daemon_bytes = 0, own_bytes = 0;
    for (uint32_t round = 1; round <= LOADS; round++) {
        load_and_unload(d.c, chunk, round);
        take_ticks(d.c, &busy);
        if (round == WARM_UP_LOADS) {
            daemon_bytes = resident_bytes(d.pid);
            own_bytes = resident_bytes(getpid());
        }
    }
    physd_world_info world;
    physd_world(d.c, &world, sizeof world);
    report("the daemon after 1,000 loads", "after 200", resident_bytes(d.pid), daemon_bytes, 1.05,
           IN_BYTES);
    report("the game after 1,000 loads", "after 200", resident_bytes(getpid()), own_bytes, 1.05,
           IN_BYTES);
    report("a tick's delay, p99", "when idle", percentile(busy.late_ns, busy.count, 0.99),
           percentile(idle.late_ns, idle.count, 0.99), 0, IN_NANOSECONDS);
    report("the longest delay", "when idle", percentile(busy.late_ns, busy.count, 1),
           percentile(idle.late_ns, idle.count, 1), 0, IN_NANOSECONDS);
    report("the latest frame", "a period", busy.longest_ns, (double)NS_PER_S / world.rate_hz, 1,
           IN_NANOSECONDS);
    physd_free_scene(chunk);
    stop_daemon(d);
    memory_free(&m);
}
