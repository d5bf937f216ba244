// CRWD: a crowd on a level floor, by the social force model. See docs/laws-particles.md.
#pragma once

#include "server/laws/crowd/route.h"
#include "server/laws/swarm/cell_list.h"
#include "server/laws/swarm/sites.h"

enum { CROWD_MAX_WALKERS = 1 << 20, CROWD_MAX_GOALS = 32, CROWD_MAX_SPEED = 20 /* m/s */ };

#define CROWD_NO_GOAL UINT32_MAX

// The limits on a walker: m, kg and m/s.
#define WALKER_MIN_RADIUS 0.1
#define WALKER_MAX_RADIUS 0.5
#define WALKER_MIN_MASS 10
#define WALKER_MAX_MASS 1000
#define WALKER_MAX_SPEED 10
#define WALKER_ANKLE 0.1 // m: what is lower than this is underfoot

#define GOAL_MIN_RADIUS 0.01
#define GOAL_MAX_RADIUS 1000

// Repulsion is left out beyond this many of its ranges, where it is 0.03% of its strength.
enum { CROWD_RANGES = 8 };

// The state holds this and the next as they are, so neither has padding.
typedef struct crowd_walker {
    double2 position, velocity;
    double speed; // that it wants
    double radius, mass;
    double squeeze; // N: the sum of what pressed on its body in the last inner step
    uint32_t id, goal;
    uint64_t arrived; // 1 once it has reached a goal where walkers stay
} crowd_walker;

typedef struct crowd_goal {
    double2 position;
    double radius; // 0 while there is no such goal
    uint64_t arrivals;
    uint32_t next;  // where those who arrive go on to, or CROWD_NO_GOAL
    uint32_t leave; // 1 if they are removed
    uint64_t unused;
} crowd_goal;

_Static_assert(sizeof(crowd_walker) == 80 && sizeof(crowd_goal) == 48, "snapshots hold them");

// The constants of Helbing, Farkas and Vicsek's equations.
typedef struct crowd_model {
    double reaction_time;   // tau, s
    double repulsion;       // A, N
    double repulsion_range; // B, m
    double stiffness;       // k, N/m
    double friction;        // kappa, kg/(m s)
    double sidestep;        // ours: the share of the repulsion that turns a walker to its right
} crowd_model;

// What a substep works out for a walker.
typedef struct walker_effort {
    double2 heading; // of unit length, or zero to stand
    double2 force;
    double body_squeeze;
} walker_effort;

typedef struct walker_row {
    double position[3];
    float velocity[3];
    float radius, squeeze;
    uint32_t walker;
    int32_t goal;
    uint32_t arrived;
} walker_row;

typedef struct crowd {
    crowd_model model;
    double floor, height;
    uint64_t mask;
    uint32_t capacity;
    physd_table *table;

    floor_plan plan; // of which only `open` is state
    crowd_goal goals[CROWD_MAX_GOALS];
    crowd_walker *walkers;
    uint32_t count;
    uint32_t next_id; // where the search for a free id begins
    uint64_t seed, left;

    // All this follows from the above.
    uint32_t *place_of; // by id: 1 + its index, or 0
    crowd_route routes[CROWD_MAX_GOALS];
    bool surveyed;

    // Room to work in.
    route_front front;
    cell_list cells;
    double3 *points;
    walker_effort *efforts;
    sites sites;
    bool *seen; // by id; all false between calls
} crowd;

static inline bool crowd_has_goal(const crowd_goal *goals, uint32_t goal) {
    return goal < CROWD_MAX_GOALS && goals[goal].radius > 0;
}

// ---- forces.c -----------------------------------------------------------------------------------

// The longest inner step that is stable, if the lightest walker has that mass.
double crowd_longest_step(const crowd_model *model, double mass);

// Sets the walkers' efforts' forces, and their squeeze. The cell list must be theirs.
void crowd_find_forces(crowd *c, double dt);

// Trades impulses with the bodies that walkers touch.
void crowd_meet_bodies(crowd *c, physd_substep *step);

// ---- motion.c -----------------------------------------------------------------------------------

// The last walker takes its place.
void crowd_remove_walker(crowd *c, uint32_t index);

physd_law_result crowd_substep(void *self, physd_substep *step);

// ---- arrivals.c ---------------------------------------------------------------------------------

// Walkers who stand after the crowd's own, and are not yet counted in.
typedef struct newcomers {
    uint32_t count, next_id;
    uint64_t seed;
} newcomers;

// A lack of room is the setting's mistake.
newcomers crowd_stage(crowd *c, physd_setting s);

void crowd_admit(crowd *c, newcomers staged);

// ---- orders.c -----------------------------------------------------------------------------------

// A goal that exists, or CROWD_NO_GOAL for -1. `fallback` stands for an absent key.
uint32_t crowd_read_goal_id(const crowd *c, physd_setting s, const char *key, uint32_t fallback);

// What the setting makes of that goal. Its `next` may be any of the first `known` goals too.
crowd_goal crowd_read_goal(const crowd *c, physd_setting s, uint32_t goal, uint32_t known);

physd_status crowd_order(void *self, physd_request *request);

// ---- state.c ------------------------------------------------------------------------------------

void crowd_write_state(const void *self, physd_writer *out);
physd_state_verdict crowd_check_state(const void *self, physd_reader *in, size_t *expected);
void crowd_read_state(void *self, physd_reader *in);
