// Every tolerance of the narrow phase, with its reason. Lengths are in metres.
#pragma once

// ---- Contacts -----------------------------------------------------------------------------------

// The slop is the overlap that a body at rest may have. A ledge lower than it is no obstacle, since
// it cannot be told from a seam in the floor. Thin shapes get a share of their half thickness.
#define SLOP_MAX 0.005f
#define SLOP_SHARE 0.1f

// A face keeps its normal until another direction beats it by this share of the slop, so that the
// normal of a resting pair does not flicker. Depths closer than this count as equal.
#define TIE_SHARE 0.1f

// A pair that closes by less in a tick is at rest: 3 mm/s at 60 Hz, too slow for a bump to show.
#define STILL 5e-5f

// The solver brakes a mover that ends a tick within half of this of a contact's plane.
#define GRAZE 0.001f

// How far a pair may slide on one manifold before it is asked for another.
#define REUSE_TRAVEL 0.01f

// A mover that is about to cross a contact's plane is followed for this many ticks to see whether
// it meets the shape itself. More than one, so that the verdict does not depend on the phase.
#define LOOK_AHEAD 3.f

// A mover slides along a face if it closes on it by less than this share of its speed.
#define SLIDING_SLOPE 0.1f

// Within 11 degrees of the normal a face may come to lie flat in one tick, so it gives a whole
// manifold. Edges that cross at less than that may do the same.
#define ALIGNED_COSINE 0.98f

// Contacts within 3.6 degrees share a manifold. The wrong normal then costs 0.2% of the speed.
#define CLUSTER_COSINE 0.998f

// Parts are looked for at least this far around a mover's path, for what gravity adds to it.
#define PATH_PADDING 0.02f

// A mesh bends at an edge if it turns by more than this, in radians. Rounding gives less.
#define FLAT_ANGLE 1e-3f

// Ground is gentle where its triangles turn by less than a manifold's normals may, and by so little
// that it falls away by at most this many slops across the part that stands on it.
#define GENTLE_BEND 0.064f
#define GENTLE_SLOPS 10.f

// A flat side rocks on a ball of radius R at w^2 = g R / k^2, for a radius of gyration k. On a
// large ball that is too quick for one point, found once a tick, to follow. So a round side whose
// radius is this many times the other part's counts as flat, as far as it sags by this share of the
// slop.
#define FLAT_RADIUS_RATIO 1.25f
#define PATCH_SAG_SHARE 0.2f

// Below this squared sine, the cross product of two directions is mostly rounding.
#define PARALLEL_SINE_SQUARED 1e-6f

// ---- Searches -----------------------------------------------------------------------------------

// A few roundings of a float, as a share of the numbers that went into it.
#define ROUNDING 5e-7f

// Closer than this, two cores have no direction between them.
#define TOUCHING 1e-6f

// A cast ends this near its target: far below the skin of a character, and above rounding.
#define CAST_ACCURACY 1e-5f

// rad. A cast that leans into a face by less runs along it: its direction and the face's normal are
// each rounded, and turned from frame to frame.
#define CAST_LEVEL_ANGLE 2e-6f

// The depth of an overlap with a curved side is found to this, or to this share of a thin shape's
// half thickness.
#define DEPTH_ACCURACY 1e-4f
#define DEPTH_ACCURACY_SHARE 1e-3f

// A sweep ends within this share of the depth that was asked for.
#define SWEEP_ACCURACY 0.25f

// Overlapping cores are pushed clear by this share of the thinner shape's half thickness, which
// leaves a gap wide enough to have a direction and narrow enough to have the right one.
#define CLEARING_SHARE 0.01f

// A normal within a degree of a cylinder's side is tried exactly on it, so that wheels run true.
#define SIDE_SINE 0.02f

enum {
    // Polytopes need under ten of each, and curved shapes gain a digit in two or three.
    GJK_STEPS = 40,
    CAST_STEPS = 32,
    PUSH_STEPS = 10,
    // Turning shapes gain a fixed share with each step. Running out reports an early impact.
    SWEEP_STEPS = 128,
};

// ---- Building -----------------------------------------------------------------------------------

// Points of a hull this near a plane lie in it, as a share of the hull's length: models are often
// saved with five digits. A thin hull gets a share of its thickness instead.
#define COPLANAR_SHARE 1e-4
#define COPLANAR_THICKNESS_SHARE 0.02

// A triangle lower than this share of its length says nothing about the slope of its neighbours.
#define SLIVER_SHARE 1e-5

// Factors of a scale that differ by less than this share are equal, and less shear is none: those
// of a model's file come from a matrix that was saved with five digits.
#define SCALE_SKEW_SHARE 1e-4f

// Products of inertia below this share of the moments are rounding, and leave the axes alone.
#define INERTIA_SKEW_SHARE 1e-6
