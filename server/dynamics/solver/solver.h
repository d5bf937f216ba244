// The solver of one partition: substepped Gauss-Seidel over soft constraints, eight at a time.
//
// Three choices keep it small and quick.
//
// Spin, not angular velocity. With S the body's principal axes, each scaled by one over the root of
// its moment, the inverse inertia is S S^T. The solver keeps the "spin" s, where w = S s. An arm
// S^T (r x n) then both measures a constraint's speed and applies its impulse, which halves what
// must be stored for it. PhysX's solver is known for the same change of variables.
//
// No pass for warm starting. What the constraints did to a body in one substep is just what their
// impulses would do again in the next, so the body notes that change and repeats it.
//
// No moving partners that do not respond. A kinematic body, or the static end of a joint, gets a
// row of its own for each constraint, as a body too heavy to move. It needs no other code, and
// ties no two constraints together.
#pragma once

#include "proto/base/isa.h"
#include "server/dynamics/solver/bundle.h"
#include "server/dynamics/solver/constraint.h"
#include "server/dynamics/solver/hub.h"

struct partition;

// Solving a bundle is one long chain of dependent steps, and a processor overlaps only chains that
// stand close together in the program. So this many go through each stage before the next.
enum { BATCH = 4 };

// Bundles that share no body, and so can be solved in any order.
typedef struct color {
    uint32_t begin, end;
    uint16_t rounds; // how often it is solved in each pass
    uint8_t feature;
    bool splits; // it is of PHASE_SPLIT
} color;

// A constraint as a damped spring, for one substep.
typedef struct softness {
    float bias_rate; // the speed at which an error is undone, for each unit of it
    float give;      // the part of its impulse that it lets go; 0 is rigid
} softness;

// The bundles of one feature.
typedef struct bundle_array {
    const constraint_kind *kind;
    const constraint_kernels *kernels;
    char *bundles;
    uint32_t count;
} bundle_array;

enum { ROOM_PLAN, ROOM_BUNDLES, ROOM_EQUALITY_PLAN, ROOM_EQUALITY_BUNDLES, ROOMS };

struct solver {
    const simulation *sim;
    workers *pool; // NULL if one thread does it all
    // Here a substep is one of the partition's own, of which `subdivision` make one of the world's.
    float h, inverse_h;
    uint32_t substep, subdivision;
    bool first_round, last_round; // of the colour in hand, in this pass
    bool splitting;               // it is split
    bool backward; // split colours go both ways in turn, or errors would grow along their cargo
    softness contact_softness; // of the colour in hand, which is one of these:
    softness usual_softness, cargo_softness;
    float touch_gap; // TOUCH_BEGIN_GAP, at the scale of this h

    // By row: the partition's bodies, then the stand-ins and the parts of hubs, then padding to a
    // whole bundle.
    uint32_t *slots;
    uint32_t member_count, row_count;
    velocity_row *velocities;
    velocity_row *moves; // the velocities of the last move; before any, the first warm start
    response_row *responses;
    shift_row *shifts; // only if there are equalities

    body_bundle *bodies;
    uint32_t body_count; // of bundles
    bundle_array constraints[FEATURES_MAX];

    color *colors;
    uint32_t color_count;
    uint32_t most_rounds;
    hub *hubs;
    uint32_t hub_count;
    uint32_t weight; // of its partition

    // See impacts.h. The arrays are by row.
    _Atomic bool can_bounce; // set by preparing
    _Atomic bool unsettled;  // by the pass in hand
    float impact_overshoot;
    velocity_row *approaches; // the velocities before the round
    velocity_row *lags;
    float *impact_times; // in the round, as parts of the substep

    scratch rooms[ROOMS]; // only these last from one plan to the next
};

typedef struct body_kernels {
    // Over a range of bundles, with the solver as context.
    job *load, *accelerate, *move, *store;
    job *conclude, *rebound; // after a round of impacts, and after the last
    vec3 (*angular_velocity)(const solver *s, uint32_t row); // between substeps
} body_kernels;

DECLARE_KERNELS(body_kernels);

// Colours the constraints of `p` and lays them out in bundles. False if memory ran out.
bool solver_plan(solver *s, const simulation *sim, const struct partition *p, workers *pool);

typedef enum pass {
    PASS_PREPARE,
    PASS_START,
    PASS_SOLVE,
    PASS_RELAX,
    PASS_DETECT, // this and the rest are of impacts
    PASS_BOUNCE,
    PASS_CONCLUDE,
    PASS_REBOUND
} pass;

void solver_over_bodies(solver *s, job *kernel);
void solver_over_colors(solver *s, pass which); // each once

void solver_begin(solver *s);
void solver_substep(solver *s); // one of the world's
void solver_end(solver *s);
