// Measures the ticks and the clients, and shows observers the results.
#pragma once

#include "server/service/service.h"

typedef struct stats {
    void *segment;
    gauges_layout layout;
    physd_timing_totals totals;
    physd_tick_record tick; // the one under way, or the next
    uint64_t lap_ns;        // when the last stage ended
} stats;

void stats_open(service *s);

// `planned_ns` is later than the due time if the clock has slipped.
void stats_begin_tick(service *s, uint64_t planned_ns, uint64_t now_ns);
void stats_end_tick(service *s);

// A clock that stands still during ticks, by which a client's share of the loop is measured.
static inline uint64_t stats_serving_clock(const stats *st, uint64_t now_ns) {
    return now_ns - st->totals.took_ns;
}
void stats_charge(stats *st, peer *p, uint64_t served_ns);

// Shows the clients and the use of each capacity, as they are now.
void stats_show(service *s);
