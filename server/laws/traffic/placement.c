#include "server/laws/traffic/placement.h"

#include "server/laws/traffic/claims.h"
#include "server/laws/traffic/feeder.h"
#include "server/laws/traffic/hash.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/rows.h"
#include "server/laws/traffic/zones/zones.h"

void placement_set_motion(traffic *t, uint32_t agent, uint32_t odometer, uint16_t speed) {
    agent_state *m = &t->states[agent];
    t->motion.odometers += (odometer - m->odometer) * MOTION_KEY(agent);
    t->motion.speeds += (uint32_t)(speed - m->speed) * MOTION_KEY(agent);
    m->odometer = odometer;
    m->speed = speed;
}

// Steps keep this flag up to date, but those behind may step before the ones that overlap do.
static void mark_overlap(traffic *t, uint32_t id) {
    const segment *s = &t->segments[id];
    if (!s->ahead)
        return;
    const segment *ahead = &t->segments[s->ahead];
    agent_state *m = &t->states[s->agent];
    if (segment_position(t, ahead) - segment_position(t, s) <
        touching_distance(m, &t->states[ahead->agent]))
        m->flags |= AGENT_OVERLAPS;
}

void placement_enter(traffic *t, lane_place place) {
    const uint32_t agent = place.agent;
    const road *r = &t->roads[place.road];
    const uint32_t lane = min_u32(place.lane, r->def.lanes - 1);
    const uint32_t position = min_u32(place.position, r->length);
    agent_state *m = &t->states[agent];
    m->flags = 0;
    placement_set_motion(t, agent, position, m->speed);
    const uint32_t ahead = track_find(t, r->first_track + lane, (int32_t)position, 0);
    const uint32_t id = path_extend(t, agent, r->first_track + lane, 0);
    path_enlist(t, id, ahead);
    mark_overlap(t, id);
    mark_overlap(t, t->segments[id].behind);
    feeder_choose_link(t, agent);
    feeder_find_obstacle(t, agent);
    rows_put_down(t, agent);

    FOR_EACH_ZONE (zone_id, t, place.road) {
        const zone *z = &t->zones[zone_id];
        if (z->start >= position)
            break;
        if (position < z->end && zone_covers(z, lane))
            seating_admit(t, zone_id, id);
    }
    if (!(m->flags & AGENT_QUEUED))
        path_hold_back(t, t->segments[id].behind, t->drivers[agent].frontier);
}

lane_place placement_find(const traffic *t, uint32_t agent) {
    const segment *s = &t->segments[path_lane(t, agent)];
    const track *lane = &t->tracks[s->track];
    const int32_t position = segment_position(t, s);
    return (lane_place){agent, lane->way, lane->lane, position > 0 ? (uint32_t)position : 0};
}

lane_place placement_lift(traffic *t, uint32_t agent) {
    const driver *d = &t->drivers[agent];
    const lane_place place = placement_find(t, agent);
    const uint32_t id = path_lane(t, agent);
    path_cut(t, id, t->tracks[t->segments[id].track].length); // which turns its route back too
    while (d->claims)
        claim_drop(t, d->claims);
    while (d->path)
        path_drop_first(t, agent);
    return place;
}

void placement_discard(traffic *t, uint32_t agent) {
    driver *d = &t->drivers[agent];
    placement_set_motion(t, agent, 0, 0);
    replace_term(&t->hash, &d->term, 0);
    pool_give(&t->pools[STORE_ROUTES], d->route.first, d->route.count);
    *d = (driver){0};
    t->states[agent] = (agent_state){0};
    t->horizons[agent] = (horizon){0};
    *ROW_TO_WRITE(t, ROWS_AGENTS, physd_agent_row, agent) = (physd_agent_row){0};
    t->present[agent / PHYSD_AGENT_BLOCK] &= ~agent_bit(agent);
    t->counts[TRAFFIC_AGENT]--;
}

// Of a segment that its agent has left.
static void forget(traffic *t, uint32_t id) {
    const segment gone = t->segments[id];
    const driver *d = &t->drivers[gone.agent];
    while (d->path != gone.next)
        path_drop_first(t, gone.agent);
    while (d->claims && span(t->segments[d->claims].end, gone.end) >= 0)
        claim_drop(t, d->claims);
    feeder_find_obstacle(t, gone.agent);
    if (span(gone.end, rows_step_start(t, gone.agent)) <= 0)
        rows_put_down(t, gone.agent);
}

// Of a segment that its agent has yet to reach.
static void withdraw(traffic *t, uint32_t id) {
    const segment *all = t->segments;
    uint32_t lane = path_lane(t, all[id].agent);
    while (all[lane].next != id && all[all[lane].next].next != id)
        lane = all[all[lane].next].next;
    path_hold_back(t, lane, all[lane].end - all[lane].origin);
}

void placement_vacate(traffic *t, uint32_t track_id) {
    for (uint32_t id; (id = t->tracks[track_id].segments.tail);) {
        const uint32_t agent = t->segments[id].agent;
        if (id == path_at(t, agent, t->states[agent].odometer) || id == path_lane(t, agent))
            t->lifted[t->lifted_count++] = placement_lift(t, agent);
        else if (segment_position(t, &t->segments[id]) > 0)
            forget(t, id);
        else
            withdraw(t, id);
    }
}

// The foremost were lifted last, and keep their places among those that stood level with them.
void placement_put_back(traffic *t) {
    while (t->lifted_count) {
        const lane_place place = t->lifted[--t->lifted_count];
        if (t->roads[place.road].is.present)
            placement_enter(t, place);
        else
            placement_discard(t, place.agent);
    }
}
