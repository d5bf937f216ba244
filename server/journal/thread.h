// The journal's thread. It takes entries out of the tail, and puts them in the files.
#pragma once

#include "server/journal/files.h"

// An entry is a record as it will lie in the log, or else this one.
enum { ENTRY_CHAPTER = RECORD_PRIVATE };

typedef struct chapter_entry {
    saved_world *start;
    uint64_t epoch;
} chapter_entry;

// It begins zeroed, but for the first member.
typedef struct journal_thread {
    bell *doorbell; // rung when there is news, or room

    tail tail;
    bell work;
    _Atomic bool stopping;
    _Atomic bool is_urged;        // the tail is filling, so the recorder may be waiting for room
    _Atomic bool wants_chapter;   // its log is lost, and it is ready to try another
    _Atomic uint32_t chapters;    // whose snapshots are not written yet; the recorder counts up
    _Atomic uint64_t log_limit;   // the bytes of entries after which a chapter should end
    pthread_mutex_t summary_lock; // the recorder only ever tries it
    journal_summary summary;
    _Atomic bool has_news; // in `summary`

    journal_files files;
    notes notes;
    buffer block;
    uint64_t position; // in the tail, of the next entry
    uint64_t last_tick;
    bool took_order; // since it last slept
    uint64_t retry_ns, pause_ns;
    pthread_t thread;
} journal_thread;

// After a failure there is nothing to stop.
physd_status journal_thread_start(journal_thread *s, const journal_config *config,
                                  physd_error *error);

// Returns when all that is in the tail is on the disk. Unless that failed, or the tail lacked some
// of what happened, the tail's file is then removed.
void journal_thread_stop(journal_thread *s, bool tail_is_whole);
