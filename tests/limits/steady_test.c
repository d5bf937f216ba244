// A busy game, whose ticks call neither malloc nor mmap once it has been through all its phases.
#include "tests/limits/sampler.h"

#include <sys/stat.h>

LIMITS_SUITE(steady);

enum { PERIOD = 60, RING = 8, CRATES = 4 };

typedef struct tally {
    uint32_t begins, ends, hits, rewinds;
} tally;

static void ignore_report(const char *folder, const char *message) {
    (void)folder, (void)message;
}

// Crates are dropped on each other, jointed, and taken away again.
static void come_and_go(physd_connection *c, uint32_t phase) {
    for (uint32_t i = 0; i < CRATES; i++) {
        if (phase == 2 * i + 1)
            add_cube(c, SAMPLER_FREE_SLOT + i, POINT(6, 0.6 + 1.1 * i, -5));
        if (phase == 40 + i)
            MUST(c, physd_remove(c, physd_slot(SAMPLER_FREE_SLOT + i)));
    }
    const physd_joint_def rod = physd_joint_defaults(
        PHYSD_JOINT_DISTANCE, physd_slot(SAMPLER_FREE_SLOT), physd_slot(SAMPLER_FREE_SLOT + 2));
    const physd_agent_def car = physd_agent_defaults(1, 5);
    if (phase == 10)
        MUST(c, physd_add_joint(c, 1, &rod, NULL));
    if (phase == 10)
        MUST(c, physd_add_agent(c, 1, &car));
    if (phase == 45)
        MUST(c, physd_remove_agent(c, 1));
    if (phase == 0)
        MUST(c, physd_set_position(c, physd_slot(SAMPLER_BALL), POINT(0, 0.7, 0)));
}

static void ask_around(physd_connection *c, uint32_t phase, tally *seen) {
    static const physd_ray rays[40] = {[0 ... 39] = {{1, 9, 1}, {0, -1, 0}, 20}};
    const physd_shape_def drum = physd_cylinder(2, 2);
    physd_ticket tickets[8];
    tickets[0] =
        ask_move(c, physd_slot(SAMPLER_WALKER), VEC(phase < 30 ? 0.05f : -0.05f, -0.1f, 0));
    MUST(c, physd_ask_raycasts(c, rays, 40, sizeof *rays, NULL, &tickets[1]));
    MUST(c, physd_ask_overlap_sphere(c, POINT(0, 0, 0), 9, NULL, &tickets[2]));
    MUST(c,
         physd_ask_cast_sphere(c, POINT(3.5, 5, 1.5), VEC(0, -1, 0), 9, 0.3f, NULL, &tickets[3]));
    MUST(c, physd_ask_observe(c, phase % SAMPLER_LAWS, &tickets[4]));
    MUST(c, physd_ask_read_field(c, 1, 0, 0, &tickets[5]));
    MUST(c, physd_ask_overlap_shape(c, &drum, POINT(0, 0, 0), (physd_quat){.w = 1}, NULL,
                                    &tickets[6]));
    MUST(c, physd_ask_closest_point(c, POINT(1, 9, 1), 20, NULL, &tickets[7]));
    MUST(c, physd_explode(c, POINT(0, 3, 0), 9, 1e-6f, 0, UINT64_MAX));
    for (size_t i = 0; i < sizeof tickets / sizeof *tickets; i++)
        MUST(c, poll_any(c, tickets[i]));
    seen->hits += await_hit(c, ask_down(c, 6, -5)).found;
}

static void look_back(physd_connection *c, uint64_t tick) {
    const physd_body_id bodies[] = {physd_slot(SAMPLER_WALKER), physd_slot(SAMPLER_BALL)};
    physd_filter filter = physd_filter_defaults();
    filter.at = (double)tick - 2.5;
    physd_ticket ticket;
    MUST(c, physd_ask_closest_point(c, POINT(1, 9, 1), 20, &filter, &ticket));
    MUST(c, poll_any(c, ticket));
    MUST(c, physd_rewind_bodies(c, bodies, 2, tick - 2));
    MUST(c, poll_any(c, ask_move(c, bodies[0], VEC(0, -0.1f, 0))));
    MUST(c, physd_step_bodies(c, 2));
}

static void play_tick(physd_connection *c, tally *seen) {
    const uint64_t tick = frame_of(c).tick;
    const uint32_t phase = (uint32_t)(tick % PERIOD);
    MUST(c, physd_checkpoint(c, tick % RING));
    if (phase % 6 == 5 && tick > PERIOD)
        look_back(c, tick);
    come_and_go(c, phase);
    ask_around(c, phase, seen);
    MUST(c, give_heat(c));
    MUST(c, physd_begin_group_at(c, tick + 1));
    MUST(c, physd_apply_impulse(c, physd_slot(SAMPLER_CAPSULE), VEC(0, 0.1f, 0), NULL));
    MUST(c, physd_end_group(c));
    run_ticks(c, 1);
    physd_event event;
    for (uint32_t count = 0;
         physd_contact_events(c, &event, 1, sizeof event, &count) == PHYSD_OK && count;) {
        seen->begins += event.kind == PHYSD_EVENT_BEGIN;
        seen->ends += event.kind == PHYSD_EVENT_END;
        seen->rewinds += event.kind == PHYSD_EVENT_TIME_JUMP;
    }
}

static tally play_periods(physd_connection *c, uint32_t periods) {
    enum { BACK = 5 };
    tally seen = {0};
    while (periods-- > 0) {
        for (uint32_t i = 0; i < PERIOD + BACK; i++) {
            play_tick(c, &seen);
            if (i == 12)
                MUST(c, physd_rewind(c, (frame_of(c).tick - BACK) % RING));
            settle(c);
        }
    }
    return seen;
}

// An embedded world runs the daemon's service on this thread, so the client's calls count too.
Test(steady, a_tick_allocates_nothing) {
    physd_connection *c = open_whole_sampler();
    const path folder = private_path("journal");
    cr_assert_eq(mkdir(folder.text, S_IRWXU), 0);
    cr_assert_eq(begin_journal(c, folder.text, UINT32_MAX, ignore_report, NULL), PHYSD_OK);
    MUST(c, physd_set_history(c, 12, UINT64_MAX));
    play_periods(c, 8);
    const uint64_t before = allocations_made();
    const tally seen = play_periods(c, 12); // enough for each ring of the channel to come round
    cr_assert_eq(allocations_made(), before, "%d allocations", (int)(allocations_made() - before));
    cr_assert(before > 0 && seen.begins >= 12 * CRATES && seen.ends >= 12 * CRATES);
    cr_assert(seen.rewinds == 12 && seen.hits == 12 * (PERIOD + 5));
    physd_journal_info journal;
    physd_journal(c, &journal, sizeof journal);
    cr_assert_eq(journal.state, PHYSD_JOURNAL_RECORDING);
    end_journal(c);
    disconnect(c);
}
