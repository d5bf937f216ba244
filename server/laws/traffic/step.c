// One tick of traffic.
#include "server/laws/traffic/traffic.h"

#include "server/laws/traffic/claims.h"
#include "server/laws/traffic/feeder.h"
#include "server/laws/traffic/junction.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/prefetcher.h"
#include "server/laws/traffic/rows.h"
#include "server/laws/traffic/zones/zones.h"

// ---- Feeding ------------------------------------------------------------------------------------

static bool is_awake(const traffic *t, uint32_t agent, uint32_t step) {
    const agent_state *m = &t->states[agent];
    return !feeder_may_pass_over(m, feeder_may_retry(agent, step)) &&
           !(m->flags & AGENT_DWELLING &&
             span(t->horizons[agent].rest_until, (uint32_t)t->tick) < 0);
}

// It tests the worklist's conditions again, so listing an agent needlessly changes nothing. All are
// listed after a state is read.
static void feed(traffic *t, uint32_t agent, uint32_t step) {
    const agent_state *m = &t->states[agent];
    const horizon *o = &t->horizons[agent];
    if (horizon_is_stale(t, agent) || span(o->expiry, m->odometer) >= 0)
        feeder_refresh(t, agent);
    if (m->flags & AGENT_CHANGING && feeder_may_change(agent, step))
        junction_change_lane(t, agent);
    if (!is_awake(t, agent, step))
        return;
    const feed_request e = {agent_lookahead(m, o, t->dt), false, feeder_may_retry(agent, step)};
    feeder_feed(t, agent, e);
}

static void feed_block(traffic *t, uint32_t block, uint32_t step) {
    const worklist *a = &t->worklists[block];
    const uint64_t present = t->present[block];
    FOR_EACH_AGENT (agent, block,
                    (a->stale | a->due | worklist_feeding(a, step) | worklist_changing(a, step)) &
                        present)
        feed(t, agent, step);
    FOR_EACH_AGENT (agent, block, a->stale & present)
        feeder_refresh(t, agent);
}

static void meet_queue(traffic *t, uint32_t agent, uint32_t step) {
    const agent_state *m = &t->states[agent];
    const horizon *o = &t->horizons[agent];
    const agent_state *ahead = &t->states[o->leaders[0].agent];
    const int32_t at = span(m->odometer, ahead->odometer + o->leaders[0].offset);
    const feed_request e = {agent_lookahead(m, o, t->dt), true, feeder_may_retry(agent, step)};
    if (is_awake(t, agent, step) && at - queuing_distance(m, ahead) <= e.lookahead)
        feeder_feed(t, agent, e);
}

// ---- Moving -------------------------------------------------------------------------------------

// Where agents overlap, the tail that is furthest back need not be the last one's.
static void follow_track(const traffic *t, uint32_t agent, const segment *own, allowance *allowed) {
    for (uint32_t id = own->ahead; id; id = t->segments[id].ahead) {
        const segment *s = &t->segments[id];
        const agent_state *ahead = &t->states[s->agent];
        follow_leader(&t->states[agent], &t->horizons[agent], ahead, own->origin - s->origin, t->dt,
                      allowed);
        if (!(ahead->flags & AGENT_OVERLAPS) || allowed->room < 0)
            return;
    }
}

// Follows the rearmost that has entered a track, which starts at this reading of its odometer.
static void follow_rearmost(const traffic *t, uint32_t agent, uint32_t track_id, uint32_t origin,
                            allowance *allowed) {
    segment own = {.origin = origin, .ahead = t->tracks[track_id].segments.tail};
    while (own.ahead && segment_position(t, &t->segments[own.ahead]) <= 0)
        own.ahead = t->segments[own.ahead].ahead;
    follow_track(t, agent, &own, allowed);
}

// Those beyond the end of its last lane are not on its path, but within reach of its nose.
static void follow_beyond(const traffic *t, uint32_t agent, allowance *allowed) {
    const segment *last = &t->segments[t->drivers[agent].last];
    FOR_EACH_LINK_OUT (id, t, t->tracks[last->track].way) {
        const road_link *link = &t->links[id];
        if (link->from_track != last->track)
            continue;
        follow_rearmost(t, agent, link->track, last->end, allowed);
        follow_rearmost(t, agent, link->to_track, last->end + t->tracks[link->track].length,
                        allowed);
    }
}

// Whether its horizon has all the leaders that count.
static bool knows_leaders(const traffic *t, uint32_t agent) {
    const leader *own = t->horizons[agent].leaders;
    return !(t->states[agent].flags & AGENT_MORE_LEADERS) &&
           !((t->states[own[0].agent].flags | t->states[own[1].agent].flags) & AGENT_OVERLAPS);
}

static void plan_irregular(const traffic *t, uint32_t agent, block_step *s) {
    const agent_state *m = &t->states[agent];
    const horizon *o = &t->horizons[agent];
    allowance allowed = path_allowance(m, o);
    if (knows_leaders(t, agent))
        for (uint32_t i = 0; i < HORIZON_LEADERS && !is_nobody(o->leaders[i], agent); i++)
            follow_leader(m, o, &t->states[o->leaders[i].agent], o->leaders[i].offset, t->dt,
                          &allowed);
    else
        FOR_EACH_SEGMENT (id, t, path_at(t, agent, m->odometer))
            follow_track(t, agent, &t->segments[id], &allowed);
    if (m->flags & AGENT_MORE_LEADERS && feeder_overhangs(t, agent))
        follow_beyond(t, agent, &allowed);
    const uint32_t i = agent % PHYSD_AGENT_BLOCK;
    s->room[i] = allowed.room;
    s->stop[i] = allowed.stop;
    s->follow[i] = allowed.follow;
}

// All of a block plan from where the others were, and so none has to wait for another's result.
static void step_block(traffic *t, uint32_t block, uint32_t end, uint32_t step) {
    const uint32_t turn = t->step_ticks, first = block * PHYSD_AGENT_BLOCK;
    const agent_block p = {
        .states = t->states,
        .horizons = t->horizons,
        .rows = ROWS(t, ROWS_AGENTS, physd_agent_row),
        .first = first,
        .coming = min_u32(block + turn, end - 1) * PHYSD_AGENT_BLOCK,
        .later = min_u32(block + 3 * turn, end - 1) * PHYSD_AGENT_BLOCK,
        .present = t->present[block],
        .dt = t->dt,
        .next_tick = (uint32_t)t->tick + turn,
    };
    block_step s;
    feed_block(t, block, step);
    KERNELS(block_step_kernels)->plan(&p, &s);
    FOR_EACH_AGENT (agent, block, s.irregular)
        plan_irregular(t, agent, &s);
    FOR_EACH_AGENT (agent, block, s.behind_queue)
        meet_queue(t, agent, step);
    KERNELS(block_step_kernels)->take(&p, &s, &t->worklists[block], &t->motion);
    FOR_EACH_AGENT (agent, block, s.off_arc)
        rows_locate(t, agent, t->states[agent].odometer - (uint32_t)s.advance[agent - first]);
    if (s.rows_changed) // a block that stands is not published again
        physd_rows_changed(t->tables[ROWS_AGENTS], first,
                           min_u32(PHYSD_AGENT_BLOCK, t->tables[ROWS_AGENTS]->count - first));
}

void traffic_tick(traffic *t) {
    const uint32_t end = blocks_for(t->tables[ROWS_AGENTS]->count);
    const uint32_t step = (uint32_t)(t->tick / t->step_ticks);
    uint32_t block = (uint32_t)(t->tick % t->step_ticks);
    prefetcher ahead;
    for (uint32_t i = 0; block < end; i++, block += t->step_ticks) {
        if (i % PREFETCH_BLOCKS == 0)
            prefetcher_begin(t, &ahead, block + PREFETCH_BLOCKS * t->step_ticks, end, step);
        else
            prefetcher_advance(t, &ahead, i % PREFETCH_BLOCKS);
        if (t->present[block])
            step_block(t, block, end, step);
    }
    t->tick++;
    zones_fade(t);
    claims_grant(t);
    rows_show_clock(t);
}
