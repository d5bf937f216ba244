// Publishing frames, at a cost in proportion to what changed. See frames.h.
#pragma once

#include "shm/frames_memory.h"

// Given the strides and capacities of the tables and the events, the growing table and the first
// span, places every section after the `size` bytes that the segment has so far.
void frames_lay_out(frames_layout *layout, size_t size);

typedef struct frame_writer {
    frames_memory *memory;
    frames_layout layout;
    frame_cursors *cursors;
    uint64_t position, span;
    uint64_t events;   // published so far
    uint32_t pressure; // rises with each frame that skips the log, and falls with each other
} frame_writer;

frame_writer frame_writer_at(frames_memory *memory, const frames_layout *layout);

// Makes room for this many rows of the growing table, before any of them is published.
bool frames_reserve_rows(frame_writer *w, uint32_t count);

// Does the runs from `begin` up to `end`.
typedef void frame_job(void *work, uint32_t begin, uint32_t end, uint32_t worker);

typedef struct frame_source {
    const void *summary; // at most FRAMES_CHUNK_ROWS * FRAMES_MAX_STRIDE bytes, in whole words
    uint32_t summary_size;
    struct {
        const uint32_t *indices;
        uint32_t count;
    } changed[FRAMES_MAX_TABLES];
    // Writes the rows at `indices`, one after the other.
    void (*read_rows)(void *context, uint32_t table, const uint32_t *indices, uint32_t count,
                      void *rows);
    // Returns when `job` has done `count` runs, on any threads. If NULL, the caller does them all.
    void (*spread)(void *context, frame_job *job, void *work, uint32_t count);
    void *context;
} frame_source;

void frames_publish(frame_writer *w, const frame_source *source);

// Readers learn of these from the count in a later frame's summary.
void frames_publish_events(frame_writer *w, const void *events, uint64_t count);
