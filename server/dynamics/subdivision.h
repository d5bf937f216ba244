// How finely each island cuts up the world's substeps.
//
// A contact is a spring whose frequency is a fixed part of 1 / h, so under gravity it sinks by a
// multiple of g h^2. For that to be the same part of any body's size, h must go with its root.
#pragma once

#include "server/dynamics/body.h"

enum { SUBDIVISION_MAX = 64 };

// Gives the root of each awake island its `subdivision`, which depends on that island alone.
void subdivide_islands(simulation *sim);
