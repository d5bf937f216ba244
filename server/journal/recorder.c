#include "server/journal/recorder.h"

#include "proto/error.h"
#include "server/journal/thread.h"
#include "shm/clock.h"

#include <stdlib.h>

// Orders wait this long for a stalled disk. After that they go on, and their records overflow.
#define PATIENCE_NS (5 * NS_PER_S)

enum { MAX_OVERFLOW = 256 << 20 }; // past this, orders wait again

struct recorder {
    world *world;
    uint32_t ticks_per_chapter;
    journal_thread writer;

    bool in_transaction;
    bool completes_order;   // the tail's newest
    bool unframed, stepped; // since the last frame: anything was recorded, and a step was
    uint64_t chapter_ticks, chapter_start;
    bool is_prepared; // the next chapter's capture will be quick

    uint64_t stuck_at, stuck_ns; // where the log last ended while orders waited, and since when
    bool is_stalled;             // for longer than the patience
    bool is_broken;              // a record was lost for want of memory, so none may follow it
    bool showed_own_trouble, has_alarm;
};

// ---- Room ---------------------------------------------------------------------------------------

static bool runs_out_of_patience(recorder *r) {
    const uint64_t released = atomic_load(&r->writer.tail.released), now_ns = clock_now_ns();
    if (!r->stuck_ns || r->stuck_at != released) {
        r->stuck_at = released;
        r->stuck_ns = now_ns;
    }
    return now_ns - r->stuck_ns > PATIENCE_NS;
}

// Any client may fill the first half of the tail. Of the third quarter each may take an eighth, and
// the last is kept for the ticks.
bool recorder_has_room(recorder *r, uint64_t *used) {
    enum { SHARES = 8 };
    if (!r)
        return true;
    const tail *t = &r->writer.tail;
    const uint64_t backlog = tail_backlog(t), quarter = t->header->capacity / 4;
    if (backlog > quarter && !atomic_exchange(&r->writer.is_urged, true))
        bell_ring(&r->writer.work);
    if (backlog < 2 * quarter && used)
        *used = 0;
    if (used ? backlog < 3 * quarter && *used < quarter / SHARES : backlog < 7 * quarter / 2)
        return true;
    r->is_stalled = r->is_stalled || runs_out_of_patience(r);
    return r->is_stalled && t->overflow.size < MAX_OVERFLOW;
}

uint64_t recorder_bytes(const recorder *r) {
    return r ? r->writer.tail.end : 0;
}

// ---- Records ------------------------------------------------------------------------------------

void recorder_attempt(recorder *r, record_kind kind, uint64_t key, const void *bytes, size_t size) {
    if (!r)
        return;
    r->is_broken = r->is_broken || !tail_append(&r->writer.tail, kind, key, bytes, size);
    r->in_transaction = true;
    r->stepped |= kind == RECORD_STEP;
}

void recorder_retract(recorder *r) {
    if (r && !r->is_broken)
        tail_retract(&r->writer.tail);
}

void recorder_completes(recorder *r, uint32_t peer_index, uint64_t number) {
    if (!r)
        return;
    tail_header *header = r->writer.tail.header;
    header->newest.position = UINT64_MAX;
    atomic_signal_fence(memory_order_release);
    header->newest.peer_index = peer_index;
    header->newest.number = number;
    r->completes_order = true;
}

void recorder_commit(recorder *r) {
    if (!r)
        return;
    tail *t = &r->writer.tail;
    r->in_transaction = false;
    if (r->is_broken) {
        t->header->seen = UINT64_MAX;
    } else if (t->last) {
        if (r->completes_order)
            t->header->newest.position = t->end;
        atomic_signal_fence(memory_order_release);
        tail_commit(t);
        t->header->seen = t->end;
        r->unframed = true;
    }
    r->completes_order = false;
}

void recorder_put(recorder *r, record_kind kind, uint64_t key, const void *bytes, size_t size) {
    const bool stands_alone = r && !r->in_transaction;
    recorder_attempt(r, kind, key, bytes, size);
    if (stands_alone)
        recorder_commit(r);
}

void recorder_set_taken(recorder *r, uint32_t peer_index, uint64_t number) {
    if (r)
        r->writer.tail.header->orders[peer_index] = number;
}

uint64_t recorder_taken(const recorder *r, uint32_t peer_index) {
    return r ? r->writer.tail.header->orders[peer_index] : 0;
}

// ---- Chapters -----------------------------------------------------------------------------------

static physd_status begin_chapter(recorder *r, physd_error *error) {
    journal_thread *s = &r->writer;
    chapter_entry entry = {.epoch = world_summarize(r->world).epoch};
    TRY(world_capture(r->world, true, &entry.start, error));
    if (r->is_broken || !tail_append(&s->tail, ENTRY_CHAPTER, 0, &entry, sizeof entry)) {
        saved_world_release(entry.start);
        return error_set(error, PHYSD_NO_MEMORY, "there was no memory for a record");
    }
    atomic_fetch_add(&s->chapters, 1);
    atomic_store(&s->wants_chapter, false);
    tail_commit(&s->tail);
    r->chapter_ticks = 0;
    r->chapter_start = s->tail.end;
    r->is_prepared = false;
    bell_ring(&s->work);
    return PHYSD_OK;
}

// Does a slice of the next capture, and says whether that was the last.
static bool prepare(recorder *r) {
    r->is_prepared = r->is_prepared || !world_capture_ahead(r->world);
    if (!r->is_prepared)
        bell_ring(r->writer.doorbell); // so that the next turn comes at once
    return r->is_prepared;
}

static bool chapter_is_due(const recorder *r) {
    const journal_thread *s = &r->writer;
    return !r->is_broken && atomic_load(&s->chapters) == 0 &&
           (r->chapter_ticks >= r->ticks_per_chapter || atomic_load(&s->wants_chapter) ||
            s->tail.end - r->chapter_start >= atomic_load(&s->log_limit));
}

void recorder_frame(recorder *r, const frame_summary *frame) {
    if (!r)
        return;
    const frame_note note = {frame->tick, frame->hash, frame->epoch,
                             r->stepped ? FRAME_STEPPED : 0};
    if (r->unframed)
        recorder_put(r, RECORD_FRAME, 0, &note, sizeof note);
    r->writer.tail.header->tick = frame->tick;
    r->chapter_ticks += r->stepped;
    r->unframed = r->stepped = false;
    if (chapter_is_due(r) && prepare(r))
        begin_chapter(r, &(physd_error){0}); // without memory, the next frame tries again
}

// ---- Keeping up ---------------------------------------------------------------------------------

static bool take_news(recorder *r, journal_summary *summary) {
    journal_thread *s = &r->writer;
    const bool has_own_trouble = r->is_broken || r->is_stalled;
    if (!(atomic_load(&s->has_news) || r->showed_own_trouble != has_own_trouble) ||
        pthread_mutex_trylock(&s->summary_lock) != 0)
        return false;
    atomic_store(&s->has_news, false);
    *summary = s->summary;
    pthread_mutex_unlock(&s->summary_lock);
    r->has_alarm |= has_own_trouble && !r->showed_own_trouble;
    r->showed_own_trouble = has_own_trouble;
    if (has_own_trouble) {
        summary->state = PHYSD_JOURNAL_FAILING;
        error_set(&summary->trouble, r->is_broken ? PHYSD_NO_MEMORY : PHYSD_IO,
                  "ticks are not being recorded: %s",
                  r->is_broken ? "there was no memory for one" : "the disk does not keep up");
    }
    return true;
}

bool recorder_take_alarm(recorder *r) {
    const bool had_alarm = r->has_alarm;
    r->has_alarm = false;
    return had_alarm;
}

bool recorder_poll(recorder *r, journal_summary *summary) {
    if (!r)
        return false;
    tail *t = &r->writer.tail;
    if (!r->is_broken)
        tail_flush(t);
    r->is_stalled &= t->stored < t->end || atomic_load(&t->released) == r->stuck_at;
    if (t->stored < t->end && !atomic_exchange(&r->writer.is_urged, true))
        bell_ring(&r->writer.work);
    const bool news = take_news(r, summary);
    return (chapter_is_due(r) && prepare(r)) || news;
}

// ---- Opening and closing ------------------------------------------------------------------------

static void await_writer(recorder *r) {
    journal_thread *s = &r->writer;
    for (;;) {
        const uint32_t seen = bell_read(s->doorbell);
        if (!r->is_broken)
            tail_flush(&s->tail);
        if (r->is_broken || (tail_backlog(&s->tail) == 0 && atomic_load(&s->chapters) == 0))
            return;
        bell_ring(&s->work);
        bell_wait(s->doorbell, seen, clock_now_ns() + NS_PER_MS);
    }
}

physd_status recorder_open(const journal_config *config, world *w, bell *doorbell, recorder **out,
                           physd_error *error) {
    recorder *r = calloc(1, sizeof *r);
    if (!r)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for the journal");
    r->world = w;
    r->ticks_per_chapter = config->chapter_ticks;
    r->writer.doorbell = doorbell;
    if (journal_thread_start(&r->writer, config, error) != PHYSD_OK) {
        free(r);
        return error->status;
    }
    if (begin_chapter(r, error) != PHYSD_OK) {
        recorder_close(r, &(journal_summary){0});
        return error->status;
    }
    await_writer(r);
    *out = r;
    return PHYSD_OK;
}

void recorder_close(recorder *r, journal_summary *summary) {
    if (!r)
        return;
    journal_thread *s = &r->writer;
    await_writer(r);
    r->is_stalled = false;
    take_news(r, summary);
    if (s->tail.end > r->chapter_start || summary->state == PHYSD_JOURNAL_FAILING)
        begin_chapter(r, &(physd_error){0}); // without memory, the log has to do
    await_writer(r);
    journal_thread_stop(s, !r->is_broken);
    take_news(r, summary);
    free(r);
}
