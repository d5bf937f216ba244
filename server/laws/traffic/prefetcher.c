#include "server/laws/traffic/prefetcher.h"

#include "proto/base/simd.h"
#include "server/laws/traffic/feeder.h"

#define FETCH(object) __builtin_prefetch(&(object), 0, 2)

static void add_agents(const traffic *t, prefetch_list *p, uint32_t block, uint64_t agents) {
    FOR_EACH_AGENT (agent, block, agents & t->present[block]) {
        p->agents[p->count++] = agent;
        FETCH(t->drivers[agent]);
    }
}

void prefetcher_begin(const traffic *t, prefetcher *s, uint32_t first, uint32_t end,
                      uint32_t step) {
    s->refreshing.count = s->leaving.count = s->feeding.count = s->changing.count = 0;
    const uint32_t batch = PREFETCH_BLOCKS * t->step_ticks;
    for (uint32_t block = first; block < min_u32(first + batch, end); block += t->step_ticks) {
        const worklist *a = &t->worklists[block];
        FETCH(a[batch].stale);
        FETCH(a[batch].leaving);
        FETCH(t->present[block + batch]);
        add_agents(t, &s->refreshing, block, a->stale | a->due);
        add_agents(t, &s->leaving, block, a->leaving);
        add_agents(t, &s->feeding, block, worklist_feeding(a, step));
        add_agents(t, &s->changing, block, worklist_changing(a, step));
    }
}

// ---- The chains. Each gives whether there is more to fetch --------------------------------------

// They are INLINE because gcc drops a call to a function that only prefetches.
INLINE void fetch_neighbours(const traffic *t, const segment *s) {
    FETCH(t->segments[s->ahead]);
    FETCH(t->segments[s->behind]);
}

INLINE bool prefetch_refreshing(const traffic *t, const driver *d, uint32_t depth) {
    const segment *first = &t->segments[d->path], *second = &t->segments[first->next];
    if (depth == 1) {
        FETCH(*first);
        FETCH(t->segments[d->last]);
        FETCH(t->segments[d->claims]);
    } else if (depth == 2) {
        FETCH(t->segments[t->segments[d->last].ahead]);
        FETCH(*second);
        if (d->claims) {
            FETCH(t->zones[t->segments[d->claims].zone].occupancy);
            FETCH(t->zones[t->segments[d->claims].zone].dirty);
        }
        return d->path != d->last;
    } else {
        fetch_neighbours(t, first);
        FETCH(t->tracks[first->track]);
        FETCH(t->segments[second->ahead]);
        return false;
    }
    return true;
}

INLINE bool prefetch_leaving(const traffic *t, const driver *d, uint32_t depth) {
    const segment *first = &t->segments[d->path], *second = &t->segments[first->next];
    const track *last = &t->tracks[t->segments[d->last].track];
    const physd_arc_row *arcs = ROWS(t, ROWS_ARCS, physd_arc_row);
    if (depth == 1) {
        FETCH(*first);
        FETCH(t->segments[d->last]);
    } else if (depth == 2) {
        FETCH(*second);
        FETCH(t->tracks[first->track]);
        FETCH(*last);
    } else if (depth == 3) {
        FETCH(t->tracks[second->track]);
        FETCH(arcs[t->tracks[first->track].first_arc]);
        FETCH(arcs[t->tracks[first->track].last_arc]);
        return first->next;
    } else {
        const track *k = &t->tracks[second->track];
        FETCH(arcs[k->first_arc]);
        FETCH(arcs[k->last_arc]);
        if (k->on_link)
            FETCH(t->links[k->way].def);
        return false;
    }
    return true;
}

INLINE void prefetch_rivals(const traffic *t, const road_link *rival, uint32_t depth) {
    if (depth == 4) {
        FETCH(rival->def);
        FETCH(rival->from_track);
        return;
    }
    const segment_list *lane = &t->tracks[rival->from_track].segments;
    const segment *head = &t->segments[lane->head];
    if (depth == 5) {
        FETCH(*lane);
    } else if (depth == 6) {
        FETCH(*head);
        FETCH(t->segments[lane->tail]);
    } else {
        FETCH(t->drivers[head->agent]);
        FETCH(t->states[head->agent]);
        FETCH(t->segments[head->behind]);
        FETCH(t->segments[t->segments[lane->tail].ahead]);
    }
}

INLINE bool prefetch_junction(const traffic *t, const driver *d, uint32_t depth) {
    const road_link *link = &t->links[d->next_link];
    if (depth == 3) {
        const uint32_t ahead = t->segments[d->last].ahead;
        if (ahead && !t->segments[ahead].next) // that one's turn comes first
            return false;
        FETCH(link->def);
        FETCH(link->rival);
        FETCH(t->routes[d->route.first + d->next_road]);
        return true;
    }
    if (link->rival != NONE)
        prefetch_rivals(t, &t->links[link->rival], depth);
    const road *to = &t->roads[link->def.to];
    const segment *tail = &t->segments[t->tracks[link->to_track].segments.tail];
    if (depth == 4) {
        FETCH(to->first_out);
        FETCH(t->tracks[link->track]);
        FETCH(t->tracks[link->to_track]);
    } else if (depth == 5) {
        FETCH(t->segments[t->tracks[link->track].segments.tail]);
        FETCH(*tail);
        for (uint32_t i = 0; to->first_out != NONE && i < 3; i++) // they tend to be in a row
            FETCH(t->links[to->first_out + i].def);
        if (to->first_zone != NONE) {
            FETCH(t->zones[to->first_zone].def);
            FETCH(t->zones[to->first_zone].start);
        }
    } else if (depth == 6) {
        FETCH(t->states[tail->agent]);
    }
    return true;
}

INLINE bool prefetch_feeding(const traffic *t, const driver *d, uint32_t depth) {
    if (depth == 1) {
        FETCH(t->segments[d->last]);
        FETCH(t->segments[d->claims]);
        if (d->zone != NONE) {
            FETCH(t->zones[d->zone].def);
            FETCH(t->zones[d->zone].start);
        }
        return true;
    }
    if (depth == 2) {
        FETCH(t->segments[t->segments[d->last].ahead]);
        return d->obstacle == OBSTACLE_LANE_END && d->next_link != NONE;
    }
    return prefetch_junction(t, d, depth);
}

INLINE bool prefetch_changing(const traffic *t, const driver *d, uint32_t depth) {
    const segment *beside = &t->segments[d->beside];
    if (depth == 1) {
        if (d->path != d->last || d->next_link == NONE)
            return false;
        FETCH(*beside);
        FETCH(t->segments[d->last]);
        FETCH(t->segments[d->claims]);
        FETCH(t->links[d->next_link].def);
        return true;
    }
    const road *r = &t->roads[t->links[d->next_link].def.from];
    if (depth == 2) {
        FETCH(t->tracks[t->segments[d->last].track - 1]);
        FETCH(t->tracks[t->segments[d->last].track + 1]);
        FETCH(r->first_zone);
        fetch_neighbours(t, beside);
        return true;
    }
    if (r->first_zone != NONE) {
        FETCH(t->zones[r->first_zone].def);
        FETCH(t->zones[r->first_zone].start);
    }
    FETCH(t->states[beside->agent]);
    FETCH(t->states[t->segments[beside->behind].agent]);
    FETCH(t->drivers[t->segments[beside->behind].agent]);
    return false;
}

typedef bool chain(const traffic *t, const driver *d, uint32_t depth);

INLINE void follow(const traffic *t, prefetch_list *p, chain *link, uint32_t depth) {
    uint32_t kept = 0;
    for (uint32_t i = 0, count = p->count; i < count; i++) {
        const uint32_t agent = p->agents[kept] = p->agents[i];
        kept += link(t, &t->drivers[agent], depth);
    }
    p->count = kept;
}

void prefetcher_advance(const traffic *t, prefetcher *s, uint32_t depth) {
    follow(t, &s->refreshing, prefetch_refreshing, depth);
    follow(t, &s->leaving, prefetch_leaving, depth);
    follow(t, &s->feeding, prefetch_feeding, depth);
    follow(t, &s->changing, prefetch_changing, depth);
}
