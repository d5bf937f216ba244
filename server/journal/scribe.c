#include "server/journal/scribe.h"

#include "proto/error.h"
#include "shm/clock.h"

#include <string.h>

// The ticking thread makes no system call for an entry, so this one looks. A crash loses this much.
#define ROUND_NS (50 * NS_PER_MS)
// Between attempts to begin a new log. Each costs a snapshot, so they grow rarer.
#define FIRST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (8 * NS_PER_S)

enum { BLOCK_BYTES = 256 << 10 }; // a block is ended once it is longer

// ---- Blocks -------------------------------------------------------------------------------------

// The start of an entry that is still arriving moves to the next block.
static void write_block(scribe *s) {
    if (s->whole == LOG_BLOCK_HEADER_SIZE)
        return;
    annals_append(&s->annals, s->block.bytes, s->whole, s->last_tick);
    const size_t begun = s->block.size - s->whole;
    memmove(s->block.bytes + LOG_BLOCK_HEADER_SIZE, s->block.bytes + s->whole, begun);
    s->whole = LOG_BLOCK_HEADER_SIZE;
    s->block.size = s->whole + begun;
}

// It makes a block of its own, in the memory that it came in.
static void write_bulk(scribe *s, bulk_entry *e) {
    const size_t size = e->rest.size, start = LOG_BLOCK_HEADER_SIZE + sizeof(record_header);
    const record_header header = {e->kind, (uint32_t)(e->prefix_size + size)};
    if (buffer_extend(&e->rest, start + e->prefix_size)) {
        char *block = e->rest.bytes;
        memmove(block + start + e->prefix_size, block, size);
        memcpy(block + LOG_BLOCK_HEADER_SIZE, &header, sizeof header);
        memcpy(block + start, e->prefix, e->prefix_size);
        annals_append(&s->annals, block, e->rest.size, s->last_tick);
    } else {
        physd_error error;
        error_set(&error, PHYSD_NO_MEMORY, "there is no memory for a large order");
        annals_lose_log(&s->annals, error);
    }
    buffer_release(&e->rest);
    atomic_fetch_sub(&s->bulk_bytes, size);
}

static void take_entry(scribe *s) {
    record_header header;
    memcpy(&header, s->block.bytes + s->whole, sizeof header);
    const log_record entry = {header.kind, header.size, s->block.bytes + s->whole + sizeof header};
    union {
        frame_note frame;
        chapter_entry chapter;
        bulk_entry bulk;
    } content;
    record_copy(&entry, &content, sizeof content);
    if (header.kind < ENTRY_CHAPTER) {
        s->whole = s->block.size;
        if (header.kind == RECORD_FRAME)
            s->last_tick = content.frame.tick;
        if (s->whole > BLOCK_BYTES)
            write_block(s);
        return;
    }
    s->block.size = s->whole;
    write_block(s);
    if (header.kind == ENTRY_BULK) {
        write_bulk(s, &content.bulk);
        return;
    }
    const chapter_entry *e = &content.chapter;
    s->last_tick = moment_describe(e->start).tick;
    annals_begin_chapter(&s->annals, e->start, e->origin, e->epoch);
}

// ---- Rounds -------------------------------------------------------------------------------------

// Returns whether there was more than one round should take.
static bool drain(scribe *s) {
    const uint64_t start = s->entries.position;
    ring_receipt receipt;
    do {
        receipt = ring_receive(&s->entries, &s->block);
        if (receipt == RING_WHOLE)
            take_entry(s);
    } while (receipt != RING_NOTHING && s->entries.position - start < s->entries.capacity);
    write_block(s);
    return receipt != RING_NOTHING;
}

static void plan_retry(scribe *s) {
    const uint64_t now_ns = clock_now_ns();
    if (s->annals.summary.state == PHYSD_JOURNAL_RECORDING)
        s->pause_ns = FIRST_PAUSE_NS;
    if (s->annals.log >= 0 || atomic_load(&s->chapters) || atomic_load(&s->wants_chapter)) {
        s->retry_ns = now_ns + s->pause_ns;
    } else if (now_ns > s->retry_ns) {
        s->pause_ns = min_u64(2 * s->pause_ns, LONGEST_PAUSE_NS);
        s->retry_ns = now_ns + s->pause_ns;
        atomic_store(&s->wants_chapter, true);
        bell_ring(s->doorbell);
    }
}

static void tell_news(scribe *s, uint32_t chapters_done) {
    const journal_summary *now = &s->annals.summary;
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
    scribe *s = argument;
    for (;;) {
        const uint32_t seen = bell_read(&s->work);
        const bool stopping = atomic_load(&s->stopping);
        const bool more = drain(s);
        atomic_fetch_add(&s->rounds, 1);
        tell_news(s, annals_tend(&s->annals));
        plan_retry(s);
        if (more)
            continue;
        if (stopping)
            break;
        bell_wait(&s->work, seen, clock_now_ns() + ROUND_NS);
    }
    annals_close(&s->annals);
    return NULL;
}

physd_status scribe_start(scribe *s, const journal_config *config, physd_error *error) {
    s->summary_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    s->pause_ns = FIRST_PAUSE_NS;
    s->block.size = s->whole = LOG_BLOCK_HEADER_SIZE;
    physd_status status = annals_open(&s->annals, config, &s->work, error);
    // No entry is longer than a fragment, so the block never has to grow.
    if (status == PHYSD_OK && !(buffer_grow(&s->block, BLOCK_BYTES + 2 * RING_MAX_FRAGMENT) &&
                                thread_start(&s->thread, "physd-journal", run, s)))
        status = error_set(error, PHYSD_NO_MEMORY, "there is no memory for the journal's thread");
    if (status != PHYSD_OK) {
        annals_close(&s->annals);
        buffer_release(&s->block);
    }
    return status;
}

void scribe_stop(scribe *s) {
    atomic_store(&s->stopping, true);
    bell_ring(&s->work);
    pthread_join(s->thread, NULL);
    buffer_release(&s->block);
}
