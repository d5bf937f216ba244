// Bodies: their state, and adding, changing and removing them.
#pragma once

#include "proto/schema.h"
#include "server/base/math/trig.h"
#include "server/collide/shapes/shape.h"

typedef struct simulation simulation;

typedef enum body_flag {
    BODY_SENSOR = 1 << 0,
    BODY_CAN_SLEEP = 1 << 1,
    BODY_FAST = 1 << 2,
    BODY_PARKED = 1 << 3,
    BODY_STEERED = 1 << 4, // kinematic, and on its way to its target
    BODY_LABELLED = 1 << 5,
    BODY_CHARACTER = 1 << 6,
    BODY_DISABLED = 1 << 7,
    BODY_FLAGS_END = 1 << 8,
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

    // How it responds to the solver, and what is published beside its state.
    float inverse_mass; // along the axes that are not locked
    float gravity_scale, linear_damping, angular_damping;
    vec3 inv_sqrt_inertia; // one over the square root of each principal moment; or IMMOVABLE
    uint32_t generation;   // kept when the slot empties
    quat principal_axes;
    vec3 local_center;
    uint16_t teleports;
    uint8_t type;  // physd_body_type
    uint8_t flags; // body_flag bits

    // Its last tick, for sweeps, recycling and sleep.
    quat previous_rotation;
    vec3 translation;
    float turned; // radians
    // An odometer: no point of the surface has moved further outward in the body's life. Whatever
    // stays true until the body has moved some distance notes the reading at which it expires.
    double travel;
    double box_expiry;
    uint32_t calm_ticks;
    uint32_t next_sleeper; // a sleeping island is a ring
    uint32_t locks;        // the PHYSD_LOCK_ bits in force
    uint32_t pairs;        // a list of edges

    // For the search for pairs.
    aabb box;        // padded, as it stands in the tree
    aabb paired_box; // as it was at the last search: all pairs that this overlaps exist
    uint64_t layer, mask;

    // For its contacts.
    shape shape;
    shape_extent extent;
    material material;
    float density;   // as it was given
    uint32_t joints; // a list of edges
    uint64_t user;
} body;

_Static_assert(sizeof(body) == 5 * 64, "a body is whole cache lines");

// What a sensor is filled with, in its own frame. All zeros for nothing.
typedef struct medium {
    float density, drag;
    vec3 flow, gravity;
    uint32_t has_gravity;
} medium;

static inline bool medium_exists(const medium *m) {
    return m->density > 0 || m->has_gravity;
}

// Whether a medium can fill it.
static inline bool shape_has_inside(const shape *s) {
    return shape_is_solid(s) || s->type == PHYSD_SHAPE_PLANE;
}

// The settings that most bodies leave alone, as they were given. Left alone they are all zeros, and
// are never written, so their pages cost nothing.
typedef struct rare_settings {
    float mass;                  // 0 if it follows from the shape
    vec3 center_offset, inertia; // the inertia likewise
    vec3 surface_velocity;
    float impact_threshold;
    uint16_t locks, lock_rotation;
    uint32_t group;
    vec3 one_way;
    uint8_t friction_combine, restitution_combine; // physd_combine
    uint16_t query_only;
    vec3 scale;
    vec3 unscaled; // if there is a scale: the `half` or `scale` of the shape that it was given
    medium medium;
    uint32_t vehicle; // 1 + the slot of the one that is on it
} rare_settings;

// What the passes over all pairs need of a body, kept dense.
typedef struct body_brief {
    double horizon; // its travel by the end of the coming tick, if its velocity holds
    float mass;     // 0 unless it is dynamic and not parked
    uint32_t
        node; // while it is awake: its index among the awake, and then its row in its partition
} body_brief;

// Since a body grew calm.
typedef struct calm_motion {
    vec3 shift, turn;
    vec3 middle_velocity, middle_angular_velocity; // half way through the wait for sleep
} calm_motion;

typedef struct body_label {
    char text[PHYSD_LABEL_SIZE];
} body_label;

// 1 for each of the three lowest bits that is clear, else 0.
static inline vec3 unlocked_axes(uint32_t locks) {
    return (vec3){locks & 1 ? 0 : 1, locks & 2 ? 0 : 1, locks & 4 ? 0 : 1};
}

// One that is parked or disabled stays where it is, and meets nothing.
static inline bool body_is_in_play(const body *b) {
    return !(b->flags & (BODY_PARKED | BODY_DISABLED));
}

// What nothing may pass through: it is solid, no contact moves it, and it is no character.
static inline bool body_is_level(const body *b) {
    return b->type != PHYSD_BODY_DYNAMIC && !(b->flags & (BODY_SENSOR | BODY_CHARACTER));
}

// It has yet to search, or had to go without some of what it found.
static inline bool body_lacks_pairs(const body *b) {
    return b->paired_box.min.x > b->paired_box.max.x;
}

// Its shape without the body's own scale.
static inline shape body_given_shape(const body *b, const rare_settings *q) {
    shape given = b->shape;
    if (!vec3_is_zero(q->scale))
        given.half = q->unscaled;
    return given;
}

// By world axis.
static inline vec3 body_inverse_mass(const body *b) {
    return vec3_scale(unlocked_axes(b->locks), b->inverse_mass);
}

// 1 for each world axis that it may turn about, else 0.
static inline vec3 body_freedom(const body *b) {
    return unlocked_axes(b->locks / PHYSD_LOCK_ANGULAR_X);
}

// The S of solver.h at this rotation: the inverse inertia in world axes is W = S S^T.
//
// A lock about the axis e leaves the Schur complement W - W e e^T W / (e^T W e). For S, that is a
// step of Gram-Schmidt: the locked row is projected out of the others, and then cleared.
static inline mat3 body_spin_to_world(const body *b, quat rotation) {
    const mat3 to_local = mat3_from_quat(quat_conjugate(quat_mul(rotation, b->principal_axes)));
    vec3 rows[3] = {vec3_mul(to_local.x, b->inv_sqrt_inertia),
                    vec3_mul(to_local.y, b->inv_sqrt_inertia),
                    vec3_mul(to_local.z, b->inv_sqrt_inertia)};
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!(b->locks & PHYSD_LOCK_ANGULAR_X << axis))
            continue;
        const vec3 locked = vec3_normalize_or(rows[axis], (vec3){0});
        for (uint32_t i = 0; i < 3; i++)
            rows[i] = i == axis ? (vec3){0} : vec3_reject(rows[i], locked);
    }
    return (mat3){{rows[0].x, rows[1].x, rows[2].x},
                  {rows[0].y, rows[1].y, rows[2].y},
                  {rows[0].z, rows[1].z, rows[2].z}};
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

// What set_body can give a character, and its own definition has no place for.
#define CHARACTER_BODY_SETTINGS                                                                    \
    (PHYSD_SET_BODY_FRICTION | PHYSD_SET_BODY_RESTITUTION | PHYSD_SET_BODY_IMPACT_THRESHOLD |      \
     PHYSD_SET_BODY_GROUP | PHYSD_SET_BODY_FRICTION_COMBINE | PHYSD_SET_BODY_RESTITUTION_COMBINE | \
     PHYSD_SET_BODY_ENABLED)

// These take their own reference to the shape, and never look at def->shape. A change of scale
// comes with a change of shape.
void body_add(simulation *sim, physd_body_id id, const physd_body_def *def, const shape *s);
void body_change(simulation *sim, uint32_t slot, const physd_body_def *def, field_mask changes,
                 const shape *s);
void body_remove(simulation *sim, uint32_t slot);

// What would add it as it is, but for its shape and its medium. It borrows the label.
physd_body_def body_definition(const body *b, rare_settings q, const body_label *label);

// Both take and give NULL for no medium.
medium medium_from(const physd_medium_def *def);
const physd_medium_def *medium_definition(const medium *m, physd_medium_def *room);

// Takes a body that has left the world's bounds out of play, until it is given a new position.
void body_park(simulation *sim, uint32_t slot);

// Gives it this shape, with the scale in `q`. It takes no reference.
void body_take_shape(body *b, rare_settings *q, const shape *given);

// Works out all that follows from its type, its shape and what was given. Returns its mass.
float body_weigh(body *b, const rare_settings *given);

// Of a dynamic body, in its own frame.
typedef struct mass_properties {
    float mass;
    vec3 center, moments;
    quat axes; // of the moments
} mass_properties;

mass_properties body_mass_properties(const body *b, const rare_settings *given);

// 0 unless it is dynamic. A body that is out of play has its mass, though nothing moves it.
float body_mass(const simulation *sim, uint32_t slot);

void body_set_rare_settings(simulation *sim, uint32_t slot, const rare_settings *rare);

// After a body's shape or pose has changed, or the body has gone.
void body_note_placed(simulation *sim, uint32_t slot);

// Holds a body's velocities to its locks and to the speed caps.
void body_limit_velocity(const simulation *sim, body *b);
