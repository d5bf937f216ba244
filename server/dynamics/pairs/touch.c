#include "server/dynamics/pairs/touch.h"

#include "server/collide/cast/cast.h"
#include "server/dynamics/continuous.h"
#include "server/dynamics/pairs/filter.h"
#include "server/dynamics/tuning.h"

// The middle of the load, or the nearest point if there is none.
static vec3 contact_middle(const contact *c) {
    vec3 moment = {0};
    float total = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        const float weight =
            c->impulses[i] + (c->points[i].separation <= c->gap + TOUCH_BEGIN_GAP ? 1e-12f : 0);
        moment = vec3_add_scaled(moment, c->points[i].anchor, weight);
        total += weight;
    }
    return total > 0 ? vec3_scale(moment, 1 / total) : c->points[0].anchor;
}

// The point, the normal and the parts are those of the contact that bears most.
static touch_row touch_row_of(const simulation *sim, uint32_t pair_id) {
    pair *p = &sim->pairs.all[pair_id];
    if (!p->touching)
        return (touch_row){0};
    touch_row row = {.a = body_id(sim, p->a),
                     .b = body_id(sim, p->b),
                     .point = sim->bodies[p->b].center,
                     .sensor = p->sensor};
    if (p->contact_count == 0)
        return row;
    const contact *chief = &p->first;
    uint32_t chief_index = 0;
    for (uint32_t i = 0; i < p->contact_count; i++) {
        const contact *c = pair_contact(&sim->pairs, p, i);
        row.impulse += c->impulse;
        if (c->impulse > chief->impulse || (c->impulse == chief->impulse && c->gap < chief->gap)) {
            chief = c;
            chief_index = i;
        }
    }
    if (p->extra) {
        row.part_a = pair_parts(&sim->pairs, p, chief_index)->a;
        row.part_b = (uint16_t)pair_parts(&sim->pairs, p, chief_index)->b;
    }
    row.point = point_add(row.point, contact_middle(chief));
    row.normal = chief->normal;
    return row;
}

static void raise_about(simulation *sim, physd_event_kind kind, touch_row row) {
    simulation_raise(sim, (physd_event){.kind = kind,
                                        .a = row.a,
                                        .b = row.b,
                                        .point = row.point,
                                        .normal = row.normal,
                                        .impulse = row.impulse,
                                        .sensor = row.sensor,
                                        .part_a = row.part_a,
                                        .part_b = row.part_b});
}

void touch_set(simulation *sim, uint32_t pair_id, bool touching) {
    const pair *p = &sim->pairs.all[pair_id];
    if (p->touching == touching)
        return;
    pair_mark_touching(sim, pair_id, touching);
    if (touching)
        raise_about(sim, PHYSD_EVENT_BEGIN, touch_row_of(sim, pair_id));
    else
        raise_about(
            sim, PHYSD_EVENT_END,
            (touch_row){.a = body_id(sim, p->a), .b = body_id(sim, p->b), .sensor = p->sensor});
}

void touch_raise_crossing(simulation *sim, uint32_t sensor, uint32_t visitor) {
    const touch_row row = {.a = body_id(sim, sensor), .b = body_id(sim, visitor), .sensor = true};
    raise_about(sim, PHYSD_EVENT_BEGIN, row);
    raise_about(sim, PHYSD_EVENT_END, row);
}

static bool passes_threshold(const rare_settings *q, float impulse) {
    return q->impact_threshold > 0 && impulse > q->impact_threshold;
}

// What a pair's contacts did in the tick.
typedef struct outcome {
    float impulse, approach;
    bool touching, conveyed;
} outcome;

// Both bodies of a contact are awake by now, so most worlds need not look at them.
static inline float touch_scale(const simulation *sim, const active_pair *entry) {
    if (sim->islands.least_inner >= TOUCH_INNER || entry->contact_count == 0)
        return 1;
    const float inner = pair_thinner_inner(&sim->bodies[entry->a], &sim->bodies[entry->b]);
    return min_f(inner / TOUCH_INNER, 1);
}

static inline outcome outcome_of(const simulation *sim, const active_pair *entry) {
    outcome sum = {0};
    float gap = FLT_MAX;
    for (uint32_t i = 0; i < entry->contact_count; i++) {
        const contact *c = pair_contact(&sim->pairs, &sim->pairs.all[entry->pair], i);
        sum.impulse += c->impulse;
        sum.approach = max_f(sum.approach, c->approach);
        sum.conveyed |= c->conveys && c->impulse > 0;
        gap = min_f(gap, c->gap);
    }
    static const float reach[2] = {TOUCH_BEGIN_GAP, TOUCH_END_GAP};
    sum.touching = (sum.impulse > 0) | (gap < reach[entry->touching] * touch_scale(sim, entry));
    return sum;
}

static void update_solid(simulation *sim, active_pair *entry) {
    const outcome now = outcome_of(sim, entry);
    if (now.conveyed) // however slow the belt, its load must not sleep
        sim->bodies[entry->b].calm_ticks = 0;
    if (pair_only_braces(&sim->bodies[entry->a], &sim->bodies[entry->b]))
        return;
    const bool was_touching = entry->touching;
    entry->touching = now.touching;
    touch_set(sim, entry->pair, entry->touching);
    if (entry->touching && (!was_touching || now.approach > IMPACT_SPEED) &&
        (passes_threshold(&sim->rare_settings[entry->a], now.impulse) ||
         passes_threshold(&sim->rare_settings[entry->b], now.impulse)))
        raise_about(sim, PHYSD_EVENT_IMPACT, touch_row_of(sim, entry->pair));
}

// A one-way sensor, such as a finish line, notices only what moves in from its side.
static bool may_enter(const simulation *sim, const active_pair *entry) {
    vec3 back = vec3_sub(sim->bodies[entry->a].translation, sim->bodies[entry->b].translation);
    if (sim->bodies[entry->b].flags & BODY_CHARACTER)
        back = vec3_sub(back, sim->yielding.all[entry->b].stride);
    return body_is_solid_toward(sim, entry->a, vec3_normalize_or(back, (vec3){0}));
}

// A body that went right through within the tick is in the sensor until the next.
static void update_sensor(simulation *sim, active_pair *entry) {
    const body *sensor = &sim->bodies[entry->a], *visitor = &sim->bodies[entry->b];
    const double travel = sensor->travel + visitor->travel;
    if (travel == entry->expiry)
        return;
    const bool near = aabb_overlaps(sensor->box, visitor->box);
    const pose relative =
        pose_relative(body_pose(sensor, visitor->center), body_pose(visitor, visitor->center));
    const bool inside = near && shapes_overlap(&sensor->shape, &visitor->shape, relative);
    const bool crossed = !inside && !entry->touching && continuous_crossed(sensor, visitor);
    entry->touching = (inside || crossed) && (entry->touching || may_enter(sim, entry));
    entry->parted = !entry->touching && !aabb_overlaps(sensor->paired_box, visitor->paired_box);
    entry->expiry = sim->pairs.all[entry->pair].expiry = crossed ? -1 : travel;
    touch_set(sim, entry->pair, entry->touching);
}

// Lists the entries of a block that may have news. Most have none, and threads can share finding
// that out. The lists stand in the active list's arrivals, each where its block would.
static void list_news(const simulation *sim, uint32_t block) {
    enum { AHEAD = 12 };
    const active_pairs *r = &sim->active;
    const uint32_t first = block * ACTIVE_BLOCK;
    const active_pair *entries = r->entries + first;
    uint8_t due[ACTIVE_BLOCK + 1] = {0};
    uint32_t due_count = 0, listed = 0;
    for (uint32_t i = 0, count = active_block_end(r, block) - first; i < count; i++) {
        const active_pair *e = &entries[i];
        due[due_count] = (uint8_t)i;
        due_count += (e->contact_count | e->sensor | e->parted | e->touching) != 0;
    }
    for (uint32_t i = 0; i < due_count; i++) {
        prefetch(&sim->pairs.all[entries[due[min_u32(i + AHEAD, due_count - 1)]].pair].first, 1);
        const active_pair *e = &entries[due[i]];
        const outcome now = outcome_of(sim, e);
        if (now.touching != e->touching || now.conveyed || now.approach > IMPACT_SPEED ||
            e->sensor || e->parted)
            r->arrivals[first + listed++].key = first + due[i];
    }
    r->blocks[block].listed = listed;
}

_Static_assert(ACTIVE_BLOCK <= 256, "a byte tells a block's entries apart");

static void list_news_of_blocks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    for (; begin < end; begin++)
        list_news(context, begin);
}

static void tell_news(simulation *sim, active_pair *entry) {
    if (entry->sensor)
        update_sensor(sim, entry);
    else
        update_solid(sim, entry);
    if (entry->parted)
        pair_destroy(sim, entry->pair);
}

void touches_update(simulation *sim) {
    const active_pairs *r = &sim->active;
    workers_run(sim->workers, list_news_of_blocks, sim, 0, active_block_count(r), 4);
    for (uint32_t block = 0; block < active_block_count(r); block++)
        for (uint32_t i = 0; i < r->blocks[block].listed; i++)
            tell_news(sim, &r->entries[r->arrivals[block * ACTIVE_BLOCK + i].key]);
    slot_set_add_all(&sim->changed[TABLE_TOUCH], &r->touching);
}

void touch_read_rows(const simulation *sim, slot_list ids, touch_row *rows) {
    enum { AHEAD = 6 }; // pairs that are on their way into the cache
    for (uint32_t i = 0; i < ids.count; i++) {
        prefetch(&sim->pairs.all[slot_ahead(ids, i + AHEAD)], offsetof(pair, first.slide_impulse));
        const pair *soon = &sim->pairs.all[slot_ahead(ids, i + AHEAD / 2)];
        prefetch(&sim->bodies[soon->a].generation, 1);
        prefetch(&sim->bodies[soon->b].generation, 1);
        prefetch(&sim->bodies[soon->b].center, 1);
        rows[i] = touch_row_of(sim, ids.slots[i]);
    }
}
