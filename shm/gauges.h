// Statistics in the state segment. The physics writes them whether anyone looks or not, and they
// are no part of a frame, so a client that does not read them pays nothing for them.
#pragma once

#include "proto/physd_types.h"
#include "shm/frames.h"

enum {
    GAUGES_TICKS = 1 << 13, // over two minutes at 60 Hz
    GAUGES_CAPACITIES = 32,
    GAUGES_MAX_STRIDE = 1024,
};

// Every item is a stamp of one word, and then a row. The stamp says what the row is about, and is
// 0 while that changes. Counters in a row are whole words, and rise under the same stamp.
typedef struct gauges_layout {
    section timing;     // one physd_timing_totals, stamped 1
    section ticks;      // a circle of physd_tick_record, stamped with their numbers
    section clients;    // physd_client_info by peer index, stamped with their ids
    section capacities; // physd_capacity, stamped 1
} gauges_layout;

// Places them after the `*size` bytes that are laid out already.
gauges_layout gauges_lay_out(uint32_t peers, size_t *size);

// `index` goes round the section.
void gauge_write(void *base, section s, uint64_t index, uint64_t stamp, const void *row);

// Writes the word at `offset` in a row that keeps its stamp.
void gauge_set(void *base, section s, uint64_t index, size_t offset, uint64_t value);

// Gives the row, cut or filled with zeros to `size`. False unless it has that stamp throughout.
bool gauge_read(const void *base, section s, uint64_t index, uint64_t stamp, void *row,
                size_t size);
