// Contacts of shapes that have many parts.
#pragma once

#include "server/collide/narrow/manifold.h"

// As collide_shapes, where `b` is a solid.
collide_result collide_many_parts(const shape_pair *pair, manifold *out);
