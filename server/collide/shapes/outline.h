// What those who draw a shape are shown of it. A signed-distance shape is shown as a mesh of its
// present surface, which is traced a little at a time; any other as it was defined.
#pragma once

#include "server/collide/shapes/shape.h"

// The same for shapes that look the same. Unlike the hash, it follows reshaping.
uint64_t outline_key(const shape *s);

// Gives a shape that is good only for the calls below, shape_definition and shape_release. False if
// there is no memory.
bool outline_begin(const shape *s, shape *out);

// Returns whether it is whole. If the shape is reshaped meanwhile, the mesh may have holes, and the
// key that it has from the start no longer matches.
bool outline_continue(const shape *outline);
