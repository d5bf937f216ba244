#include "server/dynamics/pairs/pair_budget.h"

#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/simulation.h"

// A pair that exists or is wanted, as a `keyed`: its priority above its two slots, and its index.
enum { SLOT_BITS = 24, DEGREE_MAX = (1 << 13) - 1 };

static keyed claim_of(uint32_t a, uint32_t b, uint32_t id) {
    return (keyed){(uint64_t)b << SLOT_BITS | a, id};
}

static uint32_t claim_slot(keyed claim, uint32_t side) {
    return claim.key >> side * SLOT_BITS & ((1U << SLOT_BITS) - 1);
}

static bool candidates_fit(const simulation *sim) {
    const candidates *found = &sim->search.candidates;
    const uint32_t count = (uint32_t)found->count, room = pool_room(&sim->pairs.extra_pool);
    uint32_t extras = 0;
    for (uint32_t i = 0; count > room && i < count; i++)
        extras += pair_needs_extra(&sim->bodies[(uint32_t)found->all[i].key],
                                   &sim->bodies[found->all[i].key >> 32]);
    return count <= pool_room(&sim->pairs.pool) && extras <= room;
}

static void drop_existing_candidates(simulation *sim) {
    candidates *found = &sim->search.candidates;
    candidates_sort(found);
    active_pairs_list_stirred(sim);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < found->count; i++)
        if (!active_pairs_has(&sim->active, found->all[i].key))
            found->all[kept++] = found->all[i];
    found->count = kept;
}

static uint32_t list_claims(simulation *sim, keyed *claims) {
    uint32_t count = 0;
    for (const keyed *c = sim->search.candidates.all, *end = c + sim->search.candidates.count;
         c < end; c++)
        claims[count++] = claim_of((uint32_t)c->key, (uint32_t)(c->key >> 32), NO_PAIR);
    FOR_EACH_SLOT (slot, slot_set_list(&sim->present)) {
        sim->search.degrees[slot] = (pair_degree){0};
        FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[slot].pairs)
            if (e == edge_of(edge_item(e), 1))
                claims[count++] = claim_of(sim->pairs.edges[e].other, slot, edge_item(e));
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t a = claim_slot(claims[i], 0), b = claim_slot(claims[i], 1);
        sim->search.degrees[a].all++;
        sim->search.degrees[b].all += !(sim->bodies[a].flags & BODY_SENSOR);
        sim->search.degrees[b].level += body_is_level(&sim->bodies[a]);
    }
    return count;
}

// The lowest comes first. A body that wants very much of the level must not take all the room.
static uint32_t rank_of(const simulation *sim, uint32_t a, uint32_t b) {
    enum { LEVEL_PRECEDENCE = 8 };
    if (sim->bodies[a].flags & BODY_SENSOR)
        return DEGREE_MAX + min_u32(sim->search.degrees[a].all, DEGREE_MAX);
    return min_u32(body_is_level(&sim->bodies[a])
                       ? sim->search.degrees[b].level / LEVEL_PRECEDENCE
                       : min_u32(sim->search.degrees[a].all, sim->search.degrees[b].all),
                   DEGREE_MAX);
}

// Among equals, a pair with a contact stays, and one without makes way for a new one, so that all
// get their turn. A sensor keeps the visitors that it has, so that they do not flicker.
static uint64_t priority_of(const simulation *sim, keyed claim) {
    const pair *p = claim.value == NO_PAIR ? NULL : &sim->pairs.all[claim.value];
    const uint32_t idleness = p ? 2 * (p->contact_count == 0 && !p->touching) : 1;
    return rank_of(sim, claim_slot(claim, 0), claim_slot(claim, 1)) << 2 | idleness;
}

static void deny(simulation *sim, uint32_t a, uint32_t b, uint32_t id) {
    if (id != NO_PAIR)
        pair_destroy(sim, id);
    if (body_is_level(&sim->bodies[a]))
        slot_set_add(&sim->search.held, b);
    if (!body_is_awake(sim, b) && body_is_awake(sim, a))
        broad_phase_search_again(sim, a);
    broad_phase_search_again(sim, b);
}

static void grant_in_order(simulation *sim, const keyed *claims, uint32_t count) {
    uint32_t room = sim->pairs.pool.capacity, extra_room = sim->pairs.extra_pool.capacity;
    sim->search.candidates.count = 0;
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
            candidates_add(&sim->search.candidates, a, b);
    }
}

void pair_budget_enforce(simulation *sim) {
    if (candidates_fit(sim))
        return;
    drop_existing_candidates(sim);
    if (candidates_fit(sim))
        return;
    const size_t most = sim->search.candidates.count + sim->pairs.pool.used;
    if (!scratch_reserve(&sim->search.claims, 2 * most * sizeof(keyed))) {
        pair_budget_defer(sim, slot_set_list(&sim->awake));
        return;
    }
    keyed *claims = (keyed *)sim->search.claims.bytes;
    const uint32_t count = list_claims(sim, claims);
    for (uint32_t i = 0; i < count; i++)
        claims[i].key |= priority_of(sim, claims[i]) << 2 * SLOT_BITS;
    sort_keyed(claims, claims + count, count);
    grant_in_order(sim, claims, count);
    sim->shortages |= SHORT_OF_CONTACTS;
}

void pair_budget_defer(simulation *sim, slot_list slots) {
    sim->search.candidates.count = 0;
    sim->shortages |= SHORT_OF_MEMORY;
    FOR_EACH_SLOT (slot, slots) {
        slot_set_add(&sim->search.held, slot);
        broad_phase_search_again(sim, slot);
    }
}
