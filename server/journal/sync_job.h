// What the task thread does for a chapter: syncs its log, and writes its snapshot if there is one.
#pragma once

#include "server/journal/catalog.h"
#include "server/runtime/disk.h"
#include "server/runtime/task_thread.h"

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
