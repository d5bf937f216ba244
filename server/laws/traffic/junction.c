#include "server/laws/traffic/junction.h"

#include "server/laws/traffic/claims.h"
#include "server/laws/traffic/feeder.h"
#include "server/laws/traffic/network/links.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/rows.h"

#define YIELD_SECONDS 1.5f // that must be left between giving way and the next who has priority

enum { RIVALS = 8 }; // that are looked at on each road with priority

// Whether it could follow an agent that is `at` units ahead with no hard braking.
static bool can_follow(const agent_state *m, const agent_state *ahead, int32_t at, float dt) {
    const float room = metres(at - queuing_distance(m, ahead));
    const float speed = agent_speed(m);
    return room >= 0 && BRAKING_DISTANCE(speed, m->braking) + speed * dt <=
                            room + leader_braking_distance(m, ahead);
}

// ---- Links --------------------------------------------------------------------------------------

// One that stands may take its turn behind an agent that has yet to come by.
static bool can_join(const traffic *t, const agent_state *m, uint32_t track_id, uint32_t origin) {
    const uint32_t tail = t->tracks[track_id].segments.tail;
    if (!tail || !m->speed)
        return true;
    const segment *s = &t->segments[tail];
    const int32_t at = span(m->odometer, origin) + segment_position(t, s);
    return can_follow(m, &t->states[s->agent], at, t->dt);
}

// Whether someone who is bound for this link would have to brake within that many seconds.
static bool is_in_demand(const traffic *t, uint32_t link_id, float seconds) {
    uint32_t id = t->tracks[t->links[link_id].from_track].segments.head;
    while (id && t->segments[id].next) // those have their turn already
        id = t->segments[id].behind;
    for (uint32_t seen = 0; id && seen < RIVALS; id = t->segments[id].behind, seen++) {
        const segment *s = &t->segments[id];
        const agent_state *rival = &t->states[s->agent];
        const driver *d = &t->drivers[s->agent];
        const float speed = agent_speed(rival);
        const bool comes = rival->speed
                               ? metres(span(rival->odometer, s->end)) <
                                     speed * seconds + BRAKING_DISTANCE(speed, rival->braking)
                               : d->obstacle == OBSTACLE_LANE_END &&
                                     span(t->horizons[s->agent].end, rival->odometer) >= 0;
        if (comes && d->next_link == link_id)
            return true;
        if (!rival->speed)
            break;
    }
    return false;
}

static bool must_give_way(const traffic *t, uint32_t agent, const road_link *link, uint32_t merge) {
    if (link->rival == NONE)
        return false;
    const agent_state *m = &t->states[agent];
    const horizon *o = &t->horizons[agent];
    const float speed = agent_speed(m), distance = metres(span(m->odometer, merge));
    const float fastest = (float)o->top_speed * PHYSD_SPEED_UNIT;
    const float arriving = __builtin_sqrtf(speed * speed + 2 * o->acceleration * distance);
    const float seconds = 2 * distance / max_f(speed + min_f(arriving, fastest), 0.1f);
    for (uint32_t id = link->rival; id != NONE;
         id = link->has_more_rivals ? t->links[id].next_in : NONE)
        if (link_is_rival(&t->links[id].def, &link->def) &&
            is_in_demand(t, id, seconds + YIELD_SECONDS))
            return true;
    return false;
}

// Those in a standing queue leave the junction to others until they can move.
static bool is_next_in_lane(const traffic *t, const agent_state *m, const segment *s) {
    const segment *ahead = &t->segments[s->ahead];
    return !s->ahead || (ahead->next && (m->speed || t->states[ahead->agent].speed));
}

// An agent that found no gap in time merges onto its link from beside it, once it stands at the
// line.
static bool may_cut_in(const traffic *t, uint32_t agent) {
    const agent_state *m = &t->states[agent];
    return !m->speed && span(t->horizons[agent].end, m->odometer) >= 0 &&
           !ROWS(t, ROWS_AGENTS, physd_agent_row)[agent].shift_left;
}

bool junction_enter(traffic *t, uint32_t agent) {
    const agent_state *m = &t->states[agent];
    driver *d = &t->drivers[agent];
    const segment *s = &t->segments[d->last];
    if (d->next_link == NONE || d->segments + 2 > RING_SEGMENTS || !is_next_in_lane(t, m, s) ||
        (m->flags & AGENT_CHANGING && !may_cut_in(t, agent)))
        return false;
    const road_link *link = &t->links[d->next_link];
    const uint32_t lane = link->to_track;
    const uint32_t merge = s->end + t->tracks[link->track].length;
    if (!can_join(t, m, link->track, s->end) || !can_join(t, m, lane, merge) ||
        must_give_way(t, agent, link, merge))
        return false;
    path_enlist(t, path_extend(t, agent, link->track, 0), t->tracks[link->track].segments.tail);
    path_enlist(t, path_extend(t, agent, lane, 0), t->tracks[lane].segments.tail);
    route_advance(d);
    feeder_choose_link(t, agent);
    return true;
}

// ---- Changing lanes -----------------------------------------------------------------------------

// Where on a lane the first obstacle lies that could stop an agent at this position.
static uint32_t first_stop(const traffic *t, const track *lane, int32_t position) {
    FOR_EACH_ZONE (id, t, lane->way) {
        const zone *z = &t->zones[id];
        if ((int32_t)z->end > position && zone_covers(z, lane->lane) && !zone_is_only_drawn(z))
            return z->start;
    }
    return lane->length;
}

static bool is_bound_to_lane(const traffic *t, uint32_t agent) {
    const driver *d = &t->drivers[agent];
    FOR_EACH_SEGMENT (id, t, d->claims)
        if (!claim_is_only_drawn(&t->segments[id]))
            return true;
    return d->path != d->last || ROWS(t, ROWS_AGENTS, physd_agent_row)[agent].shift_left;
}

// Of those that overlap, the nose that is furthest ahead need not be the first one's.
static bool is_clear_of_overlaps(const traffic *t, const agent_state *m, int32_t position,
                                 const segment *s) {
    for (; s->behind; s = &t->segments[s->behind]) {
        const segment *next = &t->segments[s->behind];
        const agent_state *follower = &t->states[next->agent];
        const int32_t at = segment_position(t, next);
        if (segment_position(t, s) - at >= touching_distance(follower, &t->states[s->agent]))
            break;
        if (position - at < queuing_distance(follower, m))
            return false;
    }
    return true;
}

static bool has_gap(const traffic *t, uint32_t agent, uint32_t lane, int32_t position,
                    uint32_t ahead_id) {
    const agent_state *m = &t->states[agent];
    const uint32_t stop = first_stop(t, &t->tracks[lane], position);
    const int32_t nose = position + (m->half_length << SIZE_SHIFT);
    if (nose > (int32_t)t->tracks[lane].length) // those on its links are not in the lane's list
        return false;
    if (stop < t->tracks[lane].length &&
        (int32_t)stop - nose < agent_lookahead(m, &t->horizons[agent], t->dt))
        return false;
    const segment *ahead = &t->segments[ahead_id];
    const agent_state *front = &t->states[ahead->agent];
    if (ahead_id && (front->flags & AGENT_OVERLAPS ||
                     !can_follow(m, front, segment_position(t, ahead) - position, t->dt)))
        return false;
    const uint32_t behind_id = track_behind(t, lane, ahead_id);
    if (!behind_id)
        return true;
    const segment *behind = &t->segments[behind_id];
    const agent_state *follower = &t->states[behind->agent];
    return !(follower->flags & AGENT_QUEUED) && !segment_is_fed_past(t, behind, stop) &&
           can_follow(follower, m, position - segment_position(t, behind), t->dt) &&
           is_clear_of_overlaps(t, m, position, behind);
}

void junction_change_lane(traffic *t, uint32_t agent) {
    if (is_bound_to_lane(t, agent))
        return;
    const agent_state *m = &t->states[agent];
    driver *d = &t->drivers[agent];
    segment *s = &t->segments[d->last];
    track *own = &t->tracks[s->track];
    const int32_t side = t->links[d->next_link].def.from_lane > own->lane ? 1 : -1;
    const uint32_t lane = s->track + (uint32_t)side;
    const int32_t position = segment_position(t, s);
    if (position < 0)
        return;
    d->beside = track_find(t, lane, position, d->beside);
    if (!has_gap(t, agent, lane, position, d->beside))
        return;

    claims_cut(t, agent, m->odometer);
    list_remove(t, &own->segments, d->last);
    s->track = lane;
    path_enlist(t, d->last, d->beside);
    rows_shift(t, agent, own->lane, own->lane + side);
    feeder_choose_link(t, agent);
    feeder_find_obstacle(t, agent);
}
