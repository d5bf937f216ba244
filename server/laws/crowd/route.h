// The way to a goal from everywhere on a floor plan, by fast marching (Sethian).
#pragma once

#include "server/laws/crowd/plan.h"

typedef struct crowd_route {
    double2 goal;
    float *costs; // by cell: metres to go, with those near walls counted for more
    bool fresh;
} crowd_route;

// The cells at the edge of those done, cheapest first. Routes share one.
typedef struct route_front {
    uint64_t *heap; // a cost's bits above a cell
    uint32_t count;
    bool *done;
} route_front;

// The law is refused if there is no memory.
void route_front_reserve(route_front *front, physd_setup *setup, const floor_plan *plan);

// The plan must have been surveyed.
void route_find(crowd_route *route, const floor_plan *plan, route_front *front, double2 goal);

// Of unit length. Where there is no way, or the goal is at hand, it points straight at the goal.
double2 route_heading(const crowd_route *route, const floor_plan *plan, double2 from);
