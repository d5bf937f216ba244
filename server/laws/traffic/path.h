// Agents' paths, and the lists of the tracks that they lie on.
#pragma once

#include "server/laws/traffic/traffic.h"

// ---- Segments and lists -------------------------------------------------------------------------

uint32_t segment_add(traffic *t, uint32_t agent, uint32_t origin, uint32_t length);
void segment_remove(traffic *t, uint32_t id);

// Behind `ahead`, or first if that is 0.
void list_insert(traffic *t, segment_list *l, uint32_t id, uint32_t ahead);
void list_remove(traffic *t, segment_list *l, uint32_t id);

// How far along the segment its agent is: below 0 before it, and above its length after it.
static inline int32_t segment_position(const traffic *t, const segment *s) {
    return span(s->origin, t->states[s->agent].odometer);
}

// Whether the feeder has taken the segment's agent beyond this position on it.
static inline bool segment_is_fed_past(const traffic *t, const segment *s, uint32_t position) {
    return span(s->origin + position, t->drivers[s->agent].frontier) > 0;
}

// The rearmost segment whose agent is at this position or beyond; 0 for none. The search is short
// if `hint` is a segment of that track near there.
uint32_t track_find(traffic *t, uint32_t track_id, int32_t position, uint32_t hint);

// Also of the segments that are on it.
void track_limit_speed(traffic *t, uint32_t track_id, float speed);

// The one behind `ahead`, or the first if that is 0.
static inline uint32_t track_behind(const traffic *t, uint32_t track_id, uint32_t ahead) {
    return ahead ? t->segments[ahead].behind : t->tracks[track_id].segments.head;
}

// ---- Paths --------------------------------------------------------------------------------------

// Adds a segment to the end of the path, or begins it at `origin`. It is in no list yet.
uint32_t path_extend(traffic *t, uint32_t agent, uint32_t track_id, uint32_t origin);

// Puts a segment in the list of its track.
void path_enlist(traffic *t, uint32_t id, uint32_t ahead);

// The segment that this reading of the agent's odometer is on.
uint32_t path_at(const traffic *t, uint32_t agent, uint32_t odometer);

// The segment of the lane that the agent is on, or that its link leads to.
uint32_t path_lane(const traffic *t, uint32_t agent);

void path_drop_first(traffic *t, uint32_t agent);

// Takes back all that was fed from this position of a lane's segment on, claims included.
void path_cut(traffic *t, uint32_t id, uint32_t position);

// The same for the segment and for those behind it, since none may be fed past the one ahead.
void path_hold_back(traffic *t, uint32_t id, uint32_t position);

// Moves the route on or back by a road.
void route_advance(driver *d);
void route_retreat(driver *d);

// The next road of the route, or NONE.
static inline uint32_t route_next(const traffic *t, const driver *d) {
    return d->next_road < d->route.count ? t->routes[d->route.first + d->next_road] : NONE;
}
