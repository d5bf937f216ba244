// A world to run experiments in, driven through its real interface. Whatever is refused without
// being asked to be fails the test.
#pragma once

#include "server/base/math/trig.h"
#include "server/world/world.h"

#include <criterion/criterion.h>

#define DT (1.0 / 60)
#define GRAVITY 9.81

enum { RIG_EVENTS = 1 << 16 };

typedef struct rig {
    world *world;
    uint32_t bodies, joints; // the next free slots
    physd_event *events;     // all so far
    uint32_t event_count;
    physd_error error; // of the last refusal
} rig;

rig rig_open(void);
rig rig_open_at(uint32_t rate_hz);
rig rig_open_with(world_config config);
void rig_close(rig *r);

// ---- Definitions: 1 kg, friction 0.5 ------------------------------------------------------------

// These last to the end of the enclosing block.
#define SHAPE(kind, ...) \
    (&(physd_shape_def){sizeof(physd_shape_def), PHYSD_SHAPE_##kind, __VA_ARGS__})
#define SPHERE(r) SHAPE(SPHERE, .radius = (r))
#define BOX(x, y, z) SHAPE(BOX, .size = {x, y, z})
#define CUBE BOX(1, 1, 1)
#define CAPSULE(r, h) SHAPE(CAPSULE, .radius = (r), .height = (h))
#define CYLINDER(r, h) SHAPE(CYLINDER, .radius = (r), .height = (h))
#define ARRAY(items) ((physd_array){items, sizeof(items) / sizeof *(items), sizeof *(items)})

physd_body_def dynamic_at(const physd_shape_def *s, double x, double y, double z);
physd_body_def static_at(const physd_shape_def *s, double x, double y, double z);
physd_joint_def joint_between(physd_joint_type type, uint32_t a, uint32_t b, point anchor,
                              vec3 axis);

physd_joint_def gear_between(uint32_t joint_a, uint32_t joint_b, float ratio);
physd_axis_def free_axis(void);

static inline physd_joint_id joint_id(uint32_t slot) {
    return (physd_joint_id){slot, PHYSD_ANY_GENERATION};
}
static inline physd_body_id slot_id(uint32_t slot) {
    return (physd_body_id){slot, PHYSD_ANY_GENERATION};
}

// ---- Orders -------------------------------------------------------------------------------------

order order_of(op_code op);
order order_to_add(uint32_t slot, physd_body_def def);
order order_to_remove(uint32_t slot);

// Checks and applies an order, building its shape if need be.
physd_status rig_try(rig *r, const order *o, world_answer *answer);
world_answer rig_do(rig *r, const order *o);

uint32_t rig_add(rig *r, physd_body_def def);
uint32_t rig_add_floor(rig *r); // its top is at y = 0
void rig_set(rig *r, uint32_t slot, uint64_t changes, physd_body_def def);
void rig_remove(rig *r, uint32_t slot);
void rig_impulse(rig *r, uint32_t slot, vec3 impulse);
void rig_move_kinematic(rig *r, uint32_t slot, point position, quat rotation, uint32_t ticks);
void rig_gravity(rig *r, vec3 gravity);
uint32_t rig_join(rig *r, physd_joint_def def);
void rig_set_joint(rig *r, uint32_t slot, uint64_t changes, physd_joint_def def);
void rig_step(rig *r, uint32_t ticks);

// ---- Reads --------------------------------------------------------------------------------------

motion_row rig_body(const rig *r, uint32_t slot);
joint_row rig_joint(const rig *r, uint32_t slot);
load_row rig_load(const rig *r, uint32_t joint);
uint64_t rig_hash(const rig *r);
physd_hit rig_ray(rig *r, point origin, vec3 direction, float max_distance);

// The events so far of one kind between two bodies, in either order.
uint32_t rig_count(rig *r, physd_event_kind kind, uint32_t one, uint32_t other);

// The last event of a kind; it must exist.
physd_event rig_last(rig *r, physd_event_kind kind);

static inline bool is_asleep(motion_row row) {
    return row.flags & MOTION_ASLEEP;
}
static inline double distance_between(point a, point b) {
    return (double)vec3_length(point_sub(a, b));
}

#define expect_near(actual, expected, tolerance)                                      \
    expect_between(#actual, __FILE__, __LINE__, (double)(actual), (double)(expected), \
                   (double)(tolerance), (double)(tolerance))
#define expect_below(actual, limit) \
    expect_between(#actual, __FILE__, __LINE__, (double)(actual), (double)(limit), HUGE_VAL, 0)

void expect_between(const char *what, const char *file, int line, double actual, double expected,
                    double under, double over);

// A world whose snapshot is taken for damaged is lost to a restore and to its journal.
void expect_snapshot_reads(rig *r);

// ---- Chance -------------------------------------------------------------------------------------

typedef struct dice {
    uint64_t state;
} dice;

float roll(dice *d, float low, float high);
uint32_t roll_below(dice *d, uint32_t count);
vec3 roll_vec3(dice *d, float reach);
quat roll_rotation(dice *d);
