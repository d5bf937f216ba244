// Who holds which cell of a zone, and who waits for one.
#pragma once

#include "server/laws/traffic/traffic.h"

static inline bool zone_is_exclusive(const zone *z) {
    return z->def.policy == PHYSD_ZONE_EXCLUSIVE;
}

static inline bool zone_holds(const zone *z) {
    return z->def.gate != GATE_NONE || z->def.dwell_seconds > 0;
}

// A zone that is only drawn must make no difference to anyone's progress.
static inline bool zone_is_only_drawn(const zone *z) {
    return !zone_is_exclusive(z) && !zone_holds(z);
}

static inline bool zone_covers(const zone *z, uint32_t lane) {
    return !z->def.lanes || z->def.lanes >> lane & 1;
}

static inline uint32_t zone_middle(const zone *z) {
    return z->start + (z->end - z->start) / 2;
}

static inline uint32_t claim_middle(const segment *claim) {
    return claim->origin + (claim->end - claim->origin) / 2;
}

static inline bool claim_is_only_drawn(const segment *claim) {
    return claim->flags & CLAIM_GHOST || !(claim->flags & (CLAIM_EXCLUSIVE | CLAIM_HOLDS));
}

// Gives the agent of a lane's segment a claim on a zone of that lane, with no cell and in no queue.
// Returns 0 if the agent can have no more.
uint32_t claim_create(traffic *t, uint32_t lane_segment, uint32_t zone_id);

// Brings its extent and its kind into line with its zone.
void claim_fit(traffic *t, uint32_t claim, uint32_t lane_segment);

// Gives a new claim a cell. False if none is free.
bool claim_take_cell(traffic *t, uint32_t claim);
void claim_put_in_cell(traffic *t, uint32_t claim, uint32_t cell);

// Behind the claim `ahead`, or first if that is 0.
void claim_enqueue(traffic *t, uint32_t claim, uint32_t ahead);

// Frees its cell, and keeps it to be drawn from until the zone has faded.
void claim_make_ghost(traffic *t, uint32_t claim);

void claim_drop(traffic *t, uint32_t claim);

// Drops an agent's claims that start from this reading on, and holds it at a middle that lies
// there.
void claims_cut(traffic *t, uint32_t agent, uint32_t odometer);

// The agent's last that is no ghost, or 0.
uint32_t claims_last(const traffic *t, uint32_t agent);

// Gives the cells that have come free to those first in their queues.
void claims_grant(traffic *t);

// Notes that a zone's holders or queue have changed.
void zone_mark_dirty(traffic *t, uint32_t zone_id);
