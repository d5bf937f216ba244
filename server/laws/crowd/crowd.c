// CRWD's settings, and what it shows to the world.
#include "server/laws/crowd/crowd.h"

#include "server/laws/builtin.h"

#include <stdio.h>

enum { MAX_BATCHES = 4096, DEFAULT_CAPACITY = 1 << 14 };

static crowd_model read_model(physd_setting s) {
    crowd_model model;
    model.reaction_time = physd_read_double(s, "reaction_time", 0.5, 0.01, 100);
    model.repulsion = physd_read_double(s, "repulsion", 2000, 0, 1e4);
    model.repulsion_range = physd_read_double(s, "repulsion_range", 0.08, 0.02, 0.5);
    model.stiffness = physd_read_double(s, "stiffness", 1.2e5, 1e3, 1e6);
    model.friction = physd_read_double(s, "friction", 2.4e5, 0, 1e7);
    model.sidestep = physd_read_double(s, "sidestep", 0.5, -1, 1);
    return model;
}

static void reserve(crowd *c, physd_setup *setup) {
    c->walkers = PHYSD_NEW(setup, crowd_walker, c->capacity);
    c->place_of = PHYSD_NEW(setup, uint32_t, c->capacity);
    c->seen = PHYSD_NEW(setup, bool, c->capacity);
    c->points = PHYSD_NEW(setup, double3, c->capacity);
    c->efforts = PHYSD_NEW(setup, walker_effort, c->capacity);
    c->sites.blocked = PHYSD_NEW(setup, bool, MAX_SITES);
    for (uint32_t i = 0; i < CROWD_MAX_GOALS; i++)
        c->routes[i].costs = PHYSD_NEW(setup, float, plan_cell_count(&c->plan.grid));
    route_front_reserve(&c->front, setup, &c->plan);
    c->cells.min = double2_at_height(c->plan.min, 0);
    c->cells.size = double2_at_height(c->plan.max - c->plan.min, 0);
    cell_list_reserve(&c->cells, setup, c->capacity);
    c->table = physd_add_table(
        setup, "walkers",
        "position:f64*3 velocity:f32*3 radius:f32 squeeze:f32 walker:u32 goal:i32 arrived:u32",
        sizeof(walker_row), c->capacity);
}

static void read_people(crowd *c, physd_setup *setup) {
    const physd_setting goals = physd_key(setup->settings, "goals");
    const uint32_t goal_count = physd_read_count(goals, 0, CROWD_MAX_GOALS);
    for (uint32_t i = 0; i < goal_count; i++)
        c->goals[i] = crowd_read_goal(c, physd_item(goals, i), i, goal_count);
    const physd_setting batches = physd_key(setup->settings, "walkers");
    const uint32_t batch_count = physd_read_count(batches, 0, MAX_BATCHES);
    for (uint32_t i = 0; i < batch_count && !physd_refused(setup); i++)
        crowd_admit(c, crowd_stage(c, physd_item(batches, i)));
}

static void *create(physd_setup *setup) {
    const physd_setting s = setup->settings;
    crowd *c = PHYSD_NEW(setup, crowd, 1);
    if (!c)
        return NULL;
    c->model = read_model(s);
    c->floor = physd_read_double(s, "floor", 0, -SWARM_FARTHEST, SWARM_FARTHEST);
    c->height = physd_read_double(s, "height", 1.8, WALKER_ANKLE + 2 * WALKER_MAX_RADIUS, 10);
    c->mask = swarm_read_mask(s);
    c->seed = physd_read_u32(s, "seed", 0, 0, UINT32_MAX);
    c->capacity = physd_read_u32(s, "max_walkers", DEFAULT_CAPACITY, 1, CROWD_MAX_WALKERS);
    plan_create(&c->plan, setup, WALKER_MAX_RADIUS + CROWD_RANGES * c->model.repulsion_range);
    reserve(c, setup);
    if (!physd_refused(setup))
        read_people(c, setup);
    return c;
}

static physd_step_rule step_rule(const void *self) {
    (void)self;
    return (physd_step_rule){.stepping = PHYSD_STEP_SUBCYCLE};
}

static void observe(const void *self, physd_sink *sink) {
    const crowd *c = self;
    double speeds = 0, squeeze = 0;
    for (const crowd_walker *w = c->walkers; w < c->walkers + c->count; w++) {
        speeds += double2_length(w->velocity);
        squeeze = max_d(squeeze, w->squeeze);
    }
    swarm_observe(sink, "walkers", c->count);
    swarm_observe(sink, "left", (double)c->left);
    swarm_observe(sink, "mean_speed", c->count ? speeds / c->count : 0);
    swarm_observe(sink, "max_squeeze", squeeze);
    for (uint32_t i = 0; i < CROWD_MAX_GOALS; i++) {
        if (!crowd_has_goal(c->goals, i))
            continue;
        char channel[PHYSD_CHANNEL_SIZE];
        snprintf(channel, sizeof channel, "arrivals_%u", i);
        swarm_observe(sink, channel, (double)c->goals[i].arrivals);
    }
}

static void publish(void *self, bool afresh) {
    (void)afresh;
    const crowd *c = self;
    walker_row *row = c->table->rows;
    for (const crowd_walker *w = c->walkers; w < c->walkers + c->count; w++)
        *row++ = (walker_row){.position = {w->position[0], c->floor, w->position[1]},
                              .velocity = {(float)w->velocity[0], 0, (float)w->velocity[1]},
                              .radius = (float)w->radius,
                              .squeeze = (float)w->squeeze,
                              .walker = w->id,
                              .goal = (int32_t)w->goal,
                              .arrived = (uint32_t)w->arrived};
    c->table->count = c->count;
    physd_rows_changed(c->table, 0, c->count);
}

const physd_law crowd_law = {
    PHYSD_LAW_HEAD,
    .kind = PHYSD_KIND('C', 'R', 'W', 'D'),
    .name = "crowd",
    .create = create,
    .substep = crowd_substep,
    .step_rule = step_rule,
    .observe = observe,
    .write_state = crowd_write_state,
    .check_state = crowd_check_state,
    .read_state = crowd_read_state,
    .order = crowd_order,
    .publish = publish,
};
