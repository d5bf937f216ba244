// The transforms of a model's nodes, which may stretch, shear and mirror. All in doubles.
#pragma once

#include "server/base/math/dvec.h"

typedef struct affine {
    dvec axes[3]; // the columns of its matrix
    dvec origin;
} affine;

#define AFFINE_IDENTITY ((affine){.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}})

dvec affine_vector(affine a, dvec v);
dvec affine_point(affine a, dvec p);

// `inner`, then `outer`.
affine affine_mul(affine outer, affine inner);

// `a` after a scale along its own axes.
affine affine_scaled(affine a, dvec scale);

// From [x, y, z, w] of any length but zero.
affine affine_from_quat(const double q[4]);

// For a matrix that mirrors, -1 for the axis that is most nearly reversed; and 1 for the others.
dvec affine_signs(affine a);

// Its rotation and translation alone. `signs` say which of its axes count as mirrored.
affine affine_rigid(affine a, dvec signs);

// These two take a rigid one.
affine affine_inverse(affine rigid);
quat affine_quat(affine rigid);

// Whether the two differ by no more than the rounding of floats.
bool affine_is_near(affine a, affine b);
