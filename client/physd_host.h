// The host place: a game engine's own physics, behind the calls of physd.h.
//
// The engine fills in a table of callbacks. The library keeps what the contract adds to any engine:
// checked values, slots and generations, labels, groups, tickets, filters, frames and events. So a
// callback only ever gets values within their limits, and slots that hold what it expects.
//
// Callbacks run on the caller's thread, inside its calls, and must not use that connection. They
// borrow what they are given, and may leave out any member of a result that they do not know.
#ifndef PHYSD_HOST_H
#define PHYSD_HOST_H

#include "client/physd.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

// ---- What an engine tells -----------------------------------------------------------------------

typedef struct physd_host_body {
    physd_point position;
    physd_quat rotation;
    physd_vec3 velocity, angular_velocity;
    float mass; // of a dynamic body
    bool asleep, parked;
    bool grounded; // of a character
    uint8_t reserved;
} physd_host_body;

typedef struct physd_host_joint {
    physd_vec3 position_a, position_b; // its frames, in each body's own
    physd_quat rotation_a, rotation_b;
    physd_vec3 force, torque; // on b
    float coordinate;
    bool broken; // the library then calls remove_joint
    uint8_t reserved[3];
} physd_host_joint;

// Two bodies that touch, or a sensor and a body in it.
typedef struct physd_host_touch {
    uint32_t a, b; // slots, either way round
    physd_point point;
    physd_vec3 normal; // from a to b
    float impulse;     // along the normal, over the tick
} physd_host_touch;

// Takes what a callback finds, in any order. It lasts until the callback returns.
typedef struct physd_report physd_report;

// In a hit, for something of the engine's own. The game sees a hit with a zeroed body.
#define PHYSD_NO_SLOT UINT32_MAX

// Whether the question's filter lets this body count. The reports ask for themselves, so this only
// saves work, or lets an engine that finds nothing but the nearest hit look past the others.
bool physd_report_wants(const physd_report *report, uint32_t slot);

// Of `body`, only the slot counts. The library fills in `tick` and `found`.
void physd_report_hit(physd_report *report, const physd_hit *hit, size_t size);
void physd_report_body(physd_report *report, uint32_t slot);

// A pair may come once for each of its points: the impulses add up, and the points are averaged.
void physd_report_touch(physd_report *report, const physd_host_touch *touch, size_t size);

// ---- The table ----------------------------------------------------------------------------------

// Start from zero: the struct only grows at its end, and what is 0 or NULL is not supported. A call
// that needs such a thing returns PHYSD_UNSUPPORTED. Only the first three callbacks are required.
// It also grows whenever a struct does that a callback fills in, and a library refuses a table that
// is longer than its own.
//
// One that returns a status other than PHYSD_OK must have changed nothing, and may write why into
// `error->message`. Its order is then refused.
typedef struct physd_host {
    uint32_t struct_size;
    uint32_t shape_types;   // 1 << physd_shape_type, for each that the engine has
    uint32_t body_members;  // physd_body_change bits: the members of a definition that it honours
    uint32_t joint_types;   // 1 << physd_joint_type; a gear is always refused
    uint32_t joint_members; // physd_joint_change bits
    uint32_t reserved;
    const char *name; // of the engine, for messages
    void *engine;     // the first argument of every callback, unless `open` gives another

    physd_status (*add_body)(void *engine, uint32_t slot, const physd_body_def *def,
                             physd_error *error);
    void (*remove_body)(void *engine, uint32_t slot); // or character; its joints have gone first
    void (*read_body)(void *engine, uint32_t slot, physd_host_body *out);

    // For each connection. `options` has the rate and the capacities filled in.
    physd_status (*open)(void **engine, const physd_options *options, physd_error *error);
    void (*close)(void *engine);

    // An engine that keeps its own time leaves this out, and calls physd_host_stepped.
    void (*step)(void *engine, double seconds);
    // After each tick: the bodies that moved, woke or fell asleep. Without it, all are read.
    void (*list_moved)(void *engine, physd_report *bodies);
    // After each tick: all touches. Those between bodies that sleep or are static may be left out.
    void (*list_touches)(void *engine, physd_report *touches);

    physd_status (*set_body)(void *engine, uint32_t slot, const physd_body_def *def,
                             uint32_t changes, physd_error *error);
    // For dynamic bodies only. `point` is NULL for the centre of mass. A force is for one step.
    void (*apply_impulse)(void *engine, uint32_t slot, physd_vec3 impulse,
                          const physd_point *point);
    void (*apply_torque_impulse)(void *engine, uint32_t slot, physd_vec3 impulse);
    void (*apply_force)(void *engine, uint32_t slot, physd_vec3 force, const physd_point *point);

    void (*set_gravity)(void *engine, physd_vec3 gravity); // first called with the default
    void (*set_speed_caps)(void *engine, float max_speed, float max_angular_speed);
    void (*set_bounds)(void *engine, physd_point min, physd_point max);
    void (*set_material)(void *engine, uint32_t material, float friction, float restitution,
                         float rolling_resistance);

    // Directions and rotations are of unit length. Unless `all` is set, the nearest hit is enough.
    void (*cast_ray)(void *engine, const physd_ray *ray, bool all, physd_report *hits);
    void (*cast_shape)(void *engine, const physd_ray *ray, const physd_shape_def *shape,
                       physd_quat rotation, physd_report *hits);
    void (*overlap)(void *engine, const physd_shape_def *shape, physd_point center,
                    physd_quat rotation, physd_report *bodies);

    // Says whether a shape would build, so that a group can be refused before any of it applies.
    physd_status (*check_shape)(void *engine, const physd_shape_def *def, physd_error *error);
    // Shared shapes, which a definition of type PHYSD_SHAPE_SHARED then names by `shape.slot`. The
    // bodies that have one keep it when it is removed.
    physd_status (*add_shape)(void *engine, uint32_t slot, const physd_shape_def *def,
                              physd_error *error);
    void (*remove_shape)(void *engine, uint32_t slot);

    physd_status (*add_joint)(void *engine, uint32_t slot, const physd_joint_def *def,
                              physd_error *error);
    physd_status (*set_joint)(void *engine, uint32_t slot, const physd_joint_def *def,
                              uint32_t changes, physd_error *error);
    void (*remove_joint)(void *engine, uint32_t slot);
    void (*read_joint)(void *engine, uint32_t slot, physd_host_joint *out);

    physd_status (*add_character)(void *engine, uint32_t slot, const physd_character_def *def,
                                  physd_error *error);
    physd_status (*set_character)(void *engine, uint32_t slot, const physd_character_def *def,
                                  uint32_t changes, physd_error *error);
    // The library fills in `body`, `tick`, `found`, and the generations of `ground` and the hits.
    void (*move_character)(void *engine, uint32_t slot, physd_vec3 delta, physd_moved *out);
    void (*cast_character)(void *engine, uint32_t slot, physd_point origin, physd_vec3 delta,
                           physd_report *hits);

    // The physd_character_change bits that it honours, of those from `mass` on.
    uint64_t character_members;
} physd_host;

// Makes this the host of the process's later connections that name none, so that the game's code
// need not know of it. The table is borrowed; NULL withdraws it.
void physd_offer_host(const physd_host *table);

// For an engine with no `step`, after each step of its own: a tick has passed.
physd_status physd_host_stepped(physd_connection *c);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
