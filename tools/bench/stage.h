// A benchmark scene as plain data, and what an engine must offer to run one. Also read as C++.
#pragma once

#include "client/physd.h"

#include <math.h>

// Every scene has these, and no restitution or damping.
#define STAGE_FRICTION 0.6f
#define STAGE_DENSITY 1000.f
#define STAGE_KICK_SPEED 5.f       // m/s, upward
#define STAGE_BLAST_IMPULSE 1000.f // N s for each square metre
#define STAGE_POINT_RADIUS 1e-3f   // of the ball that stands for a point
#define STAGE_WALKER_RADIUS 0.3f
#define STAGE_WALKER_HEIGHT 1.8f
#define STAGE_WALKER_STEP 0.3f // up a ledge, and down to the ground
#define STAGE_MUSCLE_HZ 15.f   // of the critically damped springs that follow a cycle

#define STAGE_CAR_MASS 1300.f
#define STAGE_CAR_SPEED 7.f // m/s
#define STAGE_CAR_LOCK 0.6f // rad, of its front wheels; all four are driven
#define STAGE_WHEEL_RADIUS 0.33f
#define STAGE_WHEEL_TRAVEL 0.165f // up from where it rests

enum { STAGE_RATE_HZ = 60, STAGE_MAX_SHAPES = 16, STAGE_CYCLE_TICKS = 60 };
enum { STAGE_MAX_HITBOXES = 512 }; // and no more walkers, where there are any

typedef struct stage_body {
    physd_point position; // none starts moving
    physd_quat rotation;
    uint32_t shape;
    bool is_static;
} stage_body;

typedef enum stage_joint_kind {
    STAGE_BALL,
    STAGE_SHOULDER, // a ball with a cone, and limits on its twist
    STAGE_KNEE,     // a hinge with limits
} stage_joint_kind;

// Its two bodies do not collide.
typedef struct stage_joint {
    uint32_t a, b;
    stage_joint_kind kind;
    physd_point anchor;
    physd_vec3 axis;
    float cone, lower, upper;
    const physd_quat *cycle; // by tick: the rotation of b against a to follow; or NULL
    uint32_t phase;          // ticks
} stage_joint;

// What each of a stage's rays asks, and the one number that answers it.
typedef enum stage_question {
    STAGE_RAY,       // the distance to its hit
    STAGE_SIGHTLINE, // 0 if it meets anything
    STAGE_SHOT,      // as a ray, but see stage_shooter and stage_shoots_through_walls
    STAGE_SWEEP,     // how far the probe gets along it
    STAGE_OVERLAP,   // the sum of the probe's depths in the bodies, at its origin
    STAGE_CLOSEST,   // the distance from its origin to the nearest body
    STAGE_BLAST,     // an explosion at its origin, with its length as the radius; no answer
} stage_question;

typedef struct limb_pose {
    physd_vec3 offset; // from its character's centre
    physd_quat rotation;
} limb_pose;

typedef struct stage {
    physd_shape_def shapes[STAGE_MAX_SHAPES]; // spheres, boxes, capsules, hulls and meshes
    stage_body *bodies;
    stage_joint *joints;
    physd_ray *rays; // cast in each tick of walkers; without those, timed in place of ticks
    uint32_t shape_count, body_count, joint_count, ray_count;
    stage_question question;
    uint32_t probe; // a shape
    uint32_t untimed_ticks;
    uint32_t first_walker;               // the bodies from here on are characters; 0 for none
    uint32_t first_car, car_count;       // these drive round the origin
    uint32_t first_hitbox, hitbox_count; // rays meet these, and then pass through the characters
    uint32_t first_restless;             // those from here on never sleep; 0 for none
    uint32_t kicks;                      // bodies thrown upward in each timed tick
    bool sleeps;
    bool is_powered;     // every joint has a cycle, and its bodies start unrotated
    bool passes_through; // no two bodies collide

    // With hitboxes: from where the walkers are, it gives their poses, and aims the stage's rays.
    void (*animate)(const struct stage *s, uint32_t tick, const physd_point *walkers,
                    physd_point *positions, physd_quat *rotations);
    const limb_pose *limb_cycle; // by tick, and then by limb
} stage;

// At 4 m/s along a wide arc; with a tick's gravity on the ground, and falling at 3 m/s off it.
static inline physd_vec3 stage_walk_velocity(uint32_t body, uint32_t tick, bool grounded) {
    const float fall = grounded ? 9.81f / STAGE_RATE_HZ : 3;
    const float heading = 2.4f * (float)body + 0.005f * (float)tick;
    const physd_vec3 velocity = {4 * cosf(heading), -fall, 4 * sinf(heading)};
    return velocity;
}

static inline physd_quat stage_target(const stage_joint *joint, uint32_t tick) {
    return joint->cycle[(tick + joint->phase) % STAGE_CYCLE_TICKS];
}

static inline bool stage_is_car(const stage *s, uint32_t body) {
    return body - s->first_car < s->car_count;
}

static inline bool stage_is_hitbox(const stage *s, uint32_t body) {
    return body - s->first_hitbox < s->hitbox_count;
}

// The body that a shot starts in, and excludes.
static inline uint32_t stage_shooter(const stage *s, uint32_t ray) {
    return 1 + ray % (s->body_count - 1);
}

// Whether its mask leaves out the static bodies.
static inline bool stage_shoots_through_walls(uint32_t ray) {
    return ray % 4 == 0;
}

static inline physd_quat stage_probe_rotation(const stage *s, uint32_t ray) {
    return s->bodies[ray % s->body_count].rotation;
}

// Where it rests: front left, front right, rear left, rear right.
static inline physd_vec3 stage_wheel(uint32_t index) {
    const physd_vec3 position = {index % 2 ? -0.8f : 0.8f, -0.25f, index < 2 ? 1.35f : -1.35f};
    return position;
}

typedef struct stage_controls {
    float throttle, steer, brake;
} stage_controls;

// A car keeps to the circle that it started on, turning left, by pure pursuit of the point on it
// that is 6 m ahead.
static inline stage_controls stage_drive(const stage_body *start, physd_point at, physd_quat q,
                                         float speed) {
    const float x = (float)at.x, z = (float)at.z, distance = sqrtf(x * x + z * z);
    const float radius =
        (float)sqrt(start->position.x * start->position.x + start->position.z * start->position.z);
    const float along = 6 / distance, out = sqrtf(radius * radius - 36) / distance - 1;
    const float to_x = out * x + along * z, to_z = out * z - along * x;
    const float left =
        to_x * (1 - 2 * (q.y * q.y + q.z * q.z)) + to_z * 2 * (q.x * q.z - q.w * q.y);
    const float angle = 2 * 2.7f * left / (to_x * to_x + to_z * to_z),
                lack = STAGE_CAR_SPEED - speed;
    const stage_controls controls = {fminf(fmaxf(lack / 2, 0), 1),
                                     fminf(fmaxf(-angle / STAGE_CAR_LOCK, -1), 1),
                                     fminf(fmaxf(-lack / 2, 0), 1)};
    return controls;
}

// Each call ends the program if it fails.
typedef struct engine {
    const char *name;
    void *(*create)(const stage *s, uint32_t threads);
    void (*destroy)(void *world);
    void (*kick)(void *world, uint32_t body);
    void (*walk)(void *world, uint32_t tick); // moves every walker, and any hitboxes
    void (*pose)(void *world, uint32_t tick); // sets every joint's target
    void (*drive)(void *world);               // sets every car's controls
    void (*step)(void *world);
    void (*cast)(void *world, float *distances);  // of the stage's rays; infinity for a miss
    void (*read)(void *world, physd_pose *poses); // by body
    uint64_t (*hash)(void *world);                // or NULL
} engine;

// A peer is a shared object that has an engine under this name.
#define PEER_SYMBOL "bench_peer"
