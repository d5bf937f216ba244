// Adding, changing and removing agents.

#include "server/laws/traffic/feeder.h"
#include "server/laws/traffic/hash.h"
#include "server/laws/traffic/orders.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/placement.h"
#include "server/laws/traffic/rows.h"

enum { PLACE_CHANGES = PHYSD_SET_AGENT_ROAD | PHYSD_SET_AGENT_LANE | PHYSD_SET_AGENT_DISTANCE };

// ---- Checks -------------------------------------------------------------------------------------

physd_status agent_check(traffic *t, const agent_record *def) {
    REQUIRE_WITHIN(t, def, distance, TRAFFIC_DISTANCE);
    REQUIRE_WITHIN(t, def, speed, TRAFFIC_SPEED);
    REQUIRE_WITHIN(t, def, length, TRAFFIC_AGENT_LENGTH);
    REQUIRE_WITHIN(t, def, min_gap, TRAFFIC_GAP);
    REQUIRE_WITHIN(t, def, max_speed, TRAFFIC_SPEED);
    REQUIRE_WITHIN(t, def, acceleration, TRAFFIC_ACCELERATION);
    REQUIRE_WITHIN(t, def, braking, TRAFFIC_BRAKING);
    return check_within(t, "loop", def->loop, 0, 1);
}

static physd_status check_place(traffic *t, const agent_record *def, uint32_t given) {
    TRY(find_road(t, "road", def->road));
    if (given & PHYSD_SET_AGENT_LANE)
        TRY(check_lane(t, "lane", def->road, def->lane));
    const uint32_t length = t->roads[def->road].length;
    if (given & PHYSD_SET_AGENT_DISTANCE && !is_on_road(length, def->distance))
        return REFUSE(t, PHYSD_INVALID, "distance is %g, off road %u, which is %g m long",
                      (double)def->distance, def->road, to_metres(length));
    return PHYSD_OK;
}

static bool are_linked(const traffic *t, uint32_t from, uint32_t to) {
    FOR_EACH_LINK_OUT (id, t, from)
        if (t->links[id].def.to == to)
            return true;
    return false;
}

static physd_status check_step(traffic *t, uint32_t from, uint32_t to) {
    if (are_linked(t, from, to))
        return PHYSD_OK;
    return REFUSE(t, PHYSD_INVALID, "route goes from road %u to road %u, and no link does", from,
                  to);
}

// Gives the place in the route of the next road to take. The agent may have driven some of it while
// the order was on its way.
static physd_status check_route(traffic *t, uint32_t road_id, const uint32_t *route, uint32_t count,
                                bool loop, uint32_t *next) {
    TRY(check_within(t, "the length of route", count, 0, PHYSD_MAX_ROUTE));
    *next = 0;
    if (count == 0)
        return PHYSD_OK;
    for (uint32_t i = 0; i < count; i++) {
        TRY(find_road(t, "a road of route", route[i]));
        TRY(i ? check_step(t, route[i - 1], route[i]) : PHYSD_OK);
    }
    TRY(loop ? check_step(t, route[count - 1], route[0]) : PHYSD_OK);
    if (route[0] == road_id || !are_linked(t, road_id, route[0])) {
        while (*next < count && route[*next] != road_id)
            ++*next;
        if (++*next > count)
            return check_step(t, road_id, route[0]);
    }
    return check_room(t, STORE_ROUTES, count);
}

// ---- Making one ---------------------------------------------------------------------------------

static void store_route(traffic *t, driver *d, const void *route, uint32_t count) {
    pool_give(&t->pools[STORE_ROUTES], d->route.first, d->route.count);
    d->route = (run){pool_take(&t->pools[STORE_ROUTES], count), count};
    if (count)
        memcpy(&t->routes[d->route.first], route, count * sizeof *t->routes);
}

static uint16_t to_size(float length) {
    return (uint16_t)((to_units((double)length) + (1 << SIZE_SHIFT) - 1) >> SIZE_SHIFT);
}

static void define(traffic *t, uint32_t agent, const agent_record *def) {
    agent_state *m = &t->states[agent];
    driver *d = &t->drivers[agent];
    t->agent_defs[agent] = *def;
    m->half_length = to_size(def->length / 2);
    m->gap = to_size(def->min_gap);
    t->horizons[agent].acceleration = def->acceleration;
    m->braking = def->braking;
    horizon_invalidate(t, agent);
    d->max_speed = to_speed(def->max_speed);
    d->loop = def->loop;
    d->def_term = digest(digest(seed_of(TRAFFIC_AGENT, agent), def, sizeof *def),
                         &t->routes[d->route.first], d->route.count * sizeof *t->routes);
    *ROW_TO_WRITE(t, ROWS_AGENT_DETAILS, physd_agent_detail_row, agent) =
        (physd_agent_detail_row){.user = def->user, .length = def->length};
    rows_show_seats(t, agent);
}

void agent_create(traffic *t, uint32_t agent, const agent_record *def, const void *route,
                  uint32_t route_count) {
    t->present[agent / PHYSD_AGENT_BLOCK] |= agent_bit(agent);
    t->counts[TRAFFIC_AGENT]++;
    store_route(t, &t->drivers[agent], route, route_count);
    define(t, agent, def);
}

static void resume_route(driver *d, uint32_t next) {
    d->next_road = d->loop && next == d->route.count ? 0 : next;
}

// ---- Orders -------------------------------------------------------------------------------------

static physd_status rehearse_place(traffic *t, uint32_t agent, uint32_t road_id) {
    rehearsed_agent *rehearsed = EDIT(t, rehearsed_agents, agent);
    rehearsed->is.present = road_id != NONE;
    rehearsed->road = road_id;
    rehearsed->removals = road_id == NONE ? 0 : t->roads[road_id].removals;
    return PHYSD_OK;
}

static physd_status add_agent(traffic *t, const traffic_order *o, const void *route) {
    const agent_record *def = &o->agent;
    uint32_t next = 0;
    TRY(agent_check(t, def));
    TRY(check_place(t, def, PLACE_CHANGES));
    TRY(check_route(t, def->road, route, o->count, def->loop, &next));
    if (t->rehearsing)
        return rehearse_place(t, o->number, def->road);
    agent_create(t, o->number, def, route, o->count);
    resume_route(&t->drivers[o->number], next);
    placement_set_motion(t, o->number, 0, to_speed(def->speed));
    placement_enter(t,
                    (lane_place){o->number, def->road, def->lane, to_units((double)def->distance)});
    return PHYSD_OK;
}

static agent_record merged(agent_record def, const traffic_order *o) {
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_ROAD, road);
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_LANE, lane);
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_DISTANCE, distance);
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_SPEED, speed);
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_LENGTH, length);
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_MIN_GAP, min_gap);
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_MAX_SPEED, max_speed);
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_ACCELERATION, acceleration);
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_BRAKING, braking);
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_LOOP, loop);
    TAKE(def, o->agent, o->changes, PHYSD_SET_AGENT_USER, user);
    return def;
}

// Takes it off its track for a move, or takes back the links of its old route.
static lane_place detach(traffic *t, const traffic_order *o, const agent_record *def) {
    lane_place place = {0};
    if (o->changes & PLACE_CHANGES) {
        place = placement_lift(t, o->number);
        place.position = place.road == def->road ? place.position : 0;
        place.road = def->road;
        TAKE(place, *def, o->changes, PHYSD_SET_AGENT_LANE, lane);
        if (o->changes & PHYSD_SET_AGENT_DISTANCE)
            place.position = to_units((double)def->distance);
    } else if (o->changes & (PHYSD_SET_AGENT_ROUTE | PHYSD_SET_AGENT_LOOP)) {
        const uint32_t lane = path_lane(t, o->number);
        path_hold_back(t, lane, t->segments[lane].end - t->segments[lane].origin);
    }
    return place;
}

static physd_status set_agent(traffic *t, const traffic_order *o, const void *route) {
    static const agent_record sound = {.length = 1, .acceleration = 1, .braking = 1};
    const uint32_t agent = o->number, road_was = agent_road(t, agent);
    agent_record def = t->rehearsing ? sound : t->agent_defs[agent];
    def.road = road_was;
    def = merged(def, o);
    const bool rerouted = o->changes & PHYSD_SET_AGENT_ROUTE;
    uint32_t next = 0;
    TRY(agent_check(t, &def));
    TRY(check_place(t, &def, o->changes));
    if (rerouted)
        TRY(check_route(t, def.road, route, o->count, o->changes & PHYSD_SET_AGENT_LOOP && def.loop,
                        &next));
    if (t->rehearsing)
        return rehearse_place(t, agent, def.road);

    agent_state *m = &t->states[agent];
    driver *d = &t->drivers[agent];
    const lane_place place = detach(t, o, &def);
    if (rerouted || def.road != road_was)
        store_route(t, d, route, rerouted ? o->count : 0);
    else
        next = d->next_road;
    define(t, agent, &def);
    resume_route(d, next);
    if (o->changes & PHYSD_SET_AGENT_SPEED)
        placement_set_motion(t, agent, m->odometer, to_speed(def.speed));
    if (o->changes & PLACE_CHANGES) {
        placement_enter(t, place);
        return PHYSD_OK;
    }
    if (d->obstacle == OBSTACLE_LANE_END)
        m->flags &= (uint16_t)~AGENT_ASLEEP;
    feeder_choose_link(t, agent);
    feeder_find_obstacle(t, agent);
    return PHYSD_OK;
}

static physd_status remove_agent(traffic *t, const traffic_order *o, const void *items) {
    (void)items;
    if (t->rehearsing)
        return rehearse_place(t, o->number, NONE);
    placement_lift(t, o->number);
    placement_discard(t, o->number);
    return PHYSD_OK;
}

handler *const agent_handlers[TRAFFIC_VERBS] = {add_agent, set_agent, remove_agent};
