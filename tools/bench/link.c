// The cost of the link between a game and a real daemon, each figure beside a bare baseline.
#include "tools/bench/baselines.h"
#include "tools/bench/bench.h"
#include "tools/bench/daemon.h"

#include "shm/clock.h"

#include <stdio.h>
#include <unistd.h>

enum {
    ORDERS = 2000000,
    TRIPS = 200000,
    LIGHT_ASKS = 1000,
    POSES = 100000,
    COPIES = 51,
    FAST_RATE_HZ = 250, // for enough ticks to have a 99th percentile in a few seconds
    FAST_TICKS = 500,
    IDLE_S = 2,
};

// Unit cubes in rows, 3 m apart, in the slots from 0.
static void add_cubes(physd_connection *c, uint32_t count, physd_body_type type) {
    enum { ROW = 100 };
    const physd_shape_def cube = physd_box(1, 1, 1);
    physd_body_def def = physd_body_defaults();
    def.type = type;
    def.shape = &cube;
    def.can_sleep = false;
    must(c, physd_set_gravity(c, (physd_vec3){0, 0, 0}));
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t x = i % ROW, z = i / ROW;
        def.position = (physd_point){3.0 * x, 0, 3.0 * z};
        must(c, physd_add_body(c, i, &def, NULL));
    }
    must_settle(c);
}

static void ask_and_spin(physd_connection *c) {
    physd_ticket ticket = 0;
    must(c,
         physd_ask_raycast(c, (physd_point){0, 5, 0}, (physd_vec3){0, -1, 0}, 10, NULL, &ticket));
    physd_hit hit;
    physd_status status = PHYSD_PENDING;
    while (status == PHYSD_PENDING)
        status = physd_poll_hit(c, ticket, &hit, sizeof hit);
    must(c, status);
}

// ---- The figures, in nanoseconds ----------------------------------------------------------------

// The game's own time. The orders go on for long enough to outrun any ring.
static double order_ns(bench_daemon d) {
    static const physd_vec3 impulses[] = {{-1, 0, 0}, {1, 0, 0}};
    add_cubes(d.c, 1, PHYSD_BODY_DYNAMIC);
    const uint64_t start = clock_now_ns();
    for (uint32_t i = 0; i < ORDERS; i++)
        must(d.c, physd_apply_impulse(d.c, physd_slot(0), impulses[i % 2], NULL));
    const uint64_t elapsed = clock_now_ns() - start;
    must_settle(d.c);
    return (double)elapsed / ORDERS;
}

static double spinning_answer_ns(bench_daemon d) {
    ask_and_spin(d.c);
    const uint64_t start = clock_now_ns();
    for (uint32_t i = 0; i < TRIPS; i++)
        ask_and_spin(d.c);
    return (double)(clock_now_ns() - start) / TRIPS;
}

// Uneven pauses spread the questions over the daemon's cycle.
static double usual_answer_ns(bench_daemon d) {
    add_cubes(d.c, 100, PHYSD_BODY_DYNAMIC);
    double times[LIGHT_ASKS];
    for (uint32_t i = 0; i < LIGHT_ASKS; i++) {
        usleep(i * 617 % 2000);
        const uint64_t start = clock_now_ns();
        ask_and_spin(d.c);
        times[i] = (double)(clock_now_ns() - start);
    }
    return percentile(times, LIGHT_ASKS, 0.99);
}

static double poses_ns(bench_daemon d) {
    add_cubes(d.c, POSES, PHYSD_BODY_STATIC);
    memory m = {0};
    physd_pose *poses = must_allocate(&m, POSES, sizeof *poses);
    double times[COPIES];
    for (uint32_t i = 0, count = 0; i < COPIES; i++) {
        const uint64_t start = clock_now_ns();
        must(d.c, physd_poses(d.c, poses, POSES, sizeof *poses, &count));
        times[i] = (double)(clock_now_ns() - start);
    }
    memory_free(&m);
    return percentile(times, COPIES, 0.5);
}

// Until a spinning client has the frame of an empty world, which is later than the tick's start.
static double lateness_ns(bench_daemon d) {
    double late[FAST_TICKS];
    physd_frame_info frame;
    must(d.c, physd_update(d.c));
    physd_frame(d.c, &frame, sizeof frame);
    for (uint32_t i = 0; i < FAST_TICKS; i++) {
        for (const uint64_t seen = frame.tick; frame.tick == seen;) {
            must(d.c, physd_update(d.c));
            physd_frame(d.c, &frame, sizeof frame);
        }
        late[i] = (double)(clock_now_ns() - frame.planned_ns);
    }
    return percentile(late, FAST_TICKS, 0.99);
}

static double cpu_ns(pid_t pid) {
    clockid_t clock = 0;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        die("cannot read the daemon's processor time");
    return (double)used.tv_sec * NS_PER_S + (double)used.tv_nsec;
}

static double idle_ns_a_second(bench_daemon d) {
    const double before = cpu_ns(d.pid);
    sleep(IDLE_S);
    return (cpu_ns(d.pid) - before) / IDLE_S;
}

static double ring_ns(void) {
    return bare_ring_ns(ORDERS);
}

static double round_trip_ns(void) {
    return bare_round_trip_ns(TRIPS);
}

static double tick_ns(void) {
    return (double)NS_PER_S / STAGE_RATE_HZ;
}

static double copy_ns(void) {
    return bare_copy_ns(POSES * sizeof(physd_pose), COPIES);
}

static double sleep_ns(void) {
    return bare_lateness_ns(FAST_RATE_HZ, FAST_TICKS);
}

static double second_ns(void) {
    return NS_PER_S;
}

// ---- The table ----------------------------------------------------------------------------------

typedef struct link_figure {
    const char *name, *baseline_name;
    double (*ours)(bench_daemon d);
    double (*baseline)(void);
    double target; // the most that ours may be, over the baseline
    const char *flag;
    uint32_t value; // of the flag, if it takes one
} link_figure;

static const link_figure figures[] = {
    {"giving an order", "a bare ring", order_ns, ring_ns, 2, "--spin", 0},
    {"ask to answer, --spin", "a ping-pong", spinning_answer_ns, round_trip_ns, 6, "--spin", 0},
    {"ask to answer, p99", "the tick", usual_answer_ns, tick_ns, 0.25, NULL, 0},
    {"reading 100,000 poses", "memcpy", poses_ns, copy_ns, 1.5, "--max-bodies", POSES},
    {"a tick's lateness, p99", "a bare sleep", lateness_ns, sleep_ns, 2, "--rate", FAST_RATE_HZ},
    {"an idle daemon's second", "one core", idle_ns_a_second, second_ns, 0.03, NULL, 0},
};

static void measure(const link_figure *f, const settings *set) {
    double ours[MAX_RUNS], bare[MAX_RUNS];
    for (uint32_t run = 0; run < set->runs; run++) {
        const bench_daemon d = start_daemon(set->daemon_path, f->flag, f->value);
        ours[run] = f->ours(d);
        stop_daemon(d);
        bare[run] = f->baseline();
    }
    report_figure("link", (figure){f->name, f->baseline_name, percentile(ours, set->runs, 0.5),
                                   percentile(bare, set->runs, 0.5), .target = f->target});
}

void measure_link(const settings *set) {
    if (sysconf(_SC_NPROCESSORS_ONLN) < 2) {
        puts("\nThe link's figures need two cores.");
        return;
    }
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        measure(&figures[i], set);
}
