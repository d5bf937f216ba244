// CRWD's state as bytes: a head, then a byte for each wall that is 1 if it is open, then the
// walkers.
#include "server/laws/crowd/crowd.h"

typedef struct state_head {
    uint32_t count, next_id;
    uint64_t seed, left, unused;
    crowd_goal goals[CROWD_MAX_GOALS];
} state_head;

_Static_assert(sizeof(state_head) == 32 + CROWD_MAX_GOALS * sizeof(crowd_goal),
               "snapshots hold it");

void crowd_write_state(const void *self, physd_writer *out) {
    const crowd *c = self;
    state_head head = {.count = c->count, .next_id = c->next_id, .seed = c->seed, .left = c->left};
    memcpy(head.goals, c->goals, sizeof head.goals);
    physd_put(out, &head, sizeof head);
    physd_put(out, c->plan.open, c->plan.wall_count);
    physd_put(out, c->walkers, c->count * sizeof *c->walkers);
}

static bool is_goal_or_none(const state_head *head, uint32_t goal) {
    return goal == CROWD_NO_GOAL || crowd_has_goal(head->goals, goal);
}

static bool is_sound_head(const crowd *c, const state_head *head) {
    for (const crowd_goal *g = head->goals; g < head->goals + CROWD_MAX_GOALS; g++)
        if (g->radius != 0 && !(in_range(g->radius, GOAL_MIN_RADIUS, GOAL_MAX_RADIUS) &&
                                double2_within(g->position, c->plan.min, c->plan.max) &&
                                is_goal_or_none(head, g->next) && g->leave <= 1))
            return false;
    return head->count <= c->capacity && head->next_id < c->capacity && head->unused == 0;
}

static bool is_sound_walker(const crowd *c, const state_head *head, const crowd_walker *w) {
    const double2 fastest = {2 * CROWD_MAX_SPEED, 2 * CROWD_MAX_SPEED};
    return double2_within(w->position, c->plan.min, c->plan.max) &&
           double2_within(w->velocity, -fastest, fastest) &&
           in_range(w->speed, 0, WALKER_MAX_SPEED) &&
           in_range(w->radius, WALKER_MIN_RADIUS, WALKER_MAX_RADIUS) &&
           in_range(w->mass, WALKER_MIN_MASS, WALKER_MAX_MASS) && in_range(w->squeeze, 0, 1e30) &&
           w->id < c->capacity && is_goal_or_none(head, w->goal) && w->arrived <= 1;
}

static bool are_sound_walkers(const crowd *c, const state_head *head, physd_reader *in) {
    bool sound = true;
    for (uint32_t i = 0; sound && i < head->count; i++) {
        crowd_walker w;
        physd_get(in, &w, sizeof w);
        sound = is_sound_walker(c, head, &w) && !c->seen[w.id];
        if (sound)
            c->seen[w.id] = true;
    }
    memset(c->seen, 0, c->capacity * sizeof *c->seen);
    return sound;
}

physd_state_verdict crowd_check_state(const void *self, physd_reader *in, size_t *expected) {
    const crowd *c = self;
    state_head head;
    physd_get(in, &head, sizeof head);
    *expected = sizeof head + c->plan.wall_count + head.count * sizeof(crowd_walker);
    if (in->size != *expected)
        return PHYSD_STATE_WRONG_LENGTH;
    for (uint32_t i = 0; i < c->plan.wall_count; i++)
        if (in->bytes[in->at++] > 1)
            return PHYSD_STATE_INVALID_VALUE;
    return is_sound_head(c, &head) && are_sound_walkers(c, &head, in) ? PHYSD_STATE_OK
                                                                      : PHYSD_STATE_INVALID_VALUE;
}

// Routes are kept unless a wall or their goal has changed, so a rewind costs no search.
void crowd_read_state(void *self, physd_reader *in) {
    crowd *c = self;
    for (uint32_t i = 0; i < c->count; i++)
        c->place_of[c->walkers[i].id] = 0;
    state_head head;
    physd_get(in, &head, sizeof head);
    memcpy(c->goals, head.goals, sizeof c->goals);
    c->left = head.left;
    c->surveyed &= memcmp(c->plan.open, in->bytes + in->at, c->plan.wall_count) == 0;
    physd_get(in, c->plan.open, c->plan.wall_count);
    physd_get(in, c->walkers, head.count * sizeof *c->walkers);
    c->count = 0;
    crowd_admit(c, (newcomers){head.count, head.next_id, head.seed});
}
