// The public vocabulary of physd: numbers, ids, statuses, definitions and results.
//
// Units are metres, kilograms, seconds and radians. Y is up, and the axes are right-handed.
//
// A struct grows only at its end, and has no padding but its `reserved` members, which are zero.
// A definition states its own size, and a call that fills in results is told theirs. So a program
// works with every later library, and with an earlier one too while it leaves the members that
// this lacks at 0, which is always their default. Numbers, ids and physd_array never grow.
// Enumerations gain values: pass over a status, an event or a type that you do not know.
#ifndef PHYSD_TYPES_H
#define PHYSD_TYPES_H

#include <stdbool.h>
#include <stdint.h>

// ---- Numbers ------------------------------------------------------------------------------------

typedef struct physd_vec3 {
    float x, y, z;
} physd_vec3;

// A place in the world.
typedef struct physd_point {
    double x, y, z;
} physd_point;

// A rotation. Any length but zero is accepted, and normalised.
typedef struct physd_quat {
    float x, y, z, w;
} physd_quat;

// `count` items that lie `stride` bytes apart. A call that is given one copies the items before it
// returns. In one that it gives back they may have grown, so step through them by the stride.
typedef struct physd_array {
    const void *items;
    uint32_t count;
    uint32_t stride;
} physd_array;

// ---- Ids ----------------------------------------------------------------------------------------

// An id is a slot, which the caller picks, and a generation, which tells the slot's successive
// occupants apart. A zeroed id names nothing.
#define PHYSD_ANY_GENERATION UINT32_MAX // whatever is in the slot when the order is applied

typedef struct physd_body_id {
    uint32_t slot, generation;
} physd_body_id;

typedef struct physd_shape_id {
    uint32_t slot, generation;
} physd_shape_id;

typedef struct physd_joint_id {
    uint32_t slot, generation;
} physd_joint_id;

typedef struct physd_vehicle_id {
    uint32_t slot, generation;
} physd_vehicle_id;

// ---- Statuses -----------------------------------------------------------------------------------

typedef enum physd_status {
    PHYSD_OK = 0,
    PHYSD_PENDING = 1,        // no answer yet
    PHYSD_GONE = 2,           // the ticket was read, forgotten or has expired
    PHYSD_INVALID = 3,        // a value is malformed or past its limit
    PHYSD_OUT_OF_RANGE = 4,   // a slot is beyond the world's capacity
    PHYSD_SLOT_TAKEN = 5,     // the slot is occupied, or reserved by another client
    PHYSD_NOT_FOUND = 6,      // no such body, shape, joint or name
    PHYSD_NAME_IN_USE = 7,    // of a body or of a world
    PHYSD_CAPACITY = 8,       // a capacity ran out; the message names it
    PHYSD_NO_MEMORY = 9,      // the system refused memory
    PHYSD_WRONG_POLL = 10,    // the ticket holds another kind of answer
    PHYSD_TOO_SMALL = 11,     // the buffer is too short for the result
    PHYSD_NO_DAEMON = 12,     // nothing listens under that name
    PHYSD_WRONG_VERSION = 13, // the other side speaks another protocol or format version
    PHYSD_DISCONNECTED = 14,  // the daemon has gone
    PHYSD_DENIED = 15,        // an observer gave an order, or the user is not admitted
    PHYSD_TIMEOUT = 16,       // the wait ran out
    PHYSD_LATE = 17,          // a group was applied after the tick that it named
    PHYSD_UNSUPPORTED = 18,   // the physics does not know this order
    PHYSD_IO = 19,            // a system call failed
    PHYSD_NO_ROOM = 20,       // a character does not fit there
    PHYSD_FAULTED = 21,       // the world stands still until its fault is cleared
    PHYSD_FAULT_RAISED = 22,  // the tick ran to its end, and left the world faulted
    PHYSD_UNDECIDED = 23,     // nothing can be observed of a faulted world
} physd_status;

#define PHYSD_MESSAGE_SIZE 240

// What went wrong. This struct never grows.
typedef struct physd_error {
    physd_status status;
    uint32_t reserved;
    uint64_t order; // the number of the refused order, or 0
    char message[PHYSD_MESSAGE_SIZE];
} physd_error;

// ---- Shapes -------------------------------------------------------------------------------------

typedef enum physd_shape_type {
    PHYSD_SHAPE_SPHERE = 0,      // radius
    PHYSD_SHAPE_BOX = 1,         // size
    PHYSD_SHAPE_CAPSULE = 2,     // radius, height, top_radius
    PHYSD_SHAPE_CYLINDER = 3,    // radius, height, top_radius
    PHYSD_SHAPE_HULL = 4,        // points
    PHYSD_SHAPE_COMPOUND = 5,    // children
    PHYSD_SHAPE_MESH = 6,        // vertices, triangles, materials
    PHYSD_SHAPE_HEIGHTFIELD = 7, // heights, columns, spacing, materials, holes
    PHYSD_SHAPE_SHARED = 8,      // shape
    PHYSD_SHAPE_SDF = 9, // spacing, origin, fields; distances, columns and rows, or source and size
    PHYSD_SHAPE_PLANE = 10, // all that is below y = 0
} physd_shape_type;

typedef struct physd_triangle {
    uint32_t corners[3]; // indices of vertices, counter-clockwise seen from outside
} physd_triangle;

typedef struct physd_shape_def {
    uint32_t struct_size;
    physd_shape_type type;
    uint32_t material; // reported in hits
    float radius;
    float height;          // along Y, end to end
    physd_vec3 size;       // full lengths
    physd_array points;    // of physd_vec3: any cloud that has a volume
    physd_array children;  // of physd_child
    physd_array vertices;  // of physd_vec3
    physd_array triangles; // of physd_triangle
    physd_array materials; // of uint32_t: none, or one for each triangle or heightfield cell
    physd_array heights;   // of float, row by row: X varies fastest, the first is at the origin
    uint32_t columns;      // samples in a row of heights
    float spacing;         // between samples
    physd_shape_id shape;  // a shared shape

    // A signed-distance shape has a sample in the middle of each cell of a grid.
    physd_array distances;                // of float, below 0 inside: X varies fastest, then Y
    uint32_t rows;                        // samples along Y; `columns` are those along X
    physd_vec3 origin;                    // the grid's lower corner
    const struct physd_shape_def *source; // sampled in place of `distances`, over `size` if given
    physd_array fields; // of uint32_t: grid fields that are added to the distances

    physd_array holes; // of uint32_t: the cells that a heightfield lacks
    float top_radius;  // at +Y, with `radius` at -Y. It counts if it is above 0, or `tapered` is 1
    uint32_t tapered;
    physd_vec3 scale; // of any type; a negative factor mirrors. All 0 for none
    uint32_t reserved;
} physd_shape_def;

// A part of a compound: any shape but a plane or an sdf. To scale it, set the `scale` of its shape.
// This struct never grows.
typedef struct physd_child {
    const physd_shape_def *shape;
    physd_vec3 position;
    physd_quat rotation;
    uint32_t : 32;
} physd_child;

// ---- Bodies -------------------------------------------------------------------------------------

typedef enum physd_body_type {
    PHYSD_BODY_DYNAMIC = 0,   // moved by forces and contacts
    PHYSD_BODY_STATIC = 1,    // never moves by itself
    PHYSD_BODY_KINEMATIC = 2, // moves as it is told, and nothing can stop it
} physd_body_type;

// World axes along or about which a body cannot move.
typedef enum physd_lock {
    PHYSD_LOCK_X = 1 << 0,
    PHYSD_LOCK_Y = 1 << 1,
    PHYSD_LOCK_Z = 1 << 2,
    PHYSD_LOCK_ANGULAR_X = 1 << 3,
    PHYSD_LOCK_ANGULAR_Y = 1 << 4,
    PHYSD_LOCK_ANGULAR_Z = 1 << 5,
} physd_lock;

// How a pair's friction or restitution follows from those of its two surfaces. Where the bodies
// disagree, the later in this list holds.
typedef enum physd_combine {
    PHYSD_COMBINE_DEFAULT = 0,   // geometric for friction, and maximum for restitution
    PHYSD_COMBINE_GEOMETRIC = 1, // the square root of the product
    PHYSD_COMBINE_AVERAGE = 2,
    PHYSD_COMBINE_MINIMUM = 3,
    PHYSD_COMBINE_MULTIPLY = 4,
    PHYSD_COMBINE_MAXIMUM = 5,
} physd_combine;

#define PHYSD_LABEL_SIZE 48     // bytes of UTF-8, with the closing zero
#define PHYSD_FROM_SHAPE (-1.f) // a mass or inertia that follows from the shape

// What a sensor's shape is filled with. Start from physd_medium_defaults(), which is still water.
typedef struct physd_medium_def {
    uint32_t struct_size;
    float density;      // kg/m^3, or PHYSD_NONE for 1000; but with a gravity, for 0
    physd_vec3 flow;    // its velocity, in the sensor's frame
    float drag;         // the drag coefficient of a flat face
    physd_vec3 gravity; // in the sensor's frame, or PHYSD_NONE in all three for the world's
} physd_medium_def;

// A medium as a body's state shows it.
typedef enum physd_medium_kind {
    PHYSD_MEDIUM_NONE = 0,
    PHYSD_MEDIUM_LIQUID = 1,  // of 100 kg/m^3 or more
    PHYSD_MEDIUM_GAS = 2,     // thinner
    PHYSD_MEDIUM_GRAVITY = 3, // and no fluid
} physd_medium_kind;

typedef struct physd_body_def {
    uint32_t struct_size;
    physd_body_type type;
    const physd_shape_def *shape;
    physd_point position; // of the shape's origin
    physd_quat rotation;
    physd_vec3 velocity;         // of the centre of mass
    physd_vec3 angular_velocity; // rad/s, in world axes
    float mass;                  // or PHYSD_FROM_SHAPE, for density times volume
    float density;               // kg/m^3
    physd_vec3 center_offset; // moves the centre of mass from the shape's own, in the body's frame
    physd_vec3 inertia;       // kg m^2 about the body's axes, or PHYSD_FROM_SHAPE in all three
    float friction;           // a pair's is the geometric mean, or by friction_combine
    float restitution;        // a pair's is the larger, or by restitution_combine
    float rolling_resistance; // torque over load and radius; a pair's is the larger
    float linear_damping;     // per second
    float angular_damping;    // per second
    float gravity_scale;
    physd_vec3 surface_velocity; // of a conveyor's skin, in the body's frame
    float impact_threshold;      // N s: an impulse above this raises an impact event; 0 for none
    uint64_t layer;              // two bodies collide if each one's mask admits the other's layer
    uint64_t mask;
    uint64_t user;     // the caller's own bits
    const char *label; // for people who inspect the world; may be NULL
    uint32_t locks;    // physd_lock bits
    bool lock_rotation;
    bool sensor; // reports overlaps, and stops nothing
    bool can_sleep;
    bool fast; // also swept against moving bodies

    uint32_t group; // bodies with the same one, other than 0, do not collide
    physd_combine friction_combine, restitution_combine;
    physd_vec3 one_way; // in the body's frame: it is solid only from that side; 0 for all sides
    bool enabled;       // without it, the body stays where it is and nothing sees it
    bool asleep;        // it starts so, or is put to sleep or woken
    bool query_only;    // questions see it, and nothing else does: a hitbox
    uint8_t reserved[5];

    physd_vec3 scale; // of its shape, along its own axes; a negative factor mirrors
    uint32_t reserved_after_scale;
    const physd_medium_def *medium; // of a sensor that is not dynamic; or NULL
} physd_body_def;

// The members of a physd_body_def that physd_set_body takes.
typedef enum physd_body_change {
    PHYSD_SET_BODY_TYPE = 1 << 0,
    PHYSD_SET_BODY_SHAPE = 1 << 1,
    PHYSD_SET_BODY_POSITION = 1 << 2,
    PHYSD_SET_BODY_ROTATION = 1 << 3,
    PHYSD_SET_BODY_VELOCITY = 1 << 4,
    PHYSD_SET_BODY_ANGULAR_VELOCITY = 1 << 5,
    PHYSD_SET_BODY_MASS = 1 << 6,
    PHYSD_SET_BODY_DENSITY = 1 << 7,
    PHYSD_SET_BODY_CENTER_OFFSET = 1 << 8,
    PHYSD_SET_BODY_INERTIA = 1 << 9,
    PHYSD_SET_BODY_FRICTION = 1 << 10,
    PHYSD_SET_BODY_RESTITUTION = 1 << 11,
    PHYSD_SET_BODY_ROLLING_RESISTANCE = 1 << 12,
    PHYSD_SET_BODY_LINEAR_DAMPING = 1 << 13,
    PHYSD_SET_BODY_ANGULAR_DAMPING = 1 << 14,
    PHYSD_SET_BODY_GRAVITY_SCALE = 1 << 15,
    PHYSD_SET_BODY_SURFACE_VELOCITY = 1 << 16,
    PHYSD_SET_BODY_IMPACT_THRESHOLD = 1 << 17,
    PHYSD_SET_BODY_LAYER = 1 << 18,
    PHYSD_SET_BODY_MASK = 1 << 19,
    PHYSD_SET_BODY_USER = 1 << 20,
    PHYSD_SET_BODY_LABEL = 1 << 21,
    PHYSD_SET_BODY_LOCKS = 1 << 22,
    PHYSD_SET_BODY_LOCK_ROTATION = 1 << 23,
    PHYSD_SET_BODY_SENSOR = 1 << 24,
    PHYSD_SET_BODY_CAN_SLEEP = 1 << 25,
    PHYSD_SET_BODY_FAST = 1 << 26,
    PHYSD_SET_BODY_ENABLED = 1 << 27,
    PHYSD_SET_BODY_ASLEEP = 1 << 28,
    PHYSD_SET_BODY_GROUP = 1 << 29,
    PHYSD_SET_BODY_FRICTION_COMBINE = 1 << 30,
} physd_body_change;

// The rest, which an enum cannot hold.
#define PHYSD_SET_BODY_RESTITUTION_COMBINE (UINT64_C(1) << 31)
#define PHYSD_SET_BODY_ONE_WAY (UINT64_C(1) << 32)
#define PHYSD_SET_BODY_QUERY_ONLY (UINT64_C(1) << 33)
#define PHYSD_SET_BODY_SCALE (UINT64_C(1) << 34)
#define PHYSD_SET_BODY_MEDIUM (UINT64_C(1) << 35)

// ---- Joints -------------------------------------------------------------------------------------

// A joint holds a frame on b to a frame on a. Its axis is the X of both. Its coordinate, which
// limits, motor and spring act on, is 0 where the frames agree, and grows as b moves along the
// axis or turns about it.
typedef enum physd_joint_type {
    PHYSD_JOINT_BALL = 0,   // turns freely; the coordinate is its twist
    PHYSD_JOINT_HINGE = 1,  // turns about the axis
    PHYSD_JOINT_SLIDER = 2, // moves along the axis
    PHYSD_JOINT_FIXED = 3,  // does neither
    PHYSD_JOINT_DISTANCE =
        4,                 // a rod; with limits, a spring or a motor, the coordinate is its length
    PHYSD_JOINT_WHEEL = 5, // b spins about the axis, by the motor, and travels along Y of a's frame
    PHYSD_JOINT_GENERIC = 6, // has `axes`; the coordinate is that of the first that is not locked
    PHYSD_JOINT_GEAR = 7, // ties the coordinates of two joints; its own is how far it has slipped
} physd_joint_type;

#define PHYSD_NONE 3e38f // no limit, or no value given

// One axis of a generic joint, with the members of a physd_joint_def that have the same names.
// Start from physd_axis_defaults(), which is free. With both limits at 0 it is locked.
typedef struct physd_axis_def {
    uint32_t struct_size;
    float lower, upper;
    float motor_speed, max_motor_force;
    float stiffness, damping, target;
    float frequency, damping_ratio, max_spring_force;
} physd_axis_def;

// Along and about the axes of a's frame. One that is NULL is locked; physd_set_joint leaves such a
// one as it is, and replaces the others whole.
typedef struct physd_joint_axes {
    const physd_axis_def *x, *y, *z, *angular_x, *angular_y, *angular_z;
} physd_joint_axes;

typedef struct physd_swing_limits {
    float about_y, about_z; // the half angles of an elliptical cone
} physd_swing_limits;

typedef struct physd_joint_def {
    uint32_t struct_size;
    physd_joint_type type;
    physd_body_id a, b;

    // The frames, in the world as the bodies stand...
    physd_point anchor;   // by default b's position, or for a distance joint a's
    physd_point anchor_b; // where b's frame is elsewhere; for a distance joint, b's position
    physd_vec3 axis;
    physd_vec3 suspension_axis; // their Y, along which a wheel travels
    // ...or in each body's own frame, if `local` is set or any of these is given.
    physd_vec3 position_a, position_b;
    physd_quat rotation_a, rotation_b;

    float lower, upper;              // limits of the coordinate; angles lie within -pi to pi
    float cone_angle;                // how far a ball's axis may swing from a's
    float motor_speed;               // of the coordinate
    float max_motor_force;           // or torque; 0 for no motor. At speed 0 it is friction
    float stiffness, damping;        // of the spring, in N/m and N s/m, or N m/rad and N m s/rad
    float target;                    // the coordinate at which the spring rests
    float length;                    // the same for a distance joint; by default the present one
    float steering_angle;            // of a wheel, about Y
    float break_force, break_torque; // above either it breaks; by default PHYSD_NONE
    bool collide;                    // whether a and b still do
    bool local;
    uint8_t reserved[6];

    float frequency, damping_ratio;  // in Hz, and 1 by default: in place of stiffness and damping
    float max_spring_force;          // or torque; by default PHYSD_NONE. At 0 the spring is limp
    physd_quat target_rotation;      // b's frame in a's, at which a ball's spring rests
    physd_swing_limits swing_limits; // of a ball or a generic joint
    float ratio;                     // a gear changes joint_b's coordinate by this times joint_a's
    physd_joint_id joint_a, joint_b; // of a gear, which has no a or b
    physd_joint_axes axes;           // of a generic joint
} physd_joint_def;

// The members of a physd_joint_def that physd_set_joint takes.
typedef enum physd_joint_change {
    PHYSD_SET_JOINT_LOWER = 1 << 0,
    PHYSD_SET_JOINT_UPPER = 1 << 1,
    PHYSD_SET_JOINT_CONE_ANGLE = 1 << 2,
    PHYSD_SET_JOINT_MOTOR_SPEED = 1 << 3,
    PHYSD_SET_JOINT_MAX_MOTOR_FORCE = 1 << 4,
    PHYSD_SET_JOINT_STIFFNESS = 1 << 5,
    PHYSD_SET_JOINT_DAMPING = 1 << 6,
    PHYSD_SET_JOINT_TARGET = 1 << 7,
    PHYSD_SET_JOINT_LENGTH = 1 << 8,
    PHYSD_SET_JOINT_STEERING_ANGLE = 1 << 9,
    PHYSD_SET_JOINT_BREAK_FORCE = 1 << 10,
    PHYSD_SET_JOINT_BREAK_TORQUE = 1 << 11,
    PHYSD_SET_JOINT_COLLIDE = 1 << 12,
    PHYSD_SET_JOINT_FREQUENCY = 1 << 25,
    PHYSD_SET_JOINT_DAMPING_RATIO = 1 << 26,
    PHYSD_SET_JOINT_MAX_SPRING_FORCE = 1 << 27,
    PHYSD_SET_JOINT_TARGET_ROTATION = 1 << 28,
    PHYSD_SET_JOINT_SWING_LIMITS = 1 << 29,
    PHYSD_SET_JOINT_AXES = 1 << 30,
} physd_joint_change;

// The rest, which an enum cannot hold.
#define PHYSD_SET_JOINT_RATIO (UINT64_C(1) << 31)

// ---- Characters ---------------------------------------------------------------------------------

// An upright capsule, or another convex shape, that goes where it is asked to, as far as the world
// lets it. It reads as a kinematic body, but what runs into it or bears it meets its mass.
typedef struct physd_character_def {
    uint32_t struct_size;
    float radius;
    float height;            // from feet to crown
    float step_height;       // the highest ledge that it walks up
    float max_slope_degrees; // the steepest ground that it stands on
    float snap_distance;     // the furthest that it is drawn down to stay on the ground
    float push_force;        // N: the most that it puts on the dynamic bodies in its way
    uint32_t reserved;
    physd_point position; // of the capsule's centre, or the shape's origin
    uint64_t layer, mask, user;
    const char *label;
    float mass;
    physd_vec3 up;                // of any length but zero; its shape's Y is turned onto this
    const physd_shape_def *shape; // a convex one in place of the capsule; or NULL
} physd_character_def;

// The members of a physd_character_def that physd_set_character takes. physd_set_body has the rest.
typedef enum physd_character_change {
    PHYSD_SET_CHARACTER_RADIUS = 1 << 0,
    PHYSD_SET_CHARACTER_HEIGHT = 1 << 1,
    PHYSD_SET_CHARACTER_STEP_HEIGHT = 1 << 2,
    PHYSD_SET_CHARACTER_MAX_SLOPE_DEGREES = 1 << 3,
    PHYSD_SET_CHARACTER_SNAP_DISTANCE = 1 << 4,
    PHYSD_SET_CHARACTER_PUSH_FORCE = 1 << 5,
    PHYSD_SET_CHARACTER_MASS = 1 << 11,
    PHYSD_SET_CHARACTER_UP = 1 << 12,
    PHYSD_SET_CHARACTER_SHAPE = 1 << 13,
} physd_character_change;

#define PHYSD_MOVE_HITS 8

// A surface that a move ran into. This struct never grows.
typedef struct physd_move_hit {
    physd_body_id body;
    uint64_t user; // the body's
    physd_point point;
    physd_vec3 normal; // out of the body
    uint32_t material;
} physd_move_hit;

// How a move ended.
typedef struct physd_moved {
    physd_body_id body; // zeroed, like the rest, if there is no such character
    uint64_t tick;      // after which it moved
    physd_point position;
    physd_body_id ground; // zeroed unless it is grounded
    physd_vec3 ground_normal;
    physd_vec3 ground_velocity; // at its feet
    physd_vec3 ground_angular_velocity;
    uint32_t ground_material;
    bool found;
    bool grounded;
    bool wall, ceiling; // held the move back
    uint32_t epoch;     // of its tick
    physd_vec3 shove;   // the velocity that bodies have given it since its last move
    bool crushed;       // it is caught between things, or has been since its last move
    uint8_t reserved[7];
    uint32_t hit_count;
    physd_move_hit hits[PHYSD_MOVE_HITS]; // the first walls, ceilings and new ground that it met
} physd_moved;

// ---- Vehicles -----------------------------------------------------------------------------------

// A vehicle gives a dynamic body wheels. The body faces +Z with +Y up, so its right is -X. A
// setting at PHYSD_NONE follows from the body's mass and the wheels' places.
typedef enum physd_vehicle_type {
    PHYSD_VEHICLE_CAR = 0,
    PHYSD_VEHICLE_TRACKED = 1,    // each side's wheels turn as one, and it steers by their speeds
    PHYSD_VEHICLE_MOTORCYCLE = 2, // has two wheels, and a rider who balances it
    PHYSD_VEHICLE_TRAILER = 3,    // has no engine
} physd_vehicle_type;

#define PHYSD_MAX_WHEELS 32

// A tyre's force over its load and the ground's friction: it rises from 0 to a peak, then falls.
typedef struct physd_slip_curve {
    float peak_slip; // a slip ratio, or the tangent of a slip angle
    float peak_grip, sliding_grip;
} physd_slip_curve;

typedef struct physd_slip_curves {
    physd_slip_curve longitudinal, lateral;
} physd_slip_curves;

// Start from physd_wheel_defaults(). This struct and the next five never grow.
typedef struct physd_wheel_def {
    physd_vec3 position; // of its centre, in the body's frame, when the vehicle rests
    float radius, width;
    float travel;                   // how far it may rise from there, or drop
    float frequency, damping_ratio; // of its spring, under its share of the mass
    float max_steer;                // below 0 it steers the other way
    float brake_torque, handbrake_torque;
    float grip; // times the ground's friction
    physd_slip_curves slip_curves;
    float load_sensitivity;   // about the part of its grip that it loses under twice its load
    float rolling_resistance; // force over load; the ground's counts if it is larger
    float inertia;
    bool driven;
    uint8_t reserved[19];
} physd_wheel_def;

typedef struct physd_torque_point {
    float rpm, share; // of max_torque
} physd_torque_point;

typedef struct physd_engine_def {
    physd_array torque_curve; // of physd_torque_point, by rising rpm; none for a petrol engine's
    float max_torque;
    float idle_rpm, max_rpm;
    float inertia;
    float braking_torque; // at max_rpm, with the throttle shut
    uint32_t reserved[3];
} physd_engine_def;

typedef struct physd_gearbox_def {
    physd_array ratios; // of float, from first gear down; none for six usual ones
    float reverse_ratio, final_drive;
    float shift_up_rpm, shift_down_rpm; // at full throttle
    float shift_seconds;
    float clutch_torque;
    bool manual;
    uint8_t reserved[15];
} physd_gearbox_def;

// Joins driven wheels, or the earlier differentials that they are on. Zeroed, it is open.
typedef struct physd_differential_def {
    physd_array wheels; // of uint32_t
    float lock;         // the part of its torque that it can move to the slower side; 1 locks it
    float preload;      // N m between its sides, under no torque
    float split;        // the part of the torque for the side with the lowest wheel; 0 for even
    uint32_t reserved[3];
} physd_differential_def;

typedef struct physd_anti_roll_bar_def {
    physd_array wheels; // of uint32_t: two
    float stiffness;    // N for each metre that one rises above the other, or PHYSD_NONE
    uint32_t reserved;
} physd_anti_roll_bar_def;

typedef struct physd_vehicle_def {
    uint32_t struct_size;
    physd_vehicle_type type;
    physd_body_id body;
    physd_array wheels; // of physd_wheel_def. If none is driven or steers, the usual ones do
    physd_engine_def engine;
    physd_gearbox_def gearbox;
    physd_array differentials;       // of physd_differential_def; limited-slip ones join the rest
    physd_array anti_roll_bars;      // of physd_anti_roll_bar_def; none for one on each axle
    float drag_area, downforce_area; // m^2: each coefficient times the frontal area
    float max_lean;                  // of a motorcycle
    float turn_rate;                 // rad/s, of a tracked vehicle
    bool abs, traction_control;
    uint8_t reserved[6];
} physd_vehicle_def;

// The members of a physd_vehicle_def that physd_set_vehicle takes. Each is replaced whole.
typedef enum physd_vehicle_change {
    PHYSD_SET_VEHICLE_TYPE = 1 << 0,
    PHYSD_SET_VEHICLE_WHEELS = 1 << 1,
    PHYSD_SET_VEHICLE_ENGINE = 1 << 2,
    PHYSD_SET_VEHICLE_GEARBOX = 1 << 3,
    PHYSD_SET_VEHICLE_DIFFERENTIALS = 1 << 4,
    PHYSD_SET_VEHICLE_ANTI_ROLL_BARS = 1 << 5,
    PHYSD_SET_VEHICLE_DRAG_AREA = 1 << 6,
    PHYSD_SET_VEHICLE_DOWNFORCE_AREA = 1 << 7,
    PHYSD_SET_VEHICLE_ABS = 1 << 8,
    PHYSD_SET_VEHICLE_TRACTION_CONTROL = 1 << 9,
    PHYSD_SET_VEHICLE_MAX_LEAN = 1 << 10,
    PHYSD_SET_VEHICLE_TURN_RATE = 1 << 11,
} physd_vehicle_change;

// ---- Laws and fields ----------------------------------------------------------------------------

// The number hi + lo / 2^64. physd_law.h has its arithmetic.
typedef struct physd_fix128 {
    int64_t hi;
    uint64_t lo;
} physd_fix128;

typedef enum physd_field_mode {
    PHYSD_FIELD_REPLACE = 0, // has one writer, and keeps what that leaves
    PHYSD_FIELD_SUM = 1,     // is the total of what was written in the last substep
} physd_field_mode;

typedef enum physd_field_layout {
    PHYSD_FIELD_PER_BODY = 0, // a sample for each body slot
    PHYSD_FIELD_GRID = 1,
} physd_field_layout;

// An array of numbers that the world keeps for laws and clients.
typedef struct physd_field_def {
    uint32_t struct_size;
    physd_field_mode mode;
    physd_field_layout layout;
    uint32_t samples;   // per body: the world's body slots, or 0 for however many those are
    physd_point origin; // a grid's lower corner
    double cell;        // the length of a cell's edge
    uint32_t counts[3]; // a cell's index is (z * counts[1] + y) * counts[0] + x
    uint32_t reserved;
    physd_array values; // of physd_fix128: none, or one for each cell, or for the first slots
} physd_field_def;

// A field that has been declared.
typedef struct physd_field_info {
    uint32_t id;
    physd_field_mode mode;
    physd_field_layout layout;
    uint32_t samples;
    physd_point origin; // this and the next two are zero unless it is a grid
    double cell;
    uint32_t counts[3];
    uint32_t reserved;
} physd_field_info;

#define PHYSD_LAW_NAME_SIZE 32 // bytes, with the closing zero
#define PHYSD_CHANNEL_SIZE 48  // likewise

typedef struct physd_observation {
    physd_fix128 value;
    char channel[PHYSD_CHANNEL_SIZE];
} physd_observation;

typedef enum physd_fault_code {
    PHYSD_FAULT_NONE = 0,
    PHYSD_FAULT_LAW = 1,         // `law`, of `kind`, failed with `tag`
    PHYSD_FAULT_INTEGRATION = 2, // a body's motion was not a finite number
    PHYSD_FAULT_FORCE = 3,       // the laws' force on `body` was out of range
    PHYSD_FAULT_FIELD = 4,       // what `law` added took the sum in `field` out of range
} physd_fault_code;

// Why a world has stopped. Members that the code does not name are 0. This struct never grows.
typedef struct physd_fault {
    physd_fault_code code;
    uint32_t tag; // the physd_law_result: 1 for out of range, 2 for invalid state
    uint32_t kind, field;
    uint64_t law, body;
} physd_fault;

// ---- Questions ----------------------------------------------------------------------------------

#define PHYSD_NOW 3e38 // for `at`: the world as it is

// Which bodies a question sees, and when.
typedef struct physd_filter {
    uint32_t struct_size;
    bool sensors; // they are passed over unless this is set
    bool any;     // the search stops at the first body that it finds, which need not be the nearest
    uint8_t reserved[2];
    uint64_t mask;       // the layers that count
    physd_array exclude; // of physd_body_id
    double at;           // a tick of the history, with a fraction; by default PHYSD_NOW
} physd_filter;

// This struct never grows.
typedef struct physd_ray {
    physd_point origin;
    physd_vec3 direction; // of any length but zero
    float max_distance;
} physd_ray;

// A ray of a batch that sees only what passes both the batch's filter and its own. This struct
// never grows.
typedef struct physd_filtered_ray {
    physd_ray ray;
    uint64_t mask;       // UINT64_MAX for all layers
    physd_array exclude; // of physd_body_id
} physd_filtered_ray;

typedef struct physd_hit {
    physd_body_id body; // zeroed for a miss
    uint64_t tick;      // after which the question was answered
    physd_point point;
    physd_vec3 normal; // out of the body that was hit
    float distance;    // of an overlap, minus its depth
    uint32_t part;     // the child or triangle
    uint32_t material;
    bool found;
    bool inside; // it began in the body: the distance is 0, and the normal opposes the direction
    uint8_t reserved[2];
    uint32_t epoch; // of its tick
    uint64_t user;  // the body's
} physd_hit;

#define PHYSD_RECENT_CASTS 512 // the most that one answer holds

// A ray or a shape that some client cast, and the nearest thing that it hit.
typedef struct physd_cast {
    physd_point origin;
    physd_point end; // where it stopped: at the hit, or else at its full length
    physd_point point;
    physd_vec3 normal;
    uint32_t swept;     // 1 for a shape or a character, 0 for a ray
    physd_body_id body; // zeroed, like the point and the normal, for a miss
    uint64_t tick;
} physd_cast;

// ---- Statistics ---------------------------------------------------------------------------------

// The parts of a tick.
typedef enum physd_stage {
    PHYSD_STAGE_PAIRS = 0,    // moving kinematic bodies, and finding the bodies that are near
    PHYSD_STAGE_CONTACTS = 1, // working out where those touch
    PHYSD_STAGE_ISLANDS = 2,  // waking bodies, and sorting them into independent heaps
    PHYSD_STAGE_SOLVE = 3,    // the substeps: contacts, joints, integration
    PHYSD_STAGE_LAWS = 4,     // the participants' share of the substeps
    PHYSD_STAGE_SWEEP = 5,    // keeping fast bodies from passing through others
    PHYSD_STAGE_SETTLE = 6,   // bounding boxes, characters, events, sleep
    PHYSD_STAGE_PUBLISH = 7,  // groups that waited for the tick, the hash, the frame
} physd_stage;

#define PHYSD_STAGES 12 // with room for more
#define PHYSD_TIMING_BUCKETS 24
#define PHYSD_CLIENT_NAME_SIZE 32

typedef struct physd_tick_record {
    uint64_t number;     // counts the ticks since the physics started, from 1
    uint64_t tick;       // the world's, after it
    uint64_t due_ns;     // on CLOCK_MONOTONIC
    uint64_t late_ns;    // from then to its start
    uint64_t took_ns;    // from its start to its frame: the sum of the stages
    uint64_t clients_ns; // spent on orders and questions since the tick before
    uint64_t stage_ns[PHYSD_STAGES];
    uint32_t skipped; // ticks that the clock gave up because this one was so late
    uint32_t bodies, awake, contacts;
} physd_tick_record;

// Sums of all tick records. They only rise, and one may be a tick ahead of another.
typedef struct physd_timing_totals {
    uint64_t ticks, skipped;
    uint64_t took_ns, late_ns, clients_ns;
    uint64_t stage_ns[PHYSD_STAGES];
    // Histograms: a bucket counts the times up to its bound that no earlier bucket does.
    uint64_t bounds_ns[PHYSD_TIMING_BUCKETS]; // the last is UINT64_MAX
    uint64_t took[PHYSD_TIMING_BUCKETS], late[PHYSD_TIMING_BUCKETS];
} physd_timing_totals;

typedef struct physd_client_info {
    uint64_t id;        // no other client of this daemon ever has it
    uint64_t orders;    // taken so far, questions included
    uint64_t questions; // likewise
    uint64_t refusals;
    uint64_t backlog;   // orders that it has given, and the physics has not taken
    uint64_t unread;    // answers that its ring has no room for; they hold up its orders
    uint64_t served_ns; // of the loop's time
    uint32_t pid;       // 0 if it is not known
    bool observer;
    bool is_caller;
    uint8_t reserved[2];
    char name[PHYSD_CLIENT_NAME_SIZE]; // as the client gave it: any bytes, and a closing zero
} physd_client_info;

typedef struct physd_capacity {
    uint64_t used, limit;
    char name[24];    // "bodies"
    char setting[24]; // that raises it, "--max-bodies"; or empty
} physd_capacity;

// ---- Snapshots and journals ---------------------------------------------------------------------

// A snapshot that was written or restored.
typedef struct physd_saved {
    uint64_t tick, hash; // of the world in it
    uint64_t bytes;
    uint32_t revision; // of the engine that wrote it
    bool exact;        // it resumes bit for bit; after another revision's, hashes may differ
    uint8_t reserved[3];
} physd_saved;

typedef enum physd_journal_state {
    PHYSD_JOURNAL_OFF = 0,
    PHYSD_JOURNAL_RECORDING = 1,
    PHYSD_JOURNAL_FAILING = 2,   // ticks run that are not recorded, as when the disk is full
    PHYSD_JOURNAL_REPLAYING = 3, // the world is a journal's, and takes no orders but physd_seek
} physd_journal_state;

// ---- Events -------------------------------------------------------------------------------------

typedef enum physd_event_kind {
    PHYSD_EVENT_BEGIN = 0,       // a and b touch, or b entered the sensor a
    PHYSD_EVENT_END = 1,         // they no longer do
    PHYSD_EVENT_IMPACT = 2,      // a and b met with an impulse above the threshold of either
    PHYSD_EVENT_PARKED = 3,      // a left the world's bounds
    PHYSD_EVENT_SHAPE_READY = 4, // the shared shape `subject` is built
    PHYSD_EVENT_JOINT_BROKE = 5, // the joint `subject`, between a and b, is gone
    PHYSD_EVENT_TIME_JUMP = 6,   // the world is now at `tick`, in a new epoch
} physd_event_kind;

typedef struct physd_event {
    physd_event_kind kind;
    uint32_t epoch;
    uint64_t tick;
    physd_body_id a, b;
    physd_point point; // of a contact's begin or an impact
    physd_vec3 normal; // from a to b
    float impulse;     // along the normal, over the tick
    struct {
        uint32_t slot, generation;
    } subject;
    bool sensor;
    uint8_t reserved[7];
    uint64_t user_a, user_b; // the bodies', also of one that has been removed
    uint32_t part_a, part_b; // the child or triangle of each at `point`
} physd_event;

#endif
