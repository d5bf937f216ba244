// What must hold in every frame of a long run, judged from the published tables alone.
#include "tests/traffic/churn.h"

#include <string.h>

TRAFFIC_SUITE(churn);

enum {
    TRAIL = 3,       // a lane, a link and a lane: the most that an agent can lie across
    RETRY_STEPS = 4, // an agent asks for a cell in one step of these
};

// An agent takes the last 6 units to a stop at no speed, and each of two places is rounded by 1.
#define ROUNDING (8 * (double)PHYSD_DISTANCE_UNIT)

typedef struct place {
    uint32_t track; // a lane or a link; 0 for none
    double distance;
} place;

// The first half of a zone with a gate or a dwell, where those who hold its cells draw abreast.
typedef struct stretch {
    uint32_t road;
    double start, middle;
    bool held;
} stretch;

typedef struct sighting {
    physd_agent_state state;
    bool present;
    place trail[TRAIL]; // where it is on its track, and on those that it came by
    double along;       // its road; below 0 on a link to it
    double left;        // of its lane
    uint64_t put_at;    // the first tick after an order put it somewhere
    uint64_t began_at;  // the first tick of its step
    uint32_t not_onto;  // a link that cannot be its own, as its nose has passed a tail on it
    uint32_t waited;    // steps, at the door of a zone with a free cell
} sighting;

typedef struct watch {
    uint32_t step;
    uint64_t tick;
    sighting now[CHURN_AGENTS], before[CHURN_AGENTS];
    stretch stretches[CHURN_AGENTS][CHURN_ZONES]; // as each agent's step began
    stretch removed[CHURN_AGENTS];                // the latest that it held as the zone was removed
    uint64_t queued, abreast, seated, lane_changes, links; // seen, to show that the run had them
} watch;

// One that changes lane has left the old one at once.
static void extend_trail(watch *w, const physd_traffic *t, sighting *s, const sighting *was) {
    const physd_agent_state *a = &s->state, *b = &was->state;
    const bool on_link = a->link != NOBODY, crossed = a->link != b->link;
    double advance = a->distance - b->distance;
    if (s->put_at == w->tick || (!crossed && a->lane != b->lane)) {
        memset(s->trail, 0, sizeof s->trail);
        w->lane_changes += s->put_at != w->tick;
    } else if (crossed) {
        advance += on_link ? t->roads[b->road].length : (double)t->links[b->link].length;
        memcpy(s->trail + 1, was->trail, (TRAIL - 1) * sizeof(place));
        w->links++;
    }
    for (uint32_t k = 1; k < TRAIL; k++)
        s->trail[k].distance += advance;
    s->trail[0] =
        (place){on_link ? ~a->link : 1 + a->road * PHYSD_MAX_LANES + a->lane, a->distance};
    s->left = on_link ? HUGE_VAL : t->roads[a->road].length - a->distance;
    REQUIRE(s->trail[0].track != s->not_onto, "step %u: one was run into on link %u", w->step,
            a->link);
    s->not_onto = s->trail[0].track == was->trail[0].track ? s->not_onto : 0;
    s->along = a->distance - (on_link ? (double)t->links[a->link].length : 0);
}

static void begin_step(watch *w, const physd_traffic *t, uint32_t i, const physd_holder *holders,
                       uint32_t count) {
    const physd_agent_state *a = &w->now[i].state;
    w->now[i].began_at = w->tick;
    if (w->removed[i].road != a->road)
        w->removed[i].held = false;
    for (uint32_t zone = 0; zone < CHURN_ZONES; zone++) {
        physd_zone_state z = {0};
        stretch *s = &w->stretches[i][zone];
        if (!physd_zone(t, zone, &z, sizeof z) && s->held && w->before[i].along < s->middle)
            w->removed[i] = *s;
        *s = (stretch){z.road, z.start, (z.start + z.end) / 2, false};
        for (const physd_holder *h = holders; h < holders + count; h++)
            s->held |=
                h->agent == i * CHURN_APART && h->zone == zone && (z.gated || z.dwell_seconds > 0);
    }
}

static void look(watch *w, const physd_traffic *t, uint64_t disturbed) {
    w->tick = t->clock.tick;
    physd_holder holders[4 * CHURN_AGENTS];
    const uint32_t count = physd_holders(t, NOBODY, holders, 4 * CHURN_AGENTS);
    for (uint32_t i = 0; i < CHURN_AGENTS; i++) {
        sighting *s = &w->now[i];
        w->before[i] = *s;
        if (!physd_agent(t, i * CHURN_APART, &s->state, sizeof s->state)) {
            *s = (sighting){0};
            continue;
        }
        s->present = true;
        s->put_at = disturbed >> i & 1 ? w->tick : s->put_at;
        extend_trail(w, t, s, &w->before[i]);
        if ((w->tick - 1) % STEP == i * CHURN_APART / PHYSD_AGENT_BLOCK % STEP)
            begin_step(w, t, i, holders, count);
    }
}

static bool share_a_lane(const sighting *a, const sighting *b) {
    return a->present && a->trail[0].track == b->trail[0].track;
}

// From centre to centre, if the second is on the trail of the first.
static double lead(const sighting *a, const sighting *b) {
    for (const place *p = a->trail; p < a->trail + TRAIL && p->track; p++)
        if (p->track == b->trail[0].track)
            return p->distance - b->trail[0].distance;
    return HUGE_VAL;
}

// A step is planned as it begins, and takes no account of an agent that is put down later.
static bool have_seen_each_other(const watch *w, const sighting *a, const sighting *b) {
    return a->began_at >= b->put_at && b->began_at >= a->put_at && a->put_at != w->tick &&
           b->put_at != w->tick;
}

static bool lies_in(const stretch *s, const sighting *behind, double lead) {
    return s->held && s->road == behind->state.road && behind->along < s->middle + ROUNDING &&
           behind->along + lead > s->start - ROUNDING && lead > -ROUNDING;
}

// In a zone that has been removed it may only brake.
static bool may_draw_abreast(const watch *w, uint32_t k, double lead) {
    const sighting *s = &w->now[k];
    for (uint32_t zone = 0; zone < CHURN_ZONES; zone++)
        if (lies_in(&w->stretches[k][zone], s, lead))
            return true;
    return lies_in(&w->removed[k], s, lead) && s->state.speed < w->before[k].state.speed;
}

// Nobody passes another, and no overlap begins or grows but by drawing abreast in a zone.
static void check_pair(watch *w, uint32_t i, uint32_t k) {
    const sighting *ahead = &w->now[i], *behind = &w->now[k];
    const double touch = (double)(ahead->state.length + behind->state.length) / 2;
    const double now = lead(ahead, behind);
    if (fabs(now) >= touch - ROUNDING || !have_seen_each_other(w, ahead, behind))
        return;
    const double before = lead(&w->before[i], &w->before[k]);
    const bool led = before == HUGE_VAL ? now >= 0 : before > ROUNDING;
    if (!led || now >= before - ROUNDING)
        return;
    if (now - (double)ahead->state.length / 2 > behind->left) { // their ways may part there
        w->now[k].not_onto = ahead->trail[ahead->state.link == NOBODY].track;
        return;
    }
    w->abreast++;
    REQUIRE(may_draw_abreast(w, k, now), "step %u: %u ran %g m into %u, %g m along road %u",
            w->step, k, touch - now, i, ahead->along, ahead->state.road);
}

static void check_lanes(watch *w) {
    for (uint32_t i = 0; i < CHURN_AGENTS; i++)
        for (uint32_t k = 0; k < CHURN_AGENTS; k++)
            if (k != i)
                check_pair(w, i, k);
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
        // The cell is freed in the next step, and the limit is 14 m/s.
        REQUIRE(!holds || a->distance < z->end + 14. * STEP / SECOND,
                "step %u: %u has left zone %u, and holds a cell", w->step, i, zone);
        if (holds || z->policy != PHYSD_ZONE_EXCLUSIVE || !approaches(a, z))
            continue;
        bool is_first = true;
        for (uint32_t k = 0; k < CHURN_AGENTS; k++) {
            const sighting *other = &w->now[k];
            if (k == i || !share_a_lane(s, other))
                continue;
            REQUIRE(other->state.distance > a->distance - ROUNDING || !(holders >> k & 1),
                    "step %u: %u cannot reach its cell of zone %u for %u", w->step, k, zone, i);
            is_first &= other->state.distance < a->distance || other->state.distance > z->start + 8;
        }
        if (z->start - a->distance < (double)a->length / 2 + 0.01 && a->zone == NOBODY) {
            s->waited = is_first && a->speed == 0 && z->holders < z->cells ? s->waited + 1 : 0;
            REQUIRE(s->waited <= RETRY_STEPS, "step %u: %u waits at zone %u, which has room",
                    w->step, i, zone);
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
            physd_traffic t = tables_at(c, 1);
            look(&w, &t, tick == 0 ? run.disturbed : 0);
            check_lanes(&w);
            t = tables_at(c, (float)(w.step % 5) / 4);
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
