#include "server/journal/recorder.h"

#include "proto/error.h"
#include "server/journal/scribe.h"
#include "shm/clock.h"
#include "shm/segment.h"
#include "shm/sender.h"

#include <stdlib.h>
#include <string.h>

enum {
    RING_BYTES = 4 << 20,      // a round of the scribe's, at a million orders a second
    BACKLOG_BYTES = 256 << 20, // address space, for when the disk stalls
    COPIED_BYTES = 32 << 10,   // a longer record is handed over instead
    LEFT_BYTES = 256,          // in its place
    MAX_BULK_BYTES = 1 << 30,  // of those that wait
    MAX_CHAPTERS = 8,          // whose snapshots wait
};

struct recorder {
    world *world;
    journal_config config;
    segment memory;
    sender entries;
    scribe scribe;

    chapter_origin gap; // if it is not 0, nothing is recorded until a chapter of this origin
    uint64_t chapter_ticks, chapter_bytes;
    bool unframed, stepped; // since the last frame: anything was recorded, and a step was
    bool paused;            // as of the last frame
    bool showed_gap;
    bool lacks_memory; // which is why there is a gap, if there is one
    bool is_prepared;  // the next chapter's capture will be quick
};

// ---- Entries ------------------------------------------------------------------------------------

static bool put(recorder *r, uint32_t kind, const void *first, size_t first_size, const void *rest,
                size_t rest_size) {
    const record_header header = {kind, (uint32_t)(first_size + rest_size)};
    const size_t size = sizeof header + header.size;
    size_t room;
    char *entry = sender_room(&r->entries, &room);
    const bool fits = size <= room, was_behind = r->entries.queued;
    if (!fits && !(entry = sender_queue(&r->entries, size))) {
        r->gap = ORIGIN_RESUMED;
        return false;
    }
    memcpy(entry, &header, sizeof header);
    if (first_size)
        memcpy(entry + sizeof header, first, first_size);
    if (rest_size)
        memcpy(entry + sizeof header + first_size, rest, rest_size);
    if (fits)
        sender_commit(&r->entries, size);
    else if (!was_behind)
        sender_flush(&r->entries); // it may be only that the ring's end is near
    r->chapter_bytes += size;
    r->unframed = true;
    return true;
}

static void hand_over(recorder *r, bulk_entry *entry, buffer *record) {
    buffer left = {0};
    r->lacks_memory = !buffer_grow(&left, LEFT_BYTES);
    entry->rest = *record;
    const bool has_room = atomic_fetch_add(&r->scribe.bulk_bytes, record->size) < MAX_BULK_BYTES;
    if (has_room && !r->lacks_memory && put(r, ENTRY_BULK, entry, sizeof *entry, NULL, 0)) {
        r->chapter_bytes += record->size;
        *record = left;
        return;
    }
    buffer_release(&left);
    atomic_fetch_sub(&r->scribe.bulk_bytes, record->size);
    r->gap = ORIGIN_RESUMED;
}

static void put_record(recorder *r, bulk_entry head, buffer *record) {
    if (!r || r->gap)
        return;
    if (record->size > COPIED_BYTES)
        hand_over(r, &head, record);
    else
        put(r, head.kind, head.prefix, head.prefix_size, record->bytes, record->size);
}

void recorder_order(recorder *r, buffer *record) {
    put_record(r, (bulk_entry){.kind = RECORD_ORDER}, record);
}

void recorder_shape(recorder *r, record_kind kind, physd_shape_id id, buffer *record) {
    bulk_entry head = {.kind = kind, .prefix_size = sizeof id};
    memcpy(head.prefix, &id, sizeof id);
    put_record(r, head, record ? record : &(buffer){0});
}

void recorder_step(recorder *r) {
    if (!r || r->gap)
        return;
    put(r, RECORD_STEP, NULL, 0, NULL, 0);
    r->stepped = true;
    r->chapter_ticks++;
}

void recorder_restored(recorder *r) {
    if (r && !r->gap)
        r->gap = ORIGIN_RESTORED;
}

// ---- Chapters -----------------------------------------------------------------------------------

static void begin_chapter(recorder *r) {
    chapter_entry entry = {.origin = r->gap ? r->gap : ORIGIN_CONTINUED,
                           .epoch = world_summarize(r->world).epoch};
    r->lacks_memory = world_capture(r->world, true, &entry.start, &(physd_error){0}) != PHYSD_OK;
    if (r->lacks_memory)
        return; // there may be memory by the next frame
    atomic_fetch_add(&r->scribe.chapters, 1);
    if (!put(r, ENTRY_CHAPTER, &entry, sizeof entry, NULL, 0)) {
        atomic_fetch_sub(&r->scribe.chapters, 1);
        moment_release(entry.start);
        return;
    }
    atomic_store(&r->scribe.wants_chapter, false);
    r->chapter_ticks = r->chapter_bytes = r->gap = 0;
    r->unframed = r->stepped = r->is_prepared = false;
    bell_ring(&r->scribe.work);
}

// Does a slice of the next capture, and says whether that was the last.
static bool prepare(recorder *r) {
    r->is_prepared = r->is_prepared || !world_capture_ahead(r->world);
    if (!r->is_prepared)
        bell_ring(r->scribe.doorbell); // so that the next turn comes at once
    return r->is_prepared;
}

static bool chapter_is_due(const recorder *r) {
    const uint32_t waiting = atomic_load(&r->scribe.chapters);
    if (r->gap)
        return waiting < MAX_CHAPTERS && (r->gap != ORIGIN_RESUMED || !r->entries.queued);
    return waiting == 0 && (r->chapter_ticks >= r->config.chapter_ticks ||
                            r->chapter_bytes >= journal_log_limit(&r->config) ||
                            atomic_load(&r->scribe.wants_chapter));
}

void recorder_frame(recorder *r, const frame_summary *frame, bool paused) {
    if (!r)
        return;
    const frame_note note = {frame->tick, frame->hash, frame->epoch,
                             (r->stepped ? FRAME_STEPPED : 0) | (paused ? FRAME_PAUSED : 0)};
    if (!r->gap && (r->unframed || (paused && !r->paused)))
        put(r, RECORD_FRAME, &note, sizeof note, NULL, 0);
    r->paused = paused;
    r->unframed = r->stepped = false;
    // A snapshot is a place that a recovery may come back at, and not every frame is one.
    if (chapter_is_due(r) && (r->gap || (note.flags && prepare(r))))
        begin_chapter(r);
}

// ---- Keeping up ---------------------------------------------------------------------------------

static bool take_news(recorder *r, journal_summary *summary) {
    scribe *s = &r->scribe;
    if (!(atomic_load(&s->has_news) || r->showed_gap != (r->gap != 0)) ||
        pthread_mutex_trylock(&s->summary_lock) != 0)
        return false;
    atomic_store(&s->has_news, false);
    *summary = s->summary;
    pthread_mutex_unlock(&s->summary_lock);
    r->showed_gap = r->gap;
    if (r->gap) {
        summary->state = PHYSD_JOURNAL_FAILING;
        error_set(&summary->trouble, r->lacks_memory ? PHYSD_NO_MEMORY : PHYSD_IO,
                  "ticks are not being recorded: %s",
                  r->lacks_memory ? "there is no memory for it" : "the disk does not keep up");
    }
    return true;
}

bool recorder_poll(recorder *r, journal_summary *summary) {
    if (!r)
        return false;
    if (r->entries.queued && sender_flush(&r->entries))
        bell_ring(&r->scribe.work);
    const bool news = take_news(r, summary);
    const bool may_begin = chapter_is_due(r) && (r->gap || prepare(r));
    return r->paused && (news || may_begin); // while the clock runs, a frame comes anyway
}

void recorder_salvage(recorder *r) {
    if (!r)
        return;
    const uint32_t before = atomic_load(&r->scribe.rounds);
    const uint64_t end_ns = clock_now_ns() + NS_PER_S;
    while (atomic_load(&r->scribe.rounds) - before < 2 && clock_now_ns() < end_ns) {
        bell_ring(&r->scribe.work);
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
}

// ---- Opening and closing ------------------------------------------------------------------------

static void destroy(recorder *r) {
    buffer_release(&r->entries.backlog);
    segment_release(&r->memory);
    free(r);
}

static physd_status set_up(recorder *r, bell *doorbell, physd_error *error) {
    TRY(segment_reserve(ring_footprint(RING_BYTES), &r->memory, error));
    TRY(buffer_reserve(&r->entries.backlog, BACKLOG_BYTES, error));
    r->entries.ring = r->scribe.entries = ring_at(r->memory.bytes, RING_BYTES);
    r->scribe.doorbell = doorbell;
    return scribe_start(&r->scribe, &r->config, error);
}

static void await_scribe(recorder *r) {
    for (;;) {
        const uint32_t seen = bell_read(r->scribe.doorbell);
        sender_flush(&r->entries);
        if (!r->entries.queued && atomic_load(&r->scribe.chapters) == 0)
            return;
        bell_ring(&r->scribe.work);
        bell_wait(r->scribe.doorbell, seen, clock_now_ns() + 10 * NS_PER_MS);
    }
}

physd_status recorder_open(const journal_config *config, world *w, bell *doorbell, recorder **out,
                           physd_error *error) {
    recorder *r = calloc(1, sizeof *r);
    if (!r)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for the journal");
    r->world = w;
    r->config = *config;
    r->gap = config->origin;
    r->paused = true; // an opening says all that a first frame would
    const physd_status status = set_up(r, doorbell, error);
    if (status != PHYSD_OK) {
        destroy(r);
        return status;
    }
    begin_chapter(r);
    await_scribe(r);
    *out = r;
    return PHYSD_OK;
}

void recorder_close(recorder *r) {
    if (!r)
        return;
    await_scribe(r);
    if (r->gap || r->chapter_bytes)
        begin_chapter(r);
    await_scribe(r);
    scribe_stop(&r->scribe);
    destroy(r);
}
