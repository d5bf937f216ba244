// From a saved world back to the orders that would make it.
#pragma once

#include "proto/physd_law.h"
#include "server/world/saved_world.h"

typedef physd_status order_visitor(void *context, const order *o, physd_error *error);

// The orders that make an empty world like this one, in the sequence of a scene's sections. Stops
// at the first that the visitor refuses. A value that a run has taken past its limit is given as it
// is, so they may fail order_check.
physd_status export_orders(const saved_world *m, order_visitor *visit, void *context,
                           physd_error *error);

// What those orders leave out, besides the tick and the world's configuration.
typedef struct export_omissions {
    uint32_t speeding_bodies; // past the caps, which have been lowered since the last tick
    uint32_t broken_labels;   // that are not UTF-8
    uint32_t stale_colliders; // that name a field which is gone
    uint32_t building_shapes;
    uint32_t checkpoints;
    uint32_t large_states; // of laws, past the limit of an order
    uint32_t agents;       // whose progress within a step, a cell or a dwell is lost
    uint32_t faults;
} export_omissions;

export_omissions export_list_omissions(const saved_world *m);

// ---- From the traffic law's saved state ---------------------------------------------------------

// Agents are where they have got to, at their speeds, with what is left of their routes. `state`
// may come from any file.
physd_status export_traffic(physd_reader state, order_visitor *visit, void *context,
                            physd_error *error);

uint32_t export_traffic_agent_count(physd_reader state);
