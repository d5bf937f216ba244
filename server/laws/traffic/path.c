#include "server/laws/traffic/path.h"

#include "server/laws/traffic/claims.h"
#include "server/laws/traffic/feeder.h"

// ---- Segments and lists -------------------------------------------------------------------------

uint32_t segment_add(traffic *t, uint32_t agent, uint32_t origin, uint32_t length) {
    const uint32_t id = t->spare_segment ? t->spare_segment : ++t->segments_end;
    if (t->spare_segment)
        t->spare_segment = t->segments[id].next;
    t->segments[id] = (segment){.agent = agent, .origin = origin, .end = origin + length};
    t->drivers[agent].segments++;
    horizon_invalidate(t, agent);
    return id;
}

void segment_remove(traffic *t, uint32_t id) {
    const uint32_t agent = t->segments[id].agent;
    t->drivers[agent].segments--;
    horizon_invalidate(t, agent);
    t->segments[id] = (segment){.next = t->spare_segment};
    t->spare_segment = id;
}

static void join(traffic *t, segment_list *l, uint32_t ahead, uint32_t behind) {
    *(ahead ? &t->segments[ahead].behind : &l->head) = behind;
    *(behind ? &t->segments[behind].ahead : &l->tail) = ahead;
    if (behind)
        horizon_invalidate(t, t->segments[behind].agent);
}

void list_insert(traffic *t, segment_list *l, uint32_t id, uint32_t ahead) {
    const uint32_t behind = ahead ? t->segments[ahead].behind : l->head;
    join(t, l, ahead, id);
    join(t, l, id, behind);
}

void list_remove(traffic *t, segment_list *l, uint32_t id) {
    join(t, l, t->segments[id].ahead, t->segments[id].behind);
}

// A hint may be anything by now: spare, or a claim, which has no speed limit.
static bool is_on_track(const segment *s, uint32_t track_id) {
    return s->speed_limit && s->track == track_id;
}

uint32_t track_find(traffic *t, uint32_t track_id, int32_t position, uint32_t hint) {
    track *k = &t->tracks[track_id];
    const segment *all = t->segments;
    uint32_t id = is_on_track(&all[hint], track_id)        ? hint
                  : is_on_track(&all[k->finger], track_id) ? k->finger
                                                           : k->segments.tail;
    while (id && all[id].behind && segment_position(t, &all[all[id].behind]) >= position)
        id = all[id].behind;
    while (id && segment_position(t, &all[id]) < position)
        id = all[id].ahead;
    k->finger = id ? id : k->segments.head;
    return id;
}

void track_limit_speed(traffic *t, uint32_t track_id, float speed) {
    track *k = &t->tracks[track_id];
    k->speed_limit = to_speed(speed);
    for (uint32_t id = k->segments.head; id; id = t->segments[id].behind) {
        t->segments[id].speed_limit = k->speed_limit;
        horizon_invalidate(t, t->segments[id].agent);
    }
}

// ---- Paths --------------------------------------------------------------------------------------

uint32_t path_extend(traffic *t, uint32_t agent, uint32_t track_id, uint32_t origin) {
    driver *d = &t->drivers[agent];
    const track *k = &t->tracks[track_id];
    const uint32_t id =
        segment_add(t, agent, d->path ? t->segments[d->last].end : origin, k->length);
    t->segments[id].track = track_id;
    t->segments[id].speed_limit = k->speed_limit;
    *(d->path ? &t->segments[d->last].next : &d->path) = id;
    d->last = id;
    return id;
}

void path_enlist(traffic *t, uint32_t id, uint32_t ahead) {
    list_insert(t, &t->tracks[t->segments[id].track].segments, id, ahead);
}

uint32_t path_at(const traffic *t, uint32_t agent, uint32_t odometer) {
    uint32_t id = t->drivers[agent].path;
    while (t->segments[id].next && span(t->segments[id].end, odometer) >= 0)
        id = t->segments[id].next;
    return id;
}

uint32_t path_lane(const traffic *t, uint32_t agent) {
    const uint32_t id = path_at(t, agent, t->states[agent].odometer);
    return t->tracks[t->segments[id].track].on_link ? t->segments[id].next : id;
}

// Returns the next of the same agent.
static uint32_t drop(traffic *t, uint32_t id) {
    const segment s = t->segments[id];
    list_remove(t, &t->tracks[s.track].segments, id);
    segment_remove(t, id);
    return s.next;
}

void path_drop_first(traffic *t, uint32_t agent) {
    t->drivers[agent].path = drop(t, t->drivers[agent].path);
}

void route_advance(driver *d) {
    d->next_road++;
    if (d->loop && d->next_road == d->route.count)
        d->next_road = 0;
}

void route_retreat(driver *d) {
    if (d->route.count)
        d->next_road = (d->next_road ? d->next_road : d->route.count) - 1;
}

void path_cut(traffic *t, uint32_t id, uint32_t position) {
    segment *s = &t->segments[id];
    driver *d = &t->drivers[s->agent];
    claims_cut(t, s->agent, s->origin + position);
    if (s->next) {
        while (s->next) {
            s->next = drop(t, drop(t, s->next)); // a link, and the lane after it
            route_retreat(d);
        }
        d->last = id;
        feeder_choose_link(t, s->agent);
    }
    feeder_find_obstacle(t, s->agent);
}

void path_hold_back(traffic *t, uint32_t id, uint32_t position) {
    for (; id; id = t->segments[id].behind) {
        const segment *s = &t->segments[id];
        const bool queued_there =
            t->states[s->agent].flags & AGENT_QUEUED && segment_is_fed_past(t, s, position - 1);
        if (!queued_there && !segment_is_fed_past(t, s, position))
            return;
        path_cut(t, id, position);
    }
}
