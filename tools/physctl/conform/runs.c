// The checks that compare two runs: from the start, and from a state that was saved halfway.
#include "tools/physctl/conform/kit.h"

#include <stdio.h>

#include <xxhash.h>

typedef struct tick_print {
    uint64_t world, laws[LIMIT_LAWS];
} tick_print;

// Of its state and its observations.
static uint64_t print_of_law(world *w, uint32_t index) {
    blob *state = state_now(law_at(w, index));
    const uint64_t of_state = XXH3_64bits(state->bytes, state->size);
    blob_release(state);
    uint32_t count = 0;
    participant_observe(law_at(w, index), w->laws.observations, &count, NULL);
    return XXH3_64bits_withSeed(
        w->laws.observations, min_u32(count, LIMIT_CHANNELS) * sizeof(physd_observation), of_state);
}

static tick_print step_and_print(world *w) {
    trial_step(w, 1);
    tick_print print = {.world = world_summarize(w).hash};
    for (uint32_t i = 0; i < law_count(w); i++)
        print.laws[i] = print_of_law(w, i);
    return print;
}

static tick_print *record_run(world *w, uint32_t ticks) {
    tick_print *prints = calloc(ticks, sizeof *prints);
    if (!prints)
        abort();
    for (uint32_t i = 0; i < ticks; i++)
        prints[i] = step_and_print(w);
    return prints;
}

// `when` completes "differs at tick 3 ".
static physd_status compare_run(trial *t, world *w, const tick_print *expected, uint32_t ticks,
                                const char *when) {
    for (const tick_print *e = expected; e < expected + ticks; e++) {
        const tick_print found = step_and_print(w);
        const unsigned long long tick = w->sim.tick;
        for (uint32_t i = 0; i < law_count(w); i++)
            if (found.laws[i] != e->laws[i])
                return trial_breach(t, w, i, "differs at tick %llu %s", tick, when);
        if (found.world != e->world)
            return error_set(&t->finding->breach, PHYSD_INVALID,
                             "a law's forces, writes or hash differ at tick %llu %s", tick, when);
    }
    return PHYSD_OK;
}

physd_status check_second_run(trial *t) {
    world *first, *second;
    TRY(trial_world(t, 0, &first));
    tick_print *prints = record_run(first, t->ticks);
    physd_status status = trial_world(t, 0, &second);
    if (status == PHYSD_OK)
        status = compare_run(t, second, prints, t->ticks,
                             "on a second run; it may use a static, a clock or an address");
    free(prints);
    snprintf(t->finding->remark, sizeof t->finding->remark, "%u ticks", t->ticks);
    return status;
}

static physd_status resume(trial *t, world *w, const saved_world *saved, const tick_print *prints,
                           uint32_t ticks, const char *when) {
    TRY(trial_go_to(t, w, saved));
    for (uint32_t i = 0; i < law_count(w); i++)
        if (!state_is(law_at(w, i), saved->laws.laws[i].state))
            return trial_breach(t, w, i, "writes other bytes than it has just read");
    return compare_run(t, w, prints, ticks, when);
}

physd_status check_round_trip(trial *t) {
    const uint32_t before = t->ticks / 2, after = t->ticks - before;
    world *used, *fresh;
    saved_world *saved;
    TRY(trial_world(t, before, &used));
    TRY(world_capture(used, false, &saved, &t->finding->breach));
    TRY(world_create(&t->config, &fresh, &t->finding->breach));
    tick_print *prints = record_run(used, after);
    snprintf(t->finding->doing, sizeof t->finding->doing, "a law was being restored, or going on");
    physd_status status =
        resume(t, fresh, saved, prints, after, "after a restore; its state leaves something out");
    if (status == PHYSD_OK)
        status = resume(t, used, saved, prints, after,
                        "after a rewind; read_state leaves something as it was");
    free(prints);
    snprintf(t->finding->remark, sizeof t->finding->remark, "restored and rewound at tick %u",
             before);
    return status;
}
