#include "shm/frame_reader.h"

#include "shm/words.h"

// Bounded, because a writer that was killed in mid-frame never finishes it.
enum { RECOVERY_ATTEMPTS = 3 };

physd_status frame_reader_open(frame_reader *r, frames_memory *memory, const frames_layout *layout,
                               size_t first_capacity, physd_error *error) {
    *r = (frame_reader){.memory = memory, .layout = *layout};
    r->cursors = (const void *)(memory->fixed.bytes + layout->cursors.offset);
    return buffer_map(&r->staged, first_capacity,
                      frames_all_rows_size(layout) + section_size(layout->log), error);
}

void frame_reader_close(frame_reader *r) {
    buffer_release(&r->staged);
}

static uint64_t peek(const _Atomic uint64_t *cursor) {
    return atomic_load_explicit(cursor, memory_order_acquire);
}

static void *stage(frame_reader *r, size_t size) {
    void *copy = buffer_extend(&r->staged, size);
    r->short_of_memory |= !copy;
    return copy;
}

static bool map_up_to(frame_reader *r, segment *part, size_t size) {
    r->short_of_memory |= !segment_grow(part, size);
    return !r->short_of_memory;
}

// Copies the log from `from` to the last whole frame, and gives that frame's end; 0 if lapped.
static uint64_t stage_log(frame_reader *r, uint64_t from) {
    const uint64_t to = peek(&r->cursors->published), span = peek(&r->cursors->span);
    void *copy = to - from <= span ? stage(r, to - from) : NULL;
    if (!copy || !map_up_to(r, &r->memory->log, span))
        return 0;
    words_load_around(copy, r->memory->log.bytes, span, from, to - from);
    atomic_thread_fence(memory_order_acquire);
    return peek(&r->cursors->claimed) - from <= span ? to : 0;
}

static void stage_chunk(frame_reader *r, uint32_t t, uint32_t chunk) {
    const section table = r->layout.tables[t];
    const uint32_t first = chunk * FRAMES_CHUNK_ROWS;
    const uint32_t count = (uint32_t)min_u64(table.capacity - first, FRAMES_CHUNK_ROWS);
    frame_run *run = stage(r, run_size(count, table.stride));
    if (!run)
        return;
    *run = (frame_run){(uint16_t)t, (uint16_t)count, table.stride};
    for (uint32_t i = 0; i < count; i++)
        run->indices[i] = first + i;
    words_load((char *)run + run_rows_offset(count),
               frames_table(r->memory, &r->layout, t) + (size_t)first * table.stride,
               (size_t)count * table.stride);
}

// Copies the chunks that changed, and then the log that mends them. Returns as stage_log does.
static uint64_t stage_tables(frame_reader *r) {
    const uint64_t from = peek(&r->cursors->tabled);
    if (peek(&r->cursors->claimed) - from > peek(&r->cursors->span))
        return 0;
    r->staged.size = 0;
    for (uint32_t t = 0; t < FRAMES_MAX_TABLES; t++) {
        const _Atomic uint64_t *stamps =
            (const void *)(r->memory->fixed.bytes + r->layout.stamps[t].offset);
        const uint64_t chunks = peek(&r->cursors->chunks_used[t]);
        const size_t size = chunks * FRAMES_CHUNK_ROWS * r->layout.tables[t].stride;
        if (t == r->layout.growing_table && !map_up_to(r, &r->memory->growing, size))
            return 0;
        for (uint32_t chunk = 0; chunk < chunks && !r->short_of_memory; chunk++)
            if (atomic_load_explicit(&stamps[chunk], memory_order_relaxed) > r->position)
                stage_chunk(r, t, chunk);
    }
    atomic_thread_fence(memory_order_acquire);
    return stage_log(r, from);
}

// The staged run after `run`, or the first after NULL, or NULL after the last.
static const frame_run *next_run(const frame_reader *r, const frame_run *run) {
    const char *next =
        run ? (const char *)run + run_size(run->count, run->stride) : r->staged.bytes;
    return next < r->staged.bytes + r->staged.size ? (const void *)next : NULL;
}

static void hand_on_as_one_frame(const frame_reader *r, frame_sink *sink, void *context) {
    const frame_run *summary = NULL;
    for (const frame_run *run = NULL; (run = next_run(r, run));)
        if (run->table == FRAMES_SUMMARY)
            summary = run;
    sink(context, summary);
    for (const frame_run *run = NULL; (run = next_run(r, run));)
        if (run->table != FRAMES_SUMMARY)
            sink(context, run);
}

bool frames_stage(frame_reader *r) {
    r->staged.size = 0;
    r->short_of_memory = false;
    r->staged_end = stage_log(r, r->position);
    r->lapped = !r->staged_end;
    for (uint32_t attempt = 0; attempt < RECOVERY_ATTEMPTS && !r->staged_end; attempt++) {
        r->short_of_memory = false;
        r->staged_end = stage_tables(r);
    }
    return r->staged_end && map_up_to(r, &r->memory->growing, peek(&r->cursors->growing_size));
}

void frames_hand_on(frame_reader *r, frame_sink *sink, void *context) {
    if (r->lapped)
        hand_on_as_one_frame(r, sink, context);
    else
        for (const frame_run *run = NULL; (run = next_run(r, run));)
            sink(context, run);
    r->position = r->staged_end;
}

uint64_t frames_oldest_event(const frame_reader *r) {
    const uint64_t claimed = peek(&r->cursors->events_claimed);
    return claimed - min_u64(claimed, r->layout.events.capacity);
}

bool frames_read_event(const frame_reader *r, uint64_t number, void *event) {
    const section circle = r->layout.events;
    words_load(event,
               r->memory->fixed.bytes + circle.offset + number % circle.capacity * circle.stride,
               circle.stride);
    atomic_thread_fence(memory_order_acquire);
    return number >= frames_oldest_event(r);
}
