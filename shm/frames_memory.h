// The mappings of a segment that holds frames. A writer and a reader on one thread can share them.
#pragma once

#include "shm/frames.h"
#include "shm/segment.h"

typedef struct frames_memory {
    segment fixed;        // all that lies before the log; it never moves
    segment log, growing; // each grows, and moves, as more of its section is used
} frames_memory;

// As segment_create, segment_map and segment_reserve. Only the creator can write to shared frames.
physd_status frames_memory_create(frames_memory *m, const frames_layout *layout, int *descriptor,
                                  physd_error *error);
physd_status frames_memory_map(frames_memory *m, const frames_layout *layout, int descriptor,
                               physd_error *error);
physd_status frames_memory_reserve(frames_memory *m, const frames_layout *layout,
                                   physd_error *error);
void frames_memory_release(frames_memory *m);

static inline char *frames_table(const frames_memory *m, const frames_layout *layout, uint32_t t) {
    return t == layout->growing_table ? m->growing.bytes
                                      : m->fixed.bytes + layout->tables[t].offset;
}
