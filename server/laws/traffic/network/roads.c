// Adding, changing and removing roads.
#include "server/laws/traffic/hash.h"
#include "server/laws/traffic/network/geometry.h"
#include "server/laws/traffic/network/links.h"
#include "server/laws/traffic/orders.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/placement.h"
#include "server/laws/traffic/rows.h"
#include "server/laws/traffic/zones/zones.h"

// A centreline that has passed its checks. Its points are the traffic's `new_points`.
typedef struct course {
    uint32_t points, arcs;
    uint32_t length;
} course;

// ---- Checks -------------------------------------------------------------------------------------

static physd_status check_course(traffic *t, const void *points, uint32_t count, course *out) {
    TRY(check_within(t, "the number of points", count, 2, PHYSD_MAX_ROAD_POINTS));
    out->points = centerline_tidy(points, count, t->new_points);
    for (const physd_point *p = t->new_points; p < t->new_points + out->points; p++) {
        REQUIRE_WITHIN(t, p, x, TRAFFIC_POSITION);
        REQUIRE_WITHIN(t, p, y, TRAFFIC_POSITION);
        REQUIRE_WITHIN(t, p, z, TRAFFIC_POSITION);
    }
    const double length = centerline_length(t->new_points, out->points);
    TRY(check_within(t, "the length of centerline", length, TRAFFIC_ROAD_LENGTH));
    out->length = to_units(length);
    out->arcs = centerline_cut(t->new_points, out->points, NULL);
    TRY(check_room(t, STORE_POINTS, out->points));
    return check_room(t, STORE_ARCS, out->arcs);
}

static physd_status check_road(traffic *t, const road_record *def) {
    REQUIRE_WITHIN(t, def, lanes, TRAFFIC_LANES);
    REQUIRE_WITHIN(t, def, lane_width, TRAFFIC_LANE_WIDTH);
    REQUIRE_WITHIN(t, def, speed_limit, TRAFFIC_SPEED_LIMIT);
    return PHYSD_OK;
}

static physd_status refuse_lanes(traffic *t, const char *noun, uint32_t number, uint32_t lanes) {
    return REFUSE(t, PHYSD_INVALID, "%s %u needs more than %u lanes; change or remove it first",
                  noun, number, lanes);
}

static physd_status check_dependants(traffic *t, uint32_t road_id, uint32_t lanes,
                                     uint32_t length) {
    FOR_EACH_LINK_OUT (id, t, road_id)
        if (t->links[id].def.from_lane >= lanes)
            return refuse_lanes(t, "link", id, lanes);
    FOR_EACH_LINK_IN (id, t, road_id)
        if (t->links[id].def.to_lane >= lanes)
            return refuse_lanes(t, "link", id, lanes);
    FOR_EACH_ZONE (id, t, road_id) {
        const zone_record *z = &t->zones[id].def;
        if (z->lanes >> (lanes - 1) > 1)
            return refuse_lanes(t, "zone", id, lanes);
        if (!zone_fits(z, length))
            return REFUSE(t, PHYSD_INVALID,
                          "zone %u ends at %g, off a road of %g m; change or remove it first", id,
                          (double)z->end, to_metres(length));
    }
    return PHYSD_OK;
}

// ---- Building -----------------------------------------------------------------------------------

static void store_course(traffic *t, road *r, course c) {
    pool_give(&t->pools[STORE_POINTS], r->points.first, r->points.count);
    pool_give(&t->pools[STORE_ARCS], r->arcs.first, r->arcs.count);
    r->points = (run){pool_take(&t->pools[STORE_POINTS], c.points), c.points};
    r->arcs = (run){pool_take(&t->pools[STORE_ARCS], c.arcs), c.arcs};
    if (c.points)
        memcpy(&t->points[r->points.first], t->new_points, c.points * sizeof *t->points);
}

static void bake(traffic *t, uint32_t road_id) {
    road *r = &t->roads[road_id];
    const arc_plan plan = {
        .tag = road_id,
        .middle_lane = middle_lane(&r->def),
        .lane_widths = {r->def.lane_width, r->def.lane_width},
        .out = arcs_to_write(t, r->arcs.first, r->arcs.count),
    };
    centerline_cut(&t->points[r->points.first], r->points.count, &plan);
    r->first_track = pool_take(&t->pools[STORE_TRACKS], r->def.lanes);
    for (uint32_t lane = 0; lane < r->def.lanes; lane++)
        t->tracks[r->first_track + lane] = (track){
            .way = road_id,
            .length = r->length,
            .first_arc = r->arcs.first,
            .last_arc = r->arcs.first + r->arcs.count - 1,
            .lane = (uint8_t)lane,
        };

    FOR_EACH_LINK_OUT (id, t, road_id)
        link_bake(t, id);
    FOR_EACH_LINK_IN (id, t, road_id)
        link_bake(t, id);
    FOR_EACH_ZONE (id, t, road_id) {
        t->zones[id].end = min_u32(to_units((double)t->zones[id].def.end), r->length);
        zone_bake(t, id);
        rows_show_zone_detail(t, id);
    }
}

static void clear(traffic *t, uint32_t road_id) {
    const road *r = &t->roads[road_id];
    FOR_EACH_LINK_OUT (id, t, road_id)
        placement_vacate(t, t->links[id].track);
    FOR_EACH_LINK_IN (id, t, road_id)
        placement_vacate(t, t->links[id].track);
    for (uint32_t lane = 0; lane < r->def.lanes; lane++)
        placement_vacate(t, r->first_track + lane);
    pool_give(&t->pools[STORE_TRACKS], r->first_track, r->def.lanes);
    zones_end_fades_on(t, road_id);
}

// No step may cross a whole road, since an agent's row can tell of only one link.
static void note_change(traffic *t, uint32_t road_id) {
    road *r = &t->roads[road_id];
    const double length = to_metres(r->length);
    for (uint32_t lane = 0; lane < r->def.lanes; lane++)
        track_limit_speed(t, r->first_track + lane,
                          min_f(r->def.speed_limit, (float)length / t->dt));
    FOR_EACH_LINK_OUT (id, t, road_id)
        link_limit_speed(t, id);
    FOR_EACH_LINK_IN (id, t, road_id)
        link_limit_speed(t, id);

    const uint64_t term = digest(seed_of(TRAFFIC_ROAD, road_id), &r->def, sizeof r->def);
    replace_term(&t->network_hash, &r->is.term,
                 digest(term, &t->points[r->points.first], r->points.count * sizeof *t->points));
    *ROW_TO_WRITE(t, ROWS_ROADS, physd_road_row, road_id) = (physd_road_row){
        .length = length,
        .first_arc = r->arcs.first,
        .arc_count = r->arcs.count,
        .lanes = r->def.lanes,
        .lane_width = r->def.lane_width,
        .speed_limit = r->def.speed_limit,
    };
}

// ---- Orders -------------------------------------------------------------------------------------

static physd_status add_road(traffic *t, const traffic_order *o, const void *points) {
    course c = {0};
    TRY(check_road(t, &o->road));
    TRY(check_course(t, points, o->count, &c));
    TRY(check_room(t, STORE_TRACKS, o->road.lanes));
    road *r = EDIT(t, roads, o->number);
    r->is.present = true;
    r->def = o->road;
    r->length = c.length;
    r->first_out = r->first_in = r->first_zone = NONE;
    if (t->rehearsing)
        return PHYSD_OK;
    t->counts[TRAFFIC_ROAD]++;
    store_course(t, r, c);
    bake(t, o->number);
    note_change(t, o->number);
    return PHYSD_OK;
}

static physd_status set_road(traffic *t, const traffic_order *o, const void *points) {
    const road was = t->roads[o->number];
    road_record def = was.def;
    TAKE(def, o->road, o->changes, PHYSD_SET_ROAD_LANES, lanes);
    TAKE(def, o->road, o->changes, PHYSD_SET_ROAD_LANE_WIDTH, lane_width);
    TAKE(def, o->road, o->changes, PHYSD_SET_ROAD_SPEED_LIMIT, speed_limit);
    const bool moves = o->changes & PHYSD_SET_ROAD_CENTERLINE;
    const bool reshapes =
        moves || def.lanes != was.def.lanes || def.lane_width != was.def.lane_width;
    course c = {.length = was.length};
    TRY(check_road(t, &def));
    if (moves)
        TRY(check_course(t, points, o->count, &c));
    TRY(check_dependants(t, o->number, def.lanes, c.length));
    TRY(check_room(t, STORE_TRACKS, def.lanes == was.def.lanes ? 0 : def.lanes));

    if (reshapes && !t->rehearsing)
        clear(t, o->number);
    road *r = EDIT(t, roads, o->number);
    r->def = def;
    r->length = c.length;
    if (t->rehearsing)
        return PHYSD_OK;
    if (moves)
        store_course(t, r, c);
    if (reshapes)
        bake(t, o->number);
    note_change(t, o->number);
    return PHYSD_OK;
}

static physd_status remove_road(traffic *t, const traffic_order *o, const void *items) {
    (void)items;
    road *r = EDIT(t, roads, o->number);
    while (r->first_out != NONE)
        link_remove(t, r->first_out);
    while (r->first_in != NONE)
        link_remove(t, r->first_in);
    if (!t->rehearsing)
        clear(t, o->number);
    while (r->first_zone != NONE)
        zone_remove(t, r->first_zone, 0);
    r->is.present = false;
    if (t->rehearsing) {
        r->removals++;
        return PHYSD_OK;
    }
    t->counts[TRAFFIC_ROAD]--;
    store_course(t, r, (course){0});
    replace_term(&t->network_hash, &r->is.term, 0);
    *ROW_TO_WRITE(t, ROWS_ROADS, physd_road_row, o->number) = (physd_road_row){0};
    return PHYSD_OK;
}

handler *const road_handlers[TRAFFIC_VERBS] = {add_road, set_road, remove_road};
