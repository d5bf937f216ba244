// Following frames, with no lock and no write to shared memory. See frames.h. It makes a system
// call only to grow a mapping.
#pragma once

#include "shm/frames_memory.h"

typedef struct frame_reader {
    frames_memory *memory;
    frames_layout layout;
    const frame_cursors *cursors;
    uint64_t position;    // the end of the last frame that was handed on
    buffer staged;        // runs that were copied
    uint64_t staged_end;  // of the last frame in those
    bool lapped;          // they begin with chunks of the tables
    bool short_of_memory; // in the last frames_stage
} frame_reader;

// It starts with room to stage `first_capacity` bytes.
physd_status frame_reader_open(frame_reader *r, frames_memory *memory, const frames_layout *layout,
                               size_t first_capacity, physd_error *error);
void frame_reader_close(frame_reader *r);

static inline bool frames_have_news(const frame_reader *r) {
    return atomic_load_explicit(&r->cursors->published, memory_order_acquire) != r->position;
}

// Copies the news: all that was published since the last hand-over. Returns false if the writer
// kept overtaking it, or for want of memory. Else the copied rows of the growing table lie within
// the size of its mapping.
bool frames_stage(frame_reader *r);

// Gets each frame as its summary's run and then its rows' runs. After a lap, all that was missed
// comes as one frame, in which a row may be unchanged or come more than once. Then only its last
// copy is sure to be whole: an earlier one may mix the words of several frames.
typedef void frame_sink(void *context, const frame_run *run);

// After a frames_stage that succeeded.
void frames_hand_on(frame_reader *r, frame_sink *sink, void *context);

// The number of the oldest event that is not overwritten. The first ever is 0.
uint64_t frames_oldest_event(const frame_reader *r);

// Copies an event that a followed frame has counted. Returns false if it was overwritten.
bool frames_read_event(const frame_reader *r, uint64_t number, void *event);
