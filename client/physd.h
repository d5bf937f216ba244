// libphysd: a game's connection to a physd world.
//
// A game talks to the physics in three ways, and none of them waits:
//
//   reads      come from the connection's own mirror of one whole frame; physd_update renews it
//   orders     are numbered, and applied between ticks in the order given
//   questions  are orders that return a ticket, which a later poll trades for the answer
//
// Only physd_connect, physd_reconnect, physd_wait, physd_close and the calls that end in _file may
// block. Against a daemon, reads, orders, asks and polls take no lock and make no system call. One
// thread uses a connection at a time; a process may hold several.
//
// Most calls return a physd_status, and physd_last_error then says what was wrong. A call that
// fails has changed nothing. A result is passed with its size, and an array of results with its
// capacity and the size of one item, its stride, so that a program keeps working when the structs
// grow. The call writes all of that size: what it does not know of, it zeroes.
//
// A call copies what it is given before it returns. A pointer that it gives back is the library's
// own, and is never freed by the caller. A pointer may be NULL only where that is said.
//
// Link with -lphysd, or with -lphysd-embed to be able to run the world in your own process too.
#ifndef PHYSD_H
#define PHYSD_H

#include "client/physd_traffic.h"
#include "proto/physd_types.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

// ---- Connecting ---------------------------------------------------------------------------------

typedef struct physd_connection physd_connection;

// Where the physics runs.
typedef enum physd_place {
    PHYSD_PLACE_DAEMON = 0, // in a physd process
    PHYSD_PLACE_EMBEDDED =
        1, // on the caller's thread, in manual stepping at first; needs libphysd-embed
    PHYSD_PLACE_HOST = 2, // likewise, but in the game engine's own physics: see physd_host.h
    // The daemon if it is there, else a host if there is one, else embedded where that is linked
    // in. The last two then run by the clock, as a daemon does.
    PHYSD_PLACE_ANYWHERE = 3,
} physd_place;

typedef struct physd_options {
    uint32_t struct_size;
    physd_place place;
    const char *name;        // of the daemon's world; NULL for $PHYSD_NAME, or else "default"
    uint64_t backlog_bytes;  // of orders that may queue while the physics is behind (1 GiB)
    const char *client_name; // for tools to show, cut to 31 bytes; NULL for the program's
    uint32_t timeout_ms;     // for the daemon's greeting (5,000)
    bool observer;           // may read and ask, but not order
    uint8_t reserved[3];

    // Embedded or in a host: the settings that the daemon's flags give. 0 or NULL is the default.
    uint32_t rate_hz, substeps, threads;
    uint32_t max_bodies, max_contacts, max_joints, max_shapes, max_table_mib;
    const char *simd; // holds for the whole process, and in any place for physd_scatter

    // The connection copies these two tables. The code and the texts that they point to must last.
    const struct physd_law *const *laws; // your own kinds, from physd_law.h; ends with NULL
    const struct physd_host *host;       // NULL for the one that physd_offer_host was given
} physd_options;

// `options` may be NULL for the defaults, and `error` may be NULL. The mirror starts at the world's
// latest frame, and events start from there.
physd_status physd_connect(const physd_options *options, physd_connection **out,
                           physd_error *error);

// Waits up to `timeout_ms` for the physics to take the orders given so far, and frees the
// connection whatever happens. The error says how many were lost. The caller's bodies stay,
// unless it owns them; a group that is still open does not.
physd_status physd_close(physd_connection *c, uint32_t timeout_ms, physd_error *error);

// Where the physics runs: never PHYSD_PLACE_ANYWHERE.
physd_place physd_where(const physd_connection *c);

// A sentence on why that is not the daemon, which lasts as long as the connection; NULL if it is.
const char *physd_why(const physd_connection *c);

typedef struct physd_reunion {
    uint64_t tick;        // that the world is at
    uint64_t last_tick;   // of the last frame before
    uint64_t orders_lost; // the newest ones, and any large shape whose bytes had not all arrived
    bool same_world;      // it is the same daemon, or one that recovered the world from its journal
    uint8_t reserved[7];
} physd_reunion;

// After PHYSD_DISCONNECTED, connects to the daemon of the same name again, trying for `wait_ms`.
// With 0 it tries once, which a game can afford every frame. After a failure the last frame is
// still readable. On a connection that is alive it changes nothing. `out` may be NULL.
//
// The backlog, an open group, the tickets and the unread events are dropped, and the first event is
// a PHYSD_EVENT_TIME_JUMP. Order numbers, serials and reserved slots go on. In the same world, so
// do names, and the ids of the bodies that it has.
physd_status physd_reconnect(physd_connection *c, uint32_t wait_ms, physd_reunion *out,
                             size_t size);

// Why the last failed call on this connection failed. The next failure overwrites it.
const physd_error *physd_last_error(const physd_connection *c);

// "slot_taken", for PHYSD_SLOT_TAKEN.
const char *physd_status_name(physd_status status);

// The library's release: "0.2.0".
const char *physd_version(void);

// ---- Definitions --------------------------------------------------------------------------------

// These fill in the defaults. The shorthands at the end of this file pass the size for you.
void physd_options_init(physd_options *options, size_t size);
void physd_shape_def_init(physd_shape_def *def, size_t size);
void physd_body_def_init(physd_body_def *def, size_t size);
void physd_joint_def_init(physd_joint_def *def, size_t size);
void physd_medium_def_init(physd_medium_def *def, size_t size);
void physd_axis_def_init(physd_axis_def *def, size_t size);
void physd_character_def_init(physd_character_def *def, size_t size);
void physd_vehicle_def_init(physd_vehicle_def *def, size_t size);
void physd_wheel_def_init(physd_wheel_def *def);
void physd_field_def_init(physd_field_def *def, size_t size);
void physd_filter_init(physd_filter *filter, size_t size);

// ---- Frames -------------------------------------------------------------------------------------

// Brings the mirror up to the latest frame, and moves the backlog on. Call it once a game frame.
// After PHYSD_DISCONNECTED the last frame stays readable.
physd_status physd_update(physd_connection *c);

typedef struct physd_frame_info {
    uint64_t serial;      // rises with every frame; a change while paused makes one too
    uint64_t tick;        // ticks run
    uint64_t hash;        // of the whole simulated state
    uint64_t orders;      // the frame reflects this connection's orders up to this number
    uint64_t planned_ns;  // when its tick was due, on CLOCK_MONOTONIC
    uint64_t deadline_ns; // when the next one is due; 0 in manual stepping
    uint32_t epoch;       // rises when time jumps
    bool stale;           // the last update could not catch up, and kept this older frame
    bool faulted;         // the world stands still; physd_world has the fault
    uint8_t reserved[2];
} physd_frame_info;

void physd_frame(const physd_connection *c, physd_frame_info *out, size_t size);
physd_status physd_hash(physd_connection *c, uint64_t *hash, uint64_t *tick); // `tick` may be NULL

typedef struct physd_world_info {
    uint32_t bodies, awake, contacts, joints;
    uint32_t clients; // not counting the caller
    uint32_t rate_hz, substeps, threads;
    uint32_t max_bodies, max_contacts, max_joints, max_shapes;
    physd_vec3 gravity;
    bool manual;
    uint8_t reserved[3];
    uint64_t overruns;      // times that the loop fell too far behind to catch up, and slipped
    char simd[16];          // "avx2", "neon" or "generic"
    char io[16];            // "io_uring" or "poll"; "none" when embedded
    uint64_t shortage_tick; // the last tick in which a capacity ran out, or 0
    physd_error shortage;   // which one that was
    physd_fault fault;
} physd_world_info;

void physd_world(const physd_connection *c, physd_world_info *out, size_t size);

// Unanswered questions or a backlog that keep growing mean that the physics cannot keep pace.
typedef struct physd_counter_values {
    const char *thread;      // where the physics runs: "daemon", "embedded" or "host"
    uint64_t steps, loops;   // ticks run, and turns of the physics loop
    double loop_ms;          // the time of its last stepping turn
    uint64_t asked;          // this connection's questions: given,
    uint64_t answered;       // answered,
    uint64_t in_flight;      // and still waiting
    uint64_t backlog;        // its orders that are not yet in the ring
    uint64_t events_dropped; // events that it fell too far behind to see
    uint64_t bytes_copied;   // out of a host engine; 0 elsewhere
    double silent_ms;        // since the daemon's loop last began a turn; 0 elsewhere
} physd_counter_values;

void physd_counters(physd_connection *c, physd_counter_values *out, size_t size);

// ---- Statistics ---------------------------------------------------------------------------------
//
// These are as new as the physics has them, whatever frame the mirror is at.

// Gives the records whose numbers are above `after`, oldest first, and returns how many fitted.
// The last 8,192 are kept, so a gap in the numbers means that the caller looked too rarely.
uint32_t physd_ticks(const physd_connection *c, uint64_t after, physd_tick_record *ticks,
                     uint32_t capacity, size_t stride);
void physd_timing(const physd_connection *c, physd_timing_totals *out, size_t size);

// "solve"; NULL past the last stage.
const char *physd_stage_name(physd_stage stage);

// The clients of the mirror's frame, the caller among them.
physd_status physd_clients(physd_connection *c, physd_client_info *clients, uint32_t capacity,
                           size_t stride, uint32_t *count);
physd_status physd_capacities(physd_connection *c, physd_capacity *capacities, uint32_t capacity,
                              size_t stride, uint32_t *count);

// ---- Reads --------------------------------------------------------------------------------------
//
// The caller's own changes show at once: a new body has the pose that was asked for, and a removed
// one is absent. If an array is too short, the call returns PHYSD_TOO_SMALL and sets `count` to the
// length that it needs.

typedef struct physd_body_state {
    physd_body_id body; // with its true generation
    physd_point position;
    physd_quat rotation;
    physd_vec3 velocity;
    physd_vec3 angular_velocity;
    uint64_t layer, mask, user;
    float mass; // 0 unless dynamic; PHYSD_FROM_SHAPE until the world has worked it out
    physd_body_type type;
    physd_shape_type shape;
    bool sensor;
    bool asleep;
    bool parked;  // outside the world's bounds
    bool pending; // shows an order of the caller's that the frame does not reflect yet
    bool character;
    bool grounded; // of a character; physd_grounded knows it of any body
    bool enabled, query_only;
    // Both are zero while its shape is pending.
    physd_vec3 shape_size; // full lengths of a box, sphere, or untapered capsule or cylinder; or 0
    uint64_t shape_key;    // equal for equal shapes; physd_ask_shape fetches the shape
    char label[PHYSD_LABEL_SIZE];
    // In its own frame. They are zero unless it is dynamic, and while a change to them is pending.
    physd_vec3 local_center; // of mass
    physd_vec3 inertia;      // the principal moments about that
    physd_quat inertia_axes; // turns X, Y and Z to their axes
    uint32_t group;
    physd_medium_kind medium;
} physd_body_state;

bool physd_has_body(const physd_connection *c, physd_body_id body);
physd_status physd_body(physd_connection *c, physd_body_id body, physd_body_state *out,
                        size_t size);

// PHYSD_PENDING while a mass that follows from the shape has not come back from the world.
physd_status physd_mass(physd_connection *c, physd_body_id body, float *mass);

// A character is a body too. Its position and its footing, here and in physd_body and physd_poses,
// are at least as new as its last polled move.
bool physd_has_character(const physd_connection *c, physd_body_id body);
physd_status physd_character_position(physd_connection *c, physd_body_id body,
                                      physd_point *position);
physd_status physd_character_grounded(physd_connection *c, physd_body_id body, bool *grounded);

// PHYSD_OK once a shared shape is built, PHYSD_PENDING until then.
physd_status physd_shape_ready(physd_connection *c, physd_shape_id shape);

typedef struct physd_joint_state {
    physd_joint_id joint; // with its true generation
    physd_joint_type type;
    physd_body_id a, b;
    physd_vec3 force, torque; // on b at its anchor, the mean over the last tick that it was awake
    float coordinate;
    physd_vec3 position_a, position_b; // its frames, in each body's own
    physd_quat rotation_a, rotation_b;
} physd_joint_state;

// physd_joint says PHYSD_PENDING until a new joint has come back from the world.
bool physd_has_joint(const physd_connection *c, physd_joint_id joint);
physd_status physd_joint(physd_connection *c, physd_joint_id joint, physd_joint_state *out,
                         size_t size);

// All that have come back from the world, by ascending slot.
physd_status physd_joints(physd_connection *c, physd_joint_state *joints, uint32_t capacity,
                          size_t stride, uint32_t *count);

typedef struct physd_vehicle_state {
    physd_vehicle_id vehicle; // with its true generation
    physd_body_id body;
    physd_vehicle_type type;
    uint32_t wheel_count;
    float speed; // forward, over its ground
    float rpm;
    int32_t gear;                            // -1 is reverse, and 0 neutral
    float throttle, steer, brake, handbrake; // as they were last given
    bool shifting;
    uint8_t reserved[3];
} physd_vehicle_state;

typedef struct physd_wheel_state {
    physd_point position; // in the world
    physd_quat rotation;  // it spins about its X
    float radius, width;
    float lift;             // above where it rests
    float steer;            // radians to the right
    float angular_velocity; // about its axle
    float load;             // N, along the normal
    float slip_ratio;       // above 0 if it spins faster than it rolls; -1 if it is locked
    float slip_angle;       // above 0 if it slides to the right
    physd_point point;      // where it touches the ground
    physd_vec3 normal;
    physd_vec3 force;     // of the ground on it, with the load
    physd_body_id ground; // zeroed, like the normal and the force, unless it is grounded
    uint32_t material;
    bool grounded;
    uint8_t reserved[3];
} physd_wheel_state;

// These say PHYSD_PENDING until a new vehicle has come back from the world. The wheels' poses are
// at `fraction` of the last tick, as in physd_interpolated_pose.
physd_status physd_vehicle(physd_connection *c, physd_vehicle_id vehicle, physd_vehicle_state *out,
                           size_t size);
physd_status physd_wheels(physd_connection *c, physd_vehicle_id vehicle, float fraction,
                          physd_wheel_state *wheels, uint32_t capacity, size_t stride,
                          uint32_t *count);

// All that have come back from the world, by ascending slot.
physd_status physd_vehicles(physd_connection *c, physd_vehicle_state *vehicles, uint32_t capacity,
                            size_t stride, uint32_t *count);

typedef struct physd_pose {
    physd_body_id body;
    physd_point position;
    physd_quat rotation;
} physd_pose;

// Of all bodies, in no set order.
physd_status physd_poses(physd_connection *c, physd_pose *poses, uint32_t capacity, size_t stride,
                         uint32_t *count);

// Of the bodies that were added or changed since the last such call.
physd_status physd_changed_poses(physd_connection *c, physd_pose *poses, uint32_t capacity,
                                 size_t stride, uint32_t *count);

typedef struct physd_motion {
    physd_body_id body; // zeroed, like the rest, if there is no such body
    physd_point position;
    physd_quat rotation;
    physd_vec3 velocity, angular_velocity;
    bool asleep;
    uint8_t reserved[7];
} physd_motion;

// One state for each of the `count` bodies, in their order.
physd_status physd_states(physd_connection *c, const physd_body_id *bodies, uint32_t count,
                          physd_motion *states, size_t stride);

// For drawing: poses between the last two ticks, from `fraction` 0 (the older) to 1 (the newer).
// A teleport is not smeared. A character's move is spread over the tick after it, except that a
// fraction of exactly 1 gives what physd_poses does.
#define PHYSD_BY_CLOCK (-1.f) // the part of the tick that has passed by now

physd_status physd_interpolated_pose(physd_connection *c, physd_body_id body, float fraction,
                                     physd_pose *out, size_t size);
physd_status physd_interpolated_poses(physd_connection *c, float fraction, physd_pose *poses,
                                      uint32_t capacity, size_t stride, uint32_t *count);

typedef struct physd_contact {
    physd_body_id other;
    physd_point point;
    physd_vec3 normal; // from the other body to this one: up, for a box on the ground
    float impulse;     // along the normal, over the last tick that they were awake
    bool sensor;       // an overlap with a sensor, not a touch
    uint8_t reserved[7];
    uint32_t part, other_part; // the child or triangle of each at `point`; 0 with a sensor
} physd_contact;

// What a body touches, by ascending slot.
physd_status physd_contacts(physd_connection *c, physd_body_id body, physd_contact *contacts,
                            uint32_t capacity, size_t stride, uint32_t *count);

typedef struct physd_touch {
    physd_body_id a, b;
    physd_point point;
    physd_vec3 normal; // from a to b
    float impulse;
    bool sensor; // b is in the sensor a
    uint8_t reserved[7];
    uint32_t part_a, part_b;
} physd_touch;

// Every pair that touches, once, in no set order.
physd_status physd_all_contacts(physd_connection *c, physd_touch *touches, uint32_t capacity,
                                size_t stride, uint32_t *count);

// Whether it rests on something that slopes by at most 50 degrees, or a character's own limit.
physd_status physd_grounded(physd_connection *c, physd_body_id body, bool *grounded);

// Takes the oldest unread events, of every kind, up to the mirror's frame. What does not fit stays
// for the next call. Those that were left for too long are counted in `events_dropped`.
// The begins and ends of a pair always alternate, and when none is unread they add up to the pairs
// that touch in that frame: also after connecting, a loss, a jump in time or reconnecting.
physd_status physd_contact_events(physd_connection *c, physd_event *events, uint32_t capacity,
                                  size_t stride, uint32_t *count);

// ---- Orders -------------------------------------------------------------------------------------
//
// What the library can see to be wrong fails at the call. What only the world can see comes back
// through physd_next_refusal, and a refused order has changed nothing.

// The number of the last order or question given. They count from 1.
uint64_t physd_last_order(const physd_connection *c);

// Takes the oldest unread refusal, with the number of its order. False if there is none.
bool physd_next_refusal(physd_connection *c, physd_error *out);

// In place of a slot: one that is free, from the reserved range if there is one.
#define PHYSD_FREE_SLOT UINT32_MAX

// The adds give the new id through `out`, which may be NULL. It can be used at once.
physd_status physd_add_body(physd_connection *c, uint32_t slot, const physd_body_def *def,
                            physd_body_id *out);
physd_status physd_add_static_box(physd_connection *c, uint32_t slot, physd_point position,
                                  physd_vec3 size, physd_body_id *out);
physd_status physd_add_dynamic_box(physd_connection *c, uint32_t slot, physd_point position,
                                   physd_vec3 size, float mass, physd_body_id *out);
physd_status physd_remove(physd_connection *c, physd_body_id body);

// Takes from `def` the members that `changes` names, in physd_body_change bits.
physd_status physd_set_body(physd_connection *c, physd_body_id body, const physd_body_def *def,
                            uint64_t changes);
physd_status physd_set_position(physd_connection *c, physd_body_id body, physd_point position);

// Teleports `count` bodies, all or none. With NULL for `rotations` they keep theirs.
physd_status physd_set_poses(physd_connection *c, const physd_body_id *bodies,
                             const physd_point *positions, const physd_quat *rotations,
                             uint32_t count);

// Has two bodies pass through each other, until this is undone or either is removed.
physd_status physd_ignore_pair(physd_connection *c, physd_body_id a, physd_body_id b, bool ignore);

// In N s, N m s and N, and in world axes. `point` is in world space; NULL is the centre of mass. A
// force lasts for `ticks`.
physd_status physd_apply_impulse(physd_connection *c, physd_body_id body, physd_vec3 impulse,
                                 const physd_point *point);
physd_status physd_apply_torque_impulse(physd_connection *c, physd_body_id body,
                                        physd_vec3 impulse);
physd_status physd_apply_force(physd_connection *c, physd_body_id body, physd_vec3 force,
                               const physd_point *point, uint32_t ticks);

// Pushes each dynamic body of the layers in `mask` away from `center`, by `impulse` N s for each
// square metre that faces it, is within `radius`, and has no static body as cover. The push fades
// to 0 over the last `falloff` metres of the radius. A character's next move answers it as `shove`.
physd_status physd_explode(physd_connection *c, physd_point center, float radius, float impulse,
                           float falloff, uint64_t mask);

// The body arrives after `ticks`, and stops. NULL keeps its position or its rotation.
physd_status physd_move_kinematic(physd_connection *c, physd_body_id body,
                                  const physd_point *position, const physd_quat *rotation,
                                  uint32_t ticks);

// A character takes a body's slot, and goes by physd_remove. `changes` is in physd_character_change
// bits. Resizing keeps its feet in place, and is refused with PHYSD_NO_ROOM where it would not fit.
physd_status physd_add_character(physd_connection *c, uint32_t slot, const physd_character_def *def,
                                 physd_body_id *out);
physd_status physd_set_character(physd_connection *c, physd_body_id body,
                                 const physd_character_def *def, uint64_t changes);
physd_status physd_set_character_position(physd_connection *c, physd_body_id body,
                                          physd_point position);

// A joint goes with either of its bodies, and a gear with either of its joints. `changes` is in
// physd_joint_change bits.
physd_status physd_add_joint(physd_connection *c, uint32_t slot, const physd_joint_def *def,
                             physd_joint_id *out);
physd_status physd_set_joint(physd_connection *c, physd_joint_id joint, const physd_joint_def *def,
                             uint64_t changes);
physd_status physd_remove_joint(physd_connection *c, physd_joint_id joint);

// Poses a skeleton: each joint's spring is to rest with b's frame at that rotation in a's. It takes
// balls, hinges and generic joints, and sets all or none. A target that is unchanged wakes nothing.
physd_status physd_set_joint_targets(physd_connection *c, const physd_joint_id *joints,
                                     const physd_quat *rotations, uint32_t count);

// A vehicle goes with its body. `changes` is in physd_vehicle_change bits.
physd_status physd_add_vehicle(physd_connection *c, uint32_t slot, const physd_vehicle_def *def,
                               physd_vehicle_id *out);
physd_status physd_set_vehicle(physd_connection *c, physd_vehicle_id vehicle,
                               const physd_vehicle_def *def, uint64_t changes);
physd_status physd_remove_vehicle(physd_connection *c, physd_vehicle_id vehicle);

// The controls hold until they are given again. Throttle and steer run from -1 to 1, backward and
// to the left below 0, and the brakes from 0 to 1.
physd_status physd_drive(physd_connection *c, physd_vehicle_id vehicle, float throttle, float steer,
                         float brake, float handbrake);

// For a manual gearbox: -1 is reverse, and 0 neutral. At 1 the clutch's pedal is down.
physd_status physd_shift(physd_connection *c, physd_vehicle_id vehicle, int32_t gear, float clutch);

// A shape that many bodies can share. It builds in the background and raises an event when it is
// ready; only an order that needs it sooner waits for it. Bodies keep a removed shape alive.
physd_status physd_add_shape(physd_connection *c, uint32_t slot, const physd_shape_def *def,
                             physd_shape_id *out);
physd_status physd_remove_shape(physd_connection *c, physd_shape_id shape);

// Gives a shape's or a triangle's material its own surface. Material 0 is that of the body.
physd_status physd_set_material(physd_connection *c, uint32_t material, float friction,
                                float restitution, float rolling_resistance);

physd_status physd_set_gravity(physd_connection *c, physd_vec3 gravity);
physd_status physd_set_speed_caps(physd_connection *c, float max_speed, float max_angular_speed);

// A body that leaves this box is parked.
physd_status physd_set_bounds(physd_connection *c, physd_point min, physd_point max);

// Removes every body, joint and shared shape, other clients' too.
physd_status physd_clear(physd_connection *c);

// Claims `count` body slots from `first`, in place of any earlier claim, until the connection
// closes. No other client can add a body there.
physd_status physd_reserve_slots(physd_connection *c, uint32_t first, uint32_t count);

// A body that the connection owns is removed when the connection closes, or its process dies. The
// first call concerns all the bodies and characters that it adds from here on.
physd_status physd_own_new_bodies(physd_connection *c, bool own);
physd_status physd_own_body(physd_connection *c, physd_body_id body);

// In manual stepping the clock runs no ticks.
physd_status physd_set_manual_stepping(physd_connection *c, bool manual);

// Runs the ticks as fast as they go. The caller's later orders wait behind them.
physd_status physd_step(physd_connection *c, uint32_t ticks);

// Ends the daemon.
physd_status physd_stop(physd_connection *c);

// ---- Groups -------------------------------------------------------------------------------------
//
// The orders and questions of a group are never split by a step, and apply wholly or not at all.
// If a call inside it fails, physd_end_group cancels the group and returns that failure.

physd_status physd_begin_group(physd_connection *c);

// The group applies when `tick` ticks have run, and holds up nothing while it waits. If that is
// past, it applies at once, and a refusal of status PHYSD_LATE says so.
physd_status physd_begin_group_at(physd_connection *c, uint64_t tick);

physd_status physd_end_group(physd_connection *c);
physd_status physd_cancel_group(physd_connection *c);

// ---- Scenes -------------------------------------------------------------------------------------
//
// A scene file is read once, and can then be loaded into running worlds any number of times.

typedef struct physd_scene physd_scene;

// Reads the file and those that it names. It needs no connection, so any thread may call it, and
// any may then use the scene. `error` may be NULL. Laws, fields and traffic are refused.
physd_status physd_read_scene_file(const char *path, physd_scene **out, physd_error *error);

// It may be NULL, and loads of it may be under way.
void physd_free_scene(physd_scene *scene);

// Begins to load a copy into free slots, turned about its origin and then moved to `position`. All
// of it appears between two ticks, or none does. The number, from 1, belongs to the connection. The
// call cannot be part of a group.
physd_status physd_load_scene(physd_connection *c, physd_scene *scene, physd_point position,
                              physd_quat rotation, uint32_t *number);

// This struct never grows.
typedef struct physd_scene_material {
    uint32_t in_file, in_world;
} physd_scene_material;

// The arrays are in the file's order, and last until the scene is unloaded.
typedef struct physd_loaded_scene {
    physd_array bodies;    // of physd_body_id: the bodies, and then the characters
    physd_array joints;    // of physd_joint_id
    physd_array vehicles;  // of physd_vehicle_id
    physd_array materials; // of physd_scene_material
    physd_array ignored;   // of const char *: the file's keys that set a whole world, as "gravity"
} physd_loaded_scene;

// Moves a load on, which may give orders: call it after each physd_update, for as long as it says
// PHYSD_PENDING. A load that has failed says why once, with the file and the line, and has left
// nothing to unload. `out` may be NULL.
physd_status physd_poll_scene(physd_connection *c, uint32_t number, physd_loaded_scene *out,
                              size_t size);

// Removes those of its bodies that are still there, with their joints and vehicles, or gives up a
// load that is under way. Ticks may run between the removals, unless the call is part of a group.
physd_status physd_unload_scene(physd_connection *c, uint32_t number);

// ---- Names --------------------------------------------------------------------------------------
//
// Names belong to the connection; the world knows only slots. A name goes when its owner does.
// Naming copies the text, and so may allocate. NULL takes a name away. A name that is given back
// lasts until the next call on the connection.

physd_status physd_name_body(physd_connection *c, physd_body_id body, const char *name);
physd_status physd_find_body(physd_connection *c, const char *name, physd_body_id *out);
const char *physd_body_name(const physd_connection *c, physd_body_id body); // or NULL

physd_status physd_name_shape(physd_connection *c, physd_shape_id shape, const char *name);
physd_status physd_find_shape(physd_connection *c, const char *name, physd_shape_id *out);
const char *physd_shape_name(const physd_connection *c, physd_shape_id shape); // or NULL

physd_status physd_name_joint(physd_connection *c, physd_joint_id joint, const char *name);
physd_status physd_find_joint(physd_connection *c, const char *name, physd_joint_id *out);
const char *physd_joint_name(const physd_connection *c, physd_joint_id joint); // or NULL

// ---- Questions ----------------------------------------------------------------------------------
//
// A question sees every earlier order of its connection, with no need of a step. `filter` may be
// NULL. Directions need not be of unit length.

// The number of the order that asked.
typedef uint64_t physd_ticket;

// Answered by the nearest hit: physd_poll_hit.
physd_status physd_ask_raycast(physd_connection *c, physd_point origin, physd_vec3 direction,
                               float max_distance, const physd_filter *filter,
                               physd_ticket *ticket);
physd_status physd_ask_cast_sphere(physd_connection *c, physd_point origin, physd_vec3 direction,
                                   float max_distance, float radius, const physd_filter *filter,
                                   physd_ticket *ticket);
physd_status physd_ask_cast_box(physd_connection *c, physd_point origin, physd_vec3 direction,
                                float max_distance, physd_vec3 size, physd_quat rotation,
                                const physd_filter *filter, physd_ticket *ticket);
physd_status physd_ask_cast_capsule(physd_connection *c, physd_point origin, physd_vec3 direction,
                                    float max_distance, float radius, float height,
                                    physd_quat rotation, const physd_filter *filter,
                                    physd_ticket *ticket);

// `shape` is any convex one. A hull is built for each question, unless it is a shared shape.
physd_status physd_ask_cast_shape(physd_connection *c, physd_point origin, physd_vec3 direction,
                                  float max_distance, const physd_shape_def *shape,
                                  physd_quat rotation, const physd_filter *filter,
                                  physd_ticket *ticket);

// Answered by the nearest point of any body: physd_poll_hit. A point within a body is its own
// nearest, and the normal is then the shortest way out.
physd_status physd_ask_closest_point(physd_connection *c, physd_point point, float max_distance,
                                     const physd_filter *filter, physd_ticket *ticket);

// Answered by all of one ray's hits, or by one hit or miss for each ray: physd_poll_hits. A large
// batch is spread over several turns of the physics, and each hit names its own tick.
physd_status physd_ask_raycast_all(physd_connection *c, physd_point origin, physd_vec3 direction,
                                   float max_distance, const physd_filter *filter,
                                   physd_ticket *ticket);
physd_status physd_ask_raycasts(physd_connection *c, const physd_ray *rays, uint32_t count,
                                size_t stride, const physd_filter *filter, physd_ticket *ticket);
physd_status physd_ask_filtered_raycasts(physd_connection *c, const physd_filtered_ray *rays,
                                         uint32_t count, size_t stride, const physd_filter *filter,
                                         physd_ticket *ticket);

// Answered by the bodies that overlap, by ascending slot: physd_poll_found.
physd_status physd_ask_overlap_sphere(physd_connection *c, physd_point center, float radius,
                                      const physd_filter *filter, physd_ticket *ticket);
physd_status physd_ask_overlap_box(physd_connection *c, physd_point center, physd_vec3 size,
                                   physd_quat rotation, const physd_filter *filter,
                                   physd_ticket *ticket);

// Answered by a hit for each body that a convex shape overlaps, by ascending slot:
// physd_poll_overlaps. The depth is minus the hit's distance, and moving the shape that far along
// the normal takes it out of the part that was hit.
physd_status physd_ask_overlap_shape(physd_connection *c, const physd_shape_def *shape,
                                     physd_point position, physd_quat rotation,
                                     const physd_filter *filter, physd_ticket *ticket);

// Moves a character as far as the world lets it; the caller adds gravity. Answered by how the move
// ended, which is not `found` for a missing character: physd_poll_moved. An observer may not ask
// it.
physd_status physd_ask_move_character(physd_connection *c, physd_body_id body, physd_vec3 delta,
                                      physd_ticket *ticket);

// Answered by what the character would first run into, going from `origin`: physd_poll_hit.
physd_status physd_ask_cast_character(physd_connection *c, physd_body_id body, physd_point origin,
                                      physd_vec3 delta, physd_ticket *ticket);

// These two are for drawing the world, and cannot be part of a group.
//
// Answered by a definition that would make the body's shape again: physd_poll_shape. A large one is
// sent over several turns of the physics. For a PHYSD_SHAPE_SDF it is a mesh of the present
// surface.
physd_status physd_ask_shape(physd_connection *c, physd_body_id body, physd_ticket *ticket);

// Answered by what all clients have cast since this connection last asked: physd_poll_casts. The
// world keeps only the first PHYSD_RECENT_CASTS after anyone asks, so the first answer is empty.
physd_status physd_ask_recent_casts(physd_connection *c, physd_ticket *ticket);

// A poll says PHYSD_PENDING until the answer is there, gives it once (or the reason why the
// question was refused), and says PHYSD_GONE ever after. Answers arrive in the order asked, and
// expire after 600 steps. PHYSD_WRONG_POLL and PHYSD_TOO_SMALL leave the answer in place.
physd_status physd_poll_hit(physd_connection *c, physd_ticket ticket, physd_hit *hit, size_t size);
physd_status physd_poll_hits(physd_connection *c, physd_ticket ticket, physd_hit *hits,
                             uint32_t capacity, size_t stride, uint32_t *count);
physd_status physd_poll_found(physd_connection *c, physd_ticket ticket, physd_body_id *bodies,
                              uint32_t capacity, uint32_t *count);
physd_status physd_poll_overlaps(physd_connection *c, physd_ticket ticket, physd_hit *hits,
                                 uint32_t capacity, size_t stride, uint32_t *count);
physd_status physd_poll_moved(physd_connection *c, physd_ticket ticket, physd_moved *moved,
                              size_t size);
physd_status physd_poll_casts(physd_connection *c, physd_ticket ticket, physd_cast *casts,
                              uint32_t capacity, size_t stride, uint32_t *count);

typedef struct physd_body_shape {
    uint64_t key;               // as in physd_body_state, when the question was answered
    const physd_shape_def *def; // the library's own, valid until the next call on the connection
} physd_body_shape;

physd_status physd_poll_shape(physd_connection *c, physd_ticket ticket, physd_body_shape *shape,
                              size_t size);

typedef enum physd_answer_kind {
    PHYSD_ANSWER_HIT = 0,       // one physd_hit
    PHYSD_ANSWER_HITS = 1,      // any number of them
    PHYSD_ANSWER_FOUND = 2,     // any number of physd_body_id
    PHYSD_ANSWER_MOVED = 3,     // one physd_moved
    PHYSD_ANSWER_SAVED = 4,     // one physd_saved
    PHYSD_ANSWER_SHAPE = 5,     // one physd_body_shape
    PHYSD_ANSWER_CASTS = 6,     // any number of physd_cast
    PHYSD_ANSWER_OBSERVED = 7,  // any number of physd_observation
    PHYSD_ANSWER_SAMPLES = 8,   // any number of physd_fix128
    PHYSD_ANSWER_BYTES = 9,     // a law's own
    PHYSD_ANSWER_OVERLAPS = 10, // a physd_hit for each body
} physd_answer_kind;

typedef struct physd_answer {
    physd_answer_kind kind;
    uint32_t epoch;
    uint64_t tick;     // after which the question was answered
    physd_array items; // the library's own, valid until the next call on the connection
    bool faulted;      // the world was
    uint8_t reserved[7];
} physd_answer;

// The untyped poll, which copies nothing.
physd_status physd_poll(physd_connection *c, physd_ticket ticket, physd_answer *out, size_t size);

// Gives up a ticket, answered or not. A character still moves.
physd_status physd_forget(physd_connection *c, physd_ticket ticket);

// ---- Laws and fields: see docs/laws.md ----------------------------------------------------------
//
// Laws are numbered from 0, in the order added. Removing one moves the later ones down.

physd_fix128 physd_fix128_from_double(double value);
double physd_fix128_to_double(physd_fix128 value);

// `settings` is the text of a JSON object, or NULL for none. A law's fields must come before it.
physd_status physd_add_law(physd_connection *c, const char *type, const char *settings);
physd_status physd_remove_law(physd_connection *c, uint32_t law);
physd_status physd_clear_fault(physd_connection *c);

// What the bytes mean is up to the law. The second call goes to the first law of that kind.
physd_status physd_law_order(physd_connection *c, uint32_t law, const void *bytes, size_t size);
physd_status physd_kind_order(physd_connection *c, uint32_t kind, const void *bytes, size_t size);

// The caller picks a field's id. physd_set_field takes a value for every sample.
physd_status physd_add_field(physd_connection *c, uint32_t field, const physd_field_def *def);
physd_status physd_remove_field(physd_connection *c, uint32_t field);
physd_status physd_set_field(physd_connection *c, uint32_t field, const physd_fix128 *values,
                             uint32_t count);
physd_status physd_set_samples(physd_connection *c, uint32_t field, const uint32_t *indices,
                               const physd_fix128 *values, uint32_t count);

// A `count` of 0 reads to the end.
physd_status physd_ask_read_field(physd_connection *c, uint32_t field, uint32_t first,
                                  uint32_t count, physd_ticket *ticket);
// One layer of a grid, across an axis from 0 (X) to 2 (Z). Of the other two axes the lower varies
// faster, and both go by `step` cells.
physd_status physd_ask_field_slice(physd_connection *c, uint32_t field, uint32_t axis,
                                   uint32_t layer, uint32_t step, physd_ticket *ticket);
physd_status physd_poll_samples(physd_connection *c, physd_ticket ticket, physd_fix128 *values,
                                uint32_t capacity, uint32_t *count);

physd_status physd_ask_law(physd_connection *c, uint32_t law, const void *bytes, size_t size,
                           physd_ticket *ticket);
physd_status physd_poll_bytes(physd_connection *c, physd_ticket ticket, void *bytes,
                              uint32_t capacity, uint32_t *size);

// If the world was faulted, the poll returns PHYSD_UNDECIDED.
physd_status physd_ask_observe(physd_connection *c, uint32_t law, physd_ticket *ticket);
physd_status physd_poll_observed(physd_connection *c, physd_ticket ticket,
                                 physd_observation *observations, uint32_t capacity, size_t stride,
                                 uint32_t *count);

typedef enum physd_verdict {
    PHYSD_VERDICT_HOLDS = 0,
    PHYSD_VERDICT_VIOLATED = 1,
    PHYSD_VERDICT_UNDECIDED = 2, // the observation is undecided
} physd_verdict;

// In place of physd_poll_observed: whether one channel lay from `min` to `max`.
physd_status physd_poll_test(physd_connection *c, physd_ticket ticket, const char *channel,
                             double min, double max, physd_verdict *verdict);

// These read the mirror, in which a law shows once the world has taken it.
typedef struct physd_law_info {
    uint32_t kind;
    uint32_t tables; // that it publishes
    char type[PHYSD_LAW_NAME_SIZE];
} physd_law_info;

physd_status physd_laws(physd_connection *c, physd_law_info *laws, uint32_t capacity, size_t stride,
                        uint32_t *count);
physd_status physd_find_law(physd_connection *c, uint32_t kind, uint32_t *law);

// By ascending id.
physd_status physd_fields(physd_connection *c, physd_field_info *fields, uint32_t capacity,
                          size_t stride, uint32_t *count);

// The frame's fault as a sentence, or an empty text.
void physd_describe_fault(const physd_connection *c, char *text, size_t size);

// A table that a law publishes. It is the mirror's own, and lasts until that is next updated.
typedef struct physd_table_info {
    const char *name, *columns;
    physd_array rows;
} physd_table_info;

physd_status physd_law_table(physd_connection *c, uint32_t law, const char *name,
                             physd_array *rows);
physd_status physd_law_table_at(physd_connection *c, uint32_t law, uint32_t index,
                                physd_table_info *out, size_t size);

// ---- Checkpoints, snapshots and journals --------------------------------------------------------
//
// A rewind, a restore or a seek is a jump in time. It takes effect in its turn among the caller's
// orders, raises the epoch, and raises PHYSD_EVENT_TIME_JUMP. Ticks that run again raise their
// events again. The ids of the bodies that come back work again, and those of an abandoned future
// do not. Reads show a jump only once a frame reflects it.

// Keeps the world as it is now, in memory, under a number of the caller's choosing; one that is in
// use is replaced. The numbers are world-wide. A rewind destroys no checkpoint. In a group,
// physd_checkpoint and physd_rewind can only come first.
physd_status physd_checkpoint(physd_connection *c, uint32_t checkpoint);
physd_status physd_rewind(physd_connection *c, uint32_t checkpoint);
physd_status physd_release_checkpoint(physd_connection *c, uint32_t checkpoint);

// Keeps the bodies in the layers of `mask` as each of the last `ticks` ticks left them, for a
// filter's `at` and for physd_rewind_bodies. 0 ticks keeps nothing. Another mask starts afresh.
physd_status physd_set_history(physd_connection *c, uint32_t ticks, uint64_t mask);

// Takes these bodies alone back to a tick of the history, with their joints and vehicles. Correct
// them, then give each tick's inputs again and physd_step_bodies, until they are back at the
// present. Do it all in one group: a tick of the world ends the replay.
physd_status physd_rewind_bodies(physd_connection *c, const physd_body_id *bodies, uint32_t count,
                                 uint64_t tick);

// Steps the rewound bodies alone, against the others as those were then.
physd_status physd_step_bodies(physd_connection *c, uint32_t ticks);

// Saves the world, as it is after the caller's earlier orders, into a regular file or a memfd. The
// file's old content goes. The caller may close its descriptor at once. Later orders do not wait
// for the writing, so their answers may come first. An observer may ask it.
//
// This and physd_restore make one system call, which does not block.
physd_status physd_snapshot(physd_connection *c, int descriptor, physd_ticket *ticket);

// Puts the snapshot's world, with its tick, in place of the present one. Later orders wait for it,
// but the clock does not. A file that is refused changes nothing, and the poll says why.
physd_status physd_restore(physd_connection *c, int descriptor, physd_ticket *ticket);

// For either. A snapshot is on the disk by the time that it is answered.
physd_status physd_poll_saved(physd_connection *c, physd_ticket ticket, physd_saved *saved,
                              size_t size);

// The same by path, and they wait. A snapshot replaces the file atomically: after any failure or
// crash, the path names the old file or the new one, whole. A restore that timed out may still take
// place. `saved` may be NULL.
physd_status physd_snapshot_file(physd_connection *c, const char *path, uint32_t timeout_ms,
                                 physd_saved *saved, size_t size);
physd_status physd_restore_file(physd_connection *c, const char *path, uint32_t timeout_ms,
                                physd_saved *saved, size_t size);

typedef struct physd_journal_info {
    physd_journal_state state;
    uint32_t reserved;
    uint64_t first_tick; // recording: that of the oldest snapshot. Replaying: the lowest tick
    uint64_t last_tick;  // recording: the last that is written. Replaying: the highest
    uint64_t bytes;      // on the disk
    physd_error trouble; // of status PHYSD_OK if there is none
} physd_journal_info;

void physd_journal(const physd_connection *c, physd_journal_info *out, size_t size);

// In a replay, goes to the world as that tick left it, forward or back. If the tick was run more
// than once, that is the last time.
physd_status physd_seek(physd_connection *c, uint64_t tick);

// ---- Waiting: for tools, tests and lockstep stepping --------------------------------------------

typedef enum physd_wait_kind {
    PHYSD_WAIT_TICKET = 0, // until a poll of this ticket will not say PHYSD_PENDING
    PHYSD_WAIT_ORDER = 1,  // until the mirror reflects the orders up to this number
    PHYSD_WAIT_TICK = 2,   // until the mirror is at this tick or later, past own jumps
    PHYSD_WAIT_SCENE = 3,  // until a poll of this scene will not say PHYSD_PENDING
} physd_wait_kind;

#define PHYSD_FOREVER UINT32_MAX // as a time-out

// Wakes the physics, and sleeps. Waiting for an order, a tick or a scene updates the mirror.
physd_status physd_wait(physd_connection *c, physd_wait_kind kind, uint64_t value,
                        uint32_t timeout_ms);

#pragma GCC visibility pop

// ---- Shorthands ---------------------------------------------------------------------------------

// Their parameters may be named like anything in the file that includes them.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"

// Waits until reads see every order given so far.
static inline physd_status physd_sync(physd_connection *c, uint32_t timeout_ms) {
    return physd_wait(c, PHYSD_WAIT_ORDER, physd_last_order(c), timeout_ms);
}

// Whatever body is in the slot.
static inline physd_body_id physd_slot(uint32_t slot) {
    const physd_body_id id = {slot, PHYSD_ANY_GENERATION};
    return id;
}

static inline physd_shape_id physd_shape_slot(uint32_t slot) {
    const physd_shape_id id = {slot, PHYSD_ANY_GENERATION};
    return id;
}

static inline physd_vehicle_id physd_vehicle_slot(uint32_t slot) {
    const physd_vehicle_id id = {slot, PHYSD_ANY_GENERATION};
    return id;
}

static inline physd_joint_id physd_joint_slot(uint32_t slot) {
    const physd_joint_id id = {slot, PHYSD_ANY_GENERATION};
    return id;
}

static inline physd_options physd_options_defaults(void) {
    physd_options options;
    physd_options_init(&options, sizeof options);
    return options;
}

static inline physd_body_def physd_body_defaults(void) {
    physd_body_def def;
    physd_body_def_init(&def, sizeof def);
    return def;
}

static inline physd_joint_def physd_joint_defaults(physd_joint_type type, physd_body_id a,
                                                   physd_body_id b) {
    physd_joint_def def;
    physd_joint_def_init(&def, sizeof def);
    def.type = type;
    def.a = a;
    def.b = b;
    return def;
}

static inline physd_joint_def physd_gear_defaults(physd_joint_id joint_a, physd_joint_id joint_b,
                                                  float ratio) {
    physd_joint_def def;
    physd_joint_def_init(&def, sizeof def);
    def.type = PHYSD_JOINT_GEAR;
    def.joint_a = joint_a;
    def.joint_b = joint_b;
    def.ratio = ratio;
    return def;
}

static inline physd_medium_def physd_medium_defaults(void) {
    physd_medium_def def;
    physd_medium_def_init(&def, sizeof def);
    return def;
}

static inline physd_axis_def physd_axis_defaults(void) {
    physd_axis_def def;
    physd_axis_def_init(&def, sizeof def);
    return def;
}

static inline physd_character_def physd_character_defaults(void) {
    physd_character_def def;
    physd_character_def_init(&def, sizeof def);
    return def;
}

static inline physd_wheel_def physd_wheel_defaults(float x, float y, float z, float radius) {
    const physd_vec3 position = {x, y, z};
    physd_wheel_def def;
    physd_wheel_def_init(&def);
    def.position = position;
    def.radius = radius;
    return def;
}

static inline physd_vehicle_def
physd_vehicle_defaults(physd_body_id body, const physd_wheel_def *wheels, uint32_t count) {
    const physd_array all = {wheels, count, sizeof *wheels};
    physd_vehicle_def def;
    physd_vehicle_def_init(&def, sizeof def);
    def.body = body;
    def.wheels = all;
    return def;
}

static inline physd_field_def physd_field_defaults(void) {
    physd_field_def def;
    physd_field_def_init(&def, sizeof def);
    return def;
}

static inline physd_filter physd_filter_defaults(void) {
    physd_filter filter;
    physd_filter_init(&filter, sizeof filter);
    return filter;
}

// A filter that passes over these bodies. It borrows them.
static inline physd_filter physd_excluding(const physd_body_id *bodies, uint32_t count) {
    physd_filter filter = physd_filter_defaults();
    const physd_array exclude = {bodies, count, sizeof *bodies};
    filter.exclude = exclude;
    return filter;
}

static inline physd_shape_def physd_shape_defaults(physd_shape_type type) {
    physd_shape_def def;
    physd_shape_def_init(&def, sizeof def);
    def.type = type;
    return def;
}

static inline physd_shape_def physd_sphere(float radius) {
    physd_shape_def def = physd_shape_defaults(PHYSD_SHAPE_SPHERE);
    def.radius = radius;
    return def;
}

// Of these full lengths.
static inline physd_shape_def physd_box(float x, float y, float z) {
    physd_shape_def def = physd_shape_defaults(PHYSD_SHAPE_BOX);
    const physd_vec3 size = {x, y, z};
    def.size = size;
    return def;
}

// Along Y; `height` is from tip to tip.
static inline physd_shape_def physd_capsule(float radius, float height) {
    physd_shape_def def = physd_shape_defaults(PHYSD_SHAPE_CAPSULE);
    def.radius = radius;
    def.height = height;
    return def;
}

static inline physd_shape_def physd_cylinder(float radius, float height) {
    physd_shape_def def = physd_capsule(radius, height);
    def.type = PHYSD_SHAPE_CYLINDER;
    return def;
}

// Along Y, with its tip up. Raise `top_radius` to cut the tip off.
static inline physd_shape_def physd_cone(float radius, float height) {
    physd_shape_def def = physd_cylinder(radius, height);
    def.tapered = 1;
    return def;
}

// All that is below y = 0 in its body's frame.
static inline physd_shape_def physd_plane(void) {
    return physd_shape_defaults(PHYSD_SHAPE_PLANE);
}

// These four borrow their arrays.
static inline physd_shape_def physd_hull(const physd_vec3 *points, uint32_t count) {
    physd_shape_def def = physd_shape_defaults(PHYSD_SHAPE_HULL);
    const physd_array cloud = {points, count, sizeof *points};
    def.points = cloud;
    return def;
}

static inline physd_shape_def physd_compound(const physd_child *children, uint32_t count) {
    physd_shape_def def = physd_shape_defaults(PHYSD_SHAPE_COMPOUND);
    const physd_array parts = {children, count, sizeof *children};
    def.children = parts;
    return def;
}

static inline physd_shape_def physd_mesh(const physd_vec3 *vertices, uint32_t vertex_count,
                                         const physd_triangle *triangles, uint32_t triangle_count) {
    physd_shape_def def = physd_shape_defaults(PHYSD_SHAPE_MESH);
    const physd_array corners = {vertices, vertex_count, sizeof *vertices};
    const physd_array faces = {triangles, triangle_count, sizeof *triangles};
    def.vertices = corners;
    def.triangles = faces;
    return def;
}

// `count` heights, in rows of `columns` along X.
static inline physd_shape_def physd_heightfield(const float *heights, uint32_t count,
                                                uint32_t columns, float spacing) {
    physd_shape_def def = physd_shape_defaults(PHYSD_SHAPE_HEIGHTFIELD);
    const physd_array samples = {heights, count, sizeof *heights};
    def.heights = samples;
    def.columns = columns;
    def.spacing = spacing;
    return def;
}

// Another shape, sampled as signed distances. Set `fields` to have it reshaped.
static inline physd_shape_def physd_sdf(const physd_shape_def *solid, float spacing) {
    physd_shape_def def = physd_shape_defaults(PHYSD_SHAPE_SDF);
    def.source = solid;
    def.spacing = spacing;
    return def;
}

static inline physd_shape_def physd_shared(physd_shape_id shape) {
    physd_shape_def def = physd_shape_defaults(PHYSD_SHAPE_SHARED);
    def.shape = shape;
    return def;
}

#pragma GCC diagnostic pop

#ifdef __cplusplus
}
#endif

#endif
