#include "server/laws/traffic/zones/zones.h"

#include "server/laws/traffic/claims.h"
#include "server/laws/traffic/feeder.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/rows.h"

#define HARDEST_BRAKING 8.f // m/s^2, for a gate that closes; one that needs more goes through

// That of the segment's agent on this zone, on this pass over the lane; or 0.
static uint32_t find_claim(const traffic *t, const segment *s, uint32_t zone_id) {
    FOR_EACH_SEGMENT (id, t, t->drivers[s->agent].claims) {
        const segment *c = &t->segments[id];
        if (c->zone == zone_id && !(c->flags & CLAIM_GHOST) && span(s->origin, c->origin) >= 0 &&
            span(c->origin, s->end) > 0)
            return id;
    }
    return 0;
}

// ---- The claims that there are ------------------------------------------------------------------

static bool stays_valid(const traffic *t, const segment *s, const segment *claim, const zone *z,
                        const zone *was) {
    const bool has_cell = claim->flags & CLAIM_QUEUED || claim->cell < z->cells.count;
    const bool left_behind = span(s->origin + z->end, rows_step_start(t, s->agent)) >= 0;
    return !left_behind && z->def.road == was->def.road &&
           zone_covers(z, t->tracks[s->track].lane) && z->def.policy == was->def.policy &&
           z->start < was->end && was->start < z->end && (has_cell || !zone_is_exclusive(z));
}

static void review_claim(traffic *t, uint32_t id, uint32_t claim, const zone *was) {
    const segment *s = &t->segments[id];
    segment *c = &t->segments[claim];
    const zone *z = &t->zones[c->zone];
    if (!z->is.present && !(c->flags & CLAIM_QUEUED) &&
        segment_position(t, s) > (int32_t)z->start) {
        claim_make_ghost(t, claim);
    } else if (!z->is.present || !stays_valid(t, s, c, z, was)) {
        claim_drop(t, claim);
    } else {
        claim_fit(t, claim, id);
        if (!zone_is_exclusive(z) && c->cell != c->agent % z->cells.count) {
            c->cell = (uint8_t)(c->agent % z->cells.count);
            rows_show_seats(t, c->agent);
        }
    }
}

// ---- The claims that there should be ------------------------------------------------------------

// Whether the agent has a claim that starts there or later, of any kind or of one that can stop it.
static bool has_claim_from(const traffic *t, const segment *s, uint32_t start, bool of_any_kind) {
    FOR_EACH_SEGMENT (id, t, t->drivers[s->agent].claims) {
        const segment *c = &t->segments[id];
        if (span(s->origin + start, c->origin) >= 0 && (of_any_kind || !claim_is_only_drawn(c)))
            return true;
    }
    return false;
}

// Whether it is too late to leave the zone to the feeder, which would queue it behind all others.
static bool is_committed(const traffic *t, const segment *s, uint32_t zone_id) {
    const zone *z = &t->zones[zone_id];
    const agent_state *m = &t->states[s->agent];
    const int32_t left = (int32_t)z->start - segment_position(t, s);
    const float speed = agent_speed(m);
    const bool near = metres(left - (m->half_length << SIZE_SHIFT)) <
                      BRAKING_DISTANCE(speed, m->braking) + (LOOKAHEAD_STEPS - 1) * speed * t->dt;
    const bool leads_queue =
        zone_is_exclusive(z) && s->behind && find_claim(t, &t->segments[s->behind], zone_id);
    return s->next || left < 0 || leads_queue ||
           has_claim_from(t, s, z->start, zone_is_only_drawn(z)) ||
           (near && m->speed && segment_is_fed_past(t, s, z->start - 1));
}

// Returns its claim if that has a cell. Those who lose a cell, or are in the zone without one, came
// before those who queue, and go ahead of them. One that is past the middle drives on without.
static uint32_t seat_exclusively(traffic *t, uint32_t id, uint32_t zone_id, uint32_t claim) {
    const segment *s = &t->segments[id], *ahead = &t->segments[s->ahead];
    const zone *z = &t->zones[zone_id];
    const bool leaving = segment_position(t, s) > (int32_t)zone_middle(z);
    const bool reachable = leaving || !s->ahead || segment_is_fed_past(t, ahead, z->start);
    const uint32_t in_front = reachable ? 0 : find_claim(t, ahead, zone_id);
    if (claim && t->segments[claim].flags & CLAIM_QUEUED && (reachable || in_front))
        return 0;
    if (claim && reachable)
        return claim;
    if (reachable && z->holders < z->cells.count && (claim = claim_create(t, id, zone_id))) {
        claim_take_cell(t, claim);
        return claim;
    }
    if (leaving)
        return 0;
    path_cut(t, id, z->start);
    if ((reachable || in_front) && (claim = claim_create(t, id, zone_id)))
        claim_enqueue(t, claim, in_front);
    return 0;
}

static void hold(traffic *t, uint32_t id, uint32_t claim) {
    const segment *s = &t->segments[id];
    segment *c = &t->segments[claim];
    const zone *z = &t->zones[c->zone];
    agent_state *m = &t->states[s->agent];
    const float left = metres(span(m->odometer, claim_middle(c)));
    const bool too_late =
        BRAKING_DISTANCE(agent_speed(m), max_f(HARDEST_BRAKING, 2 * m->braking)) > left;
    const bool released =
        z->def.gate != GATE_CLOSED && (z->def.dwell_seconds == 0 || c->flags & CLAIM_SERVED);
    const bool way_is_clear =
        !s->ahead || segment_is_fed_past(t, &t->segments[s->ahead], zone_middle(z));
    m->flags &= (uint16_t)~AGENT_ASLEEP;
    if (left < 0 || (way_is_clear && (released || too_late)))
        c->flags |= CLAIM_PASSED;
    else
        path_cut(t, id, zone_middle(z));
}

static void admit(traffic *t, uint32_t id, uint32_t zone_id) {
    const segment *s = &t->segments[id];
    const zone *z = &t->zones[zone_id];
    uint32_t claim = find_claim(t, s, zone_id);
    if (zone_is_exclusive(z))
        claim = seat_exclusively(t, id, zone_id, claim);
    else if (!claim && (claim = claim_create(t, id, zone_id)))
        claim_take_cell(t, claim);
    if (claim && zone_holds(z))
        hold(t, id, claim);
}

void seating_admit(traffic *t, uint32_t zone_id, uint32_t first) {
    const zone *z = &t->zones[zone_id];
    for (uint32_t id = first; id; id = t->segments[id].behind) {
        const segment *s = &t->segments[id];
        if (segment_position(t, s) >= (int32_t)z->end)
            continue;
        if (is_committed(t, s, zone_id))
            admit(t, id, zone_id);
        else
            claims_cut(t, s->agent, s->origin + z->start);
        if (segment_is_fed_past(t, s, z->start - 1))
            feeder_find_obstacle(t, s->agent);
    }
}

static segment_list *lane_list(traffic *t, uint32_t road_id, uint32_t lane) {
    return &t->tracks[t->roads[road_id].first_track + lane].segments;
}

void seating_review(traffic *t, uint32_t zone_id, const zone *was) {
    const zone *z = &t->zones[zone_id];
    for (uint32_t lane = 0; was->is.present && lane < t->roads[was->def.road].def.lanes; lane++)
        for (uint32_t id = lane_list(t, was->def.road, lane)->head; id;
             id = t->segments[id].behind) {
            const segment *s = &t->segments[id];
            const uint32_t claim = find_claim(t, s, zone_id);
            if (claim)
                review_claim(t, id, claim, was);
            if (claim || t->drivers[s->agent].zone == zone_id)
                feeder_find_obstacle(t, s->agent);
        }
    for (uint32_t lane = 0; z->is.present && lane < t->roads[z->def.road].def.lanes; lane++)
        if (zone_covers(z, lane))
            seating_admit(t, zone_id, lane_list(t, z->def.road, lane)->head);
}
