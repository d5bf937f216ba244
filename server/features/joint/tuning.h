// Every tolerance of joints, with its reason. h is the time of a substep.
#pragma once

// ---- Rows ---------------------------------------------------------------------------------------

// m/s and rad/s. A joint's error is undone in one substep, but no faster than this.
#define JOINT_PULL_SPEED 30.f

// Up to this part of the energy that a substep's corrections spend may be taken back later in the
// tick, which saves a solve.
#define CORRECTION_DEBT 0.2f

// A row's pivot is the speed that a unit of its impulse makes. One that other rows imply, such as
// those of a door's second hinge, has less than this over its structure's mass or inertia, and
// is raised to that. It is then a stiff spring, so a misfit makes a finite force.
#define PIVOT_REDUNDANT 0.01f

// Floats can factor a matrix up to a condition of about a million. So each row is compliant by
// NOISE times its child's mobility and CONDITION times its parent's, and a body's own inertia is at
// least CONDITION times what it inherits. Under a load of M, a body of m then lets a joint open by
// about CONDITION (M / m) g h^2: 0.1 mm at 50,000 to 1.
#define PIVOT_NOISE 4e-6f
#define PIVOT_CONDITION 1e-5f

// A spring is integrated explicitly, which keeps its energy, up to this (omega h)^2. Any stiffness
// beyond is implicit, which is stable, and damps.
#define SPRING_EXPLICIT 0.25f

// rad. A body that has turned by less within the tick has the inertia that it began with.
#define INERTIA_TURN 0.01f

// ---- Geometric stiffness: see kernels/damping.h -------------------------------------------------

// As SPRING_EXPLICIT.
#define GEOMETRIC_EXPLICIT 0.5f

// The tension that the damping is made for falls by this factor in a substep at most, unless it is
// this many times the true one. Otherwise damping and tension would swing each other.
#define HELD_DECAY 0.99f
#define HELD_RATIO 8.f

// Tension is steady up to this multiple of the last tick's least, while the bodies turn by less
// than this many radians in a substep.
#define STEADY_SLACK 1.1f
#define STEADY_TURN 0.2f

// ---- Newton's method ----------------------------------------------------------------------------

// A substep is solved again, up to so many times in all, if a limit, a motor or a spring turns out
// to be in another state than was guessed, by more than these speeds in m/s and rad/s, or if a
// pivot would open by more than this many metres.
#define NEWTON_ITERATIONS 8
#define NEWTON_SPEED 0.1f
#define NEWTON_ANGULAR_SPEED 0.5f
#define NEWTON_GAP 0.003f

// m/s and rad/s. A limit is guessed to stop a row only if this much more speed would reach it.
#define LIMIT_REACH 1.f

// A structure is calm while no body turns by more than this many radians in a tick, or moves
// against its neighbour by this part of the structure's size. For its damping, see
// kernels/damping.h.
#define CALM_TURN 0.002f
#define CALM_DAMPING 0.75f

// ---- Loops --------------------------------------------------------------------------------------

// The joints that close loops are iterated until no row is off by more than this in a substep, in
// radians or in the structure's size. A structure gets LOOP_WORK over its number of joints in
// iterations, within these bounds.
#define LOOP_TOLERANCE 1e-5f
#define LOOP_WORK 4096
#define LOOP_ITERATIONS_MIN 2
#define LOOP_ITERATIONS_MAX 64

// With more loops than this a structure is a mesh, such as a net, whose loops never converge within
// a substep. Their impulses lag, and would feed slow swings unless they decay about as fast as
// errors are undone: by these parts in a substep. Being softer, a mesh is calm up to a larger turn.
#define MESH_LOOPS 32
#define MESH_CORRECTION 0.05f
#define MESH_LEAK 0.04f
#define MESH_CALM_TURN 0.05f
