// The orders and hashes that led to a journal's end, less all that its rewinds abandoned. They are
// read from the logs, and no tick is run.
#pragma once

#include "server/journal/reader.h"

// Moments of one tick come in this order.
typedef enum moment_kind {
    MOMENT_TICK,  // the world as a tick left it
    MOMENT_START, // as the journal found it
    MOMENT_END,   // after the orders that followed the last tick
} moment_kind;

typedef struct moment {
    moment_kind kind;
    uint64_t tick, hash;
    seek_goal goal;
    size_t first_order, order_count; // those given since the moment before
} moment;

static inline bool moment_precedes(const moment *a, const moment *b) {
    return a->tick != b->tick ? a->tick < b->tick : a->kind < b->kind;
}

// It begins zeroed.
typedef struct timeline {
    buffer moments; // ascending
    buffer orders;  // where each lies in `bytes`
    buffer bytes;
} timeline;

// It must be freed even after a failure.
physd_status timeline_read(timeline *line, const catalog *c, physd_error *error);
void timeline_free(timeline *t);

static inline const moment *timeline_begin(const timeline *t) {
    return (const void *)t->moments.bytes;
}

static inline const moment *timeline_end(const timeline *t) {
    return (const void *)(t->moments.bytes + t->moments.size);
}

// In wire form; a restore is a record of that kind. Past the moment's last order it is zeroed.
log_record timeline_order(const timeline *t, const moment *m, size_t index);
