// The files of a journal that is being written: its open log, its snapshots, and its disk budget.
// One thread calls it, and never the one that ticks.
#pragma once

#include "server/journal/catalog.h"
#include "server/journal/recovery.h"
#include "server/runtime/disk.h"
#include "server/runtime/task_thread.h"

// What the task thread does for a chapter: syncs its log, and writes its snapshot if there is one.
typedef struct sync_job {
    task task;
    struct sync_job *next;
    disk_opener *open_disk;
    int folder, log;    // it closes the log
    uint64_t number;    // of the chapter
    saved_world *start; // or NULL; it is released, unless the disk was full
    bool is_snapshot;

    bool disk_was_full;
    physd_saved saved;
    physd_error outcome;
    _Atomic bool done;
} sync_job;

void sync_job_run(task *self, bool stopping);

typedef struct journal_config {
    const char *path; // of a folder that is claimed
    uint64_t budget_bytes;
    uint32_t chapter_ticks;
    recovery *recovery;    // or NULL for a new journal; its notes are taken over
    uint64_t scene, world; // as in an opening
    disk_opener *open_disk;
    journal_reporter *report;
    // Sees to it that the tail is saved if this process dies. It may be NULL.
    void (*keep_tail)(const tail *t);
} journal_config;

typedef struct journal_files {
    journal_config config;
    catalog catalog;
    disk *disk;
    int log; // the last chapter's; or -1, and then what is appended is lost
    uint64_t next_number;
    opening next;        // what its next opening will say besides the saved world
    uint64_t tail_bytes; // of that file
    uint64_t room;       // the budget, or what the disk has for the journal if that is less
    journal_summary summary;

    task_thread tasks; // for what would keep the log waiting: snapshots, and syncing
    sync_job *jobs;    // that it has, the oldest first
    uint64_t synced_ns;
    bool unsynced;
    uint32_t chapters_done; // whose snapshots were written or given up since the last tending
} journal_files;

// Completes the last daemon's log from its tail, and then opens the tail for this one. `finished`
// is rung when there is something to tend. It must be closed even after a failure.
physd_status journal_files_open(journal_files *j, const journal_config *config, tail *t,
                                bell *finished, physd_error *error);

// Closes the log, and waits for the snapshots. The tail is saved, or removed if the logs have all
// of it.
void journal_files_close(journal_files *j, const tail *t, bool tail_is_spent);

// A log is ended at this size, so that room can be made in small steps.
static inline uint64_t journal_files_log_limit(const journal_files *j) {
    return max_u64(min_u64(j->room / 8, 64 << 20), 64 << 10);
}

// A chapter begins with these two, between which its notes are appended. The second takes the
// saved world, and is counted by one journal_files_tend once the snapshot is done with.
void journal_files_begin_log(journal_files *j, const saved_world *start, uint32_t epoch);
void journal_files_begin_snapshot(journal_files *j, saved_world *start);

// These bytes of the log are part of the world, so they may pass the budget as a snapshot may.
void journal_files_allow(journal_files *j, uint64_t bytes);

// `block` starts with room for its header. `last_tick` is that of its last frame. If the budget is
// full, it waits for the snapshots that can make room, and failing that loses the log.
void journal_files_append(journal_files *j, void *block, size_t size, uint64_t last_tick);

// For a record that cannot be appended. Nothing after it may be, until the next chapter.
void journal_files_lose_log(journal_files *j, physd_error cause);

// Takes note of what the task thread has done, and keeps to the budget. Returns the number of
// chapters whose snapshots have been written or given up since the last call.
uint32_t journal_files_tend(journal_files *j);
