#include "server/dynamics/pairs/pair.h"

#include "server/dynamics/pairs/broad_phase.h"
#include "server/dynamics/pairs/filter.h"
#include "server/dynamics/pairs/touch.h"
#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

#include <string.h>

static uint32_t pool_take(index_pool *pool) {
    if (pool_room(pool) == 0)
        __builtin_trap();
    return pool->returned_count > 0 ? pool->returned[--pool->returned_count] : pool->used++;
}

static void pool_return(index_pool *pool, uint32_t index) {
    pool->returned[pool->returned_count++] = index;
}

static bool comes_first(const body *a, uint32_t slot_a, const body *b, uint32_t slot_b) {
    const pair_role first = pair_role_of(a), second = pair_role_of(b);
    return first < second || (first == second && slot_a < slot_b);
}

static bool can_meet(const body *a, const body *b) {
    if (!body_is_in_play(a) || !body_is_in_play(b) || b->flags & BODY_SENSOR)
        return false;
    return a->flags & BODY_SENSOR ? b->type != PHYSD_BODY_STATIC : pair_role_of(b) > PAIR_IMMOVABLE;
}

bool pair_roles_fit(const body *a, uint32_t slot_a, const body *b, uint32_t slot_b) {
    return comes_first(a, slot_a, b, slot_b) && can_meet(a, b);
}

bool pair_is_wanted(const simulation *sim, uint32_t *a, uint32_t *b) {
    if (!comes_first(&sim->bodies[*a], *a, &sim->bodies[*b], *b)) {
        const uint32_t higher = *a;
        *a = *b;
        *b = higher;
    }
    const body *first = &sim->bodies[*a], *second = &sim->bodies[*b];
    return can_meet(first, second) && bodies_collide(sim, *a, *b) &&
           (!pair_only_braces(first, second) || slot_set_has(&sim->yielding.braced, *b));
}

uint32_t pair_create(simulation *sim, uint32_t a, uint32_t b) {
    pair_table *table = &sim->pairs;
    body *first = &sim->bodies[a], *second = &sim->bodies[b];
    const uint32_t id = pool_take(&table->pool);
    pair *p = &table->all[id];
    memset(p, 0, offsetof(pair, first)); // most pairs never get a contact
    p->a = a;
    p->b = b;
    p->extra = pair_needs_extra(first, second) ? 1 + pool_take(&table->extra_pool) : 0;
    p->expiry = -1;
    p->sensor = first->flags & BODY_SENSOR;
    edge_link(table->edges, &first->pairs, edge_of(id, 0), b);
    edge_link(table->edges, &second->pairs, edge_of(id, 1), a);
    return id;
}

void pair_destroy(simulation *sim, uint32_t id) {
    pair_table *table = &sim->pairs;
    pair *p = &table->all[id];
    touch_set(sim, id, false);
    if (p->listed)
        active_pairs_strike(&sim->active, p->a, p->b);
    edge_unlink(table->edges, &sim->bodies[p->a].pairs, edge_of(id, 0));
    edge_unlink(table->edges, &sim->bodies[p->b].pairs, edge_of(id, 1));
    if (p->extra)
        pool_return(&table->extra_pool, p->extra - 1);
    pool_return(&table->pool, id);
    slot_set_add(&sim->lost_pair, p->b);
}

void pair_mark_touching(simulation *sim, uint32_t id, bool touching) {
    pair *p = &sim->pairs.all[id];
    if (p->touching == touching)
        return;
    p->touching = touching;
    sim->pairs.touching += touching ? 1 : -1;
    slot_set_put(&sim->active.touching, id, touching && p->listed);
    slot_set_add(&sim->changed[TABLE_TOUCH], id);
}

static void wake_held(simulation *sim, const pair *p) {
    if (p->contact_count == 0 && !(p->touching && slot_set_has(&sim->media, p->a)))
        return;
    island_wake(sim, p->b);
    if (body_responds(sim, p->a))
        island_wake(sim, p->a);
}

// By the other body's slot, so that the order of the end events owes nothing to history.
void pairs_prune(simulation *sim, uint32_t slot, bool all) {
    const pair_table *table = &sim->pairs;
    keyed *doomed = sim->active.arrivals;
    uint32_t count = 0;
    FOR_EACH_EDGE (e, table->edges, sim->bodies[slot].pairs) {
        uint32_t a = slot, b = table->edges[e].other;
        if (all || !pair_is_wanted(sim, &a, &b))
            doomed[count++] = (keyed){table->edges[e].other, edge_item(e)};
    }
    sort_keyed(doomed, sim->active.arrivals_spare, count);
    for (uint32_t i = 0; i < count; i++) {
        wake_held(sim, &table->all[doomed[i].value]);
        pair_destroy(sim, (uint32_t)doomed[i].value);
    }
}

// One of them may have very many pairs, so the other looks.
void pairs_refilter(simulation *sim, uint32_t a, uint32_t b) {
    const bool by_a = edges_are_fewer(sim->pairs.edges, sim->bodies[a].pairs, sim->bodies[b].pairs);
    pairs_prune(sim, by_a ? a : b, false);
    for (uint32_t side = 0; side < 2; side++) // wheels need no pair to stand on something
        if (sim->rare_settings[side ? b : a].vehicle)
            island_wake(sim, side ? b : a);
    broad_phase_forget_pairs(sim, sim->bodies[b].type != PHYSD_BODY_STATIC ? b : a);
}

bool pairs_have_contact(const simulation *sim, uint32_t slot, uint32_t other) {
    FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[slot].pairs)
        if (sim->pairs.edges[e].other == other)
            return sim->pairs.all[edge_item(e)].contact_count > 0;
    return false;
}

void pairs_disturb(simulation *sim, uint32_t slot) {
    body *b = &sim->bodies[slot];
    b->travel += (double)(2 * CLEARANCE_MAX);
    slot_set_add(&sim->nudged, slot);
    slot_set_add(&sim->stirred, slot);
    FOR_EACH_EDGE (e, sim->pairs.edges, b->pairs)
        wake_held(sim, &sim->pairs.all[edge_item(e)]);
}

void pairs_disturb_by(simulation *sim, uint32_t slot, uint32_t reshaped) {
    const body *b = &sim->bodies[slot];
    if (b->flags & BODY_CHARACTER) {
        features_on_body(sim, BODY_JUMPED, slot);
        slot_set_add(&sim->changed[TABLE_MOTION], slot);
    }
    FOR_EACH_EDGE (e, sim->pairs.edges, b->pairs)
        if (sim->pairs.edges[e].other == reshaped)
            pairs_disturb(sim, slot);
}

const keyed *pairs_list_contacts(simulation *sim, uint32_t slot, uint32_t period, uint32_t *count,
                                 size_t *contact_count) {
    keyed *list = sim->active.arrivals;
    *contact_count = *count = 0;
    FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[slot].pairs) {
        const uint32_t other = sim->pairs.edges[e].other;
        if (!body_is_awake(sim, other) && (period == 0 || (other + sim->tick) % period != 0))
            continue;
        const pair *p = &sim->pairs.all[edge_item(e)];
        *contact_count += p->contact_count;
        if (p->contact_count > 0)
            list[(*count)++] = (keyed){p->b, edge_item(e)};
    }
    sort_keyed(list, sim->active.arrivals_spare, *count);
    return list;
}

// ---- Impulses that no longer fit the load -------------------------------------------------------

// Returns whether the pair bore any.
static bool scale_impulses(simulation *sim, pair *p, float factor) {
    bool bore = false;
    for (uint32_t i = 0; i < p->contact_count; i++) {
        contact *c = pair_contact(&sim->pairs, p, i);
        for (uint32_t k = 0; k < MANIFOLD_POINTS; k++) {
            bore |= c->impulses[k] > 0;
            c->impulses[k] *= factor;
        }
        c->slide_impulse = vec3_scale(c->slide_impulse, factor);
        c->roll_impulse = vec3_scale(c->roll_impulse, factor);
        c->twist_impulse *= factor;
    }
    slot_set_add(&sim->lost_pair, p->b);
    return bore;
}

void pairs_scale_impulses(simulation *sim, uint32_t slot, float factor) {
    FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[slot].pairs)
        if (sim->pairs.all[edge_item(e)].b == slot)
            scale_impulses(sim, &sim->pairs.all[edge_item(e)], factor);
}

// A flood fill, in which a pair that bears nothing counts as visited. So its order is no matter.
void pairs_unload(simulation *sim, uint32_t slot, float lost_mass) {
    keyed *stack = sim->active.arrivals;
    uint32_t count = 0;
    stack[count++].key = slot;
    while (count > 0) {
        const uint32_t first = sim->bodies[stack[--count].key].pairs;
        FOR_EACH_EDGE (e, sim->pairs.edges, first) {
            const uint32_t other = sim->pairs.edges[e].other;
            if (scale_impulses(sim, &sim->pairs.all[edge_item(e)], 0) &&
                body_responds(sim, other) &&
                lost_mass > UNLOAD_MASS_RATIO * sim->briefs[other].mass)
                stack[count++].key = other;
        }
    }
}

static bool holds_fast(const contact *c) {
    uint32_t bearing = 0;
    float borne = 0, span = FLT_MAX;
    for (uint32_t i = 0; i < c->count; i++) {
        bearing += c->impulses[i] > 0;
        borne += c->impulses[i];
        span = min_f(
            span, vec3_length(vec3_sub(c->points[i].anchor, c->points[(i + 1) % c->count].anchor)));
    }
    const float grip = SLEEP_GRIP * c->friction * borne;
    return bearing >= 3 && vec3_length(c->slide_impulse) < grip &&
           fabsf(c->twist_impulse) < grip * span / 2;
}

bool pairs_hold_fast(const simulation *sim, uint32_t slot) {
    FOR_EACH_EDGE (e, sim->pairs.edges, sim->bodies[slot].pairs) {
        pair *p = &sim->pairs.all[edge_item(e)];
        for (uint32_t i = 0; i < p->contact_count; i++) {
            const contact *c = pair_contact(&sim->pairs, p, i);
            const float descent = vec3_dot(c->normal, body_gravity(sim, slot));
            if ((p->b == slot ? descent < 0 : descent > 0) && holds_fast(c))
                return true;
        }
    }
    return false;
}
