// A writer of frames whose every row can be worked out from the frame's number, and a reader that
// does work it out. The log is tiny, so laps and frames that skip it are common.
#pragma once

#include "shm/frame_reader.h"
#include "shm/frame_writer.h"
#include "shm/segment.h"

#include <stdlib.h>
#include <string.h>

enum {
    BOARD_TABLES = 2,
    BOARD_ROWS = 300, // not whole chunks
    BOARD_SPAN = 8192,
    BOARD_EVENTS = 50,
    BOARD_BURST = 16, // every so many frames, all rows change: too many for the log
};

// Every word holds the number of the frame that wrote it. Summaries and events are rows too.
typedef struct board_row {
    uint64_t words[5];
} board_row;

static inline board_row board_row_of(uint64_t frame) {
    return (board_row){{frame, frame, frame, frame, frame}};
}

static inline bool board_row_is(const board_row *row, uint64_t frame) {
    const board_row expected = board_row_of(frame);
    return memcmp(row, &expected, sizeof expected) == 0;
}

// A row changes in the bursts, and in the frames that its own period divides.
static inline uint64_t board_last_change(uint32_t table, uint32_t index, uint64_t frame) {
    const uint64_t period = 5 + (index * 7 + table) % 40;
    return max_u64(frame - frame % period, frame - frame % BOARD_BURST);
}

typedef struct board {
    frames_memory memory;
    frames_layout layout;
    frame_writer writer;
    uint64_t frame;
    bool all_change; // in every frame
} board;

static inline void board_lay_out(board *b) {
    *b = (board){.layout.events = {.stride = sizeof(board_row), .capacity = BOARD_EVENTS}};
    for (uint32_t t = 0; t < BOARD_TABLES; t++)
        b->layout.tables[t] = (section){.stride = sizeof(board_row), .capacity = BOARD_ROWS};
    b->layout.growing_table = BOARD_TABLES - 1;
    b->layout.first_span = BOARD_SPAN;
    frames_lay_out(&b->layout, 0);
}

static inline void board_open(board *b) {
    board_lay_out(b);
    // Its readers share these mappings from other threads, so they must never move.
    if (frames_memory_reserve(&b->memory, &b->layout, NULL) != PHYSD_OK ||
        !segment_grow(&b->memory.log, b->layout.log.capacity))
        abort();
    b->writer = frame_writer_at(&b->memory, &b->layout);
}

static inline void board_read_rows(void *context, uint32_t table, const uint32_t *indices,
                                   uint32_t count, void *rows) {
    const board *b = context;
    for (uint32_t i = 0; i < count; i++)
        ((board_row *)rows)[i] = board_row_of(board_last_change(table, indices[i], b->frame));
}

// As threads may: in no helpful order.
static inline void board_spread(void *context, frame_job *job, void *work, uint32_t count) {
    (void)context;
    for (uint32_t run = count; run-- > 0;)
        job(work, run, run + 1, run % 2);
}

// The next frame, and one event.
static inline void board_publish(board *b) {
    const board_row summary = board_row_of(++b->frame);
    frame_source source = {.summary = &summary,
                           .summary_size = sizeof summary,
                           .read_rows = board_read_rows,
                           .spread = b->frame % 3 ? board_spread : NULL,
                           .context = b};
    uint32_t indices[BOARD_TABLES][BOARD_ROWS];
    for (uint32_t t = 0; t < BOARD_TABLES; t++) {
        source.changed[t].indices = indices[t];
        for (uint32_t i = 0; i < BOARD_ROWS; i++)
            if (b->all_change || board_last_change(t, i, b->frame) == b->frame)
                indices[t][source.changed[t].count++] = i;
    }
    frames_publish_events(&b->writer, &summary, 1);
    frames_publish(&b->writer, &source);
}

typedef struct follower {
    frame_reader reader;
    uint64_t frame;
    board_row rows[BOARD_TABLES][BOARD_ROWS];
    uint32_t summaries_taken, rows_taken; // by the last follow
} follower;

static inline void follower_open(follower *f, board *b) {
    *f = (follower){0};
    if (frame_reader_open(&f->reader, &b->memory, &b->layout, SIZE_MAX, NULL) != PHYSD_OK)
        abort();
}

static inline void follower_take(void *context, const frame_run *run) {
    follower *f = context;
    const board_row *rows = (const void *)run_rows(run);
    if (run->table == FRAMES_SUMMARY) {
        f->frame = rows->words[0];
        f->summaries_taken++;
        return;
    }
    for (uint32_t i = 0; i < run->count; i++)
        f->rows[run->table][run->indices[i]] = rows[i];
    f->rows_taken += run->count;
}

static inline bool follower_follow(follower *f) {
    f->summaries_taken = f->rows_taken = 0;
    if (!frames_have_news(&f->reader))
        return true;
    const bool staged = frames_stage(&f->reader);
    if (staged)
        frames_hand_on(&f->reader, follower_take, f);
    return staged;
}

static inline bool follower_is_whole(const follower *f) {
    for (uint32_t t = 0; t < BOARD_TABLES; t++)
        for (uint32_t i = 0; i < BOARD_ROWS; i++)
            if (!board_row_is(&f->rows[t][i], board_last_change(t, i, f->frame)))
                return false;
    return true;
}
