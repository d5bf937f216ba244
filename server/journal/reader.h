// A journal that is opened for looking at: it finds any tick, and goes there by the shortest way.
#pragma once

#include "server/journal/player.h"

// While it plays, it keeps a saved world every so many ticks, so that going back a little is quick.
enum { READER_BOOKMARKS = 64, READER_BOOKMARK_STEPS = 60 };

typedef struct bookmark {
    saved_world *saved; // or NULL
    play_position at;
} bookmark;

typedef struct journal_reader {
    catalog catalog;
    uint64_t first_tick, last_tick, bytes;
    player player; // it needs its world and its purpose before it can be moved
    bookmark bookmarks[READER_BOOKMARKS];
} journal_reader;

// It must be closed even after a failure.
physd_status journal_reader_open(journal_reader *r, const char *path, physd_error *error);
void journal_reader_close(journal_reader *r);

// The end of a tick, or the start of a chapter for a tick that the journal has only there.
typedef struct seek_goal {
    uint64_t steps;
    bool is_start;
    uint32_t chapter;
} seek_goal;

// A tick that was run more than once is found where it was run last.
physd_status journal_reader_find(const journal_reader *r, uint64_t tick, seek_goal *out,
                                 physd_error *error);

// Goes to the nearest known place that is not past the goal. Advancing then leads to its steps.
physd_status journal_reader_approach(journal_reader *r, seek_goal goal, physd_error *error);

// As player_advance.
physd_status journal_reader_advance(journal_reader *r, physd_error *error);
