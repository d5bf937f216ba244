// The tolerances of vehicles, and what stands in for a setting that is left out.
#pragma once

#define AIR_DENSITY 1.225f // kg/m^3
#define RAD_S_PER_RPM (2 * PI / 60)

// ---- The ground ---------------------------------------------------------------------------------

// Of the angle between a suspension and the steepest surface that its wheel stands on.
#define LEAST_COSINE 0.3f

// In radii. A wheel on an edge that is this near a face's plane takes the face's normal, so it does
// not feel the seams of a mesh.
#define SEAM_DEPTH 0.03f

// A tyre swallows an edge that it crosses quickly. The normal there turns from the last one by
// 1 / (1 + v^2 / (EDGE_SPEED^2 g r)) of the way.
#define EDGE_SPEED 2.f

// In radii: how far below its reach a wheel looks, as the body may fall faster than was predicted.
#define GROUND_MARGIN 0.1f

// m: the lift of a ground that is not there. No speed brings it to the bump stop in a substep.
#define OUT_OF_REACH (-1e6f)

// Of a tick, in the search for the moment at which a wheel leaves the ground.
enum { TAKE_OFF_HALVINGS = 3 };

// ---- Tyres --------------------------------------------------------------------------------------

// In sqrt(g r), 1 m/s for a car. Below it, slips are measured against this speed, brakes may lock,
// and an automatic gearbox may change direction.
#define SLOW_SPEED 0.55f
#define STICKING_SPEED 0.01f // of that: below it, tyres count as at rest

// ABS and traction control let a tyre slip up to its peak. A rear tyre gives that up, by this much
// for each peak of lateral slip and down to LEAST_SLIP, so that the tail stays behind.
#define SLIP_YIELD 2.5f
#define LEAST_SLIP 0.1f

// Of its rated load: the friction of a bearing, which stops a wheel in the air.
#define BEARING_FRICTION 0.001f

// ---- The drivetrain -----------------------------------------------------------------------------

// At full throttle the clutch slips until the engine is this far from idling to its limit.
#define BITE_SHARE 0.3f

// With the throttle nearly shut, gears change at this part of the speeds for full throttle.
#define GENTLE_SHIFT 0.55f

// A lower gear is taken only if it leaves the engine below this part of the speed to shift up.
#define SHIFT_HEADROOM 0.8f

// In the vehicle's weights: the most that a locked differential, or a tank's steering, moves from
// side to side.
#define LOCKED_FORCE 2.f

// A tank's steering asks for at most this many g, of which its tracks' slip takes half.
#define TRACKED_CORNERING 1.f

// ---- A motorcycle's rider -----------------------------------------------------------------------

#define RIDER_LAG 0.25f      // s: the time constant with which the path follows the steering
#define RIDER_GRIP 0.7f      // the part of the ground's friction that a turn may use
#define RIDER_FREQUENCY 2.5f // Hz, of the critically damped spring that leans it
#define RIDER_STRENGTH 3.f   // that spring's greatest torque, in m g h
#define FALLEN_LEAN 1.3f     // rad; beyond it the rider gives up

// ---- What is left out: a road car's, with wheels of USUAL_RADIUS --------------------------------

#define USUAL_RADIUS 0.33f     // m; speeds shrink with the root of a smaller one
#define USUAL_WIDTH 0.65f      // radii, and half that on a motorcycle
#define USUAL_TRAVEL 0.5f      // radii
#define USUAL_SAG 0.65f        // of the travel: how far its load compresses a spring
#define USUAL_STEER 0.6f       // rad
#define USUAL_WHEEL_MASS 0.04f // of the sprung mass, at the rim
#define USUAL_LOCK 0.3f
#define USUAL_TOP_SPEED 70.f // m/s, in top gear at max_rpm; for a tank, the next
#define USUAL_TRACKED_SPEED 20.f
#define USUAL_TORQUE 1.8f     // m/s^2: what max_torque gives the vehicle in that gear
#define USUAL_SPIN_UP 0.35f   // s, in which max_torque takes the engine alone to max_rpm
#define USUAL_BRAKING 0.15f   // of max_torque
#define USUAL_DRAG_AREA 0.02f // m^2, for each root of a kilogram

// Ahead of the centre of mass and behind it. A rear that holds better and is softer in roll makes a
// car understeer.
#define USUAL_PEAK_SLIP 0.12f
#define USUAL_LATERAL_SLIP(rear) ((rear) ? 0.11f : 0.14f)
#define USUAL_LATERAL_GRIP(rear) ((rear) ? 1.1f : 1.f)
#define USUAL_BAR(rear) ((rear) ? 0.25f : 0.6f) // of the spring's stiffness
#define USUAL_BRAKE(rear) ((rear) ? 1.f : 2.5f) // of the load at rest
#define USUAL_HANDBRAKE 2.5f
