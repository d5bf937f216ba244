#include "server/journal/annals.h"

#include "proto/error.h"
#include "server/host/snapshot_file.h"
#include "shm/clock.h"
#include "shm/descriptor.h"
#include "shm/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A write is enough to outlast the daemon. This is for outlasting the machine.
#define SYNC_EVERY_NS (500 * NS_PER_MS)

enum { LOG_ENDS_BYTES = 4096 }; // more than a closing and the next opening take

// What the clerk does for a chapter: syncs its log, and writes its snapshot if there is one.
struct filing {
    errand errand;
    filing *next;
    const annals *annals; // of which the clerk reads only what never changes
    uint64_t number;
    int log;       // the filing's own, or -1
    moment *start; // or NULL
    bool is_snapshot;
    physd_saved saved;
    physd_error outcome;
    _Atomic bool done;
};

// ---- Trouble ------------------------------------------------------------------------------------

// The log hears of a trouble when it begins, not of each attempt to get over it.
static void note_trouble(annals *a, const physd_error *trouble, physd_journal_state state) {
    if (a->summary.trouble.status == PHYSD_OK || a->summary.state != state)
        a->config.report(a->config.path, trouble->message);
    a->summary.trouble = *trouble;
    a->summary.state = state;
}

void annals_lose_log(annals *a, physd_error cause) {
    close_if_open(a->log);
    a->log = -1;
    error_prefix(&cause, "ticks are not being recorded: ");
    note_trouble(a, &cause, PHYSD_JOURNAL_FAILING);
}

static chapter *last_chapter(const annals *a) {
    return catalog_at(&a->catalog, catalog_count(&a->catalog) - 1);
}

static void remove_chapter(annals *a, uint32_t index) {
    const uint64_t number = catalog_at(&a->catalog, index)->number;
    unlinkat(a->catalog.folder, snapshot_name(number).text, 0);
    unlinkat(a->catalog.folder, log_name(number).text, 0);
    catalog_forget(&a->catalog, index, 1);
}

// ---- The clerk's work ---------------------------------------------------------------------------

static physd_status write_snapshot(filing *f, disk *d) {
    const file_name name = snapshot_name(f->number);
    draft file;
    physd_status status = draft_open(&file, f->annals->catalog.folder, name.text, &f->outcome);
    if (status == PHYSD_OK)
        status = snapshot_store(d, file.descriptor, f->start, &f->saved, &f->outcome);
    if (status == PHYSD_OK)
        status = draft_publish(&file, &f->outcome);
    draft_close(&file);
    return status == PHYSD_OK ? PHYSD_OK : error_locate(&f->outcome, name.text, 0);
}

static void file_away(errand *self, bool stopping) {
    (void)stopping;
    filing *f = (filing *)self;
    disk *d = f->annals->config.open_disk();
    if (disk_sync(d, f->log, &f->outcome) != PHYSD_OK)
        error_locate(&f->outcome, log_name(f->number).text, 0);
    else if (f->start)
        write_snapshot(f, d);
    d->close(d);
    close(f->log);
    moment_release(f->start);
    atomic_store(&f->done, true);
}

// Takes `start`, which may be NULL, only if it succeeds.
static bool give_filing(annals *a, moment *start) {
    filing *f = malloc(sizeof *f);
    const int log = f ? fcntl(a->log, F_DUPFD_CLOEXEC, 0) : -1;
    if (log < 0) {
        free(f);
        return false;
    }
    *f = (filing){.errand.run = file_away,
                  .annals = a,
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
    clerk_give(&a->clerk, &f->errand);
    return true;
}

// ---- The budget ---------------------------------------------------------------------------------

static void note_snapshot(annals *a, chapter *ch, uint64_t bytes) {
    ch->snapshot_bytes = bytes;
    if (a->log < 0)
        return;
    if (a->summary.state == PHYSD_JOURNAL_FAILING)
        a->config.report(a->config.path, "ticks are being recorded again");
    a->summary.state = PHYSD_JOURNAL_RECORDING;

    // There are two snapshots for a while, since the old goes only when the new is whole.
    const uint64_t needed = 2 * (bytes + journal_log_limit(&a->config));
    physd_error trouble = {0};
    if (needed > a->config.budget_bytes) {
        error_set(&trouble, PHYSD_CAPACITY,
                  "snapshots of %.1f MiB do not fit in the budget; raise --journal-budget to %llu",
                  (double)bytes / (1 << 20), (unsigned long long)(3 * bytes >> 20) + 1);
        note_trouble(a, &trouble, PHYSD_JOURNAL_RECORDING);
    }
    a->summary.trouble = trouble;
}

static void note_filing(annals *a, const filing *f) {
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
            annals_lose_log(a, f->outcome);
        if (f->is_snapshot)
            remove_chapter(a, index); // nothing leads to its log
    }
}

static void note_filings(annals *a) {
    for (filing *f; (f = a->filings) && atomic_load(&f->done); free(f)) {
        a->filings = f->next;
        note_filing(a, f);
        a->chapters_done += f->is_snapshot;
    }
}

// The oldest chapters go while a later one stands alone, until `more` bytes will fit besides the
// snapshots that are being written, and the next. Each of those is taken to be like the newest.
static bool keep_to_budget(annals *a, uint64_t more) {
    const catalog *c = &a->catalog;
    uint64_t total = 0, snapshot_bytes = 0, needed_from = 0;
    for (uint32_t i = 0; i < catalog_count(c); i++) {
        const chapter *ch = catalog_at(c, i);
        total += ch->log_bytes + ch->snapshot_bytes;
        if (chapter_stands_alone(ch)) {
            needed_from = ch->number;
            snapshot_bytes = ch->snapshot_bytes;
        }
    }
    more += snapshot_bytes + LOG_ENDS_BYTES;
    for (const filing *f = a->filings; f; f = f->next)
        more += f->is_snapshot ? snapshot_bytes : 0;
    while (total + more > a->config.budget_bytes && needed_from &&
           catalog_at(c, 0)->number < needed_from) {
        total -= catalog_at(c, 0)->log_bytes + catalog_at(c, 0)->snapshot_bytes;
        remove_chapter(a, 0);
    }
    a->summary.bytes = total;
    // A budget that is too small for the world is exceeded, but by no more than it must be.
    return total + more <=
           max_u64(a->config.budget_bytes, 2 * (snapshot_bytes + journal_log_limit(&a->config)));
}

static bool make_room(annals *a, uint64_t bytes) {
    for (;;) {
        const uint32_t seen = bell_read(a->clerk.finished);
        note_filings(a);
        const bool fits = keep_to_budget(a, bytes);
        if (fits || !a->filings)
            return fits;
        bell_wait(a->clerk.finished, seen, NEVER_NS);
    }
}

// ---- The log ------------------------------------------------------------------------------------

static void put(annals *a, const void *bytes, size_t size) {
    if (a->log < 0)
        return;
    chapter *ch = last_chapter(a);
    physd_error error;
    if (disk_write(a->disk, a->log, bytes, size, ch->log_bytes, &error) != PHYSD_OK) {
        error_locate(&error, log_name(ch->number).text, 0);
        annals_lose_log(a, error);
        return;
    }
    ch->log_bytes += size;
    a->unsynced = true;
}

static void append(annals *a, void *block, size_t size) {
    if (a->log >= 0)
        log_seal_block(block, size, last_chapter(a)->log_bytes);
    put(a, block, size);
}

void annals_append(annals *a, void *block, size_t size, uint64_t last_tick) {
    if (a->log >= 0 && !make_room(a, size)) {
        physd_error error;
        error_set(&error, PHYSD_CAPACITY,
                  "the orders since the last snapshot fill the budget; raise --journal-budget");
        annals_lose_log(a, error);
    }
    append(a, block, size);
    if (a->log >= 0)
        last_chapter(a)->last.tick = last_tick;
}

static void close_log(annals *a, bool is_whole) {
    struct {
        char header[LOG_BLOCK_HEADER_SIZE];
        record_header closing;
    } block = {.closing.kind = RECORD_CLOSING};
    if (is_whole)
        append(a, &block, sizeof block);
    if (a->log < 0)
        return;
    last_chapter(a)->closed = is_whole;
    give_filing(a, NULL);
    close(a->log);
    a->log = -1;
}

static opening opening_for(const annals *a, const moment *start, chapter_origin origin,
                           uint32_t epoch) {
    const moment_info info = moment_describe(start);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (opening){
        .origin = origin,
        .revision = ENGINE_REVISION,
        .tick = info.tick,
        .hash = info.hash,
        .scene = a->config.scene,
        .world = a->config.world,
        .crash_tick = a->config.crash_tick,
        .unix_ms = (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / NS_PER_MS,
        .epoch = epoch,
        .rate_hz = info.config.rate_hz,
        .substeps = info.config.substeps,
        .max_bodies = info.config.max_bodies,
        .max_contacts = info.config.max_contacts,
        .max_joints = info.config.max_joints,
        .max_shapes = info.config.max_shapes,
        .max_table_mib = info.config.max_table_mib,
    };
}

static bool open_log(annals *a, chapter *ch, moment *start) {
    const file_name name = log_name(ch->number);
    a->log =
        openat(a->catalog.folder, name.text, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    const bool made = a->log >= 0;
    int cause = errno;
    struct {
        char preamble[LOG_PREAMBLE_SIZE], header[LOG_BLOCK_HEADER_SIZE];
        record_header record;
        opening opening;
    } first = {.record = {RECORD_OPENING, sizeof(opening)}, .opening = ch->opening};
    log_put_preamble(first.preamble);
    log_seal_block((char *)&first + LOG_PREAMBLE_SIZE, sizeof first - LOG_PREAMBLE_SIZE,
                   LOG_PREAMBLE_SIZE);
    put(a, &first, sizeof first);
    if (made && a->log < 0)
        return false;
    if (made && give_filing(a, start))
        return true;
    cause = made ? errno : cause;
    physd_error error;
    error_set(&error, PHYSD_IO, "%s: cannot make the file: %s", name.text, strerror(cause));
    annals_lose_log(a, error);
    return false;
}

void annals_begin_chapter(annals *a, moment *start, chapter_origin origin, uint32_t epoch) {
    make_room(a, 0); // a snapshot is written even without, since only it can make any
    close_log(a, origin != ORIGIN_RESUMED);
    if (origin == ORIGIN_CONTINUED && !(catalog_count(&a->catalog) && last_chapter(a)->closed &&
                                        last_chapter(a)->number + 1 == a->next_number))
        origin = ORIGIN_RESUMED;
    chapter *ch = buffer_extend(&a->catalog.chapters, sizeof *ch);
    if (ch) {
        *ch = (chapter){a->next_number++, .opening = opening_for(a, start, origin, epoch)};
        ch->last.tick = ch->opening.tick;
        if (open_log(a, ch, start))
            return;
        remove_chapter(a, catalog_count(&a->catalog) - 1);
    } else {
        physd_error error;
        error_set(&error, PHYSD_NO_MEMORY, "there is no memory for another chapter");
        annals_lose_log(a, error);
    }
    moment_release(start);
    a->chapters_done++;
}

// ---- Tending ------------------------------------------------------------------------------------

// Only what could be played counts.
static void summarize_ticks(annals *a) {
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

uint32_t annals_tend(annals *a) {
    note_filings(a);
    keep_to_budget(a, journal_log_limit(&a->config));
    summarize_ticks(a);
    if (a->log >= 0 && a->unsynced && !a->filings && clock_now_ns() > a->synced_ns + SYNC_EVERY_NS)
        give_filing(a, NULL);
    const uint32_t done = a->chapters_done;
    a->chapters_done = 0;
    return done;
}

// ---- Opening and closing ------------------------------------------------------------------------

physd_status annals_open(annals *a, const journal_config *config, bell *finished,
                         physd_error *error) {
    *a = (annals){.config = *config,
                  .disk = config->open_disk(),
                  .log = -1,
                  .summary.state = PHYSD_JOURNAL_RECORDING,
                  .clerk = {.name = "physd-annals", .finished = finished}};
    TRY(catalog_open(&a->catalog, config->path, error));
    a->next_number = catalog_count(&a->catalog) ? last_chapter(a)->number + 1 : 1;
    return PHYSD_OK;
}

void annals_close(annals *a) {
    close_log(a, true);
    clerk_stop(&a->clerk);
    if (a->filings)
        annals_tend(a);
    catalog_close(&a->catalog);
    a->disk->close(a->disk);
}
