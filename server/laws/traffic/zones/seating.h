// Brings the agents on a road into line with a zone that an order has added, changed or removed.
#pragma once

#include "server/laws/traffic/traffic.h"

// `was` is the zone before the order. Agents keep their cells where they can.
void seating_review(traffic *t, uint32_t zone_id, const zone *was);

// Seats, queues or holds the agent of a lane's segment and those behind it, as far as they have
// been fed.
void seating_admit(traffic *t, uint32_t zone_id, uint32_t first);
