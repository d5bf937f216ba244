// The feeder: extends each agent's path, one obstacle at a time, and works out its horizon.
// It feeds nobody past an obstacle before the agent ahead, so that nobody holds what it cannot
// reach.
#pragma once

#include "server/laws/traffic/traffic.h"

// Finds the link on from the agent's last lane: after that, its route or the links have changed.
void feeder_choose_link(traffic *t, uint32_t agent);

// Finds its next obstacle and ends its path there: after its path or its claims have changed.
void feeder_find_obstacle(traffic *t, uint32_t agent);

// What a step knows of an agent before it is fed.
typedef struct feed_request {
    int32_t lookahead;
    bool meets_queue; // it has come up behind an agent that waits for a cell
    bool may_retry;
} feed_request;

// An agent tries for a link or an exclusive cell in one step of these, which its lookahead allows
// for; and for a gap half as often.
enum { RETRY_STEPS = LOOKAHEAD_STEPS - 2 };

static inline bool feeder_may_retry(uint32_t agent, uint32_t step) {
    return (agent + step) % RETRY_STEPS == 0;
}

static inline bool feeder_may_change(uint32_t agent, uint32_t step) {
    return (agent + step) % (2 * RETRY_STEPS) == 0;
}

// The same two for a whole block.
static inline uint64_t every(uint32_t steps, uint32_t step) {
    return UINT64_MAX / ((1U << steps) - 1) << (steps - step % steps) % steps;
}

static inline uint64_t worklist_feeding(const worklist *a, uint32_t step) {
    return a->near & (~a->retrying | every(RETRY_STEPS, step));
}

static inline uint64_t worklist_changing(const worklist *a, uint32_t step) {
    return a->changing & every(2 * RETRY_STEPS, step);
}

static inline bool feeder_may_pass_over(const agent_state *m, bool may_retry) {
    return m->flags & AGENT_ASLEEP || (m->flags & AGENT_HALTING && m->speed) ||
           (m->flags & AGENT_RETRIES && !may_retry);
}

// Feeds it past the obstacles that it has come near to, as far as they allow.
void feeder_feed(traffic *t, uint32_t agent, feed_request e);

// Releases the segments and claims that it has passed, and works out its horizon.
void feeder_refresh(traffic *t, uint32_t agent);

// Whether its path ends with its nose over the end of a lane, where links may begin.
static inline bool feeder_overhangs(const traffic *t, uint32_t agent) {
    const segment *last = &t->segments[t->drivers[agent].last];
    return span(t->horizons[agent].end, last->end) < t->states[agent].half_length << SIZE_SHIFT &&
           t->roads[t->tracks[last->track].way].first_out != NONE;
}

static inline leader leader_on(const traffic *t, const segment *s) {
    const segment *ahead = &t->segments[s->ahead];
    return (leader){ahead->agent, s->origin - ahead->origin};
}
