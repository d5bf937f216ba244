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
