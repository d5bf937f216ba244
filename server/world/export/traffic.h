// From the traffic law's saved state back to the orders that would build it.
#pragma once

#include "proto/physd_law.h"
#include "server/world/export/export.h"

// Agents are where they have got to, at their speeds, with what is left of their routes. `state`
// may come from any file.
physd_status export_traffic(physd_reader state, order_visitor *visit, void *context,
                            physd_error *error);

uint32_t export_traffic_agent_count(physd_reader state);
