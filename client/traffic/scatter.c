// From the published tables to what is drawn. Nothing here keeps any state.
#include "client/traffic/scatter.h"

#include "proto/base/float_mode.h"
#include "proto/base/min_max.h"

split_origin split_origin_of(physd_point origin) {
    split_origin e = {0};
    physd_point_to_floats(origin, (float *)&e.rounded, (float *)&e.residue);
    return e;
}

// ---- Along the lane -----------------------------------------------------------------------------

uint32_t scatter_ticks_into_step(const physd_traffic *t, uint32_t agent) {
    const uint32_t ticks = t->clock.step_ticks, turn = agent / PHYSD_AGENT_BLOCK % ticks;
    return (uint32_t)((t->clock.tick + ticks - 1 - turn) % ticks);
}

static lane_spot walk_back(const physd_traffic *t, lane_spot at) {
    const physd_link_row *link = &t->links[physd_arc_way(&t->arcs[at.arc])];
    const physd_road_row *road = &t->roads[link->from];
    at.lane = link->from_lane;
    at.before_link = true;
    at.arc = road->first_arc + road->arc_count;
    while (at.along < 0 && at.arc > road->first_arc)
        at.along += t->arcs[--at.arc].length;
    return at;
}

static lane_spot walk_on(const physd_traffic *t, lane_spot at) {
    for (const physd_arc_row *arc; at.along > (arc = &t->arcs[at.arc])->length;) {
        if (!(arc->tag & PHYSD_ARC_LAST)) {
            at.along -= arc->length;
            at.arc++;
        } else if (arc->tag & PHYSD_ARC_ON_LINK) {
            const physd_link_row *link = &t->links[physd_arc_way(arc)];
            at = (lane_spot){t->roads[link->to].first_arc, link->to_lane,
                             .along = at.along - arc->length};
        } else {
            at.along = arc->length;
        }
    }
    return at;
}

lane_spot scatter_locate(const physd_traffic *t, const physd_agent_row *row, step_phase phase) {
    lane_spot at = {row->arc, row->lane, .along = row->offset};
    if (row->shift_left != PHYSD_NOT_STEPPED)
        at.along +=
            (float)row->speed * phase.by_speed + (float)row->next_speed * phase.by_next_speed;
    at =
        at.along < 0 && t->arcs[at.arc].tag & PHYSD_ARC_ON_LINK ? walk_back(t, at) : walk_on(t, at);
    const float left = ((float)row->shift_left - phase.part) * (1 / (float)t->clock.shift_steps);
    at.across = (float)at.lane + (float)row->shift * SMOOTHSTEP(left);
    return at;
}

float4 scatter_on_lane(const physd_traffic *t, lane_spot at, split_origin from) {
    const physd_arc_row *arc = &t->arcs[at.arc];
    const float4 straight = relative_to(from, arc->origin, arc->residue) +
                            (float4_load(arc->slope) * at.along + load_xz(arc->across) * at.across);
    if (!(arc->tag & PHYSD_ARC_BENT))
        return straight;
    return straight + bend_at(&t->bends[at.arc], at.along, at.across);
}

// ---- Toward the cell ----------------------------------------------------------------------------

// From the nearer end of the zone; not above 0 outside it.
static float depth_in_zone(const physd_traffic *t, uint32_t zone, lane_spot at) {
    if (at.arc < t->zones[zone].entry_arc || at.arc > t->zones[zone].exit_arc)
        return 0;
    const physd_zone_span_row *span = &t->zone_spans[zone];
    const float in =
        (float)(int32_t)(t->arcs[at.arc].start - span->start) * PHYSD_DISTANCE_UNIT + at.along;
    return in < span->length - in ? in : span->length - in;
}

// What is left of the weights in a zone that was removed.
static float fade(const physd_traffic *t, const physd_zone_span_row *span) {
    const float ticks = (float)((uint32_t)t->clock.tick - span->fade_start) + t->fraction - 1;
    const float part = ticks / (float)span->fade_ticks;
    return part < 0 ? 1 : part > 1 ? 0 : 1 - SMOOTHSTEP(part);
}

float4 scatter_toward_cell(const physd_traffic *t, uint32_t agent, lane_spot at, float4 on_lane,
                           split_origin from) {
    physd_seat seat = t->seats[agent];
    if (seat == PHYSD_NO_SEAT)
        return on_lane;
    float depth = depth_in_zone(t, physd_seat_zone(seat), at);
    if (depth <= 0 && (seat = t->agent_details[agent].next) != PHYSD_NO_SEAT)
        depth = depth_in_zone(t, physd_seat_zone(seat), at);
    if (depth <= 0)
        return on_lane;

    const uint32_t zone = physd_seat_zone(seat);
    const physd_zone_span_row *span = &t->zone_spans[zone];
    const float part = depth < span->blend ? depth / span->blend : 1;
    const float weight = SMOOTHSTEP(part) * (span->fade_ticks ? fade(t, span) : 1);
    return toward(on_lane, span, &t->cells[t->zones[zone].first_cell + physd_seat_cell(seat)],
                  weight, from);
}

// ---- Agents -------------------------------------------------------------------------------------

static const float4 nobody = {PHYSD_NONE, PHYSD_NONE, PHYSD_NONE, PHYSD_NONE};

float4 scatter_one(const physd_traffic *t, uint32_t agent, step_phase phase,
                   const split_origin *from) {
    if (!t->agents[agent].arc)
        return nobody;
    const lane_spot at = scatter_locate(t, &t->agents[agent], phase);
    return scatter_toward_cell(t, agent, at, scatter_on_lane(t, at, *from), *from);
}

void physd_scatter(const physd_traffic *t, physd_point origin, uint32_t first, uint32_t count,
                   physd_transform *out) {
    FLOAT_MODE_SCOPE;
    const split_origin from = split_origin_of(origin);
    const uint32_t rows = first < t->agent_rows ? min_u32(count, t->agent_rows - first) : 0;
    for (uint32_t done = 0; done < rows;) {
        const uint32_t agent = first + done, blocks = (rows - done) / PHYSD_AGENT_BLOCK;
        if (agent % PHYSD_AGENT_BLOCK == 0 && blocks) {
            KERNELS(scatter_kernels)
                ->blocks(t, &from, agent / PHYSD_AGENT_BLOCK, blocks, out + done);
            done += blocks * PHYSD_AGENT_BLOCK;
        } else {
            float4_store(&out[done++], scatter_one(t, agent, scatter_phase(t, agent), &from));
        }
    }
    for (uint32_t i = rows; i < count; i++)
        float4_store(&out[i], nobody);
}
