#include "server/laws/traffic/orders.h"

#include "server/laws/traffic/claims.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/placement.h"
#include "server/laws/traffic/rows.h"

// ---- Checks -------------------------------------------------------------------------------------

physd_status check_within(traffic *t, const char *name, double value, double least, double most) {
    // A limit such as 0.1 is met by the float nearest to it.
    if (value >= (double)(float)least && value <= (double)(float)most)
        return PHYSD_OK;
    return REFUSE(t, PHYSD_INVALID, "%s must be from %g to %g (got %g)", name, least, most, value);
}

physd_status find_road(traffic *t, const char *name, uint32_t number) {
    if (number < t->capacities[TRAFFIC_ROAD] && t->roads[number].is.present)
        return PHYSD_OK;
    return REFUSE(t, PHYSD_NOT_FOUND, "%s is %u, and there is no such road", name, number);
}

physd_status check_lane(traffic *t, const char *name, uint32_t road_id, uint32_t lane) {
    const uint32_t lanes = t->roads[road_id].def.lanes;
    if (lane < lanes)
        return PHYSD_OK;
    return REFUSE(t, PHYSD_INVALID, "%s names lane %u, but road %u has only %u, numbered from 0",
                  name, lane, road_id, lanes);
}

physd_status check_room(traffic *t, store which, uint32_t count) {
    static const char *const names[STORES][2] = {
        [STORE_POINTS] = {"points of centrelines", "max_arcs"},
        [STORE_ARCS] = {"arcs", "max_arcs"},
        [STORE_TRACKS] = {"lanes", "max_roads"},
        [STORE_CELLS] = {"cells", "max_zones"},
        [STORE_ROUTES] = {"roads in routes", "max_route_roads"},
    };
    if (count == 0 || pool_promise(&t->pools[which], count))
        return PHYSD_OK;
    return REFUSE(t, PHYSD_CAPACITY, "there is no room for %u more %s; raise the traffic law's %s",
                  count, names[which][0], names[which][1]);
}

// ---- Rehearsals ---------------------------------------------------------------------------------

// An entry of the undo log is a thing's bytes and then this.
typedef struct undo_note {
    void *thing;
    size_t size;
} undo_note;

void *entity_edit(traffic *t, void *thing, size_t size) {
    entity *is = thing;
    if (t->rehearsing && !is->noted) {
        memcpy(t->undo + t->undo_size, thing, size);
        memcpy(t->undo + t->undo_size + size, &(undo_note){thing, size}, sizeof(undo_note));
        t->undo_size += size + sizeof(undo_note);
        is->noted = true;
    }
    return thing;
}

static void forget_promises(traffic *t) {
    for (store s = 0; s < STORES; s++)
        pool_forget_promises(&t->pools[s]);
}

void traffic_end_rehearsal(traffic *t) {
    while (t->undo_size) {
        undo_note note;
        memcpy(&note, t->undo + t->undo_size - sizeof note, sizeof note);
        t->undo_size -= note.size + sizeof note;
        memcpy(note.thing, t->undo + t->undo_size, note.size);
    }
    forget_promises(t);
    t->rehearsing = false;
}

// An agent goes with its road.
uint32_t agent_road(const traffic *t, uint32_t agent) {
    const rehearsed_agent *rehearsed = &t->rehearsed_agents[agent];
    if (t->rehearsing && rehearsed->is.noted)
        return rehearsed->is.present && t->roads[rehearsed->road].removals == rehearsed->removals
                   ? rehearsed->road
                   : NONE;
    if (!agent_is_present(t, agent))
        return NONE;
    const uint32_t road_id = t->tracks[t->segments[path_lane(t, agent)].track].way;
    return t->roads[road_id].removals ? NONE : road_id;
}

// ---- Serving ------------------------------------------------------------------------------------

static bool is_present(const traffic *t, traffic_subject subject, uint32_t number) {
    switch (subject) {
    case TRAFFIC_ROAD:
        return t->roads[number].is.present;
    case TRAFFIC_LINK:
        return t->links[number].is.present;
    case TRAFFIC_ZONE:
        return t->zones[number].is.present;
    default:
        return agent_road(t, number) != NONE;
    }
}

static physd_status check_subject(traffic *t, const traffic_order *o) {
    static const char *const nouns[] = {"road", "link", "zone", "agent"};
    const char *noun = nouns[o->subject];
    const uint32_t capacity = t->capacities[o->subject];
    if (o->number >= capacity)
        return REFUSE(t, PHYSD_OUT_OF_RANGE,
                      "%s is %u, but this world's are 0 to %u; raise the traffic law's max_%ss",
                      noun, o->number, capacity - 1, noun);
    const bool present = is_present(t, o->subject, o->number);
    if (o->verb == TRAFFIC_ADD && present)
        return REFUSE(t, PHYSD_SLOT_TAKEN, "there is a%s %s %u already; remove it, or pick another",
                      o->subject == TRAFFIC_AGENT ? "n" : "", noun, o->number);
    if (o->verb != TRAFFIC_ADD && !present)
        return REFUSE(t, PHYSD_NOT_FOUND, "there is no %s %u", noun, o->number);
    return PHYSD_OK;
}

physd_status traffic_serve(traffic *t, const traffic_order *o, const void *items) {
    static handler *const *const handlers[] = {road_handlers, link_handlers, zone_handlers,
                                               agent_handlers};
    TRY(check_subject(t, o));
    const physd_status status = handlers[o->subject][o->verb](t, o, items);
    if (t->rehearsing)
        return status;
    forget_promises(t);
    if (status == PHYSD_OK) {
        placement_put_back(t);
        claims_grant(t);
        rows_show_clock(t);
    }
    return status;
}
