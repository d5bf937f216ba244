#include "server/laws/traffic/claims.h"

#include "server/laws/traffic/feeder.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/rows.h"

void zone_mark_dirty(traffic *t, uint32_t zone_id) {
    if (!t->zones[zone_id].dirty)
        t->dirty.items[t->dirty.count++] = zone_id;
    t->zones[zone_id].dirty = true;
}

static uint32_t count_exclusive(const traffic *t, uint32_t agent) {
    uint32_t count = 0;
    FOR_EACH_SEGMENT (id, t, t->drivers[agent].claims)
        count += (t->segments[id].flags & (CLAIM_EXCLUSIVE | CLAIM_GHOST)) == CLAIM_EXCLUSIVE;
    return count;
}

void claim_fit(traffic *t, uint32_t claim, uint32_t lane_segment) {
    segment *c = &t->segments[claim];
    const zone *z = &t->zones[c->zone];
    c->origin = t->segments[lane_segment].origin + z->start;
    c->end = c->origin + (z->end - z->start);
    c->flags &= (uint8_t) ~(CLAIM_EXCLUSIVE | CLAIM_HOLDS);
    c->flags |= (zone_is_exclusive(z) ? CLAIM_EXCLUSIVE : 0) | (zone_holds(z) ? CLAIM_HOLDS : 0);
    horizon_invalidate(t, c->agent);
}

uint32_t claim_create(traffic *t, uint32_t lane_segment, uint32_t zone_id) {
    const uint32_t agent = t->segments[lane_segment].agent;
    if (t->drivers[agent].segments == RING_SEGMENTS ||
        (zone_is_exclusive(&t->zones[zone_id]) && count_exclusive(t, agent) == EXCLUSIVE_CLAIMS))
        return 0;
    const uint32_t claim = segment_add(t, agent, 0, 0);
    segment *c = &t->segments[claim];
    c->zone = zone_id;
    claim_fit(t, claim, lane_segment);
    uint32_t *place = &t->drivers[agent].claims;
    while (*place && span(t->segments[*place].origin, c->origin) >= 0)
        place = &t->segments[*place].next;
    c->next = *place;
    *place = claim;
    return claim;
}

static uint64_t free_cells(const zone *z) {
    return ~z->occupancy & UINT64_MAX >> (PHYSD_MAX_CELLS - z->cells.count);
}

void claim_put_in_cell(traffic *t, uint32_t claim, uint32_t cell) {
    segment *c = &t->segments[claim];
    zone *z = &t->zones[c->zone];
    c->cell = (uint8_t)cell;
    if (c->flags & CLAIM_EXCLUSIVE)
        z->occupancy |= (uint64_t)1 << cell;
    z->holders++;
    horizon_invalidate(t, c->agent);
    zone_mark_dirty(t, c->zone);
    rows_show_seats(t, c->agent);
}

bool claim_take_cell(traffic *t, uint32_t claim) {
    const segment *c = &t->segments[claim];
    const zone *z = &t->zones[c->zone];
    if (!zone_is_exclusive(z))
        claim_put_in_cell(t, claim, c->agent % z->cells.count);
    else if (free_cells(z))
        claim_put_in_cell(t, claim, (uint32_t)__builtin_ctzll(free_cells(z)));
    else
        return false;
    return true;
}

void claim_enqueue(traffic *t, uint32_t claim, uint32_t ahead) {
    segment *c = &t->segments[claim];
    zone *z = &t->zones[c->zone];
    c->flags |= CLAIM_QUEUED;
    list_insert(t, &z->queue, claim, ahead);
    z->queued++;
    zone_mark_dirty(t, c->zone);
    rows_show_seats(t, c->agent);
}

// Takes it out of its cell, or out of its zone's list.
static void release(traffic *t, uint32_t claim) {
    segment *c = &t->segments[claim];
    if (c->flags & CLAIM_FADED)
        return;
    zone *z = &t->zones[c->zone];
    if (c->flags & (CLAIM_QUEUED | CLAIM_GHOST)) {
        list_remove(t, &z->queue, claim);
        z->queued -= !(c->flags & CLAIM_GHOST);
    } else {
        z->holders--;
        if (c->flags & CLAIM_EXCLUSIVE)
            z->occupancy &= ~((uint64_t)1 << c->cell);
    }
    c->flags &= (uint8_t)~CLAIM_QUEUED;
    zone_mark_dirty(t, c->zone);
}

void claim_make_ghost(traffic *t, uint32_t claim) {
    release(t, claim);
    segment *c = &t->segments[claim];
    c->flags |= CLAIM_GHOST | CLAIM_PASSED;
    list_insert(t, &t->zones[c->zone].queue, claim, 0);
    rows_show_seats(t, c->agent);
}

void claim_drop(traffic *t, uint32_t claim) {
    const uint32_t agent = t->segments[claim].agent;
    release(t, claim);
    uint32_t *place = &t->drivers[agent].claims;
    while (*place != claim)
        place = &t->segments[*place].next;
    *place = t->segments[claim].next;
    segment_remove(t, claim);
    rows_show_seats(t, agent);
}

void claims_cut(traffic *t, uint32_t agent, uint32_t odometer) {
    for (uint32_t id = t->drivers[agent].claims, next; id; id = next) {
        segment *c = &t->segments[id];
        next = c->next;
        if (span(odometer, c->origin) >= 0)
            claim_drop(t, id);
        else if (span(odometer, claim_middle(c)) >= 0 && !(c->flags & CLAIM_GHOST))
            c->flags &= (uint8_t)~CLAIM_PASSED;
    }
}

uint32_t claims_last(const traffic *t, uint32_t agent) {
    uint32_t last = 0;
    FOR_EACH_SEGMENT (id, t, t->drivers[agent].claims)
        last = t->segments[id].flags & CLAIM_GHOST ? last : id;
    return last;
}

void claims_grant(traffic *t) {
    for (uint32_t i = 0; i < t->dirty.count; i++) {
        zone *z = &t->zones[t->dirty.items[i]];
        while (z->queued && free_cells(z)) {
            const uint32_t claim = z->queue.head;
            release(t, claim);
            claim_take_cell(t, claim);
            feeder_find_obstacle(t, t->segments[claim].agent);
        }
        rows_show_zone_detail(t, t->dirty.items[i]);
        z->dirty = false;
    }
    t->dirty.count = 0;
}
