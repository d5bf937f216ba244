#include "server/journal/thread.h"

#include "proto/error.h"
#include "server/base/thread.h"
#include "shm/clock.h"

#include <string.h>

// The tick thread makes no system call for an entry, so this thread polls for them: often while
// orders come, and rarely once there have been only ticks for a while. It sees to the budget and
// the summary once a round.
#define BUSY_POLL_NS NS_PER_MS
#define QUIET_POLL_NS (10 * NS_PER_MS)
#define QUIET_AFTER_NS NS_PER_S
#define ROUND_NS (50 * NS_PER_MS)
// Between attempts to begin a new log. Each costs a snapshot, so they grow rarer.
#define FIRST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (8 * NS_PER_S)

enum { BLOCK_BYTES = 256 << 10 }; // a block is ended once it is longer

// ---- Blocks -------------------------------------------------------------------------------------

// A record that cannot be written ends the log, since none may follow it.
static void add_record(journal_thread *s, record_kind kind, uint64_t key, const void *bytes,
                       size_t size) {
    physd_error error;
    if (log_add_record(&s->block, kind, key, bytes, size, &error) != PHYSD_OK)
        journal_files_lose_log(&s->files, error);
}

static void allow_unless_group(journal_thread *s, uint64_t key, size_t size) {
    if (key >> NOTE_NUMBER_BITS != RECORD_GROUP)
        journal_files_allow(&s->files, size);
}

static void write_block(journal_thread *s) {
    journal_files_append(&s->files, s->block.bytes, s->block.size, s->last_tick);
    s->block.size = LOG_BLOCK_HEADER_SIZE;
}

// Between transactions.
static void write_marked_block(journal_thread *s, uint64_t position) {
    const tail_mark mark = {s->tail.header->identity, position};
    add_record(s, RECORD_MARK, 0, &mark, sizeof mark);
    write_block(s);
    atomic_store_explicit(&s->tail.released, position, memory_order_release);
}

static void write_note(journal_thread *s, const journal_note *n) {
    const buffer *content = &n->content;
    allow_unless_group(s, n->key, content->size);
    for (size_t done = 0; done < content->size; done += BLOCK_BYTES) {
        add_record(s, done ? RECORD_NOTE_MORE : RECORD_NOTE, n->key, content->bytes + done,
                   min_u64(content->size - done, BLOCK_BYTES));
        if (s->block.size > BLOCK_BYTES)
            write_block(s);
    }
}

static void begin_chapter(journal_thread *s, const log_record *r) {
    chapter_entry e;
    record_copy(r, &e, sizeof e);
    if (s->block.size > LOG_BLOCK_HEADER_SIZE)
        write_marked_block(s, s->position - sizeof(tail_entry) - sizeof e);
    s->last_tick = saved_world_describe(e.start).tick;
    journal_files_begin_log(&s->files, e.start, (uint32_t)e.epoch);
    for (const journal_note *n = s->notes.first; n && s->files.log >= 0; n = n->next)
        write_note(s, n);
    write_marked_block(s, s->position);
    journal_files_begin_snapshot(&s->files, e.start);
}

static void take_record(journal_thread *s, const log_record *r) {
    add_record(s, r->kind, 0, r->bytes, r->size);
    if (r->kind == RECORD_NOTE || r->kind == RECORD_NOTE_MORE)
        allow_unless_group(s, record_key(r), sizeof(record_header) + r->size);
    physd_error error;
    physd_status status = notes_follow(&s->notes, r, &error);
    if (r->kind == RECORD_RECALL && !notes_find(&s->notes, record_key(r)))
        status = error_set(&error, PHYSD_NO_MEMORY, "there was no memory to keep an order");
    if (status != PHYSD_OK)
        journal_files_lose_log(&s->files, error);
    if (r->kind == RECORD_FRAME)
        memcpy(&s->last_tick, r->bytes + offsetof(frame_note, tick), sizeof s->last_tick);
    s->took_order |= r->kind != RECORD_FRAME && r->kind != RECORD_STEP;
}

// ---- Rounds -------------------------------------------------------------------------------------

static void drain(journal_thread *s) {
    const uint64_t end = atomic_load_explicit(&s->tail.readable, memory_order_acquire);
    while (s->position < end) {
        const tail_entry *e = tail_next(s->tail.header, &s->position);
        const log_record r = {e->record.kind, e->record.size, (const char *)(e + 1)};
        if (e->record.kind == ENTRY_CHAPTER) {
            begin_chapter(s, &r);
            continue;
        }
        take_record(s, &r);
        if (tail_entry_commits(e) && (s->block.size > BLOCK_BYTES || s->position == end))
            write_marked_block(s, s->position);
    }
    // A transaction that overflowed the ring is released in part, to make room for its rest.
    atomic_store_explicit(&s->tail.released, end, memory_order_release);
}

static void plan_retry(journal_thread *s) {
    const uint64_t now_ns = clock_now_ns();
    if (s->files.summary.state == PHYSD_JOURNAL_RECORDING)
        s->pause_ns = FIRST_PAUSE_NS;
    if (s->files.log >= 0 || atomic_load(&s->chapters) || atomic_load(&s->wants_chapter)) {
        s->retry_ns = now_ns + s->pause_ns;
    } else if (now_ns > s->retry_ns) {
        s->pause_ns = min_u64(2 * s->pause_ns, LONGEST_PAUSE_NS);
        s->retry_ns = now_ns + s->pause_ns;
        atomic_store(&s->wants_chapter, true);
        bell_ring(s->doorbell);
    }
}

static void tell_news(journal_thread *s, uint32_t chapters_done) {
    const journal_summary *now = &s->files.summary;
    const bool differs = memcmp(&s->summary, now, sizeof *now) != 0;
    if (differs) {
        pthread_mutex_lock(&s->summary_lock);
        s->summary = *now;
        pthread_mutex_unlock(&s->summary_lock);
        atomic_store(&s->has_news, true);
    }
    atomic_fetch_sub(&s->chapters, chapters_done);
    if (differs || chapters_done)
        bell_ring(s->doorbell);
}

static void *run(void *argument) {
    journal_thread *s = argument;
    uint64_t quiet_ns = 0; // from when on
    for (bool stopping = false; !stopping;) {
        const uint32_t seen = bell_read(&s->work);
        stopping = atomic_load(&s->stopping);
        const bool was_urged = atomic_exchange(&s->is_urged, false);
        drain(s);
        if (was_urged)
            bell_ring(s->doorbell);
        const uint32_t chapters_done = journal_files_tend(&s->files);
        // Each log starts with all the notes, so a limit below their size would end it at once.
        atomic_store(&s->log_limit, journal_files_log_limit(&s->files) + 2 * s->notes.bytes);
        tell_news(s, chapters_done);
        plan_retry(s);
        const uint64_t end_ns = clock_now_ns() + ROUND_NS;
        while (!stopping && bell_read(&s->work) == seen && clock_now_ns() < end_ns) {
            drain(s);
            const uint64_t now_ns = clock_now_ns();
            quiet_ns = s->took_order ? now_ns + QUIET_AFTER_NS : quiet_ns;
            s->took_order = false;
            bell_wait(&s->work, seen, now_ns + (now_ns < quiet_ns ? BUSY_POLL_NS : QUIET_POLL_NS));
        }
    }
    return NULL;
}

static void close_files(journal_thread *s, bool tail_is_spent) {
    journal_files_close(&s->files, &s->tail, tail_is_spent);
    tell_news(s, 0);
    tail_close(&s->tail);
    notes_clear(&s->notes);
    buffer_release(&s->block);
}

physd_status journal_thread_start(journal_thread *s, const journal_config *config,
                                  physd_error *error) {
    s->summary_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    s->pause_ns = FIRST_PAUSE_NS;
    s->block.size = LOG_BLOCK_HEADER_SIZE;
    if (config->recovery) {
        s->notes = config->recovery->notes;
        config->recovery->notes = (notes){0};
    }
    physd_status status = journal_files_open(&s->files, config, &s->tail, &s->work, error);
    if (status == PHYSD_OK && !(buffer_grow(&s->block, 2 * (size_t)BLOCK_BYTES) &&
                                thread_create(&s->thread, "physd-journal", run, s)))
        status = error_set(error, PHYSD_NO_MEMORY, "there is no memory for the journal's thread");
    if (status != PHYSD_OK)
        close_files(s, false);
    return status;
}

void journal_thread_stop(journal_thread *s, bool tail_is_whole) {
    atomic_store(&s->stopping, true);
    bell_ring(&s->work);
    pthread_join(s->thread, NULL);
    close_files(s, tail_is_whole);
}
