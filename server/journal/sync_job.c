#include "server/journal/files.h"

#include "proto/error.h"
#include "server/runtime/snapshot_file.h"
#include "shm/draft.h"

#include <unistd.h>

static physd_status write_snapshot(sync_job *job, disk *d) {
    const file_name name = snapshot_name(job->number);
    draft file;
    physd_status status = draft_open(&file, job->folder, name.text, &job->outcome);
    if (status == PHYSD_OK)
        status = snapshot_store(d, file.descriptor, job->start, &job->saved, &job->outcome);
    if (status == PHYSD_OK)
        status = draft_publish(&file, &job->outcome);
    job->disk_was_full = status == PHYSD_IO && disk_is_full();
    draft_close(&file);
    return status == PHYSD_OK ? PHYSD_OK : error_locate(&job->outcome, name.text, 0);
}

void sync_job_run(task *self, bool stopping) {
    (void)stopping;
    sync_job *job = (sync_job *)self;
    disk *d = job->open_disk();
    if (disk_sync(d, job->log, &job->outcome) != PHYSD_OK)
        error_locate(&job->outcome, log_name(job->number).text, 0);
    else if (job->start)
        write_snapshot(job, d);
    d->close(d);
    close(job->log);
    if (!job->disk_was_full)
        saved_world_release(job->start);
    atomic_store(&job->done, true);
}
