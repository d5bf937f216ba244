// The constants of media, each with its reason.
#pragma once

// Drag that goes with the square of the speed never stops a body. So below a speed it is linear:
// MEDIUM_LINEAR_FROUDE sqrt(g r), for a body of radius r. That is 0.35 m/s for a cube of 1 m.
#define MEDIUM_LINEAR_FROUDE 0.12f

// The damping ratio that a bobbing body gets from the waves that it would make, at a drag of 1.
#define MEDIUM_WAVE_DAMPING 0.1f

// The forces are extrapolated until the body has moved by this part of its mean draught, or of its
// half thickness if that is less. Then its submerged volume is worked out again.
#define MEDIUM_RECYCLE_FRACTION 0.1f

// m/s, for a radius of 1 m; it goes with the root of that. A free body that bobs or rocks faster
// stays awake, or it would sleep millimetres from its true draught.
#define MEDIUM_SLEEP_SPEED 0.003f

// Less of a part's volume than this is rounding, and has no centre.
#define MEDIUM_LEAST_SHARE 1e-7f

// Planes whose normals have a greater cosine count as parallel.
#define MEDIUM_PARALLEL_COSINE 0.99999f

// m. Volumes that overlap by less only adjoin.
#define MEDIUM_SEAM 1e-4f

// The most planes that cut one part of a body: of one convex volume, and of all together. The
// pieces that a part is cut into can grow exponentially with their number.
enum { CELL_PLANES = 8, REGION_PLANES = 24 };

// Of finding the mean gravity along a path that crosses a border. Each gains a digit or so.
enum { MEDIUM_GRAVITY_ROUNDS = 3 };
