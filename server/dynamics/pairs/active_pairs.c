#include "server/dynamics/pairs/active_pairs.h"

#include "server/dynamics/simulation.h"

// As many pairs may be found as may be woken.
active_pairs active_pairs_create(memory *m, uint32_t capacity) {
    return (active_pairs){
        .entries = MEMORY_ARRAY(m, active_pair, capacity),
        .spare = MEMORY_ARRAY(m, active_pair, capacity),
        .loose = MEMORY_WORK_ARRAY(m, active_pair, capacity),
        .blocks = MEMORY_ARRAY(m, active_block, capacity / ACTIVE_BLOCK + 2),
        .touching = slot_set_create(m, capacity),
        .arrivals = MEMORY_WORK_ARRAY(m, keyed, 2 * (size_t)capacity),
        .arrivals_spare = MEMORY_WORK_ARRAY(m, keyed, 2 * (size_t)capacity),
    };
}

void active_pairs_note_listed(simulation *sim, uint32_t id, bool listed) {
    pair *p = &sim->pairs.all[id];
    p->listed = listed;
    slot_set_put(&sim->active.touching, id, listed && p->touching);
}

static uint64_t entry_key(const active_pair *e) {
    return pair_key(e->a, e->b);
}

// The first entry from `low` on whose key is not below `key`. It is quick if that is near.
static uint32_t place_of(const active_pairs *r, uint32_t low, uint64_t key) {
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

static bool is_at(const active_pairs *r, uint32_t place, uint64_t key) {
    return place < r->count && entry_key(&r->entries[place]) == key &&
           r->entries[place].pair != NO_PAIR;
}

bool active_pairs_has(const active_pairs *r, uint64_t key) {
    return is_at(r, place_of(r, 0, key), key);
}

// ---- Leaving ------------------------------------------------------------------------------------

static void strike_at(active_pairs *r, uint32_t index) {
    active_pair *e = &r->entries[index];
    *e = (active_pair){.a = e->a, .b = e->b, .pair = NO_PAIR};
    r->blocks[index / ACTIVE_BLOCK].struck++;
    r->has_struck = true;
}

void active_pairs_strike(active_pairs *r, uint32_t a, uint32_t b) {
    strike_at(r, place_of(r, 0, pair_key(a, b)));
}

static void strike_idle(simulation *sim) {
    active_pairs *r = &sim->active;
    for (uint32_t i = 0; i < r->count; i++) {
        const active_pair *e = &r->entries[i];
        if (e->pair == NO_PAIR || body_is_active(sim, e->b) || body_is_active(sim, e->a))
            continue;
        active_pairs_note_listed(sim, e->pair, false);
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
            sim->active.arrivals[count++] = (keyed){pair_key(p->a, p->b), edge_item(e)};
            active_pairs_note_listed(sim, edge_item(e), true);
        }
    }
    return count;
}

// Any pair that was found again belongs to an awake or stirred body, and so is in the active list
// or arrives too. That is why no table of all pairs is needed to tell the new ones.
static uint32_t create_found(simulation *sim, uint64_t key, uint32_t place) {
    if (is_at(&sim->active, place, key))
        return NO_PAIR;
    const uint32_t id = pair_create(sim, (uint32_t)key, (uint32_t)(key >> 32));
    active_pairs_note_listed(sim, id, true);
    return id;
}

// Leaves each arrival as the entry that it goes before, and its pair. Returns how many there are.
static uint32_t place_arrivals(simulation *sim, uint32_t count) {
    active_pairs *r = &sim->active;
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

static active_pair *copy_live(active_pair *out, const active_pair *e, const active_pair *end) {
    for (; e < end; e++)
        if (e->pair != NO_PAIR)
            *out++ = *e;
    return out;
}

static void rewrite_blocks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const simulation *sim = context;
    const active_pairs *r = &sim->active;
    const active_pair *next = r->entries + begin * ACTIVE_BLOCK;
    active_pair *out = r->spare + r->blocks[begin].first_out;
    for (uint32_t i = r->blocks[begin].first_arrival; i < r->blocks[end].first_arrival; i++) {
        const uint32_t id = (uint32_t)r->arrivals[i].value;
        out = copy_live(out, next, r->entries + r->arrivals[i].key);
        next = r->entries + r->arrivals[i].key;
        *out++ = active_pair_of(&sim->pairs.all[id], id);
    }
    copy_live(out, next, r->entries + active_block_end(r, end - 1));
}

void active_pairs_turn_over(active_pairs *r, uint32_t count) {
    for (uint32_t block = 0; block < active_block_count(r); block++)
        r->blocks[block].struck = 0;
    active_pair *old = r->entries;
    r->entries = r->spare;
    r->spare = old;
    r->count = count;
    r->has_struck = false;
}

static void merge_arrivals(simulation *sim, uint32_t count) {
    active_pairs *r = &sim->active;
    const uint32_t arrivals = place_arrivals(sim, count), blocks = active_block_count(r);
    if (arrivals == 0 && !r->has_struck)
        return;
    uint32_t struck = 0, arrived = 0;
    for (uint32_t block = 0; block < blocks; struck += r->blocks[block++].struck) {
        while (arrived < arrivals && r->arrivals[arrived].key < (uint64_t)block * ACTIVE_BLOCK)
            arrived++;
        r->blocks[block].first_arrival = arrived;
        r->blocks[block].first_out = block * ACTIVE_BLOCK - struck + arrived;
    }
    r->blocks[blocks].first_arrival = arrivals;
    workers_run(sim->workers, rewrite_blocks, sim, 0, blocks, 8);
    active_pairs_turn_over(r, r->count - struck + arrivals);
}

void active_pairs_update(simulation *sim) {
    const uint32_t found = (uint32_t)sim->search.candidates.count;
    for (uint32_t i = 0; i < found; i++)
        sim->active.arrivals[i] = sim->search.candidates.all[i];
    if (sim->active.has_idle)
        strike_idle(sim);
    merge_arrivals(sim, gather_stirred(sim, found));
    sim->active.has_idle = slot_set_take(&sim->stirred).count > 0; // the idle get one look
}

void active_pairs_list_stirred(simulation *sim) {
    merge_arrivals(sim, gather_stirred(sim, 0));
}
