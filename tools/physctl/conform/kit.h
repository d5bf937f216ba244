// The conformance kit: checks that the laws of a scene keep their side of the contract.
//
// A check makes worlds of its own, and leaves them for the end of its process to clear away: a law
// that is being checked may have damaged anything.
#pragma once

#include "proto/formats/scene.h"
#include "server/world/state.h"

// What a check's process tells the one that started it, even by crashing.
typedef struct finding {
    char doing[PHYSD_MESSAGE_SIZE]; // with which law, and what
    char remark[PHYSD_MESSAGE_SIZE];
    physd_error breach;
    bool finished;
} finding;

typedef struct trial {
    const scene *scene;
    world_config config;
    uint32_t ticks;
    uint64_t dice;
    finding *finding;
} trial;

// A breach is a failure, with its reason in the finding.
typedef physd_status kit_check(trial *t);

kit_check check_failures, check_round_trip, check_damage, check_second_run;

// ---- For the checks -----------------------------------------------------------------------------

// With the scene in it, after so many ticks.
physd_status trial_world(trial *t, uint32_t ticks, world **out);

// A fault is cleared, so that the run goes on.
void trial_step(world *w, uint32_t ticks);

// Takes a world to a saved one, and has every law read its state, whatever it is believed to hold.
physd_status trial_go_to(trial *t, world *w, const saved_world *m);

// Asks the law itself, where participant_state might remember. The caller releases it.
blob *state_now(const participant *p);

bool state_is(const participant *p, const blob *expected);

// Below `bound`, and the same on every run.
uint64_t trial_roll(trial *t, uint64_t bound);

// Both go on from "law 1 (heat) ".
void trial_note(trial *t, const world *w, uint32_t law, const char *doing);
__attribute__((format(printf, 4, 5))) physd_status
trial_breach(trial *t, const world *w, uint32_t law, const char *format, ...);

static inline participant *law_at(const world *w, uint32_t index) {
    return w->laws.active.laws.all[index];
}

static inline uint32_t law_count(const world *w) {
    return w->laws.active.laws.count;
}
