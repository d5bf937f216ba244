// Signed-distance shapes: what is inside one, and the private copies that fields reshape.
#pragma once

#include "server/collide/cast/cast.h"
#include "server/collide/sdf/sdf_grid.h"

// Fills the interior of a laid-out grid with the distances to a shape. False if there is no memory.
bool sdf_sample(sdf_grid *grid, const shape *source);

// ---- The inside. Points are in the shape's frame. -----------------------------------------------

// Whether the shape is a signed-distance shape, and its triangles enclose the point.
bool sdf_contains(const shape *s, vec3 p);

// Whether a path starts at a point that is inside. If so, gives the hit for that.
bool sdf_starts_inside(const shape *s, ray path, cast_hit *hit);

// A short way out from a point that is inside: a unit vector, and how far to go.
vec3 sdf_exit_direction(const shape *s, vec3 p, float *distance);

// The samples' value; outside their grid, at least the distance to that.
float sdf_distance(const shape *s, vec3 p);

// ---- Reshaping ----------------------------------------------------------------------------------

// The ids of the fields that a shape names. Any shape may be asked.
typedef struct sdf_fields {
    const uint32_t *ids;
    uint32_t count;
} sdf_fields;

sdf_fields sdf_fields_of(const shape *s);

const sdf_grid *sdf_grid_of(const shape *s);

// A copy of the shape as it was built, with one reference. Its hash and its definition stay the
// original's, however it is reshaped. False if there is no memory.
bool sdf_copy(const shape *s, shape *out);

// The shape as it was built: for any but a copy, itself. The caller takes no reference.
shape shape_original(const shape *s);

// Sets a copy's samples in a box of its interior to the original's plus `offsets`, in which X
// varies fastest. Returns the bounds of the triangles that changed, or AABB_EMPTY.
aabb sdf_reshape(const shape *copy, grid_box box, const float *offsets);
