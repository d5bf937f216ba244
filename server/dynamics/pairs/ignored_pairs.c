#include "server/dynamics/pairs/ignored_pairs.h"

#include "server/dynamics/simulation.h"
#include "server/state/hash.h"

ignored_pairs ignored_pairs_create(memory *m, uint32_t capacity, uint32_t max_bodies) {
    return (ignored_pairs){.all = MEMORY_ARRAY(m, ignored_pair, capacity),
                           .edges = MEMORY_ARRAY(m, edge, edges_for(capacity)),
                           .lists = MEMORY_ARRAY(m, uint32_t, max_bodies),
                           .free = slot_set_create_unlisted(m, capacity),
                           .changed = slot_set_create(m, capacity)};
}

// One of the pair's edges, or 0. A body may ignore very many, so the shorter list is searched.
static uint32_t find_edge(const ignored_pairs *t, uint32_t a, uint32_t b) {
    const bool by_a = edges_are_fewer(t->edges, t->lists[a], t->lists[b]);
    FOR_EACH_EDGE (e, t->edges, t->lists[by_a ? a : b])
        if (t->edges[e].other == (by_a ? b : a))
            return e;
    return 0;
}

bool ignored_pairs_has(const ignored_pairs *t, uint32_t a, uint32_t b) {
    return find_edge(t, a, b) != 0;
}

void ignored_pairs_put(ignored_pairs *t, uint32_t index, const ignored_pair *next) {
    while (t->used <= index)
        slot_set_add(&t->free, t->used++);
    ignored_pair *p = &t->all[index];
    if (p->a != p->b) {
        edge_unlink(t->edges, &t->lists[p->a], edge_of(index, 0));
        edge_unlink(t->edges, &t->lists[p->b], edge_of(index, 1));
        t->hash -= MIX(0, *p);
        t->count--;
    }
    *p = next ? *next : (ignored_pair){0};
    if (next) {
        edge_link(t->edges, &t->lists[p->a], edge_of(index, 0), p->b);
        edge_link(t->edges, &t->lists[p->b], edge_of(index, 1), p->a);
        t->hash += MIX(0, *p);
        t->count++;
    }
    slot_set_put(&t->free, index, !next);
    slot_set_add(&t->changed, index);
}

void ignored_pairs_forget(ignored_pairs *t, uint32_t slot) {
    while (t->count > 0 && t->lists[slot])
        ignored_pairs_put(t, edge_item(t->lists[slot]), NULL);
}

void bodies_set_ignored(simulation *sim, uint32_t a, uint32_t b, bool ignored) {
    ignored_pairs *t = &sim->ignored;
    const uint32_t found = find_edge(t, a, b);
    if (ignored == (found != 0))
        return;
    const ignored_pair ends = {min_u32(a, b), max_u32(a, b)};
    uint32_t index = 0;
    if (ignored)
        ignored_pairs_put(t, slot_set_take_lowest(&t->free, &index) ? index : t->used, &ends);
    else
        ignored_pairs_put(t, edge_item(found), NULL);
    pairs_refilter(sim, ends.a, ends.b);
}
