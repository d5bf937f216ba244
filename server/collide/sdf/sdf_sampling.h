// Turning any other shape into distances on a grid.
#pragma once

#include "server/collide/sdf/sdf_grid.h"
#include "server/collide/shapes/shape.h"

// Fills in the interior of a grid that is laid out. False if there is no memory.
bool sdf_sample(sdf_grid *grid, const shape *source);
