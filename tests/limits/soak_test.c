// A daemon under churn. `make soak` runs it for ten minutes; otherwise it only shows that it works.
#include "tests/limits/sampler.h"

#include "shm/clock.h"
#include "tests/support/holdings.h"
#include "tests/tools/run.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

LIMITS_SUITE(soak);

enum {
    CRATES = 48,
    FIRST_CRATE = 16,
    VISIT_TICKS = 12,
    RING = 8,          // the resident's checkpoints
    BEFORE_VISIT = 99, // and the visitor's
    SAMPLES = 20,
    SLACK_KIB = 512, // about 300 bytes for each visit in between
};

// What becomes of what a visitor has added.
typedef enum ending { TIDIED, REWOUND, RESTORED, KILLED, ENDINGS } ending;

// ---- A visitor ----------------------------------------------------------------------------------

// These ignore what the calls return, because a child that is to be killed makes them too.
static void drop_crates(physd_connection *c, unsigned *seed) {
    static const physd_vec3 cloud[] = {{0, 0, 0}, {0.6f, 0, 0}, {0, 0.6f, 0}, {0, 0, 0.6f}};
    const physd_shape_def hull = physd_hull(cloud, 4), ball = physd_sphere(0.3f);
    const physd_child parts[] = {{&hull, .rotation.w = 1}, {&ball, .rotation.w = 1}};
    const physd_shape_def shapes[] = {hull, ball, physd_box(0.5f, 0.5f, 0.5f),
                                      physd_capsule(0.2f, 0.7f), physd_compound(parts, 2)};
    physd_own_new_bodies(c, true);
    physd_begin_group(c);
    const uint32_t count = CRATES / 2 + (uint32_t)rand_r(seed) % (CRATES / 2);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t slot = FIRST_CRATE + i, row = i / 8 % 3, layer = i / 24;
        physd_body_def def = physd_body_defaults();
        def.shape = &shapes[rand_r(seed) % 5];
        def.position = POINT(1 + i % 8, 0.4 + 0.7 * layer, -8.0 + row);
        physd_add_body(c, slot, &def, NULL);
        const physd_joint_def joint = physd_joint_defaults((physd_joint_type)(rand_r(seed) % 6),
                                                           physd_slot(slot - 1), physd_slot(slot));
        if (i % 4 == 1)
            physd_add_joint(c, slot, &joint, NULL);
    }
    physd_end_group(c);
}

static void add_the_rest(physd_connection *c, unsigned *seed) {
    const physd_shape_def mesh = make_floor_mesh(8 + (uint32_t)rand_r(seed) % 32);
    const physd_shape_def shared = physd_shared(physd_shape_slot(1));
    MUST(c, physd_add_shape(c, 1, &mesh, NULL));
    free_mesh(&mesh);
    physd_body_def floor = physd_body_defaults();
    floor.type = PHYSD_BODY_STATIC;
    floor.shape = &shared;
    floor.position = POINT(4, 0.05, -9);
    MUST(c, physd_add_body(c, SAMPLER_FREE_SLOT, &floor, NULL));

    MUST(c, physd_add_law(c, "drag_medium",
                          "{\"mass\": 9, \"bodies\": [{\"body\": 16, \"coefficient\": 1}]}"));
    const physd_point line[] = {{0, 0, 50}, {40 + rand_r(seed) % 200, 0, 50}};
    const physd_road_def road = physd_road_defaults(line, 2);
    MUST(c, physd_add_road(c, 2, &road));
    for (uint32_t i = 1; i < 5; i++) {
        const physd_agent_def car = physd_agent_defaults(2, 8.f * (float)i);
        MUST(c, physd_add_agent(c, i, &car));
    }
}

static void tidy(physd_connection *c) {
    MUST(c, physd_remove_road(c, 2));
    MUST(c, physd_remove_law(c, SAMPLER_LAWS));
    MUST(c, physd_remove_shape(c, physd_shape_slot(1)));
}

// ---- The game that stays ------------------------------------------------------------------------

static void play(physd_connection *c) {
    for (uint32_t i = 0; i < VISIT_TICKS; i++) {
        settle(c);
        const uint64_t tick = frame_of(c).tick;
        MUST(c, physd_checkpoint(c, tick % RING));
        MUST(c, give_heat(c));
        const float stride = tick % 120 < 60 ? 0.02f : -0.02f;
        await_moved(c, ask_move(c, physd_slot(SAMPLER_WALKER), VEC(stride, -0.1f, 0)));
        await_hit(c, ask_down(c, 3, -7));
        MUST(c, physd_wait(c, PHYSD_WAIT_TICK, tick + 1, PATIENCE_MS));
    }
}

static void visit_and_be_killed(physd_connection *resident, unsigned *seed) {
    const pid_t child = fork_child();
    if (child == 0) {
        physd_connection *c;
        if (physd_connect(NULL, &c, NULL) == PHYSD_OK) {
            drop_crates(c, seed);
            physd_begin_group_at(c, UINT64_MAX);
            physd_clear(c);
            physd_end_group(c);
            physd_begin_group(c);
        }
        for (;;)
            pause();
    }
    play(resident);
    kill(child, SIGKILL);
    await_child(child);
}

static void visit(physd_connection *resident, ending end, unsigned *seed) {
    const path file = private_path("saved");
    physd_connection *c = connect_to_daemon();
    if (end == REWOUND)
        MUST(c, physd_checkpoint(c, BEFORE_VISIT));
    else
        MUST(c, physd_snapshot_file(c, file.text, PATIENCE_MS, NULL, 0));
    const physd_field_def def = grid_field(8, 8, 8);
    MUST(c, physd_add_field(c, 99, &def));
    drop_crates(c, seed);
    add_the_rest(c, seed);
    play(resident);
    if (end == REWOUND) {
        MUST(c, physd_rewind(c, BEFORE_VISIT));
    } else {
        tidy(c);
        MUST(c, physd_remove_field(c, 99));
    }
    if (end == RESTORED)
        MUST(c, physd_restore_file(c, file.text, PATIENCE_MS, NULL, 0));
    disconnect(c);
}

// ---- Measuring ----------------------------------------------------------------------------------

typedef struct soak {
    daemon_process daemon;
    physd_connection *resident;
    uint32_t bodies, visits;
    unsigned seed;
} soak;

static void churn(soak *s) {
    for (ending end = 0; end < ENDINGS; end++, s->visits++) {
        if (end == KILLED)
            visit_and_be_killed(s->resident, &s->seed);
        else
            visit(s->resident, end, &s->seed);
        await_clients(s->resident, 0);
        cr_assert_eq(world_of(s->resident).bodies, s->bodies);
    }
}

// Files and channels are let go of a moment after their client, so each figure is the least of a
// few.
static holdings holdings_at_rest(const soak *s) {
    holdings least = holdings_of(s->daemon.pid);
    for (int i = 0; i < 5; i++) {
        usleep(20000);
        const holdings h = holdings_of(s->daemon.pid);
#define LOWER(member) least.member = h.member < least.member ? h.member : least.member
        LOWER(descriptors), LOWER(mappings), LOWER(memory_kib), LOWER(shared_kib);
    }
    return least;
}

static physd_journal_info print_row(const soak *s, double seconds, holdings h) {
    physd_journal_info journal;
    physd_journal(s->resident, &journal, sizeof journal);
    printf("%7.0f %7u %11ld %10ld %11ld %8ld %7ld %11llu\n", seconds, s->visits, h.memory_kib,
           h.shared_kib, h.descriptors, h.mappings, h.threads,
           (unsigned long long)journal.bytes >> 10);
    fflush(stdout);
    return journal;
}

// Rings and caches fill in the first quarter. After it, the lowest that the last quarter has must
// be no higher than the highest of the second.
static void assert_flat(const holdings *samples, size_t member, long slack, const char *name) {
    long early = 0, late = LONG_MAX;
    for (int i = 0; i < SAMPLES; i++) {
        const long value = *(const long *)(const void *)((const char *)&samples[i] + member);
        early = i / (SAMPLES / 4) == 1 && value > early ? value : early;
        late = i / (SAMPLES / 4) == 3 && value < late ? value : late;
    }
    cr_expect_leq(late, early + slack, "%s rose from %ld to %ld", name, early, late);
}

// The pages of a circle count once they are touched, and the churn would take minutes to go round
// those of the events and of the journal.
static void go_round_the_circles(physd_connection *c) {
    const physd_shape_def ball = physd_sphere(1);
    for (uint32_t i = 1; i <= 1 << 16; i++) {
        MUST(c, physd_add_shape(c, 1, &ball, NULL));
        MUST(c, physd_remove_shape(c, physd_shape_slot(1)));
        if (i % 256 == 0)
            MUST(c, physd_wait(c, PHYSD_WAIT_TICK, frame_of(c).tick + 1, PATIENCE_MS));
    }
    settle(c);
}

static void measure(soak *s, uint64_t span_ns) {
    holdings samples[SAMPLES];
    go_round_the_circles(s->resident);
    puts("seconds  visits private KiB shared KiB descriptors mappings threads journal KiB");
    const uint64_t start_ns = clock_now_ns();
    for (int i = 0; i < SAMPLES; i++) {
        while (clock_now_ns() < start_ns + span_ns * (i + 1) / SAMPLES)
            churn(s);
        samples[i] = holdings_at_rest(s);
        const physd_journal_info journal =
            print_row(s, (double)(clock_now_ns() - start_ns) / NS_PER_S, samples[i]);
        cr_assert(journal.trouble.status == PHYSD_OK && journal.bytes <= 16 << 20, "%s",
                  journal.trouble.message);
    }
    assert_flat(samples, offsetof(holdings, memory_kib), SLACK_KIB, "private memory");
    assert_flat(samples, offsetof(holdings, shared_kib), SLACK_KIB, "shared memory");
    assert_flat(samples, offsetof(holdings, descriptors), 0, "descriptors");
    assert_flat(samples, offsetof(holdings, mappings), 0, "mappings");
    assert_flat(samples, offsetof(holdings, threads), 0, "threads");
}

Test(soak, a_daemon_under_churn_holds_no_more_at_the_end) {
    const char *seconds = getenv("PHYSD_TEST_SOAK_SECONDS");
    soak s = {.seed = 1};
    s.daemon =
        daemon_start(WORDS(SAMPLER_PATH, "--rate", "120", "--max-bodies", "1024", "--journal",
                           private_path("journal").text, "--journal-budget", "16"));
    s.resident = connect_to_daemon();
    s.bodies = world_of(s.resident).bodies;
    churn(&s);
    if (seconds)
        measure(&s, strtoull(seconds, NULL, 10) * NS_PER_S);
    cr_assert_eq(world_of(s.resident).fault.code, PHYSD_FAULT_NONE);
    disconnect(s.resident);
    daemon_stop(&s.daemon);
    // Each frame's hash is compared, for as far back as the budget reaches.
    physctl(0, WORDS("replay", private_path("journal").text));
}
