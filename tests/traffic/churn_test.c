// What must hold in every frame of a long run, judged from the published tables alone.
#include "tests/traffic/churn.h"

TRAFFIC_SUITE(churn);

typedef struct sighting {
    physd_agent_state state;
    bool present;
    uint32_t put_at;    // the step in which an order last put it somewhere
    uint32_t seated_on; // the road on which it has had a cell since it came there, or NOBODY
    uint32_t waited;    // steps, at the door of a zone with a free cell
} sighting;

typedef struct watch {
    uint32_t step;
    sighting now[CHURN_AGENTS], before[CHURN_AGENTS];
    uint64_t queued, abreast, seated, lane_changes, links; // seen, to show that the run had them
} watch;

static void look(watch *w, const physd_traffic *t, uint64_t disturbed) {
    for (uint32_t i = 0; i < CHURN_AGENTS; i++) {
        sighting *s = &w->now[i];
        const physd_agent_state *a = &s->state, *was = &w->before[i].state;
        w->before[i] = *s;
        s->present = physd_agent(t, i * CHURN_APART, &s->state, sizeof s->state);
        s->put_at = disturbed >> i & 1 ? w->step : s->put_at;
        if (a->zone != NOBODY && t->zone_details[a->zone].road == a->road)
            s->seated_on = a->road;
        else if (a->road != s->seated_on)
            s->seated_on = NOBODY;
        w->lane_changes += a->road == was->road && a->lane != was->lane && s->put_at != w->step;
        w->links += a->link != was->link;
    }
}

static bool share_a_lane(const sighting *a, const sighting *b) {
    return a->present && b->present && a->state.road == b->state.road &&
           a->state.lane == b->state.lane && a->state.link == b->state.link;
}

static double gap(const sighting *ahead, const sighting *behind) {
    return ahead->state.distance - behind->state.distance -
           (double)(ahead->state.length + behind->state.length) / 2;
}

// Two may overlap only if they were put so, or if one drove up beside the other in a zone.
static void check_order(watch *w, uint32_t i, uint32_t k) {
    const sighting *ahead = &w->now[i], *behind = &w->now[k];
    const bool were_together = share_a_lane(&w->before[i], &w->before[k]);
    if (w->step - ahead->put_at < 3 || w->step - behind->put_at < 3)
        return;
    const bool in_zone = behind->seated_on == behind->state.road;
    if (were_together && ahead->state.road == w->before[i].state.road && !in_zone)
        REQUIRE(w->before[i].state.distance >= w->before[k].state.distance,
                "step %u: %u passed through %u", w->step, i, k);
    if (gap(ahead, behind) > -0.01 || (were_together && gap(&w->before[i], &w->before[k]) < 0))
        return;
    w->abreast++;
    REQUIRE(in_zone || behind->state.zone != NOBODY,
            "step %u: %u ran %g m into %u, %g m along road %u", w->step, k, -gap(ahead, behind), i,
            ahead->state.distance, ahead->state.road);
}

static void check_lanes(watch *w) {
    for (uint32_t i = 0; i < CHURN_AGENTS; i++)
        for (uint32_t k = 0; k < i; k++) {
            if (!share_a_lane(&w->now[i], &w->now[k]))
                continue;
            const double lead = w->now[i].state.distance - w->now[k].state.distance;
            if (lead != 0)
                check_order(w, lead > 0 ? i : k, lead > 0 ? k : i);
        }
}

// Returns a bit for each agent that holds a cell.
static uint64_t check_cells(const physd_traffic *t, uint32_t zone, const physd_zone_state *z,
                            const physd_holder *holders, uint32_t count) {
    uint64_t cells = 0, agents = 0;
    for (const physd_holder *h = holders; h < holders + count; h++) {
        if (h->zone != zone)
            continue;
        REQUIRE(h->cell < z->cells, "agent %u holds a cell that is gone", h->agent);
        REQUIRE(!(cells >> h->cell & 1), "two hold cell %u of zone %u", h->cell, zone);
        cells |= (uint64_t)(z->policy == PHYSD_ZONE_EXCLUSIVE) << h->cell;
        agents |= (uint64_t)1 << h->agent / CHURN_APART;
    }
    REQUIRE(cells == z->occupancy, "tick %llu: zone %u has leaked a cell",
            (unsigned long long)t->clock.tick, zone);
    REQUIRE(!z->queue || z->holders == z->cells, "zone %u has a queue and a free cell", zone);
    return agents;
}

static bool approaches(const physd_agent_state *a, const physd_zone_state *z) {
    return a->road == z->road && a->link == NOBODY && z->lanes >> a->lane & 1 &&
           a->distance <= z->start;
}

static void check_waiting(watch *w, uint32_t zone, const physd_zone_state *z, uint64_t holders) {
    uint32_t queued = 0;
    for (uint32_t i = 0; i < CHURN_AGENTS; i++) {
        sighting *s = &w->now[i];
        const physd_agent_state *a = &s->state;
        const bool holds = holders >> i & 1;
        queued += s->present && a->queued == zone;
        if (!s->present || a->road != z->road || a->link != NOBODY)
            continue;
        REQUIRE(!holds || a->distance < z->end + 3,
                "step %u: %u has left zone %u, and holds a cell", w->step, i, zone);
        if (holds || z->policy != PHYSD_ZONE_EXCLUSIVE || !approaches(a, z))
            continue;
        bool is_first = true;
        for (uint32_t k = 0; k < CHURN_AGENTS; k++) {
            const sighting *other = &w->now[k];
            if (k == i || !share_a_lane(s, other))
                continue;
            REQUIRE(other->state.distance > a->distance - 0.5 || !(holders >> k & 1),
                    "step %u: %u cannot reach its cell of zone %u for %u", w->step, k, zone, i);
            is_first &= other->state.distance < a->distance || other->state.distance > z->start + 8;
        }
        if (z->start - a->distance < (double)a->length / 2 + 0.01 && a->zone == NOBODY) {
            s->waited = is_first && a->speed == 0 && z->holders < z->cells ? s->waited + 1 : 0;
            REQUIRE(s->waited < 8, "step %u: %u waits at zone %u, which has room", w->step, i,
                    zone);
        }
    }
    REQUIRE(queued == z->queue, "step %u: zone %u miscounts its queue", w->step, zone);
    w->queued += queued;
    w->seated += z->holders;
}

// The cells are checked in every frame, and the rest where `w` is given.
static void check_zones(const physd_traffic *t, watch *w) {
    physd_holder holders[4 * CHURN_AGENTS];
    const uint32_t count = physd_holders(t, NOBODY, holders, 4 * CHURN_AGENTS);
    for (uint32_t zone = 0; zone < CHURN_ZONES; zone++) {
        physd_zone_state z;
        if (!physd_zone(t, zone, &z, sizeof z))
            continue;
        const uint64_t agents = check_cells(t, zone, &z, holders, count);
        if (w)
            check_waiting(w, zone, &z, agents);
    }
}

// With the gates open everyone gets on, so nothing has locked up; with no agents, no cell is held.
static void wind_down(physd_connection *c) {
    physd_traffic t = tables_at(c, 1);
    physd_zone_state z;
    for (uint32_t zone = 0; zone < CHURN_ZONES; zone++, t = tables_at(c, 1))
        if (physd_zone(&t, zone, &z, sizeof z))
            MUST(c, physd_set_gate(c, zone, true));
    uint32_t roads[CHURN_AGENTS] = {0};
    for (uint32_t second = 0; second < 900; second++) {
        run_ticks(c, SECOND);
        t = tables_at(c, 1);
        for (uint32_t i = 0; i < CHURN_AGENTS; i++) {
            physd_agent_state a;
            roads[i] |= physd_agent(&t, i * CHURN_APART, &a, sizeof a) ? 1U << a.road : 0;
        }
    }
    for (uint32_t i = 0; i < CHURN_AGENTS; i++) {
        REQUIRE(!roads[i] || (roads[i] & 0x11) == 0x11, "agent %u never got round", i);
        if (roads[i])
            MUST(c, physd_remove_agent(c, i * CHURN_APART));
    }
    settle(c);
    t = tables_at(c, 1);
    for (uint32_t zone = 0; zone < CHURN_ZONES; zone++)
        if (physd_zone(&t, zone, &z, sizeof z))
            cr_assert(z.occupancy == 0 && z.holders == 0 && z.queue == 0);
}

TRAFFIC_TEST(churn, in_100000_steps_no_cell_is_shared_or_leaked_and_nobody_is_passed_or_left) {
    // Small tables make the world's own share of 400,000 ticks less.
    MUST(c, physd_add_law(c, "traffic",
                          "{\"max_agents\": 512, \"max_roads\": 8, \"max_links\": 16, "
                          "\"max_zones\": 8, \"max_arcs\": 64}"));
    static watch w;
    churn run = {.seed = 1};
    churn_build(c);
    for (w.step = 0; w.step < 100000; w.step++) {
        churn_order(&run, c);
        for (uint32_t tick = 0; tick < STEP; tick++) {
            run_ticks(c, 1);
            const physd_traffic t = tables_at(c, (float)(w.step % 5) / 4);
            if (tick == 0) {
                look(&w, &t, run.disturbed);
                check_lanes(&w);
            }
            check_zones(&t, tick == 0 ? &w : NULL);
        }
    }
    cr_assert(run.accepted > 5000 && w.queued > 10000 && w.seated > 10000 && w.abreast > 100 &&
                  w.lane_changes > 100 && w.links > 1000,
              "the run was too tame");
    wind_down(c);
}

// The second world has other cells and blend distances, and more zones that are only drawn.
TRAFFIC_TEST(churn, what_is_only_drawn_changes_nobodys_progress) {
    physd_connection *other = connect_embedded();
    churn run = {.seed = 2}, other_run = {.seed = run.seed, .look = 3};
    churn_build(c);
    churn_build(other);
    churn_add_plain_zones(other);
    uint32_t drawn_apart = 0;
    for (uint32_t step = 0; step < 10000; step++) {
        churn_order(&run, c);
        churn_order(&other_run, other);
        run_ticks(c, STEP);
        run_ticks(other, STEP);
        const physd_traffic t = tables_at(c, 1), u = tables_at(other, 1);
        for (uint32_t agent = 0; agent < t.agent_rows; agent += CHURN_APART) {
            physd_agent_state a = {0}, b = {0};
            physd_agent(&t, agent, &a, sizeof a);
            physd_agent(&u, agent, &b, sizeof b);
            REQUIRE(a.distance == b.distance && a.speed == b.speed && a.lane == b.lane,
                    "step %u: agent %u is at %.6f and at %.6f", step, agent, a.distance,
                    b.distance);
            drawn_apart += apart(a.display_position, b.display_position) > 0.1;
        }
    }
    cr_assert_gt(drawn_apart, 10000);
    disconnect(other);
}

TRAFFIC_TEST(churn, cells_stay_sound_while_roads_and_links_come_and_go_in_groups) {
    churn run = {.seed = 3, .edits_roads = true};
    churn_build(c);
    for (uint32_t step = 0; step < 20000; step++) {
        churn_order(&run, c);
        run_ticks(c, 3);
        const physd_traffic t = tables_at(c, 0.5f);
        check_zones(&t, NULL);
        for (uint32_t agent = 0; agent < t.agent_rows; agent += CHURN_APART) {
            physd_agent_state a;
            if (physd_agent(&t, agent, &a, sizeof a))
                REQUIRE(a.lane < t.roads[a.road].lanes && a.distance > -1e-3 &&
                            apart(a.display_position, POINT(80, 0, 50)) < 150,
                        "step %u: agent %u is off the network", step, agent);
        }
    }
    cr_assert_gt(run.accepted, 1000);
}
