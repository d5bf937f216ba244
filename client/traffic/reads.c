// The traffic's tables, and what they say of one agent, zone or place.
#include "client/traffic/scatter.h"
#include "proto/base/float_mode.h"

#include "client/connection.h"
#include "client/results.h"

static const law_row *find_traffic(const mirror *m) {
    for (uint32_t i = 0; i < mirror_capacity(m, TABLE_LAW); i++) {
        const law_row *law = mirror_row(m, TABLE_LAW, i);
        if (law->kind == PHYSD_TRAFFIC_KIND)
            return law;
    }
    return NULL;
}

// Of the next table, which `table` then moves past.
static const void *take_rows(const mirror *m, const law_table_row **table, uint32_t *count) {
    if (count)
        *count = (*table)->count;
    return mirror_row(m, TABLE_LAW_BLOCK, (*table)++->first_block);
}

physd_status physd_traffic_tables(physd_connection *c, float fraction, physd_traffic *out,
                                  size_t size) {
    TRY(connection_tick_fraction(c, &fraction));
    physd_traffic t = {.struct_size = (uint32_t)size, .fraction = fraction};
    const mirror *m = &c->mirror;
    const law_row *law = find_traffic(m);
    if (law) {
        const law_table_row *table = mirror_row(m, TABLE_LAW_TABLE, law->first_table);
        t.clock = *(const physd_traffic_clock *)take_rows(m, &table, NULL);
        t.agents = take_rows(m, &table, &t.agent_rows);
        t.seats = take_rows(m, &table, NULL);
        t.agent_details = take_rows(m, &table, NULL);
        t.roads = take_rows(m, &table, &t.road_rows);
        t.links = take_rows(m, &table, &t.link_rows);
        t.arcs = take_rows(m, &table, &t.arc_rows);
        t.bends = take_rows(m, &table, NULL);
        t.zones = take_rows(m, &table, &t.zone_rows);
        t.zone_spans = take_rows(m, &table, NULL);
        t.zone_details = take_rows(m, &table, NULL);
        t.cells = take_rows(m, &table, &t.cell_rows);
    }
    put_result(out, size, &t, sizeof t);
    return PHYSD_OK;
}

// ---- Places -------------------------------------------------------------------------------------

static physd_point arc_origin(const physd_arc_row *arc) {
    return physd_point_from_floats(arc->origin, arc->residue);
}

static physd_point world_point(const physd_arc_row *arc, float4 from_arc) {
    const physd_point o = arc_origin(arc);
    return (physd_point){o.x + (double)from_arc[0], o.y + (double)from_arc[1],
                         o.z + (double)from_arc[2]};
}

// A distance beyond either end gives that end.
static bool way_position(const physd_traffic *t, uint32_t first, uint32_t count, float lane,
                         double distance, physd_point *out, float *heading) {
    FLOAT_MODE_SCOPE;
    if (count == 0 || !__builtin_isfinite(lane) || __builtin_isnan(distance))
        return false;
    while (count > 1) {
        const uint32_t half = count / 2;
        first += physd_arc_start(&t->arcs[first + half]) <= distance ? half : 0;
        count -= half;
    }
    const physd_arc_row *arc = &t->arcs[first];
    const float along = (float)(distance - physd_arc_start(arc));
    const lane_spot at = {first,
                          .along = along > arc->length ? arc->length
                                   : along > 0         ? along
                                                       : 0,
                          .across = lane};
    const float4 on_lane = scatter_on_lane(t, at, split_origin_of(arc_origin(arc)));
    *out = world_point(arc, on_lane);
    if (heading)
        *heading = on_lane[3];
    return true;
}

bool physd_lane_position(const physd_traffic *t, uint32_t road, float lane, double distance,
                         physd_point *out, float *heading) {
    return road < t->road_rows &&
           way_position(t, t->roads[road].first_arc, t->roads[road].arc_count, lane, distance, out,
                        heading);
}

bool physd_link_position(const physd_traffic *t, uint32_t link, double distance, physd_point *out,
                         float *heading) {
    return link < t->link_rows && way_position(t, t->links[link].first_arc,
                                               t->links[link].arc_count, 0, distance, out, heading);
}

// ---- Zones --------------------------------------------------------------------------------------

// One that fades is only drawn from.
static bool has_zone(const physd_traffic *t, uint32_t zone) {
    return zone < t->zone_rows && t->zones[zone].cell_count && !t->zone_spans[zone].fade_ticks;
}

bool physd_zone(const physd_traffic *t, uint32_t zone, physd_zone_state *out, size_t size) {
    if (!has_zone(t, zone))
        return false;
    const physd_zone_span_row *span = &t->zone_spans[zone];
    const physd_zone_detail_row *detail = &t->zone_details[zone];
    const double start = span->start * (double)PHYSD_DISTANCE_UNIT;
    const physd_zone_state state = {
        .road = detail->road,
        .policy = detail->policy,
        .start = start,
        .end = start + (double)span->length,
        .lanes = detail->lanes,
        .occupancy = detail->occupancy,
        .cells = t->zones[zone].cell_count,
        .holders = detail->holders,
        .queue = detail->queue,
        .blend_distance = detail->blend_distance,
        .dwell_seconds = detail->dwell_seconds,
        .gated = detail->gated,
        .open = detail->open,
        .middle = physd_point_from_floats(span->middle, span->residue),
    };
    put_result(out, size, &state, sizeof state);
    return true;
}

bool physd_cell_position(const physd_traffic *t, uint32_t zone, uint32_t cell, physd_point *out) {
    if (!has_zone(t, zone) || cell >= t->zones[zone].cell_count)
        return false;
    const physd_cell_row *row = &t->cells[t->zones[zone].first_cell + cell];
    *out = physd_point_from_floats(t->zone_spans[zone].middle, t->zone_spans[zone].residue);
    out->x += (double)row->x;
    out->z += (double)row->z;
    return true;
}

uint32_t physd_holders(const physd_traffic *t, uint32_t zone, physd_holder *holders,
                       uint32_t capacity) {
    results out = results_in(holders, capacity, sizeof *holders);
    for (uint32_t agent = 0; agent < t->agent_rows; agent++) {
        if (t->seats[agent] == PHYSD_NO_SEAT || !t->agents[agent].arc)
            continue;
        const physd_agent_detail_row *detail = &t->agent_details[agent];
        const physd_seat seats[] = {t->seats[agent], detail->next, detail->exclusive[0],
                                    detail->exclusive[1]};
        for (uint32_t i = 0; i < 4; i++) {
            const physd_holder holder = {agent, physd_seat_zone(seats[i]),
                                         physd_seat_cell(seats[i])};
            const bool repeated = i >= 2 && (seats[i] == seats[0] || seats[i] == seats[1]);
            if (!repeated && has_zone(t, holder.zone) &&
                (zone == PHYSD_NO_INDEX || zone == holder.zone))
                results_add(&out, &holder, sizeof holder);
        }
    }
    return out.count;
}

// ---- Agents -------------------------------------------------------------------------------------

// One that cuts in at a link is told from there, while it is still in the lane beside.
static uint32_t lane_of(const physd_traffic *t, const physd_agent_row *row, lane_spot at) {
    const physd_arc_row *arc = &t->arcs[at.arc];
    if (arc->tag & PHYSD_ARC_ON_LINK)
        return t->links[physd_arc_way(arc)].to_lane;
    if (!at.before_link || row->shift_left != t->clock.shift_steps)
        return at.lane;
    return at.lane + row->shift;
}

bool physd_agent(const physd_traffic *t, uint32_t agent, physd_agent_state *out, size_t size) {
    if (agent >= t->agent_rows || !t->agents[agent].arc)
        return false;
    const physd_agent_row *row = &t->agents[agent];
    const physd_agent_detail_row *detail = &t->agent_details[agent];
    const step_phase phase = scatter_phase(t, agent);
    const lane_spot at = scatter_locate(t, row, phase);
    const physd_arc_row *arc = &t->arcs[at.arc];
    const bool on_link = arc->tag & PHYSD_ARC_ON_LINK;
    const uint32_t way = physd_arc_way(arc);
    const split_origin from = split_origin_of(arc_origin(arc));
    const float4 on_lane = scatter_on_lane(t, at, from);
    const physd_seat seat =
        has_zone(t, physd_seat_zone(t->seats[agent])) ? t->seats[agent] : detail->next;
    const bool seated = has_zone(t, physd_seat_zone(seat));
    physd_agent_state state = {
        .road = on_link ? t->links[way].to : way,
        .lane = lane_of(t, row, at),
        .link = on_link ? way : PHYSD_NO_INDEX,
        .zone = seated ? physd_seat_zone(seat) : PHYSD_NO_INDEX,
        .cell = seated ? physd_seat_cell(seat) : PHYSD_NO_INDEX,
        .queued = detail->queued,
        .distance = physd_arc_start(arc) + (double)at.along,
        .position = world_point(arc, on_lane),
        .display_position = world_point(arc, scatter_toward_cell(t, agent, at, on_lane, from)),
        .heading = on_lane[3],
        .speed = ((float)row->speed + (float)(row->next_speed - row->speed) * phase.part) *
                 PHYSD_SPEED_UNIT,
        .length = detail->length,
        .user = detail->user,
    };
    state.arrived = detail->last_road && !on_link && !row->speed &&
                    state.distance > t->roads[state.road].length - 1e-3;
    put_result(out, size, &state, sizeof state);
    return true;
}
