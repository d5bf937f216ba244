// Putting agents on the network and taking them off, as orders do.
#pragma once

#include "server/laws/traffic/traffic.h"

// One that is on a link is at the start of the lane that it leads to.
lane_place placement_find(const traffic *t, uint32_t agent);

// Sets the odometer and the speed, and keeps the hash.
void placement_set_motion(traffic *t, uint32_t agent, uint32_t odometer, uint16_t speed);

// The lane and the position are clamped to the road. Where there is no room, it waits for some.
void placement_enter(traffic *t, lane_place place);

// Takes it off its tracks and out of its zones. On a link, it counts as at the next lane's start.
lane_place placement_lift(traffic *t, uint32_t agent);

// Ends an agent that has been lifted.
void placement_discard(traffic *t, uint32_t agent);

// Lifts the agents that are on a track, and takes it out of the paths of the rest.
void placement_vacate(traffic *t, uint32_t track_id);

// Puts the vacated agents back, and discards those whose road has gone.
void placement_put_back(traffic *t);
