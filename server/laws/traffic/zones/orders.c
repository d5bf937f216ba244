// Adding, changing and removing zones.
#include "server/laws/traffic/zones/zones.h"

#include "server/laws/traffic/claims.h"
#include "server/laws/traffic/hash.h"
#include "server/laws/traffic/orders.h"

#define SHORTEST_ZONE 1e-3f // m; it must have a middle between its ends

// ---- Checks -------------------------------------------------------------------------------------

static physd_status check_layout(traffic *t, const traffic_order *o, const physd_cell_row *points,
                                 uint32_t *cells) {
    const layout_record *layout = &o->zone.layout;
    const uint64_t count = layout->rows ? (uint64_t)layout->rows * layout->columns : o->count;
    if (count < 1 || count > PHYSD_MAX_CELLS)
        return REFUSE(t, PHYSD_INVALID, "layout must have from 1 to %d cells (got %llu)",
                      PHYSD_MAX_CELLS, (unsigned long long)count);
    *cells = (uint32_t)count;
    REQUIRE_WITHIN(t, layout, spacing, TRAFFIC_SPACING);
    REQUIRE_WITHIN(t, layout, row_spacing, TRAFFIC_SPACING);
    for (uint32_t i = 0; !layout->rows && i < count; i++) {
        REQUIRE_WITHIN(t, &points[i], x, TRAFFIC_CELL_OFFSET);
        REQUIRE_WITHIN(t, &points[i], z, TRAFFIC_CELL_OFFSET);
    }
    return check_room(t, STORE_CELLS, *cells);
}

static physd_status check_overlaps(traffic *t, uint32_t zone_id, const zone_record *def) {
    const uint64_t lanes = def->lanes ? def->lanes : UINT64_MAX;
    FOR_EACH_ZONE (id, t, def->road) {
        const zone_record *other = &t->zones[id].def;
        if (other->start >= def->end)
            break;
        const uint64_t common = other->lanes ? lanes & other->lanes : lanes;
        if (id != zone_id && common && def->start < other->end)
            return REFUSE(
                t, PHYSD_INVALID,
                "it would overlap zone %u, which runs from %g to %g on lane %d of road %u", id,
                (double)other->start, (double)other->end, __builtin_ctzll(common), def->road);
    }
    return PHYSD_OK;
}

static physd_status check_zone(traffic *t, uint32_t zone_id, const zone_record *def) {
    TRY(find_road(t, "road", def->road));
    REQUIRE_WITHIN(t, def, start, TRAFFIC_DISTANCE);
    REQUIRE_WITHIN(t, def, end, TRAFFIC_DISTANCE);
    REQUIRE_WITHIN(t, def, blend_distance, TRAFFIC_DISTANCE);
    REQUIRE_WITHIN(t, def, dwell_seconds, TRAFFIC_SECONDS);
    TRY(check_within(t, "policy", def->policy, 0, PHYSD_ZONE_EXCLUSIVE));
    TRY(check_within(t, "gate", def->gate, 0, GATE_CLOSED));
    if (def->end - def->start < SHORTEST_ZONE)
        return REFUSE(t, PHYSD_INVALID, "end must be after start, which is %g (got %g)",
                      (double)def->start, (double)def->end);
    const uint32_t length = t->roads[def->road].length;
    if (!zone_fits(def, length))
        return REFUSE(t, PHYSD_INVALID, "%g to %g is off road %u, which is %g m long",
                      (double)def->start, (double)def->end, def->road, to_metres(length));
    if (def->lanes)
        TRY(check_lane(t, "lanes", def->road, 63 - (uint32_t)__builtin_clzll(def->lanes)));
    return check_overlaps(t, zone_id, def);
}

bool zone_fits(const zone_record *def, uint32_t road_length) {
    return is_on_road(road_length, def->end) && to_units((double)def->start) + 2 <= road_length;
}

// ---- The road's list ----------------------------------------------------------------------------

static void set_next(traffic *t, uint32_t road_id, uint32_t previous, uint32_t next) {
    *(previous == NONE ? &EDIT(t, roads, road_id)->first_zone : &EDIT(t, zones, previous)->next) =
        next;
}

// The last of its road's zones that comes before it.
static uint32_t find_previous(const traffic *t, uint32_t zone_id) {
    const zone *z = &t->zones[zone_id];
    uint32_t previous = NONE;
    FOR_EACH_ZONE (id, t, z->def.road) {
        if (t->zones[id].start > z->start || (t->zones[id].start == z->start && id >= zone_id))
            break;
        previous = id;
    }
    return previous;
}

static void unlist(traffic *t, uint32_t zone_id) {
    zone *z = EDIT(t, zones, zone_id);
    set_next(t, z->def.road, find_previous(t, zone_id), z->next);
    z->is.present = false;
}

static void enlist(traffic *t, uint32_t zone_id, const zone_record *def) {
    zone *z = EDIT(t, zones, zone_id);
    const road *r = &t->roads[def->road];
    z->is.present = true;
    z->def = *def;
    z->def.fade_seconds = 0;
    z->start = to_units((double)def->start);
    z->end = min_u32(to_units((double)def->end), r->length);
    const uint32_t previous = find_previous(t, zone_id);
    z->next = previous == NONE ? r->first_zone : t->zones[previous].next;
    set_next(t, def->road, previous, zone_id);
}

// ---- Orders -------------------------------------------------------------------------------------

static void store_layout(traffic *t, zone *z, uint32_t cells, const void *points) {
    pool_give(&t->pools[STORE_CELLS], z->cells.first, z->cells.count);
    z->cells = (run){pool_take(&t->pools[STORE_CELLS], cells), cells};
    if (zone_item_count(z))
        memcpy(&t->cell_plans[z->cells.first], points, cells * sizeof *t->cell_plans);
}

static void note_change(traffic *t, uint32_t zone_id) {
    zone *z = &t->zones[zone_id];
    const uint64_t term = digest(seed_of(TRAFFIC_ZONE, zone_id), &z->def, sizeof z->def);
    replace_term(
        &t->hash, &z->is.term,
        digest(term, &t->cell_plans[z->cells.first], zone_item_count(z) * sizeof *t->cell_plans));
    zone_mark_dirty(t, zone_id);
}

static physd_status add_zone(traffic *t, const traffic_order *o, const void *points) {
    uint32_t cells = 0;
    TRY(check_layout(t, o, points, &cells));
    TRY(check_zone(t, o->number, &o->zone));
    if (!t->rehearsing)
        zone_end_fade(t, o->number);
    enlist(t, o->number, &o->zone);
    if (t->rehearsing)
        return PHYSD_OK;
    t->counts[TRAFFIC_ZONE]++;
    store_layout(t, &t->zones[o->number], cells, points);
    zone_bake(t, o->number);
    note_change(t, o->number);
    seating_review(t, o->number, &(zone){0});
    return PHYSD_OK;
}

// Whether the two differ in anything but where agents are drawn.
static bool behave_alike(const zone *a, const zone *b) {
    return a->def.road == b->def.road && a->start == b->start && a->end == b->end &&
           a->def.lanes == b->def.lanes && a->def.policy == b->def.policy &&
           a->cells.count == b->cells.count && a->def.dwell_seconds == b->def.dwell_seconds &&
           a->def.gate == b->def.gate;
}

static physd_status set_zone(traffic *t, const traffic_order *o, const void *points) {
    const zone was = t->zones[o->number];
    zone_record def = was.def;
    TAKE(def, o->zone, o->changes, PHYSD_SET_ZONE_ROAD, road);
    TAKE(def, o->zone, o->changes, PHYSD_SET_ZONE_START, start);
    TAKE(def, o->zone, o->changes, PHYSD_SET_ZONE_END, end);
    TAKE(def, o->zone, o->changes, PHYSD_SET_ZONE_LANES, lanes);
    TAKE(def, o->zone, o->changes, PHYSD_SET_ZONE_POLICY, policy);
    TAKE(def, o->zone, o->changes, PHYSD_SET_ZONE_LAYOUT, layout);
    TAKE(def, o->zone, o->changes, PHYSD_SET_ZONE_BLEND_DISTANCE, blend_distance);
    TAKE(def, o->zone, o->changes, PHYSD_SET_ZONE_DWELL_SECONDS, dwell_seconds);
    TAKE(def, o->zone, o->changes, PHYSD_SET_ZONE_OPEN, gate);
    uint32_t cells = 0;
    if (o->changes & PHYSD_SET_ZONE_LAYOUT)
        TRY(check_layout(t, o, points, &cells));
    TRY(check_zone(t, o->number, &def));
    unlist(t, o->number);
    enlist(t, o->number, &def);
    if (t->rehearsing)
        return PHYSD_OK;

    zone *z = &t->zones[o->number];
    if (o->changes & PHYSD_SET_ZONE_LAYOUT)
        store_layout(t, z, cells, points);
    if (o->changes &
        ~(uint32_t)(PHYSD_SET_ZONE_OPEN | PHYSD_SET_ZONE_DWELL_SECONDS | PHYSD_SET_ZONE_POLICY))
        zone_bake(t, o->number);
    note_change(t, o->number);
    if (!behave_alike(z, &was))
        seating_review(t, o->number, &was);
    return PHYSD_OK;
}

void zone_withdraw(traffic *t, uint32_t zone_id) {
    const zone was = t->zones[zone_id];
    unlist(t, zone_id);
    if (t->rehearsing)
        return;
    t->counts[TRAFFIC_ZONE]--;
    zone_mark_dirty(t, zone_id);
    seating_review(t, zone_id, &was);
}

void zone_remove(traffic *t, uint32_t zone_id, float fade_seconds) {
    zone_withdraw(t, zone_id);
    if (!t->rehearsing)
        zone_begin_fade(t, zone_id, (uint32_t)t->tick,
                        (uint32_t)(fade_seconds * (float)t->rate_hz + 0.5f));
}

static physd_status remove_zone(traffic *t, const traffic_order *o, const void *items) {
    (void)items;
    REQUIRE_WITHIN(t, &o->zone, fade_seconds, TRAFFIC_SECONDS);
    zone_remove(t, o->number, o->zone.fade_seconds);
    return PHYSD_OK;
}

handler *const zone_handlers[TRAFFIC_VERBS] = {add_zone, set_zone, remove_zone};
