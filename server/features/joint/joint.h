// Joints: adding, changing, removing and breaking them.
#pragma once

#include "proto/joint.h"
#include "server/features/features.h"

// To the solver every joint is the same thing: up to six directions that are locked, and a few
// axes along which it may have limits, a motor and a spring.
enum { JOINT_LOCKS = 6, JOINT_AXES = 5 };

// The first axis is the joint's coordinate.
enum { AXIS_MAIN = 0, AXIS_WHEEL_SPIN = 1, AXIS_BALL_CONE = 1, AXIS_BALL_X = 2 };

typedef enum axis_feature {
    AXIS_LIMITS = 1 << 0,
    AXIS_MOTOR = 1 << 1,
    AXIS_SPRING = 1 << 2,
} axis_feature;

// In groups of four floats, for the solver.
typedef struct joint_axis {
    float lower, upper, motor_speed, max_motor_force;
    float stiffness, damping, target;
    float middle;      // an angle is taken within half a turn of this
    float impulses[4]; // lower, upper, motor, spring
} joint_axis;

// What every tick looks at. The solver takes it in groups of four floats.
typedef struct joint {
    _Alignas(64) struct joint_end {
        quat rotation; // of its frame in its body's, steering included
        vec3 position;
        uint32_t body;
    } ends[2];
    vec3 force; // the load on b: the mean over the last tick
    float coordinate;
    vec3 torque;
    float firmness; // in its last tick; 0 before its first
    float impulses[JOINT_LOCKS];

    uint32_t generation; // kept when the slot empties
    uint8_t type;        // physd_joint_type
    uint8_t axes_used;   // a bit for each with features
    bool motorized, breakable;
} joint;

_Static_assert(sizeof(joint) == 2 * 64, "a joint is whole cache lines");

// The rest, which a tick needs only where the joint says so.
typedef struct joint_controls {
    joint_axis axes[JOINT_AXES];
    uint8_t features[JOINT_AXES]; // axis_feature bits
    joint_settings settings;
    quat unsteered; // a's frame
} joint_controls;

typedef struct joint_table {
    joint *all;
    joint_controls *controls;
    edge *edges;
    slot_set present, awake;
    bool has_breakable; // among those that this tick solves
} joint_table;

static inline joint_table *joints_of(const simulation *sim) {
    return sim->feature_states[FEATURE_JOINT];
}

// Whether a definition gives its frames on the bodies, not in the world.
bool joint_def_is_local(const physd_joint_def *def);

void joint_add(simulation *sim, physd_joint_id id, const physd_joint_def *def);
void joint_change(simulation *sim, uint32_t slot, const physd_joint_def *def, field_mask changes);
void joint_remove(simulation *sim, uint32_t slot);

// Turns the settings into what the solver reads. The features that stay keep their impulses.
void joint_configure(joint *j, joint_controls *c);

// The bare part of adding and removing, which wakes nothing.
void joint_link(simulation *sim, uint32_t slot);
void joint_unlink(simulation *sim, uint32_t slot);
