#include "server/laws/traffic/feeder.h"

#include "server/laws/traffic/claims.h"
#include "server/laws/traffic/junction.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/rows.h"

// ---- Aiming -------------------------------------------------------------------------------------

void feeder_choose_link(traffic *t, uint32_t agent) {
    driver *d = &t->drivers[agent];
    const track *lane = &t->tracks[t->segments[d->last].track];
    const uint32_t next = route_next(t, d);
    uint32_t nearest = NONE;
    d->next_link = NONE;
    for (uint32_t id = next == NONE ? NONE : t->roads[lane->way].first_out; id != NONE && nearest;
         id = t->links[id].next_out) {
        const link_record *link = &t->links[id].def;
        const uint32_t away = (uint32_t)__builtin_abs((int)link->from_lane - lane->lane);
        if (link->to == next && away < nearest) {
            nearest = away;
            d->next_link = id;
        }
    }
    agent_state *m = &t->states[agent];
    m->flags &= (uint16_t)~AGENT_CHANGING;
    m->flags |= d->next_link != NONE && nearest ? AGENT_CHANGING : 0;
    horizon_invalidate(t, agent);
    if (next == NONE || !d->loop)
        rows_show_last_road(t, agent, next == NONE);
}

// It waits with its nose at the obstacle, but clear of any zone in which it would be in the way.
static void end_path(traffic *t, uint32_t agent) {
    const agent_state *m = &t->states[agent];
    horizon *o = &t->horizons[agent];
    const driver *d = &t->drivers[agent];
    o->end = d->frontier;
    if (d->obstacle == OBSTACLE_HOLD ||
        (d->obstacle == OBSTACLE_LANE_END && d->next_road >= d->route.count))
        return;
    o->end -= (uint32_t)m->half_length << SIZE_SHIFT;
    FOR_EACH_SEGMENT (id, t, d->claims) {
        const segment *c = &t->segments[id];
        if (!claim_is_only_drawn(c) && !(c->flags & CLAIM_QUEUED) && span(o->end, c->end) > 0)
            o->end = c->end;
    }
}

typedef struct target {
    obstacle kind;
    uint32_t zone, at;
} target;

static target next_obstacle(const traffic *t, uint32_t agent, uint32_t last_claim) {
    const segment *c = &t->segments[last_claim], *s = &t->segments[t->drivers[agent].last];
    if (c->flags & CLAIM_QUEUED)
        return (target){OBSTACLE_ENTRY, c->zone, c->origin};
    if ((c->flags & (CLAIM_HOLDS | CLAIM_PASSED)) == CLAIM_HOLDS)
        return (target){OBSTACLE_HOLD, c->zone, claim_middle(c)};

    const track *lane = &t->tracks[s->track];
    const bool claimed_here = last_claim && span(s->origin, c->origin) >= 0 &&
                              zone_covers(&t->zones[c->zone], lane->lane);
    int32_t from = segment_position(t, s);
    if (claimed_here && span(s->origin, c->end) > from)
        from = span(s->origin, c->end);
    for (uint32_t id = claimed_here ? t->zones[c->zone].next : t->roads[lane->way].first_zone;
         id != NONE; id = t->zones[id].next) {
        const zone *z = &t->zones[id];
        if ((int32_t)z->start >= from && zone_covers(z, lane->lane))
            return (target){OBSTACLE_ENTRY, id, s->origin + z->start};
    }
    return (target){OBSTACLE_LANE_END, NONE, s->end};
}

void feeder_find_obstacle(traffic *t, uint32_t agent) {
    agent_state *m = &t->states[agent];
    driver *d = &t->drivers[agent];
    const uint32_t claim = claims_last(t, agent);
    const target next = next_obstacle(t, agent, claim);
    const uint16_t queued = t->segments[claim].flags & CLAIM_QUEUED ? AGENT_QUEUED : 0;
    if (next.kind != d->obstacle || next.at != d->frontier || (m->flags & AGENT_QUEUED) != queued)
        m->flags &= (uint16_t) ~(AGENT_RESTS | AGENT_QUEUED);
    m->flags |= queued ? AGENT_QUEUED | AGENT_ASLEEP : 0;
    m->flags &= (uint16_t) ~(AGENT_RETRIES | AGENT_HALTING);
    if (next.kind == OBSTACLE_LANE_END ||
        (next.kind == OBSTACLE_ENTRY && zone_is_exclusive(&t->zones[next.zone])))
        m->flags |= AGENT_RETRIES;
    d->obstacle = (uint8_t)next.kind;
    d->zone = next.zone;
    d->frontier = next.at;
    end_path(t, agent);
    horizon_invalidate(t, agent);
}

// ---- Feeding ------------------------------------------------------------------------------------

// What came of an obstacle. The last three are the flags that the agent then waits with.
typedef enum outcome {
    FED,
    NOT_YET,
    HALTING = AGENT_HALTING,
    ASLEEP = AGENT_ASLEEP,
    DWELLING = AGENT_DWELLING,
} outcome;

static bool ahead_is_fed_past(const traffic *t, const segment *s, uint32_t position) {
    return !s->ahead || segment_is_fed_past(t, &t->segments[s->ahead], position);
}

// An exclusive cell is only asked for here. It is given after all of the tick's releases.
static outcome enter_zone(traffic *t, const driver *d) {
    const segment *s = &t->segments[d->last];
    zone *z = &t->zones[d->zone];
    if (zone_is_exclusive(z) && !ahead_is_fed_past(t, s, z->start) &&
        !(t->states[t->segments[s->ahead].agent].flags & AGENT_QUEUED &&
          ahead_is_fed_past(t, s, z->start - 1)))
        return NOT_YET;
    const uint32_t claim = claim_create(t, d->last, d->zone);
    if (!claim)
        return NOT_YET;
    if (zone_is_exclusive(z))
        claim_enqueue(t, claim, z->queue.tail);
    else
        claim_take_cell(t, claim);
    return FED;
}

static outcome leave_hold(traffic *t, uint32_t agent) {
    const agent_state *m = &t->states[agent];
    horizon *o = &t->horizons[agent];
    const driver *d = &t->drivers[agent];
    const zone *z = &t->zones[d->zone];
    segment *claim = &t->segments[claims_last(t, agent)];
    if (z->def.dwell_seconds > 0 && !(claim->flags & CLAIM_SERVED)) {
        if (!(m->flags & AGENT_DWELLING)) {
            if (m->speed || span(d->frontier, m->odometer) < 0)
                return HALTING;
            const float ticks = z->def.dwell_seconds * (float)t->rate_hz;
            o->rest_until = (uint32_t)t->tick + (uint32_t)(ticks + 0.5f);
        }
        if (span(o->rest_until, (uint32_t)t->tick) < 0)
            return DWELLING;
        claim->flags |= CLAIM_SERVED;
    }
    if (z->def.gate == GATE_CLOSED)
        return ASLEEP;
    if (!ahead_is_fed_past(t, &t->segments[d->last], zone_middle(z)))
        return NOT_YET;
    claim->flags |= CLAIM_PASSED;
    return FED;
}

static outcome leave_lane(traffic *t, uint32_t agent) {
    const driver *d = &t->drivers[agent];
    if (d->next_road >= d->route.count)
        return ASLEEP;
    return junction_enter(t, agent) ? FED : NOT_YET;
}

// One that has met a queue is fed as far as the agent before it, so that the whole queue is
// counted.
static bool follows_queue(const traffic *t, const driver *d) {
    const segment *s = &t->segments[d->last];
    if (!s->ahead)
        return false;
    const leader l = leader_on(t, s);
    return t->states[l.agent].flags & AGENT_QUEUED &&
           span(d->frontier, t->drivers[l.agent].frontier + l.offset) >= 0;
}

void feeder_feed(traffic *t, uint32_t agent, feed_request e) {
    agent_state *m = &t->states[agent];
    const horizon *o = &t->horizons[agent];
    const driver *d = &t->drivers[agent];
    while (!feeder_may_pass_over(m, e.may_retry) &&
           (span(m->odometer, o->end) <= e.lookahead || (e.meets_queue && follows_queue(t, d)))) {
        const outcome result = d->obstacle == OBSTACLE_ENTRY  ? enter_zone(t, d)
                               : d->obstacle == OBSTACLE_HOLD ? leave_hold(t, agent)
                                                              : leave_lane(t, agent);
        const uint16_t waits = AGENT_RESTS | AGENT_HALTING;
        m->flags = (uint16_t)((m->flags & ~waits) | (result & waits));
        if (result != FED)
            return;
        feeder_find_obstacle(t, agent);
    }
}

// ---- The horizon --------------------------------------------------------------------------------

static void note_expiry(const agent_state *m, horizon *o, uint32_t at) {
    if (span(m->odometer, at) > 0 && span(m->odometer, at) < span(m->odometer, o->expiry))
        o->expiry = at;
}

// An agent stays in a lane's list until its tail is clear of the lane.
static void release_passed(traffic *t, uint32_t agent) {
    const agent_state *m = &t->states[agent];
    horizon *o = &t->horizons[agent];
    const driver *d = &t->drivers[agent];
    for (const segment *s; (s = &t->segments[d->path])->next; path_drop_first(t, agent)) {
        const uint32_t clear = s->end + ((uint32_t)(m->half_length + m->gap) << SIZE_SHIFT);
        if (span(clear, m->odometer) < 0) {
            note_expiry(m, o, clear);
            break;
        }
    }
    for (uint32_t id = d->claims, next; id; id = next) {
        next = t->segments[id].next;
        note_expiry(m, o, t->segments[id].end);
        if (span(t->segments[id].end, m->odometer) >= 0) {
            claim_drop(t, id);
            end_path(t, agent);
        }
    }
}

static void note_leader(agent_state *m, horizon *o, uint32_t agent, leader l) {
    for (leader *own = o->leaders; own < o->leaders + HORIZON_LEADERS; own++) {
        if (is_nobody(*own, agent))
            *own = l;
        if (own->agent == l.agent && own->offset == l.offset)
            return;
    }
    m->flags |= AGENT_MORE_LEADERS;
}

// Braking curves never cross, so the one that would halt it first is the only one that counts.
static void note_speed_limit(const agent_state *m, horizon *o, const segment *s) {
    if (s->speed_limit >= o->top_speed)
        return;
    const float beyond = BRAKING_DISTANCE((float)s->speed_limit * PHYSD_SPEED_UNIT, m->braking);
    const uint32_t stop = s->origin + to_units((double)beyond);
    if (o->slow_speed == UINT16_MAX || span(stop, o->slow_stop) > 0) {
        o->slow_speed = s->speed_limit;
        o->slow_stop = stop;
    }
}

void feeder_refresh(traffic *t, uint32_t agent) {
    agent_state *m = &t->states[agent];
    horizon *o = &t->horizons[agent];
    const driver *d = &t->drivers[agent];
    o->expiry = m->odometer + FAR_AHEAD;
    release_passed(t, agent);

    t->worklists[agent / PHYSD_AGENT_BLOCK].stale &= ~agent_bit(agent);
    m->flags &= (uint16_t) ~(AGENT_ABREAST | AGENT_DROPS_BACK | AGENT_MORE_LEADERS);
    m->flags |= feeder_overhangs(t, agent) ? AGENT_MORE_LEADERS : 0;
    o->leaders[0] = o->leaders[1] = (leader){agent, FAR_AHEAD};
    o->slow_speed = UINT16_MAX;
    const uint32_t current = path_at(t, agent, m->odometer);
    o->top_speed = (uint16_t)min_u32(d->max_speed, t->segments[current].speed_limit);
    note_expiry(m, o, t->segments[current].end);
    FOR_EACH_SEGMENT (id, t, current) {
        const segment *s = &t->segments[id];
        if (s->ahead)
            note_leader(m, o, agent, leader_on(t, s));
        note_speed_limit(m, o, s);
    }
    FOR_EACH_SEGMENT (id, t, d->claims) {
        const segment *c = &t->segments[id];
        if ((c->flags & (CLAIM_HOLDS | CLAIM_QUEUED)) != CLAIM_HOLDS ||
            span(m->odometer, claim_middle(c)) <= 0)
            continue;
        m->flags |= AGENT_ABREAST | (c->flags & CLAIM_GHOST ? AGENT_DROPS_BACK : 0);
        o->abreast_from = c->origin;
        o->abreast_to = claim_middle(c);
        note_expiry(m, o, o->abreast_to);
        break;
    }
}
