#include "server/dynamics/roster.h"

#include "server/dynamics/simulation.h"

// As many pairs may be found as may be woken.
roster roster_create(memory *m, uint32_t capacity) {
    return (roster){
        .entries = MEMORY_ARRAY(m, roster_entry, capacity),
        .spare = MEMORY_ARRAY(m, roster_entry, capacity),
        .loose = MEMORY_WORK_ARRAY(m, roster_entry, capacity),
        .blocks = MEMORY_ARRAY(m, roster_block, capacity / ROSTER_BLOCK + 2),
        .touching = slot_set_create(m, capacity),
        .arrivals = MEMORY_WORK_ARRAY(m, keyed, 2 * (size_t)capacity),
        .arrivals_spare = MEMORY_WORK_ARRAY(m, keyed, 2 * (size_t)capacity),
    };
}

void roster_note_listed(simulation *sim, uint32_t id, bool listed) {
    pair *p = &sim->pairs.all[id];
    p->listed = listed;
    slot_set_put(&sim->roster.touching, id, listed && p->touching);
}

static uint64_t entry_key(const roster_entry *e) {
    return pair_key(e->a, e->b);
}

// The first entry from `low` on whose key is not below `key`. It is quick if that is near.
static uint32_t place_of(const roster *r, uint32_t low, uint64_t key) {
    uint32_t high = low;
    for (uint32_t stride = 8; high < r->count && entry_key(&r->entries[high]) < key; stride *= 4) {
        low = high + 1;
        high = min_u32(high + stride, r->count);
    }
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        const bool below = entry_key(&r->entries[middle]) < key;
        low = below ? middle + 1 : low;
        high = below ? high : middle;
    }
    return low;
}

static bool is_at(const roster *r, uint32_t place, uint64_t key) {
    return place < r->count && entry_key(&r->entries[place]) == key &&
           r->entries[place].pair != NO_PAIR;
}

bool roster_has(const roster *r, uint64_t key) {
    return is_at(r, place_of(r, 0, key), key);
}

// ---- Leaving ------------------------------------------------------------------------------------

static void strike_at(roster *r, uint32_t index) {
    roster_entry *e = &r->entries[index];
    *e = (roster_entry){.a = e->a, .b = e->b, .pair = NO_PAIR};
    r->blocks[index / ROSTER_BLOCK].struck++;
    r->has_struck = true;
}

void roster_strike(roster *r, uint32_t a, uint32_t b) {
    strike_at(r, place_of(r, 0, pair_key(a, b)));
}

static void strike_idle(simulation *sim) {
    roster *r = &sim->roster;
    for (uint32_t i = 0; i < r->count; i++) {
        const roster_entry *e = &r->entries[i];
        if (e->pair == NO_PAIR || body_is_active(sim, e->b) || body_is_active(sim, e->a))
            continue;
        roster_note_listed(sim, e->pair, false);
        slot_set_add(&sim->lost_pair, e->b);
        strike_at(r, i);
    }
}

// ---- Arriving -----------------------------------------------------------------------------------

static uint32_t gather_stirred(simulation *sim, uint32_t count) {
    FOR_EACH_SLOT (slot, slot_set_list(&sim->stirred)) {
        FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[slot].pairs) {
            const pair *p = &sim->pairs.all[edge_item(e)];
            if (p->listed)
                continue;
            sim->roster.arrivals[count++] = (keyed){pair_key(p->a, p->b), edge_item(e)};
            roster_note_listed(sim, edge_item(e), true);
        }
    }
    return count;
}

// Any pair that was found again belongs to an awake or stirred body, and so is in the roster or
// arrives too. That is why no table of all pairs is needed to tell the new ones.
static uint32_t create_found(simulation *sim, uint64_t key, uint32_t place) {
    if (is_at(&sim->roster, place, key))
        return NO_PAIR;
    const uint32_t id = pair_create(sim, (uint32_t)key, (uint32_t)(key >> 32));
    roster_note_listed(sim, id, true);
    return id;
}

// Leaves each arrival as the entry that it goes before, and its pair. Returns how many there are.
static uint32_t place_arrivals(simulation *sim, uint32_t count) {
    roster *r = &sim->roster;
    sort_keyed(r->arrivals, r->arrivals_spare, count);
    keyed *out = r->arrivals;
    uint32_t place = 0;
    for (const keyed *arrival = r->arrivals, *end = arrival + count; arrival < end; arrival++) {
        if (arrival + 1 < end && arrival[1].key == arrival->key)
            continue; // found, and also woken
        place = place_of(r, place, arrival->key);
        const uint32_t id = arrival->value != NO_PAIR ? (uint32_t)arrival->value
                                                      : create_found(sim, arrival->key, place);
        if (id != NO_PAIR)
            *out++ = (keyed){place, id};
    }
    return (uint32_t)(out - r->arrivals);
}

// ---- Writing it anew ----------------------------------------------------------------------------

static roster_entry *copy_live(roster_entry *out, const roster_entry *e, const roster_entry *end) {
    for (; e < end; e++)
        if (e->pair != NO_PAIR)
            *out++ = *e;
    return out;
}

static void rewrite_blocks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const simulation *sim = context;
    const roster *r = &sim->roster;
    const roster_entry *next = r->entries + begin * ROSTER_BLOCK;
    roster_entry *out = r->spare + r->blocks[begin].first_out;
    for (uint32_t i = r->blocks[begin].first_arrival; i < r->blocks[end].first_arrival; i++) {
        const uint32_t id = (uint32_t)r->arrivals[i].value;
        out = copy_live(out, next, r->entries + r->arrivals[i].key);
        next = r->entries + r->arrivals[i].key;
        *out++ = roster_entry_of(&sim->pairs.all[id], id);
    }
    copy_live(out, next, r->entries + roster_block_end(r, end - 1));
}

void roster_turn_over(roster *r, uint32_t count) {
    for (uint32_t block = 0; block < roster_block_count(r); block++)
        r->blocks[block].struck = 0;
    roster_entry *old = r->entries;
    r->entries = r->spare;
    r->spare = old;
    r->count = count;
    r->has_struck = false;
}

static void merge_arrivals(simulation *sim, uint32_t count) {
    roster *r = &sim->roster;
    const uint32_t arrivals = place_arrivals(sim, count), blocks = roster_block_count(r);
    if (arrivals == 0 && !r->has_struck)
        return;
    uint32_t struck = 0, arrived = 0;
    for (uint32_t block = 0; block < blocks; struck += r->blocks[block++].struck) {
        while (arrived < arrivals && r->arrivals[arrived].key < (uint64_t)block * ROSTER_BLOCK)
            arrived++;
        r->blocks[block].first_arrival = arrived;
        r->blocks[block].first_out = block * ROSTER_BLOCK - struck + arrived;
    }
    r->blocks[blocks].first_arrival = arrivals;
    workers_run(sim->workers, rewrite_blocks, sim, 0, blocks, 8);
    roster_turn_over(r, r->count - struck + arrivals);
}

void roster_update(simulation *sim) {
    const uint32_t found = (uint32_t)sim->candidates.count;
    for (uint32_t i = 0; i < found; i++)
        sim->roster.arrivals[i] = sim->candidates.all[i];
    if (sim->roster.has_idle)
        strike_idle(sim);
    merge_arrivals(sim, gather_stirred(sim, found));
    sim->roster.has_idle = slot_set_take(&sim->stirred).count > 0; // the idle get one look
}

void roster_list_stirred(simulation *sim) {
    merge_arrivals(sim, gather_stirred(sim, 0));
}
