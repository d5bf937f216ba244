// Zones: their orders, their baked cells, and their fading.
#pragma once

#include "server/laws/traffic/traffic.h"

// Works out a zone's cells and rows from its definition and its road.
void zone_bake(traffic *t, uint32_t zone_id);

bool zone_fits(const zone_record *def, uint32_t road_length);
void zone_remove(traffic *t, uint32_t zone_id, float fade_seconds);

// The two halves of that. Between them the zone is gone, and has its cells still.
void zone_withdraw(traffic *t, uint32_t zone_id);
void zone_begin_fade(traffic *t, uint32_t zone_id, uint32_t start, uint32_t ticks);

// Ends the fades that have run their time; and at once those on a road, or one zone's.
void zones_fade(traffic *t);
void zones_end_fades_on(traffic *t, uint32_t road_id);
void zone_end_fade(traffic *t, uint32_t zone_id);

// Of a list of points; a grid has none.
static inline uint32_t zone_item_count(const zone *z) {
    return z->def.layout.rows ? 0 : z->cells.count;
}

// Brings the agents on a road into line with a zone that an order has added, changed or removed.
// `was` is the zone before the order. Agents keep their cells where they can.
void seating_review(traffic *t, uint32_t zone_id, const zone *was);

// Seats, queues or holds the agent of a lane's segment and those behind it, as far as they have
// been fed.
void seating_admit(traffic *t, uint32_t zone_id, uint32_t first);
