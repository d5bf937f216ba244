// A substep of the crowd: choose headings, meet bodies, walk, and arrive.
#include "server/laws/crowd/crowd.h"

// In m. No force brings a walker's centre nearer to a wall.
static const double wall_skin = 0.01;

// In m/s. Slower than this is standing, or a velocity would sink into the denormals.
static const double standstill = 1e-9;

// ---- Headings -----------------------------------------------------------------------------------

// Routes are found when first needed, so many orders between two ticks cost one search.
static const crowd_route *route_to(crowd *c, uint32_t goal) {
    if (!c->surveyed) {
        plan_survey(&c->plan);
        for (uint32_t i = 0; i < CROWD_MAX_GOALS; i++)
            c->routes[i].fresh = false;
        c->surveyed = true;
    }
    crowd_route *route = &c->routes[goal];
    const double2 position = c->goals[goal].position;
    if (!route->fresh || route->goal[0] != position[0] || route->goal[1] != position[1])
        route_find(route, &c->plan, &c->front, position);
    return route;
}

static bool is_inside(const crowd_walker *w, const crowd_goal *goal) {
    const double2 way = goal->position - w->position;
    return double2_dot(way, way) <= goal->radius * goal->radius;
}

static double2 heading_of(crowd *c, const crowd_walker *w) {
    if (w->goal == CROWD_NO_GOAL || (w->arrived && is_inside(w, &c->goals[w->goal])))
        return (double2){0};
    return route_heading(route_to(c, w->goal), &c->plan, w->position);
}

// ---- Walking ------------------------------------------------------------------------------------

// Forces alone would let a hard enough shove through.
static bool is_barred(const floor_plan *plan, double2 from, double2 to) {
    const physd_indices near = plan_segments_near(plan, from);
    for (uint32_t k = 0; k < near.count; k++) {
        const wall_segment *s = &plan->segments[near.items[k]];
        if (plan->open[s->wall])
            continue;
        const double2 was = double2_away(s->a, s->b, from), will_be = double2_away(s->a, s->b, to);
        const double before = double2_dot(was, was), after = double2_dot(will_be, will_be);
        if (after < min_d(before, wall_skin * wall_skin) ||
            (before > 0 && double2_crosses(s->a, s->b, from, to)))
            return true;
    }
    return false;
}

static void advance(const floor_plan *plan, crowd_walker *w, double2 force, double dt) {
    double2 velocity = w->velocity + force * (dt / w->mass);
    const double speed = double2_length(velocity);
    if (speed > CROWD_MAX_SPEED)
        velocity *= CROWD_MAX_SPEED / speed;
    double2 next = w->position + velocity * dt;
    for (int i = 0; i < 2; i++) {
        if (in_range(next[i], plan->min[i], plan->max[i]))
            continue;
        next[i] = clamp_d(next[i], plan->min[i], plan->max[i]);
        velocity[i] = 0;
    }
    const bool stops = speed < standstill || is_barred(plan, w->position, next);
    w->velocity = stops ? (double2){0} : velocity;
    w->position = stops ? w->position : next;
}

static void sort_into_cells(crowd *c) {
    const double middle = c->floor + (WALKER_ANKLE + c->height) / 2;
    double widest = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        c->points[i] = double2_at_height(c->walkers[i].position, middle);
        widest = max_d(widest, c->walkers[i].radius);
    }
    cell_list_build(&c->cells, c->points, c->count,
                    2 * widest + CROWD_RANGES * c->model.repulsion_range);
}

// ---- Arriving -----------------------------------------------------------------------------------

void crowd_remove_walker(crowd *c, uint32_t index) {
    const uint32_t id = c->walkers[index].id;
    c->walkers[index] = c->walkers[--c->count];
    c->place_of[c->walkers[index].id] = index + 1;
    c->place_of[id] = 0;
}

static void arrive(crowd *c, uint32_t index) {
    crowd_walker *w = &c->walkers[index];
    if (w->goal == CROWD_NO_GOAL || w->arrived)
        return;
    crowd_goal *goal = &c->goals[w->goal];
    if (!is_inside(w, goal) || !plan_in_sight(&c->plan, w->position, goal->position))
        return;
    goal->arrivals++;
    if (goal->leave) {
        c->left++;
        crowd_remove_walker(c, index);
    } else if (goal->next != CROWD_NO_GOAL) {
        w->goal = goal->next;
    } else {
        w->arrived = 1;
    }
}

physd_law_result crowd_substep(void *self, physd_substep *step) {
    crowd *c = self;
    double lightest = WALKER_MAX_MASS;
    for (uint32_t i = 0; i < c->count; i++) {
        c->efforts[i] = (walker_effort){.heading = heading_of(c, &c->walkers[i])};
        lightest = min_d(lightest, c->walkers[i].mass);
    }
    const double h = physd_fix_to_double(step->h);
    const uint32_t steps = (uint32_t)ceil(h / crowd_longest_step(&c->model, lightest));
    for (uint32_t k = 0; k < steps; k++) {
        sort_into_cells(c);
        if (k == 0)
            crowd_meet_bodies(c, step);
        crowd_find_forces(c, h / steps);
        for (uint32_t i = 0; i < c->count; i++)
            advance(&c->plan, &c->walkers[i], c->efforts[i].force, h / steps);
    }
    for (uint32_t i = c->count; i-- > 0;)
        arrive(c, i);
    return PHYSD_LAW_OK;
}
