// Serving an order. Each handler checks all that could be wrong, and then edits the definitions. In
// a rehearsal it stops there, and the edits are undone later; otherwise it goes on to the agents.
#pragma once

#include "proto/error.h"
#include "proto/traffic_limit.h"
#include "server/laws/traffic/traffic.h"

// `items` has no alignment but that of a word.
typedef physd_status handler(traffic *t, const traffic_order *o, const void *items);

extern handler *const road_handlers[TRAFFIC_VERBS], *const link_handlers[TRAFFIC_VERBS],
                                                        *const zone_handlers[TRAFFIC_VERBS],
                                                            *const agent_handlers[TRAFFIC_VERBS];

// Refusals go to the traffic's `request`.
physd_status traffic_serve(traffic *t, const traffic_order *o, const void *items);
void traffic_end_rehearsal(traffic *t);

#define REFUSE(t, ...) physd_refuse((t)->request, __VA_ARGS__)

// Refuses a member of a record that is outside its limits from traffic_limit.h.
#define REQUIRE_WITHIN(t, record, member, limits) \
    TRY(check_within(t, #member, (double)(record)->member, limits))

physd_status check_within(traffic *t, const char *name, double value, double least, double most);

// `name` is the field that names it.
physd_status find_road(traffic *t, const char *name, uint32_t number);
physd_status check_lane(traffic *t, const char *name, uint32_t road_id, uint32_t lane);
physd_status check_room(traffic *t, store which, uint32_t count);

// How far past a road's end a distance may lie, for having been rounded to a float.
static inline bool is_on_road(uint32_t length, float distance) {
    return (double)distance <= to_metres(length) * (1 + 2e-7) + 1e-3;
}

// What the caller is about to change. `thing` begins with an entity.
void *entity_edit(traffic *t, void *thing, size_t size);

#define EDIT(t, array, number) \
    ((__typeof__((t)->array))entity_edit(t, &(t)->array[number], sizeof *(t)->array))

#define UNDO_BYTES(type) (sizeof(type) + sizeof(void *) + sizeof(size_t))

// Takes a member from the order's record if its bit is among the changes.
#define TAKE(def, given, changes, bit, member) \
    ((def).member = (changes) & (bit) ? (given).member : (def).member)

// The road that an agent is on or that its link leads to, after what has been rehearsed; or NONE.
uint32_t agent_road(const traffic *t, uint32_t agent);

// ---- Making an agent, for its order and for a saved state alike ---------------------------------

// Its own numbers, and none that depend on the network.
physd_status agent_check(traffic *t, const agent_record *def);

// It is on no track yet. There must be room for the route.
void agent_create(traffic *t, uint32_t agent, const agent_record *def, const void *route,
                  uint32_t route_count);
