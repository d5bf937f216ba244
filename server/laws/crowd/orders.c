// What a client can tell a crowd between ticks. Each order reads all that it needs, and then acts.
#include "proto/error.h"
#include "server/laws/crowd/crowd.h"

// ---- Goals and walls ----------------------------------------------------------------------------

static uint32_t read_id_or_none(physd_setting s, const char *key) {
    if (physd_read_double(s, key, PHYSD_REQUIRED, -1, CROWD_MAX_GOALS - 1) == -1)
        return CROWD_NO_GOAL;
    return physd_read_u32(s, key, PHYSD_REQUIRED, 0, CROWD_MAX_GOALS - 1);
}

uint32_t crowd_read_goal_id(const crowd *c, physd_setting s, const char *key, uint32_t fallback) {
    if (!physd_given(s, key))
        return fallback;
    const uint32_t goal = read_id_or_none(s, key);
    if (goal != CROWD_NO_GOAL && !crowd_has_goal(c->goals, goal))
        physd_refuse_setting(s, key, "is %u, and the crowd has no such goal", goal);
    return goal;
}

crowd_goal crowd_read_goal(const crowd *c, physd_setting s, uint32_t goal, uint32_t known) {
    const bool exists = crowd_has_goal(c->goals, goal);
    crowd_goal g = exists ? c->goals[goal] : (crowd_goal){.radius = 0.5, .next = CROWD_NO_GOAL};
    if (!exists || physd_given(s, "position"))
        g.position = plan_read_point(&c->plan, s, "position");
    g.radius = physd_read_double(s, "radius", g.radius, GOAL_MIN_RADIUS, GOAL_MAX_RADIUS);
    g.leave = physd_read_bool(s, "leave", g.leave);
    if (physd_given(s, "next")) {
        g.next = read_id_or_none(s, "next");
        if (g.next >= known)
            g.next = crowd_read_goal_id(c, s, "next", CROWD_NO_GOAL);
    }
    if (g.next == goal)
        physd_refuse_setting(s, "next", "must be another goal");
    if (g.leave && g.next != CROWD_NO_GOAL)
        physd_refuse_setting(s, "leave", "cannot go with next; set next to -1");
    return g;
}

static physd_status set_goal(crowd *c, physd_request *request, physd_setting s) {
    const uint32_t id = physd_read_u32(s, "goal", PHYSD_REQUIRED, 0, CROWD_MAX_GOALS - 1);
    const crowd_goal goal = crowd_read_goal(c, s, id, 0);
    TRY(physd_request_status(request));
    c->goals[id] = goal;
    for (crowd_walker *w = c->walkers; w < c->walkers + c->count; w++)
        if (w->goal == id)
            w->arrived = 0;
    return PHYSD_OK;
}

static physd_status set_wall(crowd *c, physd_request *request, physd_setting s) {
    const uint32_t wall = physd_read_u32(s, "wall", PHYSD_REQUIRED, 0, PLAN_MAX_SEGMENTS - 1);
    if (!physd_given(s, "open"))
        physd_refuse_setting(s, "open", "is missing; give true or false");
    const bool open = physd_read_bool(s, "open", false);
    TRY(physd_request_status(request));
    if (wall >= c->plan.wall_count)
        return physd_refuse(request, PHYSD_NOT_FOUND, "there is no wall %u; the crowd has %u", wall,
                            c->plan.wall_count);
    c->surveyed &= c->plan.open[wall] == open;
    c->plan.open[wall] = open;
    return PHYSD_OK;
}

// ---- Walkers ------------------------------------------------------------------------------------

static physd_status add_walkers(crowd *c, physd_request *request, physd_setting s) {
    const newcomers staged = crowd_stage(c, s);
    TRY(physd_request_status(request));
    crowd_admit(c, staged);
    return PHYSD_OK;
}

// Those with ids in a range, or with one goal, or both; everyone, if neither is given.
typedef struct selection {
    uint32_t first, count;
    uint32_t goal;
    bool by_id, by_goal;
} selection;

static selection read_selection(const crowd *c, physd_setting s) {
    selection which = {.by_id = physd_given(s, "walker"), .by_goal = physd_given(s, "with_goal")};
    which.goal = crowd_read_goal_id(c, s, "with_goal", CROWD_NO_GOAL);
    if (which.by_id) {
        which.first = physd_read_u32(s, "walker", 0, 0, c->capacity - 1);
        which.count = physd_read_u32(s, "count", 1, 1, c->capacity - which.first);
    }
    return which;
}

// Gives the next one's index. Removing that walker does not upset the walk.
static bool next_selected(const crowd *c, const selection *which, uint32_t *left, uint32_t *index) {
    while (*left > 0) {
        --*left;
        const uint32_t place = which->by_id ? c->place_of[which->first + *left] : *left + 1;
        if (place && (!which->by_goal || c->walkers[place - 1].goal == which->goal)) {
            *index = place - 1;
            return true;
        }
    }
    return false;
}

static uint32_t candidates(const crowd *c, const selection *which) {
    return which->by_id ? which->count : c->count;
}

static physd_status set_walkers(crowd *c, physd_request *request, physd_setting s) {
    const selection which = read_selection(c, s);
    const bool new_goal = physd_given(s, "goal"), new_speed = physd_given(s, "speed");
    const uint32_t goal = crowd_read_goal_id(c, s, "goal", CROWD_NO_GOAL);
    const double speed = physd_read_double(s, "speed", 0, 0, WALKER_MAX_SPEED);
    const double2 impulse =
        physd_given(s, "impulse") ? double2_read(s, "impulse", 1e6) : (double2){0};
    TRY(physd_request_status(request));
    for (uint32_t left = candidates(c, &which), i; next_selected(c, &which, &left, &i);) {
        crowd_walker *w = &c->walkers[i];
        if (new_goal && w->goal != goal) {
            w->goal = goal;
            w->arrived = 0;
        }
        w->speed = new_speed ? speed : w->speed;
        for (int k = 0; k < 2; k++)
            w->velocity[k] =
                clamp_d(w->velocity[k] + impulse[k] / w->mass, -CROWD_MAX_SPEED, CROWD_MAX_SPEED);
    }
    return PHYSD_OK;
}

static physd_status remove_walkers(crowd *c, physd_request *request, physd_setting s) {
    const selection which = read_selection(c, s);
    TRY(physd_request_status(request));
    for (uint32_t left = candidates(c, &which), i; next_selected(c, &which, &left, &i);)
        crowd_remove_walker(c, i);
    return PHYSD_OK;
}

physd_status crowd_order(void *self, physd_request *request) {
    static const char *const names[] = {"add_walkers", "set_walkers", "remove_walkers",
                                        "set_goal",    "set_wall",    NULL};
    static physd_status (*const handlers[])(crowd *, physd_request *, physd_setting) = {
        add_walkers, set_walkers, remove_walkers, set_goal, set_wall};
    const physd_setting s = physd_request_json(request);
    return handlers[physd_read_choice(s, "type", PHYSD_REQUIRED, names)](self, request, s);
}
