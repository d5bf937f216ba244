#include "server/journal/files.h"

#include "proto/error.h"
#include "shm/clock.h"
#include "shm/descriptor.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

// A write is enough to outlast the daemon. This is for outlasting the machine.
#define SYNC_EVERY_NS (500 * NS_PER_MS)

enum {
    LOG_ENDS_BYTES = 4096, // more than a closing and the next opening take
    MIN_TAIL_BYTES = 256 << 10,
    MAX_TAIL_BYTES = 4 << 20, // a round of the journal thread's, at a million orders a second
};

// ---- Trouble ------------------------------------------------------------------------------------

// The log hears of a trouble when it begins, not of each attempt to get over it.
static void note_trouble(journal_files *j, const physd_error *trouble, physd_journal_state state) {
    if (j->summary.trouble.status == PHYSD_OK || j->summary.state != state)
        j->config.report(j->config.path, trouble->message);
    j->summary.trouble = *trouble;
    j->summary.state = state;
}

void journal_files_lose_log(journal_files *j, physd_error cause) {
    close_if_open(j->log);
    j->log = -1;
    error_prefix(&cause, "ticks are not being recorded: ");
    note_trouble(j, &cause, PHYSD_JOURNAL_FAILING);
}

// Others may fill the disk at any time, and a quota does not show in its free space.
static physd_status write_making_room(journal_files *j, int file, const void *bytes, size_t size,
                                      uint64_t offset, physd_error *error) {
    while (disk_write(j->disk, file, bytes, size, offset, error) != PHYSD_OK)
        if (!disk_is_full() || !catalog_prune(&j->catalog))
            return error->status;
    return PHYSD_OK;
}

// ---- Background jobs ----------------------------------------------------------------------------

// Takes `start`, which may be NULL, only if it succeeds.
static bool start_job(journal_files *j, saved_world *start) {
    sync_job *job = malloc(sizeof *job);
    const int log = job ? fcntl(j->log, F_DUPFD_CLOEXEC, 0) : -1;
    if (log < 0) {
        free(job);
        return false;
    }
    *job = (sync_job){.task.run = sync_job_run,
                      .open_disk = j->config.open_disk,
                      .folder = j->catalog.folder,
                      .number = catalog_last(&j->catalog)->number,
                      .log = log,
                      .start = start,
                      .is_snapshot = start != NULL};
    sync_job **end = &j->jobs;
    while (*end)
        end = &(*end)->next;
    *end = job;
    j->unsynced = false;
    j->synced_ns = clock_now_ns();
    task_thread_give(&j->tasks, &job->task);
    return true;
}

// ---- The budget ---------------------------------------------------------------------------------

// There are two snapshots for a while, since the old goes only when the new is whole.
static uint64_t least_room(const journal_files *j, uint64_t snapshot_bytes) {
    return 2 * (snapshot_bytes + journal_files_log_limit(j)) + j->tail_bytes;
}

static void note_snapshot(journal_files *j, chapter *ch, uint64_t bytes) {
    ch->snapshot_bytes = bytes;
    if (j->log < 0)
        return;
    if (j->summary.state == PHYSD_JOURNAL_FAILING)
        j->config.report(j->config.path, "ticks are being recorded again");
    j->summary.state = PHYSD_JOURNAL_RECORDING;

    physd_error trouble = {0};
    if (least_room(j, bytes) > j->config.budget_bytes) {
        error_set(&trouble, PHYSD_CAPACITY,
                  "snapshots of %.1f MiB do not fit in the budget; raise --journal-budget to %llu",
                  (double)bytes / (1 << 20), (unsigned long long)(4 * bytes >> 20) + 1);
        note_trouble(j, &trouble, PHYSD_JOURNAL_RECORDING);
    }
    j->summary.trouble = trouble;
}

static void note_outcome(journal_files *j, const sync_job *job) {
    uint32_t index = catalog_count(&j->catalog);
    while (index > 0 && catalog_at(&j->catalog, index - 1)->number != job->number)
        index--;
    if (index-- == 0)
        return;
    const bool is_last = index + 1 == catalog_count(&j->catalog);
    if (job->outcome.status == PHYSD_OK) {
        if (job->is_snapshot)
            note_snapshot(j, catalog_at(&j->catalog, index), job->saved.bytes);
    } else if (job->is_snapshot && catalog_continues(&j->catalog, index)) {
        note_trouble(j, &job->outcome, j->summary.state); // the logs still lead up to the present
    } else {
        if (is_last)
            journal_files_lose_log(j, job->outcome);
        if (job->is_snapshot)
            catalog_remove(&j->catalog, index); // nothing leads to its log
    }
}

// After a full disk, prunes and writes the snapshot again. It is always the newest chapter's.
static bool tries_again(journal_files *j, sync_job *job) {
    if (!job->disk_was_full)
        return false;
    uint64_t freed = 0;
    for (uint64_t more = 1; more && freed <= job->saved.bytes; freed += more)
        more = catalog_prune(&j->catalog);
    if (freed && j->log >= 0 && start_job(j, job->start))
        return true;
    saved_world_release(job->start);
    return false;
}

static void collect_jobs(journal_files *j) {
    for (sync_job *job; (job = j->jobs) && atomic_load(&job->done); free(job)) {
        j->jobs = job->next;
        if (tries_again(j, job))
            continue;
        note_outcome(j, job);
        j->chapters_done += job->is_snapshot;
    }
}

// Prunes until `more` bytes will fit besides the snapshots that are being written, and the next.
// Each of those is taken to be like the newest. Returns whether they fit in the budget.
static bool keep_to_budget(journal_files *j, uint64_t more) {
    const catalog *c = &j->catalog;
    uint64_t total = j->tail_bytes, snapshot_bytes = 0;
    for (uint32_t i = 0; i < catalog_count(c); i++) {
        const chapter *ch = catalog_at(c, i);
        total += ch->log_bytes + ch->snapshot_bytes;
        snapshot_bytes = chapter_stands_alone(ch) ? ch->snapshot_bytes : snapshot_bytes;
    }
    struct statvfs volume;
    j->room = j->config.budget_bytes;
    if (fstatvfs(c->folder, &volume) == 0 && volume.f_blocks)
        j->room = min_u64(j->room, total + (uint64_t)volume.f_bavail * volume.f_frsize);
    more += snapshot_bytes + LOG_ENDS_BYTES;
    for (const sync_job *job = j->jobs; job; job = job->next)
        more += job->is_snapshot ? snapshot_bytes : 0;
    for (uint64_t freed = 1; freed && total + more > j->room; total -= min_u64(freed, total))
        freed = catalog_prune(&j->catalog);
    j->summary.bytes = total;
    // A budget that is too small for the world is exceeded, but by no more than it must be.
    uint64_t most = max_u64(j->config.budget_bytes, least_room(j, snapshot_bytes));
    for (uint32_t i = 0; i < catalog_count(c); i++)
        most += catalog_at(c, i)->allowance;
    return total + more <= most;
}

static bool make_room(journal_files *j, uint64_t bytes) {
    for (;;) {
        const uint32_t seen = bell_read(j->tasks.finished);
        collect_jobs(j);
        const bool fits = keep_to_budget(j, bytes);
        if ((fits && j->summary.bytes + bytes <= j->room) || !j->jobs)
            return fits;
        bell_wait(j->tasks.finished, seen, NEVER_NS);
    }
}

// ---- The log ------------------------------------------------------------------------------------

static void put(journal_files *j, const void *bytes, size_t size) {
    if (j->log < 0)
        return;
    physd_error error;
    if (write_making_room(j, j->log, bytes, size, catalog_last(&j->catalog)->log_bytes, &error) !=
        PHYSD_OK) {
        error_locate(&error, log_name(catalog_last(&j->catalog)->number).text, 0);
        journal_files_lose_log(j, error);
        return;
    }
    catalog_last(&j->catalog)->log_bytes += size;
    j->unsynced = true;
}

static void append(journal_files *j, void *block, size_t size) {
    if (j->log >= 0)
        log_seal_block(block, size, catalog_last(&j->catalog)->log_bytes);
    put(j, block, size);
}

void journal_files_allow(journal_files *j, uint64_t bytes) {
    if (j->log >= 0)
        catalog_last(&j->catalog)->allowance += bytes;
}

// Up to its size limit a log may pass the budget, since only the next snapshot can make room.
void journal_files_append(journal_files *j, void *block, size_t size, uint64_t last_tick) {
    if (j->log >= 0 && !make_room(j, size) &&
        catalog_last(&j->catalog)->log_bytes + size > journal_files_log_limit(j)) {
        physd_error error;
        error_set(&error, PHYSD_CAPACITY,
                  "the orders since the last snapshot fill the budget; raise --journal-budget");
        journal_files_lose_log(j, error);
    }
    append(j, block, size);
    if (j->log >= 0)
        catalog_last(&j->catalog)->last.tick = last_tick;
}

static void close_log(journal_files *j) {
    struct {
        char header[LOG_BLOCK_HEADER_SIZE];
        record_header closing;
    } block = {.closing.kind = RECORD_CLOSING};
    append(j, &block, sizeof block);
    if (j->log < 0)
        return;
    catalog_last(&j->catalog)->closed = true;
    start_job(j, NULL);
    close(j->log);
    j->log = -1;
}

static opening opening_for(const journal_files *j, const saved_world *start, uint32_t epoch) {
    const saved_world_info info = saved_world_describe(start);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    opening o = j->next;
    if (o.origin == ORIGIN_CONTINUED &&
        !(catalog_count(&j->catalog) && catalog_last(&j->catalog)->closed &&
          catalog_last(&j->catalog)->number + 1 == j->next_number))
        o.origin = ORIGIN_RESUMED;
    o.tick = info.tick;
    o.hash = info.hash;
    o.unix_ms = (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / NS_PER_MS;
    o.epoch = epoch;
    o.rate_hz = info.config.rate_hz;
    o.substeps = info.config.substeps;
    o.max_bodies = info.config.max_bodies;
    o.max_contacts = info.config.max_contacts;
    o.max_joints = info.config.max_joints;
    o.max_shapes = info.config.max_shapes;
    o.max_table_mib = info.config.max_table_mib;
    return o;
}

static void lose_to_errno(journal_files *j, uint64_t number) {
    physd_error error;
    error_set(&error, PHYSD_IO, "%s: cannot make the file: %s", log_name(number).text,
              strerror(errno));
    journal_files_lose_log(j, error);
}

void journal_files_begin_log(journal_files *j, const saved_world *start, uint32_t epoch) {
    make_room(j, 0);
    close_log(j);
    struct {
        char preamble[LOG_PREAMBLE_SIZE], header[LOG_BLOCK_HEADER_SIZE];
        record_header record;
        opening opening;
    } first = {.record = {RECORD_OPENING, sizeof(opening)},
               .opening = opening_for(j, start, epoch)};
    log_put_preamble(first.preamble);
    log_seal_block((char *)&first + LOG_PREAMBLE_SIZE, sizeof first - LOG_PREAMBLE_SIZE,
                   LOG_PREAMBLE_SIZE);
    const uint64_t number = j->next_number++;
    j->next.origin = ORIGIN_CONTINUED;
    chapter *ch = buffer_extend(&j->catalog.chapters, sizeof *ch);
    if (ch)
        *ch = (chapter){number, .opening = first.opening, .last.tick = first.opening.tick};
    const int flags = O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC;
    while (ch && (j->log = openat(j->catalog.folder, log_name(number).text, flags, 0666)) < 0 &&
           disk_is_full() && catalog_prune(&j->catalog))
        continue;
    if (j->log < 0)
        lose_to_errno(j, number);
    put(j, &first, sizeof first);
}

void journal_files_begin_snapshot(journal_files *j, saved_world *start) {
    if (j->log >= 0 && start_job(j, start))
        return;
    if (j->log >= 0)
        lose_to_errno(j, catalog_last(&j->catalog)->number);
    if (catalog_count(&j->catalog) && catalog_last(&j->catalog)->number + 1 == j->next_number)
        catalog_remove(&j->catalog, catalog_count(&j->catalog) - 1);
    saved_world_release(start);
    j->chapters_done++;
}

// ---- Tending ------------------------------------------------------------------------------------

uint32_t journal_files_tend(journal_files *j) {
    collect_jobs(j);
    keep_to_budget(j, journal_files_log_limit(j));
    catalog_find_ticks(&j->catalog, &j->summary);
    if (j->log >= 0 && j->unsynced && !j->jobs && clock_now_ns() > j->synced_ns + SYNC_EVERY_NS)
        start_job(j, NULL);
    const uint32_t done = j->chapters_done;
    j->chapters_done = 0;
    return done;
}

// ---- Opening and closing ------------------------------------------------------------------------

// Appends what the last daemon's tail had to its log. If that fails, only the running world has
// those records, until its next snapshot.
static void complete_log(journal_files *j, const rescue *r) {
    const file_name name = log_name(r->chapter);
    const int file = openat(j->catalog.folder, name.text, O_WRONLY | O_CLOEXEC);
    physd_error error;
    if (file < 0 || ftruncate(file, (off_t)r->offset) != 0)
        error_set(&error, PHYSD_IO, "cannot complete the file: %s", strerror(errno));
    else if (write_making_room(j, file, r->block.bytes, r->block.size, r->offset, &error) ==
             PHYSD_OK)
        error.status = disk_sync(j->disk, file, &error);
    close_if_open(file);
    if (error.status != PHYSD_OK) {
        error_locate(&error, name.text, 0);
        note_trouble(j, &error, PHYSD_JOURNAL_FAILING);
    }
    // Any later chapter was only begun, and the tail had all of it.
    while (catalog_count(&j->catalog) && catalog_last(&j->catalog)->number > r->chapter)
        catalog_remove(&j->catalog, catalog_count(&j->catalog) - 1);
    if (catalog_count(&j->catalog))
        catalog_last(&j->catalog)->log_bytes = r->offset + r->block.size;
}

static physd_status open_tail(journal_files *j, tail *t, physd_error *error) {
    uint64_t capacity = MAX_TAIL_BYTES;
    keep_to_budget(j, 0);
    while (capacity > MIN_TAIL_BYTES && capacity > j->room / 8)
        capacity /= 2;
    j->tail_bytes = tail_file_size(capacity);
    while (!tail_open(t, j->catalog.folder, capacity, random_identity()))
        if (!disk_is_full() || !catalog_prune(&j->catalog))
            return error_set(error, PHYSD_IO, TAIL_NAME ": cannot make the file, of %.1f MiB: %s",
                             (double)j->tail_bytes / (1 << 20), strerror(errno));
    return PHYSD_OK;
}

physd_status journal_files_open(journal_files *j, const journal_config *config, tail *t,
                                bell *finished, physd_error *error) {
    const recovery *r = config->recovery;
    *j = (journal_files){.config = *config,
                         .disk = config->open_disk(),
                         .log = -1,
                         .next = {.origin = r ? ORIGIN_RECOVERED : ORIGIN_STARTED,
                                  .revision = ENGINE_REVISION,
                                  .scene = config->scene,
                                  .world = config->world,
                                  .crash_tick = r && r->crashed ? r->tick + 1 : 0,
                                  .generation_floor = r ? r->generation_floor : 0},
                         .summary.state = PHYSD_JOURNAL_RECORDING,
                         .tasks = {.name = "physd-sync", .finished = finished}};
    TRY(catalog_open(&j->catalog, config->path, error));
    j->next_number = catalog_count(&j->catalog) ? catalog_last(&j->catalog)->number + 1 : 1;
    if (r && r->rescue.block.size)
        complete_log(j, &r->rescue);
    TRY(open_tail(j, t, error));
    if (r)
        memcpy(t->header->orders, r->orders, sizeof r->orders);
    if (config->keep_tail)
        config->keep_tail(t);
    return tail_mark_unsaved(t)
               ? PHYSD_OK
               : error_set(error, PHYSD_IO, TAIL_NAME ": cannot write: %s", strerror(errno));
}

void journal_files_close(journal_files *j, const tail *t, bool tail_is_spent) {
    close_log(j);
    task_thread_stop(&j->tasks);
    if (j->jobs)
        journal_files_tend(j);
    if (tail_is_spent && j->summary.state != PHYSD_JOURNAL_FAILING)
        unlinkat(j->catalog.folder, TAIL_NAME, 0);
    else if (t->header)
        tail_save(t->memory, t->file);
    catalog_close(&j->catalog);
    j->disk->close(j->disk);
}
