// Plays a surveyed journal on a world, tick by tick, and compares the hashes.
#pragma once

#include "server/journal/catalog.h"
#include "server/journal/notes.h"

typedef enum play_purpose {
    PLAY_CHECK, // it also plays what a daemon was attempting as it died, which may have killed it
    PLAY_SERVE,
    PLAY_RECOVER, // it takes up no snapshot on its way
} play_purpose;

typedef struct play_position {
    uint32_t chapter;
    log_cursor cursor;
    uint64_t steps; // as in a chapter
} play_position;

// It begins zeroed, but for the first three members.
typedef struct player {
    const catalog *catalog;
    world *world;
    play_purpose purpose;

    play_position at;
    uint64_t compared;        // hashes
    uint32_t other_revision;  // of an engine that wrote some of what was played; or 0
    uint64_t differing_tick;  // that of `difference`
    physd_error difference;   // the first; of status PHYSD_OK while there is none
    bool differs_by_refusing; // it is no hash that differs, but an order that was refused

    uint64_t loaded; // the number of the chapter whose log this is, plus 1
    buffer log, arena;
    notes notes; // all of that log's, also those that it forgets, since a seek may go back
} player;

void player_free(player *p);

// Goes to the start of a chapter that stands alone, by reading its snapshot, or given that.
physd_status player_enter(player *p, uint32_t index, physd_error *error);
physd_status player_enter_by(player *p, uint32_t index, const saved_world *start,
                             physd_error *error);

// Plays to the end of the next tick; PHYSD_GONE means that there is none. It goes on past a
// difference, and fails only if it cannot.
physd_status player_advance(player *p, physd_error *error);

// For a world that nobody watches: advances until `steps` or the end, and drops the events.
// PLAY_CHECK stops at a difference too.
physd_status player_run(player *p, uint64_t steps, physd_error *error);

// The notes that are kept at its chapter's end. `out` begins zeroed, and must be cleared even after
// a failure.
physd_status player_notes(player *p, notes *out, physd_error *error);

// Says what it means that there is an `other_revision`.
void player_explain_revision(const player *p, physd_error *out);
