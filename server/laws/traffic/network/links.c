#include "server/laws/traffic/network/links.h"

#include "server/laws/traffic/feeder.h"
#include "server/laws/traffic/hash.h"
#include "server/laws/traffic/network/geometry.h"
#include "server/laws/traffic/orders.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/placement.h"

#define SIDEWAYS_ACCELERATION 3.0 // m/s^2, that an agent puts up with in a bend
#define SLOWEST_BEND 2.f          // m/s

enum { LINKS_INTO_ROAD = 256 };

// ---- The curve ----------------------------------------------------------------------------------

static bearing lane_bearing(const traffic *t, uint32_t road_id, uint32_t lane, bool at_end) {
    const road *r = &t->roads[road_id];
    const arc_rows rows = arcs_from(t, r->arcs.first + (at_end ? r->arcs.count - 1 : 0));
    return arc_bearing(rows, at_end ? (double)rows.arcs->length : 0, (float)lane,
                       middle_lane(&r->def));
}

void link_limit_speed(traffic *t, uint32_t link_id) {
    const road_link *link = &t->links[link_id];
    const link_record *def = &link->def;
    const float of_roads =
        min_f(t->roads[def->from].def.speed_limit, t->roads[def->to].def.speed_limit);
    const float limit =
        def->speed_limit == PHYSD_NONE ? min_f(of_roads, link->bend_speed) : def->speed_limit;
    track_limit_speed(t, link->track, limit);
    const track *k = &t->tracks[link->track];
    *ROW_TO_WRITE(t, ROWS_LINKS, physd_link_row, link_id) = (physd_link_row){
        .first_arc = k->first_arc,
        .arc_count = LINK_ARCS,
        .from = def->from,
        .to = def->to,
        .from_lane = (uint16_t)def->from_lane,
        .to_lane = (uint16_t)def->to_lane,
        .priority = def->priority,
        .length = (float)to_metres(k->length),
        .speed_limit = limit,
    };
}

bool link_is_rival(const link_record *other, const link_record *own) {
    return other->to_lane == own->to_lane && other->priority > own->priority;
}

static void find_rivals(traffic *t, uint32_t road_id) {
    FOR_EACH_LINK_IN (id, t, road_id) {
        road_link *link = &t->links[id];
        link->rival = NONE;
        link->has_more_rivals = false;
        FOR_EACH_LINK_IN (other, t, road_id) {
            if (!link_is_rival(&t->links[other].def, &link->def))
                continue;
            link->has_more_rivals = link->rival != NONE;
            if (link->has_more_rivals)
                break;
            link->rival = other;
        }
    }
}

void link_bake(traffic *t, uint32_t link_id) {
    road_link *link = &t->links[link_id];
    track *k = &t->tracks[link->track];
    const arc_plan plan = {
        .tag = link_id | PHYSD_ARC_ON_LINK,
        .lane_widths = {t->roads[link->def.from].def.lane_width,
                        t->roads[link->def.to].def.lane_width},
        .out = arcs_to_write(t, k->first_arc, LINK_ARCS),
    };
    const double radius = link_cut(lane_bearing(t, link->def.from, link->def.from_lane, true),
                                   lane_bearing(t, link->def.to, link->def.to_lane, false), &plan);
    link->from_track = t->roads[link->def.from].first_track + link->def.from_lane;
    link->to_track = t->roads[link->def.to].first_track + link->def.to_lane;
    k->length = to_units(2 * (double)plan.out.arcs->length);
    link->bend_speed = max_f((float)__builtin_sqrt(SIDEWAYS_ACCELERATION * radius), SLOWEST_BEND);
    link_limit_speed(t, link_id);
}

// ---- The roads' lists ---------------------------------------------------------------------------

// The word that leads to the link's place among those into or out of a road.
static uint32_t *find_place(traffic *t, uint32_t link_id, bool in) {
    const link_record *def = &t->links[link_id].def;
    road *r = EDIT(t, roads, in ? def->to : def->from);
    uint32_t *place = in ? &r->first_in : &r->first_out;
    while (*place < link_id) {
        road_link *before = EDIT(t, links, *place);
        place = in ? &before->next_in : &before->next_out;
    }
    return place;
}

static void reconsider_routes(traffic *t, uint32_t road_id) {
    const road *r = &t->roads[road_id];
    for (uint32_t lane = 0; lane < r->def.lanes; lane++)
        for (uint32_t id = t->tracks[r->first_track + lane].segments.head; id;
             id = t->segments[id].behind)
            if (!t->segments[id].next)
                feeder_choose_link(t, t->segments[id].agent);
}

static void note_change(traffic *t, uint32_t link_id) {
    road_link *link = &t->links[link_id];
    replace_term(&t->network_hash, &link->is.term,
                 digest(seed_of(TRAFFIC_LINK, link_id), &link->def, sizeof link->def));
    find_rivals(t, link->def.to);
}

static void link_create(traffic *t, uint32_t link_id, const link_record *def) {
    road_link *link = EDIT(t, links, link_id);
    link->is.present = true;
    link->def = *def;
    uint32_t *out = find_place(t, link_id, false), *in = find_place(t, link_id, true);
    link->next_out = *out;
    link->next_in = *in;
    *out = *in = link_id;
    if (t->rehearsing)
        return;
    t->counts[TRAFFIC_LINK]++;
    link->track = pool_take(&t->pools[STORE_TRACKS], 1);
    const uint32_t arc = pool_take(&t->pools[STORE_ARCS], LINK_ARCS);
    t->tracks[link->track] =
        (track){.way = link_id, .first_arc = arc, .last_arc = arc + LINK_ARCS - 1, .on_link = true};
    link_bake(t, link_id);
    note_change(t, link_id);
    reconsider_routes(t, def->from);
}

void link_remove(traffic *t, uint32_t link_id) {
    road_link *link = EDIT(t, links, link_id);
    link->is.present = false;
    *find_place(t, link_id, false) = link->next_out;
    *find_place(t, link_id, true) = link->next_in;
    if (t->rehearsing)
        return;
    t->counts[TRAFFIC_LINK]--;
    placement_vacate(t, link->track);
    reconsider_routes(t, link->def.from);
    find_rivals(t, link->def.to);
    pool_give(&t->pools[STORE_ARCS], t->tracks[link->track].first_arc, LINK_ARCS);
    pool_give(&t->pools[STORE_TRACKS], link->track, 1);
    replace_term(&t->network_hash, &link->is.term, 0);
    *ROW_TO_WRITE(t, ROWS_LINKS, physd_link_row, link_id) = (physd_link_row){0};
}

// ---- Orders -------------------------------------------------------------------------------------

static physd_status check_link(traffic *t, uint32_t link_id, const link_record *def, bool is_new) {
    TRY(find_road(t, "from", def->from));
    TRY(find_road(t, "to", def->to));
    TRY(check_lane(t, "from_lane", def->from, def->from_lane));
    TRY(check_lane(t, "to_lane", def->to, def->to_lane));
    if (def->speed_limit != PHYSD_NONE)
        REQUIRE_WITHIN(t, def, speed_limit, TRAFFIC_SPEED_LIMIT);
    uint32_t into = 0;
    FOR_EACH_LINK_IN (id, t, def->to)
        into += id != link_id;
    if (into >= LINKS_INTO_ROAD)
        return REFUSE(t, PHYSD_CAPACITY, "%d links lead to road %u, which is the limit",
                      LINKS_INTO_ROAD, def->to);
    TRY(check_room(t, STORE_TRACKS, is_new));
    return check_room(t, STORE_ARCS, is_new ? LINK_ARCS : 0);
}

static physd_status add_link(traffic *t, const traffic_order *o, const void *items) {
    (void)items;
    TRY(check_link(t, o->number, &o->link, true));
    link_create(t, o->number, &o->link);
    return PHYSD_OK;
}

static physd_status set_link(traffic *t, const traffic_order *o, const void *items) {
    (void)items;
    const link_record was = t->links[o->number].def;
    link_record def = was;
    TAKE(def, o->link, o->changes, PHYSD_SET_LINK_PRIORITY, priority);
    TAKE(def, o->link, o->changes, PHYSD_SET_LINK_SPEED_LIMIT, speed_limit);
    TAKE(def, o->link, o->changes, PHYSD_SET_LINK_FROM, from);
    TAKE(def, o->link, o->changes, PHYSD_SET_LINK_FROM_LANE, from_lane);
    TAKE(def, o->link, o->changes, PHYSD_SET_LINK_TO, to);
    TAKE(def, o->link, o->changes, PHYSD_SET_LINK_TO_LANE, to_lane);
    TRY(check_link(t, o->number, &def, false));
    if (def.from != was.from || def.from_lane != was.from_lane || def.to != was.to ||
        def.to_lane != was.to_lane) {
        link_remove(t, o->number);
        link_create(t, o->number, &def);
        return PHYSD_OK;
    }
    EDIT(t, links, o->number)->def = def;
    if (!t->rehearsing) {
        link_limit_speed(t, o->number);
        note_change(t, o->number);
    }
    return PHYSD_OK;
}

static physd_status remove_link(traffic *t, const traffic_order *o, const void *items) {
    (void)items;
    link_remove(t, o->number);
    return PHYSD_OK;
}

handler *const link_handlers[TRAFFIC_VERBS] = {add_link, set_link, remove_link};
