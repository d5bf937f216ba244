#include "server/dynamics/pair_budget.h"

#include "server/dynamics/broad_phase.h"
#include "server/dynamics/simulation.h"

// A pair that exists or is wanted, as a `keyed`: its priority above its two slots, and its index.
enum { SLOT_BITS = 24, DEGREE_MAX = (1 << 14) - 1 };

static keyed claim_of(uint32_t a, uint32_t b, uint32_t id) {
    return (keyed){(uint64_t)b << SLOT_BITS | a, id};
}

static uint32_t claim_slot(keyed claim, uint32_t side) {
    return claim.key >> side * SLOT_BITS & ((1U << SLOT_BITS) - 1);
}

static bool candidates_fit(const simulation *sim) {
    const candidates *found = &sim->candidates;
    const uint32_t count = (uint32_t)found->count, room = pool_room(&sim->pairs.extra_pool);
    uint32_t extras = 0;
    for (uint32_t i = 0; count > room && i < count; i++)
        extras += pair_needs_extra(&sim->bodies[(uint32_t)found->all[i].key],
                                   &sim->bodies[found->all[i].key >> 32]);
    return count <= pool_room(&sim->pairs.pool) && extras <= room;
}

static void drop_existing_candidates(simulation *sim) {
    candidates *found = &sim->candidates;
    candidates_sort(found);
    roster_list_stirred(sim);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < found->count; i++)
        if (!roster_has(&sim->roster, found->all[i].key))
            found->all[kept++] = found->all[i];
    found->count = kept;
}

static uint32_t list_claims(simulation *sim, keyed *claims) {
    uint32_t count = 0;
    for (const keyed *c = sim->candidates.all, *end = c + sim->candidates.count; c < end; c++)
        claims[count++] = claim_of((uint32_t)c->key, (uint32_t)(c->key >> 32), NO_PAIR);
    FOR_EACH_SLOT (slot, slot_set_list(&sim->present)) {
        sim->degrees[slot] = 0;
        FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[slot].pairs)
            if (e == edge_of(edge_item(e), 1))
                claims[count++] = claim_of(sim->pairs.edges[e].other, slot, edge_item(e));
    }
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t side = 0; side < 2; side++)
            sim->degrees[claim_slot(claims[i], side)]++;
    return count;
}

// The lowest comes first. Among equals, a pair with a contact stays, and one without makes way for
// a new one, so that all get their turn.
static uint64_t priority_of(const simulation *sim, keyed claim) {
    const uint32_t a = claim_slot(claim, 0), b = claim_slot(claim, 1);
    const uint32_t degree = min_u32(min_u32(sim->degrees[a], sim->degrees[b]), DEGREE_MAX);
    const uint32_t idleness =
        claim.value == NO_PAIR ? 1 : 2 * (sim->pairs.all[claim.value].contact_count == 0);
    return (body_is_level(&sim->bodies[a]) ? 0 : degree) << 2 | idleness;
}

static void deny(simulation *sim, uint32_t a, uint32_t b, uint32_t id) {
    if (id != NO_PAIR)
        pair_destroy(sim, id);
    if (body_is_level(&sim->bodies[a]))
        slot_set_add(&sim->held, b);
    if (!body_is_awake(sim, b) && body_is_awake(sim, a))
        broad_phase_search_again(sim, a);
    broad_phase_search_again(sim, b);
}

static void grant_in_order(simulation *sim, const keyed *claims, uint32_t count) {
    uint32_t room = sim->pairs.pool.capacity, extra_room = sim->pairs.extra_pool.capacity;
    sim->candidates.count = 0;
    for (const keyed *claim = claims; claim < claims + count; claim++) {
        const uint32_t a = claim_slot(*claim, 0), b = claim_slot(*claim, 1);
        const bool extra = pair_needs_extra(&sim->bodies[a], &sim->bodies[b]);
        if (room == 0 || extra > extra_room) {
            deny(sim, a, b, (uint32_t)claim->value);
            continue;
        }
        room--;
        extra_room -= extra;
        if (claim->value == NO_PAIR)
            candidates_add(&sim->candidates, a, b);
    }
}

void pair_budget_enforce(simulation *sim) {
    if (candidates_fit(sim))
        return;
    drop_existing_candidates(sim);
    if (candidates_fit(sim))
        return;
    const size_t most = sim->candidates.count + sim->pairs.pool.used;
    if (!scratch_reserve(&sim->claims, 2 * most * sizeof(keyed))) {
        pair_budget_defer(sim, slot_set_list(&sim->awake));
        return;
    }
    keyed *claims = (keyed *)sim->claims.bytes;
    const uint32_t count = list_claims(sim, claims);
    for (uint32_t i = 0; i < count; i++)
        claims[i].key |= priority_of(sim, claims[i]) << 2 * SLOT_BITS;
    sort_keyed(claims, claims + count, count);
    grant_in_order(sim, claims, count);
    sim->shortages |= SHORT_OF_CONTACTS;
}

void pair_budget_defer(simulation *sim, slot_list slots) {
    sim->candidates.count = 0;
    sim->shortages |= SHORT_OF_MEMORY;
    FOR_EACH_SLOT (slot, slots) {
        slot_set_add(&sim->held, slot);
        broad_phase_search_again(sim, slot);
    }
}
