// What a journal's folder holds. A journal is a row of numbered chapters, each a snapshot of the
// world and a log of what happened to it next.
#pragma once

#include "server/journal/tail.h"
#include "server/world/saved_world.h"

typedef struct chapter {
    uint64_t number;
    uint64_t log_bytes, snapshot_bytes; // 0 for a file that is not there
    uint64_t allowance;                 // as journal_files_allow gave it
    opening opening;                    // zeroed if it cannot be read

    // What a survey finds.
    size_t end;       // of the last record that can be read
    size_t committed; // of the last one that is known to have taken effect
    tail_mark mark;   // the last, or zeroed
    uint64_t steps;   // the ticks that were run before it, since the survey's first chapter
    frame_note last;  // its last frame, or its opening as one
    bool closed;      // nothing is missing at its end
    bool is_damaged;  // rather than cut, as by a crash
} chapter;

// Ticks that were run one after the other.
typedef struct tick_run {
    uint64_t first_tick, count;
    uint64_t steps; // as in a chapter
} tick_run;

// What a crash left in the tail, as the block with which its chapter's log would have gone on.
typedef struct rescue {
    uint64_t chapter; // its number
    size_t offset;
    buffer block; // empty if there is none
} rescue;

typedef struct catalog {
    const char *path; // borrowed
    int folder;       // or -1
    buffer chapters;  // ascending
    buffer runs;      // of the chapters that were surveyed
    physd_error flaw; // the first that the survey found, of those that no crash leaves

    // What the survey finds of the journal's end.
    buffer tail; // the file, if there is one
    rescue rescue;
    chapter latest; // the last in which anything happened, even if it cannot be played
} catalog;

// Lists the folder, and reads the openings. It must be closed even after a failure.
physd_status catalog_open(catalog *c, const char *path, physd_error *error);
void catalog_close(catalog *c);

static inline uint32_t catalog_count(const catalog *c) {
    return (uint32_t)(c->chapters.size / sizeof(chapter));
}

static inline chapter *catalog_at(const catalog *c, uint32_t index) {
    return (chapter *)(void *)c->chapters.bytes + index;
}

static inline chapter *catalog_last(const catalog *c) {
    return catalog_at(c, catalog_count(c) - 1);
}

// Whether it can be played from its own snapshot.
static inline bool chapter_stands_alone(const chapter *ch) {
    return ch->opening.origin && ch->snapshot_bytes;
}

// Whether playing the surveyed chapter before it leads up to this one.
bool catalog_continues(const catalog *c, uint32_t index);

// Takes chapters out of the catalog, and leaves their files.
void catalog_forget(catalog *c, uint32_t first, uint32_t count);

// Deletes a chapter's files too.
void catalog_remove(catalog *c, uint32_t index);

// Removes the oldest chapter if a later one stands alone. Returns the bytes freed, or else 0.
uint64_t catalog_prune(catalog *c);

// Sets the first and the last tick that could be played.
void catalog_find_ticks(const catalog *c, journal_summary *out);

// Reads the logs and the tail, and forgets the chapters that neither stand alone nor continue
// another.
physd_status catalog_survey(catalog *c, physd_error *error);

// Gives `config` the journal's rate and substeps, and the capacities that its chapters had.
void catalog_configure(const catalog *c, world_config *config);

// ---- A chapter's files --------------------------------------------------------------------------

typedef struct file_name {
    char text[32];
} file_name;

file_name log_name(uint64_t number);
file_name snapshot_name(uint64_t number);

// Up to `limit` bytes of it. After a survey, it goes on with what was rescued.
physd_status catalog_read_log(const catalog *c, const chapter *ch, uint64_t limit, buffer *out,
                              physd_error *error);
physd_status catalog_read_tail(catalog *c, physd_error *error);
physd_status catalog_read_snapshot(const catalog *c, const chapter *ch, saved_world **out,
                                   physd_error *error);
