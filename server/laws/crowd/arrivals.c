// Finds places and ids for new walkers.
#include "server/laws/crowd/crowd.h"

// In m. A batch stands on a lattice with this much between them, each up to half of it off its
// site.
static const double elbow_room = 0.1;

typedef struct batch {
    crowd_walker like;
    double speed_spread;
    double2 min, max;
    uint32_t count;
    bool single; // one walker, at just that position
} batch;

static batch read_batch(const crowd *c, physd_setting s) {
    batch b = {.single =
                   physd_given(s, "position") || !(physd_given(s, "min") || physd_given(s, "max")),
               .count = 1};
    b.min = plan_read_point(&c->plan, s, b.single ? "position" : "min");
    b.max = b.single ? b.min : plan_read_point(&c->plan, s, "max");
    if (!double2_within(b.min, b.min, b.max))
        physd_refuse_setting(s, "max", "must not be below min");
    if (!b.single)
        b.count = physd_read_u32(s, "count", PHYSD_REQUIRED, 1, CROWD_MAX_WALKERS);
    b.like.goal = crowd_read_goal_id(c, s, "goal", CROWD_NO_GOAL);
    b.like.speed = physd_read_double(s, "speed", 1.34, 0, WALKER_MAX_SPEED);
    b.speed_spread = physd_read_double(s, "speed_spread", 0, 0, b.like.speed);
    b.like.radius = physd_read_double(s, "radius", 0.25, WALKER_MIN_RADIUS, WALKER_MAX_RADIUS);
    b.like.mass = physd_read_double(s, "mass", 80, WALKER_MIN_MASS, WALKER_MAX_MASS);
    return b;
}

// ---- Places -------------------------------------------------------------------------------------

static double jitter_of(const batch *b) {
    return b->single ? 0 : elbow_room / 2;
}

static bool is_clear(const floor_plan *plan, double2 point, double radius) {
    const physd_indices near = plan_segments_near(plan, point);
    for (uint32_t k = 0; k < near.count; k++) {
        const wall_segment *s = &plan->segments[near.items[k]];
        if (!plan->open[s->wall] && double2_length(double2_away(s->a, s->b, point)) < radius)
            return false;
    }
    return true;
}

// Blocks the sites that walkers or walls are in the way of, and counts the rest.
static uint32_t count_free_sites(crowd *c, const batch *b) {
    const double radius = b->like.radius + jitter_of(b) * sqrt(2);
    for (const crowd_walker *w = c->walkers; w < c->walkers + c->count; w++)
        sites_block(&c->sites, double2_at_height(w->position, 0), radius + w->radius);
    uint32_t count = 0;
    for (uint32_t i = 0; i < c->sites.count; i++) {
        c->sites.blocked[i] |=
            !is_clear(&c->plan, double2_of(sites_position(&c->sites, i)), radius);
        count += !c->sites.blocked[i];
    }
    return count;
}

static double either_way(uint64_t *seed) {
    return 2 * splitmix_random(seed) - 1;
}

// Selection sampling: every choice of sites is as likely as another.
static void place(crowd *c, const batch *b, uint32_t free_sites, uint64_t *seed) {
    for (uint32_t site = 0, placed = 0; placed < b->count; site++) {
        if (c->sites.blocked[site] || splitmix_random(seed) * free_sites-- >= b->count - placed)
            continue;
        crowd_walker *w = &c->walkers[c->count + placed++];
        *w = b->like;
        w->position = double2_of(sites_position(&c->sites, site));
        for (int i = 0; i < 2; i++)
            w->position[i] = clamp_d(w->position[i] + jitter_of(b) * either_way(seed),
                                     c->plan.min[i], c->plan.max[i]);
        w->speed = min_d(w->speed + b->speed_spread * either_way(seed), WALKER_MAX_SPEED);
    }
}

static bool find_places(crowd *c, physd_setting s, const batch *b, uint64_t *seed) {
    if (b->count > c->capacity - c->count) {
        physd_refuse_setting(s, b->single ? "position" : "count",
                             "would make %u walkers; raise max_walkers from %u",
                             c->count + b->count, c->capacity);
        return false;
    }
    if (!sites_lay(&c->sites, double2_at_height(b->min, 0), double2_at_height(b->max, 0),
                   2 * b->like.radius + elbow_room)) {
        physd_refuse_setting(s, "max", "and min hold more than %d places; split the batch",
                             MAX_SITES);
        return false;
    }
    const uint32_t free_sites = count_free_sites(c, b);
    if (free_sites >= b->count)
        place(c, b, free_sites, seed);
    else if (b->single)
        physd_refuse_setting(s, "position", "is taken: a walker or a wall is in the way");
    else
        physd_refuse_setting(s, "count", "is %u, but only %u fit between min and max", b->count,
                             free_sites);
    return free_sites >= b->count;
}

// ---- Ids ----------------------------------------------------------------------------------------

// Goes round all the ids before it comes back to one, so that a game does not mistake a newcomer
// for one who has just left.
static uint32_t draw_ids(crowd *c, uint32_t count) {
    uint32_t id = c->next_id;
    for (uint32_t i = 0; i < count; id = (id + 1) % c->capacity)
        if (!c->place_of[id])
            c->walkers[c->count + i++].id = id;
    return id;
}

static void take_ids(crowd *c, physd_setting s, uint32_t count) {
    const uint32_t first = physd_read_u32(s, "walker", 0, 0, c->capacity - count);
    for (uint32_t i = 0; i < count; i++) {
        if (c->place_of[first + i])
            physd_refuse_setting(s, "walker", "needs id %u, which is in use", first + i);
        c->walkers[c->count + i].id = first + i;
    }
}

newcomers crowd_stage(crowd *c, physd_setting s) {
    const batch b = read_batch(c, s);
    newcomers staged = {.next_id = c->next_id, .seed = c->seed};
    if (!find_places(c, s, &b, &staged.seed))
        return staged;
    staged.count = b.count;
    if (physd_given(s, "walker"))
        take_ids(c, s, b.count);
    else
        staged.next_id = draw_ids(c, b.count);
    return staged;
}

void crowd_admit(crowd *c, newcomers staged) {
    for (uint32_t i = 0; i < staged.count; i++, c->count++)
        c->place_of[c->walkers[c->count].id] = c->count + 1;
    c->next_id = staged.next_id;
    c->seed = staged.seed;
}
