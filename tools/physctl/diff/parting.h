// Where two timelines part.
#pragma once

#include "proto/formats/writer.h"
#include "tools/physctl/diff/timeline.h"

typedef struct unlike_orders {
    const moment *moment; // that they led to, in the first timeline
    size_t index;         // among its orders
    log_record orders[2];
} unlike_orders;

typedef struct parting {
    uint64_t agreeing;        // ticks before the first hash that differs
    const moment *moments[2]; // of that hash; or NULL

    // The first that differ up to there; and, if that did no harm yet, the first of that very tick.
    unlike_orders orders[2];
    uint32_t order_count;
} parting;

// Fails if they have no tick in common.
physd_status find_parting(const timeline *a, const timeline *b, parting *out, physd_error *error);

// As the port takes it, or null for a zeroed record. Ids are written without their generations.
physd_status write_recorded_order(json_writer *w, const char *key, log_record r,
                                  physd_error *error);
