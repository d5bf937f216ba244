// The limits on what an order may say, within which no arithmetic in the world can overflow, and on
// what a client may have the daemon hold. docs/limits.md states them all.
#pragma once

#define LIMIT_POSITION 1e7 // m; a float bounding box is still good to a metre there
#define LIMIT_DISTANCE 1e8 // m, of a ray or a cast: across the whole world
#define LIMIT_SIZE_MIN 1e-3
#define LIMIT_SIZE 1e5           // m, of a shape and of the coordinates in it
#define LIMIT_SCALE 1e4          // and at least its inverse
#define LIMIT_CHARACTER_MIN 0.02 // m; twenty times its skin
#define LIMIT_CHARACTER 100
#define LIMIT_MOVE 1e4 // m, of a character at once
#define LIMIT_MASS_MIN 1e-6
#define LIMIT_MASS 1e12
#define LIMIT_DENSITY_MIN 1e-3
#define LIMIT_DENSITY 1e6
#define LIMIT_INERTIA_MIN 1e-12
#define LIMIT_INERTIA 1e20
#define LIMIT_SPEED 1e5     // m/s and rad/s; the world's own caps then apply
#define LIMIT_FORCE 1e15    // also of impulses and torques
#define LIMIT_ANGLE 3.1416  // pi, as people round it
#define LIMIT_FREQUENCY 1e3 // Hz, of a spring
#define LIMIT_GEAR_RATIO 1e4
#define LIMIT_VEHICLE_SIZE 1e3 // m, from a body to its wheels
#define LIMIT_GRIP 100
#define LIMIT_RPM 1e6
#define LIMIT_GRAVITY 1e4
#define LIMIT_COEFFICIENT 1e3 // friction, damping, damping ratio, gravity scale

enum {
    LIMIT_GROUPS = 1 << 18,          // of one client, open or waiting: over an hour of ticks
    LIMIT_GROUP_MIB = 1 << 10,       // in those: the largest mesh, or half a million orders
    LIMIT_GROUP_QUESTIONS = 1 << 18, // in those, with each ray as one; no tick runs between them
    LIMIT_ORPHAN_MIB = 64,           // in the waiting groups of all clients that have left
    LIMIT_UNSENT_MIB = 256,          // of answers, behind a client's full ring
    LIMIT_FILE_GIB = 16,             // of a snapshot, or of one log of a journal
};

enum {
    LIMIT_SLOTS = 1 << 24,
    LIMIT_MATERIALS = 1 << 12,
    LIMIT_TICKS = 1 << 24, // of one step, force or kinematic move
    LIMIT_HULL_POINTS = 1 << 20,
    LIMIT_VERTICES = 1 << 24, // also triangles and heightfield samples
    LIMIT_CHILDREN = 1 << 10, // of a compound, nested ones included
    LIMIT_SDF_SAMPLES = 1 << 24,
    LIMIT_SDF_SIDE = 1 << 12, // samples
    LIMIT_SDF_FIELDS = 8,
    LIMIT_NESTING = 8,
    LIMIT_LAWS = 64,
    LIMIT_LAW_BYTES = 1 << 26, // of a law's settings, and of an order, question or answer
    LIMIT_LAW_TABLES = 16,     // of one law
    LIMIT_LAW_TABLE_MIB = 1 << 14,
    LIMIT_CHANNELS = 1 << 10, // of one law
    LIMIT_FIELDS = 256,
    LIMIT_SAMPLES = 1 << 24, // of one field
    LIMIT_EXCLUDE = 1 << 10,
    LIMIT_POSES = 1 << 18,         // in one order
    LIMIT_JOINT_TARGETS = 1 << 16, // in one order
    LIMIT_GEARS = 16,
    LIMIT_TORQUE_POINTS = 16,
    LIMIT_CHECKPOINTS = 1 << 10,
    LIMIT_HISTORY_TICKS = 1 << 10,
    LIMIT_HISTORY_MIB = 1 << 10, // beyond it, the oldest ticks go sooner
    LIMIT_REWOUND_BODIES = 1 << 10,
    LIMIT_RAYS = 1 << 18,        // under one ticket
    LIMIT_ORDER_BYTES = 1 << 29, // holds the largest mesh
};
