#include "server/journal/files.h"

#include "proto/error.h"
#include "server/runtime/snapshot_file.h"
#include "shm/clock.h"
#include "shm/descriptor.h"
#include "shm/draft.h"

#include <errno.h>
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

// What the task thread does for a chapter: syncs its log, and writes its snapshot if there is one.
struct filing {
    task task;
    filing *next;
    const journal_files *files; // of which the task thread reads only what never changes
    uint64_t number;
    int log;       // the filing's own, or -1
    moment *start; // or NULL
    bool is_snapshot;
    bool disk_was_full; // then it keeps `start`, for another try
    physd_saved saved;
    physd_error outcome;
    _Atomic bool done;
};

// ---- Trouble ------------------------------------------------------------------------------------

// The log hears of a trouble when it begins, not of each attempt to get over it.
static void note_trouble(journal_files *a, const physd_error *trouble, physd_journal_state state) {
    if (a->summary.trouble.status == PHYSD_OK || a->summary.state != state)
        a->config.report(a->config.path, trouble->message);
    a->summary.trouble = *trouble;
    a->summary.state = state;
}

void journal_files_lose_log(journal_files *a, physd_error cause) {
    close_if_open(a->log);
    a->log = -1;
    error_prefix(&cause, "ticks are not being recorded: ");
    note_trouble(a, &cause, PHYSD_JOURNAL_FAILING);
}

static chapter *last_chapter(const journal_files *a) {
    return catalog_at(&a->catalog, catalog_count(&a->catalog) - 1);
}

static void remove_chapter(journal_files *a, uint32_t index) {
    const uint64_t number = catalog_at(&a->catalog, index)->number;
    unlinkat(a->catalog.folder, snapshot_name(number).text, 0);
    unlinkat(a->catalog.folder, log_name(number).text, 0);
    catalog_forget(&a->catalog, index, 1);
}

// Removes the oldest chapter if a later one stands alone, and returns the bytes that it took.
static uint64_t prune(journal_files *a) {
    const catalog *c = &a->catalog;
    uint32_t later = 1;
    while (later < catalog_count(c) && !chapter_stands_alone(catalog_at(c, later)))
        later++;
    if (later >= catalog_count(c))
        return 0;
    const uint64_t bytes = catalog_at(c, 0)->log_bytes + catalog_at(c, 0)->snapshot_bytes;
    remove_chapter(a, 0);
    return max_u64(bytes, 1);
}

// Of the call that has just failed.
static bool disk_is_full(void) {
    return errno == ENOSPC || errno == EDQUOT;
}

// Others may fill the disk at any time, and a quota does not show in its free space.
static physd_status write_making_room(journal_files *a, int file, const void *bytes, size_t size,
                                      uint64_t offset, physd_error *error) {
    while (disk_write(a->disk, file, bytes, size, offset, error) != PHYSD_OK)
        if (!disk_is_full() || !prune(a))
            return error->status;
    return PHYSD_OK;
}

// ---- The task thread's work ---------------------------------------------------------------------

static physd_status write_snapshot(filing *f, disk *d) {
    const file_name name = snapshot_name(f->number);
    draft file;
    physd_status status = draft_open(&file, f->files->catalog.folder, name.text, &f->outcome);
    if (status == PHYSD_OK)
        status = snapshot_store(d, file.descriptor, f->start, &f->saved, &f->outcome);
    if (status == PHYSD_OK)
        status = draft_publish(&file, &f->outcome);
    f->disk_was_full = status == PHYSD_IO && disk_is_full();
    draft_close(&file);
    return status == PHYSD_OK ? PHYSD_OK : error_locate(&f->outcome, name.text, 0);
}

static void file_away(task *self, bool stopping) {
    (void)stopping;
    filing *f = (filing *)self;
    disk *d = f->files->config.open_disk();
    if (disk_sync(d, f->log, &f->outcome) != PHYSD_OK)
        error_locate(&f->outcome, log_name(f->number).text, 0);
    else if (f->start)
        write_snapshot(f, d);
    d->close(d);
    close(f->log);
    if (!f->disk_was_full)
        moment_release(f->start);
    atomic_store(&f->done, true);
}

// Takes `start`, which may be NULL, only if it succeeds.
static bool give_filing(journal_files *a, moment *start) {
    filing *f = malloc(sizeof *f);
    const int log = f ? fcntl(a->log, F_DUPFD_CLOEXEC, 0) : -1;
    if (log < 0) {
        free(f);
        return false;
    }
    *f = (filing){.task.run = file_away,
                  .files = a,
                  .number = last_chapter(a)->number,
                  .log = log,
                  .start = start,
                  .is_snapshot = start != NULL};
    filing **link = &a->filings;
    while (*link)
        link = &(*link)->next;
    *link = f;
    a->unsynced = false;
    a->synced_ns = clock_now_ns();
    task_thread_give(&a->tasks, &f->task);
    return true;
}

// ---- The budget ---------------------------------------------------------------------------------

// There are two snapshots for a while, since the old goes only when the new is whole.
static uint64_t least_room(const journal_files *a, uint64_t snapshot_bytes) {
    return 2 * (snapshot_bytes + journal_files_log_limit(a)) + a->tail_bytes;
}

static void note_snapshot(journal_files *a, chapter *ch, uint64_t bytes) {
    ch->snapshot_bytes = bytes;
    if (a->log < 0)
        return;
    if (a->summary.state == PHYSD_JOURNAL_FAILING)
        a->config.report(a->config.path, "ticks are being recorded again");
    a->summary.state = PHYSD_JOURNAL_RECORDING;

    physd_error trouble = {0};
    if (least_room(a, bytes) > a->config.budget_bytes) {
        error_set(&trouble, PHYSD_CAPACITY,
                  "snapshots of %.1f MiB do not fit in the budget; raise --journal-budget to %llu",
                  (double)bytes / (1 << 20), (unsigned long long)(4 * bytes >> 20) + 1);
        note_trouble(a, &trouble, PHYSD_JOURNAL_RECORDING);
    }
    a->summary.trouble = trouble;
}

static void note_filing(journal_files *a, const filing *f) {
    uint32_t index = catalog_count(&a->catalog);
    while (index > 0 && catalog_at(&a->catalog, index - 1)->number != f->number)
        index--;
    if (index-- == 0)
        return;
    const bool is_last = index + 1 == catalog_count(&a->catalog);
    if (f->outcome.status == PHYSD_OK) {
        if (f->is_snapshot)
            note_snapshot(a, catalog_at(&a->catalog, index), f->saved.bytes);
    } else if (f->is_snapshot && catalog_continues(&a->catalog, index)) {
        note_trouble(a, &f->outcome, a->summary.state); // the logs still lead up to the present
    } else {
        if (is_last)
            journal_files_lose_log(a, f->outcome);
        if (f->is_snapshot)
            remove_chapter(a, index); // nothing leads to its log
    }
}

// Only the newest chapter's snapshot is ever under way.
static bool tries_again(journal_files *a, filing *f) {
    if (!f->disk_was_full)
        return false;
    uint64_t freed = 0;
    for (uint64_t more = 1; more && freed <= f->saved.bytes; freed += more)
        more = prune(a);
    if (freed && a->log >= 0 && give_filing(a, f->start))
        return true;
    moment_release(f->start);
    return false;
}

static void note_filings(journal_files *a) {
    for (filing *f; (f = a->filings) && atomic_load(&f->done); free(f)) {
        a->filings = f->next;
        if (tries_again(a, f))
            continue;
        note_filing(a, f);
        a->chapters_done += f->is_snapshot;
    }
}

// Prunes until `more` bytes will fit besides the snapshots that are being written, and the next.
// Each of those is taken to be like the newest. Returns whether they fit in the budget.
static bool keep_to_budget(journal_files *a, uint64_t more) {
    const catalog *c = &a->catalog;
    uint64_t total = a->tail_bytes, snapshot_bytes = 0;
    for (uint32_t i = 0; i < catalog_count(c); i++) {
        const chapter *ch = catalog_at(c, i);
        total += ch->log_bytes + ch->snapshot_bytes;
        snapshot_bytes = chapter_stands_alone(ch) ? ch->snapshot_bytes : snapshot_bytes;
    }
    struct statvfs volume;
    a->room = a->config.budget_bytes;
    if (fstatvfs(c->folder, &volume) == 0 && volume.f_blocks)
        a->room = min_u64(a->room, total + (uint64_t)volume.f_bavail * volume.f_frsize);
    more += snapshot_bytes + LOG_ENDS_BYTES;
    for (const filing *f = a->filings; f; f = f->next)
        more += f->is_snapshot ? snapshot_bytes : 0;
    for (uint64_t freed = 1; freed && total + more > a->room; total -= min_u64(freed, total))
        freed = prune(a);
    a->summary.bytes = total;
    // A budget that is too small for the world is exceeded, but by no more than it must be.
    uint64_t most = max_u64(a->config.budget_bytes, least_room(a, snapshot_bytes));
    for (uint32_t i = 0; i < catalog_count(c); i++)
        most += catalog_at(c, i)->allowance;
    return total + more <= most;
}

static bool make_room(journal_files *a, uint64_t bytes) {
    for (;;) {
        const uint32_t seen = bell_read(a->tasks.finished);
        note_filings(a);
        const bool fits = keep_to_budget(a, bytes);
        if ((fits && a->summary.bytes + bytes <= a->room) || !a->filings)
            return fits;
        bell_wait(a->tasks.finished, seen, NEVER_NS);
    }
}

// ---- The log ------------------------------------------------------------------------------------

static void put(journal_files *a, const void *bytes, size_t size) {
    if (a->log < 0)
        return;
    physd_error error;
    if (write_making_room(a, a->log, bytes, size, last_chapter(a)->log_bytes, &error) != PHYSD_OK) {
        error_locate(&error, log_name(last_chapter(a)->number).text, 0);
        journal_files_lose_log(a, error);
        return;
    }
    last_chapter(a)->log_bytes += size;
    a->unsynced = true;
}

static void append(journal_files *a, void *block, size_t size) {
    if (a->log >= 0)
        log_seal_block(block, size, last_chapter(a)->log_bytes);
    put(a, block, size);
}

void journal_files_allow(journal_files *a, uint64_t bytes) {
    if (a->log >= 0)
        last_chapter(a)->allowance += bytes;
}

// A log may always begin, since only its chapter's snapshot can make room.
void journal_files_append(journal_files *a, void *block, size_t size, uint64_t last_tick) {
    if (a->log >= 0 && !make_room(a, size) &&
        last_chapter(a)->log_bytes + size > journal_files_log_limit(a)) {
        physd_error error;
        error_set(&error, PHYSD_CAPACITY,
                  "the orders since the last snapshot fill the budget; raise --journal-budget");
        journal_files_lose_log(a, error);
    }
    append(a, block, size);
    if (a->log >= 0)
        last_chapter(a)->last.tick = last_tick;
}

static void close_log(journal_files *a) {
    struct {
        char header[LOG_BLOCK_HEADER_SIZE];
        record_header closing;
    } block = {.closing.kind = RECORD_CLOSING};
    append(a, &block, sizeof block);
    if (a->log < 0)
        return;
    last_chapter(a)->closed = true;
    give_filing(a, NULL);
    close(a->log);
    a->log = -1;
}

static opening opening_for(const journal_files *a, const moment *start, uint32_t epoch) {
    const moment_info info = moment_describe(start);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    opening o = a->next;
    if (o.origin == ORIGIN_CONTINUED && !(catalog_count(&a->catalog) && last_chapter(a)->closed &&
                                          last_chapter(a)->number + 1 == a->next_number))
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

static void lose_to_errno(journal_files *a, uint64_t number) {
    physd_error error;
    error_set(&error, PHYSD_IO, "%s: cannot make the file: %s", log_name(number).text,
              strerror(errno));
    journal_files_lose_log(a, error);
}

void journal_files_begin_log(journal_files *a, const moment *start, uint32_t epoch) {
    make_room(a, 0);
    close_log(a);
    struct {
        char preamble[LOG_PREAMBLE_SIZE], header[LOG_BLOCK_HEADER_SIZE];
        record_header record;
        opening opening;
    } first = {.record = {RECORD_OPENING, sizeof(opening)},
               .opening = opening_for(a, start, epoch)};
    log_put_preamble(first.preamble);
    log_seal_block((char *)&first + LOG_PREAMBLE_SIZE, sizeof first - LOG_PREAMBLE_SIZE,
                   LOG_PREAMBLE_SIZE);
    const uint64_t number = a->next_number++;
    a->next.origin = ORIGIN_CONTINUED;
    chapter *ch = buffer_extend(&a->catalog.chapters, sizeof *ch);
    if (ch)
        *ch = (chapter){number, .opening = first.opening, .last.tick = first.opening.tick};
    const int flags = O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC;
    while (ch && (a->log = openat(a->catalog.folder, log_name(number).text, flags, 0666)) < 0 &&
           disk_is_full() && prune(a))
        continue;
    if (a->log < 0)
        lose_to_errno(a, number);
    put(a, &first, sizeof first);
}

void journal_files_begin_snapshot(journal_files *a, moment *start) {
    if (a->log >= 0 && give_filing(a, start))
        return;
    if (a->log >= 0)
        lose_to_errno(a, last_chapter(a)->number);
    if (catalog_count(&a->catalog) && last_chapter(a)->number + 1 == a->next_number)
        remove_chapter(a, catalog_count(&a->catalog) - 1);
    moment_release(start);
    a->chapters_done++;
}

// ---- Tending ------------------------------------------------------------------------------------

// Only what could be played counts.
static void summarize_ticks(journal_files *a) {
    const catalog *c = &a->catalog;
    bool found = false, playable = false;
    for (uint32_t i = 0; i < catalog_count(c); i++) {
        const chapter *ch = catalog_at(c, i);
        playable = chapter_stands_alone(ch) || (playable && catalog_continues(c, i));
        if (playable && !found)
            a->summary.first_tick = ch->opening.tick;
        if (playable)
            a->summary.last_tick = ch->last.tick;
        found |= playable;
    }
}

uint32_t journal_files_tend(journal_files *a) {
    note_filings(a);
    keep_to_budget(a, journal_files_log_limit(a));
    summarize_ticks(a);
    if (a->log >= 0 && a->unsynced && !a->filings && clock_now_ns() > a->synced_ns + SYNC_EVERY_NS)
        give_filing(a, NULL);
    const uint32_t done = a->chapters_done;
    a->chapters_done = 0;
    return done;
}

// ---- Opening and closing ------------------------------------------------------------------------

// If this fails, those records are in the running world alone, until its next snapshot.
static void complete_log(journal_files *a, const rescue *r) {
    const file_name name = log_name(r->chapter);
    const int file = openat(a->catalog.folder, name.text, O_WRONLY | O_CLOEXEC);
    physd_error error;
    if (file < 0 || ftruncate(file, (off_t)r->offset) != 0)
        error_set(&error, PHYSD_IO, "cannot complete the file: %s", strerror(errno));
    else if (write_making_room(a, file, r->block.bytes, r->block.size, r->offset, &error) ==
             PHYSD_OK)
        error.status = disk_sync(a->disk, file, &error);
    close_if_open(file);
    if (error.status != PHYSD_OK) {
        error_locate(&error, name.text, 0);
        note_trouble(a, &error, PHYSD_JOURNAL_FAILING);
    }
    // Any later chapter was only begun, and the tail had all of it.
    while (catalog_count(&a->catalog) && last_chapter(a)->number > r->chapter)
        remove_chapter(a, catalog_count(&a->catalog) - 1);
    if (catalog_count(&a->catalog))
        last_chapter(a)->log_bytes = r->offset + r->block.size;
}

static physd_status open_tail(journal_files *a, tail *t, physd_error *error) {
    uint64_t capacity = MAX_TAIL_BYTES;
    keep_to_budget(a, 0);
    while (capacity > MIN_TAIL_BYTES && capacity > a->room / 8)
        capacity /= 2;
    a->tail_bytes = tail_file_size(capacity);
    while (!tail_open(t, a->catalog.folder, capacity, random_identity()))
        if (!disk_is_full() || !prune(a))
            return error_set(error, PHYSD_IO, TAIL_NAME ": cannot make the file, of %.1f MiB: %s",
                             (double)a->tail_bytes / (1 << 20), strerror(errno));
    return PHYSD_OK;
}

physd_status journal_files_open(journal_files *a, const journal_config *config, tail *t,
                                bell *finished, physd_error *error) {
    const recovery *r = config->recovery;
    *a = (journal_files){.config = *config,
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
    TRY(catalog_open(&a->catalog, config->path, error));
    a->next_number = catalog_count(&a->catalog) ? last_chapter(a)->number + 1 : 1;
    if (r && r->rescue.block.size)
        complete_log(a, &r->rescue);
    TRY(open_tail(a, t, error));
    if (r)
        memcpy(t->header->orders, r->orders, sizeof r->orders);
    if (config->keep_tail)
        TRY(config->keep_tail(t, error));
    return tail_mark_unsaved(t)
               ? PHYSD_OK
               : error_set(error, PHYSD_IO, TAIL_NAME ": cannot write: %s", strerror(errno));
}

void journal_files_close(journal_files *a, const tail *t, bool tail_is_spent) {
    close_log(a);
    task_thread_stop(&a->tasks);
    if (a->filings)
        journal_files_tend(a);
    if (tail_is_spent && a->summary.state != PHYSD_JOURNAL_FAILING)
        unlinkat(a->catalog.folder, TAIL_NAME, 0);
    else if (t->header)
        tail_save(t->memory, t->file);
    catalog_close(&a->catalog);
    a->disk->close(a->disk);
}
