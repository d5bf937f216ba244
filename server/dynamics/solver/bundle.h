// The solver's memory: a row for each body, and bundles of eight bodies or constraints.
//
// A bundle that is not full repeats its first lane. The copies compute and write just what that
// lane does, so no kernel needs a mask. What most bundles need comes first in them; the rest is
// never touched, and so never cached.
#pragma once

#include "server/base/math/wide.h"

// ---- Rows, in groups of four floats -------------------------------------------------------------

typedef struct velocity_row {
    _Alignas(32) float linear[4];
    float spin[4];
} velocity_row;

static inline vec3 vec3_in(const float *xyz) {
    return (vec3){xyz[0], xyz[1], xyz[2]};
}

// Each column of S, with the inverse mass along one axis beside it.
typedef struct response_row {
    _Alignas(16) float columns[3][4];
} response_row;

// Since the start of the tick.
typedef struct shift_row {
    _Alignas(32) float rotation[4];
    float translation[4];
} shift_row;

// ---- Bodies -------------------------------------------------------------------------------------

typedef struct velocity {
    wide3 linear, spin;
} velocity;

typedef struct response {
    wide3 inverse_mass;
    wide3x3 spin_to_world; // S
} response;

typedef struct body_bundle {
    wide3x3 spin_to_world;
    velocity gain;                   // in a substep, from gravity and forces
    lanes linear_keep, angular_keep; // what damping leaves in a substep
    lanes max_speed, max_angular_speed;
    velocity unconstrained; // what this substep's would be without constraints
    wide4 rotation;         // since the start of the tick
    wide3 translation;
    lanes turned;
    wide3 first_spin;
    lanes_mask gyroscopic;
    wide4 principal_axes; // in the world, at the start of the tick
    wide3 moments;
    wide3 imbalance; // for each moment, the difference of the other two over it
} body_bundle;

// ---- Constraints --------------------------------------------------------------------------------

// Where an entry of a triangular matrix is kept, row by row.
#define BELOW_DIAGONAL(row, column) ((row) * ((row)-1) / 2 + (column))

// What the plan says of a bundle.
typedef struct bundle_head {
    uint32_t rows[2][LANES]; // of a and b
    lanes firmness;          // how many times stiffer than usual
    lanes overshoot;         // of each round but the last
    places items;            // what the constraints stand for
    uint32_t variant;        // of its first lane
    uint8_t landing;         // a bit for each lane that `lands`
    bool one_body;           // a is static, and has no row
} bundle_head;

// For each body, the spin that a unit of impulse gives it.
typedef struct arms {
    wide3 b, a;
} arms;
