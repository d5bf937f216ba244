#include "server/laws/crowd/route.h"

// Cells this near the goal's, along each axis, walk straight to it if they can see it.
enum { SEED_CELLS = 3 };

enum { SIDES = 4, NO_CELL = PLAN_MAX_CELLS }; // -x, +x, -z, +z

// In m. A cell this near a wall is all but shut, so that routes shun gaps too narrow for anyone.
static const double tight = 0.15, tight_slowness = 100;

void route_front_reserve(route_front *front, physd_setup *setup, const floor_plan *plan) {
    // A cell is pushed as a seed, and then at most once by each neighbour.
    front->heap = PHYSD_NEW(setup, uint64_t, (size_t)plan_cell_count(&plan->grid) * (SIDES + 1));
    front->done = PHYSD_NEW(setup, bool, plan_cell_count(&plan->grid));
}

// ---- The heap. Positive floats are in the order of their bits -----------------------------------

static void push(route_front *front, float cost, uint32_t cell) {
    uint32_t bits, at = front->count++;
    memcpy(&bits, &cost, sizeof bits);
    const uint64_t key = (uint64_t)bits << 32 | cell;
    for (; at > 0 && key < front->heap[(at - 1) / 2]; at = (at - 1) / 2)
        front->heap[at] = front->heap[(at - 1) / 2];
    front->heap[at] = key;
}

static uint32_t pop(route_front *front) {
    uint64_t *heap = front->heap;
    const uint64_t first = heap[0], last = heap[--front->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < front->count; at = child, child = 2 * at + 1) {
        child += child + 1 < front->count && heap[child + 1] < heap[child];
        if (last <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return (uint32_t)first;
}

// ---- Marching -----------------------------------------------------------------------------------

// The neighbours that no wall parts from the cell, or NO_CELL.
static void neighbours_of(const floor_plan *plan, uint32_t cell, uint32_t out[SIDES]) {
    const uint32_t columns = plan->grid.columns, x = cell % columns, z = cell / columns;
    const uint8_t *cuts = plan->cuts;
    out[0] = x > 0 && !(cuts[cell - 1] & PLAN_CUT_X) ? cell - 1 : NO_CELL;
    out[1] = x + 1 < columns && !(cuts[cell] & PLAN_CUT_X) ? cell + 1 : NO_CELL;
    out[2] = z > 0 && !(cuts[cell - columns] & PLAN_CUT_Z) ? cell - columns : NO_CELL;
    out[3] = z + 1 < plan->grid.rows && !(cuts[cell] & PLAN_CUT_Z) ? cell + columns : NO_CELL;
}

static void costs_around(const crowd_route *route, const floor_plan *plan, uint32_t cell,
                         double out[SIDES]) {
    uint32_t next[SIDES];
    neighbours_of(plan, cell, next);
    for (int i = 0; i < SIDES; i++)
        out[i] = next[i] == NO_CELL ? HUGE_VAL : (double)route->costs[next[i]];
}

static double slowness(const floor_plan *plan, uint32_t cell) {
    const double clearance = (double)plan->clearances[cell], nearness = 1 - clearance / PLAN_BERTH;
    return clearance < tight ? tight_slowness : 1 + 4 * nearness * nearness;
}

// Solves |gradient of the cost| = slowness, from the cheaper neighbour along each axis.
static float cost_at(const crowd_route *route, const floor_plan *plan, uint32_t cell) {
    double around[SIDES];
    costs_around(route, plan, cell, around);
    const double a = min_d(around[0], around[1]), b = min_d(around[2], around[3]);
    const double step = plan->grid.cell * slowness(plan, cell);
    if (fabs(a - b) >= step)
        return (float)(min_d(a, b) + step);
    return (float)((a + b + sqrt(2 * step * step - (a - b) * (a - b))) / 2);
}

static void seed(crowd_route *route, const floor_plan *plan, route_front *front) {
    const plan_grid *grid = &plan->grid;
    const uint32_t first = plan_cell_of(grid, route->goal - SEED_CELLS * grid->cell);
    const uint32_t last = plan_cell_of(grid, route->goal + SEED_CELLS * grid->cell);
    const uint32_t width = last % grid->columns - first % grid->columns;
    for (uint32_t row = first; row <= last; row += grid->columns)
        for (uint32_t cell = row; cell <= row + width; cell++) {
            if (!plan_in_sight(plan, plan_center(grid, cell), route->goal))
                continue;
            route->costs[cell] = (float)double2_length(plan_center(grid, cell) - route->goal);
            push(front, route->costs[cell], cell);
        }
}

void route_find(crowd_route *route, const floor_plan *plan, route_front *front, double2 goal) {
    route->goal = goal;
    route->fresh = true;
    if (plan->closed_segments == 0)
        return;
    for (uint32_t i = 0; i < plan_cell_count(&plan->grid); i++) {
        route->costs[i] = INFINITY;
        front->done[i] = false;
    }
    seed(route, plan, front);
    while (front->count > 0) {
        const uint32_t cell = pop(front);
        if (front->done[cell])
            continue;
        front->done[cell] = true;
        uint32_t next[SIDES];
        neighbours_of(plan, cell, next);
        for (int i = 0; i < SIDES; i++) {
            if (next[i] == NO_CELL || front->done[next[i]])
                continue;
            const float cost = cost_at(route, plan, next[i]);
            if (cost < route->costs[next[i]]) {
                route->costs[next[i]] = cost;
                push(front, cost, next[i]);
            }
        }
    }
}

// ---- Following ----------------------------------------------------------------------------------

// How steeply the cost falls along an axis, toward its cheaper side.
static double downhill(double here, double before, double after) {
    return after <= before ? max_d(here - after, 0) : min_d(before - here, 0);
}

double2 route_heading(const crowd_route *route, const floor_plan *plan, double2 from) {
    const double2 straight = route->goal - from;
    if (plan->closed_segments == 0)
        return double2_unit(straight);
    const uint32_t cell = plan_cell_of(&plan->grid, from);
    const double here = (double)route->costs[cell];
    if (here == HUGE_VAL || here < 2 * plan->grid.cell)
        return double2_unit(straight);
    double around[SIDES];
    costs_around(route, plan, cell, around);
    const double2 way = {downhill(here, around[0], around[1]),
                         downhill(here, around[2], around[3])};
    return double2_unit(double2_dot(way, way) > 0 ? way : straight);
}
