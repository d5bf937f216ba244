#include "shm/frame_writer.h"

#include "shm/words.h"

#include <string.h>

enum {
    FRAMES_IN_GROWN_SPAN = 4,
    PRESSURE_TO_GROW = 120, // two seconds of ticks: a level that was dropped in has settled by then
    MAX_SPAN = 1 << 30,
    ROWS_AHEAD = 4, // that are fetched while one is stored
};

// A run in the making. It stays in the first-level cache.
typedef union run_space {
    frame_run run;
    uint64_t words[1 + FRAMES_CHUNK_ROWS * (sizeof(uint32_t) + FRAMES_MAX_STRIDE) / 8];
} run_space;

static size_t span_for(size_t frame_size, size_t span) {
    while (span < FRAMES_IN_GROWN_SPAN * frame_size && span < MAX_SPAN)
        span *= 2;
    return span;
}

static section place(size_t stride, size_t capacity, size_t *size) {
    return (section){segment_place(size, stride * capacity), (uint32_t)stride, (uint32_t)capacity};
}

static section place_as_part(size_t stride, size_t capacity, size_t *size) {
    *size = (*size + SEGMENT_PART_ALIGNMENT - 1) & -(size_t)SEGMENT_PART_ALIGNMENT;
    return place(stride, capacity, size);
}

void frames_lay_out(frames_layout *layout, size_t size) {
    layout->cursors = place(sizeof(frame_cursors), 1, &size);
    layout->events = place(layout->events.stride, layout->events.capacity, &size);
    for (uint32_t t = 0; t < FRAMES_MAX_TABLES; t++) {
        const section rows = layout->tables[t];
        const size_t chunks = (rows.capacity + FRAMES_CHUNK_ROWS - 1) / FRAMES_CHUNK_ROWS;
        layout->stamps[t] = place(sizeof(uint64_t), chunks, &size);
        if (t != layout->growing_table)
            layout->tables[t] = place(rows.stride, rows.capacity, &size);
    }
    layout->log =
        place_as_part(1, span_for(frames_all_rows_size(layout), layout->first_span), &size);
    section *growing = &layout->tables[layout->growing_table];
    *growing = place_as_part(growing->stride, growing->capacity, &size);
}

frame_writer frame_writer_at(frames_memory *memory, const frames_layout *layout) {
    frame_cursors *cursors = (void *)(memory->fixed.bytes + layout->cursors.offset);
    atomic_store(&cursors->span, layout->first_span);
    return (frame_writer){memory, *layout, cursors, .span = layout->first_span};
}

// In whole chunks, as a reader copies those.
bool frames_reserve_rows(frame_writer *w, uint32_t count) {
    const size_t chunks = ((size_t)count + FRAMES_CHUNK_ROWS - 1) / FRAMES_CHUNK_ROWS;
    const size_t stride = w->layout.tables[w->layout.growing_table].stride;
    return segment_grow(&w->memory->growing, chunks * FRAMES_CHUNK_ROWS * stride);
}

// Returns where the run's rows go.
static void *start_run(run_space *space, uint32_t table, const uint32_t *indices, uint32_t count,
                       uint32_t stride) {
    space->run = (frame_run){(uint16_t)table, (uint16_t)count, stride};
    space->run.indices[(count - 1) | 1] = 0; // the padding, if there is any
    memcpy(space->run.indices, indices, count * sizeof *indices);
    return (char *)space + run_rows_offset(count);
}

static void log_run(const frame_writer *w, uint64_t position, const frame_run *run) {
    words_store_around(w->memory->log.bytes, w->span, position, run,
                       run_size(run->count, run->stride));
}

static void table_run(const frame_writer *w, const frame_run *run, uint64_t stamp) {
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): no run is empty
    char *table = frames_table(w->memory, &w->layout, run->table);
    _Atomic uint64_t *stamps =
        (void *)(w->memory->fixed.bytes + w->layout.stamps[run->table].offset);
    const size_t stride = run->stride, count = run->count;
    const char *row = run_rows(run);
    uint64_t chunks = 0;
    for (size_t i = 0; i < count; i++, row += stride) {
        const size_t index = run->indices[i], chunk = index / FRAMES_CHUNK_ROWS;
        for (size_t at = 0; i + ROWS_AHEAD < count && at < stride; at += 64)
            __builtin_prefetch(table + run->indices[i + ROWS_AHEAD] * stride + at, 1);
        words_store(table + index * stride, row, stride);
        atomic_store_explicit(&stamps[chunk], stamp, memory_order_relaxed);
        chunks = max_u64(chunks, chunk + 1);
    }
    _Atomic uint64_t *used = &w->cursors->chunks_used[run->table];
    for (uint64_t seen = atomic_load_explicit(used, memory_order_relaxed);
         chunks > seen && !atomic_compare_exchange_weak(used, &seen, chunks);) {
    }
}

// A frame's runs, numbered through all tables. Each has a known place, so any thread can write it.
typedef struct frame_work {
    const frame_writer *writer;
    const frame_source *source;
    uint32_t first_runs[FRAMES_MAX_TABLES + 1];
    uint64_t offsets[FRAMES_MAX_TABLES + 1]; // from the frame's start
    uint64_t start, end;                     // in the log
    bool logged;
} frame_work;

typedef struct run_place {
    uint32_t table, count, stride;
    const uint32_t *indices;
    uint64_t position;
} run_place;

static frame_work plan_frame(const frame_writer *w, const frame_source *source) {
    frame_work f = {w, source, .offsets = {run_size(1, source->summary_size)}};
    for (uint32_t t = 0; t < FRAMES_MAX_TABLES; t++) {
        const uint32_t count = source->changed[t].count;
        f.first_runs[t + 1] = f.first_runs[t] + (count + FRAMES_CHUNK_ROWS - 1) / FRAMES_CHUNK_ROWS;
        f.offsets[t + 1] = f.offsets[t] + runs_size(count, w->layout.tables[t].stride);
    }
    return f;
}

static run_place place_of(const frame_work *f, uint32_t run) {
    uint32_t t = 0;
    while (run >= f->first_runs[t + 1])
        t++;
    const uint32_t before = (run - f->first_runs[t]) * FRAMES_CHUNK_ROWS;
    const uint32_t stride = f->writer->layout.tables[t].stride;
    return (run_place){t,
                       (uint32_t)min_u64(f->source->changed[t].count - before, FRAMES_CHUNK_ROWS),
                       stride, f->source->changed[t].indices + before,
                       f->start + f->offsets[t] + runs_size(before, stride)};
}

// Takes the changed rows from the source, into the log or else straight into the tables.
static void write_runs(void *work, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const frame_work *f = work;
    run_space space;
    atomic_thread_fence(memory_order_release); // a reader that sees a row also sees the claim
    for (uint32_t run = begin; run < end; run++) {
        const run_place at = place_of(f, run);
        void *rows = start_run(&space, at.table, at.indices, at.count, at.stride);
        f->source->read_rows(f->source->context, at.table, at.indices, at.count, rows);
        if (f->logged)
            log_run(f->writer, at.position, &space.run);
        else
            table_run(f->writer, &space.run, f->end);
    }
}

// Takes them from the log into the tables.
static void table_runs(void *work, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const frame_work *f = work;
    const frame_writer *w = f->writer;
    const char *log = w->memory->log.bytes;
    run_space unwrapped;
    atomic_thread_fence(memory_order_release); // a reader that sees a row also sees its frame
    for (uint32_t run = begin; run < end; run++) {
        const run_place at = place_of(f, run);
        const size_t offset = at.position % w->span, size = run_size(at.count, at.stride);
        const bool wraps = offset + size > w->span;
        if (wraps)
            words_load_around(&unwrapped, log, w->span, at.position, size);
        table_run(w, wraps ? &unwrapped.run : (const void *)(log + offset), f->end);
    }
}

static void over_runs(frame_work *f, frame_job *job) {
    const uint32_t count = f->first_runs[FRAMES_MAX_TABLES];
    if (f->source->spread)
        f->source->spread(f->source->context, job, f, count);
    else
        job(f, 0, count, 0);
}

static void write_summary(const frame_work *f) {
    const uint32_t size = f->source->summary_size;
    run_space space;
    memcpy(start_run(&space, FRAMES_SUMMARY, &(uint32_t){0}, 1, size), f->source->summary, size);
    log_run(f->writer, f->start, &space.run);
}

// Leaves a gap of a whole span, which no reader can cross. That is also the moment to grow.
static void skip_log(frame_writer *w, size_t frame_size) {
    if (++w->pressure >= PRESSURE_TO_GROW) {
        const size_t span = min_u64(span_for(frame_size, w->span), w->layout.log.capacity);
        if (segment_grow(&w->memory->log, span))
            w->span = span;
        w->pressure = 0;
    }
    w->position += w->span;
}

void frames_publish(frame_writer *w, const frame_source *source) {
    frame_work f = plan_frame(w, source);
    const size_t size = f.offsets[FRAMES_MAX_TABLES];
    f.logged = size <= w->span / 2;
    if (!f.logged)
        skip_log(w, size);
    else if (w->pressure)
        w->pressure--;
    f.start = w->position;
    f.end = w->position += f.logged ? size : f.offsets[0];

    // A reader that sees anything written after this fence also sees the claim.
    atomic_store_explicit(&w->cursors->claimed, f.end, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&w->cursors->span, w->span, memory_order_relaxed);
    atomic_store_explicit(&w->cursors->growing_size, w->memory->growing.size, memory_order_relaxed);
    write_summary(&f);
    over_runs(&f, write_runs);
    atomic_store_explicit(&w->cursors->published, f.end, memory_order_release);
    if (f.logged)
        over_runs(&f, table_runs);
    atomic_store_explicit(&w->cursors->tabled, f.start, memory_order_release);
}

void frames_publish_events(frame_writer *w, const void *events, uint64_t count) {
    if (count == 0)
        return;
    const section circle = w->layout.events;
    const uint64_t kept = min_u64(count, circle.capacity);
    w->events += count;
    atomic_store_explicit(&w->cursors->events_claimed, w->events, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    words_store_around(w->memory->fixed.bytes + circle.offset, section_size(circle),
                       (w->events - kept) * circle.stride,
                       (const char *)events + (count - kept) * circle.stride, kept * circle.stride);
}
