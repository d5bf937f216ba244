// The tables of a host's next frame, and the private segment that they are published in.
#pragma once

#include "client/space.h"
#include "proto/messages.h"
#include "shm/frame_writer.h"
#include "shm/layout.h"

typedef struct staged_table {
    char *rows;
    bool *listed; // among the changed
    uint32_t *changed;
    uint32_t changed_count;
} staged_table;

typedef struct staging {
    staged_table tables[STATE_TABLE_COUNT];
    frame_summary summary;
    bool changed; // since the last frame
    state_layout layout;
    frames_memory memory;
    state_header *header;
    frame_writer frames;
} staging;

// The capacities come from the summary. A failure sticks in `from`. The caller releases `memory`.
void staging_reserve(staging *s, space *from);

static inline const void *staging_row(const staging *s, frame_table table, uint32_t index) {
    return s->tables[STATE_TABLE_WORLD + table].rows + (size_t)index * frame_row_size(table);
}

// The same row, to write to. The next frame then carries it.
void *staging_edit(staging *s, frame_table table, uint32_t index);

void staging_publish(staging *s, peer_row client);
