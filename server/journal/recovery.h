// Finding out from a journal where its daemon had got to.
#pragma once

#include "server/journal/catalog.h"
#include "server/journal/notes.h"

// Takes a sentence for the daemon's log.
typedef void journal_reporter(const char *path, const char *message);

// Makes the folder if need be, and locks it for as long as `*lock` stays open. Waits until the last
// daemon's tail is saved.
physd_status journal_claim(const char *path, int *lock, physd_error *error);

// Tells a world, or a daemon's run, from all others. Never 0.
uint64_t random_identity(void);

typedef struct recovery {
    saved_world *saved; // NULL if there is no journal yet
    notes notes;        // that were kept then
    rescue rescue;
    uint64_t orders[MAX_PEERS]; // as in a tail; zeroed if that is not known
    uint64_t tick;
    uint32_t epoch;            // higher than any that a client has seen
    uint32_t generation_floor; // likewise, after a crash
    uint64_t scene, world;
    bool crashed;
    bool crashed_here_before; // the daemon before had recovered from a crash at this very tick
    bool has_gap;             // clients have seen more than the journal holds
} recovery;

void recovery_free(recovery *r);

// Plays the journal's end in a world of its own, with the threads of `config`. Refuses a journal
// that began with another `scene`, unless that is 0. Changes no file. `out` must be freed even
// after a failure.
physd_status journal_recover(const char *path, uint64_t scene, world_config config,
                             journal_reporter *report, recovery *out, physd_error *error);
