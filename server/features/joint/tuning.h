// Every tolerance of joints, with its reason.
#pragma once

// m/s and rad/s. A joint's error is undone in one substep, but no faster than this.
#define JOINT_PULL_SPEED 30.f

// A row's pivot, the speed that a unit of its impulse makes, is raised to at least the larger of:
// - REDUNDANT over the mass or the inertia of its whole structure. Only a row that others imply,
//   such as those of a door's second hinge, has less. It becomes a stiff spring, so that a misfit
//   makes a finite force, and the rounding of positions a negligible one.
// - CONDITION times the mobility of the parent alone. That bounds the condition of every matrix,
//   so that floats can factor it.
#define PIVOT_REDUNDANT 0.01f
#define PIVOT_CONDITION 1e-5f

// A spring is integrated explicitly, which keeps its energy, up to this (omega h)^2. Any stiffness
// beyond is implicit, which is stable, and damps.
#define SPRING_EXPLICIT 0.25f

// The same for a joint's geometric stiffness, force times lever, against a body's inertia.
#define GEOMETRIC_EXPLICIT 0.5f

// A substep is solved again, up to so many times in all, if a limit, a motor or a spring turns out
// to be in another state than was guessed, by more than these speeds in m/s and rad/s.
#define NEWTON_ITERATIONS 8
#define NEWTON_SPEED 0.1f
#define NEWTON_ANGULAR_SPEED 0.5f

// The joints that close loops are iterated until no row is off by more than this in a substep, in
// radians, or in metres or sizes of the structure, whichever is less. A structure gets LOOP_WORK
// over its number of joints in iterations, within these bounds.
#define LOOP_TOLERANCE 1e-5f
#define LOOP_WORK 4096
#define LOOP_ITERATIONS_MIN 2
#define LOOP_ITERATIONS_MAX 64

#define CORRECTION_DEBT 0.2f
#define LIMIT_REACH 1.f
#define PIVOT_NOISE 4e-6f
#define INERTIA_TURN 0.01f
#define STEADY_SLACK 1.1f
#define NEWTON_GAP 0.003f
#define CALM_TURN 0.002f
#define CALM_DAMPING 4.f
#define STEADY_TURN 0.2f
#define HELD_DECAY 0.99f
#define HELD_RATIO 8.f
#define MESH_LOOPS 32
#define MESH_CALM_TURN 0.05f
#define MESH_CORRECTION 0.05f
#define MESH_LEAK 0.04f
