// A service whose world is a journal's: its ticks are played, not run, and it can seek.
#pragma once

#include "server/service/request.h"
#include "server/service/service.h"

typedef struct replay {
    journal_reader *reader; // or NULL, for a world of its own
    seek_goal goal;
    bool seeking;
    physd_error end; // why it cannot play on; of status PHYSD_OK while it can
} replay;

// Refuses an op that would take a replay's world away from its journal.
physd_status replay_admits(const service *s, op_code op, physd_error *error);

// Carries out a seek, which supersedes any other. PHYSD_PENDING means that it is under way.
physd_status replay_seek(service *s, request *item, physd_error *error);

// Takes a seek further for a short while. Returns whether there is one.
bool replay_work(service *s);

// In place of world_step. At the journal's end it stops the clock.
void replay_step(service *s);
