// Bodies: their state, and adding, changing and removing them.
#pragma once

#include "server/base/memory.h"
#include "server/collide/shape.h"
#include "server/math/trig.h"

typedef struct simulation simulation;

typedef enum body_flag {
    BODY_SENSOR = 1 << 0,
    BODY_CAN_SLEEP = 1 << 1,
    BODY_FAST = 1 << 2,
    BODY_PARKED = 1 << 3,
    BODY_STEERED = 1 << 4, // kinematic, and on its way to its target
    BODY_LABELLED = 1 << 5,
    BODY_CHARACTER = 1 << 6,
    BODY_FLAGS_END = 1 << 7,
} body_flag;

typedef struct material {
    float friction, restitution, rolling_resistance;
} material;

// To the solver, a body that is not dynamic is one whose inertia is beyond moving.
#define IMMOVABLE 0x1p-40f

// Laid out by cache line, for the stage that reads it. The solver transposes groups of four floats
// into lanes, which is why a vector and a number share each group.
typedef struct body {
    // The state, all of which is hashed.
    _Alignas(64) point center; // of mass
    quat rotation;
    vec3 velocity;
    vec3 angular_velocity;

    // How it responds to the solver.
    vec3 inverse_mass; // by world axis; 0 where locked
    float gravity_scale;
    vec3 agility; // one over the square root of each principal moment; or IMMOVABLE
    float linear_damping;
    vec3 freedom; // 1 for each world axis that it may turn about, else 0
    float angular_damping;
    quat principal_axes;

    // Its last tick, for sweeps, recycling and sleep.
    vec3 local_center;
    float turned; // radians
    quat previous_rotation;
    vec3 translation;
    uint32_t calm_ticks;
    // An odometer: no point of the surface has moved further outward in the body's life. Whatever
    // stays true until the body has moved some distance notes the reading at which it expires.
    double travel;
    double box_expiry;

    // For the search for pairs.
    aabb box;        // padded, as it stands in the tree
    aabb paired_box; // as it was at the last search: all pairs that this overlaps exist
    uint64_t layer, mask;

    // For its contacts.
    shape shape;
    shape_extent extent;
    material material;
    vec3 surface_velocity;
    float impact_threshold;

    uint32_t generation;    // kept when the slot empties
    uint32_t pairs, joints; // lists of edges
    uint32_t next_sleeper;  // a sleeping island is a ring
    uint16_t teleports;
    uint8_t type;  // physd_body_type
    uint8_t flags; // body_flag bits

    // As they were given, since changing one works the mass out again from all of them.
    struct mass_settings {
        float mass, density;
        vec3 center_offset, inertia;
        uint16_t locks, lock_rotation;
    } given;
    uint64_t user;
} body;

_Static_assert(sizeof(body) == 6 * 64, "a body is whole cache lines");

// What the passes over all pairs need of a body, kept dense.
typedef struct body_brief {
    double horizon; // its travel by the end of the coming tick, if its velocity holds
    float mass;     // 0 unless it is dynamic and not parked
    uint32_t node;  // while it is awake: its index among the awake, and then its row in its group
} body_brief;

// Since a body grew calm.
typedef struct calm_motion {
    vec3 shift, turn;
} calm_motion;

typedef struct body_label {
    char text[PHYSD_LABEL_SIZE];
} body_label;

// The three lines that hashing and publishing read.
static inline __attribute__((always_inline)) void body_prefetch_motion(const body *b) {
    prefetch(&b->center, 1);
    prefetch(&b->local_center, 1);
    prefetch(&b->generation, 1);
}

// Where its shape's origin is.
static inline point body_position(const body *b) {
    return point_add(b->center, vec3_neg(quat_rotate(b->rotation, b->local_center)));
}

// Its shape's pose, as seen from `origin`.
static inline pose body_pose(const body *b, point origin) {
    return (pose){vec3_sub(point_sub(b->center, origin), quat_rotate(b->rotation, b->local_center)),
                  b->rotation};
}

// The axis and angle of its last tick.
static inline vec3 body_last_turn(const body *b) {
    return b->turned > 0 ? quat_to_turn(quat_mul(b->rotation, quat_conjugate(b->previous_rotation)))
                         : (vec3){0};
}

static inline vec3 body_velocity_at(const body *b, point p) {
    return vec3_add(b->velocity, vec3_cross(b->angular_velocity, point_sub(p, b->center)));
}

// These take their own reference to the shape, and never look at def->shape.
void body_add(simulation *sim, physd_body_id id, const physd_body_def *def, const shape *s);
void body_change(simulation *sim, uint32_t slot, const physd_body_def *def, uint32_t changes,
                 const shape *s);
void body_remove(simulation *sim, uint32_t slot);

// Takes a body that has left the world's bounds out of play, until it is given a new position.
void body_park(simulation *sim, uint32_t slot);

// Works out all that follows from its type, its shape and what was given. Returns its mass.
float body_weigh(body *b);

// After a body's shape or pose has changed, or the body has gone.
void body_note_placed(simulation *sim, uint32_t slot);

// Holds a body's velocities to its locks and to the speed caps.
void body_limit_velocity(const simulation *sim, body *b);
