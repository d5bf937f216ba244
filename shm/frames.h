// How frames lie in shared memory. One writer publishes them; any number of readers follow, unseen.
//
// A frame is a summary and the state of some tables of rows. The writer appends the summary and
// the changed rows to a circular log, and then brings the tables up to date. A reader copies the
// log from where it left off, and afterwards checks that the writer has not come round to those
// bytes. If it has, the reader copies the chunks of the tables that changed, which may be torn,
// and mends them with the log of the frames that were published during that copy.
//
// A sealed segment can never give pages back, so the log uses only a span of its section. A frame
// too large for the span skips the log, as if it had lapped every reader. The span grows only when
// such frames keep coming: loading a level is no reason to.
//
// The log and one of the tables have generous capacities that few worlds need. Their sections come
// last, and each side maps only as much of them as is in use (frames_memory.h).
//
// Events have a circle of their own, so that a lapped reader does not lose them too.
#pragma once

#include "shm/buffer.h"

#include <stdatomic.h>

enum {
    FRAMES_MAX_TABLES = 16,
    FRAMES_MAX_STRIDE = 256,
    FRAMES_CHUNK_ROWS = 64, // rows under one stamp, and in one run
    FRAMES_SUMMARY = 0xffff,
};

// `capacity` items, `stride` bytes apart. Strides are in whole words.
typedef struct section {
    uint64_t offset;
    uint32_t stride, capacity;
} section;

typedef struct frames_layout {
    section cursors; // one frame_cursors
    section log;
    section events;
    section tables[FRAMES_MAX_TABLES];
    section stamps[FRAMES_MAX_TABLES]; // for each chunk, the end of the last frame that changed it
    uint32_t growing_table;
    uint32_t first_span; // of the log
} frames_layout;

// Positions count the log's bytes since the start, and never wrap.
typedef struct frame_cursors {
    _Atomic uint64_t claimed;   // the writer may be writing anywhere below this
    _Atomic uint64_t published; // the end of the last whole frame
    _Atomic uint64_t tabled;    // the start of the last frame that is wholly in the tables
    _Atomic uint64_t span;
    _Atomic uint64_t growing_size;   // bytes of the growing table that may be in use
    _Atomic uint64_t events_claimed; // counts events
    _Atomic uint64_t chunks_used[FRAMES_MAX_TABLES]; // no later chunk was ever written
} frame_cursors;

// The log is a row of runs: this header, `count` indices padded to a word, and `count` rows. A
// frame starts with a run of one row, of the table FRAMES_SUMMARY.
typedef struct frame_run {
    uint16_t table, count;
    uint32_t stride;
    uint32_t indices[];
} frame_run;

static inline size_t run_rows_offset(size_t count) {
    return sizeof(frame_run) + padded(count * sizeof(uint32_t));
}

static inline size_t run_size(size_t count, size_t stride) {
    return run_rows_offset(count) + count * stride;
}

static inline const char *run_rows(const frame_run *run) {
    return (const char *)run + run_rows_offset(run->count);
}

// Of `count` rows, in as many runs as they need.
static inline size_t runs_size(size_t count, size_t stride) {
    const size_t rest = count % FRAMES_CHUNK_ROWS;
    return count / FRAMES_CHUNK_ROWS * run_size(FRAMES_CHUNK_ROWS, stride) +
           (rest ? run_size(rest, stride) : 0);
}

static inline size_t section_size(section s) {
    return (size_t)s.stride * s.capacity;
}

// Of a frame in which every row changed, less its summary.
static inline size_t frames_all_rows_size(const frames_layout *layout) {
    size_t size = 0;
    for (uint32_t t = 0; t < FRAMES_MAX_TABLES; t++)
        size += runs_size(layout->tables[t].capacity, layout->tables[t].stride);
    return size;
}
