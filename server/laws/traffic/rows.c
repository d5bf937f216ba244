#include "server/laws/traffic/rows.h"

#include "server/laws/traffic/hash.h"
#include "server/laws/traffic/network/geometry.h"
#include "server/laws/traffic/path.h"

void rows_shift(traffic *t, uint32_t agent, uint32_t from, uint32_t to) {
    physd_agent_row *row = ROW_TO_WRITE(t, ROWS_AGENTS, physd_agent_row, agent);
    row->shift = (int16_t)(from - to);
    row->shift_left = (uint8_t)(t->shift_steps + 1); // the step counts it down first
    row->lane = (uint8_t)to;
}

// A step that touches a link is published relative to that link, which has just one lane before it
// and one after.
void rows_locate(traffic *t, uint32_t agent, uint32_t from) {
    agent_state *m = &t->states[agent];
    physd_agent_row *row = &ROWS(t, ROWS_AGENTS, physd_agent_row)[agent];
    // One that stands at the very end of a lane is still in it.
    const segment *s = &t->segments[t->drivers[agent].path];
    while (s->next && span(s->end, from) >= !t->tracks[s->track].on_link)
        s = &t->segments[s->next];
    const track *k = &t->tracks[s->track];
    if (!k->on_link && span(s->end, m->odometer) > 0) {
        const track *lane = k;
        s = &t->segments[s->next];
        k = &t->tracks[s->track];
        if (t->links[k->way].def.from_lane != lane->lane) {
            rows_shift(t, agent, lane->lane, t->links[k->way].def.from_lane);
            row->shift_left--;
        }
    }
    const physd_arc_row *arcs = ROWS(t, ROWS_ARCS, physd_arc_row);
    row->arc = arcs_find(arcs, k->first_arc, k->last_arc, span(s->origin, from));
    row->lane = k->lane;
    const bool last = row->arc == k->last_arc;
    horizon *o = &t->horizons[agent];
    o->arc_origin = s->origin + arcs[row->arc].start;
    o->arc_end = last ? s->end : s->origin + arcs[row->arc + 1].start;
    row->offset = metres(span(o->arc_origin, from));
    m->flags &= (uint16_t)~AGENT_AT_LINK;
    // A short last arc can be crossed within a step, so the one before it looks out as well.
    if (!k->on_link && span(o->arc_end, s->end) < (int32_t)to_units(128. * (double)t->dt))
        m->flags |= AGENT_AT_LINK;
}

void rows_put_down(traffic *t, uint32_t agent) {
    const agent_state *m = &t->states[agent];
    physd_agent_row *row = ROW_TO_WRITE(t, ROWS_AGENTS, physd_agent_row, agent);
    *row = (physd_agent_row){
        .speed = m->speed, .next_speed = m->speed, .shift_left = PHYSD_NOT_STEPPED};
    rows_locate(t, agent, m->odometer);
}

void rows_show_seats(traffic *t, uint32_t agent) {
    driver *d = &t->drivers[agent];
    const physd_agent_detail_row *shown =
        &ROWS(t, ROWS_AGENT_DETAILS, physd_agent_detail_row)[agent];
    physd_agent_detail_row detail = *shown;
    physd_seat current = PHYSD_NO_SEAT, *exclusive = detail.exclusive;
    detail.next = detail.exclusive[0] = detail.exclusive[1] = PHYSD_NO_SEAT;
    detail.queued = NONE;
    FOR_EACH_SEGMENT (id, t, d->claims) {
        const segment *c = &t->segments[id];
        const physd_seat seat = physd_seat_of(c->zone, c->cell);
        if (c->flags & CLAIM_QUEUED)
            detail.queued = c->zone;
        if (c->flags & (CLAIM_QUEUED | CLAIM_FADED))
            continue;
        if (current == PHYSD_NO_SEAT)
            current = seat;
        else if (detail.next == PHYSD_NO_SEAT)
            detail.next = seat;
        if ((c->flags & (CLAIM_EXCLUSIVE | CLAIM_GHOST)) == CLAIM_EXCLUSIVE)
            *exclusive++ = seat;
    }
    if (memcmp((const char *)shown, (const char *)&detail, sizeof detail) != 0) // equal bits
        *ROW_TO_WRITE(t, ROWS_AGENT_DETAILS, physd_agent_detail_row, agent) = detail;
    *ROW_TO_WRITE(t, ROWS_SEATS, physd_seat, agent) = current;
    const uint32_t words[] = {current, detail.next, detail.queued};
    replace_term(&t->hash, &d->term, digest(d->def_term, words, sizeof words));
}

void rows_show_last_road(traffic *t, uint32_t agent, bool last) {
    if (ROWS(t, ROWS_AGENT_DETAILS, physd_agent_detail_row)[agent].last_road != last)
        ROW_TO_WRITE(t, ROWS_AGENT_DETAILS, physd_agent_detail_row, agent)->last_road = last;
}

void rows_show_zone_detail(traffic *t, uint32_t zone_id) {
    const zone *z = &t->zones[zone_id];
    physd_zone_detail_row *row = ROW_TO_WRITE(t, ROWS_ZONE_DETAILS, physd_zone_detail_row, zone_id);
    *row = (physd_zone_detail_row){0};
    if (!z->is.present)
        return;
    const uint64_t all = UINT64_MAX >> (PHYSD_MAX_LANES - t->roads[z->def.road].def.lanes);
    *row = (physd_zone_detail_row){
        .lanes = z->def.lanes ? z->def.lanes : all,
        .occupancy = z->occupancy,
        .holders = z->holders,
        .queue = z->queued,
        .road = z->def.road,
        .blend_distance = z->def.blend_distance,
        .dwell_seconds = z->def.dwell_seconds,
        .policy = (uint8_t)z->def.policy,
        .gated = z->def.gate != GATE_NONE,
        .open = z->def.gate != GATE_CLOSED,
    };
}

void rows_show_clock(traffic *t) {
    *ROW_TO_WRITE(t, ROWS_CLOCK, physd_traffic_clock, 0) = (physd_traffic_clock){
        .tick = t->tick,
        .step_seconds = t->dt,
        .step_ticks = t->step_ticks,
        .shift_steps = t->shift_steps,
        .agents = t->counts[TRAFFIC_AGENT],
        .roads = t->counts[TRAFFIC_ROAD],
        .links = t->counts[TRAFFIC_LINK],
        .zones = t->counts[TRAFFIC_ZONE],
        .network = (uint32_t)t->network_hash,
    };
}
