// The files of a journal that is being written: its open log, its snapshots, and its disk budget.
// One thread calls it, and never the one that ticks.
#pragma once

#include "proto/link.h"
#include "server/host/clerk.h"
#include "server/host/disk.h"
#include "server/journal/catalog.h"
#include "server/journal/recovery.h"

typedef struct journal_config {
    const char *path; // of a folder that is claimed
    uint64_t budget_bytes;
    uint32_t chapter_ticks;
    chapter_origin origin;             // of the first chapter
    uint64_t scene, crash_tick, world; // as in an opening
    disk_opener *open_disk;
    journal_reporter *report;
} journal_config;

// A log is ended at this size, so that the budget can be kept in small steps.
static inline uint64_t journal_log_limit(const journal_config *config) {
    return min_u64(config->budget_bytes / 8, 64 << 20);
}

typedef struct filing filing;

typedef struct annals {
    journal_config config;
    catalog catalog;
    disk *disk;
    int log; // the last chapter's; or -1, and then what is appended is lost
    uint64_t next_number;
    journal_summary summary;

    clerk clerk;     // for what would keep the log waiting: snapshots, and syncing
    filing *filings; // that it has, the oldest first
    uint64_t synced_ns;
    bool unsynced;
    uint32_t chapters_done; // whose snapshots were written or given up since the last tending
} annals;

// `finished` is rung when there is something to tend. It must be closed even after a failure.
physd_status annals_open(annals *a, const journal_config *config, bell *finished,
                         physd_error *error);

// Closes the log, and waits for the snapshots.
void annals_close(annals *a);

// Takes the moment. Each call is counted by one annals_tend, once its snapshot is done with.
void annals_begin_chapter(annals *a, moment *start, chapter_origin origin, uint32_t epoch);

// `block` starts with room for its header. `last_tick` is that of its last frame. If the budget is
// full, it waits for the snapshots that can make room, and failing that loses the log.
void annals_append(annals *a, void *block, size_t size, uint64_t last_tick);

// For a record that cannot be appended. Nothing after it may be, until the next chapter.
void annals_lose_log(annals *a, physd_error cause);

// Takes note of what the clerk has done, and keeps to the budget. Returns the number of chapters
// whose snapshots have been written or given up since the last call.
uint32_t annals_tend(annals *a);
