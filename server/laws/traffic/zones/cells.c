// Baking a zone's cells, and fading them once it is gone.
#include "server/laws/traffic/zones/zones.h"

#include "server/laws/traffic/claims.h"
#include "server/laws/traffic/hash.h"
#include "server/laws/traffic/network/geometry.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/rows.h"

// ---- Baking -------------------------------------------------------------------------------------

typedef float cell_pair __attribute__((vector_size(16), aligned(8), may_alias));

static void lay_grid(const layout_record *grid, physd_cell_row right, physd_cell_row forward,
                     physd_cell_row *cells) {
    const cell_pair across = (cell_pair){right.x, right.z, right.x, right.z} * grid->spacing;
    const cell_pair along =
        (cell_pair){forward.x, forward.z, forward.x, forward.z} * grid->row_spacing;
    const uint32_t rows = grid->rows, columns = grid->columns;
    const cell_pair leftmost = (cell_pair){0, 0, 1, 1} - (float)(columns - 1) / 2;
    float row = (float)(rows - 1) / 2;
    for (uint32_t i = 0; i < rows; i++, row--, cells += columns) {
        const cell_pair middle = along * row;
        cell_pair column = leftmost;
        for (uint32_t k = 0; k + 1 < columns; k += 2, column += 2)
            *(cell_pair *)&cells[k] = middle + across * column;
        if (columns % 2) {
            const cell_pair last = middle + across * column;
            cells[columns - 1] = (physd_cell_row){last[0], last[1]};
        }
    }
}

static void lay_cells(traffic *t, const zone *z, bearing middle) {
    const float x = (float)middle.forward.x, along_z = (float)middle.forward.z;
    const float level = __builtin_sqrtf(x * x + along_z * along_z);
    const physd_cell_row forward =
        level > 0 ? (physd_cell_row){x / level, along_z / level} : (physd_cell_row){0, 1};
    const physd_cell_row right = {-forward.z, forward.x};
    physd_cell_row *cells = rows_to_write(t, ROWS_CELLS, z->cells.first, z->cells.count);
    if (z->def.layout.rows)
        lay_grid(&z->def.layout, right, forward, cells);
    for (uint32_t i = 0; i < zone_item_count(z); i++) {
        const physd_cell_row plan = t->cell_plans[z->cells.first + i];
        cells[i] = (physd_cell_row){right.x * plan.x + forward.x * plan.z,
                                    right.z * plan.x + forward.z * plan.z};
    }
}

// Halfway between the outermost of its lanes.
static float lane_between(const zone *z, const road *r) {
    const uint64_t lanes = z->def.lanes;
    if (!lanes)
        return middle_lane(&r->def);
    return (float)(__builtin_ctzll(lanes) + 63 - __builtin_clzll(lanes)) / 2;
}

void zone_bake(traffic *t, uint32_t zone_id) {
    const zone *z = &t->zones[zone_id];
    const road *r = &t->roads[z->def.road];
    const physd_arc_row *arcs = ROWS(t, ROWS_ARCS, physd_arc_row);
    const uint32_t last = r->arcs.first + r->arcs.count - 1, halfway = zone_middle(z);
    const uint32_t arc = arcs_find(arcs, r->arcs.first, last, (int32_t)halfway);
    const arc_rows rows = arcs_from(t, arc);
    const bearing middle = arc_bearing(rows, to_metres(halfway - rows.arcs->start),
                                       lane_between(z, r), middle_lane(&r->def));

    const uint32_t entry = arcs_find(arcs, r->arcs.first, arc, (int32_t)z->start);
    const uint32_t exit = arcs_find(arcs, arc, last, (int32_t)z->end);
    const float length = (float)to_metres(z->end - z->start);
    *ROW_TO_WRITE(t, ROWS_ZONES, physd_zone_row, zone_id) =
        (physd_zone_row){z->cells.first, z->cells.count, entry, exit};
    physd_zone_span_row *row = ROW_TO_WRITE(t, ROWS_ZONE_SPANS, physd_zone_span_row, zone_id);
    *row = (physd_zone_span_row){
        .length = length,
        .blend = min_f(z->def.blend_distance, length / 2),
        .start = z->start,
    };
    physd_point_to_floats(middle.at, row->middle, row->residue);
    lay_cells(t, z, middle); // last, since the bearing is long in coming
}

// ---- Fading -------------------------------------------------------------------------------------

// A ghost that stood abreast of others stays, so that they can file out as they would have.
static void end_fade(traffic *t, uint32_t zone_id) {
    zone *z = &t->zones[zone_id];
    for (uint32_t claim; (claim = z->queue.head);) {
        segment *c = &t->segments[claim];
        list_remove(t, &z->queue, claim);
        c->flags |= CLAIM_FADED;
        rows_show_seats(t, c->agent);
    }
    pool_give(&t->pools[STORE_CELLS], z->cells.first, z->cells.count);
    z->cells = (run){0};
    z->fade_start = z->fade_ticks = 0;
    replace_term(&t->hash, &z->is.term, 0);
    *ROW_TO_WRITE(t, ROWS_ZONES, physd_zone_row, zone_id) = (physd_zone_row){0};
    *ROW_TO_WRITE(t, ROWS_ZONE_SPANS, physd_zone_span_row, zone_id) = (physd_zone_span_row){0};
}

void zone_begin_fade(traffic *t, uint32_t zone_id, uint32_t start, uint32_t ticks) {
    if (ticks == 0) {
        end_fade(t, zone_id);
        return;
    }
    zone *z = &t->zones[zone_id];
    physd_zone_span_row *row = ROW_TO_WRITE(t, ROWS_ZONE_SPANS, physd_zone_span_row, zone_id);
    row->fade_start = z->fade_start = start;
    row->fade_ticks = z->fade_ticks = ticks;
    replace_term(&t->hash, &z->is.term,
                 seed_of(TRAFFIC_ZONE, zone_id) * ((uint64_t)start << 32 | ticks));
    t->fading.items[t->fading.count++] = zone_id;
}

static void end_fades(traffic *t, uint32_t road_id, uint32_t zone_id) {
    for (uint32_t i = t->fading.count; i-- > 0;) {
        const uint32_t id = t->fading.items[i];
        const zone *z = &t->zones[id];
        // A frame shows the tick before it too, so the cells stay for one more.
        if (id == zone_id || z->def.road == road_id ||
            (uint32_t)t->tick - z->fade_start > z->fade_ticks) {
            t->fading.items[i] = t->fading.items[--t->fading.count];
            end_fade(t, id);
        }
    }
}

void zones_fade(traffic *t) {
    end_fades(t, NONE, NONE);
}

void zones_end_fades_on(traffic *t, uint32_t road_id) {
    end_fades(t, road_id, NONE);
}

void zone_end_fade(traffic *t, uint32_t zone_id) {
    if (t->zones[zone_id].fade_ticks)
        end_fades(t, NONE, zone_id);
}
