// Joints: adding, changing, removing and breaking them.
#pragma once

#include "proto/joint.h"
#include "server/features/features.h"

// To the solver every joint is the same thing: a row for each of these axes that it locks, and one
// for each that has limits, a motor or a spring.
typedef enum joint_axis_id {
    AXIS_X,
    AXIS_Y,
    AXIS_Z,
    AXIS_ANGULAR_X,
    AXIS_ANGULAR_Y,
    AXIS_ANGULAR_Z,
    AXIS_CONE,
    AXIS_TWIST, // of a ball, whose angular axes are those of its spring
    JOINT_AXES,
} joint_axis_id;

enum { LINEAR_AXES = 0x07, ANGULAR_AXES = 0x38, LOCKABLE_AXES = 6 };

#define UNLIMITED 1e9f // m, rad, N or N m

// In groups of four floats, for the solver. A cone has its two half angles as `lower` and `upper`.
typedef struct joint_axis {
    float lower, upper, motor_speed, max_motor_force;
    float stiffness, damping, target, max_spring_force;
    float impulse, position;        // after the last substep
    float frequency, damping_ratio; // if above 0, each tick derives the stiffness and the damping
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
    float steady_impulse; // the least size of its linear impulse in any substep of that tick
    float impulses[LOCKABLE_AXES]; // of its locks

    uint32_t generation;                          // kept when the slot empties
    uint8_t type;                                 // physd_joint_type
    uint8_t locks, axes_used;                     // a bit for each axis
    bool motorized : 1, breakable : 1, tuned : 1; // tuned: a spring has a frequency
} joint;

_Static_assert(sizeof(joint) == 2 * 64, "a joint is whole cache lines");

// The rest, which a tick needs only where the joint says so.
typedef struct joint_controls {
    joint_axis axes[JOINT_AXES];
    quat target_rotation; // of a ball
    joint_settings settings;
    quat unsteered;                           // a's frame
    union {                                   // last, since only these two types save it
        physd_axis_def generic[GENERIC_AXES]; // as given, but with no struct_size; zeros if locked
        uint32_t geared[2];                   // the slots of a gear's joints
    };
} joint_controls;

typedef struct joint_table {
    joint *all;
    joint_controls *controls;
    edge *edges;
    uint32_t *gears; // by slot: a list, in gear_edges, of the gears on that joint
    edge *gear_edges;
    slot_set present, awake;
    uint32_t gear_count;
    bool has_breakable; // among those that this tick solves
} joint_table;

static inline joint_table *joints_of(const simulation *sim) {
    return sim->feature_states[FEATURE_JOINT];
}

// The axis of its coordinate.
joint_axis_id joint_main_axis(const joint *j);

// Whether a definition gives its frames on the bodies, not in the world.
bool joint_def_is_local(const physd_joint_def *def);

void joint_add(simulation *sim, physd_joint_id id, const physd_joint_def *def);
void joint_change(simulation *sim, uint32_t slot, const physd_joint_def *def, field_mask changes);
void joint_remove(simulation *sim, uint32_t slot); // with the gears on it

// Makes the springs of a ball, a hinge or a generic joint rest with b's frame at `rotation` in a's.
void joint_set_target(simulation *sim, uint32_t slot, quat rotation);

static inline bool joint_takes_gears(physd_joint_type type) {
    return type != PHYSD_JOINT_FIXED && type != PHYSD_JOINT_GEAR;
}

static inline bool axis_is_locked(const physd_axis_def *axis) {
    return axis->lower == 0 && axis->upper == 0;
}

// Turns the settings into what the solver reads. The features that stay keep their impulses.
void joint_configure(joint *j, joint_controls *c);

// The bare part of adding and removing, which wakes nothing.
void joint_link(simulation *sim, uint32_t slot);
void joint_unlink(simulation *sim, uint32_t slot);
