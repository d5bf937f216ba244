// Contacts as a feature: which pairs join islands, and what the solver is told of them.
#include "server/dynamics/island_link.h"
#include "server/dynamics/tuning.h"
#include "server/features/contact/bundle.h"
#include "server/features/contact/narrow_phase.h"

#include <stdatomic.h>

// ---- Islands ------------------------------------------------------------------------------------

typedef struct listing {
    const simulation *sim;
    _Atomic bool has_sleeper;
} listing;

static inline bool holds_sleeper(const simulation *sim, const island_edge *e) {
    const bool a_sleeps = body_is_solved(sim, e->a) > body_is_awake(sim, e->a);
    return a_sleeps || !body_is_awake(sim, e->b);
}

// Each block's edges stand where the block would. Half of all pairs have contacts, in no pattern,
// so a branch would be dear.
static void list_edges(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    listing *l = context;
    const active_pairs *r = &l->sim->active;
    for (uint32_t block = begin; block < end; block++) {
        island_edge *edges = l->sim->islands.edges + block * ACTIVE_BLOCK;
        uint32_t count = 0;
        const active_pair *last = r->entries + active_block_end(r, block);
        for (const active_pair *e = r->entries + block * ACTIVE_BLOCK; e < last; e++) {
            edges[count] = (island_edge){e->a, e->b, e->pair, e->contact_count, FEATURE_CONTACT};
            count += e->contact_count > 0;
        }
        r->blocks[block].listed = count;
        for (uint32_t i = 0; i < count; i++)
            if (holds_sleeper(l->sim, &edges[i]))
                atomic_store_explicit(&l->has_sleeper, true, memory_order_relaxed);
    }
}

static inline void each_listed(simulation *sim, void (*visit)(simulation *, island_edge)) {
    for (uint32_t block = 0; block < active_block_count(&sim->active); block++) {
        const island_edge *e = sim->islands.edges + block * ACTIVE_BLOCK;
        for (const island_edge *end = e + sim->active.blocks[block].listed; e < end; e++)
            visit(sim, *e);
    }
}

static void wake_ends(simulation *sim, island_edge e) {
    island_wake_ring(sim, e.b);
    if (body_is_solved(sim, e.a))
        island_wake_ring(sim, e.a);
}

static void wake_touched(simulation *sim) {
    for (;;) {
        listing l = {sim, false};
        workers_run(sim->workers, list_edges, &l, 0, active_block_count(&sim->active), 8);
        if (l.has_sleeper)
            each_listed(sim, wake_ends);
        if (sim->stirred.count == 0)
            return;
        active_pairs_list_stirred(sim); // their contacts are as they left them, and need no work
        slot_set_clear(&sim->stirred);
    }
}

static inline void link_pair(simulation *sim, island_edge e) {
    island_link(sim, e, e.b, e.count);
}

// This closes the gaps between the blocks' lists, so no other feature may link before it.
static void link_pairs(simulation *sim) {
    each_listed(sim, link_pair);
}

// ---- The solver ---------------------------------------------------------------------------------

static bool is_flush(const contact *c) {
    bool flush = c->count >= 3;
    for (uint32_t i = 0; i < c->count; i++)
        flush &= c->points[i].separation < c->gap + CONTACT_MARGIN;
    return flush;
}

static void describe(const simulation *sim, constraint *all, uint32_t count) {
    static const uint8_t lacking[1 + MANIFOLD_POINTS] = {[1] = 3, [2] = 2}; // three count as four
    for (constraint *c = all; c < all + count; c++)
        c->item = pair_contact(&sim->pairs, &sim->pairs.all[c->source.item], c->source.part);
    const vec3 up = vec3_normalize_or(vec3_neg(sim->environment.gravity), (vec3){0});
    for (uint32_t i = 0; i < count; i++) {
        prefetch(all[min_u32(i + 12, count - 1)].item, sizeof(contact));
        const contact *c = all[i].item;
        all[i].idle = c->gap > c->closing + sim->contact_margin / 2;
        const float rise = vec3_dot(c->normal, up);
        all[i].upper = ((rise < -ON_TOP_COSINE) | (rise > ON_TOP_COSINE) << 1) & 3;
        all[i].impulse = (c->impulses[0] + c->impulses[1]) + (c->impulses[2] + c->impulses[3]);
        all[i].strain = !all[i].idle && c->closing > VIOLENT_SPEED * sim->dt ? VIOLENT_STRAIN : 0;
        all[i].mass_ratio = 1;
        all[i].strikes = !all[i].idle && c->closing > BLOW_CLOSING;
        if (all[i].strikes)
            all[i].flush = is_flush(c);
        all[i].variant = lacking[c->count];
        all[i].firmness = all[i].phase == PHASE_STATIC ? STATIC_FIRMNESS : 1;
    }
}

static const constraint_kernels *kernels(void) {
    return &KERNELS(contact_kernels)->stages;
}

const feature contact_feature = {
    .on_tick = {[TICK_COLLIDE] = narrow_phase_update,
                [TICK_WAKE] = wake_touched,
                [TICK_LINK] = link_pairs},
    .constraints = &(const constraint_kind){.phase = PHASE_INEQUALITY,
                                            .moves_yielding = true,
                                            .bundle_size = sizeof(contact_bundle),
                                            .describe = describe,
                                            .kernels = kernels},
};
